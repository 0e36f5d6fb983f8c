# shellcheck shell=bash
# Comes before the RUN lines that need a shell. It keeps a crash or a missing program from looking
# like an ordinary failure, which `!` or XFAIL would accept.

set --
exec 19>&2
trap 'exit 127' USR1

command_not_found_handle() {
    echo "$1: command not found" >&19
    kill -s USR1 $$
    return 127
}

# ran_line LINE STATUS PIPESTATUS...
ran_line() {
    local line=$1 status=$2 each signal
    for each in "${@:3}"; do
        if ((each == 126 || each == 127)); then
            echo "RUN at line $line: a program was not found, or cannot start" >&19
            exit "$each"
        elif ((each > 128 && each < 160)); then
            signal=$(kill -l "$each")
            case $signal in ILL | TRAP | ABRT | BUS | FPE | SEGV | KILL | SYS)
                echo "RUN at line $line crashed" >&19
                kill -s "$signal" $$
                ;;
            esac
        fi
    done
    if ((status != 0)); then
        echo "RUN at line $line failed" >&19
        exit "$status"
    fi
}

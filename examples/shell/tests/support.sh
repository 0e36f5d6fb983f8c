# shellcheck shell=sh

# same ACTUAL EXPECTED
same() {
    [ "$1" = "$2" ] && return
    printf 'expected "%s", got "%s"\n' "$2" "$1" >&2
    exit 1
}

#!/bin/sh
# Records as literals in the shell's own language.

# record ID EXPRESSION VALUE
# shellcheck disable=SC2016 # The shell under test does the arithmetic.
record() {
    printf '{"id": "%s", "name": "%s is %s", "source": "echo $((%s))", "stdout": "%s\\n"}\n' "$1" "$2" "$3" "$2" "$3"
}

record precedence '2 + 3 * 4' 14
record remainder '-7 % 3' -1
record hexadecimal '0x10 | 1' 17

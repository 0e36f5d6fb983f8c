# shellcheck shell=sh
same "$(ls -A "$HOME")$(ls -A "$TMPDIR")" ""
same "${EDITOR-unset}" unset
same "$(command -v shell)" "$PWD/bin/shell"

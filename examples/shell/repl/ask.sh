#!/bin/bash
# ask.sh QUERY END [SECONDS]: sends a query to the terminal, and prints what comes back up to END.
saved=$(stty -g)
stty -icanon -echo
printf '%b' "$1"
if IFS= read -r -d "$2" -t "${3:-30}" reply; then
    echo "got ${reply//$'\e'/ESC}$2"
else
    echo "no reply"
fi
stty "$saved"

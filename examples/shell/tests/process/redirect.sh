# shellcheck shell=sh
echo yew >>fixtures/trees.txt
same "$(grep -c . fixtures/trees.txt)" 3

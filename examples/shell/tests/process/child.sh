# shellcheck shell=sh
bin/shell -c 'exit 7'
same $? 7

# shellcheck shell=sh
same "$(echo fixtures/*.txt)" "fixtures/birds.txt fixtures/trees.txt"

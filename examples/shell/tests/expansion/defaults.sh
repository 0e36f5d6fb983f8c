# shellcheck shell=sh
empty=
same "${empty:-fallback}" fallback
same "${empty-fallback}" ""

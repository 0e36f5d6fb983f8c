x=
echo "${x:-empty}" "${x-unset}" "${x:+set}"

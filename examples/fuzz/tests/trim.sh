x=abcabc
echo "${x#*b}" "${x##*b}" "${x%b*}" "${x%%b*}"

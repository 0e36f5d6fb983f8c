IFS=:
x=a:b::c
printf "[%s]\n" $x

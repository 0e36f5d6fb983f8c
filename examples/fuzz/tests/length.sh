x=hello
echo "${#x}"

false
echo "$?"

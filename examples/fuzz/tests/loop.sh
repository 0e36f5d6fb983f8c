for word in one two three; do
  echo "$word"
done

# Prints the C function for the procedure `name`, and fails if there is none.
$1 == "/*" && $2 == name && ($3 == "in" || $3 == "*/") { inside = found = 1 }
inside && NF == 0 { inside = 0 }
inside { print }
END { exit !found }

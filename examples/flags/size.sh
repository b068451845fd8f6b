# Compiles with the given arguments, and prints the sizes of the object file.
set -eu
object=$(mktemp) # one for each trial, since trials run side by side
trap 'rm -f "$object"' EXIT
gcc -c -o "$object" "$@"
size "$object"

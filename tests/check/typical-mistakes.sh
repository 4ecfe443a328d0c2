. "$SUPPORT/checked.sh"
for folder in "$checked"/mistakes/*; do
  rm -f main.*
  cp "$folder"/main.* .
  case $(echo main.*) in *.f90) compiler=gwfc ;; *.cpp) compiler=gwcxx ;; *) compiler=gwcc ;; esac
  $compiler -acc -mp --check main.* -o program
  refused "error: .*'$(head -1 "$folder/expected.txt")" ./program >/dev/null
  has messages "^$(tail -1 "$folder/expected.txt"):"
done

# For the scripts that test --check.

checked=$(dirname "${BASH_SOURCE[0]}")/checked

# findings SOURCE COMPILER FLAG...: the program's errors are exactly those of its `finds:` comments.
findings() {
  local source=$1 line text
  shift
  cp "$checked/$source" .
  "$@" --check -O2 "$source" -o program
  refused 'the checker found [0-9]+ mistake' ./program
  while IFS=: read -r line text; do
    local kind=note
    [[ $text == *finds:* ]] && kind=error
    text=${text#*finds: }
    grep "^$source:$line:[0-9]*: $kind: " messages | grep -Fq -- "${text#*noted: }" ||
      fail "no $kind at $source:$line with: ${text#*noted: }"$'\n'"$(cat messages)"
  done < <(grep -nE '(//|!) (finds|noted): ' "$source")
  local expected
  expected=$(grep -nE '(//|!) finds: ' "$source" | cut -d: -f1 | xargs)
  [ "$(grep ': error: ' messages | cut -d: -f2 | sort -n | xargs)" = "$expected" ] ||
    fail "other lines than $expected are reported:"$'\n'"$(cat messages)"
  equal "$(grep -c '= hint: ' messages)" "$(grep -c ': error: ' messages)"
}

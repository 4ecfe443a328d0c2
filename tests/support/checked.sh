# For the scripts that test --check.

checked=$(dirname "${BASH_SOURCE[0]}")/checked

# findings SOURCE COMPILER FLAG...: the program's errors are exactly those of its `finds:` comments,
# and of its `acc finds:` or `omp finds:` comments if $model says so.
findings() {
  local source=$1 line text comment="(//|!) (${model:-} )?"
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
  done < <(grep -nE "$comment(finds|noted): " "$source")
  local expected
  expected=$(grep -nE "${comment}finds: " "$source" | cut -d: -f1 | xargs)
  [ "$(grep ': error: ' messages | cut -d: -f2 | sort -n | xargs)" = "$expected" ] ||
    fail "other lines than $expected are reported:"$'\n'"$(cat messages)"
  equal "$(grep -c '= hint: ' messages)" "$(grep -c ': error: ' messages)"
}

# each_kind SOURCE COMPILER FLAG...: in both models, the findings, the two stops for absent data, and
# silence once the mistakes are mended.
each_kind() {
  local source=$1 model flag line
  for model in acc omp; do
    flag=-${model/omp/mp}
    findings "$@" "$flag"
    line=$(grep -n "$model stops" "$source" | cut -d: -f1)
    refused "^$source:$line:[0-9]+: error: 'a.* is not present" ./program wholly
    refused "^$source:$line:[0-9]+: error: 'a.* is only partly present" ./program partly
    "${@:2}" "$flag" --check -DFIXED "$source" -o program
    ./program 2>messages
    empty messages
  done
}

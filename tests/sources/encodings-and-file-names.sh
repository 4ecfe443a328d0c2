name='mon calcul été $x.c'
# A byte-order mark, CRLF, Latin-1, and a directive that goes on to a second line.
{
  printf '\xef\xbb\xbf/* r\xe9sum\xe9 */\r\n'
  sed 's/ reduction/ \\\r\n  reduction/; s/$/\r/' "$SUPPORT/sum.c"
} >"$name"
gwcc -acc --device=emulator -Minfo "$name" -o 'le résultat' 2>messages
has messages '^mon calcul été \$x\.c:9: '
equal "$(launches './le résultat')" 4950

sed -i 's/parallel/paralel/' "$name"
refused '^mon calcul été \$x\.c:7:13: error: ' gwcc -acc -c "$name"
has messages '\| #pragma acc paralel loop \\$'

latin1=$(printf 'caf\xe9.c')
cp "$SUPPORT/sum.c" "$latin1"
gwcc -acc --device=emulator "$latin1" -o program
equal "$(launches ./program)" 4950

directive='parallel loop gang(static: *) reduction(+: s) copyin(readonly: a[0:n]) wait(devnum: 0: 1)'
for length in $(seq ${#directive}); do
  echo "void f$length(int n, double *a, double s) {"
  echo "#pragma acc ${directive:0:length}"
  echo 'for (int i = 0; i < n; i++) s += a[i]; }'
done >cut.c
refused '^cut.c:2:[0-9]+: error: ' gwcc -acc -c cut.c
lacks messages 'crashed|panicked'

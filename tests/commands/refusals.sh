cp "$SUPPORT/sum.c" .
refused '^gwfc: error: .*CUDA Fortran is not supported' gwfc kernel.cuf
refused 'no input files' gwcc -acc
refused 'nowhere.c' gwcc -acc nowhere.c
refused 'unknown argument' gwcc -acc --no-such-flag sum.c
refused 'also an input' gwcc -acc sum.c -o sum.c
cmp sum.c "$SUPPORT/sum.c"
refused 'no/such/folder' gwcc -acc -c sum.c -o no/such/folder/sum.o
lacks messages crashed

# A failure removes the older output, and does not stop the next file.
sed 's/parallel/paralel/' sum.c >wrong.c
touch wrong.o program
refused '^wrong.c:6:13: error: ' gwcc -acc -c wrong.c sum.c
absent wrong.o
test -s sum.o
refused '^wrong.c:6:13: error: ' gwcc -acc wrong.c -o program
absent program

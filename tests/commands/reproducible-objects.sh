cp "$SUPPORT/sum.c" .
mkdir elsewhere
gwcc -acc -g -c sum.c -o first.o
TMPDIR=$PWD/elsewhere gwcc -acc -g -c sum.c -o second.o
cmp first.o second.o

# Debug information is there only when it is asked for.
readelf --sections first.o >sections
has sections debug_info
gwcc -acc -c sum.c
readelf --sections --wide sum.o >sections
lacks sections debug_info

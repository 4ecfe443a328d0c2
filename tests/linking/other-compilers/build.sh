# GCC compiles and links the program; only the library is Gangway's, and it has an object of GCC's.
gcc -fPIC -c step.c
gwcc $FLAGS -fPIC -shared library.c step.o -o libsum.so
gcc main.c -L. -lsum -Wl,-rpath,'$ORIGIN' -o program

gwcc $FLAGS -fPIC -shared -Wl,-Bsymbolic plugin.c -o plugin.so
gwcc $FLAGS main.c -o program

gwcc $FLAGS -ffunction-sections -c main.c square.c unused.c
ar rcs libparts.a square.o unused.o
# No OpenACC flag: the link still finishes the kernel, and for the devices of its object.
gwcc main.o -L. -lparts -Wl,--gc-sections -s -o program

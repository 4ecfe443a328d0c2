# As a makefile for nvcc would: device calls across files, an archive, and C that uses the runtime.
gwcxx $FLAGS -dc -gencode arch=compute_50,code=sm_50 -lineinfo library.cu
ar rcs library.a library.o
gwcc $FLAGS -std=c89 -pedantic -c memory.c
gwcxx $FLAGS -rdc=true -Xcompiler -fPIC,-Wall --expt-relaxed-constexpr -maxrregcount=64 main.cu memory.o library.a -lcudart -o program

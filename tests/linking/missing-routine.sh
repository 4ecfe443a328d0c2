cat >main.c <<'EOF'
#pragma acc routine seq
int elsewhere(int x);
int main(void) {
  int x = 1;
#pragma acc serial copy(x)
  x = elsewhere(x);
  return x;
}
EOF
echo 'int elsewhere(int x) { return x - 1; }' >host-only.c
gcc -c host-only.c
gwcc -acc --device=emulator -c main.c
refused 'main.c:[56]:[0-9]+: error: .*elsewhere' gwcc main.o host-only.o -o program
absent program

# Another linker cannot finish the kernel, so the program stops when it gets there.
gcc main.o host-only.o "$(dirname "$(gangway cmake-toolchain)")/libgangway_runtime.a" -lm -o program
refused elsewhere ./program

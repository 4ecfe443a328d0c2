// The small parts of the C library that kernels use.

#include <stddef.h>

int printf(const char *format, ...);

int puts(const char *text) { return printf("%s\n", text); }

int putchar(int character) {
  printf("%c", character);
  return character;
}

int abs(int x) { return x < 0 ? -x : x; }
long labs(long x) { return x < 0 ? -x : x; }
long long llabs(long long x) { return x < 0 ? -x : x; }

size_t strlen(const char *text) {
  size_t length = 0;
  while (text[length])
    length++;
  return length;
}

int memcmp(const void *left, const void *right, size_t count) {
  const unsigned char *a = left, *b = right;
  for (size_t i = 0; i < count; i++)
    if (a[i] != b[i])
      return a[i] - b[i];
  return 0;
}

int bcmp(const void *left, const void *right, size_t count) { return memcmp(left, right, count); }

int strncmp(const char *left, const char *right, size_t most) {
  for (size_t i = 0; i < most && (left[i] || right[i]); i++)
    if (left[i] != right[i])
      return (unsigned char)left[i] - (unsigned char)right[i];
  return 0;
}

int strcmp(const char *left, const char *right) { return strncmp(left, right, (size_t)-1); }

void *memchr(const void *bytes, int wanted, size_t count) {
  for (const unsigned char *at = bytes; count--; at++)
    if (*at == (unsigned char)wanted)
      return (void *)at;
  return NULL;
}

char *strchr(const char *text, int wanted) { return memchr(text, wanted, strlen(text) + 1); }

char *strncpy(char *to, const char *from, size_t count) {
  for (size_t i = 0; i < count; i++)
    to[i] = *from ? *from++ : 0;
  return to;
}

char *strcpy(char *to, const char *from) { return strncpy(to, from, strlen(from) + 1); }
char *strcat(char *to, const char *from) { return strcpy(to + strlen(to), from), to; }

typedef struct { int quot, rem; } div_t;
typedef struct { long quot, rem; } ldiv_t;
div_t div(int number, int divisor) { return (div_t){number / divisor, number % divisor}; }
ldiv_t ldiv(long number, long divisor) { return (ldiv_t){number / divisor, number % divisor}; }

// The generators whose state is the caller's. They give glibc's numbers, as the CPU's kernels do.
int rand_r(unsigned *state) {
  int result = 0;
  for (int part = 0; part < 3; part++) {
    *state = *state * 1103515245 + 12345;
    result = result << 10 ^ (*state >> 16 & (part ? 1023 : 2047));
  }
  return result;
}

double erand48(unsigned short state[3]) {
  unsigned long bits = (unsigned long)state[2] << 32 | (unsigned long)state[1] << 16 | state[0];
  bits = (bits * 0x5deece66d + 11) & 0xffffffffffff;
  for (int part = 0; part < 3; part++)
    state[part] = bits >> 16 * part;
  return bits * 0x1p-48;
}

unsigned long nanoseconds(void) __asm__("llvm.nvvm.read.ptx.sreg.globaltimer");
double omp_get_wtime(void) { return (nanoseconds() & 0xffffffffffff) * 1e-9; }

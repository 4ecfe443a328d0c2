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

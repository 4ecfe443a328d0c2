/* Every canonical form of loop runs each iteration once. */
#include "check.h"
#include <limits.h>
#include <string.h>

enum { N = 300 };
static int got[N], want[N];

#define FORM(header, index) \
  _Pragma("acc parallel loop copy(got)") for header got[index] += 1; \
  for header want[index] += 1; \
  CHECK(!memcmp(got, want, sizeof got))

int main(int argc, char **argv) {
  (void)argv;
  int n = N - argc, step = 2 + argc, outer;
  FORM((int i = 0; i < n; ++i), i);
  FORM((int i = 3; i <= n; i += 7), i);
  FORM((int i = n; i > 0; i--), i);
  FORM((int i = n; i >= 0; i -= step), i);
  FORM((int i = 0; n > i; i = i + step), i);
  FORM((int i = 1; i < n; i = 2 + i), i);
  FORM((int i = 0; i != n; i++), i);
  FORM((int i = -50; i < 50; i++), i + 50);
  FORM((int i = n; i < 5; i++), i);
  FORM((int i = INT_MAX - 100; i < INT_MAX; i++), INT_MAX - i);
  FORM((outer = 0; outer < n; outer++), outer);
  FORM((unsigned i = n; i > 0; i--), i);
  FORM((unsigned char i = 100; i < 250; i++), i);
  FORM((short i = 0; i < n; i += 2), i);
  FORM((size_t i = 0; i < (size_t)n; i++), i);
  FORM((long i = 1L << 40; i < (1L << 40) + n; i++), i - (1L << 40));
}

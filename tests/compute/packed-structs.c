/* A card stores these members in pieces, which must be the value's own bits. */
#include "check.h"

typedef struct __attribute__((packed)) {
  char tag;
  double wide;
  float narrow;
} Packed;

int main(void) {
  enum { N = 300 };
  static Packed all[N];
#pragma acc parallel loop
  for (int i = 0; i < N; i++) all[i].tag = 1, all[i].wide = i / 7.0 + 3, all[i].narrow = i / 7.0f + 3;
  for (int i = 0; i < N; i++) CHECK(all[i].wide == i / 7.0 + 3 && all[i].narrow == i / 7.0f + 3);
}

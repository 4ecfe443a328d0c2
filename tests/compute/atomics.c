#include "check.h"

enum { N = 3000 };

int main(void) {
  static int bins[7], tickets[N], seen[N];
  int next = 0, flag = 0;
  unsigned bits = 0;
  long down = 0;
  float single = 0;
  double total = 0, product = 1;
  short narrow = 0;
#pragma acc parallel loop copy(bins, next, flag, bits, down, single, total, product, narrow) \
    copyout(tickets)
  for (int i = 0; i < N; i++) {
#pragma acc atomic
    bins[i % 7]++;
#pragma acc atomic update
    bits |= 1u << i % 20;
#pragma acc atomic update
    down = down - i;
#pragma acc atomic update
    single += 0.5f;
#pragma acc atomic update
    total = i + total;
#pragma acc atomic update
    product *= i % 300 ? 1 : 2;
#pragma acc atomic update
    narrow += 2;
#pragma acc atomic write
    flag = 9;
    if (i % 2) {
#pragma acc atomic capture
      tickets[i] = next++;
    } else {
#pragma acc atomic capture
      { tickets[i] = next; next += 1; }
    }
  }
  for (int b = 0; b < 7; b++) CHECK_EQUAL(bins[b], (N + 6 - b) / 7);
  for (int i = 0; i < N; i++) CHECK(tickets[i] < N && !seen[tickets[i]]++);
  CHECK(bits == 0xfffff && down == -total && total == N * (N - 1) / 2);
  CHECK(single == N / 2 && product == 1024 && narrow == 2 * N && flag == 9);

#pragma acc parallel loop copyin(flag) copyout(seen)
  for (int i = 0; i < N; i++) {
#pragma acc atomic read
    seen[i] = flag;
  }
  for (int i = 0; i < N; i++) CHECK_EQUAL(seen[i], 9);
}

// Shared memory and barriers, in every shape that the CPU's loops have to get right.
#include "check.cuh"

__global__ void ids(unsigned *out) { //~ info: vector loop
  dim3 size = blockDim;
  const uint3 own = threadIdx;
  unsigned block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  unsigned thread = (own.z * size.y + own.y) * size.x + own.x;
  out[block * size.x * size.y * size.z + thread] = block * 1000 + thread;
}

template <class T> __global__ void tree_sum(const T *in, T *out) { //~ info: vector loops around 2 barriers
  extern __shared__ unsigned char raw[];
  T *part = reinterpret_cast<T *>(raw);
  part[threadIdx.x] = in[blockIdx.x * blockDim.x + threadIdx.x];
  __syncthreads();
  for (unsigned half = blockDim.x / 2; half; half /= 2) {
    if (threadIdx.x < half) part[threadIdx.x] += part[threadIdx.x + half];
    __syncthreads();
  }
  if (threadIdx.x == 0) out[blockIdx.x] = part[0];
}

// Threads that have returned do not hold a barrier up.
__global__ void reverse(int n, int *data) { //~ info: vector loops around 1 barrier
  __shared__ int copy[128];
  int i = threadIdx.x;
  if (i >= n) return;
  copy[i] = data[i];
  __syncthreads();
  data[i] = copy[n - 1 - i];
}

// The trip count comes from shared memory, and a local array lives through the barriers.
__global__ void relax(int *out, int *rounds) { //~ info: vector loops
  __shared__ int level[65], changed;
  int history[8] = {}, i = threadIdx.x + 1, round = 0;
  level[i] = i % 16 ? 99 : 0;
  if (i == 1) level[0] = 0;
  do {
    __syncthreads();
    if (i == 1) changed = 0;
    int next = min(level[i], level[i - 1] + 1);
    __syncthreads();
    if (next != level[i]) level[i] = next, changed = 1;
    history[round++ % 8] += next;
    __syncthreads();
  } while (changed);
  out[i - 1] = level[i] + 1000 * history[i % 8];
  *rounds = round;
}

int relaxed(int i) {
  int sum = 0;
  for (int round = i % 8; round < 16; round += 8) sum += i % 16 <= round + 1 ? i % 16 : 99;
  return i % 16 + 1000 * sum;
}

__global__ void votes(int *out) { //~ info: vector loops around 3 barriers
  int i = threadIdx.x;
  int count = __syncthreads_count(i % 3 == 0), all = __syncthreads_and(i < 70), any = __syncthreads_or(i == 69);
  out[i] = count * 100 + !!all * 10 + !!any;
}

// Each thread goes round a different number of times.
__global__ void collatz(int *steps) { //~ info: vector loop
  float x = threadIdx.x + 1;
  int count = 0;
  for (; x != 1; count++) x = x == 2 * floorf(x / 2) ? x / 2 : 3 * x + 1;
  steps[threadIdx.x] = count;
}

int steps_from(int x) { return x == 1 ? 0 : 1 + steps_from(x % 2 ? 3 * x + 1 : x / 2); }

__global__ void product(int n, const int *a, const int *b, int *c) { //~ info: in step through the loop
  int row = blockIdx.y * blockDim.y + threadIdx.y, column = blockIdx.x * blockDim.x + threadIdx.x;
  if (row < n && column < n) {
    int sum = 0;
    for (int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + column];
    c[row * n + column] = sum;
  }
}

__global__ void strided(long n, int *data, long *last) { //~ info: in step through the loop
  long i = blockIdx.x * blockDim.x + threadIdx.x, first = i;
  for (; i < n; i += gridDim.x * blockDim.x) data[i] += i;
  last[first] = i;
}

__device__ __noinline__ int rotate(int value, int depth) {
  __shared__ int ring[32];
  if (!depth) return value;
  ring[threadIdx.x] = value;
  __syncthreads();
  value = ring[(threadIdx.x + 1) % 32];
  __syncthreads();
  return rotate(value, depth - 1) + (depth > 2 ? rotate(0, depth - 2) : 0);
}
__global__ void recursive(int *out, int depth) { //~ info: one by one ... recursive
  out[threadIdx.x] = rotate(threadIdx.x, depth);
}

__global__ void large_locals(int *out, int n) { //~ info: vector loop
  int table[500];
  for (int k = 0; k < n; k++) table[k] = k * threadIdx.x;
  out[threadIdx.x] = table[threadIdx.x * 7 % n];
}

int main() {
  Array<unsigned> numbers(2 * 3 * 2 * 5 * 3 * 4);
  ids<<<dim3(2, 3, 2), dim3(5, 3, 4)>>>(numbers);
  CHECK_ALL(numbers, i / 60 * 1000 + i % 60);

  Array<double> reals(3 * 1024, [](int i) { return i; }), sums(3);
  tree_sum<double><<<3, 1024, 1024 * sizeof(double)>>>(reals, sums);
  CHECK_ALL(sums, 1024 * 1024 * i + 1023 * 512);

  Array<int> data(128, [](int i) { return i; });
  reverse<<<1, 128>>>(77, data);
  CHECK_ALL(data, i < 77 ? 76 - i : i);

  Array<int> levels(64), rounds(1);
  relax<<<1, 64>>>(levels, rounds);
  CHECK_ALL(rounds, 16);
  CHECK_ALL(levels, relaxed(i + 1));

  Array<int> out(70);
  votes<<<1, 70>>>(out);
  CHECK_ALL(out, 2411);
  collatz<<<1, 70>>>(out);
  CHECK_ALL(out, steps_from(i + 1));
  large_locals<<<1, 70>>>(out, 500);
  CHECK_ALL(out, i * 7 % 500 * i);

  const int n = 37;
  Array<int> a(n * n, [](int i) { return i / n; }), b(n * n, [](int i) { return i; }), c(n * n);
  product<<<dim3(3, 5), dim3(16, 8)>>>(n, a, b, c);
  CHECK_ALL(c, i / n * (n * n * (n - 1) / 2 + n * (i % n)));

  Array<int> many(1000);
  Array<long> last(3 * 33);
  strided<<<3, 33>>>(1000, many, last);
  CHECK_ALL(many, i);
  CHECK_ALL(last, i + (1000 - i + 98) / 99 * 99);

  Array<int> ring(32);
  recursive<<<1, 32>>>(ring, 5);
  CHECK_ALL(ring, (i + 5) % 32);
}

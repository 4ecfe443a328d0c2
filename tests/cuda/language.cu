// C++ in kernels: variables, arguments, templates, lambdas, classes, atomics and output.
//~ stdout: thread 2 of 4: -7 2.50 text 8589934592 x
//~ stdout: plain
#include "check.cuh"
#include <algorithm>
#include <cuda_fp16.h>

__constant__ float weights[3] = {1, 2, 3};
__device__ int counter = 5;
__device__ int *counter_address = &counter;
static __device__ struct { char tag; double value; } record;

__global__ void variables(float *out) {
  static int calls;
  out[0] = weights[0] + 10 * weights[1] + 100 * weights[2];
  out[1] = ++*counter_address + record.value;
  out[2] = ++calls;
}

struct Empty {};
struct Large { char tag; double2 pair; short table[100]; float *out; };

__global__ void arguments(char c, Large large, bool flag, Empty, double d, float3 v) {
  large.table[threadIdx.x] += 1000;
  large.out[threadIdx.x] = c + large.tag + large.pair.y + large.table[threadIdx.x] + large.table[99 - threadIdx.x] + flag + d + v.z;
}

template <class F> __global__ void __launch_bounds__(64, 2) each(int n, F body) {
  if (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n) body(i);
}

struct Shape { __device__ virtual int corners() const = 0; __device__ virtual ~Shape() {} };
struct Triangle : Shape { __device__ int corners() const override { return 3; } };
struct Polygon : Shape {
  int count;
  __device__ Polygon(int count) : count(count) {}
  __device__ int corners() const override { return count + threadIdx.x; }
};
__global__ void make(Shape **shapes) { shapes[threadIdx.x] = threadIdx.x % 2 ? new Polygon(10) : (Shape *)new Triangle; }
__global__ void use(Shape **shapes, int *out) {
  out[threadIdx.x] = shapes[threadIdx.x]->corners();
  delete shapes[threadIdx.x];
}

__host__ __device__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
__device__ int twice(int x) { return 2 * x; }
__device__ int (*operations[])(int) = {twice, fibonacci};

__host__ __device__ int side() {
#ifdef __CUDA_ARCH__
  return 1;
#else
  return 0;
#endif
}

struct Tallies { int sum, least, most, swapped; unsigned ring, bits; unsigned long long wide; float real; double precise; };

__global__ void atomics(Tallies *all) {
  __shared__ int own;
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (threadIdx.x == 0) own = 0;
  __syncthreads();
  atomicAdd(&own, i), atomicSub(&own, 1);
  atomicMin(&all->least, -i), atomicMax_system(&all->most, i), atomicInc(&all->ring, 16), atomicOr(&all->bits, 1u << i % 20);
  atomicAdd(&all->wide, 1ull << 32), atomicAdd(&all->real, 0.5f), atomicAdd(&all->precise, 0.25);
  for (int old = 0, seen; (seen = atomicCAS(&all->swapped, old, old + 2)) != old;) old = seen;
  __syncthreads();
  if (threadIdx.x == 0) atomicAdd(&all->sum, own);
}

__global__ void print() {
  if (threadIdx.x != 2) return;
  printf("thread %u of %d: %d %.2f %s %lld %c\n", threadIdx.x, blockDim.x, (signed char)-7, 2.5f, "text", 1ll << 33, 'x');
  printf("plain\n");
}

int main() {
  Array<float> reals(3);
  float middle = 5;
  double value = 0.5;
  OK(cudaMemcpyToSymbol(weights, &middle, sizeof middle, sizeof(float)));
  OK(cudaMemcpyToSymbol(record, &value, sizeof value, 8));
  variables<<<1, 1>>>(reals);
  variables<<<1, 1>>>(reals);
  CHECK_ALL(reals, i == 0 ? 351 : i == 1 ? 7.5 : 2);
  int *address, count;
  OK(cudaGetSymbolAddress((void **)&address, counter));
  OK(cudaMemcpy(&count, address, sizeof count, cudaMemcpyDeviceToHost));
  CHECK_EQUAL(count, 7);

  Large large = {3, {0, 0.5}, {}, reals};
  for (int i = 0; i < 100; i++) large.table[i] = i;
  arguments<<<1, 3>>>(-1, large, true, Empty(), 0.25, make_float3(0, 0, 10));
  CHECK_ALL(reals, 1112.75);

  Array<int> whole(10);
  int *out = whole, offset = 100;
  each<<<2, 8>>>(10, [=] __device__(int i) { out[i] = offset + operations[i % 2](i) + side() + std::min(i, 3); });
  CHECK_ALL(whole, 101 + (i % 2 ? fibonacci(i) : 2 * i) + side() + min(i, 3));

  // Conversions saturate, and halves round to even.
  each<<<1, 32>>>(10, [=] __device__(int i) {
    out[i] = i < 3 ? (unsigned)(-1.5f * offset) : i < 6 ? (int)(1e20 * offset) : (int)__half2float(__float2half(2042 + i) + half(0));
  });
  CHECK_ALL(whole, i < 3 ? 0 : i < 6 ? 0x7fffffff : i == 7 ? 2048 : i == 9 ? 2052 : 2042 + i);

  Array<Shape *> shapes(10);
  make<<<1, 10>>>(shapes);
  use<<<1, 10>>>(shapes, whole);
  CHECK_ALL(whole, i % 2 ? 10 + i : 3);

  Array<Tallies> tallies(1);
  atomics<<<4, 50>>>(tallies);
  Tallies all = *tallies.fetch();
  CHECK(all.sum == 199 * 100 - 200 && all.least == -199 && all.most == 199 && all.swapped == 400);
  CHECK(all.ring == 200 % 17 && all.bits == 0xfffff && all.wide == 200ull << 32 && all.real == 100 && all.precise == 50);

  print<<<1, 4>>>();
  OK(cudaDeviceSynchronize());
}

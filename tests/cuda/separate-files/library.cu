__constant__ int factor;
__device__ int calls;
static __device__ int own = 1;

__device__ int scaled(int x) {
  atomicAdd(&calls, 1);
  return __shfl_xor_sync(~0u, x, 1) * factor + own;
}

static __global__ void set(int value) { own = value; }
void set_library(int value) { set<<<1, 1>>>(value); }

// What looks like a mistake in CUDA and is none.
__constant__ float weight;
__device__ unsigned finished;

struct Range { int count; const float *values; };

// Threads return before a barrier, a warp goes on through volatile memory, and the last block reads
// what the others wrote.
__global__ void sum(Range range, float *partial, float *total) {
  __shared__ float own[64];
  __shared__ bool is_last;
  int t = threadIdx.x;
  if (t >= 64) return;
  own[t] = weight * range.values[blockIdx.x * 64 + t];
  __syncthreads();
  volatile float *lanes = own;
  for (int step = 32; step > 0 && t < 32; step /= 2) lanes[t] = lanes[t] + lanes[t + step];
  if (t == 0) {
    partial[blockIdx.x] = own[0];
    __threadfence();
    is_last = atomicAdd(&finished, 1) == gridDim.x - 1;
  }
  __syncthreads();
  if (is_last && t < gridDim.x) atomicAdd(total, partial[t]);
}

__global__ void rotate(float *a) {
  __shared__ float row[32];
  row[threadIdx.x] = a[blockIdx.x * 32 + threadIdx.x];
  __syncwarp();
  a[blockIdx.x * 32 + threadIdx.x] = row[(threadIdx.x + 1) % 32];
}

int main() {
  float *a, *partial, *total, two = 2, ones[256];
  for (float &one : ones) one = 1;
  cudaMalloc(&a, sizeof ones);
  cudaMalloc(&partial, 4 * sizeof(float));
  cudaMallocManaged(&total, sizeof(float));
  cudaMemcpyToSymbol(weight, &two, sizeof two);
  cudaStream_t first, second;
  cudaEvent_t ready;
  cudaStreamCreate(&first);
  cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking);
  cudaEventCreate(&ready);
  cudaMemcpyAsync(a, ones, sizeof ones, cudaMemcpyHostToDevice, first);
  ones[0] = 5;
  rotate<<<8, 32>>>(a);
  rotate<<<8, 32, 0, first>>>(a);
  cudaEventRecord(ready, first);
  cudaStreamWaitEvent(second, ready);
  sum<<<4, 96, 0, second>>>({256, a}, partial, total);
  cudaStreamSynchronize(second);
  return *total != 512;
}

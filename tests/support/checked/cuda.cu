// As openacc.c, for CUDA.
const int n = 128;
static volatile float sink;
__device__ int total;

__global__ void fill(float *a, int count) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) a[i] = i; // noted: is writing it here
}

__global__ void reverse(float *a) {
  __shared__ float tile[2][32];
  int t = threadIdx.x;
  tile[t / 32][t % 32] = a[t]; // finds: race: this thread writes 'tile[1][31]', which another thread of its block reads
  a[t] = t == 0 ? 0 : tile[0][0]; // finds: race: this thread reads 'tile[0][0]', which another thread of its block writes
  if (t == 0) a[0] = tile[1][31]; // finds: reads 'tile[1][31]' before anything has written it
}

__global__ void overrun_shared(float *a) {
  extern __shared__ float row[];
  row[threadIdx.x] = a[0]; // finds: writes 'row[16]', which is out of bounds
}

__global__ void some_wait(float *a) {
  if (threadIdx.x < 16) {
    __syncthreads(); // finds: only 16 of the block's 64 threads reach this barrier
  }
  a[threadIdx.x] = 1;
}

__global__ void count(int *bins) {
  if (threadIdx.x == 0) bins[1]++; // finds: race: this thread reads 'bins[1]', which a thread of another block writes
  if (blockIdx.x == 0) total += 1; // finds: race: this thread reads 'total'
}

__global__ void unguarded(float *a) {
  a[threadIdx.x] = 0; // finds: writes 'a[50]', which is out of bounds
}

__global__ void too_late(float *a) {
  a[threadIdx.x] = 0; // finds: writes 'a[0]' after it was freed
}

__global__ void on_host_memory(float *a) {
  a[threadIdx.x] = 0; // finds: writes 'a[0]', which is not in the device's memory
}

__global__ void from_unset(float *to, const float *from) {
  to[threadIdx.x] = from[threadIdx.x]; // finds: reads 'from[0]' before anything has written it
}

__global__ void copy(float *to, const float *from) {
  to[threadIdx.x] = from[threadIdx.x]; // finds: reads 'from[0]' while stream 1 may still be writing it
}

// The second round overwrites what slower threads of the first still read.
__global__ void rounds(float *a) {
  __shared__ float row[64];
  for (int round = 0; round < 2; round++) {
    row[threadIdx.x] = round; // finds: race: this thread writes 'row[32]', which another thread of its block reads
    __syncthreads();
    a[threadIdx.x] = row[63 - threadIdx.x]; // finds: race: this thread reads 'row[31]'
  }
}

__global__ void own_array(float *a, int *unset, int last) {
  float own[4] = {};
  own[last] = 1; // finds: writes 'own[4]', which is out of bounds
  a[threadIdx.x] = own[threadIdx.x % 4];
  atomicAdd(&unset[1], 1); // finds: reads 'unset[1]' before anything has written it
}

__global__ void ones(float *a) { a[threadIdx.x] = 1; }

static void calls() {
  float host[n], half[n / 2], *device;
  cudaMalloc(&device, sizeof host);
  ones<<<1, 2048>>>(device); // finds: this launch fails
  ones<<<1, n / 2>>>(device);
  cudaMemcpy(host, device, sizeof host, cudaMemcpyHostToDevice); // finds: 'host' is in the host's memory, and 'device'
  cudaMemcpy(half, device, sizeof host, cudaMemcpyDeviceToHost); // finds: 'half', which is out of bounds
  cudaMemcpy(host, device, sizeof host, cudaMemcpyDeviceToHost);
  sink = host[n / 2 - 1];
  sink = host[n / 2]; // finds: 'host[64]', which was copied back though nothing
  cudaMemset(device, 0, sizeof host + 1); // finds: sets 'device', which is out of bounds
  cudaFree(device);
  cudaFree(device); // finds: frees 'device' after it was freed
}

int main() {
  float *a, *b, *short_one, *managed, *pinned, *own = new float[n];
  int *bins, *unset;
  calls();
  cudaMalloc(&unset, 2 * sizeof(int));
  cudaMalloc(&a, n * sizeof(float));
  cudaMalloc(&b, n * sizeof(float)); // noted: 'b' is allocated
  cudaMalloc(&short_one, 50 * sizeof(float));
  cudaMalloc(&bins, 2 * sizeof(int));
  cudaMemset(bins, 0, 2 * sizeof(int));
  fill<<<2, 64>>>(a, n);
  reverse<<<1, 64>>>(a); // noted: the kernel is launched here
  overrun_shared<<<1, 32, 16 * sizeof(float)>>>(a);
  some_wait<<<1, 64>>>(a);
  rounds<<<1, 64>>>(a);
  own_array<<<1, 32>>>(a, unset, 4);
  count<<<2, 32>>>(bins);
  unguarded<<<1, 64>>>(short_one);
  cudaFree(short_one); // noted: it is freed
  too_late<<<1, 32>>>(short_one);
  on_host_memory<<<1, 32>>>(own);
  from_unset<<<1, 32>>>(a, b);
  sink = a[3]; // finds: host reads 'a[3]', which is in the device's memory

  cudaStream_t first, second;
  cudaStreamCreate(&first);
  cudaStreamCreate(&second);
  fill<<<1, 64, 0, first>>>(a, n);
  copy<<<1, 64, 0, second>>>(b, a);
  cudaMallocHost(&pinned, n * sizeof(float));
  cudaMemcpyAsync(pinned, b, 64 * sizeof(float), cudaMemcpyDeviceToHost, second);
  sink = pinned[4]; // finds: host reads 'pinned[4]' while stream 2
  cudaDeviceSynchronize();
  cudaMallocManaged(&managed, n * sizeof(float));
  fill<<<2, 64>>>(managed, n);
  sink = managed[5]; // finds: host reads 'managed[5]' while the default stream
  cudaDeviceSynchronize();
  sink = managed[6] + pinned[7];
}

#include <cstdio>
#include <cstdlib>

static void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(status));
  std::exit(1);
}

__global__ void add_up(long n, unsigned long long *sum) {
  unsigned long long part = 0;
  for (long i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
    part += i + 1;
  atomicAdd(sum, part);
}

int main(int argc, char **argv) {
  long n = argc > 1 ? std::atol(argv[1]) : 1000;
  unsigned long long sum, *device_sum;
  check(cudaMalloc(&device_sum, sizeof sum));
  check(cudaMemset(device_sum, 0, sizeof sum));

  add_up<<<128, 256>>>(n, device_sum);
  check(cudaGetLastError());

  check(cudaMemcpy(&sum, device_sum, sizeof sum, cudaMemcpyDeviceToHost));
  check(cudaFree(device_sum));
  std::printf("The sum of 1 to %ld is %llu\n", n, sum);
}

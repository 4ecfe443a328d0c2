// Lists the devices that CUDA programs can use here.
//
//     gwcxx device-query.cu -o device-query && ./device-query
//~ no-kernels
#include "cuda-check.h"

int main() {
  int count;
  CUDA_CHECK(cudaGetDeviceCount(&count));
  for (int device = 0; device < count; device++) {
    cudaDeviceProp is;
    CUDA_CHECK(cudaGetDeviceProperties(&is, device));
    printf("device %d: %s\n", device, is.name);
    printf("  compute capability   %d.%d\n", is.major, is.minor);
    printf("  multiprocessors      %d\n", is.multiProcessorCount);
    printf("  memory               %.1f GiB\n", is.totalGlobalMem / 1073741824.0);
    printf("  shared memory        %zu KiB for a block\n", is.sharedMemPerBlock / 1024);
    printf("  threads              %d in a warp, %d in a block\n", is.warpSize, is.maxThreadsPerBlock);
    printf("  largest grid         %d x %d x %d\n", is.maxGridSize[0], is.maxGridSize[1], is.maxGridSize[2]);
  }
  return count == 0;
}

// Memory, streams, events and devices.
#include "check.cuh"
#include <cuda_profiler_api.h>
#include <string.h>

__global__ void __launch_bounds__(128) scale(int n, int *data, int by, int plus) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) data[i] = data[i] * by + plus;
}

__device__ int mark = 1;
__global__ void bump(int by) { mark += by; }

__global__ void fill_shared(int n, int *out) {
  extern __shared__ int numbers[];
  __shared__ int own;
  own = 7;
  for (int i = 0; i < n; i++) numbers[i] = i;
  *out = numbers[*out] + own;
}

void pitched() {
  short host[5][7], back[5][7] = {}, *device;
  size_t pitch;
  for (int i = 0; i < 35; i++) host[i / 7][i % 7] = i;
  OK(cudaMallocPitch(&device, &pitch, sizeof *host, 5));
  CHECK(pitch >= sizeof *host && pitch % 128 == 0 && (size_t)device % 256 == 0);
  OK(cudaMemcpy2D(device, pitch, host, sizeof *host, sizeof *host, 5, cudaMemcpyHostToDevice));
  OK(cudaMemset2D(device + 1, pitch, 0xff, 4, 2));
  OK(cudaMemcpy2D(back, sizeof *back, device, pitch, 12, 5, cudaMemcpyDefault));
  for (int i = 0; i < 35; i++) CHECK_EQUAL(back[i / 7][i % 7], i % 7 == 6 ? 0 : i < 14 && (i % 7 == 1 || i % 7 == 2) ? -1 : i);
  OK(cudaFree(device));

  char cube[24], copy[24] = {};
  for (int i = 0; i < 24; i++) cube[i] = i;
  cudaMemcpy3DParms box = {};
  box.extent = make_cudaExtent(4, 3, 2), box.srcPtr = make_cudaPitchedPtr(cube, 4, 4, 3), box.kind = cudaMemcpyDefault;
  OK(cudaMalloc3D(&box.dstPtr, box.extent));
  OK(cudaMemcpy3D(&box));
  box.srcPtr = box.dstPtr, box.dstPtr = make_cudaPitchedPtr(copy, 4, 4, 3);
  OK(cudaMemcpy3D(&box));
  CHECK(!memcmp(cube, copy, 24));
}

void streams() {
  const int n = 1000;
  int *pinned, *device, order[2] = {};
  cudaStream_t first, second;
  cudaEvent_t start, middle, end;
  OK(cudaMallocHost(&pinned, n * sizeof(int)));
  OK(cudaMalloc(&device, n * sizeof(int)));
  OK(cudaStreamCreate(&first));
  OK(cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking));
  for (cudaEvent_t *event : {&start, &middle, &end}) OK(cudaEventCreate(event));
  for (int i = 0; i < n; i++) pinned[i] = i;

  OK(cudaEventRecord(start, first));
  OK(cudaMemcpyAsync(device, pinned, n * sizeof(int), cudaMemcpyHostToDevice, first));
  scale<<<8, 128, 0, first>>>(n, device, 2, 0);
  // The default stream comes after the first one's work so far, and before the rest.
  scale<<<8, 128>>>(n, device, 1, 1);
  scale<<<8, 128, 0, first>>>(n, device, 3, 0);
  OK(cudaEventRecord(middle, first));
  OK(cudaStreamWaitEvent(second, middle));
  OK(cudaMemcpyAsync(pinned, device, n * sizeof(int), cudaMemcpyDeviceToHost, second));
  OK(cudaLaunchHostFunc(second, [](void *data) { *(int *)data += 1; }, pinned));
  OK(cudaStreamAddCallback(second, [](cudaStream_t, cudaError_t error, void *data) { *(int *)data = 1 + error; }, order, 0));
  OK(cudaEventRecord(end, second));
  while (cudaEventQuery(end) == cudaErrorNotReady) {}
  OK(cudaGetLastError());
  for (int i = 0; i < n; i++) CHECK_EQUAL(pinned[i], 6 * i + 3 + (i == 0));
  CHECK_EQUAL(order[0], 1);
  float milliseconds = -1;
  OK(cudaEventElapsedTime(&milliseconds, start, end));
  CHECK(milliseconds >= 0);
  OK(cudaStreamQuery(second));

  OK(cudaMemsetAsync(device, 0, 4, cudaStreamPerThread));
  OK(cudaMemcpyAsync(order, device, 8, cudaMemcpyDeviceToHost, cudaStreamPerThread));
  OK(cudaStreamSynchronize(cudaStreamPerThread));
  CHECK(order[0] == 0 && order[1] == 9);
  OK(cudaStreamDestroy(first));
  OK(cudaEventDestroy(end));
  OK(cudaFreeHost(pinned));
}

void host_memory() {
  static int own[1024] __attribute__((aligned(4096)));
  int *managed, *mapped;
  OK(cudaMallocManaged(&managed, 10 * sizeof(int)));
  OK(cudaHostRegister(own, sizeof own, cudaHostRegisterMapped));
  OK(cudaHostGetDevicePointer(&mapped, own + 1, 0));
  managed[9] = own[1] = 4;
  scale<<<1, 32>>>(10, managed, 2, 1);
  scale<<<1, 32>>>(1, mapped, 3, 0);
  OK(cudaDeviceSynchronize());
  CHECK(managed[9] == 9 && own[1] == 12);
  Array<int> device(4);
  cudaPointerAttributes is;
  const void *pointers[] = {&is, own, device + 3, managed};
  for (int type = 0; type < 4; type++) {
    OK(cudaPointerGetAttributes(&is, pointers[type]));
    CHECK_EQUAL(is.type, type);
  }
  OK(cudaHostUnregister(own));
  OK(cudaFree(managed));
}

void kernels() {
  cudaFuncAttributes is;
  OK(cudaFuncGetAttributes(&is, scale));
  CHECK_EQUAL(is.maxThreadsPerBlock, 128);
  int grid, block, n = 1, by = 2, plus = 5;
  OK(cudaOccupancyMaxPotentialBlockSize(&grid, &block, scale));
  CHECK(grid > 0 && block > 0 && block <= 128);
  Array<int> data(1, [](int) { return 6000; });
  void *arguments[] = {&n, &data.device, &by, &plus};
  OK(cudaLaunchKernel((void *)scale, 1, 1, arguments, 0, 0));
  OK(cudaFuncSetAttribute(fill_shared, cudaFuncAttributeMaxDynamicSharedMemorySize, 48 * 1024 - 64));
  fill_shared<<<1, 1, 48 * 1024 - 64>>>(12100, data);
  CHECK_ALL(data, 12012);
}

// Each device has its own variables and memory.
void devices() {
  int count, current, value;
  OK(cudaGetDeviceCount(&count));
  int *previous = nullptr;
  for (int device = 0; device < count; device++) {
    OK(cudaSetDevice(device));
    OK(cudaGetDevice(&current));
    cudaDeviceProp is;
    OK(cudaGetDeviceProperties(&is, device));
    CHECK(current == device && *is.name && is.warpSize == 32 && is.maxThreadsDim[2] == 64 && is.totalGlobalMem > 1 << 28);
    bump<<<1, 1>>>(device + 1);
    int *own;
    OK(cudaGetSymbolAddress((void **)&own, mark));
    OK(cudaMemcpy(&value, own, sizeof value, cudaMemcpyDeviceToHost));
    CHECK_EQUAL(value, device + 2);
    if (previous) OK(cudaMemcpyPeer(own, device, previous, device - 1, sizeof value));
    OK(cudaMemcpyFromSymbol(&value, mark, sizeof value));
    CHECK_EQUAL(value, 2);
    previous = own;
  }
}

int main() {
  OK(cudaProfilerStart());
  pitched();
  streams();
  host_memory();
  kernels();
  devices();
  OK(cudaProfilerStop());
  OK(cudaDeviceReset());
}

// Data goes from OpenACC to a CUDA kernel to an OpenMP region, and only the last result comes back.
//~ flags: -mp
#include "check.cuh"
#include <acc_prof.h>
#include <omp.h>
#include <openacc.h>

__global__ void square(int n, double *data) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) data[i] *= data[i];
}

static size_t bytes_moved;
static void note_copy(acc_prof_info *, acc_event_info *event, acc_api_info *) { bytes_moved += event->data_event.bytes; }

int main() {
  const int n = 1000;
  acc_prof_register(acc_ev_enqueue_download_start, note_copy, acc_reg);
  acc_prof_register(acc_ev_enqueue_upload_start, note_copy, acc_reg);
  double *a = ramp(n), *own, sum = 0;
  OK(cudaMalloc(&own, n * sizeof *own));
#pragma acc data create(a[0:n])
  {
    // CUDA works on OpenACC's memory, in OpenACC's stream.
    cudaStream_t stream = (cudaStream_t)acc_get_cuda_stream(1);
#pragma acc parallel loop async(1)
    for (int i = 0; i < n; i++) a[i] = -i;
#pragma acc host_data use_device(a)
    {
      square<<<4, 256, 0, stream>>>(n, a);
      OK(cudaMemcpyAsync(own, a, n * sizeof *a, cudaMemcpyDeviceToDevice, stream));
    }
    // And OpenACC on CUDA's memory, in CUDA's stream.
    OK(cudaStreamSynchronize(stream));
    OK(cudaStreamCreate(&stream));
    acc_set_cuda_stream(2, stream);
#pragma acc parallel loop deviceptr(own) async(2)
    for (int i = 0; i < n; i++) own[i] = sqrt(own[i]) + 1;
    square<<<4, 256, 0, stream>>>(n, own);
#pragma acc wait(2)
  }
#pragma omp target teams distribute parallel for is_device_ptr(own) reduction(+ : sum)
  for (int i = 0; i < n; i++) sum += own[i];
  CHECK_EQUAL(sum, n * (n + 1.0) * (2 * n + 1) / 6);
  CHECK(bytes_moved <= 2 * sizeof sum);

  // The count does see a copy.
  OK(cudaMemcpy(a, own, n * sizeof *a, cudaMemcpyDeviceToHost));
  CHECK(bytes_moved >= n * sizeof *a);

  // Each thread drives a device.
  int count;
  OK(cudaGetDeviceCount(&count));
#pragma omp parallel num_threads(4)
  {
    int device = omp_get_thread_num() % count, current;
    OK(cudaSetDevice(device));
    Array<double> part(10, [&](int i) { return i + device; });
    square<<<1, 32>>>(10, part);
    CHECK_ALL(part, (i + device) * (i + device));
    OK(cudaGetDevice(&current));
    CHECK_EQUAL(current, device);
  }
}

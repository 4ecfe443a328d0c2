#include "check.h"
#include <cuda_bf16.h>
#include <cuda_fp16.h>

__global__ void combine(half *sums, half2 *pair, float *out) {
  half2 own = __floats2half2_rn(threadIdx.x, 1);
  own = __hadd2(own, __shfl_xor_sync(~0u, own, 1));
  out[threadIdx.x] = __low2float(h2sqrt(__hfma2_relu(own, own, __float2half2_rn(0))));
  atomicAdd(&sums[threadIdx.x % 3 == 0], __high2half(own));
  atomicAdd(pair, __hgt2(own, __float2half2_rn(2)));
}

int main() {
  struct Results { half sums[2]; half2 pair; float out[32]; } *results, got;
  cudaMalloc(&results, sizeof got);
  cudaMemset(results, 0, sizeof got);
  combine<<<1, 32>>>(results->sums, &results->pair, results->out);
  CHECK(cudaMemcpy(&got, results, sizeof got, cudaMemcpyDeviceToHost) == cudaSuccess);
  CHECK(got.out[0] == 1 && got.out[5] == 9 && float(got.sums[0]) == 42 && float(got.sums[1]) == 22);
  CHECK(got.pair == make_half2(30, 0));

  CHECK(float(__int2half_rd(2049)) == 2048 && float(__int2half_ru(2049)) == 2050);
  CHECK(float(__int2half_rz(-2051)) == -2050 && float(__float2half_rz(1e9f)) == 65504);
  CHECK(__half_as_ushort(__float2half_rd(-1e-20f)) == 0x8001 && float(__float2bfloat16_ru(257)) == 258);
  CHECK(__half2int_rn(2.5f) == 2 && __half2short_rz(6e4f) == 32767 && __half2uint_rd(-3) == 0);
  CHECK(!__hne(CUDART_NAN_FP16, 1) && __hneu(CUDART_NAN_FP16, 1) && float(__hadd_sat(half(1), half(1))) == 1);
}

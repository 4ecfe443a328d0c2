// Each thread makes a tile four pixels wide from 16-byte loads, and reads each of its rows once.
// The filter is a kernel parameter, so it is read from the constant bank.
#include "convolve.h"
#include "limit.cuh"

constexpr int THREADS = 128;
struct Filter { float at[TAPS][TAPS]; };

template <int ROWS>
__global__ void convolve(int n, Filter filter, const float4 *__restrict__ in,
                         float4 *__restrict__ out) {
  int width = n / 4, x = blockIdx.x * THREADS + threadIdx.x, top = blockIdx.y * ROWS;
  if (x >= width) return;
  float sum[ROWS][4] = {};
#pragma unroll
  for (int r = 0; r < ROWS + TAPS - 1; r++) {
    int p = (top + r) * (width + 1) + x;
    float4 a = in[p], b = in[p + 1];
    float line[] = {a.x, a.y, a.z, a.w, b.x, b.y, b.z, b.w};
#pragma unroll
    for (int y = 0; y < ROWS; y++) {
      if (r < y || r >= y + TAPS) continue;
#pragma unroll
      for (int j = 0; j < TAPS; j++)
#pragma unroll
        for (int e = 0; e < 4; e++) sum[y][e] += filter.at[r - y][j] * line[e + j];
    }
  }
#pragma unroll
  for (int y = 0; y < ROWS; y++)
    out[(top + y) * width + x] = make_float4(sum[y][0], sum[y][1], sum[y][2], sum[y][3]);
}

int main(int argc, char **argv) {
  int n = convolve_size(argc, argv), all = n * n, padded = (n + TAPS - 1) * (n + TAPS - 1);
  require(n % 16 == 0, "the size is a multiple of 16");
  float *taps = random_floats(TAPS * TAPS), *in = random_floats(padded);
  float *out = (float *)allocate(all * sizeof *out);
  float *din = to_device(in, padded), *dout = on_device<float>(all);
  Filter filter;
  memcpy(&filter, taps, sizeof filter);
  auto launch = [&](int rows) {
    auto kernel = rows == 4 ? convolve<4> : rows == 8 ? convolve<8> : convolve<16>;
    dim3 grid(blocks(n / 4, THREADS), n / rows);
    kernel<<<grid, THREADS>>>(n, filter, (float4 *)din, (float4 *)dout);
  };
  int rows = fastest({4, 8, 16}, launch);
  poison(dout, all);
  double seconds = seconds_of([&] { launch(rows); });

  to_host(out, dout, all);
  check_convolve(n, taps, in, out);
  report_with_share("convolve", seconds, 4.0 * padded + 4.0 * all);
}

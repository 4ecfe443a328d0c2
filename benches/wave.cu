// Each thread sweeps four adjacent points across planes, with nine planes in registers; the caches
// serve the in-plane neighbors. Every access is 16 bytes.
#include "limit.cuh"
#include "wave.h"

constexpr int BX = 32, BY = 8;
struct __align__(16) Four { float at[4]; };

__global__ void __launch_bounds__(BX *BY, 2)
    step(int n, int depth, const Four *__restrict__ speed, const Four *__restrict__ old,
         const Four *__restrict__ u, Four *__restrict__ next) {
  constexpr float c[] = COEFFICIENTS;
  int row = n / 4, plane = n * row, first = RADIUS + blockIdx.z * depth;
  int k = blockIdx.x * BX + threadIdx.x, j = RADIUS + blockIdx.y * BY + threadIdx.y;
  if (k < 1 || k >= row - 1 || j >= n - RADIUS) return;
  int p = first * plane + j * row + k;
  Four pencil[2 * RADIUS + 1];
#pragma unroll
  for (int d = 0; d < 2 * RADIUS; d++) pencil[d + 1] = u[p + (d - RADIUS) * plane];
  for (int left = min(depth, n - RADIUS - first); left > 0; left--, p += plane) {
#pragma unroll
    for (int d = 0; d < 2 * RADIUS; d++) pencil[d] = pencil[d + 1];
    pencil[2 * RADIUS] = u[p + RADIUS * plane];
    Four s = speed[p], o = old[p], line[3] = {u[p - 1], pencil[RADIUS], u[p + 1]}, result;
    float laplacian[4] = {};
#pragma unroll
    for (int r = 1; r <= RADIUS; r++) {
      Four above = u[p - r * row], below = u[p + r * row];
#pragma unroll
      for (int e = 0; e < 4; e++) {
        int west = 4 + e - r, east = 4 + e + r;
        laplacian[e] += c[r] * (line[west / 4].at[west % 4] + line[east / 4].at[east % 4] +
                                above.at[e] + below.at[e] + pencil[RADIUS - r].at[e] +
                                pencil[RADIUS + r].at[e]);
      }
    }
#pragma unroll
    for (int e = 0; e < 4; e++) {
      float center = line[1].at[e];
      result.at[e] = 2 * center - o.at[e] + s.at[e] * (laplacian[e] + 3 * c[0] * center);
    }
    next[p] = result;
  }
}

int main(int argc, char **argv) {
  int n = wave_size(argc, argv), all = n * n * n, inner = n - 2 * RADIUS;
  require(n % 4 == 0 && inner > 0, "the size is a multiple of 4 above 8");
  float *speed = random_floats(all), *old = random_floats(all), *u = random_floats(all);
  float *next = (float *)allocate(all * sizeof *next), *dnext = on_device<float>(all);
  float *dspeed = to_device(speed, all), *dold = to_device(old, all), *du = to_device(u, all);
  auto launch = [&](int depth) {
    dim3 grid(blocks(n / 4, BX), blocks(inner, BY), blocks(inner, depth));
    step<<<grid, dim3(BX, BY)>>>(n, depth, (Four *)dspeed, (Four *)dold, (Four *)du, (Four *)dnext);
  };
  int depth = fastest({4, 8, 16, 24, 32, 48, 64}, launch);
  poison(dnext, all);
  double seconds = seconds_of([&] { launch(depth); });

  to_host(next, dnext, all);
  check_wave(n, speed, old, u, next);
  report_with_share("wave", seconds, 4.0 * inner * inner * (4 * inner + 6 * RADIUS));
}

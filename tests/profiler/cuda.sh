# CUDA's kernels get estimates and advice, and its copies their lines and variables.
. "$SUPPORT/profiles.sh"

cat >kernels.cu <<'END'
#include <vector>
const int N = 256;
__constant__ float weights[100];
__device__ float twice(float x) { return 2 * x; }
__global__ void saxpy(int n, const float *x, float *y) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x)
    y[i] += twice(x[i]) * weights[0];
}
__global__ void smooth(int n, const float *in, float *out) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  __shared__ float tile[8][32];
  tile[threadIdx.y][threadIdx.x] = in[y * n + x];
  __syncthreads();
  if (y > 0 && x > 0) out[y * n + x] = tile[0][0] + in[y * n + x - 1] + in[(y - 1) * n + x];
}
__global__ void row_sums(int n, const float *matrix, float *sums) {
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
  for (int column = 0; column < n; column++) sum += matrix[row * n + column]; // strided
  sums[row] = sum;
}
int main(int argc, char **) {
  std::vector<float> host(N * N);
  struct { float *in, *out; } card;
  cudaMalloc(&card.in, 4 * N * N), cudaMalloc(&card.out, 4 * N * N);
  cudaMemcpyToSymbol(weights, host.data(), 400);
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  for (int step = 0; step < 5; step++) {
    cudaMemcpy(card.in, host.data(), 4 * N * N, cudaMemcpyHostToDevice); // upload
    if (argc == 1) saxpy<<<4, 128>>>(N * N, card.in, card.out);
    if (argc == 1) smooth<<<dim3(N / 32, N / 8), dim3(32, 8)>>>(N, card.in, card.out);
    if (argc == 2) row_sums<<<2, 128, 0, stream>>>(N, card.in, card.out);
  }
  return cudaMemcpy(host.data(), card.out + 1, 400, cudaMemcpyDeviceToHost);
}
END
profiled kernels.cu
holds profile.json <<'END'
regions, points = {each['function']: each for each in it['regions']}, 256 * 256
saxpy, smooth = regions['saxpy'], regions['smooth']
assert (saxpy['line'], saxpy['launches'], saxpy['grid'], saxpy['block']) == (5, 5, [4, 1, 1], [128, 1, 1])
assert (saxpy['bytes'], saxpy['single_operations']) == (12 * points, 3 * points)
assert (smooth['bytes'], smooth['single_operations']) == (8 * points, 2 * points)
moved = {each['name']: (each['uploaded_bytes'], each['downloaded_bytes']) for each in it['variables']}
assert moved == {'in': (20 * points, 0), 'out': (0, 400), 'weights': (400, 0)}
assert [(each['kind'], each['line']) for each in it['advice']] == [('repeated-copies', line('kernels.cu', '// upload'))]
END
exits 0 gangway profile --json profile.json --trace trace.json -- ./program rows
has trace.json 'emulator:0 stream [0-9] kernels'
holds profile.json <<'END'
[strided] = advice('uncoalesced')
assert strided['line'] == line('kernels.cu', '// strided') and "Lay 'matrix' out" in strided['fix']
assert it['regions'][0]['bytes'] == 4 * 256 * 257
END

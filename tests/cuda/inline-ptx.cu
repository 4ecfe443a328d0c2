//~ devices: multicore emulator
#include "check.cuh"

__global__ void lanes(int *out) { //~ fails: runs only on a GPU ... 'mov.u32'
  asm("mov.u32 %0, %%laneid;" : "=r"(out[threadIdx.x])); //~ warning: inline PTX 'mov.u32' ... 'lanes' will run only on a GPU
}
__global__ void ones(int *out) { out[threadIdx.x] = 1; }

int main() {
  Array<int> out(4);
  ones<<<1, 4>>>(out);
  CHECK_ALL(out, 1);
  lanes<<<1, 4>>>(out);
}

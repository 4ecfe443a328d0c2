export CUDA_VISIBLE_DEVICES=

# What is missing is named, at its line.
cat >missing.cu <<'END'
__global__ void child() {}
__global__ void parent() { child<<<1, 1>>>(); }
__global__ void fetch(float *out, cudaTextureObject_t image) { *out = tex2D<float>(image, 0, 0); }
void capture(cudaStream_t stream) { cudaGraph_t graph; }
void draw() { cudaGraphicsMapResources(1, 0, 0); }
END
refused '^missing.cu:3:.* does not support textures' gwcxx -c missing.cu
has messages '^missing.cu:4:.* does not support graphs'
has messages '^missing.cu:5:.* does not support graphics interoperation'
head -2 missing.cu >nested.cu
refused '^nested.cu:2:' gwcxx -c nested.cu
has messages 'does not support dynamic parallelism'
printf '#include <cuda_runtime.h>\nint main(void) { return cudaGraphLaunch(0, 0); }\n' >graph.c
refused '^graph.c:2:.* does not support graphs' gwcc graph.c

cat >caller.cu <<'END'
__device__ int elsewhere(int);
__global__ void call(int *out) { *out = elsewhere(20); }
int main() {
  int *out;
  cudaMallocManaged(&out, sizeof *out);
  call<<<1, 1>>>(out);
  return cudaDeviceSynchronize() || *out != 21;
}
END
refused "^caller.cu:2:.* no device code for 'elsewhere.int.'" gwcxx caller.cu
has messages 'rdc=true'
absent a.out

# Another linker can finish a program after -dlink, and without it the program says what it lacks.
echo '__device__ int elsewhere(int x) { return x + 1; }' >callee.cu
gwcxx -dc -G --use_fast_math caller.cu callee.cu
refused "^caller.cu:2:.* no object has device code for 'elsewhere" gwcxx caller.o
gwcxx -dlink caller.o callee.o -o device.o
runtime=$(dirname "$(command -v gwcxx)")/../lib/gangway/libgangway_runtime.a
"$CLANG" caller.o callee.o device.o "$runtime" -lm -o linked
./linked 2>messages
has messages 'no GPU.*running on multicore'
GANGWAY_DEVICE=emulator ./linked
"$CLANG" caller.o callee.o "$runtime" -lm -o unlinked
refused 'never linked' ./unlinked

# Built for a GPU alone, a program learns from a code that there is none.
cat >count.cu <<'END'
__global__ void nothing() { asm volatile("cp.async.commit_group;"); }
int main() { int count = 1; return cudaGetDeviceCount(&count) != cudaErrorNoDevice || count; }
END
refused '^count.cu:1:.*ptxas' gwcxx count.cu
gwcxx --device=nvidia -arch=sm_80 -MD count.cu -o count
./count
has count.d 'count.cu'
gwcxx -w -ptx -arch=compute_80 --device=nvidia,multicore count.cu
has count.ptx '^.target sm_80'

# A source that asks about the card is also built for the one that the CPU claims to be. Without -O,
# host code may be as careless as nvcc lets it be.
cat >careless.cu <<'END'
__global__ void ask(int *out) {
#if __CUDA_ARCH__ >= 700
  *out = __CUDA_ARCH__;
#endif
}
int launch(int *out) { ask<<<1, 1>>>(out); }
int main(int count, char **) {
  int *out, large = 2147483646 + count;
  cudaMallocManaged(&out, sizeof *out);
  launch(out);
  return cudaDeviceSynchronize() || *out != 750 || large * large / large == large;
}
END
gwcxx -w --keep careless.cu
GANGWAY_DEVICE=multicore ./a.out
has careless.cu.sm_50.ptx '^.target sm_50'
has careless.cu.sm_75.ptx 750

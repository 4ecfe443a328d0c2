/* A libcuda.so.1 for tests, with two cards whose memory is the host's. Work runs at once. A kernel's
 * name is the address of its emulator entry. With FAKE_CUDA=faults, kernels fault. */
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { OK, INVALID_VALUE, INVALID_CONTEXT = 201, INVALID_HANDLE = 400, ILLEGAL_ADDRESS = 700 };
enum { HOST = 1, DEVICE = 2 };
#define MEMORY ((size_t)1 << 32)

static __thread size_t context;
static _Atomic int fault;
static _Atomic size_t used[3];

/* A handle is the context that made it. The default stream is zero. */
#define ENTER(handle)                                          \
  if (!context) return INVALID_CONTEXT;                        \
  if ((handle) != 0 && (handle) != context) return INVALID_HANDLE; \
  if (fault) return fault
#define GIVE(out, value) return *(out) = (value), OK

static struct { char *start; size_t bytes; unsigned type; } blocks[1024];
static pthread_mutex_t blocks_lock = PTHREAD_MUTEX_INITIALIZER;

static int allocate(char **start, size_t bytes, unsigned type) {
  ENTER(0);
  pthread_mutex_lock(&blocks_lock);
  int slot = 0;
  while (blocks[slot].start) slot++;
  blocks[slot].start = *start = aligned_alloc(256, bytes);
  blocks[slot].bytes = bytes;
  blocks[slot].type = type;
  if (type == DEVICE) used[context] += bytes;
  return pthread_mutex_unlock(&blocks_lock);
}

/* The slot of the block that holds the whole range, or -1. */
static int find(const char *start, size_t bytes) {
  pthread_mutex_lock(&blocks_lock);
  int slot = 1023;
  while (slot >= 0 && !(blocks[slot].start <= start &&
                        start + bytes <= blocks[slot].start + blocks[slot].bytes))
    slot--;
  pthread_mutex_unlock(&blocks_lock);
  return slot;
}

static int release(char *start, unsigned type) {
  ENTER(0);
  int slot = find(start, 1);
  if (slot < 0 || blocks[slot].type != type) return INVALID_VALUE;
  pthread_mutex_lock(&blocks_lock);
  if (type == DEVICE) used[context] -= blocks[slot].bytes;
  blocks[slot].start = NULL;
  blocks[slot].bytes = 0;
  free(start);
  return pthread_mutex_unlock(&blocks_lock);
}

static int copy(char *to, const char *from, size_t bytes, const char *on_device, size_t stream) {
  ENTER(stream);
  if (find(on_device, bytes) < 0) return INVALID_VALUE;
  memcpy(to, from, bytes);
  return OK;
}

int cuInit(unsigned flags) { return flags; }
int cuDriverGetVersion(int *version) { GIVE(version, 12040); }
int cuGetErrorString(int status, const char **text) { GIVE(text, status ? "a fake error" : ""); }
int cuDeviceGetCount(int *count) { GIVE(count, 2); }
int cuDeviceGet(int *device, int ordinal) { GIVE(device, ordinal); }
int cuDeviceGetName(char *name, int length, int device) { return strncpy(name, "Fake", length), OK; }
int cuDeviceGetAttribute(int *value, int attribute, int device) { GIVE(value, 7); }
int cuDeviceTotalMem_v2(size_t *bytes, int device) { GIVE(bytes, MEMORY); }
int cuDevicePrimaryCtxRetain(size_t *handle, int device) { GIVE(handle, device + 1); }
int cuCtxSetCurrent(size_t handle) { GIVE(&context, handle); }
int cuCtxSynchronize(void) { ENTER(0); return OK; }

int cuMemGetInfo_v2(size_t *spare, size_t *total) { *total = MEMORY; GIVE(spare, MEMORY - used[context]); }
int cuMemAlloc_v2(char **start, size_t bytes) { return allocate(start, bytes, DEVICE); }
int cuMemHostAlloc(char **start, size_t bytes, unsigned flags) { return allocate(start, bytes, HOST); }
int cuMemFree_v2(char *start) { return release(start, DEVICE); }
int cuMemFreeHost(char *start) { return release(start, HOST); }

int cuPointerGetAttribute(unsigned *type, int attribute, char *address) {
  int slot = find(address, 1);
  if (slot < 0) return INVALID_VALUE;
  GIVE(type, blocks[slot].type);
}

int cuMemcpyHtoDAsync_v2(char *to, char *from, size_t bytes, size_t stream) {
  return copy(to, from, bytes, to, stream);
}
int cuMemcpyDtoHAsync_v2(char *to, char *from, size_t bytes, size_t stream) {
  return copy(to, from, bytes, from, stream);
}
int cuMemcpyAsync(char *to, char *from, size_t bytes, size_t stream) {
  return find(to, bytes) < 0 ? INVALID_VALUE : copy(to, from, bytes, from, stream);
}
int cuMemsetD8Async(char *start, unsigned char byte, size_t bytes, size_t stream) {
  ENTER(stream);
  return memset(start, byte, bytes), OK;
}

struct side { size_t x, y; unsigned type; char *host, *device, *array; size_t pitch; };
struct copy_2d { struct side from, to; size_t width, height; };

static char *row(const struct side *side, size_t y) {
  return (side->type == HOST ? side->host : side->device) + y * side->pitch;
}

int cuMemcpy2DAsync_v2(const struct copy_2d *job, size_t stream) {
  int status = OK;
  for (size_t y = 0; y < job->height && !status; y++) {
    char *to = row(&job->to, y), *from = row(&job->from, y);
    status = copy(to, from, job->width, job->to.type == DEVICE ? to : from, stream);
  }
  return status;
}

int cuStreamCreate(size_t *stream, unsigned flags) { ENTER(0); GIVE(stream, context); }
int cuStreamQuery(size_t stream) { ENTER(stream); return OK; }
int cuStreamSynchronize(size_t stream) { ENTER(stream); return OK; }
int cuStreamWaitEvent(size_t stream, size_t event, unsigned flags) { ENTER(stream); return OK; }
int cuEventCreate(size_t *event, unsigned flags) { ENTER(0); GIVE(event, context); }
int cuEventRecord(size_t event, size_t stream) { ENTER(stream); ENTER(event); return OK; }
int cuEventQuery(size_t event) { ENTER(event); return OK; }
int cuEventElapsedTime(float *milliseconds, size_t from, size_t to) { ENTER(to); GIVE(milliseconds, 2); }
int cuEventSynchronize(size_t event) { ENTER(event); return OK; }

int cuModuleLoadDataEx(size_t *module, const char *image, unsigned count, int *options, void **values) {
  ENTER(0);
  if (strcmp(image, "ptx") != 0) return INVALID_VALUE;
  GIVE(module, context);
}
int cuModuleGetFunction(size_t *function, size_t module, const char *name) {
  ENTER(module);
  GIVE(function, strtoull(name, NULL, 16));
}
int cuFuncGetAttribute(int *value, int attribute, size_t function) { GIVE(value, 1024); }
int cuOccupancyMaxActiveBlocksPerMultiprocessor(int *count, size_t function, int threads, size_t shared) {
  GIVE(count, 2048 / threads);
}

struct ids { uint32_t thread[3], block[3], block_size[3], grid_size[3]; void *shared; };

int cuLaunchKernel(void (*entry)(uint64_t *, struct ids *), unsigned gx, unsigned gy, unsigned gz,
                   unsigned bx, unsigned by, unsigned bz, unsigned shared, size_t stream,
                   uint64_t **parameters, void **extra) {
  ENTER(stream);
  if (strcmp(getenv("FAKE_CUDA"), "faults") == 0) GIVE(&fault, ILLEGAL_ADDRESS);
  uint64_t arguments[] = {*parameters[0], *parameters[1], *parameters[2], *parameters[3]};
  for (unsigned b = 0; b < gx * gy * gz; b++)
    for (unsigned t = 0; t < bx * by; t++)
      entry(arguments, &(struct ids){{t % bx, t / bx, 0}, {b % gx, b / gx % gy, b / gx / gy},
                                     {bx, by, bz}, {gx, gy, gz}, NULL});
  return OK;
}

// `calloc`, and C++'s `new` and `delete`, on the heap that the driver gives kernels.

#include <stddef.h>

void *malloc(size_t bytes);
void free(void *memory);

// Nothing can catch `std::bad_alloc` in a kernel.
static void *allocate(size_t bytes) {
  void *memory = malloc(bytes ? bytes : 1);
  if (!memory)
    __builtin_trap();
  return memory;
}

void *_Znwm(size_t bytes) { return allocate(bytes); }
void *_Znam(size_t bytes) { return allocate(bytes); }
void _ZdlPv(void *memory) { free(memory); }
void _ZdaPv(void *memory) { free(memory); }
void _ZdlPvm(void *memory, __attribute__((unused)) size_t bytes) { free(memory); }
void _ZdaPvm(void *memory, __attribute__((unused)) size_t bytes) { free(memory); }

void *calloc(size_t count, size_t each) {
  size_t bytes;
  char *memory = __builtin_mul_overflow(count, each, &bytes) ? NULL : malloc(bytes);
  for (size_t i = 0; memory && i < bytes; i++)
    memory[i] = 0;
  return memory;
}

// NVPTX's intrinsics for CUDA kernels that run on the CPU: `llvm.nvvm.a.b` is `__gangway_nvvm_a_b`.
// A kernel that uses one which is missing here runs only on a GPU.

#include <stdbool.h>
#include <stdint.h>

// `codegen/src/cuda/cpu/ids.rs` defines the first, and numbers the sites of `converge`.
enum { THREAD = 0, BLOCK = 3, BLOCK_SIZE = 6, GRID_SIZE = 9, THREAD_NUMBER = 12 };
uint32_t __gangway_cuda_id(uint32_t which) __attribute__((const));

#define MEETS __attribute__((convergent))
void __gangway_emulator_barrier(void) MEETS;
uint32_t __gangway_emulator_count(uint32_t vote) MEETS;
uint32_t __gangway_emulator_shuffle(uint32_t mask, uint32_t value, uint32_t lane) MEETS;
uint32_t __gangway_emulator_ballot(uint32_t mask, uint32_t vote) MEETS;
uint32_t __gangway_emulator_converge(uint32_t site) MEETS;
void __gangway_emulator_yield(void) MEETS;
_Noreturn void __gangway_emulator_trap(void);
_Noreturn void __gangway_emulator_assert(const char *text, const char *file, uint32_t line,
                                         const char *function, const uint32_t *ids);

#define NVVM(name) __gangway_nvvm_##name
#define REGISTER(name, value) \
  uint32_t NVVM(read_ptx_sreg_##name)(void) { return value; }
#define TRIPLE(name, first)                         \
  REGISTER(name##_x, __gangway_cuda_id(first))      \
  REGISTER(name##_y, __gangway_cuda_id(first + 1))  \
  REGISTER(name##_z, __gangway_cuda_id(first + 2))
#define LANE (__gangway_cuda_id(THREAD_NUMBER) % 32)

TRIPLE(tid, THREAD)
TRIPLE(ctaid, BLOCK)
TRIPLE(ntid, BLOCK_SIZE)
TRIPLE(nctaid, GRID_SIZE)
REGISTER(laneid, LANE)
REGISTER(warpsize, 32)
REGISTER(clock, (uint32_t)__builtin_readcyclecounter())
uint64_t NVVM(read_ptx_sreg_clock64)(void) { return __builtin_readcyclecounter(); }

void NVVM(barrier_cta_sync_aligned_all)(uint32_t barrier) {
  (void)barrier;
  __gangway_emulator_barrier();
}
uint32_t NVVM(barrier_cta_red_popc_aligned_all)(uint32_t barrier, bool vote) {
  (void)barrier;
  return __gangway_emulator_count(vote);
}
bool NVVM(barrier_cta_red_and_aligned_all)(uint32_t barrier, bool vote) {
  return NVVM(barrier_cta_red_popc_aligned_all)(barrier, !vote) == 0;
}
bool NVVM(barrier_cta_red_or_aligned_all)(uint32_t barrier, bool vote) {
  return NVVM(barrier_cta_red_popc_aligned_all)(barrier, vote) != 0;
}

// A block runs on one core.
void NVVM(membar_cta)(void) { __atomic_signal_fence(__ATOMIC_SEQ_CST); }
void NVVM(membar_gl)(void) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
void NVVM(membar_sys)(void) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
void NVVM(nanosleep)(uint32_t nanoseconds) {
  (void)nanoseconds;
  __gangway_emulator_yield();
}

uint32_t NVVM(activemask)(void) { return __gangway_emulator_converge(0); }
void NVVM(bar_warp_sync)(uint32_t mask) { __gangway_emulator_ballot(mask, 0); }
uint32_t NVVM(vote_ballot_sync)(uint32_t mask, bool vote) { return __gangway_emulator_ballot(mask, vote); }
bool NVVM(vote_any_sync)(uint32_t mask, bool vote) { return __gangway_emulator_ballot(mask, vote) != 0; }
bool NVVM(vote_all_sync)(uint32_t mask, bool vote) { return __gangway_emulator_ballot(mask, !vote) == 0; }
bool NVVM(vote_uni_sync)(uint32_t mask, bool vote) {
  bool all = NVVM(vote_all_sync)(mask, vote);
  return NVVM(vote_any_sync)(mask, vote) == all;
}
uint32_t NVVM(vote_ballot)(bool vote) { return NVVM(vote_ballot_sync)(NVVM(activemask)(), vote); }
bool NVVM(vote_any)(bool vote) { return NVVM(vote_any_sync)(NVVM(activemask)(), vote); }
bool NVVM(vote_all)(bool vote) { return NVVM(vote_all_sync)(NVVM(activemask)(), vote); }

// The control word holds the bits that number a segment, and the last lane that may be read.
#define SHUFFLE(mode, source, is_valid)                                                           \
  uint32_t NVVM(shfl_sync_##mode##_i32)(uint32_t mask, uint32_t value, uint32_t by, uint32_t control) { \
    int lane = LANE, step = by % 32, segment = control >> 8 & 31;                                 \
    int limit = (lane & segment) | (control & 31 & ~segment), from = source;                      \
    return __gangway_emulator_shuffle(mask, value, is_valid ? from : lane);                       \
  }
SHUFFLE(idx, (lane & segment) | (step & ~segment), from <= limit)
SHUFFLE(up, lane - step, from >= limit)
SHUFFLE(down, lane + step, from <= limit)
SHUFFLE(bfly, lane ^ step, from <= limit)

#define EACH_LANE(lane, mask)                                                  \
  for (uint32_t left = __gangway_emulator_ballot(mask, 1), lane; left && (lane = __builtin_ctz(left), 1); \
       left &= left - 1)

uint32_t NVVM(match_any_sync_i32)(uint32_t mask, uint32_t value) {
  uint32_t same = 0;
  EACH_LANE(lane, mask) same |= (uint32_t)(__gangway_emulator_shuffle(mask, value, lane) == value) << lane;
  return same;
}
uint32_t NVVM(match_any_sync_i64)(uint32_t mask, uint64_t value) {
  uint32_t low = NVVM(match_any_sync_i32)(mask, value);
  return low & NVVM(match_any_sync_i32)(mask, value >> 32);
}

#define REDUCE(name, T, identity, combined)                     \
  T NVVM(redux_sync_##name)(T value, uint32_t mask) {           \
    T a = identity;                                             \
    EACH_LANE(lane, mask) {                                     \
      T b = __gangway_emulator_shuffle(mask, value, lane);      \
      a = combined;                                             \
    }                                                           \
    return a;                                                   \
  }
REDUCE(add, uint32_t, 0, a + b)
REDUCE(and, uint32_t, UINT32_MAX, a & b)
REDUCE(or, uint32_t, 0, a | b)
REDUCE(xor, uint32_t, 0, a ^ b)
REDUCE(min, int32_t, INT32_MAX, a < b ? a : b)
REDUCE(max, int32_t, INT32_MIN, a > b ? a : b)
REDUCE(umin, uint32_t, UINT32_MAX, a < b ? a : b)
REDUCE(umax, uint32_t, 0, a > b ? a : b)

_Noreturn void __gangway_nv_trap(void) { __gangway_emulator_trap(); }

_Noreturn void __gangway_nv_assertfail(const char *text, const char *file, uint32_t line,
                                       const char *function, uint64_t character_bytes) {
  (void)character_bytes;
  uint32_t ids[] = {__gangway_cuda_id(THREAD), __gangway_cuda_id(THREAD + 1), __gangway_cuda_id(THREAD + 2),
                    __gangway_cuda_id(BLOCK),  __gangway_cuda_id(BLOCK + 1),  __gangway_cuda_id(BLOCK + 2)};
  __gangway_emulator_assert(text, file, line, function, ids);
}

// Matrix products for NVIDIA cards. `build.rs` compiles this to PTX for several generations.
//
// A block of 256 threads makes a 128 by 128 tile of the result. It walks both factors 8 steps at
// a time through shared memory, and fetches the next steps while it multiplies.

enum { TILE = 128, STEPS = 8, THREADS = 256, SHARE = TILE * STEPS / THREADS };
// The padding spreads a warp's reads over the banks.
enum { PITCH = TILE + 4 };

#define SHARED __attribute__((address_space(3), loader_uninitialized, aligned(16)))
#define GLOBAL __attribute__((address_space(1)))
#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("clang loop unroll(full)")
#define KERNEL __attribute__((nvptx_kernel))

// The elements of a factor's panel that one thread fetches. Neighbouring threads take neighbours
// in memory, whichever way the factor lies.
struct Share {
  long offsets[SHARE], advance;
  int slot, slot_gap, step, step_gap;
};

INLINE struct Share share_of(long first, long count, long outer_stride, long step_stride) {
  int thread = __nvvm_read_ptx_sreg_tid_x(), along_steps = step_stride == 1;
  int outer = along_steps ? thread / STEPS : thread % TILE, outer_gap = along_steps ? THREADS / STEPS : 0;
  struct Share share = {.advance = STEPS * step_stride};
  share.step = along_steps ? thread % STEPS : thread / TILE;
  share.step_gap = along_steps ? 0 : THREADS / TILE;
  share.slot = share.step * PITCH + outer;
  share.slot_gap = share.step_gap * PITCH + outer_gap;
  UNROLL for (int i = 0; i < SHARE; i++) {
    // Past the edge, the last row is read again and its results are dropped.
    long own = first + outer + i * outer_gap;
    share.offsets[i] = (own < count ? own : count - 1) * outer_stride + (share.step + i * share.step_gap) * step_stride;
  }
  return share;
}

#define PARAMETERS(T)                                                                              \
  T GLOBAL *restrict result, long rows, long columns, long depth, const T GLOBAL *restrict left,   \
      long left_outer, long left_step, const T GLOBAL *restrict right, long right_outer, long right_step

#define FETCH(factor, share, into, left_over)                                                      \
  UNROLL for (int i = 0; i < SHARE; i++)                                                           \
    into[i] = share.step + i * share.step_gap < (left_over) ? factor[share.offsets[i]] : 0;        \
  factor += share.advance

// Runs MULTIPLY on each pair of panels, which it finds in `a` and `b`.
#define FOR_EACH_PANEL(T, MULTIPLY)                                                                \
  static SHARED T panels[2][2][STEPS * PITCH];                                                     \
  long across = (columns + TILE - 1) / TILE, block = __nvvm_read_ptx_sreg_ctaid_x();               \
  long top = block / across * TILE, first_column = block % across * TILE;                          \
  struct Share of_left = share_of(top, rows, left_outer, left_step);                               \
  struct Share of_right = share_of(first_column, columns, right_outer, right_step);                \
  T next_left[SHARE], next_right[SHARE];                                                           \
  FETCH(left, of_left, next_left, depth);                                                          \
  FETCH(right, of_right, next_right, depth);                                                       \
  for (int left_over = depth, turn = 0; left_over > 0; turn ^= 1) {                                \
    __attribute__((address_space(3))) T *a = panels[turn][0], *b = panels[turn][1];                \
    UNROLL for (int i = 0; i < SHARE; i++) {                                                       \
      a[of_left.slot + i * of_left.slot_gap] = next_left[i];                                       \
      b[of_right.slot + i * of_right.slot_gap] = next_right[i];                                    \
    }                                                                                              \
    __syncthreads();                                                                               \
    left_over -= STEPS;                                                                            \
    FETCH(left, of_left, next_left, left_over);                                                    \
    FETCH(right, of_right, next_right, left_over);                                                 \
    MULTIPLY                                                                                       \
  }

#define STORE(row, column, value)                                                                  \
  if (top + (row) < rows && first_column + (column) < columns)                                     \
  result[(top + (row)) * columns + first_column + (column)] = value

// A thread's 8 rows or columns are two runs of 4, half a tile apart.
INLINE int spread(int first, int i) { return first + i % 4 + i / 4 * (TILE / 2); }

#define WITH_PLAIN_ARITHMETIC(T)                                                                   \
  int row = __nvvm_read_ptx_sreg_tid_x() / 16 * 4, column = __nvvm_read_ptx_sreg_tid_x() % 16 * 4; \
  T sums[8][8] = {{0}};                                                                            \
  FOR_EACH_PANEL(T, UNROLL for (int k = 0; k < STEPS; k++) UNROLL for (int i = 0; i < 8; i++)      \
                        UNROLL for (int j = 0; j < 8; j++) sums[i][j] +=                           \
                    a[k * PITCH + spread(row, i)] * b[k * PITCH + spread(column, j)];)             \
  UNROLL for (int i = 0; i < 8; i++) UNROLL for (int j = 0; j < 8; j++)                            \
    STORE(spread(row, i), spread(column, j), sums[i][j])

KERNEL void gangway_product_f32(PARAMETERS(float)) { WITH_PLAIN_ARITHMETIC(float); }

#if CAPABILITY < 80
KERNEL void gangway_product_f64(PARAMETERS(double)) { WITH_PLAIN_ARITHMETIC(double); }
#else
// Adds a warp's 16 by 4 times 4 by 8 product on the tensor cores. With `g` and `t` a lane's
// quotient and remainder by 4, it holds a(g, t), a(g + 8, t), b(t, g), and of the sums columns
// 2t and 2t + 1 of rows g and g + 8.
INLINE void add_product(double sums[4], double upper, double lower, double b) {
#if CAPABILITY >= 90
  __asm__("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
          : "+d"(sums[0]), "+d"(sums[1]), "+d"(sums[2]), "+d"(sums[3])
          : "d"(upper), "d"(lower), "d"(b));
#else
  UNROLL for (int half = 0; half < 2; half++)
    __asm__("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};"
            : "+d"(sums[2 * half]), "+d"(sums[2 * half + 1])
            : "d"(half ? lower : upper), "d"(b));
#endif
}

// Each warp makes 64 rows by 32 columns.
KERNEL void gangway_product_f64(PARAMETERS(double)) {
  int thread = __nvvm_read_ptx_sreg_tid_x(), g = thread % 32 / 4, t = thread % 4;
  int row = thread / 128 * 64 + g, column = thread / 32 % 4 * 32;
  double sums[4][4][4] = {{{0}}};
  FOR_EACH_PANEL(double, UNROLL for (int k = t; k < STEPS + t; k += 4) UNROLL for (int i = 0; i < 4; i++)
                             UNROLL for (int j = 0; j < 4; j++)
                                 add_product(sums[i][j], a[k * PITCH + row + 16 * i], a[k * PITCH + row + 16 * i + 8],
                                             b[k * PITCH + column + 8 * j + g]);)
  UNROLL for (int i = 0; i < 4; i++) UNROLL for (int j = 0; j < 4; j++) UNROLL for (int part = 0; part < 4; part++)
    STORE(row + 16 * i + part / 2 * 8, column + 8 * j + 2 * t + part % 2, sums[i][j][part]);
}
#endif

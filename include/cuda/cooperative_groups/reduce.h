/* Reductions over a tile or a coalesced group. */
#ifndef _COOPERATIVE_GROUPS_REDUCE_H
#define _COOPERATIVE_GROUPS_REDUCE_H
#include "../cooperative_groups.h"
#ifdef __CUDACC__

namespace cooperative_groups {

#define __GANGWAY_OPERATION(name, value) \
  template <class T> struct name { __GANGWAY_DEVICE T operator()(T a, T b) const { return value; } };
__GANGWAY_OPERATION(plus, a + b)
__GANGWAY_OPERATION(less, b < a ? b : a)
__GANGWAY_OPERATION(greater, a < b ? b : a)
__GANGWAY_OPERATION(bit_and, a & b)
__GANGWAY_OPERATION(bit_or, a | b)
__GANGWAY_OPERATION(bit_xor, a ^ b)

template <unsigned Size, class T, class Operation>
__GANGWAY_DEVICE T reduce(const thread_block_tile<Size> &tile, T value, Operation combine) {
#pragma unroll
  for (unsigned bits = Size / 2; bits; bits /= 2) value = combine(value, tile.shfl_xor(value, bits));
  return value;
}

template <class T, class Operation> __GANGWAY_DEVICE T reduce(const coalesced_group &group, T value, Operation combine) {
  for (unsigned by = 1; by < group.size(); by *= 2) {
    T later = group.shfl_down(value, by);
    if (group.thread_rank() + by < group.size()) value = combine(value, later);
  }
  return group.shfl(value, 0);
}

}

#endif
#endif

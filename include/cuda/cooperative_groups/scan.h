/* Prefix sums over a tile or a coalesced group. */
#ifndef _COOPERATIVE_GROUPS_SCAN_H
#define _COOPERATIVE_GROUPS_SCAN_H
#include "reduce.h"
#ifdef __CUDACC__

namespace cooperative_groups {

template <class Group, class T, class Operation = plus<T> >
__GANGWAY_DEVICE T inclusive_scan(const Group &group, T value, Operation combine = Operation()) {
  for (unsigned by = 1; by < group.size(); by *= 2) {
    T earlier = group.shfl_up(value, by);
    if (group.thread_rank() >= by) value = combine(earlier, value);
  }
  return value;
}

template <class Group, class T, class Operation = plus<T> >
__GANGWAY_DEVICE T exclusive_scan(const Group &group, T value, Operation combine = Operation()) {
  T earlier = group.shfl_up(inclusive_scan(group, value, combine), 1);
  return group.thread_rank() ? earlier : T();
}

}

#endif
#endif

/* Cooperative groups: blocks, tiles of up to a warp, and the lanes that are active. */
#ifndef _COOPERATIVE_GROUPS_H_
#define _COOPERATIVE_GROUPS_H_
#ifdef __CUDACC__

namespace cooperative_groups {

/* A whole block, or some lanes of a warp. */
class thread_group {
protected:
  /* Zero for a block. */
  unsigned __mask, __size, __rank;

public:
  __GANGWAY_DEVICE thread_group(unsigned mask, unsigned size, unsigned rank) : __mask(mask), __size(size), __rank(rank) {}
  __GANGWAY_DEVICE unsigned size() const { return __size; }
  __GANGWAY_DEVICE unsigned num_threads() const { return __size; }
  __GANGWAY_DEVICE unsigned thread_rank() const { return __rank; }
  __GANGWAY_DEVICE unsigned __lanes() const { return __mask; }
  __GANGWAY_DEVICE void sync() const {
    if (__mask) __syncwarp(__mask);
    else __syncthreads();
  }
};

class thread_block : public thread_group {
public:
  __GANGWAY_DEVICE thread_block() : thread_group(0, size(), thread_rank()) {}
  static __GANGWAY_DEVICE void sync() { __syncthreads(); }
  static __GANGWAY_DEVICE unsigned size() { return blockDim.x * blockDim.y * blockDim.z; }
  static __GANGWAY_DEVICE unsigned num_threads() { return size(); }
  static __GANGWAY_DEVICE unsigned thread_rank() {
    return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  }
  static __GANGWAY_DEVICE dim3 group_index() { return blockIdx; }
  static __GANGWAY_DEVICE dim3 thread_index() { return threadIdx; }
  static __GANGWAY_DEVICE dim3 group_dim() { return blockDim; }
  static __GANGWAY_DEVICE dim3 dim_threads() { return blockDim; }
};

class grid_group {
  typedef unsigned long long __count;

public:
  static __GANGWAY_DEVICE bool is_valid() { return false; }
  static __device__ void sync() __GANGWAY_LACKS("synchronising a whole grid");
  static __GANGWAY_DEVICE __count num_blocks() { return (__count)gridDim.x * gridDim.y * gridDim.z; }
  static __GANGWAY_DEVICE __count block_rank() {
    return ((__count)blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  }
  static __GANGWAY_DEVICE __count size() { return num_blocks() * thread_block::size(); }
  static __GANGWAY_DEVICE __count num_threads() { return size(); }
  static __GANGWAY_DEVICE __count thread_rank() { return block_rank() * thread_block::size() + thread_block::thread_rank(); }
  static __GANGWAY_DEVICE dim3 group_dim() { return gridDim; }
  static __GANGWAY_DEVICE dim3 dim_blocks() { return gridDim; }
  static __GANGWAY_DEVICE dim3 block_index() { return blockIdx; }
};

/* What tiles and coalesced groups share. `Group` maps its ranks to lanes and back. */
template <class Group> class __warp_group : public thread_group {
  unsigned __number, __siblings;
  __GANGWAY_DEVICE const Group &__self() const { return *static_cast<const Group *>(this); }

public:
  __GANGWAY_DEVICE __warp_group(unsigned mask, unsigned size, unsigned rank, unsigned number, unsigned siblings)
      : thread_group(mask, size, rank), __number(number), __siblings(siblings) {}
  __GANGWAY_DEVICE unsigned meta_group_rank() const { return __number; }
  __GANGWAY_DEVICE unsigned meta_group_size() const { return __siblings; }
  __GANGWAY_DEVICE void sync() const { __syncwarp(__self().__lanes()); }
  __GANGWAY_DEVICE int any(int vote) const { return __any_sync(__self().__lanes(), vote); }
  __GANGWAY_DEVICE int all(int vote) const { return __all_sync(__self().__lanes(), vote); }
  __GANGWAY_DEVICE unsigned ballot(int vote) const { return __self().__ranks(__ballot_sync(__self().__lanes(), vote)); }
  template <class T> __GANGWAY_DEVICE unsigned match_any(T value) const {
    return __self().__ranks(__match_any_sync(__self().__lanes(), value));
  }
  template <class T> __GANGWAY_DEVICE unsigned match_all(T value, int &are_same) const {
    return __self().__ranks(__match_all_sync(__self().__lanes(), value, &are_same));
  }
};

template <unsigned Size, class Parent = void> class thread_block_tile;

template <unsigned Size> class thread_block_tile<Size, void> : public __warp_group<thread_block_tile<Size, void> > {
  static_assert(Size <= 32, "Gangway does not support tiles of more than 32 threads");
  static_assert(Size && !(Size & (Size - 1)), "the size of a tile is a power of two");
  static __GANGWAY_DEVICE unsigned __first() { return __gangway_lane() & ~(Size - 1); }

public:
  __GANGWAY_DEVICE thread_block_tile(unsigned rank_in_parent, unsigned parents_size)
      : __warp_group<thread_block_tile>(__lanes(), Size, thread_rank(), rank_in_parent / Size,
                                        (parents_size + Size - 1) / Size) {}
  static __GANGWAY_DEVICE unsigned __lanes() { return Size == 32 ? ~0u : ((1u << Size % 32) - 1) << __first(); }
  static __GANGWAY_DEVICE unsigned __ranks(unsigned lanes) { return lanes >> __first(); }
  static constexpr __GANGWAY_DEVICE unsigned size() { return Size; }
  static constexpr __GANGWAY_DEVICE unsigned num_threads() { return Size; }
  static __GANGWAY_DEVICE unsigned thread_rank() { return thread_block::thread_rank() % Size; }
  template <class T> __GANGWAY_DEVICE T shfl(T value, int rank) const { return __gangway__shfl(__lanes(), value, rank, Size); }
  template <class T> __GANGWAY_DEVICE T shfl_up(T value, unsigned by) const { return __gangway__shfl_up(__lanes(), value, by, Size); }
  template <class T> __GANGWAY_DEVICE T shfl_down(T value, unsigned by) const { return __gangway__shfl_down(__lanes(), value, by, Size); }
  template <class T> __GANGWAY_DEVICE T shfl_xor(T value, unsigned bits) const { return __gangway__shfl_xor(__lanes(), value, bits, Size); }
};

template <unsigned Size, class Parent> class thread_block_tile : public thread_block_tile<Size, void> {
public:
  using thread_block_tile<Size, void>::thread_block_tile;
};

class coalesced_group : public __warp_group<coalesced_group> {
public:
  __GANGWAY_DEVICE explicit coalesced_group(unsigned mask, unsigned number = 0, unsigned siblings = 1)
      : __warp_group(mask, __popc(mask), __popc(mask & ((1u << __gangway_lane()) - 1)), number, siblings) {}
  __GANGWAY_DEVICE unsigned __ranks(unsigned lanes) const {
    unsigned ranks = 0, rank = 0;
    for (unsigned left = __mask; left; left &= left - 1, rank++) ranks |= unsigned((lanes & left & -left) != 0) << rank;
    return ranks;
  }
  template <class T> __GANGWAY_DEVICE T shfl(T value, unsigned rank) const {
    return __gangway__shfl(__mask, value, __fns(__mask, 0, rank % __size + 1), 32);
  }
  template <class T> __GANGWAY_DEVICE T shfl_up(T value, unsigned by) const { return shfl(value, by <= __rank ? __rank - by : __rank); }
  template <class T> __GANGWAY_DEVICE T shfl_down(T value, unsigned by) const {
    return shfl(value, __rank + by < __size ? __rank + by : __rank);
  }
};

__GANGWAY_DEVICE thread_block this_thread_block() { return thread_block(); }
__GANGWAY_DEVICE grid_group this_grid() { return grid_group(); }
__GANGWAY_DEVICE thread_block_tile<1> this_thread() { return thread_block_tile<1>(0, 1); }
__GANGWAY_DEVICE coalesced_group coalesced_threads() { return coalesced_group(__activemask()); }
__device__ void this_cluster() __GANGWAY_LACKS("clusters of blocks");
__device__ void this_multi_grid() __GANGWAY_LACKS("groups that span devices");

template <class Group> __GANGWAY_DEVICE void sync(const Group &group) { group.sync(); }
__device__ void sync(const grid_group &) __GANGWAY_LACKS("synchronising a whole grid");
template <class Group> __GANGWAY_DEVICE auto thread_rank(const Group &group) -> decltype(group.thread_rank()) { return group.thread_rank(); }
template <class Group> __GANGWAY_DEVICE auto group_size(const Group &group) -> decltype(group.size()) { return group.size(); }

template <unsigned Size, class Parent> __GANGWAY_DEVICE thread_block_tile<Size, Parent> tiled_partition(const Parent &parent) {
  return thread_block_tile<Size, Parent>(parent.thread_rank(), parent.size());
}

__GANGWAY_DEVICE coalesced_group __tile_of(unsigned lanes, unsigned rank, unsigned parents_size, unsigned size) {
  assert(size && size <= 32 && !(size & (size - 1)) && "a tile has 1, 2, 4, 8, 16 or 32 threads");
  unsigned own = 0, first = __popc(lanes & ((1u << __gangway_lane()) - 1)) / size * size, at = 0;
  for (unsigned left = lanes; left; left &= left - 1, at++) own |= at - first < size ? left & -left : 0;
  return coalesced_group(own, rank / size, (parents_size + size - 1) / size);
}
__GANGWAY_DEVICE coalesced_group tiled_partition(const coalesced_group &parent, unsigned size) {
  return __tile_of(parent.__lanes(), parent.thread_rank(), parent.size(), size);
}
__GANGWAY_DEVICE thread_group tiled_partition(const thread_group &parent, unsigned size) {
  return __tile_of(parent.__lanes() ? parent.__lanes() : ~0u, parent.thread_rank(), parent.size(), size);
}

template <class Parent> __GANGWAY_DEVICE coalesced_group binary_partition(const Parent &parent, bool side) {
  unsigned all = __ballot_sync(parent.__lanes(), true), chosen = __ballot_sync(parent.__lanes(), side);
  return coalesced_group(side ? chosen : all & ~chosen, side, 2);
}
template <class Parent, class Label> __GANGWAY_DEVICE coalesced_group labeled_partition(const Parent &parent, Label label) {
  unsigned own = __gangway_match(parent.__lanes(), label), leader = __ffs(own) - 1;
  unsigned leaders = __ballot_sync(parent.__lanes(), leader == __gangway_lane());
  return coalesced_group(own, __popc(leaders & ((1u << leader) - 1)), __popc(leaders));
}

template <unsigned = 0, unsigned = 0> struct __GANGWAY_LACKS("tiles of more than 32 threads") block_tile_memory;

}

#endif
#endif

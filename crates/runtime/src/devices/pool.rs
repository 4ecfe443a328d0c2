//! A cache of memory, because a driver's allocations take from microseconds to milliseconds.
//!
//! Small blocks are powers of two cut from slabs. A large block is a chunk of its own.

use std::collections::{BTreeMap, BTreeSet};

/// The size of a slab, and the unit of large blocks.
const SLAB: usize = 2 << 20;
const SMALLEST: usize = 32;
const LARGEST_SMALL: usize = SLAB / 2;
const CLASSES: usize = LARGEST_SMALL.ilog2() as usize + 1;

/// Memory from a [`Pool`], with the size that was asked for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Block {
    pub start: usize,
    pub bytes: usize,
}

#[derive(Default)]
struct Class {
    free: Vec<usize>,
    /// What is left of the newest slab.
    uncut: std::ops::Range<usize>,
}

#[derive(Default)]
pub struct Pool {
    classes: [Class; CLASSES],
    /// The size of every slab and large block, by its start.
    chunks: BTreeMap<usize, usize>,
    /// Size and start of the large blocks that are free.
    idle_large: BTreeSet<(usize, usize)>,
    idle_large_bytes: usize,
    idle_small_bytes: usize,
}

impl Pool {
    /// A block that is aligned to its size, up to the alignment of what `grow` returns.
    pub fn take(
        &mut self,
        bytes: usize,
        grow: impl FnOnce(usize) -> Option<usize>,
    ) -> Option<Block> {
        let start = if bytes <= LARGEST_SMALL {
            self.take_small(small_size(bytes), grow)?
        } else {
            self.take_large(bytes.checked_next_multiple_of(SLAB)?, grow)?
        };
        Some(Block { start, bytes })
    }

    fn take_small(
        &mut self,
        size: usize,
        grow: impl FnOnce(usize) -> Option<usize>,
    ) -> Option<usize> {
        let class = &mut self.classes[size.ilog2() as usize];
        if class.free.is_empty() && class.uncut.is_empty() {
            let slab = grow(SLAB)?;
            self.chunks.insert(slab, SLAB);
            self.idle_small_bytes += SLAB;
            class.uncut = slab..slab + SLAB;
        }
        self.idle_small_bytes -= size;
        class.free.pop().or_else(|| {
            class.uncut.start += size;
            Some(class.uncut.start - size)
        })
    }

    fn take_large(
        &mut self,
        size: usize,
        grow: impl FnOnce(usize) -> Option<usize>,
    ) -> Option<usize> {
        let near_in_size = (size, 0)..=(size.saturating_add(size / 8), usize::MAX);
        if let Some(&(size, start)) = self.idle_large.range(near_in_size).next() {
            self.idle_large.remove(&(size, start));
            self.idle_large_bytes -= size;
            return Some(start);
        }
        let start = grow(size)?;
        self.chunks.insert(start, size);
        Some(start)
    }

    pub fn give_back(&mut self, block: Block) {
        if block.bytes <= LARGEST_SMALL {
            let size = small_size(block.bytes);
            self.classes[size.ilog2() as usize].free.push(block.start);
            self.idle_small_bytes += size;
        } else {
            let size = self.chunks[&block.start];
            self.idle_large.insert((size, block.start));
            self.idle_large_bytes += size;
        }
    }

    /// Releases free large blocks, the smallest first, until at most `keep` bytes of them remain.
    pub fn trim(&mut self, keep: usize, mut release: impl FnMut(usize)) {
        while self.idle_large_bytes > keep
            && let Some((size, start)) = self.idle_large.pop_first()
        {
            self.idle_large_bytes -= size;
            self.chunks.remove(&start);
            release(start);
        }
    }

    /// Releases the slabs in which every block is free. This takes time, so it is a last resort.
    pub fn release_empty_slabs(&mut self, mut release: impl FnMut(usize)) {
        for (shift, class) in self.classes.iter_mut().enumerate() {
            class.free.extend(std::mem::take(&mut class.uncut).step_by(1 << shift));
            class.free.sort_unstable();
            let per_slab = SLAB >> shift;
            let mut kept = Vec::new();
            let mut rest = class.free.as_slice();
            while let Some(&start) = rest.first() {
                let is_whole_slab = self.chunks.contains_key(&start)
                    && rest.get(per_slab - 1).is_some_and(|&last| last < start + SLAB);
                if is_whole_slab {
                    self.chunks.remove(&start);
                    self.idle_small_bytes -= SLAB;
                    release(start);
                } else {
                    kept.push(start);
                }
                rest = &rest[if is_whole_slab { per_slab } else { 1 }..];
            }
            class.free = kept;
        }
    }

    pub fn idle_bytes(&self) -> usize {
        self.idle_small_bytes + self.idle_large_bytes
    }

    pub fn owns(&self, address: usize) -> bool {
        self.chunks
            .range(..=address)
            .next_back()
            .is_some_and(|(start, size)| address < start + size)
    }
}

fn small_size(bytes: usize) -> usize {
    bytes.max(SMALLEST).next_power_of_two()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn freed_blocks_are_used_again() {
        for bytes in [1, 5000, 3 * SLAB + 1] {
            let mut pool = Pool::default();
            let first = pool.take(bytes, |_| Some(SLAB)).unwrap();
            pool.give_back(first);
            assert_eq!(pool.take(bytes, |_| None), Some(first));
            assert!(pool.owns(first.start + bytes - 1) && !pool.owns(first.start - 1));
        }
    }

    #[test]
    fn a_much_larger_block_is_not_spent_on_a_smaller_request() {
        let mut pool = Pool::default();
        let large = pool.take(64 * SLAB, |_| Some(SLAB)).unwrap();
        pool.give_back(large);
        assert_eq!(pool.take(2 * SLAB, |_| None), None);
        let mut released = Vec::new();
        pool.trim(0, |start| released.push(start));
        assert_eq!((released, pool.idle_bytes()), (vec![large.start], 0));
    }

    #[test]
    fn only_slabs_with_no_live_block_are_released() {
        let mut pool = Pool::default();
        let mut take = |slab| pool.take(LARGEST_SMALL, |_| Some(slab * SLAB)).unwrap();
        let [_live, second, third] = [take(1), take(1), take(2)];
        pool.give_back(second);
        pool.give_back(third);
        let mut released = Vec::new();
        pool.release_empty_slabs(|start| released.push(start));
        assert_eq!((released, pool.idle_bytes()), (vec![2 * SLAB], LARGEST_SMALL));
    }
}

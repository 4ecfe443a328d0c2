//! Mappings by their start.
//!
//! In a large table a look-up costs what its cache misses cost. So the slots are 4 bytes each and
//! tend to stay in the cache, and the mappings lie densely in the order in which they were made,
//! which is also the order in which programs tend to use them.

use super::table::Mapping;

/// Never a real slot's value, since at most half of the slots are in use.
const EMPTY: u32 = u32::MAX;

#[derive(Default)]
pub struct Index {
    mappings: Vec<Mapping>,
    /// A power of two of them, probed linearly. The bits of [`Self::mask`] hold a position in
    /// `mappings`, and the others hold those of its hash.
    slots: Vec<u32>,
}

/// Addresses have regular strides; folding a wide product spreads any of them evenly.
fn hash(start: usize) -> u32 {
    const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
    let product = start as u128 * u128::from(GOLDEN_RATIO);
    let folded = (product >> 64) as u64 ^ product as u64;
    (folded.wrapping_mul(GOLDEN_RATIO) >> 32) as u32
}

impl Index {
    fn mask(&self) -> u32 {
        self.slots.len().saturating_sub(1) as u32
    }

    /// The slot for `start`, and the mapping's position unless that slot is empty.
    fn search(&self, start: usize) -> (usize, Option<usize>) {
        let (hash, mask) = (hash(start), self.mask());
        let mut slot = (hash & mask) as usize;
        while let Some(&value) = self.slots.get(slot).filter(|&&value| value != EMPTY) {
            let position = (value & mask) as usize;
            if (value ^ hash) & !mask == 0 && self.mappings[position].start == start {
                return (slot, Some(position));
            }
            slot = (slot + 1) & mask as usize;
        }
        (slot, None)
    }

    /// Points the slot for `start` at a position.
    fn link(&mut self, start: usize, position: usize) {
        let (slot, _) = self.search(start);
        self.slots[slot] = hash(start) & !self.mask() | position as u32;
    }

    pub fn get(&self, start: usize) -> Option<&Mapping> {
        self.search(start).1.map(|position| &self.mappings[position])
    }

    pub fn get_mut(&mut self, start: usize) -> Option<&mut Mapping> {
        self.search(start).1.map(|position| &mut self.mappings[position])
    }

    pub fn values(&self) -> impl Iterator<Item = &Mapping> {
        self.mappings.iter()
    }

    /// Its start must be new.
    pub fn insert(&mut self, mapping: Mapping) {
        if 2 * self.mappings.len() >= self.slots.len() {
            self.slots = vec![EMPTY; (2 * self.slots.len()).max(64)];
            (0..self.mappings.len()).for_each(|at| self.link(self.mappings[at].start, at));
        }
        self.link(mapping.start, self.mappings.len());
        self.mappings.push(mapping);
    }

    pub fn remove(&mut self, start: usize) {
        let (mut hole, Some(position)) = self.search(start) else { return };
        let mask = self.mask() as usize;
        self.slots[hole] = EMPTY;
        // Later slots whose search passes the hole move into it.
        let mut next = (hole + 1) & mask;
        while self.slots[next] != EMPTY {
            let home = hash(self.mappings[self.slots[next] as usize & mask].start) as usize;
            if next.wrapping_sub(home) & mask >= next.wrapping_sub(hole) & mask {
                self.slots.swap(hole, next);
                hole = next;
            }
            next = (next + 1) & mask;
        }
        if let Some(last) = self.mappings.last().filter(|last| last.start != start) {
            self.link(last.start, position);
        }
        self.mappings.swap_remove(position);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::table::Origin;
    use std::collections::BTreeSet;

    #[test]
    fn agrees_with_a_set_through_many_changes() {
        let (mut index, mut model, mut seed) = (Index::default(), BTreeSet::new(), 1u64);
        for _ in 0..50_000 {
            seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1);
            let start = (seed >> 55) as usize * 16;
            assert_eq!(index.get(start).map(|mapping| mapping.start), model.get(&start).copied());
            if model.remove(&start) {
                index.remove(start);
            } else {
                model.insert(start);
                let (structured, dynamic, origin) = (0, 1, Origin::Counted);
                let (end, device, call, padding) = (start + 16, 0, 0, 0);
                index.insert(Mapping {
                    start,
                    end,
                    device,
                    structured,
                    dynamic,
                    call,
                    padding,
                    origin,
                });
            }
        }
        assert_eq!(index.values().map(|mapping| mapping.start).collect::<BTreeSet<_>>(), model);
    }
}

//! Mappings by their start.
//!
//! The standard hash map reads a control byte and then the entry, which in a large table is two
//! cache misses in a row. Linear probing over the entries themselves takes one.

use super::table::Mapping;

#[derive(Default)]
pub struct Index {
    /// A power of two of them, at most half in use.
    slots: Vec<Option<Mapping>>,
    count: usize,
}

impl Index {
    fn mask(&self) -> usize {
        self.slots.len().wrapping_sub(1)
    }

    /// Addresses have regular strides; folding a wide product spreads any of them evenly.
    fn home(&self, start: usize) -> usize {
        const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
        let product = start as u128 * u128::from(GOLDEN_RATIO);
        let folded = (product >> 64) as u64 ^ product as u64;
        (folded.wrapping_mul(GOLDEN_RATIO) >> 32) as usize & self.mask()
    }

    /// The slot that holds `start`, or the empty one where it would go.
    fn slot(&self, start: usize) -> usize {
        let mut slot = self.home(start);
        while matches!(self.slots.get(slot), Some(Some(other)) if other.start != start) {
            slot = (slot + 1) & self.mask();
        }
        slot
    }

    pub fn get(&self, start: usize) -> Option<&Mapping> {
        self.slots.get(self.slot(start))?.as_ref()
    }

    pub fn get_mut(&mut self, start: usize) -> Option<&mut Mapping> {
        let slot = self.slot(start);
        self.slots.get_mut(slot)?.as_mut()
    }

    pub fn values(&self) -> impl Iterator<Item = &Mapping> {
        self.slots.iter().flatten()
    }

    /// Its start must be new.
    pub fn insert(&mut self, mapping: Mapping) {
        if 2 * self.count >= self.slots.len() {
            let larger = Self { slots: vec![None; (2 * self.slots.len()).max(64)], count: 0 };
            let old = std::mem::replace(self, larger);
            old.values().for_each(|&mapping| self.insert(mapping));
        }
        let slot = self.slot(mapping.start);
        self.slots[slot] = Some(mapping);
        self.count += 1;
    }

    pub fn remove(&mut self, start: usize) {
        let mut hole = self.slot(start);
        if self.slots.get_mut(hole).and_then(Option::take).is_none() {
            return;
        }
        self.count -= 1;
        // Later entries whose search passes the hole move into it.
        let mut next = (hole + 1) & self.mask();
        while let Some(mapping) = &self.slots[next] {
            let distance = |from: usize| next.wrapping_sub(from) & self.mask();
            if distance(self.home(mapping.start)) >= distance(hole) {
                self.slots.swap(hole, next);
                hole = next;
            }
            next = (next + 1) & self.mask();
        }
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

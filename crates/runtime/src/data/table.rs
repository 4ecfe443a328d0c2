//! One device's present table: which host memory has a copy there, and which pointers are attached.
//!
//! Most look-ups name the start of a mapping and take one probe of a hash table. Ordered maps
//! answer the rest.

use super::index::Index;
use crate::devices::pool::Block;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::ops::Range;

/// Who ends a mapping.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// The last reference to go.
    Counted,
    /// Nobody: a file-scope `declare`.
    Declared,
    /// `acc_unmap_data`. The program owns the device memory.
    Borrowed,
}

#[derive(Debug, Clone, Copy)]
pub struct Mapping {
    pub start: usize,
    pub end: usize,
    /// The device's address for `start`.
    pub device: usize,
    pub structured: u32,
    pub dynamic: u32,
    /// The [`Table::call`] that made it.
    pub call: u32,
    /// Bytes of its block before `device`.
    pub padding: u16,
    pub origin: Origin,
}

impl Mapping {
    /// What a host address needs added, with wrapping, to become the device's.
    pub fn shift(&self) -> usize {
        self.device.wrapping_sub(self.start)
    }

    pub fn translate(&self, host: usize) -> usize {
        host.wrapping_add(self.shift())
    }

    pub fn range(&self) -> Range<usize> {
        self.start..self.end
    }

    pub fn clip(&self, range: &Range<usize>) -> Range<usize> {
        range.start.max(self.start)..range.end.min(self.end)
    }

    pub fn block(&self) -> Block {
        let padding = usize::from(self.padding);
        Block { start: self.device - padding, bytes: self.range().len() + padding }
    }

    pub fn is_unused(&self) -> bool {
        self.origin == Origin::Counted && self.structured == 0 && self.dynamic == 0
    }
}

pub enum Presence {
    Present(Mapping),
    /// With the mapping that holds most of the range.
    Partial(Mapping),
    Absent,
}

#[derive(Debug, Clone, Copy)]
pub struct Attachment {
    pub count: u32,
    pub host_value: usize,
    pub device_value: usize,
}

#[derive(Default)]
pub struct Table {
    by_start: Index,
    /// Start to end.
    ordered: BTreeMap<usize, usize>,
    /// Device address to start.
    by_device: BTreeMap<usize, usize>,
    /// For a section such as `a[5:n]`, `a` to the start, and the reverse.
    by_base: FxHashMap<usize, usize>,
    bases: FxHashMap<usize, usize>,
    /// By the host address of the pointer.
    pub attachments: BTreeMap<usize, Attachment>,
    /// Counts the calls that have used the table.
    pub call: u32,
    /// How many of the program's `declare` operands are mapped here.
    pub declared: usize,
}

impl Table {
    /// The range must be absent.
    pub fn insert(&mut self, mapping: Mapping, base: usize) {
        self.ordered.insert(mapping.start, mapping.end);
        self.by_device.insert(mapping.device, mapping.start);
        if !mapping.range().contains(&base) {
            self.by_base.insert(base, mapping.start);
            self.bases.insert(mapping.start, base);
        }
        self.by_start.insert(mapping);
    }

    pub fn remove(&mut self, mapping: &Mapping) {
        self.by_start.remove(mapping.start);
        self.ordered.remove(&mapping.start);
        self.by_device.remove(&mapping.device);
        if let Some(base) = self.bases.remove(&mapping.start)
            && self.by_base.get(&base) == Some(&mapping.start)
        {
            self.by_base.remove(&base);
        }
        while let Some((&holder, _)) = self.attachments.range(mapping.range()).next() {
            self.attachments.remove(&holder);
        }
    }

    pub fn get(&self, start: usize) -> Option<Mapping> {
        self.by_start.get(start).copied()
    }

    pub fn get_mut(&mut self, start: usize) -> Option<&mut Mapping> {
        self.by_start.get_mut(start)
    }

    pub fn mappings(&self) -> impl Iterator<Item = Mapping> {
        self.by_start.values().copied()
    }

    pub fn holding(&self, address: usize) -> Option<Mapping> {
        self.get(address).or_else(|| {
            let (&start, &end) = self.ordered.range(..address).next_back()?;
            if address < end { self.get(start) } else { None }
        })
    }

    /// The mapping that holds a pointer's target, or that was made for a section of it.
    pub fn pointed_to(&self, base: usize) -> Option<Mapping> {
        self.holding(base).or_else(|| self.get(*self.by_base.get(&base)?))
    }

    pub fn find(&self, range: &Range<usize>) -> Presence {
        if let Some(mapping) = self.holding(range.start).filter(|it| range.end <= it.end) {
            return Presence::Present(mapping);
        }
        let overlapping = (self.ordered.range(..range.end).rev())
            .take_while(|&(_, &end)| end > range.start)
            .max_by_key(|&(&start, &end)| end.min(range.end) - start.max(range.start));
        overlapping
            .and_then(|(&start, _)| self.get(start))
            .map_or(Presence::Absent, Presence::Partial)
    }

    /// Whether several mappings each hold a part of a range.
    pub fn is_split(&self, range: &Range<usize>) -> bool {
        let overlapping =
            self.ordered.range(..range.end).rev().take_while(|&(_, &end)| end > range.start);
        overlapping.take(2).count() == 2
    }

    pub fn host_address(&self, device: usize) -> Option<usize> {
        let (&first, &start) = self.by_device.range(..=device).next_back()?;
        let offset = device - first;
        (offset < self.get(start)?.range().len()).then(|| start + offset)
    }
}

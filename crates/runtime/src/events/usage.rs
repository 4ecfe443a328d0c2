//! Finds the transfers that a program could have done without, from what its regions read and write.
//!
//! Memory that may have been used unseen counts as read and written.

use super::log::{At, Log};
use crate::host;
use gangway_abi::operand_flags::TOUCHED;
use gangway_abi::profile::{NOT_READ, NOT_WRITTEN, Total};
use gangway_abi::{Action, Dimension, Operand};
use std::collections::BTreeMap;
use std::mem::offset_of;
use std::ops::Range;

/// Past this many, further uploads are not followed, and all memory counts as written.
const MOST_RANGES: usize = 4096;

/// One device's, by device address.
#[derive(Default)]
pub struct Usage {
    /// The uploads that no region has touched yet, with their ends.
    untouched: BTreeMap<usize, (usize, At<Total>)>,
    /// The mappings that regions have written, with their ends and whether the program has the address.
    written: BTreeMap<usize, (usize, bool)>,
    is_all_written: bool,
}

/// From the first byte that a region touches through an `Implicit` operand to the last, if known.
fn reach(operand: &Operand) -> Range<usize> {
    if operand.flags & TOUCHED == 0 || operand.rank != 1 {
        return 0..0;
    }
    let field = |offset| host::read(operand.dimensions as usize + offset, 8) as usize;
    let start = (operand.device as usize).wrapping_add(field(offset_of!(Dimension, lower)));
    start..start.wrapping_add(field(offset_of!(Dimension, count)))
}

impl Usage {
    fn written_at(&self, address: usize) -> Option<bool> {
        // A member that was written as a scalar lies inside its mapping, so the nearest may not do.
        let (_, &(_, is_revealed)) =
            self.written.range(..=address).rev().find(|(_, (end, _))| address < *end)?;
        Some(is_revealed)
    }

    fn write(&mut self, mapping: Range<usize>, is_revealed: bool) {
        self.is_all_written |= self.written.len() >= MOST_RANGES;
        if !self.is_all_written {
            let known = self.written.entry(mapping.start).or_default();
            *known = (known.0.max(mapping.end), known.1 || is_revealed);
        }
    }

    fn touch(&mut self, range: &Range<usize>, mut each: impl FnMut(Range<usize>, At<Total>)) {
        while let Some((&start, &(end, total))) = self.untouched.range(..range.end).next_back()
            && end > range.start
        {
            self.untouched.remove(&start);
            each(start..end, total);
        }
    }

    pub fn upload(&mut self, log: &mut Log, range: Range<usize>, total: At<Total>) {
        if self.is_all_written || self.written_at(range.start) == Some(true) {
            return;
        }
        if let Some(&(end, earlier)) = self.untouched.get(&range.start)
            && end <= range.end
        {
            log.get(earlier).needless += 1;
        }
        self.touch(&range, |_, _| ());
        if self.untouched.len() < MOST_RANGES {
            self.untouched.insert(range.start, (range.end, total));
        }
    }

    pub fn download(&mut self, log: &mut Log, range: Range<usize>, total: At<Total>) {
        let is_written =
            self.written_at(range.start).is_some() || self.written.range(range).next().is_some();
        if !self.is_all_written && !is_written {
            log.get(total).needless += 1;
        }
    }

    /// After a construct's operands have acted. A routine returns the device address.
    pub fn note(&mut self, log: &mut Log, operands: &[Operand], is_routine: bool) {
        // Of two names for one mapping, the one that reads decides.
        for reads in [true, false] {
            for operand in operands.iter().filter(|it| (it.flags & NOT_READ == 0) == reads) {
                let is = |action| operand.action == action as u32;
                let mapping = operand.mapped_start as usize..operand.mapped_end as usize;
                if is(Action::Scalar) && !operand.device.is_null() {
                    let start = operand.device as usize;
                    self.touch(&(start..start + 1), |_, _| ());
                    if !operand.result.is_null() && self.written_at(start).is_none() {
                        self.write(start..start + 1, false);
                    }
                } else if mapping.start == 0 {
                } else if is(Action::Lookup) || (is_routine && is(Action::Enter)) {
                    self.reveal(mapping);
                } else if is(Action::Implicit) || is(Action::Temporary) {
                    let writes = operand.flags & NOT_WRITTEN == 0;
                    if reads || writes {
                        let filled = if reads { 0..0 } else { reach(operand) };
                        self.touch(&mapping, |upload, total| {
                            let is_covered =
                                filled.start <= upload.start && upload.end <= filled.end;
                            log.get(total).overwritten += u64::from(is_covered);
                        });
                    }
                    if writes && is(Action::Implicit) {
                        self.write(mapping, false);
                    }
                }
            }
        }
    }

    pub fn reveal(&mut self, mapping: Range<usize>) {
        self.touch(&mapping, |_, _| ());
        self.write(mapping, true);
    }

    /// A kernel has run that may have used any memory.
    pub fn lose_track(&mut self) {
        self.is_all_written = true;
        self.untouched.clear();
    }

    pub fn forget(&mut self, log: &mut Log, mapping: &Range<usize>) {
        self.touch(mapping, |_, total| log.get(total).needless += 1);
        while let Some((&start, _)) = self.written.range(mapping.clone()).next() {
            self.written.remove(&start);
        }
    }
}

//! The bytes that an operand names.
#![allow(unsafe_code)]

use crate::devices::backend::Patch;
use crate::error::Place;
use crate::host::{self, POINTER_BYTES, Text};
use gangway_abi::{Action, Dimension, Operand, operand_flags};
use smallvec::SmallVec;
use std::ops::Range;

/// A checked copy of what the program passed in an [`Operand`].
#[derive(Clone, Copy)]
pub struct Item<'a> {
    pub name: Text,
    pub action: Action,
    pub flags: u32,
    pub holder: usize,
    pub section: Section<'a>,
}

impl Item<'_> {
    /// The result must not outlive the call that brought the operand.
    #[inline]
    pub fn read(operand: &Operand, place: Place) -> Self {
        use Action::*;
        const ACTIONS: [Action; 9] =
            [Structured, Enter, Exit, Update, Declare, Lookup, Temporary, Implicit, Scalar];
        let Some(action) = ACTIONS.into_iter().find(|&it| it as u32 == operand.action) else {
            fail!(place, "this object is from a later Gangway than the one that linked it");
        };
        let dimensions = match operand.rank as usize {
            0 => &[],
            // SAFETY: the ABI's operand has `rank` dimensions, which last as long as the call.
            rank => unsafe { std::slice::from_raw_parts(operand.dimensions, rank) },
        };
        let (base, element_bytes) = (operand.base as usize, operand.element_bytes as usize);
        let section = Section { base, dimensions, element_bytes };
        let (name, holder) = (Text::new(operand.name), operand.holder as usize);
        Self { name, action, flags: operand.flags, holder, section }
    }

    pub fn has(&self, flags: u32) -> bool {
        self.flags & flags != 0
    }

    /// Whether absent data gets a device copy.
    pub fn may_create(&self) -> bool {
        use operand_flags::*;
        !self.has(MUST_BE_PRESENT | IF_PRESENT | ATTACH_ONLY | NO_SAFE_RANGE)
    }

    /// From the lowest to the highest byte of the first level.
    pub fn span(&self, place: Place) -> Range<usize> {
        self.section.span().unwrap_or_else(|| {
            fail!(place, "the bounds of {} lie outside the address space", self.label())
        })
    }

    pub fn label(&self) -> String {
        label(self.name, self.section.base)
    }
}

/// Routines name no variable, so their messages give its address.
pub fn label(name: Text, address: usize) -> String {
    if name == Text::NONE { format!("the data at {address:#x}") } else { format!("'{name}'") }
}

/// An array section. Its first *level* is the dimensions before the first indirect one; if there
/// is such a dimension, the level's elements are pointers to [`Section::rows`].
#[derive(Clone, Copy)]
pub struct Section<'a> {
    pub base: usize,
    pub dimensions: &'a [Dimension],
    pub element_bytes: usize,
}

impl<'a> Section<'a> {
    pub fn whole(range: Range<usize>) -> Self {
        Self { base: range.start, dimensions: &[], element_bytes: range.len() }
    }

    /// The first level's dimensions and element size, and the dimensions after it.
    fn split(&self) -> (&'a [Dimension], usize, &'a [Dimension]) {
        match self.dimensions.iter().skip(1).position(|dimension| dimension.indirect != 0) {
            Some(last) => (&self.dimensions[..=last], POINTER_BYTES, &self.dimensions[last + 1..]),
            None => (self.dimensions, self.element_bytes, &[]),
        }
    }

    pub fn has_rows(&self) -> bool {
        !self.split().2.is_empty()
    }

    /// `None` if the bounds overflow. A section of nothing gives an empty range where it would be.
    pub fn span(&self) -> Option<Range<usize>> {
        let (level, element_bytes, _) = self.split();
        let (mut start, mut bytes) = (self.base as i64, i64::try_from(element_bytes).ok()?);
        for dimension in level {
            let reach = (dimension.count.max(1) - 1).checked_mul(dimension.stride)?;
            let lowest =
                dimension.lower.checked_mul(dimension.stride)?.checked_add(reach.min(0))?;
            start = start.checked_add(lowest)?;
            bytes = bytes.checked_add(reach.checked_abs()?)?;
        }
        let is_empty = level.iter().any(|dimension| dimension.count <= 0);
        let start = start as usize;
        Some(start..start.checked_add(if is_empty { 0 } else { bytes as usize })?)
    }

    /// The first level as runs of bytes.
    pub fn shape(&self) -> Shape {
        let (level, element_bytes, _) = self.split();
        let span = self.span().unwrap_or_default();
        let mut shape = Shape { width: element_bytes, repeats: SmallVec::new(), span };
        let mut repeats: SmallVec<[_; 4]> = (level.iter())
            .filter(|dimension| dimension.count > 1)
            .map(|dimension| (dimension.stride.unsigned_abs() as usize, dimension.count as usize))
            .collect();
        repeats.sort_unstable();
        for (pitch, count) in repeats {
            match shape.repeats.last_mut() {
                None if pitch <= shape.width => shape.width += pitch * (count - 1),
                Some(last) if last.0.checked_mul(last.1) == Some(pitch) => last.1 *= count,
                _ => shape.repeats.push((pitch, count)),
            }
        }
        shape
    }

    /// Each pointer of the first level that is not null: its address, and the section that it has.
    pub fn rows(&self, mut visit: impl FnMut(usize, Section<'a>)) {
        if self.has_rows() {
            self.shape().each_patch(0, |patch| {
                let runs = patch.each_row().map(|run| run.host_range().step_by(POINTER_BYTES));
                for holder in runs.flatten() {
                    self.row(holder).into_iter().for_each(|row| visit(holder, row));
                }
            });
        }
    }

    pub fn row(&self, holder: usize) -> Option<Section<'a>> {
        let (base, dimensions) = (host::read_pointer(holder), self.split().2);
        (base != 0).then_some(Section { base, dimensions, ..*self })
    }
}

/// A run of `width` bytes, repeated along each `(pitch, count)`, the smallest pitch first.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Shape {
    pub span: Range<usize>,
    width: usize,
    repeats: SmallVec<[(usize, usize); 1]>,
}

impl Shape {
    pub fn whole(span: Range<usize>) -> Self {
        Self { width: span.len(), repeats: SmallVec::new(), span }
    }

    /// `shift` is what a host address needs added, with wrapping, to become the device's.
    pub fn each_patch(&self, shift: usize, mut visit: impl FnMut(Patch)) {
        if self.span.is_empty() {
            return;
        }
        let (&(pitch, rows), outer) = self.repeats.split_first().unwrap_or((&(self.width, 1), &[]));
        for mut index in 0..outer.iter().map(|&(_, count)| count).product() {
            let mut host = self.span.start;
            for &(pitch, count) in outer {
                host += index % count * pitch;
                index /= count;
            }
            visit(Patch { host, device: host.wrapping_add(shift), width: self.width, rows, pitch });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Start, width, rows and pitch, for doubles at 1000.
    fn patches(dimensions: &[(i64, i64, i64)]) -> Vec<[usize; 4]> {
        let dimensions: Vec<_> = (dimensions.iter())
            .map(|&(lower, count, stride)| Dimension { lower, count, stride, indirect: 0 })
            .collect();
        let mut patches = Vec::new();
        let section = Section { base: 1000, dimensions: &dimensions, element_bytes: 8 };
        section.shape().each_patch(0, |it| patches.push([it.host, it.width, it.rows, it.pitch]));
        patches
    }

    #[test]
    fn whole_rows_are_one_run() {
        assert_eq!(patches(&[(2, 3, 80), (0, 10, 8)]), [[1160, 240, 1, 240]]);
        assert_eq!(patches(&[(0, 4, -8)]), [[976, 32, 1, 32]]);
        assert!(patches(&[(2, 3, 80), (0, 0, 8)]).is_empty());
    }

    #[test]
    fn faces_of_a_cube_take_few_patches() {
        assert_eq!(patches(&[(0, 4, 128), (0, 4, 32), (1, 1, 8)]), [[1008, 8, 16, 32]]);
        let inner = patches(&[(1, 2, 128), (1, 2, 32), (1, 2, 8)]);
        assert_eq!(inner, [[1168, 16, 2, 32], [1296, 16, 2, 32]]);
    }

    #[test]
    fn bounds_that_overflow_have_no_span() {
        let dimensions = [Dimension { lower: 0, count: i64::MAX, stride: 8, indirect: 0 }];
        assert_eq!(Section { base: 1000, dimensions: &dimensions, element_bytes: 8 }.span(), None);
    }
}

//! What the checker knows of each element of a block.
//!
//! A cell covers 8 bytes until a narrower access shows that the elements are smaller. A block whose
//! elements are all alike, such as an input that kernels only read, has a single cell.

use crate::host;
use std::ops::Range;

/// How the device's value of an element stands to the host's. Kernels may read the first few.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
    Same,
    DeviceNewer,
    /// The two differ, and neither is meant to follow the other.
    Apart,
    /// An attached pointer, of which each side keeps its own value.
    Attached,
    /// A copy back overwrote what the host had changed.
    Overwritten,
    /// An upload put the host's old value over the device's change, perhaps to start afresh.
    Reset,
    /// Nothing has given it a value on the device.
    #[default]
    Unset,
    /// It was copied back while it was unset.
    Garbage,
    HostNewer,
    /// The host changed it after the device had.
    Crossed,
    /// It was copied in again after an earlier mapping ended with the device's changes unsaved.
    Lost,
    /// As `Reset`, by an upload that was meant for the host's changes to other elements.
    Reverted,
}

impl State {
    pub fn is_good_on_device(self) -> bool {
        self < Self::Unset
    }

    pub fn is_good_on_host(self) -> bool {
        !matches!(
            self,
            Self::DeviceNewer
                | Self::Overwritten
                | Self::Reset
                | Self::Garbage
                | Self::Lost
                | Self::Reverted
        )
    }
}

#[derive(Debug, Clone, Copy, Default)]
#[repr(C, packed(2))]
pub struct Touch {
    /// See [`super::order`].
    pub stamp: u32,
    pub origin: u16,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Cell {
    pub written: Touch,
    /// The last read, unless an earlier one could run at the same time as that.
    pub read: Touch,
    pub state: State,
    /// A digest of the host's value when that went out of date, or zero. If it no longer fits, code
    /// with no probes has written there.
    pub seal: u8,
}

#[inline]
pub fn seal(host: Range<usize>) -> u8 {
    // A read of a constant size needs no call.
    let value = match host.len() {
        8 => host::read(host.start, 8),
        4 => host::read(host.start, 4),
        bytes => host::read(host.start, bytes),
    };
    ((value.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56) as u8).max(1)
}

#[derive(Default)]
pub struct Shadow {
    /// Stands for every element while `cells` is empty.
    pub uniform: Cell,
    pub cells: Vec<Cell>,
    /// The logarithm of the bytes that a cell covers.
    pub shift: u32,
    /// The offsets whose changes an upload last undid, in order, each with the change's origin.
    pub undone: Vec<(Range<usize>, u16)>,
    bytes: usize,
}

const WIDEST: u32 = 3;

impl Shadow {
    pub fn reset(&mut self, bytes: usize, uniform: Cell) {
        self.cells.clear();
        self.undone.clear();
        (self.uniform, self.shift, self.bytes) = (uniform, WIDEST, bytes);
    }

    pub fn is_uniform(&self) -> bool {
        self.cells.is_empty()
    }

    /// The cells that hold some of these bytes, each with the bytes that it covers.
    pub fn view(&self, range: Range<usize>) -> impl Iterator<Item = (Range<usize>, Cell)> + Clone {
        let indices = if self.is_uniform() { 0..1 } else { self.indices(&range) };
        indices.map(move |index| match self.cells.get(index) {
            Some(cell) => (self.covered(index), *cell),
            None => (range.clone(), self.uniform),
        })
    }

    fn covered(&self, index: usize) -> Range<usize> {
        index << self.shift..((index + 1) << self.shift).min(self.bytes)
    }

    #[inline]
    fn indices(&self, range: &Range<usize>) -> Range<usize> {
        range.start >> self.shift..(range.end + (1 << self.shift) - 1) >> self.shift
    }

    /// The cells of exactly these bytes.
    #[inline]
    pub fn exact(&mut self, range: Range<usize>) -> &mut [Cell] {
        let ends = range.start | if range.end == self.bytes { 0 } else { range.end };
        if self.is_uniform() || ends & ((1 << self.shift) - 1) != 0 {
            self.divide(ends.trailing_zeros().min(self.shift));
        }
        let indices = self.indices(&range);
        &mut self.cells[indices]
    }

    /// As [`Self::exact`], each with the bytes that it covers.
    pub fn each(&mut self, range: Range<usize>, mut visit: impl FnMut(Range<usize>, &mut Cell)) {
        self.exact(range.clone());
        for index in self.indices(&range) {
            visit(self.covered(index), &mut self.cells[index]);
        }
    }

    /// As [`Self::each`], for a change that keeps alike cells alike.
    pub fn change(&mut self, range: Range<usize>, change: impl Fn(&mut Cell)) {
        if self.is_uniform() && range.len() == self.bytes {
            change(&mut self.uniform);
        } else {
            self.exact(range).iter_mut().for_each(change);
        }
    }

    pub fn all(&mut self) -> impl Iterator<Item = &mut Cell> {
        self.cells.iter_mut().chain([&mut self.uniform])
    }

    #[cold]
    fn divide(&mut self, shift: u32) {
        let (count, finer) = (self.bytes.div_ceil(1 << shift), self.shift - shift);
        let was_uniform = self.is_uniform();
        self.cells.reserve_exact(count - self.cells.len());
        self.cells.resize(count, self.uniform);
        for index in (0..count).rev().filter(|_| !was_uniform) {
            self.cells[index] = Cell { seal: 0, ..self.cells[index >> finer] };
        }
        self.shift = shift;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cells_narrow_to_the_accesses_and_keep_their_states() {
        let mut shadow = Shadow::default();
        shadow.reset(21, Cell::default());
        shadow.change(0..21, |cell| cell.state = State::Same);
        assert!(shadow.is_uniform());
        shadow.change(8..21, |cell| cell.state = State::DeviceNewer);
        assert_eq!(shadow.cells.len(), 3);
        shadow.change(10..12, |cell| cell.state = State::Crossed);
        let states: Vec<_> = shadow.view(7..13).map(|(bytes, cell)| (bytes, cell.state)).collect();
        let [old, new] = [State::DeviceNewer, State::Crossed];
        assert_eq!(states, [(6..8, State::Same), (8..10, old), (10..12, new), (12..14, old)]);
        assert_eq!(size_of::<Cell>(), 14);
    }
}

//! What the present table tells the checker: which host memory a block is a copy of.

use super::finding::Subject;
use super::memory::{Kind, Link};
use super::order::Lane;
use super::shadow::{Cell, State};
use super::{Checker, REQUEST, checker, is_on, quiet};
use crate::devices::DeviceId;
use crate::error::Place;
use crate::queue::Queue;
use std::ops::Range;

/// The block at `device` is a new copy of `host`, for the present request.
pub fn mapped(device: usize, host: Range<usize>, base: usize) {
    let Some(mut checker) = is_on().then(checker) else { return };
    if let Some(number) = checker.narrow(device, host.len(), Kind::Mapped) {
        checker.is_within_object(&host, base, "maps");
        checker.link(number, Link::new(host, 0, base, REQUEST.get()));
    }
}

/// The block at `device` is a construct's own.
pub fn set_aside(device: usize, bytes: usize) {
    is_on().then(|| checker().narrow(device, bytes, Kind::Private));
}

/// Memory that the program allocated becomes the copy of `host`.
pub fn mapped_borrowed(device: usize, host: Range<usize>) {
    let Some(mut checker) = is_on().then(checker) else { return };
    let subject = Subject::routine(device, host.len(), "maps");
    let Some((number, offsets)) = checker.locate_range(subject) else { return };
    checker.memory.blocks[number].shadow.change(offsets.clone(), |cell| {
        cell.state = if cell.state.is_good_on_device() { State::Apart } else { State::Unset };
    });
    let (base, request) = (host.start, REQUEST.get());
    checker.link(number, Link::new(host, offsets.start, base, request));
}

/// The mapping at `device` ends, in the order of a queue.
pub fn unmapped(id: DeviceId, queue: Queue, device: usize) {
    let Some(mut checker) = is_on().then(checker) else { return };
    let Some(number) = checker.memory.near(device) else { return };
    let block = &mut checker.memory.blocks[number];
    let offset = device.wrapping_sub(block.start);
    let Some(position) = block.links.iter().position(|link| link.offset == offset) else { return };
    let (link, is_own, owner) =
        (block.links[position].clone(), block.kind == Kind::Mapped, block.device);
    if is_own {
        let subject = Subject::routine(device, link.host.len(), "unmaps");
        checker.begin(Lane { device: id.number, queue });
        checker.check_rivals(subject, number, link.offsets(), true);
        checker.order.end(REQUEST.get().place);
    }
    checker.host.links[owner].remove(&link.host.start);
    checker.host.escaped.remove(&number);
    if is_own {
        checker.leave_remnant(number, link);
        checker.memory.blocks[number].ended = Some(REQUEST.get().place);
    }
    checker.memory.blocks[number].links.remove(position);
}

/// Says, for the end of a message, which clause made the mapping at `device`.
pub fn describe(device: usize) -> String {
    let made = is_on().then(checker).and_then(|checker| {
        let block = &checker.memory.blocks[checker.memory.near(device)?];
        Some(block.request_at(device.wrapping_sub(block.start)))
    });
    let made = made.filter(|made| made.place != Place::Nowhere);
    made.map(|made| format!(", for '{}' at {}", made.name, made.place)).unwrap_or_default()
}

impl Checker {
    /// Leaves out the bytes that only align a block.
    fn narrow(&mut self, start: usize, bytes: usize, kind: Kind) -> Option<usize> {
        let number = self.memory.near(start)?;
        let block = &mut self.memory.blocks[number];
        (block.start, block.bytes, block.kind, block.made) = (start, bytes, kind, REQUEST.get());
        block.shadow.reset(bytes, Cell::default());
        Some(number)
    }

    pub(super) fn link(&mut self, number: usize, link: Link) {
        let device = self.memory.blocks[number].device;
        self.host.links.resize_with(self.host.links.len().max(device + 1), Default::default);
        for (old, old_link) in self.linked(&link.host) {
            if self.memory.blocks[old].kind == Kind::Remnant
                && self.memory.blocks[old].device == device
            {
                self.host.links[device].remove(&old_link.host.start);
                self.host.predecessors.push(old);
            }
        }
        self.host.links[device].insert(link.host.start, (link.host.end, number));
        self.memory.blocks[number].links.push(link);
        quiet::invalidate();
    }

    /// Frees a block, with any links that the program has left on it.
    pub(super) fn release(&mut self, start: usize) {
        let Some(number) = self.memory.near(start) else { return };
        let block = &mut self.memory.blocks[number];
        for link in block.links.drain(..) {
            self.host.links[block.device].remove(&link.host.start);
        }
        self.host.escaped.remove(&number);
        self.memory.free(number, REQUEST.get().place);
    }
}

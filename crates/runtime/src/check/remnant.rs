//! Host memory whose values are outdated though nothing on the device is a copy of it any more.

use super::entry::Probe;
use super::memory::{Kind, Link};
use super::shadow::{self, Cell, Shadow, State, Touch};
use super::{Checker, REQUEST, Request};
use crate::devices::backend::Patch;
use crate::error::Place;
use crate::host;
use gangway_abi::check::probe_flags::INITIALISED;
use std::ops::Range;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    /// It ended with no copy back.
    Mapping,
    /// A routine copied back what nothing had set.
    Copy,
    /// A region changed its own copy of a scalar.
    Scalar,
}

impl Checker {
    pub(super) fn forget_predecessors(&mut self) {
        for number in std::mem::take(&mut self.host.predecessors) {
            self.memory.free(number, Place::Nowhere);
        }
    }

    fn add_remnant(&mut self, device: usize, link: Link, shadow: Shadow) -> Option<usize> {
        let remnant = self.memory.allocate(Kind::Remnant, 0, link.request)?;
        let block = &mut self.memory.blocks[remnant];
        (block.shadow, block.device, block.outdates_host) = (shadow, device, true);
        block.ended = Some(REQUEST.get().place);
        self.link(remnant, link);
        Some(remnant)
    }

    /// Keeps what a mapping knows of the host's outdated values, if there are any.
    pub(super) fn leave_remnant(&mut self, number: usize, link: Link) {
        self.forget_predecessors();
        let block = &mut self.memory.blocks[number];
        if !block.outdates_host || link.is_gone {
            return;
        }
        let mut shadow = std::mem::take(&mut block.shadow);
        let (block, mut is_needed) = (&self.memory.blocks[number], false);
        shadow.each(link.offsets(), |bytes, cell| {
            let is_harmless = cell.state == State::DeviceNewer
                && (!block.differs(&bytes) || self.memory.holds_pointer(block, &bytes));
            if is_harmless || cell.state.is_good_on_host() || cell.since() <= block.escaped {
                cell.state = State::Same;
            }
            is_needed |= cell.state != State::Same;
        });
        if is_needed {
            self.add_remnant(block.device, link, shadow);
        }
    }

    /// As [`Self::add_remnant`], for memory that was never mapped.
    fn add_unmapped(&mut self, host: Range<usize>, request: Request, shadow: Shadow, cause: Cause) {
        let is_remnant =
            |(number, _): &(usize, _)| self.memory.blocks[*number].kind == Kind::Remnant;
        if !self.linked(&host).iter().all(is_remnant) {
            return;
        }
        if let Some(remnant) =
            self.add_remnant(0, Link::new(host.clone(), 0, host.start, request), shadow)
        {
            self.memory.blocks[remnant].cause = cause;
        }
        self.forget_predecessors();
    }

    /// A routine is about to copy from a block that is no mapping, perhaps what was never set.
    pub(super) fn note_garbage(&mut self, number: usize, row: Patch, touch: Touch) {
        let block = &self.memory.blocks[number];
        let start = row.device - block.start;
        let cells = block.shadow.view(start..start + row.width);
        let mut unset = cells.filter(|(_, cell)| cell.state == State::Unset).peekable();
        if unset.peek().is_none() || block.flags & INITIALISED != 0 {
            return;
        }
        let mut shadow = Shadow::default();
        shadow.reset(row.width, Cell { state: State::Same, ..Cell::default() });
        for (bytes, _) in unset {
            let own = bytes.start.saturating_sub(start)..(bytes.end - start).min(row.width);
            shadow.each(own, |bytes, cell| {
                let seal = shadow::seal(row.device + bytes.start..row.device + bytes.end);
                *cell = Cell { state: State::Garbage, read: touch, seal, ..Cell::default() };
            });
        }
        self.add_unmapped(row.host_range(), block.made, shadow, Cause::Copy);
    }

    /// The last kernel had its own copy of the scalar that the probe names.
    pub(super) fn discard(&mut self, probe: Probe, address: usize) {
        let (name, range) = (probe.name().to_string(), address..address + probe.bytes());
        let changes = &mut self.launch.scalars;
        let is_own = |change: &mut (Probe, _, _)| change.0.name().to_string() == name;
        let last =
            changes.extract_if(.., is_own).max_by_key(|(_, touch, _): &(_, Touch, _)| touch.stamp);
        if let Some((_, written, _)) = last.filter(|it| it.2 != host::read(address, range.len())) {
            let (state, seal) = (State::DeviceNewer, shadow::seal(range.clone()));
            let mut shadow = Shadow::default();
            shadow.reset(range.len(), Cell { state, written, seal, ..Cell::default() });
            let request = Request { place: probe.place(), name: probe.name() };
            self.add_unmapped(range, request, shadow, Cause::Scalar);
        }
    }

    pub(super) fn drop_remnant(&mut self, number: usize) {
        let block = &self.memory.blocks[number];
        self.host.links[block.device].remove(&block.links[0].host.start);
        self.memory.free(number, Place::Nowhere);
    }

    /// An upload of values that an earlier mapping left outdated brings the device no better ones.
    pub(super) fn inherit(&mut self, number: usize, link: &Link, host: &Range<usize>) {
        for old in self.host.predecessors.clone() {
            let Ok([old, new]) = self.memory.blocks.get_disjoint_mut([old, number]) else {
                continue;
            };
            let (old_link, offsets) = (&old.links[0], old.links[0].in_block(host));
            if offsets.is_empty() || !old.is_sealed(old_link, offsets.clone()) {
                continue;
            }
            for (bytes, cell) in old.shadow.view(offsets).filter(|(_, it)| it.since() > old.escaped)
            {
                let state = match cell.state {
                    State::DeviceNewer | State::Lost => State::Lost,
                    State::Garbage => State::Garbage,
                    _ => continue,
                };
                let moved = old_link.on_host(&bytes);
                let moved = moved.start.max(host.start)..moved.end.min(host.end);
                (new.outdates_host, new.is_clean) = (true, false);
                new.shadow.each(link.in_block(&moved), |bytes, new| {
                    (new.state, new.seal) = (state, shadow::seal(link.on_host(&bytes)));
                    (new.written.origin, new.read.origin) = (cell.written.origin, cell.read.origin);
                });
            }
        }
    }
}

//! What a copy does to a block's shadow.

use super::finding::Finding;
use super::memory::{Block, Link};
use super::shadow::{self, Cell, State, Touch};
use super::{quiet, system};
use gangway_abi::check::probe_flags::INITIALISED;
use std::ops::Range;

impl Block {
    /// Values that are not the host copy's arrive.
    pub(super) fn fill(&mut self, offsets: Range<usize>, touch: Touch) {
        if !self.links.is_empty() {
            return self.overwrite(offsets, touch);
        }
        self.shadow
            .change(offsets, |cell| (cell.state, cell.written) = (State::DeviceNewer, touch));
    }

    /// The device's changes that an upload is about to undo, each with where it was made.
    fn undone(&self, link: &Link, offsets: Range<usize>) -> Vec<(Range<usize>, u16)> {
        let is_undone = |(bytes, cell): &(Range<usize>, Cell)| {
            cell.state == State::DeviceNewer
                && cell.since() > self.escaped
                && self.differs(bytes)
                && cell.seal == shadow::seal(link.on_host(bytes))
        };
        let mut runs: Vec<(Range<usize>, u16)> = Vec::new();
        let cells =
            self.shadow.view(offsets.clone()).take_while(|_| self.outdates_host && !link.is_gone);
        for (bytes, cell) in cells.filter(is_undone) {
            let bytes = bytes.start.max(offsets.start)..bytes.end.min(offsets.end);
            match runs.last_mut() {
                Some((run, origin))
                    if (run.end, *origin) == (bytes.start, { cell.written.origin }) =>
                {
                    run.end = bytes.end
                }
                _ => runs.push((bytes, cell.written.origin)),
            }
        }
        runs
    }

    pub(super) fn upload(&mut self, link: &Link, offsets: Range<usize>, touch: Touch) {
        let undone = self.undone(link, offsets.clone());
        let is_hosts =
            |(_, cell): (_, Cell)| matches!(cell.state, State::HostNewer | State::Crossed);
        let has_news = !undone.is_empty() && self.shadow.view(offsets.clone()).any(is_hosts);
        self.make_same(offsets, touch);
        if undone.is_empty() {
            return;
        }
        (self.outdates_host, self.is_clean) = (true, false);
        let state = if has_news { State::Reverted } else { State::Reset };
        for (bytes, _) in &undone {
            self.shadow.each(bytes.clone(), |bytes, cell| {
                (cell.state, cell.seal) = (state, shadow::seal(link.on_host(&bytes)));
            });
        }
        self.shadow.undone = undone;
    }

    /// The finding for a read at an offset where `copy` undid the device's change.
    pub(super) fn undone_at(&self, offset: usize, copy: Touch) -> Finding {
        let runs = &self.shadow.undone;
        let run = runs.get(runs.partition_point(|(bytes, _)| bytes.end <= offset));
        let origin = run.filter(|(bytes, _)| bytes.contains(&offset)).map_or(0, |run| run.1);
        Finding::Undone { write: Touch { stamp: 0, origin }, copy }
    }

    fn make_same(&mut self, offsets: Range<usize>, touch: Touch) {
        let is_whole = offsets.len() == self.bytes;
        self.outdates_host &= !is_whole;
        if is_whole && self.shadow.all().all(|cell| cell.state != State::Attached) {
            return self
                .shadow
                .reset(self.bytes, Cell { written: touch, state: State::Same, ..Cell::default() });
        }
        self.shadow.change(offsets, |cell| {
            cell.written = touch;
            cell.state = if cell.state == State::Attached { State::Attached } else { State::Same };
        });
    }

    pub(super) fn download(&mut self, link: &Link, offsets: Range<usize>, touch: Touch) {
        let (start, mut outdates) = (self.start, self.outdates_host && offsets.len() < self.bytes);
        if self.shadow.is_uniform() && self.shadow.uniform.state == State::Same {
            return self.shadow.change(offsets, |cell| cell.read = touch);
        }
        self.shadow.each(offsets, |bytes, cell| {
            let (host, device) = (|| link.on_host(&bytes), start + bytes.start);
            cell.read = touch;
            cell.state = match cell.state {
                State::Unset | State::Garbage if self.flags & INITIALISED == 0 => State::Garbage,
                State::HostNewer if !system::are_equal(host().start, device, host().len()) => {
                    State::Overwritten
                }
                kept @ (State::Attached
                | State::Overwritten
                | State::Reset
                | State::Lost
                | State::Reverted) => kept,
                _ => State::Same,
            };
            if !cell.state.is_good_on_host() {
                (cell.seal, outdates) = (shadow::seal(device..device + host().len()), true);
            }
        });
        if !std::mem::replace(&mut self.outdates_host, outdates) && outdates {
            quiet::invalidate();
        }
    }
}

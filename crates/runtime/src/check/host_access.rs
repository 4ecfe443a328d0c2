//! The host's accesses. Most touch nothing that the checker watches, and stop at [`super::quiet`].

use super::entry::Probe;
use super::finding::{Finding, Subject};
use super::kernel::Access;
use super::memory::{Block, Kind, Link};
use super::objects::Objects;
use super::order::Lane;
use super::shadow::{self, Cell, State, Touch};
use super::{Checker, Request, quiet};
use crate::devices::backend::Patch;
use gangway_abi::check::probe_flags::PARTLY_USED;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use std::collections::BTreeMap;
use std::ops::Range;

/// This many bytes on each side of an outdated value must still fit their seals.
const SEALED_NEIGHBOURS: usize = 256;

/// A transfer, or a kernel's result, that the program has not waited for.
#[derive(Clone, Copy)]
pub struct Flight {
    pub patch: Patch,
    pub lane: Lane,
    pub stamp: u32,
    pub request: Request,
    pub is_to_host: bool,
    /// Whether it brings the host other values than it had.
    pub changes_host: bool,
}

impl Flight {
    /// The first of these addresses that it moves.
    pub fn first_of(&self, range: &Range<usize>) -> Option<usize> {
        let Patch { host, width, pitch, .. } = self.patch;
        let start = range.start.max(host);
        let into_row = (start - host) % pitch.max(1);
        let first = if into_row < width { start } else { start - into_row + pitch };
        (first < range.end.min(self.patch.host_range().end)).then_some(first)
    }
}

#[derive(Default)]
pub struct Host {
    /// By device and start: the end of each link, and its block. A device's never overlap.
    pub links: Vec<BTreeMap<usize, (usize, usize)>>,
    pub flights: Vec<Flight>,
    pub objects: Objects,
    /// The functions that have probes.
    pub seen_into: FxHashSet<usize>,
    /// Blocks whose host memory a library has had since the last launch, with that call.
    pub escaped: BTreeMap<usize, u16>,
    /// Remnants that new mappings have replaced, whose uploads may still follow.
    pub predecessors: Vec<usize>,
}

impl Checker {
    /// The blocks that have copies of some of these addresses, each with its link.
    pub(super) fn linked(&self, range: &Range<usize>) -> SmallVec<[(usize, Link); 2]> {
        let overlapping = self.host.links.iter().flat_map(|links| {
            links.range(..range.end).rev().take_while(|(_, (end, _))| *end > range.start)
        });
        let link = |(start, (_, number)): (&usize, &(usize, usize))| {
            let links = &self.memory.blocks[*number].links;
            Some((*number, links.iter().find(|link| link.host.start == *start)?.clone()))
        };
        overlapping.filter_map(link).collect()
    }

    /// Remembers the quiet range around an address, if there is one.
    pub(super) fn find_quiet(&self, probe: Probe, address: usize, writes: bool) -> Option<()> {
        let (mut start, mut end, mut is_quiet_for_writes) = (0, usize::MAX, true);
        let mut keep_out = |range: Range<usize>, allows_reads: bool| {
            if range.end <= address {
                start = start.max(range.end);
            } else if address < range.start {
                end = end.min(range.start);
            } else if allows_reads && !writes {
                (start, end) = (start.max(range.start), end.min(range.end));
                is_quiet_for_writes = false;
            } else {
                return None;
            }
            Some(())
        };
        for links in &self.host.links {
            let around = [links.range(..=address).next_back(), links.range(address + 1..).next()];
            for (start, (end, number)) in around.into_iter().flatten() {
                keep_out(*start..*end, !self.memory.blocks[*number].outdates_host)?;
            }
        }
        let flights = self.host.flights.iter().map(|it| (it.patch.host_range(), !it.changes_host));
        let chunks = self.memory.chunks.iter().map(|chunk| (chunk.clone(), false));
        flights
            .chain(chunks)
            .try_for_each(|(range, allows_reads)| keep_out(range, allows_reads))?;
        quiet::remember(probe, start..end, is_quiet_for_writes);
        Some(())
    }

    pub(super) fn host_accesses(&mut self, access: Access, writes: bool) {
        let Access { probe, address, bytes, .. } = access;
        let (range, subject) =
            (address..address.saturating_add(bytes), Subject::of(access, writes, false));
        if range.is_empty() || address == usize::MAX {
            return;
        }
        let is_disturbed = |flight: &&Flight| match writes {
            true => flight.is_to_host || !access.is_silent(),
            false => flight.changes_host,
        };
        let mut flights = self
            .host
            .flights
            .iter()
            .filter(|it| it.first_of(&range).is_some())
            .filter(is_disturbed);
        if let Some(flight) = flights.next().copied() {
            self.report(subject, 0, Finding::InFlight(flight));
            if !writes {
                return;
            }
        } else if let Some(number) =
            self.memory.near(address).filter(|_| self.memory.is_device_address(address))
        {
            self.report(subject, number, Finding::DeviceMemory);
        } else if let Some(number) = self.memory.near(address) {
            self.host_shares(subject, number, writes);
        }
        let linked = self.linked(&range);
        if linked.iter().all(|(number, _)| !writes && !self.memory.blocks[*number].outdates_host) {
            self.find_quiet(probe, address, writes);
        }
        for (number, link) in linked {
            if writes {
                let origin = self.touch(probe).origin;
                self.memory.blocks[number].host_writes(&link, &range, origin, access.is_silent());
            } else if let Some((address, finding)) = self.outdated(probe, number, &link, &range) {
                self.report(Subject { address, ..subject }, number, finding);
            }
        }
    }

    /// The first of these addresses whose value is not the program's latest, and why.
    fn outdated(
        &mut self,
        probe: Probe,
        number: usize,
        link: &Link,
        range: &Range<usize>,
    ) -> Option<(usize, Finding)> {
        let (block, offsets) = (&self.memory.blocks[number], link.in_block(range));
        let mut cells = block.shadow.view(offsets.clone());
        if !block.outdates_host || link.is_gone {
            return None;
        }
        // Padding is never set, and a copy of a whole array need not be used whole.
        let is_garbage = !probe.has(PARTLY_USED)
            && (!probe.is_range() || probe.is_event())
            && cells.clone().all(|(_, cell)| cell.state == State::Garbage);
        let (offset, finding) = cells.find_map(|(bytes, cell)| {
            let bytes = bytes.start.max(offsets.start)..bytes.end.min(offsets.end);
            let finding = match cell.state {
                _ if cell.since() <= block.escaped => return None,
                State::DeviceNewer
                    if block.kind == Kind::Remnant
                        || (block.differs(&bytes) && !self.memory.holds_pointer(block, &bytes)) =>
                {
                    Finding::HostOutdated(cell.written)
                }
                State::Lost => Finding::Lost(cell.written),
                State::Overwritten => Finding::Overwritten { write: cell.written, copy: cell.read },
                State::Reset | State::Reverted => block.undone_at(bytes.start, cell.written),
                State::Garbage if is_garbage => Finding::Garbage(cell.read),
                _ => return None,
            };
            Some((bytes.start, finding))
        })?;
        drop(cells);
        let around = offset.saturating_sub(SEALED_NEIGHBOURS).max(link.offset)
            ..(offset + SEALED_NEIGHBOURS).min(link.offsets().end);
        if !self.findings.has_been_made_at(probe) && !block.is_sealed(link, around) {
            self.memory.blocks[number].escaped = self.order.now;
            return None;
        }
        Some((link.on_host(&(offset..offset)).start, finding))
    }
}

impl Cell {
    /// When the host's value went out of date.
    pub fn since(&self) -> u32 {
        let Touch { stamp, .. } = self.written;
        if self.state == State::DeviceNewer { stamp } else { stamp.max(self.read.stamp) }
    }
}

impl Block {
    /// Whether no code without probes seems to have changed the host's outdated values.
    pub(super) fn is_sealed(&self, link: &Link, offsets: Range<usize>) -> bool {
        self.shadow.view(offsets).all(|(bytes, cell)| {
            cell.state.is_good_on_host()
                || cell.seal == 0
                || cell.seal == shadow::seal(link.on_host(&bytes))
        })
    }

    pub(super) fn host_writes(
        &mut self,
        link: &Link,
        range: &Range<usize>,
        origin: u16,
        is_silent: bool,
    ) {
        if link.is_gone {
            self.links
                .iter_mut()
                .filter(|it| it.host == link.host)
                .for_each(|it| (it.is_gone, it.freed) = (false, None));
        }
        self.is_clean = false;
        let is_remnant = self.kind == Kind::Remnant;
        let next = |state| match state {
            _ if is_remnant => State::Same,
            State::Same if is_silent => State::Same,
            State::Unset | State::Garbage => State::Unset,
            State::Attached => State::Attached,
            State::DeviceNewer | State::Apart | State::Crossed => State::Crossed,
            State::Same
            | State::HostNewer
            | State::Overwritten
            | State::Reset
            | State::Lost
            | State::Reverted => State::HostNewer,
        };
        let old = self.shadow.uniform.state;
        if !self.shadow.is_uniform() || next(old) != old {
            self.shadow.change(link.in_block(range), |cell| {
                cell.state = next(cell.state);
                if matches!(cell.state, State::HostNewer | State::Crossed) {
                    cell.written.origin = origin;
                }
            });
        }
    }
}

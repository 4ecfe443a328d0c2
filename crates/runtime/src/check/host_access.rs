//! The host's accesses, and what code with no probes may have done.
//!
//! Most of them touch nothing that the checker watches. Each thread remembers such quiet ranges,
//! and asks for the checker's lock only outside them.

use super::entry::Probe;
use super::finding::{Finding, Subject};
use super::kernel::Access;
use super::memory::{Block, Kind, Link};
use super::order::Lane;
use super::shadow::{self, Cell, State, Touch};
use super::{Actor, Checker, Origin, Request, system};
use crate::devices::backend::Patch;
use crate::host;
use gangway_abi::check::Event;
use gangway_abi::check::probe_flags::PARTLY_USED;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const QUIET_RANGES: usize = 128;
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
    pub links: [BTreeMap<usize, (usize, usize)>; crate::devices::emulator::DEVICES],
    pub flights: Vec<Flight>,
    /// The functions that have probes.
    pub seen_into: FxHashSet<usize>,
    /// Blocks whose host memory a library has had since the last launch, with that call.
    pub escaped: BTreeMap<usize, u16>,
    /// Remnants that new mappings have replaced, whose uploads may still follow.
    pub predecessors: Vec<usize>,
}

/// Counts the changes that can make a quiet range watched. It stays even, and starts as no tag does.
static EPOCH: AtomicUsize = AtomicUsize::new(2);

thread_local! {
    /// Each is a start, an end, and the epoch plus one if it is quiet for writes too.
    static QUIET: [std::cell::Cell<[usize; 3]>; QUIET_RANGES] =
        const { [const { std::cell::Cell::new([0; 3]) }; QUIET_RANGES] };
}

pub fn invalidate() {
    EPOCH.fetch_add(2, Relaxed);
}

fn position(probe: Probe) -> usize {
    probe.key() / size_of::<gangway_abi::check::Probe>() % QUIET_RANGES
}

#[inline]
pub fn is_quiet(probe: Probe, address: usize, bytes: usize, writes: bool) -> bool {
    let [start, end, tag] = QUIET.with(|all| all[position(probe)].get());
    start <= address
        && address.saturating_add(bytes) <= end
        && tag | usize::from(!writes) == EPOCH.load(Relaxed) + 1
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
    fn find_quiet(&self, probe: Probe, address: usize, writes: bool) -> Option<()> {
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
        let tag = EPOCH.load(Relaxed) + usize::from(is_quiet_for_writes);
        QUIET.with(|all| all[position(probe)].set([start, end, tag]));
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
        } else if let Some(number) =
            self.memory.near(address).filter(|_| self.memory.is_device_address(address))
        {
            self.report(subject, number, Finding::DeviceMemory);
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
        let (block, offsets) = (&mut self.memory.blocks[number], link.in_block(range));
        let mut cells = block.shadow.view(offsets.clone());
        if !block.outdates_host || link.is_gone {
            return None;
        }
        // Padding is never set, and a copy of a whole array need not be used whole.
        let is_garbage = !probe.has(PARTLY_USED)
            && (!probe.is_range() || probe.is_array())
            && cells.clone().all(|(_, cell)| cell.state == State::Garbage);
        let (offset, finding) = cells.find_map(|(bytes, cell)| {
            let bytes = bytes.start.max(offsets.start)..bytes.end.min(offsets.end);
            let finding = match cell.state {
                _ if cell.since() <= block.escaped => return None,
                State::DeviceNewer if block.kind == Kind::Remnant || block.differs(&bytes) => {
                    Finding::HostOutdated(cell.written)
                }
                State::Lost => Finding::Lost(cell.written),
                State::Overwritten => Finding::Overwritten { write: cell.written, copy: cell.read },
                State::Garbage if is_garbage => Finding::Garbage(cell.read),
                _ => return None,
            };
            Some((bytes.start, finding))
        })?;
        drop(cells);
        let around = offset.saturating_sub(SEALED_NEIGHBOURS).max(link.offset)
            ..(offset + SEALED_NEIGHBOURS).min(link.offsets().end);
        if !self.findings.has_been_made_at(probe) && !block.is_sealed(link, around) {
            block.escaped = self.order.now;
            return None;
        }
        Some((link.on_host(&(offset..offset)).start, finding))
    }

    /// Some addresses belong to a new object, or to none.
    pub(super) fn renew(&mut self, probe: Probe, address: usize, bytes: usize) {
        let range = address..address.saturating_add(bytes);
        self.host.flights.retain(|flight| flight.first_of(&range).is_none());
        for (number, link) in self.linked(&range) {
            self.lose(number, &link);
        }
        self.find_quiet(probe, address, true);
    }

    pub(super) fn host_frees(&mut self, probe: Probe, address: usize) {
        let next = self.host.links.iter().filter_map(|links| links.range(address..).next());
        let starts: SmallVec<[_; 2]> = next.map(|(start, _)| *start).collect();
        for start in starts {
            for (number, link) in self.linked(&(start..start + 1)) {
                if link.base == address {
                    self.lose(number, &link);
                }
            }
        }
        self.renew(probe, address, 1);
    }

    fn lose(&mut self, number: usize, link: &Link) {
        let block = &mut self.memory.blocks[number];
        if block.kind == Kind::Remnant {
            return self.drop_remnant(number);
        }
        block.escaped = self.order.now;
        block.links.iter_mut().filter(|it| it.host == link.host).for_each(|it| it.is_gone = true);
    }

    /// `function` may write anything in the object at `address`.
    pub(super) fn escape(&mut self, probe: Probe, address: usize, function: usize) {
        if self.host.seen_into.contains(&function) || address == usize::MAX {
            return;
        }
        for (number, _) in self.linked(&(address..address + 1)) {
            self.memory.blocks[number].escaped = self.order.now;
            if self.memory.blocks[number].kind == Kind::Remnant {
                self.drop_remnant(number);
            } else {
                let origin = Origin { place: probe.place(), actor: Actor::Library };
                self.host.escaped.insert(number, self.origins.number(origin));
            }
        }
        self.find_quiet(probe, address, true);
    }

    /// Finds what libraries have changed on the host, by comparing it with the device's copy.
    pub(super) fn compare_escaped(&mut self) {
        for (number, origin) in std::mem::take(&mut self.host.escaped) {
            let block = &mut self.memory.blocks[number];
            let (start, is_unset) = (
                block.start,
                block.shadow.is_uniform() && block.shadow.uniform.state != State::Same,
            );
            for link in block.links.iter().filter(|link| !link.is_gone && !is_unset) {
                let differs = |bytes: &Range<usize>| {
                    let host = link.on_host(bytes);
                    !system::are_equal(host.start, start + bytes.start, host.len())
                };
                if differs(&link.offsets()) {
                    block.shadow.each(link.offsets(), |bytes, cell| {
                        if cell.state == State::Same && differs(&bytes) {
                            (cell.state, cell.written.origin) = (State::HostNewer, origin);
                        }
                    });
                }
            }
        }
    }

    /// Flang's library works on the array of a descriptor.
    pub(super) fn library_uses(&mut self, event: Event, probe: Probe, descriptor: usize) {
        let word = |index: usize| host::read_pointer(descriptor + 8 * index) as i64;
        let (base, bytes, rank) =
            (word(0), word(1).max(0), host::read(descriptor + 20, 1) as usize);
        let dimensions: Vec<_> =
            (0..rank).map(|at| [3, 4, 5].map(|part| word(part + 3 * at))).collect();
        if base == 0 || dimensions.iter().any(|[_, extent, _]| *extent <= 0) {
            return;
        }
        let reaches = dimensions.iter().map(|[_, extent, stride]| (extent - 1) * stride);
        let (below, above): (i64, i64) =
            (reaches.clone().map(|it| it.min(0)).sum(), reaches.map(|it| it.max(0)).sum());
        let span = (base + below) as usize..(base + above + bytes) as usize;
        if event == Event::RenewArray {
            return self.renew(probe, span.start, span.len());
        }
        let is_watched = |(number, _): &(usize, Link)| {
            event == Event::WriteArray || self.memory.blocks[*number].outdates_host
        };
        let is_in_flight = self.host.flights.iter().any(|it| it.first_of(&span).is_some());
        if !is_in_flight
            && !self.linked(&span).iter().any(is_watched)
            && !self.memory.is_device_address(span.start)
        {
            return;
        }
        let mut subscripts = vec![0; rank];
        for mut element in 0..dimensions.iter().map(|[_, extent, _]| extent).product() {
            let mut address = base;
            for ([lower, extent, stride], subscript) in dimensions.iter().zip(&mut subscripts) {
                (address, *subscript) =
                    (address + element % extent * stride, lower + element % extent);
                element /= extent;
            }
            let (address, subscripts) = (address as usize, subscripts.as_ptr() as usize);
            let access = Access { probe, address, bytes: bytes as usize, value: 0, subscripts };
            self.host_accesses(access, event == Event::WriteArray);
        }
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
                .for_each(|it| it.is_gone = false);
        }
        let is_remnant = self.kind == Kind::Remnant;
        let next = |state| match state {
            _ if is_remnant => State::Same,
            State::Same if is_silent => State::Same,
            State::Unset | State::Garbage => State::Unset,
            State::Attached => State::Attached,
            State::DeviceNewer | State::Apart | State::Crossed => State::Crossed,
            State::Same | State::HostNewer | State::Overwritten | State::Lost => State::HostNewer,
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

//! The runtime's copies: whether their memory is there, and whether they race with other work.

use super::finding::{Finding, Subject};
use super::host_access::Flight;
use super::memory::Kind;
use super::order::Lane;
use super::quiet;
use super::shadow::{State, Touch};
use super::{Actor, Checker, Origin, REQUEST, checker, is_on, system};
use crate::devices::backend::Patch;
use crate::devices::{DeviceId, Direction};
use crate::error::Place;
use crate::host::POINTER_BYTES;
use crate::queue::Queue;
use std::ops::Range;

/// The oldest is taken to have ended, which bounds the cost of a host access.
const MOST_FLIGHTS: usize = 256;

thread_local! {
    static IS_UNSEEN: std::cell::Cell<bool> = const { std::cell::Cell::new(false) };
}

/// Makes copies that are the runtime's own business, or that the checker has been told of.
pub fn unseen<T>(work: impl FnOnce() -> T) -> T {
    let before = IS_UNSEEN.replace(true);
    let result = work();
    IS_UNSEEN.set(before);
    result
}

pub fn is_seen() -> bool {
    is_on() && !IS_UNSEEN.get()
}

/// Comes before the copy. Returns whether that stays within the device's memory.
pub fn transferring(id: DeviceId, queue: Queue, direction: Direction, patch: Patch) -> bool {
    !is_seen() || checker().transfer(Lane { device: id.number, queue }, direction, patch)
}

/// The pointer at a device address has been attached or detached.
pub fn attached(pointer: usize) {
    change(pointer, POINTER_BYTES, State::Attached);
}

/// A clause has filled a new copy with zeros.
pub fn zeroed(start: usize, bytes: usize) {
    change(start, bytes, State::Apart);
}

/// A variable under `declare` has its initial value, which the host may have changed since.
pub fn declared(start: usize, bytes: usize, place: Place) {
    if let Some(number) = change(start, bytes, State::Same) {
        let mut checker = checker();
        checker.host.escaped.insert(number, 0);
        let block = &mut checker.memory.blocks[number];
        block.made.place = place;
        block.links.iter_mut().for_each(|link| link.request.place = place);
    }
}

fn change(start: usize, bytes: usize, state: State) -> Option<usize> {
    let mut checker = is_on().then(checker)?;
    let number = checker.memory.near(start)?;
    let block = &mut checker.memory.blocks[number];
    block.shadow.change(block.offsets(start, bytes)?, |cell| cell.state = state);
    Some(number)
}

/// A queue's next kernel leaves a result in the host's variable.
pub fn result_queued(id: DeviceId, queue: Queue, host: usize, bytes: usize) {
    if is_on() && queue.is_async() {
        let (mut checker, lane) = (checker(), Lane { device: id.number, queue });
        checker.begin(lane);
        checker.take_off(lane, Patch::whole(host, 0, bytes), true, true);
        checker.order.end(REQUEST.get().place);
    }
}

impl Checker {
    /// As a kernel's accesses are located.
    pub(super) fn locate_range(&mut self, subject: Subject) -> Option<(usize, Range<usize>)> {
        let Some(number) = self.memory.near(subject.address) else {
            self.report(subject, 0, Finding::HostMemory);
            return None;
        };
        let offsets = self.memory.blocks[number].offsets(subject.address, subject.bytes);
        if offsets.is_none() {
            self.report(subject, number, Finding::Outside);
        }
        Some((number, offsets?))
    }

    /// CUDA's routines check the addresses of variables, and of the host's memory, themselves.
    fn is_cudas_own(&self, address: usize) -> bool {
        self.streams.is_used && self.memory.near(address).is_none()
    }

    /// Reports work of another queue that may still be using these offsets.
    pub(super) fn check_rivals(
        &mut self,
        subject: Subject,
        number: usize,
        offsets: Range<usize>,
        writes: bool,
    ) {
        let (block, order) = (&self.memory.blocks[number], &self.order);
        let found = block.shadow.view(offsets).take_while(|_| order.has_rivals()).find_map(
            |(bytes, cell)| {
                let race = |other: Touch, has_written| {
                    let conflict = order.conflict(other.stamp)?;
                    Some((
                        block.start + bytes.start,
                        Finding::Race { conflict, other, has_written },
                    ))
                };
                race(cell.written, true).or_else(|| race(cell.read, false).filter(|_| writes))
            },
        );
        if let Some((address, finding)) = found {
            self.report(Subject { address, ..subject }, number, finding);
        }
    }

    fn transfer_touch(&mut self) -> Touch {
        let origin = Origin { place: REQUEST.get().place, actor: Actor::Transfer };
        Touch { stamp: self.order.now, origin: self.origins.number(origin) }
    }

    fn take_off(&mut self, lane: Lane, patch: Patch, is_to_host: bool, mut changes_host: bool) {
        let is_repeated = |old: &Flight| {
            let is_same = (old.lane, old.is_to_host) == (lane, is_to_host)
                && Patch { device: patch.device, ..old.patch } == patch;
            changes_host |= is_same && old.changes_host;
            is_same
        };
        let flights = &mut self.host.flights;
        if let Some(position) = flights.iter().position(is_repeated) {
            flights.remove(position);
        } else if flights.len() == MOST_FLIGHTS {
            flights.remove(0);
        }
        let (stamp, request) = (self.order.now, REQUEST.get());
        flights.push(Flight { patch, lane, stamp, request, is_to_host, changes_host });
        quiet::invalidate();
    }

    /// Whether all the host's side of a copy is there. `start` is its offset in the block.
    fn has_host_memory(
        &mut self,
        number: usize,
        start: usize,
        patch: Patch,
        subject: Subject,
    ) -> bool {
        match self.memory.blocks[number].link_at(start).map(|link| link.freed) {
            None => self.is_within_object(&patch.host_range(), patch.host, subject.verb),
            Some(None) => true,
            Some(Some(freed)) => {
                self.report(subject, number, Finding::HostFreed(freed));
                false
            }
        }
    }

    fn transfer(&mut self, lane: Lane, direction: Direction, patch: Patch) -> bool {
        let is_to_host = direction == Direction::ToHost;
        let verb = if is_to_host { "copies back" } else { "copies in" };
        let subject = Subject::routine(patch.device, patch.host_range().len(), verb);
        if subject.bytes == 0 || self.is_cudas_own(patch.device) {
            self.order_streams(lane);
            return true;
        }
        let Some((number, span)) = self.locate_range(subject) else { return false };
        // An upload that only overruns its array goes ahead, or what follows would be reported too.
        let is_mapped = self.memory.blocks[number].link_at(span.start).is_some();
        if !self.has_host_memory(number, span.start, patch, subject) && (is_to_host || is_mapped) {
            return false;
        }
        self.begin(lane);
        let differs = |row: Patch| !system::are_equal(row.host, row.device, row.width);
        let is_rival = |flight: &&Flight| {
            (flight.changes_host || (is_to_host && patch.each_row().any(differs)))
                && !self.order.follows(lane, flight.lane, flight.stamp)
        };
        let meets =
            |it: &&Flight| patch.each_row().any(|row| it.first_of(&row.host_range()).is_some());
        if let Some(flight) = self.host.flights.iter().filter(meets).find(is_rival).copied() {
            self.report(subject, number, Finding::InFlight(flight));
        }
        // A construct's own copy is taken before its directive returns, and so is what CUDA copies.
        if lane.queue.is_async()
            && lane.queue.stream_number().is_none()
            && self.memory.blocks[number].kind != Kind::Private
        {
            self.take_off(lane, patch, is_to_host, is_to_host && patch.each_row().any(differs));
        }
        let touch = self.transfer_touch();
        for row in patch.each_row() {
            let start = span.start + (row.device - patch.device);
            let offsets = start..start + row.width;
            self.check_rivals(subject, number, offsets.clone(), !is_to_host);
            let block = &mut self.memory.blocks[number];
            let link =
                block.link_at(start).filter(|it| it.on_host(&offsets) == row.host_range()).cloned();
            let is_unlinked = link.is_none();
            match (link, direction) {
                (Some(link), Direction::ToDevice) => {
                    block.upload(&link, offsets, touch);
                    self.inherit(number, &link, &row.host_range());
                }
                (Some(link), Direction::ToHost) => block.download(&link, offsets, touch),
                (None, Direction::ToDevice) => block.fill(offsets, touch),
                (None, Direction::ToHost) => block.shadow.change(offsets, |cell| cell.read = touch),
            }
            for (other, link) in self.linked(&row.host_range()) {
                let (block, offsets) =
                    (&mut self.memory.blocks[other], link.in_block(&row.host_range()));
                if is_to_host && (other != number || offsets.start != start) {
                    block.host_writes(&link, &row.host_range(), touch.origin, false);
                } else if !is_to_host && block.device != lane.device {
                    // The host's change was meant for this device, and not for that one.
                    block.shadow.change(offsets, |cell| {
                        if matches!(cell.state, State::HostNewer | State::Crossed) {
                            cell.state = State::Apart;
                        }
                    });
                }
            }
            if is_to_host && is_unlinked {
                self.note_garbage(number, row, touch);
            }
        }
        self.order.end(REQUEST.get().place);
        true
    }

    /// A copy within the device, or with no source, of zeros. Returns as [`transferring`] does.
    pub(super) fn copy(
        &mut self,
        lane: Lane,
        to: usize,
        from: Option<usize>,
        bytes: usize,
    ) -> bool {
        let source = from.map(|from| (Subject::routine(from, bytes, "copies from"), false));
        let target =
            (Subject::routine(to, bytes, if from.is_some() { "copies to" } else { "sets" }), true);
        self.begin(lane);
        let touch = self.transfer_touch();
        let is_inside =
            source.into_iter().chain([target]).filter(|_| bytes > 0).all(|(subject, writes)| {
                if self.is_cudas_own(subject.address) {
                    return true;
                }
                let Some((number, offsets)) = self.locate_range(subject) else { return false };
                self.check_rivals(subject, number, offsets.clone(), writes);
                let block = &mut self.memory.blocks[number];
                match writes {
                    true => block.fill(offsets, touch),
                    false => block.shadow.change(offsets, |cell| cell.read = touch),
                }
                true
            });
        self.order.end(REQUEST.get().place);
        is_inside
    }
}

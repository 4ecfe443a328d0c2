//! What code with no probes does with the program's memory: it allocates, frees, and may write.

use super::entry::{self, Probe};
use super::kernel::Access;
use super::memory::{Kind, Link};
use super::shadow::{self, State};
use super::{Actor, Checker, Origin, system};
use crate::error::Place;
use crate::host;
use gangway_abi::check::Event;
use smallvec::SmallVec;
use std::ops::Range;

impl Checker {
    /// Some addresses belong to a new object, or to none.
    pub(super) fn renew(&mut self, probe: Probe, address: usize, bytes: usize) {
        let range = address..address.saturating_add(bytes);
        self.host.flights.retain(|flight| flight.first_of(&range).is_none());
        for (number, link) in self.linked(&range) {
            self.lose(number, &link, None);
        }
        self.find_quiet(probe, address, true);
    }

    pub(super) fn host_allocates(&mut self, probe: Probe, address: usize, bytes: usize) {
        self.renew(probe, address, bytes);
        self.host.objects.add(probe, address..address.saturating_add(bytes), true);
    }

    /// `bytes` is zero if the object's size is not known here.
    pub(super) fn host_frees(&mut self, probe: Probe, address: usize, bytes: usize) {
        self.host.objects.remove(address);
        self.renew(probe, address, bytes.max(1));
        let next = self.host.links.iter().filter_map(|links| links.range(address..).next());
        let starts: SmallVec<[_; 2]> = next.map(|(start, _)| *start).collect();
        for start in starts {
            for (number, link) in self.linked(&(start..start + 1)) {
                if link.base == address {
                    self.lose(
                        number,
                        &link,
                        Some(probe.place()).filter(|it| *it != Place::Nowhere),
                    );
                }
            }
        }
    }

    fn lose(&mut self, number: usize, link: &Link, freed: Option<Place>) {
        let block = &mut self.memory.blocks[number];
        if block.kind == Kind::Remnant {
            return self.drop_remnant(number);
        }
        block.escaped = self.order.now;
        block
            .links
            .iter_mut()
            .filter(|it| it.host == link.host)
            .for_each(|it| (it.is_gone, it.freed) = (true, freed));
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

    /// A library reads some bytes; with `usize::MAX`, a string or one element. They may be the device's.
    pub(super) fn show(&mut self, probe: Probe, address: usize, bytes: usize) {
        let first = if bytes == usize::MAX { 1 } else { bytes };
        for (number, link) in self.linked(&(address..address.saturating_add(first))) {
            let (start, address) = (address, address.max(link.host.start));
            let is_end = |at: &usize| host::read(*at, 1) == 0;
            let end = match bytes {
                _ if link.is_gone => continue,
                usize::MAX => {
                    (address..link.host.end).find(is_end).map_or(link.host.end, |end| end + 1)
                }
                _ => start.saturating_add(bytes).min(link.host.end),
            };
            let element = 1 << self.memory.blocks[number].shadow.shift;
            let bytes = (end - address).next_multiple_of(element).min(link.host.end - address);
            self.host_accesses(Access { probe, address, bytes, value: 0, subscripts: 0 }, false);
        }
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
                    block.is_clean = false;
                    block.shadow.each(link.offsets(), |bytes, cell| {
                        let is_unsealed =
                            || ![0, shadow::seal(link.on_host(&bytes))].contains(&cell.seal);
                        let state = match cell.state {
                            State::Same => State::HostNewer,
                            State::DeviceNewer if is_unsealed() => State::Crossed,
                            _ => return,
                        };
                        if differs(&bytes) {
                            (cell.state, cell.written.origin) = (state, origin);
                        }
                    });
                }
            }
        }
    }

    /// Flang's library works on the array of a descriptor.
    pub(super) fn library_uses(&mut self, event: Event, probe: Probe, descriptor: usize) {
        if descriptor == 0 {
            return;
        }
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
        let is_on_device = entry::is_running();
        match event {
            Event::RenewArray => return self.host_frees(probe, span.start, span.len()),
            Event::AllocateArray => return self.host_allocates(probe, span.start, span.len()),
            _ => {}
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
            match (is_on_device, event == Event::WriteArray) {
                (true, true) => self.device_writes(access),
                (true, false) => self.device_reads(access),
                (false, writes) => self.host_accesses(access, writes),
            }
        }
    }
}

//! A kernel's launch, and what it reports beside its accesses.

use super::entry::{Probe, Slot};
use super::memory::Kind;
use super::order::Lane;
use super::shadow::Touch;
use super::threads::Threads;
use super::{Actor, Checker, Origin, Request, entry};
use crate::error::Place;
use crate::host;
use gangway_abi::check::Event;
use gangway_abi::check::probe_flags::*;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

#[derive(Clone, Copy)]
pub struct Access {
    pub probe: Probe,
    pub address: usize,
    pub bytes: usize,
    pub value: u64,
    /// The address of its subscripts.
    pub subscripts: usize,
}

impl Access {
    /// Whether it stores the value that is there already.
    pub fn is_silent(&self) -> bool {
        self.probe.has(HAS_VALUE) && host::read(self.address, self.bytes) == self.value
    }
}

/// The kernel that is running, or that ran last.
#[derive(Default)]
pub struct Launch {
    pub place: Option<Place>,
    /// Its `Kernel` probe's, once that has been reached.
    pub flags: Option<u32>,
    pub threads: Threads,
    pub is_async: bool,
    /// Frames below this address are the kernel's.
    pub stack_top: usize,
    /// The blocks that it has written or reduced.
    pub changed: Vec<usize>,
    /// The probes whose windows it has opened.
    pub windows: Vec<Probe>,
    /// A library may have given it memory that the checker knows nothing of.
    pub has_called_library: bool,
    /// The ends of what kernels got from `malloc`, by their starts.
    pub heap: BTreeMap<usize, usize>,
    /// The last value that each store has given a scalar whose changes the host does not get.
    pub scalars: Vec<(Probe, Touch, u64)>,
    pub constants: Vec<(Range<usize>, bool)>,
}

impl Checker {
    pub(super) fn launch(&mut self, lane: Lane, place: Place, kernel: impl FnOnce()) {
        self.compare_escaped();
        self.forget_predecessors();
        self.begin(lane);
        let launch = &mut self.launch;
        (launch.place, launch.flags, launch.is_async) = (Some(place), None, self.order.is_async());
        launch.scalars.clear();
        launch.stack_top = &raw const place as usize;
        entry::run_kernel(self, || run_below(kernel));
        self.launch.threads.is_fenced = false;
        self.order.end(place);
        self.launch.has_called_library = false;
        self.launch.windows.drain(..).for_each(Probe::close);
        for number in self.launch.changed.drain(..) {
            let block = &mut self.memory.blocks[number];
            (block.reduced, block.is_written) = (0..0, false);
        }
    }

    pub(super) fn begin(&mut self, lane: Lane) {
        self.keep_clock_going();
        self.order_streams(lane);
        self.order_tasks(lane);
        self.order.begin(lane);
    }

    #[inline]
    pub(super) fn keep_clock_going(&mut self) {
        if self.order.is_running_out() {
            self.restart_clock();
        }
    }

    #[cold]
    fn restart_clock(&mut self) {
        self.order.restart();
        self.host.flights.clear();
        for block in &mut self.memory.blocks {
            (block.born, block.escaped) = (0, 0);
            block.shadow.all().for_each(|cell| (cell.written.stamp, cell.read.stamp) = (0, 0));
        }
    }

    #[inline]
    pub(super) fn touch(&mut self, probe: Probe) -> Touch {
        let origin = match probe.slot(Slot::Origin).load(Relaxed) {
            0 => self.number_origin(probe),
            known => known as u16,
        };
        Touch { stamp: self.order.now, origin }
    }

    #[cold]
    fn number_origin(&mut self, probe: Probe) -> u16 {
        let actor = if probe.has(ATOMIC) { Actor::Atomic } else { Actor::Plain };
        let number = self.origins.number(Origin { place: self.place_of(probe), actor });
        // The high bit tells an unknown origin from none yet.
        if entry::is_running() || !probe.has(IN_LIBRARY) {
            probe.slot(Slot::Origin).store(u32::from(number) | 1 << 31, Relaxed);
        }
        number
    }

    /// Code that the compiler added to a kernel counts as the directive's.
    pub(super) fn place_of(&self, probe: Probe) -> Place {
        match probe.place() {
            Place::Nowhere if entry::is_running() => self.launch.place.unwrap_or(Place::Nowhere),
            place => place,
        }
    }

    pub(super) fn kernel_event(
        &mut self,
        event: Event,
        probe: Probe,
        address: usize,
        value: usize,
    ) -> usize {
        match event {
            Event::Kernel => self.launch.flags = Some(probe.flags()),
            Event::Enter => self.order.enter(probe.key(), probe.place(), probe.flags()),
            Event::Iterate => {
                self.keep_clock_going();
                self.order.iterate();
            }
            Event::Leave => self.order.leave(Probe::at(address).key()),
            Event::Local => return self.local(probe, value),
            Event::Reduce => self.reduce(address, value),
            Event::Change => {
                let touch = self.touch(probe);
                let stamp = self.order.tick();
                self.launch.scalars.retain(|(other, ..)| other.key() != probe.key());
                self.launch.scalars.push((probe, Touch { stamp, ..touch }, value as u64));
            }
            Event::Renew | Event::Allocate => {
                self.launch.heap.insert(address, address.saturating_add(value));
            }
            Event::Free => _ = self.launch.heap.remove(&address),
            Event::Escape => {
                self.launch.has_called_library = true;
                if let Some(number) = self.memory.near(address) {
                    self.memory.blocks[number].flags |= INITIALISED;
                }
            }
            Event::ReadArray | Event::WriteArray => {
                self.launch.has_called_library = true;
                self.library_uses(event, probe, address);
            }
            _ => return self.thread_event(event, probe, address, value),
        }
        0
    }

    fn reduce(&mut self, address: usize, bytes: usize) {
        let Some(number) = self.memory.near(address) else { return };
        let block = &mut self.memory.blocks[number];
        let (start, old) = (address.saturating_sub(block.start), block.reduced.clone());
        block.reduced = start..start + bytes.max(1);
        if old.is_empty() {
            self.launch.changed.push(number);
        } else {
            block.reduced = old.start.min(start)..old.end.max(block.reduced.end);
        }
    }

    /// The block that a probe keeps, which is new if the size is.
    pub(super) fn own_block(&mut self, probe: Probe, kind: Kind, bytes: usize) -> usize {
        let mut number = probe.slot(Slot::Block).load(Relaxed) as usize;
        if number == 0 || self.memory.blocks[number].bytes != bytes {
            let made = Request { place: self.place_of(probe), name: probe.name() };
            if number != 0 {
                self.memory.free(number, made.place);
            }
            number = self.memory.allocate(kind, bytes, made).unwrap_or_else(|| {
                fail!(made.place, "out of memory for '{}'", made.name);
            });
            self.memory.blocks[number].flags = probe.flags();
            probe.slot(Slot::Block).store(number as u32, Relaxed);
        }
        number
    }

    fn local(&mut self, probe: Probe, bytes: usize) -> usize {
        let number = self.own_block(probe, Kind::Local, bytes);
        self.keep_clock_going();
        let block = &mut self.memory.blocks[number];
        block.born = self.order.tick();
        block.start
    }
}

/// Keeps the kernel's frames apart from its caller's.
#[inline(never)]
fn run_below(kernel: impl FnOnce()) {
    kernel();
}

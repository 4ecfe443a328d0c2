//! The checker as a device. Work runs when it is queued, and waits only tell [`super::order`].
#![allow(unsafe_code)]

use super::memory::Kind;
use super::order::Lane;
use super::transfer::{is_seen, transferring};
use super::{REQUEST, checker};
use crate::devices::backend::{Backend, Marker, Patch, Space};
use crate::devices::cpu::running::{self, Region};

use crate::devices::geometry::{Card, Geometry, Occupancy};
use crate::devices::{Call, DeviceId, Direction};
use crate::error::Place;
use crate::host;
use crate::queue::Queue;
use gangway_abi::{DeviceKind, Kernel, Product, ThreadIds};

pub struct Device {
    id: DeviceId,
    /// Moves the bytes, and says what the card is like.
    emulator: Box<dyn Backend>,
}

impl Device {
    pub fn new(id: DeviceId, emulator: Box<dyn Backend>) -> Self {
        Self { id, emulator }
    }

    fn lane(&self, queue: Queue) -> Lane {
        Lane { device: self.id.number, queue }
    }
}

impl Backend for Device {
    fn card(&self) -> Card {
        self.emulator.card()
    }

    fn allocate(&self, space: Space, bytes: usize) -> Option<usize> {
        let kind = if space == Space::Pinned { Kind::Pinned } else { Kind::Allocated };
        let has_room = bytes <= self.free_memory();
        let memory = &mut checker().memory;
        let number = has_room.then(|| memory.allocate(kind, bytes, REQUEST.get()))??;
        memory.blocks[number].device = self.id.number;
        Some(memory.blocks[number].start)
    }

    fn free(&self, _space: Space, start: usize) {
        checker().release(start);
    }

    fn free_memory(&self) -> usize {
        self.card().memory.saturating_sub(checker().memory.bytes_in_use)
    }

    fn prepare(&self, start: usize, bytes: usize) {
        self.emulator.prepare(start, bytes);
    }

    fn transfer(&self, queue: Queue, direction: Direction, patch: Patch) {
        if transferring(self.id, queue, direction, patch) {
            self.emulator.transfer(Queue::SYNC, direction, patch);
        }
    }

    fn copy(&self, queue: Queue, to: usize, from: usize, bytes: usize) {
        if !is_seen() || checker().copy(self.lane(queue), to, Some(from), bytes) {
            host::copy(to, from, bytes);
        }
    }

    fn zero(&self, queue: Queue, start: usize, bytes: usize) {
        if !is_seen() || checker().copy(self.lane(queue), start, None, bytes) {
            host::fill(start, 0, bytes);
        }
    }

    fn occupancy(&self, kernel: &Kernel) -> Occupancy {
        self.emulator.occupancy(kernel)
    }

    fn launch(&self, queue: Queue, call: &Call, _geometry: Geometry) {
        let is_whole = call.kernel.layout == gangway_abi::Layout::Single as u32;
        let Some(entry) = call.kernel.emulator.filter(|_| is_whole) else {
            fail!(call.place(), "this region was built without --check, and other files with it");
        };
        let (one, shared) = ([1; 3], std::ptr::null_mut());
        let ids =
            ThreadIds { thread: [0; 3], block: [0; 3], block_size: one, grid_size: one, shared };
        let _running = running::enter(Region::new(call.kernel, DeviceKind::Emulator));
        // SAFETY: the compiler made this entry for these arguments.
        let kernel = || unsafe { entry(call.arguments.as_ptr(), &ids) };
        checker().launch(self.lane(queue), call.place(), kernel);
    }

    fn is_worth_multiplying(&self, _product: &Product) -> bool {
        false
    }

    fn multiply(&self, queue: Queue, product: &Product, result: usize, place: Place) {
        self.emulator.multiply(queue, product, result, place);
    }

    fn wait(&self, queue: Option<Queue>) {
        if !is_seen() {
            return;
        }
        let mut checker = checker();
        let ended = checker.order.wait(self.id.number, queue);
        checker.host.flights.retain(|flight| {
            !ended.iter().any(|(lane, stamp)| flight.lane == *lane && flight.stamp <= *stamp)
        });
    }

    fn is_idle(&self, queue: Option<Queue>) -> bool {
        self.wait(queue);
        true
    }

    fn join(&self, waiter: Queue, awaited: Option<Queue>) {
        checker().order.join(self.lane(waiter), self.id.number, awaited);
    }

    fn mark(&self, _queue: Queue) -> Marker {
        Marker(0)
    }

    fn has_passed(&self, _queue: Queue, _marker: &Marker) -> bool {
        true
    }

    fn quiesce(&self) {}
}

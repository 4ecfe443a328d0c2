//! The checker as a device. Work runs when it is queued, and waits only tell [`super::order`].
#![allow(unsafe_code)]

use super::memory::Kind;
use super::order::Lane;
use super::transfer::{is_seen, transferring};
use super::{Checker, REQUEST, checker};
use crate::devices::backend::{Backend, Marker, Native, Patch, Space};
use crate::devices::cpu::running::{self, Region};
use crate::devices::cuda::Cuda;
use crate::devices::emulator::Emulator;
use crate::devices::geometry::{Card, Geometry, Occupancy};
use crate::devices::{Call, DeviceId, Direction};
use crate::error::Place;
use crate::queue::Queue;
use crate::{host, lock};
use gangway_abi::check::NOWAIT_QUEUES;
use gangway_abi::{DeviceKind, Kernel, Product, ThreadIds};
use rustc_hash::FxHashMap;
use std::sync::Mutex;

pub struct Device {
    id: DeviceId,
    /// Moves the bytes, and says what the card is like.
    pub(super) emulator: Box<Emulator>,
    /// The queues that the program gave another's stream.
    aliases: Mutex<FxHashMap<Queue, Queue>>,
}

impl Device {
    pub fn new(id: DeviceId, emulator: Box<Emulator>) -> Self {
        Self { id, emulator, aliases: Mutex::default() }
    }

    pub(super) fn lane(&self, queue: Queue) -> Lane {
        Lane {
            device: self.id.number,
            queue: lock(&self.aliases).get(&queue).copied().unwrap_or(queue),
        }
    }

    /// With `None`, all of the device's.
    fn names(&self, queue: Option<Queue>) -> impl Fn(&Lane) -> bool {
        let (device, named) = (self.id.number, queue.map(|queue| self.lane(queue)));
        move |lane| named.map_or(lane.device == device, |named| named == *lane)
    }
}

impl Checker {
    /// The host has waited for this work.
    pub(super) fn finish(&mut self, ended: &[(Lane, u32)]) {
        self.order.finish(ended);
        self.host.flights.retain(|flight| {
            !ended.iter().any(|(lane, stamp)| flight.lane == *lane && flight.stamp <= *stamp)
        });
    }
}

pub fn is_nowait(queue: Queue) -> bool {
    queue.number() >= NOWAIT_QUEUES && queue.stream_number().is_none()
}

fn refuse_unchecked(call: &Call) -> ! {
    fail!(call.place(), "this region was built without --check, and other files with it")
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
        if transferring(self.id, self.lane(queue).queue, direction, patch) {
            self.emulator.transfer(Queue::SYNC, direction, patch);
        }
        // CUDA makes the host wait for a copy to its ordinary memory.
        if direction == Direction::ToHost && queue.stream_number().is_some() {
            self.wait(Some(queue));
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
        let Some(entry) = call.kernel.emulator.filter(|_| is_whole) else { refuse_unchecked(call) };
        let (one, shared) = ([1; 3], std::ptr::null_mut());
        let ids =
            ThreadIds { thread: [0; 3], block: [0; 3], block_size: one, grid_size: one, shared };
        let _running = running::enter(Region::new(call.kernel, DeviceKind::Emulator));
        // SAFETY: the compiler made this entry for these arguments.
        let kernel = || unsafe { entry(call.arguments.as_ptr(), &ids) };
        let mut checker = checker();
        checker.launch(self.lane(queue), call.place(), kernel);
        if checker.launch.flags.is_none() {
            refuse_unchecked(call);
        }
    }

    fn is_worth_multiplying(&self, _product: &Product) -> bool {
        false
    }

    fn multiply(&self, queue: Queue, product: &Product, result: usize, place: Place) {
        self.emulator.multiply(queue, product, result, place);
    }

    fn wait(&self, queue: Option<Queue>) {
        self.emulator.wait(None);
        if is_seen() {
            let mut checker = checker();
            queue.inspect(|queue| checker.order_streams(self.lane(*queue)));
            let ended = checker.order.awaited(self.names(queue));
            checker.finish(&ended);
        }
    }

    fn is_idle(&self, queue: Option<Queue>) -> bool {
        self.wait(queue);
        true
    }

    fn join(&self, waiter: Queue, awaited: Option<Queue>) {
        let order = &mut checker().order;
        order.follow(self.lane(waiter), order.awaited(self.names(awaited)));
    }

    fn cuda(&self) -> &dyn Cuda {
        self
    }

    fn native(&self, handle: Native) -> usize {
        self.emulator.native(handle)
    }

    fn adopt_stream(&self, queue: Queue, stream: usize) -> bool {
        self.wait(Some(queue));
        lock(&self.aliases).extend(
            (stream == 0)
                .then_some(Queue::SYNC)
                .or_else(|| self.emulator.queue_behind(stream))
                .map(|own| (queue, own)),
        );
        self.emulator.adopt_stream(queue, stream)
    }

    fn mark(&self, _queue: Queue) -> Marker {
        Marker(0)
    }

    fn has_passed(&self, _queue: Queue, _marker: &Marker) -> bool {
        true
    }

    fn quiesce(&self) {}
}

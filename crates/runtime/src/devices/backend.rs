//! What a device with its own memory must provide. Pools, the present table and deferred copies
//! are built on this once, so the emulator tests the code that drives real cards.

use super::cuda::Cuda;
use super::geometry::{Card, Geometry, Occupancy};
use super::{Call, Direction};
use crate::error::Place;
use crate::queue::Queue;
use gangway_abi::{Kernel, Product};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Space {
    Device,
    /// Host memory that kernels and copies reach at the same address.
    Pinned,
}

/// `rows` runs of `width` bytes, `pitch` apart on both sides.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Patch {
    pub host: usize,
    pub device: usize,
    pub width: usize,
    pub rows: usize,
    pub pitch: usize,
}

impl Patch {
    pub fn whole(host: usize, device: usize, bytes: usize) -> Self {
        Self { host, device, width: bytes, rows: 1, pitch: bytes }
    }

    pub fn host_range(&self) -> std::ops::Range<usize> {
        self.host..self.host + (self.rows - 1) * self.pitch + self.width
    }

    pub fn each_row(self) -> impl Iterator<Item = Self> {
        let offsets = (0..self.rows).map(move |row| row * self.pitch);
        offsets.map(move |offset| Self::whole(self.host + offset, self.device + offset, self.width))
    }
}

/// A point in a queue.
#[derive(Debug)]
pub struct Marker(pub usize);

/// An operation that fails ends the program, naming the kernel at fault if there is one.
pub trait Backend: Send + Sync {
    fn card(&self) -> Card;
    fn cuda(&self) -> &dyn Cuda {
        fail!(Place::Nowhere, "this device does not run CUDA")
    }
    /// Makes this the device of the calling thread in the vendor's driver.
    fn enter(&self) {}

    /// At least 256-aligned, or `None` if the space is full.
    fn allocate(&self, space: Space, bytes: usize) -> Option<usize>;
    fn free(&self, space: Space, start: usize);
    fn free_memory(&self) -> usize;
    /// Called on device memory each time that it is handed out.
    fn prepare(&self, _start: usize, _bytes: usize) {}
    /// Whether this is device memory that another library allocated.
    fn is_foreign_memory(&self, _address: usize) -> bool {
        false
    }

    /// Copies after the queue's earlier work. A copy to the host has ended on return. The source
    /// of a copy to the device may be reused on return, unless the program itself pinned it.
    fn transfer(&self, queue: Queue, direction: Direction, patch: Patch);
    /// Queues a copy between device or pinned memory.
    fn copy(&self, queue: Queue, to: usize, from: usize, bytes: usize);
    fn zero(&self, queue: Queue, start: usize, bytes: usize);

    /// Loads the kernel if need be.
    fn occupancy(&self, kernel: &Kernel) -> Occupancy;
    fn launch(&self, queue: Queue, call: &Call, geometry: Geometry);

    fn is_worth_multiplying(&self, product: &Product) -> bool;
    fn multiply(&self, queue: Queue, product: &Product, result: usize, place: Place);

    /// With `None`, for every queue.
    fn wait(&self, queue: Option<Queue>);
    fn is_idle(&self, queue: Option<Queue>) -> bool;
    /// Later work of `waiter` starts after the work so far of `awaited`, or of every queue.
    fn join(&self, waiter: Queue, awaited: Option<Queue>);
    fn mark(&self, queue: Queue) -> Marker;
    /// A marker that has been passed is used up.
    fn has_passed(&self, queue: Queue, marker: &Marker) -> bool;
    /// Waits for every queue as code is unloaded or the program ends, when it is safe to.
    fn quiesce(&self);

    /// Without one, a profiler waits for each piece of work and times it on the host.
    fn clock(&self) -> Option<&dyn super::clock::Clock> {
        None
    }
    /// The vendor's own handles, or zero.
    fn native(&self, _handle: Native) -> usize {
        0
    }
    /// Returns whether the device has such streams.
    fn adopt_stream(&self, _queue: Queue, _stream: usize) -> bool {
        false
    }
}

#[derive(Debug, Clone, Copy)]
pub enum Native {
    Device,
    Context,
    Stream(Queue),
}

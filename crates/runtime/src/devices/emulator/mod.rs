//! A GPU made of the host's cores. It is strict where a card may hide a mistake: new memory is
//! poisoned, and async work is put off until something waits for it.
//!
//! It also runs CUDA for `multicore` and `host`, and is then neither strict nor slow.

pub mod arena;
mod block;
pub mod cuda;
pub mod fault;
pub mod threads;

pub use fault::trap;
pub use threads::{barrier, shuffle};

use super::backend::{Backend, Marker, Native, Patch, Space};
use super::cpu::running;
use super::cuda::Cuda;
use super::geometry::{Card, Geometry, Occupancy};
use super::{Call, DeviceId, Direction};
use crate::error::Place;
use crate::queue::Queue;
use crate::{host, lock};
use arena::Pages;
use block::Grid;
use gangway_abi::{DeviceKind, Kernel};
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, VecDeque};
use std::sync::Mutex;

pub const DEVICES: usize = gangway_abi::cuda::VARIABLE_COPIES as usize;
/// Not a number as a float, -1 as an integer, and an address that faults.
const POISON: u8 = 0xff;
/// A queue that grows longer runs its oldest work, as a driver's does.
const QUEUE_DEPTH: usize = 1024;

pub struct Emulator {
    id: DeviceId,
    cuda: cuda::State,
    memory: Mutex<Memory>,
    /// Held while work runs.
    queues: Mutex<Queues>,
}

#[derive(Default)]
struct Memory {
    buffers: FxHashMap<usize, Pages>,
    device_bytes: usize,
}

enum Task {
    Write {
        to: Patch,
        rows: Vec<Vec<u8>>,
    },
    Copy {
        to: usize,
        from: usize,
        bytes: usize,
    },
    Zero {
        start: usize,
        bytes: usize,
    },
    Launch(Grid),
    Call(Box<dyn FnOnce() + Send>),
    /// For the tasks of a queue, or of all, that are older than this one.
    Await(Option<Queue>),
}

#[derive(Default)]
struct Queues {
    /// Only those with work. Each task has its place in the order in which all were queued.
    waiting: BTreeMap<Queue, VecDeque<(usize, Task)>>,
    next_serial: usize,
    /// The queues that the program gave another's stream.
    aliases: FxHashMap<Queue, Queue>,
    /// Whether all work runs at once.
    is_eager: bool,
}

impl Queues {
    fn resolve(&self, queue: Queue) -> Queue {
        self.aliases.get(&queue).copied().unwrap_or(queue)
    }

    fn push(&mut self, queue: Queue, task: Task) {
        let (queue, serial) = (self.resolve(queue), self.next_serial);
        self.next_serial += 1;
        if self.is_eager || !queue.is_async() {
            self.run_before(None, serial);
            return self.run(serial, task);
        }
        let tasks = self.waiting.entry(queue).or_default();
        tasks.push_back((serial, task));
        if tasks.len() > QUEUE_DEPTH {
            self.step(queue);
        }
    }

    /// The oldest task's serial and queue.
    fn oldest(&self, queue: Option<Queue>) -> Option<(usize, Queue)> {
        let front = |(&queue, tasks): (&Queue, &VecDeque<(usize, Task)>)| (tasks[0].0, queue);
        match queue {
            Some(queue) => self.waiting.get_key_value(&self.resolve(queue)).map(front),
            None => self.waiting.iter().map(front).min(),
        }
    }

    fn run_before(&mut self, queue: Option<Queue>, end: usize) {
        while let Some((_, queue)) = self.oldest(queue).filter(|&(serial, _)| serial < end) {
            self.step(queue);
        }
    }

    fn step(&mut self, queue: Queue) {
        let Some(tasks) = self.waiting.get_mut(&queue) else { return };
        let oldest = tasks.pop_front();
        if tasks.is_empty() {
            self.waiting.remove(&queue);
        }
        if let Some((serial, task)) = oldest {
            self.run(serial, task);
        }
    }

    fn run(&mut self, serial: usize, task: Task) {
        match task {
            Task::Write { to, rows } => {
                for (row, bytes) in to.each_row().zip(rows) {
                    host::copy(row.device, bytes.as_ptr() as usize, row.width);
                }
            }
            Task::Copy { to, from, bytes } => host::copy(to, from, bytes),
            Task::Zero { start, bytes } => host::fill(start, 0, bytes),
            Task::Launch(grid) => grid.run(),
            Task::Call(work) => work(),
            Task::Await(queue) => self.run_before(queue, serial),
        }
    }
}

impl Emulator {
    pub fn new(id: DeviceId) -> Self {
        let queues = Queues { is_eager: id.kind != DeviceKind::Emulator, ..Queues::default() };
        Self { id, cuda: Default::default(), memory: Mutex::default(), queues: queues.into() }
    }
}

impl Backend for Emulator {
    fn cuda(&self) -> &dyn Cuda {
        self
    }

    fn card(&self) -> Card {
        // Few blocks keep emulation quick, and odd numbers of them find mistakes in strides.
        Card {
            multiprocessors: cuda::MULTIPROCESSORS,
            most_blocks: 61,
            memory: host::total_memory(),
            private_memory: 256 << 20,
            cached_memory: 256 << 20,
        }
    }

    fn allocate(&self, space: Space, bytes: usize) -> Option<usize> {
        let device_bytes = if space == Space::Device { bytes } else { 0 };
        if device_bytes > self.free_memory() {
            return None;
        }
        let buffer = Pages::new(bytes)?;
        let (start, mut memory) = (buffer.start(), lock(&self.memory));
        memory.device_bytes += device_bytes;
        memory.buffers.insert(start, buffer);
        Some(start)
    }

    fn free(&self, space: Space, start: usize) {
        let mut memory = lock(&self.memory);
        if let (Some(buffer), Space::Device) = (memory.buffers.remove(&start), space) {
            memory.device_bytes -= buffer.bytes();
        }
    }

    fn free_memory(&self) -> usize {
        host::total_memory().saturating_sub(lock(&self.memory).device_bytes)
    }

    fn prepare(&self, start: usize, bytes: usize) {
        if self.id.kind == DeviceKind::Emulator {
            host::fill(start, POISON, bytes);
        }
    }

    fn transfer(&self, queue: Queue, direction: Direction, patch: Patch) {
        let mut queues = lock(&self.queues);
        if direction == Direction::ToDevice && queue.is_async() && !queues.is_eager {
            let rows = patch.each_row().map(|row| host::snapshot(row.host, row.width)).collect();
            return queues.push(queue, Task::Write { to: patch, rows });
        }
        let awaited = queues.resolve(queue).is_async().then_some(queue);
        queues.run_before(awaited, usize::MAX);
        self.report_fault();
        for row in patch.each_row() {
            match direction {
                Direction::ToDevice => host::copy(row.device, row.host, row.width),
                Direction::ToHost => host::copy(row.host, row.device, row.width),
            }
        }
    }

    fn copy(&self, queue: Queue, to: usize, from: usize, bytes: usize) {
        lock(&self.queues).push(queue, Task::Copy { to, from, bytes });
    }

    fn zero(&self, queue: Queue, start: usize, bytes: usize) {
        lock(&self.queues).push(queue, Task::Zero { start, bytes });
    }

    fn occupancy(&self, _kernel: &Kernel) -> Occupancy {
        Occupancy::from_fn(|threads| if threads <= 256 { 3 } else { 1 })
    }

    fn launch(&self, queue: Queue, call: &Call, geometry: Geometry) {
        let Some(grid) = Grid::new(call, geometry) else {
            fail!(call.place(), "this region was not built for the emulator (--device=emulator)");
        };
        lock(&self.queues).push(queue, Task::Launch(grid));
    }

    fn is_worth_multiplying(&self, product: &gangway_abi::Product) -> bool {
        super::cpu::product::is_worthwhile(product)
    }

    fn multiply(
        &self,
        queue: Queue,
        product: &gangway_abi::Product,
        result: usize,
        _: crate::error::Place,
    ) {
        self.wait(Some(queue));
        super::cpu::product::multiply(product, result, super::cpu::team::cores());
    }

    fn wait(&self, queue: Option<Queue>) {
        lock(&self.queues).run_before(queue, usize::MAX);
        self.report_fault();
    }

    /// Each question runs one task, so that a program that polls gets to the end.
    fn is_idle(&self, queue: Option<Queue>) -> bool {
        self.report_fault();
        let mut queues = lock(&self.queues);
        queues.oldest(queue).map(|(_, queue)| queues.step(queue)).is_none()
    }

    fn join(&self, waiter: Queue, awaited: Option<Queue>) {
        lock(&self.queues).push(waiter, Task::Await(awaited));
    }

    fn mark(&self, _queue: Queue) -> Marker {
        Marker(lock(&self.queues).next_serial)
    }

    fn has_passed(&self, queue: Queue, marker: &Marker) -> bool {
        lock(&self.queues).oldest(Some(queue)).is_none_or(|(serial, _)| serial >= marker.0)
    }

    fn quiesce(&self) {
        // The lock is held if a kernel called `exit`, or if another thread was at work in a fork.
        if let (None, Ok(mut queues)) = (running::current(), self.queues.try_lock()) {
            queues.run_before(None, usize::MAX);
        }
    }

    fn native(&self, handle: Native) -> usize {
        match handle {
            Native::Stream(queue) => self.stream_of(queue),
            Native::Device | Native::Context => 0,
        }
    }

    fn adopt_stream(&self, queue: Queue, stream: usize) -> bool {
        let own = if stream == 0 { Some(Queue::SYNC) } else { self.queue_behind(stream) };
        self.wait(Some(queue));
        own.map(|own| lock(&self.queues).aliases.insert(queue, own)).is_some()
    }
}

/// The place of the kernel that this thread is running.
fn running_place() -> Place {
    running::current().map_or(Place::Nowhere, running::Region::place)
}

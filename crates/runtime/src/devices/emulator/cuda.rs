//! CUDA on the CPU's cores, for `emulator` and for `multicore`.

use super::block::Grid;
use super::{Emulator, Task};
use crate::devices::DeviceId;
use crate::devices::backend::Backend;
use crate::devices::cpu::team;
use crate::devices::cuda::function_attribute::*;
use crate::devices::cuda::{Cuda, Error, Event, Launch, Result, Rows, require};
use crate::queue::Queue;
use crate::{host, lock, modules};
use gangway_abi::DeviceKind;
use gangway_abi::cuda::{Code, Function, MOST_THREADS, Variable};
use rustc_hash::FxHashMap;
use std::sync::atomic::{AtomicI32, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Instant;

const CAPABILITY: i32 = gangway_abi::cuda::USUAL_CAPABILITY as i32;
const SHARED_BYTES: i32 = 48 << 10;
/// What a kernel may ask for with `cudaFuncSetAttribute`.
const MOST_SHARED_BYTES: i32 = 64 << 10;
const RESIDENT_THREADS: i32 = 1024;
const RESIDENT_BLOCKS: i32 = 16;
pub const MULTIPROCESSORS: u32 = 3;
/// By `cudaLimit`: a thread's stack, the buffer of `printf` and the heap. The CPU has more of each.
const DEFAULT_LIMITS: [usize; 3] = [1 << 10, 1 << 20, 8 << 20];
/// Streams' handles are this plus their queue and device, so that none is an address.
const FIRST_STREAM: usize = 1 << 56;

#[derive(Default)]
pub struct State {
    /// The code of the first kernel that faulted, or zero.
    pub fault: Arc<AtomicI32>,
    /// By function and attribute.
    attributes: Mutex<FxHashMap<(usize, i32), i32>>,
    limits: Mutex<[Option<usize>; 3]>,
}

/// A `cudaDeviceAttr`. Those about what the CPU lacks, such as textures, are zero.
pub fn attribute(id: DeviceId, attribute: i32) -> Result<i32> {
    Ok(match attribute {
        1..=3 => MOST_THREADS as i32,
        4 => 64,
        5 | 11 => i32::MAX,
        6 | 7 => 65535,
        8 => SHARED_BYTES,
        9 | 12 | 82 => 1 << 16,
        10 | 51 => 32,
        // Nominal clocks in kHz, and a bus, since programs divide by them.
        13 | 36 => 2_000_000,
        37 => 128,
        38 => 1 << 20,
        14 | 30 => 256,
        16 if id.kind == DeviceKind::Emulator => MULTIPROCESSORS as i32,
        16 => team::cores() as i32,
        33 => id.number as i32,
        39 => RESIDENT_THREADS,
        75 => CAPABILITY / 10,
        76 => CAPABILITY % 10,
        81 | 97 => MOST_SHARED_BYTES,
        87 => 2,
        106 => RESIDENT_BLOCKS,
        // Streams, mapped and registered memory, caches, and unified addresses.
        15 | 19 | 31 | 40 | 41 | 78..=80 | 83 | 86 | 89 | 91 | 99 => 1,
        17..=150 => 0,
        _ => return Err(Error::INVALID_VALUE),
    })
}

impl Emulator {
    fn device_code(&self) -> usize {
        (self.id.kind as usize) << 4 | self.id.number
    }

    pub(super) fn stream_of(&self, queue: Queue) -> usize {
        let queue = lock(&self.queues).resolve(queue);
        let handle = FIRST_STREAM | (queue.number() as usize) << 8 | self.device_code();
        if queue.is_async() { handle } else { 0 }
    }

    pub fn queue_behind(&self, stream: usize) -> Option<Queue> {
        let number = stream.checked_sub(FIRST_STREAM).filter(|rest| *rest < FIRST_STREAM)? >> 8;
        (stream & 0xff == self.device_code()).then(|| Queue::numbered(number))
    }

    /// A fault shows when the program next waits, as on a card.
    pub(super) fn report_fault(&self) {
        if let code @ 1.. = self.cuda.fault.load(Ordering::Relaxed) {
            crate::devices::cuda::note(Error(code));
        }
    }

    fn defer(&self, queue: Queue, work: impl FnOnce() + Send + 'static) {
        lock(&self.queues).push(queue, Task::Call(Box::new(work)));
    }

    fn static_shared_bytes(function: &Function) -> i32 {
        modules::kernel_of(function).shared_bytes as i32
    }
}

impl Cuda for Emulator {
    fn create_stream(&self, queue: Queue, _flags: u32, _priority: i32) -> usize {
        self.stream_of(queue)
    }

    fn destroy_stream(&self, _queue: Queue) {}

    fn queue_of(&self, stream: usize, _may_be_foreign: bool) -> Option<Queue> {
        self.queue_behind(stream).filter(|queue| queue.stream_number().is_none())
    }

    fn stream_priorities(&self) -> [i32; 2] {
        [0, -1]
    }

    /// The program may wait for it by means of its own, so it is not put off.
    fn call(&self, queue: Queue, work: Box<dyn FnOnce() + Send>) {
        self.wait(Some(queue));
        work();
    }

    fn create_event(&self, _flags: u32) -> Event {
        static NEXT: AtomicUsize = AtomicUsize::new(1);
        Event { handle: NEXT.fetch_add(1, Ordering::Relaxed), ..Event::default() }
    }

    fn destroy_event(&self, _event: &Event) {}

    fn record(&self, queue: Queue, event: &Event) {
        let time = Arc::new(OnceLock::new());
        *lock(&event.stamp) = Some((queue, time.clone()));
        self.defer(queue, move || _ = time.set(Instant::now()));
    }

    fn has_occurred(&self, event: &Event) -> bool {
        self.report_fault();
        let stamp = lock(&event.stamp).clone();
        stamp.is_none_or(|(queue, time)| time.get().is_some() || self.is_idle(Some(queue)))
    }

    fn await_event(&self, event: &Event) {
        while !self.has_occurred(event) {}
    }

    fn hold(&self, queue: Queue, event: &Event) {
        if let Some((awaited, _)) = lock(&event.stamp).clone() {
            self.join(queue, Some(awaited));
        }
    }

    fn milliseconds(&self, start: &Event, end: &Event) -> Result<f32> {
        let time = |event: &Event| {
            let (_, time) = lock(&event.stamp).clone().ok_or(Error::INVALID_HANDLE)?;
            time.get().copied().ok_or(Error::NOT_READY)
        };
        let end = time(end)?;
        // Waiting for the end need not have run the start's stream, which a card would have done.
        self.await_event(start);
        Ok(end.saturating_duration_since(time(start)?).as_secs_f32() * 1e3)
    }

    fn copy_rows(&self, queue: Queue, to: Rows, from: Rows) {
        self.defer(queue, move || {
            to.starts()
                .zip(from.starts())
                .for_each(|(row, source)| host::copy(row, source, to.width))
        });
        if to.is_pageable || from.is_pageable {
            self.wait(Some(queue));
        }
    }

    fn fill(&self, queue: Queue, rows: Rows, byte: u8) {
        self.defer(queue, move || rows.starts().for_each(|row| host::fill(row, byte, rows.width)));
    }

    fn address_of(&self, _code: &Code, variable: &Variable) -> Result<usize> {
        require(!variable.storage.is_null(), Error::NO_KERNEL_IMAGE)?;
        Ok(variable.storage as usize + self.id.number * variable.stride as usize)
    }

    fn pin(&self, start: usize, _bytes: usize, _flags: u32) -> Result<usize> {
        Ok(start)
    }

    fn unpin(&self, _start: usize) {}

    fn set_peer_access(&self, _peer: usize, _is_enabled: bool) {}

    fn start(&self, queue: Queue, launch: &Launch) -> Result {
        let threads = launch.block.iter().product::<u32>() as i32;
        let most = |attribute| self.function_attribute(launch.function, attribute);
        require(threads <= most(MOST_THREADS_PER_BLOCK)?, Error::INVALID_VALUE)?;
        let shared = launch.dynamic_shared_bytes;
        require(shared <= most(MOST_DYNAMIC_SHARED_BYTES)? as usize, Error::INVALID_VALUE)?;
        let grid =
            Grid::of_cuda(launch, self.id, &self.cuda.fault).ok_or(Error::NO_KERNEL_IMAGE)?;
        lock(&self.queues).push(queue, Task::Launch(grid));
        Ok(())
    }

    fn function_attribute(&self, function: &Function, attribute: i32) -> Result<i32> {
        let key = (&raw const *function as usize, attribute);
        let set = lock(&self.cuda.attributes).get(&key).copied();
        Ok(set.unwrap_or_else(|| match attribute {
            MOST_THREADS_PER_BLOCK => modules::kernel_of(function).most_threads as i32,
            STATIC_SHARED_BYTES => Self::static_shared_bytes(function),
            PTX_VERSION | BINARY_VERSION => CAPABILITY,
            MOST_DYNAMIC_SHARED_BYTES => {
                (SHARED_BYTES - Self::static_shared_bytes(function)).max(0)
            }
            SHARED_CARVEOUT => -1,
            _ => 0,
        }))
    }

    fn set_function_attribute(&self, function: &Function, attribute: i32, value: i32) -> Result {
        let allowed = match attribute {
            MOST_DYNAMIC_SHARED_BYTES => {
                0..=MOST_SHARED_BYTES - Self::static_shared_bytes(function)
            }
            SHARED_CARVEOUT => -1..=100,
            _ => return Err(Error::INVALID_VALUE),
        };
        require(allowed.contains(&value), Error::INVALID_VALUE)?;
        lock(&self.cuda.attributes).insert((&raw const *function as usize, attribute), value);
        Ok(())
    }

    fn resident_blocks(&self, function: &Function, threads: i32, shared: usize) -> Result<i32> {
        if threads > self.function_attribute(function, MOST_THREADS_PER_BLOCK)? {
            return Ok(0);
        }
        let shared = shared.saturating_add(Self::static_shared_bytes(function) as usize);
        let by_memory = MOST_SHARED_BYTES as usize / shared.max(1);
        let by_threads = RESIDENT_THREADS / (threads as u32).next_multiple_of(32) as i32;
        Ok(by_threads.min(RESIDENT_BLOCKS).min(by_memory as i32))
    }

    fn limit(&self, limit: i32, value: Option<usize>) -> Result<usize> {
        let mut limits = lock(&self.cuda.limits);
        let set = limits.get_mut(limit as usize).ok_or(Error::UNSUPPORTED_LIMIT)?;
        *set = value.or(*set);
        Ok(set.unwrap_or(DEFAULT_LIMITS[limit as usize]))
    }

    fn recover(&self) {
        self.cuda.fault.store(0, Ordering::Relaxed);
    }
}

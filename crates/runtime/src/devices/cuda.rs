//! What CUDA's runtime API needs of a device beyond [`super::backend::Backend`].
//!
//! A directive that fails ends the program, but a CUDA call returns a code. So inside [`catching`]
//! a backend's failure is noted, and its operation returns.

use crate::queue::Queue;
use gangway_abi::cuda::{Code, Function, Variable};
use std::cell::Cell;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Instant;

/// A `cudaError_t` other than success. The driver's codes have the same numbers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Error(pub i32);

pub type Result<T = ()> = std::result::Result<T, Error>;

impl Error {
    pub const INVALID_VALUE: Self = Self(1);
    pub const MEMORY_ALLOCATION: Self = Self(2);
    pub const INVALID_CONFIGURATION: Self = Self(9);
    pub const INVALID_PITCH: Self = Self(12);
    pub const INVALID_SYMBOL: Self = Self(13);
    pub const INVALID_DIRECTION: Self = Self(21);
    pub const MISSING_CONFIGURATION: Self = Self(52);
    pub const INVALID_FUNCTION: Self = Self(98);
    pub const NO_DEVICE: Self = Self(100);
    pub const INVALID_DEVICE: Self = Self(101);
    pub const NO_KERNEL_IMAGE: Self = Self(209);
    pub const UNSUPPORTED_LIMIT: Self = Self(215);
    pub const INVALID_HANDLE: Self = Self(400);
    pub const NOT_READY: Self = Self(600);
    pub const ILLEGAL_ADDRESS: Self = Self(700);
    pub const PEER_ALREADY_ENABLED: Self = Self(704);
    pub const PEER_NOT_ENABLED: Self = Self(705);
    pub const ASSERT: Self = Self(710);
    pub const ALREADY_REGISTERED: Self = Self(712);
    pub const NOT_REGISTERED: Self = Self(713);
    pub const LAUNCH_FAILURE: Self = Self(719);

    /// Whether a kernel's fault caused it. Every later call on that device fails too.
    pub fn is_sticky(self) -> bool {
        matches!(self.0, 700 | 702 | 710 | 714..=719)
    }
}

pub fn require(holds: bool, error: Error) -> Result {
    if holds { Ok(()) } else { Err(error) }
}

thread_local! {
    /// The outcome so far of the innermost [`catching`].
    static OUTCOME: Cell<Option<Result>> = const { Cell::new(None) };
}

/// Does `work`. The first failure that a backend noted wins over its result.
pub fn catching<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    let outer = OUTCOME.replace(Some(Ok(())));
    let result = work();
    OUTCOME.replace(outer).unwrap_or(Ok(())).and(result)
}

/// Returns whether a [`catching`] has taken the failure.
pub fn note(error: Error) -> bool {
    OUTCOME.set(OUTCOME.get().map(|outcome| outcome.and(Err(error))));
    OUTCOME.get().is_some()
}

pub fn has_failed() -> bool {
    matches!(OUTCOME.get(), Some(Err(_)))
}

pub struct Launch<'a> {
    pub function: &'static Function,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub dynamic_shared_bytes: usize,
    /// The address of each argument.
    pub arguments: &'a [usize],
    /// Whether an address is one that the device cannot reach, though the CPU could.
    pub is_out_of_reach: &'a dyn Fn(usize) -> bool,
}

/// `count` runs of `width` bytes, `pitch` apart.
#[derive(Debug, Clone, Copy)]
pub struct Rows {
    pub start: usize,
    pub pitch: usize,
    pub width: usize,
    pub count: usize,
    /// Whether it is ordinary host memory, which the program may reuse once the call returns.
    pub is_pageable: bool,
}

impl Rows {
    pub fn starts(self) -> impl Iterator<Item = usize> {
        (0..self.count).map(move |row| self.start + row * self.pitch)
    }
}

#[derive(Default)]
pub struct Event {
    /// What the program knows it by: on a card, the driver's own handle.
    pub handle: usize,
    /// On the CPU, its latest record.
    pub stamp: Mutex<Option<Stamp>>,
}

/// A point in a queue, and the time at which the queue reached it.
pub type Stamp = (Queue, Arc<OnceLock<Instant>>);

/// The numbers of `CUfunction_attribute`.
pub mod function_attribute {
    pub const MOST_THREADS_PER_BLOCK: i32 = 0;
    pub const STATIC_SHARED_BYTES: i32 = 1;
    pub const PTX_VERSION: i32 = 5;
    pub const BINARY_VERSION: i32 = 6;
    pub const MOST_DYNAMIC_SHARED_BYTES: i32 = 8;
    pub const SHARED_CARVEOUT: i32 = 9;
}

pub trait Cuda: Send + Sync {
    /// Gives a new queue its stream, and returns the stream's handle.
    fn create_stream(&self, queue: Queue, flags: u32, priority: i32) -> usize;
    /// Its work so far still runs.
    fn destroy_stream(&self, queue: Queue);
    /// The queue of a stream that a directive made, or perhaps another library.
    fn queue_of(&self, stream: usize, may_be_foreign: bool) -> Option<Queue>;
    /// The least and the greatest.
    fn stream_priorities(&self) -> [i32; 2];
    /// Queues work for the host.
    fn call(&self, queue: Queue, work: Box<dyn FnOnce() + Send>);

    fn create_event(&self, flags: u32) -> Event;
    fn destroy_event(&self, event: &Event);
    fn record(&self, queue: Queue, event: &Event);
    fn has_occurred(&self, event: &Event) -> bool;
    fn await_event(&self, event: &Event);
    /// Later work of the queue starts after the event.
    fn hold(&self, queue: Queue, event: &Event);
    fn milliseconds(&self, start: &Event, end: &Event) -> Result<f32>;

    fn copy_rows(&self, queue: Queue, to: Rows, from: Rows);
    fn fill(&self, queue: Queue, rows: Rows, byte: u8);
    fn address_of(&self, code: &Code, variable: &Variable) -> Result<usize>;
    /// Lets kernels reach the program's own memory. Returns its address for them.
    fn pin(&self, start: usize, bytes: usize, flags: u32) -> Result<usize>;
    fn unpin(&self, start: usize);
    /// `peer` is another device's [`super::backend::Native::Context`].
    fn set_peer_access(&self, peer: usize, is_enabled: bool);

    fn start(&self, queue: Queue, launch: &Launch) -> Result;
    fn function_attribute(&self, function: &Function, attribute: i32) -> Result<i32>;
    fn set_function_attribute(&self, function: &Function, attribute: i32, value: i32) -> Result;
    fn resident_blocks(&self, function: &Function, threads: i32, shared: usize) -> Result<i32>;

    /// Reads a `cudaLimit`, after setting it if there is a value.
    fn limit(&self, limit: i32, value: Option<usize>) -> Result<usize>;
    /// Forgets a fault, if the device can.
    fn recover(&self) {}
}

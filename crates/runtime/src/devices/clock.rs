//! What a profiler asks of a device that keeps its own time.

use crate::queue::Queue;
use gangway_abi::{Kernel, profile};

/// A point in a queue, whose time the device notes as it gets there.
#[derive(Debug, Clone, Copy)]
pub struct Stamp(pub usize);

/// Nothing here ends the program: its own next call reports a fault, with the place.
pub trait Clock {
    /// Follows the queue's work so far. It reuses `spare`.
    fn stamp(&self, queue: Queue, spare: Option<Stamp>) -> Stamp;
    fn has_passed(&self, stamp: Stamp, may_wait: bool) -> bool;
    /// Good to seven digits, so the stamps should be close. Both must have been passed.
    fn nanoseconds(&self, from: Stamp, to: Stamp) -> f64;
    fn describe(&self) -> profile::Device;
    /// A thread's registers, a block's static shared memory, and a thread's local memory.
    fn resources(&self, kernel: &Kernel) -> [u64; 3];
}

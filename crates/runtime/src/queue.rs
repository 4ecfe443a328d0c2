//! The names of activity queues.
//!
//! Work on the synchronous queue starts after all earlier work of its device, and later work waits
//! for it, as on CUDA's default stream. Many programs leave out a `wait` and rely on that.

use crate::error::Place;
use gangway_abi::{QUEUE_DEFAULT, QUEUE_SYNC};
use std::cell::Cell;
use std::sync::atomic::{AtomicI64, Ordering};

/// `acc_async_default`: the default queue that a thread starts with.
const QUEUE_INITIAL: i64 = -3;

/// CUDA's streams are the queues from here on, which no `int` names.
const FIRST_STREAM: i64 = 10_000_000_001;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Queue(i64);

thread_local! {
    static DEFAULT: Cell<Queue> = const { Cell::new(Queue::INITIAL) };
}

impl Queue {
    pub const SYNC: Self = Self(QUEUE_SYNC);
    const INITIAL: Self = Self(0);

    /// The queue that an `async` or `wait` argument stands for.
    pub fn named(argument: i64, place: Place) -> Self {
        match argument {
            QUEUE_SYNC | 0.. => Self(argument),
            QUEUE_DEFAULT => DEFAULT.get(),
            QUEUE_INITIAL => Self::INITIAL,
            _ => fail!(place, "there is no queue {argument}; queues are numbered from 0"),
        }
    }

    pub fn numbered(number: usize) -> Self {
        Self(number as i64)
    }

    pub fn for_new_stream() -> Self {
        static NEXT: AtomicI64 = AtomicI64::new(FIRST_STREAM);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }

    /// Counts from 1, if this is a stream that the program made through CUDA.
    pub fn stream_number(self) -> Option<i64> {
        (self.0 >= FIRST_STREAM).then(|| self.0 - FIRST_STREAM + 1)
    }

    pub fn make_default(self) {
        DEFAULT.set(self);
    }

    pub fn is_async(self) -> bool {
        self != Self::SYNC
    }

    pub fn number(self) -> i64 {
        self.0
    }
}

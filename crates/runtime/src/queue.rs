//! The names of activity queues.
//!
//! Work on the synchronous queue starts after all earlier work of its device, and later work waits
//! for it, as on CUDA's default stream. Many programs leave out a `wait` and rely on that.

use crate::error::Place;
use gangway_abi::{QUEUE_DEFAULT, QUEUE_SYNC};
use std::cell::Cell;

/// `acc_async_default`: the default queue that a thread starts with.
const QUEUE_INITIAL: i64 = -3;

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

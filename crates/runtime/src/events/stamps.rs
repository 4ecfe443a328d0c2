//! Times a card's work by stamps in its queues. They are read once the card has passed them, so the
//! program waits no more than it would have.

use super::log::At;
use crate::devices::Accelerator;
use crate::devices::clock::{Clock, Stamp};
use crate::queue::Queue;
use gangway_abi::profile::Total;
use std::collections::VecDeque;

/// Work that is queued past this many is counted, and not timed.
const MOST_UNREAD: usize = 8192;
/// A reference that is older than this many nanoseconds makes times too coarse.
const OLDEST_REFERENCE: f64 = 1e8;

pub struct Unread {
    pub total: At<Total>,
    pub lane: u64,
    /// The host's time when it was queued.
    pub queued: u64,
    pub stamps: [Stamp; 2],
}

pub struct Stamps {
    accelerator: &'static Accelerator,
    /// A stamp, and the host's time of it.
    reference: (Stamp, f64),
    pub unread: VecDeque<Unread>,
    spare: Vec<Stamp>,
}

impl Stamps {
    /// `None` if the device has no clock.
    pub fn new(accelerator: &'static Accelerator, now: impl Fn() -> u64) -> Option<Self> {
        let clock = accelerator.backend.clock()?;
        // The first stamp in a context is slow to pass.
        let first = clock.stamp(Queue::SYNC, None);
        clock.has_passed(first, true);
        let stamp = clock.stamp(Queue::SYNC, Some(first));
        clock.has_passed(stamp, true);
        let (unread, spare) = Default::default();
        Some(Self { accelerator, reference: (stamp, now() as f64), unread, spare })
    }

    pub fn clock(&self) -> &'static dyn Clock {
        self.accelerator.backend.clock().expect("it had one")
    }

    pub fn is_full(&self) -> bool {
        self.unread.len() >= MOST_UNREAD
    }

    pub fn stamp(&mut self, queue: Queue) -> Stamp {
        self.clock().stamp(queue, self.spare.pop())
    }

    /// The oldest work, with its start and end, if it has ended.
    pub fn read(&mut self, may_wait: bool) -> Option<(Unread, [u64; 2])> {
        let clock = self.clock();
        self.unread.front().filter(|oldest| clock.has_passed(oldest.stamps[1], may_wait))?;
        let work = self.unread.pop_front()?;
        let [mut before, after] = work.stamps;
        let time = clock.nanoseconds(before, after);
        let offset = clock.nanoseconds(self.reference.0, before);
        // The two clocks drift apart, but no work starts before it is queued.
        let start = (self.reference.1 + offset).max(work.queued as f64);
        if offset > OLDEST_REFERENCE {
            before = std::mem::replace(&mut self.reference, (before, start)).0;
        }
        self.spare.extend([before, after]);
        Some((work, [start as u64, (start + time) as u64]))
    }
}

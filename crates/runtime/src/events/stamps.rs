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

/// The two clocks drift apart by less than this. Taking the card's as the slower keeps its times
/// early, and each stamp on an idle card then sets them right.
const RATE: f64 = 1.0 - 1e-4;

pub struct Unread {
    pub total: At<Total>,
    pub lane: u64,
    /// The host's time before it was queued.
    pub queued: u64,
    pub timing: Timing,
}

#[derive(Clone, Copy)]
pub enum Timing {
    /// On an idle card the first stamp passes at once, but a kernel can start only `launching`
    /// nanoseconds later, when the host has sent it.
    Stamped { stamps: [Stamp; 2], launching: u64 },
    /// A copy so small that stamps would cost more than it does. It follows its queue's work, and
    /// either ends at `returned` or takes as long as the host took to queue it.
    Brief { returned: u64, has_ended: bool },
}

pub struct Stamps {
    accelerator: &'static Accelerator,
    /// A stamp, and the host's time of it.
    reference: (Stamp, f64),
    pub unread: VecDeque<Unread>,
    spare: Vec<Stamp>,
    /// The lane and the end of the work that was read last.
    reached: (u64, u64),
}

impl Stamps {
    /// `None` if the device has no clock.
    pub fn new(accelerator: &'static Accelerator, now: impl Fn() -> u64) -> Option<Self> {
        let clock = accelerator.backend.clock()?;
        // The first stamp in a context is slow to pass.
        let first = clock.stamp(Queue::SYNC, None);
        clock.has_passed(first, true);
        let (time, stamp) = (now() as f64, clock.stamp(Queue::SYNC, Some(first)));
        clock.has_passed(stamp, true);
        let (unread, spare, reached) = Default::default();
        Some(Self { accelerator, reference: (stamp, time), unread, spare, reached })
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
        let &Unread { lane, queued, timing, .. } = self.unread.front()?;
        let earliest = if self.reached.0 == lane { queued.max(self.reached.1) } else { queued };
        let times = match timing {
            Timing::Brief { returned, has_ended: true } => [earliest.min(returned), returned],
            Timing::Brief { returned, .. } => [earliest, earliest + (returned - queued)],
            Timing::Stamped { stamps, launching } => {
                self.clock().has_passed(stamps[1], may_wait).then_some(())?;
                let [start, end] = self.times(stamps, queued);
                // A driver that is told to, or is under another profiler, waits for the kernel.
                let sent = Some(queued + launching).filter(|&sent| sent < end);
                [start.max(sent.unwrap_or(0)), end]
            }
        };
        self.reached = (lane, times[1]);
        Some((self.unread.pop_front()?, times))
    }

    /// On the host's clock. The stamps are then spare.
    fn times(&mut self, [mut before, after]: [Stamp; 2], queued: u64) -> [u64; 2] {
        let time = self.clock().nanoseconds(before, after);
        let offset = self.clock().nanoseconds(self.reference.0, before) * RATE;
        // No stamp passes before it is queued.
        self.reference.1 = self.reference.1.max(queued as f64 - offset);
        let start = self.reference.1 + offset;
        if offset > OLDEST_REFERENCE {
            before = std::mem::replace(&mut self.reference, (before, start)).0;
        }
        self.spare.extend([before, after]);
        [start as u64, start as u64 + time as u64]
    }
}

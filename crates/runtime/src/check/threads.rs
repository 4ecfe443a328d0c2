//! A CUDA kernel's threads. Blocks, a block's warps between two barriers, and a warp's lanes
//! between two meetings are three nested loops whose iterations are independent.

use super::entry::{self, Probe, Slot};
use super::finding::{Finding, Subject};
use super::kernel::Access;
use super::memory::Kind;
use super::{Checker, Request};
use crate::error::Place;
use gangway_abi::check::Event;
use gangway_abi::check::probe_flags::CUDA;
use smallvec::SmallVec;
use std::sync::atomic::Ordering::Relaxed;

/// The keys of the three loops.
pub const BLOCKS: usize = 1;
const WARPS: usize = 2;
const LANES: usize = 3;

/// What the emulator is about to run.
#[derive(Clone, Copy)]
pub enum Step {
    /// With its number of threads.
    Block(usize),
    /// Each warp gets a turn.
    Round,
    Warp,
    /// The lanes go on after they have met.
    Lanes,
    Thread,
    /// Every thread is at a barrier or has returned.
    Barrier,
}

#[derive(Default)]
pub struct Threads {
    pub dynamic_shared_bytes: usize,
    /// The kernel orders its threads by means of its own.
    pub is_fenced: bool,
    block_start: u32,
    /// The block's threads that have not left by a `return` statement, which a GPU allows.
    expected: usize,
    waiting: SmallVec<[(Probe, usize); 2]>,
}

impl Threads {
    pub fn has_run(&self) -> bool {
        self.block_start != 0
    }
}

/// Does nothing unless the checker is running a kernel on this thread.
#[inline]
pub fn step(step: Step) {
    if super::is_on()
        && let Some(checker) = entry::running()
    {
        checker.step(step);
    }
}

impl Checker {
    fn step(&mut self, step: Step) {
        self.keep_clock_going();
        let (order, threads) = (&mut self.order, &mut self.launch.threads);
        let place = self.launch.place.unwrap_or(Place::Nowhere);
        match step {
            Step::Block(count) => {
                if threads.block_start == 0 {
                    order.enter(BLOCKS, place, CUDA);
                }
                order.leave(WARPS);
                order.iterate();
                (threads.block_start, threads.expected) = (order.now, count);
                order.enter(WARPS, place, CUDA);
            }
            Step::Round => {
                order.leave(WARPS);
                order.enter(WARPS, place, CUDA);
            }
            Step::Warp => {
                order.leave(LANES);
                order.iterate();
            }
            Step::Lanes => {
                order.leave(LANES);
                order.enter(LANES, place, CUDA);
            }
            Step::Thread => order.iterate(),
            Step::Barrier => self.pass_barrier(),
        }
    }

    fn pass_barrier(&mut self) {
        let threads = &mut self.launch.threads;
        let (waiting, expected) = (std::mem::take(&mut threads.waiting), threads.expected);
        if let Some(&(probe, arrived)) = waiting.first().filter(|first| first.1 < expected) {
            let other = waiting.get(1).map(|(other, _)| other.place());
            let access = Access { probe, address: 0, bytes: 0, value: 0, subscripts: 0 };
            self.report(
                Subject::of(access, false, true),
                0,
                Finding::Barrier { arrived, expected, other },
            );
            self.launch.threads.expected = waiting.iter().map(|(_, count)| count).sum();
        }
    }

    pub(super) fn thread_event(
        &mut self,
        event: Event,
        probe: Probe,
        address: usize,
        bytes: usize,
    ) -> usize {
        let threads = &mut self.launch.threads;
        match event {
            Event::Barrier => {
                match threads.waiting.iter_mut().find(|it| it.0.place() == probe.place()) {
                    Some((_, count)) => *count += 1,
                    None => threads.waiting.push((probe, 1)),
                }
            }
            Event::Return => threads.expected = threads.expected.saturating_sub(1),
            Event::Fence => threads.is_fenced = true,
            Event::Shared => {
                let bytes = if bytes == 0 { threads.dynamic_shared_bytes } else { bytes };
                let number = self.own_block(probe, Kind::Shared, bytes);
                let block = &mut self.memory.blocks[number];
                // The clock may have started again since.
                block.born = self.launch.threads.block_start.min(self.order.now);
                return block.start;
            }
            Event::Variable => {
                let known = &self.memory.blocks[probe.slot(Slot::Block).load(Relaxed) as usize];
                if known.start != address {
                    let made = Request { place: Place::Nowhere, name: probe.name() };
                    let number = self.memory.adopt(Kind::Variable, address..address + bytes, made);
                    probe.slot(Slot::Block).store(number as u32, Relaxed);
                }
                return address;
            }
            _ => {}
        }
        0
    }
}

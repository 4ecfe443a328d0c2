//! The checker as a CUDA device: streams, events, and memory that the host may use as well.
//!
//! A launch on the default stream does not make the host wait, so it has a lane of its own.

use super::device::Device;
use super::finding::{Finding, Subject};
use super::memory::Kind;
use super::order::{Conflict, Lane};
use super::shadow::Touch;
use super::{Checker, REQUEST, checker, is_on, quiet};
use crate::devices::backend::Backend;
use crate::devices::cuda::{Cuda, Event, Launch, Result, Rows};
use crate::error::Place;
use crate::modules;
use crate::queue::Queue;
use gangway_abi::cuda::{Code, Function, Variable};
use rustc_hash::{FxHashMap, FxHashSet};

/// `cudaStreamNonBlocking`.
const NON_BLOCKING: u32 = 1;

/// Above every queue that an `int` names, and below the streams.
pub fn default_stream() -> Queue {
    Queue::numbered(1 << 32)
}

#[derive(Default)]
pub struct Streams {
    pub is_used: bool,
    /// Whether the program has memory that both sides may use.
    pub shares_memory: bool,
    /// Those that wait for the default stream, and that it waits for.
    blocking: FxHashSet<Lane>,
    /// What each event has recorded.
    events: FxHashMap<usize, Vec<(Lane, u32)>>,
}

/// The program has asked for exactly this many bytes of a new block.
pub fn allocated(start: usize, bytes: usize) {
    let Some(mut checker) = is_on().then(checker) else { return };
    let Some(number) = checker.memory.near(start) else { return };
    let block = &mut checker.memory.blocks[number];
    block.bytes = bytes;
    block.shadow.reset(bytes, block.shadow.uniform);
    checker.streams.shares_memory |= block.kind == Kind::Pinned;
    checker.streams.is_used = true;
}

impl Checker {
    /// Makes the waits between the default stream and the others that work on `lane` implies.
    pub(super) fn order_streams(&mut self, lane: Lane) {
        let default = Lane { queue: default_stream(), ..lane };
        if self.streams.shares_memory && lane.queue.is_async() {
            quiet::invalidate();
        }
        if self.streams.blocking.contains(&lane) {
            self.order.follow(lane, self.order.awaited(|other| *other == default));
        } else if self.streams.is_used && (lane == default || !lane.queue.is_async()) {
            let blocks = |other: &Lane| {
                *other == default
                    || (other.device == lane.device && self.streams.blocking.contains(other))
            };
            let earlier = self.order.awaited(blocks);
            if lane == default { self.order.follow(lane, earlier) } else { self.finish(&earlier) }
        }
    }

    /// The host uses pinned or managed memory.
    pub(super) fn host_shares(&mut self, subject: Subject, number: usize, writes: bool) {
        let block = &self.memory.blocks[number];
        let Some(offsets) = block.offsets(subject.address, subject.bytes) else {
            return self.report(subject, number, Finding::Outside);
        };
        let race = |other: Touch, has_written| {
            let (queue, place) = self.order.unfinished(other.stamp)?;
            Some(Finding::Race { conflict: Conflict::Queue(queue, place), other, has_written })
        };
        let found = block.shadow.view(offsets).find_map(|(_, cell)| {
            race(cell.written, true).or_else(|| race(cell.read, false).filter(|_| writes))
        });
        match (found, subject.probe) {
            (Some(finding), _) => self.report(subject, number, finding),
            (None, Some(probe)) if self.order.is_idle() => {
                quiet::remember(probe, block.start..block.start + block.bytes, true)
            }
            _ => {}
        }
    }
}

impl Cuda for Device {
    fn create_stream(&self, queue: Queue, flags: u32, priority: i32) -> usize {
        let streams = &mut checker().streams;
        streams.is_used = true;
        streams.blocking.extend((flags & NON_BLOCKING == 0).then(|| self.lane(queue)));
        self.emulator.cuda().create_stream(queue, flags, priority)
    }

    fn destroy_stream(&self, queue: Queue) {
        self.emulator.cuda().destroy_stream(queue);
    }

    fn queue_of(&self, stream: usize, may_be_foreign: bool) -> Option<Queue> {
        self.emulator.cuda().queue_of(stream, may_be_foreign)
    }

    fn stream_priorities(&self) -> [i32; 2] {
        self.emulator.cuda().stream_priorities()
    }

    /// The program may wait for it by means of its own.
    fn call(&self, queue: Queue, work: Box<dyn FnOnce() + Send>) {
        self.wait(Some(queue));
        work();
    }

    fn create_event(&self, flags: u32) -> Event {
        self.emulator.cuda().create_event(flags)
    }

    fn destroy_event(&self, event: &Event) {
        checker().streams.events.remove(&event.handle);
    }

    fn record(&self, queue: Queue, event: &Event) {
        self.emulator.cuda().record(Queue::SYNC, event);
        let (mut checker, lane) = (checker(), self.stream(queue));
        checker.order_streams(lane);
        let recorded = checker.order.awaited(|other| *other == lane);
        checker.streams.events.insert(event.handle, recorded);
    }

    fn has_occurred(&self, event: &Event) -> bool {
        self.await_event(event);
        true
    }

    fn await_event(&self, event: &Event) {
        self.emulator.cuda().await_event(event);
        let mut checker = checker();
        let recorded = checker.streams.events.get(&event.handle).cloned().unwrap_or_default();
        checker.finish(&recorded);
    }

    fn hold(&self, queue: Queue, event: &Event) {
        let mut checker = checker();
        let recorded = checker.streams.events.get(&event.handle).cloned().unwrap_or_default();
        checker.order.follow(self.stream(queue), recorded);
    }

    fn milliseconds(&self, start: &Event, end: &Event) -> Result<f32> {
        self.emulator.cuda().milliseconds(start, end)
    }

    fn copy_rows(&self, queue: Queue, to: Rows, from: Rows) {
        to.starts()
            .zip(from.starts())
            .for_each(|(row, source)| self.copy(queue, row, source, to.width));
        if to.is_pageable {
            self.wait(Some(queue));
        }
    }

    fn fill(&self, queue: Queue, rows: Rows, byte: u8) {
        if rows.starts().all(|row| checker().copy(self.lane(queue), row, None, rows.width)) {
            self.emulator.cuda().fill(Queue::SYNC, rows, byte);
        }
    }

    fn address_of(&self, code: &Code, variable: &Variable) -> Result<usize> {
        checker().streams.is_used = true;
        self.emulator.cuda().address_of(code, variable)
    }

    fn pin(&self, start: usize, bytes: usize, _flags: u32) -> Result<usize> {
        let mut checker = checker();
        checker.memory.adopt(Kind::Pinned, start..start + bytes, REQUEST.get());
        (checker.streams.is_used, checker.streams.shares_memory) = (true, true);
        Ok(start)
    }

    fn unpin(&self, start: usize) {
        checker().memory.disown(start);
    }

    fn set_peer_access(&self, _peer: usize, _is_enabled: bool) {}

    fn start(&self, queue: Queue, launch: &Launch) -> Result {
        let (mut checker, mut result) = (checker(), Ok(()));
        let place = match REQUEST.get().place {
            Place::Nowhere => Place::from(&modules::kernel_of(launch.function).site),
            called => called,
        };
        checker.streams.is_used = true;
        checker.launch.threads = Default::default();
        checker.launch.threads.dynamic_shared_bytes = launch.dynamic_shared_bytes;
        // The checker reports a host's address where it is used.
        let launch = Launch { is_out_of_reach: &|_| false, ..*launch };
        checker.launch(self.stream(queue), place, || {
            result = self.emulator.cuda().start(Queue::SYNC, &launch)
        });
        let has_run = checker.launch.threads.has_run();
        if has_run && checker.launch.flags.is_none() {
            fail!(place, "this kernel was built without --check, and other files with it");
        }
        result
    }

    fn function_attribute(&self, function: &Function, attribute: i32) -> Result<i32> {
        self.emulator.cuda().function_attribute(function, attribute)
    }

    fn set_function_attribute(&self, function: &Function, attribute: i32, value: i32) -> Result {
        self.emulator.cuda().set_function_attribute(function, attribute, value)
    }

    fn resident_blocks(&self, function: &Function, threads: i32, shared: usize) -> Result<i32> {
        self.emulator.cuda().resident_blocks(function, threads, shared)
    }

    fn limit(&self, limit: i32, value: Option<usize>) -> Result<usize> {
        self.emulator.cuda().limit(limit, value)
    }

    fn recover(&self) {
        self.emulator.cuda().recover();
    }
}

impl Device {
    fn stream(&self, queue: Queue) -> Lane {
        self.lane(if queue.is_async() { queue } else { default_stream() })
    }
}

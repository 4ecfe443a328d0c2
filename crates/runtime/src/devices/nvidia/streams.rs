//! Each queue's stream, and the events that order streams.

use super::Gpu;
use super::driver::{self, Status};
use crate::devices::backend::Backend;
use crate::lock;
use crate::queue::Queue;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use std::ffi::c_uint;

/// Past this many, queues share streams. That only adds ordering, and a card runs no more at once.
const MOST_STREAMS: usize = 128;

#[derive(Default)]
pub struct Streams {
    by_queue: FxHashMap<Queue, usize>,
    /// Those that the runtime made.
    own: Vec<usize>,
    /// Other libraries' streams, which may be gone once the call that named them has returned.
    borrowed: FxHashMap<Queue, usize>,
    spare_events: Vec<usize>,
}

impl Streams {
    pub fn adopt(&mut self, queue: Queue, stream: usize) {
        self.by_queue.insert(queue, stream);
    }

    pub fn borrow(&mut self, queue: Queue, stream: usize) {
        self.borrowed.insert(queue, stream);
    }

    pub fn forget(&mut self, stream: usize) {
        self.by_queue.retain(|_, known| *known != stream);
    }

    pub fn queue_of(&self, stream: usize) -> Option<Queue> {
        let mut all = self.by_queue.iter().chain(&self.borrowed);
        all.find(|(_, known)| **known == stream).map(|(queue, _)| *queue)
    }
}

impl Gpu {
    /// Also makes the context current.
    pub(super) fn stream(&self, queue: Queue) -> usize {
        self.enter();
        let streams = &mut *lock(&self.streams);
        if let Some(&stream) = streams.by_queue.get(&queue).or_else(|| streams.borrowed.get(&queue))
        {
            return stream;
        }
        if !queue.is_async() {
            return driver::DEFAULT_STREAM;
        }
        if streams.own.len() == MOST_STREAMS {
            return streams.own[queue.number() as usize % MOST_STREAMS];
        }
        let stream = self.new_stream(driver::STREAM_BLOCKING);
        streams.own.push(stream);
        streams.by_queue.insert(queue, stream);
        stream
    }

    /// The queue's stream, or with `None` those of all queues.
    pub(super) fn streams_of(&self, queue: Option<Queue>) -> SmallVec<[usize; 16]> {
        if let Some(queue) = queue {
            return smallvec![self.stream(queue)];
        }
        self.enter();
        let streams = lock(&self.streams);
        let adopted = streams.by_queue.values().filter(|stream| !streams.own.contains(stream));
        streams.own.iter().chain(adopted).copied().collect()
    }

    pub(super) fn new_stream(&self, flags: c_uint) -> usize {
        let mut stream = 0;
        // SAFETY: it writes only its first parameter.
        self.check(unsafe { (self.driver.create_stream)(&mut stream, flags) }, "create a stream");
        stream
    }

    pub(super) fn new_event(&self) -> usize {
        let (mut event, flags) = (0, driver::EVENT_NO_TIMING);
        // SAFETY: it writes only its first parameter.
        self.check(unsafe { (self.driver.create_event)(&mut event, flags) }, "create an event");
        event
    }

    /// An event that follows the stream's work so far.
    pub(super) fn record(&self, stream: usize) -> usize {
        let spare = lock(&self.streams).spare_events.pop();
        let event = spare.unwrap_or_else(|| self.new_event());
        self.record_event(event, stream);
        event
    }

    pub(super) fn record_event(&self, event: usize, stream: usize) {
        // SAFETY: both are live, and of this context.
        self.check(unsafe { (self.driver.record_event)(event, stream) }, "record an event");
    }

    pub(super) fn recycle(&self, event: usize) {
        lock(&self.streams).spare_events.push(event);
    }

    /// Reads the answer to a query.
    pub(super) fn is_ready(&self, status: Status) -> bool {
        if status != Status::NOT_READY {
            self.check(status, "test a queue");
        }
        status != Status::NOT_READY
    }
}

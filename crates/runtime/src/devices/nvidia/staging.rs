//! Large transfers of pageable memory.
//!
//! The driver stages these through pinned memory on one thread, which cannot keep the bus full.
//! Here several threads each copy through two pinned buffers: one fills while the other travels.

use super::Gpu;
use super::driver;
use crate::devices::Direction;
use crate::devices::backend::{Backend, Patch, Space};
use crate::devices::cpu::team;
use crate::{host, lock};
use std::sync::atomic::{AtomicUsize, Ordering};

const CHUNK: usize = 4 << 20;
const MOST_LANES: usize = 8;
/// Below this, pinning the buffers costs more than it saves.
pub const LEAST_BYTES: usize = 4 * CHUNK;

/// What one thread needs.
pub struct Lane {
    stream: usize,
    /// Pinned memory, and the event that follows its latest journey.
    buffers: [(usize, usize); 2],
}

impl Gpu {
    /// The copy has ended on return. Returns false, with nothing done, if no memory can be pinned.
    pub(super) fn transfer_staged(&self, direction: Direction, patch: Patch) -> bool {
        let wanted = (patch.width / (2 * CHUNK)).min(MOST_LANES).min(team::cores());
        let mut lanes = lock(&self.lanes);
        while lanes.len() < wanted
            && let Some(pinned) = self.allocate(Space::Pinned, 2 * CHUNK)
        {
            let buffers = [pinned, pinned + CHUNK].map(|start| (start, self.new_event()));
            lanes.push(Lane { stream: self.new_stream(driver::STREAM_NON_BLOCKING), buffers });
        }
        if lanes.is_empty() {
            return false;
        }
        let (lanes, next_offset) = (&*lanes, AtomicUsize::new(0));
        team::run(wanted.min(lanes.len()), &|thread| {
            self.enter();
            let chunks = std::iter::from_fn(|| {
                let offset = next_offset.fetch_add(CHUNK, Ordering::Relaxed);
                let bytes = patch.width.saturating_sub(offset).min(CHUNK);
                (bytes > 0).then(|| Patch::whole(patch.host + offset, patch.device + offset, bytes))
            });
            match direction {
                Direction::ToDevice => self.upload_chunks(&lanes[thread], chunks),
                Direction::ToHost => self.download_chunks(&lanes[thread], chunks),
            }
        });
        true
    }

    fn upload_chunks(&self, lane: &Lane, chunks: impl Iterator<Item = Patch>) {
        for (chunk, &(pinned, event)) in chunks.zip(lane.buffers.iter().cycle()) {
            self.wait_for_event(event);
            host::copy(pinned, chunk.host, chunk.width);
            self.queue_transfer(lane.stream, Direction::ToDevice, Patch { host: pinned, ..chunk });
            self.record_event(event, lane.stream);
        }
        lane.buffers.iter().for_each(|&(_, event)| self.wait_for_event(event));
    }

    fn download_chunks(&self, lane: &Lane, chunks: impl Iterator<Item = Patch>) {
        let deliver = |(chunk, pinned, event): (Patch, usize, usize)| {
            self.wait_for_event(event);
            host::copy(chunk.host, pinned, chunk.width);
        };
        let mut travelling = None;
        for (chunk, &(pinned, event)) in chunks.zip(lane.buffers.iter().cycle()) {
            self.queue_transfer(lane.stream, Direction::ToHost, Patch { host: pinned, ..chunk });
            self.record_event(event, lane.stream);
            travelling.replace((chunk, pinned, event)).into_iter().for_each(deliver);
        }
        travelling.into_iter().for_each(deliver);
    }

    /// An event that was never recorded counts as passed.
    fn wait_for_event(&self, event: usize) {
        // SAFETY: events are never destroyed.
        self.check(unsafe { (self.driver.wait_for_event)(event) }, "wait for a copy");
    }
}

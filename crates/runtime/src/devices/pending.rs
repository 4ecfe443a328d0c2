//! What the host still has to do once a queue gets far enough: free memory, and deliver results
//! from pinned memory to the program's variables.

use super::backend::{Backend, Marker, Space};
use super::pool::Block;
use crate::host;
use crate::queue::Queue;
use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

/// Memory that queued work uses.
#[derive(Debug, Clone, Copy)]
pub enum Lease {
    Memory(Space, Block),
    /// Pinned memory that is copied to `host`.
    Download {
        pinned: Block,
        host: usize,
    },
    /// A pinned scalar that is copied to `host` if a kernel changed it from `last`.
    Scalar {
        pinned: Block,
        host: usize,
        last: u64,
    },
}

impl Lease {
    pub fn memory(&self) -> (Space, Block) {
        match *self {
            Self::Memory(space, block) => (space, block),
            Self::Download { pinned, .. } | Self::Scalar { pinned, .. } => (Space::Pinned, pinned),
        }
    }

    fn destination(&self) -> Range<usize> {
        match *self {
            Self::Memory(..) => 0..0,
            Self::Download { pinned, host } | Self::Scalar { pinned, host, .. } => {
                host..host + pinned.bytes
            }
        }
    }

    pub fn writes(&self, range: &Range<usize>) -> bool {
        let destination = self.destination();
        destination.start < range.end && range.start < destination.end
    }

    /// The work that uses the memory must have ended.
    pub fn deliver(&mut self) {
        match self {
            Self::Memory(..) => {}
            Self::Download { pinned, host } => host::copy(*host, pinned.start, pinned.bytes),
            Self::Scalar { pinned, host, last } => {
                let value = host::read(pinned.start, pinned.bytes);
                if std::mem::replace(last, value) != value {
                    host::write(*host, value, pinned.bytes);
                }
            }
        }
    }
}

#[derive(Default)]
pub struct Pending {
    queues: BTreeMap<Queue, VecDeque<(Marker, Vec<Lease>)>>,
    pub leases: usize,
    pub pinned_bytes: usize,
}

impl Pending {
    pub fn add(&mut self, queue: Queue, marker: Marker, leases: Vec<Lease>) {
        self.leases += leases.len();
        self.pinned_bytes += leases.iter().map(|lease| lease.destination().len()).sum::<usize>();
        self.queues.entry(queue).or_default().push_back((marker, leases));
    }

    /// Delivers, in each queue's order, what the device has finished, and hands it to `free`.
    pub fn collect(&mut self, backend: &dyn Backend, mut free: impl FnMut(Lease)) {
        self.queues.retain(|&queue, batches| {
            while batches.front().is_some_and(|(marker, _)| backend.has_passed(queue, marker)) {
                for mut lease in batches.pop_front().into_iter().flat_map(|(_, leases)| leases) {
                    self.leases -= 1;
                    self.pinned_bytes -= lease.destination().len();
                    lease.deliver();
                    free(lease);
                }
            }
            !batches.is_empty()
        });
    }

    /// The queues that have yet to write some of this host memory.
    pub fn writers(&self, range: &Range<usize>) -> Vec<Queue> {
        let writes = |(_, leases): &(Marker, Vec<Lease>)| leases.iter().any(|it| it.writes(range));
        let queues = self.queues.iter().filter(|(_, batches)| batches.iter().any(writes));
        queues.map(|(&queue, _)| queue).collect()
    }
}

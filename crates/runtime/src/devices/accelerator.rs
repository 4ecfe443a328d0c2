//! A device with its own memory: its present table, its pools, and the work that it has queued.
//!
//! Locks are taken in the order of the fields.

use super::backend::{Backend, Patch, Space};
use super::geometry::Card;
use super::pending::{Lease, Pending};
use super::pool::{Block, Pool};
use super::{DeviceId, Direction};
use crate::data::Table;
use crate::error::{Bytes, Place};
use crate::events::{self, Memory};
use crate::queue::Queue;
use crate::{check, lock};
use gangway_abi::DeviceKind;
use rustc_hash::FxHashMap;
use std::fmt::Display;
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

/// An async download of up to this size goes through pinned memory, so the host need not wait.
const LARGEST_DEFERRED_DOWNLOAD: usize = 16 << 20;
/// Past either of these the host waits for the queue, which bounds what a long run of async
/// constructs holds.
const MOST_PENDING_BYTES: usize = 48 << 20;
const MOST_PENDING_LEASES: usize = 1024;

pub struct Accelerator {
    pub id: DeviceId,
    pub backend: Box<dyn Backend>,
    pub card: Card,
    /// The checker is its back end, and needs to see each block come and go.
    is_checked: bool,
    pub table: Mutex<Table>,
    /// Each queue's memory for partial results. Its counter is zero between kernels.
    pub(super) scratch: Mutex<FxHashMap<Queue, Block>>,
    pending: Mutex<Pending>,
    /// By [`Space`].
    pools: [Mutex<Pool>; 2],
    /// The sizes of the blocks that the program allocated itself.
    user_blocks: Mutex<FxHashMap<usize, usize>>,
    has_pending: AtomicBool,
    /// Whether a kernel may have changed a pointer in mapped memory.
    pub pointers_written: AtomicBool,
}

impl Accelerator {
    pub fn new(id: DeviceId, backend: Box<dyn Backend>) -> Self {
        Self {
            id,
            card: backend.card(),
            backend,
            is_checked: id.kind == DeviceKind::Emulator && check::is_on(),
            table: Mutex::default(),
            scratch: Mutex::default(),
            pending: Mutex::default(),
            pools: Default::default(),
            user_blocks: Mutex::default(),
            has_pending: AtomicBool::new(false),
            pointers_written: AtomicBool::new(false),
        }
    }

    pub fn try_allocate(&self, space: Space, bytes: usize) -> Option<Block> {
        let grow = |bytes| self.backend.allocate(space, bytes);
        let take = || match self.is_checked {
            true => grow(bytes).map(|start| Block { start, bytes }),
            false => lock(&self.pools[space as usize]).take(bytes, grow),
        };
        let block = take().or_else(|| {
            self.wait(None);
            self.release_idle_memory();
            take()
        })?;
        if space == Space::Device {
            self.backend.prepare(block.start, bytes);
        }
        Some(block)
    }

    pub fn allocate(&self, space: Space, bytes: usize, what: impl Display, place: Place) -> Block {
        self.try_allocate(space, bytes).unwrap_or_else(|| self.fail_full(space, bytes, what, place))
    }

    pub(super) fn fail_full(&self, space: Space, bytes: usize, what: impl Display, at: Place) -> ! {
        let (id, bytes) = (self.id, Bytes(bytes));
        if space == Space::Pinned {
            fail!(at, "cannot pin {bytes} of host memory for {what}");
        }
        let (free, total) = (Bytes(self.free_memory()), Bytes(self.card.memory));
        fail!(at, "out of memory on {id}: {what} needs {bytes}, and {free} of {total} are free")
    }

    /// No queued work may use the block.
    pub fn free(&self, (space, block): (Space, Block)) {
        if self.is_checked {
            return self.backend.free(space, block.start);
        }
        let keep = match space {
            Space::Device => self.card.cached_memory,
            Space::Pinned => MOST_PENDING_BYTES,
        };
        let mut pool = lock(&self.pools[space as usize]);
        pool.give_back(block);
        pool.trim(keep, |start| self.backend.free(space, start));
    }

    pub fn release_idle_memory(&self) {
        for space in [Space::Device, Space::Pinned] {
            let mut pool = lock(&self.pools[space as usize]);
            pool.trim(0, |start| self.backend.free(space, start));
            pool.release_empty_slabs(|start| self.backend.free(space, start));
        }
    }

    pub fn free_memory(&self) -> usize {
        let pool = lock(&self.pools[Space::Device as usize]);
        self.backend.free_memory() + pool.idle_bytes()
    }

    pub fn allocate_for_user(&self, bytes: usize) -> Option<usize> {
        let block = self.try_allocate(Space::Device, bytes)?;
        lock(&self.user_blocks).insert(block.start, bytes);
        events::allocated(self.id, || Memory::of_user(block.start, bytes));
        Some(block.start)
    }

    /// Returns whether [`Self::allocate_for_user`] gave this address.
    pub fn free_for_user(&self, start: usize) -> bool {
        let Some(bytes) = lock(&self.user_blocks).remove(&start) else { return false };
        self.wait(None);
        events::freed(self.id, || Memory::of_user(start, bytes));
        self.free((Space::Device, Block { start, bytes }));
        true
    }

    pub fn is_pool_memory(&self, address: usize) -> bool {
        lock(&self.pools[Space::Device as usize]).owns(address)
            || (self.is_checked && check::owns(address))
    }

    pub fn is_device_memory(&self, address: usize) -> bool {
        self.is_pool_memory(address) || self.backend.is_foreign_memory(address)
    }

    /// Copies in the queue's order. A download has ended once the queue has been waited for.
    pub fn transfer(&self, queue: Queue, direction: Direction, patch: Patch) {
        let defers = direction == Direction::ToHost
            && queue.is_async()
            && !self.is_checked
            && patch.rows == 1
            && patch.width <= LARGEST_DEFERRED_DOWNLOAD;
        if defers && let Some(pinned) = self.try_allocate(Space::Pinned, patch.width) {
            self.await_writers(patch.host_range(), Some(queue));
            self.backend.copy(queue, pinned.start, patch.device, patch.width);
            self.release_later(queue, vec![Lease::Download { pinned, host: patch.host }]);
        } else {
            self.await_writers(patch.host_range(), None);
            self.backend.transfer(queue, direction, patch);
        }
    }

    /// Waits for the queued transfers into this host memory, but for those of `ordered`.
    pub fn await_writers(&self, range: Range<usize>, ordered: Option<Queue>) {
        if self.has_pending.load(Ordering::Acquire) {
            let writers = lock(&self.pending).writers(&range);
            for queue in writers.into_iter().filter(|&queue| Some(queue) != ordered) {
                self.wait_unasked(Some(queue));
            }
        }
    }

    /// Delivers and frees the leases when the queue's work so far has ended.
    pub fn release_later(&self, queue: Queue, leases: Vec<Lease>) {
        self.collect();
        let mut pending = lock(&self.pending);
        pending.add(queue, self.backend.mark(queue), leases);
        self.has_pending.store(true, Ordering::Release);
        if self.is_checked {
            drop(pending);
            self.collect();
        } else if pending.pinned_bytes > MOST_PENDING_BYTES || pending.leases > MOST_PENDING_LEASES
        {
            drop(pending);
            self.wait(Some(queue));
        }
    }

    fn collect(&self) {
        if self.has_pending.load(Ordering::Acquire) {
            let mut pending = lock(&self.pending);
            pending.collect(&*self.backend, |lease| self.free(lease.memory()));
            self.has_pending.store(pending.leases > 0, Ordering::Release);
        }
    }

    /// With `None`, for every queue.
    pub fn wait(&self, queue: Option<Queue>) {
        events::wait(self.id, queue, || self.backend.wait(queue));
        self.collect();
    }

    /// A wait for the runtime's own needs, on which the program may not rely.
    pub fn wait_unasked(&self, queue: Option<Queue>) {
        if self.is_checked { check::unseen(|| self.wait(queue)) } else { self.wait(queue) }
    }

    pub fn is_idle(&self, queue: Option<Queue>) -> bool {
        let idle = self.backend.is_idle(queue);
        self.collect();
        idle
    }
}

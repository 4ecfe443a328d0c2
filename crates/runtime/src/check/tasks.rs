//! OpenMP's `depend` clauses. Each construct with `nowait` has a lane, which follows the lanes of
//! the earlier ones that it depends on.

use super::Checker;
use super::device::is_nowait;
use super::order::Lane;
use crate::host;
use crate::queue::Queue;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// The size of a `kmp_depend_info`, where its flags are, and two of their values.
const DEPENDENCE_BYTES: usize = 24;
const FLAGS_OFFSET: usize = 16;
const IN: u64 = 1;
const ALL_MEMORY: u64 = 0x80;
/// Stands for the address of `omp_all_memory`.
const EVERYWHERE: usize = 0;

/// Lanes, each up to a stamp.
#[derive(Default, Clone)]
struct Work(BTreeMap<Lane, u32>);

impl Work {
    fn add(&mut self, more: impl IntoIterator<Item = (Lane, u32)>) {
        for (lane, stamp) in more {
            let own = self.0.entry(lane).or_default();
            *own = stamp.max(*own);
        }
    }

    fn list(&self) -> Vec<(Lane, u32)> {
        self.0.clone().into_iter().collect()
    }
}

#[derive(Default)]
pub struct Tasks {
    /// By address: the work that has named it with `out`, and all that has named it.
    named: FxHashMap<usize, [Work; 2]>,
    /// What each construct follows.
    before: FxHashMap<Queue, Work>,
}

/// The address of each dependence in a list, and whether it is more than `in`.
fn dependences(list: usize, count: usize) -> impl Iterator<Item = (usize, bool)> {
    (0..count).map(move |index| {
        let at = list + index * DEPENDENCE_BYTES;
        let flags = host::read(at + FLAGS_OFFSET, 1);
        (if flags & ALL_MEMORY != 0 { EVERYWHERE } else { host::read_pointer(at) }, flags != IN)
    })
}

impl Tasks {
    fn awaited(&self, list: usize, count: usize) -> Vec<(Lane, u32)> {
        let mut all = Work::default();
        for (address, writes) in dependences(list, count) {
            let own = self.named.get(&address).into_iter().chain(self.named.get(&EVERYWHERE));
            let others = self.named.values().take_while(|_| address == EVERYWHERE);
            own.chain(others).for_each(|work| all.add(work[usize::from(writes)].list()));
        }
        all.list()
    }
}

impl Checker {
    pub(super) fn join_tasks(&mut self) {
        self.finish(&self.order.awaited(|lane| is_nowait(lane.queue)));
        self.tasks.named.clear();
    }

    /// The construct that has this queue waits for a list of dependences; with none, the host does.
    pub(super) fn await_tasks(&mut self, queue: Option<Queue>, list: usize, count: usize) {
        let awaited = self.tasks.awaited(list, count);
        match queue {
            Some(queue) => self.tasks.before.entry(queue).or_default().add(awaited),
            None => self.finish(&awaited),
        }
    }

    /// The construct that has this queue and these dependences has queued all its work.
    pub(super) fn add_task(&mut self, queue: Queue, list: usize, count: usize) {
        let mut work = self.tasks.before.get(&queue).cloned().unwrap_or_default();
        work.add(self.order.awaited(|lane| lane.queue == queue));
        for (address, writes) in dependences(list, count) {
            let named = self.tasks.named.entry(address).or_default();
            named[usize::from(!writes)..].iter_mut().for_each(|it| it.add(work.list()));
        }
    }

    pub(super) fn order_tasks(&mut self, lane: Lane) {
        if let Some(before) = self.tasks.before.get(&lane.queue) {
            self.order.follow(lane, before.list());
        }
    }
}

//! Tells when a `nowait` construct need not wait for its `depend` clauses: all that it could depend
//! on is queued on one device, which runs its work in order.

use super::tasks::Dependence;
use crate::devices::Accelerator;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard};

/// Looking further back would cost more than the wait, and queue work without bound.
const MOST_UNFINISHED: usize = 256;

/// Only `libomp` knows when one of those has ended.
static HAS_HOST_TASKS: AtomicBool = AtomicBool::new(false);

type Table = BTreeMap<u64, (Vec<Dependence>, Option<&'static Accelerator>)>;

fn table() -> MutexGuard<'static, Table> {
    static TABLE: Mutex<Table> = Mutex::new(BTreeMap::new());
    TABLE.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

pub fn note_host_task() {
    HAS_HOST_TASKS.store(true, Ordering::Relaxed);
}

/// Stands for a construct whose end is still a task.
pub struct Unfinished(u64);

impl Unfinished {
    /// `queued_on` is its device, if that task only has to wait.
    pub fn new(dependences: &[Dependence], queued_on: Option<&'static Accelerator>) -> Self {
        let mut table = table();
        let number = table.last_key_value().map_or(0, |(last, _)| last + 1);
        table.insert(number, (dependences.to_vec(), queued_on));
        Self(number)
    }
}

impl Drop for Unfinished {
    fn drop(&mut self) {
        table().remove(&self.0);
    }
}

/// The device that has all that is left of what these may depend on, if there is one.
pub fn only_queued_on(wanted: &[Dependence]) -> Option<&'static Accelerator> {
    let table = table();
    if HAS_HOST_TASKS.load(Ordering::Relaxed) || table.len() > MOST_UNFINISHED {
        return None;
    }
    let meets = |own: &Dependence| wanted.iter().any(|it| it.may_meet(own));
    let mut devices = table.values().filter(|(own, _)| own.iter().any(meets)).map(|it| it.1);
    let first = devices.next()??;
    devices.all(|other| other.is_some_and(|it| it.id == first.id)).then_some(first)
}

//! Ranges in which a probe has nothing to report.
//!
//! Generated code skips a probe's call for addresses in its window. A probe has one window for all
//! threads, so only the kernel's thread and the main one open it; each thread also has its own.

use super::entry::Probe;
use crate::{host, lock};
use std::cell::Cell;
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const OWN_RANGES: usize = 128;

/// Counts the changes that can make a quiet range watched. It stays even, and starts as no tag does.
static EPOCH: AtomicUsize = AtomicUsize::new(2);
/// The host's probes whose windows are open.
static OPEN: Mutex<Vec<Probe>> = Mutex::new(Vec::new());

thread_local! {
    /// Each is a start, an end, and the epoch plus one if it is quiet for writes too.
    static OWN: [Cell<[usize; 3]>; OWN_RANGES] = const { [const { Cell::new([0; 3]) }; OWN_RANGES] };
    static IS_MAIN: bool = host::is_main_thread();
}

/// Forgets all the host's quiet ranges.
pub fn invalidate() {
    EPOCH.fetch_add(2, Relaxed);
    lock(&OPEN).drain(..).for_each(Probe::close);
}

fn position(probe: Probe) -> usize {
    probe.key() / size_of::<gangway_abi::check::Probe>() % OWN_RANGES
}

/// The caller holds the checker's lock.
pub fn remember(probe: Probe, range: Range<usize>, allows_writes: bool) {
    let tag = EPOCH.load(Relaxed) + usize::from(allows_writes);
    OWN.with(|all| all[position(probe)].set([range.start, range.end, tag]));
    if IS_MAIN.with(|is_main| *is_main) && probe.open(range) {
        lock(&OPEN).push(probe);
    }
}

pub fn holds(probe: Probe, address: usize, bytes: usize, writes: bool) -> bool {
    let [start, end, tag] = OWN.with(|all| all[position(probe)].get());
    start <= address
        && address.saturating_add(bytes) <= end
        && tag | usize::from(!writes) == EPOCH.load(Relaxed) + 1
}

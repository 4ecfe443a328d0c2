//! Deals out gangs whose work is uneven. A thread first takes those that an even split would give
//! it, whose data it touched in other loops, and then what the others have not reached.

use std::sync::atomic::{AtomicUsize, Ordering};

pub const GANGS_PER_THREAD: usize = 16;

/// One thread's gangs, on a cache line of their own.
#[derive(Default)]
#[repr(align(128))]
struct Share {
    taken: AtomicUsize,
    /// Those of them that other threads have, counted from the end.
    stolen: AtomicUsize,
}

impl Share {
    fn claim(&self) -> bool {
        let one_more = |taken| (taken < GANGS_PER_THREAD).then_some(taken + 1);
        self.taken.fetch_update(Ordering::Relaxed, Ordering::Relaxed, one_more).is_ok()
    }
}

pub struct Shares(Vec<Share>);

impl Shares {
    pub fn new(threads: usize) -> Self {
        Self((0..threads).map(|_| Share::default()).collect())
    }

    /// The gangs for a thread to run, each claimed only when it is asked for.
    pub fn of(&self, thread: usize) -> impl Iterator<Item = usize> {
        let own = thread * GANGS_PER_THREAD..(thread + 1) * GANGS_PER_THREAD;
        let steal_from = move |other: usize| {
            let (share, last) = (&self.0[other], (other + 1) * GANGS_PER_THREAD - 1);
            std::iter::from_fn(move || {
                share.claim().then(|| last - share.stolen.fetch_add(1, Ordering::Relaxed))
            })
        };
        let others = (thread + 1..self.0.len()).chain(0..thread);
        own.take_while(move |_| self.0[thread].claim()).chain(others.flat_map(steal_from))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_thread_starts_with_its_own_gangs_and_steals_from_the_end() {
        let shares = Shares::new(2);
        let mut slow = shares.of(0);
        assert_eq!(slow.next(), Some(0));
        let expected: Vec<_> = (16..32).chain((1..16).rev()).collect();
        assert_eq!(shares.of(1).collect::<Vec<_>>(), expected);
        assert_eq!(slow.next(), None);
    }

    #[test]
    fn racing_threads_run_every_gang_once() {
        for _ in 0..200 {
            let shares = &Shares::new(5);
            let mut all: Vec<_> = std::thread::scope(|scope| {
                let start = |thread| scope.spawn(move || shares.of(thread).collect::<Vec<_>>());
                let threads: Vec<_> = (0..5).map(start).collect();
                threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
            });
            all.sort_unstable();
            assert_eq!(all, (0..5 * GANGS_PER_THREAD).collect::<Vec<_>>());
        }
    }
}

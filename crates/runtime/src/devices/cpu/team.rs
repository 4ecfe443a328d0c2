//! The process's worker threads: fork and join in about the time of two cache misses.
//!
//! A worker spins on a cache line of its own, and sleeps if no job comes. One job runs at a time,
//! so host threads that launch together do not oversubscribe the cores.

use super::running;
use crate::error::Place;
use crate::{lock, settings};
use std::ptr;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32, Ordering, fence};
use std::sync::{LazyLock, Mutex, Once};
use std::time::{Duration, Instant};

/// A waiting thread spins this many times, then yields its core for this long, then sleeps.
const SPINS: u32 = 300;
const YIELD_TIME: Duration = Duration::from_millis(2);
/// Kernels keep private arrays on the stack. Untouched pages cost nothing.
const STACK_BYTES: usize = 64 << 20;

type Job<'a> = &'a (dyn Fn(usize) + Sync);

/// `ACC_NUM_CORES`, or this rank's share of the cores that the affinity mask and the CPU quota allow.
pub fn cores() -> usize {
    static CORES: LazyLock<usize> = LazyLock::new(|| {
        settings::get().cores.unwrap_or_else(|| {
            let available = std::thread::available_parallelism().map_or(1, usize::from);
            crate::ranks::local().map_or(available, |rank| rank.share(available))
        })
    });
    *CORES
}

/// Calls `job` with each number below `threads`, 0 on the calling thread, and waits for them all.
#[inline]
pub fn run(threads: usize, job: Job) {
    // A region inside a region already has its share of the cores.
    if threads == 1 || running::current().is_some() {
        (0..threads).for_each(job);
    } else {
        lock(team()).run(threads, job);
    }
}

/// A counter that one thread advances and one thread watches.
#[derive(Default)]
#[repr(align(128))]
struct Signal {
    round: AtomicU32,
    job: AtomicPtr<Job<'static>>,
    is_asleep: OwnLine<AtomicBool>,
}

/// Keeps a flag that seldom changes out of a cache line that does.
#[derive(Default)]
#[repr(align(64))]
struct OwnLine<T>(T);

impl Signal {
    /// Must follow the store to `round` and a `SeqCst` fence.
    fn wake(&self) {
        if self.is_asleep.0.load(Ordering::Relaxed) {
            self.futex(libc::FUTEX_WAKE, 1);
        }
    }

    /// Returns the round once `is_awaited` accepts it.
    fn wait(&self, is_awaited: impl Fn(u32) -> bool) -> u32 {
        let mut spins = 0;
        let mut yielding_since = None;
        loop {
            let round = self.round.load(Ordering::Acquire);
            if is_awaited(round) {
                return round;
            }
            if spins < SPINS {
                spins += 1;
                std::hint::spin_loop();
            } else if yielding_since.get_or_insert_with(Instant::now).elapsed() < YIELD_TIME {
                std::thread::yield_now();
            } else {
                self.is_asleep.0.store(true, Ordering::Relaxed);
                fence(Ordering::SeqCst);
                self.futex(libc::FUTEX_WAIT, round);
                self.is_asleep.0.store(false, Ordering::Relaxed);
            }
        }
    }

    fn futex(&self, operation: i32, value: u32) {
        let (operation, forever) = (operation | libc::FUTEX_PRIVATE_FLAG, ptr::null::<()>());
        // SAFETY: the address is that of a live 32-bit atomic.
        unsafe { libc::syscall(libc::SYS_futex, self.round.as_ptr(), operation, value, forever) };
    }
}

#[derive(Default)]
struct Worker {
    start: Signal,
    done: Signal,
}

impl Worker {
    fn spawn(thread: usize) -> &'static Self {
        let worker: &Self = Box::leak(Box::default());
        let builder = std::thread::Builder::new().name(format!("gangway-{thread}"));
        if let Err(error) = builder.stack_size(STACK_BYTES).spawn(move || worker.serve(thread)) {
            fail!(Place::Nowhere, "cannot start thread {thread}: {error}; lower ACC_NUM_CORES");
        }
        worker
    }

    fn serve(&self, thread: usize) {
        let mut round = 0;
        loop {
            round = self.start.wait(|next| next != round);
            // SAFETY: `Team::run` keeps the job alive until it sees this round in `done`.
            let job = unsafe { *self.start.job.load(Ordering::Relaxed) };
            job(thread);
            self.done.round.store(round, Ordering::Release);
            fence(Ordering::SeqCst);
            self.done.wake();
        }
    }
}

/// The workers so far, each with the last round that it was given.
#[derive(Default)]
struct Team(Vec<(&'static Worker, u32)>);

impl Team {
    fn run(&mut self, threads: usize, job: Job) {
        while self.0.len() + 1 < threads {
            self.0.push((Worker::spawn(self.0.len() + 1), 0));
        }
        let workers = &mut self.0[..threads - 1];
        // One fence for all the stores lets their cache misses overlap.
        for (worker, round) in workers.iter_mut() {
            *round = round.wrapping_add(1);
            worker.start.job.store((&raw const job).cast_mut().cast(), Ordering::Relaxed);
            worker.start.round.store(*round, Ordering::Release);
        }
        fence(Ordering::SeqCst);
        workers.iter().for_each(|(worker, _)| worker.start.wake());
        job(0);
        for (worker, round) in workers {
            worker.done.wait(|done| done == *round);
        }
    }
}

static TEAM: AtomicPtr<Mutex<Team>> = AtomicPtr::new(ptr::null_mut());

fn team() -> &'static Mutex<Team> {
    /// A forked child has none of the workers, and the lock may have been held.
    extern "C" fn start_afresh() {
        TEAM.store(Box::leak(Box::default()), Ordering::Release);
    }
    static FIRST: Once = Once::new();
    FIRST.call_once(|| {
        start_afresh();
        // SAFETY: the library that holds the process's runtime is never unloaded.
        unsafe { libc::pthread_atfork(None, None, Some(start_afresh)) };
    });
    // SAFETY: `start_afresh` has stored a team that is never freed.
    unsafe { &*TEAM.load(Ordering::Acquire) }
}

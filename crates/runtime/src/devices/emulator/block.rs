//! Runs a grid's blocks over the cores.
//!
//! Threads that never meet are plain calls. Those that do are coroutines, and each warp runs as
//! far as it can before the next starts, which exposes a missing barrier.
#![allow(unsafe_code)]

use super::{POISON, running_place};
use crate::devices::Call;
use crate::devices::cpu::running::{self, Region};
use crate::devices::cpu::team;
use crate::devices::geometry::Geometry;
use crate::host::{self, Buffer};
use crate::lock;
use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, CoroutineResult, Yielder};
use gangway_abi::{DeviceKind, EmulatorEntry, ThreadIds, kernel_flags};
use std::cell::Cell;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

const WARP: usize = 32;
/// A card's 512 KiB of local memory, and room for the C library.
const STACK_BYTES: usize = 580 << 10;
/// Each stack takes two of the process's 65530 memory mappings.
const MOST_STACKS: usize = 8192;

/// A launch that owns its arguments.
pub struct Grid {
    region: Region,
    entry: EmulatorEntry,
    arguments: Vec<u64>,
    geometry: Geometry,
    shared_bytes: usize,
    cooperates: bool,
}

impl Grid {
    pub fn new(call: &Call, geometry: Geometry) -> Option<Self> {
        Some(Self {
            region: Region::new(call.kernel, DeviceKind::Emulator),
            entry: call.kernel.emulator?,
            arguments: call.arguments.to_vec(),
            geometry,
            shared_bytes: call.kernel.shared_bytes as usize,
            cooperates: call.kernel.flags & kernel_flags::COOPERATES != 0,
        })
    }

    pub fn run(&self) {
        let blocks = self.geometry.blocks();
        let affordable = MOST_STACKS / self.geometry.threads() as usize;
        let next_block = AtomicU64::new(0);
        team::run(team::cores().min(blocks as usize).min(affordable), &|_| {
            let _running = running::enter(self.region);
            let Some(shared) = Buffer::new(self.shared_bytes) else {
                fail!(self.region.place(), "out of memory on the host for shared memory");
            };
            while let block = next_block.fetch_add(1, Ordering::Relaxed)
                && block < blocks
            {
                host::fill(shared.start(), POISON, self.shared_bytes);
                self.run_block(block as u32, shared.start() as *mut u8);
            }
        });
    }

    fn run_block(&self, index: u32, shared: *mut u8) {
        let Geometry { grid, block: [width, height] } = self.geometry;
        let block = [index % grid[0], index / grid[0] % grid[1], index / grid[0] / grid[1]];
        let (entry, arguments) = (self.entry, self.arguments.as_ptr());
        let threads = (0..height).flat_map(|y| (0..width).map(move |x| [x, y, 0])).map(|thread| {
            let block_size = [width, height, 1];
            let ids = ThreadIds { thread, block, block_size, grid_size: grid, shared };
            // SAFETY: the compiler made this entry for these arguments, which outlive the block.
            move || unsafe { entry(arguments, &ids) }
        });
        if self.cooperates {
            run_together(threads, (width * height) as usize);
        } else {
            threads.for_each(|thread| thread());
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    /// With what it gets when it resumes.
    Ready(u32),
    AtBarrier,
    AtShuffle {
        mask: u32,
        value: u32,
        lane: u32,
    },
    Returned,
}

struct Thread {
    coroutine: Coroutine<u32, State, (), DefaultStack>,
    state: State,
}

struct SpareStack(DefaultStack);

// SAFETY: a stack that no coroutine uses is plain memory.
unsafe impl Send for SpareStack {}

static SPARE_STACKS: Mutex<Vec<SpareStack>> = Mutex::new(Vec::new());

thread_local! {
    /// That of the coroutine that is running, or null.
    static YIELDER: Cell<*const Yielder<u32, State>> = const { Cell::new(std::ptr::null()) };
}

fn take_stacks(count: usize) -> impl Iterator<Item = DefaultStack> {
    let mut spare = lock(&SPARE_STACKS);
    let kept = spare.len().saturating_sub(count);
    let new = std::iter::repeat_with(|| {
        DefaultStack::new(STACK_BYTES).unwrap_or_else(|error| {
            fail!(running_place(), "cannot make a stack for an emulated thread: {error}")
        })
    });
    spare.split_off(kept).into_iter().map(|spare| spare.0).chain(new).take(count)
}

fn run_together<Body: FnOnce() + 'static>(bodies: impl Iterator<Item = Body>, count: usize) {
    let spawn = |(body, stack): (Body, _)| {
        let coroutine = Coroutine::with_stack(stack, move |yielder: &Yielder<u32, State>, _| {
            YIELDER.set(yielder);
            body();
        });
        Thread { coroutine, state: State::Ready(0) }
    };
    let mut threads: Vec<_> = bodies.zip(take_stacks(count)).map(spawn).collect();
    while threads.iter().any(|thread| thread.state != State::Returned) {
        threads.chunks_mut(WARP).for_each(run_warp);
        for thread in threads.iter_mut().filter(|thread| thread.state == State::AtBarrier) {
            thread.state = State::Ready(0);
        }
    }
    YIELDER.set(std::ptr::null());
    let stacks = threads.into_iter().map(|thread| SpareStack(thread.coroutine.into_stack()));
    lock(&SPARE_STACKS).extend(stacks);
}

/// Runs until every lane is at the barrier or has returned.
fn run_warp(lanes: &mut [Thread]) {
    loop {
        for lane in lanes.iter_mut() {
            if let State::Ready(value) = lane.state {
                lane.state = match lane.coroutine.resume(value) {
                    CoroutineResult::Yield(state) => state,
                    CoroutineResult::Return(()) => State::Returned,
                };
            }
        }
        let states = std::array::from_fn(|at| lanes.get(at).map_or(State::Returned, |it| it.state));
        if !states.iter().any(|state| matches!(state, State::AtShuffle { .. })) {
            return;
        }
        if !exchange(&states, lanes) {
            fail!(running_place(), "this region hangs: some lanes of a shuffle never reach it");
        }
    }
}

/// Completes the shuffles that all their lanes have reached. Returns whether there was one.
fn exchange(states: &[State; WARP], lanes: &mut [Thread]) -> bool {
    let offer = |lane: usize, shuffle: u32| match states[lane] {
        State::AtShuffle { mask, value, .. } if mask == shuffle => Some(value),
        _ => None,
    };
    let mut complete = None;
    for (thread, state) in lanes.iter_mut().zip(states) {
        let State::AtShuffle { mask, lane: source, .. } = *state else { continue };
        let has_come = |lane: usize| {
            mask >> lane & 1 == 0 || states[lane] == State::Returned || offer(lane, mask).is_some()
        };
        if complete == Some(mask) || (0..WARP).all(has_come) {
            complete = Some(mask);
            let poison = u32::from_ne_bytes([POISON; 4]);
            thread.state = State::Ready(offer(source as usize % WARP, mask).unwrap_or(poison));
        }
    }
    complete.is_some()
}

fn meet(state: State) -> u32 {
    let yielder = YIELDER.get();
    // SAFETY: it is null, or it belongs to the coroutine that this call runs on.
    let Some(running) = (unsafe { yielder.as_ref() }) else {
        fail!(running_place(), "a bug in Gangway: threads meet in a kernel that does not say so");
    };
    let value = running.suspend(state);
    YIELDER.set(yielder);
    value
}

pub fn barrier() {
    meet(State::AtBarrier);
}

pub fn shuffle(mask: u32, value: u32, lane: u32) -> u32 {
    meet(State::AtShuffle { mask, value, lane })
}

pub fn trap() -> ! {
    fail!(running_place(), "this region faulted on emulator: it stopped at a trap or an assertion")
}

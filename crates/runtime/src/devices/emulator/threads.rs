//! The threads of a block that meet each other, as coroutines.
//!
//! Each warp runs as far as it can before the next starts, which exposes a missing barrier.
#![allow(unsafe_code)]

use super::{POISON, running_place};
use crate::check::{self, Step};
use crate::lock;
use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, CoroutineResult, Yielder};
use gangway_abi::cuda::Ids;
use std::cell::Cell;
use std::sync::Mutex;

const WARP: usize = 32;
/// A card's 512 KiB of local memory, and room for the C library.
const STACK_BYTES: usize = 580 << 10;
/// After this many steps in lockstep all of a warp's lanes go on, and the next warp has its turn:
/// the lanes that are behind may be waiting for the others.
const LONGEST_TURN: usize = 4096;

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    /// With what it gets when it resumes.
    Ready(u32),
    /// With its vote.
    AtBarrier(u32),
    /// Without a lane it is a ballot.
    AtShuffle {
        mask: u32,
        value: u32,
        lane: Option<u32>,
    },
    Converging {
        site: u32,
    },
    Yielding,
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
    static IDS: Cell<*const Ids> = const { Cell::new(std::ptr::null()) };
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

pub(super) fn run_together<Body: FnOnce() + 'static>(
    bodies: impl Iterator<Item = Body>,
    count: usize,
) {
    let spawn = |(body, stack): (Body, _)| {
        let coroutine = Coroutine::with_stack(stack, move |yielder: &Yielder<u32, State>, _| {
            YIELDER.set(yielder);
            body();
        });
        Thread { coroutine, state: State::Ready(0) }
    };
    let mut threads: Vec<_> = bodies.zip(take_stacks(count)).map(spawn).collect();
    while threads.iter().any(|thread| thread.state != State::Returned) {
        check::step(Step::Round);
        threads.chunks_mut(WARP).for_each(run_warp);
        if !threads.iter().any(|thread| matches!(thread.state, State::Ready(_))) {
            pass_barrier(&mut threads);
        }
    }
    abandon();
    let stacks = threads.into_iter().map(|thread| SpareStack(thread.coroutine.into_stack()));
    lock(&SPARE_STACKS).extend(stacks);
}

fn pass_barrier(threads: &mut [Thread]) {
    check::step(Step::Barrier);
    let vote = |thread: &Thread| if let State::AtBarrier(vote) = thread.state { vote } else { 0 };
    let votes = threads.iter().map(vote).sum();
    for thread in threads.iter_mut().filter(|thread| thread.state != State::Returned) {
        thread.state = State::Ready(votes);
    }
}

/// Runs until every lane is at the barrier or has returned, or leaves some ready for its next turn.
fn run_warp(lanes: &mut [Thread]) {
    check::step(Step::Warp);
    for step in 1.. {
        check::step(Step::Lanes);
        for lane in lanes.iter_mut() {
            if let State::Ready(value) = lane.state {
                check::step(Step::Thread);
                lane.state = match lane.coroutine.resume(value) {
                    CoroutineResult::Yield(state) => state,
                    CoroutineResult::Return(()) => State::Returned,
                };
            }
        }
        let states = std::array::from_fn(|at| lanes.get(at).map_or(State::Returned, |it| it.state));
        let shuffles = states.iter().any(|state| matches!(state, State::AtShuffle { .. }));
        if shuffles && exchange(&states, lanes) {
            continue;
        }
        let site =
            |state: &State| if let State::Converging { site } = *state { Some(site) } else { None };
        match states.iter().filter_map(site).min() {
            Some(site) if step < LONGEST_TURN => {
                release(State::Converging { site }, &states, lanes)
            }
            None if !states.contains(&State::Yielding) => {
                if shuffles {
                    fail!(
                        running_place(),
                        "this region hangs: some lanes of a shuffle never reach it"
                    );
                }
                return;
            }
            _ => {
                let pauses = |state: &&State| **state == State::Yielding || site(state).is_some();
                return states
                    .iter()
                    .filter(pauses)
                    .for_each(|state| release(*state, &states, lanes));
            }
        }
    }
}

fn lanes_where(holds: impl Fn(usize) -> bool) -> u32 {
    (0..WARP).filter(|&lane| holds(lane)).map(|lane| 1 << lane).sum()
}

fn release(waiting: State, states: &[State; WARP], lanes: &mut [Thread]) {
    let together = lanes_where(|lane| states[lane] == waiting);
    for lane in lanes.iter_mut().filter(|lane| lane.state == waiting) {
        lane.state = State::Ready(together);
    }
}

/// Completes the shuffles that all their lanes have reached. Returns whether there was one.
fn exchange(states: &[State; WARP], lanes: &mut [Thread]) -> bool {
    let offer = |lane: usize, shuffle: u32| match states[lane] {
        State::AtShuffle { mask, value, .. } if mask == shuffle => Some(value),
        _ => None,
    };
    // The latest complete shuffle's mask, and its ballot.
    let mut complete = None;
    for (thread, state) in lanes.iter_mut().zip(states) {
        let State::AtShuffle { mask, lane: source, .. } = *state else { continue };
        let has_come = |lane: usize| {
            mask >> lane & 1 == 0 || states[lane] == State::Returned || offer(lane, mask).is_some()
        };
        let ballot = match complete {
            Some((known, ballot)) if known == mask => ballot,
            _ if (0..WARP).all(has_come) => lanes_where(|lane| offer(lane, mask) == Some(1)),
            _ => continue,
        };
        complete = Some((mask, ballot));
        let poison = u32::from_ne_bytes([POISON; 4]);
        let theirs = |source| offer(source as usize % WARP, mask).unwrap_or(poison);
        thread.state = State::Ready(source.map_or(ballot, theirs));
    }
    complete.is_some()
}

fn meet(state: State) -> u32 {
    let (yielder, ids) = (YIELDER.get(), IDS.get());
    // SAFETY: it is null, or it belongs to the coroutine that this call runs on.
    let Some(running) = (unsafe { yielder.as_ref() }) else {
        fail!(running_place(), "a bug in Gangway: threads meet in a kernel that does not say so");
    };
    let value = running.suspend(state);
    YIELDER.set(yielder);
    IDS.set(ids);
    value
}

/// Called as a thread starts. Its ids last until it returns.
pub(super) fn adopt(ids: &Ids) {
    IDS.set(ids);
}

/// No coroutine of this core will run again.
pub(super) fn abandon() {
    YIELDER.set(std::ptr::null());
}

pub fn ids() -> *const Ids {
    IDS.get()
}

pub fn barrier() {
    count(0);
}

pub fn count(vote: u32) -> u32 {
    meet(State::AtBarrier(vote))
}

pub fn shuffle(mask: u32, value: u32, lane: u32) -> u32 {
    meet(State::AtShuffle { mask, value, lane: Some(lane) })
}

pub fn ballot(mask: u32, vote: u32) -> u32 {
    meet(State::AtShuffle { mask, value: vote, lane: None })
}

pub fn converge(site: u32) -> u32 {
    meet(State::Converging { site })
}

pub fn give_way() {
    meet(State::Yielding);
}

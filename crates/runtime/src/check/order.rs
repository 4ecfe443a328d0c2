//! Which accesses a GPU could run at the same time.
//!
//! A clock ticks at each launch, transfer and iteration, and every access is stamped with it. An
//! earlier access is concurrent with the present one if its stamp lies in an earlier iteration of a
//! running independent loop, or in work of another queue that nothing has waited for.

use crate::error::Place;
use crate::queue::Queue;
use std::cell::Cell;
use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

/// Older work of a queue is taken to have ended, which bounds memory.
const MOST_UNFINISHED: usize = 4096;
/// Leaves room for the ticks between two tests of [`Order::is_running_out`].
const LAST_STAMP: u32 = u32::MAX - (1 << 24);

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Lane {
    pub device: usize,
    pub queue: Queue,
}

/// A running loop whose iterations are independent.
#[derive(Clone, Copy)]
pub struct Level {
    /// Tells it from other loops.
    pub key: usize,
    pub place: Place,
    /// A probe's.
    pub flags: u32,
    start: u32,
    iteration: u32,
}

#[derive(Clone, Copy)]
pub enum Conflict {
    Loop(Level),
    /// With the place of the directive that queued the other work.
    Queue(Queue, Place),
}

#[derive(Default)]
struct Backlog {
    unfinished: VecDeque<(Range<u32>, Place)>,
    /// Its next work follows what each of these lanes had been given by that stamp.
    follows: BTreeMap<Lane, u32>,
}

#[derive(Default)]
pub struct Order {
    pub now: u32,
    /// No stamp outside these is concurrent with the present.
    floor: u32,
    ceiling: u32,
    levels: Vec<Level>,
    /// The lane of the work under way, and its first stamp.
    work: Option<(Lane, u32)>,
    oldest_unordered: u32,
    backlogs: BTreeMap<Lane, Backlog>,
    /// The stamps around the last one that the backlogs were found not to hold.
    known_ordered: Cell<(u32, u32)>,
}

impl Order {
    pub fn tick(&mut self) -> u32 {
        self.now += 1;
        self.now
    }

    /// The backlogs of the other lanes, each with the first of its work that `own` does not follow.
    fn unordered(&self, own: Lane) -> impl Iterator<Item = (Lane, &Backlog, usize)> {
        let others = self.backlogs.iter().filter(move |(lane, _)| **lane != own);
        others.map(move |(lane, backlog)| {
            let followed = self.followed(own, *lane);
            (*lane, backlog, backlog.unfinished.partition_point(|work| work.0.start <= followed))
        })
    }

    fn followed(&self, own: Lane, other: Lane) -> u32 {
        self.backlogs.get(&own).and_then(|it| it.follows.get(&other)).copied().unwrap_or(0)
    }

    /// Whether work on `own` follows what `other` was given at a stamp.
    pub fn follows(&self, own: Lane, other: Lane, stamp: u32) -> bool {
        own == other || stamp <= self.followed(own, other)
    }

    pub fn begin(&mut self, lane: Lane) {
        let start = self.tick();
        let firsts = self.unordered(lane).filter_map(|(_, it, first)| it.unfinished.get(first));
        self.oldest_unordered = firsts.map(|work| work.0.start).min().unwrap_or(u32::MAX);
        self.work = Some((lane, start));
        self.known_ordered.set((0, 0));
        self.levels.clear();
        self.set_bounds();
    }

    pub fn end(&mut self, place: Place) {
        let Some((lane, start)) = self.work.take().filter(|(lane, _)| lane.queue.is_async()) else {
            return;
        };
        let unfinished = &mut self.backlogs.entry(lane).or_default().unfinished;
        unfinished.push_back((start..self.now + 1, place));
        if unfinished.len() > MOST_UNFINISHED {
            unfinished.pop_front();
        }
    }

    pub fn is_async(&self) -> bool {
        self.work.is_some_and(|(lane, _)| lane.queue.is_async())
    }

    pub fn has_rivals(&self) -> bool {
        self.oldest_unordered != u32::MAX
    }

    fn set_bounds(&mut self) {
        let start = self.work.map_or(self.now, |(_, start)| start);
        self.floor = self.oldest_unordered.min(self.levels.first().map_or(start, |it| it.start));
        self.ceiling = self.levels.last().map_or(start, |it| it.iteration);
    }

    pub fn enter(&mut self, key: usize, place: Place, flags: u32) {
        let start = self.tick();
        self.levels.push(Level { key, place, flags, start, iteration: start });
        self.set_bounds();
    }

    #[inline]
    pub fn iterate(&mut self) {
        if let Some(level) = self.levels.last_mut() {
            self.now += 1;
            (level.iteration, self.ceiling) = (self.now, self.now);
        }
    }

    pub fn leave(&mut self, key: usize) {
        if let Some(position) = self.levels.iter().rposition(|level| level.key == key) {
            self.levels.truncate(position);
            self.set_bounds();
        }
    }

    #[inline(always)]
    pub fn may_be_concurrent(&self, stamp: u32) -> bool {
        self.floor <= stamp && stamp < self.ceiling
    }

    #[inline(always)]
    pub fn is_earlier_outermost(&self, stamp: u32) -> bool {
        self.levels.first().is_some_and(|level| level.start <= stamp && stamp < level.iteration)
    }

    #[inline]
    pub fn is_concurrent(&self, stamp: u32) -> bool {
        self.may_be_concurrent(stamp) && self.conflict(stamp).is_some()
    }

    pub fn conflict(&self, stamp: u32) -> Option<Conflict> {
        let (own, start) = self.work?;
        if stamp >= start {
            let holds = |level: &&Level| level.start <= stamp && stamp < level.iteration;
            return self.levels.iter().find(holds).copied().map(Conflict::Loop);
        }
        let (low, high) = self.known_ordered.get();
        if stamp < self.oldest_unordered || (low..high).contains(&stamp) {
            return None;
        }
        let (mut low, mut high) = (0, start);
        for (lane, backlog, first) in self.unordered(own) {
            let next = backlog.unfinished.partition_point(|work| work.0.end <= stamp).max(first);
            match backlog.unfinished.get(next) {
                Some((stamps, place)) if stamps.contains(&stamp) => {
                    return Some(Conflict::Queue(lane.queue, *place));
                }
                Some((stamps, _)) => high = high.min(stamps.start),
                None => {}
            }
            low = low.max(if next > first { backlog.unfinished[next - 1].0.end } else { 0 });
        }
        self.known_ordered.set((low, high));
        None
    }

    /// What waiting for some lanes now would wait for: lanes, each up to a stamp.
    pub fn awaited(&self, is_named: impl Fn(&Lane) -> bool) -> Vec<(Lane, u32)> {
        let named = self.backlogs.iter().filter(|(lane, _)| is_named(lane));
        let through = |(lane, backlog): (&Lane, &Backlog)| {
            let earlier = backlog.follows.iter().map(|(lane, stamp)| (*lane, *stamp));
            earlier.chain([(*lane, self.now)]).collect::<Vec<_>>()
        };
        named.flat_map(through).collect()
    }

    /// The host has waited for this work.
    pub fn finish(&mut self, ended: &[(Lane, u32)]) {
        for (lane, stamp) in ended {
            let Some(backlog) = self.backlogs.get_mut(lane) else { continue };
            let count = backlog.unfinished.partition_point(|work| work.0.start <= *stamp);
            backlog.unfinished.drain(..count);
        }
        if self.is_idle() {
            self.backlogs.clear();
        }
    }

    pub fn follow(&mut self, waiter: Lane, awaited: Vec<(Lane, u32)>) {
        for (lane, stamp) in awaited.into_iter().filter(|(lane, _)| *lane != waiter) {
            let followed =
                self.backlogs.entry(waiter).or_default().follows.entry(lane).or_default();
            *followed = stamp.max(*followed);
        }
    }

    pub fn is_idle(&self) -> bool {
        self.backlogs.values().all(|backlog| backlog.unfinished.is_empty())
    }

    /// The work that holds a stamp, if the host has not waited for it.
    pub fn unfinished(&self, stamp: u32) -> Option<(Queue, Place)> {
        self.backlogs.iter().find_map(|(lane, Backlog { unfinished, .. })| {
            let (stamps, place) =
                unfinished.get(unfinished.partition_point(|work| work.0.end <= stamp))?;
            stamps.contains(&stamp).then_some((lane.queue, *place))
        })
    }

    #[inline]
    pub fn is_running_out(&self) -> bool {
        self.now >= LAST_STAMP
    }

    /// Starts the clock again. Every stamp so far must be set to zero, which races with nothing.
    pub fn restart(&mut self) {
        (self.now, self.oldest_unordered) = (1, u32::MAX);
        self.backlogs.clear();
        self.work.iter_mut().for_each(|(_, start)| *start = 1);
        self.levels.iter_mut().for_each(|level| (level.start, level.iteration) = (1, 1));
        self.set_bounds();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lane(number: i64) -> Lane {
        Lane { device: 0, queue: Queue::named(number, Place::Nowhere) }
    }

    fn work(order: &mut Order, number: i64) -> u32 {
        order.begin(lane(number));
        order.end(Place::Nowhere);
        order.now
    }

    #[test]
    fn only_earlier_iterations_of_running_loops_are_concurrent() {
        let mut order = Order::default();
        order.begin(lane(1));
        let before = order.now;
        order.enter(1, Place::Nowhere, 0);
        order.enter(2, Place::Nowhere, 0);
        let inner = order.now;
        order.iterate();
        assert!(order.is_concurrent(inner) && !order.is_concurrent(before));
        order.leave(2);
        assert!(!order.is_concurrent(inner));
        order.iterate();
        assert!(order.is_concurrent(inner));
        order.restart();
        let fresh = order.now;
        order.iterate();
        assert!(order.is_concurrent(fresh) && !order.is_concurrent(0));
    }

    #[test]
    fn waits_order_queues_through_each_other() {
        let mut order = Order::default();
        let first = work(&mut order, 1);
        order.follow(lane(2), order.awaited(|it| *it == lane(1)));
        let (later, second) = (work(&mut order, 1), work(&mut order, 2));
        order.follow(lane(3), order.awaited(|it| *it == lane(2)));
        order.begin(lane(3));
        assert_eq!([first, later, second].map(|it| order.is_concurrent(it)), [false, true, false]);
        order.end(Place::Nowhere);
        order.finish(&order.awaited(|it| *it == lane(3)));
        order.begin(lane(4));
        assert_eq!([first, later, second].map(|it| order.is_concurrent(it)), [false, true, false]);
    }
}

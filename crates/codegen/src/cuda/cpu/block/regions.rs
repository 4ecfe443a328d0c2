//! Emits the loops that take a block's threads from one point to their next.

use super::carry::{Carried, Home};
use super::points::{self, BALLOT_BYTES, Kind, Mailboxes, Point};
use crate::cuda::cpu::ids;
use gangway_llvm::{Block, Builder, Opcode, Type, Value};
use std::collections::{HashMap, HashSet};

/// The state of a thread that has returned. Sets of points are the other bits of a word.
pub const RETURNED: usize = 63;
/// Added to the state of a thread that may go on.
pub const READY: i64 = 64;
/// With fewer than one thread in this many left in a loop, each finishes it alone.
const SPARSE: i64 = 8;

pub struct Emitter<'a> {
    pub b: &'a Builder<'a>,
    pub points: &'a [Point],
    pub carried: &'a [Carried],
    pub boxes: &'a Mailboxes,
    /// Accesses that threads must make one after another.
    pub ordered: &'a HashSet<Value>,
    /// The block's x, y and z.
    pub size: [Value; 3],
    /// An `i32` for each thread.
    pub states: Value,
}

/// Which threads a loop takes through a region.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Pace {
    All,
    /// Those whose state says so.
    Some,
    /// The same, and each goes round the region's loop to its end.
    Alone,
}

/// Variables: what a run of a region has found.
pub struct Outcome {
    /// The point of the last thread.
    pub next: Value,
    /// The points of all threads, as bits.
    pub reached: Value,
    /// How many threads are still in the region's loop.
    pub staying: Value,
}

impl Emitter<'_> {
    pub fn threads(&self) -> Value {
        self.b.mul(self.b.mul(self.size[0], self.size[1]), self.size[2])
    }

    pub fn slot(&self, ty: Type, array: Value, thread: Value) -> Value {
        self.b.element(ty, array, self.b.resize(thread, Type::i64(), true))
    }

    /// Hands out what threads have left for each other at points of this kind.
    pub fn deliver(&self, kind: Kind) {
        let (b, Mailboxes { shuffles, ballots, counts }) = (self.b, self.boxes);
        let ([left, found], bytes) = match kind {
            Kind::Shuffle => {
                (*shuffles, b.resize(b.mul(self.threads(), Value::i32(4)), Type::i64(), false))
            }
            Kind::Ballot => (*ballots, Value::i64(BALLOT_BYTES as i64)),
            Kind::Count => (*counts, Value::i64(4)),
            _ => return,
        };
        b.copy_bytes(found, left, bytes, 4);
        if kind != Kind::Shuffle {
            b.zero_bytes(left, bytes);
        }
    }

    /// Copies a region for one thread, from the current block. `leave` ends each way out of it, given
    /// the number of the next point. With `stays`, the thread goes round the region's loop by itself.
    fn copy(
        &self,
        own: usize,
        stays: bool,
        thread: [Value; 4],
        leave: &dyn Fn(usize),
    ) -> Vec<Value> {
        let (b, start) = (self.b, self.points[own].block);
        let blocks = points::region(start, self.points);
        let copies: HashMap<_, _> = blocks.iter().map(|block| (*block, b.new_block(""))).collect();
        b.jump(copies[&start]);
        let (mut values, mut ordered, mut exits) = (HashMap::new(), Vec::new(), HashMap::new());
        let mut exit = |next: usize| {
            *exits.entry(next).or_insert_with(|| {
                let (here, exit) = (b.block(), b.new_block("leave"));
                b.go_to(exit);
                leave(next);
                b.go_to(here);
                exit
            })
        };
        for block in &blocks {
            b.go_to(copies[block]);
            for instruction in block.instructions() {
                let copy = match ids::asked(instruction) {
                    Some(axis @ ids::THREAD..=2) => thread[axis as usize],
                    Some(ids::THREAD_NUMBER) => thread[3],
                    _ if instruction.is_phi() => b.phi(instruction.ty()),
                    _ if instruction.is(Opcode::LLVMRet) => b.jump(exit(RETURNED)),
                    _ => {
                        let copy = b.copy(instruction);
                        for (index, operand) in instruction.operands().into_iter().enumerate() {
                            let new = operand.as_block().map(|target| {
                                let next =
                                    self.points.iter().position(|point| point.block == target);
                                next.filter(|next| !stays || *next != own)
                                    .map_or_else(|| copies[&target], &mut exit)
                                    .as_value()
                            });
                            copy.set_operand(
                                index,
                                new.or(values.get(&operand).copied()).unwrap_or(operand),
                            );
                        }
                        copy
                    }
                };
                ordered.extend(self.ordered.contains(&instruction).then_some(copy));
                values.insert(instruction, copy);
            }
        }
        for phi in blocks.iter().flat_map(|block| block.phis()) {
            for (value, from) in
                phi.incoming().into_iter().filter(|(_, from)| copies.contains_key(from))
            {
                values[&phi]
                    .add_incoming(values.get(&value).copied().unwrap_or(value), copies[&from]);
            }
        }
        ordered
    }

    /// Whether the threads may leave a region for different points.
    pub fn parts_ways(&self, own: usize) -> bool {
        let region = points::region(self.points[own].block, self.points);
        let next: HashSet<_> = region.into_iter().flat_map(Block::successors).collect();
        !self.points[own].is_for_all
            || self.points.iter().any(|it| !it.is_for_all && next.contains(&it.block))
    }

    /// One thread's way through a region. Returns the accesses that must stay in order.
    fn thread(
        &self,
        own: usize,
        pace: Pace,
        thread: [Value; 4],
        round: Value,
        outcome: &Outcome,
    ) -> Vec<Value> {
        let (b, point, word) = (self.b, &self.points[own], Type::i32());
        let (state, done) = (self.slot(word, self.states, thread[3]), b.new_block("done"));
        if pace != Pace::All {
            let active = b.new_block("active");
            b.branch(self.is_ready(own, thread[3]), active, done).expect_side(0);
            b.go_to(active);
        }
        for carried in self.carried {
            let value = match carried.home {
                Home::Scalar(scalar) => b.load(carried.ty, scalar),
                _ if !carried.live_at.contains(&point.block) => continue,
                Home::Array(array) => b.load(carried.ty, self.slot(carried.ty, array, thread[3])),
                Home::Counter => round,
            };
            b.store(value, carried.variable);
        }
        let (region, parts_ways) = (points::region(point.block, self.points), self.parts_ways(own));
        let update = |variable, ty, change: &dyn Fn(Value) -> Value| {
            b.store(change(b.load(ty, variable)), variable)
        };
        let ordered = self.copy(own, pace == Pace::Alone, thread, &|next| {
            let is_needed = |it: &&Carried| {
                self.points.get(next).is_some_and(|next| it.live_at.contains(&next.block))
            };
            for carried in
                self.carried.iter().filter(is_needed).filter(|it| region.contains(&it.defined_in))
            {
                if let Home::Array(array) = carried.home {
                    b.store(
                        b.load(carried.ty, carried.variable),
                        self.slot(carried.ty, array, thread[3]),
                    );
                }
            }
            if !parts_ways {
                b.store(Value::i32(next as i64), outcome.next);
            } else if next == own && matches!(point.kind, Kind::Iteration(_)) {
                update(outcome.staying, word, &|count| b.add(count, Value::i32(1)));
            } else {
                b.store(Value::i32(next as i64), state);
                update(outcome.reached, Type::i64(), &|bits| b.or(bits, Value::i64(1 << next)));
            }
            b.jump(done);
        });
        b.go_to(done);
        ordered
    }

    fn each(&self, count: Value, body: &dyn Fn(Value)) {
        let range = [Value::i32(0), count, Value::i32(1)];
        self.b.count(range, &[], |index, _| (body(index), Vec::new()).1);
    }

    fn is_ready(&self, own: usize, thread: Value) -> Value {
        let state = self.b.load(Type::i32(), self.slot(Type::i32(), self.states, thread));
        self.b.equal(state, Value::i32(own as i64 + READY))
    }

    /// The loop that is to be vectorised: the threads along x, of which the first has this number.
    fn row(
        &self,
        own: usize,
        pace: Pace,
        [y, z, first]: [Value; 3],
        round: Value,
        outcome: &Outcome,
    ) {
        let (b, found) = (self.b, std::cell::Cell::new(None));
        self.each(self.size[0], &|x| {
            let start = b.block();
            let ordered = self.thread(own, pace, [x, y, z, b.add_signed(first, x)], round, outcome);
            found.set(Some((x.block(), start, b.block(), ordered)));
        });
        let Some((header, start, latch, ordered)) = found.take() else { return };
        let is_free = |at: &Value| {
            (at.is_load() || at.is_store())
                && !at.is_volatile()
                && !at.is_atomic()
                && !ordered.contains(at)
        };
        let inside = start.reachable(|it| it != header).into_iter().flat_map(Block::instructions);
        latch.terminator().set_parallel(&inside.filter(is_free).collect::<Vec<_>>());
    }

    /// Runs a region once for each of its threads.
    fn sweep(&self, own: usize, pace: Pace, round: Value, outcome: &Outcome) {
        let (b, [width, height, depth]) = (self.b, self.size);
        let is_hot = pace == Pace::Some && matches!(self.points[own].kind, Kind::Iteration(_));
        self.each(depth, &|z| {
            self.each(height, &|y| {
                let first = b.mul(b.add(b.mul(z, height), y), width);
                let row = |pace| self.row(own, pace, [y, z, first], round, outcome);
                if !is_hot {
                    return row(pace);
                }
                // Under a mask, a value that all threads read would be gathered lane by lane.
                let range = [Value::i32(0), width, Value::i32(1)];
                let ready = b.count(range, &[Value::i32(0)], |x, count| {
                    let is_ready = self.is_ready(own, b.add_signed(first, x));
                    vec![b.add(count[0], b.resize(is_ready, Type::i32(), false))]
                })[0];
                let part = || b.when(b.is_nonzero(ready), || row(pace));
                b.either(b.equal(ready, width), || row(Pace::All), part);
            })
        });
        let region = points::region(self.points[own].block, self.points);
        for carried in self.carried.iter().filter(|it| region.contains(&it.defined_in)) {
            if let Home::Scalar(scalar) = carried.home {
                b.store(b.load(carried.ty, carried.variable), scalar);
            }
        }
    }

    /// Runs a region until its threads are all at other points.
    pub fn run(&self, own: usize, outcome: &Outcome) {
        let (b, point) = (self.b, &self.points[own]);
        let pace = if point.is_for_all { Pace::All } else { Pace::Some };
        if point.is_for_all {
            self.deliver(point.kind);
        }
        if !matches!(point.kind, Kind::Iteration(_)) {
            return self.sweep(own, pace, Value::i64(0), outcome);
        }
        let (before, top, after) = (b.block(), b.new_block("round"), b.new_block("looped"));
        b.jump(top);
        b.go_to(top);
        let round = b.phi(Type::i64());
        round.add_incoming(Value::i64(0), before);
        b.store(Value::i32(0), outcome.staying);
        self.sweep(own, pace, round, outcome);
        let (next_round, staying) =
            (b.add_signed(round, Value::i64(1)), b.load(Type::i32(), outcome.staying));
        let goes_on = match point.is_for_all {
            true => b.equal(b.load(Type::i32(), outcome.next), Value::i32(own as i64)),
            false => b.at_most(self.threads(), b.mul(staying, Value::i32(SPARSE))),
        };
        round.add_incoming(next_round, b.block());
        b.branch(goes_on, top, after);
        b.go_to(after);
        if !point.is_for_all {
            b.when(b.is_nonzero(staying), || self.sweep(own, Pace::Alone, next_round, outcome));
        }
    }
}

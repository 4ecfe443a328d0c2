//! Emits the code that chooses which region runs next.
//!
//! Where all threads go on together, one region leads straight to the next. Otherwise each thread
//! has a state, which is the number of its point. Threads that need not wait go on first, then those
//! that wait for their warp, then those at a barrier.

use super::points::{self, BALLOT_BYTES, Kind, Point};
use super::regions::{Emitter, Outcome, READY, RETURNED};
use gangway_llvm::{Block, Type, Value};

impl Emitter<'_> {
    /// Lets the first class of waiting threads go on, and returns their points.
    fn release(&self, waiting: Value) -> Value {
        let (b, word) = (self.b, Type::i32());
        let class = |point: &Point| match point.kind {
            _ if point.is_for_all => 3,
            Kind::Pause | Kind::Iteration(_) => 0,
            Kind::Shuffle | Kind::Ballot => 1,
            Kind::Barrier | Kind::Count => 2,
        };
        let among = |set: Value, holds: &dyn Fn(&Point) -> bool| {
            let numbers = (0..self.points.len()).filter(|number| holds(&self.points[*number]));
            b.and(set, Value::i64(numbers.map(|number| 1 << number).sum()))
        };
        let released = [2, 1, 0].into_iter().fold(waiting, |later, rank| {
            let own = among(waiting, &|point| class(point) == rank);
            b.select(b.is_nonzero(own), own, later)
        });
        for kind in [Kind::Shuffle, Kind::Ballot, Kind::Count] {
            let own = among(released, &|point| point.kind == kind && !point.is_for_all);
            b.when(b.is_nonzero(own), || self.deliver(kind));
        }
        b.when(b.is_nonzero(among(released, &|point| !point.is_for_all)), || {
            b.count([Value::i32(0), self.threads(), Value::i32(1)], &[], |thread, _| {
                let slot = self.slot(word, self.states, thread);
                let state = b.load(word, slot);
                let point = b.resize(b.and(state, Value::i32(READY - 1)), Type::i64(), false);
                let is_released =
                    b.and(b.resize(b.lshr(released, point), word, false), Value::i32(1));
                b.store(b.or(state, b.mul(is_released, Value::i32(READY))), slot);
                Vec::new()
            });
        });
        released
    }

    fn go_to_point(&self, number: Value, choices: impl Iterator<Item = usize>, heads: &[Block]) {
        for choice in choices {
            let otherwise = self.b.new_block("");
            self.b.branch(
                self.b.equal(number, number.ty().constant(choice as i64)),
                heads[choice],
                otherwise,
            );
            self.b.go_to(otherwise);
        }
        self.b.finish();
    }

    /// From the current block, runs the whole kernel and returns.
    pub fn emit(&self) {
        let (b, set) = (self.b, Type::i64());
        let outcome = Outcome {
            next: b.local(Type::i32()),
            reached: b.local(set),
            staying: b.local(Type::i32()),
        };
        let ready = b.local(set);
        for variable in [outcome.reached, ready] {
            b.store(Value::i64(0), variable);
        }
        for (kind, [left, _], bytes) in
            [(Kind::Ballot, self.boxes.ballots, BALLOT_BYTES), (Kind::Count, self.boxes.counts, 4)]
        {
            if self.points.iter().any(|point| point.kind == kind) {
                b.zero_bytes(left, Value::i64(bytes as i64));
            }
        }
        let heads: Vec<_> = self.points.iter().map(|_| b.new_block("region")).collect();
        let choose = b.new_block("choose");
        b.jump(heads[0]);
        for (own, head) in heads.iter().enumerate() {
            b.go_to(*head);
            self.run(own, &outcome);
            if self.parts_ways(own) {
                b.jump(choose);
                continue;
            }
            let region = points::region(self.points[own].block, self.points);
            let follows = |next: &usize| {
                region.iter().any(|it| it.successors().contains(&self.points[*next].block))
            };
            self.go_to_point(
                b.load(Type::i32(), outcome.next),
                (0..heads.len()).filter(follows),
                &heads,
            );
        }

        b.go_to(choose);
        b.when(b.equal(b.load(set, ready), Value::i64(0)), || {
            let waiting = b.and(b.load(set, outcome.reached), Value::i64(!(1 << RETURNED)));
            let released = self.release(waiting);
            b.store(released, ready);
            b.store(b.xor(waiting, released), outcome.reached);
        });
        let all = b.load(set, ready);
        b.store(b.and(all, b.sub(all, Value::i64(1))), ready);
        let first = b.intrinsic("llvm.cttz", &[set], &[all, Value::bool(false)]);
        self.go_to_point(first, 1..heads.len(), &heads);
    }
}

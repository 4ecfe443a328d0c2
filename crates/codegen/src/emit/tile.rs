//! Runs chosen iterations of a band, one at a time or several in lockstep.

use super::{Accumulators, Copier, Rules};
use crate::schedule::{Band, Jam};
use gangway_llvm::{Opcode, Value};
use gangway_middle::analysis::{Induction, Meaning, Polynomial};
use std::cell::RefCell;
use std::collections::HashMap;

/// The loops that a thread strides over run once or a few times, so unrolling only adds set-up.
pub const NO_UNROLLING: Option<&str> = Some("llvm.loop.unroll.disable");

#[derive(Clone, Copy)]
pub struct Tiler<'a> {
    pub copier: &'a Copier<'a>,
    pub band: &'a Band,
    pub rules: &'a dyn Rules,
}

/// An iteration of a band.
#[derive(Clone)]
pub struct Point {
    /// For each of the band's loops, its iteration's number.
    pub numbers: Vec<Value>,
    /// Inductions whose values the caller keeps itself, by phi.
    pub stepped: Vec<(Value, Value)>,
    /// Hides how the indices were made, so that LLVM keeps them as narrow as the source has them.
    pub is_opaque: bool,
    /// For each lane of a jam, whether its iteration counts. If it is empty, all do.
    pub real: Vec<Value>,
    /// Whether a lane that does not count repeats the first one's iteration.
    pub repeats: bool,
}

impl<'a> Tiler<'a> {
    pub fn accumulators(&self) -> Accumulators<'a> {
        Accumulators::new(self.copier, self.band)
    }

    pub fn trip(&self, position: usize) -> Value {
        self.copier.get(self.copier.analysis.tree.counted(self.band.loops[position]).trip)
    }

    /// The iterations of several loops together.
    pub fn total(&self, positions: &[usize]) -> Value {
        positions
            .iter()
            .map(|at| self.trip(*at))
            .reduce(|all, more| self.copier.b.mul(all, more))
            .unwrap_or(Value::i64(1))
    }

    pub fn origin(&self) -> Point {
        Point {
            numbers: vec![Value::i64(0); self.band.loops.len()],
            stepped: Vec::new(),
            is_opaque: false,
            real: Vec::new(),
            repeats: false,
        }
    }

    /// `point`, moved to iteration `number` of several loops together, the first the fastest.
    pub fn moved(&self, point: &Point, positions: &[usize], mut number: Value) -> Point {
        let (b, mut point) = (self.copier.b, point.clone());
        for (rank, position) in positions.iter().enumerate() {
            let is_last = rank + 1 == positions.len();
            point.numbers[*position] =
                if is_last { number } else { b.urem(number, self.trip(*position)) };
            if !is_last {
                number = b.udiv(number, self.trip(*position));
            }
        }
        point
    }

    pub fn value_at(&self, induction: &Induction, number: Value) -> Value {
        induction.at(
            self.copier.b,
            self.copier.get(induction.start),
            self.copier.get(induction.step),
            number,
        )
    }

    /// An induction's value some iterations on. Keeps the source's promise not to overflow, which
    /// lets LLVM see neighbouring addresses as such.
    pub fn advanced(
        &self,
        index: usize,
        induction: &Induction,
        value: Value,
        iterations: Value,
    ) -> Value {
        let (b, step) = (self.copier.b, self.copier.get(induction.step));
        let distance = b.mul(b.resize(iterations, step.ty(), false), step);
        let next = induction.phi.incoming_from(self.copier.analysis.tree.counted(index).latch);
        match next {
            _ if value.ty().is_pointer() => b.offset(value, distance),
            Some(next)
                if (next.is(Opcode::LLVMAdd) || next.is(Opcode::LLVMSub))
                    && next.never_wraps(true) =>
            {
                b.add_signed(value, distance)
            }
            _ => b.add(value, distance),
        }
    }

    fn position_of(&self, index: usize) -> usize {
        self.band.loops.iter().position(|other| *other == index).expect("it is in the band")
    }

    pub fn index_at(&self, point: &Point, index: usize, induction: &Induction) -> Value {
        let kept = point.stepped.iter().find(|(phi, _)| *phi == induction.phi);
        let value = kept.map_or_else(
            || self.value_at(induction, point.numbers[self.position_of(index)]),
            |(_, value)| *value,
        );
        if point.is_opaque && value.ty().is_int() { self.copier.b.freeze(value) } else { value }
    }

    /// One value of an iteration, which follows from its indices alone.
    pub fn computed_at(&self, point: &Point, value: Value) -> Value {
        let tree = &self.copier.analysis.tree;
        let mut inductions =
            self.band.loops.iter().flat_map(|index| {
                tree.counted(*index).inductions.iter().map(move |it| (*index, it))
            });
        if let Some((index, induction)) = inductions.find(|(_, induction)| induction.phi == value) {
            return self.index_at(point, index, induction);
        } else if !tree.loops[self.band.loops[0]].defines(value) {
            return self.copier.get(value);
        }
        for operand in value.operands().into_iter().filter(|operand| operand.is_instruction()) {
            self.copier.set(operand, self.computed_at(point, operand));
        }
        self.copier.plain(value)
    }

    /// `offset` bytes from `base`, in an iteration. Addresses that differ by a constant share the rest.
    pub fn address_at(&self, point: &Point, base: Value, offset: &Polynomial) -> Value {
        let (b, analysis) = (self.copier.b, self.copier.analysis);
        let find = |meaning| match meaning {
            Meaning::Counter(index) => Some(point.numbers[self.position_of(index)]),
            Meaning::Value { value, .. } => self.copier.find(value),
        };
        let moving =
            offset.terms_with(|it| matches!(analysis.symbols.meaning(it), Meaning::Counter(_)));
        let constant = offset.constant_term().into();
        let fixed = &(offset - &moving) - &constant;
        [moving, fixed, constant].iter().fold(self.copier.get(base), |address, part| {
            b.offset(
                address,
                super::evaluate(b, analysis, part, find).expect("the kernel has its parts"),
            )
        })
    }

    /// One iteration for each lane of the band around, which is being copied. `state` is theirs, joined.
    pub fn in_each_lane(&self, point: &Point, state: &[Value]) -> Vec<Value> {
        let (copier, accumulators) = (self.copier, self.accumulators());
        let own = |lane: usize| &state[lane * state.len() / copier.lanes()..];
        (0..copier.lanes()).for_each(|lane| copier.in_lane(lane, || accumulators.enter(own(lane))));
        copier.iteration(
            &self.band.loops,
            &|index, induction| self.index_at(point, index, induction),
            self.rules,
        );
        (0..copier.lanes())
            .flat_map(|lane| {
                copier.in_lane(lane, || accumulators.leave(own(lane), || self.ordinal(point)))
            })
            .collect()
    }

    /// An iteration's number in the source's order, from one.
    fn ordinal(&self, point: &Point) -> Value {
        let b = self.copier.b;
        let inward = |sum, (position, number): (usize, &Value)| {
            b.add(b.mul(sum, self.trip(position)), *number)
        };
        b.add(point.numbers.iter().enumerate().fold(Value::i64(0), inward), Value::i64(1))
    }

    pub fn one(&self, point: &Point, state: &[Value]) -> Vec<Value> {
        self.together(point, &Jam::default(), &[], state)
    }

    /// The jam's iterations from `point` on, `gaps` apart along each of its loops.
    pub fn together(
        &self,
        point: &Point,
        jam: &Jam,
        gaps: &[Value],
        state: &[Value],
    ) -> Vec<Value> {
        if let Some(ahead) = &jam.ahead {
            return self.in_turn(point, jam, ahead, gaps, state);
        }
        let (copier, b, accumulators) = (self.copier, self.copier.b, self.accumulators());
        let firsts = RefCell::new(HashMap::new());
        let at = |index: usize, induction: &Induction| {
            let position = self.position_of(index);
            let key = (induction.phi, copier.get(induction.start), copier.get(induction.step));
            let first = *firsts
                .borrow_mut()
                .entry(key)
                .or_insert_with(|| self.index_at(point, index, induction));
            let mut value = first;
            for ((jammed, steps), gap) in jam.steps(copier.lane()).zip(gaps) {
                if jammed == position && steps > 0 {
                    value = self.advanced(index, induction, value, b.mul(*gap, Value::i64(steps)));
                }
            }
            let is_real =
                point.real.get(copier.lane()).filter(|it| point.repeats && !it.is_constant());
            is_real.map_or(value, |is_real| b.freeze(b.select(*is_real, value, first)))
        };
        let ordinal = || self.ordinal(point);
        copier.jammed(jam, || {
            let identity = accumulators.identity();
            let start = |lane| if lane == 0 { state } else { &identity };
            (0..jam.lanes())
                .for_each(|lane| copier.in_lane(lane, || accumulators.enter(start(lane))));
            copier.iteration(&self.band.loops, &at, self.rules);
            let left = (0..jam.lanes()).rev().map(|lane| {
                let left = copier.in_lane(lane, || accumulators.leave(start(lane), ordinal));
                match point.real.get(lane) {
                    Some(is_real) => super::select_all(b, *is_real, &left, start(lane)),
                    None => left,
                }
            });
            left.collect::<Vec<_>>()
                .into_iter()
                .reduce(|all, more| accumulators.combine(&more, &all))
                .unwrap_or_default()
        })
    }

    /// As [`Self::together`], but leaves out iterations that are not below `ends`.
    pub fn clipped(
        &self,
        point: &Point,
        jam: &Jam,
        gaps: &[Value],
        ends: &[Value],
        state: &[Value],
    ) -> Vec<Value> {
        let b = self.copier.b;
        if jam.lanes() == 1 {
            return self.one(point, state);
        }
        let past = |rank: usize, count: u32| {
            b.add(point.numbers[jam.factors[rank].0], b.mul(gaps[rank], Value::i64(count.into())))
        };
        let fits =
            (0..gaps.len()).map(|rank| b.less(past(rank, jam.factors[rank].1 - 1), ends[rank]));
        let is_whole = fits.reduce(|all, more| b.and(all, more)).expect("a jam has a loop");
        let edges = (0..gaps.len()).map(|rank| {
            (jam.factors[rank].0, b.min(past(rank, jam.factors[rank].1), ends[rank]), gaps[rank])
        });
        let edges: Vec<_> = edges.collect();
        b.choose(
            is_whole,
            || self.together(point, jam, gaps, state),
            || self.edge(point, &edges, state),
        )
    }

    /// Runs iterations one by one. Each of `loops` is a position, an end and a gap; the last is outermost.
    pub fn edge(
        &self,
        point: &Point,
        loops: &[(usize, Value, Value)],
        state: &[Value],
    ) -> Vec<Value> {
        let Some(((position, end, gap), rest)) = loops.split_last() else {
            return self.one(point, state);
        };
        self.copier.b.count_with(
            NO_UNROLLING,
            [point.numbers[*position], *end, *gap],
            state,
            |number, state| self.edge(&self.moved(point, &[*position], number), rest, &state),
        )
    }
}

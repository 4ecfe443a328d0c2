//! Runs chosen iterations of a band, one at a time or several in lockstep.

use super::{Accumulators, Copier, Rules};
use crate::schedule::{Band, Jam};
use gangway_llvm::{Opcode, Value};
use gangway_middle::analysis::Induction;

/// The loops that a thread strides over run once or a few times, so unrolling only adds set-up.
pub const NO_UNROLLING: Option<&str> = Some("llvm.loop.unroll.disable");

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
        Point { numbers: vec![Value::i64(0); self.band.loops.len()], stepped: Vec::new() }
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
        let (copier, b, accumulators) = (self.copier, self.copier.b, self.accumulators());
        let at = |index: usize, induction: &Induction| {
            let position = self
                .band
                .loops
                .iter()
                .position(|other| *other == index)
                .expect("it is in the band");
            let kept = point.stepped.iter().find(|(phi, _)| *phi == induction.phi);
            let mut value = kept.map_or_else(
                || self.value_at(induction, point.numbers[position]),
                |(_, value)| *value,
            );
            let mut lane = copier.lane() as i64;
            for ((jammed, factor), gap) in jam.factors.iter().zip(gaps) {
                let offset = lane % i64::from(*factor);
                if *jammed == position && offset > 0 {
                    value = self.advanced(index, induction, value, b.mul(*gap, Value::i64(offset)));
                }
                lane /= i64::from(*factor);
            }
            value
        };
        let ordinal = || {
            let inward = |sum, (position, number): (usize, &Value)| {
                b.add(b.mul(sum, self.trip(position)), *number)
            };
            b.add(point.numbers.iter().enumerate().fold(Value::i64(0), inward), Value::i64(1))
        };
        copier.jammed(jam, || {
            let identity = accumulators.identity();
            let start = |lane| if lane == 0 { state } else { &identity };
            (0..jam.lanes())
                .for_each(|lane| copier.in_lane(lane, || accumulators.enter(start(lane))));
            copier.iteration(&self.band.loops, &at, self.rules);
            let left = (0..jam.lanes())
                .rev()
                .map(|lane| copier.in_lane(lane, || accumulators.leave(start(lane), ordinal)));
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

    fn edge(&self, point: &Point, loops: &[(usize, Value, Value)], state: &[Value]) -> Vec<Value> {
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

//! Code that a team of threads runs together.
//!
//! All of them run the sequential parts, so all have every value. The first alone makes the
//! stores and calls there, and the team splits the inner bands.

use super::primitives::{Gpu, Id};
use super::reduce;
use crate::emit::tile::{NO_UNROLLING, Point, Tiler};
use crate::emit::{Copier, Pass, Rules, Unchanged};
use crate::schedule::{Band, Jam, Schedule, WARP, is_straight};
use gangway_llvm::{Type, Value};
use gangway_middle::analysis::has_no_effect;
use gangway_middle::hint;

#[derive(Clone, Copy)]
struct Team<'a> {
    gpu: &'a Gpu<'a>,
    /// Either part of a warp, or the whole block.
    width: u32,
    /// The axis of the block that the team lies along. Along y, it is a column of the block.
    axis: usize,
    bands: &'a [Band],
    /// If all the teams of a warp take the same path: whether this one's iteration is a real one.
    /// One past the end goes through the motions of the last, and changes nothing.
    is_real: Option<Value>,
}

impl Team<'_> {
    fn is_leader(&self) -> Value {
        self.gpu.b.equal(self.gpu.id(Id::Thread, self.axis), Value::i64(0))
    }

    fn leaders_lane(&self) -> Value {
        self.gpu.b.and(self.gpu.thread_in_block()[0], Value::i64(i64::from(WARP - self.width)))
    }

    fn mask(&self) -> Value {
        let b = self.gpu.b;
        // Shuffles are much faster when the whole warp makes them.
        if self.is_real.is_some() {
            return Value::i32(-1);
        }
        b.resize(b.shl(Value::i64((1 << self.width) - 1), self.leaders_lane()), Type::i32(), false)
    }

    fn meet(&self) {
        match self.width {
            ..=WARP if self.axis == 0 => self.gpu.meet(self.mask()),
            _ => self.gpu.barrier(),
        }
    }

    /// Runs the thread's iterations of a band, `batch` at a time so that their loads overlap. If
    /// they `may_repeat`, the last batch is filled up with iterations whose results are dropped.
    fn split(&self, tiler: &Tiler, state: &[Value], batch: i64, may_repeat: bool) -> Vec<Value> {
        let (b, band) = (self.gpu.b, tiler.band);
        let (first, width) = (self.gpu.id(Id::Thread, self.axis), i64::from(self.width));
        let total = b.select(
            self.is_real.unwrap_or(Value::bool(true)),
            tiler.total(&band.order),
            Value::i64(0),
        );
        let counted = tiler.copier.analysis.tree.counted(band.loops[0]);
        if band.loops.len() > 1 || counted.inductions.iter().any(|it| tiler.copier.varies(it.phi)) {
            return b.count([first, total, Value::i64(width)], state, |number, state| {
                tiler.in_each_lane(&tiler.moved(&tiler.origin(), &band.order, number), &state)
            });
        }
        // The thread counts down the iterations that it has left, in the fewest bits that hold them.
        let narrow =
            if counted.inductions[0].phi.ty().bits() <= 32 { Type::i32() } else { Type::i64() };
        let own = b.lshr(
            b.sub(b.add(total, Value::i64(width - 1)), first),
            Value::i64(width.ilog2().into()),
        );
        let own = b.freeze(b.resize(own, narrow, false));
        let starts: Vec<_> =
            counted.inductions.iter().map(|it| b.freeze(tiler.value_at(it, first))).collect();
        let advanced = |indices: &[Value], by: Value| -> Vec<_> {
            let distance = b.mul(by, narrow.constant(width));
            counted
                .inductions
                .iter()
                .zip(indices)
                .map(|(it, value)| tiler.advanced(band.loops[0], it, *value, distance))
                .collect()
        };
        let iteration = |done: Value, indices: Vec<Value>, state: &[Value]| {
            let number = b.add(first, b.mul(b.resize(done, Type::i64(), false), Value::i64(width)));
            let mut point = tiler.moved(&tiler.origin(), &[0], number);
            point.stepped = counted.inductions.iter().map(|it| it.phi).zip(indices).collect();
            tiler.in_each_lane(&point, state)
        };
        // Its state is the iterations done, the indices, and then the band's.
        let run = |end: Value, batch: i64, all: &[Value]| {
            b.count_with(NO_UNROLLING, [all[0], end, narrow.constant(batch)], all, |done, all| {
                let (indices, state) = all[1..].split_at(starts.len());
                let state = (0..batch).fold(state.to_vec(), |state, step| {
                    let (step, is_sure) = (narrow.constant(step), step == 0 || !may_repeat);
                    let counts =
                        if is_sure { Value::bool(true) } else { b.less(step, b.sub(own, done)) };
                    let step = b.select(counts, step, narrow.zero());
                    let next = iteration(b.add(done, step), advanced(indices, step), &state);
                    next.into_iter()
                        .zip(state)
                        .map(|(new, old)| b.select(counts, new, old))
                        .collect()
                });
                [
                    vec![b.add(done, narrow.constant(batch))],
                    advanced(indices, narrow.constant(batch)),
                    state,
                ]
                .concat()
            })
        };
        let all = [&[narrow.zero()], &starts[..], state].concat();
        let all = match batch {
            _ if may_repeat || batch == 1 => run(own, batch, &all),
            _ => run(own, 1, &run(b.sub(own, narrow.constant(batch - 1)), batch, &all)),
        };
        all[1 + starts.len()..].to_vec()
    }

    /// The leader's value.
    fn broadcast(&self, value: Value) -> Value {
        let (b, ty) = (self.gpu.b, value.ty());
        if ty.is_struct() {
            let member = |all, index: usize| {
                b.insert(all, index as u32, self.broadcast(b.extract(value, index as u32)))
            };
            return (0..ty.parts().len()).fold(ty.undefined(), member);
        }
        if self.width <= WARP && ty.size() <= 8 {
            return self.gpu.shuffle(self.mask(), value, self.leaders_lane());
        }
        let slots = self.gpu.shared(ty.size() * u64::from(super::team_block(self.width)[1]));
        let slot = b.element(ty, slots, self.gpu.id(Id::Thread, 1));
        b.when(self.is_leader(), || _ = b.store(value, slot));
        self.meet();
        let leaders = b.load(ty, slot);
        self.meet();
        leaders
    }
}

impl Rules for Team<'_> {
    fn instruction(&self, copier: &Copier, instruction: Value) -> bool {
        if !instruction.may_write() || has_no_effect(instruction) || hint::is_hint(instruction) {
            return false;
        }
        let (b, is_used) = (copier.b, instruction.is_used());
        self.meet();
        let keep = |value: Value| if is_used { vec![value] } else { vec![] };
        let nothing = || if is_used { vec![instruction.ty().undefined()] } else { vec![] };
        let acts = b.and(self.is_leader(), self.is_real.unwrap_or(Value::bool(true)));
        let result = b.choose(acts, || keep(copier.plain(instruction)), nothing);
        self.meet();
        result.into_iter().for_each(|value| copier.set(instruction, self.broadcast(value)));
        true
    }

    fn whole_loop(&self, copier: &Copier, pass: &Pass, index: usize) -> bool {
        let Some(band) = self.bands.iter().find(|band| band.loops[0] == index) else {
            return false;
        };
        let (b, tree) = (copier.b, &copier.analysis.tree);
        let tiler = Tiler { copier, band, rules: &Unchanged };
        let accumulators = tiler.accumulators();
        let writes =
            tree.instructions(index).into_iter().any(|at| at.may_write() && !has_no_effect(at));
        if writes {
            self.meet();
        }
        let identity = accumulators.identity();
        let is_leaf = tree.loops[band.loops[band.loops.len() - 1]].children().next().is_none();
        let size = tree.instructions(index).len() * copier.lanes();
        let batch = match size {
            _ if !is_leaf || band.loops.len() > 1 => 1,
            0..300 => 4,
            300..600 => 2,
            _ => 1,
        };
        let own = self.split(
            &tiler,
            &identity.repeat(copier.lanes()),
            batch,
            self.width < WARP && self.axis == 0 && !writes,
        );
        if writes {
            self.meet();
        }
        for lane in 0..copier.lanes() {
            let own = &own[lane * identity.len()..][..identity.len()];
            let total = match self.width {
                _ if self.axis == 1 => reduce::down_columns(self.gpu, &accumulators, own),
                ..=WARP => {
                    reduce::across_lanes(self.gpu, &accumulators, self.mask(), self.width, own)
                }
                _ => reduce::across_block(self.gpu, &accumulators, own),
            };
            copier.in_lane(lane, || accumulators.conclude(&total));
        }
        pass.leave(b, tree.loops[index].header, tree.counted(index).exit);
        true
    }
}

/// Runs the band, one iteration to a team or several in lockstep. Returns each thread's state.
pub fn run(
    gpu: &Gpu,
    copier: &Copier,
    schedule: &Schedule,
    [width, axis]: [u32; 2],
    jam: &Jam,
) -> Vec<Value> {
    let (b, band) = (gpu.b, &schedule.band);
    let team = Team { gpu, width, axis: axis as usize, bands: &schedule.inner, is_real: None };
    let tiler = Tiler { copier, band, rules: &team };
    let (total, lanes) = (tiler.total(&band.order), Value::i64(jam.lanes() as i64));
    let per_block = b.mul(gpu.id(Id::BlockSize, 1 - team.axis), lanes);
    let places =
        [b.mul(gpu.id(Id::Block, 0), per_block), total, b.mul(gpu.id(Id::GridSize, 0), per_block)];
    let identity = tiler.accumulators().identity();
    let state = b.count_with(NO_UNROLLING, places, &identity, |place, state| {
        let number = b.add(place, b.mul(gpu.id(Id::Thread, 1 - team.axis), lanes));
        let is_real = b.less(number, total);
        let point =
            |number| Point { is_opaque: true, ..tiler.moved(&tiler.origin(), &band.order, number) };
        if width < WARP && is_straight(copier.analysis, band, &schedule.inner) {
            let team = Team { is_real: Some(is_real), ..team };
            let left = Tiler { rules: &team, ..tiler }
                .one(&point(b.select(is_real, number, place)), &state);
            return left
                .into_iter()
                .zip(state)
                .map(|(new, old)| b.select(is_real, new, old))
                .collect();
        }
        b.choose(
            is_real,
            || tiler.clipped(&point(number), jam, &[Value::i64(1)], &[total], &state),
            || state.clone(),
        )
    });
    // Every thread of a team has the same partial result, and it counts once.
    state
        .into_iter()
        .zip(identity)
        .map(|(own, none)| b.select(team.is_leader(), own, none))
        .collect()
}

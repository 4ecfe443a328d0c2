//! Code that a team of threads runs together.
//!
//! All of them run the sequential parts, so all have every value. The first alone makes the
//! stores and calls there, and the team splits the inner bands.

use super::primitives::{Gpu, Id};
use super::reduce;
use super::slices::{self, Slice};
use super::split::Share;
use crate::emit::tile::{NO_UNROLLING, Point, Tiler};
use crate::emit::{Copier, Pass, Rules, select_all};
use crate::schedule::{Band, COLUMN_THREADS, Mapping, Schedule, WARP, is_straight, jam};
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
    /// For the inner bands.
    rules: &'a dyn Rules,
    /// If all the teams of a warp take the same path: whether this one's iteration is a real one.
    /// One past the end goes through the motions of the last, and changes nothing.
    is_real: Option<Value>,
    slice: Option<Slice<'a>>,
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
        let tiler = Tiler { copier, band, rules: self.rules };
        let accumulators = tiler.accumulators();
        let writes =
            tree.instructions(index).into_iter().any(|at| at.may_write() && !has_no_effect(at));
        if writes {
            self.meet();
        }
        let identity = accumulators.identity();
        let is_real = self.is_real.unwrap_or(Value::bool(true));
        let (total, width) = (tiler.total(&band.order), i64::from(self.width));
        let [first, end] =
            self.slice.map_or([Value::i64(0), total], |it| it.range(total, 8 * width));
        let share = Share {
            tiler: &tiler,
            first: b.add(first, self.gpu.id(Id::Thread, self.axis)),
            width,
            total: b.select(is_real, end, Value::i64(0)),
        };
        let short = jam::for_short_rows(copier.analysis, band)
            .filter(|_| self.width < WARP && self.axis == 0);
        let own = match short {
            Some(jam) => share.run_short(&identity, &jam),
            None => share.run(&identity.repeat(copier.lanes()), writes),
        };
        if writes {
            self.meet();
        }
        for lane in 0..copier.lanes() {
            let own = &own[lane * identity.len()..][..identity.len()];
            let across_team = |own: &[Value]| match self.width {
                _ if self.axis == 1 => reduce::down_columns(self.gpu, &accumulators, own),
                ..=WARP => {
                    reduce::across_lanes(self.gpu, &accumulators, self.mask(), self.width, own)
                }
                _ => reduce::across_block(self.gpu, &accumulators, own),
            };
            let total = across_team(own);
            let total =
                self.slice.map_or(total.clone(), |it| it.join(&accumulators, &total, across_team));
            copier.in_lane(lane, || accumulators.conclude(&total));
        }
        pass.leave(b, tree.loops[index].header, tree.counted(index).exit);
        true
    }
}

/// Runs the band, one iteration to a team or several in lockstep. Returns each thread's state.
pub fn run(
    gpu: &Gpu,
    tiler: &Tiler,
    schedule: &Schedule,
    mapping: &Mapping,
    scratch: Value,
) -> Vec<Value> {
    let (b, Tiler { copier, band, rules }) = (gpu.b, *tiler);
    let (width, axis) = match mapping {
        Mapping::Teams { width, .. } => (*width, 0),
        _ => (COLUMN_THREADS, 1),
    };
    let (jam, one) = (&mapping.jam(), Value::i64(1));
    let team = Team { gpu, width, axis, bands: &schedule.inner, rules, is_real: None, slice: None };
    let (total, lanes) = (tiler.total(&band.order), Value::i64(jam.lanes() as i64));
    let per_block = b.mul(gpu.id(Id::BlockSize, 1 - axis), lanes);
    let groups = b.udiv(b.add(total, b.sub(per_block, one)), per_block);
    let count = schedule.sliced(copier.analysis, mapping).map(|_| slices::count(gpu, groups));
    let parts =
        [gpu.id(Id::Block, 0), b.mul(groups, count.unwrap_or(one)), gpu.id(Id::GridSize, 0)];
    let identity = tiler.accumulators().identity();
    let state = b.count_with(NO_UNROLLING, parts, &identity, |part, state| {
        let slice = count.map(|count| {
            let (group, number) = (b.urem(part, groups), b.udiv(part, groups));
            Slice { gpu, scratch, axis, group, groups, number, count }
        });
        let team = Team { slice, ..team };
        let tiler = Tiler { copier, band, rules: &team };
        let place = b.mul(slice.map_or(part, |it| it.group), per_block);
        let number = b.add(place, b.mul(gpu.id(Id::Thread, 1 - axis), lanes));
        let is_real = b.less(number, total);
        let point =
            |number| Point { is_opaque: true, ..tiler.moved(&tiler.origin(), &band.order, number) };
        if width < WARP && is_straight(copier.analysis, band, &schedule.inner) {
            let team = Team { is_real: Some(is_real), ..team };
            let left = Tiler { rules: &team, ..tiler }
                .one(&point(b.select(is_real, number, place)), &state);
            return select_all(b, is_real, &left, &state);
        }
        b.choose(
            is_real,
            || tiler.clipped(&point(number), jam, &[Value::i64(1)], &[total], &state),
            || state.clone(),
        )
    });
    // Every thread of a team has the same partial result, and it counts once.
    select_all(b, team.is_leader(), &state, &identity)
}

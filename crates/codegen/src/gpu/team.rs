//! Code that a team of threads runs together.
//!
//! All of them run the sequential parts, so all have every value. The first alone makes the
//! stores and calls there, and the team splits the inner bands.

use super::primitives::{Gpu, Id};
use super::reduce;
use crate::emit::tile::{NO_UNROLLING, Tiler};
use crate::emit::{Copier, Pass, Rules, Unchanged};
use crate::schedule::{Band, WARP};
use gangway_llvm::Value;
use gangway_middle::analysis::has_no_effect;
use gangway_middle::hint;

/// The iterations of a short row that each thread takes at once.
const SHORT_ROW_BATCH: i64 = 4;

pub struct Team<'a> {
    pub gpu: &'a Gpu<'a>,
    /// Either part of a warp, or the whole block.
    pub width: u32,
    pub bands: &'a [Band],
}

impl Team<'_> {
    pub fn is_leader(&self) -> Value {
        self.gpu.b.equal(self.gpu.id(Id::Thread, 0), Value::i64(0))
    }

    fn leaders_lane(&self) -> Value {
        self.gpu.b.and(self.gpu.thread_in_block()[0], Value::i64(i64::from(WARP - self.width)))
    }

    fn mask(&self) -> Value {
        let b = self.gpu.b;
        b.resize(
            b.shl(Value::i64((1 << self.width) - 1), self.leaders_lane()),
            gangway_llvm::Type::i32(),
            false,
        )
    }

    fn meet(&self) {
        match self.width {
            ..=WARP => self.gpu.meet(self.mask()),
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
        let result = b.choose(self.is_leader(), || keep(copier.plain(instruction)), nothing);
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
        let (total, width) = (tiler.total(&band.order), i64::from(self.width));
        let identity = accumulators.identity();
        let iteration = |number, state: &[Value]| {
            tiler.in_each_lane(&tiler.moved(&tiler.origin(), &band.order, number), state)
        };
        let is_simple =
            !writes && tree.loops[band.loops[band.loops.len() - 1]].children().next().is_none();
        let batch = if self.width < WARP && is_simple { SHORT_ROW_BATCH } else { 1 };
        let share = [self.gpu.id(Id::Thread, 0), total, Value::i64(width * batch)];
        let own = b.count_with(
            NO_UNROLLING.filter(|_| batch > 1),
            share,
            &identity.repeat(copier.lanes()),
            |first, state| {
                // An iteration past the end repeats the first, so all of a batch's loads can start at once.
                (1..batch).fold(iteration(first, &state), |state, step| {
                    let number = b.add(first, Value::i64(step * width));
                    let counts = b.less(number, total);
                    let next = iteration(b.select(counts, number, first), &state);
                    next.into_iter()
                        .zip(state)
                        .map(|(new, old)| b.select(counts, new, old))
                        .collect()
                })
            },
        );
        if writes {
            self.meet();
        }
        for lane in 0..copier.lanes() {
            let own = &own[lane * identity.len()..][..identity.len()];
            let total = match self.width {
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

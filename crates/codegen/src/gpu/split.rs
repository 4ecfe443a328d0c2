//! One thread's share of a loop that its team splits. It runs several iterations at a time, so that
//! their loads overlap.

use crate::emit::Preloaded;
use crate::emit::tile::{NO_UNROLLING, Point, Tiler};
use crate::schedule::{Jam, jam};
use gangway_llvm::{Type, Value};
use gangway_middle::analysis::{Access, Counted, Symbol};

/// The loaded bytes that a thread may hold for its next batch.
const MOST_BYTES_AHEAD: u64 = 64;

/// The iterations from `first` up to `total`, `width` apart.
pub struct Share<'a> {
    pub tiler: &'a Tiler<'a>,
    pub first: Value,
    pub width: i64,
    pub total: Value,
}

impl Share<'_> {
    fn counted(&self) -> &Counted {
        self.tiler.copier.analysis.tree.counted(self.tiler.band.loops[0])
    }

    /// How many they are, in the fewest bits that hold it.
    fn count(&self) -> Value {
        let b = self.tiler.copier.b;
        let narrow = if self.counted().inductions[0].phi.ty().bits() <= 32 {
            Type::i32()
        } else {
            Type::i64()
        };
        let [first, total] = [self.first, self.total].map(|it| b.resize(it, narrow, false));
        let later = b.lshr(b.add(b.not(first), total), narrow.constant(self.width.ilog2().into()));
        b.freeze(b.select(b.below(first, total), b.add(later, narrow.constant(1)), narrow.zero()))
    }

    fn first_indices(&self) -> Vec<Value> {
        let inductions = self.counted().inductions.iter();
        inductions
            .map(|it| self.tiler.copier.b.freeze(self.tiler.value_at(it, self.first)))
            .collect()
    }

    /// The indices `by` of the thread's iterations later.
    fn advanced(&self, indices: &[Value], by: Value) -> Vec<Value> {
        let distance = self.tiler.copier.b.mul(by, by.ty().constant(self.width));
        let all = self.counted().inductions.iter().zip(indices);
        all.map(|(it, index)| self.tiler.advanced(self.tiler.band.loops[0], it, *index, distance))
            .collect()
    }

    /// The thread's iteration that follows `done` others.
    fn point(&self, done: Value, indices: &[Value]) -> Point {
        let b = self.tiler.copier.b;
        let number =
            b.add(self.first, b.mul(b.resize(done, Type::i64(), false), Value::i64(self.width)));
        let phis = self.counted().inductions.iter().map(|it| it.phi);
        let stepped = phis.zip(indices.iter().copied()).collect();
        Point { stepped, ..self.tiler.moved(&self.tiler.origin(), &[0], number) }
    }

    /// For a short loop. Iterations past its end repeat an earlier one, and their results are dropped.
    pub fn run_short(&self, state: &[Value], jam: &Jam) -> Vec<Value> {
        let (b, count, starts) = (self.tiler.copier.b, self.count(), self.first_indices());
        let (narrow, lanes) = (count.ty(), jam.lanes() as i64);
        let up_to_zero = [b.sub(narrow.zero(), count), narrow.zero(), narrow.constant(lanes)];
        let mut all =
            b.count_with(NO_UNROLLING, up_to_zero, &[&starts, state].concat(), |place, all| {
                let (indices, state) = all.split_at(starts.len());
                let later = (1..lanes).map(|lane| b.less(place, narrow.constant(-lane)));
                let real = [Value::bool(true)].into_iter().chain(later).collect();
                let point = Point {
                    real,
                    repeats: true,
                    is_opaque: true,
                    ..self.point(b.add(place, count), indices)
                };
                let left = self.tiler.together(&point, jam, &[Value::i64(self.width)], state);
                [self.advanced(indices, narrow.constant(lanes)), left].concat()
            });
        all.split_off(starts.len())
    }

    fn loaded_bytes(&self) -> u64 {
        let all = self.tiler.copier.analysis.accesses_in(self.tiler.band.loops[0]);
        all.filter(|access| access.instruction.is_load()).map(|it| it.instruction.ty().size()).sum()
    }

    /// The loads that the lanes around share. Few threads then fit a multiprocessor, too few to
    /// hide them, so each is made a batch ahead.
    fn shared_loads(&self, batch: i64) -> Vec<&Access> {
        let Tiler { copier, band, .. } = *self.tiler;
        let always = band.always_run(copier.analysis);
        let is_shared = |access: &&Access| {
            let load = access.instruction;
            load.is_load()
                && !copier.varies(load)
                && always.contains(&load.block())
                && band.can_compute(copier.analysis, access)
        };
        let loads: Vec<_> = copier.analysis.accesses_in(band.loops[0]).filter(is_shared).collect();
        let bytes: u64 = loads.iter().map(|load| load.instruction.ty().size()).sum();
        if bytes * batch as u64 <= MOST_BYTES_AHEAD { loads } else { Vec::new() }
    }

    /// Runs the batches that start before `end`, each of which also loads the next one's `ahead`.
    /// `all` is the iterations done, the indices, and the band's state.
    fn run_batches(&self, end: Value, batch: i64, ahead: &[&Access], all: &[Value]) -> Vec<Value> {
        let (b, indices) = (self.tiler.copier.b, 1..1 + self.counted().inductions.len());
        let steps = || (0..batch).map(|step| end.ty().constant(step));
        let loads: Vec<_> = ahead.iter().map(|access| access.instruction).collect();
        let load = |done: Value, step: i64| {
            let (point, index) = (self.point(done, &[]), self.tiler.band.loops[0] as Symbol);
            let one = |it: &&Access| {
                let address = self.tiler.address_at(
                    &point,
                    it.base,
                    &it.offset.shifted(index, step * self.width),
                );
                // Frozen, or LLVM would move the load back to its use.
                b.freeze(b.load(it.instruction.ty(), address).aligned(it.instruction.alignment()))
            };
            ahead.iter().map(one).collect::<Vec<_>>()
        };
        let size = end.ty().constant(batch);
        let run = || {
            let first: Vec<_> =
                all.iter().copied().chain((0..batch).flat_map(|step| load(all[0], step))).collect();
            let last = b.count_with(NO_UNROLLING, [all[0], end, size], &first, |done, now| {
                let (now, loaded) = now.split_at(all.len());
                let source =
                    [vec![b.add(done, size)], self.advanced(&now[indices.clone()], size)].concat();
                let (mut state, mut next) = (now[indices.end..].to_vec(), Vec::new());
                for (number, step) in steps().enumerate() {
                    let value = &|position| loaded[number * ahead.len() + position];
                    let rules = Preloaded { loads: &loads, value, rules: self.tiler.rules };
                    let point =
                        self.point(b.add(done, step), &self.advanced(&now[indices.clone()], step));
                    state = Tiler { rules: &rules, ..*self.tiler }.in_each_lane(&point, &state);
                    next.extend(load(done, batch + number as i64));
                }
                [source, state, next].concat()
            });
            last[..all.len()].to_vec()
        };
        if ahead.is_empty() { run() } else { b.choose(b.less(all[0], end), run, || all.to_vec()) }
    }

    /// As [`Self::run_batches`], but a batch's iterations run in lockstep.
    fn run_together(&self, end: Value, jam: &Jam, all: &[Value]) -> Vec<Value> {
        let (b, size) = (self.tiler.copier.b, end.ty().constant(jam.lanes() as i64));
        b.count_with(NO_UNROLLING, [all[0], end, size], all, |done, all| {
            let (indices, state) = all[1..].split_at(self.counted().inductions.len());
            let gap = [Value::i64(self.width)];
            let state = self.tiler.together(&self.point(done, indices), jam, &gap, state);
            [vec![b.add(done, size)], self.advanced(indices, size), state].concat()
        })
    }

    /// `state` is that of each lane around, joined. `writes` says whether the loop changes memory.
    pub fn run(&self, state: &[Value], writes: bool) -> Vec<Value> {
        let (tiler, Tiler { copier, band, .. }) = (self.tiler, *self.tiler);
        let b = copier.b;
        if band.loops.len() > 1 || self.counted().inductions.iter().any(|it| copier.varies(it.phi))
        {
            return b.count(
                [self.first, self.total, Value::i64(self.width)],
                state,
                |number, state| {
                    tiler.in_each_lane(&tiler.moved(&tiler.origin(), &band.order, number), &state)
                },
            );
        }
        let batch = match copier.analysis.tree.instructions(band.loops[0]).len() * copier.lanes() {
            _ if band.has_loops(copier.analysis) => 1,
            0..24 if !writes && self.loaded_bytes() * copier.lanes() as u64 <= 8 => 8,
            0..300 => 4,
            300..600 => 2,
            _ => 1,
        };
        let count = self.count();
        let mut all = [&[count.ty().zero()], &self.first_indices()[..], state].concat();
        if batch > 1 {
            let ahead =
                if copier.lanes() > 2 && !writes { self.shared_loads(batch) } else { Vec::new() };
            let together = jam::for_batches(copier.analysis, band, batch as u32);
            let together = together.filter(|_| writes && copier.lanes() == 1);
            let spare = if ahead.is_empty() { batch } else { 2 * batch };
            let end = b.sub(count, count.ty().constant(spare - 1));
            all = match together {
                Some(jam) => self.run_together(end, &jam, &all),
                None => self.run_batches(end, batch, &ahead, &all),
            };
        }
        self.run_batches(count, 1, &[], &all).split_off(all.len() - state.len())
    }
}

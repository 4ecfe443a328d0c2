//! Kernels in which a block pairs the rows of panels that it holds in shared memory.

use super::flat::{point_at, sweep, used_axes};
use super::primitives::{Gpu, Id};
use crate::emit::tile::{NO_UNROLLING, Point, Tiler};
use crate::emit::{Copier, Pass, Preloaded, Rules};
use crate::schedule::panels::{PANEL_LANES, PANEL_THREADS, Panel, Panels, with_inner};
use gangway_llvm::Value;
use gangway_middle::analysis::has_no_effect;

const THREADS: i64 = PANEL_THREADS as i64;
const LANES: i64 = PANEL_LANES as i64;
/// A panel's rows.
const SIDE: i64 = THREADS * LANES;
/// The elements for one inner iteration. The spare ones spread a row over the banks.
const PITCH: i64 = SIDE + LANES;

/// One square of a block's iterations.
struct Square<'a> {
    gpu: &'a Gpu<'a>,
    tiler: &'a Tiler<'a>,
    panels: &'a Panels,
    memory: &'a [Value],
    /// The block's first iteration.
    corner: Point,
    /// For each of the thread's lanes, whether its iteration is inside the loops.
    real: &'a [Value],
}

impl Square<'_> {
    /// The rows and inner iterations of a panel that this thread moves.
    fn share(&self, panel: &Panel) -> Vec<[Value; 2]> {
        let (b, [thread, _]) = (self.gpu.b, self.gpu.thread_in_block());
        let fastest = if panel.runs_inward { self.panels.depth } else { SIDE };
        let (near, far) =
            (b.urem(thread, Value::i64(fastest)), b.udiv(thread, Value::i64(fastest)));
        let of_round = |round: i64| {
            let far = b.add(far, Value::i64(round * THREADS * THREADS / fastest));
            if panel.runs_inward { [far, near] } else { [near, far] }
        };
        (0..self.panels.depth * SIDE / (THREADS * THREADS)).map(of_round).collect()
    }

    fn shares(&self) -> impl Iterator<Item = (usize, &Panel, [Value; 2])> {
        let all = self.panels.all.iter().enumerate();
        all.flat_map(|(at, panel)| self.share(panel).into_iter().map(move |it| (at, panel, it)))
    }

    /// A thread's rows lie `THREADS` apart, so that its stores coalesce, but are neighbours here.
    fn element(&self, position: usize, step: Value, thread: Value, lane: Value) -> Value {
        let (b, ty) = (self.gpu.b, self.panels.all[position].load.ty());
        let first = b.add(b.mul(step, Value::i64(PITCH)), b.mul(thread, Value::i64(LANES)));
        b.element(ty, b.element(ty, self.memory[position], first), lane)
    }

    /// Past an edge, the last row or iteration is read again.
    fn fetch(&self, start: Value) -> Vec<Value> {
        let (b, band) = (self.gpu.b, &with_inner(self.tiler.band, &self.panels.inner));
        let tiler = Tiler { band, ..*self.tiler };
        let load = |(_, panel, [row, step]): (usize, &Panel, [Value; 2])| {
            let mut point = self.corner.clone();
            point.numbers.push(start);
            for (position, by) in [(band.order[panel.axis], row), (band.loops.len() - 1, step)] {
                let last = b.sub(tiler.trip(position), Value::i64(1));
                point.numbers[position] = b.min(b.add(point.numbers[position], by), last);
            }
            let address = tiler.address_at(&point, panel.base, &panel.offset);
            // Frozen, or LLVM would move the load to its use.
            b.freeze(b.load(panel.load.ty(), address).aligned(panel.load.alignment()))
        };
        self.shares().map(load).collect()
    }

    fn fill(&self, fetched: &[Value]) {
        let (b, threads) = (self.gpu.b, Value::i64(THREADS));
        for ((position, _, [row, step]), value) in self.shares().zip(fetched) {
            b.store(
                *value,
                self.element(position, step, b.urem(row, threads), b.udiv(row, threads)),
            );
        }
    }

    /// Runs one inner iteration in every lane.
    fn step(&self, inner: &Tiler, start: Value, step: Value, state: &[Value]) -> Vec<Value> {
        let (b, Panels { all, jam, .. }) = (self.gpu.b, self.panels);
        let load_all = |(position, panel): (usize, &Panel)| {
            let (thread, ty) = (self.gpu.id(Id::Thread, panel.axis), panel.load.ty());
            let load = |lane: i64| {
                let alignment = 1 << ((lane as u64 * ty.size()) | 16).trailing_zeros();
                b.load(ty, self.element(position, step, thread, Value::i64(lane)))
                    .aligned(alignment)
            };
            (0..LANES).map(load).collect::<Vec<_>>()
        };
        let values: Vec<_> = all.iter().enumerate().map(load_all).collect();
        let value = &|position: usize| {
            let steps: Vec<_> = jam.steps(inner.copier.lane()).collect();
            values[position][steps[all[position].axis].1 as usize]
        };
        let loads: Vec<_> = all.iter().map(|panel| panel.load).collect();
        let rules = Preloaded { loads: &loads, value, rules: self };
        inner.next_state(&inner.numbered(b.add(start, step)), &rules, state)
    }

    /// Each pair of panels is loaded while the one before is in use.
    fn run(&self, inner: &Tiler, state: &[Value]) -> Vec<Value> {
        let (b, zero, trip, depth) =
            (self.gpu.b, Value::i64(0), inner.trip(0), Value::i64(self.panels.depth));
        let all = [state, &self.fetch(zero)].concat();
        let mut last = b.count_with(NO_UNROLLING, [zero, trip, depth], &all, |start, all| {
            let (state, fetched) = all.split_at(state.len());
            self.fill(fetched);
            self.gpu.barrier();
            let next = self.fetch(b.add(start, depth));
            let steps = [zero, b.min(b.sub(trip, start), depth), Value::i64(1)];
            let state = b.count(steps, state, |step, state| self.step(inner, start, step, &state));
            self.gpu.barrier();
            [state, next].concat()
        });
        last.truncate(state.len());
        last
    }
}

impl Rules for Square<'_> {
    fn instruction(&self, copier: &Copier, instruction: Value) -> bool {
        let acts = instruction.may_write() && !has_no_effect(instruction);
        if acts {
            copier.b.when(self.real[copier.lane()], || _ = copier.plain(instruction));
        }
        acts
    }

    fn whole_loop(&self, copier: &Copier, pass: &Pass, index: usize) -> bool {
        if index != self.panels.inner.loops[0] {
            return false;
        }
        let (b, inner) = (copier.b, Tiler { band: &self.panels.inner, ..*self.tiler });
        let first = inner.first_state();
        let run = || self.run(&inner, &first);
        inner.leave(pass, &b.choose(b.is_nonzero(inner.trip(0)), run, || first.clone()));
        true
    }
}

/// All threads meet at the barriers, so iterations past an edge repeat others and store nothing.
pub fn run(gpu: &Gpu, tiler: &Tiler, panels: &Panels, state: &[Value]) -> Vec<Value> {
    let (b, axes, gap) = (gpu.b, used_axes(tiler.band), Value::i64(THREADS));
    let totals: Vec<_> = axes.iter().map(|loops| tiler.total(loops)).collect();
    let bytes = |panel: &Panel| (panels.depth * PITCH) as u64 * panel.load.ty().size();
    let memory: Vec<_> = panels.all.iter().map(|panel| gpu.shared(bytes(panel))).collect();
    sweep(gpu, &totals, &[SIDE, SIDE, 1].map(Value::i64), state, |places, state| {
        let own = |axis: usize| b.add(places[axis], gpu.id(Id::Thread, axis));
        let is_real = |lane: usize| {
            let inside = |(axis, (_, steps)): (usize, (usize, i64))| {
                b.less(b.add(own(axis), Value::i64(steps * THREADS)), totals[axis])
            };
            let both = panels.jam.steps(lane).enumerate().map(inside);
            both.fold(Value::bool(true), |all, inside| b.and(all, inside))
        };
        let real: Vec<_> = (0..panels.jam.lanes()).map(is_real).collect();
        let clamped = |axis: usize| b.min(own(axis), b.sub(totals[axis], Value::i64(1)));
        let numbers: Vec<_> = (0..axes.len()).map(clamped).collect();
        let point = Point { real: real.clone(), repeats: true, ..point_at(tiler, &axes, &numbers) };
        let corner = point_at(tiler, &axes, places);
        let square = Square { gpu, tiler, panels, memory: &memory, corner, real: &real };
        Tiler { rules: &square, ..*tiler }.together(&point, &panels.jam, &[gap; 2], &state)
    })
}

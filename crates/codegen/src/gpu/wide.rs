//! Kernels in which a thread runs neighbouring iterations, and reaches memory in aligned chunks.

use super::flat::{all_below, point_at, sweep, used_axes};
use super::prefetch;
use super::primitives::{Gpu, Id};
use crate::emit::tile::{NO_UNROLLING, Point, Tiler};
use crate::emit::{Copier, Rules};
use crate::schedule::{Chunk, Readers, Stream, WARP, Wide};
use gangway_llvm::{Opcode, Type, Value};
use rustc_hash::FxHashMap;
use std::cell::RefCell;

/// One step of one thread.
struct Step<'a> {
    wide: &'a Wide,
    tiler: &'a Tiler<'a>,
    point: Point,
    /// For each of the thread's neighbouring iterations, whether it is inside the loop.
    real: &'a [Value],
    /// A chunk of memory that changes is shared only by the lanes of one load.
    loaded: RefCell<FxHashMap<(Chunk, Option<Value>), Value>>,
}

fn bits(bytes: i64) -> Type {
    Type::int(8 * bytes as u32)
}

impl Step<'_> {
    fn address(&self, chunk: &Chunk) -> Value {
        self.tiler.address_at(&self.point, chunk.base, &chunk.offset)
    }

    fn load(&self, chunk: &Chunk, only_for: Option<Value>) -> Value {
        let b = self.tiler.copier.b;
        let load = || {
            let readers = self.wide.readers[chunk];
            let mut address = self.address(chunk);
            if self.wide.is_masked && readers.columns.count_ones() < self.wide.width {
                let own = (0..self.real.len()).filter(|column| readers.columns >> column & 1 == 1);
                let is_read =
                    own.fold(Value::bool(false), |any, column| b.or(any, self.real[column]));
                address =
                    b.offset(address, b.select(is_read, Value::i64(0), Value::i64(readers.spare)));
            }
            b.load(bits(chunk.bytes), address).aligned(chunk.bytes as u32)
        };
        *self.loaded.borrow_mut().entry((chunk.clone(), only_for)).or_insert_with(load)
    }

    /// Whether an earlier step, or a neighbour's, has brought a chunk to the cache.
    fn is_cached(&self, chunk: &Chunk) -> bool {
        let is_stencil = self.wide.kept.iter().any(|(other, _)| other.base == chunk.base);
        is_stencil && self.wide.kept.iter().all(|(_, leading)| leading != chunk)
    }

    /// Starts all the loads that nothing can change. Those that no cache holds go first.
    fn load_all(&self) {
        let Wide { streams, readers, .. } = self.wide;
        let is_constant = |chunk: &&Chunk| {
            streams.values().any(|it| it.is_constant && it.first.base == chunk.base)
        };
        let mut chunks: Vec<_> = readers.keys().filter(is_constant).collect();
        chunks.sort_by_key(|chunk| self.is_cached(chunk));
        chunks.into_iter().for_each(|chunk| _ = self.load(chunk, None));
    }

    /// A thread has too few loads from beyond the caches to keep the memory busy.
    fn prefetch(&self) {
        let is_new = |(chunk, readers): &(&Chunk, &Readers)| {
            !self.is_cached(chunk)
                && self.wide.kept.iter().all(|(kept, _)| kept != *chunk)
                && readers.columns.count_ones() == self.wide.width
        };
        for (chunk, _) in self.wide.readers.iter().filter(is_new) {
            prefetch::ask(self.tiler.copier.b, self.address(chunk));
        }
    }

    /// Stores the chunk that ends with the current lane's element.
    fn store(&self, store: Value, stream: &Stream, chunk: &Chunk) {
        let (copier, b) = (self.tiler.copier, self.tiler.copier.b);
        let (address, whole) = (self.address(chunk), bits(chunk.bytes));
        let lanes = copier.lane() + 1 - (chunk.bytes / stream.element) as usize..=copier.lane();
        let part = |(rank, lane): (usize, usize)| {
            let value = copier.in_lane(lane, || copier.get(store.operand(0)));
            (rank as i64 * stream.element, value, self.real[lane % self.real.len()])
        };
        let parts: Vec<_> = lanes.enumerate().map(part).collect();
        let together = || {
            let joined = parts.iter().fold(whole.zero(), |all, (place, value, _)| {
                b.or(
                    all,
                    b.shl(b.resize(b.to_word(*value), whole, false), whole.constant(8 * place)),
                )
            });
            b.store(joined, address).aligned(chunk.bytes as u32);
        };
        let singly = || {
            for (place, value, is_real) in &parts {
                b.when(*is_real, || _ = b.store(*value, b.field(address, *place as usize)));
            }
        };
        b.either(b.and(parts[0].2, parts[parts.len() - 1].2), together, singly);
    }
}

impl Rules for Step<'_> {
    fn instruction(&self, copier: &Copier, instruction: Value) -> bool {
        let Some(stream) = self.wide.streams.get(&instruction) else {
            return self.tiler.rules.instruction(copier, instruction);
        };
        let (b, (chunk, within)) = (copier.b, self.wide.place(stream, copier.lane()));
        if instruction.is_load() {
            let all = self.load(&chunk, (!stream.is_constant).then_some(instruction));
            let own =
                b.resize(b.lshr(all, all.ty().constant(8 * within)), bits(stream.element), false);
            copier.set(instruction, b.cast(Opcode::LLVMBitCast, own, instruction.ty()));
        } else if within + stream.element == chunk.bytes {
            self.store(instruction, stream, &chunk);
        }
        true
    }
}

/// Runs the thread's iterations from `point` on, up to `end` along the swept loop.
fn run_thread(
    tiler: &Tiler,
    wide: &Wide,
    point: &Point,
    real: &[Value],
    end: Option<Value>,
    state: &[Value],
) -> Vec<Value> {
    let b = tiler.copier.b;
    let step_at = |point: Point| Step { wide, tiler, point, real, loaded: RefCell::default() };
    let run = |step: &Step, state: &[Value]| {
        if wide.loads_first {
            step.load_all();
        }
        let point = Point { real: real.repeat(wide.rows() as usize), ..step.point.clone() };
        Tiler { rules: step, ..*tiler }.together(&point, &wide.jam, &[Value::i64(1); 2], state)
    };
    let Some(((swept, 2..), end)) = wide.sweep.zip(end) else {
        return run(&step_at(point.clone()), state);
    };
    let first = step_at(point.clone());
    let all =
        wide.kept.iter().map(|(chunk, _)| first.load(chunk, None)).chain(state.iter().copied());
    let numbers = [point.numbers[swept], end, Value::i64(wide.rows().into())];
    let mut all = b.count_with(NO_UNROLLING, numbers, &all.collect::<Vec<_>>(), |number, all| {
        let step = step_at(tiler.moved(point, &[swept], number));
        let next = b.add(number, numbers[2]);
        step_at(tiler.moved(point, &[swept], next)).prefetch();
        let (kept, state) = all.split_at(wide.kept.len());
        let names = wide.kept.iter().map(|(chunk, _)| (chunk.clone(), None));
        step.loaded.borrow_mut().extend(names.zip(kept.iter().copied()));
        let left = run(&step, state);
        wide.kept.iter().map(|(_, earlier)| step.load(earlier, None)).chain(left).collect()
    });
    all.split_off(wide.kept.len())
}

/// `singly` runs the iterations that fill no step. Unless the mapping is masked, `tiler` runs only
/// in whole warps.
pub fn run(gpu: &Gpu, tiler: &Tiler, singly: &Tiler, wide: &Wide, state: &[Value]) -> Vec<Value> {
    let (b, axes, one) = (gpu.b, used_axes(tiler.band), Value::i64(1));
    let (closest, lead) = (axes[0][0], Value::i64(wide.lead));
    let spans: Vec<_> = axes.iter().map(|loops| Value::i64(wide.span(loops[0]).into())).collect();
    let mut totals: Vec<_> = axes.iter().map(|loops| tiler.total(loops)).collect();
    let length = totals[0];
    totals[0] = b.select(b.is_nonzero(length), b.add(length, lead), length);
    let sizes: Vec<_> =
        (0..axes.len()).map(|axis| b.mul(gpu.id(Id::BlockSize, axis), spans[axis])).collect();
    sweep(gpu, &totals, &sizes, state, |places, state| {
        let own = |axis: usize| b.add(places[axis], b.mul(gpu.id(Id::Thread, axis), spans[axis]));
        let mut numbers: Vec<_> = (0..axes.len()).map(own).collect();
        let is_inside =
            b.and(all_below(b, &numbers, &totals), b.less(lead, b.add(numbers[0], spans[0])));
        numbers[0] = b.sub(numbers[0], lead);
        let point = point_at(tiler, &axes, &numbers);
        let columns = (closest, b.min(b.add(numbers[0], spans[0]), length), one);
        let whole = |end, state: &[Value]| {
            let is_real = |column: u32| match wide.is_masked {
                true => b.below(b.add(numbers[0], Value::i64(column.into())), length),
                false => Value::bool(true),
            };
            let real: Vec<_> = (0..wide.width).map(is_real).collect();
            run_thread(tiler, wide, &point, &real, end, state)
        };
        let inside = || match wide.sweep {
            None if wide.is_masked => whole(None, &state),
            None => {
                let last_lane = b.or(gpu.id(Id::Thread, 0), Value::i64((WARP - 1).into()));
                let warps_end = b.add(places[0], b.mul(b.add(last_lane, one), spans[0]));
                b.choose(
                    b.at_most(warps_end, length),
                    || whole(None, &state),
                    || singly.edge(&point, &[columns], &state),
                )
            }
            Some((swept, _)) => {
                let (start, last) = (point.numbers[swept], axes.len() - 1);
                let end = b.min(b.add(start, spans[last]), totals[last]);
                if wide.rows() == 1 {
                    return whole(Some(end), &state);
                }
                let stepped = b.sub(end, b.urem(b.sub(end, start), Value::i64(wide.rows().into())));
                let state = b.choose(
                    b.less(start, stepped),
                    || whole(Some(stepped), &state),
                    || state.clone(),
                );
                let rest = singly.moved(&point, &[swept], stepped);
                let rest = singly.moved(&rest, &[closest], b.max(numbers[0], Value::i64(0)));
                singly.edge(&rest, &[columns, (swept, end, one)], &state)
            }
        };
        b.choose(is_inside, inside, || state.clone())
    })
}

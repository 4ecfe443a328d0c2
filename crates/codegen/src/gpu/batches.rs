//! Runs a sequential loop in batches, each of which starts with all its loads.

use super::prefetch;
use crate::emit::tile::{NO_UNROLLING, Point, Tiler};
use crate::emit::{self, Copier, Pass, Preloaded, Rules};
use crate::schedule::Batch;
use gangway_llvm::Value;

/// Adds to `rules`.
pub struct InBatches<'a> {
    pub batches: &'a [Batch],
    /// Whether a batch of every thread's loads is too little to keep the memory busy.
    pub has_few_threads: Value,
    pub rules: &'a dyn Rules,
}

fn load_at(tiler: &Tiler, point: &Point, load: Value) -> Value {
    let (copier, address) = (tiler.copier, load.operand(0));
    if address.is_instruction() {
        copier.set(address, tiler.computed_at(point, address));
    }
    copier.instruction(load, tiler.rules);
    copier.get(load)
}

/// Runs iterations `size` at a time. `all` is the values that are handed on, then the loop's state.
fn run(
    tiler: &Tiler,
    batch: &Batch,
    [start, end]: [Value; 2],
    size: i64,
    prefetches: Value,
    all: &[Value],
) -> Vec<Value> {
    let (copier, b) = (tiler.copier, tiler.copier.b);
    let (later, stores): (Vec<_>, Vec<_>) = batch.handed_on.iter().copied().unzip();
    let loads = [&batch.loads[..], &later].concat();
    b.count_with(NO_UNROLLING, [start, end, Value::i64(size)], all, |number, all| {
        let load_all = |step| {
            let point = tiler.numbered(b.add_signed(number, Value::i64(step)));
            (
                batch.loads.iter().map(|load| load_at(tiler, &point, *load)).collect::<Vec<_>>(),
                point,
            )
        };
        let steps: Vec<_> = (0..size).map(load_all).collect();
        let later = b.add(number, Value::i64(2 * size));
        b.when(b.and(prefetches, b.less(later, end)), || {
            for step in 0..size {
                let point = tiler.numbered(b.add(later, Value::i64(step)));
                let addresses = batch.from_memory.iter().map(|load| load.operand(0));
                addresses.for_each(|address| prefetch::ask(b, tiler.computed_at(&point, address)));
            }
        });
        steps.iter().fold(all, |all, (values, point)| {
            let (stored, state) = all.split_at(stores.len());
            let values = [values, stored].concat();
            let rules = Preloaded { loads: &loads, value: &|at| values[at], rules: tiler.rules };
            let state = tiler.next_state(point, &rules, state);
            stores.iter().map(|store| copier.get(store.operand(0))).chain(state).collect()
        })
    })
}

impl Rules for InBatches<'_> {
    fn instruction(&self, copier: &Copier, instruction: Value) -> bool {
        self.rules.instruction(copier, instruction)
    }

    fn whole_loop(&self, copier: &Copier, pass: &Pass, index: usize) -> bool {
        let batch = self.batches.iter().find(|it| it.band.loops[0] == index && copier.lanes() == 1);
        let Some(batch) = batch else { return self.rules.whole_loop(copier, pass, index) };
        let (b, tiler) = (copier.b, Tiler { copier, band: &batch.band, rules: self.rules });
        let (trip, zero, size, first) =
            (tiler.trip(0), Value::i64(0), batch.size as i64, tiler.first_state());
        let run_all = || {
            let whole =
                batch.strides.iter().fold(b.and(trip, Value::i64(-size)), |whole, stride| {
                    b.select(b.is_nonzero(emit::evaluate_fixed(copier, stride)), whole, zero)
                });
            let stored =
                batch.handed_on.iter().map(|(load, _)| load_at(&tiler, &tiler.origin(), *load));
            let all: Vec<_> = stored.chain(first.iter().copied()).collect();
            let all = run(&tiler, batch, [zero, whole], size, self.has_few_threads, &all);
            run(&tiler, batch, [whole, trip], 1, Value::bool(false), &all)
                .split_off(batch.handed_on.len())
        };
        tiler.leave(pass, &b.choose(b.is_nonzero(trip), run_all, || first.clone()));
        true
    }
}

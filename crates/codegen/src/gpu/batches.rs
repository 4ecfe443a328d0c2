//! Runs a sequential loop in batches, each of which starts with all its loads.

use crate::emit::tile::{NO_UNROLLING, Tiler};
use crate::emit::{Copier, Pass, Preloaded, Rules};
use crate::schedule::Batch;
use gangway_llvm::Value;
use gangway_middle::analysis;

/// Adds to `rules`.
pub struct InBatches<'a> {
    pub batches: &'a [Batch],
    pub rules: &'a dyn Rules,
}

impl Rules for InBatches<'_> {
    fn instruction(&self, copier: &Copier, instruction: Value) -> bool {
        self.rules.instruction(copier, instruction)
    }

    fn whole_loop(&self, copier: &Copier, pass: &Pass, index: usize) -> bool {
        let batch = self.batches.iter().find(|it| it.band.loops[0] == index && copier.lanes() == 1);
        let Some(Batch { band, loads, size }) = batch else {
            return self.rules.whole_loop(copier, pass, index);
        };
        let (b, tiler) = (copier.b, Tiler { copier, band, rules: self.rules });
        let (found, counted) =
            (&copier.analysis.tree.loops[index], copier.analysis.tree.counted(index));
        let carried = counted.carried(found);
        let set = |state: &[Value]| {
            carried.iter().zip(state).for_each(|(phi, value)| copier.set(*phi, *value))
        };
        let run = |[start, end]: [Value; 2], size: u64, state: &[Value]| {
            b.count_with(
                NO_UNROLLING,
                [start, end, Value::i64(size as i64)],
                state,
                |number, state| {
                    let point = |step| {
                        tiler.moved(
                            &tiler.origin(),
                            &[0],
                            b.add_signed(number, Value::i64(step as i64)),
                        )
                    };
                    let points: Vec<_> = (0..size).map(point).collect();
                    let load_all =
                        |point| loads.iter().map(|load| tiler.computed_at(point, *load)).collect();
                    let values: Vec<Vec<_>> = points.iter().map(load_all).collect();
                    set(&state);
                    for (point, values) in points.iter().zip(&values) {
                        let rules = Preloaded {
                            loads,
                            value: &|position| values[position],
                            rules: self.rules,
                        };
                        copier.iteration(
                            &band.loops,
                            &|index, induction| tiler.index_at(point, index, induction),
                            &rules,
                        );
                    }
                    carried.iter().map(|phi| copier.get(*phi)).collect()
                },
            )
        };
        let starts: Vec<_> =
            carried.iter().map(|phi| copier.get(analysis::start(found, *phi))).collect();
        let whole = b.and(tiler.trip(0), Value::i64(-(*size as i64)));
        let state = run([Value::i64(0), whole], *size, &starts);
        set(&run([whole, tiler.trip(0)], 1, &state));
        pass.leave(b, found.header, counted.exit);
        true
    }
}

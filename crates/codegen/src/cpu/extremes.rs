//! Floating-point maxima and minima in a form that LLVM vectorises, which it does only if they hold
//! no NaN. Each iteration finds its own, and a NaN is dropped before it joins the rest, as by `fmax`.

use super::share::one_row;
use crate::emit::tile::Tiler;
use crate::emit::{Copier, Pass, Rules};
use crate::schedule::Band;
use gangway_directives::unit::Operator;
use gangway_llvm::{Builder, FastMath, RealPredicate, Value};
use gangway_middle::reduction::Combiner;

pub struct Extremes<'a> {
    b: &'a Builder<'a>,
    /// Each one's place in a state, with its identity as a value that LLVM does not know. It would
    /// fold a constant into a conditional update, which it does not vectorise.
    all: Vec<(usize, Combiner, Value)>,
}

impl<'a> Extremes<'a> {
    /// Comes before the loop.
    pub fn new(tiler: &Tiler<'a>) -> Self {
        let (b, accumulators) = (tiler.copier.b, tiler.accumulators());
        let identity = accumulators.identity();
        let hide = |(place, combiner): (usize, Combiner)| {
            let slot = b.local(identity[place].ty());
            b.store(identity[place], slot);
            (place, combiner, b.load(identity[place].ty(), slot).volatile())
        };
        Self { b, all: accumulators.real_extremes().into_iter().map(hide).collect() }
    }

    /// The state after `iteration`, which continues the state that it is given.
    pub fn step(
        &self,
        state: &[Value],
        iteration: impl FnOnce(&[Value]) -> Vec<Value>,
    ) -> Vec<Value> {
        let (b, mut start) = (self.b, state.to_vec());
        for &(place, combiner, identity) in &self.all {
            start[place] = combiner.identity(b, identity.ty());
        }
        let mut next = iteration(&start);
        for &(place, combiner, identity) in &self.all {
            let beyond = match combiner.operator {
                Operator::Max => RealPredicate::LLVMRealOGT,
                _ => RealPredicate::LLVMRealOLT,
            };
            let own = next[place];
            let number = b.select(b.compare_reals(beyond, own, identity), own, identity);
            next[place] = combiner.combine(b, state[place], number);
            next[place].allow(FastMath { reorder: true, no_nans: true, ..FastMath::default() });
        }
        next
    }
}

/// Does the same for inner loops.
pub struct InInnerLoops<'a> {
    pub bands: &'a [Band],
    pub rules: &'a dyn Rules,
}

impl Rules for InInnerLoops<'_> {
    fn instruction(&self, copier: &Copier, instruction: Value) -> bool {
        self.rules.instruction(copier, instruction)
    }

    fn whole_loop(&self, copier: &Copier, pass: &Pass, index: usize) -> bool {
        let band = self.bands.iter().find(|it| it.loops[0] == index && copier.lanes() == 1);
        let tiler = band.map(|band| Tiler { copier, band, rules: self.rules });
        let Some(tiler) = tiler.filter(|it| !it.accumulators().real_extremes().is_empty()) else {
            return self.rules.whole_loop(copier, pass, index);
        };
        let (tree, accumulators) = (&copier.analysis.tree, tiler.accumulators());
        let all = [Value::i64(0), tiler.trip(0)];
        accumulators.conclude(&one_row(&tiler, &tiler.origin(), all, &accumulators.identity()));
        pass.leave(copier.b, tree.loops[index].header, tree.counted(index).exit);
        true
    }
}

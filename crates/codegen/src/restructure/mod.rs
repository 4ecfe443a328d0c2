//! Rewrites a region's sums in memory, sweeps and edges into forms that the scheduler can do more with.
//!
//! Runs on a finished analysis, whose dependences say what is legal, and then analyses again.

mod contraction;
mod edges;
mod histogram;
mod interior;
mod nests;
mod sweeps;

use contraction::Contraction;
use edges::Split;
use gangway_directives::diagnostic::Diagnostic;
use gangway_directives::unit::ComputeKind;
use gangway_llvm::{Block, Builder, Module, Opcode, Value};
use gangway_middle::analysis::{Analysis, loops_among};
use interior::Interior;
use sweeps::Sweep;

/// Whether `value` is `sum` plus or minus terms that do not follow from it, and `sum` has no other use.
fn adds_to(value: Value, sum: Value) -> bool {
    let mut partial = sum;
    while partial != value {
        let [next] = partial.users()[..] else { return false };
        let position = next.operands().iter().position(|operand| *operand == partial);
        let adds = match next.opcode() {
            Some(Opcode::LLVMAdd | Opcode::LLVMFAdd) => true,
            Some(Opcode::LLVMSub | Opcode::LLVMFSub) => position == Some(0),
            _ => next.callee_name().starts_with("llvm.fmuladd") && position == Some(2),
        };
        if !adds {
            return false;
        }
        partial = next;
    }
    value != sum && value.users().len() == 1
}

enum Rewrite {
    Contraction(Contraction),
    Sweep(Sweep),
    Split(Split),
}

impl Rewrite {
    fn remark(&self, analysis: &Analysis) -> Option<Diagnostic> {
        let Self::Sweep(sweep) = self else { return None };
        let location = &analysis.tree.loops[sweep.sequential].location;
        let text = "loop: moved inside the parallel loops that it holds";
        location.is_users().then(|| Diagnostic::remark(location, text))
    }

    /// Returns the header of the nest that needs no fast form.
    fn add(&self, module: &Module, analysis: &Analysis) -> Block {
        let always = |_: &Builder| Value::bool(true);
        let mut edges = None;
        let as_written = match self {
            Self::Contraction(it) => {
                let all = 0..analysis.tree.loops.len();
                let loops: Vec<_> = all.filter(|at| analysis.tree.encloses(it.root, *at)).collect();
                nests::add(module, analysis, &loops, &it.assumptions, always, |b| {
                    it.write(b, analysis)
                })
            }
            Self::Sweep(it) => {
                nests::add(module, analysis, &it.loops, &it.assumptions, always, |b| {
                    it.write(b, analysis)
                })
            }
            Self::Split(it) => {
                let Interior { loops, assumptions, .. } = &it.interior;
                let write = |b: &Builder| edges = Some(it.write(b, analysis));
                nests::add(module, analysis, loops, assumptions, |b| it.pays(b, analysis), write)
            }
        };
        // A band that is too small to split still needs its own best form.
        edges.unwrap_or(as_written)
    }
}

/// For the outermost nests that the host starts, the last first.
fn rewrites(analysis: &mut Analysis, may_reorder: bool) -> Vec<Rewrite> {
    let mut found = Vec::new();
    let mut pending: Vec<_> = loops_among(&analysis.tree.top).collect();
    while let Some(index) = pending.pop().filter(|_| analysis.info.kind != ComputeKind::Serial) {
        let contraction =
            contraction::of_nest(analysis, index, may_reorder).map(Rewrite::Contraction);
        let rewrite = contraction.or_else(|| sweeps::of_nest(analysis, index).map(Rewrite::Sweep));
        match rewrite.or_else(|| edges::of_nest(analysis, index).map(Rewrite::Split)) {
            Some(rewrite) => found.push(rewrite),
            None if analysis.verdict(index).is_err() => {
                pending.extend(analysis.tree.loops[index].children())
            }
            None => {}
        }
    }
    found
}

/// `may_reorder` says whether sums that are no reductions may be regrouped.
pub fn improve(module: &Module, mut analysis: Analysis, may_reorder: bool) -> Analysis {
    let (histograms, rewrites) = (histogram::find(&analysis), rewrites(&mut analysis, may_reorder));
    if histograms.is_empty() && rewrites.is_empty() {
        return analysis;
    }
    let remarks: Vec<_> = rewrites.iter().filter_map(|it| it.remark(&analysis)).collect();
    analysis.remarks.extend(remarks);
    analysis.revised(module, |analysis| {
        let fallbacks = rewrites.iter().map(|it| it.add(module, analysis)).collect();
        histograms.iter().for_each(|histogram| histogram.make_atomic(module));
        fallbacks
    })
}

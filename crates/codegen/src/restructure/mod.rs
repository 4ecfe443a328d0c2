//! Rewrites a region's sums in memory and its sweeps into forms that the scheduler can do more with.
//!
//! Runs on a finished analysis, whose dependences say what is legal, and then analyses again.

mod contraction;
mod histogram;
mod nests;
mod sweeps;

use contraction::Contraction;
use gangway_directives::unit::ComputeKind;
use gangway_llvm::{Module, Opcode, Value};
use gangway_middle::analysis::{Analysis, loops_among};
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
}

/// For the outermost nests that the host starts, the last first.
fn rewrites(analysis: &Analysis, may_reorder: bool) -> Vec<Rewrite> {
    let mut found = Vec::new();
    let mut pending: Vec<_> = loops_among(&analysis.tree.top).collect();
    while let Some(index) = pending.pop().filter(|_| analysis.info.kind != ComputeKind::Serial) {
        let contraction =
            contraction::of_nest(analysis, index, may_reorder).map(Rewrite::Contraction);
        match contraction.or_else(|| sweeps::of_nest(analysis, index).map(Rewrite::Sweep)) {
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
pub fn improve(module: &Module, analysis: Analysis, may_reorder: bool) -> Analysis {
    let (histograms, rewrites) = (histogram::find(&analysis), rewrites(&analysis, may_reorder));
    if histograms.is_empty() && rewrites.is_empty() {
        return analysis;
    }
    analysis.revised(module, |analysis| {
        let add = |rewrite: &Rewrite| match rewrite {
            Rewrite::Contraction(it) => {
                let all = 0..analysis.tree.loops.len();
                let loops: Vec<_> = all.filter(|at| analysis.tree.encloses(it.root, *at)).collect();
                nests::add(module, analysis, &loops, &it.assumptions, |b| it.write(b, analysis))
            }
            Rewrite::Sweep(it) => {
                nests::add(module, analysis, &it.loops, &it.assumptions, |b| it.write(b, analysis))
            }
        };
        let fallbacks = rewrites.iter().map(add).collect();
        histograms.iter().for_each(|histogram| histogram.make_atomic(module));
        fallbacks
    })
}

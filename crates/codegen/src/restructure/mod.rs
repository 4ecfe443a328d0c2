//! Rewrites a region's sums in memory into forms that the scheduler can do more with.
//!
//! Runs on a finished analysis, whose dependences say what is legal, and then analyses again.

mod contraction;
mod histogram;
mod nests;

use gangway_llvm::{Module, Opcode, Value};
use gangway_middle::analysis::Analysis;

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

/// `may_reorder` says whether sums that are no reductions may be regrouped.
pub fn improve(module: &Module, analysis: Analysis, may_reorder: bool) -> Analysis {
    let histograms = histogram::find(&analysis);
    let contractions = contraction::find(&analysis, may_reorder);
    if histograms.is_empty() && contractions.is_empty() {
        return analysis;
    }
    analysis.revised(module, |analysis| {
        let fallbacks = contractions.iter().map(|it| nests::add(module, analysis, it)).collect();
        histograms.iter().for_each(|histogram| histogram.make_atomic(module));
        fallbacks
    })
}

//! Unrolls the short loops inside a nest: a stencil's taps, a vector's components.
//!
//! Their small arrays then become registers, and the loops around them become plain enough to
//! vectorise and to run in lockstep.

use super::simplify;
use crate::analysis::{LoopTree, has_no_effect};
use crate::hint::{self, Hint};
use gangway_directives::diagnostic::Location;
use gangway_directives::unit::Order;
use gangway_llvm::{Function, Module, Value};

const MOST_ITERATIONS: i64 = 12;
const MOST_INSTRUCTIONS: usize = 700;
/// For a loop over a local array or a table, such as a lattice's 27 directions.
const MOST_ENTRIES: i64 = 32;
/// For a loop that only reads, such as one over a filter's taps.
const MOST_TAPS: i64 = 17;
const MOST_GAINFUL_INSTRUCTIONS: usize = 3600;

/// Whether an instruction picks an element of a local array or of a table of constants.
fn picks_entry(at: Value) -> bool {
    let mut sources =
        std::iter::successors(Some(at), |at| at.is_offset().then(|| at.operand(0))).skip(1);
    sources.any(|source| source.is_alloca() || source.is_global_variable())
        && !at.operands()[1..].iter().all(|index| index.is_constant())
}

fn is_short(tree: &LoopTree, index: usize) -> bool {
    let found = &tree.loops[index];
    let Some(trip) = found.counted.as_ref().and_then(|counted| counted.trip.as_int()) else {
        return false;
    };
    let is_parallel = |index: usize| {
        tree.loops[index].hint.as_ref().is_some_and(|hint| hint.order != Order::Sequential)
    };
    let is_gangs = found.hint.as_ref().is_some_and(|hint| hint.levels.gang && !hint.collapsed);
    // A loop with a directive of its own stays, unless one around it gives the threads their work.
    let is_spare = !is_parallel(index)
        || (!is_gangs
            && tree.outward(found.parent).any(|outer| {
                is_parallel(outer)
                    && tree.loops[outer].hint.as_ref().is_some_and(|hint| !hint.over_gangs)
            }));
    let instructions = tree.instructions(index);
    let reduces_array = found
        .preheader
        .instructions()
        .into_iter()
        .any(|at| matches!(Hint::of(at), Some(Hint::ArrayReduction(_))));
    let only_reads = |at: &Value| !at.may_write() || has_no_effect(*at) || hint::is_hint(*at);
    let (most_iterations, most_instructions) = if instructions.iter().any(|at| picks_entry(*at)) {
        (MOST_ENTRIES, MOST_GAINFUL_INSTRUCTIONS)
    } else if instructions.iter().all(only_reads) {
        (MOST_TAPS, MOST_GAINFUL_INSTRUCTIONS)
    } else {
        (MOST_ITERATIONS, MOST_INSTRUCTIONS)
    };
    (1..=most_iterations).contains(&trip)
        && found.parent.is_some()
        && found.children().next().is_none()
        && is_spare
        && !reduces_array
        && instructions.len() * trip as usize <= most_instructions
        && !instructions.iter().any(|at| at.is_alloca())
}

/// Returns where the loops were.
pub fn short_loops(module: &Module, function: Function) -> Vec<Location> {
    let mut unrolled = Vec::new();
    let mut left = usize::MAX;
    loop {
        let tree = LoopTree::provisional(module, function);
        let short: Vec<_> = (0..tree.loops.len()).filter(|index| is_short(&tree, *index)).collect();
        if short.is_empty() || tree.loops.len() >= left {
            return unrolled;
        }
        left = tree.loops.len();
        for (index, found) in tree.loops.iter().enumerate() {
            let property = if short.contains(&index) {
                "llvm.loop.unroll.full"
            } else {
                "llvm.loop.unroll.disable"
            };
            let latches =
                found.header.predecessors().into_iter().filter(|from| found.blocks.contains(from));
            latches.for_each(|latch| latch.terminator().set_loop_property(property));
            if short.contains(&index) {
                let is_loops = |at: &Value| matches!(Hint::of(*at), Some(Hint::Loop(_)));
                found.header.instructions().into_iter().filter(is_loops).for_each(hint::remove);
                unrolled.push(found.location.clone());
            }
        }
        function.run_passes("loop-unroll<no-partial;no-peeling;no-runtime;no-upperbound>");
        function
            .blocks()
            .into_iter()
            .for_each(|block| block.terminator().drop_metadata("llvm.loop"));
        simplify(function);
    }
}

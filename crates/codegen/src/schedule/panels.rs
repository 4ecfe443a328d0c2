//! Finds inner loops that pair each of one band loop's rows with each of another's, as a matrix
//! product or a table of distances does.
//!
//! A block loads a panel of each kind of row into shared memory, and its threads each keep a small
//! square of results in registers.

use super::band::{Band, following};
use super::batches::{innermost_loops, is_in_step};
use super::jam::{self, Jam};
use super::wide::cannot_fail;
use gangway_llvm::Value;
use gangway_middle::analysis::{Access, Analysis, Polynomial, Symbol};

/// A block's threads along each side, and a thread's iterations along each.
pub const PANEL_THREADS: u32 = 16;
pub const PANEL_LANES: u32 = 4;
/// Of one row of every panel together.
const MOST_BYTES: u64 = 256;
const DEEPEST: u64 = 16;
const MOST_INSTRUCTIONS: usize = 80;

/// A load that follows the inner loop and only one of the two closest loops.
#[derive(Debug)]
pub struct Panel {
    pub load: Value,
    pub base: Value,
    pub offset: Polynomial,
    /// 0 for the closest loop, 1 for the next.
    pub axis: usize,
    /// Whether neighbouring elements are those of the inner loop's iterations.
    pub runs_inward: bool,
}

#[derive(Debug)]
pub struct Panels {
    pub jam: Jam,
    pub inner: Band,
    /// The inner loop's iterations that the panels hold.
    pub depth: i64,
    pub all: Vec<Panel>,
}

/// The band, with the inner loop as one more of its own.
pub fn with_inner(band: &Band, inner: &Band) -> Band {
    Band { loops: [&band.loops[..], &inner.loops].concat(), ..band.clone() }
}

pub fn find(analysis: &Analysis, band: &Band, read_only: impl Fn(Value) -> bool) -> Option<Panels> {
    let (tree, sides) = (&analysis.tree, band.order.get(..2)?);
    let inner = innermost_loops(analysis, band).next()?;
    let index = inner.loops[0];
    let is_dropped = |at: Value| !(at.may_write() && at.is_used());
    if tree.loops[index].parent != Some(band.innermost())
        || !is_in_step(analysis, band, index)
        || jam::size(analysis, band) > MOST_INSTRUCTIONS
        || !tree.instructions(band.loops[0]).into_iter().all(is_dropped)
        || analysis.accesses_in(index).any(|access| access.writes)
    {
        return None;
    }
    let (whole, always) = (with_inner(band, &inner), inner.always_run(analysis));
    let panel = |access: &Access| {
        let (load, stride) = (access.instruction, |index| access.offset.split(index as Symbol));
        let moves = |index| stride(index).is_none_or(|(slope, _)| slope.as_constant() != Some(0));
        let [x, y] = [0, 1].map(|axis| moves(band.loops[sides[axis]]));
        let suits = load.is_load()
            && load.is_plain_access()
            && [4, 8].contains(&load.ty().size())
            && read_only(access.base)
            && always.contains(&load.block())
            && whole.can_compute(analysis, access)
            && moves(index)
            && x != y;
        let runs_inward = stride(index)?.0.as_constant().is_some_and(|bytes| bytes.abs() <= 32);
        let (base, offset) = (access.base, access.offset.clone());
        suits.then_some(Panel { load, base, offset, axis: usize::from(y), runs_inward })
    };
    let all: Vec<_> = analysis.accesses_in(index).filter_map(panel).collect();
    let has_both = [0, 1].iter().all(|axis| all.iter().any(|panel| panel.axis == *axis));
    let bytes: u64 = all.iter().map(|panel| panel.load.ty().size()).sum();
    let most = MOST_BYTES.checked_div(bytes).filter(|most| has_both && *most >= 4)?;
    let changing =
        analysis.accesses_in(band.loops[0]).filter(|it| !it.writes && !read_only(it.base));
    let loads = changing.map(|access| access.instruction).chain(all.iter().map(|it| it.load));
    may_be_anything(analysis, band.loops[0], loads).then_some(())?;
    let jam = Jam::new(analysis, band, sides.iter().map(|at| (*at, PANEL_LANES)).collect())?;
    Some(Panels { jam, inner, depth: 1 << most.min(DEEPEST).ilog2(), all })
}

/// Iterations past an edge get any numbers from these loads, so no address or divisor may follow.
fn may_be_anything(analysis: &Analysis, root: usize, loads: impl Iterator<Item = Value>) -> bool {
    following(analysis, root, loads)
        .into_iter()
        .all(|at| !at.ty().is_pointer() && (at.is_plain_access() || cannot_fail(at)))
}

//! Finds the nests in which a CPU should run a strip of iterations through each inner loop together.
//!
//! The strip's loop then lies inside the others. It walks along memory where they walk across it, and
//! LLVM vectorises it.

use super::band::Band;
use super::batches::is_in_step;
use super::own_arrays::{self, OwnArrays};
use gangway_llvm::{Block, Value};
use gangway_middle::analysis::{Access, Analysis, Flow, Induction, Node, Symbol};
use gangway_middle::analysis::{closure, has_no_effect};
use gangway_middle::hint::Hint;
use indexmap::IndexSet;

const MOST_SAVED: usize = 24;

#[derive(Debug)]
pub enum Step {
    /// Code that each iteration of the strip runs in turn.
    Piece(Vec<Node>),
    /// A loop that they run together. Its steps start and end with a piece.
    Loop(usize, Vec<Step>),
}

#[derive(Debug)]
pub struct Strips {
    pub steps: Vec<Step>,
    /// The values that wait in memory between pieces. Others are computed again where they are used.
    pub saved: IndexSet<Value>,
    pub own: OwnArrays,
    /// The most iterations in a strip.
    pub width: i64,
}

/// What a piece's instructions use that they do not compute, the next loop's phis' values included.
pub fn inputs(analysis: &Analysis, nodes: &[Node], next: Block) -> IndexSet<Value> {
    let blocks: IndexSet<_> = analysis.tree.blocks_of(nodes).into_iter().collect();
    let all = blocks.iter().flat_map(|block| block.instructions());
    let handed_on = next.phis().into_iter().flat_map(Value::incoming);
    let handed_on = handed_on.filter(|(_, from)| blocks.contains(from)).map(|(value, _)| value);
    let used = all.filter(|at| !has_no_effect(*at) || at.is_used()).flat_map(Value::operands);
    used.chain(handed_on)
        .filter(|it| it.is_instruction() && !blocks.contains(&it.block()))
        .collect()
}

/// The header that the piece at a position leads to. `index` is the loop that holds the steps.
pub fn header_after(analysis: &Analysis, index: usize, steps: &[Step], position: usize) -> Block {
    let next = if let Some(Step::Loop(next, _)) = steps.get(position + 1) { *next } else { index };
    analysis.tree.loops[next].header
}

/// The loop whose induction a value is.
pub fn induction(analysis: &Analysis, value: Value) -> Option<(usize, &Induction)> {
    let index = analysis.tree.loop_of(value.block())?;
    let all = &analysis.tree.loops[index].counted.as_ref()?.inductions;
    Some((index, all.iter().find(|it| it.phi == value)?))
}

struct Cutter<'a> {
    analysis: &'a Analysis,
    band: &'a Band,
    /// The loops that the strip runs together.
    together: Vec<usize>,
    inputs: IndexSet<Value>,
}

impl Cutter<'_> {
    fn steps(&mut self, index: usize) -> Vec<Step> {
        let (analysis, mut steps, mut piece) = (self.analysis, Vec::new(), Vec::new());
        for node in &analysis.tree.loops[index].nodes[1..] {
            match *node {
                Node::Loop(inner) if is_in_step(analysis, self.band, inner) => {
                    self.together.push(inner);
                    steps.push(Step::Piece(std::mem::take(&mut piece)));
                    steps.push(Step::Loop(inner, self.steps(inner)));
                }
                _ => piece.push(*node),
            }
        }
        steps.push(Step::Piece(piece));
        for (position, step) in steps.iter().enumerate() {
            if let Step::Piece(nodes) = step {
                let next = header_after(analysis, index, &steps, position);
                self.inputs.extend(inputs(analysis, nodes, next));
            }
        }
        steps
    }

    /// Whether a value belongs to a piece, and not to a header or to the band's outer loops.
    fn is_in_piece(&self, value: Value) -> bool {
        let (tree, innermost) = (&self.analysis.tree, self.band.innermost());
        let mut headers = self.together.iter().chain([&innermost]);
        tree.loops[innermost].defines(value)
            && headers.all(|index| tree.loops[*index].header != value.block())
    }

    fn saved(&self) -> Option<IndexSet<Value>> {
        let (analysis, tree) = (self.analysis, &self.analysis.tree);
        let root = &tree.loops[self.band.loops[0]];
        let is_index =
            |at: Value| !at.is_phi() && !at.ty().is_float() && !at.may_read() && at.can_speculate();
        let is_saved = |at: Value| match induction(analysis, at) {
            Some((index, _)) => {
                !self.together.contains(&index) && !self.band.loops.contains(&index)
            }
            None => self.is_in_piece(at) && !is_index(at) && !at.is_alloca(),
        };
        let needed = closure(self.inputs.iter().copied(), |at| match at {
            _ if !root.defines(at) || is_saved(at) => Vec::new(),
            _ if !at.is_phi() => at.operands(),
            _ => induction(analysis, at).map_or(Vec::new(), |(_, it)| vec![it.start, it.step]),
        });
        let carried = |index: &usize| tree.counted(*index).carried(&tree.loops[*index]);
        let saved = needed.into_iter().filter(|at| root.defines(*at) && is_saved(*at));
        let saved: IndexSet<_> = saved.chain(self.together.iter().flat_map(carried)).collect();
        let only_tests = |index: &usize| {
            let mut all = tree.loops[*index].header.instructions().into_iter();
            all.all(|at| !(at.may_read() || at.may_write()) || has_no_effect(at))
        };
        let is_small = saved.len() <= MOST_SAVED && saved.iter().all(|it| it.ty().size() <= 8);
        (is_small && self.together.iter().chain([&self.band.innermost()]).all(only_tests))
            .then_some(saved)
    }

    /// Whether an inner loop would not vectorise along its own iterations, but a strip would.
    fn gains(&self, access: &Access) -> bool {
        let (analysis, band) = (self.analysis, self.band);
        let stride = |index: usize| access.offset.split(index as Symbol)?.0.as_constant();
        let bytes = access.bytes.as_ref().and_then(|it| it.as_constant()).unwrap_or(0);
        let is_across = |inner: &usize| {
            analysis.tree.loops[*inner].parent != Some(band.innermost())
                || stride(*inner).is_none_or(|stride| stride.abs() > bytes)
        };
        access.within.filter(|inner| self.together.contains(inner)).filter(is_across).is_some()
            && stride(band.loops[band.order[0]]).is_some_and(|stride| stride.abs() == bytes)
    }
}

pub fn find(analysis: &Analysis, band: &Band) -> Option<Strips> {
    let (tree, root) = (&analysis.tree, band.loops[0]);
    let carries = |index: &usize| !tree.counted(*index).carried(&tree.loops[*index]).is_empty();
    let is_special = |at: Value| {
        at.is_atomic()
            || at.is_volatile()
            || analysis.accesses.opaque.contains(&at)
            || matches!(Hint::of(at), Some(Hint::ArrayReduction(_)))
    };
    if (band.loops.len() > 1 && band.loops.iter().any(carries))
        || band.parallel.carried.iter().any(|it| matches!(it.flow, Flow::Last { .. }))
        || !band.parallel.arrays.is_empty()
        || tree.counted(band.loops[band.order[0]]).trip.as_int().is_some_and(|trip| trip < 8)
        || tree.instructions(root).into_iter().any(is_special)
    {
        return None;
    }
    let mut cutter = Cutter { analysis, band, together: Vec::new(), inputs: IndexSet::new() };
    let steps = cutter.steps(band.innermost());
    analysis.accesses_in(root).any(|access| cutter.gains(access)).then_some(())?;
    let (saved, own) = (cutter.saved()?, own_arrays::find(analysis, root)?);
    // A later loop is to find in the cache what an earlier one has left.
    let width = if cutter.together.len() == 1 && saved.len() <= 4 { 1024 } else { 256 };
    Some(Strips { steps, saved, own, width })
}

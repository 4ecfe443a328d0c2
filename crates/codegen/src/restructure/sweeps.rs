//! Finds a sequential loop around parallel ones that only ever depend on themselves, as in a sweep
//! from each row to the next.
//!
//! With the parallel loops outside, one launch does the work of one for each row.

use super::nests::{self, Writer};
use crate::emit::{Copier, Rules};
use gangway_llvm::{Builder, Value};
use gangway_middle::analysis::{Analysis, Assumption, Node, has_no_effect};
use gangway_middle::hint::{self, Hint};
use indexmap::IndexSet;

pub struct Sweep {
    /// The sequential loop, then the parallel ones.
    pub loops: Vec<usize>,
    pub assumptions: IndexSet<Assumption>,
}

/// The one loop inside another, if no more than arithmetic and loads lie around it.
fn only_child(analysis: &Analysis, index: usize) -> Option<usize> {
    let found = &analysis.tree.loops[index];
    let [child] = found.children().collect::<Vec<_>>()[..] else { return None };
    let is_idle = |node: &Node| match *node {
        Node::Loop(_) => true,
        Node::Block(block) => {
            (block == found.header || block.successors().len() == 1)
                && block.instructions().into_iter().all(|at| !at.may_write() || has_no_effect(at))
        }
    };
    found.nodes.iter().all(is_idle).then_some(child)
}

/// What must hold for a loop's iterations to stay apart during all of `root`.
fn stays_apart(analysis: &Analysis, root: usize, index: usize) -> Option<Vec<Assumption>> {
    let mut assumptions = Vec::new();
    for store in analysis.accesses_in(root).filter(|access| access.writes) {
        for other in analysis.accesses_in(root) {
            assumptions.extend(analysis.never_conflict_in(root, index, store, other).ok()?);
        }
    }
    assumptions.iter().all(|it| nests::is_testable(analysis, root, it)).then_some(assumptions)
}

pub fn of_nest(analysis: &Analysis, root: usize) -> Option<Sweep> {
    let (tree, outermost) = (&analysis.tree, &analysis.tree.loops[root]);
    let is_simple = |at: Value| {
        outermost.outside_users(at).is_empty()
            && !at.is_alloca()
            && !hint::is_scope_start(at)
            && !analysis.accesses.opaque.contains(&at)
            && Hint::of(at).is_none_or(|hint| matches!(hint, Hint::Loop(_)))
    };
    if analysis.verdict(root).is_ok()
        || !nests::is_rectangular(analysis, root, root)
        || !tree.instructions(root).into_iter().all(is_simple)
        || !analysis.accesses_in(root).all(|it| nests::is_regular(analysis, root, it))
    {
        return None;
    }
    let mut sweep = Sweep { loops: vec![root], assumptions: IndexSet::new() };
    while let Some(index) = only_child(analysis, sweep.loops[sweep.loops.len() - 1]) {
        let is_free =
            analysis.verdict(index).is_ok() && nests::is_rectangular(analysis, root, index);
        let Some(more) = is_free.then(|| stays_apart(analysis, root, index)).flatten() else {
            break;
        };
        sweep.loops.push(index);
        sweep.assumptions.extend(more);
    }
    // Threads would run a parallel loop that is left inside one by one.
    let is_left = |index: usize| {
        tree.encloses(root, index)
            && !sweep.loops.contains(&index)
            && analysis.verdict(index).is_ok()
    };
    (sweep.loops.len() > 1 && !(0..tree.loops.len()).any(is_left)).then_some(sweep)
}

/// The loops inside the nest keep their directives.
struct WithHints<'a>(&'a Sweep);

impl Rules for WithHints<'_> {
    fn instruction(&self, copier: &Copier, instruction: Value) -> bool {
        let within = copier.analysis.tree.loop_of(instruction.block());
        let is_kept =
            hint::is_hint(instruction) && within.is_some_and(|it| !self.0.loops.contains(&it));
        is_kept.then(|| copier.plain(instruction)).is_some()
    }
}

impl Sweep {
    fn write_from(&self, writer: &mut Writer, loops: &[usize]) {
        if let Some((outer, rest)) = loops.split_first() {
            writer.repeat(*outer, true, None, |writer, _| (self.write_from(writer, rest), None).1);
            return;
        }
        let (analysis, root) = (writer.analysis, self.loops[0]);
        let copier = Copier::new(writer.b, analysis);
        let used = analysis.tree.instructions(root).into_iter().flat_map(Value::operands);
        let outside =
            used.filter(|it| it.is_instruction() && !analysis.tree.loops[root].defines(*it));
        outside.for_each(|value| copier.set(value, value));
        copier.iteration(
            &self.loops,
            &|_, induction| writer.copies[&induction.phi],
            &WithHints(self),
        );
    }

    pub fn write(&self, b: &Builder, analysis: &Analysis) {
        let order = [&self.loops[1..], &self.loops[..1]].concat();
        self.write_from(&mut Writer::new(b, analysis, self.loops[0]), &order);
    }
}

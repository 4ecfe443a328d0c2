//! Finds a sequential loop around parallel ones that only ever depend on themselves, as in a sweep
//! from each row to the next.
//!
//! With the parallel loops outside, all their iterations get threads at once, in one launch.

use super::nests::{self, Writer};
use gangway_llvm::Builder;
use gangway_middle::analysis::{Analysis, Assumption, Node, has_no_effect};
use indexmap::IndexSet;

pub struct Sweep {
    /// As the source nests them. All but one are parallel.
    pub loops: Vec<usize>,
    pub sequential: usize,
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
    Some(assumptions)
}

pub fn of_nest(analysis: &Analysis, root: usize) -> Option<Sweep> {
    let (tree, is_parallel) = (&analysis.tree, |index: usize| analysis.verdict(index).is_ok());
    let nest = std::iter::successors(Some(root), |index| only_child(analysis, *index));
    let mut loops: Vec<_> =
        nest.take_while(|it| nests::is_rectangular(analysis, root, *it)).collect();
    let place = loops.iter().position(|index| !is_parallel(*index))?;
    loops
        .truncate(place + 1 + loops[place + 1..].iter().take_while(|it| is_parallel(**it)).count());
    // Threads would run a parallel loop that is left inside one by one.
    let is_left =
        |index: usize| tree.encloses(root, index) && !loops.contains(&index) && is_parallel(index);
    if loops.len() == place + 1
        || (0..tree.loops.len()).any(is_left)
        || !nests::can_copy(analysis, root)
    {
        return None;
    }
    let mut assumptions = IndexSet::new();
    for index in &loops[place + 1..] {
        assumptions.extend(stays_apart(analysis, loops[place], *index)?);
    }
    let is_known = assumptions.iter().all(|it| nests::is_testable(analysis, root, it));
    is_known.then_some(Sweep { sequential: loops[place], loops, assumptions })
}

impl Sweep {
    fn write_from(&self, writer: &mut Writer, loops: &[usize]) {
        match loops.split_first() {
            Some((outer, rest)) => {
                writer.repeat(*outer, true, None, |writer, _| {
                    (self.write_from(writer, rest), None).1
                });
            }
            None => nests::copy_iteration(writer.b, writer.analysis, &self.loops, &|_, it| {
                writer.copies[&it.phi]
            }),
        }
    }

    pub fn write(&self, b: &Builder, analysis: &Analysis) {
        let mut order = self.loops.clone();
        order.sort_by_key(|index| *index == self.sequential);
        self.write_from(&mut Writer::new(b, analysis, self.loops[0]), &order);
    }
}

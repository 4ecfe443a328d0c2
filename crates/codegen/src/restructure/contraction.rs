//! Finds nests that sum into memory along a loop, such as a matrix product in any loop order.
//!
//! Each store of such a nest can have a nest of its own, with the loops that it sums along innermost.

use super::adds_to;
use super::nests::{Writer, is_rectangular, is_regular, is_testable};
use gangway_llvm::{Builder, Value};
use gangway_middle::analysis::{Access, Analysis, Assumption, Node, Symbol, has_no_effect};
use gangway_middle::hint::{self, Hint};
use indexmap::IndexSet;

/// A store, with all that it is computed from.
pub struct Statement {
    pub store: Value,
    /// The loops around it that choose its element, and the others, each from the outside in.
    pub choosing: Vec<usize>,
    pub summing: Vec<usize>,
    /// The load of the element, if the sum may stay in a register and be regrouped.
    pub kept: Option<Value>,
}

pub struct Contraction {
    pub root: usize,
    pub statements: Vec<Statement>,
    /// What must hold for the statements to run one after another.
    pub assumptions: IndexSet<Assumption>,
}

/// Whether a nest is rectangular, has no branches, and leaves nothing but its stores.
fn is_plain(analysis: &Analysis, root: usize) -> bool {
    let (tree, outermost) = (&analysis.tree, &analysis.tree.loops[root]);
    let is_straight = |node: &Node| !matches!(node, Node::Block(block) if block.successors().len() != 1 || !block.phis().is_empty());
    let is_even = |index: usize| {
        is_rectangular(analysis, root, index)
            && tree.loops[index].nodes[1..].iter().all(is_straight)
    };
    let is_simple = |at: Value| {
        let is_arithmetic = !at.may_read() && !at.may_write() && !at.is_alloca();
        (at.is_plain_access()
            || is_arithmetic
            || matches!(Hint::of(at), Some(Hint::Loop(_)))
            || (has_no_effect(at) && !hint::is_hint(at)))
            && outermost.outside_users(at).is_empty()
    };
    (0..tree.loops.len()).filter(|index| tree.encloses(root, *index)).all(is_even)
        && tree.instructions(root).into_iter().all(is_simple)
}

/// The loads of a nest that a store is computed from.
fn sources(analysis: &Analysis, root: usize, store: Value) -> Vec<&Access> {
    let all = analysis.tree.loops[root].parts(store);
    analysis.accesses_in(root).filter(|it| !it.writes && all.contains(&it.instruction)).collect()
}

fn statement(
    analysis: &Analysis,
    root: usize,
    target: &Access,
    may_reorder: bool,
) -> Option<Statement> {
    let store = target.instruction;
    let mut loops = analysis.loops_up_to(target.within, Some(root));
    loops.reverse();
    let address = analysis.tree.loops[root].parts(store.operand(1));
    let chooses = |index: &usize| {
        analysis.tree.counted(*index).inductions.iter().any(|it| address.contains(&it.phi))
    };
    let (choosing, summing): (Vec<_>, Vec<_>) = loops.into_iter().partition(chooses);
    let is_written =
        |base: Value| analysis.accesses_in(root).any(|it| it.writes && it.base == base);
    let mut own = Vec::new();
    for source in sources(analysis, root, store).into_iter().filter(|it| is_written(it.base)) {
        // The load moves to just before the store, and must not pass another on its way.
        let mut later = std::iter::successors(source.instruction.next(), |at| at.next());
        let passes = |at: &Value| {
            *at == store
                || analysis
                    .accesses_in(root)
                    .any(|it| it.instruction == *at && it.writes && it.base == source.base)
        };
        (later.find(passes) == Some(store)).then_some(())?;
        own.extend((source.base == target.base).then_some(source));
    }
    let kept = match own[..] {
        _ if summing.is_empty() => None,
        [sum]
            if sum.instruction.operand(0) == store.operand(1)
                && adds_to(store.operand(0), sum.instruction) =>
        {
            Some(sum.instruction).filter(|load| may_reorder || load.ty().is_int())
        }
        _ => return None,
    };
    Some(Statement { store, choosing, summing, kept })
}

impl Statement {
    /// Products whose sums are innermost already are recognised as they stand.
    fn gains(&self) -> bool {
        let Some(first) = self.summing.first() else { return false };
        self.choosing.iter().any(|index| index > first)
            || (self.kept.is_some() && self.choosing.len() != 2)
    }

    fn sum(&self, writer: &mut Writer, loops: &[usize], sum: Option<Value>) -> Option<Value> {
        match (loops.split_first(), self.kept.zip(sum)) {
            (Some((outer, rest)), _) => {
                let analysis = writer.analysis;
                let target = analysis.accesses.all.iter().find(|it| it.instruction == self.store);
                let name = analysis.name_of(target.expect("it is an access").base);
                let sum = sum.map(|start| (start, name.trim_matches('\'')));
                // A promise of independence does not hold of a loop that sums.
                writer.repeat(*outer, false, sum, |writer, sum| self.sum(writer, rest, sum))
            }
            (None, Some((load, sum))) => {
                writer.copies.insert(load, sum);
                Some(writer.copy(self.store.operand(0)))
            }
            (None, None) => {
                writer.copy(self.store);
                None
            }
        }
    }

    fn choose(&self, writer: &mut Writer, loops: &[usize]) {
        if let Some((outer, rest)) = loops.split_first() {
            writer.repeat(*outer, true, None, |writer, _| (self.choose(writer, rest), None).1);
            return;
        }
        let start = self.kept.map(|load| writer.copy(load));
        if let Some(total) = self.sum(writer, &self.summing, start) {
            writer.copies.insert(self.store.operand(0), total);
            writer.copy(self.store);
        }
    }
}

pub fn of_nest(analysis: &Analysis, root: usize, may_reorder: bool) -> Option<Contraction> {
    let tree = &analysis.tree;
    let is_used = |access: &Access| access.offset.symbols().any(|symbol| symbol == root as Symbol);
    if !analysis.accesses_in(root).any(is_used)
        || !is_plain(analysis, root)
        || !analysis.accesses_in(root).all(|it| is_regular(analysis, root, it))
    {
        return None;
    }
    let order = tree.instructions(root);
    let mut stores: Vec<_> = analysis.accesses_in(root).filter(|access| access.writes).collect();
    stores.sort_by_key(|access| order.iter().position(|at| *at == access.instruction));
    let statements = stores.iter().map(|store| statement(analysis, root, store, may_reorder));
    let statements =
        statements.collect::<Option<Vec<_>>>().filter(|all| all.iter().any(Statement::gains))?;
    let mut assumptions = IndexSet::new();
    for store in &stores {
        for other in analysis.accesses_in(root).filter(|other| other.base != store.base) {
            assumptions.extend(analysis.kept_apart(root, store, other).ok()?);
        }
        // Statements that meet in an array must do so only within an iteration of their common loops.
        for theirs in stores.iter().filter(|other| other.instruction != store.instruction) {
            let all = sources(analysis, root, theirs.instruction).into_iter().chain([*theirs]);
            for other in all.filter(|other| other.base == store.base) {
                let around = analysis.loops_up_to(store.within, Some(root)).into_iter();
                for common in around.filter(|index| tree.loops[*index].defines(other.instruction)) {
                    assumptions.extend(analysis.never_conflict(common, store, other).ok()?);
                }
            }
        }
    }
    let is_known = assumptions.iter().all(|it| is_testable(analysis, root, it));
    is_known.then_some(Contraction { root, statements, assumptions })
}

impl Contraction {
    pub fn write(&self, b: &Builder, analysis: &Analysis) {
        for statement in &self.statements {
            statement.choose(&mut Writer::new(b, analysis, self.root), &statement.choosing);
        }
    }
}

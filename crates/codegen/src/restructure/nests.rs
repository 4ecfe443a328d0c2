//! Writes new nests, which run in place of one of the user's if their assumptions hold.

use crate::control::{Evaluator, Hull};
use crate::emit::{Copier, Rules};
use gangway_directives::unit::Order;
use gangway_llvm::{Block, Builder, Module, Value};
use gangway_middle::analysis::{Access, Analysis, Assumption, Induction, Meaning, Range};
use gangway_middle::hint::{self, Hint};
use indexmap::IndexSet;
use std::collections::HashMap;

/// Whether a loop has the same iterations all through `root`, and hands nothing from one to the next.
pub fn is_rectangular(analysis: &Analysis, root: usize, index: usize) -> bool {
    let (found, outermost) = (&analysis.tree.loops[index], &analysis.tree.loops[root]);
    let Some(counted) = &found.counted else { return false };
    counted.span.is_some()
        && counted.carried(found).is_empty()
        && !outermost.defines(counted.trip)
        && counted
            .inductions
            .iter()
            .all(|it| !outermost.defines(it.start) && !outermost.defines(it.step))
        && found.hint.as_ref().is_none_or(|hint| !hint.over_gangs)
}

/// Whether the host can tell what an access touches, without the counters of loops around the nest.
pub fn is_regular(analysis: &Analysis, root: usize, access: &Access) -> bool {
    let is_own = |symbol| match analysis.symbols.meaning(symbol) {
        Meaning::Counter(index) => analysis.tree.encloses(root, index),
        Meaning::Value { .. } => true,
    };
    let is_known = |range: Range| {
        range
            .conditions
            .iter()
            .chain([&range.low, &range.high])
            .flat_map(|it| it.symbols())
            .all(is_own)
    };
    !analysis.tree.loops[root].defines(access.base)
        && !access.base.is_alloca()
        // An array reduction belongs to the user's loop, whose directive holds only with it.
        && !hint::is_hint(access.base)
        && analysis.range_of(access, Some(root)).is_some_and(is_known)
}

pub fn is_testable(analysis: &Analysis, root: usize, assumption: &Assumption) -> bool {
    match assumption {
        Assumption::Apart(first, second) => {
            let mut all =
                analysis.accesses_in(root).filter(|it| [first, second].contains(&&it.base));
            all.all(|access| is_regular(analysis, root, access))
        }
        Assumption::Sizes(_) => assumption.sizes().all(|size| {
            analysis.symbols.has_no_counters(size) && !analysis.is_irregular(size, Some(root))
        }),
    }
}

/// Whether a nest leaves nothing but its stores, and has no memory of its own.
pub fn can_copy(analysis: &Analysis, root: usize) -> bool {
    let is_in_the_way = |at: Value| {
        !analysis.tree.loops[root].outside_users(at).is_empty()
            || at.is_alloca()
            || (at.is_call() && at.never_returns())
            || hint::is_scope_start(at)
            || analysis.accesses.opaque.contains(&at)
            || matches!(Hint::of(at), Some(Hint::ArrayReduction(_) | Hint::Gang))
    };
    !analysis.tree.instructions(root).into_iter().any(is_in_the_way)
        // An array reduction belongs to the user's loop, whose directive holds only with it.
        && analysis.accesses_in(root).all(|access| !hint::is_hint(access.base))
}

pub fn outside_values(analysis: &Analysis, root: usize) -> IndexSet<Value> {
    let used = analysis.tree.instructions(root).into_iter().flat_map(Value::operands);
    used.filter(|it| it.is_instruction() && !analysis.tree.loops[root].defines(*it)).collect()
}

/// What lies inside these loops keeps its directives.
pub struct WithHints<'a>(pub &'a [usize]);

impl Rules for WithHints<'_> {
    fn instruction(&self, copier: &Copier, instruction: Value) -> bool {
        let is_own =
            |index: &usize| copier.analysis.tree.loops[*index].header == instruction.block();
        let is_kept = hint::is_hint(instruction) && !self.0.iter().any(is_own);
        is_kept.then(|| copier.plain(instruction)).is_some()
    }
}

/// Copies one iteration of a perfect nest within its own function.
pub fn copy_iteration(
    b: &Builder,
    analysis: &Analysis,
    loops: &[usize],
    at: &dyn Fn(usize, &Induction) -> Value,
) {
    let copier = Copier::new(b, analysis);
    outside_values(analysis, loops[0]).into_iter().for_each(|value| copier.set(value, value));
    copier.iteration(loops, at, &WithHints(loops));
}

pub struct Writer<'a> {
    pub b: &'a Builder<'a>,
    pub analysis: &'a Analysis,
    root: usize,
    pub copies: HashMap<Value, Value>,
}

impl<'a> Writer<'a> {
    pub fn new(b: &'a Builder<'a>, analysis: &'a Analysis, root: usize) -> Self {
        Self { b, analysis, root, copies: HashMap::new() }
    }

    /// Computes a value of the nest here, unless that is done.
    pub fn copy(&mut self, old: Value) -> Value {
        if !self.analysis.tree.loops[self.root].defines(old) {
            return old;
        } else if let Some(new) = self.copies.get(&old) {
            return *new;
        }
        let operands: Vec<_> =
            old.operands().into_iter().map(|operand| self.copy(operand)).collect();
        let new = self.b.copy(old);
        operands
            .into_iter()
            .enumerate()
            .for_each(|(index, operand)| new.set_operand(index, operand));
        // The scopes that inlining made hold within one of the user's iterations.
        new.drop_metadata("alias.scope");
        new.drop_metadata("noalias");
        self.copies.insert(old, new);
        new
    }

    /// A copy of a loop around `body`, which may carry a sum with a name. Returns the last sum.
    /// `is_as_free` says whether a promise that its iterations are independent still holds.
    pub fn repeat(
        &mut self,
        index: usize,
        is_as_free: bool,
        sum: Option<(Value, &str)>,
        body: impl FnOnce(&mut Self, Option<Value>) -> Option<Value>,
    ) -> Option<Value> {
        let (b, found, counted) =
            (self.b, &self.analysis.tree.loops[index], self.analysis.tree.counted(index));
        let (before, [header, inside, after]) =
            (b.block(), ["loop", "body", "done"].map(|name| b.new_block(name)));
        b.jump(header);
        b.go_to(header);
        let enter = |start: Value, name: &str| {
            let phi = b.phi(start.ty());
            phi.add_incoming(start, before);
            hint::name_after(phi, name.split('.').next().unwrap_or_default());
            phi
        };
        let inductions = counted.inductions.iter();
        self.copies.extend(inductions.map(|it| (it.phi, enter(it.start, &it.phi.name()))));
        let running = sum.map(|(start, name)| enter(start, name));
        let is_true = |at: &Value| matches!(Hint::of(*at), Some(Hint::Loop(hint)) if hint.order == Order::Sequential || is_as_free);
        for hint in found.header.instructions().into_iter().filter(is_true).collect::<Vec<_>>() {
            self.copy(hint);
        }
        let test = self.copy(found.header.terminator());
        test.replace_operand(counted.body.as_value(), inside.as_value());
        test.replace_operand(counted.exit.as_value(), after.as_value());
        b.go_to(inside);
        let known = self.copies.clone();
        let next = body(self, running);
        self.copies = known;
        for induction in &counted.inductions {
            let stepped = self.copy(
                induction.phi.incoming_from(counted.latch).expect("the latch is a predecessor"),
            );
            self.copies[&induction.phi].add_incoming(stepped, b.block());
        }
        running.zip(next).into_iter().for_each(|(phi, next)| phi.add_incoming(next, b.block()));
        b.jump(header);
        b.go_to(after);
        running
    }
}

/// Whether none of the `loops` is empty, and the assumptions hold.
fn condition(
    b: &Builder,
    analysis: &Analysis,
    loops: &[usize],
    assumptions: &IndexSet<Assumption>,
) -> Option<Value> {
    let (tree, root) = (&analysis.tree, loops[0]);
    let find =
        |meaning| if let Meaning::Value { value, .. } = meaning { Some(value) } else { None };
    let evaluator = Evaluator { b, analysis, find: &find };
    let extent = |base: Value| {
        let hull = evaluator.hull(&analysis.pieces_in(root, base)?)?;
        Some(Hull {
            low: b.add(b.to_word(base), hull.low),
            high: b.add(b.to_word(base), hull.high),
            ..hull
        })
    };
    let all_run = loops
        .iter()
        .fold(Value::bool(true), |all, index| b.and(all, b.is_nonzero(tree.counted(*index).trip)));
    assumptions
        .iter()
        .try_fold(all_run, |all, it| Some(b.and(all, evaluator.assumption(it, extent)?)))
}

/// `write` makes the new nests, which run if it `pays` and none of the `loops` is empty. The first
/// of those is the user's nest, which runs otherwise. Returns its header.
pub fn add(
    module: &Module,
    analysis: &Analysis,
    loops: &[usize],
    assumptions: &IndexSet<Assumption>,
    pays: impl FnOnce(&Builder) -> Value,
    write: impl FnOnce(&Builder),
) -> Block {
    let (root, found) = (loops[0], &analysis.tree.loops[loops[0]]);
    let exit = analysis.tree.counted(root).exit;
    let (as_written, rest) =
        (found.preheader.terminator().split_before(), exit.start().split_before());
    found.preheader.terminator().erase();
    let b = Builder::at_end(module, found.preheader);
    let holds =
        condition(&b, analysis, loops, assumptions).expect("the nest's accesses are regular");
    let start = b.new_block("restructured");
    b.branch(b.and(holds, pays(&b)), start, as_written);
    b.go_to(start);
    write(&b);
    b.jump(rest);
    found.header
}

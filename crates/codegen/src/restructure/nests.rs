//! Writes a contraction's statements as nests of their own, which run in place of the user's nest
//! if its assumptions hold.

use super::contraction::{Contraction, Statement};
use crate::control::{Evaluator, Hull};
use gangway_directives::unit::Order;
use gangway_llvm::{Block, Builder, Module, Value};
use gangway_middle::analysis::{Analysis, Assumption, Meaning};
use gangway_middle::hint::{self, Hint};
use std::collections::HashMap;

struct Writer<'a> {
    b: &'a Builder<'a>,
    analysis: &'a Analysis,
    root: usize,
    statement: &'a Statement,
    copies: HashMap<Value, Value>,
}

impl Writer<'_> {
    /// Computes a value of the nest here, unless that is done.
    fn copy(&mut self, old: Value) -> Value {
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

    /// A copy of a loop around `body`, which may carry a sum. Returns the last sum.
    fn repeat(
        &mut self,
        index: usize,
        sum: Option<Value>,
        body: impl FnOnce(&mut Self, Option<Value>) -> Option<Value>,
    ) -> Option<Value> {
        let (b, found, counted) =
            (self.b, &self.analysis.tree.loops[index], self.analysis.tree.counted(index));
        let (before, [header, inside, after]) =
            (b.block(), ["loop", "body", "done"].map(|name| b.new_block(name)));
        b.jump(header);
        b.go_to(header);
        let enter = |start: Value, like: Value| {
            let phi = b.phi(start.ty());
            phi.add_incoming(start, before);
            hint::name_after(phi, like.name().split('.').next().unwrap_or_default());
            phi
        };
        self.copies.extend(counted.inductions.iter().map(|it| (it.phi, enter(it.start, it.phi))));
        let running = sum.map(|start| {
            let target =
                self.analysis.accesses.all.iter().find(|it| it.instruction == self.statement.store);
            let phi = enter(start, start);
            hint::name_after(
                phi,
                self.analysis.name_of(target.expect("it is an access").base).trim_matches('\''),
            );
            phi
        });
        // A promise of independence does not hold of a loop that sums.
        let is_true = |at: &Value| matches!(Hint::of(*at), Some(Hint::Loop(hint)) if hint.order == Order::Sequential || self.statement.choosing.contains(&index));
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

    fn sum(&mut self, loops: &[usize], sum: Option<Value>) -> Option<Value> {
        match (loops.split_first(), self.statement.kept.zip(sum)) {
            (Some((outer, rest)), _) => self.repeat(*outer, sum, |this, sum| this.sum(rest, sum)),
            (None, Some((load, sum))) => {
                self.copies.insert(load, sum);
                Some(self.copy(self.statement.store.operand(0)))
            }
            (None, None) => {
                self.copy(self.statement.store);
                None
            }
        }
    }

    fn choose(&mut self, loops: &[usize]) {
        let Statement { store, summing, kept, .. } = self.statement;
        if let Some((outer, rest)) = loops.split_first() {
            self.repeat(*outer, None, |this, _| (this.choose(rest), None).1);
            return;
        }
        let start = kept.map(|load| self.copy(load));
        if let Some(total) = self.sum(summing, start) {
            self.copies.insert(store.operand(0), total);
            self.copy(*store);
        }
    }
}

/// Whether no loop of the nest is empty, and the assumptions hold.
fn condition(b: &Builder, analysis: &Analysis, contraction: &Contraction) -> Option<Value> {
    let (tree, root) = (&analysis.tree, contraction.root);
    let find =
        |meaning| if let Meaning::Value { value, .. } = meaning { Some(value) } else { None };
    let evaluator = Evaluator { b, analysis, find: &find };
    let extent = |base: Value| {
        let hull = evaluator.hull(&analysis.ranges_in(root, base)?)?;
        Some(Hull {
            low: b.add(b.to_word(base), hull.low),
            high: b.add(b.to_word(base), hull.high),
            ..hull
        })
    };
    let holds = |assumption: &Assumption| match assumption {
        Assumption::NotNegative(condition) => evaluator.holds(std::slice::from_ref(condition)),
        Assumption::Apart(first, second) => {
            let (first, second) = (extent(*first)?, extent(*second)?);
            let apart = b.or(b.at_most(first.high, second.low), b.at_most(second.high, first.low));
            Some(b.and(apart, b.and(first.is_valid, second.is_valid)))
        }
    };
    let loops = (0..tree.loops.len()).filter(|index| tree.encloses(root, *index));
    let all_run = loops
        .fold(Value::bool(true), |all, index| b.and(all, b.is_nonzero(tree.counted(index).trip)));
    contraction
        .assumptions
        .iter()
        .try_fold(all_run, |all, assumption| Some(b.and(all, holds(assumption)?)))
}

/// Returns the header of the user's nest, which is now seldom run.
pub fn add(module: &Module, analysis: &Analysis, contraction: &Contraction) -> Block {
    let (root, found) = (contraction.root, &analysis.tree.loops[contraction.root]);
    let exit = analysis.tree.counted(root).exit;
    let (as_written, rest) =
        (found.preheader.terminator().split_before(), exit.start().split_before());
    found.preheader.terminator().erase();
    let b = Builder::at_end(module, found.preheader);
    let holds = condition(&b, analysis, contraction).expect("a contraction's accesses are regular");
    let start = b.new_block("restructured");
    b.branch(holds, start, as_written);
    b.go_to(start);
    for statement in &contraction.statements {
        Writer { b: &b, analysis, root, statement, copies: HashMap::new() }
            .choose(&statement.choosing);
    }
    b.jump(rest);
    found.header
}

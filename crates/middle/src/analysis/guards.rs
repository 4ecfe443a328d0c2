//! The `if`s around an access that only narrow the iterations in which it happens.

use super::Analysis;
use super::polynomial::{Polynomial, Symbol};
use super::symbols::Symbols;
use super::tree::LoopTree;
use gangway_llvm::{Block, Dominators, Function, IntPredicate, Opcode, Value};

/// A branch that goes to `target` exactly when none of `conditions` is negative.
#[derive(Debug, Clone)]
pub struct Guard {
    pub branch: Block,
    pub target: Block,
    conditions: Vec<Polynomial>,
    /// The blocks that run only after it.
    covered: Vec<Block>,
}

fn conditions(symbols: &mut Symbols, tree: &LoopTree, test: Value, holds: bool) -> Vec<Polynomial> {
    use IntPredicate::*;
    let operands = test.operands();
    let both = match (test.opcode(), holds) {
        (Some(Opcode::LLVMAnd), true) | (Some(Opcode::LLVMOr), false) => Some([0, 1]),
        (Some(Opcode::LLVMSelect), true) if operands[2] == Value::bool(false) => Some([0, 1]),
        (Some(Opcode::LLVMSelect), false) if operands[1] == Value::bool(true) => Some([0, 2]),
        _ => None,
    };
    if let Some(both) = both {
        return both
            .into_iter()
            .flat_map(|side| conditions(symbols, tree, operands[side], holds))
            .collect();
    }
    let order = (test.is_instruction() && test.is(Opcode::LLVMICmp) && operands[0].ty().is_int())
        .then(|| test.int_predicate());
    let (less, strict, signed) = match order {
        Some(LLVMIntSLT) => (true, true, true),
        Some(LLVMIntSLE) => (true, false, true),
        Some(LLVMIntSGT) => (false, true, true),
        Some(LLVMIntSGE) => (false, false, true),
        // An unsigned difference may wrap on purpose, to test both ends at once.
        Some(order @ (LLVMIntULT | LLVMIntUGT))
            if operands.iter().all(|it| !it.is(Opcode::LLVMSub)) =>
        {
            (order == LLVMIntULT, true, false)
        }
        Some(order @ (LLVMIntEQ | LLVMIntNE))
            if (order == LLVMIntNE) == holds
                && let Some(interior) = interior(symbols, tree, test) =>
        {
            return vec![interior];
        }
        _ => {
            let truth = symbols.opaque(test, false);
            return vec![if holds { &truth - &1.into() } else { -&truth }];
        }
    };
    let (low, high) = if less == holds { (0, 1) } else { (1, 0) };
    let room = &symbols.integer(tree, operands[high], signed)
        - &symbols.integer(tree, operands[low], signed);
    vec![&room - &i64::from(strict == holds).into()]
}

/// For a test of whether an index is at its first or last value: what is not negative elsewhere.
fn interior(symbols: &mut Symbols, tree: &LoopTree, test: Value) -> Option<Polynomial> {
    let gap = &symbols.integer(tree, test.operand(0), true)
        - &symbols.integer(tree, test.operand(1), true);
    tree.outward(tree.loop_of(test.block())).find_map(|index| {
        let counter = Polynomial::symbol(index as Symbol);
        let ends = [counter.clone(), &symbols.last_iteration(tree, index)? - &counter];
        ends.into_iter().find(|end| *end == gap || *end == -&gap).map(|end| &end - &1.into())
    })
}

pub fn find(function: Function, tree: &LoopTree, symbols: &mut Symbols) -> Vec<Guard> {
    let (dominators, blocks) = (Dominators::new(function), function.blocks());
    let mut guards = Vec::new();
    for branch in blocks
        .iter()
        .copied()
        .filter(|block| tree.loop_of(*block).is_none_or(|index| tree.loops[index].header != *block))
    {
        let Some(test) = branch.condition() else { continue };
        for (target, holds) in branch
            .successors()
            .into_iter()
            .zip([true, false])
            .filter(|(target, _)| target.predecessors().len() == 1)
        {
            let covered = blocks
                .iter()
                .copied()
                .filter(|block| dominators.dominates(target, *block))
                .collect();
            guards.push(Guard {
                branch,
                target,
                conditions: conditions(symbols, tree, test, holds),
                covered,
            });
        }
    }
    guards
}

/// What the guards around a block say, of those that the host can test before the region.
#[derive(Default)]
pub struct Narrowing<'a> {
    pub guards: Vec<&'a Guard>,
    /// Each is a loop, and a least or else a greatest iteration.
    pub bounds: Vec<(usize, bool, Polynomial)>,
    /// The block does not run if one of these is negative.
    pub conditions: Vec<Polynomial>,
}

impl Analysis {
    pub(super) fn narrowing(&self, block: Block) -> Narrowing<'_> {
        let has_counter = |polynomial: &Polynomial| {
            polynomial.symbols().any(|symbol| (symbol as usize) < self.tree.loops.len())
        };
        let mut found = Narrowing::default();
        for guard in self.guards.iter().filter(|guard| guard.covered.contains(&block)) {
            let mut is_understood = true;
            for condition in &guard.conditions {
                let bound = |index: usize| {
                    let (slope, rest) =
                        condition.split(index as Symbol).filter(|(_, rest)| !has_counter(rest))?;
                    let sign = slope.as_constant().filter(|slope| slope.abs() == 1)?;
                    Some((index, sign > 0, &rest * &(-sign).into()))
                };
                match self.tree.outward(self.tree.loop_of(block)).find_map(bound) {
                    _ if self.is_irregular(condition, None) => is_understood = false,
                    Some(bound) => found.bounds.push(bound),
                    None if has_counter(condition) => is_understood = false,
                    None => found.conditions.push(condition.clone()),
                }
            }
            found.guards.extend(is_understood.then_some(guard));
        }
        found
    }
}

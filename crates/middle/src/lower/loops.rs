//! Lowers a loop construct: hints in its loops' headers, and storage for its clauses.

use super::marked::{Marked, MarkedOperand};
use super::private::{self, Scope};
use super::variables::{self, root, same_expression};
use crate::hint::{Hint, LoopHint};
use gangway_directives::diagnostic::Diagnostic;
use gangway_directives::unit::{Loop, Order, Role};
use gangway_llvm::{Block, Builder, Module, NaturalLoop, Value};
use std::collections::HashSet;

/// An operand of the compute construct that this loop looks after.
pub struct Inherited<'a> {
    pub operand: &'a MarkedOperand<'a>,
    /// For `firstprivate`, the device's copy.
    pub source: Option<Value>,
}

fn constant(marked: &Marked, slot: Option<u32>, what: &str) -> Result<usize, Diagnostic> {
    let value = marked.value_or(slot, 1).as_int().filter(|value| *value > 0);
    let message = || format!("{what} needs a positive constant");
    value
        .map(|value| value as usize)
        .ok_or_else(|| Diagnostic::error(&marked.construct.location, message()))
}

/// The first loop among `blocks`, the first inside that, and so on.
fn nest<'l>(blocks: &[Block], loops: &'l [NaturalLoop], depth: usize) -> Vec<&'l NaturalLoop> {
    let mut nest: Vec<&NaturalLoop> = Vec::new();
    for block in blocks {
        let is_inside = nest.last().is_none_or(|outer| outer.blocks.contains(block));
        if is_inside && nest.len() < depth {
            nest.extend(loops.iter().find(|candidate| candidate.blocks[0] == *block));
        }
    }
    nest
}

/// The variables that a loop both tests and steps.
fn indices(found: &NaturalLoop) -> Vec<Value> {
    let header = found.blocks[0];
    let latches = header.predecessors().into_iter().filter(|from| found.blocks.contains(from));
    let stores = latches.flat_map(Block::instructions).filter(|at| at.is_store());
    let tested = |variable: &Value| !variables::uses(*variable, &[header]).is_empty();
    let is_variable = |address: &Value| address.is_alloca() || address.is_global_variable();
    stores.map(|store| store.operand(1)).filter(is_variable).filter(tested).collect()
}

fn privatise_index(scope: &Scope, index: Value, within: &NaturalLoop) {
    if index.declaration().is_some_and(|place| scope.blocks.contains(&place.block())) {
        return;
    }
    let uses = variables::uses(index, &scope.blocks);
    let b = Builder::before(scope.module, scope.start);
    let ty = if index.is_alloca() { index.allocated_type() } else { index.value_type() };
    let copy = b.local(ty);
    crate::hint::name_after(copy, &index.name());
    if !uses.iter().any(|(user, _)| user.is_store() && !within.blocks.contains(&user.block())) {
        b.store(b.load(ty, index), copy);
    }
    for (user, _) in uses {
        user.replace_operand(index, copy);
    }
}

/// `order` is what the loop's place makes of the directive's. Adds the loops' indices to `exempt`.
pub fn lower(
    module: &Module,
    marked: &Marked,
    model: &Loop,
    order: Order,
    inherited: &[Inherited],
    loops: &[NaturalLoop],
    exempt: &mut HashSet<Value>,
) -> Result<(), Diagnostic> {
    let location = &marked.construct.location;
    let scope = Scope {
        module,
        blocks: marked.statement(),
        start: marked.begin,
        ends: marked.ends.clone(),
    };
    let depth = if model.is_block { 0 } else { constant(marked, model.depth, "'collapse'")? };
    let gang_dimension = constant(marked, model.gang_dimension, "'dim:'")? - 1;
    if gang_dimension > 2 {
        return Err(Diagnostic::error(location, "'dim:' must be 1, 2 or 3"));
    }
    let nest = nest(&scope.blocks, loops, depth);
    if nest.len() < depth && depth > 1 {
        let message = format!("the directive covers {depth} loops, but only {} follow", nest.len());
        return Err(
            Diagnostic::error(location, message).with_hint("lower the number in 'collapse'")
        );
    }
    for (level, found) in nest.iter().enumerate() {
        let (levels, collapsed) = (model.levels, level > 0);
        let hint = LoopHint {
            order,
            levels,
            gang_dimension,
            collapsed,
            ..LoopHint::independent(location)
        };
        Hint::Loop(hint).emit(&Builder::before(module, found.blocks[0].start()), &[]);
        for index in indices(found) {
            exempt.insert(index);
            if order != Order::Sequential {
                privatise_index(&scope, index, found);
            }
        }
    }

    let own = marked.operands.iter().map(|operand| {
        (operand, (operand.model.role == Role::FirstPrivate).then(|| operand.variable()))
    });
    let is_new = |more: &&Inherited| {
        !marked.operands.iter().any(|own| same_expression(own.variable(), more.operand.variable()))
    };
    for (operand, source) in
        own.chain(inherited.iter().filter(is_new).map(|more| (more.operand, more.source)))
    {
        if let Role::Reduction(operator) = operand.model.role {
            if !model.is_block {
                private::reduce_in_loop(&scope, operand, operator, marked.site)?;
            } else if !operand.element_type().1 {
                private::reduce_once(&scope, operand, operator)?;
            }
            continue;
        }
        // Each iteration gets its own, unless the loop starts or tests the variable.
        let uses = variables::uses(root(operand.variable()), &scope.blocks);
        let holds_all = |found: &&&NaturalLoop| {
            uses.iter().all(|(user, _)| found.blocks[1..].contains(&user.block()))
        };
        let innermost = nest.iter().rev().find(holds_all).filter(|_| order != Order::Sequential);
        let fresh = innermost.map_or(scope.start, |found| found.blocks[0].start());
        private::privatise(&scope, operand, fresh, source)?;
    }
    Ok(())
}

//! Variables in unoptimised IR, where every use computes the address afresh.

use super::marked::MarkedOperand;
use gangway_llvm::{Block, Builder, Opcode, Type, Value};
use std::collections::HashSet;

/// The variable that an address starts from: `s` for `s.p->x[2]`.
pub fn root(mut address: Value) -> Value {
    while address.is_offset() || address.is_load() {
        address = address.operand(0);
    }
    address
}

/// Whether two values are computed by the same expression.
pub fn same_expression(first: Value, second: Value) -> bool {
    if first == second {
        return true;
    }
    let computed = |value: Value| {
        value.is_instruction() && !(value.is_alloca() || value.is_call() || value.is_phi())
    };
    let (left, right) = (first.operands(), second.operands());
    computed(first)
        && computed(second)
        && (first.opcode(), first.ty(), left.len()) == (second.opcode(), second.ty(), right.len())
        && (!first.is_offset() || first.indexed_type() == second.indexed_type())
        && left.into_iter().zip(right).all(|(left, right)| same_expression(left, right))
}

/// The instructions in `blocks` that use `address`, each with its own spelling of it.
pub fn uses(address: Value, blocks: &[Block]) -> Vec<(Value, Value)> {
    let mut found = Vec::new();
    for instruction in blocks.iter().flat_map(|block| block.instructions()) {
        let spellings = instruction.operands().into_iter().filter(|o| same_expression(*o, address));
        found.extend(spellings.map(|spelling| (instruction, spelling)));
    }
    found
}

/// Makes `blocks` find an operand's data at `storage`: the address of the object, or of the
/// element 0 of its first section. A pointer variable is replaced by one that is set at `b`.
pub fn redirect(b: &Builder, operand: &MarkedOperand, storage: Value, blocks: &[Block]) {
    if root(operand.variable()).is_global_variable() {
        b.function().expand_constant_users(root(operand.variable()));
    }
    let (old, is_pointer) = match operand.sections.first() {
        // An array's own address is that of its element 0, and is what subscripts start from.
        Some(first) if operand.variable().is_zero() => (first.base(), false),
        _ => (operand.variable(), operand.is_pointed_to()),
    };
    let found = uses(old, blocks);
    let new = if is_pointer { pointer_variable(b, storage, &operand.model.text) } else { storage };
    for (user, spelling) in found {
        user.replace_operand(spelling, new);
    }
}

pub fn pointer_variable(b: &Builder, target: Value, name: &str) -> Value {
    let variable = b.local(Type::pointer());
    variable.set_name(name.split('[').next().unwrap_or(name));
    b.store(target, variable);
    variable
}

/// Whether `blocks` may store through the operand's variable.
pub fn may_be_written(operand: &MarkedOperand, blocks: &[Block]) -> bool {
    let variable = root(operand.variable());
    let writes = |instruction: Value| {
        let pointers = instruction.operands().into_iter().filter(|o| o.ty().is_pointer());
        instruction.may_write() && pointers.into_iter().any(|pointer| root(pointer) == variable)
    };
    blocks.iter().flat_map(|block| block.instructions()).any(writes)
}

/// Whether the value in a local variable may be read once `start` is reached.
pub fn is_read_from(variable: Value, start: Block) -> bool {
    let users = variable.users();
    let is_direct =
        |user: &Value| user.is_load() || (user.is_store() && user.operand(0) != variable);
    if !variable.is_alloca() || !users.iter().all(is_direct) {
        return true;
    }
    let touched: HashSet<_> = users.iter().map(|user| user.block()).collect();
    let (mut pending, mut seen) = (vec![start], HashSet::from([start]));
    while let Some(block) = pending.pop() {
        let first_use = || block.instructions().into_iter().find(|at| users.contains(at));
        match touched.contains(&block).then(first_use).flatten() {
            Some(user) if user.is(Opcode::LLVMLoad) => return true,
            Some(_) => {}
            None => {
                pending.extend(block.successors().into_iter().filter(|next| seen.insert(*next)))
            }
        }
    }
    false
}

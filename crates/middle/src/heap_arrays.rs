//! A private array whose size differs from one iteration of a parallel loop to the next cannot be
//! set aside before the kernel starts, so it comes from the device's heap.
//!
//! Runs on a region that has its callees inlined, while calls still mark where the stack is restored.

use crate::analysis::LoopTree;
use gangway_directives::unit::Order;
use gangway_llvm::{Builder, Dominators, Function, Module, Type, Value};

fn varies(tree: &LoopTree, index: usize, value: Value) -> bool {
    tree.loops[index].defines(value)
        && (value.is_phi()
            || value.may_read()
            || value.operands().into_iter().any(|operand| varies(tree, index, operand)))
}

/// The call that saves the stack for the innermost scope around an array.
fn scope_of(function: Function, array: Value) -> Option<Value> {
    let dominators = Dominators::new(function);
    let precedes = |first: Value, second: Value| match first.block() == second.block() {
        true => std::iter::successors(first.next(), |at| at.next()).any(|at| at == second),
        false => dominators.dominates(first.block(), second.block()),
    };
    let is_around = |save: &Value| {
        save.callee_name().starts_with("llvm.stacksave")
            && precedes(*save, array)
            && save.users().into_iter().all(|end| end.is_call() && !precedes(end, array))
    };
    let saves = function.instructions().into_iter().filter(is_around);
    saves.reduce(|outer, other| if precedes(outer, other) { other } else { outer })
}

pub fn move_to_heap(module: &Module, function: Function) {
    let is_dynamic = |at: &Value| at.is_alloca() && !at.operand(0).is_constant();
    let arrays: Vec<_> = function.instructions().into_iter().filter(is_dynamic).collect();
    if arrays.is_empty() {
        return;
    }
    let tree = LoopTree::provisional(module, function);
    let is_parallel = |index: &usize| {
        tree.loops[*index].hint.as_ref().is_some_and(|it| it.order != Order::Sequential)
    };
    for array in arrays {
        let outermost = tree.outward(tree.loop_of(array.block())).filter(is_parallel).last();
        let is_varying = outermost.is_some_and(|index| varies(&tree, index, array.operand(0)));
        let Some(save) = is_varying.then(|| scope_of(function, array)).flatten() else { continue };
        let (start, b) = (Builder::before(module, save), Builder::before(module, array));
        let held = start.local(Type::pointer());
        start.store(Value::null(), held);
        let each = Value::i64(array.allocated_type().size() as i64);
        let bytes = b.mul(b.resize(array.operand(0), Type::i64(), false), each);
        let memory = b.call_named("malloc", Type::pointer(), &[bytes]);
        b.store(memory, held);
        for end in save.users() {
            let b = Builder::before(module, end);
            b.call_named("free", Type::void(), &[b.load(Type::pointer(), held)]);
        }
        let is_scope_mark = |user: &Value| user.callee_name().starts_with("llvm.lifetime");
        array.users().into_iter().filter(is_scope_mark).for_each(Value::erase);
        array.replace_and_erase(memory);
    }
    function.run_passes("mem2reg");
}

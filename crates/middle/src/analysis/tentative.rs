//! A variable that is `firstprivate` by default goes back to the program only if a parallel loop
//! reduces into it, as with NVHPC.

use super::carried::{self, Flow};
use super::{LoopTree, closure};
use crate::hint::Hint;
use crate::prepare::{self, Inputs};
use gangway_directives::unit::Order;
use gangway_llvm::{Function, Module, Opcode, Value};

pub fn settle(module: &Module, function: Function, inputs: &Inputs) {
    let results: Vec<_> = Inputs::used(function)
        .into_iter()
        .filter(|(index, _)| inputs.0[*index].is_tentative)
        .collect();
    if results.is_empty() {
        return;
    }
    // Building the tree would turn a plain count into a product, so mark the candidates first.
    let stores: Vec<_> = results.iter().flat_map(|(_, result)| result.users()).collect();
    let counts: Vec<_> = stores.iter().map(|store| is_count(store.operand(0))).collect();
    let tree = LoopTree::new(module, function);
    let mut reduced = Vec::new();
    for (index, found) in tree.loops.iter().enumerate() {
        if found.counted.is_some()
            && found.hint.as_ref().is_some_and(|hint| hint.order != Order::Sequential)
        {
            let carried = carried::classify(&tree, index).into_iter().flatten();
            reduced.extend(
                carried
                    .filter(|it| matches!(it.flow, Flow::Reduction { .. } | Flow::Product))
                    .flat_map(|it| it.phis),
            );
        }
    }
    for (store, is_count) in stores.into_iter().zip(counts) {
        let sources =
            closure([store.operand(0)], |at| if at.is_phi() { at.operands() } else { Vec::new() });
        if !is_count && !sources.iter().any(|source| reduced.contains(source)) {
            store.erase();
        }
    }
    prepare::simplify(function);
}

/// Whether a value is a directive's loop's phi that is only ever added to.
fn is_count(value: Value) -> bool {
    let is_directive =
        |at| matches!(Hint::of(at), Some(Hint::Loop(hint)) if hint.order != Order::Sequential);
    let only_adds = |user: &Value| {
        user.is_store() || user.is_phi() || (user.is(Opcode::LLVMAdd) && user.users() == [value])
    };
    value.is_phi()
        && value.ty().is_int()
        && value.block().instructions().into_iter().any(is_directive)
        && value.users().iter().all(only_adds)
        && value.users().iter().filter(|user| user.is_store()).count() == 1
}

//! The variable of a `do` loop in a region is private, with or without a directive.

use super::site::Site;
use gangway_llvm::{
    Block, Builder, Dominators, Function, Module, NaturalLoop, Opcode, Type, Value,
};
use indexmap::IndexMap;

/// A counted loop's variable, and its type. Flang counts the iterations apart from it, in a phi or,
/// if the loop has jumps, in a temporary.
fn index_of(found: &NaturalLoop) -> Option<(Value, Type)> {
    let header = found.blocks[0];
    let remaining = header
        .condition()
        .filter(|test| test.is(Opcode::LLVMICmp) && test.operand(1).is_zero())?
        .operand(0);
    let stores = |block: Block| block.instructions().into_iter().filter(|at| at.is_store());
    let store = if remaining.is_phi() {
        let exit = header.successors().into_iter().find(|block| !found.blocks.contains(block))?;
        let is_set = |last: &Value| {
            stores(header.successors()[0]).any(|first| first.operand(0) == last.operand(0))
        };
        stores(exit).find(|last| header.phis().contains(&last.operand(0)) && is_set(last))?
    } else {
        let counter = Some(remaining).filter(|it| it.is_load())?.operand(0);
        let latch = header.predecessors().into_iter().find(|block| found.blocks.contains(block))?;
        let is_counted =
            counter.is_alloca() && counter.variable().is_none() && counter.name().is_empty();
        let last = stores(latch).next_back().filter(|_| is_counted)?;
        Some(last)
            .filter(|last| last.operand(1) != counter && last.operand(0).is(Opcode::LLVMAdd))?
    };
    Some((store.operand(1), store.operand(0).ty()))
}

/// A procedure cannot change an active loop's variable, so it may as well get a copy. The variable
/// then needs no memory, which iterations would share.
fn pass_copies(module: &Module, found: &NaturalLoop, index: Value, ty: Type) {
    let is_passed = |user: &Value| {
        user.is_instruction()
            && user.is_call()
            && found.blocks.contains(&user.block())
            && !user.callee_name().starts_with("__gangway_mark")
    };
    for call in index.users().into_iter().filter(is_passed) {
        let b = Builder::before(module, call);
        let copy = b.local(ty);
        b.store(b.load(ty, index), copy);
        call.replace_operand(index, copy);
    }
}

pub fn privatise(module: &Module, function: Function, sites: &[Site]) {
    let loops = Dominators::new(function).loops();
    for site in sites.iter().filter(|site| site.is_compute() || site.is_loop()) {
        let blocks = site.blocks();
        let mut indices = IndexMap::new();
        for found in loops.iter().filter(|found| blocks.contains(&found.blocks[0])) {
            // Messages go by these names, and the sum of an intrinsic has none.
            found.blocks[0].phis().into_iter().for_each(|phi| phi.set_name("result.0"));
            let Some((index, ty)) = index_of(found) else { continue };
            pass_copies(module, found, index, ty);
            indices.insert(index, ty);
        }
        for (index, ty) in indices.into_iter().filter(|_| site.is_compute()) {
            let name = index.variable().map_or_else(|| index.name(), |variable| variable.name);
            if site.construct.operands.iter().any(|operand| operand.text == name) {
                continue;
            }
            let b = site.prologue(module);
            let own = b.local(ty);
            own.set_name(&format!("{name}.0"));
            site.instructions().into_iter().for_each(|user| user.replace_operand(index, own));
            b.store(site.before(module).load(ty, index), own);
        }
    }
}

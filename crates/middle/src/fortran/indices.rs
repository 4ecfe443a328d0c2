//! The variable of a `do` loop in a region is private, with or without a directive, and is what its
//! loop tests.

use super::site::Site;
use gangway_llvm::{
    Block, Builder, Dominators, Function, IntPredicate, Module, NaturalLoop, Opcode, Type, Value,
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

/// The step of a header's phi, if that is 1 or -1. Outside a region it goes through its variable.
fn unit_step(phi: Value, latch: Block) -> Option<i64> {
    let next =
        phi.incoming_from(latch).filter(|it| it.is(Opcode::LLVMAdd) && it.never_wraps(true))?;
    let own = next.operand(0);
    let is_stored = |user: &Value| {
        user.is_store()
            && user.operands() == [phi, own.operand(0)]
            && user.block() == phi.block().successors()[0]
    };
    let follows = own == phi || (own.is_load() && phi.users().iter().any(is_stored));
    next.operand(1).as_int().filter(|step| follows && step.abs() == 1)
}

fn test_index(module: &Module, found: &NaturalLoop) -> Option<()> {
    let header = found.blocks[0];
    let test = header
        .condition()
        .filter(|it| it.is(Opcode::LLVMICmp) && it.int_predicate() == IntPredicate::LLVMIntSGT)?;
    let remaining = Some(test.operand(0))
        .filter(|it| header.phis().contains(it) && test.operand(1).is_zero())?;
    let (latches, entries): (Vec<_>, Vec<_>) =
        header.predecessors().into_iter().partition(|it| found.blocks.contains(it));
    let (&[latch], &[entry]) = (&latches[..], &entries[..]) else { return None };
    let next = remaining.incoming_from(latch)?;
    (next.is(Opcode::LLVMSub) && next.operands() == [remaining, remaining.ty().constant(1)])
        .then_some(())?;
    let (index, step) = header
        .phis()
        .into_iter()
        .find_map(|phi| Some((phi, unit_step(phi, latch)?)))
        .filter(|(phi, _)| phi.ty().bits() >= 32)?;

    let b = Builder::before(module, entry.terminator());
    let mut trip = remaining.incoming_from(entry)?;
    if trip.is(Opcode::LLVMSDiv) && trip.operand(1).as_int() == Some(-1) {
        trip = b.sub(trip.ty().zero(), trip.operand(0));
    }
    let (start, distance) = (
        index.incoming_from(entry)?,
        b.resize(b.sub(trip, trip.ty().constant(1)), index.ty(), true),
    );
    let here = Builder::before(module, test);
    let goes_on = if step == 1 {
        here.at_most(index, b.add(start, distance))
    } else {
        here.at_most(b.sub(start, distance), index)
    };
    test.replace_and_erase(goes_on);
    Some(())
}

/// Makes the loops that step by one test their variable, and not Flang's count.
pub fn test_indices(module: &Module, function: Function, is_wanted: impl Fn(Block) -> bool) {
    for found in Dominators::new(function).loops().iter().filter(|found| is_wanted(found.blocks[0]))
    {
        test_index(module, found);
    }
}

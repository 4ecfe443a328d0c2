//! Array temporaries, which Flang takes from the heap. In a region they come from the runtime
//! before it starts, or are private memory of the loop that they are in.

use super::site::Site;
use crate::records::{OperandList, OperandRecord};
use crate::region::{CONTROL_FIXED, Region, Storage};
use gangway_abi::Action;
use gangway_directives::unit::Kind;
use gangway_llvm::{Block, Builder, Dominators, Function, Module, Opcode, Type, Value};
use std::collections::HashSet;

const TEMPORARY: &str = "gangway.fortran.temporary";
const NAME: &str = "temporary";
const MOST_MASKS: usize = 64;

/// Whether an instruction allocates what its own statement frees.
pub fn is_temporary(instruction: Value) -> bool {
    instruction.callee_name() == "malloc"
        && instruction.users().iter().any(|user| user.callee_name() == "free")
}

fn replace(allocation: Value, storage: Value) {
    allocation
        .users()
        .into_iter()
        .filter(|user| user.callee_name() == "free")
        .for_each(Value::erase);
    storage.set_name(NAME);
    allocation.replace_and_erase(storage);
}

/// For a routine, where only a constant size is known to be the same in every call.
pub fn make_local(module: &Module, allocation: Value) {
    if let Some(bytes) = allocation.operand(0).as_int() {
        replace(
            allocation,
            Builder::before(module, allocation).local(Type::bytes(bytes as u64)).aligned(16),
        );
    }
}

/// A value of the region as the host can compute it beforehand.
fn beforehand(b: &Builder, value: Value, inside: &HashSet<Value>) -> Option<Value> {
    if !inside.contains(&value) {
        return Some(value);
    }
    let is_unchanged_variable = |address: Value| {
        let is_variable = (address.is_alloca() && address.allocated_type().is_scalar())
            || address.is_global_variable();
        is_variable && address.users().iter().all(|user| user.is_load() || !inside.contains(user))
    };
    let can_move = if value.is_load() {
        is_unchanged_variable(value.operand(0))
    } else {
        !value.is_phi() && value.can_speculate()
    };
    let operands: Option<Vec<_>> = can_move
        .then(|| value.operands().into_iter().map(|it| beforehand(b, it, inside)).collect())?;
    let (operands, copy) = (operands?, b.copy(value));
    operands.into_iter().enumerate().for_each(|(index, operand)| copy.set_operand(index, operand));
    Some(copy)
}

/// One whose size the region works out stays on the device's heap.
pub fn place(module: &Module, site: &Site, all: &[Site]) {
    let allocations: Vec<_> =
        site.instructions().into_iter().filter(|at| is_temporary(*at)).collect();
    if allocations.is_empty() {
        return;
    }
    let inside = site.instructions().into_iter().collect();
    let in_loops: HashSet<_> = all
        .iter()
        .filter(|it| matches!(&it.construct.kind, Kind::Loop(own) if !own.is_block))
        .flat_map(Site::blocks)
        .collect();
    let has_gangs = matches!(&site.construct.kind, Kind::Compute(compute) if !compute.num_gangs.is_empty() && compute.kind == gangway_directives::unit::ComputeKind::Parallel);
    for allocation in allocations {
        let b = site.before(module);
        let Some(bytes) = beforehand(&b, allocation.operand(0), &inside) else { continue };
        let here = Builder::before(module, allocation);
        let storage = match bytes.as_int() {
            _ if !has_gangs && !in_loops.contains(&allocation.block()) => {
                b.call_named(TEMPORARY, Type::pointer(), &[bytes])
            }
            Some(bytes) => here.local(Type::bytes(bytes as u64)).aligned(16),
            None => here.dynamic_local(bytes),
        };
        replace(allocation, storage);
    }
}

/// Asks the runtime for the regions' temporaries, now that each has a construct to hold them.
pub fn allocate(module: &Module) {
    for mut region in Region::all(module) {
        for call in super::calls_of(module, &region.info.control) {
            let captures = call.arguments().into_iter().skip(CONTROL_FIXED).step_by(2).enumerate();
            for (index, wanted) in
                captures.filter(|(_, it)| it.callee_name() == TEMPORARY).collect::<Vec<_>>()
            {
                let b = Builder::before(module, call);
                let record = OperandRecord::whole(
                    NAME,
                    Value::null(),
                    wanted.operand(0),
                    Action::Temporary,
                    0,
                );
                wanted.replace_and_erase(
                    OperandList::submit(&b, call.operand(0), &[record]).device(&b, 0),
                );
                region.info.captures[index].storage = Storage::Copy;
                NAME.clone_into(&mut region.info.captures[index].name);
            }
        }
        region.store();
    }
    super::calls_of(module, TEMPORARY)
        .into_iter()
        .for_each(|unused| unused.replace_and_erase(Value::null()));
}

/// Whether `next` is `counter` on some paths through an iteration, and one more on the others.
fn sometimes_steps(counter: Value, next: Value, depth: usize) -> bool {
    let is_choice = next.is_phi() && next.block() != counter.block() && depth < MOST_MASKS;
    let is_case = |case: Value| {
        case == counter
            || (case.is(Opcode::LLVMAdd) && case.operands() == [counter, Value::i64(1)])
            || sometimes_steps(counter, case, depth + 1)
    };
    is_choice && next.operands().into_iter().all(is_case)
}

/// `where` and `forall` pack the values that their masks select into a temporary, which has room
/// for all. Giving each element a place of its own makes the loops that fill and read it independent.
pub fn unpack_masked(module: &Module, function: Function, is_wanted: impl Fn(Block) -> bool) {
    for found in Dominators::new(function).loops().iter().filter(|it| is_wanted(it.blocks[0])) {
        // Only Flang's own counters in memory have become phis without a name.
        for counter in found.blocks[0].phis().into_iter().filter(|phi| phi.name().starts_with('.'))
        {
            for (index, (next, latch)) in counter.incoming().into_iter().enumerate() {
                if found.blocks.contains(&latch) && sometimes_steps(counter, next, 0) {
                    let b = Builder::before(module, latch.terminator());
                    counter.set_operand(index, b.add(counter, Value::i64(1)));
                }
            }
        }
    }
}

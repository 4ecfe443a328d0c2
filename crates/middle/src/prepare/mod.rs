//! Brings a region to the form that analysis reads: callees inlined, variables in registers,
//! everything from outside an [`Input`], and loops as the user wrote them.

mod callees;
mod gangs;
mod inputs;
mod members;
mod promote;
mod unroll;

pub use callees::{Callees, program_variables};
pub use inputs::{Input, Inputs, Origin};
pub(crate) use unroll::short_loops;

use crate::hint;
use crate::region::Region;
use gangway_llvm::{Builder, Dominators, Function, Linkage, Module, Opcode, Type};

/// Leaves out `instcombine`, `licm` and rotation, which would disguise loops and their indices.
pub fn simplify(function: Function) {
    function.run_passes(
        "sroa,instsimplify,simplifycfg,sroa,early-cse<memssa>,instsimplify,simplifycfg,adce,loop-simplify",
    );
}

/// Gives each temporary in memory the scope of the innermost loop that holds all its uses.
fn mark_remaining_scopes(module: &Module, function: Function) {
    let loops = Dominators::new(function).loops();
    for local in function.entry().instructions().into_iter().filter(|at| at.is_alloca()) {
        let mut users = local.users();
        if users.iter().any(|user| hint::is_scope_start(*user)) {
            continue;
        }
        users.extend(
            users.clone().into_iter().filter(|user| user.is_offset()).flat_map(|user| user.users()),
        );
        let holder = loops
            .iter()
            .rev()
            .find(|found| users.iter().all(|user| found.blocks.contains(&user.block())));
        if let Some(found) = holder {
            let b = Builder::before(module, found.blocks[0].start());
            b.intrinsic("llvm.lifetime.start", &[Type::pointer()], &[local]);
        }
    }
}

/// Makes the path of a failed assertion rejoin the other, so that it is no way out of its loop.
fn rejoin_failures(module: &Module, function: Function) {
    let fails = |block: gangway_llvm::Block| {
        block.terminator().is(Opcode::LLVMUnreachable) && block.phis().is_empty()
    };
    for block in function.blocks().into_iter().filter(|block| block.condition().is_some()) {
        let (failure, other) = match block.successors()[..] {
            [first, second] if fails(first) && !fails(second) => (first, second),
            [first, second] if fails(second) && !fails(first) => (second, first),
            _ => continue,
        };
        let b = Builder::at_end(module, function.append_block("failure"));
        let mut copies = Vec::new();
        for instruction in failure.instructions().into_iter().filter(|at| !at.is_terminator()) {
            let copy = b.copy(instruction);
            copies.iter().for_each(|(old, new)| copy.replace_operand(*old, *new));
            copies.push((instruction, copy));
        }
        b.jump(other);
        for phi in other.phis() {
            phi.add_incoming(phi.incoming_from(block).expect("the edge exists"), b.block());
        }
        block.terminator().replace_operand(failure.as_value(), b.block().as_value());
    }
}

/// Returns the prepared copy of the region's body.
pub(crate) fn prepare(
    module: &Module,
    region: &Region,
    callees: &mut Callees,
) -> (Function, Inputs) {
    let function = region.body.duplicate();
    function.set_linkage(Linkage::Internal);
    function.remove_property("gangway.region");
    function.remove_attributes(&["optnone", "noinline"]);
    let mut inputs = Inputs::default();
    inputs.add_captures(module, function, &region.info);
    inputs.add_globals(module, function, &region.info.globals);
    // Simplifying can turn a call through a pointer into a direct one.
    loop {
        let inlined = callees.inline_into(module, function);
        inputs.add_globals(module, function, &[]);
        simplify(function);
        let promoted = promote::promote(module, function, &mut inputs, region.info.kind);
        if !inlined && !promoted && !crate::openmp::make_calls_direct(module, function) {
            break;
        }
    }
    crate::heap_arrays::move_to_heap(module, function);
    for instruction in function.instructions() {
        if instruction.callee_name().starts_with("llvm.stackrestore") {
            instruction.erase();
        }
    }
    inputs.name_members(module, region.body);
    (function, inputs)
}

/// The last steps before analysis. No general pass may follow, since it would undo the rejoining.
pub(crate) fn finish(module: &Module, function: Function) {
    for instruction in function.instructions() {
        let name = instruction.callee_name();
        let says_nothing = ["llvm.lifetime.end", "llvm.assume", "llvm.experimental.noalias"];
        if says_nothing.iter().any(|prefix| name.starts_with(prefix)) {
            instruction.erase();
        }
    }
    rejoin_failures(module, function);
    function.run_passes("unreachableblockelim,loop-simplify");
    mark_remaining_scopes(module, function);
    gangs::share_loops(module, function);
}

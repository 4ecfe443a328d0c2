//! Prepares the procedures that regions call, in this file or from others.

use super::site::Site;
use super::{descriptor, indices, intrinsics, library, output, temporaries};
use crate::routines;
use gangway_directives::unit::Unit;
use gangway_llvm::{Builder, Dominators, Function, Module, Value};
use indexmap::IndexSet;

/// Flang leaves its values unnamed, and messages go by their names.
pub fn name_variables(module: &Module, function: Function) {
    for local in function.instructions().into_iter().filter(|at| at.is_alloca()) {
        let is_data = !descriptor::is_descriptor(local.allocated_type());
        local.variable().filter(|_| is_data).inspect(|variable| local.set_name(&variable.name));
        // The value of an associate name's expression is stored before that name is declared.
        if local.declaration().is_some_and(|place| is_stored_before(local, place)) {
            undeclare(module, local);
        }
    }
}

fn is_stored_before(local: Value, place: Value) -> bool {
    let mut earlier = place.block().instructions().into_iter().take_while(|at| *at != place);
    place.block() != local.block() && earlier.any(|at| at.is_store() && at.operand(1) == local)
}

/// Takes a variable's debug declarations away, from which lowering would tell where its life starts.
pub fn undeclare(module: &Module, local: Value) {
    let (users, other) =
        (local.users(), Builder::after(module, local).local(local.allocated_type()));
    local.replace_uses_with(other);
    users.into_iter().for_each(|user| user.replace_operand(other, local));
    other.erase();
}

/// The functions with bodies that `instructions` lead to.
fn reached(instructions: Vec<Value>) -> IndexSet<Function> {
    let (mut found, mut pending) = (IndexSet::new(), instructions);
    while let Some(instruction) = pending.pop() {
        // Those that are arguments are the bodies of OpenMP's constructs.
        let named = instruction.operands().into_iter().filter_map(Value::as_function);
        for callee in named.filter(|it| instruction.is_call() && !it.is_declaration()) {
            if found.insert(callee) {
                pending.extend(callee.instructions());
            }
        }
    }
    found
}

fn prepare_one(module: &Module, function: Function) {
    name_variables(module, function);
    // An associate name declares its selector again.
    let dominators = Dominators::new(function);
    for local in function.entry().instructions().into_iter().filter(|at| at.is_alloca()) {
        let is_late = |place: Value| {
            local.users().iter().any(|user| !dominators.dominates(place.block(), user.block()))
        };
        if local.declaration().is_some_and(is_late) {
            undeclare(module, local);
        }
    }
    indices::test_indices(module, function, |_| true);
    intrinsics::expand(module, &function.instructions());
    intrinsics::split_complex_accesses(module, function);
    let differs = |at: &Value| {
        output::is_output(*at) || library::is_expanded(*at) || temporaries::is_temporary(*at)
    };
    // The host keeps Flang's own formats and heap.
    if function.instructions().iter().any(differs) {
        let copy = function.duplicate();
        copy.set_name(&format!("{}.offloaded", function.name()));
        routines::bind(function, copy);
        output::convert(module, &copy.instructions());
        library::expand(module, &copy.instructions());
        super::promote_temporaries(module, copy, &[]);
        let allocations =
            copy.instructions().into_iter().filter(|at| temporaries::is_temporary(*at));
        for allocation in allocations.collect::<Vec<_>>() {
            temporaries::make_local(module, allocation);
        }
    }
    descriptor::split_accesses(module, function);
}

pub fn prepare(module: &Module, unit: &Unit, regions: &[Site]) {
    let is_routine = |function: &Function| {
        let name = function.source_name();
        !function.is_declaration()
            && unit.routines.iter().any(|it| it.name == name || it.bind.as_ref() == Some(&name))
    };
    let mut all: IndexSet<_> = module.functions().into_iter().filter(is_routine).collect();
    all.extend(reached(all.iter().flat_map(|routine| routine.instructions()).collect()));
    for region in regions {
        let (own, called) = (region.instructions(), reached(region.instructions()));
        if called
            .iter()
            .flat_map(|it| it.instructions())
            .chain(own.iter().copied())
            .any(output::is_output)
        {
            output::flush_around(module, region.begin, region.end);
        }
        output::convert(module, &own);
        all.extend(called);
    }
    all.into_iter().for_each(|function| prepare_one(module, function));
}

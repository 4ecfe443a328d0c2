//! Simplified copies of the functions that regions call, and their inlining.

use super::{mark_remaining_scopes, simplify};
use crate::{hint, library, openmp, routines};
use gangway_llvm::{Function, Linkage, Module, Opcode, Value};
use indexmap::IndexSet;
use std::collections::HashMap;

/// A function that can stay a call does so once its caller has this many instructions.
const INLINED_SIZE: usize = 6000;

#[derive(Clone, Copy)]
struct Copy {
    function: Function,
    size: usize,
    /// It has loop directives or uses the program's variables, which only a region can resolve.
    needs_region: bool,
}

#[derive(Default)]
pub struct Callees {
    /// `None` while the copy is being made, which a recursive call finds.
    copies: HashMap<Function, Option<Copy>>,
    made: HashMap<Function, Function>,
}

/// The variables that a function's instructions name, and that need mapping.
pub fn program_variables(function: Function) -> IndexSet<Value> {
    let mut found = IndexSet::new();
    let mut pending = function.instructions();
    pending.reverse();
    while let Some(user) = pending.pop() {
        for operand in user.operands().into_iter().filter(|operand| operand.is_constant()) {
            if !operand.is_global() {
                pending.push(operand);
            } else if operand.is_global_variable() && !is_cloned(operand) {
                found.insert(operand);
            }
        }
    }
    found
}

/// A copy of such a constant would lead to a copy of the variable, which nothing keeps up to date.
fn points_to_variable(constant: Value) -> bool {
    match constant.is_global() {
        true => constant.is_global_variable() && !constant.is_read_only(),
        false => constant.operands().into_iter().any(points_to_variable),
    }
}

/// Device code gets its own copy of a small constant. Run-time type information is only ever
/// passed to `throw`, which ends a kernel.
fn is_cloned(global: Value) -> bool {
    let is_small = || {
        global.value_type().size() <= 1 << 16
            && !global.initializer().is_some_and(points_to_variable)
    };
    global.name().starts_with("_ZTI")
        || (global.is_read_only() && !global.is_declaration() && is_small())
}

impl Callees {
    fn copy_of(&mut self, module: &Module, original: Function) -> (Function, Option<Copy>) {
        if let Some(function) = self.made.get(&original) {
            return (*function, self.copies[function]);
        }
        let function = original.duplicate();
        function.set_name(&format!("{}.device", original.name()));
        function.set_linkage(Linkage::Internal);
        function.remove_attributes(&[
            "optnone",
            "noinline",
            "alwaysinline",
            "sspstrong",
            "ssp",
            "sspreq",
        ]);
        self.made.insert(original, function);
        self.copies.insert(function, None);
        for local in function.entry().instructions().into_iter().filter(|at| at.is_alloca()) {
            hint::mark_declared(module, local);
        }
        if function.property(crate::KEEPS_VARIABLES).is_none() {
            function.drop_debug_variables();
        }
        self.inline_into(module, function);
        simplify(function);
        mark_remaining_scopes(module, function);
        let instructions = function.instructions();
        let needs_region = !program_variables(function).is_empty()
            || instructions.iter().any(|at| {
                hint::is_hint(*at)
                    || at.callee_name() == library::ON_DEVICE
                    || openmp::is_answered(*at)
            });
        let copy = Copy { function, size: instructions.len(), needs_region };
        self.copies.insert(function, Some(copy));
        (function, Some(copy))
    }

    /// Makes `caller` call copies, and inlines them. Returns whether it found any call to change.
    pub fn inline_into(&mut self, module: &Module, caller: Function) -> bool {
        for invoke in caller.instructions().into_iter().filter(|at| at.is(Opcode::LLVMInvoke)) {
            invoke.invoke_to_call();
        }
        caller.remove_unreachable_blocks();
        crate::throws::fail_instead(module, caller);
        openmp::serialise(module, caller);
        let instructions = caller.instructions();
        let (mut size, mut changed) = (instructions.len(), false);
        for call in instructions {
            let Some(callee) = call.callee().filter(|callee| !self.copies.contains_key(callee))
            else {
                continue;
            };
            let callee = routines::bound(module, callee);
            call.replace_operand(call.called(), *callee);
            if callee.is_declaration() {
                // `long double` forms return through memory.
                if library::is_pure(&callee.name()) && !call.ty().is_void() {
                    call.set_pure();
                }
                continue;
            }
            let (function, copy) = self.copy_of(module, callee);
            call.replace_operand(*callee, *function);
            changed = true;
            let worthwhile = |copy: &Copy| {
                copy.needs_region || copy.size < 40 || size + copy.size < INLINED_SIZE
            };
            if let Some(copy) = copy
                .filter(worthwhile)
                .filter(|copy| call.called_type() == copy.function.value_type())
            {
                size += if call.inline() { copy.size } else { 0 };
            }
        }
        changed
    }
}

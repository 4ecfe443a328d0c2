//! Tells the runtime the line and the variable of each of CUDA's copies, which the call does not.

use super::costs::users_location;
use gangway_abi::profile::LOCATE;
use gangway_llvm::{Builder, Module, Type, Value};
use gangway_middle::analysis::variable_name;
use gangway_middle::records;

const TO_HOST: i64 = 2;

/// The variable that a pointer is, is read from, or points into.
fn name_of(pointer: Value) -> Option<String> {
    // Clang names the address of a member after the member.
    let is_member = pointer.is_offset() && pointer.indexed_type().is_struct();
    if pointer.is_load() || (pointer.is_offset() && !is_member) {
        return name_of(pointer.operand(0));
    } else if pointer.is_call() {
        return name_of(*pointer.arguments().first()?);
    }
    let name = if pointer.is_global() {
        gangway_llvm::demangled(&pointer.name())
    } else if is_member && pointer.is_instruction() {
        // All but the function's first use of it have a number added.
        let is_same = |other: &Value| {
            other.is_offset()
                && other.indexed_type() == pointer.indexed_type()
                && other.operands()[1..] == pointer.operands()[1..]
        };
        pointer.block().function().instructions().into_iter().find(is_same)?.name()
    } else {
        variable_name(pointer)
    };
    Some(name).filter(|name| !name.is_empty())
}

/// Runs on unoptimised host code.
pub fn locate(module: &Module) {
    let is_copy = |name: &str| {
        let name = name.trim_start_matches("_Z").trim_start_matches(|c: char| c.is_ascii_digit());
        name.starts_with("cudaMemcpy")
    };
    for routine in module.functions().into_iter().filter(|it| is_copy(&it.name())) {
        for call in routine.users().into_iter().filter(|it| it.callee() == Some(routine)) {
            let (name, arguments) = (routine.name(), call.arguments());
            let Some(at) = users_location(call) else { continue };
            // The device's side has the same name in both directions.
            let is_download = name.contains("FromSymbol")
                || (!name.contains("ToSymbol")
                    && arguments
                        .iter()
                        .any(|it| it.ty() == Type::i32() && it.as_int() == Some(TO_HOST)));
            let mut pointers = arguments.into_iter().filter(|it| it.ty().is_pointer());
            let variable = pointers.nth(is_download.into()).and_then(name_of);
            let site = records::site(module, &at, &call.block().function().source_name());
            let site = module.define_global("gangway.site", site).read_only();
            let variable = variable.map_or(Value::null(), |name| module.string(&name));
            Builder::before(module, call).call_named(LOCATE, Type::void(), &[site, variable]);
        }
    }
}

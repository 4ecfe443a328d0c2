//! OpenMP's routines as Fortran calls them.

use super::site::Site;
use gangway_directives::openmp::ASKED_OF_HOST;
use gangway_directives::unit::Unit;
use gangway_llvm::{Builder, Module, Type, Value};

/// Before the constructors that map `declare target` variables.
const REQUIRES_PRIORITY: i32 = 101;

/// A program without `omp_lib` calls a routine by another name. Those with no arguments are the
/// same function, and the rest of the compiler knows C's name.
pub fn use_c_names(module: &Module) {
    for function in module.functions().into_iter().filter(|it| it.is_declaration()) {
        let name = function.name();
        let is_routine = name.starts_with("omp_") && function.parameters().is_empty();
        if let Some(plain) = name.strip_suffix('_').filter(|_| is_routine) {
            function.replace_uses_with(*module.declare(plain, function.value_type()));
        }
    }
}

pub fn state_requirements(module: &Module, unit: &Unit) {
    if unit.needs_shared_memory {
        let ty = Type::function(Type::void(), &[]);
        module.add_constructor(
            module.declare("__gangway_require_shared_memory", ty),
            REQUIRES_PRIORITY,
        );
    }
}

/// Moves a region's questions about devices to the host. `code` is that of its device.
pub fn ask_host_first(site: &Site, b: &Builder, code: Value) {
    for call in site.instructions() {
        match call.callee_name().as_str() {
            "omp_get_device_num" => {
                call.replace_and_erase(b.call_named("__gangway_device_number", call.ty(), &[code]))
            }
            name if ASKED_OF_HOST.contains(&name) => call.move_before(site.begin),
            _ => {}
        }
    }
}

//! Notes on functions what their `routine` directives said.

use gangway_directives::unit::{Levels, Routine};
use gangway_llvm::{Function, Module};

const LEVEL: &str = "gangway.routine";
const BIND: &str = "gangway.bind";

/// Whether `function` is one that the source calls `name`.
fn is_named(function: Function, name: &str) -> bool {
    let (source, symbol) = (function.source_name(), function.name());
    let is_mangled_declaration = source == symbol && symbol.starts_with("_Z");
    symbol == name
        || source.split('<').next() == Some(name)
        || (is_mangled_declaration && symbol.contains(&format!("{}{name}", name.len())))
}

pub fn annotate(module: &Module, routines: &[Routine]) {
    let functions = module.functions();
    for routine in routines {
        for function in functions.iter().filter(|function| is_named(**function, &routine.name)) {
            function.set_property(
                LEVEL,
                if routine.levels == Levels::default() { "seq" } else { "parallel" },
            );
            if let Some(name) = &routine.bind {
                let fits = |other: &&Function| {
                    is_named(**other, name) && other.value_type() == function.value_type()
                };
                let bound = functions.iter().find(fits).copied();
                let bound = bound.unwrap_or_else(|| module.declare(name, function.value_type()));
                bound.set_property(LEVEL, "parallel");
                bind(*function, bound);
            }
        }
    }
}

/// Whether a `routine` directive promises device code for it.
pub fn is_routine(function: Function) -> bool {
    function.property(LEVEL).is_some()
}

pub fn is_sequential(function: Function) -> bool {
    function.property(LEVEL).as_deref() == Some("seq")
}

/// Makes regions call `other` in `function`'s place.
pub fn bind(function: Function, other: Function) {
    function.set_property(BIND, &other.name());
}

/// The function that regions call in this one's place.
pub fn bound(module: &Module, function: Function) -> Function {
    function.property(BIND).and_then(|name| module.function(&name)).unwrap_or(function)
}

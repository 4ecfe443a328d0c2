//! A scalar is `firstprivate` in a `target` region unless that directive maps it. Runs after
//! outlining, which gave each variable the clause of any construct around the region.

use super::TARGET;
use crate::lower::describe_variable;
use crate::region::{Clause, Region, Storage};
use gangway_directives::unit::{Role, Unit};
use gangway_llvm::{Module, Value};
use std::collections::HashMap;

/// Part of the name of a host's `parallel` region or task. It has only the addresses of the
/// variables that it shares, and the debug information calls them references.
const OUTLINED: &str = "omp_outlined";

fn is_used_as_number(address: Value) -> bool {
    let moves_number = |user: &Value| {
        let is_plain = user.is_load() || (user.is_store() && user.operand(0) != address);
        let moved = || if user.is_load() { user.ty() } else { user.operand(0).ty() };
        is_plain
            && !user.is_atomic()
            && !user.is_volatile()
            && (moved().is_int() || moved().is_float())
    };
    address.ty().is_pointer() && address.users().iter().all(moves_number)
}

pub fn apply_scalar_rules(module: &Module, unit: &Unit) {
    let place = |site: usize| &unit.constructs[site].location;
    let mut targets: HashMap<_, Vec<_>> = HashMap::new();
    for target in &unit.targets {
        targets.entry(place(target.site)).or_default().push(target);
    }
    for mut region in Region::all(module) {
        // One macro may hold several directives, which then share a place.
        let Some(here) = targets.get(&region.info.location) else { continue };
        let operands = || here.iter().flat_map(|it| &unit.constructs[it.site].operands);
        let decide = |name: &str, is_global: bool, clause: Clause| {
            let is_named = operands().any(|operand| {
                let mut words = operand.text.split(|c: char| !c.is_alphanumeric() && c != '_');
                operand.role != Role::Private && words.any(|word| word == name)
            });
            let is_declared = is_global && unit.target_variables.iter().any(|it| it == name);
            match clause {
                _ if clause != Clause::None && here.iter().any(|it| it.is_explicit) => clause,
                _ if is_named && clause != Clause::None => clause,
                _ if is_declared || here.iter().any(|it| it.maps_scalars) => Clause::Whole,
                _ => Clause::FirstPrivate,
            }
        };
        if region.info.function.contains(OUTLINED) {
            for (capture, parameter) in
                region.info.captures.iter_mut().zip(region.body.parameters())
            {
                if capture.storage == Storage::Value && is_used_as_number(parameter) {
                    capture.storage = Storage::Number;
                }
            }
        }
        for capture in region.info.captures.iter_mut().filter(|it| it.storage == Storage::Number) {
            capture.clause = decide(&capture.name, false, capture.clause);
        }
        for (symbol, clause) in &mut region.info.globals {
            let about = module.global(symbol).map(|global| describe_variable(global, *clause));
            if let Some(about) = about.filter(|about| about.storage == Storage::Number) {
                *clause = decide(&about.name, true, *clause);
            }
        }
        region.body.set_property(TARGET, "yes");
        region.store();
    }
}

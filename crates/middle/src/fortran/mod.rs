//! Reshapes Flang's IR into the form that the rest of the middle end reads: what Clang would have
//! made of the same program in C.
//!
//! [`normalise`] runs before lowering, and [`finish`] after it.

mod atomic;
mod callees;
mod descriptor;
mod elements;
mod indices;
mod internal;
mod intrinsics;
mod library;
mod openmp;
mod operands;
mod outlined;
mod output;
mod scope;
mod site;
mod stand_in;
mod temporaries;
mod trace;
mod variables;
mod versions;

pub use intrinsics::allow_negative_indices;
pub use versions::is_for_strided_arrays;

use gangway_directives::diagnostic::Diagnostic;
use gangway_directives::fortran_marker;
use gangway_directives::unit::{Kind, Unit};
use gangway_llvm::{Builder, Function, Module, Type, Value};
use indexmap::IndexSet;
use site::Site;
use std::collections::HashSet;
use variables::Variables;

/// After the runtime's own constructors.
const DECLARE_PRIORITY: i32 = 65_535;

const GROW_STACK: &str = "__gangway_fortran_grow_stack";

pub(crate) fn is_flangs(module: &Module) -> bool {
    module.source_file() == "FIRModule"
}

fn calls_of(module: &Module, name: &str) -> Vec<Value> {
    module.function(name).map(|function| function.users()).unwrap_or_default()
}

/// Leaves a module that Flang did not make as it is.
pub fn normalise(module: &Module, unit: &Unit, diagnostics: &mut Vec<Diagnostic>) {
    if !is_flangs(module) {
        return;
    }
    let markers =
        [fortran_marker::BEGIN, fortran_marker::ATOMIC].map(|name| calls_of(module, name));
    let marked: IndexSet<_> =
        markers.concat().into_iter().map(|call| call.block().function()).collect();
    for function in module.functions() {
        allow_negative_indices(function);
        zero_unset_variables(module, function);
    }
    module.add_constructor(
        module.declare(GROW_STACK, Type::function(Type::void(), &[])),
        DECLARE_PRIORITY,
    );
    internal::protect_directives(module, unit);
    openmp::use_c_names(module);
    openmp::state_requirements(module, unit);
    let mut rebuilt = HashSet::new();
    marked
        .iter()
        .for_each(|function| outlined::rebuild_descriptors(module, *function, &mut rebuilt));
    let mut sites = Vec::new();
    for function in marked {
        sites.extend(convert(module, function, unit, diagnostics));
        if function.source_name().starts_with(fortran_marker::CONSTRUCTOR) {
            module.add_constructor(function, DECLARE_PRIORITY);
        }
    }
    sites.retain(Site::is_compute);
    callees::prepare(module, unit, &sites);
}

fn convert<'u>(
    module: &Module,
    function: Function,
    unit: &'u Unit,
    diagnostics: &mut Vec<Diagnostic>,
) -> Vec<Site<'u>> {
    // Queued kernels use the arguments after the calls that pass them have returned.
    for index in 0..function.parameters().len() {
        function.remove_parameter_attribute(index, "noalias");
        function.remove_parameter_attribute(index, "captures");
    }
    callees::name_variables(module, function);
    // Each use of a character argument unpacks its address anew, and would seem another variable's.
    for part in function.instructions() {
        part.extracted().inspect(|value| part.replace_and_erase(*value));
    }
    let sites = Site::read_all(module, function, unit);
    let computes = || sites.iter().filter(|site| site.is_compute());
    diagnostics.extend(computes().flat_map(|site| internal::inline(module, site)));
    for site in computes().filter(|site| unit.targets.iter().any(|it| it.site == site.number)) {
        openmp::ask_host_first(site, &site.before(module), site.condition);
    }
    let mut variables = Variables::new(module, &sites);
    let bindings: Vec<_> = sites.iter().map(|site| variables.bind(site)).collect();
    for site in &sites {
        diagnostics.extend(operands::convert(module, site, &sites, &variables));
    }
    for site in computes() {
        library::expand(module, &site.instructions());
        intrinsics::expand(module, &site.instructions());
    }
    for (site, bindings) in sites.iter().zip(&bindings) {
        if matches!(site.construct.kind, Kind::Compute(_) | Kind::HostData) {
            scope::enclose(module, site, &variables, bindings);
        }
    }
    for site in sites.iter().filter(|site| site.is_outermost_scope(unit)) {
        scope::copy_descriptors_at_calls(module, site);
    }
    indices::privatise(module, function, &sites);
    intrinsics::split_complex_accesses(module, function);
    promote_temporaries(module, function, variables.storage());
    // An associate name in a region has declared them there.
    variables.stand_ins().for_each(|stand_in| callees::undeclare(module, stand_in));

    let in_regions: HashSet<_> = computes().flat_map(Site::blocks).collect();
    temporaries::unpack_masked(module, function, |header| in_regions.contains(&header));
    indices::test_indices(module, function, |header| in_regions.contains(&header));
    versions::drop_settled(module);
    diagnostics.extend(atomic::convert(module, function));
    for site in computes() {
        temporaries::place(module, site, &sites);
    }
    for site in sites.iter().filter(|site| site.is_outermost_scope(unit)) {
        scope::compute_addresses_at_uses(module, site, &variables.pointers());
    }
    sites
}

/// Old programs read variables that no statement sets, and get zero from compilers that keep them
/// in static memory. LLVM would take each use for whatever value suits it.
fn zero_unset_variables(module: &Module, function: Function) {
    for local in function.instructions().into_iter().filter(|at| at.is_alloca() && at.is_used()) {
        let ty = local.allocated_type();
        if ty.is_scalar() && local.users().iter().all(|user| user.is_load()) {
            Builder::after(module, local).store(ty.zero(), local);
        }
    }
}

/// Puts Flang's descriptors and counters in registers, and leaves the user's variables in memory,
/// where clauses find them.
fn promote_temporaries(module: &Module, function: Function, also_kept: &[Value]) {
    let is_kept = |local: &Value| {
        local.is_alloca()
            && (also_kept.contains(local)
                || (local.variable().is_some() && trace::contents(*local).is_none()))
    };
    let keep =
        |local| Builder::after(module, local).call_named("gangway.keep", Type::void(), &[local]);
    let keepers: Vec<_> = function.instructions().into_iter().filter(is_kept).map(keep).collect();
    descriptor::split_accesses(module, function);
    function.run_passes("dce,sroa<preserve-cfg>,instsimplify,sroa<preserve-cfg>,instsimplify");
    keepers.into_iter().for_each(Value::erase);
}

/// Follows lowering, which has outlined the regions.
pub fn finish(module: &Module) {
    if is_flangs(module) {
        stand_in::resolve(module);
        temporaries::allocate(module);
        versions::specialise(module);
    }
}

/// The user's name for one of Flang's symbols, such as `_QMgridEcells`. Others stay as they are.
pub fn source_name(symbol: &str) -> &str {
    let last_part = symbol.rsplit(|c: char| c.is_ascii_uppercase()).next();
    last_part.filter(|_| symbol.starts_with("_Q")).unwrap_or(symbol)
}

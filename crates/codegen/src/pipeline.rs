//! The stages from a front end's bitcode to a module with kernels.

use crate::gpu::{legality, nvptx};
use crate::plan::Planner;
use crate::{Compiled, Options, arithmetic, carried, check, control, debugger};
use crate::{records, remarks, restructure, segment, waits};
use gangway_directives::diagnostic::{Diagnostic, Location, Severity};
use gangway_directives::unit::Unit;
use gangway_llvm::{Function, Linkage, Module, Type};
use gangway_middle::analysis::Analysis;
use gangway_middle::prepare::Callees;
use gangway_middle::region::{CONTROL_FIXED, Clause, Region};
use gangway_middle::{hint, routines};
use std::collections::HashSet;
use std::hash::{Hash, Hasher};

pub fn has_errors(diagnostics: &[Diagnostic]) -> bool {
    diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error)
}

/// Reports a failure that has no line, such as a missing library.
pub fn or_report<T>(result: Result<T, String>, diagnostics: &mut Vec<Diagnostic>) -> Option<T> {
    result
        .map_err(|message| diagnostics.push(Diagnostic::error(&Location::default(), message)))
        .ok()
}

fn is_dumped(stage: &str) -> bool {
    std::env::var("GANGWAY_DUMP").is_ok_and(|wanted| wanted == stage)
}

/// Invalid IR is our bug; `GANGWAY_DUMP` prints each stage's result.
pub fn checkpoint(stage: &str, module: &Module) {
    if is_dumped(stage) {
        eprintln!("{}", module.text());
    }
    if let Err(message) = module.verify() {
        panic!("invalid IR after the stage '{stage}': {message}");
    }
}

fn checkpoint_function(stage: &str, function: Function) {
    if is_dumped(stage) {
        eprintln!("{:?}", *function);
    }
}

fn control_function(module: &Module, region: &Region) -> Function {
    let captures =
        region.body.parameters().into_iter().flat_map(|parameter| [parameter.ty(), Type::i64()]);
    let fixed = [Type::pointer()].into_iter().chain([Type::i64(); CONTROL_FIXED - 1]);
    module.declare(
        &region.info.control,
        Type::function(Type::void(), &fixed.chain(captures).collect::<Vec<_>>()),
    )
}

pub fn device_functions(options: &Options) -> Result<HashSet<String>, String> {
    let library = nvptx::read_library(&options.device_library)?;
    Ok(library
        .functions()
        .into_iter()
        .filter(|it| !it.is_declaration() && !it.is_local())
        .map(|it| it.name())
        .collect())
}

struct Generated {
    /// The regions that still lack a routine, each with its name.
    incomplete: Vec<(Region, String)>,
    ptx: Vec<(u32, String)>,
}

/// Defines each region's control function, its kernels, and the records that hold them.
fn generate(
    module: &Module,
    options: &Options,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Generated> {
    let provided = or_report(device_functions(options), diagnostics)?;
    let mut planner = Planner::new(module, options, records::declare_module(module));
    let mut callees = Callees::default();
    let mut incomplete = Vec::new();
    let mut silent = Vec::new();
    for region in Region::all(module) {
        let first_diagnostic = diagnostics.len();
        if options.devices.iter().any(|kind| kind.has_own_memory()) {
            gangway_middle::openmp::require_direct_calls(region.body);
        }
        let analysis = Analysis::new(module, &region, &mut callees);
        let analysis = restructure::improve(module, analysis, options.fast_math);
        checkpoint_function("prepared", analysis.function);
        let segments = segment::cut(&analysis, options.fast_math);
        arithmetic::loosen(&analysis, &segments, options);
        remarks::describe(&analysis, &segments, diagnostics);
        let mut legality = legality::check(&analysis, &provided);
        if options.devices.iter().any(|kind| kind.has_own_memory()) {
            diagnostics.append(&mut legality.errors);
        }
        diagnostics.extend(control::check_sizes(&analysis, &segments));
        if has_errors(diagnostics) {
            continue;
        }
        let segments = check::segments(module, &analysis).unwrap_or(segments);
        let plans: Vec<_> =
            segments.iter().map(|segment| planner.plan(&analysis, segment, &legality)).collect();
        let function = control_function(module, &region);
        control::define(module, function, &analysis, &segments, &plans, diagnostics);
        // A device pointer may lead to memory that the host can read.
        let is_raw =
            analysis.inputs.0.iter().any(|input| input.about.clause == Clause::DevicePointer);
        silent.extend(
            (!legality.prints && legality.missing.is_empty() && !is_raw).then_some(function),
        );
        if gangway_middle::fortran::is_for_strided_arrays(region.body) {
            // Its twin for contiguous arrays speaks for both.
            let own = diagnostics.split_off(first_diagnostic);
            diagnostics.extend(own.into_iter().filter(|it| it.severity != Severity::Remark));
        }
        // A link step that has the routine replaces this definition.
        function.set_linkage(if legality.missing.is_empty() {
            Linkage::Internal
        } else {
            Linkage::Weak
        });
        debugger::add_kernel(&planner, analysis, &legality, function);
        incomplete.extend(legality.missing.first().map(|name| (region, name.clone())));
    }
    if has_errors(diagnostics) {
        return None;
    }
    waits::defer(module, &silent);
    checkpoint("kernels", module);
    let images = if planner.nvptx.is_empty() {
        Ok(Vec::new())
    } else {
        nvptx::images(module, &planner.nvptx, options)
    };
    let images = or_report(images, diagnostics)?;
    planner.nvptx.iter().for_each(|kernel| kernel.delete());
    records::register(module, planner.record, &options.devices, &images);
    Some(Generated { incomplete, ptx: nvptx::kept(&images) })
}

fn finish(module: &Module, ptx: Vec<(u32, String)>, options: &Options) -> Compiled {
    for region in Region::all(module) {
        region.body.delete();
    }
    check::instrument(module);
    debugger::finish(module);
    hint::remove_all(module);
    module.run_passes("globaldce,strip-dead-prototypes");
    if !options.debug_info {
        module.strip_debug_info();
    }
    checkpoint("host", module);
    Compiled { bitcode: module.bitcode(), ptx }
}

/// For a Fortran file with nothing to offload. Its object does not need the runtime.
pub fn repair_fortran(
    bitcode: &[u8],
    options: &Options,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Compiled> {
    let module = or_report(Module::parse(bitcode), diagnostics)?;
    module.functions().into_iter().for_each(gangway_middle::fortran::allow_negative_indices);
    if !options.debug_info {
        module.strip_debug_info();
    }
    Some(Compiled { bitcode: module.bitcode(), ptx: Vec::new() })
}

/// Compiles a front end's unoptimised bitcode. `None` means that `diagnostics` got an error.
pub fn compile(
    bitcode: &[u8],
    unit: &Unit,
    options: &Options,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Compiled> {
    let module = or_report(Module::parse(bitcode), diagnostics)?;
    let mut hasher = rustc_hash::FxHasher::default();
    unit.constructs
        .iter()
        .map(|it| &it.location)
        .chain(unit.routines.iter().map(|it| &it.location))
        .for_each(|it| it.hash(&mut hasher));
    module
        .functions()
        .into_iter()
        .map(|it| *it)
        .chain(module.globals())
        .for_each(|it| (it.name(), it.is_declaration()).hash(&mut hasher));
    let file_id = format!("{:016x}", hasher.finish());

    if options.check {
        check::name_accesses(&module);
    } else if options.for_debugger {
        debugger::begin(&module);
    }
    gangway_middle::fortran::normalise(&module, unit, diagnostics);
    let unit = &gangway_middle::openmp::apply_defaults(&module, unit, diagnostics);
    checkpoint("markers", &module);
    routines::annotate(&module, &unit.routines);
    gangway_middle::lower(&module, unit, &file_id, diagnostics);
    if has_errors(diagnostics) {
        return None;
    }
    gangway_middle::fortran::finish(&module);
    gangway_middle::openmp::finish(&module, unit);
    check::mark_loops(&module, unit);
    debugger::describe_regions(&module);
    checkpoint("regions", &module);
    let Generated { incomplete, ptx } = generate(&module, options, diagnostics)?;
    for (region, _) in &incomplete {
        control_function(&module, region).hide();
    }
    carried::embed(
        &module,
        &incomplete.iter().map(|(region, _)| region.body).collect::<Vec<_>>(),
        &file_id,
        options,
    );
    Some(finish(&module, ptx, options))
}

/// Finishes the regions that call routines in other files, from the [`gangway_abi::carried`]
/// records of every object in a link. Its definitions replace the objects' weak ones.
pub fn complete(
    carried: &[&[u8]],
    options: &Options,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Compiled> {
    let module = or_report(carried::join(carried), diagnostics)?;
    let regions = Region::all(&module);
    let options = &regions
        .iter()
        .find_map(|region| carried::options_of(region.body, options))
        .unwrap_or_else(|| options.clone());
    // The objects define these; here they are only material for kernels.
    let definitions = module.functions().into_iter().map(|it| *it).chain(module.globals());
    definitions.filter(|it| !it.is_declaration()).for_each(|it| it.set_linkage(Linkage::Internal));
    let Generated { incomplete, ptx } = generate(&module, options, diagnostics)?;
    for (region, name) in
        incomplete.iter().filter(|_| options.devices.iter().any(|kind| kind.has_own_memory()))
    {
        let message = format!("no object has device code for '{name}', which this region calls");
        let hint = match gangway_middle::openmp::is_target(region.body) {
            true => "give its definition 'declare target', and compile that file with -mp",
            false => "give its definition 'acc routine', and compile that file with -acc",
        };
        diagnostics.push(Diagnostic::error(&region.info.location, message).with_hint(hint));
    }
    if has_errors(diagnostics) {
        return None;
    }
    for region in &regions {
        let function = control_function(&module, region);
        function.set_linkage(Linkage::External);
        function.hide();
    }
    Some(finish(&module, ptx, options))
}

//! Turns a module of NVPTX code into one for the host.
//!
//! Each kernel gets a form that runs one [`thread`], and meets the others through the emulator's
//! primitives. Where it can, it also gets one that runs a whole [`block`] as loops, for `multicore`.

mod assembly;
mod block;
mod ids;
mod library;
mod memory;
mod thread;

use super::device::{self, Program, definitions};
use crate::Options;
use crate::pipeline::{checkpoint, or_report};
use crate::records::closure;
use gangway_abi::DeviceKind;
use gangway_abi::cuda::Parameter;
use gangway_directives::diagnostic::Diagnostic;
use gangway_llvm::{Function, Linkage, Module, Value};
use indexmap::IndexSet;
use std::collections::HashMap;

#[derive(Default)]
pub struct Forms {
    /// In the program's order.
    pub kernels: Vec<KernelForms>,
    /// Each variable's copies, and the bytes from one to the next.
    pub variables: HashMap<String, (Value, u64)>,
}

#[derive(Default)]
pub struct KernelForms {
    pub thread: Option<Function>,
    /// With the storage that it needs.
    pub block: Option<(Function, u64)>,
    pub parameters: Vec<Parameter>,
    pub shared_bytes: u64,
    pub cooperates: bool,
    pub has_warp_functions: bool,
    /// Why only a GPU can run it.
    pub obstacle: Option<String>,
}

fn is_indirect(instruction: Value) -> bool {
    instruction.is_call() && instruction.callee().is_none() && !device::is_assembly(instruction)
}

/// The definitions that a function may use. A call through a pointer may reach any function whose
/// address is taken.
fn reach(module: &Module, start: Function) -> IndexSet<Value> {
    let direct = closure([*start], |_| true);
    let bodies = direct.iter().filter_map(|value| value.as_function());
    if !bodies.flat_map(Function::instructions).any(is_indirect) {
        return direct.into_iter().collect();
    }
    let is_pointed_to = |function: &Function| {
        let is_plain_call = |user: &Value| user.is_call() && !user.arguments().contains(function);
        !function.users().iter().all(is_plain_call)
    };
    let targets = definitions(module).into_iter().filter(is_pointed_to).map(|it| *it);
    closure(targets.chain([*start]), |_| true).into_iter().collect()
}

/// Every instruction that a function may execute.
fn executed(module: &Module, start: Function) -> Vec<Value> {
    let bodies = reach(module, start).into_iter().filter_map(Value::as_function);
    bodies.flat_map(Function::instructions).collect()
}

fn make_host_code(module: &Module) {
    for function in definitions(module) {
        for key in
            ["target-features", "tune-cpu", "frame-pointer", "no-builtins", "denormal-fp-math-f32"]
        {
            function.remove_property(key);
        }
        function.set_property("target-cpu", "x86-64");
        function.set_ordinary_convention();
    }
}

/// Whatever meets other threads or asks for its ids has to be in the kernel itself to become loops.
fn inline_what_needs_the_thread(module: &Module) {
    let primitives = module.functions().into_iter().filter(|it| ids::is_primitive(&it.name()));
    let callers = |function: Function| {
        let calls = function.users().into_iter().filter(|user| user.is_call());
        calls.map(|call| call.block().function())
    };
    for function in gangway_middle::analysis::closure(primitives, callers) {
        if !function.is_declaration() {
            function.remove_attributes(&["noinline", "optnone"]);
            function.add_attributes(&["alwaysinline"]);
        }
    }
}

/// Leaves only local definitions, of which the result names those that the records need.
pub fn retarget(
    module: &Module,
    program: &Program,
    options: &Options,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Forms> {
    module.target_host();
    let mut forms = Forms::default();
    let kernels: Vec<_> =
        program.kernels.iter().filter_map(|it| module.function(&it.name)).collect();
    for kernel in &kernels {
        let parameters = thread::lay_out_parameters(module, *kernel);
        forms.kernels.push(KernelForms { parameters, ..KernelForms::default() });
    }
    if options.devices.iter().any(|kind| *kind != DeviceKind::Nvidia) {
        let obstacles = or_report(library::translate(module, options), diagnostics)?;
        make_host_code(module);
        for ((kernel, about), forms) in kernels.iter().zip(&program.kernels).zip(&mut forms.kernels)
        {
            let reached = reach(module, *kernel);
            for obstacle in obstacles.iter().filter(|it| reached.contains(&*it.function)) {
                let (at, what) = (&obstacle.location, &obstacle.what);
                let message = format!("{what}, so '{}' will run only on a GPU", about.source_name);
                diagnostics.push(Diagnostic::warning(at, message));
                forms.obstacle.get_or_insert_with(|| format!("{what} ({}:{})", at.file, at.line));
            }
        }
        checkpoint("translated", module);
        if options.check {
            crate::check::cuda::note(module, &kernels);
        }
        add_forms(module, program, &kernels, &mut forms, options, diagnostics);
    }
    let all = module.functions().into_iter().map(|it| *it).chain(module.globals());
    all.filter(|it| !it.is_declaration()).for_each(|it| it.set_linkage(Linkage::Internal));
    checkpoint("kernels", module);
    Some(forms)
}

fn add_forms(
    module: &Module,
    program: &Program,
    kernels: &[Function],
    forms: &mut Forms,
    options: &Options,
    diagnostics: &mut Vec<Diagnostic>,
) {
    let shared_bytes = memory::place_shared(module, kernels);
    let variables = memory::copy_variables(module);
    for function in definitions(module).into_iter().filter(|it| !kernels.contains(it)) {
        function.set_linkage(Linkage::Internal);
    }
    inline_what_needs_the_thread(module);
    if options.check {
        crate::check::cuda::instrument(module, kernels);
    }
    // Each kernel and variable is external here, and so keeps its handle.
    if options.device_debug {
        module.run_passes("always-inline,function(sroa)");
    } else {
        module.run_passes("thinlto-pre-link<O3>");
    }
    forms.variables = variables;
    thread::mark_waits(module);
    let described = kernels.iter().zip(&program.kernels).zip(shared_bytes);
    for (((kernel, about), shared_bytes), forms) in described.zip(&mut forms.kernels) {
        if forms.obstacle.is_some() {
            continue;
        }
        forms.shared_bytes = shared_bytes;
        forms.cooperates = executed(module, *kernel).into_iter().any(ids::meets_others);
        thread::find_followed_pointers(*kernel, &mut forms.parameters);
        // The device's heap is the host's here, so a pointer into it looks like a mistake.
        if module.function("malloc").is_some_and(|malloc| malloc.is_used()) {
            forms.parameters.iter_mut().for_each(|parameter| parameter.is_only_followed = 0);
        }
        forms.thread = Some(thread::entry(module, *kernel, &forms.parameters));
        if !options.check {
            let made = match options.device_debug {
                true => Err("-G is for stepping through it".to_owned()),
                false => block::entry(module, *kernel, &forms.parameters),
            };
            let how = match &made {
                Ok(made) => made.description.clone(),
                Err(reason) => format!("a block's threads run one by one, because {reason}"),
            };
            let remark = format!("kernel '{}' on multicore: {how}", about.source_name);
            if options.devices.contains(&DeviceKind::Multicore) {
                diagnostics.push(Diagnostic::remark(&about.location, remark));
            }
            forms.has_warp_functions = made.as_ref().is_ok_and(|made| made.has_warp_functions);
            forms.block = made.ok().map(|made| (made.entry, made.storage_bytes));
        }
    }
    ids::ask_the_runtime(module);
}

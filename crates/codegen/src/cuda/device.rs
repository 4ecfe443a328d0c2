//! Device code as Clang made it for NVPTX: what is in it, and what is wrong with it.

use super::host::Symbol;
use crate::Options;
use crate::gpu::nvptx::in_libdevice;
use crate::records::closure;
use gangway_directives::diagnostic::is_system_header;
use gangway_directives::diagnostic::{Diagnostic, Location};
use gangway_llvm::{Builder, FastMath, Function, Linkage, Module, Opcode, Place, Type, Value};
use std::collections::HashSet;

/// The variables that the prelude declares, and the registers that they stand for.
pub const IDS: [(&str, &str); 4] =
    [("threadIdx", "tid"), ("blockIdx", "ctaid"), ("blockDim", "ntid"), ("gridDim", "nctaid")];

pub const SHARED_SPACE: u32 = 3;
const CONSTANT_SPACE: u32 = 4;
/// What every card gives a kernel without being asked, and a program's constants.
const MOST_SHARED_BYTES: u64 = 48 << 10;
const MOST_CONSTANT_BYTES: u64 = 64 << 10;
/// The driver supplies these to kernels.
const IN_DRIVER: [&str; 4] = ["vprintf", "malloc", "free", "__assertfail"];

/// What the host can name.
pub struct Program {
    pub kernels: Vec<Kernel>,
    /// With their sizes.
    pub variables: Vec<(String, u64)>,
}

pub struct Kernel {
    pub name: String,
    pub source_name: String,
    pub location: Location,
    /// From `__launch_bounds__`.
    pub most_threads: Option<u32>,
}

pub fn definitions(module: &Module) -> Vec<Function> {
    module.functions().into_iter().filter(|function| !function.is_declaration()).collect()
}

pub fn instructions(module: &Module) -> Vec<Value> {
    module.functions().into_iter().flat_map(Function::instructions).collect()
}

fn location(place: Place) -> Location {
    Location { file: place.file, line: place.line, column: place.column }
}

/// The innermost place of an instruction that is outside the compiler's and the system's headers.
pub fn users_location(instruction: Value) -> Location {
    let is_users = |place: &Place| place.line > 0 && !is_system_header(&place.file);
    let own = instruction.places().into_iter().find(is_users);
    location(own.unwrap_or_else(|| instruction.block().function().place()))
}

/// The instructions that use a global, directly or through constants.
pub fn uses(global: Value) -> Vec<Value> {
    let through = |user: Value| if user.is_instruction() { vec![user] } else { uses(user) };
    global.users().into_iter().filter(|user| !user.is_global()).flat_map(through).collect()
}

/// Gives each function that uses a global what `make` builds at its start instead.
pub fn replace_in_functions(module: &Module, global: Value, make: impl Fn(&Builder) -> Value) {
    let users: indexmap::IndexSet<_> =
        uses(global).iter().map(|it| it.block().function()).collect();
    for function in users {
        function.expand_constant_users(global);
        let mut instructions = function.entry().instructions().into_iter();
        let first = instructions.find(|it| !it.is_alloca()).expect("a block has a terminator");
        let new = make(&Builder::before(module, first));
        let is_here = |user: &Value| user.is_instruction() && user.block().function() == function;
        global
            .users()
            .into_iter()
            .filter(is_here)
            .for_each(|user| user.replace_operand(global, new));
    }
}

fn read_ids_from_registers(module: &Module) {
    for (variable, register) in IDS {
        let Some(global) = module.global(variable) else { continue };
        replace_in_functions(module, global, |b| {
            let own = b.local(Type::i32().array(3));
            for (at, axis) in ["x", "y", "z"].into_iter().enumerate() {
                let id =
                    b.intrinsic(&format!("llvm.nvvm.read.ptx.sreg.{register}.{axis}"), &[], &[]);
                b.store(id, b.field(own, 4 * at));
            }
            b.cast(Opcode::LLVMAddrSpaceCast, own, global.ty())
        });
    }
}

/// Runs on each file's module, before any link.
pub fn normalise(module: &Module, symbols: &[Symbol]) {
    module
        .globals()
        .into_iter()
        .filter(|it| it.name().starts_with("llvm."))
        .for_each(Value::delete_global);
    for global in module.globals() {
        // With `-fgpu-rdc` Clang renames a static variable that the host uses, but not its uses.
        if let Some((plain, _)) = global.name().split_once("__static__")
            && let Some(stale) = module.global(plain).filter(|it| it.is_declaration())
        {
            stale.replace_uses_with(global);
        }
    }
    for variable in symbols.iter().filter_map(|symbol| module.global(&symbol.name)) {
        if variable.is_local() {
            variable.set_linkage(Linkage::External);
        }
    }
    if let Some(pure) = module.function("__cxa_pure_virtual").filter(|it| it.is_declaration()) {
        let b = Builder::at_end(module, pure.append_block("entry"));
        b.intrinsic("llvm.trap", &[], &[]);
        b.unreachable();
        pure.set_linkage(Linkage::Internal);
    }
    read_ids_from_registers(module);
    for update in instructions(module).into_iter().filter(|it| is_relaxed_update(*it)) {
        // See `include/cuda/gangway/atomics.h`.
        if update.is_volatile() { update.set_not_volatile() } else { update.make_relaxed("device") }
    }
    // Messages can then name the user's line for what a header's function does.
    module.run_passes("always-inline");
}

impl Program {
    /// Also removes what the host cannot reach.
    pub fn of(module: &Module) -> Self {
        let describe = |function: Function| Kernel {
            name: function.name(),
            source_name: function.source_name(),
            location: location(function.place()),
            most_threads: function.property("nvvm.maxntid").and_then(|most| most.parse().ok()),
        };
        let (kernels, others): (Vec<_>, Vec<_>) =
            definitions(module).into_iter().partition(|function| function.is_ptx_kernel());
        others.into_iter().for_each(|function| function.set_linkage(Linkage::Internal));
        kernels.iter().for_each(|kernel| kernel.set_linkage(Linkage::External));
        let mut variables = Vec::new();
        for global in module.globals().into_iter().filter(|it| !it.is_declaration()) {
            let is_named =
                !global.is_local() && ![0, SHARED_SPACE].contains(&global.ty().address_space());
            global.set_linkage(if is_named { Linkage::External } else { Linkage::Internal });
            variables.extend(is_named.then(|| (global.name(), global.value_type().size())));
        }
        module.run_passes("globaldce,strip-dead-prototypes");
        Self { kernels: kernels.into_iter().map(describe).collect(), variables }
    }

    pub fn names(&self) -> HashSet<String> {
        let variables = self.variables.iter().map(|(name, _)| name);
        self.kernels.iter().map(|kernel| &kernel.name).chain(variables).cloned().collect()
    }
}

fn is_supplied(value: Value) -> bool {
    let name = value.name();
    match value.as_function() {
        Some(function) => {
            function.is_intrinsic()
                || name.starts_with("__nv_")
                || name == "__nvvm_reflect"
                || IN_DRIVER.contains(&name.as_str())
                || in_libdevice(&name).is_some()
        }
        None => value.ty().address_space() == SHARED_SPACE,
    }
}

fn bytes_in(space: u32, globals: impl IntoIterator<Item = Value>) -> u64 {
    let is_there = |it: &Value| !it.is_declaration() && it.ty().address_space() == space;
    globals.into_iter().filter(is_there).map(|global| global.value_type().size()).sum()
}

/// Reports what no device could run. `is_whole` says that no other file can supply what is missing.
pub fn check(
    module: &Module,
    program: &Program,
    is_whole: bool,
    diagnostics: &mut Vec<Diagnostic>,
) {
    let everything = module.functions().into_iter().map(|it| *it).chain(module.globals());
    for missing in everything.filter(|it| it.is_declaration() && it.is_used() && !is_supplied(*it))
    {
        let name = gangway_llvm::demangled(&missing.name());
        let (message, hint) = match is_whole {
            true => (
                format!("no object has device code for '{name}'"),
                "compile the file that defines it with -rdc=true too",
            ),
            false => (
                format!("this file has no device code for '{name}'"),
                "if another file defines it, compile both with -rdc=true",
            ),
        };
        let at = uses(missing).first().map(|first| users_location(*first)).unwrap_or_default();
        diagnostics.push(Diagnostic::error(&at, message).with_hint(hint));
    }
    for kernel in &program.kernels {
        let reached = closure(module.function(&kernel.name).map(|it| *it), |_| true);
        let bytes = bytes_in(SHARED_SPACE, reached);
        if bytes > MOST_SHARED_BYTES {
            let message = format!(
                "this kernel has {bytes} bytes of static shared memory; the most is {MOST_SHARED_BYTES}"
            );
            diagnostics.push(Diagnostic::error(&kernel.location, message));
        }
    }
    let named = module.globals().into_iter().filter(|global| !global.is_local());
    let bytes = bytes_in(CONSTANT_SPACE, named);
    if bytes > MOST_CONSTANT_BYTES {
        let message = format!(
            "there are {bytes} bytes of __constant__ variables; the most is {MOST_CONSTANT_BYTES}"
        );
        let at = program.kernels.first().map(|kernel| kernel.location.clone()).unwrap_or_default();
        diagnostics.push(Diagnostic::error(&at, message));
    }
}

pub fn is_relaxed_update(at: Value) -> bool {
    (at.is(Opcode::LLVMAtomicRMW) || at.is(Opcode::LLVMAtomicCmpXchg)) && at.is_relaxed()
}

pub fn is_assembly(instruction: Value) -> bool {
    instruction.is_call() && instruction.called().is_inline_assembly()
}

pub fn first_assembly(module: &Module) -> Option<Location> {
    instructions(module).into_iter().find(|it| is_assembly(*it)).map(users_location)
}

/// Leaves the choice of card to the target, and takes the liberties of `--use_fast_math`.
pub fn adapt_to_gpu(module: &Module, options: &Options) {
    if !options.line_info {
        module.strip_debug_info();
    }
    for function in module.functions() {
        for key in ["target-cpu", "target-features", "frame-pointer"] {
            function.remove_property(key);
        }
    }
    let is_loose = |at: &Value| options.fast_math && at.ty() == Type::f32();
    for instruction in instructions(module).into_iter().filter(is_loose) {
        instruction.allow(FastMath { approximate: true, ..FastMath::default() });
    }
}

//! `--check`: makes a program report its accesses to the runtime's checker.
//!
//! 1. [`name_accesses`] notes how the source spells each access, while the IR still shows it.
//! 2. [`mark_loops`] notes independent loops, and the uses of scalars that will become registers.
//! 3. [`segments`] makes each region one sequential kernel with probes.
//! 4. [`instrument`] gives all other code its probes.
//!
//! The last three do nothing to a module that has not had the first.

mod access;
mod callees;
pub mod cuda;
mod discarded;
mod kernel;
mod library;
mod loops;
mod names;
mod note;
mod objects;
mod probe;
mod scalars;
mod tasks;

pub use kernel::segments;
pub use loops::mark_loops;

use crate::gpu::legality::reached;
use gangway_abi::check::START;
use gangway_llvm::{Builder, Function, Linkage, Module, Type, Value};

/// On every function that was compiled with `--check`, so that a link step knows of it too.
const WANTED: &str = "gangway.check";
/// With the constructor that registers kernels, and before any that could start a device.
const START_PRIORITY: i32 = 101;

fn definitions(module: &Module) -> Vec<Function> {
    module.functions().into_iter().filter(|function| !function.is_declaration()).collect()
}

fn is_wanted(function: Function) -> bool {
    function.property(WANTED).is_some()
}

fn is_fortran(module: &Module) -> bool {
    module.source_file() == "FIRModule"
}

/// Runs on a front end's IR as it came.
pub fn name_accesses(module: &Module) {
    for function in definitions(module) {
        function.set_property(WANTED, "yes");
        names::note_all(module, function);
    }
}

/// Runs once the kernels are made and the regions' bodies are gone.
pub fn instrument(module: &Module) {
    if !definitions(module).into_iter().any(is_wanted) && !probe::is_used(module) {
        return;
    }
    module.run_passes("globaldce");
    kernel::read_own_copies(module);
    for kernel in probe::holders(module) {
        for function in reached(kernel).into_keys().filter(|it| !probe::is_in(*it)) {
            add_probes(module, function);
        }
        kernel.remove_property(WANTED);
        kernel.add_attributes(&["noinline"]);
    }
    // A probe takes its variable's address, which would keep every temporary of C++'s in memory.
    module.run_passes("function(sroa),cgscc(inline,function(sroa,instsimplify)),globaldce");
    definitions(module).into_iter().for_each(|function| add_probes(module, function));

    probe::finish(module, true);
    announce(module);
}

fn add_probes(module: &Module, function: Function) {
    if !is_wanted(function) {
        return;
    }
    function.remove_property(WANTED);
    let instructions = function.instructions();
    let locals = objects::Locals::of(function);
    let rules = access::Rules {
        hides: &|base| locals.hides(base),
        is_near_write: &|_| false,
        is_cuda: false,
    };
    access::add_probes(module, &instructions, &rules);
    library::add_probes(module, &instructions);
    discarded::add_probes(module, &instructions);
    tasks::add_probes(module, &instructions);
    locals.announce(module, function);
    function.instructions().into_iter().filter(|at| note::is_note(*at)).for_each(Value::erase);
}

/// Switches the checker on, and tells it of the arrays and which functions it can see into.
fn announce(module: &Module) {
    let is_exported = |function: &Function| !function.is_local() && !function.is_only_a_copy();
    let exported: Vec<_> =
        definitions(module).into_iter().filter(is_exported).map(|function| *function).collect();
    let list = module.define_global("gangway.checked", Type::pointer().constant_array(&exported));
    let ty = Type::function(Type::void(), &[]);
    let start = module.add_function("gangway.check.start", ty, Linkage::Internal);
    let b = Builder::at_end(module, start.append_block("entry"));
    b.call_named(START, Type::void(), &[list, Value::i64(exported.len() as i64)]);
    objects::announce_globals(&b);
    b.finish();
    module.add_constructor(start, START_PRIORITY);
}

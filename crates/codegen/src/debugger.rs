//! `-g -O0`: each region gets one more kernel, which `host` and `emulator` run in place of the
//! others. It is the region's sequential code, unoptimised, with the user's variables in its frame.
//!
//! The variables travel there as debug records, which no analysis sees. So the other kernels, and
//! the data that the region moves, are those of any other build.

use crate::control;
use crate::emit::{self, Copier, Kernel};
use crate::gpu::Target;
use crate::gpu::legality::{self, Legality};
use crate::plan::{Plan, Planner, Variant};
use crate::records::KernelRecord;
use crate::schedule::Suits;
use crate::segment::Segment;
use gangway_abi::{DeviceKind, Layout, kernel_flags};
use gangway_llvm::{Block, Builder, Dominators, Function, Linkage, Module, Opcode, Type, Value};
use gangway_middle::analysis::{Analysis, variable_name};
use gangway_middle::prepare::Inputs;
use gangway_middle::records::{insert_before, site};
use gangway_middle::region::{CONTROL_FIXED, Region, Storage};
use gangway_middle::{KEEPS_VARIABLES, describe_variable, hint};
use std::collections::{HashMap, HashSet};

/// `int64_t (Construct *)`: whether its device is `host` or `emulator`.
const RUNS_IN_ORDER: &str = "__gangway_runs_in_order";

fn wanted(module: &Module) -> impl Iterator<Item = Function> {
    module.functions().into_iter().filter(|it| it.property(KEEPS_VARIABLES).is_some())
}

/// Runs on a front end's IR as it came. The other steps do nothing without it.
pub fn begin(module: &Module) {
    for function in module.functions().into_iter().filter(|it| !it.is_declaration()) {
        function.set_property(KEEPS_VARIABLES, "yes");
        if module.source_file() == "FIRModule" {
            function.keep_bounds();
            function.note_indices();
        }
    }
}

fn call_of(control: Function) -> Option<Value> {
    control.users().into_iter().find(|user| user.callee() == Some(control))
}

/// Gives the regions' bodies the variables that they have from the functions around them.
pub fn describe_regions(module: &Module) {
    for region in Region::all(module) {
        let call = module.function(&region.info.control).and_then(call_of);
        if let Some(call) = call.filter(|_| region.body.property(KEEPS_VARIABLES).is_some()) {
            describe_region(module, &region, call);
        }
    }
}

fn describe_region(module: &Module, Region { body, info }: &Region, call: Value) {
    body.forget_parameters();
    let (instructions, start) = (body.instructions(), body.entry().start());
    let mut borrowed = HashMap::new();
    let mut borrow = |name: &str| {
        let name = name.split(['[', '(']).next().unwrap_or(name);
        *borrowed.entry(name.to_owned()).or_insert_with(|| body.borrow_variable(call, name))
    };
    let globals = info.globals.iter().filter_map(|(symbol, clause)| {
        module.global(symbol).map(|global| (global, describe_variable(global, *clause), None))
    });
    let passed = call.arguments().into_iter().skip(CONTROL_FIXED).step_by(2);
    let captures = body.parameters().into_iter().zip(info.captures.iter().cloned()).zip(passed);
    let captures = captures.map(|((storage, about), passed)| (storage, about, Some(passed)));
    for (storage, about, passed) in captures.chain(globals) {
        let Some(variable) = borrow(&about.name).filter(|_| storage.ty().is_pointer()) else {
            continue;
        };
        let indirection = u32::from(about.name != "this");
        // Where the kernel gets only some members or none, the host's own stands for the variable.
        let hosts = module.define_global("gangway.variable", Value::null());
        Builder::before(module, call).store(passed.unwrap_or(storage), hosts).volatile();
        variable.describe(hosts, indirection + 1, start);
        let is_in_register =
            matches!(about.storage, Storage::Number | Storage::Pointer | Storage::Reference);
        if !is_in_register && passed.is_some() {
            variable.describe(storage, indirection, start);
        }
        for user in instructions.iter().copied().filter(|at| !at.is_terminator() && !at.is_phi()) {
            let next = user.next().expect("it is no terminator");
            match user {
                _ if !user.operands().contains(&storage) => {}
                _ if is_in_register && user.is_load() => variable.describe(user, 0, next),
                _ if is_in_register && user.is_store() && user.operand(1) == storage => {
                    variable.describe(user.operand(0), 0, next)
                }
                // A global's copy on the device is known only through an address that uses it.
                _ if passed.is_none() && user.is_offset() && user.operand(0) == storage => {
                    let own = Builder::before(module, user).offset(storage, Value::i64(0));
                    variable.describe(own, 1, user);
                }
                _ => {}
            }
        }
    }
    // The copies that clauses and loops make are named after their originals.
    for local in instructions.iter().filter(|at| at.is_alloca() && at.variable().is_none()) {
        let scope = local.users().into_iter().find(|user| hint::is_scope_start(*user));
        let first_use = scope.or_else(|| local.users().first().copied());
        if let Some((variable, place)) = borrow(&variable_name(*local)).zip(first_use) {
            variable.describe(*local, 1, place);
        }
    }
}

/// A prepared region never gives its stack back, so an array of run-time size lives on the heap.
fn move_arrays_to_heap(module: &Module, function: Function) {
    let instructions = function.instructions();
    for local in instructions.iter().copied().filter(|at| at.is_alloca()) {
        if local.operand(0).is_constant() {
            local.move_before(function.entry().start());
            continue;
        }
        let b = Builder::before(module, local);
        let kept = b.local(Type::pointer());
        Builder::before(module, function.entry().terminator()).store(Value::null(), kept);
        let count = b.resize(local.operand(0), Type::i64(), false);
        let bytes = b.mul(count, Value::i64(local.allocated_type().size() as i64));
        let bytes = b.max(bytes, Value::i64(1));
        let memory =
            b.call_named("realloc", Type::pointer(), &[b.load(Type::pointer(), kept), bytes]);
        b.store(memory, kept);
        local.replace_and_erase(memory);
        for exit in function.instructions().into_iter().filter(|at| at.is(Opcode::LLVMRet)) {
            let b = Builder::before(module, exit);
            b.call_named("free", Type::void(), &[b.load(Type::pointer(), kept)]);
        }
    }
}

/// Arithmetic that analysis moved out of a loop would take a breakpoint on its line with it.
fn unmark_hoisted(function: Function) {
    let line = |at: &Value| at.places().into_iter().next().map(|place| (place.file, place.line));
    for found in Dominators::new(function).loops() {
        let inside = found.blocks.iter().flat_map(|block| block.instructions());
        let lines: HashSet<_> = inside.filter_map(|at| line(&at)).collect();
        let before =
            found.blocks[0].predecessors().into_iter().filter(|it| !found.blocks.contains(it));
        for at in
            before.flat_map(Block::instructions).filter(|at| !at.is_terminator() && !at.may_write())
        {
            if line(&at).is_some_and(|line| lines.contains(&line)) {
                at.take_place_of(found.blocks[0].terminator());
            }
        }
    }
}

/// Returns the kernel and its entry. `more` are its parameters after the launch's arguments.
fn entry(
    module: &Module,
    analysis: &Analysis,
    segment: &Segment,
    call: Option<Value>,
    more: &[Type],
) -> (Function, Function) {
    let name = format!("{}.in_order", analysis.info.control);
    let kernel = Kernel::new(module, &name, analysis, segment, &[], more);
    let (function, b) = (kernel.function, Builder::at_end(module, kernel.function.entry()));
    let copier = Copier::new(&b, analysis);
    kernel.prologue(&copier);
    let source = analysis.function.duplicate();
    b.jump(source.entry());
    let inputs: HashMap<_, _> = Inputs::used(analysis.function).into_iter().collect();
    for at in source.instructions() {
        if let Some(index) = Inputs::index_of(at) {
            let value = inputs.get(&index).map_or(at.ty().undefined(), |input| copier.get(*input));
            at.replace_and_erase(value);
        } else if hint::is_hint(at) {
            hint::remove(at);
        } else if hint::is_scope_start(at) {
            at.erase();
        }
    }
    unmark_hoisted(source);
    function.take_body(source, &analysis.info.function);
    source.delete();
    move_arrays_to_heap(module, function);
    function.keep_variables(call);
    function.add_attributes(&["optnone", "noinline"]);
    (function, emit::array_entry(module, function, kernel.slots))
}

/// Makes `control`, which is complete, launch the sequential kernel on the devices that have it.
pub fn add_kernel(
    planner: &Planner,
    mut analysis: Analysis,
    legality: &Legality,
    control: Function,
) {
    let module = planner.module;
    if analysis.function.property(KEEPS_VARIABLES).is_none() {
        return;
    }
    analysis.function.settle_records();
    // The kernel keeps its own variables, and asks the runtime for no private memory.
    analysis.scopes.clear();
    let (analysis, call) = (&analysis, call_of(control));
    let is_run = |at: &Value| Inputs::index_of(*at).is_none();
    let segment = Segment {
        location: analysis.info.location.clone(),
        is_whole_region: true,
        instructions: analysis.function.instructions().into_iter().filter(is_run).collect(),
        arguments: Inputs::used(analysis.function).into_iter().map(|(_, input)| input).collect(),
        ..Segment::default()
    };
    let emulates =
        planner.options.devices.contains(&DeviceKind::Emulator) && legality.missing.is_empty();
    let emulator = emulates.then(|| {
        let (kernel, entry) = entry(module, analysis, &segment, call, &[Type::pointer()]);
        legality::trap_instead_of_exiting(module, kernel);
        legality::answer_on_device(module, kernel, Target::Emulator);
        entry
    });
    let stores_pointer =
        |at: &Value| at.is_store() && at.operand(0).ty().is_pointer() && !at.operand(1).is_alloca();
    let writes_pointers = segment.instructions.iter().any(stores_pointer);
    let record = KernelRecord {
        site: site(module, &segment.location, &analysis.info.function),
        name: &format!("{}\0", analysis.info.function),
        missing_function: legality.missing.first().map(String::as_str),
        cpu: &[entry(module, analysis, &segment, call, &[Type::i64(); 2]).1],
        emulator,
        layout: Layout::Single,
        flags: if writes_pointers { kernel_flags::WRITES_POINTERS } else { 0 }
            | if legality.prints { kernel_flags::PRINTS } else { 0 },
        per_thread: [1; 3],
        block: [1, 1],
        shared_bytes: 0,
        partial_bytes: 0,
    };
    let kernels = vec![(Suits::default(), None, record.define(module, planner.record))];
    let best = Variant { schedule: None, kernels };
    let plan = Plan { best, safe: None, in_place: None, after_product: None };
    let own = module.add_function(&control.name(), control.value_type(), Linkage::Internal);
    control::define(module, own, analysis, &[segment], &[plan], &mut Vec::new());

    let first = control.entry().instructions().into_iter().find(|at| !at.is_alloca());
    insert_before(module, first.expect("a block has a terminator"), |b| {
        let is_own = b.call_named(RUNS_IN_ORDER, Type::i64(), &[control.parameters()[0]]);
        b.when(b.is_nonzero(is_own), || {
            b.call(own, &control.parameters());
            b.finish();
            b.go_to(b.new_block("unreached"));
        });
    });
}

/// Keeps the last step, which optimises the kernels, off the user's own functions.
pub fn finish(module: &Module) {
    for function in wanted(module).filter(|it| !it.is_declaration()) {
        if !function.has_attribute("alwaysinline") && !function.name().contains(".device") {
            function.drop_index_notes();
            function.remove_attributes(&["optsize", "minsize"]);
            function.add_attributes(&["optnone", "noinline"]);
        }
    }
}

//! The records and calls of [`gangway_abi::check`].
//!
//! An access first becomes a call that takes its subscripts as arguments, which a kernel's emitter
//! can copy. [`finish`] then adds the test of the probe's window, and puts them in memory.

use gangway_abi::check::probe_flags::IN_LIBRARY;
use gangway_abi::check::{self, Event};
use gangway_directives::diagnostic::Location;
use gangway_directives::diagnostic::is_system_header;
use gangway_llvm::{Builder, Function, Module, Type, Value};
use gangway_middle::records;
use indexmap::IndexSet;
use std::collections::HashMap;
use std::mem::offset_of;

const PENDING: &str = "gangway.check.pending.";
/// Fortran's limit.
pub const MOST_SUBSCRIPTS: usize = 15;

#[derive(Default)]
pub struct Probe<'a> {
    pub location: Location,
    pub name: Option<&'a str>,
    pub bytes: u64,
    pub flags: u32,
}

/// Whether an instruction's own source is a header that the user cannot change.
pub fn is_in_library(instruction: Value) -> bool {
    instruction.places().first().is_some_and(|place| is_system_header(&place.file))
}

/// Whether a call leads from the user's code into a function that a system header defines.
pub fn descends(call: Value) -> bool {
    let is_users = |at: Value| !is_system_header(&location_of(at).file);
    let callee = call.callee().filter(|callee| !callee.is_declaration());
    callee.is_some_and(|callee| !is_users(callee.entry().terminator())) && is_users(call)
}

/// The innermost place outside the system's headers.
pub fn location_of(instruction: Value) -> Location {
    let mut places = instruction.places();
    places.retain(|place| place.line > 0);
    let own = places.iter().find(|place| !is_system_header(&place.file)).or(places.first());
    own.map(|it| Location { file: it.file.clone(), line: it.line, column: it.column })
        .unwrap_or_default()
}

impl Probe<'_> {
    pub fn at(instruction: Value) -> Self {
        Self { location: location_of(instruction), ..Self::default() }
    }

    pub fn define(&self, module: &Module, event: Option<Event>) -> Value {
        self.define_with_window(module, event, 0)
    }

    /// Addresses below `quiet` need no call.
    pub fn define_with_window(&self, module: &Module, event: Option<Event>, quiet: u64) -> Value {
        let flags = self.flags | if is_system_header(&self.location.file) { IN_LIBRARY } else { 0 };
        let numbers = [self.bytes as u32, flags, event.map_or(0, |it| it as u32), 0, 0, 0];
        let name = self.name.filter(|name| !name.is_empty());
        let record = Value::record(&[
            records::site(module, &self.location, ""),
            name.map_or(Value::null(), |name| module.string(name)),
            Type::i32().constant_array(&numbers.map(|number| Value::i32(number.into()))),
            Type::i64().constant_array(&[0, quiet as i64].map(Value::i64)),
        ]);
        assert_eq!(record.ty().size() as usize, size_of::<check::Probe>());
        module.define_global("gangway.probe", record)
    }

    pub fn event(&self, b: &Builder, event: Event, address: Value, value: Value) -> Value {
        send(b, self.define(b.module, Some(event)), address, value)
    }

    pub fn signal(&self, b: &Builder, event: Event) {
        self.event(b, event, Value::null(), Value::i64(0));
    }

    pub fn access(&self, b: &Builder, writes: bool, [address, value]: [Value; 2], at: &[Value]) {
        access(b, writes, [self.define(b.module, None), address, value], at);
    }
}

/// The access of a probe that has been defined, which is the first of `fixed`.
pub fn access(b: &Builder, writes: bool, fixed: [Value; 3], subscripts: &[Value]) {
    let name = format!("{PENDING}{}.{}", if writes { "write" } else { "read" }, subscripts.len());
    b.call_named(&name, Type::void(), &[&fixed, subscripts].concat());
}

/// The event of a probe that has been defined.
pub fn send(b: &Builder, probe: Value, address: Value, value: Value) -> Value {
    b.call_named(check::EVENT, Type::pointer(), &[probe, address, value])
}

pub fn is_probe(instruction: Value) -> bool {
    let name = instruction.callee_name();
    name == check::EVENT || name.starts_with(PENDING)
}

pub fn is_used(module: &Module) -> bool {
    module.function(check::EVENT).is_some()
}

/// The functions that send events so far.
pub fn holders(module: &Module) -> IndexSet<Function> {
    let calls = module.function(check::EVENT).map(|it| it.users()).unwrap_or_default();
    calls.into_iter().map(|call| call.block().function()).collect()
}

pub fn is_in(function: Function) -> bool {
    function.instructions().into_iter().any(is_probe)
}

/// Whether an address lies outside a probe's window.
fn is_watched(b: &Builder, probe: Value, address: Value, has_threads: bool) -> Value {
    let [start, length] = [0, 8].map(|part| {
        let load = b.load(Type::i64(), b.field(probe, offset_of!(check::Probe, window) + part));
        if has_threads { load.relaxed() } else { load }
    });
    b.not(b.below(b.sub(b.resize(address, Type::i64(), false), start), length))
}

/// Splitting a function's first block must leave its variables there.
fn gather_locals(function: Function) {
    let instructions = function.entry().instructions();
    let is_fixed = |at: &Value| at.is_alloca() && at.operand(0).is_constant();
    if let Some(first) = instructions.iter().position(|at| !is_fixed(at)) {
        let later = instructions[first..].iter().filter(|at| is_fixed(at));
        later.for_each(|local| local.move_before(instructions[first]));
    }
}

/// `has_threads` says that several of the host's may run the code. In CUDA's, an atomic load would
/// pass for a wait, at which the emulator switches threads.
pub fn finish(module: &Module, has_threads: bool) {
    super::definitions(module).into_iter().for_each(gather_locals);
    let mut lists = HashMap::new();
    for pending in module.functions().into_iter().filter(|it| it.name().starts_with(PENDING)) {
        let entry = if pending.name().contains("write") { check::WRITE } else { check::READ };
        for call in pending.users() {
            let mut arguments = call.arguments();
            let subscripts = arguments.split_off(3);
            let mut list = Value::null();
            if !subscripts.is_empty() {
                let (b, ty) =
                    (Builder::before(module, call), Type::i64().array(MOST_SUBSCRIPTS as u64));
                list = *lists.entry(b.function()).or_insert_with(|| b.local(ty));
            }
            arguments.push(list);
            records::insert_before(module, call, |b| {
                b.when(is_watched(b, arguments[0], arguments[1], has_threads), || {
                    for (index, subscript) in subscripts.iter().enumerate() {
                        b.store(*subscript, b.field(list, 8 * index));
                    }
                    b.call_named(entry, Type::void(), &arguments);
                });
            });
            call.erase();
        }
        pending.delete();
    }
}

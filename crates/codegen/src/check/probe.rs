//! The records and calls of [`gangway_abi::check`].
//!
//! An access first becomes a call that takes its subscripts as arguments, which a kernel's emitter
//! can copy. [`finish`] then puts them in memory.

use gangway_abi::check::{self, Event};
use gangway_directives::diagnostic::Location;
use gangway_llvm::{Builder, Function, Module, Type, Value};
use gangway_middle::records;
use indexmap::IndexSet;
use std::collections::HashMap;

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
    instruction.places().first().is_some_and(|place| is_systems(&place.file))
}

fn is_systems(file: &str) -> bool {
    file.starts_with("/usr/") || file.contains("/include/c++/")
}

/// The innermost place outside the system's headers.
pub fn location_of(instruction: Value) -> Location {
    let mut places = instruction.places();
    places.retain(|place| place.line > 0);
    let own = places.iter().find(|place| !is_systems(&place.file)).or(places.first());
    own.map(|it| Location { file: it.file.clone(), line: it.line, column: it.column })
        .unwrap_or_default()
}

impl Probe<'_> {
    pub fn at(instruction: Value) -> Self {
        Self { location: location_of(instruction), ..Self::default() }
    }

    pub fn define(&self, module: &Module, event: Option<Event>) -> Value {
        let numbers = [self.bytes as u32, self.flags, event.map_or(0, |it| it as u32), 0, 0, 0];
        let name = self.name.filter(|name| !name.is_empty());
        let record = Value::record(&[
            records::site(module, &self.location, ""),
            name.map_or(Value::null(), |name| module.string(name)),
            Type::i32().constant_array(&numbers.map(|number| Value::i32(number.into()))),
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
        let name = format!("{PENDING}{}.{}", if writes { "write" } else { "read" }, at.len());
        let arguments = [&[self.define(b.module, None), address, value], at].concat();
        b.call_named(&name, Type::void(), &arguments);
    }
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

pub fn finish(module: &Module) {
    let mut lists = HashMap::new();
    for pending in module.functions().into_iter().filter(|it| it.name().starts_with(PENDING)) {
        let entry = if pending.name().contains("write") { check::WRITE } else { check::READ };
        for call in pending.users() {
            let (b, mut arguments) = (Builder::before(module, call), call.arguments());
            let mut list = Value::null();
            for (index, subscript) in arguments.split_off(3).into_iter().enumerate() {
                let new = || b.local(Type::i64().array(MOST_SUBSCRIPTS as u64));
                list = *lists.entry(b.function()).or_insert_with(new);
                b.store(subscript, b.field(list, 8 * index));
            }
            arguments.push(list);
            b.call_named(entry, Type::void(), &arguments);
            call.erase();
        }
        pending.delete();
    }
}

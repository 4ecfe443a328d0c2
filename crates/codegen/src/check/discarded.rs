//! A `target` region has its own copy of a scalar in no clause, so the host never gets what it
//! stores there. Notes those stores, and tells the checker of the scalar once the region has ended.

use super::note::{Kind, Note};
use super::probe::Probe;
use super::scalars::is_named_firstprivate;
use gangway_abi::check::Event;
use gangway_directives::diagnostic::Location;
use gangway_directives::unit::Unit;
use gangway_llvm::{Builder, Module, Type, Value};
use gangway_middle::describe_variable;
use gangway_middle::openmp::is_target;
use gangway_middle::region::{CONTROL_FIXED, Capture, Clause, Region, Storage};

/// `outside` gives the variable's address at a call of the region.
fn mark_scalar(
    module: &Module,
    region: &Region,
    (about, inside): (&Capture, Value),
    outside: impl Fn(Value) -> Value,
) {
    let mut stores = inside.users();
    stores.retain(|at| {
        at.is_store() && at.operand(1) == inside && at.block().function() == region.body
    });
    let Some(ty) = stores.first().map(|store| store.operand(0).ty()) else { return };
    if !ty.is_scalar() || ty.size() > 8 || stores.iter().any(|it| it.operand(0).ty() != ty) {
        return;
    }
    for store in stores {
        let b = Builder::before(module, store);
        let values = vec![b.to_word(store.operand(0))];
        Note { values, ..Note::new(Kind::Change, 0, &about.name) }.emit(&b);
    }
    let calls = module.function(&region.info.control).map(|it| it.users()).unwrap_or_default();
    for call in calls.into_iter().filter(|call| call.is_call() && !call.is_terminator()) {
        let (b, Location { file, line, column }) =
            (Builder::after(module, call), &region.info.location);
        let text = format!("{} {file}", about.name);
        let (position, values) = ([*line, *column], vec![b.to_word(outside(call))]);
        Note { position, values, ..Note::new(Kind::Discard, ty.size() as i64, &text) }.emit(&b);
    }
}

pub fn add_probes(module: &Module, instructions: &[Value]) {
    for call in instructions.iter().copied() {
        let Some(note) = Note::of(call).filter(|it| it.kind == Kind::Discard) else { continue };
        let (b, [line, column]) = (Builder::before(module, call), note.position);
        let (name, file) = note.text.split_once(' ').expect("it was written so");
        let location = Location { file: file.to_owned(), line, column };
        let probe = Probe { location, name: Some(name), bytes: note.number as u64, flags: 0 };
        probe.event(&b, Event::Discard, b.word_as(note.values[0], Type::pointer()), Value::i64(0));
    }
}

pub fn mark(module: &Module, region: &Region, unit: &Unit) {
    let is_discarded = |about: &Capture| {
        is_target(region.body)
            && (about.storage, about.clause) == (Storage::Number, Clause::FirstPrivate)
            && about.read_later
            && !is_named_firstprivate(unit, region, &about.name)
    };
    let captures = region.info.captures.iter().zip(region.body.parameters()).enumerate();
    for (index, scalar) in captures.filter(|(_, (about, _))| is_discarded(about)) {
        mark_scalar(module, region, scalar, |call| call.operand(CONTROL_FIXED + 2 * index));
    }
    for (symbol, clause) in &region.info.globals {
        let Some(global) = module.global(symbol) else { continue };
        let about = describe_variable(global, *clause);
        if is_discarded(&about) {
            mark_scalar(module, region, (&about, global), |_| global);
        }
    }
}

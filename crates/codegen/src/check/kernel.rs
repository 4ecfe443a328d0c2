//! Makes a prepared region one sequential kernel that reports its iterations and its accesses.
//!
//! The region keeps its inputs and its implicit data, so it moves what the unchecked build moves.

use super::note::{Kind, Note};
use super::probe::{self, Probe};
use super::{WANTED, access, library};
use crate::segment::{Segment, is_shared_field};
use gangway_abi::check::Event;
use gangway_abi::check::probe_flags::*;
use gangway_directives::unit::Order;
use gangway_llvm::{Builder, Module, Opcode, Type, Value};
use gangway_middle::analysis::{Analysis, variable_name};
use gangway_middle::hint::{Hint, is_scope_start};
use gangway_middle::openmp::is_target;
use gangway_middle::prepare::{Inputs, Origin};
use indexmap::IndexMap;
use std::collections::{HashMap, HashSet};

/// Takes a probe and a shared field's value; [`read_own_copies`] finds where that came from.
const FIELD: &str = "gangway.check.field.";
/// The size of the record that stands in for a scalar.
const STAND_IN_BYTES: i64 = 8;

/// The region as one segment, if it is to be checked. This is the last use of its analysis as such.
pub fn segments(module: &Module, analysis: &Analysis) -> Option<Vec<Segment>> {
    let function = analysis.function;
    function.property(WANTED)?;
    function.remove_property(WANTED);
    let instructions = function.instructions();
    name_results(module, analysis);
    probe_fields(module, analysis);
    probe_accesses(module, analysis);
    library::add_probes(module, &instructions);
    probe_loops(module, analysis, &instructions);
    probe_scalars(module, analysis, &instructions);
    probe_locals(module, &instructions);
    let flags = if is_target(function) { OPENMP } else { 0 };
    Probe { location: analysis.info.location.clone(), flags, ..Probe::default() }
        .signal(&Builder::before(module, function.entry().start()), Event::Kernel);

    let is_run = |at: &Value| Inputs::index_of(*at).is_none() && !at.is_alloca();
    Some(vec![Segment {
        location: analysis.info.location.clone(),
        is_whole_region: true,
        instructions: function.instructions().into_iter().filter(is_run).collect(),
        arguments: Inputs::used(function).into_iter().map(|(_, input)| input).collect(),
        ..Segment::default()
    }])
}

fn is_result(analysis: &Analysis, address: Value) -> bool {
    analysis.inputs.of(address).is_some_and(|it| matches!(it.origin, Origin::Result { .. }))
}

/// A variable that was a register is stored as the region ends.
fn name_results(module: &Module, analysis: &Analysis) {
    for (index, result) in Inputs::used(analysis.function) {
        let is_stored = |user: &Value| user.is_store() && is_result(analysis, result);
        for store in result.users().into_iter().filter(is_stored) {
            let probe = Probe {
                location: analysis.info.location.clone(),
                name: Some(&analysis.inputs.0[index].about.name),
                bytes: store.operand(0).ty().size(),
                flags: 0,
            };
            probe.access(&Builder::before(module, store), true, [result, Value::i64(0)], &[]);
        }
    }
}

/// A kernel loads a shared field before it knows whether it needs it, so each use is the read.
fn probe_fields(module: &Module, analysis: &Analysis) {
    let inputs = Inputs::used(analysis.function);
    for (index, field) in inputs.into_iter().filter(|(_, it)| is_shared_field(analysis, *it)) {
        let is_start = |user: &Value| {
            user.is_phi() && analysis.tree.loops.iter().any(|found| found.header == user.block())
        };
        let mut users = field.users();
        users.extend(
            field
                .users()
                .into_iter()
                .filter(is_start)
                .flat_map(|phi| phi.users().into_iter().filter(|user| user.ty() == field.ty())),
        );
        users.retain(|user| {
            let is_returned = user.is_store() && is_result(analysis, user.operand(1));
            !(user.is_phi() || user.is(Opcode::LLVMSelect) || is_returned)
        });
        let mut seen = HashSet::new();
        for user in users.into_iter().filter(|user| seen.insert(user.block())) {
            let name = Some(analysis.inputs.0[index].about.name.as_str());
            let probe = Probe { name, bytes: field.ty().size(), ..Probe::at(user) };
            let (b, name) = (Builder::before(module, user), format!("{FIELD}{}", field.ty()));
            b.call_named(&name, Type::void(), &[probe.define(module, None), field]);
        }
    }
}

/// Once a kernel is emitted, a shared field is the host's value or a load of the device's own copy.
pub fn read_own_copies(module: &Module) {
    for function in module.functions().into_iter().filter(|it| it.name().starts_with(FIELD)) {
        for call in function.users() {
            let sources = Some(call.operand(1)).filter(|it| it.is_phi()).map(Value::operands);
            let is_own = |source: &Value| source.is_load() && source.operand(0).is_argument();
            if let Some(copy) = sources.into_iter().flatten().find(is_own).map(|it| it.operand(0)) {
                gangway_middle::records::insert_before(module, call, |b| {
                    let read =
                        || probe::access(b, false, [call.operand(0), copy, Value::i64(0)], &[]);
                    b.when(b.is_nonzero(copy), read);
                });
            }
            call.erase();
        }
        function.delete();
    }
}

fn probe_accesses(module: &Module, analysis: &Analysis) {
    let all = &analysis.accesses.all;
    let kind = |base: Value| Inputs::index_of(base);
    let written: HashSet<_> = all.iter().filter(|it| it.writes).map(|it| kind(it.base)).collect();
    let near: HashSet<_> =
        all.iter().filter(|it| written.contains(&kind(it.base))).map(|it| it.instruction).collect();
    let rules = access::Rules {
        hides: &|base| is_result(analysis, base),
        is_near_write: &|instruction| near.contains(&instruction),
        is_cuda: false,
    };
    access::add_probes(module, &analysis.function.instructions(), &rules);
}

/// Whether the program keeps a loop's iterations apart by means that the checker does not follow.
fn is_synchronised(analysis: &Analysis, note: &Note, instructions: &[Value]) -> bool {
    let hints = analysis.tree.loops.iter().filter_map(|found| found.hint.as_ref());
    let mut own = hints.filter(|hint| hint.location == note.location()).peekable();
    let is_restrained = match own.peek() {
        Some(_) => own.any(|hint| hint.order != Order::Independent),
        None => !analysis.remarks.is_empty(),
    };
    is_restrained || instructions.iter().any(|at| at.is(Opcode::LLVMFence))
}

fn probe_loops(module: &Module, analysis: &Analysis, instructions: &[Value]) {
    let mut entries = HashMap::new();
    for instruction in instructions.iter().copied() {
        let b = || Builder::before(module, instruction);
        if let Some(Hint::ArrayReduction(array)) = Hint::of(instruction) {
            let bytes = b().mul(instruction.operand(1), Value::i64(array.element_bytes as i64));
            Probe::at(instruction).event(&b(), Event::Reduce, instruction.operand(0), bytes);
        }
        let is_loops = |note: &Note| matches!(note.kind, Kind::Enter | Kind::Iterate | Kind::Leave);
        let Some(note) = Note::of(instruction).filter(is_loops) else { continue };
        let probe = Probe { location: note.location(), flags: note.flags, ..Probe::default() };
        let entry = entries.entry(note.number).or_insert_with(|| {
            let is_checked = !is_synchronised(analysis, &note, instructions);
            is_checked.then(|| probe.define(module, Some(Event::Enter)))
        });
        let Some(entry) = *entry else { continue };
        match note.kind {
            Kind::Enter => _ = probe::send(&b(), entry, Value::null(), Value::i64(0)),
            Kind::Iterate => probe.signal(&b(), Event::Iterate),
            _ => _ = probe.event(&b(), Event::Leave, entry, Value::i64(0)),
        }
    }
}

fn probe_scalars(module: &Module, analysis: &Analysis, instructions: &[Value]) {
    let notes: Vec<_> = instructions.iter().filter_map(|at| Some((*at, Note::of(*at)?))).collect();
    let (null, bytes) = (Value::null(), Value::i64(STAND_IN_BYTES));
    for (call, note) in notes.iter().filter(|(_, note)| note.kind == Kind::Change) {
        let (b, probe) = (Builder::before(module, *call), Probe::at(*call));
        Probe { name: Some(&note.text), ..probe }.event(
            &b,
            Event::Change,
            null,
            b.freeze(note.values[0]),
        );
    }
    let mut stand_ins = IndexMap::new();
    for (call, note) in notes.iter().filter(|(_, note)| note.kind == Kind::Fresh) {
        let (probe, _) = *stand_ins.entry(note.number).or_insert_with(|| {
            let flags = note.flags | STAND_IN;
            let probe = Probe { name: Some(&note.text), flags, ..Probe::at(*call) };
            let probe = probe.define(module, Some(Event::Local));
            let b = Builder::before(module, analysis.function.entry().start());
            (probe, probe::send(&b, probe, null, bytes))
        });
        probe::send(&Builder::before(module, *call), probe, null, bytes);
    }
    for (call, note) in notes.iter().filter(|(_, it)| matches!(it.kind, Kind::Get | Kind::Set)) {
        let Some((_, address)) = stand_ins.get(&note.number) else { continue };
        let (b, value) = (Builder::before(module, *call), note.values.first().copied());
        let flags = note.flags | NEAR_WRITE | if value.is_some() { HAS_VALUE } else { 0 };
        let bytes = STAND_IN_BYTES as u64;
        let probe = Probe { name: Some(&note.text), bytes, flags, ..Probe::at(*call) };
        let word = value.map_or(Value::i64(0), |value| b.freeze(value));
        probe.access(&b, note.kind == Kind::Set, [*address, word], &[]);
        if value.is_some() {
            b.store(word, *address);
        }
    }
}

/// Local variables move to memory that the checker watches.
fn probe_locals(module: &Module, instructions: &[Value]) {
    for local in instructions.iter().copied().filter(|at| at.is_alloca()) {
        let b = Builder::before(module, local);
        let count = b.resize(local.operand(0), Type::i64(), false);
        let bytes = b.mul(count, Value::i64(local.allocated_type().size() as i64));
        let starts: Vec<_> = local.users().into_iter().filter(|it| is_scope_start(*it)).collect();
        let name = variable_name(local);
        let place = Probe::at(starts.first().copied().unwrap_or(local));
        let probe = Probe { name: Some(&name), ..place }.define(module, Some(Event::Local));
        let address = probe::send(&b, probe, Value::null(), bytes);
        for start in starts {
            probe::send(&Builder::before(module, start), probe, Value::null(), bytes);
            start.erase();
        }
        local.replace_uses_with(address);
    }
}

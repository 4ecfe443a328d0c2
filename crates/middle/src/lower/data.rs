//! Turns directives that only talk to the runtime into its calls.

use super::marked::{Marked, MarkedOperand};
use super::variables::{self, pointer_variable, root};
use crate::records::{self, OperandList, OperandRecord, insert_before};
use gangway_abi::operand_flags::*;
use gangway_abi::{ABSENT, Action, QUEUE_DEFAULT, QUEUE_SYNC, entry, profile};
use gangway_directives::unit::{ComputeKind, DeviceChoice, Kind, Queue, Role};
use gangway_llvm::{Builder, Module, Type, Value};

fn site(module: &Module, marked: &Marked) -> Value {
    let function = marked.begin.block().function().source_name();
    let record = records::site(module, &marked.construct.location, &function);
    module.define_global("gangway.site", record).read_only()
}

pub fn record(operand: &MarkedOperand, action: Action, mut flags: u32) -> OperandRecord {
    let variable = operand.variable();
    if operand.is_bare_pointer() {
        flags |= POINTER;
    }
    // Copying back into a constant would fault.
    if variable.is_global_variable() && variable.is_read_only() && !operand.is_pointed_to() {
        flags &= !TO_HOST;
    }
    let mut record =
        OperandRecord::whole(&operand.model.text, variable, operand.bytes(), action, flags);
    for (index, section) in operand.sections.iter().enumerate() {
        let indirect = Value::i64((index > 0 && section.through_pointer()).into());
        record.dimensions.push([
            section.lower(),
            section.count(),
            section.element_bytes(),
            indirect,
        ]);
        record.element_bytes = section.element_bytes();
        record.base = operand.sections[0].base();
    }
    // Regions get a local pointer by value, so nothing reads an attached copy of one.
    if operand.is_pointed_to() && !variable.is_alloca() {
        record.holder = variable;
    }
    record
}

/// Stores the operands that move data, each where its markers are.
fn moved_operands(module: &Module, marked: &Marked, action: Action) -> OperandList {
    let flags = |operand: &MarkedOperand| match operand.model.role {
        _ if operand.variable().is_zero() && operand.sections.is_empty() => None,
        Role::Attach => Some(ATTACH_ONLY),
        Role::Data(movement) => {
            let bits = [
                (movement.to_device, TO_DEVICE),
                (movement.to_host, TO_HOST),
                (movement.must_be_present, MUST_BE_PRESENT),
                (movement.if_present, IF_PRESENT),
                (movement.zero, ZERO),
                (movement.finalize, FINALIZE),
                (movement.always, ALWAYS),
                (movement.any_count, ANY_COUNT),
            ];
            Some(bits.into_iter().filter(|(set, _)| *set).map(|(_, bit)| bit).sum())
        }
        _ => None,
    };
    let moved: Vec<_> = marked.operands.iter().filter_map(|o| Some((o, flags(o)?))).collect();
    let list = OperandList::new(&Builder::before(module, marked.begin), moved.len());
    for (index, (operand, flags)) in moved.into_iter().enumerate() {
        list.set(
            &Builder::before(module, operand.last_marker()),
            index,
            &record(operand, action, flags),
        );
    }
    list
}

fn directive(kind: &Kind) -> i32 {
    use profile::directive::*;
    match kind {
        Kind::Compute(compute) if compute.kind == ComputeKind::Kernels => KERNELS,
        Kind::Compute(compute) if compute.kind == ComputeKind::Serial => SERIAL,
        Kind::Compute(_) => PARALLEL,
        Kind::EnterData => ENTER_DATA,
        Kind::ExitData => EXIT_DATA,
        Kind::Update => UPDATE,
        Kind::HostData => HOST_DATA,
        Kind::Wait => WAIT,
        _ => DATA,
    }
}

/// Opens the runtime's construct before `begin`, moves its data, and closes it at each end.
pub fn open(module: &Module, marked: &Marked, action: Action) -> Value {
    let construct = marked.construct;
    let operands = moved_operands(module, marked, action);
    let b = Builder::before(module, marked.begin);
    let on_device = marked.value_or(construct.condition, 1);
    let queue = match construct.queue {
        Queue::Sync => Value::i64(QUEUE_SYNC),
        Queue::Default => Value::i64(QUEUE_DEFAULT),
        Queue::Numbered(slot) => marked.value(slot),
    };
    b.call_named(profile::ANNOUNCE, Type::void(), &[Value::i64(directive(&construct.kind).into())]);
    let handle =
        b.call_named(entry::BEGIN, Type::pointer(), &[site(module, marked), on_device, queue]);
    for wait in &construct.waits {
        let [device, queue] =
            [wait.device_number, wait.queue].map(|slot| marked.value_or(slot, ABSENT));
        b.call_named(entry::WAIT, Type::void(), &[handle, device, queue]);
    }
    let count =
        b.select(b.is_nonzero(on_device), Value::i64(operands.length as i64), Value::i64(0));
    operands.submit_first(&b, handle, count);

    // A scope's cleanup code need not be dominated by the directive.
    let saved = b.local(Type::pointer());
    b.store(handle, saved);
    for end in &marked.ends {
        let b = Builder::after(module, *end);
        b.call_named(entry::END, Type::void(), &[b.load(Type::pointer(), saved)]);
    }
    handle
}

fn use_device_addresses(module: &Module, marked: &Marked) {
    let handle = open(module, marked, Action::Lookup);
    let blocks = marked.statement();
    let b = Builder::before(module, marked.begin);
    for operand in &marked.operands {
        let Role::UseDevice { if_present } = operand.model.role else { continue };
        let mut lookup = record(operand, Action::Lookup, 0);
        lookup.flags = Value::i32(if if_present { IF_PRESENT } else { MUST_BE_PRESENT }.into());
        if operand.is_bare_pointer() {
            (lookup.base, lookup.element_bytes) =
                (b.load(Type::pointer(), lookup.base), Value::i64(1));
        }
        let mut device = OperandList::submit(&b, handle, &[lookup]).device(&b, 0);
        if operand.is_bare_pointer() {
            device = pointer_variable(&b, device, &operand.model.text);
        }
        variables::redirect(&b, operand, device, &blocks);
    }
}

fn choose_device(
    module: &Module,
    marked: &Marked,
    name: &str,
    choice: &DeviceChoice,
    more: &[Value],
) {
    let types = if choice.types.is_empty() {
        Value::null()
    } else {
        module.string(&choice.types.join(","))
    };
    let arguments =
        [&[site(module, marked), types, marked.value_or(choice.number, ABSENT)], more].concat();
    insert_before(module, marked.begin, |b| {
        let wanted = b.is_nonzero(marked.value_or(marked.construct.condition, 1));
        b.when(wanted, || _ = b.call_named(name, Type::void(), &arguments));
    });
}

/// Lowers any directive but a compute construct or a loop.
pub fn lower(module: &Module, marked: &Marked) {
    let alone = |action| {
        let handle = open(module, marked, action);
        Builder::before(module, marked.begin).call_named(entry::END, Type::void(), &[handle]);
    };
    match &marked.construct.kind {
        Kind::Compute(_) | Kind::Loop(_) => {}
        Kind::Data { .. } => _ = open(module, marked, Action::Structured),
        Kind::HostData => use_device_addresses(module, marked),
        Kind::EnterData => alone(Action::Enter),
        Kind::ExitData => alone(Action::Exit),
        Kind::Update | Kind::Wait => alone(Action::Update),
        Kind::Declare => {
            let list = moved_operands(module, marked, Action::Declare);
            let arguments = [site(module, marked), list.address, Value::i64(list.length as i64)];
            Builder::before(module, marked.begin).call_named(
                entry::DECLARE,
                Type::void(),
                &arguments,
            );
        }
        Kind::Init(choice) => choose_device(module, marked, entry::INIT, choice, &[]),
        Kind::Shutdown(choice) => choose_device(module, marked, entry::SHUTDOWN, choice, &[]),
        Kind::Set { device, default_queue } => {
            choose_device(
                module,
                marked,
                entry::SET,
                device,
                &[marked.value_or(*default_queue, ABSENT)],
            );
        }
    }
}

/// The globals that a `declare` names, with their operands' roles.
pub fn declared_globals<'u>(marked: &Marked<'u>) -> impl Iterator<Item = (Value, Role)> {
    let named =
        marked.operands.iter().map(|operand| (root(operand.variable()), operand.model.role));
    named.filter(|(variable, _)| {
        marked.construct.kind == Kind::Declare && variable.is_global_variable()
    })
}

//! Puts a probe before each load, store and copy, with the name that its note gives.

use super::note::{Kind, Note};
use super::probe::{self, Probe};
use gangway_abi::check::probe_flags::*;
use gangway_llvm::{AtomicOp, Builder, Module, Opcode, Type, Value};

pub struct Access {
    pub address: Value,
    pub writes: bool,
    /// Zero if only `length` says.
    pub bytes: u64,
    pub length: Option<Value>,
}

/// What an instruction reads, and then what it writes.
pub fn accesses(instruction: Value) -> Vec<Access> {
    let operand = |index| instruction.operand(index);
    let of = |address, writes, value: Value| {
        vec![Access { address, writes, bytes: value.ty().size(), length: None }]
    };
    let range = |index, writes| Access {
        address: operand(index),
        writes,
        bytes: 0,
        length: Some(operand(2)),
    };
    match instruction.opcode() {
        Some(Opcode::LLVMLoad) => of(operand(0), false, instruction),
        Some(Opcode::LLVMStore) => of(operand(1), true, operand(0)),
        Some(Opcode::LLVMAtomicRMW | Opcode::LLVMAtomicCmpXchg) => of(operand(0), true, operand(1)),
        _ if !instruction.is_call() || instruction.arguments().len() < 3 => Vec::new(),
        _ => {
            let name = instruction.callee_name();
            let name =
                name.strip_prefix("llvm.").and_then(|it| it.split('.').next()).unwrap_or(&name);
            match name.trim_start_matches("__").trim_end_matches("_chk") {
                _ if !operand(0).ty().is_pointer() || !operand(2).ty().is_int() => Vec::new(),
                "memset" => vec![range(0, true)],
                "memcpy" | "memmove" => vec![range(1, false), range(0, true)],
                "memcmp" | "bcmp" => vec![range(0, false), range(1, false)],
                _ => Vec::new(),
            }
        }
    }
}

pub fn base_of(mut address: Value) -> Value {
    while address.is_offset() || address.is(Opcode::LLVMAddrSpaceCast) {
        address = address.operand(0);
    }
    address
}

/// A bit field is stored by loading its word, and keeping the other bits.
fn is_partly_used(load: Value) -> bool {
    let masks = |user: &Value| user.is(Opcode::LLVMAnd) && user.operand(1).is_constant();
    let stores = |user: &Value| user.is_store() && user.operand(1) == load.operand(0);
    let returns = |user: &Value| {
        user.users().iter().any(|next| stores(next) || next.users().iter().any(stores))
    };
    load.users().iter().all(|user| masks(user) && returns(user))
}

fn flags(instruction: Value, later: &[Value]) -> u32 {
    let is_atomic = instruction.is_atomic();
    let writes_back = |next: &Value| next.is_store() && next.operand(1) == instruction.operand(0);
    let updates = instruction.is_load()
        && later
            .iter()
            .take_while(|next| next.block() == instruction.block())
            .take(64)
            .any(writes_back);
    let is_swap = instruction.is(Opcode::LLVMAtomicRMW)
        && instruction.atomic_operation() == AtomicOp::LLVMAtomicRMWBinOpXchg;
    let is_rewrite = is_atomic && !instruction.is_load() && !instruction.is_store() && !is_swap;
    [
        (ATOMIC, is_atomic),
        (UPDATES, updates || is_rewrite),
        (PARTLY_USED, updates && is_partly_used(instruction)),
    ]
    .into_iter()
    .filter(|(_, is_set)| *is_set)
    .map(|(flag, _)| flag)
    .sum()
}

pub struct Rules<'a> {
    /// Whether the object at a base needs no probes.
    pub hides: &'a dyn Fn(Value) -> bool,
    /// Whether an instruction's probe gets [`NEAR_WRITE`].
    pub is_near_write: &'a dyn Fn(Value) -> bool,
    /// Threads then exchange values through volatile memory, and have arrays that are not watched.
    pub is_cuda: bool,
}

/// The size of the thread's own array, if an instruction reaches it by a subscript that varies.
fn own_array_bytes(module: &Module, instruction: Value, access: &Access) -> Option<u64> {
    let (base, mut step) = (base_of(access.address), access.address);
    let is_fixed = |step: Value| step.offset_terms(module).is_some_and(|it| it.0.is_empty());
    while step.is_offset() && is_fixed(step) {
        step = step.operand(0);
    }
    let is_plain = instruction.is_load() || instruction.is_store();
    (is_plain && base.is_alloca() && step.is_offset() && base.ty() == access.address.ty())
        .then(|| Some(base.allocated_type().size() * base.operand(0).as_int()? as u64))?
        .filter(|bytes| *bytes >= access.bytes)
}

/// Reports an access outside an array of `bytes`, and turns it to the first element.
fn guard(
    b: &Builder,
    instruction: Value,
    access: &Access,
    bytes: u64,
    mut probe: Probe,
    subscripts: &[Value],
) {
    let (base, within) = (base_of(access.address), bytes - access.bytes + 1);
    let offset = b.sub(b.to_word(access.address), b.to_word(base));
    probe.flags = OWN_ARRAY;
    let probe = probe.define_with_window(b.module, None, within);
    let fixed = [probe, b.word_as(offset, Type::pointer()), Value::i64(0)];
    probe::access(b, access.writes, fixed, subscripts);
    let is_within = b.below(offset, Value::i64(within as i64));
    instruction.set_operand(access.writes.into(), b.select(is_within, access.address, base));
}

pub fn add_probes(module: &Module, instructions: &[Value], rules: &Rules) {
    let Rules { hides, is_near_write, .. } = rules;
    let mut notes: Vec<(Value, Note)> = Vec::new();
    for (position, instruction) in instructions.iter().copied().enumerate() {
        if instruction.is_terminator() {
            notes.clear();
        }
        let is_name = |note: &Note| {
            matches!(note.kind, Kind::Read | Kind::Write) && !probe::is_in_library(instruction)
        };
        notes.extend(Note::of(instruction).filter(is_name).map(|note| (instruction, note)));
        let all = accesses(instruction);
        for access in &all {
            let base = base_of(access.address);
            let is_constant = base.is_global_variable() && base.is_read_only();
            let own_bytes =
                rules.is_cuda.then(|| own_array_bytes(module, instruction, access)).flatten();
            let is_hidden = is_constant || (hides(base) && own_bytes.is_none());
            if is_hidden || (access.bytes == 0 && access.length.is_none()) {
                continue;
            }
            let mut probe = Probe { bytes: access.bytes, ..Probe::at(instruction) };
            // The note of an access that was optimised away must not pass to another.
            let fits = |(call, note): &&(Value, Note)| {
                let is_part = note.number as u64 == 2 * access.bytes;
                (instruction.is_atomic() || (note.kind == Kind::Write) == access.writes)
                    && (note.number as u64 == access.bytes || is_part || instruction.is_atomic())
                    && probe::location_of(*call).line == probe.location.line
            };
            let note = notes.iter().rev().take(all.len()).find(fits).map(|(_, note)| note);
            let variable = access.address.variable().map(|variable| variable.name);
            let variable = variable.filter(|_| !probe::is_in_library(instruction));
            probe.name = note.map(|note| note.text.as_str()).or(variable.as_deref());
            let b = Builder::before(module, instruction);
            let subscripts = note.map_or(&[][..], |note| &note.values);
            if let Some(bytes) = own_bytes {
                guard(&b, instruction, access, bytes, probe, subscripts);
                continue;
            }
            probe.flags = flags(instruction, &instructions[position..]);
            probe.flags |= if is_near_write(instruction) { NEAR_WRITE } else { 0 };

            let is_volatile =
                (instruction.is_load() || instruction.is_store()) && instruction.is_volatile();
            probe.flags |= if is_volatile && rules.is_cuda { ATOMIC } else { 0 };

            let stored = instruction.is_store().then(|| instruction.operand(0)).filter(|value| {
                (value.ty().is_int() || value.ty().is_float() || value.ty().is_pointer())
                    && value.ty().size() <= 8
            });
            probe.flags |= if stored.is_some() { HAS_VALUE } else { 0 };
            let value = match (access.length, stored) {
                (Some(length), _) => b.resize(length, Type::i64(), false),
                (_, Some(value)) => b.to_word(b.freeze(value)),
                _ => Value::i64(0),
            };
            let address = match access.address.ty() == Type::pointer() {
                true => access.address,
                false => b.cast(Opcode::LLVMAddrSpaceCast, access.address, Type::pointer()),
            };
            probe.access(&b, access.writes, [address, value], subscripts);
        }
        // The halves of a complex number share a note.
        let is_halved =
            |(_, note): &(Value, Note)| all.iter().any(|it| note.number as u64 == 2 * it.bytes);
        if !all.is_empty() && !instruction.is_atomic() && !notes.last().is_some_and(is_halved) {
            notes.clear();
        }
    }
}

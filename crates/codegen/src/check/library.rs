//! Probes for calls of functions whose own accesses the checker may not see.

use super::access::{accesses, base_of};
use super::note::{Kind, Note};
use super::probe::{self, Probe};
use gangway_abi::check::{Event, NOWAIT_QUEUES};
use gangway_abi::entry;
use gangway_llvm::{Builder, Module, Type, Value};
use gangway_middle::library::is_pure;

/// These write none of the program's memory, or none that a directive could name.
const HARMLESS: [&str; 14] = [
    "__cuda",
    "vprintf",
    "__gangway",
    "gangway.",
    "__kmpc_",
    "__cxa_",
    "__assert",
    "_FortranAio",
    "_ZNSo",
    "printf",
    "fprintf",
    "puts",
    "fputs",
    "strlen",
];
const REDUCTIONS: [&str; 8] =
    ["Sum", "Product", "Maxval", "Minval", "Norm2", "Count", "All", "Any"];

/// Whether the runtime provides it, and names its first variable in messages.
pub fn is_runtimes(name: &str) -> bool {
    // A launch's line is that of its configuration, since the call itself is in a stub.
    ["acc_", "omp_target_", "cuda", "__cudaPush"].iter().any(|start| name.starts_with(start))
        && name != "cudaLaunchKernel"
}

/// What a routine of Flang's library does with the arrays that it gets, by argument.
pub fn described_arrays(name: &str) -> &'static [(usize, Event)] {
    use Event::{ReadArray as Reads, RenewArray as Renews, WriteArray as Writes};
    let Some(name) = name.strip_prefix("_FortranA") else { return &[] };
    let starts = |all: &[&str]| all.iter().any(|start| name.starts_with(start));
    match name {
        "ioOutputDescriptor" | "Transpose" => &[(1, Reads)],
        "ioInputDescriptor" => &[(1, Writes)],
        "RandomNumber" | "CopyOutAssign" | "ShallowCopyDirect" => &[(0, Writes)],
        "Assign" | "AssignTemporary" => &[(1, Reads), (0, Writes)],
        "AllocatableDeallocate" | "PointerDeallocate" => &[(0, Renews)],
        _ if starts(&["Allocat"]) => &[],
        _ if starts(&["DotProduct"]) => &[(0, Reads), (1, Reads)],
        _ if starts(&["Matmul"]) => &[(1, Reads), (2, Reads)],
        _ if starts(&["Maxloc", "Minloc"]) => &[(1, Reads)],
        _ if starts(&REDUCTIONS) && !name.contains("Complex") && !name.contains("Character") => {
            if name.ends_with("Dim") {
                &[(1, Reads)]
            } else {
                &[(0, Reads)]
            }
        }
        _ => &[],
    }
}

/// The arguments whose product is the size of the memory that a function returns.
fn allocated(name: &str) -> &'static [usize] {
    match name {
        "malloc" => &[0],
        "calloc" => &[0, 1],
        "realloc" | "aligned_alloc" | "memalign" => &[1],
        _ if name.starts_with("_Znwm") || name.starts_with("_Znam") => &[0],
        _ => &[],
    }
}

fn frees(name: &str) -> bool {
    ["free", "realloc"].contains(&name) || name.starts_with("_ZdlPv") || name.starts_with("_ZdaPv")
}

fn product(b: &Builder, arguments: &[Value], factors: &[usize]) -> Option<Value> {
    factors.iter().try_fold(Value::i64(1), |all, index| {
        let factor = arguments.get(*index).filter(|it| it.ty().is_int())?;
        Some(b.mul(all, b.resize(*factor, Type::i64(), false)))
    })
}

/// Where a call's result is first known.
fn after(call: Value) -> Option<Value> {
    let next = || call.block().successors().first().copied();
    call.next().or_else(|| next().filter(|it| it.predecessors().len() == 1).map(|it| it.start()))
}

/// Whether a call of `libomp`'s may wait for tasks, or order a new one after them.
fn may_join(name: &str) -> bool {
    let words = [
        "wait",
        "barrier",
        "taskgroup",
        "taskloop",
        "fork",
        "deps",
        "serialized",
        "reduce",
        "copyprivate",
    ];
    (name.starts_with("__kmpc_") && words.iter().any(|word| name.contains(word)))
        || (name.starts_with("omp_target_") && name.ends_with("_async"))
}

/// Gives a construct with `nowait` a queue, where it would have had a task.
fn end_at_once(module: &Module, call: Value) -> Option<()> {
    let begin = Some(call.operand(0)).filter(|it| it.callee_name() == entry::BEGIN)?;
    let line = begin.operand(0).initializer()?.operand(2).as_int()?;
    begin.set_operand(2, Value::i64(NOWAIT_QUEUES + line));
    let b = Builder::before(module, call);
    b.call_named(entry::END, Type::void(), &[begin]);

    call.erase();
    Some(())
}

fn add_probe(module: &Module, call: Value, notes: &[Note]) -> Option<()> {
    let (name, arguments) = (call.callee_name(), call.arguments());
    let (b, zero) = (Builder::before(module, call), Value::i64(0));
    let pointer =
        |index: usize| arguments.get(index).copied().filter(|it| it.ty() == Type::pointer());
    let named = |note: Option<usize>| Probe {
        name: note.map(|index| notes[index].text.as_str()),
        ..Probe::at(call)
    };
    if name == "__gangway_end_later" {
        return end_at_once(module, call);
    }
    if may_join(&name) {
        Probe::default().signal(&b, Event::Join);
        Probe::default().signal(&Builder::before(module, after(call)?), Event::Join);
    }
    if is_runtimes(&name) {
        named((!notes.is_empty()).then_some(0)).signal(&b, Event::Call);
        return None;
    }
    for (index, event) in described_arrays(&name) {
        let note = notes.iter().position(|note| note.number == *index as i64);
        named(note).event(&b, *event, pointer(*index)?, zero);
    }
    if frees(&name) {
        Probe::default().event(&b, Event::Free, pointer(0)?, zero);
    }
    if !allocated(&name).is_empty() && call.ty() == Type::pointer() {
        let bytes = product(&b, &arguments, allocated(&name))?;
        Probe::default().event(&Builder::before(module, after(call)?), Event::Renew, call, bytes);
    } else if name == "fwrite" {
        named(None).access(&b, false, [pointer(0)?, product(&b, &arguments, &[1, 2])?], &[]);
    } else if !frees(&name)
        && described_arrays(&name).is_empty()
        && !is_pure(&name)
        && (name.starts_with("_FortranAioInput") || !HARMLESS.iter().any(|it| name.starts_with(it)))
    {
        let is_variable = |address: &Value| {
            let base = base_of(*address);
            !base.is_constant() || (base.is_global_variable() && !base.is_read_only())
        };
        for address in (0..arguments.len()).filter_map(pointer).filter(is_variable) {
            named(None).event(&b, Event::Escape, address, b.to_word(call.called()));
        }
    }
    Some(())
}

pub fn add_probes(module: &Module, instructions: &[Value]) {
    let mut notes = Vec::new();
    for instruction in instructions.iter().copied().filter(|at| at.is_call()) {
        if let Some(note) = Note::of(instruction) {
            notes.extend((note.kind == Kind::Argument).then_some(note));
            continue;
        }
        let is_unseen = match instruction.callee() {
            Some(callee) => {
                (callee.is_declaration() || callee.is_only_a_copy()) && !callee.is_intrinsic()
            }
            None => !instruction.called().is_inline_assembly(),
        };
        if is_unseen && !probe::is_probe(instruction) && accesses(instruction).is_empty() {
            add_probe(module, instruction, &std::mem::take(&mut notes));
        }
    }
}

//! Probes for calls of functions whose own accesses the checker may not see.

use super::access::{accesses, base_of};
use super::note::{Kind, Note};
use super::probe::{self, Probe};
use gangway_abi::check::Event;
use gangway_llvm::{Builder, Module, Type, Value};
use gangway_middle::library::is_pure;

/// These write none of the program's memory, or none that a directive could name.
const HARMLESS: [&str; 15] = [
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
    "fwrite",
];
const REDUCTIONS: [&str; 8] =
    ["Sum", "Product", "Maxval", "Minval", "Norm2", "Count", "All", "Any"];

/// CUDA's routines that fail only by the program's mistake, and those whose third argument is a size.
const REFUSING: [&str; 4] = ["cudaMemcpy", "cudaMemset", "cudaFree", "cudaLaunchKernel"];
const SIZED: [&str; 4] = ["cudaMemcpy", "cudaMemcpyAsync", "cudaMemset", "cudaMemsetAsync"];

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

/// The arguments that `%s` takes in a format, which is argument `format`.
fn strings_of(arguments: &[Value], format: usize) -> Vec<usize> {
    let text = arguments.get(format).and_then(|it| it.as_text()).unwrap_or_default();
    let (mut next, mut strings) = (format, Vec::new());
    for rest in text.replace("%%", "").split('%').skip(1) {
        let end = rest.find(|c: char| c.is_ascii_alphabetic() && !"hlLjzt".contains(c));
        let (options, kind) = rest.split_at(end.unwrap_or(0));
        next += 1 + options.matches('*').count();
        strings.extend((kind.starts_with('s') && options.is_empty()).then_some(next));
    }
    strings
}

/// The arguments whose targets a function reads, each with those whose product is their least size.
pub fn shown(name: &str, arguments: &[Value]) -> Vec<(usize, &'static [usize])> {
    let strings = |format| strings_of(arguments, format).into_iter().map(|it| (it, &[][..]));
    let routine = name.to_ascii_lowercase();
    match routine.trim_end_matches('_') {
        "printf" => strings(0).collect(),
        "fprintf" => strings(1).collect(),
        "puts" | "fputs" | "strlen" => vec![(0, &[])],
        "qsort" | "fwrite" => vec![(0, &[1, 2])],
        "write" => vec![(1, &[2])],
        "mpi_send" | "mpi_isend" | "mpi_ssend" | "mpi_issend" | "mpi_bsend" | "mpi_sendrecv"
        | "mpi_gather" | "mpi_gatherv" | "mpi_allgather" | "mpi_allgatherv" | "mpi_alltoall" => {
            vec![(0, &[1])]
        }
        "mpi_reduce" | "mpi_allreduce" | "mpi_iallreduce" => vec![(0, &[2])],
        // The C++ library's `operator<<`, and `ostream::write`.
        _ if name.starts_with("_ZStls") => vec![(1, &[])],
        _ if name.starts_with("_ZNSo5write") => vec![(1, &[2])],
        _ => Vec::new(),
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
        let factor = match *arguments.get(*index)? {
            // Fortran passes MPI its counts by reference.
            count if count.ty().is_pointer() && super::is_fortran(b.module) => {
                b.load(Type::i32(), count)
            }
            count => Some(count).filter(|it| it.ty().is_int())?,
        };
        Some(b.mul(all, b.resize(factor, Type::i64(), false)))
    })
}

/// Where a call's result is first known.
pub fn after(call: Value) -> Option<Value> {
    let next = || call.block().successors().first().copied();
    call.next().or_else(|| next().filter(|it| it.predecessors().len() == 1).map(|it| it.start()))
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
    let note_of = |index: usize| notes.iter().position(|note| note.number == index as i64);
    let later = || after(call).map(|place| Builder::before(module, place));
    if REFUSING.iter().any(|start| name.starts_with(start)) && call.ty().is_int() {
        let is_sized = SIZED.contains(&name.as_str());
        let bytes = product(&b, &arguments, &[2]).filter(|_| is_sized).unwrap_or(zero);
        if let Some(b) = later() {
            let (bytes, code) = (b.word_as(bytes, Type::pointer()), b.to_word(call));
            Probe { name: Some(&name), ..Probe::default() }.event(&b, Event::Answer, bytes, code);
        }
    }
    if is_runtimes(&name) {
        let first = pointer(0).unwrap_or(Value::null());
        named(note_of(0).or((!notes.is_empty()).then_some(0))).event(&b, Event::Call, first, zero);
        let source = if name.starts_with("cudaMemcpy2D") { 2 } else { 1 };
        let address = pointer(source).filter(|_| name.contains("emcpy"))?;
        named(note_of(source)).event(&b, Event::Call, address, Value::i64(1));
        return None;
    }
    for (index, event) in described_arrays(&name) {
        named(note_of(*index)).event(&b, *event, pointer(*index)?, zero);
    }
    if name.starts_with("_FortranAAllocatableAllocate") || name == "_FortranAPointerAllocate" {
        named(None).event(&later()?, Event::AllocateArray, pointer(0)?, zero);
    }
    let is_own_name = super::is_fortran(module) && !name.starts_with("mpi_");
    for (index, factors) in shown(&name, &arguments).into_iter().filter(|_| !is_own_name) {
        let bytes = if factors.is_empty() {
            Some(Value::i64(-1))
        } else {
            product(&b, &arguments, factors)
        };
        if let Some((address, bytes)) = pointer(index).zip(bytes) {
            named(note_of(index)).event(&b, Event::Show, address, bytes);
        }
    }
    if frees(&name) {
        named(None).event(&b, Event::Free, pointer(0)?, zero);
    }
    if !allocated(&name).is_empty() && call.ty() == Type::pointer() {
        let bytes = product(&b, &arguments, allocated(&name))?;
        named(None).event(&later()?, Event::Allocate, call, bytes);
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
        if probe::descends(instruction) {
            Probe::at(instruction).signal(&Builder::before(module, instruction), Event::Descend);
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

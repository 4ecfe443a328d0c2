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

/// Where a call's result is first known.
pub fn after(call: Value) -> Option<Value> {
    let next = || call.block().successors().first().copied();
    call.next().or_else(|| next().filter(|it| it.predecessors().len() == 1).map(|it| it.start()))
}

/// A call of a function that has no probes, with the notes that name its arguments.
struct Call<'a> {
    at: Value,
    name: String,
    arguments: Vec<Value>,
    notes: Vec<Note>,
    b: Builder<'a>,
}

impl<'a> Call<'a> {
    fn pointer(&self, index: usize) -> Option<Value> {
        self.arguments.get(index).copied().filter(|it| it.ty() == Type::pointer())
    }

    fn probe_of(&self, index: usize) -> Probe<'_> {
        let note = self.notes.iter().find(|note| note.number == index as i64);
        Probe { name: note.map(|note| note.text.as_str()), ..Probe::at(self.at) }
    }

    fn later(&self) -> Option<Builder<'a>> {
        after(self.at).map(|place| Builder::before(self.b.module, place))
    }

    fn product(&self, factors: &[usize]) -> Option<Value> {
        let b = &self.b;
        factors.iter().try_fold(Value::i64(1), |all, index| {
            let factor = match *self.arguments.get(*index)? {
                // Fortran passes MPI its counts by reference.
                count if count.ty().is_pointer() && super::is_fortran(b.module) => {
                    b.load(Type::i32(), count)
                }
                count => Some(count).filter(|it| it.ty().is_int())?,
            };
            Some(b.mul(all, b.resize(factor, Type::i64(), false)))
        })
    }

    fn probe_refusal(&self) -> Option<()> {
        let is_sized = SIZED.contains(&self.name.as_str());
        let bytes = is_sized.then(|| self.product(&[2])).flatten().unwrap_or(Value::i64(0));
        let (b, probe) = (self.later()?, Probe { name: Some(&self.name), ..Probe::default() });
        probe.event(&b, Event::Answer, b.word_as(bytes, Type::pointer()), b.to_word(self.at));
        Some(())
    }

    fn probe_routine(&self) {
        let mut first = self.probe_of(0);
        first.name = first.name.or(self.notes.first().map(|note| note.text.as_str()));
        first.event(&self.b, Event::Call, self.pointer(0).unwrap_or(Value::null()), Value::i64(0));
        let source = if self.name.starts_with("cudaMemcpy2D") { 2 } else { 1 };
        if let Some(address) = self.pointer(source).filter(|_| self.name.contains("emcpy")) {
            self.probe_of(source).event(&self.b, Event::Call, address, Value::i64(1));
        }
    }

    fn probe_known_accesses(&self) {
        for (index, event) in described_arrays(&self.name) {
            if let Some(descriptor) = self.pointer(*index) {
                self.probe_of(*index).event(&self.b, *event, descriptor, Value::i64(0));
            }
        }
        // A Fortran procedure may share its name with a function of C's.
        if super::is_fortran(self.b.module) && !self.name.starts_with("mpi_") {
            return;
        }
        for (index, factors) in shown(&self.name, &self.arguments) {
            let bytes =
                if factors.is_empty() { Some(Value::i64(-1)) } else { self.product(factors) };
            if let Some((address, bytes)) = self.pointer(index).zip(bytes) {
                self.probe_of(index).event(&self.b, Event::Show, address, bytes);
            }
        }
    }

    fn probe_heap(&self) -> Option<()> {
        let (name, probe, zero) = (&self.name, Probe::at(self.at), Value::i64(0));
        if name.starts_with("_FortranAAllocatableAllocate") || name == "_FortranAPointerAllocate" {
            probe.event(&self.later()?, Event::AllocateArray, self.pointer(0)?, zero);
        }
        if frees(name) {
            probe.event(&self.b, Event::Free, self.pointer(0)?, zero);
        }
        if self.allocates() {
            let bytes = self.product(allocated(name))?;
            probe.event(&self.later()?, Event::Allocate, self.at, bytes);
        }
        Some(())
    }

    fn allocates(&self) -> bool {
        !allocated(&self.name).is_empty() && self.at.ty() == Type::pointer()
    }

    fn may_write_unseen(&self) -> bool {
        let name = &self.name;
        let is_harmless =
            HARMLESS.iter().any(|it| name.starts_with(it)) && !name.starts_with("_FortranAioInput");
        let is_known = self.allocates() || frees(name) || !described_arrays(name).is_empty();
        !is_harmless && !is_known && !is_pure(name)
    }

    fn probe_escapes(&self) {
        let is_variable = |address: &Value| {
            let base = base_of(*address);
            !base.is_constant() || (base.is_global_variable() && !base.is_read_only())
        };
        let pointers = (0..self.arguments.len()).filter_map(|index| self.pointer(index));
        for address in pointers.filter(is_variable) {
            let function = self.b.to_word(self.at.called());
            Probe::at(self.at).event(&self.b, Event::Escape, address, function);
        }
    }
}

fn add_probe(module: &Module, at: Value, notes: Vec<Note>) {
    let b = Builder::before(module, at);
    let call = Call { at, name: at.callee_name(), arguments: at.arguments(), notes, b };
    if REFUSING.iter().any(|start| call.name.starts_with(start)) && at.ty().is_int() {
        call.probe_refusal();
    }
    if is_runtimes(&call.name) {
        return call.probe_routine();
    }
    call.probe_known_accesses();
    call.probe_heap();
    if call.may_write_unseen() {
        call.probe_escapes();
    }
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
            add_probe(module, instruction, std::mem::take(&mut notes));
        }
    }
}

//! The form of a kernel that runs a whole block, as loops over its threads.
//!
//! The kernel is cut at [`points`]: its barriers and warp functions, and the iterations of loops in
//! [`lockstep`]. From each point a loop takes every thread to its next one ([`regions`]), and LLVM
//! vectorises that loop. The block's storage holds what threads [`carry`] from one to the next.

mod carry;
mod lockstep;
mod order;
mod points;
mod regions;
mod uniform;

use super::{executed, ids, thread};
use crate::cuda::device::users_location;
use gangway_abi::cuda::{ALIGNMENT, MOST_THREADS, Parameter};
use gangway_llvm::{AtomicOp, Block, Builder, Function, Linkage, Module, Opcode, Type, Value};
use points::{Kind, Mailboxes, Point};

/// A little more than a block's threads, so that arrays do not fall on the same lines of the cache.
const THREAD_SLOTS: u64 = MOST_THREADS as u64 + 16;
/// Local arrays up to this size are kept for every thread, so that threads can share a vector.
const SMALL_LOCALS: u64 = 256;
const LARGEST_LOCALS: u64 = 64 << 10;

pub struct Made {
    /// A [`gangway_abi::cuda::BlockEntry`].
    pub entry: Function,
    pub storage_bytes: u64,
    pub has_warp_functions: bool,
    /// For `-Minfo`.
    pub description: String,
}

/// Hands out parts of the memory that the runtime gives a block.
struct Storage<'a> {
    module: &'a Module,
    function: Function,
    bytes: u64,
}

impl Storage<'_> {
    fn take(&mut self, bytes: u64) -> Value {
        let offset = self.bytes;
        self.bytes += bytes.next_multiple_of(64);
        let b = Builder::before(self.module, self.function.entry().terminator());
        b.field(self.function.parameters()[2], offset as usize)
    }
}

fn local_bytes(local: Value) -> u64 {
    local.allocated_type().size().next_multiple_of(local.alignment().into())
}

/// Why a kernel has no such form.
fn refusal(module: &Module, kernel: Function) -> Option<String> {
    let all = executed(module, kernel);
    let (own, uniformity) = (kernel.instructions(), uniform::Uniformity::of(kernel));
    let locals: u64 = own.iter().filter(|at| at.is_alloca()).map(|local| local_bytes(*local)).sum();
    let meets = own.iter().any(|at| ids::meets_others(*at));
    let reason = |at: Value| match at {
        _ if at.block().function() != kernel => ids::is_primitive(&at.callee_name())
            .then_some("a recursive or indirect call needs the thread"),
        _ if at.callee() == Some(kernel) => Some("it calls itself"),
        _ if ids::is_question(at) && !at.operand(0).is_constant() => {
            Some("it chooses among its ids as it runs")
        }
        _ if at.is_alloca()
            && (at.block() != kernel.entry()
                || at.operand(0).as_int() != Some(1)
                || at.alignment() > 64) =>
        {
            Some("a local variable has a run-time size or a large alignment")
        }
        _ if meets && locals > LARGEST_LOCALS && ids::meets_others(at) => {
            Some("its local arrays are large")
        }
        _ => points::refusal(at, &uniformity),
    };
    all.into_iter()
        .find_map(|at| Some(format!("{} (line {})", reason(at)?, users_location(at).line)))
}

/// A function of the entry's type that runs one thread, and the block where that thread starts.
/// Before that block it reads the arguments.
fn one_thread(module: &Module, kernel: Function, parameters: &[Parameter]) -> Block {
    let ty = Type::function(Type::void(), &[Type::pointer(); 3]);
    let function = module.add_function(&format!("{}.block", kernel.name()), ty, Linkage::Internal);
    function.add_attributes(&["nounwind"]);
    function.set_property("target-cpu", "x86-64-v3");
    function.set_property("tune-cpu", "generic");
    let packed_bytes = parameters.last().map_or(0, |last| last.offset + last.bytes);
    function.set_parameter_number(0, "dereferenceable", packed_bytes.max(1).into());
    function.set_parameter_number(0, "align", ALIGNMENT);
    for (index, promise) in [(0, "noalias"), (0, "readonly"), (1, "noalias"), (1, "readonly")] {
        function.add_parameter_attribute(index, promise);
    }
    let b = Builder::at_end(module, function.append_block("entry"));
    let call = thread::call(&b, kernel, parameters, function.parameters()[0]);
    b.finish();
    let start = call.split_before();
    assert!(call.inline(), "a kernel can be inlined");
    function.drop_debug_variables();
    for instruction in function.instructions() {
        // These promises are about one thread, and about one run of what is about to be cut up.
        let name = instruction.callee_name();
        if name.starts_with("llvm.lifetime") || name == "llvm.experimental.noalias.scope.decl" {
            instruction.erase();
        } else {
            ["noalias", "alias.scope"].iter().for_each(|kind| instruction.drop_metadata(kind));
        }
    }
    start
}

/// Gives each thread its own local arrays.
fn spread_locals(locals: &[Value], start: Block, storage: &mut Storage) {
    for local in locals {
        let (b, bytes) = (Builder::before(storage.module, start.start()), local_bytes(*local));
        let thread = b.resize(ids::id(&b, ids::THREAD_NUMBER), Type::i64(), true);
        let all = storage.take(bytes * u64::from(MOST_THREADS));
        local.replace_and_erase(b.offset(all, b.mul(thread, Value::i64(bytes as i64))));
    }
}

/// A block runs on one core, so its shared memory needs no atomics, and nothing volatile.
/// Returns the accesses that were atomic.
fn drop_shared_atomics(module: &Module, function: Function) -> Vec<Value> {
    for access in function.instructions().into_iter().filter(|at| at.is_load() || at.is_store()) {
        if ids::is_shared_memory(access.operand(access.is_store().into()).underlying_object()) {
            access.set_not_volatile();
        }
    }
    let mut accesses = Vec::new();
    for update in function.instructions().into_iter().filter(|at| at.is(Opcode::LLVMAtomicRMW)) {
        let (b, address) = (Builder::before(module, update), update.operand(0));
        let operation = match update.atomic_operation() {
            _ if !ids::is_shared_memory(address.underlying_object()) => continue,
            AtomicOp::LLVMAtomicRMWBinOpAdd => Opcode::LLVMAdd,
            AtomicOp::LLVMAtomicRMWBinOpSub => Opcode::LLVMSub,
            AtomicOp::LLVMAtomicRMWBinOpFAdd => Opcode::LLVMFAdd,
            _ => continue,
        };
        let old = b.load(update.ty(), address);
        accesses.extend([old, b.store(b.binary(operation, old, update.operand(1)), address)]);
        update.replace_and_erase(old);
    }
    accesses
}

/// Says that the code under an `if` is usually run. LLVM would take it to be skipped half the time,
/// and find scalar code cheaper.
fn expect_work(function: Function) {
    for (block, join) in function.post_dominators() {
        let skips = block.successors().iter().position(|side| *side == join);
        if let (Some(_), Some(skips)) = (block.condition(), skips) {
            block.terminator().expect_side(1 - skips);
        }
    }
}

fn describe(points: &[Point], loops: &[u32]) -> String {
    let count = |kinds: [Kind; 2], noun: &str| match points
        .iter()
        .filter(|it| kinds.contains(&it.kind))
        .count()
    {
        0 => None,
        1 => Some(format!("1 {noun}")),
        count => Some(format!("{count} {noun}s")),
    };
    let stops = [
        count([Kind::Barrier, Kind::Count], "barrier"),
        count([Kind::Shuffle, Kind::Ballot], "warp function"),
    ];
    let mut text = match stops.into_iter().flatten().collect::<Vec<_>>().join(" and ") {
        stops if stops.is_empty() => "a block's threads are a vector loop".to_owned(),
        stops => format!("a block's threads are vector loops around {stops}"),
    };
    for line in loops {
        text += &format!(", in step through the loop at line {line}");
    }
    text
}

fn make(
    module: &Module,
    kernel: Function,
    parameters: &[Parameter],
    has_lockstep: bool,
) -> Option<Made> {
    let start = one_thread(module, kernel, parameters);
    let function = start.function();
    let mut storage = Storage { module, function, bytes: 0 };
    let locals: Vec<_> = function.instructions().into_iter().filter(|at| at.is_alloca()).collect();
    // Threads that never meet can use the same large arrays in turn.
    let takes_turns = locals.iter().map(|local| local_bytes(*local)).sum::<u64>() > SMALL_LOCALS
        && !function.instructions().into_iter().any(ids::meets_others);
    let mut loops = Vec::new();
    if !takes_turns {
        spread_locals(&locals, start, &mut storage);
    }
    if !takes_turns && has_lockstep {
        function.run_passes("loop-simplify,lcssa");
        loops = lockstep::choose(module, function);
    }
    let lines: Vec<_> = loops.iter().map(|found| found.line).collect();
    function.strip_debug_info();
    expect_work(function);
    let (mut ordered, boxes) =
        (drop_shared_atomics(module, function), Mailboxes::new(&mut storage));
    let (points, uniformity) = points::split(module, start, &loops, &boxes, &mut ordered);
    if points.len() > regions::RETURNED {
        function.delete();
        return None;
    }
    if takes_turns {
        ordered.extend(function.instructions());
    }
    let b = Builder::before(module, function.entry().terminator());
    let block_ids = function.parameters()[1];
    for question in function
        .instructions()
        .into_iter()
        .filter(|at| ids::is_question(*at) && !ids::differs_by_thread(*at))
    {
        let answer = if ids::asked(question) == Some(ids::DEVICE) {
            Value::i32(0)
        } else {
            ids::answer(&b, block_ids, question)
        };
        question.replace_and_erase(answer);
    }
    let size = [0, 1, 2].map(|axis| {
        // Says that it is from 1 to 1024.
        let less = b.sub(ids::read(&b, block_ids, ids::BLOCK_SIZE + axis), Value::i32(1));
        b.add(b.and(less, Value::i32(i64::from(MOST_THREADS) - 1)), Value::i32(1))
    });
    let carried = carry::across(module, &points, &uniformity, &mut storage);
    let states = storage.take(4 * THREAD_SLOTS);
    function.entry().terminator().erase();
    let (b, ordered) = (Builder::at_end(module, function.entry()), ordered.into_iter().collect());
    regions::Emitter {
        b: &b,
        points: &points,
        carried: &carried,
        boxes: &boxes,
        ordered: &ordered,
        size,
        states,
    }
    .emit();
    function.remove_unreachable_blocks();
    Some(Made {
        entry: function,
        storage_bytes: storage.bytes,
        has_warp_functions: points.iter().any(|it| matches!(it.kind, Kind::Shuffle | Kind::Ballot)),
        description: describe(&points, &lines),
    })
}

/// The error says why the kernel has no such form.
pub fn entry(module: &Module, kernel: Function, parameters: &[Parameter]) -> Result<Made, String> {
    if let Some(reason) = refusal(module, kernel) {
        return Err(reason);
    }
    let made =
        make(module, kernel, parameters, true).or_else(|| make(module, kernel, parameters, false));
    let made = made.ok_or("it has very many barriers and warp functions")?;
    Ok(made)
}

//! Memory that each gang, team or thread has its own of, and merging it back for reductions.

use super::{Copier, Kernel};
use crate::schedule::Schedule;
use crate::segment::Segment;
use gangway_directives::unit::Operator;
use gangway_llvm::{AtomicOp, Builder, Opcode, Type, Value};
use gangway_middle::analysis::Analysis;
use gangway_middle::reduction::{ArrayReduction, Part};
use indexmap::IndexSet;

/// Larger variables live in memory that the runtime provides, and not on a thread's stack.
const MOST_STACK_BYTES: u64 = 16 << 10;

/// A local variable, or a copy of an array that is reduced.
#[derive(Clone)]
pub struct Private {
    /// The `alloca`, or the reduction's hint.
    pub value: Value,
    pub count: Value,
    /// The segment's own instructions that `count` follows from, in order.
    pub steps: Vec<Value>,
    element_bytes: u64,
    /// `None` if the runtime provides it.
    pub fixed_bytes: Option<u64>,
    /// The threads of a team share it.
    pub is_teams: bool,
}

fn add_steps(segment: &Segment, value: Value, steps: &mut IndexSet<Value>) {
    if segment.instructions.contains(&value) && !steps.contains(&value) {
        value
            .operands()
            .into_iter()
            .filter(|_| !value.is_phi())
            .for_each(|operand| add_steps(segment, operand, steps));
        steps.insert(value);
    }
}

impl Private {
    /// Whether the size can be computed before the kernel starts.
    pub fn is_sized_ahead(&self) -> bool {
        self.steps.iter().all(|step| !step.is_phi() && !step.may_read() && !step.may_write())
    }

    fn new(
        segment: &Segment,
        value: Value,
        count: Value,
        element_bytes: u64,
        is_teams: bool,
    ) -> Self {
        let bytes = count.as_int().map(|count| count as u64 * element_bytes);
        let mut steps = IndexSet::new();
        add_steps(segment, count, &mut steps);
        Self {
            value,
            count,
            steps: steps.into_iter().collect(),
            element_bytes,
            fixed_bytes: bytes.filter(|bytes| *bytes <= MOST_STACK_BYTES),
            is_teams,
        }
    }

    /// A multiple of 64.
    fn bytes(&self, copier: &Copier) -> Value {
        let b = copier.b;
        self.steps.iter().for_each(|step| _ = copier.plain(*step));
        let count = b.max(b.resize(copier.get(self.count), Type::i64(), false), Value::i64(0));
        b.and(
            b.add(b.mul(count, Value::i64(self.element_bytes as i64)), Value::i64(63)),
            Value::i64(-64),
        )
    }
}

/// A kernel's private memory. `teams` says whether the schedule's inner bands are split.
pub fn privates(
    analysis: &Analysis,
    segment: &Segment,
    schedule: Option<&Schedule>,
    teams: bool,
) -> Vec<Private> {
    let locals =
        analysis.function.instructions().into_iter().filter(|at| segment.owns(analysis, *at));
    let is_in_split_band = |local: Value| {
        let mut bands = schedule.iter().flat_map(|schedule| &schedule.inner);
        bands.any(|band| {
            analysis.scopes[&local]
                .is_some_and(|scope| analysis.tree.encloses(band.loops[0], scope))
        })
    };
    let local = |value: Value| {
        Private::new(
            segment,
            value,
            value.operand(0),
            value.allocated_type().size(),
            teams && !is_in_split_band(value),
        )
    };
    let copy = |(hint, array): &(Value, ArrayReduction)| {
        Private::new(segment, *hint, hint.operand(1), array.element_bytes, false)
    };
    locals
        .map(local)
        .chain(schedule.iter().flat_map(|schedule| &schedule.band.parallel.arrays).map(copy))
        .collect()
}

/// The bytes that each team, or else each thread, needs from the runtime.
pub fn provided_bytes(copier: &Copier, privates: &[Private], is_teams: bool) -> Value {
    let provided = privates.iter().filter(|it| it.is_teams == is_teams && it.fixed_bytes.is_none());
    provided.fold(Value::i64(0), |sum, private| copier.b.add(sum, private.bytes(copier)))
}

/// Gives each private its address. `fixed` places one of a constant size, and the others lie one
/// after another from `provided`.
pub fn place(
    copier: &Copier,
    privates: &[Private],
    mut provided: Value,
    fixed: impl Fn(u64) -> Value,
) {
    for private in privates {
        match private.fixed_bytes {
            Some(bytes) => copier.set(private.value, fixed(bytes)),
            None => {
                copier.set(private.value, provided);
                provided = copier.b.offset(provided, private.bytes(copier));
            }
        }
    }
}

pub fn on_stack(b: &Builder, bytes: u64) -> Value {
    b.local(Type::bytes(bytes)).aligned(if bytes >= 32 { 32 } else { 16 })
}

/// Copies an access to an array that has been placed as for one iteration, from `origin` on. In truth
/// its elements lie `width` times as far apart, from `first` on.
pub fn interleave(copier: &Copier, access: Value, origin: Value, width: Value, first: Value) {
    let (new, position) = (copier.plain(access), usize::from(access.is_store()));
    let b = Builder::before(copier.b.module, new);
    let offset = b.sub(b.to_word(new.operand(position)), b.to_word(origin));
    new.set_operand(position, b.offset(first, b.mul(offset, width)));
    new.aligned(if new.is_store() { new.operand(0) } else { new }.ty().alignment());
}

fn for_each_part(
    copier: &Copier,
    hint: Value,
    array: &ArrayReduction,
    work: impl Fn(&Part, Value),
) {
    let b = copier.b;
    b.count([Value::i64(0), copier.get(hint.operand(1)), Value::i64(1)], &[], |element, _| {
        let start = b.mul(element, Value::i64(array.element_bytes as i64));
        array
            .parts
            .iter()
            .for_each(|part| work(part, b.add(start, Value::i64(part.offset as i64))));
        Vec::new()
    });
}

/// Fills the thread's copies of reduced arrays, and makes the addresses in them lead there.
pub fn start_arrays(kernel: &Kernel, copier: &Copier, schedule: &Schedule) {
    let (b, arrays) = (copier.b, &schedule.band.parallel.arrays);
    for (hint, array) in arrays {
        for_each_part(copier, *hint, array, |part, offset| {
            b.store(part.combiner.identity(b, part.ty()), b.offset(copier.get(*hint), offset));
        });
    }
    if !arrays.is_empty() {
        kernel.recompute(copier, |value| {
            value.ty().is_pointer() && arrays.iter().all(|(hint, _)| *hint != value)
        });
    }
}

fn merge_atomically(b: &Builder, part: &Part, address: Value, value: Value) {
    if part.combiner.operator == Operator::Add {
        let operation = if part.is_real {
            AtomicOp::LLVMAtomicRMWBinOpFAdd
        } else {
            AtomicOp::LLVMAtomicRMWBinOpAdd
        };
        b.atomic(operation, address, value);
        return;
    }
    let bits = Type::int(part.ty().bits());
    let [attempt, done] = ["attempt", "merged"].map(|name| b.new_block(name));
    b.jump(attempt);
    b.go_to(attempt);
    let old = b.load(bits, address).relaxed();
    let new = part.combiner.combine(b, b.cast(Opcode::LLVMBitCast, old, part.ty()), value);
    let (_, succeeded) = b.compare_exchange(address, old, b.cast(Opcode::LLVMBitCast, new, bits));
    b.branch(succeeded, done, attempt);
    b.go_to(done);
}

pub fn merge_arrays(copier: &Copier, schedule: &Schedule) {
    let b = copier.b;
    for (hint, array) in &schedule.band.parallel.arrays {
        for_each_part(copier, *hint, array, |part, offset| {
            let value = b.load(part.ty(), b.offset(copier.get(*hint), offset));
            let counts =
                b.unequal(b.to_word(value), b.to_word(part.combiner.identity(b, part.ty())));
            b.when(counts, || {
                merge_atomically(b, part, b.offset(copier.get(hint.operand(0)), offset), value)
            });
        });
    }
}

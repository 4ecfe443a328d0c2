//! Kernels for CPU threads. Each gang takes a contiguous share of a band, and LLVM vectorises it.

mod extremes;
mod libm;
mod share;
mod sparse;
mod strips;

use crate::Options;
use crate::emit::accumulate::{load_state, state_at, store_state};
use crate::emit::private::{self, Private};
use crate::emit::product::FromProduct;
use crate::emit::tile::Tiler;
use crate::emit::{self, Copier, Kernel, Tallies};
use crate::schedule::{Jam, Schedule};
use crate::segment::Segment;
use extremes::InInnerLoops;
use gangway_abi::PARTIALS_OFFSET;
use gangway_llvm::{AtomicOp, Builder, Function, Module, Type, Value};
use gangway_middle::analysis::Analysis;
use share::Form;
use sparse::ByLength;
use strips::Room;

/// Strips interleave their iterations' arrays, in memory that the runtime provides.
fn privates(analysis: &Analysis, segment: &Segment, schedule: Option<&Schedule>) -> Vec<Private> {
    let mut all = private::privates(analysis, segment, schedule, false);
    if schedule.is_some_and(|schedule| schedule.strips.is_some()) {
        all.iter_mut().for_each(|private| private.fixed_bytes = None);
    }
    all
}

/// What each gang needs from the runtime, tallies aside.
pub fn private_bytes(copier: &Copier, segment: &Segment, schedule: Option<&Schedule>) -> Value {
    let each =
        private::provided_bytes(copier, &privates(copier.analysis, segment, schedule), false);
    let strips = schedule.and_then(|schedule| schedule.strips.as_ref());
    strips.map_or(each, |strips| strips::gangs_bytes(copier, strips, each))
}

/// Whether a nest computes so much for each access that the widest vectors pay.
fn is_arithmetic_bound(analysis: &Analysis, schedule: &Schedule) -> bool {
    let root = schedule.band.loops[0];
    let operations = analysis
        .tree
        .instructions(root)
        .into_iter()
        .filter(|at| at.ty().is_float() && !at.is_load() && !at.is_phi());
    let operations: usize =
        operations.map(|at| if libm::has_vector_forms(at) { 20 } else { 1 }).sum();
    let accesses = analysis.accesses_in(root).count();
    let vectorises = accesses == 0 || !schedule.unaliased.is_empty();
    // A lockstep tile is slow to compile, and already keeps the narrower units busy.
    vectorises
        && (!schedule.cpu_jam.has_loops || schedule.strips.is_some())
        && operations > 2 * accesses
}

/// The entries for each instruction set that gains from one; see [`gangway_abi::Kernel::cpu`].
/// The baseline's is small and quick to compile, and the only one unless `is_tuned`.
pub fn entries(
    module: &Module,
    name: &str,
    analysis: &Analysis,
    segment: &Segment,
    schedule: Option<&Schedule>,
    is_tuned: bool,
    options: &Options,
) -> Vec<Function> {
    let lines = options.debug_info;
    let (baseline, slots) = kernel(module, name, analysis, segment, schedule, false, lines);
    let mut forms = vec![(baseline, "x86-64")];
    if is_tuned && (segment.root.is_some() || segment.is_whole_region) {
        let (tuned, _) = kernel(module, name, analysis, segment, schedule, true, lines);
        forms.push((tuned, "x86-64-v3"));
        let offer = |form, bits| {
            if options.fast_math {
                libm::offer_vector_forms(module, form, bits);
            }
        };
        offer(tuned, 256);
        if schedule.is_some_and(|schedule| is_arithmetic_bound(analysis, schedule)) {
            let widest = tuned.duplicate();
            widest.set_property("prefer-vector-width", "512");
            widest.set_property("min-legal-vector-width", "512");
            offer(widest, 512);
            forms.push((widest, "x86-64-v4"));
        }
    }
    baseline.add_attributes(&["optsize", "minsize"]);
    let finish = |(function, level): (Function, &str)| {
        let entry = emit::array_entry(module, function, slots);
        for part in [function, entry] {
            part.set_property("target-cpu", level);
            part.set_property("tune-cpu", "generic");
        }
        entry
    };
    forms.into_iter().map(finish).collect()
}

/// The function, and how many of its parameters are the launch's arguments.
fn kernel(
    module: &Module,
    name: &str,
    analysis: &Analysis,
    segment: &Segment,
    schedule: Option<&Schedule>,
    is_tuned: bool,
    lines: bool,
) -> (Function, usize) {
    let unaliased = schedule.map_or(&[][..], |schedule| &schedule.unaliased);
    let kernel = Kernel::new(
        module,
        &format!("{name}.cpu"),
        analysis,
        segment,
        unaliased,
        &[Type::i64(); 2],
    );
    let b = Builder::at_end(module, kernel.function.entry());
    let copier = Copier::new(&b, analysis);
    kernel.prologue(&copier);
    let (privates, provided) =
        (privates(analysis, segment, schedule), private_bytes(&copier, segment, schedule));
    let each = kernel.tally_bytes().into_iter().fold(provided, |sum, bytes| b.add(sum, bytes));
    let own = b.offset(kernel.private_memory(), b.mul(kernel.more(0), each));
    private::place(&copier, &privates, own, |bytes| private::on_stack(&b, bytes));
    match schedule {
        Some(schedule) => {
            let form = match &schedule.strips {
                _ if !is_tuned => Form::Jammed(Jam::default()),
                Some(strips) => Form::Strips(Room::new(&copier, strips, &privates, own)),
                None => Form::Jammed(schedule.cpu_jam.clone()),
            };
            parallel(&kernel, &copier, schedule, &form, is_tuned, b.offset(own, provided))
        }
        None => kernel.sequential(&copier),
    }
    kernel.settle_lines(lines);
    // Inlined into its entry, the kernel would keep less of what its parameters promise.
    kernel.function.add_attributes(&["noinline"]);
    (kernel.function, kernel.slots)
}

/// The gang's tallies lie one after another from `free`.
fn parallel(
    kernel: &Kernel,
    copier: &Copier,
    schedule: &Schedule,
    form: &Form,
    is_tuned: bool,
    mut free: Value,
) {
    let (b, gang, gangs) = (copier.b, kernel.more(0), kernel.more(1));
    let everything = [Value::i64(0), Value::i64(1)];
    private::start_arrays(kernel, copier, schedule);
    let place = |(tally, bytes)| {
        let next = b.offset(free, bytes);
        (tally, std::mem::replace(&mut free, next), bytes)
    };
    let sums = schedule.tallies.iter().zip(kernel.tally_bytes()).map(place).collect();
    let tallies = Tallies { sums, is_shared: false };
    tallies.clear(b, everything);
    let rules = FromProduct { schedule, sums: kernel.private_memory(), rules: &tallies };
    let if_tuned = |bands| if is_tuned { bands } else { Vec::new() };
    let bands = if_tuned(schedule.innermost_bands(copier.analysis));
    let rules = InInnerLoops { bands: &bands, rules: &rules };
    let rows = if_tuned(schedule.sparse_rows(copier.analysis));
    let rules = ByLength { rows: &rows, rules: &rules };
    let tiler = Tiler { copier, band: &schedule.band, rules: &rules };
    let state = share::run(&tiler, form, gang, gangs);
    tallies.merge(copier, everything);
    private::merge_arrays(copier, schedule);

    // The gang that finishes last adds up all the partial results, in the gangs' order.
    if !state.is_empty() {
        let (counter, partials) =
            (kernel.scratch(), b.field(kernel.scratch(), PARTIALS_OFFSET as usize));
        store_state(b, &state, state_at(b, partials, gang, &state));
        b.fence();
        let earlier = b.atomic(AtomicOp::LLVMAtomicRMWBinOpAdd, counter, Value::i32(1));
        b.when(b.equal(b.add(b.resize(earlier, Type::i64(), false), Value::i64(1)), gangs), || {
            b.fence();
            b.store(Value::i32(0), counter);
            let accumulators = tiler.accumulators();
            let total = b.count(
                [Value::i64(0), gangs, Value::i64(1)],
                &accumulators.identity(),
                |other, total| {
                    accumulators.combine(
                        &total,
                        &load_state(b, &state, state_at(b, partials, other, &state)),
                    )
                },
            );
            accumulators.conclude(&total);
            kernel.epilogue(copier);
        });
    }
    b.finish();
}

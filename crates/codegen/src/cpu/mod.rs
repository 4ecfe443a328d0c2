//! Kernels for CPU threads. Each gang takes a contiguous share of a band, and LLVM vectorises it.

mod libm;
mod sparse;
mod strips;

use crate::Options;
use crate::emit::accumulate::{load_state, state_at, store_state};
use crate::emit::private::{self, Private};
use crate::emit::product::FromProduct;
use crate::emit::tile::{NO_UNROLLING, Point, Tiler};
use crate::emit::{self, Copier, Kernel, Tallies};
use crate::schedule::{Band, Jam, Schedule};
use crate::segment::Segment;
use gangway_abi::PARTIALS_OFFSET;
use gangway_llvm::{AtomicOp, Builder, Function, Module, Type, Value};
use gangway_middle::analysis::Analysis;
use sparse::ByLength;
use strips::Room;

/// How a gang runs a row of a band.
enum Form<'a> {
    Jammed(Jam),
    Strips(Room<'a>),
}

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
            let sparse_rows = if is_tuned { schedule.sparse_rows(analysis) } else { Vec::new() };
            parallel(&kernel, &copier, schedule, &form, &sparse_rows, b.offset(own, provided))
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
    sparse_rows: &[Band],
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
    let rules = ByLength { rows: sparse_rows, rules: &rules };
    let tiler = Tiler { copier, band: &schedule.band, rules: &rules };
    let state = share(&tiler, form, gang, gangs);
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

/// Runs a gang's share of the band: some whole rows, or some columns of every row if rows are few.
fn share(tiler: &Tiler, form: &Form, gang: Value, gangs: Value) -> Vec<Value> {
    let jam = if let Form::Jammed(jam) = form { jam } else { &Jam::default() };
    let (b, order) = (tiler.copier.b, &tiler.band.order);
    let (column, outer) = (order[0], &order[1..]);
    let one = Value::i64(1);
    let groups = |position: usize| {
        let factor = Value::i64(jam.factor(position).into());
        b.udiv(b.add(tiler.trip(position), b.sub(factor, one)), factor)
    };
    let part = |count: Value, number: Value| b.udiv(b.mul(count, number), gangs);
    let own = |count: Value| [part(count, gang), part(count, b.add(gang, one))];
    let rows =
        outer.iter().map(|position| groups(*position)).fold(one, |all, more| b.mul(all, more));
    let is_short = tiler.trip(column).as_int().is_some_and(|trip| trip <= 64);
    let splits_rows = match outer {
        [] => Value::bool(false),
        _ if is_short => Value::bool(true),
        _ => b.not(b.below(rows, b.min(b.mul(gangs, Value::i64(4)), tiler.trip(column)))),
    };
    let pick = |yes: [Value; 2], no: [Value; 2]| {
        [0, 1].map(|end| b.select(splits_rows, yes[end], no[end]))
    };
    let [first_row, end_row] = pick(own(rows), [Value::i64(0), rows]);
    let width = Value::i64(jam.factor(column).into());
    let columns = own(groups(column)).map(|group| b.min(b.mul(group, width), tiler.trip(column)));
    let columns = pick([Value::i64(0), tiler.trip(column)], columns);

    b.count([first_row, end_row, one], &tiler.accumulators().identity(), |mut row, state| {
        let mut point = tiler.origin();
        for (rank, position) in outer.iter().enumerate() {
            let group = if rank + 1 == outer.len() { row } else { b.urem(row, groups(*position)) };
            point.numbers[*position] = b.mul(group, Value::i64(jam.factor(*position).into()));
            row = b.udiv(row, groups(*position));
        }
        if let Form::Strips(room) = form {
            return strips::run(tiler, room, &point, columns, &state);
        } else if jam.lanes() == 1 {
            return one_row(tiler, &point, columns, &state);
        } else if jam.is_of_rows(tiler.band) {
            return several_rows(tiler, jam, &point, columns, &state);
        }
        let ends: Vec<_> = jam
            .factors
            .iter()
            .map(|(at, _)| if *at == column { columns[1] } else { tiler.trip(*at) })
            .collect();
        b.count([columns[0], columns[1], width], &state, |number, state| {
            tiler.clipped(
                &tiler.moved(&point, &[column], number),
                jam,
                &vec![one; ends.len()],
                &ends,
                &state,
            )
        })
    })
}

fn one_row(tiler: &Tiler, row: &Point, columns: [Value; 2], state: &[Value]) -> Vec<Value> {
    along_row(tiler, row, columns, None, state, |point, state| tiler.one(point, state))
}

/// A jam's rows in one loop, or one by one if too few are left.
fn several_rows(
    tiler: &Tiler,
    jam: &Jam,
    first: &Point,
    columns: [Value; 2],
    state: &[Value],
) -> Vec<Value> {
    let (b, one, (position, factor)) = (tiler.copier.b, Value::i64(1), jam.factors[0]);
    let (start, end) = (first.numbers[position], tiler.trip(position));
    let together = || {
        along_row(tiler, first, columns, None, state, |point, state| {
            tiler.together(point, jam, &[one], state)
        })
    };
    let one_by_one = || {
        b.count_with(NO_UNROLLING, [start, end, one], state, |number, state| {
            one_row(tiler, &tiler.moved(first, &[position], number), columns, &state)
        })
    };
    b.choose(b.at_most(b.add(start, Value::i64(factor.into())), end), together, one_by_one)
}

/// A loop whose indices step as the source's do, which is the form that vectorises.
fn along_row(
    tiler: &Tiler,
    row: &Point,
    [first, end]: [Value; 2],
    property: Option<&str>,
    state: &[Value],
    body: impl FnOnce(&Point, &[Value]) -> Vec<Value>,
) -> Vec<Value> {
    let (tree, column) = (&tiler.copier.analysis.tree, tiler.band.order[0]);
    let (index, outermost) = (tiler.band.loops[column], &tree.loops[tiler.band.loops[0]]);
    let inductions = tree
        .counted(index)
        .inductions
        .iter()
        .filter(|it| !outermost.defines(it.start) && !outermost.defines(it.step));
    let inductions: Vec<_> = inductions.collect();
    let starts: Vec<_> =
        inductions.iter().map(|induction| tiler.value_at(induction, first)).collect();
    let last = tiler.copier.b.count_with(
        property,
        [first, end, Value::i64(1)],
        &[&starts, state].concat(),
        |number, all| {
            let (indices, state) = all.split_at(starts.len());
            let mut point = tiler.moved(row, &[column], number);
            point.stepped = inductions
                .iter()
                .map(|induction| induction.phi)
                .zip(indices.iter().copied())
                .collect();
            let state = body(&point, state);
            let next = inductions
                .iter()
                .zip(indices)
                .map(|(induction, value)| tiler.advanced(index, induction, *value, Value::i64(1)));
            next.chain(state).collect()
        },
    );
    last[starts.len()..].to_vec()
}

//! Chooses among a segment's kernels, launches one, and reads back what the host needs.

use super::Host;
use super::evaluate::Evaluator;
use crate::emit::kernel::{encode, output_offsets};
use crate::emit::{Copier, private};
use crate::plan::Variant;
use crate::schedule::{Band, Mapping, Schedule, WARP};
use crate::segment::{Segment, is_shared_field, shared_fields};
use crate::{cpu, gpu};
use gangway_abi::profile::Estimate;
use gangway_abi::{Launch, PRIVATE_SLOT, RESERVED_SLOTS, entry};
use gangway_llvm::{Builder, Type, Value};
use gangway_middle::analysis::Node;
use std::mem::offset_of;

/// The iterations that a loop is taken to have when the host cannot tell.
const GUESSED_TRIP: i64 = 64;
/// The instructions that a call of an unseen function, or a division, is taken to be worth.
const SLOW_INSTRUCTION: i64 = 20;
/// The iterations of an inner loop that make it worth a thread's while to take a slice of it.
const LEAST_SLICE: i64 = 32;
/// Enough for a large card to stay full until nearly all are done.
const SLICED_BLOCKS: i64 = 1056;

/// What a segment's kernels have in common at one launch.
#[derive(Clone, Copy)]
struct Prepared {
    record: Value,
    tallied_bytes: Value,
}

impl Host<'_> {
    /// About how many iterations a loop of the segment has; at most, if that varies.
    pub(super) fn trip(&self, copier: &Copier, segment: &Segment, index: usize) -> Option<Value> {
        let (b, analysis) = (copier.b, copier.analysis);
        let found = &analysis.tree.loops[index];
        let trip = found.counted.as_ref()?.trip;
        if !segment.instructions.contains(&trip) {
            return copier.find(trip);
        }
        let outer = analysis.loops_up_to(found.parent, segment.root);
        let last = analysis.extreme(
            analysis.last_iterations[index].as_ref()?,
            &outer,
            true,
            &mut Vec::new(),
        )?;
        let evaluator = Evaluator { b, analysis, find: &|meaning| self.find(copier, meaning) };
        Some(b.max(b.add(evaluator.value(&last)?, Value::i64(1)), Value::i64(0)))
    }

    pub(super) fn total(
        &self,
        copier: &Copier,
        segment: &Segment,
        band: &Band,
        positions: &[usize],
    ) -> Option<Value> {
        positions.iter().try_fold(Value::i64(1), |all, at| {
            Some(copier.b.mul(all, self.trip(copier, segment, band.loops[*at])?))
        })
    }

    pub(super) fn work(&self, copier: &Copier, segment: &Segment, index: usize) -> Value {
        let b = copier.b;
        let cost = |at: Value| {
            let is_slow = at.is(gangway_llvm::Opcode::LLVMFDiv)
                || at.is_atomic()
                || at
                    .callee()
                    .is_some_and(|it| !it.is_intrinsic() && !gangway_middle::hint::is_hint(at));
            let is_opaque = copier.analysis.accesses.opaque.contains(&at);
            if is_opaque {
                SLOW_INSTRUCTION * GUESSED_TRIP
            } else if is_slow {
                SLOW_INSTRUCTION
            } else {
                1
            }
        };
        let part = |node: &Node| match *node {
            Node::Block(block) => Value::i64(block.instructions().into_iter().map(cost).sum()),
            Node::Loop(inner) => self.work(copier, segment, inner),
        };
        let body = copier.analysis.tree.loops[index]
            .nodes
            .iter()
            .fold(Value::i64(0), |sum, node| b.add(sum, part(node)));
        b.mul(body, self.trip(copier, segment, index).unwrap_or(Value::i64(GUESSED_TRIP)))
    }

    /// Zero if the device may have another value than the host's.
    fn if_trusted(&self, copier: &Copier, band: &Band, extent: Value) -> Value {
        let trips = band.loops.iter().map(|index| copier.analysis.tree.counted(*index).trip);
        let fields = trips.flat_map(|trip| shared_fields(copier.analysis, trip));
        // A member is nearly always the same on both sides; a present variable often is not.
        let is_variable = |field: &Value| {
            copier.analysis.inputs.of(*field).is_some_and(|it| !it.about.name.contains(['.', '>']))
        };
        let doubts = fields.filter(is_variable).filter_map(|field| self.known[&field].is_exact);
        doubts.fold(extent, |extent, is_exact| copier.b.select(is_exact, extent, Value::i64(0)))
    }

    fn launch_kernel(
        &self,
        copier: &Copier,
        segment: &Segment,
        Prepared { record: launch, tallied_bytes }: Prepared,
        plan: Option<(&Schedule, &Mapping)>,
        kernel: Value,
    ) {
        let (b, analysis, zero) = (copier.b, copier.analysis, Value::i64(0));
        let one = Value::i64(1);
        let extent = |band: &Band, positions: &[usize]| {
            let total = self
                .total(copier, segment, band, positions)
                .map_or(zero, |total| b.max(total, Value::i64(1)));
            if positions.is_empty() { total } else { self.if_trusted(copier, band, total) }
        };
        let extents = match plan {
            None => [Value::i64(1); 3],
            Some((schedule @ Schedule { band, .. }, mapping)) if mapping.has_teams() => {
                let lanes =
                    mapping.block_teams().map_or(mapping.jam().lanes() as i64, |it| it[1].into());
                let rows = b.udiv(
                    b.add(extent(band, &band.order), Value::i64(lanes - 1)),
                    Value::i64(lanes),
                );
                let slices = schedule.sliced(analysis, mapping).map_or(one, |[threads, _]| {
                    let (inner, least) = (&schedule.inner[0], LEAST_SLICE * i64::from(threads));
                    let most = b.udiv(extent(inner, &inner.order), Value::i64(least));
                    b.max(b.min(most, b.udiv(Value::i64(SLICED_BLOCKS), b.max(rows, one))), one)
                });
                [b.mul(rows, slices), one, one]
            }
            Some((Schedule { band, .. }, mapping)) => {
                let [x, y, z] = gpu::flat::axes(band).map(|loops| extent(band, loops));
                let lead = mapping.lead(analysis, band);
                [b.select(b.is_nonzero(x), b.add(x, Value::i64(lead)), x), y, z]
            }
        };
        let on_gpu = gpu::privates(analysis, segment, plan);
        let on_cpu = cpu::private_bytes(copier, segment, plan.map(|(schedule, _)| schedule));
        let hints = b.function().parameters();
        let set = |offset: usize, values: &[Value]| {
            values
                .iter()
                .enumerate()
                .for_each(|(at, value)| _ = b.store(*value, b.field(launch, offset + 8 * at)));
        };
        set(offset_of!(Launch, extents), &extents);
        set(
            offset_of!(Launch, work),
            &[plan
                .zip(segment.root)
                .map_or(zero, |(_, root)| b.max(self.work(copier, segment, root), Value::i64(1)))],
        );
        let shared = match plan {
            Some((schedule, Mapping::OnChip(own))) => {
                self.on_chip_bytes(copier, &schedule.band, own)
            }
            _ => zero,
        };
        set(offset_of!(Launch, shared_bytes), &[b.mul(shared, Value::i64(WARP.into()))]);
        set(offset_of!(Launch, num_gangs), &hints[1..4]);
        set(
            offset_of!(Launch, private_bytes),
            &[
                zero,
                private::provided_bytes(copier, &on_gpu, true),
                private::provided_bytes(copier, &on_gpu, false),
            ],
        );
        set(offset_of!(Launch, cpu_private_bytes), &[b.add(on_cpu, tallied_bytes)]);
        b.call_named(entry::LAUNCH, Type::void(), &[self.construct, kernel, launch]);
    }

    fn launch_variant(
        &self,
        copier: &Copier,
        segment: &Segment,
        launch: Prepared,
        variant: &Variant,
        first: usize,
    ) {
        let (suits, mapping, kernel) = &variant.kernels[first];
        let this = || {
            self.launch_kernel(
                copier,
                segment,
                launch,
                variant.schedule.as_ref().zip(mapping.as_ref()),
                *kernel,
            )
        };
        match variant.schedule.as_ref().filter(|_| first + 1 < variant.kernels.len()) {
            Some(schedule) => copier.b.either(
                self.suits(copier, segment, schedule, *suits, mapping.as_ref()),
                this,
                || self.launch_variant(copier, segment, launch, variant, first + 1),
            ),
            None => this(),
        }
    }

    /// Returns the number of the exit that the segment's loop took, if it has several.
    pub(super) fn launch(&self, copier: &Copier, position: usize) -> Option<Value> {
        let (b, segment, plan) = (copier.b, &self.segments[position], &self.plans[position]);
        let (offsets, bytes) = output_offsets(segment);
        let waits = !offsets.is_empty() || segment.exits.len() > 1;
        let results = match waits {
            true => {
                // Asked for once, since a loop of the host's may launch the segment many times.
                let start = Builder::before(b.module, self.ready.terminator());
                start.call_named(
                    entry::RESULTS,
                    Type::pointer(),
                    &[self.construct, Value::i64(bytes as i64)],
                )
            }
            false => Value::null(),
        };
        let mut words = [vec![Value::null(); RESERVED_SLOTS], vec![results]].concat();
        for argument in &segment.arguments {
            words.extend(encode(b, copier.get(*argument)));
            words.extend(
                is_shared_field(copier.analysis, *argument)
                    .then(|| self.known[argument].own_copy)
                    .flatten(),
            );
        }
        let tallies = self.tally_bytes(copier, segment);
        words.extend(&tallies);
        let (arguments, launch) = (
            b.local(Type::i64().array(words.len() as u64)),
            b.local(Type::bytes(size_of::<(Launch, Estimate)>() as u64)).aligned(8),
        );
        for (at, value) in self.estimate(copier, segment).into_iter().enumerate() {
            b.store(value, b.field(launch, size_of::<Launch>() + 8 * at));
        }
        words
            .iter()
            .enumerate()
            .for_each(|(slot, word)| _ = b.store(*word, b.field(arguments, 8 * slot)));
        b.store(arguments, b.field(launch, offset_of!(Launch, arguments)));
        b.store(
            Value::i64(words.len() as i64),
            b.field(launch, offset_of!(Launch, argument_count)),
        );

        let tallied_bytes = tallies.into_iter().fold(Value::i64(0), |sum, own| b.add(sum, own));
        let prepared = Prepared { record: launch, tallied_bytes };
        let run = |variant: &Variant| self.launch_variant(copier, segment, prepared, variant, 0);
        let run_best = || {
            let product = plan.after_product.as_ref().and_then(|variant| {
                let schedule = variant.schedule.as_ref()?;
                Some((
                    variant,
                    self.product(copier, segment, &schedule.band, schedule.product.as_ref()?)?,
                ))
            });
            let Some((variant, [sums, are_stored])) = product else { return run(&plan.best) };
            b.store(sums, b.field(arguments, 8 * PRIVATE_SLOT));
            let finish = || b.when(b.not(are_stored), || run(variant));
            b.either(b.is_nonzero(sums), finish, || run(&plan.best));
        };
        let run_other = |safe: &Variant| match plan
            .in_place
            .as_ref()
            .and_then(|it| Some((it, it.schedule.as_ref()?)))
        {
            Some((variant, schedule)) => {
                b.either(self.assumptions_hold(copier, schedule), || run(variant), || run(safe))
            }
            None => run(safe),
        };
        match plan.safe.as_ref().zip(plan.best.schedule.as_ref()) {
            Some((safe, best)) => {
                b.either(self.assumptions_hold(copier, best), run_best, || run_other(safe))
            }
            None => run_best(),
        }
        if waits {
            b.call_named(entry::FINISH, Type::void(), &[self.construct]);
        }
        for (output, offset) in segment.outputs.iter().zip(offsets) {
            copier.set(*output, b.load(output.ty(), b.field(results, offset)));
        }
        (segment.exits.len() > 1).then(|| b.load(Type::i64(), results))
    }
}

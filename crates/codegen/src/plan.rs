//! Builds every form of a segment's kernel, and the records that launch them.

pub mod facts;

use crate::emit::accumulate::state_bytes;
use crate::gpu::legality::Legality;
use crate::gpu::{self, Target};
use crate::records::KernelRecord;
use crate::schedule::{Mapping, Schedule, Suits};
use crate::segment::Segment;
use crate::{Options, cpu};
use gangway_abi::{DeviceKind, Layout, kernel_flags, profile};
use gangway_llvm::{Function, Module, Value};
use gangway_middle::analysis::Analysis;
use gangway_middle::records;

/// One way to run a segment, with a record for each of its mappings.
pub struct Variant {
    /// `None` if one thread runs it.
    pub schedule: Option<Schedule>,
    pub kernels: Vec<(Suits, Option<Mapping>, Value)>,
}

pub struct Plan {
    pub best: Variant,
    /// For when the best one's assumptions fail.
    pub safe: Option<Variant>,
    /// Tried before `safe`, if that is sequential.
    pub in_place: Option<Variant>,
    pub after_product: Option<Variant>,
}

pub struct Planner<'a> {
    pub module: &'a Module,
    pub options: &'a Options,
    /// The [`gangway_abi::Module`].
    pub record: Value,
    /// The functions that become PTX.
    pub nvptx: Vec<Function>,
    count: usize,
}

fn is_uneven(analysis: &Analysis, schedule: &Schedule) -> bool {
    let (tree, root) = (&analysis.tree, schedule.band.loops[0]);
    let varies = |index: usize| {
        tree.loops[index]
            .counted
            .as_ref()
            .is_none_or(|counted| tree.loops[root].defines(counted.trip))
    };
    (0..tree.loops.len()).any(|index| tree.encloses(root, index) && varies(index))
}

impl<'a> Planner<'a> {
    pub fn new(module: &'a Module, options: &'a Options, record: Value) -> Self {
        Self { module, options, record, nvptx: Vec::new(), count: 0 }
    }

    pub fn plan(&mut self, analysis: &Analysis, segment: &Segment, legality: &Legality) -> Plan {
        let mut variant =
            |schedule, is_hot| self.variant(analysis, segment, schedule, legality, is_hot);
        let assuming = segment.schedule.as_ref().filter(|best| !best.assumptions.is_empty());
        let mut best = segment.schedule.clone();
        // The nest's own kernel then gets only small products.
        if let Some(best) = best.as_mut().filter(|_| segment.after_product.is_some()) {
            (best.cpu_jam, best.strips) = Default::default();
            best.mappings.retain(|(_, mapping)| !mapping.jam().has_loops);
        }
        // The safe form matters where the CPU cannot rule out overlap, and for simple loops, which
        // are often called with one array as both input and output.
        let is_untestable = |best: &Schedule| {
            best.unaliased
                .iter()
                .any(|base| analysis.pieces_in(best.band.loops[0], *base).is_none())
        };
        let safe = assuming.map(|best| Schedule::safe(analysis, best.band.loops[0]));
        let in_place = assuming
            .filter(|_| matches!(safe, Some(None)))
            .and_then(|best| best.in_place(analysis));
        let is_hot = assuming
            .is_some_and(|best| is_untestable(best) || !best.band.has_loops(analysis))
            && in_place.is_none();
        Plan {
            best: variant(best, true),
            safe: safe.map(|schedule| variant(schedule, is_hot)),
            in_place: in_place.map(|schedule| variant(Some(schedule), true)),
            after_product: segment
                .after_product
                .clone()
                .map(|schedule| variant(Some(schedule), true)),
        }
    }

    fn name(&mut self, analysis: &Analysis, segment: &Segment) -> String {
        self.count += 1;
        let function = analysis
            .info
            .function
            .split('<')
            .next()
            .unwrap_or_default()
            .replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        format!("{function}_{}_gpu{}", segment.location.line, self.count)
    }

    fn variant(
        &mut self,
        analysis: &Analysis,
        segment: &Segment,
        schedule: Option<Schedule>,
        legality: &Legality,
        is_hot: bool,
    ) -> Variant {
        let (module, options) = (self.module, self.options);
        let builds = |kind| options.devices.contains(&kind) && legality.missing.is_empty();
        let mut mappings = schedule.as_ref().map_or(vec![(Suits::default(), None)], |schedule| {
            schedule
                .mappings
                .iter()
                .map(|(suits, mapping)| (*suits, Some(mapping.clone())))
                .collect()
        });
        if !builds(DeviceKind::Nvidia) && !builds(DeviceKind::Emulator) {
            mappings.drain(..mappings.len() - 1);
        }
        // With no device that shares the host's memory, the CPU's form runs only under `if`.
        let runs_on_cpu = options.devices.iter().any(|kind| !kind.has_own_memory());
        let mut cpu = Vec::new();
        let mut kernels = Vec::new();
        for (suits, mapping) in mappings {
            let name = self.name(analysis, segment);
            if cpu.is_empty() {
                cpu = cpu::entries(
                    module,
                    &name,
                    analysis,
                    segment,
                    schedule.as_ref(),
                    is_hot && runs_on_cpu,
                    options,
                );
            }
            let plan = schedule.as_ref().zip(mapping.as_ref());
            let build =
                |target, lines| gpu::kernel(module, &name, target, analysis, segment, plan, lines);
            let nvptx = builds(DeviceKind::Nvidia).then(|| build(Target::Nvptx, options.line_info));
            let emulator =
                builds(DeviceKind::Emulator).then(|| build(Target::Emulator, options.debug_info));
            self.nvptx.extend(nvptx.as_ref().map(|kernel| kernel.function));
            let either = emulator.as_ref().or(nvptx.as_ref());

            let (layout, per_thread) = match plan {
                None => (Layout::Single, [1; 3]),
                Some((_, Mapping::Teams { .. })) => (Layout::Rows, [1; 3]),
                Some((_, Mapping::Columns)) => (Layout::Blocks, [1; 3]),
                Some((Schedule { band, .. }, mapping)) => {
                    let along =
                        |loops: &[usize]| loops.first().map_or(1, |at| mapping.span(band, *at));
                    (Layout::Flat, gpu::flat::axes(band).map(along))
                }
            };
            let sliced = plan.and_then(|(schedule, mapping)| schedule.sliced(analysis, mapping));
            let block = gpu::block_of(plan).unwrap_or_default();
            let merges = |schedule: &Schedule| {
                !schedule.tallies.is_empty() || !schedule.band.parallel.arrays.is_empty()
            };
            let stores_pointer = |at: &Value| {
                at.is_store() && at.operand(0).ty().is_pointer() && !at.operand(1).is_alloca()
            };
            let flags = [
                (kernel_flags::COOPERATES, either.is_some_and(|kernel| kernel.cooperates)),
                (
                    kernel_flags::FEW_GANGS,
                    plan.is_some_and(|(schedule, mapping)| {
                        mapping.tally_bytes(schedule.tallies.len()) > 0
                            || !schedule.band.parallel.arrays.is_empty()
                    }),
                ),
                (kernel_flags::WRITES_POINTERS, segment.instructions.iter().any(stores_pointer)),
                (kernel_flags::PRINTS, legality.prints),
                (
                    kernel_flags::UNEVEN,
                    schedule.as_ref().is_some_and(|it| !merges(it) && is_uneven(analysis, it)),
                ),
                (kernel_flags::FIXED_BLOCK, block[0] != 0),
                (kernel_flags::SLICED, sliced.is_some()),
                (profile::DESCRIBED, true),
                (profile::DIRECT, facts::is_direct(analysis)),
            ];
            let symbol = nvptx.as_ref().map_or(name.clone(), |kernel| kernel.function.name());
            let record = KernelRecord {
                site: records::site(module, &segment.location, &analysis.info.function),
                name: &format!("{symbol}\0{}", facts::of(module, analysis, segment, plan)),
                missing_function: legality.missing.first().map(String::as_str),
                cpu: &cpu,
                emulator: emulator.as_ref().map(|kernel| kernel.function),
                layout,
                flags: flags.into_iter().filter(|(_, is_set)| *is_set).map(|(flag, _)| flag).sum(),
                per_thread,
                block,
                shared_bytes: either.map_or(0, |kernel| kernel.shared_bytes),
                partial_bytes: schedule.as_ref().map_or(0, |schedule| match sliced {
                    Some([_, rows]) => rows as usize * state_bytes(&schedule.inner[0]),
                    None => state_bytes(&schedule.band),
                }),
            };
            let record = record.define(module, self.record);
            kernels.push((suits, mapping, record));
        }
        Variant { schedule, kernels }
    }
}

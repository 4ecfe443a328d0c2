//! What only the compiler knows of a kernel's speed, for `gangway profile`. It decides which of
//! these facts matter, from the times.

pub mod copies;
pub mod costs;
pub mod cuda;
mod lengths;

use crate::schedule::{Band, Mapping, Schedule, following, following_index, weight};
use crate::segment::Segment;
use costs::{Branches, MOST_ACCESSES, MOST_NOTES, note, users_location};
use gangway_abi::profile::{self, NOT_READ, NOT_WRITTEN};
use gangway_llvm::{Block, Dominators, Module, Value};
use gangway_middle::analysis::{Access, Analysis, Assumption, Symbol, location_of};
use gangway_middle::hint::Hint;
use indexmap::IndexSet;
use serde_json::{Value as Json, json};
use std::collections::{HashMap, HashSet};

/// Whether every access of the region is to a local variable, or through one of its inputs.
pub fn is_direct(analysis: &Analysis) -> bool {
    let is_known = |base: Value| {
        let input = analysis.inputs.of(base);
        base.is_alloca()
            || (base.is_global_variable() && base.is_read_only())
            || Hint::of(base).is_some()
            || input
                .is_some_and(|it| it.about.clause != gangway_middle::region::Clause::DevicePointer)
    };
    analysis.accesses.opaque.is_empty() && analysis.accesses.all.iter().all(|it| is_known(it.base))
}

/// The operand flags that say what the region does not do through a pointer.
pub fn unused(analysis: &Analysis, pointer: Value) -> u32 {
    let own = || analysis.accesses.all.iter().filter(|access| access.base == pointer);
    let only_writes = |access: &Access| access.instruction.is_store();
    let flags = [(NOT_READ, own().all(only_writes)), (NOT_WRITTEN, !own().any(|it| it.writes))];
    flags.into_iter().filter(|(_, holds)| *holds && is_direct(analysis)).map(|(flag, _)| flag).sum()
}

/// The first line of the outermost loop on the host around the region, in its own function.
fn host_loop(module: &Module, analysis: &Analysis) -> Option<u32> {
    let call = *module.function(&analysis.info.control)?.users().first()?;
    let block = call.is_instruction().then(|| call.block())?;
    let loops = Dominators::new(block.function()).loops();
    let header = loops.iter().find(|it| it.blocks.contains(&block))?.blocks[0];
    let lines = header.instructions().into_iter().filter_map(location_of);
    lines.map(|it| it.line).min().filter(|line| *line < analysis.info.location.line)
}

struct Kernel<'a> {
    analysis: &'a Analysis,
    schedule: &'a Schedule,
    mapping: &'a Mapping,
}

impl Kernel<'_> {
    fn root(&self) -> usize {
        self.schedule.band.loops[0]
    }

    fn split_bands(&self) -> &[Band] {
        let is_split = self.mapping.has_teams();
        if is_split { &self.schedule.inner } else { &[] }
    }

    /// The loop whose neighbouring iterations go to neighbouring threads, inside this loop.
    fn along(&self, within: Option<usize>) -> Option<usize> {
        let band = match self.mapping {
            Mapping::Teams { .. } => self.schedule.inner.iter().find(|band| {
                within.is_some_and(|within| self.analysis.tree.encloses(band.loops[0], within))
            })?,
            _ => &self.schedule.band,
        };
        Some(band.loops[band.order[0]])
    }

    fn uncoalesced(&self) -> Vec<Json> {
        let analysis = self.analysis;
        let is_staged = |access: &Access| {
            let is_tallied = self.schedule.tallies.iter().any(|tally| tally.base == access.base);
            is_tallied || self.mapping.stages(access.instruction)
        };
        let shared: Vec<_> = (analysis.accesses_in(self.root()))
            .filter(|it| {
                !it.base.is_alloca() && !it.base.is_constant() && Hint::of(it.base).is_none()
            })
            .take(MOST_ACCESSES)
            .collect();
        let most = shared.iter().map(|it| weight(analysis, it.within)).fold(0.0, f64::max);
        let mut moving = HashMap::new();
        let mut seen = HashSet::new();
        let mut judge = |access: &&Access| {
            let along = self.along(access.within)?;
            let moving = moving.entry(along).or_insert_with(|| following_index(analysis, along));
            let stride = access.offset.split(along as Symbol).map(|(stride, _)| stride);
            let kind = costs::spacing(access, stride, &shared, &analysis.symbols, moving)?;
            let at = users_location(access.instruction)?;
            let name = analysis.name_of(access.base);
            let mut note = seen.insert((kind, name.clone())).then(|| note(kind, &at, name))?;
            note["loop"] = analysis.tree.loops[along].location.line.into();
            Some(note)
        };
        let is_hot = |it: &&&Access| weight(analysis, it.within) * 4.0 > most && !is_staged(it);
        shared.iter().filter(is_hot).filter_map(&mut judge).collect()
    }

    fn divergent(&self) -> Vec<Json> {
        let (analysis, tree) = (self.analysis, &self.analysis.tree);
        let branches = Branches::new(analysis.function, tree, tree.blocks_in_order(self.root()));
        let bands = || self.split_bands().iter().chain([&self.schedule.band]);
        let mut moving = HashMap::new();
        let judge = |block: &Block| {
            // Threads share those loops' iterations, and do not each run them.
            let mut shared = bands().flat_map(|band| &band.loops);
            block.condition().filter(|_| shared.all(|it| tree.loops[*it].header != *block))?;
            let along = self.along(tree.loop_of(*block))?;
            let moving = moving.entry(along).or_insert_with(|| {
                let indices = tree.counted(along).inductions.iter().map(|it| it.phi);
                following(analysis, self.root(), indices)
            });
            branches.judge(*block, moving)
        };
        let mut notes: Vec<_> = branches.blocks.iter().filter_map(judge).collect();
        notes.dedup();
        notes
    }
}

fn sequential(analysis: &Analysis, segment: &Segment, schedule: Option<&Schedule>) -> Vec<Json> {
    let is_inside = |index: &usize| {
        segment.instructions.contains(&analysis.tree.loops[*index].header.terminator())
    };
    // The best schedule's assumptions have failed, or this kernel would not run.
    let failed = segment.schedule.as_ref().filter(|_| schedule.is_none());
    let judge = |index: usize| {
        let at = Some(&analysis.tree.loops[index].location).filter(|at| at.is_users())?;
        let Some(best) = failed.filter(|best| best.band.loops[0] == index) else {
            return Some(note("sequential", at, analysis.verdict(index).clone().err()?));
        };
        let doubts = best.band.parallel.assumptions.iter().map(|assumption| match assumption {
            Assumption::Apart(first, second) => {
                format!(
                    "{} and {} may overlap",
                    analysis.name_of(*first),
                    analysis.name_of(*second)
                )
            }
            Assumption::Sizes(_) => "its sizes do not keep iterations apart".into(),
        });
        let doubts: Vec<_> = doubts.collect::<IndexSet<_>>().into_iter().collect();
        Some(note("sequential", at, doubts.join(", or ")))
    };
    (0..analysis.tree.loops.len()).filter(is_inside).filter_map(judge).collect()
}

/// The JSON that follows a kernel's name.
pub fn of(
    module: &Module,
    analysis: &Analysis,
    segment: &Segment,
    plan: Option<(&Schedule, &Mapping)>,
) -> String {
    let mut notes = sequential(analysis, segment, plan.map(|(schedule, _)| schedule));
    if let Some((schedule, mapping)) = plan {
        let kernel = Kernel { analysis, schedule, mapping };
        notes.extend(kernel.uncoalesced().into_iter().chain(kernel.divergent()));
    }
    notes.truncate(MOST_NOTES);
    let file = &segment.location.file;
    let places = segment.instructions.iter().filter_map(|at| at.places().pop());
    let last_line = places.filter(|it| it.file == *file).map(|it| it.line).max();
    let inputs =
        analysis.accesses.all.iter().filter(|it| segment.instructions.contains(&it.instruction));
    let inputs: IndexSet<_> = inputs.map(|access| access.base).collect();
    let is_pointer = |it: &Value| {
        analysis.inputs.of(*it).is_some_and(|it| it.is_translated() && !it.is_variable())
    };
    let pointers: Vec<_> = inputs.iter().copied().filter(is_pointer).collect();
    let lengths = lengths::of(module, analysis, &pointers);
    let pointers = pointers.iter().filter_map(|it| analysis.inputs.of(*it));
    let fills = inputs.iter().filter(|it| unused(analysis, **it) == NOT_READ);
    let fills = fills.filter_map(|it| analysis.inputs.of(*it));
    let facts = json!({
        "version": profile::VERSION,
        "last_line": last_line,
        "host_loop": host_loop(module, analysis),
        "is_parallel": plan.is_some(),
        "is_openmp": gangway_middle::openmp::is_target(analysis.function),
        "pointers": pointers.map(|it| &it.about.name).collect::<Vec<_>>(),
        "lengths": lengths,
        "fills": fills.map(|it| &it.about.name).collect::<Vec<_>>(),
        "notes": notes,
    });
    facts.to_string()
}

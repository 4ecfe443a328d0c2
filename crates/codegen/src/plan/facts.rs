//! What only the compiler knows of a kernel's speed, for `gangway profile`. It decides which of
//! these facts matter, from the times.

use crate::schedule::{Band, Mapping, Schedule, following, following_index, weight};
use crate::segment::Segment;
use gangway_abi::profile::{self, NOT_READ, NOT_WRITTEN};
use gangway_directives::diagnostic::Location;
use gangway_llvm::{Block, Dominators, Module, Opcode, Value};
use gangway_middle::analysis::{
    Access, Analysis, Assumption, Meaning, Polynomial, Symbol, location_of,
};
use gangway_middle::hint::{self, Hint};
use indexmap::IndexSet;
use serde_json::{Value as Json, json};
use std::collections::HashSet;

/// Instructions on each side of a branch, or on one, below which it costs little to run both.
const COSTLY_SIDES: usize = 24;
const COSTLY_SIDE: usize = 200;
/// What a call or an inner loop multiplies an instruction by.
const SLOW: usize = 16;
const MOST_NOTES: usize = 8;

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

fn note(kind: &str, at: &Location, subject: String) -> Json {
    json!({ "kind": kind, "file": at.file, "line": at.line, "subject": subject })
}

fn is_users(location: &Location) -> bool {
    location.line > 0 && !location.file.starts_with("/usr/")
}

/// In the user's own source, for code that was inlined from a library.
fn users_location(instruction: Value) -> Option<Location> {
    let places = instruction.places().into_iter();
    places.map(|it| Location { file: it.file, line: it.line, column: it.column }).find(is_users)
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
        let is_staged = |access: &Access| self.mapping.stages(access.instruction);
        let shared: Vec<_> = (analysis.accesses_in(self.root()))
            .filter(|it| {
                !it.base.is_alloca() && !it.base.is_constant() && Hint::of(it.base).is_none()
            })
            .collect();
        let most = shared.iter().map(|it| weight(analysis, it.within)).fold(0.0, f64::max);
        let mut moving = std::collections::HashMap::new();
        let mut seen = HashSet::new();
        let mut judge = |access: &&Access| {
            let along = self.along(access.within)?;
            let moving = moving.entry(along).or_insert_with(|| following_index(analysis, along));
            let is_loaded = |symbol| {
                matches!(analysis.symbols.meaning(symbol), Meaning::Value { value, .. }
                    if moving.contains(&value) && follows_memory(value, moving))
            };
            let bytes = access.bytes.as_ref()?.as_constant()?;
            let stride = access.offset.split(along as Symbol).map(|(stride, _)| stride);
            // A record's other members come in with the same lines of the cache.
            let used = |stride: i64| {
                let gaps = shared.iter().filter(|it| it.base == access.base).filter_map(|it| {
                    Some((&it.offset - &access.offset).as_constant()?.rem_euclid(stride))
                });
                gaps.collect::<HashSet<_>>().len() as i64 * bytes
            };
            let kind = match stride.as_ref().and_then(Polynomial::as_constant).map(i64::abs) {
                _ if moving.contains(&access.base) || access.offset.symbols().any(is_loaded) => {
                    "indirect"
                }
                Some(stride) if stride <= bytes || stride < 2 * used(stride) => return None,
                Some(stride) if stride <= 32 * bytes => "spaced",
                _ => "strided",
            };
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
        let (root, mut notes) = (self.root(), Vec::new());
        let blocks = tree.blocks_in_order(root);
        let (mut moving, dominators) =
            (std::collections::HashMap::new(), Dominators::new(analysis.function));
        let is_split = |index: usize| {
            let mut bands = self.split_bands().iter().chain([&self.schedule.band]);
            bands.any(|band| band.loops.contains(&index))
        };
        for block in &blocks {
            let (Some(condition), Some(within)) = (block.condition(), tree.loop_of(*block)) else {
                continue;
            };
            let Some(along) = self.along(Some(within)) else { continue };
            let moving = moving.entry(along).or_insert_with(|| {
                let indices = tree.counted(along).inductions.iter().map(|it| it.phi);
                following(analysis, root, indices)
            });
            let (found, sides) = (&tree.loops[within], block.successors());
            if !moving.contains(&condition) {
                continue;
            } else if sides.iter().any(|side| !found.blocks.contains(side)) {
                if !is_split(within) && is_users(&found.location) {
                    notes.push(note("uneven", &found.location, String::new()));
                }
                continue;
            }
            let cost = |side: &Block| -> usize {
                let is_own = |it: &&Block| {
                    side.predecessors().len() == 1 && dominators.dominates(*side, **it)
                };
                let own = blocks.iter().filter(is_own).map(|own| {
                    let is_slow = |at: &Value| {
                        (at.is_call() && !hint::is_hint(*at)) || at.is(Opcode::LLVMFDiv)
                    };
                    let costs = own
                        .instructions()
                        .into_iter()
                        .map(|at| if is_slow(&at) { SLOW } else { 1 });
                    costs.sum::<usize>() * if tree.loop_of(*own) == Some(within) { 1 } else { SLOW }
                });
                own.sum()
            };
            let costs: Vec<_> = sides.iter().map(cost).collect();
            let is_costly = costs.iter().all(|cost| *cost >= COSTLY_SIDES)
                || costs.iter().any(|cost| *cost >= COSTLY_SIDE);
            // A test of the index against a bound splits only the warp that holds the bound.
            if is_costly && alternates(condition, moving) {
                let at = users_location(block.terminator()).or_else(|| users_location(condition));
                notes.extend(at.map(|at| note("branch", &at, String::new())));
            }
        }
        notes.dedup();
        notes
    }
}

/// Whether something that a value is computed from, among `moving`, passes the test.
fn has_source(value: Value, moving: &HashSet<Value>, test: impl Fn(Value) -> bool) -> bool {
    let mut sources = IndexSet::from([value]);
    let mut done = 0;
    while let Some(source) = sources.get_index(done).copied() {
        done += 1;
        sources.extend(source.operands().into_iter().filter(|it| moving.contains(it)));
    }
    sources.into_iter().any(test)
}

fn follows_memory(value: Value, moving: &HashSet<Value>) -> bool {
    has_source(value, moving, Value::is_load)
}

/// Whether a condition may differ between any two neighbouring iterations.
fn alternates(condition: Value, moving: &HashSet<Value>) -> bool {
    has_source(condition, moving, |source| {
        let masks = source.is(Opcode::LLVMAnd) && source.ty().bits() > 1;
        let takes_a_bit = source.is(Opcode::LLVMTrunc) && source.ty().bits() == 1;
        let divides = source.is(Opcode::LLVMSRem) || source.is(Opcode::LLVMURem);
        source.is_load() || masks || takes_a_bit || divides
    })
}

fn sequential(analysis: &Analysis, segment: &Segment, schedule: Option<&Schedule>) -> Vec<Json> {
    let is_inside = |index: &usize| {
        segment.instructions.contains(&analysis.tree.loops[*index].header.terminator())
    };
    // The best schedule's assumptions have failed, or this kernel would not run.
    let failed = segment.schedule.as_ref().filter(|_| schedule.is_none());
    let judge = |index: usize| {
        let at = Some(&analysis.tree.loops[index].location).filter(|at| is_users(at))?;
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
            Assumption::NotNegative(_) => "its sizes do not keep iterations apart".into(),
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
    let pointers = inputs.iter().filter_map(|it| analysis.inputs.of(*it));
    let pointers = pointers.filter(|it| it.is_translated() && !it.is_variable());
    let fills = inputs.iter().filter(|it| unused(analysis, **it) == NOT_READ);
    let fills = fills.filter_map(|it| analysis.inputs.of(*it));
    let facts = json!({
        "version": profile::VERSION,
        "last_line": last_line,
        "host_loop": host_loop(module, analysis),
        "is_parallel": plan.is_some(),
        "is_openmp": gangway_middle::openmp::is_target(analysis.function),
        "pointers": pointers.map(|it| &it.about.name).collect::<Vec<_>>(),
        "fills": fills.map(|it| &it.about.name).collect::<Vec<_>>(),
        "notes": notes,
    });
    facts.to_string()
}

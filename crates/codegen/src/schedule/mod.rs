//! Decides how a parallel nest runs. The emitters only follow these decisions.

mod ahead;
mod band;
mod batches;
pub mod jam;
mod linear;
mod mapping;
pub mod own_arrays;
pub mod panels;
mod product;
pub mod strips;
mod structs;
mod sums;
mod transposed;
mod wide;
mod windows;

pub use ahead::Ahead;
pub use band::{Band, Finder, following, following_index, weight};
pub use batches::Batch;
pub use jam::Jam;
pub use mapping::{
    BUSY_THREADS, COLUMN_THREADS, Mapping, STRUCTS_BLOCK, Suits, TILE, TILE_ROWS, WARP,
    WINDOWS_BLOCK, is_straight,
};
pub use product::{Factor, Product};
pub use structs::Structs;
pub use sums::{TALLY_BYTES, Tally};
pub use wide::{Chunk, Readers, Stream, Wide};
pub use windows::{Slide, Window};

use band::stride_cost;
use gangway_llvm::{Opcode, Value};
use gangway_middle::analysis::{Analysis, Assumption};
use gangway_middle::hint::Hint;
use indexmap::IndexSet;
use mapping::{can_slice, mappings};
use std::rc::Rc;
use strips::Strips;
use sums::{colliding, tallies};

/// Splitting an outer loop saves synchronising, which is worth this much more memory traffic.
const PREFER_OUTER: f64 = 2.0;

#[derive(Debug, Clone)]
pub struct Schedule {
    pub band: Band,
    /// The bands that a team's threads split.
    pub inner: Vec<Band>,
    /// The first that suits a launch is used; the last suits any.
    pub mappings: Vec<(Suits, Mapping)>,
    pub cpu_jam: Jam,
    /// In place of the CPU's jam.
    pub strips: Option<Rc<Strips>>,
    pub tallies: Vec<Tally>,
    /// The atomic additions that neighbouring iterations may make at one address, in groups that
    /// collide together.
    pub colliding: Vec<Vec<Value>>,
    /// For threads that run whole iterations.
    pub batches: Vec<Batch>,
    /// An inner loop that the runtime runs for all iterations at once, before the kernel.
    pub product: Option<Product>,
    /// What must hold for this schedule to be right.
    pub assumptions: IndexSet<Assumption>,
    /// Whether two pointers that are assumed apart may also be equal, if each iteration uses the
    /// same element of both.
    pub allows_same: bool,
    /// The pointers that alone reach their memory, given the assumptions.
    pub unaliased: Vec<Value>,
}

/// The bands inside `index` that are best split among a team, and their accesses' cost.
fn inner_bands(finder: Finder, index: usize) -> (Vec<Band>, f64) {
    let analysis = finder.analysis;
    let in_common = |within: usize| {
        let own = analysis.accesses.all.iter().filter(|access| access.within == Some(within));
        own.count() as f64 * weight(analysis, Some(within))
    };
    let (mut bands, mut cost) = (Vec::new(), in_common(index));
    for child in analysis.tree.loops[index].children() {
        let deeper = inner_bands(finder, child);
        let trips = |band: &Band| {
            band.loops
                .iter()
                .map(|at| analysis.tree.counted(*at).trip.as_int())
                .product::<Option<i64>>()
        };
        let own = finder.band(child).filter(|band| {
            band.parallel.arrays.is_empty() && trips(band).is_none_or(|trips| trips >= 16)
        });
        let priced = own.map(|band| {
            let cost = stride_cost(analysis, band.loops[band.order[0]], |within| {
                analysis.tree.encloses(child, within)
            });
            (vec![band], cost)
        });
        let (more, more_cost) = priced
            .filter(|own| deeper.0.is_empty() || own.1 <= deeper.1 * PREFER_OUTER)
            .unwrap_or(deeper);
        bands.extend(more);
        cost += more_cost;
    }
    (bands, cost)
}

/// A thread's own copy of a reduced array is of no use to a team.
fn splittable(finder: Finder, band: &Band) -> (Vec<Band>, f64) {
    if band.parallel.arrays.is_empty() {
        inner_bands(finder, band.innermost())
    } else {
        Default::default()
    }
}

/// The bases that a kernel may take as unaliased, and what that assumes.
fn unaliased(analysis: &Analysis, root: usize) -> Option<(Vec<Value>, IndexSet<Assumption>)> {
    let found = &analysis.tree.loops[root];
    let is_own = |base: Value| {
        base.is_constant()
            || (base.is_alloca()
                && analysis.scopes[&base].is_some_and(|scope| analysis.tree.encloses(root, scope)))
    };
    let accesses: Vec<_> =
        analysis.accesses_in(root).filter(|access| !is_own(access.base)).collect();
    let is_parameter = |base: Value| {
        !found.defines(base) && !base.is(Opcode::LLVMSelect) && Hint::of(base).is_none()
    };
    if analysis.accesses.opaque.iter().any(|call| found.defines(*call))
        || !accesses.iter().all(|access| is_parameter(access.base))
    {
        return None;
    }
    let mut seen = IndexSet::new();
    let kinds: Vec<_> = accesses
        .into_iter()
        .filter(|it| seen.insert((it.base, it.writes, it.instruction.alias_type())))
        .collect();
    let mut assumptions = IndexSet::new();
    for store in kinds.iter().filter(|access| access.writes) {
        for other in kinds.iter().filter(|other| other.base != store.base) {
            assumptions.extend(analysis.kept_apart(root, store, other).ok()?);
        }
    }
    // Other threads change what is read atomically, so it must not be cached as read-only.
    let is_watched = |base: &Value| {
        let mut loads = analysis
            .accesses_in(root)
            .filter(|access| access.base == *base && access.instruction.is_load());
        loads.any(|load| load.instruction.is_atomic() || load.instruction.is_volatile())
    };
    let bases: IndexSet<_> = kinds.iter().map(|access| access.base).collect();
    Some((bases.into_iter().filter(|base| !is_watched(base)).collect(), assumptions))
}

impl Schedule {
    /// The best schedule. It may assume things that the host then tests.
    pub fn best(analysis: &Analysis, root: usize) -> Option<Self> {
        let finder = Finder { analysis, root, may_assume: true };
        let mut band = finder.band(root)?;
        let (inner, team_cost) = splittable(finder, &band);
        let (unaliased, mut assumptions) = unaliased(analysis, root).unwrap_or_default();
        let read_only = |base: Value| {
            unaliased.contains(&base)
                && !analysis.accesses_in(root).any(|it| it.base == base && it.writes)
        };
        let tallies = tallies(analysis, root);
        let staged = transposed::find(analysis, &band, read_only).filter(|_| tallies.is_empty());
        if let Some((position, _)) = &staged {
            band.order[1..].sort_by_key(|other| other != position);
        }
        let (colliding, batches) =
            (colliding(analysis, &band), batches::find(analysis, &band, &unaliased));
        let (mappings, cpu_jam) = match staged {
            Some((_, loads)) => (
                vec![(Suits::default(), Mapping::Transposing(loads))],
                jam::for_transposing(analysis, &band),
            ),
            None => {
                let merges_sums = colliding.iter().any(|group| group[0].ty().is_float());
                let wide = wide::find(analysis, &band, read_only, merges_sums).map(Mapping::wide);
                let structs =
                    Some(structs::find(analysis, &band, &unaliased)).filter(|all| !all.is_empty());
                let usual = mappings(analysis, &band, &inner, team_cost);
                let tallying = usual
                    .last()
                    .filter(|_| !tallies.is_empty())
                    .and_then(|(_, last)| last.with_larger_tallies(&band));
                let windows = Some(windows::find(analysis, &band, &unaliased))
                    .filter(|all| !all.is_empty())
                    .map(|all| Mapping::windows(all, !inner.is_empty()));
                let panels = || {
                    panels::find(analysis, &band, read_only)
                        .filter(|_| tallies.is_empty())
                        .map(Mapping::panels)
                };
                let on_chip = || {
                    own_arrays::on_chip(analysis, &band, &batches)
                        .filter(|_| tallies.is_empty())
                        .map(Mapping::on_chip)
                };
                let special = tallying.into_iter().chain(
                    wide.or(structs.map(Mapping::structs))
                        .or(windows)
                        .or_else(panels)
                        .or_else(on_chip),
                );
                (special.chain(usual).collect(), jam::for_cpu(analysis, &band))
            }
        };
        // A tile of results in registers does better, where it has one inner loop to go through.
        let is_tiled =
            cpu_jam.factors.len() == 2 && panels::find(analysis, &band, read_only).is_some();
        let strips = strips::find(analysis, &band).filter(|_| !is_tiled).map(Rc::new);
        assumptions.extend(
            inner.iter().chain([&band]).flat_map(|band| band.parallel.assumptions.iter().cloned()),
        );
        Some(Self {
            mappings,
            cpu_jam,
            strips,
            tallies,
            colliding,
            batches,
            product: None,
            allows_same: false,
            band,
            inner,
            assumptions,
            unaliased,
        })
    }

    /// If several blocks may share a mapping's rows: a team's threads, and a block's rows.
    pub fn sliced(&self, analysis: &Analysis, mapping: &Mapping) -> Option<[u32; 2]> {
        let can = self.tallies.is_empty() && self.band.parallel.arrays.is_empty();
        mapping.block_teams().filter(|_| can && can_slice(analysis, &self.band, &self.inner))
    }

    /// The inner bands that are one loop, with none inside it.
    pub fn innermost_bands(&self, analysis: &Analysis) -> Vec<Band> {
        let parallel = |band: Band| self.inner.iter().find(|it| it.loops == band.loops).cloned();
        batches::innermost_loops(analysis, &self.band).filter_map(parallel).collect()
    }

    /// Those of them that a CPU vectorises only when they are long.
    pub fn sparse_rows(&self, analysis: &Analysis) -> Vec<Band> {
        let mut bands = self.innermost_bands(analysis);
        bands.retain(|row| self.band.has_sparse_rows(analysis, row.loops[0]));
        bands
    }

    /// This schedule for when the runtime has computed the nest's matrix product, if it has one.
    pub fn after_product(&self, analysis: &Analysis, may_reorder: bool) -> Option<Self> {
        let is_written =
            |base| analysis.accesses_in(self.band.loops[0]).any(|it| it.base == base && it.writes);
        let read_only = |base: Value| self.unaliased.contains(&base) && !is_written(base);
        // The sums take the place of the private memory that tallies need.
        let found = product::find(analysis, &self.band, read_only, may_reorder);
        let product = Some(found.filter(|_| self.tallies.is_empty())?);
        let mappings = vec![(Suits::default(), Mapping::Flat(Jam::default()))];
        let (inner, batches, cpu_jam, strips) = Default::default();
        Some(Self { product, mappings, inner, batches, cpu_jam, strips, ..self.clone() })
    }

    /// This schedule for a call with one array as both input and output, if only overlap keeps the
    /// nest from being parallel.
    pub fn in_place(&self, analysis: &Analysis) -> Option<Self> {
        let root = self.band.loops[0];
        let assumptions = self.band.parallel.assumptions.clone();
        let is_tolerant = |assumption: &Assumption| matches!(assumption, Assumption::Apart(first, second) if analysis.are_used_alike(root, *first, *second));
        let mappings =
            vec![(Suits::default(), Mapping::Flat(jam::for_streaming(analysis, &self.band)))];
        let (inner, unaliased, cpu_jam, batches) = Default::default();
        let is_possible = assumptions.iter().any(is_tolerant);
        is_possible.then(|| Self {
            assumptions,
            allows_same: true,
            mappings,
            inner,
            unaliased,
            cpu_jam,
            strips: None,
            batches,
            ..self.clone()
        })
    }

    /// A schedule that assumes nothing, with one mapping.
    pub fn safe(analysis: &Analysis, root: usize) -> Option<Self> {
        let finder = Finder { analysis, root, may_assume: false };
        let band = finder.band(root)?;
        let (inner, team_cost) = splittable(finder, &band);
        let mut mappings = mappings(analysis, &band, &inner, team_cost);
        mappings.drain(..mappings.len() - 1);
        let (assumptions, unaliased) = Default::default();
        Some(Self {
            mappings,
            cpu_jam: Jam::default(),
            strips: strips::find(analysis, &band).map(Rc::new),
            tallies: tallies(analysis, root),
            colliding: colliding(analysis, &band),
            batches: Vec::new(),
            product: None,
            allows_same: false,
            band,
            inner,
            assumptions,
            unaliased,
        })
    }
}

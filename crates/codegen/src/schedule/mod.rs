//! Decides how a parallel nest runs. The emitters only follow these decisions.

mod band;
mod jam;
mod product;
mod transposed;

pub use band::{Band, Finder};
pub use jam::Jam;
pub use product::Product;

use band::{stride_cost, weight};
use gangway_llvm::{AtomicOp, Opcode, Type, Value};
use gangway_middle::analysis::{Access, Analysis, Assumption, Node};
use gangway_middle::hint::Hint;
use indexmap::IndexSet;

pub const WARP: u32 = 32;
const BLOCK: u32 = 256;
/// The side of a tile that a block transposes, and the rows of threads that do it.
pub const TILE: u32 = 32;
pub const TILE_ROWS: u32 = 8;
/// The side of a block whose columns are teams.
pub const COLUMNS: u32 = 16;
/// Splitting an outer loop saves synchronising, which is worth this much more memory traffic.
const PREFER_OUTER: f64 = 2.0;
/// About the threads that keep a large card busy.
const BUSY_THREADS: i64 = 32768;

/// How a band lies on a GPU's threads.
#[derive(Debug, Clone)]
pub enum Mapping {
    /// Each thread runs whole iterations.
    Flat(Jam),
    /// `width` threads share an iteration, and split the schedule's inner bands.
    Teams { width: u32, jam: Jam },
    /// A block's columns are the teams, so that neighbouring threads have neighbouring iterations
    /// of the band and not of the inner ones.
    Columns,
    /// As `Flat`, but these loads go through a tile in shared memory.
    Transposing(Vec<Value>),
}

impl Mapping {
    fn teams(width: u32) -> Self {
        Self::Teams { width, jam: Jam::default() }
    }

    pub fn jam(&self) -> Jam {
        match self {
            Self::Flat(jam) | Self::Teams { jam, .. } => jam.clone(),
            Self::Columns | Self::Transposing(_) => Jam::default(),
        }
    }
}

/// The launches that a mapping suits. A row is one iteration of the band.
#[derive(Debug, Clone, Copy, Default)]
pub struct Suits {
    pub least_rows: Option<i64>,
    pub most_rows: Option<i64>,
    /// Of the inner bands' iterations, if the host knows them.
    pub least_inner: Option<i64>,
    pub most_inner: Option<i64>,
    /// It does not suit if the host cannot know them.
    pub needs_inner: bool,
}

/// An array that a kernel only adds to atomically. Each gang sums its first bytes privately.
#[derive(Debug, Clone, Copy)]
pub struct Tally {
    pub base: Value,
    pub ty: Type,
    pub operation: AtomicOp,
}

pub const TALLY_BYTES: u64 = 8192;

#[derive(Debug, Clone)]
pub struct Schedule {
    pub band: Band,
    /// The bands that a team's threads split.
    pub inner: Vec<Band>,
    /// The first that suits a launch is used; the last suits any.
    pub mappings: Vec<(Suits, Mapping)>,
    pub cpu_jam: Jam,
    pub tallies: Vec<Tally>,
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
        inner_bands(finder, band.loops[band.loops.len() - 1])
    } else {
        Default::default()
    }
}

/// Whether every iteration of a band runs the same instructions, those of its inner bands aside.
pub fn is_straight(analysis: &Analysis, band: &Band, inner: &[Band]) -> bool {
    let found = &analysis.tree.loops[band.loops[band.loops.len() - 1]];
    found.nodes[1..].iter().all(|node| match *node {
        Node::Loop(index) => inner.iter().any(|band| band.loops[0] == index),
        Node::Block(block) => {
            let is_plain = |at: Value| !(at.may_write() && at.is_used()) || Hint::of(at).is_some();
            block.successors().len() == 1 && block.instructions().into_iter().all(is_plain)
        }
    })
}

fn mappings(
    analysis: &Analysis,
    band: &Band,
    inner: &[Band],
    team_cost: f64,
) -> Vec<(Suits, Mapping)> {
    let root = band.loops[0];
    let mut flat = vec![(Suits::default(), Mapping::Flat(jam::for_streaming(analysis, band)))];
    let tile = jam::for_reuse(analysis, band, 2, [4, 4]);
    if tile.lanes() > 1 {
        let suits =
            Suits { least_rows: Some(BUSY_THREADS * tile.lanes() as i64), ..Suits::default() };
        flat.insert(0, (suits, Mapping::Flat(tile)));
    }
    if inner.is_empty() {
        return flat;
    }
    let few_long_rows = Suits {
        most_rows: Some(BUSY_THREADS / i64::from(WARP)),
        least_inner: Some(BLOCK.into()),
        ..Suits::default()
    };
    let mut long_rows = vec![(few_long_rows, Mapping::teams(BLOCK))];
    let jam = jam::for_teams(analysis, band);
    if jam.lanes() > 1 {
        let least_rows = Some(BUSY_THREADS / i64::from(WARP) * jam.lanes() as i64);
        let suits =
            Suits { least_rows, least_inner: Some(1024), needs_inner: true, ..Suits::default() };
        long_rows.push((suits, Mapping::Teams { width: WARP, jam }));
    }
    let gain = |own: &Band| {
        let cost = |along: &Band| {
            stride_cost(analysis, along.loops[along.order[0]], |within| {
                analysis.tree.encloses(own.loops[0], within)
            })
        };
        cost(band) - cost(own)
    };
    let flat_cost = stride_cost(analysis, band.loops[band.order[0]], |within| {
        analysis.tree.encloses(root, within)
    });
    let prefers_teams = team_cost < flat_cost && inner.iter().map(gain).sum::<f64>() > 0.0;
    let is_gangs = analysis.tree.loops[root].hint.as_ref().is_some_and(|hint| hint.over_gangs);
    if !is_gangs && !prefers_teams {
        let few_rows = Suits {
            most_rows: Some(BUSY_THREADS / 2),
            least_inner: Some(WARP.into()),
            ..Suits::default()
        };
        let has_memory =
            analysis.scopes.values().flatten().any(|scope| analysis.tree.encloses(root, *scope));
        // Each value that a column reduces takes 4 KiB of shared memory.
        let reduced: usize = inner.iter().map(|band| 2 * band.parallel.carried.len()).sum();
        if has_memory || reduced > 8 || !is_straight(analysis, band, inner) {
            return [long_rows, vec![(few_rows, Mapping::teams(WARP))], flat].concat();
        }
        // Rows that each read their own column gain nothing from a team's lockstep.
        let streams = jam::streams(analysis, band);
        long_rows.truncate(if streams { 1 } else { 2 });
        // Teams in lockstep reuse more than a thread's own tile does.
        if long_rows.len() > 1 {
            flat.drain(..flat.len() - 1);
        }
        long_rows[0].0.most_rows = Some(BUSY_THREADS / i64::from(BLOCK));
        let columns =
            Suits { most_rows: Some(2 * BUSY_THREADS), least_inner: Some(64), ..Suits::default() };
        return [long_rows, vec![(columns, Mapping::Columns)], flat].concat();
    }
    // Rows whose lengths come from memory are those of a sparse matrix or a graph, and short.
    let is_loaded = |band: &Band| {
        let last = analysis.last_iterations[band.loops[0]].as_ref();
        last.is_some_and(|last| analysis.is_irregular(last, Some(root))) && !is_gangs
    };
    if inner.iter().all(is_loaded) {
        return [long_rows, vec![(Suits::default(), Mapping::teams(8))]].concat();
    }
    let short_rows = Suits { most_inner: Some(8), ..Suits::default() };
    let narrow = flat.pop().map(|(_, mapping)| (short_rows, mapping)).filter(|_| !is_gangs);
    long_rows.into_iter().chain(narrow).chain([(Suits::default(), Mapping::teams(WARP))]).collect()
}

fn tallies(analysis: &Analysis, root: usize) -> Vec<Tally> {
    let bases: IndexSet<_> = analysis.accesses_in(root).map(|access| access.base).collect();
    let tally = |base: Value| {
        let adds = |access: &Access| {
            let update = Some(access.instruction)
                .filter(|at| at.is(Opcode::LLVMAtomicRMW) && !at.is_used())?;
            // Where neighbouring iterations have their own elements, they seldom collide.
            let collides = access.offset.as_constant().is_some()
                || analysis.is_irregular(&access.offset, Some(root));
            let is_sum = matches!(
                update.atomic_operation(),
                AtomicOp::LLVMAtomicRMWBinOpAdd | AtomicOp::LLVMAtomicRMWBinOpFAdd
            );
            (collides && is_sum && update.ty().size() >= 4)
                .then(|| (update.ty(), update.atomic_operation()))
        };
        let mut all = analysis.accesses_in(root).filter(|access| access.base == base).map(adds);
        let (ty, operation) = all.next()??;
        (analysis.inputs.of(base).is_some() && all.all(|other| other == Some((ty, operation))))
            .then_some(Tally { base, ty, operation })
    };
    bases.into_iter().filter_map(tally).take(2).collect()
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
        let (mappings, cpu_jam) = match staged {
            Some((_, loads)) => (
                vec![(Suits::default(), Mapping::Transposing(loads))],
                jam::for_transposing(analysis, &band),
            ),
            None => (
                mappings(analysis, &band, &inner, team_cost),
                jam::for_reuse(analysis, &band, 8, [16, 4]),
            ),
        };
        assumptions.extend(
            inner.iter().chain([&band]).flat_map(|band| band.parallel.assumptions.iter().cloned()),
        );
        Some(Self {
            mappings,
            cpu_jam,
            tallies,
            product: None,
            allows_same: false,
            band,
            inner,
            assumptions,
            unaliased,
        })
    }

    /// This schedule for when the runtime has computed the nest's matrix product, if it has one.
    pub fn after_product(&self, analysis: &Analysis, may_reorder: bool) -> Option<Self> {
        let is_written =
            |base| analysis.accesses_in(self.band.loops[0]).any(|it| it.base == base && it.writes);
        let read_only = |base: Value| self.unaliased.contains(&base) && !is_written(base);
        let product = Some(product::find(analysis, &self.band, read_only, may_reorder)?);
        let mappings = vec![(Suits::default(), Mapping::Flat(Jam::default()))];
        Some(Self { product, mappings, inner: Vec::new(), cpu_jam: Jam::default(), ..self.clone() })
    }

    /// This schedule for a call with one array as both input and output, if only overlap keeps the
    /// nest from being parallel.
    pub fn in_place(&self, analysis: &Analysis) -> Option<Self> {
        let root = self.band.loops[0];
        let assumptions = self.band.parallel.assumptions.clone();
        let is_tolerant = |assumption: &Assumption| matches!(assumption, Assumption::Apart(first, second) if analysis.are_used_alike(root, *first, *second));
        let mappings =
            vec![(Suits::default(), Mapping::Flat(jam::for_streaming(analysis, &self.band)))];
        let (inner, unaliased, cpu_jam) = Default::default();
        let is_possible = assumptions.iter().any(is_tolerant);
        is_possible.then(|| Self {
            assumptions,
            allows_same: true,
            mappings,
            inner,
            unaliased,
            cpu_jam,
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
            tallies: tallies(analysis, root),
            product: None,
            allows_same: false,
            band,
            inner,
            assumptions,
            unaliased,
        })
    }
}

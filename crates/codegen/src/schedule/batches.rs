//! Finds the sequential inner loops whose loads need not wait for earlier iterations, as in a
//! recurrence down a column.

use super::band::{Band, following_index};
use gangway_llvm::Value;
use gangway_middle::analysis::{Access, Analysis, Parallel, Polynomial, Symbol};

/// What a thread holds in registers ahead of its use.
const MOST_BYTES: u64 = 256;
const LARGEST: u64 = 8;
const MOST_INSTRUCTIONS: usize = 800;

/// A loop that runs `size` iterations after making all their `loads`.
#[derive(Debug, Clone)]
pub struct Batch {
    pub band: Band,
    pub loads: Vec<Value>,
    /// Those of them that do not read the thread's own arrays.
    pub from_memory: Vec<Value>,
    pub size: u64,
    /// Strides of arrays that the loop also writes. If one is zero, iterations run one by one.
    pub strides: Vec<Polynomial>,
    /// Each load of what the iteration before has stored, with that store.
    pub handed_on: Vec<(Value, Value)>,
}

/// The loops inside a band that have none inside them, and that a thread can step through itself.
pub fn innermost_loops<'a>(
    analysis: &'a Analysis,
    outer: &'a Band,
) -> impl Iterator<Item = Band> + 'a {
    let of_loop = |index: usize| {
        let found = &analysis.tree.loops[index];
        let carried = found.counted.as_ref()?.carried(found);
        let band = Band { loops: vec![index], order: vec![0], parallel: Parallel::default() };
        let is_handed_on = |at: &Value| found.outside_users(*at).is_empty() || carried.contains(at);
        let suits = index != outer.innermost()
            && analysis.tree.encloses(outer.innermost(), index)
            && !band.has_loops(analysis)
            && analysis.scopes.values().all(|scope| *scope != Some(index))
            && analysis.tree.instructions(index).iter().all(is_handed_on);
        suits.then_some(band)
    };
    (0..analysis.tree.loops.len()).filter_map(of_loop)
}

/// Whether every iteration of a band gets to an inner loop, and runs it as many times.
pub fn is_in_step(analysis: &Analysis, outer: &Band, index: usize) -> bool {
    let tree = &analysis.tree;
    let is_even = |index: usize| {
        let (found, parent) = (&tree.loops[index], tree.loops[index].parent?);
        tree.loops[parent].counted.as_ref()?;
        let around = Band { loops: vec![parent], order: vec![0], parallel: Default::default() };
        Some(
            !tree.loops[outer.loops[0]].defines(found.counted.as_ref()?.trip)
                && around.always_run(analysis).contains(&found.header),
        )
    };
    let mut loops = tree.outward(Some(index)).take_while(|index| *index != outer.innermost());
    loops.all(|index| is_even(index) == Some(true))
}

/// Where a load finds its value, if not just in memory at its own turn.
enum Source {
    /// No earlier iteration writes its element, unless this stride is zero.
    Untouched(Option<Polynomial>),
    Store(Value),
}

fn source(analysis: &Analysis, band: &Band, load: &Access) -> Option<Source> {
    let index = band.loops[0];
    let is_rival = |it: &&Access| it.writes && it.base == load.base;
    let store = match analysis.accesses_in(index).filter(is_rival).collect::<Vec<_>>()[..] {
        [] => return Some(Source::Untouched(None)),
        [store] if store.instruction.is_plain_access() => store,
        _ => return None,
    };
    let (stride, ty) = (load.offset.split(index as Symbol)?.0, load.instruction.ty());
    let order = analysis.tree.instructions(index);
    let rank = |access: &Access| order.iter().position(|at| *at == access.instruction);
    let is_regular = load.is_exact
        && store.is_exact
        && store.instruction.operand(0).ty() == ty
        && !analysis.is_irregular(&load.offset, Some(index))
        && analysis.symbols.has_no_counters(&stride)
        && stride.terms().all(|(_, times)| times % ty.size() as i64 == 0)
        && rank(load) < rank(store);
    let ahead = &load.offset - &store.offset;
    match ahead {
        _ if !is_regular => None,
        _ if ahead == Polynomial::default() || ahead == stride => {
            Some(Source::Untouched(Some(stride)))
        }
        _ => (ahead == -&stride && band.always_run(analysis).contains(&store.instruction.block()))
            .then_some(Source::Store(store.instruction)),
    }
}

fn of_loop(analysis: &Analysis, outer: &Band, band: Band, unaliased: &[Value]) -> Option<Batch> {
    let index = band.loops[0];
    if analysis.verdict(index).is_ok() || unaliased.is_empty() {
        return None;
    }
    let [along, across] =
        [index, outer.loops[outer.order[0]]].map(|it| following_index(analysis, it));
    let always = band.always_run(analysis);
    let is_new = |access: &&Access| {
        let load = access.instruction;
        load.is_load()
            && load.is_plain_access()
            && (access.base.is_alloca()
                || (unaliased.contains(&access.base) && across.contains(&load)))
            && always.contains(&load.block())
            && along.contains(&load)
            && band.follows_from_indices(analysis, load.operand(0))
    };
    let (mut loads, mut strides, mut handed_on) = (Vec::new(), Vec::new(), Vec::new());
    for access in analysis.accesses_in(index).filter(is_new) {
        match source(analysis, &band, access) {
            Some(Source::Untouched(stride)) => {
                loads.push(access.instruction);
                strides.extend(stride);
            }
            Some(Source::Store(store)) => handed_on.push((access.instruction, store)),
            None => {}
        }
    }
    let bytes: u64 = loads.iter().map(|load| load.ty().size()).sum();
    let copies = MOST_INSTRUCTIONS / analysis.tree.instructions(index).len();
    let most = MOST_BYTES.checked_div(bytes)?.min(copies as u64);
    let size = 1 << most.min(LARGEST).checked_ilog2().filter(|it| *it > 0)?;
    let shared = analysis.accesses_in(index).filter(|access| !access.base.is_alloca());
    let from_memory = shared.map(|it| it.instruction).filter(|it| loads.contains(it)).collect();
    Some(Batch { band, loads, from_memory, size, strides, handed_on })
}

/// `unaliased` are the pointers that alone reach their memory.
pub fn find(analysis: &Analysis, band: &Band, unaliased: &[Value]) -> Vec<Batch> {
    let inner = innermost_loops(analysis, band);
    inner.filter_map(|inner| of_loop(analysis, band, inner, unaliased)).collect()
}

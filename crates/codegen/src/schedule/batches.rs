//! Finds the sequential inner loops whose loads need not wait for earlier iterations, as in a
//! recurrence down a column.

use super::band::{Band, following_index};
use gangway_llvm::Value;
use gangway_middle::analysis::{Access, Analysis, Parallel};

/// What a thread holds in registers ahead of its use.
const MOST_BYTES: u64 = 256;
const LARGEST: u64 = 8;
const MOST_INSTRUCTIONS: usize = 800;

/// A loop that runs `size` iterations after making all their `loads`.
#[derive(Debug, Clone)]
pub struct Batch {
    pub band: Band,
    pub loads: Vec<Value>,
    pub size: u64,
}

fn of_loop(
    analysis: &Analysis,
    outer: &Band,
    index: usize,
    read_only: &dyn Fn(Value) -> bool,
) -> Option<Batch> {
    let (found, counted) =
        (&analysis.tree.loops[index], analysis.tree.loops[index].counted.as_ref()?);
    let band = Band { loops: vec![index], order: vec![0], parallel: Parallel::default() };
    let instructions = analysis.tree.instructions(index);
    let is_handed_on =
        |at: &Value| found.outside_users(*at).is_empty() || counted.carried(found).contains(at);
    let has_memory = analysis.scopes.values().any(|scope| *scope == Some(index));
    if band.has_loops(analysis)
        || analysis.verdict(index).is_ok()
        || has_memory
        || !instructions.iter().all(is_handed_on)
    {
        return None;
    }
    let [along, across] =
        [index, outer.loops[outer.order[0]]].map(|it| following_index(analysis, it));
    let always = band.always_run(analysis);
    let is_new = |access: &&Access| {
        let load = access.instruction;
        load.is_load()
            && !load.may_write()
            && read_only(access.base)
            && always.contains(&load.block())
            && along.contains(&load)
            && across.contains(&load)
            && band.follows_from_indices(analysis, load.operand(0))
    };
    let loads: Vec<_> =
        analysis.accesses_in(index).filter(is_new).map(|it| it.instruction).collect();
    let bytes: u64 = loads.iter().map(|load| load.ty().size()).sum();
    let most = MOST_BYTES.checked_div(bytes)?.min((MOST_INSTRUCTIONS / instructions.len()) as u64);
    let size = 1 << most.min(LARGEST).checked_ilog2().filter(|it| *it > 0)?;
    Some(Batch { band, loads, size })
}

pub fn find(analysis: &Analysis, band: &Band, read_only: impl Fn(Value) -> bool) -> Vec<Batch> {
    let is_inner = |index: &usize| {
        analysis.tree.encloses(band.innermost(), *index) && *index != band.innermost()
    };
    let inner = (0..analysis.tree.loops.len()).filter(is_inner);
    inner.filter_map(|index| of_loop(analysis, band, index, &read_only)).collect()
}

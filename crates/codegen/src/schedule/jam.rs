//! How many iterations of a band one thread runs in lockstep.
//!
//! Their loads then overlap in time, and those that they have in common are made once.

use super::ahead::{self, Ahead};
use super::band::{Band, following, following_index};
use gangway_llvm::{Opcode, Value};
use gangway_middle::analysis::{Access, Analysis, Flow, has_no_effect};
use std::collections::HashSet;
use std::rc::Rc;

#[derive(Debug, Clone, Default)]
pub struct Jam {
    /// Positions in the band's loops, each with its number of iterations.
    pub factors: Vec<(usize, u32)>,
    /// The instructions that each iteration needs its own copy of.
    pub varying: Rc<HashSet<Value>>,
    /// Whether the iterations have loops of their own.
    pub has_loops: bool,
    /// If they may branch apart, they run in turn, and only these loads are made together.
    pub ahead: Option<Rc<Ahead>>,
}

impl Jam {
    pub fn lanes(&self) -> usize {
        self.factors.iter().map(|(_, factor)| *factor as usize).product()
    }

    pub fn factor(&self, position: usize) -> u32 {
        self.factors.iter().find(|(at, _)| *at == position).map_or(1, |(_, factor)| *factor)
    }

    /// Whether it only takes several rows of a band, through which one loop can then run.
    pub fn is_of_rows(&self, band: &Band) -> bool {
        !self.has_loops && matches!(self.factors[..], [(position, _)] if position != band.order[0])
    }

    /// For each of its loops, the position and how many iterations a lane is past the first.
    pub fn steps(&self, mut lane: usize) -> impl Iterator<Item = (usize, i64)> {
        self.factors.iter().map(move |(position, factor)| {
            let steps = lane % *factor as usize;
            lane /= *factor as usize;
            (*position, steps as i64)
        })
    }

    /// `None` if the iterations might branch apart.
    pub(super) fn new(
        analysis: &Analysis,
        band: &Band,
        factors: Vec<(usize, u32)>,
    ) -> Option<Self> {
        let (tree, root) = (&analysis.tree, band.loops[0]);
        let has_own_memory =
            analysis.scopes.values().flatten().any(|scope| tree.encloses(root, *scope));
        let keeps_last =
            band.parallel.carried.iter().any(|carried| matches!(carried.flow, Flow::Last { .. }));
        if factors.is_empty() || has_own_memory || keeps_last || !band.parallel.arrays.is_empty() {
            return None;
        }
        let indices = factors
            .iter()
            .flat_map(|(at, _)| &tree.counted(band.loops[*at]).inductions)
            .map(|it| it.phi);
        let carried =
            band.loops.iter().flat_map(|index| tree.counted(*index).carried(&tree.loops[*index]));
        let effects =
            tree.instructions(root).into_iter().filter(|at| at.may_write() && !has_no_effect(*at));
        let varying = following(analysis, root, indices.chain(carried).chain(effects));
        let is_bands_test =
            |at: &Value| band.loops.iter().any(|index| tree.loops[*index].header == at.block());
        let stays_together = varying.iter().all(|at| !at.is_terminator() || is_bands_test(at));
        let has_loops = band.has_loops(analysis);
        stays_together.then(|| Self { factors, varying: Rc::new(varying), has_loops, ahead: None })
    }
}

/// About the instructions of one iteration. Index arithmetic is mostly shared or folded away.
pub fn size(analysis: &Analysis, band: &Band) -> usize {
    let size = |at: Value| match at.callee() {
        _ if has_no_effect(at) => 0,
        Some(callee) if !callee.is_intrinsic() => 40,
        _ if at.is(Opcode::LLVMSRem) || at.is(Opcode::LLVMSDiv) => 10,
        _ => usize::from(
            !at.is_offset()
                && !at.is(Opcode::LLVMSExt)
                && !at.is(Opcode::LLVMZExt)
                && !at.is_terminator(),
        ),
    };
    analysis.tree.instructions(band.loops[0]).into_iter().map(size).sum()
}

struct Body<'a> {
    analysis: &'a Analysis,
    band: &'a Band,
    instructions: usize,
    has_loops: bool,
}

impl<'a> Body<'a> {
    fn new(analysis: &'a Analysis, band: &'a Band) -> Self {
        Self {
            analysis,
            band,
            instructions: size(analysis, band),
            has_loops: band.has_loops(analysis),
        }
    }

    /// Whether the loop at `position` is long enough for `factor` iterations at once.
    fn is_long(&self, position: usize, factor: u32) -> bool {
        self.analysis
            .tree
            .counted(self.band.loops[position])
            .trip
            .as_int()
            .is_none_or(|trip| trip >= 8 * i64::from(factor))
    }

    /// Whether iterations along a loop load the same values in the loops inside the band.
    fn shares_loads(&self, position: usize) -> bool {
        let moving = following_index(self.analysis, self.band.loops[position]);
        let is_deep =
            |within: Option<usize>| within.is_some_and(|index| !self.band.loops.contains(&index));
        let mut accesses = self.analysis.accesses_in(self.band.loops[0]);
        accesses.any(|access| {
            is_deep(access.within)
                && !access.writes
                && !moving.contains(&access.instruction)
                && access.offset.as_constant().is_none()
        })
    }

    fn moving_loads(&self) -> Vec<&'a Access> {
        let all = self.analysis.accesses_in(self.band.loops[0]);
        all.filter(|access| !access.writes && access.offset.as_constant().is_none()).collect()
    }

    /// How many of an iteration's loads the next one along a loop makes too.
    fn shared_with_next(&self, position: usize) -> usize {
        let loads = self.moving_loads();
        let is_shared = |load: &&&Access| {
            let step = load.offset.split(self.band.loops[position] as u32);
            let next = step.map(|(step, _)| &load.offset + &step);
            loads.iter().any(|it| it.base == load.base && Some(&it.offset) == next.as_ref())
        };
        loads.iter().filter(is_shared).count()
    }

    /// The first that is possible of the factors for the closest loop and the next, with `wanted`.
    fn jam(&self, factors: &[u32], wanted: impl Fn(usize) -> bool) -> Jam {
        let all = self.band.order.iter().copied().zip(factors.iter().copied());
        let all: Vec<_> = all
            .filter(|(position, factor)| {
                *factor > 1 && self.is_long(*position, *factor) && wanted(*position)
            })
            .collect();
        let choices = [all.clone()].into_iter().chain(all.iter().map(|one| vec![*one]));
        choices
            .into_iter()
            .find_map(|factors| Jam::new(self.analysis, self.band, factors))
            .unwrap_or_default()
    }
}

/// For a GPU thread of a band without inner loops: enough loads in flight to fill the memory bus.
pub fn for_streaming(analysis: &Analysis, band: &Band) -> Jam {
    let body = Body::new(analysis, band);
    // Loops past the third share z with it, and so have no neighbours along it.
    let axes = if band.order.len() > 3 { 2 } else { band.order.len() };
    let axis = (1..axes).rev().find(|axis| body.is_long(band.order[*axis], 4)).unwrap_or(0);
    let loads = body.moving_loads();
    let loaded_bytes: i64 =
        loads.iter().filter_map(|access| access.bytes.as_ref()?.as_constant()).sum();
    let factor = match (body.instructions, axis > 0 && body.shared_with_next(band.order[axis]) > 0)
    {
        _ if body.has_loops => 1,
        (0..40, _) if (1..8).contains(&loaded_bytes) => 8,
        // A filter is bound by its loads from the cache, which more rows share.
        (0..2000, true)
            if band.loops.len() == 2
                && loads.len() >= 24
                && body.instructions < 8 * loads.len() =>
        {
            if loads.len() <= 128 {
                8
            } else {
                4
            }
        }
        (0..200, true) => 4,
        (0..400, true) => 2,
        // One iteration's loads are enough.
        _ if loaded_bytes >= 48 => 1,
        (0..80, _) => 4,
        (0..200, _) => 2,
        _ => 1,
    };
    let mut factors = [1; 3];
    factors[axis] = factor;
    let together = body.jam(&factors, |_| true);
    let (position, factor) = (band.order[axis], factor.min(4));
    if together.lanes() > 1 || factor == 1 || !body.is_long(position, factor) {
        return together;
    }
    let in_turn = |ahead| Jam {
        factors: vec![(position, factor)],
        ahead: Some(Rc::new(ahead)),
        ..Jam::default()
    };
    ahead::find(analysis, band).map_or(together, in_turn)
}

/// For a band with inner loops: a tile of results in registers. `factors` are for the closest
/// loop alone, then for the two closest.
pub fn for_reuse(analysis: &Analysis, band: &Band, alone: u32, pair: [u32; 2]) -> Jam {
    let body = Body::new(analysis, band);
    let is_pair = band.order.len() > 1
        && body.shares_loads(band.order[0])
        && body.shares_loads(band.order[1]);
    match body.instructions {
        _ if !body.has_loops => Jam::default(),
        0..60 if is_pair => body.jam(&pair, |_| true),
        0..150 => body.jam(&[alone], |position| body.shares_loads(position)),
        _ => Jam::default(),
    }
}

/// Whether an inner loop reads data that is new in each of its iterations and of the band's.
pub fn streams(analysis: &Analysis, band: &Band) -> bool {
    let moving = following_index(analysis, band.loops[band.order[0]]);
    let is_new = |access: &Access| {
        let inner = access.within.filter(|inner| !band.loops.contains(inner));
        moving.contains(&access.instruction)
            && inner.is_some_and(|inner| {
                analysis.tree.loops[inner].counted.is_none()
                    || following_index(analysis, inner).contains(&access.instruction)
            })
    };
    analysis.accesses_in(band.loops[0]).any(is_new)
}

/// For a team that splits the inner loops of a single loop: rows that share their loads.
pub fn for_teams(analysis: &Analysis, band: &Band) -> Jam {
    let factor = if Body::new(analysis, band).instructions < 70 { 8 } else { 4 };
    // Rows that each stream their own data gain little from more than a few.
    let streams = streams(analysis, band);
    if band.loops.len() == 1 {
        for_reuse(analysis, band, if streams { 2 } else { factor }, [1, 1])
    } else {
        Jam::default()
    }
}

/// For a thread of a narrow team: its iterations of a short loop that only reads.
pub fn for_short_rows(analysis: &Analysis, band: &Band) -> Option<Jam> {
    let body = Body::new(analysis, band);
    let only_reads = |at: Value| !at.may_write() || has_no_effect(at);
    let is_simple = band.loops.len() == 1
        && !body.has_loops
        && analysis.tree.instructions(band.loops[0]).into_iter().all(only_reads);
    let factor = if body.instructions < 80 { 4 } else { 2 };
    Jam::new(analysis, band, vec![(0, factor)]).filter(|_| is_simple && body.instructions < 200)
}

/// For a thread of a wide team: a batch of its iterations, so that their loads pass their stores.
pub fn for_batches(analysis: &Analysis, band: &Band, size: u32) -> Option<Jam> {
    Jam::new(analysis, band, vec![(0, size)]).filter(|jam| !jam.has_loops && size > 1)
}

/// For a CPU thread. A filter is bound by its loads from the cache, which several rows share.
pub fn for_cpu(analysis: &Analysis, band: &Band) -> Jam {
    let body = Body::new(analysis, band);
    let (loads, root) = (body.moving_loads(), band.loops[0]);
    // The rows of more arrays would evict each other, and a sum over rows is not vectorised.
    let is_one_to_one = loads.iter().all(|load| load.base == loads[0].base)
        && analysis.accesses_in(root).filter(|access| access.writes).count() == 1
        && !band.reduces();
    let is_filter = |position| {
        is_one_to_one && body.shared_with_next(position) >= loads.len().div_ceil(2).max(6)
    };
    match body.instructions {
        _ if body.has_loops => for_reuse(analysis, band, 8, [16, 4]),
        // Four rows of a 5x5 filter no longer fit in 16 registers.
        0..600 => body.jam(&[1, 3], is_filter),
        _ => Jam::default(),
    }
}

/// For a CPU thread whose loads run along the second closest loop: a cache line of each.
pub fn for_transposing(analysis: &Analysis, band: &Band) -> Jam {
    let body = Body::new(analysis, band);
    if body.instructions < 30 { body.jam(&[4, 8], |_| true) } else { Jam::default() }
}

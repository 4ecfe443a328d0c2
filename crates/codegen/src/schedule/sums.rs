//! Finds the atomic additions that a kernel can gather before they reach memory.

use super::band::{Band, following_index};
use gangway_llvm::{AtomicOp, Opcode, Type, Value};
use gangway_middle::analysis::{Access, Analysis};
use indexmap::IndexSet;

const LARGEST_GROUP: usize = 9;

/// An array that a kernel only adds to atomically. Each gang sums its first bytes privately.
#[derive(Debug, Clone, Copy)]
pub struct Tally {
    pub base: Value,
    pub ty: Type,
    pub operation: AtomicOp,
}

pub const TALLY_BYTES: u64 = 8192;

/// Whether an access is an atomic addition whose old value nothing needs.
fn is_sum(access: &Access) -> bool {
    let at = access.instruction;
    let adds = [AtomicOp::LLVMAtomicRMWBinOpAdd, AtomicOp::LLVMAtomicRMWBinOpFAdd];
    at.is(Opcode::LLVMAtomicRMW)
        && !at.is_used()
        && adds.contains(&at.atomic_operation())
        && [4, 8].contains(&at.ty().size())
}

/// The sums that neighbouring iterations may make at one address. Those of a group lie a fixed
/// distance apart, and may all wait for the last.
pub fn colliding(analysis: &Analysis, band: &Band) -> Vec<Vec<Value>> {
    let (root, moving) = (band.loops[0], following_index(analysis, band.loops[band.order[0]]));
    let collides = |access: &&Access| {
        !moving.contains(&access.instruction.operand(0))
            || analysis.is_irregular(&access.offset, Some(root))
    };
    let goes_with = |earlier: &Access, later: &Access| {
        let (first, last, distance) =
            (earlier.instruction, later.instruction, &later.offset - &earlier.offset);
        let mut between =
            std::iter::successors(first.next(), |at| at.next()).take_while(|at| *at != last);
        let is_indifferent = |at: Value| {
            let mut own = analysis.accesses_in(root).filter(|it| it.instruction == at);
            !analysis.accesses.opaque.contains(&at)
                && own.all(|it| is_sum(it) || (it.base != later.base && !at.is_atomic()))
        };
        (earlier.base, first.block(), first.ty()) == (later.base, last.block(), last.ty())
            && !analysis.is_irregular(&distance, Some(root))
            && analysis.symbols.has_no_counters(&distance)
            && between.all(is_indifferent)
    };
    let mut groups: Vec<Vec<&Access>> = Vec::new();
    for sum in analysis.accesses_in(root).filter(|it| is_sum(it)).filter(collides) {
        match groups
            .iter_mut()
            .find(|group| group.len() < LARGEST_GROUP && goes_with(group[0], sum))
        {
            Some(group) => group.push(sum),
            None => groups.push(vec![sum]),
        }
    }
    groups.iter().map(|group| group.iter().map(|it| it.instruction).collect()).collect()
}

pub fn tallies(analysis: &Analysis, root: usize) -> Vec<Tally> {
    let bases: IndexSet<_> = analysis.accesses_in(root).map(|access| access.base).collect();
    let tally = |base: Value| {
        let adds = |access: &Access| {
            let update = access.instruction;
            // Where neighbouring iterations have their own elements, they seldom collide.
            let collides = access.offset.as_constant().is_some()
                || analysis.is_irregular(&access.offset, Some(root));
            (collides && is_sum(access)).then(|| (update.ty(), update.atomic_operation()))
        };
        let mut all = analysis.accesses_in(root).filter(|access| access.base == base).map(adds);
        let (ty, operation) = all.next()??;
        (analysis.inputs.of(base).is_some() && all.all(|other| other == Some((ty, operation))))
            .then_some(Tally { base, ty, operation })
    };
    bases.into_iter().filter_map(tally).take(2).collect()
}

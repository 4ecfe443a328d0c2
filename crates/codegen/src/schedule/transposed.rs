//! Finds loads that run along another loop of a band than the one that its threads do.

use super::band::Band;
use gangway_llvm::Value;
use gangway_middle::analysis::{Access, Analysis};

/// A position in the band's loops, and the loads that are contiguous along it and scattered along
/// the closest loop. Each is made in every iteration, from memory that is `read_only`.
pub fn find(
    analysis: &Analysis,
    band: &Band,
    read_only: impl Fn(Value) -> bool,
) -> Option<(usize, Vec<Value>)> {
    let innermost = band.innermost();
    let is_long = |position: usize| {
        analysis.tree.counted(band.loops[position]).trip.as_int().is_none_or(|trip| trip >= 32)
    };
    if band.has_loops(analysis) || !is_long(band.order[0]) {
        return None;
    }
    let stride = |access: &Access, position: usize| {
        access.offset.split(band.loops[position] as u32).and_then(|(slope, _)| slope.as_constant())
    };
    let suits = |access: &Access, position| {
        let (load, bytes) = (access.instruction, access.instruction.ty());
        load.is_load()
            && !load.may_write()
            && load.block() == analysis.tree.counted(innermost).body
            && read_only(access.base)
            && bytes.size() <= 16
            && stride(access, position).is_some_and(|stride| stride.unsigned_abs() == bytes.size())
            && stride(access, band.order[0]).is_none_or(|stride| stride.abs() >= 128)
            && band.follows_from_indices(analysis, load.operand(0))
    };
    let along = |position: &usize| {
        let loads = analysis
            .accesses_in(innermost)
            .filter(|access| suits(access, *position))
            .map(|access| access.instruction);
        let mut room = 32;
        let fits = |load: &Value| {
            u64::checked_sub(room, load.ty().size()).inspect(|left| room = *left).is_some()
        };
        (*position, loads.filter(fits).collect::<Vec<_>>())
    };
    band.order[1..]
        .iter()
        .filter(|position| is_long(**position))
        .map(along)
        .find(|(_, loads)| !loads.is_empty())
}

//! The arrays that each iteration of a nest has its own of, and how iterations can interleave them.

use super::band::Band;
use super::{Batch, jam};
use gangway_llvm::Value;
use gangway_middle::analysis::{Analysis, closure};
use gangway_middle::hint;
use indexmap::IndexMap;

/// A thread's share of a block's shared memory, with some left for reductions. With less to hold than
/// the least, the caches do as well.
pub const ON_CHIP_BYTES: std::ops::RangeInclusive<i64> = 128..=1472;
/// A larger body needs more threads than shared memory has room for.
const MOST_INSTRUCTIONS: usize = 120;

#[derive(Debug, Clone, Default)]
pub struct OwnArrays {
    /// Each array, with the bytes of its elements.
    pub arrays: IndexMap<Value, i64>,
    /// Each load and store, with its array.
    pub accesses: IndexMap<Value, Value>,
}

/// `None` if one is used other than element by element.
pub fn find(analysis: &Analysis, root: usize) -> Option<OwnArrays> {
    let is_own = |scope: &Option<usize>| scope.is_some_and(|it| analysis.tree.encloses(root, it));
    let arrays = analysis.scopes.iter().filter(|(_, scope)| is_own(scope)).map(|(array, _)| *array);
    let addresses = closure(arrays, |at| at.users().into_iter().filter(|it| it.is_offset()));
    let mut own = OwnArrays::default();
    for access in analysis.accesses_in(root).filter(|it| addresses.contains(&it.base)) {
        let (at, bytes) = (access.instruction, access.bytes.as_ref()?.as_constant()?);
        let suits = at.is_plain_access()
            && access.base.is_alloca()
            && !(at.is_store() && addresses.contains(&at.operand(0)))
            && *own.arrays.entry(access.base).or_insert(bytes) == bytes
            && i64::from(at.alignment()) >= bytes;
        own.accesses.insert(at, suits.then_some(access.base)?);
    }
    let is_known =
        |at: Value| at.is_offset() || own.accesses.contains_key(&at) || hint::is_scope_start(at);
    addresses.iter().flat_map(|it| it.users()).all(is_known).then_some(own)
}

/// Those that a GPU should keep in shared memory: the work arrays of a light recurrence, whose
/// batches of loads make up for having few threads.
pub fn on_chip(analysis: &Analysis, band: &Band, batches: &[Batch]) -> Option<OwnArrays> {
    let own = find(analysis, band.loops[0])?;
    let element = *own.arrays.first()?.1;
    let is_alike = |(array, bytes): (&Value, &i64)| {
        *bytes == element && !analysis.tree.loops[band.loops[0]].defines(array.operand(0))
    };
    let suits = batches.iter().any(|batch| !batch.from_memory.is_empty())
        && band.parallel.carried.len() <= 2
        && band.parallel.arrays.is_empty()
        && jam::size(analysis, band) <= MOST_INSTRUCTIONS
        && own.arrays.iter().all(is_alike);
    suits.then_some(own)
}

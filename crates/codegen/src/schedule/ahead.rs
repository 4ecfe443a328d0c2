//! Finds the loads that an iteration can make before it starts, whichever way it then branches.

use super::band::{Band, following_index};
use gangway_llvm::{Block, Value};
use gangway_middle::analysis::{Access, Analysis, closure, has_no_effect};
use gangway_middle::hint::Hint;
use std::collections::HashSet;

/// More blocks on the way to a load make its test too long.
const MOST_BLOCKS: usize = 8;
const MOST_BYTES: u64 = 48;

#[derive(Debug)]
pub struct Ahead {
    pub loads: Vec<Value>,
    /// The blocks that every iteration runs. The way to any other load follows from the indices.
    pub always: HashSet<Block>,
}

pub fn find(analysis: &Analysis, band: &Band) -> Option<Ahead> {
    let (root, always) = (&analysis.tree.loops[band.loops[0]], band.always_run(analysis));
    let is_computable = |value: Value| {
        let inside = |at: &Value| root.defines(*at) && !at.is_phi();
        band.follows_from_indices(analysis, value)
            && root.parts(value).iter().filter(|at| inside(at)).all(|at| at.can_speculate())
    };
    let is_foreseen = |block: Block| {
        let earlier =
            |block: Block| if always.contains(&block) { Vec::new() } else { block.predecessors() };
        let way = closure(earlier(block), earlier);
        let is_known = |from: &Block| {
            from.successors().len() == 1 || from.condition().is_some_and(is_computable)
        };
        way.len() <= MOST_BLOCKS && way.iter().all(is_known)
    };
    let is_first = |load: Value| {
        let earlier =
            |block: Block| if block == root.header { Vec::new() } else { block.predecessors() };
        let is_forward = |from: &Block, to: Block| {
            !band.loops.iter().any(|index| {
                analysis.tree.loops[*index].header == to
                    && analysis.tree.counted(*index).latch == *from
            })
        };
        let step = |block: Block| {
            earlier(block).into_iter().filter(|from| is_forward(from, block)).collect::<Vec<_>>()
        };
        let own = load.block().instructions().into_iter().take_while(|at| *at != load);
        let mut before =
            closure(step(load.block()), step).into_iter().flat_map(Block::instructions).chain(own);
        before.all(|at| !at.may_write() || has_no_effect(at))
    };
    // A thread's iterations all use its one copy of a private or a reduced array.
    let is_shared = |base: Value| {
        let is_own = |at: &Value| at.is_alloca() || Hint::of(*at).is_some();
        !closure([base], |at| if at.is_instruction() { at.operands() } else { Vec::new() })
            .iter()
            .any(is_own)
    };
    let moving = following_index(analysis, band.loops[band.order[0]]);
    let suits = |access: &&Access| {
        let load = access.instruction;
        load.is_load()
            && !load.may_write()
            && is_shared(access.base)
            && access.within == Some(band.innermost())
            && moving.contains(&load)
            && is_computable(load.operand(0))
            && is_foreseen(load.block())
            && is_first(load)
    };
    let loads: Vec<_> =
        analysis.accesses_in(band.loops[0]).filter(suits).map(|it| it.instruction).collect();
    let bytes: u64 = loads.iter().map(|load| load.ty().size()).sum();
    (1..=MOST_BYTES).contains(&bytes).then_some(Ahead { loads, always })
}

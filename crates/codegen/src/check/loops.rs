//! Notes where each independent loop starts, iterates and ends. Runs on lowered, unoptimised IR.

use super::note::{Kind, Note};
use super::{definitions, discarded, is_wanted, scalars};
use gangway_abi::check::probe_flags::*;
use gangway_directives::unit::{Levels, Order, Unit};
use gangway_llvm::{Block, Builder, Dominators, Function, Module};
use gangway_middle::hint::{Hint, LoopHint};
use gangway_middle::openmp::is_target;
use gangway_middle::region::Region;
use indexmap::IndexSet;
use std::hash::{Hash, Hasher};

pub struct Independent {
    /// The header first.
    pub blocks: IndexSet<Block>,
    pub hint: LoopHint,
}

fn independent_loops(function: Function) -> Vec<Independent> {
    let stated = |found: gangway_llvm::NaturalLoop| {
        let hint =
            found.blocks[0].instructions().into_iter().find_map(|at| match Hint::of(at) {
                Some(Hint::Loop(hint)) if hint.order == Order::Independent => Some(hint),
                _ => None,
            })?;
        Some(Independent { blocks: found.blocks.into_iter().collect(), hint })
    };
    Dominators::new(function).loops().into_iter().filter_map(stated).collect()
}

/// Whether what is private to the code around a loop is also private to each gang or thread that
/// runs its iterations.
fn owns_locals(found: &Independent, all: &[Independent], is_openmp: bool, is_region: bool) -> bool {
    let Levels { gang, worker, vector } = found.hint.levels;
    let others = || all.iter().filter(|other| other.hint.location != found.hint.location);
    let is_outermost = || {
        is_region && !others().any(|it| !it.hint.over_gangs && it.blocks.contains(&found.blocks[0]))
    };
    let has_inner = || others().any(|other| found.blocks.contains(&other.blocks[0]));
    if is_openmp {
        !vector
    } else {
        !worker && !vector && (gang || (is_outermost() && has_inner()))
    }
}

/// A number that no other function of the link gives to anything.
pub fn unique(function: Function, index: usize) -> i64 {
    let mut hasher = rustc_hash::FxHasher::default();
    (function.name(), index).hash(&mut hasher);
    hasher.finish() as i64
}

pub fn mark_loops(module: &Module, unit: &Unit) {
    let regions = Region::all(module);
    for function in definitions(module).into_iter().filter(|it| is_wanted(*it)) {
        let region = regions.iter().find(|region| region.body == function);
        let all = independent_loops(function);
        if all.is_empty() && region.is_none() {
            continue;
        }
        scalars::mark(module, function, region, unit, &all);
        region.inspect(|region| discarded::mark(module, region, unit));
        for (index, found) in all.iter().enumerate() {
            let (location, header) = (&found.hint.location, found.blocks[0]);
            let owns = owns_locals(found, &all, is_target(function), region.is_some());
            let flags = if owns { OWNS_LOCALS } else { 0 };
            let note = |kind, place| {
                Note {
                    flags: flags | if found.hint.over_gangs { OVER_GANGS } else { 0 },
                    position: [location.line, location.column],
                    ..Note::new(kind, unique(function, index), &location.file)
                }
                .emit(&Builder::before(module, place));
            };
            let is_outside = |block: &Block| !found.blocks.contains(block);
            for before in header.predecessors().into_iter().filter(is_outside) {
                note(Kind::Enter, before.terminator());
            }
            note(Kind::Iterate, header.start());
            let targets = found.blocks.iter().flat_map(|block| block.successors());
            for exit in targets.filter(is_outside).collect::<IndexSet<_>>() {
                if !exit.start().is(gangway_llvm::Opcode::LLVMLandingPad) {
                    note(Kind::Leave, exit.start());
                }
            }
        }
    }
}

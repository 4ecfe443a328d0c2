//! What makes code slow on a GPU, whichever model it was written in.
//!
//! `moving` is always the set of values that differ between neighbouring threads.

use gangway_directives::diagnostic::Location;
use gangway_llvm::{Block, Dominators, Function, Opcode, Type, Value};
use gangway_middle::analysis::closure;
use gangway_middle::analysis::{Access, LoopTree, Meaning, Polynomial, Symbols};
use gangway_middle::{hint, library};
use serde_json::{Value as Json, json};
use std::collections::HashSet;

/// Instructions on each side of a branch, or on one, below which it costs little to run both.
const COSTLY_SIDES: usize = 24;
const COSTLY_SIDE: usize = 200;
/// What a call or an inner loop multiplies an instruction by.
const SLOW: usize = 16;
/// Two accesses that are at most this many iterations apart touch the same memory.
const STENCIL_REACH: i64 = 8;
pub const MOST_NOTES: usize = 8;
/// Comparing more accesses with each other would slow the build.
pub const MOST_ACCESSES: usize = 500;

pub fn note(kind: &str, at: &Location, subject: String) -> Json {
    json!({ "kind": kind, "file": at.file, "line": at.line, "subject": subject })
}

/// In the user's own source, for code that was inlined from a library.
pub fn users_location(instruction: Value) -> Option<Location> {
    let places = instruction.places().into_iter();
    places
        .map(|it| Location { file: it.file, line: it.line, column: it.column })
        .find(Location::is_users)
}

/// In single and in double precision. A function of the maths library counts as one.
pub fn operations(instruction: Value) -> [i64; 2] {
    use Opcode::*;
    let name = instruction.callee_name();
    let is_named = |starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
    let count = match instruction.opcode() {
        _ if !instruction.ty().is_float() => 0,
        Some(LLVMFAdd | LLVMFSub | LLVMFMul | LLVMFDiv | LLVMFRem | LLVMAtomicRMW) => 1,
        _ if is_named(&["llvm.fmuladd", "llvm.fma.", "__nv_fma"]) => 2,
        _ if is_named(&["llvm.fabs", "__nv_fabs", "llvm.nvvm.shfl", "llvm.nvvm.ldg"]) => 0,
        _ => (is_named(&["llvm.", "__nv_"]) || library::is_pure(&name)).into(),
    };
    if instruction.ty() == Type::f64() { [0, count] } else { [count, 0] }
}

/// Whether two accesses cover the same bytes in all, since a few of `strides` lead from one to the other.
pub fn are_neighbours<'a>(
    first: &Access,
    second: &Access,
    strides: impl Iterator<Item = &'a Polynomial>,
) -> bool {
    if (first.base, first.writes, &first.bytes) != (second.base, second.writes, &second.bytes) {
        return false;
    }
    let size = |polynomial: &Polynomial| {
        let (up, down) = polynomial.weigh(|_| 1000.0);
        (up + down) as u128
    };
    let mut strides: Vec<_> = strides.collect();
    strides.sort_by_key(|stride| std::cmp::Reverse(size(stride)));
    let nearest = |gap: Polynomial, stride: &Polynomial| {
        let Some((leading, step)) = stride.terms().max_by_key(|(symbols, _)| symbols.len()) else {
            return gap;
        };
        let own = gap.terms().find(|(symbols, _)| *symbols == leading).map_or(0, |term| term.1);
        let steps = (own as f64 / step as f64).round() as i64;
        &gap - &(stride * &steps.clamp(-STENCIL_REACH, STENCIL_REACH).into())
    };
    strides.into_iter().fold(&second.offset - &first.offset, nearest) == Polynomial::default()
}

/// Whether something that a value is computed from, among `moving`, passes the test.
fn has_source(value: Value, moving: &HashSet<Value>, test: impl Fn(Value) -> bool) -> bool {
    let sources = closure([value], |at| at.operands().into_iter().filter(|it| moving.contains(it)));
    sources.into_iter().any(test)
}

/// The kind of note for an access, among `all`, whose neighbours are `stride` away.
pub fn spacing(
    access: &Access,
    stride: Option<Polynomial>,
    all: &[&Access],
    symbols: &Symbols,
    moving: &HashSet<Value>,
) -> Option<&'static str> {
    let is_loaded = |symbol| {
        matches!(symbols.meaning(symbol), Meaning::Value { value, .. }
            if moving.contains(&value) && has_source(value, moving, Value::is_load))
    };
    let bytes = access.bytes.as_ref()?.as_constant()?;
    // A record's other members come in with the same lines of the cache.
    let used = |stride: i64| {
        let own = all.iter().filter(|it| it.base == access.base);
        let gaps = own.filter_map(|it| (&it.offset - &access.offset).as_constant());
        gaps.map(|gap| gap.rem_euclid(stride)).collect::<HashSet<_>>().len() as i64 * bytes
    };
    match stride.as_ref().and_then(Polynomial::as_constant).map(i64::saturating_abs) {
        _ if moving.contains(&access.base) || access.offset.symbols().any(is_loaded) => {
            Some("indirect")
        }
        Some(stride) if stride <= bytes || stride < 2 * used(stride) => None,
        Some(stride) if stride <= 32 * bytes => Some("spaced"),
        _ => Some("strided"),
    }
}

/// The blocks of a kernel, for finding where its threads part.
pub struct Branches<'a> {
    tree: &'a LoopTree,
    pub blocks: Vec<Block>,
    dominators: Dominators,
}

impl<'a> Branches<'a> {
    pub fn new(function: Function, tree: &'a LoopTree, blocks: Vec<Block>) -> Self {
        Self { tree, blocks, dominators: Dominators::new(function) }
    }

    /// Of the code that only this side of a branch in `within` runs.
    fn cost(&self, side: Block, within: Option<usize>) -> usize {
        let is_own =
            |it: &&Block| side.predecessors().len() == 1 && self.dominators.dominates(side, **it);
        let cost = |at: Value| {
            let is_slow = (at.is_call() && !hint::is_hint(at)) || at.is(Opcode::LLVMFDiv);
            let repeats = if self.tree.loop_of(at.block()) == within { 1 } else { SLOW };
            repeats * if is_slow { SLOW } else { 1 }
        };
        self.blocks.iter().filter(is_own).flat_map(|own| own.instructions()).map(cost).sum()
    }

    pub fn judge(&self, block: Block, moving: &HashSet<Value>) -> Option<Json> {
        let condition = block.condition().filter(|condition| moving.contains(condition))?;
        let (within, sides) = (self.tree.loop_of(block), block.successors());
        if let Some(found) = within.map(|index| &self.tree.loops[index])
            && sides.iter().any(|side| !found.blocks.contains(side))
        {
            // Bounds that follow from the index alone differ little between neighbours.
            let is_uneven =
                found.counted.is_none() || has_source(condition, moving, Value::is_load);
            return (is_uneven && found.location.is_users())
                .then(|| note("uneven", &found.location, String::new()));
        }
        // A test of the index against a bound splits only the warp that holds the bound.
        let alternates = has_source(condition, moving, |source| {
            let masks = source.is(Opcode::LLVMAnd) && source.ty().bits() > 1;
            let takes_a_bit = source.is(Opcode::LLVMTrunc) && source.ty().bits() == 1;
            let divides = source.is(Opcode::LLVMSRem) || source.is(Opcode::LLVMURem);
            source.is_load() || masks || takes_a_bit || divides
        });
        let costs: Vec<_> =
            alternates.then(|| sides.iter().map(|it| self.cost(*it, within)))?.collect();
        let is_costly = costs.iter().all(|cost| *cost >= COSTLY_SIDES)
            || costs.iter().any(|cost| *cost >= COSTLY_SIDE);
        let at = users_location(block.terminator()).or_else(|| users_location(condition))?;
        is_costly.then(|| note("branch", &at, String::new()))
    }
}

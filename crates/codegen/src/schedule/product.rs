//! Recognises a matrix product in a band: an inner loop that only sums products of two loads, of
//! which each follows one of the band's two loops.
//!
//! The runtime computes all the sums. The band's kernel then runs without that loop, so whatever
//! else the nest does, such as scaling, stays as it is. A nest that does nothing else needs no kernel.

use super::band::Band;
use gangway_llvm::{Opcode, Type, Value};
use gangway_middle::analysis::{Access, Analysis, Flow, Polynomial, Symbol, has_no_effect};
use gangway_middle::hint;

/// A factor's first byte and its strides in bytes: along the band's loop, then the inner one.
#[derive(Debug, Clone)]
pub struct Factor {
    pub base: Value,
    pub offset: Polynomial,
    pub strides: [Polynomial; 2],
}

#[derive(Debug, Clone)]
pub struct Product {
    /// The inner loop.
    pub index: usize,
    pub ty: Type,
    /// The one that follows the band's second closest loop, then its closest.
    pub factors: [Factor; 2],
    /// Values from outside the inner loop that each term is also multiplied by.
    pub scales: Vec<Value>,
    pub is_subtracted: bool,
    /// The phi that holds the sum, or the load of the element that does.
    pub sum: Value,
    /// For an element, the store.
    pub store: Option<Value>,
    /// Where the nest stores each sum, if it does nothing else. Its strides are along the band's
    /// second closest loop, then its closest.
    pub result: Option<Factor>,
}

/// The leaves of a tree of multiplications in a loop.
fn leaves(value: Value, is_inside: &dyn Fn(Value) -> bool, negated: &mut bool) -> Vec<Value> {
    match value.opcode().filter(|_| is_inside(value)) {
        Some(Opcode::LLVMFMul) => {
            value.operands().into_iter().flat_map(|it| leaves(it, is_inside, negated)).collect()
        }
        Some(Opcode::LLVMFNeg) => {
            *negated ^= true;
            leaves(value.operand(0), is_inside, negated)
        }
        _ => vec![value],
    }
}

/// `next` as `sum` plus or minus a product of values.
fn term(next: Value, sum: Value) -> Option<(Vec<Value>, bool)> {
    let operands = next.operands();
    match next.opcode()? {
        Opcode::LLVMFAdd if operands.contains(&sum) => {
            Some((vec![operands[usize::from(operands[0] == sum)]], false))
        }
        Opcode::LLVMFSub if operands[0] == sum => Some((vec![operands[1]], true)),
        _ => (next.callee_name().starts_with("llvm.fmuladd") && operands[2] == sum)
            .then(|| (operands[..2].to_vec(), false)),
    }
}

fn factor(
    analysis: &Analysis,
    access: &Access,
    root: usize,
    [along, inner]: [usize; 2],
) -> Option<Factor> {
    let (outer_stride, rest) = access.offset.split(along as Symbol)?;
    let (inner_stride, offset) = rest.split(inner as Symbol)?;
    let moves = |symbol: Symbol| {
        (symbol as usize) < analysis.tree.loops.len()
            && analysis.tree.encloses(root, symbol as usize)
    };
    let bytes = access.bytes.as_ref()?.as_constant()?;
    let is_fixed = |part: &Polynomial| {
        !analysis.is_irregular(part, Some(root))
            && !part.symbols().any(moves)
            && part.terms().all(|(_, times)| times % bytes == 0)
    };
    let factor = Factor { base: access.base, offset, strides: [outer_stride, inner_stride] };
    (factor.strides.iter().chain([&factor.offset]).all(is_fixed)
        && factor.strides.iter().all(|it| it.as_constant() != Some(0)))
    .then_some(factor)
}

/// The nest's one effect, if that is to store a sum that starts from zero.
fn only_store<'a>(
    analysis: &'a Analysis,
    band: &Band,
    index: usize,
    sum: Value,
) -> Option<&'a Access> {
    let (root, found) = (band.loops[0], &analysis.tree.loops[index]);
    let has_effect = |at: &Value| at.may_write() && !has_no_effect(*at) && !hint::is_hint(*at);
    let effects: Vec<_> = analysis.tree.instructions(root).into_iter().filter(has_effect).collect();
    let [store] = effects[..] else { return None };
    let is_plain = store.is_store()
        && store.is_plain_access()
        && store.operand(0) == sum
        && band.always_run(analysis).contains(&store.block())
        && band.parallel.carried.is_empty()
        && sum.is_phi()
        && sum.incoming_from(found.preheader)?.is_zero();
    analysis.accesses_in(root).find(|it| is_plain && it.instruction == store && it.is_exact)
}

/// `may_reorder` says whether a sum in memory, which is no reduction, may be regrouped.
pub fn find(
    analysis: &Analysis,
    band: &Band,
    read_only: impl Fn(Value) -> bool,
    may_reorder: bool,
) -> Option<Product> {
    let (tree, &[root, innermost]) = (&analysis.tree, &band.loops[..]) else { return None };
    let [index] = tree.loops[innermost].children().collect::<Vec<_>>()[..] else { return None };
    let (found, counted) = (&tree.loops[index], tree.loops[index].counted.as_ref()?);
    let steps_by_one = |at: &usize| {
        let own = tree.counted(*at).inductions[0];
        own.step.as_int() == Some(1) && own.phi.ty().is_int()
    };
    let is_plain = found.blocks.len() == 2
        && found.preheader == tree.counted(innermost).body
        && !tree.loops[root].defines(counted.trip)
        && band.loops.iter().all(steps_by_one)
        && analysis.scopes.values().flatten().all(|scope| !tree.encloses(root, *scope))
        && band.parallel.arrays.is_empty()
        && found.hint.as_ref().is_none_or(|hint| {
            may_reorder || hint.order != gangway_directives::unit::Order::Sequential
        });
    let effects: Vec<_> = tree
        .instructions(index)
        .into_iter()
        .filter(|at| at.may_write() && !has_no_effect(*at))
        .collect();
    let accesses: Vec<_> = analysis.accesses_in(index).collect();
    let (sum, next, store) = match (&counted.carried(found)[..], &effects[..]) {
        _ if !is_plain => return None,
        (&[phi], []) => {
            let is_reduction = analysis
                .verdict(index)
                .as_ref()
                .is_ok_and(|it| matches!(it.carried[0].flow, Flow::Reduction { .. }));
            (phi, phi.incoming_from(counted.latch).filter(|_| is_reduction || may_reorder)?, None)
        }
        ([], &[store])
            if may_reorder
                && store.is_store()
                && !store.is_atomic()
                && !found.defines(store.operand(1)) =>
        {
            let load = accesses.iter().find(|it| {
                it.instruction.is_load() && it.instruction.operand(0) == store.operand(1)
            })?;
            (load.instruction, store.operand(0), Some(store))
        }
        _ => return None,
    };
    let (parts, mut is_subtracted) = term(next, sum)?;
    let all: Vec<_> = parts
        .into_iter()
        .flat_map(|part| leaves(part, &|value| found.defines(value), &mut is_subtracted))
        .collect();
    let (loads, scales): (Vec<_>, Vec<_>) = all.into_iter().partition(|leaf| found.defines(*leaf));
    let access = |load: Value| {
        accesses.iter().find(|it| it.instruction == load && load.is_load() && read_only(it.base))
    };
    let ([first, second], ty) = (<[Value; 2]>::try_from(loads).ok()?.map(access), sum.ty());
    let in_order = |pair: [&Access; 2]| {
        let along = |rank: usize| [band.loops[band.order[rank]], index];
        Some([
            factor(analysis, pair[0], root, along(1))?,
            factor(analysis, pair[1], root, along(0))?,
        ])
    };
    let factors = in_order([first?, second?]).or_else(|| in_order([second?, first?]))?;
    let result = only_store(analysis, band, index, sum)
        .filter(|it| scales.is_empty() && !is_subtracted && !tree.loops[root].defines(it.base))
        .and_then(|it| factor(analysis, it, root, [1, 0].map(|rank| band.loops[band.order[rank]])));
    [Type::f32(), Type::f64()].contains(&ty).then_some(Product {
        index,
        ty,
        factors,
        scales,
        is_subtracted,
        sum,
        store,
        result,
    })
}

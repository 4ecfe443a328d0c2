//! Classifies the scalars that pass from one iteration of a loop to the next.

use super::tree::{Loop, LoopTree};
use crate::hint::Hint;
use crate::reduction::Combiner;
use gangway_directives::unit::{Operator, Order};
use gangway_llvm::{IntPredicate, Opcode, RealPredicate, Value};
use indexmap::IndexSet;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Flow {
    /// No iteration needs another's value, and nothing reads the last.
    Private,
    Reduction {
        combiner: Combiner,
        stated: bool,
    },
    /// The real and the imaginary part of a complex product.
    Product,
    /// The loop leaves the value of the last iteration that sets one. Unless each does `always`,
    /// an iteration counts as setting it if it leaves something other than the starting value.
    Last {
        always: bool,
    },
}

#[derive(Debug, Clone)]
pub struct Carried {
    /// Two for a product, otherwise one.
    pub phis: Vec<Value>,
    pub flow: Flow,
    pub name: String,
}

/// The user's name for a value that SROA made.
pub fn variable_name(value: Value) -> String {
    let name = value.name();
    let kept = name.split('.').take_while(|part| {
        !part.starts_with(|c: char| c.is_ascii_digit()) && !["sroa", "i", "addr"].contains(part)
            || name.starts_with(part)
    });
    kept.collect::<Vec<_>>().join(".")
}

fn next(tree: &LoopTree, index: usize, phi: Value) -> Value {
    phi.incoming_from(tree.counted(index).latch).expect("the latch is a predecessor")
}

pub fn start(found: &Loop, phi: Value) -> Value {
    phi.incoming_from(found.preheader).expect("the preheader is a predecessor")
}

/// The value behind any reduction hints.
pub fn unhinted(mut value: Value) -> Value {
    while matches!(Hint::of(value), Some(Hint::Reduction { .. })) {
        value = value.operand(0);
    }
    value
}

/// The phi of the loop around that does nothing but pass its value through this one.
pub fn passed_from_parent(tree: &LoopTree, index: usize, phi: Value) -> Option<Value> {
    let found = &tree.loops[index];
    let (parent, outer) = (found.parent?, unhinted(start(found, phi)));
    let is_parents = outer.is_phi()
        && outer.block() == tree.loops[parent].header
        && tree.loops[parent].counted.is_some();
    let only_passes = || {
        let inside = outer.users().into_iter().filter(|user| tree.loops[parent].defines(*user));
        next(tree, parent, outer) == phi
            && inside.count() == 1
            && found.outside_users(phi) == [outer]
    };
    (is_parents && only_passes()).then_some(outer)
}

/// The reduction clause that covers a phi: its own loop's, or one that passes straight through.
fn stated(
    tree: &LoopTree,
    index: usize,
    phi: Value,
) -> Option<(Combiner, Option<u64>, String, Value)> {
    let found = &tree.loops[index];
    let hint = start(found, phi);
    match Hint::of(hint) {
        Some(Hint::Reduction { combiner, product, name }) => Some((combiner, product, name, hint)),
        _ => stated(tree, found.parent?, passed_from_parent(tree, index, phi)?),
    }
}

/// The operator of `select (compare a, b), a, b`, in any of its spellings.
fn extreme(select: Value) -> Option<Combiner> {
    use {IntPredicate::*, RealPredicate::*};
    let test = select.operand(0);
    let (less, unsigned) = match test.opcode()? {
        Opcode::LLVMICmp => match test.int_predicate() {
            LLVMIntSLT | LLVMIntSLE => (true, false),
            LLVMIntSGT | LLVMIntSGE => (false, false),
            LLVMIntULT | LLVMIntULE => (true, true),
            LLVMIntUGT | LLVMIntUGE => (false, true),
            _ => return None,
        },
        Opcode::LLVMFCmp => match test.real_predicate() {
            LLVMRealOLT | LLVMRealOLE => (true, false),
            LLVMRealOGT | LLVMRealOGE => (false, false),
            _ => return None,
        },
        _ => return None,
    };
    let (chosen, compared) =
        ([select.operand(1), select.operand(2)], [test.operand(0), test.operand(1)]);
    let picks_first = if chosen == compared {
        true
    } else {
        (chosen == [compared[1], compared[0]]).then_some(false)?
    };
    Some(Combiner::new(if less == picks_first { Operator::Min } else { Operator::Max }, unsigned))
}

/// How an instruction uses the running value: `Some(None)` if it only passes it on.
fn step(user: Value, web: &IndexSet<Value>) -> Option<Option<Combiner>> {
    use {Opcode::*, Operator::*};
    let operands = if user.is_call() { user.arguments() } else { user.operands() };
    let running: Vec<_> = (0..operands.len()).filter(|at| web.contains(&operands[*at])).collect();
    let once = |operator, unsigned| {
        (running.len() == 1).then_some(Some(Combiner::new(operator, unsigned)))
    };
    match user.opcode()? {
        LLVMPHI => (running.len() == operands.len()).then_some(None),
        LLVMSelect if running == [1, 2] => Some(None),
        LLVMSelect if running.len() == 2 && running[0] == 0 => extreme(user).map(Some),
        LLVMICmp | LLVMFCmp if running.len() == 1 => user
            .users()
            .iter()
            .all(|select| select.is(LLVMSelect) && extreme(*select).is_some())
            .then_some(None),
        LLVMFPExt | LLVMFPTrunc | LLVMSExt | LLVMZExt | LLVMTrunc => Some(None),
        LLVMAdd | LLVMFAdd => once(Add, false),
        LLVMSub | LLVMFSub if running == [0] => once(Add, false),
        LLVMMul | LLVMFMul => once(Multiply, false),
        LLVMAnd => once(BitAnd, false),
        LLVMOr => once(BitOr, false),
        LLVMXor => once(BitXor, false),
        LLVMCall => {
            match (Hint::of(user), user.callee_name().split('.').collect::<Vec<_>>().as_slice()) {
                (Some(Hint::Reduction { combiner, product: None, .. }), _) => Some(Some(combiner)),
                (_, ["llvm", "fmuladd" | "fma", _]) if running == [2] => once(Add, false),
                (_, ["llvm", "maxnum" | "smax", _] | ["fmax" | "fmaxf"]) => once(Max, false),
                (_, ["llvm", "minnum" | "smin", _] | ["fmin" | "fminf"]) => once(Min, false),
                (_, ["llvm", "umax", _]) => once(Max, true),
                (_, ["llvm", "umin", _]) => once(Min, true),
                _ => None,
            }
        }
        _ => None,
    }
}

/// The values in a loop that follow from `phi`, through those that `passes` admits.
fn web(
    tree: &LoopTree,
    index: usize,
    phi: Value,
    passes: impl Fn(Value) -> bool,
) -> IndexSet<Value> {
    super::closure([phi], |value| {
        // What an inner loop's own clause covers is taken on trust.
        let inner = tree.loop_of(value.block()).filter(|inner| {
            value != phi && value.is_phi() && tree.loops[*inner].header == value.block()
        });
        let trusted = inner.filter(|inner| Hint::of(start(&tree.loops[*inner], value)).is_some());
        let users =
            trusted.map_or_else(|| value.users(), |inner| tree.loops[inner].outside_users(value));
        let is_next_iteration =
            |user: &Value| user.is_phi() && user.block() == tree.loops[index].header;
        let joins = |user: &Value| {
            tree.loops[index].defines(*user) && (passes(*user) || is_next_iteration(user))
        };
        users.into_iter().filter(joins).collect::<Vec<_>>()
    })
}

/// The operator, if the loop does nothing with a phi but fold values into it.
fn found_reduction(tree: &LoopTree, index: usize, phi: Value) -> Option<Combiner> {
    let web = web(tree, index, phi, |_| true);
    let mut operators = Vec::new();
    for user in web.iter().skip(1) {
        let is_trusted = user.is_phi()
            && user
                .operands()
                .iter()
                .any(|operand| web.contains(operand) && Hint::of(*operand).is_some());
        if user.block() == tree.loops[index].header && user.is_phi() {
            return None;
        } else if !is_trusted {
            operators.extend(step(*user, &web)?);
        }
    }
    let first = *operators.first()?;
    // Widening on the way is harmless where only the low bits count, or where sums may be reordered.
    let keeps_type = web.iter().all(|value| {
        value.ty() == phi.ty() || value.is(Opcode::LLVMICmp) || value.is(Opcode::LLVMFCmp)
    });
    let may_widen = phi.ty().is_float() || !matches!(first.operator, Operator::Min | Operator::Max);
    let never_narrows =
        web.iter().all(|value| value.ty().is_scalar() && value.ty().bits() >= phi.ty().bits());
    let is_sound = operators.iter().all(|other| *other == first)
        && (keeps_type || (may_widen && never_narrows));
    (is_sound
        && phi.ty().is_scalar()
        && !phi.ty().is_pointer()
        && web.contains(&next(tree, index, phi)))
    .then_some(first)
}

fn unstated_flow(tree: &LoopTree, index: usize, phi: Value) -> Option<Flow> {
    let found = &tree.loops[index];
    let is_read_later = !found.outside_users(phi).is_empty();
    if let Some(combiner) = found_reduction(tree, index, phi) {
        return Some(Flow::Reduction { combiner, stated: false });
    }
    let is_independent = found.hint.as_ref().is_some_and(|hint| hint.order == Order::Independent);
    let next = next(tree, index, phi);
    // The values that are this phi's own on some path, and whether anything computes with them.
    let kept = web(tree, index, phi, |user| user.is_phi() || user.is(Opcode::LLVMSelect));
    let only_passes = |value: &Value| {
        let passes = |user: &Value| {
            kept.contains(user)
                && (*user == phi || user.block() != found.header)
                && (user.is_phi() || user.operand(0) != *value)
        };
        value.users().iter().filter(|user| found.defines(**user)).all(passes)
    };
    if !kept.iter().all(only_passes) {
        let feeds_itself = web(tree, index, phi, |_| true).iter().any(|value| {
            !kept.contains(value)
                && (*value == next || value.users().iter().any(|user| kept.contains(user)))
        });
        return (is_independent && !feeds_itself && !is_read_later).then_some(Flow::Private);
    }
    if !is_read_later {
        return Some(Flow::Private);
    }
    let is_uniform = |value: &Value| {
        let inner = tree
            .loop_of(value.block())
            .filter(|inner| value.is_phi() && tree.loops[*inner].header == value.block());
        inner
            .and_then(|inner| tree.loops[inner].counted.as_ref())
            .is_some_and(|counted| !found.defines(counted.trip))
    };
    let always = kept.iter().skip(1).all(is_uniform);
    let sources = kept
        .iter()
        .skip(1)
        .flat_map(|value| value.operands().into_iter().skip((!value.is_phi()).into()));
    let sources: IndexSet<_> = sources.filter(|source| !kept.contains(source)).collect();
    let is_flag = sources.len() == 1 && !found.defines(sources[0]);
    let fits = phi.ty().size() <= 8 && !phi.ty().is_struct() && !phi.ty().is_array();
    (fits && (always || is_flag || is_independent)).then_some(Flow::Last { always })
}

/// `Err` names a variable whose value one iteration needs from the one before.
pub fn classify(tree: &LoopTree, index: usize) -> Result<Vec<Carried>, String> {
    let mut all: Vec<Carried> = Vec::new();
    let mut halves: Vec<(u64, Value, Value, String)> = Vec::new();
    for phi in tree.counted(index).carried(&tree.loops[index]) {
        let (flow, name) = match stated(tree, index, phi) {
            Some((_, Some(product), name, hint)) => {
                halves.push((product, hint, phi, name));
                continue;
            }
            Some((combiner, None, name, _)) => (Flow::Reduction { combiner, stated: true }, name),
            None => (
                unstated_flow(tree, index, phi).ok_or_else(|| variable_name(phi))?,
                variable_name(phi),
            ),
        };
        all.push(Carried { phis: vec![phi], flow, name });
    }
    halves.sort_by_key(|(product, hint, ..)| {
        (*product, hint.block().instructions().iter().position(|at| at == hint))
    });
    for number in halves.chunk_by(|first, second| first.0 == second.0) {
        let [(_, _, real, name), (_, _, imaginary, _)] = number else {
            return Err(number[0].3.clone());
        };
        all.push(Carried {
            phis: vec![*real, *imaginary],
            flow: Flow::Product,
            name: name.clone(),
        });
    }
    Ok(all)
}

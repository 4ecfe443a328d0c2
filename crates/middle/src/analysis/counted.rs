//! Recognises loops whose iterations can be numbered before they start.
//!
//! Scalar evolution would need the loops rotated, and gives up on the `<=`, unsigned and
//! variable-step forms that a directive promises will end.

use super::tree::Loop;
use crate::hint::{self, Hint};
use gangway_directives::unit::Order;
use gangway_llvm::{Block, Builder, IntPredicate, Module, Opcode, Type, Value};

const SAFE_DIVISOR: &str = "gangway.divisor";

/// A header phi that grows by the same amount in each iteration.
#[derive(Debug, Clone, Copy)]
pub struct Induction {
    pub phi: Value,
    pub start: Value,
    /// Of the phi's own type; for a pointer, bytes.
    pub step: Value,
}

impl Induction {
    /// The value in iteration `number`, from the start and the step as `b`'s function has them.
    pub fn at(&self, b: &Builder, start: Value, step: Value, number: Value) -> Value {
        let number = b.resize(number, step.ty(), false);
        let distance = if step.as_int() == Some(1) { number } else { b.mul(number, step) };
        if start.ty().is_pointer() { b.offset(start, distance) } else { b.add(start, distance) }
    }
}

/// The test of a loop that steps by one: it runs from `low` up to `high`, or from `high` down.
#[derive(Debug, Clone, Copy)]
pub struct Span {
    pub low: Value,
    pub high: Value,
    pub signed: bool,
    pub inclusive: bool,
}

#[derive(Debug)]
pub struct Counted {
    /// An `i64` that is defined before the loop.
    pub trip: Value,
    pub span: Option<Span>,
    /// The one that the loop tests comes first.
    pub inductions: Vec<Induction>,
    pub body: Block,
    pub latch: Block,
    pub exit: Block,
}

impl Counted {
    /// The header's phis that are not inductions.
    pub fn carried(&self, found: &Loop) -> Vec<Value> {
        let is_other = |phi: &Value| self.inductions.iter().all(|induction| induction.phi != *phi);
        found.header.phis().into_iter().filter(is_other).collect()
    }
}

fn is_invariant(found: &Loop, instruction: Value) -> bool {
    !instruction.is_phi()
        && !instruction.is_terminator()
        && instruction.operands().iter().all(|operand| !found.defines(*operand))
}

/// Whether a division's divisor is kept from the values at which it would trap.
pub fn is_safe_division(instruction: Value) -> bool {
    let divisor = || instruction.operand(1);
    (instruction.is(Opcode::LLVMUDiv) && divisor().callee_name().starts_with("llvm.umax"))
        || (instruction.is(Opcode::LLVMSDiv) && divisor().name().starts_with(SAFE_DIVISOR))
}

/// Lets a division in a loop's test move on, out of loops that might not have reached it.
fn make_safe(module: &Module, division: Value) {
    let (b, ty, divisor) = (Builder::before(module, division), division.ty(), division.operand(1));
    let (one, divisor) = (ty.constant(1), b.freeze(divisor));
    if division.is(Opcode::LLVMUDiv) {
        return division.set_operand(1, b.intrinsic("llvm.umax", &[ty], &[divisor, one]));
    }
    let negates = b.equal(divisor, ty.constant(-1));
    let safe = b.select(b.below(b.add(divisor, one), ty.constant(2)), one, divisor);
    safe.set_name(SAFE_DIVISOR);
    let dividend = division.operand(0);
    division.set_operand(0, b.select(negates, b.sub(ty.zero(), dividend), dividend));
    division.set_operand(1, safe);
}

fn hoist_invariants(module: &Module, found: &Loop, blocks: &[Block]) {
    let instructions: Vec<_> = blocks.iter().flat_map(|block| block.instructions()).collect();
    let writes: Vec<_> =
        instructions.iter().copied().filter(|at| at.may_write() && !has_no_effect(*at)).collect();
    // A directive promises that its loop's bounds do not change.
    let is_promised = found.hint.as_ref().is_some_and(|hint| hint.order == Order::Independent);
    for instruction in instructions {
        let always_runs = instruction.block() == found.header;
        let can_move = match instruction {
            _ if instruction.may_write() || instruction.is_alloca() => false,
            // A variable may belong to the loop, though it is allocated outside.
            _ if instruction.operands().iter().any(|operand| operand.is_alloca())
                && !instruction.is_load() =>
            {
                false
            }
            _ if instruction.is_load() => {
                always_runs
                    && (is_promised
                        || writes
                            .iter()
                            .all(|write| !write.is_call() && !write.types_may_alias(instruction)))
            }
            _ => {
                !instruction.may_read()
                    && (always_runs || is_safe_division(instruction) || instruction.can_speculate())
            }
        };
        if can_move && is_invariant(found, instruction) {
            instruction.move_before(found.preheader.terminator());
            let divides = instruction.is(Opcode::LLVMSDiv) || instruction.is(Opcode::LLVMUDiv);
            if divides && !instruction.can_speculate() && !is_safe_division(instruction) {
                make_safe(module, instruction);
            }
        }
    }
}

/// Whether an instruction that LLVM thinks writes memory changes nothing that the program sees.
pub fn has_no_effect(instruction: Value) -> bool {
    let name = instruction.callee_name();
    name.starts_with("llvm.lifetime")
        || name.starts_with("llvm.stacksave")
        || (hint::is_hint(instruction)
            && !matches!(Hint::of(instruction), Some(Hint::ArrayReduction(_))))
}

fn without_extension(value: Value) -> Value {
    if value.is(Opcode::LLVMSExt) || value.is(Opcode::LLVMZExt) { value.operand(0) } else { value }
}

fn induction(b: &Builder, found: &Loop, latch: Block, phi: Value) -> Option<Induction> {
    let mut next = phi.incoming_from(latch)?;
    if next.is(Opcode::LLVMTrunc) {
        next = next.operand(0);
    }
    let is_step = |own: usize| {
        without_extension(next.operand(own)) == phi && !found.defines(next.operand(1 - own))
    };
    let step = match next.opcode()? {
        Opcode::LLVMAdd if is_step(0) => next.operand(1),
        Opcode::LLVMAdd if is_step(1) => next.operand(0),
        Opcode::LLVMSub if is_step(0) => b.sub(next.ty().zero(), next.operand(1)),
        Opcode::LLVMGetElementPtr if next.operand(0) == phi => {
            let (terms, constant) = next.offset_terms(b.module)?;
            if terms.iter().any(|(index, _)| found.defines(*index)) {
                return None;
            }
            let scaled =
                |(index, scale)| b.mul(b.resize(index, Type::i64(), true), Value::i64(scale));
            terms.into_iter().map(scaled).fold(Value::i64(constant), |sum, term| b.add(sum, term))
        }
        _ => return None,
    };
    let step = if phi.ty().is_pointer() { step } else { b.resize(step, phi.ty(), true) };
    let is_scalar = phi.ty().is_scalar() && phi.ty().bits() <= 64;
    is_scalar.then_some(Induction { phi, start: phi.incoming_from(found.preheader)?, step })
}

/// The induction that `tested` follows in step, and its value in the first iteration.
fn follows(
    b: &Builder,
    found: &Loop,
    tested: Value,
    inductions: &[Induction],
) -> Option<(usize, Value)> {
    if let Some(index) = inductions.iter().position(|induction| induction.phi == tested) {
        return Some((index, inductions[index].start));
    }
    let moving = match tested.opcode().filter(|_| found.defines(tested))? {
        Opcode::LLVMSExt | Opcode::LLVMZExt => 0,
        Opcode::LLVMAdd | Opcode::LLVMSub if !found.defines(tested.operand(1)) => 0,
        Opcode::LLVMAdd if !found.defines(tested.operand(0)) => 1,
        _ => return None,
    };
    let (index, first) = follows(b, found, tested.operand(moving), inductions)?;
    if first.is_constant() && tested.operands().len() == 1 {
        return Some((index, b.cast(tested.opcode()?, first, tested.ty())));
    }
    let copy = b.copy(tested);
    copy.set_operand(moving, first);
    Some((index, copy))
}

/// Whether the test holds for lower values, holds at equality, and is signed. `None` for `!=`.
fn meaning(
    predicate: IntPredicate,
    negated: bool,
    swapped: bool,
) -> Option<Option<(bool, bool, bool)>> {
    use IntPredicate::*;
    let (upward, inclusive, signed) = match predicate {
        LLVMIntEQ | LLVMIntNE => return ((predicate == LLVMIntEQ) == negated).then_some(None),
        LLVMIntULT => (true, false, false),
        LLVMIntULE => (true, true, false),
        LLVMIntUGT => (false, false, false),
        LLVMIntUGE => (false, true, false),
        LLVMIntSLT => (true, false, true),
        LLVMIntSLE => (true, true, true),
        LLVMIntSGT => (false, false, true),
        LLVMIntSGE => (false, true, true),
    };
    Some(Some((upward ^ negated ^ swapped, inclusive ^ negated, signed)))
}

fn at_fixed_offset(module: &Module, pointer: Value) -> (Value, i64) {
    match pointer.is_offset().then(|| pointer.offset_terms(module)).flatten() {
        Some((terms, offset)) if terms.is_empty() && offset >= 0 => {
            let (base, more) = at_fixed_offset(module, pointer.operand(0));
            (base, offset + more)
        }
        _ => (pointer, 0),
    }
}

fn trip_count(
    b: &Builder,
    found: &Loop,
    inductions: &mut [Induction],
) -> Option<(Value, Option<Span>)> {
    let mut test = found.header.condition()?;
    let mut negated = !found.blocks.contains(&found.header.successors()[0]);
    while test.is(Opcode::LLVMXor) && test.operand(1) == Value::bool(true) {
        (test, negated) = (test.operand(0), !negated);
    }
    let swapped = test.is(Opcode::LLVMICmp).then(|| found.defines(test.operand(1)))?;
    let (tested, bound) = (test.operand(swapped.into()), test.operand((!swapped).into()));
    let (index, first) = follows(b, found, tested, inductions)
        .filter(|_| !found.defines(bound) && bound.ty().bits() <= 64)?;
    inductions.swap(0, index);
    let step = inductions[0].step;
    let stated = meaning(test.int_predicate(), negated, swapped)?;
    let (upward, inclusive, signed) = stated.or_else(|| Some((step.as_int()? > 0, false, true)))?;
    if step.as_int().is_some_and(|step| step == 0 || (step > 0) != upward) {
        return None;
    }

    let (low, high) = if upward { (first, bound) } else { (bound, first) };
    let [wide_low, wide_high] = match [low, high].map(|end| at_fixed_offset(b.module, end)) {
        [(base, low), (other, high)] if base == other && base.ty().is_pointer() => {
            [0, high - low].map(Value::i64)
        }
        _ => [low, high].map(|end| b.resize(end, Type::i64(), signed)),
    };
    let is_empty = match (stated, signed) {
        (None, _) => b.equal(wide_low, wide_high),
        (_, true) if inclusive => b.less(wide_high, wide_low),
        (_, true) => b.at_most(wide_high, wide_low),
        (_, false) if inclusive => b.below(wide_high, wide_low),
        (_, false) => b.not(b.below(wide_low, wide_high)),
    };
    let mut distance = b.sub(wide_high, wide_low);
    if stated.is_none() {
        distance =
            b.resize(b.resize(distance, Type::int(low.ty().bits()), false), Type::i64(), false);
    }
    let mut stride = b.resize(step, Type::i64(), true);
    if !upward {
        stride = b.sub(Value::i64(0), stride);
    }
    if !stride.is_constant() {
        stride = b.intrinsic("llvm.umax", &[Type::i64()], &[stride, Value::i64(1)]);
    }
    let is_unit = stride.as_int() == Some(1);
    let count = match is_unit {
        true if inclusive => b.add(distance, Value::i64(1)),
        true => distance,
        false => {
            b.add(b.udiv(b.sub(distance, Value::i64((!inclusive).into())), stride), Value::i64(1))
        }
    };
    let span = (is_unit && low.ty().is_int()).then_some(Span { low, high, signed, inclusive });
    Some((b.select(is_empty, Value::i64(0), count), span))
}

/// Leaves the header's phis that are not inductions as the only values used after the loop.
fn compute_final_values(module: &Module, found: &Loop, counted: &Counted) {
    for phi in counted.exit.phis() {
        phi.replace_and_erase(phi.operand(0));
    }
    for instruction in found.header.instructions().into_iter().rev() {
        let users = found.outside_users(instruction);
        let induction = counted.inductions.iter().find(|induction| induction.phi == instruction);
        if users.is_empty() || (instruction.is_phi() && induction.is_none()) {
            continue;
        }
        let b = Builder::before(module, counted.exit.start());
        let last = induction
            .map_or_else(|| b.copy(instruction), |it| it.at(&b, it.start, it.step, counted.trip));
        users.into_iter().for_each(|user| user.replace_operand(instruction, last));
    }
}

/// Drops the inductions that only step themselves, such as a count that has become a product.
fn drop_idle_inductions(counted: &mut Counted) {
    let (latch, mut is_first) = (counted.latch, true);
    counted.inductions.retain(|induction| {
        let next = induction.phi.incoming_from(latch).expect("the latch is a predecessor");
        let is_idle = !std::mem::take(&mut is_first)
            && induction.phi.users() == [next]
            && next.users() == [induction.phi];
        if is_idle {
            next.replace_and_erase(next.ty().undefined());
            induction.phi.erase();
        }
        !is_idle
    });
}

/// Inner loops must have had their turn. `blocks` are the loop's, definitions before uses.
pub fn normalise(
    module: &Module,
    found: &Loop,
    blocks: &[Block],
    is_final: bool,
) -> Option<Counted> {
    hoist_invariants(module, found, blocks);
    let inside = |block: &Block| found.blocks.contains(block);
    let latch = found.header.predecessors().into_iter().find(inside)?;
    let body = found.header.successors().into_iter().find(inside)?;
    let exit = found.header.successors().into_iter().find(|block| !inside(block))?;
    let leaves_only_at_top = blocks[1..].iter().all(|block| block.successors().iter().all(inside));
    // The test that fails is not run again, so nothing else may come with it.
    let only_tests = found.header.instructions().into_iter().all(|at| {
        let fills_private =
            at.callee_name().starts_with("llvm.memcpy") && at.operand(0).is_alloca();
        let sets_private = at.is_store() && at.operand(1).is_alloca();
        !at.may_write()
            || has_no_effect(at)
            || (found.hint.is_some() && (fills_private || sets_private))
    });
    let is_simple = found.header.predecessors().len() == 2
        && exit.predecessors().len() == 1
        && latch != found.header;
    if !leaves_only_at_top || !only_tests || !is_simple || latch.successors().len() != 1 {
        return None;
    }
    let b = Builder::before(module, found.preheader.terminator());
    let mut inductions: Vec<_> = found
        .header
        .phis()
        .into_iter()
        .filter_map(|phi| induction(&b, found, latch, phi))
        .collect();
    let (trip, span) = trip_count(&b, found, &mut inductions)?;
    let mut counted = Counted { trip, span, inductions, body, latch, exit };
    if is_final {
        compute_final_values(module, found, &counted);
        drop_idle_inductions(&mut counted);
    }
    Some(counted)
}

//! Replaces the loads and stores of an `atomic` construct's statements with one atomic operation.

use crate::analysis::location_of;
use gangway_directives::diagnostic::Diagnostic;
use gangway_directives::fortran_marker::{ATOMIC, atomic::*};
use gangway_llvm::{AtomicOp, Block, Builder, Function, IntPredicate, Module, Opcode, Type, Value};
use indexmap::IndexSet;

/// Whether two values are computed by the same expression.
fn is_same(first: Value, second: Value) -> bool {
    let is_computed =
        |value: Value| value.is_instruction() && !value.is_alloca() && !value.is_phi();
    let (left, right) = (first.operands(), second.operands());
    first == second
        || (is_computed(first)
            && is_computed(second)
            && (first.opcode(), first.ty(), left.len())
                == (second.opcode(), second.ty(), right.len())
            && left.into_iter().zip(right).all(|(left, right)| is_same(left, right)))
}

/// The instructions from a marker to the next, and that one.
fn statement(marker: Value) -> Option<(Vec<Value>, Value)> {
    let is_marker = |at: &Value| at.callee_name() == ATOMIC;
    let first = marker.next()?.split_before();
    let ends = |block: &Block| block.instructions().iter().any(is_marker);
    let mut blocks = if ends(&first) { Vec::new() } else { first.reachable(|block| !ends(&block)) };
    blocks
        .push([first].into_iter().chain(blocks.iter().flat_map(|it| it.successors())).find(ends)?);
    let mut all: Vec<_> = blocks.into_iter().flat_map(Block::instructions).collect();
    let next = all.iter().position(is_marker)?;
    let marker = all[next];
    all.truncate(next);
    Some((all, marker))
}

/// The stores of an assignment: two for a complex number.
fn stores(statement: &[Value]) -> Vec<Value> {
    let mut stores: Vec<_> = statement.iter().copied().filter(|at| at.is_store()).collect();
    let is_complex = stores
        .last()
        .is_some_and(|last| last.operand(1).name().starts_with(super::intrinsics::IMAGINARY));
    stores.split_off(stores.len().saturating_sub(1 + usize::from(is_complex)))
}

/// The load whose value a store keeps, perhaps converted.
fn source(store: Value) -> Option<Value> {
    let conversions = std::iter::successors(Some(store.operand(0)), |value| {
        value.operands().first().copied().filter(|_| value.is_instruction())
    });
    conversions.take_while(|value| !value.is_phi()).find(|value| value.is_load())
}

/// The instruction that does `new = old op operand`, with that operand.
fn single_operation(
    new: Value,
    follows: &IndexSet<Value>,
    loads: &[Value],
) -> Option<(AtomicOp, Value)> {
    use {AtomicOp::*, Opcode::*};
    let sides = if new.is(LLVMSelect) {
        [new.operand(1), new.operand(2)]
    } else {
        new.operands().try_into().ok()?
    };
    let own = sides.iter().position(|side| loads.contains(side))?;
    let operand = Some(sides[1 - own]).filter(|it| !follows.contains(it))?;
    let operation = match new.opcode()? {
        LLVMAdd => LLVMAtomicRMWBinOpAdd,
        LLVMSub if own == 0 => LLVMAtomicRMWBinOpSub,
        LLVMFAdd => LLVMAtomicRMWBinOpFAdd,
        LLVMFSub if own == 0 => LLVMAtomicRMWBinOpFSub,
        LLVMAnd => LLVMAtomicRMWBinOpAnd,
        LLVMOr => LLVMAtomicRMWBinOpOr,
        LLVMXor => LLVMAtomicRMWBinOpXor,
        LLVMSelect if new.operand(0).is(LLVMICmp) && new.operand(0).operands() == sides => {
            match new.operand(0).int_predicate() {
                IntPredicate::LLVMIntSGT => LLVMAtomicRMWBinOpMax,
                IntPredicate::LLVMIntSLT => LLVMAtomicRMWBinOpMin,
                _ => return None,
            }
        }
        _ => return None,
    };
    Some((operation, operand))
}

/// Makes one store atomic with the loads that it follows from. Returns the old and the new value.
fn update(module: &Module, statement: &[Value], store: Value) -> Option<[Value; 2]> {
    let (new, address) = (store.operand(0), store.operand(1));
    let loads: Vec<_> = statement
        .iter()
        .copied()
        .filter(|at| at.is_load() && at.ty() == new.ty() && is_same(at.operand(0), address))
        .collect();
    let mut follows: IndexSet<_> = loads.iter().copied().collect();
    for at in statement.iter().filter(|at| **at != store) {
        if at.operands().iter().any(|operand| follows.contains(operand)) {
            follows.insert(*at);
        }
    }
    let is_plain = |at: &Value| !at.is_phi() && !at.is_terminator() && !at.is_store();
    if !new.ty().is_scalar() || new.ty().size() > 8 || !follows.iter().all(is_plain) {
        return None;
    }
    let recompute = |b: &Builder, old: Value| {
        let mut copies: Vec<_> = loads.iter().map(|load| (*load, old)).collect();
        for original in follows.iter().skip(loads.len()) {
            let copy = b.copy(*original);
            copies.iter().for_each(|(original, new)| copy.replace_operand(*original, *new));
            copies.push((*original, copy));
        }
        copies.into_iter().find(|(original, _)| *original == new).map_or(new, |(_, copy)| copy)
    };
    let direct = if loads.is_empty() {
        Some((AtomicOp::LLVMAtomicRMWBinOpXchg, new))
    } else {
        single_operation(new, &follows, &loads)
    };
    let values = crate::records::insert_before(module, store, |b| {
        if let Some((operation, operand)) = direct {
            let old = b.atomic(operation, address, operand);
            return [old, recompute(b, old)];
        }
        let bits = Type::int(new.ty().bits());
        let (before, first) = (b.block(), b.load(bits, address).relaxed());
        let [attempt, done] = ["atomic", "atomic.done"].map(|name| b.new_block(name));
        b.jump(attempt);
        b.go_to(attempt);
        let expected = b.phi(bits);
        let old = b.cast(Opcode::LLVMBitCast, expected, new.ty());
        let new = recompute(b, old);
        let (found, succeeded) =
            b.compare_exchange(address, expected, b.cast(Opcode::LLVMBitCast, new, bits));
        expected.add_incoming(first, before);
        expected.add_incoming(found, attempt);
        b.branch(succeeded, done, attempt);
        b.go_to(done);
        [old, new]
    });
    store.erase();
    follows.into_iter().rev().for_each(Value::erase);
    Some(values)
}

fn construct(module: &Module, marker: Value, step: i64) -> Option<()> {
    let (first, next) = statement(marker)?;
    let capture = next.operand(0).as_int().filter(|step| *step != END);
    let targets = stores(&first);
    match (step, &targets[..]) {
        (READ, [store]) => _ = source(*store).filter(|load| load.ty().size() <= 8)?.relaxed(),
        (WRITE, [store]) if capture.is_none() && store.operand(0).ty().size() <= 8 => {
            _ = store.relaxed()
        }
        // Sums of complex numbers can take their parts one at a time.
        (UPDATE, [real, imaginary]) if capture.is_none() => {
            let is_sum = |store: &&Value| {
                [Opcode::LLVMFAdd, Opcode::LLVMFSub].iter().any(|it| store.operand(0).is(*it))
                    && changes_in_place(**store)
            };
            [real, imaginary].iter().all(is_sum).then_some(())?;
            update(module, &first, *real)?;
            update(module, &statement(marker)?.0, *imaginary)?;
        }
        (WRITE | UPDATE, [store]) => {
            let [old, new] = update(module, &first, *store)?;
            if let Some(capture) = capture {
                let load = source(*stores(&statement(next)?.0).first()?)
                    .filter(|load| load.ty() == old.ty())?;
                load.replace_and_erase(if capture == CAPTURE_OLD { old } else { new });
            }
        }
        _ => return None,
    }
    Some(())
}

/// Whether a store keeps the result of an operation on what was there.
fn changes_in_place(store: Value) -> bool {
    store
        .operand(0)
        .operands()
        .into_iter()
        .any(|side| side.is_load() && is_same(side.operand(0), store.operand(1)))
}

pub fn convert(module: &Module, function: Function) -> Vec<Diagnostic> {
    let markers: Vec<_> =
        function.instructions().into_iter().filter(|at| at.callee_name() == ATOMIC).collect();
    let mut errors = Vec::new();
    for marker in &markers {
        let step = marker.operand(0).as_int().unwrap_or(END);
        if [READ, WRITE, UPDATE].contains(&step) && construct(module, *marker, step).is_none() {
            let error = Diagnostic::error(
                &location_of(*marker).unwrap_or_default(),
                "this statement cannot be made atomic",
            );
            errors.push(error.with_hint(
                "use an operator or an intrinsic on an integer, logical or real of at most 8 bytes",
            ));
        }
    }
    markers.into_iter().for_each(Value::erase);
    errors
}

//! Gives `private`, `firstprivate` and `reduction` operands their own storage.
//!
//! Runs before SROA, which erases the variables that clauses name.

use super::marked::MarkedOperand;
use super::variables::{self, root};
use crate::hint::{self, Hint};
use crate::reduction::{ArrayReduction, Combiner, Part, complex_product};
use gangway_directives::diagnostic::Diagnostic;
use gangway_directives::marker::TypeCode;
use gangway_directives::unit::Operator;
use gangway_llvm::{Block, Builder, Member, Module, NumberKind, Type, Value};

/// The code that a clause covers.
pub struct Scope<'a> {
    pub module: &'a Module,
    pub blocks: Vec<Block>,
    /// Code that runs once goes before this instruction, outside `blocks`.
    pub start: Value,
    /// And before these, afterwards.
    pub ends: Vec<Value>,
}

/// Where an operand's data is: `bytes` long, `offset` past `base`.
struct Extent {
    base: Value,
    offset: Value,
    bytes: Value,
}

fn extent(b: &Builder, operand: &MarkedOperand) -> Result<Extent, Diagnostic> {
    if operand.sections.iter().skip(1).any(|section| section.through_pointer()) {
        let text = &operand.model.text;
        let message =
            format!("a private copy of '{text}' is not supported, since its rows are pointers");
        return Err(
            Diagnostic::error(&operand.model.location, message).with_hint("use one flat array")
        );
    }
    Ok(match operand.sections.first() {
        Some(first) => Extent {
            base: first.base(),
            offset: b.mul(first.lower(), first.element_bytes()),
            bytes: b.mul(first.count(), first.element_bytes()),
        },
        None => Extent { base: operand.variable(), offset: Value::i64(0), bytes: operand.bytes() },
    })
}

/// A local variable of the operand's own type, where that is known.
fn local_like(b: &Builder, operand: &MarkedOperand, bytes: u64) -> Value {
    let variable = operand.variable();
    let declared = match variable {
        _ if variable.is_alloca() => Some(variable.allocated_type()),
        _ if variable.is_global_variable() => Some(variable.value_type()),
        _ => None,
    };
    let ty = declared.filter(|ty| operand.sections.is_empty() && ty.size() == bytes);
    let local = b.local(ty.unwrap_or(Type::bytes(bytes))).aligned(16);
    hint::name_after(local, &operand.model.text);
    local
}

/// Gives the operand new storage each time that `fresh` is reached, filled from the copy whose
/// element 0 is at `source`, if there is one. `fresh` dominates the scope's uses.
pub fn privatise(
    scope: &Scope,
    operand: &MarkedOperand,
    fresh: Value,
    source: Option<Value>,
) -> Result<(), Diagnostic> {
    let once = Builder::before(scope.module, scope.start);
    let Extent { offset, bytes, .. } = extent(&once, operand)?;
    let b = Builder::before(scope.module, fresh);
    let storage = match bytes.as_int() {
        Some(bytes) => {
            let storage = local_like(&b, operand, bytes.max(0) as u64);
            hint::mark_scope(&b, storage);
            storage
        }
        None => {
            let stack = once.intrinsic("llvm.stacksave", &[Type::pointer()], &[]);
            b.intrinsic("llvm.stackrestore", &[Type::pointer()], &[stack]);
            for end in &scope.ends {
                Builder::before(scope.module, *end).intrinsic(
                    "llvm.stackrestore",
                    &[Type::pointer()],
                    &[stack],
                );
            }
            let storage = b.dynamic_local(bytes);
            hint::name_after(storage, &operand.model.text);
            storage
        }
    };
    let element_zero =
        if offset.is_zero() { storage } else { b.offset(storage, b.sub(Value::i64(0), offset)) };
    variables::redirect(&b, operand, element_zero, &scope.blocks);
    match source {
        // Copying its bytes would keep the original in memory.
        Some(source)
            if operand.sections.is_empty()
                && storage.allocated_type().is_scalar()
                && bytes.is_constant() =>
        {
            b.store(b.load(storage.allocated_type(), source), storage);
        }
        Some(source) => _ = b.copy_bytes(storage, b.offset(source, offset), bytes, 1),
        None => _ = operand.constructor.map(|construct| b.call(construct, &[storage])),
    }
    Ok(())
}

fn members(operand: &MarkedOperand) -> Option<Vec<Member>> {
    use {NumberKind as Kind, TypeCode::*};
    let (kind, bytes) = match operand.element_type().0 {
        Other => return root(operand.variable()).record_members().filter(|all| !all.is_empty()),
        Pointer => return None,
        Bool => (Kind::Bool, 1),
        I8 => (Kind::Signed, 1),
        U8 => (Kind::Unsigned, 1),
        I16 => (Kind::Signed, 2),
        U16 => (Kind::Unsigned, 2),
        I32 => (Kind::Signed, 4),
        U32 => (Kind::Unsigned, 4),
        I64 => (Kind::Signed, 8),
        U64 => (Kind::Unsigned, 8),
        F32 => (Kind::Real, 4),
        F64 => (Kind::Real, 8),
        LongDouble => (Kind::Real, 16),
        ComplexF32 => (Kind::Complex, 8),
        ComplexF64 => (Kind::Complex, 16),
        ComplexLongDouble => (Kind::Complex, 32),
    };
    Some(vec![Member { offset: 0, bytes, kind }])
}

/// The numbers of one element of a reduction operand.
fn parts(operand: &MarkedOperand, operator: Operator) -> Result<Vec<Part>, Diagnostic> {
    use Operator::*;
    let refuse = |why: &str| {
        let message = format!(
            "'{}' cannot be reduced with '{}': {why}",
            operand.model.text,
            operator.symbol()
        );
        Diagnostic::error(&operand.model.location, message)
    };
    let Some(members) = members(operand) else {
        return Err(refuse("it is not made of numbers alone")
            .with_hint("for what a pointer points to, write a section such as 'p[0:n]'"));
    };
    let mut parts = Vec::new();
    for Member { offset, bytes, kind } in members {
        let operator = match (kind, operator) {
            (NumberKind::Real | NumberKind::Complex, BitAnd | BitOr | BitXor) => {
                return Err(refuse("the operator needs an integer"));
            }
            (NumberKind::Complex, Max | Min | And | Or) => {
                return Err(refuse("complex numbers take only '+' and '*'"));
            }
            (NumberKind::Bool, Add | Max | BitOr) => Or,
            (NumberKind::Bool, Multiply | Min | BitAnd) => And,
            _ => operator,
        };
        let halves = if kind == NumberKind::Complex { 2 } else { 1 };
        parts.extend((0..halves).map(|half| Part {
            offset: offset + half * bytes / 2,
            bytes: bytes / halves,
            is_real: matches!(kind, NumberKind::Real | NumberKind::Complex),
            combiner: Combiner::new(operator, kind == NumberKind::Unsigned),
            in_product: halves == 2 && operator == Multiply,
        }));
    }
    Ok(parts)
}

fn load_part(b: &Builder, address: Value, part: &Part) -> Value {
    b.load(part.ty(), part_address(b, address, part))
}

fn part_address(b: &Builder, address: Value, part: &Part) -> Value {
    if part.offset == 0 { address } else { b.field(address, part.offset as usize) }
}

/// Marks a reduction over the loop that `scope` holds. Run in order, the loop reduces in place.
pub fn reduce_in_loop(
    scope: &Scope,
    operand: &MarkedOperand,
    operator: Operator,
    site: usize,
) -> Result<(), Diagnostic> {
    let parts = parts(operand, operator)?;
    let b = Builder::before(scope.module, scope.start);
    let Extent { base, offset, bytes } = extent(&b, operand)?;
    let name = operand.model.text.clone();
    if operand.element_type().1 {
        let widest = parts.iter().map(|part| part.bytes).max().unwrap_or(1);
        let used = parts.iter().map(|part| part.offset + part.bytes).max().unwrap_or(1);
        let element_bytes = used.next_multiple_of(widest);
        let count = b.udiv(bytes, Value::i64(element_bytes as i64));
        let hint = Hint::ArrayReduction(ArrayReduction { name, element_bytes, parts });
        let first = hint.emit(&b, &[b.offset(base, offset), count]);
        variables::redirect(
            &b,
            operand,
            b.offset(first, b.sub(Value::i64(0), offset)),
            &scope.blocks,
        );
        return Ok(());
    }
    let storage = local_like(&b, operand, bytes.as_int().unwrap_or(0) as u64);
    hint::mark_scope(&b, storage);
    for part in &parts {
        let product =
            part.in_product.then_some((site as u64) << 32 | (part.offset / (2 * part.bytes)));
        let hint = Hint::Reduction { combiner: part.combiner, product, name: name.clone() };
        b.store(hint.emit(&b, &[load_part(&b, base, part)]), part_address(&b, storage, part));
        for end in &scope.ends {
            let b = Builder::before(scope.module, *end);
            b.store(load_part(&b, storage, part), part_address(&b, base, part));
        }
    }
    variables::redirect(&b, operand, storage, &scope.blocks);
    Ok(())
}

/// Starts a scalar at the identity for one run of `scope`, and combines it with the original after.
pub fn reduce_once(
    scope: &Scope,
    operand: &MarkedOperand,
    operator: Operator,
) -> Result<(), Diagnostic> {
    let parts = parts(operand, operator)?;
    let b = Builder::before(scope.module, scope.start);
    let original = operand.variable();
    let storage = local_like(&b, operand, operand.bytes().as_int().unwrap_or(0) as u64);
    hint::mark_scope(&b, storage);
    for number in
        parts.chunk_by(|real, next| real.in_product && next.offset % (2 * next.bytes) != 0)
    {
        for (half, part) in number.iter().enumerate() {
            let identity =
                if half == 0 { part.combiner.identity(&b, part.ty()) } else { part.ty().zero() };
            b.store(identity, part_address(&b, storage, part));
        }
        for end in &scope.ends {
            let b = Builder::before(scope.module, *end);
            let read = |address| {
                number.iter().map(|part| load_part(&b, address, part)).collect::<Vec<_>>()
            };
            let combined = match (&read(original)[..], &read(storage)[..]) {
                (&[a, b0], &[c, d]) => complex_product(&b, [a, b0], [c, d]).to_vec(),
                (old, new) => vec![number[0].combiner.combine(&b, old[0], new[0])],
            };
            for (value, part) in combined.into_iter().zip(number) {
                b.store(value, part_address(&b, original, part));
            }
        }
    }
    variables::redirect(&b, operand, storage, &scope.blocks);
    Ok(())
}

//! Addresses as Flang computes them: a sum with a term `(subscript - lower) * 1 * stride` for each
//! dimension, in which whatever is constant has been folded.

use super::{Path, Subscript, decode};
use crate::check::access::{Access, accesses, base_of};
use gangway_llvm::{Bounds, Builder, Module, Opcode, SourceKind, SourceType, Type, Value};

fn is_descriptor(ty: Type) -> bool {
    let byte = Type::int(8);
    ty.is_struct()
        && ty.parts().starts_with(&[Type::pointer(), Type::i64(), Type::i32(), byte, byte])
}

fn holds_descriptor(address: Value) -> bool {
    match address {
        _ if address.is_alloca() => is_descriptor(address.allocated_type()),
        _ if address.is_global_variable() => is_descriptor(address.value_type()),
        _ => {
            address.is_instruction() && address.is_offset() && is_descriptor(address.indexed_type())
        }
    }
}

/// Whether an access is Flang's own, to a descriptor or a constant.
pub fn is_descriptors(instruction: Value, access: &Access) -> bool {
    let base = base_of(access.address);
    let is_constant = base.is_global_variable() && base.is_read_only();
    is_constant || accesses(instruction).iter().any(|it| holds_descriptor(it.address))
}

fn is(value: Value, opcode: Opcode) -> bool {
    value.is_instruction() && value.is(opcode) && value.never_wraps(true)
}

/// In a section, `subscript - lower` is spelt `steps * step + (first - lower)`.
fn section_subscript(module: &Module, sum: Value, lower: i64) -> Option<Subscript> {
    let (steps, start) = (sum.operand(0), sum.operand(1));
    match start.as_int() {
        Some(distance) => Some((Some(steps), distance + lower)),
        None => is(start, Opcode::LLVMSub)
            .then(|| (Some(Builder::before(module, sum).add(steps, start.operand(0))), 0)),
    }
}

/// One dimension's subscript. `stride` is its stride in elements, if that is constant.
fn term_subscript(
    module: &Module,
    term: Value,
    bounds: Bounds,
    stride: Option<i64>,
) -> Option<Subscript> {
    let lower = bounds.lower.unwrap_or(1);
    if let Some(elements) = term.as_int() {
        return Some((None, elements.checked_div(stride?)? + lower));
    }
    let mut factor = Some(term).filter(|it| is(*it, Opcode::LLVMMul))?;
    while is(factor, Opcode::LLVMMul) {
        factor = factor.operand(0);
    }
    match factor.as_int() {
        Some(distance) => Some((None, distance + lower)),
        None if is(factor, Opcode::LLVMSub) => Some((Some(factor.operand(0)), 0)),
        None if is(factor, Opcode::LLVMAdd) => section_subscript(module, factor, lower),
        None => None,
    }
}

/// `unit` is what `sum` counts for each element.
fn subscripts(
    module: &Module,
    mut sum: Value,
    bounds: &[Bounds],
    unit: i64,
) -> Option<Vec<Subscript>> {
    let mut terms = Vec::new();
    while is(sum, Opcode::LLVMAdd) {
        terms.insert(0, sum.operand(0));
        sum = sum.operand(1);
    }
    let folded = bounds.len().saturating_sub(terms.len());
    let mut all =
        decode(&bounds[..folded], sum.as_int()?.checked_div(unit)?, true).unwrap_or_default();
    for (position, term) in (folded..).zip(terms) {
        let stride = bounds.iter().take(position).map(|it| it.count).product::<Option<i64>>();
        let own = bounds.get(position).copied().unwrap_or_default();
        all.push(term_subscript(module, term, own, stride.map(|stride| stride * unit))?);
    }
    (!all.is_empty()).then_some(all)
}

/// `path` is a section's first element, and `within` counts from 1 there.
fn index_section(path: &mut Path, within: &[Subscript], is_strided: bool) {
    let rank = path.text.rsplit('(').next().unwrap_or_default().matches('#').count();
    let start = path.subscripts.len() - rank;
    let mut pairs = path.subscripts[start..].iter_mut().zip(within);
    let is_known = pairs.all(|(first, (value, more))| {
        let is_sum = first.0.is_none() || value.is_none();
        *first = (first.0.or(*value), first.1 + more - 1);
        is_sum
    });
    if is_strided || !is_known || within.len() > rank {
        path.drop_last_subscripts();
        path.is_vague = true;
    }
}

fn offset(module: &Module, address: Value) -> Option<Path> {
    let (base, indices) = (address.operand(0), address.operands().split_off(1));
    let mut path = super::path_of(module, base)?;
    let is_bytes = address.indexed_type() == Type::int(8);
    match indices[..] {
        [sum] if !(is_bytes && sum.is_constant()) => {
            path.settle_at_array();
            let element = path.ty.and_then(SourceType::inner).map_or(1, SourceType::bytes);
            match subscripts(module, sum, &path.bounds(), if is_bytes { element } else { 1 }) {
                Some(subscripts) if !path.is_vague && path.text.ends_with(')') => {
                    index_section(&mut path, &subscripts, is_bytes)
                }
                Some(subscripts) => path.index(&subscripts),
                None => (path.is_vague, path.ty) = (true, None),
            }
        }
        _ => match address.offset_terms(module).filter(|(terms, _)| terms.is_empty()) {
            Some((_, bytes)) => path.offset += bytes,
            None => (path.is_vague, path.ty) = (true, None),
        },
    }
    Some(path)
}

/// The array that a descriptor describes. It is vague if that is a section.
pub fn described(module: &Module, descriptor: Value) -> Option<Path> {
    if !descriptor.is_alloca() || !descriptor.stored_variables().is_empty() {
        let mut path = super::path_of(module, descriptor)?;
        path.settle(|it| {
            matches!(it.kind(), Some(SourceKind::DescribedArray | SourceKind::Pointer))
        });
        if path.kind() == Some(SourceKind::Pointer) {
            path.ty = path.ty.and_then(SourceType::inner);
        }
        return Some(path);
    }
    let fills =
        |user: &Value| accesses(*user).iter().any(|it| it.writes && it.address == descriptor);
    let [filler] = descriptor.users().into_iter().filter(fills).collect::<Vec<_>>()[..] else {
        return None;
    };
    if !filler.is_store() {
        return described(module, filler.operand(1));
    }
    let first = filler.operand(0).member(&[0])?;
    let mut path = super::path_of(module, first)?;
    path.is_vague |= first.is_offset() && first.is_instruction();
    Some(path)
}

pub fn path_of(module: &Module, address: Value) -> Option<Path> {
    if address.is_offset() {
        return offset(module, address);
    }
    let mut holder = Some(address).filter(|it| it.is_load())?.operand(0);
    if holder.is_instruction() && holder.is_offset() && holds_descriptor(holder) {
        holder = holder.operand(0);
    }
    described(module, holder)
}

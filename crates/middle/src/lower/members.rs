//! A region reaches a record from one address, but clauses may map the arrays in it apart. Such an
//! array gets a pointer of its own, if the region uses the record only to load and store its parts.

use super::marked::{Marked, MarkedOperand};
use super::variables::pointer_variable;
use gangway_directives::unit::Role;
use gangway_llvm::{Builder, Module, Type, Value};
use indexmap::IndexMap;
use std::ops::Range;

/// A record: a variable, or what a pointer variable points to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Record {
    variable: Value,
    is_pointed_to: bool,
}

fn fixed_step(module: &Module, address: Value) -> Option<i64> {
    let (terms, step) = address.is_offset().then(|| address.offset_terms(module))??;
    terms.is_empty().then_some(step)
}

/// The record that an address lies at a fixed offset in.
fn place(module: &Module, mut address: Value) -> Option<(Record, i64)> {
    let mut offset = 0;
    while let Some(step) = fixed_step(module, address) {
        (address, offset) = (address.operand(0), offset + step);
    }
    let is_pointed_to = address.is_load();
    let variable = if is_pointed_to { address.operand(0) } else { address };
    (variable.is_alloca() || variable.is_global_variable())
        .then_some((Record { variable, is_pointed_to }, offset))
}

/// The bytes of its record that an operand's array has.
fn member(module: &Module, operand: &MarkedOperand) -> Option<(Record, Range<i64>)> {
    let (address, bytes) = (operand.variable(), operand.bytes().as_int()?);
    let is_member = match address {
        _ if address.is_global_variable() => address.value_type().size() as i64 > bytes,
        _ => address.is_offset(),
    };
    let is_inside = operand.sections.iter().all(|section| !section.through_pointer());
    let is_array = matches!(operand.model.role, Role::Data(_)) && operand.element_type().1;
    let (record, offset) = place(module, address).filter(|_| is_member && is_inside && is_array)?;
    Some((record, offset..offset + bytes))
}

/// Each use of an address in the record, with its offset. `None` if one may reach any part.
fn uses(module: &Module, record: Record, inside: &[Value]) -> Option<Vec<(Value, Value, i64)>> {
    let mut found = Vec::new();
    for user in inside.iter().copied().filter(|user| fixed_step(module, *user).is_none()) {
        let may_use_globals = user.is_call() && user.callee().is_none_or(|it| !it.is_declaration());
        let moves_pointer =
            record.is_pointed_to && !user.is_load() && user.operands().contains(&record.variable);
        if moves_pointer || (may_use_globals && record.variable.is_global()) {
            return None;
        }
        for address in user.operands().into_iter().filter(|it| it.ty().is_pointer()) {
            let Some((_, offset)) = place(module, address).filter(|it| it.0 == record) else {
                continue;
            };
            let is_subscript = user.is_offset() && user.indexed_type().is_array();
            let is_access = user.is_load() || (user.is_store() && user.operand(0) != address);
            (is_subscript || is_access).then_some(())?;
            found.push((user, address, offset));
        }
    }
    Some(found)
}

/// `visible` are the constructs whose clauses count for the region.
pub fn separate(module: &Module, region: &Marked, visible: &[&Marked]) {
    let mut records: IndexMap<_, Vec<_>> = IndexMap::new();
    for operand in visible.iter().flat_map(|outer| &outer.operands) {
        if let Some((record, range)) = member(module, operand) {
            records.entry(record).or_default().push((range, &operand.model.text));
        }
    }
    for (record, members) in records {
        let inside: Vec<_> =
            region.statement().into_iter().flat_map(|it| it.instructions()).collect();
        let Some(uses) = uses(module, record, &inside) else { continue };
        let holder = |offset: i64| members.iter().position(|it| it.0.contains(&offset));
        let mut arrays = uses.iter().filter(|it| it.0.is_offset()).map(|it| holder(it.2));
        if arrays.next().is_none_or(|first| arrays.all(|other| other == first)) {
            continue;
        }
        let before = Builder::before(module, region.begin);
        let start = match record.is_pointed_to {
            true => before.load(Type::pointer(), record.variable),
            false => record.variable,
        };
        let pointer = |(range, name): &(Range<i64>, &String)| {
            pointer_variable(&before, before.offset(start, Value::i64(range.start)), name)
        };
        let pointers: Vec<_> = members.iter().map(pointer).collect();
        for (user, address, offset) in uses {
            let Some(index) = holder(offset) else { continue };
            let (b, within) = (Builder::before(module, user), offset - members[index].0.start);
            user.replace_operand(
                address,
                b.field(b.load(Type::pointer(), pointers[index]), within as usize),
            );
        }
    }
}

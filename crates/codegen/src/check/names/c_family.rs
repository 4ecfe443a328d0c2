//! Addresses as Clang computes them. It names each step after its kind, or after its member.

use super::{Path, Subscript};
use gangway_llvm::{Module, Opcode, SourceKind, SourceType, Type, Value};

/// Members that return an element of their object, or the address of its first.
const SUBSCRIPTING: [&str; 3] = ["operator[]", "operator()", "at"];
const EXPOSING: [&str; 4] = ["data", "get", "operator->", "operator*"];

fn subscript(index: Value) -> Subscript {
    // The row of an array of run-time size is found by a product that has no name.
    let is_row = index.is_instruction() && index.is(Opcode::LLVMMul) && index.name().is_empty();
    (Some(if is_row { index.operand(0) } else { index }), 0)
}

fn offset(module: &Module, address: Value) -> Option<Path> {
    let mut path = super::path_of(module, address.operand(0))?;
    let (name, indices) = (address.name(), address.operands().split_off(1));
    let constant = address.offset_terms(module).filter(|(terms, _)| terms.is_empty());
    match indices[..] {
        _ if name.starts_with("arraydecay") => path.settle_at_array(),
        [_] if name.is_empty() && address.indexed_type() == Type::int(8) => {
            path.offset += constant?.1
        }
        // Pointer arithmetic is left to the subscript that follows it, which could not be trusted.
        [_] if !name.starts_with("arrayidx") => path.is_vague = true,
        [index] if path.is_target && path.offset == 0 => {
            path.append("[#]", &[subscript(index)]);
            path.is_target = false;
        }
        [_, _] if address.indexed_type().is_struct() => match path.ty {
            Some(_) => path.offset += constant?.1,
            None => path.select(name.trim_end_matches(|c: char| c.is_ascii_digit())),
        },
        [.., index] => {
            path.settle_at_array();
            path.index(&[subscript(index)]);
        }
        [] => {}
    }
    Some(path)
}

fn loaded(module: &Module, load: Value) -> Option<Path> {
    // CUDA's atomic functions are inlined already, and their parameters have no names.
    let slot = load.operand(0);
    if slot.is_alloca() && slot.name().contains(".addr") && slot.stored_variables().is_empty() {
        let stores: Vec<_> = slot.users().into_iter().filter(|user| user.is_store()).collect();
        let [store] = stores[..] else { return None };
        return super::path_of(module, store.operand(0));
    }
    let mut path = super::path_of(module, slot)?;
    path.settle(|it| matches!(it.kind(), Some(SourceKind::Pointer | SourceKind::Reference)));
    if path.is_target {
        path.append("[0]", &[]);
    }
    path.is_target = path.kind() != Some(SourceKind::Reference);
    path.ty = path.ty.and_then(SourceType::inner);
    Some(path)
}

fn returned(module: &Module, call: Value) -> Option<Path> {
    let (name, arguments) = (call.callee()?.source_name(), call.arguments());
    let (object, indices) = arguments.split_first().filter(|(it, _)| it.ty().is_pointer())?;
    let mut path = super::path_of(module, *object)?;
    let class = call.callee()?.parameters()[0].users().into_iter().find_map(|store| {
        let this = store.is_store().then(|| store.operand(1).stored_variables())?;
        this.first()?.ty?.inner()
    });
    path.settle(|it| it.ty == class || class.is_none());
    path.ty = None;
    let subscripts: Vec<_> = indices.iter().map(|index| (Some(*index), 0)).collect();
    if SUBSCRIPTING.contains(&name.as_str()) && indices.iter().all(|it| it.ty().is_int()) {
        let list = vec!["#"; indices.len()].join(", ");
        let text = if name == "operator()" { format!("({list})") } else { format!("[{list}]") };
        if path.is_target {
            path.text = format!("(*{})", path.text);
        }
        path.append(&text, &subscripts);
        path.is_target = false;
    } else if EXPOSING.contains(&name.as_str()) && indices.is_empty() {
        path.is_target = true;
    } else {
        return None;
    }
    Some(path)
}

/// What a range-based `for` goes through, if this is its iterator.
fn range_of(module: &Module, iterator: Value) -> Option<Path> {
    let number = iterator
        .is_alloca()
        .then(|| iterator.variable())??
        .name
        .strip_prefix("__begin")?
        .to_owned();
    let is_range =
        |at: &Value| at.variable().is_some_and(|it| it.name == format!("__range{number}"));
    let locals = iterator.block().instructions().into_iter().take_while(|at| *at != iterator);
    let range = locals.filter(|at| at.is_alloca()).filter(is_range).last()?;
    let store = range.users().into_iter().find(|user| user.is_store())?;
    let mut path = super::path_of(module, store.operand(0))?;
    let whole = range.stored_variables().first()?.ty?.inner();
    path.settle(|it| it.ty == whole);
    Some(Path { is_vague: true, is_target: false, ty: None, offset: 0, ..path })
}

pub fn path_of(module: &Module, address: Value) -> Option<Path> {
    let is_followed = address.is_load() || (address.is_call() && !address.arguments().is_empty());
    if let Some(range) = is_followed.then(|| range_of(module, address.operand(0))).flatten() {
        return Some(range);
    }
    match address {
        _ if address.is_offset() => offset(module, address),
        _ if address.is_load() => loaded(module, address),
        _ if address.is_call() => returned(module, address),
        _ => None,
    }
}

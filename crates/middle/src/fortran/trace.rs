//! Finds the variable that an address belongs to, through the descriptors that Flang copies and
//! rebuilds for each use.

use super::descriptor::{self, BASE_MEMBER, is_descriptor};
use gangway_llvm::{Builder, Module, Opcode, Type, Value};

/// Longer chains only come from cycles.
const MOST_STEPS: usize = 256;

/// A place that every spelling of an address agrees on: `root` plus an offset, and then for each
/// further offset, the address in the descriptor there plus that.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Path {
    pub root: Value,
    pub steps: Vec<i64>,
    pub offset: i64,
}

#[derive(Clone)]
pub struct Traced {
    pub path: Path,
    /// The rest of the offset: indices with their scales.
    pub varying: Vec<(Value, i64)>,
    /// The variable's own descriptor, if the address came from one.
    pub holder: Option<(Value, Type)>,
}

/// What fills a descriptor that Flang made for its own use.
pub enum Contents {
    Built(Value),
    CopyOf(Value),
}

pub fn is_copy(instruction: Value) -> bool {
    instruction.callee_name().starts_with("llvm.memcpy")
}

pub fn writes_through(user: Value, address: Value) -> bool {
    (user.is_store() && user.operand(1) == address) || (is_copy(user) && user.operand(0) == address)
}

/// `None` unless `local` is such a descriptor.
pub fn contents(local: Value) -> Option<Contents> {
    if !local.is_alloca() || !is_descriptor(local.allocated_type()) {
        return None;
    }
    match local.users().into_iter().filter(|user| writes_through(*user, local)).collect::<Vec<_>>()
        [..]
    {
        [writer] if writer.is_store() && writer.operand(0).ty().is_struct() => {
            Some(Contents::Built(writer.operand(0)))
        }
        [writer] if is_copy(writer) && local.variable().is_none() => {
            Some(Contents::CopyOf(writer.operand(1)))
        }
        _ => None,
    }
}

/// The pointer behind a choice between it and null, which is how an optional argument is passed on.
pub fn if_present(mut pointer: Value) -> Value {
    for _ in 0..MOST_STEPS {
        let is_select = pointer.is(Opcode::LLVMSelect);
        let choices =
            pointer.operands().into_iter().skip(is_select.into()).filter(|it| !it.is_zero());
        match choices.collect::<Vec<_>>()[..] {
            [only] if is_select || pointer.is_phi() => pointer = only,
            _ => break,
        }
    }
    pointer
}

/// The type of the descriptor that an instruction takes one of its operands for, if it shows.
pub fn read_as_descriptor(user: Value, operand: Value) -> Option<Type> {
    let ty = match user {
        _ if user.is_offset() && user.operand(0) == operand => user.indexed_type(),
        _ if is_copy(user) && user.operand(1) == operand && user.operand(0).is_alloca() => {
            user.operand(0).allocated_type()
        }
        _ => return None,
    };
    is_descriptor(ty).then_some(ty)
}

/// The type of the descriptor at `pointer`, if it is known to be one.
pub fn descriptor_type(pointer: Value) -> Option<Type> {
    match if_present(pointer) {
        local if local.is_alloca() => Some(local.allocated_type()).filter(|ty| is_descriptor(*ty)),
        global if global.is_global_variable() => {
            Some(global.value_type()).filter(|ty| is_descriptor(*ty))
        }
        constant if constant.is_constant() => None,
        other => other.users().into_iter().find_map(|user| read_as_descriptor(user, other)),
    }
}

/// A member of a descriptor that Flang built.
pub fn member(pointer: Value, index: u32) -> Option<Value> {
    match contents(if_present(pointer))? {
        Contents::Built(value) => value.member(&[index]),
        Contents::CopyOf(source) => member(source, index),
    }
}

pub fn constant_member(pointer: Value, index: u32) -> Option<i64> {
    member(pointer, index)?.as_int()
}

/// Whether Flang built a descriptor, and nothing changes it: it is no allocatable's or pointer's.
pub fn is_fixed(local: Value) -> bool {
    constant_member(local, descriptor::ATTRIBUTE_MEMBER) == Some(0)
}

/// The size of what a descriptor describes, if all of it is constant.
pub fn constant_bytes(pointer: Value, ty: Type) -> Option<i64> {
    let Contents::Built(value) = contents(pointer)? else { return None };
    let extent = |dimension| value.member(&[descriptor::DIMENSIONS_MEMBER, dimension, 1])?.as_int();
    let element = value.member(&[descriptor::ELEMENT_BYTES_MEMBER])?.as_int()?;
    (0..descriptor::rank(ty) as u32)
        .try_fold(element, |bytes, dimension| bytes.checked_mul(extent(dimension)?))
}

pub fn element_type(pointer: Value) -> Option<(gangway_directives::marker::TypeCode, Type)> {
    descriptor::element(constant_member(pointer, descriptor::TYPE_MEMBER)?)
}

impl Traced {
    fn start(root: Value) -> Self {
        Self {
            path: Path { root, steps: Vec::new(), offset: 0 },
            varying: Vec::new(),
            holder: None,
        }
    }

    pub fn address(module: &Module, pointer: Value) -> Self {
        let pointer = if_present(pointer);
        if let Some((terms, constant)) =
            pointer.is_offset().then(|| pointer.offset_terms(module)).flatten()
        {
            let mut traced = Self::address(module, pointer.operand(0));
            traced.path.offset = traced.path.offset.wrapping_add(constant);
            traced.varying.extend(terms);
            return traced;
        }
        let field = pointer.is_load().then(|| pointer.operand(0));
        let holder = field.and_then(|field| match field {
            _ if field.is_offset() && field.offset_terms(module)? == (Vec::new(), 0) => {
                Some((field.operand(0), read_as_descriptor(field, field.operand(0))?))
            }
            _ => Some((field, descriptor_type(field).filter(|_| field.is_global())?)),
        });
        holder
            .and_then(|(holder, ty)| Self::base_of(module, holder, ty))
            .unwrap_or_else(|| Self::start(pointer))
    }

    /// The address that a descriptor holds.
    pub fn base_of(module: &Module, pointer: Value, ty: Type) -> Option<Self> {
        let pointer = if_present(pointer);
        match contents(pointer) {
            Some(Contents::Built(value)) => {
                Some(Self::address(module, value.member(&[BASE_MEMBER])?))
            }
            Some(Contents::CopyOf(source)) => Self::base_of(module, source, ty),
            None => {
                let Self { mut path, varying, .. } = Self::address(module, pointer);
                // No other spelling is known to reach the same element's descriptor.
                if !varying.is_empty() {
                    path = Self::start(pointer).path;
                }
                path.steps.push(std::mem::take(&mut path.offset));
                Some(Self { path, varying: Vec::new(), holder: Some((pointer, ty)) })
            }
        }
    }

    /// The bytes from `start`, an offset on the same path, to the address.
    pub fn distance(&self, b: &Builder, start: i64) -> Value {
        let scaled = self
            .varying
            .iter()
            .map(|(index, scale)| b.mul(b.resize(*index, Type::i64(), true), Value::i64(*scale)));
        scaled.fold(Value::i64(self.path.offset - start), |sum, term| b.add(sum, term))
    }
}

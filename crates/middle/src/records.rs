//! Fills the runtime's records from generated code.

use gangway_abi::{Action, Dimension, Operand, entry};
use gangway_directives::diagnostic::Location;
use gangway_llvm::{Builder, Module, Type, Value};
use std::mem::offset_of;

/// A constant [`gangway_abi::Site`].
pub fn site(module: &Module, location: &Location, function: &str) -> Value {
    let [line, column] = [location.line, location.column].map(|number| Value::i32(number.into()));
    Value::record(&[module.string(&location.file), module.string(function), line, column])
}

/// The inputs of a [`gangway_abi::Operand`].
pub struct OperandRecord {
    pub name: String,
    pub base: Value,
    pub holder: Value,
    pub element_bytes: Value,
    /// Each is the fields of a [`Dimension`], in order.
    pub dimensions: Vec<[Value; 4]>,
    pub action: Action,
    /// An `i32`.
    pub flags: Value,
}

impl OperandRecord {
    pub fn whole(name: &str, base: Value, bytes: Value, action: Action, flags: u32) -> Self {
        let (name, flags) = (name.to_owned(), Value::i32(flags.into()));
        Self {
            name,
            base,
            holder: Value::null(),
            element_bytes: bytes,
            dimensions: vec![],
            action,
            flags,
        }
    }
}

/// An array of operands on the stack.
#[derive(Clone, Copy)]
pub struct OperandList {
    pub address: Value,
    pub length: usize,
}

impl OperandList {
    pub fn new(b: &Builder, length: usize) -> Self {
        Self {
            address: b.local(Type::bytes((length * size_of::<Operand>()) as u64)).aligned(8),
            length,
        }
    }

    /// Fills a new list and hands it to the runtime.
    pub fn submit(b: &Builder, construct: Value, records: &[OperandRecord]) -> Self {
        let list = Self::new(b, records.len());
        for (index, record) in records.iter().enumerate() {
            list.set(b, index, record);
        }
        list.submit_first(b, construct, Value::i64(records.len() as i64));
        list
    }

    pub fn submit_first(self, b: &Builder, construct: Value, count: Value) {
        if self.length > 0 {
            b.call_named(entry::OPERANDS, Type::void(), &[construct, self.address, count]);
        }
    }

    pub fn set(self, b: &Builder, index: usize, record: &OperandRecord) {
        let rank = record.dimensions.len();
        let dimensions = b.local(Type::bytes((rank * size_of::<Dimension>()) as u64)).aligned(8);
        for (at, value) in record.dimensions.iter().flatten().enumerate() {
            b.store(*value, b.field(dimensions, at * size_of::<i64>()));
        }
        for (offset, value) in [
            (offset_of!(Operand, name), b.module.string(&record.name)),
            (offset_of!(Operand, base), record.base),
            (offset_of!(Operand, holder), record.holder),
            (offset_of!(Operand, element_bytes), record.element_bytes),
            (offset_of!(Operand, dimensions), dimensions),
            (offset_of!(Operand, rank), Value::i64(rank as i64)),
            (offset_of!(Operand, action), Value::i32(record.action as i64)),
            (offset_of!(Operand, flags), record.flags),
        ] {
            b.store(value, self.field(b, index, offset));
        }
    }

    fn field(self, b: &Builder, index: usize, offset: usize) -> Value {
        b.field(self.address, index * size_of::<Operand>() + offset)
    }

    /// Reads a field that the runtime set.
    pub fn get(self, b: &Builder, index: usize, offset: usize, ty: Type) -> Value {
        b.load(ty, self.field(b, index, offset))
    }

    pub fn device(self, b: &Builder, index: usize) -> Value {
        self.get(b, index, offset_of!(Operand, device), Type::pointer())
    }
}

/// Runs `build`, which may add blocks, so that its code comes right before `place`.
pub fn insert_before<T>(module: &Module, place: Value, build: impl FnOnce(&Builder) -> T) -> T {
    let (first, b) = (place.block(), Builder::before(module, place));
    let rest = place.split_before();
    first.terminator().erase();
    b.go_to(first);
    let result = build(&b);
    b.jump(rest);
    result
}

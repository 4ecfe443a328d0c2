//! Reads a function's Fortran markers, and replaces those that need no thought with C's.

use gangway_directives::unit::{Construct, Kind, Unit};
use gangway_directives::{fortran_marker, marker};
use gangway_llvm::{Block, Builder, Function, Module, Opcode, Type, Value};
use std::collections::BTreeMap;

pub struct Site<'u> {
    pub number: usize,
    pub construct: &'u Construct,
    /// C's marker, which ends its block. Code before it runs on the host.
    pub begin: Value,
    /// C's marker, which starts its block.
    pub end: Option<Value>,
    /// The value of its condition, which in OpenMP is its device's code.
    pub condition: Value,
    /// Fortran's markers, which others consume.
    pub variables: Vec<Value>,
    pub operands: Vec<Value>,
}

pub fn integer(call: Value, argument: usize) -> u32 {
    call.operand(argument).as_int().expect("the front end wrote a constant") as u32
}

impl<'u> Site<'u> {
    /// Each comes before those inside it.
    pub fn read_all(module: &Module, function: Function, unit: &'u Unit) -> Vec<Self> {
        use fortran_marker::{BEGIN, END, OPERAND, VALUE, VARIABLE};
        for begin in function.instructions().into_iter().filter(|at| at.callee_name() == BEGIN) {
            begin.users().into_iter().for_each(|test| test.replace_and_erase(Value::bool(true)));
        }
        function.remove_unreachable_blocks();
        let mut calls: BTreeMap<usize, Vec<Value>> = BTreeMap::new();
        for call in function.instructions() {
            if [BEGIN, END, OPERAND, VALUE, VARIABLE].contains(&call.callee_name().as_str()) {
                calls.entry(integer(call, 0) as usize).or_default().push(call);
            }
        }
        let read = |(number, calls): (usize, Vec<Value>)| {
            let named = |name| {
                calls.iter().copied().filter(|call| call.callee_name() == name).collect::<Vec<_>>()
            };
            let [begins, ends, values, variables, operands] =
                [BEGIN, END, VALUE, VARIABLE, OPERAND].map(named);
            let mark = |name, place| {
                Builder::before(module, place).call_named(
                    name,
                    Type::void(),
                    &[Value::i32(number as i64)],
                )
            };
            let Some(begin) = begins.first().map(|old| mark(marker::BEGIN, *old)) else {
                calls.into_iter().for_each(Value::erase);
                return None;
            };
            let end = ends.first().map(|old| mark(marker::END, *old));
            // The first block of the statement is left empty, for what must come before the rest.
            begins[0].split_before();
            begins[0].split_before();
            end.map(Value::split_before);
            [begins, ends].concat().into_iter().for_each(Value::erase);
            let construct = &unit.constructs[number];
            if end.is_none() && matches!(construct.kind, Kind::Data { .. }) {
                let ends = begin.block().reachable(|_| true).into_iter().map(Block::terminator);
                let returns = ends.filter(|at| at.is(Opcode::LLVMRet));
                returns.for_each(|place| _ = mark(marker::END, place));
            }
            let condition = Value::i64(0);
            let mut site = Self { number, construct, begin, end, condition, variables, operands };
            // Flang drops the marker of a condition that never holds.
            if let Some(slot) =
                construct.condition.filter(|slot| values.iter().all(|it| integer(*it, 1) != *slot))
            {
                site.mark_value(module, slot, Value::i64(0));
            }
            values.into_iter().for_each(|call| site.convert_value(module, call));
            Some(site)
        };
        calls.into_iter().filter_map(read).collect()
    }

    fn convert_value(&mut self, module: &Module, call: Value) {
        let is_condition = self.construct.condition == Some(integer(call, 1));
        let value = self.carry(module, call, is_condition, &[call.operand(2)])[0];
        self.mark_value(module, integer(call, 1), value);
        if is_condition {
            self.condition = value;
        }
        call.erase();
    }

    fn mark_value(&self, module: &Module, slot: u32, value: Value) {
        let arguments = [Value::i32(self.number as i64), Value::i32(slot.into()), value];
        self.before(module).call_named(marker::VALUE, Type::void(), &arguments);
    }

    /// Brings values from a marker to `begin`. They are zeros if the marker was skipped.
    pub fn carry(
        &self,
        module: &Module,
        marker: Value,
        may_be_skipped: bool,
        values: &[Value],
    ) -> Vec<Value> {
        let (there, here) = (Builder::before(module, marker), self.before(module));
        let carry = |value: &Value| {
            let (slot, zero) = (here.local(value.ty()), value.ty().zero());
            Builder::after(module, slot).store(zero, slot);
            there.store(*value, slot);
            let carried = here.load(value.ty(), slot);
            here.store(zero, slot);
            carried
        };
        if may_be_skipped { values.iter().map(carry).collect() } else { values.to_vec() }
    }

    pub fn before<'m>(&self, module: &'m Module) -> Builder<'m> {
        Builder::before(module, self.begin)
    }

    fn entry(&self) -> Block {
        self.begin.block().successors()[0]
    }

    /// Adds code that runs first in the statement.
    pub fn prologue<'m>(&self, module: &'m Module) -> Builder<'m> {
        Builder::before(module, self.entry().terminator())
    }

    /// The blocks of a construct that has a statement.
    pub fn blocks(&self) -> Vec<Block> {
        self.entry().reachable(|block| self.end.is_none_or(|end| end.block() != block))
    }

    pub fn instructions(&self) -> Vec<Value> {
        self.blocks().into_iter().flat_map(Block::instructions).collect()
    }

    pub fn is_compute(&self) -> bool {
        matches!(self.construct.kind, Kind::Compute(_))
    }

    pub fn is_loop(&self) -> bool {
        matches!(self.construct.kind, Kind::Loop(_))
    }

    /// Whether its clauses may give variables other storage, and no outer construct's may.
    pub fn is_outermost_scope(&self, unit: &Unit) -> bool {
        let outer = self.construct.parent.map(|site| &unit.constructs[site].kind);
        let is_orphan = self.is_loop() && !matches!(outer, Some(Kind::Compute(_) | Kind::Loop(_)));
        self.is_compute() || is_orphan || self.construct.kind == Kind::HostData
    }
}

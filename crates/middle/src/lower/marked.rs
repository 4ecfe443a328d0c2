//! Reads a function's marker calls back into directives.

use gangway_directives::diagnostic::Diagnostic;
use gangway_directives::marker::{self, TypeCode};
use gangway_directives::unit::{Construct, Operand, Slot, Unit};
use gangway_llvm::{Block, Function, Module, Opcode, Value};
use indexmap::IndexSet;
use std::collections::BTreeMap;

const ALL: [&str; 7] = [
    marker::CONSTRUCTOR,
    marker::VALUE,
    marker::OPERAND,
    marker::SECTION,
    marker::BEGIN,
    marker::END,
    marker::END_SCOPE,
];

/// A section marker. Like the other views here it reads its call afresh, since an enclosing
/// `private` rewrites the call's arguments.
#[derive(Clone, Copy)]
pub struct Section(pub Value);

impl Section {
    pub fn base(self) -> Value {
        self.0.operand(2)
    }
    pub fn through_pointer(self) -> bool {
        self.0.operand(3).as_int() != Some(0)
    }
    pub fn lower(self) -> Value {
        self.0.operand(4)
    }
    pub fn count(self) -> Value {
        self.0.operand(5)
    }
    pub fn element_bytes(self) -> Value {
        self.0.operand(6)
    }
}

#[derive(Clone)]
pub struct MarkedOperand<'u> {
    pub model: &'u Operand,
    call: Value,
    pub sections: Vec<Section>,
    pub constructor: Option<Function>,
}

impl MarkedOperand<'_> {
    pub fn variable(&self) -> Value {
        self.call.operand(2)
    }
    pub fn bytes(&self) -> Value {
        self.call.operand(3)
    }
    pub fn last_marker(&self) -> Value {
        self.sections.last().map_or(self.call, |section| section.0)
    }
    /// The type of the innermost elements, and whether there may be several.
    pub fn element_type(&self) -> (TypeCode, bool) {
        let argument = self.sections.last().map_or(self.call.operand(4), |last| last.0.operand(7));
        let code = argument.as_int().unwrap_or(0) as u32;
        (TypeCode::from_marker(code), code & marker::ARRAY != 0 || !self.sections.is_empty())
    }
    pub fn is_bare_pointer(&self) -> bool {
        self.element_type() == (TypeCode::Pointer, false)
    }
    /// Whether the variable is a pointer, and the operand is what it points to.
    pub fn is_pointed_to(&self) -> bool {
        let is_pointer = self.call.operand(4).as_int() == Some(TypeCode::Pointer as i64);
        is_pointer && self.sections.first().is_some_and(|first| first.through_pointer())
    }
    /// Refuses a section of an object such as a `std::vector`, whose storage cannot be swapped.
    pub fn check_replaceable(&self) -> Result<(), Diagnostic> {
        let is_indirect = self.sections.first().is_some_and(|first| first.through_pointer());
        if !is_indirect || self.is_pointed_to() || !self.sections[0].base().is_call() {
            return Ok(());
        }
        let message = format!(
            "this clause does not support '{}', whose storage belongs to an object",
            self.model.text
        );
        Err(Diagnostic::error(&self.model.location, message)
            .with_hint("name a pointer to the storage, and use that in the region"))
    }
}

pub struct Marked<'u> {
    pub site: usize,
    pub construct: &'u Construct,
    values: BTreeMap<Slot, Value>,
    pub operands: Vec<MarkedOperand<'u>>,
    pub begin: Value,
    /// Empty if there is no statement, or if it never finishes.
    pub ends: Vec<Value>,
}

pub fn marked_functions(module: &Module) -> IndexSet<Function> {
    let begins = module.function(marker::BEGIN).map(|begin| begin.users()).unwrap_or_default();
    begins.into_iter().map(|call| call.block().function()).collect()
}

/// The directives of a function, each before those inside it.
pub fn read(function: Function, unit: &Unit) -> Vec<Marked<'_>> {
    let mut by_site: BTreeMap<usize, Vec<(String, Value)>> = BTreeMap::new();
    for call in function.instructions() {
        let name = call.callee_name();
        if !ALL.contains(&name.as_str()) {
            continue;
        }
        let mut site = call.operand(0);
        if name == marker::END_SCOPE {
            while let Some(set) =
                site.users().into_iter().find(|user| user.is_store() && user.operand(1) == site)
            {
                site = if set.operand(0).is_load() {
                    set.operand(0).operand(0)
                } else {
                    set.operand(0)
                };
                if site.is_constant() {
                    break;
                }
            }
        }
        by_site
            .entry(site.as_int().expect("a site is constant") as usize)
            .or_default()
            .push((name, call));
    }
    let assemble = |(site, calls): (usize, Vec<(String, Value)>)| {
        let named = |wanted: &'static str| {
            calls.iter().filter(move |(name, _)| name == wanted).map(|(_, call)| *call)
        };
        let index = |call: Value| call.operand(1).as_int().expect("an index is constant") as usize;
        let construct = &unit.constructs[site];
        let operand = |call| MarkedOperand {
            model: &construct.operands[index(call)],
            call,
            sections: named(marker::SECTION)
                .filter(|s| index(*s) == index(call))
                .map(Section)
                .collect(),
            constructor: named(marker::CONSTRUCTOR)
                .find(|it| index(*it) == index(call))
                .and_then(|it| it.operand(2).as_function()),
        };
        Some(Marked {
            site,
            construct,
            values: named(marker::VALUE).map(|call| (index(call) as Slot, call)).collect(),
            operands: named(marker::OPERAND).map(operand).collect(),
            begin: named(marker::BEGIN).next()?,
            ends: named(marker::END).chain(named(marker::END_SCOPE)).collect(),
        })
    };
    by_site.into_iter().filter_map(assemble).collect()
}

/// Removes the markers of directives whose `begin` cannot be reached, and their declarations.
pub fn remove_leftovers(module: &Module) {
    for function in ALL.into_iter().filter_map(|name| module.function(name)) {
        function.users().into_iter().for_each(Value::erase);
        function.delete();
    }
}

impl Marked<'_> {
    pub fn value(&self, slot: Slot) -> Value {
        self.values[&slot].operand(2)
    }

    pub fn value_or(&self, slot: Option<Slot>, default: i64) -> Value {
        slot.map_or(Value::i64(default), |slot| self.value(slot))
    }

    /// The blocks of the statement, its entry first. `begin` is in the block before them, and
    /// `end` starts the one after.
    pub fn statement(&self) -> Vec<Block> {
        let first = self.begin.next().expect("a call is no terminator");
        let entry = match first.is(Opcode::LLVMBr) && self.begin.block().successors().len() == 1 {
            true if self.begin.block().successors()[0].predecessors().len() == 1 => {
                self.begin.block().successors()[0]
            }
            _ => first.split_before(),
        };
        let after = |end: &Value| {
            let starts_block = end.block().first() == Some(*end) && end.block() != entry;
            if starts_block { end.block() } else { end.split_before() }
        };
        let after: Vec<_> = self.ends.iter().map(after).collect();
        entry
            .reachable(|block| !after.contains(&block) && !block.start().is(Opcode::LLVMLandingPad))
    }

    /// Exceptions cannot leave a compute region, so its calls need no handlers.
    pub fn drop_handlers(&self) {
        for block in self.statement() {
            if block.terminator().is(Opcode::LLVMInvoke) {
                block.terminator().invoke_to_call();
            }
        }
    }

    pub fn erase(&self) {
        let sections = self.operands.iter().flat_map(|operand| &operand.sections).map(|s| s.0);
        let operands = self.operands.iter().map(|operand| operand.call);
        let all = self.values.values().copied().chain(operands).chain(sections);
        all.chain(self.ends.iter().copied()).chain([self.begin]).for_each(erase_with_arguments);
    }
}

/// Erases a call and the code that only computed its arguments, which would look like uses.
fn erase_with_arguments(instruction: Value) {
    let operands: IndexSet<_> = instruction.operands().into_iter().collect();
    let mut pending = vec![];
    instruction.erase();
    pending.extend(operands);
    while let Some(value) = pending.pop() {
        let is_dead = value.is_instruction() && !value.is_used() && !value.is_alloca();
        if is_dead && !value.is_call() && !value.may_write() && !value.is_terminator() {
            pending.retain(|other| *other != value);
            pending.extend(value.operands());
            value.erase();
        }
    }
}

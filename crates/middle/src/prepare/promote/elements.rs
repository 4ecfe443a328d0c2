//! Gives the members of one element of a table, such as `levels[l].u`, the treatment of a record's.
//!
//! The index must follow from the region's inputs, so that the host can find the element.

use super::{Fixed, Promotion};
use crate::analysis::closure;
use crate::prepare::inputs::{Inputs, Origin};
use crate::region::{Capture, Storage};
use gangway_llvm::{Builder, Dominators, Function, Linkage, Module, Opcode, Type, Value};
use indexmap::IndexMap;
use std::collections::HashMap;

/// Indices, each with its scale in bytes.
type Terms = Vec<(Value, i64)>;

/// The loads through a pointer by their indices; `None` if the region does anything else with it.
fn loads_by_element(module: &Module, table: Value) -> Option<IndexMap<Terms, Vec<Fixed>>> {
    let mut found: IndexMap<_, Vec<_>> = IndexMap::new();
    let mut pending = vec![(table, Terms::new(), 0)];
    while let Some((address, terms, offset)) = pending.pop() {
        for user in address.users() {
            if user.is_offset() {
                let (more, step) = user.offset_terms(module)?;
                pending.push((user, [terms.clone(), more].concat(), offset + step));
            } else if user.is_load() && user.is_plain_access() {
                let load = Fixed { instruction: user, offset, ty: user.ty() };
                found.entry(terms.clone()).or_default().push(load);
            } else if !user.is(Opcode::LLVMICmp) {
                return None;
            }
        }
    }
    Some(found)
}

/// The inputs that the indices follow from by arithmetic alone.
fn sources(terms: &Terms) -> Option<Vec<Value>> {
    let is_input = |value: &Value| Inputs::index_of(*value).is_some();
    let computes = |value: &Value| value.is_instruction() && !is_input(value);
    let operands = |value: Value| if computes(&value) { value.operands() } else { Vec::new() };
    let all = closure(terms.iter().map(|term| term.0), operands);
    let is_arithmetic = |value: &Value| {
        !value.is_phi() && !value.is_call() && !value.may_read() && value.can_speculate()
    };
    all.iter()
        .all(|value| value.ty().is_int() && (!computes(value) || is_arithmetic(value)))
        .then(|| all.into_iter().filter(is_input).collect())
}

/// A function from `sources` to the element's offset in bytes.
fn offset_function(module: &Module, terms: &Terms, sources: &[Value]) -> Function {
    fn copied(b: &Builder, copies: &mut HashMap<Value, Value>, value: Value) -> Value {
        if value.is_instruction() && !copies.contains_key(&value) {
            let operands: Vec<_> =
                value.operands().into_iter().map(|it| copied(b, copies, it)).collect();
            let copy = b.copy(value);
            copy.drop_metadata("dbg");
            operands.into_iter().enumerate().for_each(|(at, it)| copy.set_operand(at, it));
            copies.insert(value, copy);
        }
        copies.get(&value).copied().unwrap_or(value)
    }
    let types: Vec<_> = sources.iter().map(|it| it.ty()).collect();
    let ty = Type::function(Type::i64(), &types);
    let function = module.add_function("gangway.element", ty, Linkage::Internal);
    function.add_attributes(&["nounwind"]);
    let b = Builder::at_end(module, function.append_block("entry"));
    let mut copies = sources.iter().copied().zip(function.parameters()).collect();
    let offset = terms.iter().fold(Value::i64(0), |sum, (index, scale)| {
        let index = b.resize(copied(&b, &mut copies, *index), Type::i64(), true);
        b.add(sum, b.mul(index, Value::i64(*scale)))
    });
    b.finish_with(offset);
    function
}

/// Whether only empty loops can keep an instruction from running.
fn always_runs(instruction: Value) -> bool {
    let function = instruction.block().function();
    let (dominators, mut block) = (Dominators::new(function), instruction.block());
    let loops = dominators.loops();
    for around in loops.iter().rev().filter(|it| it.blocks.contains(&instruction.block())) {
        let header = around.blocks[0];
        let mut latches = header.predecessors().into_iter().filter(|it| around.blocks.contains(it));
        if !latches.all(|latch| dominators.dominates(block, latch)) {
            return false;
        }
        block = header;
    }
    let mut exits = function.blocks().into_iter().filter(|it| it.terminator().is(Opcode::LLVMRet));
    exits.all(|exit| dominators.dominates(block, exit))
}

impl Promotion<'_> {
    pub(super) fn elements(&mut self, parent: usize, table: Value) -> bool {
        let is_mapped = self.inputs.0[parent].is_translated();
        let all = loads_by_element(self.module, table).filter(|_| is_mapped).unwrap_or_default();
        let mut changed = false;
        for (terms, mut loads) in all {
            loads.retain(|load| load.ty.size() <= 8 && !self.is_disturbed(table, load, false));
            // The host reads the element before the region does, so the index has to be a good one.
            let gains = loads.iter().any(|load| load.ty.is_pointer())
                && loads.iter().any(|load| always_runs(load.instruction));
            let Some(sources) = sources(&terms).filter(|it| gains && !it.is_empty()) else {
                continue;
            };
            let element = self.element(parent, &terms, &sources);
            for load in loads {
                // A device's copy of a Fortran descriptor has the host's bounds.
                let is_bound = !load.ty.is_pointer()
                    && load
                        .instruction
                        .alias_member()
                        .is_some_and(|it| it.0 == "descriptor member");
                let field = self.field(element, &load, !is_bound);
                load.instruction.replace_uses_with(field);
            }
            changed = true;
        }
        changed
    }

    fn element(&mut self, parent: usize, terms: &Terms, sources: &[Value]) -> usize {
        let indices: Vec<_> = sources.iter().filter_map(|it| Inputs::index_of(*it)).collect();
        let holder = self.inputs.0[parent].about.clone();
        let about = Capture { name: holder.name + "[...]", storage: Storage::Aggregate, ..holder };
        let origin =
            Origin::Element { parent, offset: offset_function(self.module, terms, sources) };
        let address = self.inputs.add(self.module, self.function, origin, Type::pointer(), about);
        let index = Inputs::index_of(address).expect("it was just added");
        self.inputs.0[index].indices = indices;
        index
    }
}

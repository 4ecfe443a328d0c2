//! The start of a control function: reads a region's inputs, and maps the data that it uses.

use super::evaluate::{Evaluator, Hull};
use crate::emit::{Copier, Unchanged};
use gangway_abi::operand_flags::*;
use gangway_abi::{Action, Operand};
use gangway_directives::diagnostic::Diagnostic;
use gangway_directives::unit::DefaultData;
use gangway_llvm::{Builder, Type, Value};
use gangway_middle::analysis::{Analysis, Footprint, Meaning, closure};
use gangway_middle::prepare::{Input, Inputs, Origin};
use gangway_middle::records::{OperandList, OperandRecord};
use gangway_middle::region::{CONTROL_FIXED, Clause, Storage};
use indexmap::{IndexMap, IndexSet};
use std::collections::HashMap;
use std::mem::offset_of;

/// What the host knows of an input beside its value.
#[derive(Clone, Copy, Default)]
pub struct Known {
    /// For a shared field, the device's own copy or null.
    pub own_copy: Option<Value>,
    /// Whether the value that the host has is the one that kernels use.
    pub is_exact: Option<Value>,
    /// For a pointer, the device addresses of its mapping.
    pub mapping: Option<[Value; 2]>,
}

pub struct Prologue<'a> {
    pub b: &'a Builder<'a>,
    pub analysis: &'a Analysis,
    pub construct: Value,
    /// The shared fields whose values decide what the host does.
    pub exact: &'a IndexSet<Value>,
    pub diagnostics: &'a mut Vec<Diagnostic>,
}

/// How many inputs the host finds one through another to reach this one.
fn depth_of(inputs: &[Input], index: usize) -> usize {
    inputs[index].sources().into_iter().map(|it| depth_of(inputs, it) + 1).max().unwrap_or(0)
}

impl Prologue<'_> {
    fn parameter(&self, capture: usize, part: usize) -> Value {
        self.b.function().parameters()[CONTROL_FIXED + 2 * capture + part]
    }

    /// Sets each input in `copier` to its value on the device.
    pub fn run(&mut self, copier: &Copier) -> HashMap<Value, Known> {
        let (b, inputs) = (self.b, &self.analysis.inputs.0);
        let used: IndexMap<_, _> = Inputs::used(self.analysis.function).into_iter().collect();
        let mut known: HashMap<Value, Known> =
            used.values().map(|value| (*value, Known::default())).collect();
        let on_host = Copier::new(b, self.analysis);
        let values = self.host_values(&used, &mut known);
        for (index, value) in &used {
            on_host.set(*value, values[index]);
            copier.set(*value, values[index]);
        }
        let pointers: Vec<_> =
            used.iter().filter(|(index, _)| inputs[**index].is_translated()).collect();
        let records: Vec<_> = pointers
            .iter()
            .map(|(index, value)| self.mapping(&on_host, &values, &inputs[**index], **value))
            .collect();
        let list = OperandList::submit(b, self.construct, &records);
        for (position, (_, value)) in pointers.into_iter().enumerate() {
            copier.set(*value, list.device(b, position));
            let ends = [offset_of!(Operand, mapped_start), offset_of!(Operand, mapped_end)];
            known.entry(*value).or_default().mapping =
                Some(ends.map(|end| list.get(b, position, end, Type::i64())));
        }
        known
    }

    /// Reads fields a level at a time, since each may be found through one of the level before.
    fn host_values(
        &mut self,
        used: &IndexMap<usize, Value>,
        known: &mut HashMap<Value, Known>,
    ) -> HashMap<usize, Value> {
        let (b, inputs) = (self.b, &self.analysis.inputs.0);
        let needed = closure(used.keys().copied(), |index| inputs[index].sources());
        let is_index = |index| needed.iter().any(|it| inputs[*it].indices.contains(&index));
        let mut values = HashMap::new();
        for depth in 0..=needed.iter().map(|index| depth_of(inputs, *index)).max().unwrap_or(0) {
            let mut shared = Vec::new();
            for index in needed.iter().copied().filter(|index| depth_of(inputs, *index) == depth) {
                let input = &inputs[index];
                match input.origin {
                    Origin::Capture(capture) => {
                        _ = values.insert(index, self.parameter(capture, 0))
                    }
                    Origin::Global(global) => _ = values.insert(index, global),
                    Origin::Result { .. } => {}
                    Origin::Element { parent, offset } => {
                        let indices: Vec<_> = input.indices.iter().map(|it| values[it]).collect();
                        values.insert(index, b.offset(values[&parent], b.call(offset, &indices)));
                    }
                    Origin::Field { parent, offset, shared: false } => {
                        values.insert(
                            index,
                            b.load(input.ty, b.offset(values[&parent], Value::i64(offset)))
                                .aligned(1),
                        );
                    }
                    Origin::Field { parent, offset, .. } => {
                        let result = needed
                            .iter()
                            .copied()
                            .find(|other| inputs[*other].origin == Origin::Result { field: index });
                        let is_variable = inputs[parent].is_variable()
                            && inputs[parent].about.storage != Storage::Aggregate;
                        let flags = [
                            (TO_HOST, result.is_some()),
                            (POINTER, input.ty.is_pointer() && result.is_none()),
                            (VARIABLE, is_variable),
                            (
                                EXACT,
                                is_index(index)
                                    || used
                                        .get(&index)
                                        .is_some_and(|value| self.exact.contains(value)),
                            ),
                        ];
                        let flags = flags
                            .into_iter()
                            .filter(|(_, is_set)| *is_set)
                            .map(|(flag, _)| flag)
                            .sum();
                        if result.is_some() && input.about.clause == Clause::None {
                            self.remark(format!("implicit copy({})", input.about.name));
                        }
                        let (address, bytes) = (
                            b.offset(values[&parent], Value::i64(offset)),
                            Value::i64(input.ty.size() as i64),
                        );
                        shared.push((
                            index,
                            result,
                            flags,
                            OperandRecord::whole(
                                &input.about.name,
                                address,
                                bytes,
                                Action::Scalar,
                                flags,
                            ),
                        ));
                    }
                }
            }
            let (fields, records): (Vec<_>, Vec<_>) = shared
                .into_iter()
                .map(|(index, result, flags, record)| ((index, result, flags, record.base), record))
                .unzip();
            let list = OperandList::submit(b, self.construct, &records);
            for (position, (index, result, flags, address)) in fields.into_iter().enumerate() {
                values.insert(
                    index,
                    list.get(b, position, offset_of!(Operand, value), inputs[index].ty),
                );
                values.extend(result.map(|result| {
                    (result, list.get(b, position, offset_of!(Operand, result), Type::pointer()))
                }));
                if let Some(value) = used.get(&index) {
                    let own_copy = list.device(b, position);
                    let is_exact =
                        b.or(b.equal(own_copy, Value::null()), b.equal(own_copy, address));
                    known.insert(
                        *value,
                        Known {
                            own_copy: Some(own_copy),
                            is_exact: (flags & EXACT == 0).then_some(is_exact),
                            mapping: None,
                        },
                    );
                }
            }
        }
        values
    }

    fn remark(&mut self, text: String) {
        self.diagnostics.push(Diagnostic::remark(&self.analysis.info.location, text));
    }

    /// What the region surely touches through a pointer, and what it may.
    fn hulls(&self, on_host: &Copier, footprint: &Footprint) -> Option<[Hull; 2]> {
        fn compute(on_host: &Copier, value: Value) -> Value {
            on_host.find(value).unwrap_or_else(|| {
                value.operands().into_iter().for_each(|operand| _ = compute(on_host, operand));
                on_host.instruction(value, &Unchanged);
                on_host.get(value)
            })
        }
        let find = |meaning| {
            if let Meaning::Value { value, .. } = meaning {
                Some(compute(on_host, value))
            } else {
                None
            }
        };
        let evaluator = Evaluator { b: self.b, analysis: self.analysis, find: &find };
        footprint.pieces.as_ref()?.iter().try_fold(
            [Hull::empty(); 2],
            |[proven, possible], piece| {
                let (range, happens) = evaluator.piece(piece)?;
                let proven =
                    if piece.is_proven { proven.widened(self.b, range, happens) } else { proven };
                Some([proven, possible.widened(self.b, range, happens)])
            },
        )
    }

    fn mapping(
        &mut self,
        on_host: &Copier,
        values: &HashMap<usize, Value>,
        input: &Input,
        pointer: Value,
    ) -> OperandRecord {
        let (b, about, zero) = (self.b, &input.about, Value::i64(0));
        let size = match input.origin {
            Origin::Capture(capture) if input.is_variable() => Some(self.parameter(capture, 1)),
            Origin::Global(global) => Some(global.value_type())
                .filter(|ty| ty.is_sized() && ty.size() > 0)
                .map(|ty| Value::i64(ty.size() as i64)),
            _ => None,
        };
        let unused = crate::plan::facts::unused(self.analysis, pointer);
        let record = |bytes, action, flags| {
            OperandRecord::whole(&about.name, on_host.get(pointer), bytes, action, flags)
        };
        let footprint = self.analysis.footprint(pointer);
        // OpenMP lets a region copy a pointer to data that is not present.
        let is_only_copied = size.is_none()
            && !footprint.is_accessed
            && gangway_middle::openmp::is_target(self.analysis.function);
        if let Some(size) = size.filter(|_| input.is_first_private) {
            return record(size, Action::Temporary, TO_DEVICE);
        } else if !footprint.is_followed || is_only_copied {
            return record(zero, Action::Implicit, IF_PRESENT | unused);
        }

        let is_written = footprint.is_written && !about.is_const;
        let flags = match about.clause {
            Clause::MayBeAbsent => IF_PRESENT,
            Clause::None
                if self.analysis.info.default == Some(DefaultData::Present)
                    && about.storage != Storage::Number =>
            {
                MUST_BE_PRESENT
            }
            _ => TO_DEVICE | if is_written { TO_HOST } else { 0 },
        };
        let hulls = self.hulls(on_host, &footprint);
        // A clause is better evidence than a range that may have wrapped around.
        let is_sure = hulls.is_some() && (about.clause == Clause::None || !footprint.may_wrap);
        let flags = unused | if is_sure { flags | TOUCHED } else { flags };
        let (low, high, is_safe) = match (hulls, size) {
            (Some([_, possible]), Some(size)) => {
                let within = |end, otherwise| {
                    b.select(possible.is_valid, b.min(b.max(end, zero), size), otherwise)
                };
                (within(possible.low, zero), within(possible.high, size), Value::bool(true))
            }
            (None, Some(size)) => (zero, size, Value::bool(true)),
            (Some([proven, possible]), None) => {
                let covers = b.and(
                    b.at_most(proven.low, possible.low),
                    b.at_most(possible.high, proven.high),
                );
                let valid = |end| b.select(possible.is_valid, end, zero);
                (valid(proven.low), valid(proven.high), b.and(possible.is_valid, covers))
            }
            (None, None) => (zero, zero, Value::bool(false)),
        };
        let sized = Inputs::index_of(pointer).and_then(|index| {
            gangway_middle::openmp::sized_capture(
                self.analysis.function,
                &self.analysis.inputs,
                index,
            )
        });
        let sized = match input.origin {
            Origin::Field { parent, offset, .. } if input.starts_vector => {
                let end = |at| b.load(Type::i64(), b.offset(values[&parent], Value::i64(at)));
                let bytes = || vec![b.sub(end(offset + 8), end(offset))];
                Some(b.choose(b.is_nonzero(on_host.get(pointer)), bytes, || vec![zero])[0])
            }
            _ => sized.map(|capture| self.parameter(capture, 1)),
        };
        let (low, high, is_safe) = sized.map_or((low, high, is_safe), |bytes| {
            let whole = b.and(b.not(is_safe), b.less(zero, bytes));
            (b.select(whole, zero, low), b.select(whole, bytes, high), b.or(is_safe, whole))
        });
        // Copying pointers as they are would send the kernel into the host's memory.
        let flags = if footprint.holds_pointers { flags | HOLDS_POINTERS } else { flags };
        if about.clause == Clause::None {
            let is_proven = size.is_some()
                || sized.is_some()
                || footprint
                    .pieces
                    .as_ref()
                    .is_some_and(|all| all.iter().any(|piece| piece.is_proven));
            let name = &about.name;
            self.remark(
                match (flags & TO_DEVICE != 0 && is_proven && !footprint.holds_pointers, is_written)
                {
                    (false, _) => format!("implicit present({name})"),
                    (true, true) => format!("implicit copy({name}), if it is not present"),
                    (true, false) => format!("implicit copyin({name}), if it is not present"),
                },
            );
        }
        let is_empty = b.at_most(high, low);
        OperandRecord {
            dimensions: vec![[
                b.select(is_empty, zero, low),
                b.select(is_empty, zero, b.sub(high, low)),
                Value::i64(1),
                zero,
            ]],
            flags: b.select(
                is_safe,
                Value::i32(flags.into()),
                Value::i32((flags | NO_SAFE_RANGE).into()),
            ),
            ..record(Value::i64(1), Action::Implicit, flags)
        }
    }
}

//! Turns variables and members that a region uses at fixed offsets into values.
//!
//! This is what lets a kernel take `n` and `this->data` as parameters, and what makes a sum in a
//! variable visible as a reduction.

mod elements;

use super::inputs::{Inputs, Origin};
use crate::hint::{self, Hint};
use crate::region::{Capture, Clause, Storage};
use gangway_directives::unit::ComputeKind;
use gangway_llvm::{Builder, Function, Module, Opcode, Type, Value};
use indexmap::IndexMap;

/// A plain load or store at a constant offset.
#[derive(Clone, Copy)]
struct Fixed {
    instruction: Value,
    offset: i64,
    ty: Type,
}

impl Fixed {
    fn overlaps(&self, other: &Self) -> bool {
        self.offset < other.offset + other.ty.size() as i64
            && other.offset < self.offset + self.ty.size() as i64
    }
    fn address(&self) -> Value {
        self.instruction.operand(self.instruction.is_store().into())
    }
}

/// Everything that a region does through one pointer.
#[derive(Default)]
struct Uses {
    fixed: Vec<Fixed>,
    /// Accesses at other offsets, atomics, and calls.
    others: Vec<Value>,
    /// The pointer is stored or merged with another, so accesses cannot be traced.
    escapes: bool,
    is_record: bool,
}

fn uses(module: &Module, pointer: Value) -> Uses {
    let mut found = Uses::default();
    let mut pending = vec![(pointer, Some(0))];
    while let Some((address, offset)) = pending.pop() {
        for user in address.users() {
            let is_access = user.is_load() || (user.is_store() && user.operand(0) != address);
            if user.is_offset() {
                found.is_record |= offset == Some(0) && user.indexed_type().is_struct();
                let step = user.offset_terms(module).filter(|(terms, _)| terms.is_empty());
                pending.push((user, offset.zip(step).map(|(offset, (_, step))| offset + step)));
            } else if let Some(offset) =
                offset.filter(|_| is_access && !user.is_atomic() && !user.is_volatile())
            {
                let ty = if user.is_load() { user.ty() } else { user.operand(0).ty() };
                found.fixed.push(Fixed { instruction: user, offset, ty });
            } else if is_access || user.is_call() || user.is_atomic() {
                found.others.push(user);
            } else if !user.is(Opcode::LLVMICmp) {
                found.escapes = true;
            }
        }
    }
    found
}

/// The input or local variable that an access goes through, and whether its offset varies.
fn target(access: Value) -> (Value, bool) {
    let (mut address, mut varies) = (access.operand(access.is_store().into()), false);
    while address.is_offset() {
        varies |= address.operands()[1..].iter().any(|index| !index.is_constant());
        address = address.operand(0);
    }
    (address, varies || address.is_phi())
}

struct Promotion<'a> {
    module: &'a Module,
    function: Function,
    inputs: &'a mut Inputs,
    kind: ComputeKind,
}

/// Returns whether anything changed, in which case simplifying may uncover more.
pub fn promote(
    module: &Module,
    function: Function,
    inputs: &mut Inputs,
    kind: ComputeKind,
) -> bool {
    let mut promotion = Promotion { module, function, inputs, kind };
    let pointers = Inputs::used(function).into_iter().filter(|(_, value)| value.ty().is_pointer());
    let (variables, objects): (Vec<_>, Vec<_>) = pointers.partition(|(index, _)| {
        matches!(
            promotion.inputs.0[*index].about.storage,
            Storage::Number | Storage::Pointer | Storage::Reference
        )
    });
    // Variables go first, since each hides which object its accesses reach.
    let count =
        variables.into_iter().filter(|(index, value)| promotion.variable(*index, *value)).count();
    count > 0
        || objects.iter().filter(|(index, value)| promotion.object(*index, *value)).count() > 0
        || objects.iter().filter(|(index, value)| promotion.elements(*index, *value)).count() > 0
}

impl Promotion<'_> {
    fn field(&mut self, parent: usize, access: &Fixed, shared: bool) -> Value {
        let holder = self.inputs.0[parent].about.clone();
        let member =
            access.address().name().trim_end_matches(|c: char| c.is_ascii_digit()).to_owned();
        let is_member = access.address().is_offset() && access.address().indexed_type().is_struct();
        let in_vector =
            access.instruction.alias_member().filter(|it| it.0.ends_with("_Vector_impl_dataE"));
        let (is_in_vector, starts_vector) =
            (in_vector.is_some(), matches!(in_vector, Some((_, 0))));
        let about = match holder.storage {
            Storage::Number | Storage::Pointer | Storage::Reference => holder,
            storage => {
                let arrow = if storage == Storage::Value { "->" } else { "." };
                let name = match member.as_str() {
                    own if is_in_vector && (!is_member || own.starts_with("_M_")) => {
                        holder.name.clone()
                    }
                    _ if !is_member
                        && matches!(self.inputs.0[parent].origin, Origin::Element { .. }) =>
                    {
                        holder.name.clone()
                    }
                    _ if !is_member || member.is_empty() => {
                        format!("{}{arrow}{}", holder.name, super::members::UNKNOWN)
                    }
                    member => format!(
                        "{}{arrow}{}",
                        holder.name,
                        member.split('.').next().unwrap_or(member)
                    ),
                };
                let clause =
                    if holder.clause == Clause::None { Clause::None } else { Clause::Part };
                Capture { name, clause, is_restrict: false, ..holder }
            }
        };
        let origin = Origin::Field { parent, offset: access.offset, shared };
        let about = Capture { storage: Storage::Value, is_const: false, ..about };
        let field = self.inputs.add(self.module, self.function, origin, access.ty, about);
        self.inputs.0[Inputs::index_of(field).expect("it was just added")].starts_vector =
            starts_vector;
        field
    }

    /// Moves the accesses of one field to a new local variable, and returns that.
    fn localise(
        &mut self,
        parent: usize,
        accesses: &[Fixed],
        shared: bool,
        keeps_result: bool,
    ) -> Value {
        let first = accesses[0];
        let value = self.field(parent, &first, shared);
        let all = self.function.instructions();
        // Each gang starts with its own copy of a variable that is not shared.
        let gang = all.iter().find(|at| !shared && matches!(Hint::of(**at), Some(Hint::Gang)));
        let b = Builder::after(self.module, gang.copied().unwrap_or(value));
        let local = b.local(first.ty);
        hint::name_after(local, &self.inputs.of(value).expect("a field is an input").about.name);
        b.store(value, local);
        for access in accesses {
            access.instruction.set_operand(access.instruction.is_store().into(), local);
        }
        if keeps_result && (shared || gang.is_none()) {
            let final_value = self.field(parent, &first, true);
            let field = Inputs::index_of(final_value).expect("a field is an input");
            let about = self.inputs.0[field].about.clone();
            let result = self.inputs.add(
                self.module,
                self.function,
                Origin::Result { field },
                Type::pointer(),
                about,
            );
            self.inputs.0[Inputs::index_of(result).expect("it was just added")].is_tentative =
                !shared;
            for exit in all.into_iter().filter(|at| at.is(Opcode::LLVMRet)) {
                let b = Builder::before(self.module, exit);
                b.store(b.load(first.ty, local), result);
            }
        }
        local
    }

    fn variable(&mut self, index: usize, address: Value) -> bool {
        let input = self.inputs.0[index].clone();
        let (about, found) = (&input.about, uses(self.module, address));
        let is_written = found.fixed.iter().any(|access| access.instruction.is_store());
        let is_atomic = found.others.iter().any(|user| user.is_atomic());
        let in_memory = found.escapes || !found.others.is_empty();
        if about.storage != Storage::Number {
            let is_pointer = |access: &Fixed| access.ty.is_pointer() && access.offset == 0;
            if found.fixed.is_empty() || is_atomic || !found.fixed.iter().all(is_pointer) {
                return false;
            }
            // A pointer that the region changes is a device address, of no use to the host.
            let keeps_result = is_written && about.clause == Clause::Whole;
            let shared = keeps_result || matches!(input.origin, Origin::Global(_));
            let local = self.localise(index, &found.fixed, shared, keeps_result);
            address.replace_uses_with(local);
            return true;
        }
        let shared = match about.clause {
            Clause::None => (self.kind == ComputeKind::Kernels && about.read_later) || is_atomic,
            clause => clause != Clause::FirstPrivate,
        };
        let fields = by_field(&found.fixed)
            .filter(|all| !shared || all.iter().all(|field| field[0].ty.size() <= 8));
        let Some(fields) = fields.filter(|_| !in_memory) else {
            self.inputs.0[index].is_first_private = !shared;
            return false;
        };
        for field in &fields {
            let may_be_reduced =
                about.clause == Clause::None && about.read_later && field[0].ty.size() <= 8;
            self.localise(index, field, shared, is_written && (shared || may_be_reduced));
        }
        !fields.is_empty()
    }

    /// Whether something that is not `pointer`'s own fixed access could conflict with `access`.
    fn is_disturbed(&self, pointer: Value, access: &Fixed, is_written: bool) -> bool {
        let is_variable = |value| self.inputs.of(value).is_some_and(|input| input.is_variable());
        // In a parallel region, another way to the same member would be a race.
        let is_parallel = self.kind == ComputeKind::Parallel;
        let trusts = is_parallel || access.ty.is_pointer();
        let disturbs = |other: Value| {
            if other.is_call() {
                let is_harmless = hint::is_hint(other)
                    || other.never_returns()
                    || other.callee_name().starts_with("llvm.lifetime");
                let passes = other.arguments().iter().any(|argument| base(*argument) == pointer);
                let is_local = other.only_touches_arguments()
                    && other.arguments().first().is_some_and(|to| base(*to).is_alloca());
                return passes || !(is_harmless || trusts || (is_local && !is_written));
            }
            if other.is(Opcode::LLVMFence) || !other.types_may_alias(access.instruction) {
                return false;
            }
            let (through, varies) = target(other);
            let is_result = self
                .inputs
                .of(through)
                .is_some_and(|input| matches!(input.origin, Origin::Result { .. }));
            // The loads and stores that a reduction adds have no aliasing type, but a value's. Flang's
            // aliasing types ignore Fortran's.
            let moved = if other.is_store() { other.operand(0).ty() } else { other.ty() };
            let is_untyped = other.alias_type().is_none() || crate::fortran::is_flangs(self.module);
            let is_other_kind = is_untyped
                && access.instruction.alias_type().is_some()
                && moved.is_float()
                && moved != access.ty;
            match through == pointer {
                true => varies || other.is_atomic() || other.is_volatile(),
                false => {
                    !(through.is_alloca()
                        || is_result
                        || is_parallel
                        || (varies && trusts)
                        || is_other_kind
                        || (is_variable(through) && is_variable(pointer)))
                }
            }
        };
        let relevant = |other: &Value| other.may_write() || (is_written && other.may_read());
        self.function.instructions().into_iter().filter(relevant).any(disturbs)
    }

    fn object(&mut self, index: usize, pointer: Value) -> bool {
        let input = self.inputs.0[index].clone();
        let mut found = uses(self.module, pointer);
        // Constant addresses lose their types.
        found.is_record |=
            matches!(input.origin, Origin::Global(global) if global.value_type().is_struct());
        if !input.is_translated() || found.escapes {
            return false;
        }
        let mut fields: IndexMap<_, Vec<Fixed>> = IndexMap::new();
        for access in &found.fixed {
            fields.entry((access.offset, access.ty)).or_default().push(*access);
        }
        // Only an object that surely exists can be written to when the region did not.
        let exists = self.inputs.surely_exists(index);
        let is_small = found.others.is_empty()
            && fields.len() <= 2
            && found.fixed.iter().all(|at| (0..16).contains(&at.offset));
        let mut changed = false;
        for field in fields.values() {
            let first = &field[0];
            let is_written = field.iter().any(|access| access.instruction.is_store());
            let clashes = |other: &Fixed| {
                other.overlaps(first)
                    && (other.offset, other.ty) != (first.offset, first.ty)
                    && (is_written || other.instruction.is_store())
            };
            let suits = (found.is_record || is_small || first.ty.is_pointer())
                && (1..=8).contains(&first.ty.size())
                && (0..1 << 20).contains(&first.offset)
                && (!is_written || (exists && !first.ty.is_pointer()))
                && !found.fixed.iter().any(clashes);
            if suits && !self.is_disturbed(pointer, first, is_written) {
                self.localise(index, field, true, is_written);
                changed = true;
            }
        }
        changed
    }
}

fn base(mut address: Value) -> Value {
    while address.is_offset() {
        address = address.operand(0);
    }
    address
}

/// The accesses of each field, or `None` if two overlap in different ways.
fn by_field(accesses: &[Fixed]) -> Option<Vec<Vec<Fixed>>> {
    let mut fields: Vec<Vec<Fixed>> = Vec::new();
    for access in accesses {
        match fields.iter_mut().find(|field| field[0].overlaps(access)) {
            Some(field) if (field[0].offset, field[0].ty) == (access.offset, access.ty) => {
                field.push(*access)
            }
            Some(_) => return None,
            None if access.ty.is_array() || access.ty.is_struct() => return None,
            None => fields.push(vec![*access]),
        }
    }
    Some(fields)
}

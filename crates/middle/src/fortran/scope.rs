//! Makes a region reach each variable in one way only: through its stand-in, or through a descriptor
//! that is built inside the region from values that the host has read.

use super::descriptor::{Descriptor, ELEMENT_BYTES_MEMBER};
use super::site::Site;
use super::trace::{self, Path, Traced};
use super::variables::{Binding, Form, Variables};
use gangway_llvm::{Block, Builder, Function, Module, Opcode, Type, Value};
use std::collections::{HashMap, HashSet};

/// Gives `user` a value that is made just before it, or for a phi at the end of each edge.
pub fn replace_at_use(
    module: &Module,
    user: Value,
    old: Value,
    mut make: impl FnMut(&Builder) -> Value,
) {
    if !user.is_phi() {
        return user.replace_operand(old, make(&Builder::before(module, user)));
    }
    let mut made = HashMap::new();
    for (index, (_, from)) in user.incoming().into_iter().enumerate().filter(|(_, it)| it.0 == old)
    {
        user.set_operand(
            index,
            *made.entry(from).or_insert_with(|| make(&Builder::before(module, from.terminator()))),
        );
    }
}

/// Flang shares an address between statements, and a clause only covers those computed under it.
/// `pointers` are variables whose loads count as addresses.
pub fn compute_addresses_at_uses(module: &Module, site: &Site, pointers: &[Value]) {
    let is_address = |value: Value| {
        value.is_instruction()
            && (value.is_offset() || (value.is_load() && pointers.contains(&value.operand(0))))
    };
    let mut pending = site.instructions();
    let mut originals = Vec::new();
    while let Some(user) = pending.pop() {
        for operand in user.operands() {
            let is_number = operand.is_instruction()
                && operand.is(Opcode::LLVMPtrToInt)
                && !user.is(Opcode::LLVMICmp);
            if (is_address(operand) || is_number)
                && operand.block() != user.block()
                && user.operands().contains(&operand)
            {
                originals.push(operand);
                replace_at_use(module, user, operand, |b| {
                    pending.push(b.copy(operand));
                    pending[pending.len() - 1]
                });
            }
        }
    }
    let mut erased = HashSet::new();
    for original in originals {
        if !erased.contains(&original) && !original.is_used() {
            erased.insert(original);
            original.erase();
        }
    }
}

/// Whether any of `instructions` allocates, frees or associates what the descriptor at `path` holds.
pub fn changes_descriptor(module: &Module, instructions: &[Value], path: &Path) -> bool {
    instructions.iter().any(|at| {
        let name = at.callee_name();
        let is_runtime =
            ["_FortranAPointer", "_FortranAAllocatable"].iter().any(|it| name.starts_with(it))
                && !name.contains("IsAssociated");
        let source = (trace::is_copy(*at)).then(|| at.operand(1)).and_then(trace::descriptor_type);
        (is_runtime || source.is_some()) && Traced::address(module, at.operand(0)).path == *path
    })
}

/// The name of a descriptor that a region builds at its start.
const BUILT: &str = "gangway.descriptor";

/// Flang shares a descriptor between statements too. One that a procedure gets is copied at the
/// call, so that the address in it is one that a clause covers.
pub fn copy_descriptors_at_calls(module: &Module, site: &Site) {
    let is_call = |at: &Value| at.is_call() && at.callee().is_none_or(|it| !it.is_intrinsic());
    for call in site.instructions().into_iter().filter(is_call) {
        for (index, local) in
            call.arguments().into_iter().enumerate().filter(|(_, it)| it.is_alloca())
        {
            let is_changed = |callee: Function| {
                let own =
                    callee.parameters().get(index).map(|it| Traced::address(module, *it).path);
                own.is_some_and(|path| {
                    !callee.is_declaration()
                        && changes_descriptor(module, &callee.instructions(), &path)
                })
            };
            let is_fixed = match local.name().starts_with(BUILT) {
                true => !call.callee().is_some_and(is_changed),
                false => trace::is_fixed(local),
            };
            if is_fixed {
                let b = Builder::before(module, call);
                call.set_operand(
                    index,
                    Descriptor::load(&b, local, local.allocated_type()).store(&b),
                );
            }
        }
    }
}

struct Scope<'a> {
    module: &'a Module,
    site: &'a Site<'a>,
    variables: &'a Variables<'a>,
    bindings: &'a [Binding],
    blocks: HashSet<Block>,
    /// The descriptors that have been built inside, by their originals' places.
    built: HashMap<Path, Value>,
}

pub fn enclose(module: &Module, site: &Site, variables: &Variables, bindings: &[Binding]) {
    compute_addresses_at_uses(module, site, &[]);
    let blocks = site.blocks().into_iter().collect();
    let mut scope = Scope { module, site, variables, bindings, blocks, built: HashMap::new() };
    // A stand-in is never absent, so the host answers `present`.
    for number in site.instructions().into_iter().filter(|at| at.is(Opcode::LLVMPtrToInt)) {
        if scope.is_outside(number.operand(0))
            && number.users().iter().all(|it| it.is(Opcode::LLVMICmp))
        {
            number.move_before(site.begin);
        }
    }
    scope.separate_pieces();
    let instructions = site.instructions();
    let changed: Vec<_> = bindings
        .iter()
        .filter_map(|it| Some(&it.descriptor.as_ref()?.0))
        .filter(|path| changes_descriptor(module, &instructions, path))
        .collect();
    // All are traced before any is replaced, since one may be found through another.
    let mut replacements = Vec::new();
    for user in instructions {
        for operand in
            user.operands().into_iter().filter(|it| it.ty().is_pointer() && !it.is_zero())
        {
            let new = scope.descriptor(user, operand, &changed).or_else(|| scope.data(operand));
            replacements.extend(new.map(|new| (user, operand, new)));
        }
    }
    for (user, old, (new, present)) in replacements {
        let is_followed = user.is_offset()
            || user.is_load()
            || trace::is_copy(user)
            || trace::writes_through(user, old);
        let is_marker = user.callee_name().starts_with("__gangway_mark");
        match present.filter(|_| !is_followed && !is_marker) {
            Some(present) => {
                replace_at_use(module, user, old, |b| b.select(present, new, Value::null()))
            }
            None => user.replace_operand(old, new),
        }
    }
}

/// A value to use inside, and for what may be absent, whether it is present.
type Replacement = (Value, Option<Value>);

impl Scope<'_> {
    fn is_outside(&self, value: Value) -> bool {
        !value.is_instruction() || !self.blocks.contains(&value.block())
    }

    fn binding_of(&self, traced: &Traced) -> Option<&Binding> {
        let variable = self.variables.find(&traced.path)?;
        self.bindings.iter().find(|binding| binding.variable == variable)
    }

    /// The address that lies `distance` past a variable's first element.
    fn inside(&self, binding: &Binding, distance: Value) -> Value {
        let b = self.site.prologue(self.module);
        let moved = |address, by: Value| if by.is_zero() { address } else { b.offset(address, by) };
        let first = match self.variables.all[binding.variable].form {
            Form::Whole(stand_in) => moved(stand_in.variable, binding.shift),
            Form::Pointer(pointer) => b.load(Type::pointer(), pointer),
        };
        moved(first, distance)
    }

    /// Replaces the addresses that select a piece from its record.
    fn separate_pieces(&self) {
        let piece = |address: Value| {
            let is_selected = address.is_constant()
                || (address.is_offset() && address.indexed_type().is_struct());
            let traced = is_selected
                .then(|| Traced::address(self.module, address))
                .filter(|it| it.varying.is_empty())?;
            let index = self.variables.find_piece(&traced.path)?;
            let binding = self.bindings.iter().find(|binding| binding.variable == index)?;
            Some(self.inside(
                binding,
                Value::i64(traced.path.offset - self.variables.all[index].path.offset),
            ))
        };
        for user in self.site.instructions() {
            // The address of a record's first component is also that of those after it.
            if user.is_offset()
                && user.indexed_type().is_struct()
                && user.offset_terms(self.module).is_some_and(|it| it.0.is_empty())
            {
                continue;
            }
            for operand in user.operands().into_iter().filter(|it| it.ty().is_pointer()) {
                piece(operand).inspect(|new| user.replace_operand(operand, *new));
            }
        }
    }

    fn presence(&self, binding: &Binding) -> Option<Value> {
        binding.is_optional.then(|| self.site.before(self.module).is_nonzero(binding.base))
    }

    fn data(&self, operand: Value) -> Option<Replacement> {
        let traced = self
            .is_outside(operand)
            .then(|| Traced::address(self.module, operand))
            .filter(|it| it.varying.is_empty())?;
        let binding = self.binding_of(&traced)?;
        let variable = &self.variables.all[binding.variable];
        // A pointer may have got another target since this address was read.
        if traced.holder.is_some() && matches!(variable.form, Form::Pointer(_)) {
            return None;
        }
        Some((
            self.inside(binding, Value::i64(traced.path.offset - variable.path.offset)),
            self.presence(binding),
        ))
    }

    fn descriptor(
        &mut self,
        user: Value,
        operand: Value,
        changed: &[&Path],
    ) -> Option<Replacement> {
        // A record's address is also that of its first component.
        let is_own_value = !operand.is_constant() || operand.is_global();
        let ty = trace::read_as_descriptor(user, operand)
            .or_else(|| trace::descriptor_type(operand).filter(|_| is_own_value))?;
        let Traced { path, varying, .. } = Traced::address(self.module, operand);
        if !varying.is_empty() || changed.contains(&&path) {
            return None;
        }
        let own = self
            .bindings
            .iter()
            .find_map(|it| Some((it, &it.descriptor.as_ref().filter(|own| own.0 == path)?.1)));
        let local = trace::if_present(operand);
        let is_written_outside = |local: Value| {
            local
                .users()
                .into_iter()
                .any(|user| trace::writes_through(user, local) && self.is_outside(user))
        };
        let present = match own {
            Some((binding, _)) => self.presence(binding),
            None if self.is_outside(operand)
                && trace::contents(local).is_some()
                && is_written_outside(local) =>
            {
                (local != operand).then(|| self.site.before(self.module).is_nonzero(operand))
            }
            None => return None,
        };
        if !self.built.contains_key(&path) {
            let descriptor = match own {
                Some((binding, descriptor)) => {
                    let mut descriptor = descriptor.clone();
                    descriptor.words[0] = self.inside(binding, Value::i64(0));
                    descriptor
                }
                None => self.rebuilt(local, ty, present.is_some()),
            };
            let built = descriptor.store(&self.site.prologue(self.module));
            built.set_name(BUILT);
            self.built.insert(path.clone(), built);
        }
        Some((self.built[&path], present))
    }

    /// The contents of a descriptor that Flang made before the region.
    fn rebuilt(&self, local: Value, ty: Type, may_be_absent: bool) -> Descriptor {
        let b = self.site.before(self.module);
        let mut descriptor = Descriptor::load(&b, local, ty);
        let traced = Traced::base_of(self.module, local, ty);
        let binding = traced.as_ref().and_then(|it| self.binding_of(it));
        if let Some((traced, binding)) = traced.as_ref().zip(binding) {
            let is_first = traced.varying.is_empty()
                && traced.path == self.variables.all[binding.variable].path;
            let [own, first] =
                [descriptor.base(), binding.base].map(|it| b.resize(it, Type::i64(), false));
            descriptor.words[0] =
                self.inside(binding, if is_first { Value::i64(0) } else { b.sub(own, first) });
        }
        if let Some(bytes) = trace::constant_member(local, ELEMENT_BYTES_MEMBER) {
            // An absent argument's descriptor was never filled.
            descriptor.words[1..]
                .iter_mut()
                .filter(|_| may_be_absent)
                .for_each(|word| *word = b.freeze(*word));
            descriptor.expect_contiguous([&b, &self.site.prologue(self.module)], bytes, true);
        }
        descriptor
    }
}

//! The values that reach a region from the program.
//!
//! Each is a call in the entry block that stands for the value as the device sees it.

use super::program_variables;
use crate::lower::describe_variable;
use crate::region::{Capture, Clause, RegionInfo, Storage};
use gangway_llvm::{Builder, Function, Module, Type, Value};

const PREFIX: &str = "gangway.input.";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// One of the region's captures.
    Capture(usize),
    /// The address of a global variable.
    Global(Value),
    /// What is stored `offset` bytes past another input. If it is `shared`, a device's own copy
    /// counts before the host's.
    Field { parent: usize, offset: i64, shared: bool },
    /// The address that lies so many bytes past another input as `offset` makes of
    /// [`Input::indices`]. Only fields are found through it.
    Element { parent: usize, offset: Function },
    /// Where the last value of a shared field goes.
    Result { field: usize },
}

#[derive(Debug, Clone)]
pub struct Input {
    pub origin: Origin,
    pub ty: Type,
    /// For a field, its storage is `Value`.
    pub about: Capture,
    /// A variable in memory that the region may change without the program seeing it.
    pub is_first_private: bool,
    /// A result that counts only if it proves to be a reduction that the user left unstated.
    pub is_tentative: bool,
    /// The address of a `std::vector`'s first element. That of its end is stored next to it.
    pub starts_vector: bool,
    /// For an element, the inputs that choose it.
    pub indices: Vec<usize>,
}

impl Input {
    /// The inputs that the host needs to find this one.
    pub fn sources(&self) -> Vec<usize> {
        let parent = match self.origin {
            Origin::Field { parent, .. } | Origin::Element { parent, .. } => Some(parent),
            Origin::Result { field } => Some(field),
            Origin::Capture(_) | Origin::Global(_) => None,
        };
        parent.into_iter().chain(self.indices.iter().copied()).collect()
    }

    /// Whether it is the address of a whole variable, and so of no other.
    pub fn is_variable(&self) -> bool {
        self.about.storage != Storage::Value
    }

    /// Whether it is a host address that the device needs translated.
    pub fn is_translated(&self) -> bool {
        let is_on_device = self.about.storage == Storage::Copy
            || (self.about.clause == Clause::DevicePointer && !self.is_variable())
            || matches!(self.origin, Origin::Result { .. });
        self.ty.is_pointer() && !is_on_device
    }
}

#[derive(Debug, Default)]
pub struct Inputs(pub Vec<Input>);

impl Inputs {
    /// The index of the input that a value is.
    pub fn index_of(value: Value) -> Option<usize> {
        value
            .callee_name()
            .starts_with(PREFIX)
            .then(|| Some(value.operand(0).as_int()? as usize))?
    }

    pub fn of(&self, value: Value) -> Option<&Input> {
        Self::index_of(value).map(|index| &self.0[index])
    }

    /// Whether an input is the address of a whole object, whatever the region does with it.
    pub fn surely_exists(&self, index: usize) -> bool {
        let input = &self.0[index];
        let is_reference = matches!(input.origin, Origin::Field { parent, .. } if self.0[parent].about.storage == Storage::Reference);
        input.is_variable() || input.about.name == "this" || is_reference
    }

    /// The inputs that the function still uses, with their indices.
    pub fn used(function: Function) -> Vec<(usize, Value)> {
        let calls = function.entry().instructions().into_iter().filter(|call| call.is_used());
        let mut used: Vec<_> =
            calls.filter_map(|call| Some((Self::index_of(call)?, call))).collect();
        used.sort_by_key(|(index, _)| *index);
        used
    }

    /// The call for an input, which is added if it is new.
    pub(super) fn add(
        &mut self,
        module: &Module,
        function: Function,
        origin: Origin,
        ty: Type,
        about: Capture,
    ) -> Value {
        let known = self.0.iter().position(|input| input.origin == origin && input.ty == ty);
        let index = known.unwrap_or_else(|| {
            self.0.push(Input {
                origin,
                ty,
                about,
                is_first_private: false,
                is_tentative: false,
                starts_vector: false,
                indices: Vec::new(),
            });
            self.0.len() - 1
        });
        let entry = function.entry();
        entry
            .instructions()
            .into_iter()
            .find(|call| Self::index_of(*call) == Some(index))
            .unwrap_or_else(|| {
                let b = Builder::before(module, entry.start());
                let call = b.call_named(&format!("{PREFIX}{ty}"), ty, &[Value::i32(index as i64)]);
                call.set_pure();
                call
            })
    }

    pub(super) fn add_captures(&mut self, module: &Module, function: Function, info: &RegionInfo) {
        for (index, (parameter, about)) in
            function.parameters().into_iter().zip(&info.captures).enumerate()
        {
            let input =
                self.add(module, function, Origin::Capture(index), parameter.ty(), about.clone());
            parameter.replace_uses_with(input);
        }
    }

    /// A global that is not among `named` is one that a routine uses, and is always shared.
    pub(super) fn add_globals(
        &mut self,
        module: &Module,
        function: Function,
        named: &[(String, Clause)],
    ) {
        for global in
            program_variables(function).into_iter().filter(|global| !global.is_thread_local())
        {
            let clause = named
                .iter()
                .find(|(symbol, _)| *symbol == global.name())
                .map(|(_, clause)| *clause);
            let about = describe_variable(global, clause.unwrap_or(Clause::Part));
            let input = self.add(module, function, Origin::Global(global), Type::pointer(), about);
            let about = &mut self.0[Self::index_of(input).expect("it was just added")].about;
            if clause.is_none() && about.clause == Clause::None {
                about.clause = Clause::Part;
            }
            function.expand_constant_users(global);
            for user in function.instructions() {
                user.replace_operand(global, input);
            }
        }
    }
}

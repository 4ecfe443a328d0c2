//! Calls that carry what directives said through inlining and simplification.
//!
//! They touch none of the program's memory, but no pass moves or drops them.

use crate::reduction::{ArrayReduction, Combiner};
use gangway_directives::diagnostic::Location;
use gangway_directives::unit::{Levels, Order};
use gangway_llvm::{Builder, Function, Module, Type, Value};
use serde::{Deserialize, Serialize};

const PREFIX: &str = "gangway.hint.";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct LoopHint {
    pub location: Location,
    /// Never `Unstated`.
    pub order: Order,
    pub levels: Levels,
    /// From zero.
    pub gang_dimension: usize,
    /// An inner loop of a `collapse` or a `tile`.
    pub collapsed: bool,
    /// Not the user's loop: each iteration is a gang that runs the whole region.
    pub over_gangs: bool,
    /// A copy of the user's loop, which leaves out its edges.
    pub is_interior: bool,
}

impl LoopHint {
    pub fn independent(location: &Location) -> Self {
        Self {
            location: location.clone(),
            order: Order::Independent,
            levels: Levels::default(),
            gang_dimension: 0,
            collapsed: false,
            over_gangs: false,
            is_interior: false,
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Hint {
    /// Stands in a loop's header.
    Loop(LoopHint),
    /// Returns its value, which a reduction starts from. The two parts of a complex product share
    /// a `product` number, and the real part comes first.
    Reduction { combiner: Combiner, product: Option<u64>, name: String },
    /// Takes the first element's address and a count, and returns where the next loop reduces.
    ArrayReduction(ArrayReduction),
    /// Takes the running gang's number, and the gangs in each of three dimensions.
    Gang,
    /// Takes a number for a GPU and one for a CPU, and returns the one that applies.
    ByDevice,
}

impl Hint {
    pub fn emit(&self, b: &Builder, values: &[Value]) -> Value {
        let (name, result) = match self {
            Self::Loop(_) => ("loop".into(), Type::void()),
            Self::Reduction { .. } => (format!("reduction.{}", values[0].ty()), values[0].ty()),
            Self::ArrayReduction(_) => ("array".into(), Type::pointer()),
            Self::Gang => ("gang".into(), Type::void()),
            Self::ByDevice => ("device".into(), Type::i64()),
        };
        let text = b.module.string(&serde_json::to_string(self).expect("a hint is plain data"));
        let call = b.call_named(&format!("{PREFIX}{name}"), result, &[values, &[text]].concat());
        let function = call.callee().expect("the call is direct");
        function.set_hidden_effects();
        function.add_attributes(&["nomerge", "convergent", "willreturn"]);
        call
    }

    pub fn of(instruction: Value) -> Option<Self> {
        let text = is_hint(instruction).then(|| instruction.arguments().last()?.as_text())??;
        serde_json::from_str(&text).ok()
    }
}

pub fn is_hint(instruction: Value) -> bool {
    instruction.callee_name().starts_with(PREFIX)
}

/// Leaves the meaning that a hint has in sequential code.
pub fn remove(hint: Value) {
    if !hint.ty().is_void() {
        hint.replace_uses_with(hint.operand(0));
    }
    hint.erase();
}

pub fn remove_all(module: &Module) {
    let is_ours = |function: &Function| function.name().starts_with(PREFIX);
    for function in module.functions().into_iter().filter(is_ours) {
        function.users().into_iter().for_each(remove);
        function.delete();
    }
}

/// Marks where a local variable's storage begins, which tells whose private memory it is.
pub fn mark_scope(b: &Builder, storage: Value) {
    b.intrinsic("llvm.lifetime.start", &[Type::pointer()], &[storage]);
    if storage.allocated_type().is_scalar() {
        b.store(storage.allocated_type().undefined(), storage);
    }
}

/// Names a value for messages. The number that LLVM adds to make it unique then stands apart.
pub fn name_after(value: Value, variable: &str) {
    value.set_name(&format!("{variable}.0"));
}

pub fn is_scope_start(instruction: Value) -> bool {
    instruction.callee_name().starts_with("llvm.lifetime.start")
}

/// Marks the scope of a variable that the user declared in a function's body.
pub fn mark_declared(module: &Module, storage: Value) {
    // Parameters and the sizes of arrays are declared only after they are set.
    let name = storage.name();
    let is_set_first = name.contains(".addr") || name.starts_with("__vla_expr");
    if let Some(place) =
        storage.declaration().filter(|place| !is_set_first && place.block() != storage.block())
    {
        mark_scope(&Builder::before(module, place), storage);
    }
}

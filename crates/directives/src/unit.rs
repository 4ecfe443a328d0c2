//! A file's directives as the middle end sees them: no source language, no directive set, and
//! no expressions, which the [`crate::marker`] calls evaluate.

use crate::diagnostic::Location;
use serde::{Deserialize, Serialize};

/// Names an integer expression of a construct; a value marker gives its value.
pub type Slot = u32;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Unit {
    pub constructs: Vec<Construct>,
    pub routines: Vec<Routine>,
    /// The compute constructs that OpenMP's `target` made.
    pub targets: Vec<Target>,
    /// The names of the variables under `declare target`.
    pub target_variables: Vec<String>,
    /// The clauses that are left to the middle end, which knows what variables a statement uses.
    pub defaults: Vec<Defaults>,
    /// It has `requires unified_shared_memory`, of which the runtime has yet to be told.
    pub needs_shared_memory: bool,
}

/// An OpenMP construct's `default` or `defaultmap`.
#[derive(Debug, Clone, PartialEq)]
pub struct Defaults {
    pub site: usize,
    pub rules: crate::openmp::Rules,
    /// The variables that the rules leave alone.
    pub named: Vec<String>,
}

/// A compute construct whose scalars follow OpenMP's rules: no clause outside it counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Target {
    pub site: usize,
    /// A scalar that no clause names is mapped, and not `firstprivate`.
    pub maps_scalars: bool,
    /// The front end has given an operand to each scalar that a clause outside it names.
    pub is_explicit: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Construct {
    pub location: Location,
    pub kind: Kind,
    /// The construct around this one in the same function, or the last `declare` in scope there.
    pub parent: Option<usize>,
    pub operands: Vec<Operand>,
    /// The `if` clause, combined with the opposite of `self`.
    pub condition: Option<Slot>,
    pub queue: Queue,
    pub waits: Vec<Wait>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Kind {
    Compute(Compute),
    Loop(Loop),
    /// `data`, and `declare` in a function.
    Data {
        default: Option<DefaultData>,
    },
    EnterData,
    ExitData,
    Update,
    HostData,
    /// `declare` at file scope, or of a static variable, whose markers run at every call of its
    /// function.
    Declare,
    Wait,
    Init(DeviceChoice),
    Shutdown(DeviceChoice),
    Set {
        device: DeviceChoice,
        default_queue: Option<Slot>,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum ComputeKind {
    Parallel,
    Serial,
    Kernels,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Compute {
    pub kind: ComputeKind,
    /// Its statement is the loop construct of the same directive. That loop holds the `private`
    /// and `reduction` operands; this construct also has a `copy` of each reduction variable that
    /// no other clause of the directive moves.
    pub combined: bool,
    pub default: Option<DefaultData>,
    /// Up to three dimensions.
    pub num_gangs: Vec<Slot>,
    pub num_workers: Option<Slot>,
    pub vector_length: Option<Slot>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum DefaultData {
    None,
    Present,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Levels {
    pub gang: bool,
    pub worker: bool,
    pub vector: bool,
}

/// What the user said of a loop's iterations.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Order {
    /// Nothing: independent, except under `kernels`.
    #[default]
    Unstated,
    Independent,
    Auto,
    Sequential,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Loop {
    /// It covers no loop, and only gives its statement the operands' copies.
    pub is_block: bool,
    pub order: Order,
    pub levels: Levels,
    /// How many nested loops the directive covers, from `collapse` or the length of `tile`.
    pub depth: Option<Slot>,
    /// `gang(dim:)`.
    pub gang_dimension: Option<Slot>,
    /// `gang(n)`, `worker(n)` and `vector(n)`.
    pub num_gangs: Option<Slot>,
    pub num_workers: Option<Slot>,
    pub vector_length: Option<Slot>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Queue {
    #[default]
    Sync,
    Default,
    Numbered(Slot),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Wait {
    pub device_number: Option<Slot>,
    /// `None` waits for every queue.
    pub queue: Option<Slot>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct DeviceChoice {
    /// In lower case.
    pub types: Vec<String>,
    pub number: Option<Slot>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Operand {
    /// As the user wrote it, such as `a[0:n]`.
    pub text: String,
    pub location: Location,
    pub role: Role,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// The construct's kind says whether this maps, unmaps or updates.
    Data(Movement),
    /// `attach`, or under `exit data`, `detach`.
    Attach,
    DevicePointer,
    UseDevice {
        if_present: bool,
    },
    Private,
    FirstPrivate,
    Reduction(Operator),
}

/// `create` and `delete` are the default; `copy` is both directions.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Movement {
    pub to_device: bool,
    pub to_host: bool,
    pub must_be_present: bool,
    /// `no_create`, `link`, and `update` with `if_present`.
    pub if_present: bool,
    pub zero: bool,
    pub finalize: bool,
    /// The copies are made even if the data is already present, or stays so.
    pub always: bool,
    /// `exit data` may also undo what a data construct mapped, since OpenMP has one count.
    pub any_count: bool,
}

impl Movement {
    pub fn both_ways() -> Self {
        Self { to_device: true, to_host: true, ..Self::default() }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Operator {
    Add,
    Multiply,
    Max,
    Min,
    BitAnd,
    BitOr,
    BitXor,
    And,
    Or,
    /// Fortran's `.eqv.`.
    Equivalent,
}

impl Operator {
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Add => "+",
            Self::Multiply => "*",
            Self::Max => "max",
            Self::Min => "min",
            Self::BitAnd => "&",
            Self::BitOr => "|",
            Self::BitXor => "^",
            Self::And => "&&",
            Self::Or => "||",
            Self::Equivalent => ".eqv.",
        }
    }
}

/// A function that device code may call, also from other files.
#[derive(Debug, Clone, PartialEq)]
pub struct Routine {
    /// Unqualified and with no template arguments, so it covers every overload. For a lambda, the
    /// variable that holds it.
    pub name: String,
    pub location: Location,
    /// None set means `seq`.
    pub levels: Levels,
    /// The function that devices call in its place, by source name or symbol.
    pub bind: Option<String>,
    pub nohost: bool,
}

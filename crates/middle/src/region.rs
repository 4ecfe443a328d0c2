//! A compute region, once it is a function of its own.

use gangway_directives::diagnostic::Location;
use gangway_directives::unit::{ComputeKind, DefaultData};
use gangway_llvm::{Function, Module};
use serde::{Deserialize, Serialize};

const PROPERTY: &str = "gangway.region";

/// What the visible clauses say of a variable.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Clause {
    #[default]
    None,
    /// A data clause names the variable itself.
    Whole,
    /// A data clause names a section or a member of it.
    Part,
    /// `no_create`.
    MayBeAbsent,
    DevicePointer,
    FirstPrivate,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Storage {
    /// The address of a variable that holds a number.
    Number,
    /// The address of a variable that holds a pointer.
    Pointer,
    /// The address of a variable that holds a reference.
    Reference,
    /// The address of an array or a record.
    Aggregate,
    /// Not a variable's address: `this`, or an array's run-time size.
    Value,
    /// The device address of a `firstprivate` copy.
    Copy,
}

/// Something from outside that a region uses.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Capture {
    pub name: String,
    pub storage: Storage,
    pub clause: Clause,
    pub is_restrict: bool,
    pub is_const: bool,
    /// Whether the program may read what the region leaves in the variable.
    pub read_later: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct RegionInfo {
    pub location: Location,
    /// The user's function that holds the region.
    pub function: String,
    /// The symbol of the function that the host calls to run the region; see [`CONTROL_FIXED`].
    pub control: String,
    pub kind: ComputeKind,
    pub default: Option<DefaultData>,
    /// One for each of the body's parameters.
    pub captures: Vec<Capture>,
    /// The clauses of the globals that the region names itself, by symbol.
    pub globals: Vec<(String, Clause)>,
}

/// A control function takes the runtime's construct and the `num_gangs`, `num_workers` and
/// `vector_length` hints; then each capture, followed by the size of its variable.
pub const CONTROL_FIXED: usize = 4;

pub struct Region {
    /// The region as sequential code.
    pub body: Function,
    pub info: RegionInfo,
}

impl Region {
    /// Keeps the description in the module, so that a link step can read it back.
    pub fn store(&self) {
        self.body.set_property(PROPERTY, &serde_json::to_string(&self.info).expect("plain data"));
    }

    pub fn all(module: &Module) -> Vec<Self> {
        let read = |body: Function| {
            Some(Self { body, info: serde_json::from_str(&body.property(PROPERTY)?).ok()? })
        };
        module
            .functions()
            .into_iter()
            .filter(|body| !body.is_declaration())
            .filter_map(read)
            .collect()
    }
}

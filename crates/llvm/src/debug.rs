//! What the debug information says of the user's variables and lines.

use crate::shim::{self, *};
use crate::{Function, Value};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    /// Complex numbers and enumerations too.
    Number,
    Pointer,
    Reference,
    Array,
    Record,
}

#[derive(Debug, Clone)]
pub struct Variable {
    pub name: String,
    pub shape: Option<Shape>,
    pub is_restrict: bool,
    pub is_const: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NumberKind {
    Bool,
    Signed,
    Unsigned,
    Real,
    Complex,
}

/// A number inside a record.
#[derive(Debug, Clone, Copy)]
pub struct Member {
    pub offset: u64,
    pub bytes: u64,
    pub kind: NumberKind,
}

#[derive(Debug, Clone)]
pub struct Place {
    pub file: String,
    pub function: String,
    pub line: u32,
    pub column: u32,
}

impl Value {
    /// The variable that this `alloca`, parameter or global stores.
    pub fn variable(self) -> Option<Variable> {
        use Shape::*;
        let mut found = shim::Variable::default();
        ffi!(gw_variable(self.0, &mut found)).then(|| Variable {
            name: found.name.read(),
            shape: [None, Some(Number), Some(Pointer), Some(Reference), Some(Array), Some(Record)]
                [found.shape as usize],
            is_restrict: found.is_restrict,
            is_const: found.is_const,
        })
    }

    /// The numbers of the record that a variable, its elements or its target hold. `None` if
    /// anything else is in it.
    pub fn record_members(self) -> Option<Vec<Member>> {
        let member = |(offset, code): (*mut std::ffi::c_void, i64)| {
            // DWARF's `DW_ATE_` encodings.
            let kind = match code >> 8 {
                2 => NumberKind::Bool,
                3 => NumberKind::Complex,
                4 => NumberKind::Real,
                5 | 6 => NumberKind::Signed,
                7 | 8 => NumberKind::Unsigned,
                _ => return None,
            };
            Some(Member { offset: offset as u64, bytes: (code & 0xff) as u64, kind })
        };
        collect(|sink| ffi!(gw_record_members(self.0, sink))).into_iter().map(member).collect()
    }

    /// The instruction before which this local variable comes into scope.
    pub fn declaration(self) -> Option<Self> {
        Self::optional(ffi!(gw_declaration(self.0)))
    }

    /// An instruction's own place, then those of the calls that it was inlined through.
    pub fn places(self) -> Vec<Place> {
        let at_depth = |depth| {
            let mut place = shim::Place::default();
            ffi!(gw_place(self.0, depth, &mut place)).then(|| Place {
                file: place.file.read(),
                function: place.function.read(),
                line: place.line,
                column: place.column,
            })
        };
        (0..).map_while(at_depth).collect()
    }

    pub fn take_place_of(self, other: Self) {
        ffi!(gw_copy_location(self.0, other.0));
    }
}

impl Function {
    /// The name in the source, or the symbol if there is no debug information.
    pub fn source_name(self) -> String {
        ffi!(gw_source_name(self.0.0)).read()
    }
    /// Forgets where variables are, and keeps the lines.
    pub fn drop_debug_variables(self) {
        ffi!(gw_drop_debug_variables(self.0.0));
    }
    pub fn strip_debug_info(self) {
        ffi!(gw_strip_debug_info(self.0.0));
    }
    /// Makes the lines of instructions that were copied from other functions valid here.
    pub fn adopt_lines(self) {
        ffi!(gw_adopt_lines(self.0.0));
    }
}

//! The calls that the Fortran front end leaves, which `include/gangway_markers.f90` declares. The
//! middle end's Fortran pass turns them into those of [`crate::marker`].
//!
//! A directive becomes its `value`, `variable` and `operand` calls, of which any may be skipped at
//! run time, and then `if (begin(site)) then … end(site) end if`.

/// `(site, slot, value)`. One that is skipped gives zero.
pub const VALUE: &str = "gangway_mark_value_";
/// `(site, flags, descriptor, name)`: a variable that the construct's statement uses.
pub const VARIABLE: &str = "gangway_mark_variable_";
/// `(site, index, flags, descriptor)`: what a clause names. It follows its variable's marker.
pub const OPERAND: &str = "gangway_mark_operand_";
/// `(site)`, which is true. A `declare` in a procedure has no `end`: it lasts until the return.
pub const BEGIN: &str = "gangway_mark_begin_";
pub const END: &str = "gangway_mark_end_";
/// `(step)`, one of [`atomic`], around the statements of an `atomic` construct.
pub const ATOMIC: &str = "gangway_mark_atomic_";
/// Begins the name of a module procedure that holds a `declare`, and runs before the program.
pub const CONSTRUCTOR: &str = "gangway_declare_";

/// Bits of a variable's or an operand's flags.
pub mod flags {
    /// Other names may reach its storage, or its size is unknown.
    pub const POINTER: u32 = 1 << 0;
    /// Its first dimension need not be contiguous.
    pub const STRIDED: u32 = 1 << 1;
    pub const OPTIONAL: u32 = 1 << 2;
    /// It is a part of a COMMON block, or of what EQUIVALENCE joins.
    pub const IN_COMMON: u32 = 1 << 3;
    /// An associate name, which stands for another variable or a part of one.
    pub const ASSOCIATED: u32 = 1 << 4;
    /// An operand that ends in subscripts.
    pub const SUBSCRIPTED: u32 = 1 << 5;
    pub const COMPONENT: u32 = 1 << 6;
    /// An array inside a record, which a region treats as a variable of its own. It may then be on
    /// the device without the rest.
    pub const PIECE: u32 = 1 << 7;
    /// An argument that may be longer than its declaration says.
    pub const UNSIZED: u32 = 1 << 8;
}

/// Each step's statement lies between its call and the next.
pub mod atomic {
    pub const END: i64 = 0;
    pub const READ: i64 = 1;
    pub const WRITE: i64 = 2;
    pub const UPDATE: i64 = 3;
    /// Follows a write or an update, and reads what the variable held before it.
    pub const CAPTURE_OLD: i64 = 4;
    pub const CAPTURE_NEW: i64 = 5;
}

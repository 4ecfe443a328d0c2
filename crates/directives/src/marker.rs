//! The calls that a front end leaves where a directive was, and that the middle end reads.
//!
//! `site` is an index into [`crate::unit::Unit::constructs`]. A directive becomes, in this order:
//!
//! ```text
//! value(site, slot, v) ...                    its integer expressions, the condition first
//! operand(site, index, ...) section(...) ...  its variables, each followed by its dimensions
//! begin(site)
//! statement  end(site)                        if it has a statement
//! ```
//!
//! Each of the user's expressions is evaluated once. Operands that move data are skipped when the
//! condition is false; all the others are marked on every path to `begin`. A combined construct is
//! a compute construct whose statement is a loop construct. A `declare` in a function is a data
//! construct with an `end` on every way out of its scope. One at file scope stands in a
//! constructor. `atomic` leaves no marker: the front end has the language's compiler expand it.
//!
//! Markers never throw, and `site`, `slot`, `index` and the type arguments fold to constants.

/// `void (int site, int slot, long long value)`. A condition is 0 or 1.
pub const VALUE: &str = "__gangway_mark_value";

/// `void (int site, int index, const void *variable, size_t bytes, int type)`: the address, size
/// and [`TypeCode`] of all that stands before the operand's first section. The address is written
/// as plainly as the language allows, so that it is the variable's own `alloca` or global. It is
/// null for a pointer that has no address, such as `this`. `bytes` is zero if the size is unknown.
/// For an array the type is that of its innermost elements, with [`ARRAY`] added. In C it is
/// `Other` past three dimensions, or past eight for a reduction.
pub const OPERAND: &str = "__gangway_mark_operand";

/// `void (int site, int index, const void *base, int through_pointer, long long lower,
/// long long count, size_t element_bytes, int element_type)`: one dimension, outermost first.
///
/// `base` is the address of the first dimension's element 0, and null in later dimensions.
/// `through_pointer` is not zero if what the dimension indexes is a pointer and not an array. A
/// plain subscript after a section is a dimension with a count of 1. A count that the user left
/// out runs to the end of the array. `element_type` is as [`OPERAND`]'s type. An operand that
/// has no section but ends in a subscript, such as `a[i]`, is marked as `a[i:1]`, unless its clause
/// takes pointers. A C++ container's type is `Other`; its elements are reached through a pointer
/// unless it is a `std::array`.
pub const SECTION: &str = "__gangway_mark_section";

/// `void (int site, int index, void (*construct)(void *))`: what starts each private copy of an
/// operand. Only OpenMP in C++ has it, for the types that need it.
pub const CONSTRUCTOR: &str = "__gangway_mark_constructor";

/// `void (int site)`
pub const BEGIN: &str = "__gangway_mark_begin";
/// `void (int site)`
pub const END: &str = "__gangway_mark_end";
/// `void (int *site)`: [`END`] for a `declare`, as the cleanup of a variable that holds the site.
pub const END_SCOPE: &str = "__gangway_mark_end_scope";

/// Added to a [`TypeCode`] for an array of that type.
pub const ARRAY: u32 = 0x100;

/// What a reduction or a data clause needs to know of a type.
#[repr(u32)]
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TypeCode {
    /// A struct, class or union; the middle end finds its members in the debug information.
    Other = 0,
    Pointer = 1,
    Bool = 2,
    I8 = 3,
    U8 = 4,
    I16 = 5,
    U16 = 6,
    I32 = 7,
    U32 = 8,
    I64 = 9,
    U64 = 10,
    F32 = 11,
    F64 = 12,
    LongDouble = 13,
    /// `std::complex` counts as the language's own complex type.
    ComplexF32 = 14,
    ComplexF64 = 15,
    ComplexLongDouble = 16,
}

impl TypeCode {
    /// Reads a marker's type argument, with or without [`ARRAY`].
    pub fn from_marker(code: u32) -> Self {
        use TypeCode::*;
        #[rustfmt::skip]
        const ALL: [TypeCode; 17] = [
            Other, Pointer, Bool, I8, U8, I16, U16, I32, U32, I64, U64, F32, F64, LongDouble,
            ComplexF32, ComplexF64, ComplexLongDouble,
        ];
        ALL.get((code & !ARRAY) as usize).copied().unwrap_or(Other)
    }
}

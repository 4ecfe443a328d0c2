//! The types of the user's variables, with typedefs and qualifiers left out.

use crate::{Function, Value};
use llvm_sys::LLVMLinkage;
use llvm_sys::core::LLVMGetLinkage;
use llvm_sys::prelude::LLVMValueRef;
use std::ffi::{c_char, c_void};

#[repr(transparent)]
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct SourceType(*const c_void);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SourceKind {
    Other,
    Pointer,
    Reference,
    Array,
    /// A Fortran array whose storage is a descriptor.
    DescribedArray,
    Record,
}

/// A variable, or a member of a record.
#[derive(Debug, Clone)]
pub struct Named {
    /// Empty for a base class.
    pub name: String,
    pub ty: Option<SourceType>,
    pub offset: i64,
    pub bytes: i64,
}

/// What is constant of an array's dimension.
#[derive(Debug, Clone, Copy, Default)]
pub struct Bounds {
    pub lower: Option<i64>,
    pub count: Option<i64>,
}

#[repr(C)]
#[derive(Default)]
struct RawNamed {
    name: *const c_char,
    length: usize,
    ty: *const c_void,
    offset: i64,
    bytes: i64,
}

#[repr(C)]
#[derive(Default)]
struct RawBounds {
    lower: i64,
    count: i64,
    has_lower: bool,
    has_count: bool,
}

unsafe extern "C" {
    fn gw_stored_variable(storage: LLVMValueRef, index: usize, out: *mut RawNamed) -> bool;
    fn gw_type_kind(ty: SourceType) -> u32;
    fn gw_type_bytes(ty: SourceType) -> u64;
    fn gw_type_inner(ty: SourceType) -> *const c_void;
    fn gw_type_member(ty: SourceType, index: usize, out: *mut RawNamed) -> bool;
    fn gw_type_bounds(ty: SourceType, index: usize, out: *mut RawBounds) -> bool;
}

fn all_named(read: impl Fn(usize, &mut RawNamed) -> bool) -> Vec<Named> {
    let at = |index| {
        let mut raw = RawNamed::default();
        read(index, &mut raw).then(|| Named {
            name: crate::borrowed_text(raw.name, raw.length),
            ty: SourceType::optional(raw.ty),
            offset: raw.offset,
            bytes: raw.bytes,
        })
    };
    (0..).map_while(at).collect()
}

impl Value {
    /// The variables at this `alloca`, parameter or global. A COMMON block holds several.
    pub fn stored_variables(self) -> Vec<Named> {
        all_named(|index, out| ffi!(gw_stored_variable(self.0, index, out)))
    }
}

impl Function {
    /// Whether its body is here only to be inlined, and another object has the function itself.
    pub fn is_only_a_copy(self) -> bool {
        ffi!(LLVMGetLinkage(self.0.0)) == LLVMLinkage::LLVMAvailableExternallyLinkage
    }
}

impl SourceType {
    fn optional(raw: *const c_void) -> Option<Self> {
        (!raw.is_null()).then_some(Self(raw))
    }

    pub fn kind(self) -> SourceKind {
        use SourceKind::*;
        [Other, Pointer, Reference, Array, DescribedArray, Record]
            [ffi!(gw_type_kind(self)) as usize]
    }

    pub fn bytes(self) -> i64 {
        ffi!(gw_type_bytes(self)) as i64
    }

    /// A pointer's target, or an array's element.
    pub fn inner(self) -> Option<Self> {
        Self::optional(ffi!(gw_type_inner(self)))
    }

    pub fn members(self) -> Vec<Named> {
        all_named(|index, out| ffi!(gw_type_member(self, index, out)))
    }

    /// Of an array, in the order that the source has them.
    pub fn bounds(self) -> Vec<Bounds> {
        let at = |index| {
            let mut raw = RawBounds::default();
            ffi!(gw_type_bounds(self, index, &mut raw)).then(|| Bounds {
                lower: raw.has_lower.then_some(raw.lower),
                count: raw.has_count.then_some(raw.count),
            })
        };
        (0..).map_while(at).collect()
    }
}

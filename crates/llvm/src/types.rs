//! Types, and constants of them.

use crate::{Value, context, owned_text};
use llvm_sys::core::*;
use llvm_sys::target::*;
use llvm_sys::{LLVMTypeKind as Kind, prelude::LLVMTypeRef};

#[repr(transparent)]
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Type(pub(crate) LLVMTypeRef);

/// Devices lay data out as the host does.
fn layout() -> LLVMTargetDataRef {
    const X86_64: &std::ffi::CStr = c"e-m:e-i64:64-i128:128-f80:128-n8:16:32:64-S128";
    thread_local!(static LAYOUT: LLVMTargetDataRef = ffi!(LLVMCreateTargetData(X86_64.as_ptr())));
    LAYOUT.with(|layout| *layout)
}

impl Type {
    pub fn void() -> Self {
        Self(ffi!(LLVMVoidTypeInContext(context())))
    }
    pub fn int(bits: u32) -> Self {
        Self(ffi!(LLVMIntTypeInContext(context(), bits)))
    }
    pub fn i32() -> Self {
        Self::int(32)
    }
    pub fn i64() -> Self {
        Self::int(64)
    }
    pub fn f32() -> Self {
        Self(ffi!(LLVMFloatTypeInContext(context())))
    }
    pub fn f64() -> Self {
        Self(ffi!(LLVMDoubleTypeInContext(context())))
    }
    pub fn long_double() -> Self {
        Self(ffi!(LLVMX86FP80TypeInContext(context())))
    }
    pub fn pointer() -> Self {
        Self::pointer_in(0)
    }
    pub fn pointer_in(address_space: u32) -> Self {
        Self(ffi!(LLVMPointerTypeInContext(context(), address_space)))
    }
    pub fn array(self, length: u64) -> Self {
        Self(ffi!(LLVMArrayType2(self.0, length)))
    }
    pub fn vector(self, lanes: u32) -> Self {
        Self(ffi!(LLVMVectorType(self.0, lanes)))
    }
    pub fn bytes(length: u64) -> Self {
        Self::int(8).array(length)
    }
    pub fn function(result: Self, parameters: &[Self]) -> Self {
        let (list, count) = (parameters.as_ptr().cast_mut().cast(), parameters.len() as u32);
        Self(ffi!(LLVMFunctionType(result.0, list, count, 0)))
    }

    pub fn variadic(result: Self, parameters: &[Self]) -> Self {
        let (list, count) = (parameters.as_ptr().cast_mut().cast(), parameters.len() as u32);
        Self(ffi!(LLVMFunctionType(result.0, list, count, 1)))
    }

    fn kind(self) -> Kind {
        ffi!(LLVMGetTypeKind(self.0))
    }
    pub fn is_void(self) -> bool {
        self.kind() == Kind::LLVMVoidTypeKind
    }
    pub fn is_int(self) -> bool {
        self.kind() == Kind::LLVMIntegerTypeKind
    }
    pub fn is_float(self) -> bool {
        use Kind::*;
        matches!(
            self.kind(),
            LLVMHalfTypeKind
                | LLVMBFloatTypeKind
                | LLVMFloatTypeKind
                | LLVMDoubleTypeKind
                | LLVMX86_FP80TypeKind
                | LLVMFP128TypeKind
        )
    }
    pub fn is_pointer(self) -> bool {
        self.kind() == Kind::LLVMPointerTypeKind
    }
    pub fn is_scalar(self) -> bool {
        self.is_int() || self.is_float() || self.is_pointer()
    }
    pub fn is_array(self) -> bool {
        self.kind() == Kind::LLVMArrayTypeKind
    }
    pub fn is_struct(self) -> bool {
        self.kind() == Kind::LLVMStructTypeKind
    }
    pub fn is_sized(self) -> bool {
        ffi!(LLVMTypeIsSized(self.0)) != 0
    }
    pub fn is_variadic(self) -> bool {
        ffi!(LLVMIsFunctionVarArg(self.0)) != 0
    }
    /// Of a function type.
    pub fn result(self) -> Self {
        Self(ffi!(LLVMGetReturnType(self.0)))
    }
    /// A struct's members, or an array's or a vector's element.
    pub fn parts(self) -> Vec<Self> {
        let mut parts = vec![self; ffi!(LLVMGetNumContainedTypes(self.0)) as usize];
        ffi!(LLVMGetSubtypes(self.0, parts.as_mut_ptr().cast()));
        parts
    }
    pub fn bits(self) -> u32 {
        ffi!(LLVMSizeOfTypeInBits(layout(), self.0)) as u32
    }
    /// Bytes from one array element to the next.
    pub fn size(self) -> u64 {
        ffi!(LLVMABISizeOfType(layout(), self.0))
    }
    pub fn alignment(self) -> u32 {
        ffi!(LLVMABIAlignmentOfType(layout(), self.0))
    }

    pub fn zero(self) -> Value {
        Value(ffi!(LLVMConstNull(self.0)))
    }
    pub fn undefined(self) -> Value {
        Value(ffi!(LLVMGetUndef(self.0)))
    }
    /// An integer cut to this type's width, or the nearest floating-point number.
    pub fn constant(self, value: i64) -> Value {
        if self.is_float() {
            return self.real(value as f64);
        }
        let unused = 64 - self.bits().min(64);
        Value(ffi!(LLVMConstInt(self.0, (value << unused >> unused) as u64, 1)))
    }
    pub fn real(self, value: f64) -> Value {
        Value(ffi!(LLVMConstReal(self.0, value)))
    }
    pub fn constant_array(self, elements: &[Value]) -> Value {
        let list = elements.as_ptr().cast_mut().cast();
        Value(ffi!(LLVMConstArray2(self.0, list, elements.len() as u64)))
    }
}

impl std::fmt::Display for Type {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(&owned_text(ffi!(LLVMPrintTypeToString(self.0))))
    }
}

impl std::fmt::Debug for Type {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{self}")
    }
}

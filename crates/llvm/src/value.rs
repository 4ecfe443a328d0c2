//! What every value has: a type, a name, operands and users.

use crate::{Function, Type, borrowed_text, context, owned_text};
use llvm_sys::core::*;
use llvm_sys::prelude::LLVMValueRef;

#[repr(transparent)]
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value(pub(crate) LLVMValueRef);

impl Value {
    pub(crate) fn optional(raw: LLVMValueRef) -> Option<Self> {
        (!raw.is_null()).then_some(Self(raw))
    }

    pub fn bool(value: bool) -> Self {
        Type::int(1).constant(value.into())
    }
    pub fn i32(value: i64) -> Self {
        Type::i32().constant(value)
    }
    pub fn i64(value: i64) -> Self {
        Type::i64().constant(value)
    }
    pub fn null() -> Self {
        Type::pointer().zero()
    }
    pub fn byte_string(bytes: &[u8]) -> Self {
        Self(ffi!(LLVMConstStringInContext2(context(), bytes.as_ptr().cast(), bytes.len(), 1)))
    }
    /// A constant struct, padded as C pads it.
    pub fn record(fields: &[Self]) -> Self {
        let list = fields.as_ptr().cast_mut().cast();
        Self(ffi!(LLVMConstStructInContext(context(), list, fields.len() as u32, 0)))
    }

    pub fn ty(self) -> Type {
        Type(ffi!(LLVMTypeOf(self.0)))
    }
    pub fn name(self) -> String {
        let mut length = 0;
        let bytes = ffi!(LLVMGetValueName2(self.0, &mut length));
        borrowed_text(bytes, length)
    }
    pub fn set_name(self, name: &str) {
        ffi!(LLVMSetValueName2(self.0, name.as_ptr().cast(), name.len()));
    }

    pub fn is_instruction(self) -> bool {
        !ffi!(LLVMIsAInstruction(self.0)).is_null()
    }
    pub fn is_argument(self) -> bool {
        !ffi!(LLVMIsAArgument(self.0)).is_null()
    }
    /// Globals and functions are constants too.
    pub fn is_constant(self) -> bool {
        ffi!(LLVMIsConstant(self.0)) != 0
    }
    pub fn is_undefined(self) -> bool {
        !ffi!(LLVMIsAUndefValue(self.0)).is_null()
    }
    pub fn is_zero(self) -> bool {
        ffi!(LLVMIsNull(self.0)) != 0
    }
    pub fn is_global_variable(self) -> bool {
        !ffi!(LLVMIsAGlobalVariable(self.0)).is_null()
    }
    /// A global variable, a function or an alias.
    pub fn is_global(self) -> bool {
        !ffi!(LLVMIsAGlobalValue(self.0)).is_null()
    }
    pub fn is_inline_assembly(self) -> bool {
        !ffi!(LLVMIsAInlineAsm(self.0)).is_null()
    }
    /// The function that this is, or is an alias of.
    pub fn as_function(self) -> Option<Function> {
        if !ffi!(LLVMIsAGlobalAlias(self.0)).is_null() {
            return self.operand(0).as_function();
        }
        Self::optional(ffi!(LLVMIsAFunction(self.0))).map(Function)
    }
    /// A constant integer, sign-extended.
    pub fn as_int(self) -> Option<i64> {
        let fits = !ffi!(LLVMIsAConstantInt(self.0)).is_null() && self.ty().bits() <= 64;
        fits.then(|| ffi!(LLVMConstIntGetSExtValue(self.0)))
    }
    pub fn as_real(self) -> Option<f64> {
        let is_real = !ffi!(LLVMIsAConstantFP(self.0)).is_null();
        is_real.then(|| ffi!(LLVMConstRealGetDouble(self.0, &mut 0)))
    }
    /// The text of a global that holds a C string.
    pub fn as_text(self) -> Option<String> {
        let data = Some(self).filter(|value| value.is_global_variable())?.initializer()?;
        Self::optional(ffi!(LLVMIsAConstantDataArray(data.0)))?;
        let mut length = 0;
        let bytes = ffi!(LLVMGetAsString(data.0, &mut length));
        Some(borrowed_text(bytes, length).trim_end_matches('\0').to_owned())
    }

    pub fn operand(self, index: usize) -> Self {
        Self(ffi!(LLVMGetOperand(self.0, index as u32)))
    }
    pub fn operands(self) -> Vec<Self> {
        if ffi!(LLVMIsAUser(self.0)).is_null() {
            return Vec::new();
        }
        (0..ffi!(LLVMGetNumOperands(self.0)) as usize).map(|index| self.operand(index)).collect()
    }
    pub fn set_operand(self, index: usize, value: Self) {
        ffi!(LLVMSetOperand(self.0, index as u32, value.0));
    }
    pub fn replace_operand(self, old: Self, new: Self) {
        for (index, operand) in self.operands().into_iter().enumerate() {
            if operand == old {
                self.set_operand(index, new);
            }
        }
    }
    /// Each user once, the oldest first.
    pub fn users(self) -> Vec<Self> {
        let mut users = Vec::new();
        let mut next = ffi!(LLVMGetFirstUse(self.0));
        while !next.is_null() {
            users.push(Self(ffi!(LLVMGetUser(next))));
            next = ffi!(LLVMGetNextUse(next));
        }
        let mut seen = std::collections::HashSet::new();
        users.into_iter().rev().filter(|user| seen.insert(*user)).collect()
    }
    pub fn is_used(self) -> bool {
        !ffi!(LLVMGetFirstUse(self.0)).is_null()
    }
    pub fn replace_uses_with(self, new: Self) {
        ffi!(LLVMReplaceAllUsesWith(self.0, new.0));
    }
}

impl std::fmt::Debug for Value {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(owned_text(ffi!(LLVMPrintValueToString(self.0))).trim())
    }
}

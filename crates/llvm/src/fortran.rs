//! What only Flang's IR calls for: aggregates as values, and parameters' attributes.

use crate::{Function, Opcode, Type, Value};
use llvm_sys::core::*;

impl Value {
    /// A top-level member of a struct that constants and `insertvalue` built.
    pub fn member(mut self, index: u32) -> Option<Self> {
        while self.is_instruction() && self.is(Opcode::LLVMInsertValue) {
            if ffi!(*LLVMGetIndices(self.0)) == index {
                return (ffi!(LLVMGetNumIndices(self.0)) == 1).then(|| self.operand(1));
            }
            self = self.operand(0);
        }
        self.is_constant().then(|| Self::optional(ffi!(LLVMGetAggregateElement(self.0, index))))?
    }

    /// Gives an access the aliasing type of another.
    pub fn take_alias_type_of(self, other: Self) {
        let kind = ffi!(LLVMGetMDKindIDInContext(crate::context(), c"tbaa".as_ptr(), 4));
        ffi!(LLVMSetMetadata(self.0, kind, LLVMGetMetadata(other.0, kind)));
    }
}

impl Function {
    pub fn remove_parameter_attribute(self, index: usize, name: &str) {
        let kind = ffi!(LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()));
        ffi!(LLVMRemoveEnumAttributeAtIndex(self.0.0, index as u32 + 1, kind));
    }
}

impl Type {
    pub fn variadic_function(result: Self, parameters: &[Self]) -> Self {
        let (list, count) = (parameters.as_ptr().cast_mut().cast(), parameters.len() as u32);
        Self(ffi!(LLVMFunctionType(result.0, list, count, 1)))
    }
}

//! What only Flang's IR calls for: aggregates as values, and parameters' attributes.

use crate::{Function, Opcode, Type, Value};
use llvm_sys::core::*;

impl Value {
    /// A member of an aggregate that constants and `insertvalue` built, by its index at each level.
    pub fn member(mut self, path: &[u32]) -> Option<Self> {
        while !path.is_empty() && self.is_instruction() && self.is(Opcode::LLVMInsertValue) {
            let own = self.indices();
            if let Some(rest) = path.strip_prefix(own) {
                return self.operand(1).member(rest);
            } else if own.starts_with(path) {
                return None;
            }
            self = self.operand(0);
        }
        path.iter().try_fold(self, |whole, index| {
            whole
                .is_constant()
                .then(|| Self::optional(ffi!(LLVMGetAggregateElement(whole.0, *index))))?
        })
    }

    /// What an `extractvalue` gives, if its aggregate shows that.
    pub fn extracted(self) -> Option<Self> {
        self.is(Opcode::LLVMExtractValue).then(|| self.operand(0).member(self.indices()))?
    }

    fn indices<'a>(self) -> &'a [u32] {
        ffi!(std::slice::from_raw_parts(LLVMGetIndices(self.0), LLVMGetNumIndices(self.0) as usize))
    }

    /// Gives an access the aliasing type of another.
    pub fn take_alias_type_of(self, other: Self) {
        let kind = ffi!(LLVMGetMDKindIDInContext(crate::context(), c"tbaa".as_ptr(), 4));
        ffi!(LLVMSetMetadata(self.0, kind, LLVMGetMetadata(other.0, kind)));
    }
}

impl Function {
    pub fn has_parameter_attribute(self, index: usize, name: &str) -> bool {
        let kind = ffi!(LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()));
        !ffi!(LLVMGetEnumAttributeAtIndex(self.0.0, index as u32 + 1, kind)).is_null()
    }

    pub fn dereferenceable_bytes(self, index: usize) -> Option<u64> {
        let name = "dereferenceable";
        let kind = ffi!(LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()));
        let attribute = ffi!(LLVMGetEnumAttributeAtIndex(self.0.0, index as u32 + 1, kind));
        (!attribute.is_null()).then(|| ffi!(LLVMGetEnumAttributeValue(attribute)))
    }

    pub fn remove_parameter_attribute(self, index: usize, name: &str) {
        let kind = ffi!(LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()));
        ffi!(LLVMRemoveEnumAttributeAtIndex(self.0.0, index as u32 + 1, kind));
    }
}

impl Type {
    pub fn named_struct(name: &str) -> Option<Self> {
        let name = std::ffi::CString::new(name).ok()?;
        let found = ffi!(LLVMGetTypeByName2(crate::context(), name.as_ptr()));
        (!found.is_null()).then_some(Self(found))
    }

    pub fn variadic_function(result: Self, parameters: &[Self]) -> Self {
        let (list, count) = (parameters.as_ptr().cast_mut().cast(), parameters.len() as u32);
        Self(ffi!(LLVMFunctionType(result.0, list, count, 1)))
    }
}

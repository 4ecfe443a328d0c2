//! Queries and edits for global variables and functions.

use crate::{Type, Value, c_string};
use llvm_sys::core::*;
use llvm_sys::{LLVMLinkage, LLVMUnnamedAddr, LLVMVisibility};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Linkage {
    External,
    Internal,
    Weak,
}

impl Value {
    /// A global variable's contents, or a function's type.
    pub fn value_type(self) -> Type {
        Type(ffi!(LLVMGlobalGetValueType(self.0)))
    }
    pub fn is_declaration(self) -> bool {
        ffi!(LLVMIsDeclaration(self.0)) != 0
    }
    /// Whether other files cannot see it.
    pub fn is_local(self) -> bool {
        let linkage = ffi!(LLVMGetLinkage(self.0));
        matches!(linkage, LLVMLinkage::LLVMInternalLinkage | LLVMLinkage::LLVMPrivateLinkage)
    }
    /// Also takes it out of its comdat.
    pub fn set_linkage(self, linkage: Linkage) {
        let linkage = match linkage {
            Linkage::External => LLVMLinkage::LLVMExternalLinkage,
            Linkage::Internal => LLVMLinkage::LLVMInternalLinkage,
            Linkage::Weak => LLVMLinkage::LLVMWeakAnyLinkage,
        };
        ffi!(LLVMSetLinkage(self.0, linkage));
        if self.is_global_variable() || self.as_function().is_some_and(|function| *function == self)
        {
            ffi!(llvm_sys::comdat::LLVMSetComdat(self.0, std::ptr::null_mut()));
        }
    }
    /// Keeps it out of a shared library's interface.
    pub fn hide(self) {
        ffi!(LLVMSetVisibility(self.0, LLVMVisibility::LLVMHiddenVisibility));
    }
    pub fn set_section(self, section: &str) {
        ffi!(LLVMSetSection(self.0, c_string(section).as_ptr()));
    }
    pub fn initializer(self) -> Option<Self> {
        Self::optional(ffi!(LLVMGetInitializer(self.0)))
    }
    pub fn set_initializer(self, value: Self) {
        ffi!(LLVMSetInitializer(self.0, value.0));
    }
    pub fn is_read_only(self) -> bool {
        ffi!(LLVMIsGlobalConstant(self.0)) != 0
    }
    pub fn read_only(self) -> Self {
        ffi!(LLVMSetGlobalConstant(self.0, 1));
        ffi!(LLVMSetUnnamedAddress(self.0, LLVMUnnamedAddr::LLVMGlobalUnnamedAddr));
        self
    }
    pub fn is_thread_local(self) -> bool {
        ffi!(LLVMIsThreadLocal(self.0)) != 0
    }
    pub fn delete_global(self) {
        ffi!(LLVMDeleteGlobal(self.0));
    }
}

//! What it takes to run a GPU's code on the CPU: another target, and loops over threads.

use crate::{Block, Function, Module, Place, Type, Value, borrowed_text, context, owned_text};
use llvm_sys::core::*;
use llvm_sys::prelude::{LLVMBasicBlockRef as B, LLVMValueRef as V};
use llvm_sys::{LLVMAtomicOrdering, LLVMCallConv};
use std::collections::HashMap;

unsafe extern "C" {
    fn gw_post_dominators(blocks: *const B, count: usize, out: *mut B);
    fn gw_demangled(name: *const std::ffi::c_char) -> *mut std::ffi::c_char;
    fn gw_underlying_object(pointer: V) -> V;
    fn gw_set_parallel(back_edge: V, accesses: *const V, count: usize);
}

fn attribute_kind(name: &str) -> u32 {
    ffi!(LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()))
}

/// A symbol as C++ spells it.
pub fn demangled(name: &str) -> String {
    owned_text(ffi!(gw_demangled(crate::c_string(name).as_ptr())))
}

impl Module {
    /// Makes it a module for the machine that the compiler runs on.
    pub fn target_host(&self) {
        let layout =
            c"e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128";
        let triple = owned_text(ffi!(llvm_sys::target_machine::LLVMGetDefaultTargetTriple()));
        ffi!(LLVMSetTarget(self.0, crate::c_string(&triple).as_ptr()));
        ffi!(LLVMSetDataLayout(self.0, layout.as_ptr()));
    }

    pub fn aliases(&self) -> Vec<Value> {
        let first = Value::optional(ffi!(LLVMGetFirstGlobalAlias(self.0)));
        std::iter::successors(first, |at| Value::optional(ffi!(LLVMGetNextGlobalAlias(at.0))))
            .collect()
    }
}

impl Function {
    pub fn is_ptx_kernel(self) -> bool {
        ffi!(LLVMGetFunctionCallConv(self.0.0)) == LLVMCallConv::LLVMPTXKernelCallConv as u32
    }

    pub fn set_ordinary_convention(self) {
        ffi!(LLVMSetFunctionCallConv(self.0.0, LLVMCallConv::LLVMCCallConv as u32));
    }

    /// Makes a parameter that is passed by value in memory a plain pointer. Returns what it points to.
    pub fn take_by_value_type(self, index: usize) -> Option<Type> {
        let (place, kind) = (index as u32 + 1, attribute_kind("byval"));
        let attribute = ffi!(LLVMGetEnumAttributeAtIndex(self.0.0, place, kind));
        let ty = (!attribute.is_null()).then(|| Type(ffi!(LLVMGetTypeAttributeValue(attribute))));
        ffi!(LLVMRemoveEnumAttributeAtIndex(self.0.0, place, kind));
        ty
    }

    /// The value of an attribute such as `align`.
    pub fn parameter_number(self, index: usize, name: &str) -> Option<u64> {
        let (place, kind) = (index as u32 + 1, attribute_kind(name));
        let attribute = ffi!(LLVMGetEnumAttributeAtIndex(self.0.0, place, kind));
        (!attribute.is_null()).then(|| ffi!(LLVMGetEnumAttributeValue(attribute)))
    }

    pub fn set_parameter_number(self, index: usize, name: &str, value: u64) {
        let attribute = ffi!(LLVMCreateEnumAttribute(context(), attribute_kind(name), value));
        ffi!(LLVMAddAttributeAtIndex(self.0.0, index as u32 + 1, attribute));
    }

    /// Where its definition starts.
    pub fn place(self) -> Place {
        let mut length = 0;
        let file = ffi!(LLVMGetDebugLocFilename(self.0.0, &mut length));
        let (file, line) =
            (borrowed_text(file, length as usize), ffi!(LLVMGetDebugLocLine(self.0.0)));
        Place { file, function: self.source_name(), line, column: 0 }
    }

    /// For each block, the first one that every path from it passes, if there is one.
    pub fn post_dominators(self) -> HashMap<Block, Block> {
        let blocks = self.blocks();
        let mut found = vec![std::ptr::null_mut(); blocks.len()];
        ffi!(gw_post_dominators(blocks.as_ptr().cast(), blocks.len(), found.as_mut_ptr()));
        let pairs = blocks.into_iter().zip(found).filter(|(_, next)| !next.is_null());
        pairs.map(|(block, next)| (block, Block(next))).collect()
    }
}

impl Type {
    /// Of a pointer.
    pub fn address_space(self) -> u32 {
        ffi!(LLVMGetPointerAddressSpace(self.0))
    }
}

impl Value {
    /// A constant pointer in another address space.
    pub fn in_address_space(self, space: u32) -> Self {
        Self(ffi!(LLVMConstPointerCast(self.0, Type::pointer_in(space).0)))
    }

    /// What a pointer is an offset from.
    pub fn underlying_object(self) -> Self {
        Self(ffi!(gw_underlying_object(self.0)))
    }

    /// The text and the constraints of inline assembly.
    pub fn assembly(self) -> (String, String) {
        let [mut text_length, mut length] = [0; 2];
        let text = ffi!(LLVMGetInlineAsmAsmString(self.0, &mut text_length));
        let constraints = ffi!(LLVMGetInlineAsmConstraintString(self.0, &mut length));
        (borrowed_text(text, text_length), borrowed_text(constraints, length))
    }

    /// Whether an atomic update orders nothing else.
    pub fn is_relaxed(self) -> bool {
        let ordering = match self.is(crate::Opcode::LLVMAtomicCmpXchg) {
            true => ffi!(LLVMGetCmpXchgSuccessOrdering(self.0)),
            false => ffi!(LLVMGetOrdering(self.0)),
        };
        ordering == LLVMAtomicOrdering::LLVMAtomicOrderingMonotonic
    }

    /// Says which successor of a conditional branch is nearly always taken.
    pub fn expect_side(self, side: usize) {
        let name = "branch_weights";
        let weight = |at| ffi!(LLVMValueAsMetadata(Self::i32(if at == side { 31 } else { 1 }).0));
        let label = ffi!(LLVMMDStringInContext2(context(), name.as_ptr().cast(), name.len()));
        let mut parts = [label, weight(0), weight(1)];
        let node = ffi!(LLVMMDNodeInContext2(context(), parts.as_mut_ptr(), parts.len()));
        let kind = ffi!(LLVMGetMDKindIDInContext(context(), c"prof".as_ptr(), 4));
        ffi!(LLVMSetMetadata(self.0, kind, LLVMMetadataAsValue(context(), node)));
    }

    pub fn set_not_volatile(self) {
        ffi!(LLVMSetVolatile(self.0, 0));
    }

    /// Makes a declaration null where nothing defines it.
    pub fn set_optional(self) {
        ffi!(LLVMSetLinkage(self.0, llvm_sys::LLVMLinkage::LLVMExternalWeakLinkage));
    }

    /// Promises that these accesses carry no dependence round the loop of this back edge, and asks
    /// for one vector in each iteration.
    pub fn set_parallel(self, accesses: &[Self]) {
        ffi!(gw_set_parallel(self.0, accesses.as_ptr().cast(), accesses.len()));
    }
}

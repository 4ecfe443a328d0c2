//! Functions: their blocks, parameters and attributes.

use crate::shim::*;
use crate::{Block, Value, borrowed_text, c_string, context};
use llvm_sys::core::*;
use llvm_sys::prelude::LLVMAttributeRef;
use llvm_sys::{LLVMAttributeFunctionIndex as WHOLE, LLVMCallConv};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Function(pub(crate) Value);

impl std::ops::Deref for Function {
    type Target = Value;
    fn deref(&self) -> &Value {
        &self.0
    }
}

fn attribute_kind(name: &str) -> u32 {
    ffi!(LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()))
}

fn attribute(name: &str) -> LLVMAttributeRef {
    ffi!(LLVMCreateEnumAttribute(context(), attribute_kind(name), 0))
}

impl Function {
    fn raw(self) -> llvm_sys::prelude::LLVMValueRef {
        self.0.0
    }
    pub fn parameters(self) -> Vec<Value> {
        let count = ffi!(LLVMCountParams(self.raw()));
        (0..count).map(|index| Value(ffi!(LLVMGetParam(self.raw(), index)))).collect()
    }
    pub fn entry(self) -> Block {
        Block(ffi!(LLVMGetEntryBasicBlock(self.raw())))
    }
    pub fn blocks(self) -> Vec<Block> {
        let mut blocks =
            vec![Block(std::ptr::null_mut()); ffi!(LLVMCountBasicBlocks(self.raw())) as usize];
        ffi!(LLVMGetBasicBlocks(self.raw(), blocks.as_mut_ptr().cast()));
        blocks
    }
    pub fn instructions(self) -> Vec<Value> {
        self.blocks().into_iter().flat_map(Block::instructions).collect()
    }
    pub fn append_block(self, name: &str) -> Block {
        Block(ffi!(LLVMAppendBasicBlockInContext(context(), self.raw(), c_string(name).as_ptr())))
    }
    pub fn is_intrinsic(self) -> bool {
        ffi!(LLVMGetIntrinsicID(self.raw())) != 0
    }

    pub fn has_attribute(self, name: &str) -> bool {
        !ffi!(LLVMGetEnumAttributeAtIndex(self.raw(), WHOLE, attribute_kind(name))).is_null()
    }
    pub fn add_attributes(self, names: &[&str]) {
        for name in names {
            ffi!(LLVMAddAttributeAtIndex(self.raw(), WHOLE, attribute(name)));
        }
    }
    pub fn remove_attributes(self, names: &[&str]) {
        for name in names {
            ffi!(LLVMRemoveEnumAttributeAtIndex(self.raw(), WHOLE, attribute_kind(name)));
        }
    }
    pub fn add_parameter_attribute(self, index: usize, name: &str) {
        ffi!(LLVMAddAttributeAtIndex(self.raw(), index as u32 + 1, attribute(name)));
    }
    /// The value of a string attribute.
    pub fn property(self, key: &str) -> Option<String> {
        let (bytes, length) = (key.as_ptr().cast(), key.len() as u32);
        let found = ffi!(LLVMGetStringAttributeAtIndex(self.raw(), WHOLE, bytes, length));
        (!found.is_null()).then(|| {
            let mut length = 0;
            let bytes = ffi!(LLVMGetStringAttributeValue(found, &mut length));
            borrowed_text(bytes, length as usize)
        })
    }
    pub fn set_property(self, key: &str, value: &str) {
        let (key, key_length) = (key.as_ptr().cast(), key.len() as u32);
        let (value, length) = (value.as_ptr().cast(), value.len() as u32);
        let made = ffi!(LLVMCreateStringAttribute(context(), key, key_length, value, length));
        ffi!(LLVMAddAttributeAtIndex(self.raw(), WHOLE, made));
    }
    pub fn remove_property(self, key: &str) {
        let (bytes, length) = (key.as_ptr().cast(), key.len() as u32);
        ffi!(LLVMRemoveStringAttributeAtIndex(self.raw(), WHOLE, bytes, length));
    }
    /// Its calls stay in place, but touch none of the program's memory.
    pub fn set_hidden_effects(self) {
        ffi!(gw_set_hidden_effects(self.raw()));
    }
    pub fn set_ptx_kernel(self) {
        ffi!(LLVMSetFunctionCallConv(self.raw(), LLVMCallConv::LLVMPTXKernelCallConv as u32));
    }

    pub fn duplicate(self) -> Self {
        Self(Value(ffi!(gw_clone_function(self.raw()))))
    }
    /// Moves single-entry blocks, the entry first, to a new function and leaves a call of it.
    pub fn extract(blocks: &[Block]) -> Option<Self> {
        Value::optional(ffi!(gw_extract(blocks.as_ptr().cast(), blocks.len()))).map(Self)
    }
    pub fn remove_unreachable_blocks(self) {
        ffi!(gw_remove_unreachable(self.raw()));
    }
    /// Turns the constant expressions that use `constant` here into instructions.
    pub fn expand_constant_users(self, constant: Value) {
        ffi!(gw_expand_constants(constant.0, self.raw()));
    }
    pub fn delete_body(self) {
        ffi!(gw_delete_body(self.raw()));
    }
    pub fn delete(self) {
        ffi!(LLVMDeleteFunction(self.raw()));
    }
    /// Runs a pipeline of function passes, written as for `opt -passes`.
    pub fn run_passes(self, pipeline: &str) {
        use llvm_sys::transforms::pass_builder::LLVMRunPassesOnFunction;
        crate::target::with_pass_options(pipeline, |passes, options| {
            ffi!(LLVMRunPassesOnFunction(self.raw(), passes, std::ptr::null_mut(), options))
        });
    }
}

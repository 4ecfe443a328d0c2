//! Declarations of `shim/shim.cpp`.

use llvm_sys::prelude::{LLVMBasicBlockRef as B, LLVMModuleRef as M, LLVMValueRef as V};
use std::ffi::{c_char, c_void};

type Items = Vec<(*mut c_void, i64)>;

#[repr(C)]
pub struct Sink {
    state: *mut Items,
    push: extern "C" fn(*mut Items, *mut c_void, i64),
}

/// The items that a shim function sends to its sink.
pub fn collect(fill: impl FnOnce(Sink)) -> Items {
    extern "C" fn push(items: *mut Items, item: *mut c_void, number: i64) {
        ffi!(&mut *items).push((item, number));
    }
    let mut items = Vec::new();
    fill(Sink { state: &raw mut items, push });
    items
}

#[repr(C)]
#[derive(Default)]
pub struct Text {
    bytes: *const c_char,
    length: usize,
}

impl Text {
    pub fn read(&self) -> String {
        crate::borrowed_text(self.bytes, self.length)
    }
}

#[repr(C)]
#[derive(Default)]
pub struct Variable {
    pub name: Text,
    pub shape: u32,
    pub is_restrict: bool,
    pub is_const: bool,
}

#[repr(C)]
#[derive(Default)]
pub struct Place {
    pub file: Text,
    pub function: Text,
    pub line: u32,
    pub column: u32,
}

#[allow(improper_ctypes, reason = "the shim only hands a sink's state back")]
unsafe extern "C" {
    pub fn gw_dominators(function: V) -> *mut c_void;
    pub fn gw_dispose_dominators(tree: *mut c_void);
    pub fn gw_dominates(tree: *mut c_void, a: B, b: B) -> bool;
    pub fn gw_loops(tree: *mut c_void, sink: Sink);
    pub fn gw_types_may_alias(a: V, b: V) -> bool;
    pub fn gw_address_terms(module: M, address: V, sink: Sink) -> bool;
    pub fn gw_set_independent(back_edge: V, blocks: *const crate::Block, count: usize);
    pub fn gw_set_apart(accesses: *const V, groups: *const u32, count: usize, group_count: u32);
    pub fn gw_may_read(instruction: V) -> bool;
    pub fn gw_may_write(instruction: V) -> bool;
    pub fn gw_can_speculate(instruction: V) -> bool;
    pub fn gw_never_returns(call: V) -> bool;
    pub fn gw_only_touches_arguments(call: V) -> bool;
    pub fn gw_set_pure(call: V);
    pub fn gw_set_hidden_effects(function: V);
    pub fn gw_move_before(instruction: V, place: V);
    pub fn gw_split_before(instruction: V) -> B;
    pub fn gw_remove_incoming(phi: V, block: B);
    pub fn gw_invoke_to_call(invoke: V);
    pub fn gw_remove_unreachable(function: V);
    pub fn gw_delete_body(function: V);
    pub fn gw_copy_location(to: V, from: V);
    pub fn gw_expand_constants(constant: V, function: V);
    pub fn gw_inline(call: V) -> bool;
    pub fn gw_clone_function(function: V) -> V;
    pub fn gw_clone_module(module: M, kept: *const V, count: usize) -> M;
    pub fn gw_extract(blocks: *const B, count: usize) -> V;
    pub fn gw_add_constructor(module: M, function: V, priority: i32, at_exit: bool);
    pub fn gw_retain(module: M, value: V);
    pub fn gw_variable(storage: V, out: *mut Variable) -> bool;
    pub fn gw_record_members(storage: V, sink: Sink);
    pub fn gw_declaration(storage: V) -> V;
    pub fn gw_drop_debug_variables(function: V);
    pub fn gw_strip_debug_info(function: V);
    pub fn gw_source_name(function: V) -> Text;
    pub fn gw_place(instruction: V, depth: u32, out: *mut Place) -> bool;
    pub fn gw_adopt_lines(function: V);
}

//! Keeps the user's variables visible to a debugger, in code that has been simplified.

use crate::{Function, Value, c_string};
use llvm_sys::prelude::LLVMValueRef as V;
use std::ffi::{c_char, c_void};

/// A variable that a region has borrowed from the function that holds it.
#[derive(Debug, Clone, Copy)]
pub struct Borrowed(*mut c_void);

unsafe extern "C" {
    fn gw_keep_bounds(function: V);
    fn gw_note_indices(function: V);
    fn gw_drop_index_notes(function: V);
    fn gw_borrow_variable(body: V, call: V, name: *const c_char) -> *mut c_void;
    fn gw_describe(variable: *mut c_void, value: V, indirection: u32, before: V);
    fn gw_settle_records(function: V);
    fn gw_forget_parameters(function: V);
    fn gw_take_body(function: V, source: V, name: *const c_char);
    fn gw_keep_variables(function: V, call: V);
}

impl Borrowed {
    /// From `before` on, loading from `value` that many times gives the variable's value. This is
    /// no use of `value`, so it changes no analysis.
    pub fn describe(self, value: Value, indirection: u32, before: Value) {
        ffi!(gw_describe(self.0, value.0, indirection, before.0));
    }
}

impl Function {
    /// Puts the bounds of arrays of run-time size in memory, where no pass deletes them.
    pub fn keep_bounds(self) {
        ffi!(gw_keep_bounds(self.0.0));
    }

    /// Describes the variables of Flang's loops by their values too.
    pub fn note_indices(self) {
        ffi!(gw_note_indices(self.0.0));
    }

    pub fn drop_index_notes(self) {
        ffi!(gw_drop_index_notes(self.0.0));
    }

    /// A new variable like the one that `name` means at `call`.
    pub fn borrow_variable(self, call: Value, name: &str) -> Option<Borrowed> {
        let variable = ffi!(gw_borrow_variable(self.0.0, call.0, c_string(name).as_ptr()));
        (!variable.is_null()).then_some(Borrowed(variable))
    }

    /// Mends the records of blocks that have been given more phis.
    pub fn settle_records(self) {
        ffi!(gw_settle_records(self.0.0));
    }

    pub fn forget_parameters(self) {
        ffi!(gw_forget_parameters(self.0.0));
    }

    /// Appends the blocks of `source`, which uses no parameter. A debugger calls the result `name`.
    pub fn take_body(self, source: Self, name: &str) {
        ffi!(gw_take_body(self.0.0, source.0.0, c_string(name).as_ptr()));
    }

    /// Gives each variable a place in the frame. `call` is where the host runs this region.
    pub fn keep_variables(self, call: Option<Value>) {
        ffi!(gw_keep_variables(self.0.0, call.map_or(std::ptr::null_mut(), |call| call.0)));
    }
}

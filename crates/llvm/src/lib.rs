//! LLVM for the rest of the compiler: its C API, and a C++ shim for what that leaves out.
//!
//! Values, blocks and types are plain handles into the calling thread's context, which is never
//! freed. As in LLVM itself, a handle must not be used once its object is erased, and a query must
//! suit the kind of value that it is asked of.

#![allow(unsafe_code, reason = "this crate is the compiler's edge to LLVM")]

/// Calls into LLVM.
macro_rules! ffi {
    ($call:expr) => {{
        // SAFETY: handles come from LLVM, stay on their thread, and follow the crate's contract;
        // strings and slices outlive the call.
        unsafe { $call }
    }};
}

mod analysis;
mod block;
mod builder;
mod debug;
mod debug_types;
mod debugger;
mod fortran;
mod function;
mod global;
mod instruction;
mod module;
mod shim;
mod target;
mod threads;
mod types;
mod value;

pub use analysis::{Dominators, NaturalLoop};
pub use block::Block;
pub use builder::Builder;
pub use debug::{Member, NumberKind, Place, Shape, Variable};
pub use debug_types::{Bounds, Named, SourceKind, SourceType};
pub use debugger::Borrowed;
pub use function::Function;
pub use global::Linkage;
pub use instruction::FastMath;
pub use llvm_sys::{
    LLVMAtomicRMWBinOp as AtomicOp, LLVMIntPredicate as IntPredicate, LLVMOpcode as Opcode,
    LLVMRealPredicate as RealPredicate,
};
pub use module::Module;
pub use target::PtxTarget;
pub use threads::demangled;
pub use types::Type;
pub use value::Value;

use llvm_sys::core::{LLVMContextCreate, LLVMDisposeMessage};
use llvm_sys::prelude::LLVMContextRef;
use std::ffi::{CStr, CString, c_char};

fn context() -> LLVMContextRef {
    thread_local!(static CONTEXT: LLVMContextRef = ffi!(LLVMContextCreate()));
    CONTEXT.with(|context| *context)
}

fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "")).expect("no zero byte is left")
}

fn borrowed_text(bytes: *const c_char, length: usize) -> String {
    if length == 0 {
        return String::new();
    }
    String::from_utf8_lossy(ffi!(std::slice::from_raw_parts(bytes.cast(), length))).into_owned()
}

fn owned_text(message: *mut c_char) -> String {
    let text = ffi!(CStr::from_ptr(message)).to_string_lossy().into_owned();
    ffi!(LLVMDisposeMessage(message));
    text
}

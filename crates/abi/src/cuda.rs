//! The records of a CUDA source.
//!
//! Host code knows a kernel by the address of its stub, and a device variable by that of its
//! shadow. An [`Object`] gives those addresses names, and a [`Code`] defines the names.

use crate::{Kernel, Module, ThreadIds};
use std::ffi::{c_char, c_void};

/// Holds [`crate::carried`] records of relocatable device code.
pub const SECTION: &str = ".gangway.cuda";
/// The [`Code`] that a link step makes of all relocatable device code.
pub const LINKED: &str = "__gangway_cuda_linked";

/// `void (const Object *)`, from a constructor that runs before the user's.
pub const REGISTER: &str = "__gangway_cuda_register";
/// `void (const Object *)`, from a destructor.
pub const UNREGISTER: &str = "__gangway_cuda_unregister";

/// What device code is compiled for when no card is named.
pub const OLDEST_CAPABILITY: u32 = 50;
/// What `nvcc` compiles for by default, and what the CPU's devices report.
pub const USUAL_CAPABILITY: u32 = 75;
pub const MOST_THREADS: u32 = 1024;
/// The copies that CPU code has of each variable: one for each of the emulator's devices.
pub const VARIABLE_COPIES: u64 = 2;
/// The alignment of a launch's packed arguments, and of shared memory.
pub const ALIGNMENT: u64 = 256;

/// What a CUDA kernel's entries get in place of a [`ThreadIds`].
#[repr(C)]
#[derive(Debug, Clone, Copy)]
pub struct Ids {
    pub place: ThreadIds,
    /// The launch's own shared memory, which follows the kernel's.
    pub dynamic_shared: *mut u8,
    /// The number of the device, which chooses the copy of a variable.
    pub device: u32,
}

/// Runs all the threads of a block. It needs x86-64 v3, and ignores [`ThreadIds::thread`].
pub type BlockEntry =
    unsafe extern "C" fn(arguments: *const u64, block: *const Ids, storage: *mut u8);

#[repr(C)]
#[derive(Debug)]
pub struct Object {
    pub version: u64,
    /// Null if the device code is relocatable and no link step has finished it.
    pub code: *const Code,
    pub symbols: *const Symbol,
    pub symbol_count: u64,
}

#[repr(C)]
#[derive(Debug)]
pub struct Symbol {
    pub host: *const c_void,
    pub name: *const c_char,
}

#[repr(C)]
#[derive(Debug)]
pub struct Code {
    pub module: *const Module,
    pub functions: *const Function,
    pub function_count: u64,
    pub variables: *const Variable,
    pub variable_count: u64,
}

/// A `__global__` function.
#[repr(C)]
#[derive(Debug)]
pub struct Function {
    /// Its `emulator` entry runs one thread, on any CPU device. Dynamic shared memory follows its
    /// `shared_bytes`. It has no `cpu` entries.
    pub kernel: *const Kernel,
    pub block: Option<BlockEntry>,
    /// What `block` needs for its threads' values.
    pub storage_bytes: u64,
    /// Not zero if `block` stands in for warp functions too.
    pub has_warp_functions: u64,
    pub parameters: *const Parameter,
    pub parameter_count: u64,
    /// If not null, why only a GPU can run it.
    pub obstacle: *const c_char,
}

/// Where CPU code expects an argument among the packed ones.
#[repr(C)]
#[derive(Debug, Clone, Copy)]
pub struct Parameter {
    pub offset: u32,
    pub bytes: u32,
    /// Not zero for a pointer that the kernel only follows, and neither stores nor compares.
    pub is_only_followed: u32,
}

/// A `__device__` or `__constant__` variable.
#[repr(C)]
#[derive(Debug)]
pub struct Variable {
    pub name: *const c_char,
    pub bytes: u64,
    /// The CPU's [`VARIABLE_COPIES`], `stride` bytes apart; null if it was built only for a GPU.
    pub storage: *mut u8,
    pub stride: u64,
}

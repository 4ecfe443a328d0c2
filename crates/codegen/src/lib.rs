//! Schedules and kernels for the GPU and the CPU. Knows nothing of the source language.

mod arithmetic;
mod carried;
mod check;
mod control;
mod cpu;
pub mod cuda;
mod debugger;
mod emit;
mod gpu;
mod pipeline;
mod plan;
mod records;
mod remarks;
mod restructure;
mod schedule;
mod segment;
mod waits;

pub use pipeline::{compile, complete, repair_fortran};

use gangway_abi::DeviceKind;
use std::path::PathBuf;

#[derive(Debug, Clone)]
pub struct Options {
    /// In order of preference.
    pub devices: Vec<DeviceKind>,
    /// `-gpu=ccXY`: a cubin for each, beside PTX for the lowest. Empty gives the default PTX.
    pub capabilities: Vec<u32>,
    /// `-fast`, `-gpu=fastmath`: kernels may reorder sums and approximate division and roots.
    pub fast_math: bool,
    /// Whether kernels may fuse a multiplication and an addition.
    pub fma: bool,
    /// `-gpu=lineinfo`.
    pub line_info: bool,
    pub most_registers: Option<u32>,
    /// Whether the user asked for debug information; the input always has it.
    pub debug_info: bool,
    /// `-G`: CUDA kernels are to be stepped through, so the CPU runs them a thread at a time.
    pub device_debug: bool,
    /// `-g` with no optimisation.
    pub for_debugger: bool,
    /// `--check`.
    pub check: bool,
    pub libdevice: PathBuf,
    pub ptxas: PathBuf,
    /// `device-lib/`, compiled to one bitcode file.
    pub device_library: PathBuf,
}

/// A module with its kernels. Clang optimises it and makes the object file.
#[derive(Debug, Default)]
pub struct Compiled {
    pub bitcode: Vec<u8>,
    /// The PTX for each capability, for `-gpu=keep`.
    pub ptx: Vec<(u32, String)>,
}

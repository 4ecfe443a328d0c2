//! Schedules and kernels for the GPU and the CPU. Knows nothing of the source language.

use gangway_abi::DeviceKind;
use gangway_directives::diagnostic::Diagnostic;
use gangway_directives::unit::Unit;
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

/// Compiles a front end's unoptimised bitcode. `None` means that `diagnostics` got an error.
pub fn compile(
    _bitcode: &[u8],
    _unit: &Unit,
    _options: &Options,
    _diagnostics: &mut Vec<Diagnostic>,
) -> Option<Compiled> {
    todo!()
}

/// Finishes the regions that call routines in other files, from the [`gangway_abi::carried`]
/// records of every object in a link. Its definitions replace the objects' weak ones.
pub fn complete(
    _carried: &[&[u8]],
    _options: &Options,
    _diagnostics: &mut Vec<Diagnostic>,
) -> Option<Compiled> {
    todo!()
}

//! What the driver asks of `gangway-backend`, which takes the path of a [`Job`] in JSON.
//!
//! A job and the files beside it are all that is needed to reproduce a crash.

use crate::Language;
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::path::PathBuf;

/// The back end's exit status once it has reported the user's errors. LLVM's own fatal errors exit
/// with 1, so any other failure is a crash.
pub const REJECTED: u8 = 3;

#[derive(Debug, Serialize, Deserialize)]
pub struct Job {
    pub task: Task,
    pub options: KernelOptions,
    /// The names of the devices to build for, in order of preference.
    pub devices: Vec<String>,
    pub reporting: Reporting,
    pub libdevice: PathBuf,
    pub ptxas: PathBuf,
    pub device_library: PathBuf,
    /// Where the bitcode goes. Intermediate files go beside it.
    pub output: PathBuf,
    /// `-gpu=keep`: PTX is written to this path followed by `.sm_XY.ptx`.
    pub ptx_stem: Option<OsString>,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Task {
    /// From a source file to bitcode with kernels.
    Compile {
        language: Language,
        /// Clang, and the user's flags for it.
        clang: OsString,
        flags: Vec<OsString>,
        preprocessed: PathBuf,
        host_openmp: bool,
        /// Whether it is the host's half of a CUDA source.
        is_cuda: bool,
    },
    /// The same for Fortran.
    CompileFortran {
        /// Flang, and the user's flags for it with the source's form.
        flang: OsString,
        flags: Vec<OsString>,
        preprocessed: PathBuf,
        module_folders: Vec<PathBuf>,
        offloads_concurrent: bool,
        ignores_openacc: bool,
    },
    /// Finishes the kernels that call other files, from a linked file's carried section.
    Complete { section: PathBuf },
    /// Joins a CUDA source's bitcode for the host with that for each compute capability.
    Cuda { host: PathBuf, device: Vec<(u32, PathBuf)>, is_relocatable: bool },
    /// Finishes relocatable device code, from a linked file's section of it.
    LinkCuda { section: PathBuf },
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct KernelOptions {
    pub capabilities: Vec<u32>,
    pub fast_math: bool,
    pub fma: bool,
    pub line_info: bool,
    pub most_registers: Option<u32>,
    pub debug_info: bool,
    /// `-G`.
    pub device_debug: bool,
    /// `-g` with no optimisation.
    pub for_debugger: bool,
    /// `--check`.
    pub check: bool,
}

impl Default for KernelOptions {
    fn default() -> Self {
        Self {
            capabilities: Vec::new(),
            fast_math: false,
            fma: true,
            line_info: false,
            most_registers: None,
            debug_info: false,
            device_debug: false,
            for_debugger: false,
            check: false,
        }
    }
}

/// Which diagnostics the user wants.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reporting {
    /// `-Minfo`.
    pub remarks: bool,
    /// `-w`.
    pub no_warnings: bool,
    /// `-Werror`.
    pub warnings_are_errors: bool,
}

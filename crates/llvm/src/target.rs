//! The NVPTX back end, and what every pass pipeline needs.

use crate::module::{catching, take_buffer};
use crate::{Module, c_string, owned_text};
use llvm_sys::core::LLVMSetTarget;
use llvm_sys::error::{LLVMErrorRef, LLVMGetErrorMessage};
use llvm_sys::target::*;
use llvm_sys::target_machine::*;
use llvm_sys::transforms::pass_builder::*;
use std::ffi::{CStr, c_char};
use std::ptr::null_mut;

const TRIPLE: &CStr = c"nvptx64-nvidia-cuda";

pub(crate) fn with_pass_options(
    pipeline: &str,
    run: impl FnOnce(*const c_char, LLVMPassBuilderOptionsRef) -> LLVMErrorRef,
) {
    let options = ffi!(LLVMCreatePassBuilderOptions());
    let error = run(c_string(pipeline).as_ptr(), options);
    ffi!(LLVMDisposePassBuilderOptions(options));
    assert!(error.is_null(), "{:?}", ffi!(CStr::from_ptr(LLVMGetErrorMessage(error))));
}

pub struct PtxTarget(LLVMTargetMachineRef);

impl PtxTarget {
    /// For a compute capability such as 50, and at least a PTX version such as 63.
    pub fn new(capability: u32, ptx_version: u32) -> Self {
        static START: std::sync::Once = std::sync::Once::new();
        START.call_once(|| {
            ffi!(LLVMInitializeNVPTXTargetInfo());
            ffi!(LLVMInitializeNVPTXTarget());
            ffi!(LLVMInitializeNVPTXTargetMC());
            ffi!(LLVMInitializeNVPTXAsmPrinter());
        });
        let (mut target, mut message) = (null_mut(), null_mut());
        let failed = ffi!(LLVMGetTargetFromTriple(TRIPLE.as_ptr(), &mut target, &mut message));
        assert!(failed == 0, "{}", owned_text(message));
        Self(ffi!(LLVMCreateTargetMachine(
            target,
            TRIPLE.as_ptr(),
            c_string(&format!("sm_{capability}")).as_ptr(),
            c_string(&format!("+ptx{ptx_version}")).as_ptr(),
            LLVMCodeGenOptLevel::LLVMCodeGenLevelAggressive,
            LLVMRelocMode::LLVMRelocDefault,
            LLVMCodeModel::LLVMCodeModelDefault,
        )))
    }

    /// Makes a module one for this target.
    pub fn adopt(&self, module: &Module) {
        let layout = ffi!(LLVMCreateTargetDataLayout(self.0));
        ffi!(LLVMSetTarget(module.0, TRIPLE.as_ptr()));
        ffi!(LLVMSetModuleDataLayout(module.0, layout));
        ffi!(LLVMDisposeTargetData(layout));
    }

    pub fn run_passes(&self, module: &Module, pipeline: &str) {
        with_pass_options(pipeline, |passes, options| {
            ffi!(LLVMRunPasses(module.0, passes, self.0, options))
        });
    }

    pub fn emit(&self, module: &Module) -> Result<String, String> {
        let (mut buffer, mut message) = (null_mut(), null_mut());
        let kind = LLVMCodeGenFileType::LLVMAssemblyFile;
        let failed = catching(|| {
            ffi!(LLVMTargetMachineEmitToMemoryBuffer(
                self.0,
                module.0,
                kind,
                &mut message,
                &mut buffer
            ))
        })?;
        if failed != 0 {
            return Err(owned_text(message));
        }
        Ok(String::from_utf8_lossy(&take_buffer(buffer)).into_owned())
    }
}

impl Drop for PtxTarget {
    fn drop(&mut self) {
        ffi!(LLVMDisposeTargetMachine(self.0));
    }
}

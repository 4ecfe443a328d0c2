//! Modules: reading, writing, linking, and the globals in them.

use crate::shim::*;
use crate::{Function, Linkage, Type, Value, borrowed_text, c_string, context, owned_text};
use llvm_sys::analysis::{LLVMVerifierFailureAction, LLVMVerifyModule};
use llvm_sys::core::*;
use llvm_sys::prelude::*;
use std::cell::RefCell;
use std::ptr::null_mut;

pub struct Module(pub(crate) LLVMModuleRef);

impl Drop for Module {
    fn drop(&mut self) {
        ffi!(LLVMDisposeModule(self.0));
    }
}

fn buffer(bytes: &[u8]) -> LLVMMemoryBufferRef {
    ffi!(LLVMCreateMemoryBufferWithMemoryRangeCopy(
        bytes.as_ptr().cast(),
        bytes.len(),
        c"".as_ptr()
    ))
}

pub(crate) fn take_buffer(buffer: LLVMMemoryBufferRef) -> Vec<u8> {
    let (start, length) = (ffi!(LLVMGetBufferStart(buffer)), ffi!(LLVMGetBufferSize(buffer)));
    let bytes = ffi!(std::slice::from_raw_parts(start.cast(), length)).to_vec();
    ffi!(LLVMDisposeMemoryBuffer(buffer));
    bytes
}

thread_local!(static ERRORS: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) });

/// Runs `work` and returns the errors that LLVM reported, which would otherwise end the process.
pub(crate) fn catching<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    extern "C" fn note(info: LLVMDiagnosticInfoRef, _: *mut std::ffi::c_void) {
        if ffi!(LLVMGetDiagInfoSeverity(info)) == llvm_sys::LLVMDiagnosticSeverity::LLVMDSError {
            ERRORS.with_borrow_mut(|all| {
                all.push(owned_text(ffi!(LLVMGetDiagInfoDescription(info))))
            });
        }
    }
    ffi!(LLVMContextSetDiagnosticHandler(context(), Some(note), null_mut()));
    let result = work();
    let errors = ERRORS.take();
    if errors.is_empty() { Ok(result) } else { Err(errors.join("\n")) }
}

impl Module {
    /// Reads bitcode or textual IR.
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        let (mut module, mut message, input) = (null_mut(), null_mut(), buffer(bytes));
        let failed = ffi!(llvm_sys::ir_reader::LLVMParseIRInContext2(
            context(),
            input,
            &mut module,
            &mut message
        ));
        ffi!(LLVMDisposeMemoryBuffer(input));
        if failed != 0 { Err(owned_text(message)) } else { Ok(Self(module)) }
    }
    /// Reads bitcode, each function's body only when a link needs it.
    pub fn parse_lazily(bytes: &[u8]) -> Result<Self, String> {
        use llvm_sys::bit_reader::LLVMGetBitcodeModuleInContext2;
        let mut module = null_mut();
        catching(|| ffi!(LLVMGetBitcodeModuleInContext2(context(), buffer(bytes), &mut module)))?;
        Ok(Self(module))
    }
    pub fn bitcode(&self) -> Vec<u8> {
        take_buffer(ffi!(llvm_sys::bit_writer::LLVMWriteBitcodeToMemoryBuffer(self.0)))
    }
    pub fn text(&self) -> String {
        owned_text(ffi!(LLVMPrintModuleToString(self.0)))
    }
    pub fn source_file(&self) -> String {
        let mut length = 0;
        let bytes = ffi!(LLVMGetSourceFileName(self.0, &mut length));
        borrowed_text(bytes, length)
    }
    pub fn verify(&self) -> Result<(), String> {
        let (mut message, action) = (null_mut(), LLVMVerifierFailureAction::LLVMReturnStatusAction);
        let failed = ffi!(LLVMVerifyModule(self.0, action, &mut message));
        let message = owned_text(message);
        if failed != 0 { Err(message) } else { Ok(()) }
    }
    pub fn link(&self, other: Self) -> Result<(), String> {
        let other = std::mem::ManuallyDrop::new(other);
        catching(|| _ = ffi!(llvm_sys::linker::LLVMLinkModules2(self.0, other.0)))
    }
    /// Links only the definitions of `library` that this module uses.
    pub fn link_needed(&self, library: Self) -> Result<(), String> {
        for function in
            library.functions().into_iter().filter(|f| !f.is_declaration() && !f.is_local())
        {
            ffi!(LLVMSetLinkage(function.0.0, llvm_sys::LLVMLinkage::LLVMLinkOnceODRLinkage));
        }
        self.link(library)
    }
    /// A copy that defines `kept` and only declares the rest.
    pub fn copy_defining(&self, kept: &[Value]) -> Self {
        Self(ffi!(gw_clone_module(self.0, kept.as_ptr().cast(), kept.len())))
    }
    /// Runs a pipeline of module passes, written as for `opt -passes`.
    pub fn run_passes(&self, pipeline: &str) {
        use llvm_sys::transforms::pass_builder::LLVMRunPasses;
        crate::target::with_pass_options(pipeline, |passes, options| {
            ffi!(LLVMRunPasses(self.0, passes, null_mut(), options))
        });
    }
    pub fn strip_debug_info(&self) {
        ffi!(llvm_sys::debuginfo::LLVMStripModuleDebugInfo(self.0));
    }
    pub fn drop_inline_assembly(&self) {
        ffi!(LLVMSetModuleInlineAsm2(self.0, c"".as_ptr(), 0));
    }

    pub fn functions(&self) -> Vec<Function> {
        let first = Value::optional(ffi!(LLVMGetFirstFunction(self.0)));
        let all =
            std::iter::successors(first, |at| Value::optional(ffi!(LLVMGetNextFunction(at.0))));
        all.map(Function).collect()
    }
    pub fn globals(&self) -> Vec<Value> {
        let first = Value::optional(ffi!(LLVMGetFirstGlobal(self.0)));
        std::iter::successors(first, |at| Value::optional(ffi!(LLVMGetNextGlobal(at.0)))).collect()
    }
    pub fn function(&self, name: &str) -> Option<Function> {
        let found = ffi!(LLVMGetNamedFunctionWithLength(self.0, name.as_ptr().cast(), name.len()));
        Value::optional(found).map(Function)
    }
    pub fn global(&self, name: &str) -> Option<Value> {
        Value::optional(ffi!(LLVMGetNamedGlobalWithLength(
            self.0,
            name.as_ptr().cast(),
            name.len()
        )))
    }
    /// A new function; LLVM changes the name if it is taken.
    pub fn add_function(&self, name: &str, ty: Type, linkage: Linkage) -> Function {
        let function = Value(ffi!(LLVMAddFunction(self.0, c_string(name).as_ptr(), ty.0)));
        function.set_linkage(linkage);
        Function(function)
    }
    /// The function of this name, declared now if there is none. A new one never throws.
    pub fn declare(&self, name: &str, ty: Type) -> Function {
        self.function(name).unwrap_or_else(|| {
            let function = self.add_function(name, ty, Linkage::External);
            function.add_attributes(&["nounwind"]);
            function
        })
    }
    /// An internal variable with no contents yet.
    pub fn add_global(&self, name: &str, ty: Type, address_space: u32) -> Value {
        let name = c_string(name);
        let global =
            Value(ffi!(LLVMAddGlobalInAddressSpace(self.0, ty.0, name.as_ptr(), address_space)));
        global.set_linkage(Linkage::Internal);
        global
    }
    pub fn define_global(&self, name: &str, contents: Value) -> Value {
        let global = self.add_global(name, contents.ty(), 0);
        global.set_initializer(contents);
        global
    }
    /// A constant C string.
    pub fn string(&self, text: &str) -> Value {
        let bytes = Value::byte_string(&[text.as_bytes(), &[0]].concat());
        self.define_global("gangway.text", bytes).read_only().aligned(1)
    }
    pub fn add_alias(&self, name: &str, target: Value) -> Value {
        Value(ffi!(LLVMAddAlias2(
            self.0,
            target.value_type().0,
            0,
            target.0,
            c_string(name).as_ptr()
        )))
    }
    pub fn add_constructor(&self, function: Function, priority: i32) {
        ffi!(gw_add_constructor(self.0, function.0.0, priority, false));
    }
    pub fn add_destructor(&self, function: Function, priority: i32) {
        ffi!(gw_add_constructor(self.0, function.0.0, priority, true));
    }
    /// Keeps a global through optimisation and the linker's garbage collection.
    pub fn retain(&self, global: Value) {
        ffi!(gw_retain(self.0, global.0));
    }
}

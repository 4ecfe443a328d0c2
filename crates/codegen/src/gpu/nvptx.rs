//! Retargets kernels that were built in the host's module, and makes their PTX and cubins.

pub use super::libm::in_libdevice;

use super::primitives::SHARED_SPACE;
use super::{approximate, libm};
use crate::Options;
use crate::records::closure;
use gangway_llvm::{AtomicOp, Builder, Function, Linkage, Module, Opcode, PtxTarget, Type, Value};
use std::collections::HashSet;
use std::process::Command;

/// The oldest cards that the default PTX runs on.
pub const OLDEST: u32 = gangway_abi::cuda::OLDEST_CAPABILITY;
/// The first with an atomic addition of doubles.
const DOUBLE_ATOMICS: u32 = 60;

pub struct Image {
    pub capability: u32,
    pub is_cubin: bool,
    pub bytes: Vec<u8>,
}

/// The PTX among images, for `-gpu=keep`.
pub fn kept(images: &[Image]) -> Vec<(u32, String)> {
    let text =
        |image: &Image| String::from_utf8_lossy(&image.bytes).trim_end_matches('\0').to_owned();
    images.iter().filter(|image| !image.is_cubin).map(|it| (it.capability, text(it))).collect()
}

/// The oldest PTX version that has both the capability and the synchronising shuffles.
fn ptx_version(capability: u32) -> u32 {
    match capability {
        ..=75 => 63,
        76..=80 => 70,
        81..=86 => 71,
        87 => 74,
        88..=90 => 78,
        91..=101 => 86,
        120 => 87,
        _ => 88,
    }
}

pub fn read_library(path: &std::path::Path) -> Result<Module, String> {
    let bytes =
        std::fs::read(path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
    Module::parse_lazily(&bytes)
}

/// `vprintf` takes the arguments in one buffer, each at its natural alignment.
fn call_vprintf(b: &Builder, arguments: &[Value]) -> Value {
    let mut end = 0u64;
    let mut place = |argument: &Value| {
        let offset = end.next_multiple_of(argument.ty().size());
        end = offset + argument.ty().size();
        offset
    };
    let offsets: Vec<_> = arguments[1..].iter().map(&mut place).collect();
    let buffer = b.local(Type::bytes(end.max(1))).aligned(8);
    for (argument, offset) in arguments[1..].iter().zip(offsets) {
        b.store(*argument, b.field(buffer, offset as usize));
    }
    b.call_named("vprintf", Type::i32(), &[arguments[0], buffer])
}

/// Replaces what only the host has, and says what the host took for granted.
fn adapt(module: &Module, function: Function) {
    for key in ["target-cpu", "target-features", "tune-cpu", "frame-pointer", "probe-stack"] {
        function.remove_property(key);
    }
    function.remove_attributes(&["ssp", "sspstrong", "sspreq", "uwtable"]);
    function.add_attributes(&["nounwind"]);
    for instruction in function.instructions() {
        let b = Builder::before(module, instruction);
        let is_library = instruction
            .callee()
            .is_some_and(|callee| callee.is_declaration() && !callee.is_intrinsic());
        match instruction.callee_name().as_str() {
            "printf" => instruction.replace_and_erase(call_vprintf(&b, &instruction.arguments())),
            "__assert_fail" => {
                b.call_named(
                    "__assertfail",
                    Type::void(),
                    &[instruction.arguments(), vec![Value::i64(1)]].concat(),
                );
                instruction.erase();
            }
            _ if is_library && instruction.never_returns() => {
                b.intrinsic("llvm.trap", &[], &[]);
                instruction.erase();
            }
            _ if instruction.is(Opcode::LLVMFence) => {
                b.intrinsic("llvm.nvvm.membar.gl", &[], &[]);
                instruction.erase();
            }
            // An OpenACC atomic orders nothing, and involves no other device.
            _ if instruction.is_atomic() => {
                // Before sm_70 a load or a store has no scope, and LLVM cannot drop one.
                instruction.make_relaxed(if instruction.is_load() || instruction.is_store() {
                    ""
                } else {
                    "device"
                });
            }
            _ => {}
        }
    }
}

/// A module of the kernels alone, with the device library and still the host's target.
fn separate(host: &Module, kernels: &[Function], options: &Options) -> Result<Module, String> {
    let module = host.copy_defining(&closure(kernels.iter().map(|kernel| **kernel), |_| true));
    module.drop_inline_assembly();
    if !options.line_info {
        module.strip_debug_info();
    }
    module
        .globals()
        .into_iter()
        .filter(|global| global.name().starts_with("llvm."))
        .for_each(Value::delete_global);
    for kernel in kernels {
        let copy = module.function(&kernel.name()).expect("the kernel was copied");
        copy.set_linkage(Linkage::External);
        // With the host's library in view, this turns `pow(x, 2)` and its like into arithmetic.
        copy.run_passes("sroa,early-cse,instcombine<no-verify-fixpoint>");
    }
    module.run_passes("globaldce,strip-dead-prototypes");
    module.link_needed(read_library(&options.device_library)?)?;
    Ok(module)
}

/// libdevice asks whether its square roots must be exact, and LLVM would always say no.
fn choose_square_roots(module: &Module, options: &Options) {
    for question in module.function("__nvvm_reflect").iter().flat_map(|reflect| reflect.users()) {
        if question.operand(0).as_text().is_some_and(|text| text == "__CUDA_PREC_SQRT") {
            question.replace_and_erase(Value::i32((!options.fast_math).into()));
        }
    }
}

/// The PTX of a module whose kernels are marked. Only the `exported` names stay visible.
fn compile(
    module: Module,
    exported: &HashSet<String>,
    capability: u32,
    options: &Options,
) -> Result<String, String> {
    let target = PtxTarget::new(capability, ptx_version(capability));
    target.adopt(&module);
    let is_exported = |value: Value| exported.contains(&value.name());
    for function in module.functions().into_iter().filter(|function| !function.is_declaration()) {
        if options.fast_math {
            function.set_property("denormal-fp-math-f32", "preserve-sign,preserve-sign");
        }
        if function.is_ptx_kernel() {
            options
                .most_registers
                .into_iter()
                .for_each(|most| function.set_property("nvvm.maxnreg", &most.to_string()));
        }
    }
    let mut pipeline = "nvvm-reflect,default<O3>";
    // Optimising can make new calls of intrinsics, so look again.
    let mut is_first = true;
    while libm::redirect(&module) || is_first {
        let is_needed = module
            .functions()
            .iter()
            .any(|it| it.is_declaration() && it.name().starts_with("__nv_"));
        if is_needed {
            let libdevice = read_library(&options.libdevice)?;
            target.adopt(&libdevice);
            module.link_needed(libdevice)?;
            choose_square_roots(&module, options);
        }
        let definitions = module.functions().into_iter().map(|it| *it).chain(module.globals());
        for (number, value) in
            definitions.filter(|it| !it.is_declaration() && !is_exported(*it)).enumerate()
        {
            value.set_linkage(Linkage::Internal);
            value.set_section("");
            if !value.name().starts_with("__nv_") {
                value.set_name(&format!(
                    "{}_{number}",
                    value.name().replace(|c: char| !c.is_ascii_alphanumeric(), "_")
                ));
            }
        }
        target.run_passes(&module, pipeline);
        (pipeline, is_first) = ("nvvm-reflect,always-inline,globaldce", false);
    }
    if options.fast_math {
        module
            .functions()
            .into_iter()
            .filter(|it| !it.is_declaration())
            .for_each(|it| approximate::divisions(&module, it));
    }
    super::prefetch::lower(&module);
    crate::pipeline::checkpoint("device", &module);
    let is_unshared =
        |global: &Value| global.is_read_only() || global.ty() == Type::pointer_in(SHARED_SPACE);
    let is_separable = !options.line_info && module.globals().iter().all(is_unshared);
    // LLVM marks PTX that has lines as a debug build, which `ptxas` then does not optimise.
    let text = super::narrow::stores(&target.emit(&module)?.replacen(", debug\n", "\n", 1));
    Ok(if is_separable { format!("{}{text}", gangway_abi::SEPARABLE_PTX) } else { text })
}

pub fn assemble(ptx: &str, capability: u32, options: &Options) -> Result<Vec<u8>, String> {
    let run = || {
        let folder = tempfile::tempdir()?;
        std::fs::write(folder.path().join("kernels.ptx"), ptx)?;
        let mut ptxas = Command::new(std::path::absolute(&options.ptxas)?);
        ptxas.current_dir(folder.path()).arg(format!("-arch=sm_{capability}")).args([
            "kernels.ptx",
            "-o",
            "kernels.cubin",
        ]);
        let output = ptxas
            .args(options.line_info.then_some("-lineinfo"))
            .args((!options.fma).then_some("--fmad=false"))
            .output()?;
        if !output.status.success() {
            return Err(std::io::Error::other(String::from_utf8_lossy(&output.stderr)));
        }
        std::fs::read(folder.path().join("kernels.cubin"))
    };
    run().map_err(|error| format!("ptxas failed for sm_{capability}: {error}"))
}

/// PTX for the oldest card asked for and for any that gains from newer instructions, then a cubin
/// for each card asked for.
pub fn images(
    host: &Module,
    kernels: &[Function],
    options: &Options,
) -> Result<Vec<Image>, String> {
    let module = separate(host, kernels, options)?;
    let exported: HashSet<_> = kernels.iter().map(|kernel| kernel.name()).collect();
    for function in module.functions().into_iter().filter(|function| !function.is_declaration()) {
        adapt(&module, function);
        if exported.contains(&function.name()) {
            function.set_ptx_kernel();
        }
    }
    let oldest = options.capabilities.iter().copied().min().unwrap_or(OLDEST);
    with_cubins(&texts(&module, &exported, oldest, options)?, options)
}

/// PTX for a capability, and for a later one if that has the module's atomics.
pub fn texts(
    module: &Module,
    exported: &HashSet<String>,
    capability: u32,
    options: &Options,
) -> Result<Vec<(u32, String)>, String> {
    let adds_doubles = |at: Value| {
        at.is(Opcode::LLVMAtomicRMW)
            && at.ty() == Type::f64()
            && at.atomic_operation() == AtomicOp::LLVMAtomicRMWBinOpFAdd
    };
    let mut levels = vec![capability];
    if levels[0] < DOUBLE_ATOMICS
        && module.functions().into_iter().flat_map(Function::instructions).any(adds_doubles)
    {
        levels.push(DOUBLE_ATOMICS);
    }
    let everything: Vec<_> =
        module.functions().into_iter().map(|it| *it).chain(module.globals()).collect();
    let mut texts = Vec::new();
    for capability in levels {
        texts.push((
            capability,
            compile(module.copy_defining(&everything), exported, capability, options)?,
        ));
    }
    Ok(texts)
}

/// The texts, which are in order of capability, and a cubin for each card asked for.
pub fn with_cubins(texts: &[(u32, String)], options: &Options) -> Result<Vec<Image>, String> {
    let ptx = |(capability, text): &(u32, String)| Image {
        capability: *capability,
        is_cubin: false,
        bytes: [text.as_bytes(), b"\0"].concat(),
    };
    let mut images: Vec<_> = texts.iter().map(ptx).collect();
    for capability in options.capabilities.iter().copied() {
        let (_, text) = texts
            .iter()
            .rfind(|(level, _)| *level <= capability)
            .expect("the first is for the oldest");
        images.push(Image {
            capability,
            is_cubin: true,
            bytes: assemble(text, capability, options)?,
        });
    }
    Ok(images)
}

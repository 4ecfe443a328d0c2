//! CUDA sources. Clang compiles each for the host and for NVPTX, and this joins the two.
//!
//! ```text
//! device bitcode ─ device::normalise ─┬─ PTX and cubins ──────────────────────┬─ records ─┐
//!                                     └─ cpu: a thread's form, a block's form ┘           │
//! host bitcode ─ host::take_symbols ──────────────────────────────────────────── one module
//! ```
//!
//! Relocatable device code is carried in the object instead, and [`link`] takes it from there.

mod cpu;
pub(crate) mod device;
mod host;
mod records;

use crate::gpu::nvptx::{self, Image};
use crate::pipeline::{checkpoint, has_errors, or_report};
use crate::plan::facts;
use crate::{Compiled, Options, carried};
use device::Program;
use gangway_abi::DeviceKind;
use gangway_abi::carried::Record;
use gangway_abi::cuda::{LINKED, SECTION, USUAL_CAPABILITY};
use gangway_directives::diagnostic::Diagnostic;
use gangway_llvm::{Linkage, Module, Type, Value};

/// A source's unoptimised bitcode.
pub struct Source {
    pub host: Vec<u8>,
    /// For each compute capability, the oldest first.
    pub device: Vec<(u32, Vec<u8>)>,
    /// `-rdc=true`.
    pub is_relocatable: bool,
}

/// `None` means that `diagnostics` got an error.
pub fn compile(
    source: &Source,
    options: &Options,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Compiled> {
    let module = or_report(Module::parse(&source.host), diagnostics)?;
    let symbols = host::take_symbols(&module);
    facts::copies::locate(&module);
    if !options.debug_info {
        module.strip_debug_info();
    }
    let mut devices = Vec::new();
    for (capability, bitcode) in &source.device {
        let device = or_report(Module::parse(bitcode), diagnostics)?;
        device::normalise(&device, &symbols);
        devices.push((*capability, device));
    }
    let mut ptx = Vec::new();
    if source.is_relocatable {
        let (_, device) = devices.first()?;
        device::definitions(device).into_iter().for_each(|it| carried::note_options(it, options));
        carried::carry(&module, Record { incomplete: true, bitcode: &device.bitcode() }, SECTION);
        let code = module.add_global(LINKED, Type::int(8), 0);
        code.set_optional();
        code.hide();
        host::register(&module, code, &symbols);
    } else if !symbols.is_empty() {
        let (code, images) = generate(devices, false, options, diagnostics)?;
        let declared = module.add_global(LINKED, Type::int(8), 0);
        declared.set_linkage(Linkage::External);
        host::register(&module, declared, &symbols);
        or_report(module.link(code), diagnostics)?;
        module.global(LINKED)?.set_linkage(Linkage::Internal);
        ptx = nvptx::kept(&images);
    }
    module.run_passes("globaldce,strip-dead-prototypes");
    checkpoint("host", &module);
    Some(Compiled { bitcode: module.bitcode(), ptx })
}

/// Makes one program of the relocatable device code of every object in a link.
pub fn link(
    carried: &[&[u8]],
    options: &Options,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Compiled> {
    let device = or_report(carried::join(carried), diagnostics)?;
    let compiled_with = |function| carried::options_of(function, options);
    let options =
        &device.functions().into_iter().find_map(compiled_with).unwrap_or(options.clone());
    let capability = options.capabilities.first().copied().unwrap_or(nvptx::OLDEST);
    let (module, images) = generate(vec![(capability, device)], true, options, diagnostics)?;
    // The object that `-dlink` made may be in the link too.
    let code = module.global(LINKED)?;
    code.set_linkage(Linkage::Weak);
    code.hide();
    checkpoint("host", &module);
    Some(Compiled { bitcode: module.bitcode(), ptx: nvptx::kept(&images) })
}

/// A module for the host that defines [`LINKED`], and the images in it.
fn generate(
    devices: Vec<(u32, Module)>,
    is_whole: bool,
    options: &Options,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<(Module, Vec<Image>)> {
    let programs: Vec<_> = devices.iter().map(|(_, device)| Program::of(device)).collect();
    for ((_, device), program) in devices.iter().zip(&programs) {
        device::check(device, program, is_whole, diagnostics);
    }
    if has_errors(diagnostics) {
        return None;
    }
    let mut images = Vec::new();
    if options.devices.contains(&DeviceKind::Nvidia) {
        images = gpu_images(&devices, &programs, options, diagnostics)?;
    }
    // The code that a card of the CPU's capability would be given, or else the oldest.
    let own = devices.iter().rposition(|(level, _)| *level <= USUAL_CAPABILITY).unwrap_or(0);
    let ((_, module), program) = devices.into_iter().zip(programs).nth(own)?;
    let facts = facts::cuda::describe(&module);
    let forms = cpu::retarget(&module, &program, options, diagnostics)?;
    records::define(&module, &program, &forms, &facts, options, &images);
    module.run_passes("globaldce,strip-dead-prototypes");
    if !options.debug_info {
        module.strip_debug_info();
    }
    Some((module, images))
}

fn gpu_images(
    devices: &[(u32, Module)],
    programs: &[Program],
    options: &Options,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Vec<Image>> {
    let mut texts: Vec<(u32, String)> = Vec::new();
    for ((capability, device), program) in devices.iter().zip(programs) {
        let functions = device.functions().into_iter().map(|it| *it);
        let copy = device.copy_defining(&functions.chain(device.globals()).collect::<Vec<Value>>());
        device::adapt_to_gpu(&copy, options);
        texts.retain(|(level, _)| level < capability);
        let more = nvptx::texts(&copy, &program.names(), *capability, options);
        texts.extend(or_report(more, diagnostics)?);
    }
    // Inline PTX is the one thing that the assembler may refuse, and now is the time to say so.
    let assembly = devices.iter().find_map(|(_, device)| device::first_assembly(device));
    let mut assembled = Ok(());
    // With no card named, the oldest are done without if they lack an instruction.
    while let Some((level, text)) =
        texts.first().filter(|_| assembly.is_some() && options.capabilities.is_empty())
    {
        assembled = nvptx::assemble(text, *level, options).map(drop);
        if assembled.is_ok() {
            break;
        }
        texts.remove(0);
    }
    let images = assembled.and_then(|()| nvptx::with_cubins(&texts, options));
    let refusal = |message: String| {
        let error = Diagnostic::error(&assembly.clone().unwrap_or_default(), message.trim_end());
        let hint = "if inline PTX here or further on needs a later card, name it with -arch=sm_XY";
        diagnostics.push(if assembly.is_some() { error.with_hint(hint) } else { error });
    };
    images.map_err(refusal).ok()
}

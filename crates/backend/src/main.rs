//! `gangway-backend JOB`: the steps of a compilation that need LLVM. The compilers start it only for
//! a file with directives, because loading LLVM takes longer than compiling a small file.

mod fortran;
mod report;

use gangway_abi::{DeviceKind, carried};
use gangway_codegen::{Compiled, Options, cuda};
use gangway_directives::diagnostic::Diagnostic;
use gangway_driver::Language;
use gangway_driver::job::{self, Job, Task};
use gangway_frontend::c_family;
use std::path::Path;
use std::process::{Command, ExitCode};
use std::{fs, io};

/// Analyses recurse over expressions and call chains, whose depth the user's code decides.
const STACK_BYTES: usize = 256 << 20;

fn main() -> ExitCode {
    let Some(path) = std::env::args_os().nth(1) else {
        eprintln!("usage: gangway-backend JOB (the compilers run this program)");
        return ExitCode::FAILURE;
    };
    let worker =
        std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || run(Path::new(&path)));
    match worker.map(|worker| worker.join()) {
        Ok(Ok(Ok(true))) => ExitCode::SUCCESS,
        Ok(Ok(Ok(false))) => ExitCode::from(job::REJECTED),
        Ok(Ok(Err(error))) | Err(error) => {
            eprintln!("gangway: error: {error}");
            ExitCode::from(job::REJECTED)
        }
        // The panic has been printed; the driver adds the reproducer.
        Ok(Err(_)) => ExitCode::FAILURE,
    }
}

/// Whether the job's output was made.
fn run(path: &Path) -> io::Result<bool> {
    let job: Job = serde_json::from_slice(&read(path)?)?;
    let mut diagnostics = Vec::new();
    let compiled = match &job.task {
        Task::Compile { language, clang, flags, preprocessed, host_openmp, is_cuda } => {
            let mut clang = Command::new(clang);
            clang.args(flags);
            let input_type = match language {
                _ if *is_cuda => "cuda-cpp-output",
                Language::Cxx => "c++-cpp-output",
                _ => "cpp-output",
            };
            clang.args(["-x", input_type]);
            compile(&job, *language, clang, preprocessed, *host_openmp, &mut diagnostics)?
        }
        Task::CompileFortran {
            flang,
            flags,
            preprocessed,
            module_folders,
            offloads_concurrent,
            ignores_openacc,
        } => {
            let mut flang = Command::new(flang);
            flang.args(flags);
            let settings = gangway_frontend::fortran::Options {
                module_folders: module_folders.clone(),
                offloads_concurrent: *offloads_concurrent,
                ignores_openacc: *ignores_openacc,
            };
            fortran::compile(flang, preprocessed, &settings, &options(&job), &mut diagnostics)?
        }
        Task::Complete { section } => gangway_codegen::complete(
            &carried_in(&read(section)?)?,
            &options(&job),
            &mut diagnostics,
        ),
        Task::Cuda { host, device, is_relocatable } => {
            let device = device.iter().map(|(capability, path)| Ok((*capability, read(path)?)));
            let device = device.collect::<io::Result<_>>()?;
            let source =
                cuda::Source { host: read(host)?, device, is_relocatable: *is_relocatable };
            cuda::compile(&source, &options(&job), &mut diagnostics)
        }
        Task::LinkCuda { section } => {
            cuda::link(&carried_in(&read(section)?)?, &options(&job), &mut diagnostics)
        }
    };
    let has_errors = report::print(diagnostics, job.reporting);
    let Some(compiled) = compiled.filter(|_| !has_errors) else { return Ok(false) };
    if let Some(stem) = &job.ptx_stem {
        for (capability, text) in &compiled.ptx {
            let mut path = stem.clone();
            path.push(format!(".sm_{capability}.ptx"));
            write(Path::new(&path), text.as_bytes())?;
        }
    }
    write(&job.output, &compiled.bitcode)?;
    Ok(true)
}

fn compile(
    job: &Job,
    language: Language,
    mut clang: Command,
    preprocessed: &Path,
    host_openmp: bool,
    diagnostics: &mut Vec<Diagnostic>,
) -> io::Result<Option<Compiled>> {
    let text = read(preprocessed)?;
    let Some(rewritten) =
        c_family::rewrite(&text, language.in_c_family(), host_openmp, diagnostics)
    else {
        return Ok(None);
    };
    let source = preprocessed.with_extension("rewritten.i");
    let bitcode = preprocessed.with_extension("bc");
    write(&source, &rewritten.text)?;
    clang.args(c_family::bitcode_flags(language.in_c_family()));
    clang.args(["-fno-lto", "-c", "-emit-llvm"]).arg(&source).arg("-o").arg(&bitcode);
    if !clang.status()?.success() {
        return Ok(None);
    }
    Ok(gangway_codegen::compile(&read(&bitcode)?, &rewritten.unit, &options(job), diagnostics))
}

fn carried_in(section: &[u8]) -> io::Result<Vec<&[u8]>> {
    let records =
        carried::read(section).ok_or_else(|| io::Error::other("the carried section is damaged"))?;
    Ok(records.iter().map(|record| record.bitcode).collect())
}

fn options(job: &Job) -> Options {
    let device_named = |name: &String| DeviceKind::ALL.into_iter().find(|kind| kind.name() == name);
    Options {
        devices: job.devices.iter().filter_map(device_named).collect(),
        capabilities: job.options.capabilities.clone(),
        fast_math: job.options.fast_math,
        fma: job.options.fma,
        line_info: job.options.line_info,
        most_registers: job.options.most_registers,
        debug_info: job.options.debug_info,
        device_debug: job.options.device_debug,
        for_debugger: job.options.for_debugger,
        check: job.options.check,
        libdevice: job.libdevice.clone(),
        ptxas: job.ptxas.clone(),
        device_library: job.device_library.clone(),
    }
}

fn read(path: &Path) -> io::Result<Vec<u8>> {
    fs::read(path)
        .map_err(|cause| io::Error::other(format!("cannot read '{}': {cause}", path.display())))
}

fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    fs::write(path, bytes)
        .map_err(|cause| io::Error::other(format!("cannot write '{}': {cause}", path.display())))
}

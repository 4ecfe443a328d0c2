//! Runs a checkout of the OpenACC Validation and Verification suite that the user supplies. A file
//! passes when it builds and exits 0.

use crate::bundle::{self, Contents};
use crate::files;
use crate::process::{Finished, capture, check, in_parallel, limited};
use crate::stage::{self, Profile, Toolchain};
use anyhow::{Result, ensure};
use gangway_driver::installation;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use std::process::Command;

const SECONDS_TO_BUILD: u32 = 120;
const SECONDS_TO_RUN: u32 = 60;
/// The programs share one copy of the runtime, which keeps a bundle small.
const SHARED_RUNTIME: &str = "libgangway_shared.so";

#[derive(clap::Args)]
pub struct Options {
    /// The checkout of OpenACCV-V
    path: PathBuf,
    #[command(flatten)]
    selection: Selection,
    /// Write the built programs and a runner to this folder instead of running them
    #[arg(long, value_name = "DIR")]
    bundle: Option<PathBuf>,
    /// Use the unoptimised build of the compiler
    #[arg(long)]
    dev: bool,
}

#[derive(clap::Parser)]
pub struct Selection {
    /// Only the files whose names hold one of these texts
    #[arg(long, value_delimiter = ',')]
    only: Vec<String>,
    /// The device to run on [default: emulator; in a bundle, nvidia]
    #[arg(long, value_parser = crate::DEVICES)]
    device: Option<String>,
}

impl Selection {
    fn includes(&self, file: &str) -> bool {
        self.only.is_empty() || self.only.iter().any(|text| file.contains(text))
    }
}

#[derive(Serialize, Deserialize)]
pub struct Built {
    file: String,
    /// Why there is no program.
    failure: Option<String>,
}

pub fn conformance(options: &Options) -> Result<bool> {
    let Options { selection, .. } = options;
    let mut sources = files::entries(&options.path.join("Tests"))?;
    sources.retain(|path| {
        files::has_extension(path, &["c", "cpp", "F90"])
            && selection.includes(&files::name_of(path))
    });
    ensure!(!sources.is_empty(), "no such file is in {}/Tests", options.path.display());
    let toolchain = stage::build(if options.dev { Profile::Dev } else { Profile::Release })?;
    let (folder, default_device) = match &options.bundle {
        Some(folder) => (bundle::prepare(folder)?, "nvidia"),
        None => (files::fresh_work_folder("conformance")?, "emulator"),
    };
    let device = selection.device.as_deref().unwrap_or(default_device);

    let mut link = Command::new(toolchain.commands().join("gwcc"));
    link.args(["-shared", "-s", &format!("-Wl,-soname,{SHARED_RUNTIME}"), "-Wl,--whole-archive"]);
    link.arg(toolchain.support_file(installation::RUNTIME)).arg("-Wl,--no-whole-archive");
    check(link.arg("-o").arg(folder.join(SHARED_RUNTIME)))?;
    eprintln!("Building {} files for {device} in {}", sources.len(), folder.display());
    let built = in_parallel(&sources, |source| build(&toolchain, source, &folder, device));
    let built = built.into_iter().collect::<Result<Vec<_>>>()?;
    if options.bundle.is_some() {
        return bundle::seal(&folder, &Contents::Conformance(built)).map(|()| true);
    }
    run_built(&folder, &built, selection, device)
}

fn program_of(folder: &Path, file: &str) -> PathBuf {
    folder.join(file.replace('.', "-"))
}

fn build(toolchain: &Toolchain, source: &Path, folder: &Path, device: &str) -> Result<Built> {
    let file = files::name_of(source);
    let mut command = limited(SECONDS_TO_BUILD, toolchain.compiler_for(&[source]));
    command.current_dir(source.parent().unwrap_or(source));
    // Some files switch to the host.
    command.args([
        "-O2",
        "-acc",
        &format!("--device={device},host"),
        "-DSEED=1",
        "-w",
        "-s",
        &file,
    ]);
    if files::has_extension(source, &stage::FORTRAN) {
        let modules = program_of(folder, &file).with_extension("modules");
        std::fs::create_dir_all(&modules)?;
        command.arg("-J").arg(modules);
    }
    command
        .arg(folder.join(SHARED_RUNTIME))
        .args(["-Wl,-rpath,$ORIGIN", "-o"])
        .arg(program_of(folder, &file));
    let failure =
        first_message(&capture(&mut command)?).map(|message| format!("does not build: {message}"));
    Ok(Built { file, failure })
}

/// Lists the files that fail. Some always do, so that is not an error.
pub fn run_built(
    folder: &Path,
    built: &[Built],
    selection: &Selection,
    default_device: &str,
) -> Result<bool> {
    let device = selection.device.as_deref().unwrap_or(default_device);
    let built: Vec<_> = built.iter().filter(|built| selection.includes(&built.file)).collect();
    let failures = in_parallel(&built, |Built { file, failure }| {
        if failure.is_some() {
            return Ok(failure.clone());
        }
        let mut command = limited(SECONDS_TO_RUN, program_of(folder, file));
        Ok(first_message(&capture(command.current_dir(folder).env("GANGWAY_DEVICE", device))?))
    });
    let results: Vec<_> =
        built.iter().zip(failures.into_iter().collect::<Result<Vec<_>>>()?).collect();
    for (built, failure) in &results {
        if let Some(failure) = failure {
            println!("{}: {failure}", built.file);
        }
    }
    for (language, extension) in [("C", ".c"), ("C++", ".cpp"), ("Fortran", ".F90")] {
        let files = || results.iter().filter(|(built, _)| built.file.ends_with(extension));
        let passed = files().filter(|(_, failure)| failure.is_none()).count();
        if files().next().is_some() {
            println!("{language}: {passed} of {} files pass on {device}", files().count());
        }
    }
    Ok(true)
}

/// `None` for a success.
fn first_message(finished: &Finished) -> Option<String> {
    let lines = || finished.stderr.lines().filter(|line| !line.trim().is_empty());
    let is_cause = |line: &&str| {
        ["error", "undefined reference", "panicked"].iter().any(|word| line.contains(word))
    };
    (!finished.status.success()).then(|| match lines().find(is_cause).or_else(|| lines().next()) {
        Some(line) if !finished.timed_out() => line.trim().to_owned(),
        _ => finished.ending(),
    })
}

//! Builds everything, and lays it out in `TARGET/gangway` as it is installed.

use crate::files::{self, checkout};
use crate::process::{check, in_parallel, run};
use crate::setup::{Purpose, setup};
use anyhow::{Result, ensure};
use gangway_driver::installation::{self, Installation, llvm_tools};
use std::path::{Path, PathBuf};
use std::process::Command;

const COMMANDS: [&str; 4] = ["gwcc", "gwcxx", "gwfc", "gangway"];

/// The extensions of Fortran sources.
pub const FORTRAN: [&str; 3] = ["f90", "F90", "f"];

const DEVICE_LIBRARY_FLAGS: &str = "-O2 -ffreestanding -fno-math-errno -fno-stack-protector \
    -fno-vectorize -fno-slp-vectorize -Wall -Wextra -Werror";

/// The beginnings of the names that programs may see of the runtime.
const RUNTIME_INTERFACE: [&str; 6] = ["__gangway_", "acc_", "omp_", "__kmpc_", "cuda", "__cuda"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Profile {
    /// Quicker to build, and with debug assertions.
    Dev,
    Release,
}

/// A staged toolchain.
#[derive(Clone)]
pub struct Toolchain {
    pub prefix: PathBuf,
}

impl Toolchain {
    pub fn commands(&self) -> PathBuf {
        self.prefix.join("bin")
    }

    pub fn support_file(&self, name: &str) -> PathBuf {
        Installation::at(&self.prefix).file(name)
    }

    /// The compiler that can link all of `sources`.
    pub fn compiler_for(&self, sources: &[impl AsRef<Path>]) -> PathBuf {
        let any =
            |extensions| sources.iter().any(|it| files::has_extension(it.as_ref(), extensions));
        self.commands().join(match (any(&FORTRAN), any(&["cpp", "cu"])) {
            (true, _) => "gwfc",
            (false, true) => "gwcxx",
            (false, false) => "gwcc",
        })
    }

    pub fn install(&self, prefix: &Path) -> Result<()> {
        files::copy(&self.commands(), &prefix.join("bin"))?;
        files::mirror(&self.prefix.join(installation::SUPPORT), &prefix.join(installation::SUPPORT))
    }
}

pub fn cargo() -> Command {
    let mut command = Command::new("cargo");
    // Tells the `gangway` crate not to carry the support files inside, as `cargo install` needs.
    command.current_dir(checkout()).env("GANGWAY_STAGED", "1");
    if let Some(prefix) = std::env::var_os("GANGWAY_LLVM") {
        command.env("LLVM_SYS_221_PREFIX", prefix);
    }
    command
}

pub fn build(profile: Profile) -> Result<Toolchain> {
    let nvidia = setup(Purpose::Building)?;
    let (toolchain, built) = build_support(profile, &["--package=gangway"])?;
    for command in COMMANDS {
        files::copy(&built.join(command), &toolchain.commands().join(command))?;
    }
    for name in [installation::LIBDEVICE, installation::PTXAS] {
        files::copy(&nvidia.join(name), &toolchain.support_file(name))?;
    }
    Ok(toolchain)
}

/// Stages the support files that come from the checkout, and builds `packages` along with them.
/// Also returns the folder of Cargo's executables.
pub fn build_support(profile: Profile, packages: &[&str]) -> Result<(Toolchain, PathBuf)> {
    let target = files::target()?;
    let toolchain = Toolchain { prefix: target.join("gangway") };
    let (name, folder) = match profile {
        Profile::Dev => ("dev", "debug"),
        Profile::Release => ("release", "release"),
    };
    run(cargo().args(["build", "--profile", name, "--package=gangway-backend"]).args(packages))?;
    run(cargo().args(["build", "--profile", "runtime", "--package=gangway-runtime"]))?;

    let built = target.join(folder);
    for (from, name) in [
        (built.clone(), installation::BACKEND),
        (checkout().join("crates/gangway"), installation::CMAKE_TOOLCHAIN),
    ] {
        files::copy(&from.join(name), &toolchain.support_file(name))?;
    }
    files::mirror(&checkout().join("include"), &toolchain.support_file(installation::INCLUDE))?;
    seal_runtime(
        &target.join("runtime").join(installation::RUNTIME),
        &toolchain.support_file(installation::RUNTIME),
    )?;
    build_device_library(&toolchain.support_file(installation::DEVICE_LIBRARY))?;
    build_fortran_modules(&toolchain.support_file(installation::MODULES))?;
    Ok((toolchain, built))
}

/// Reduces Cargo's archive to one object that shows only the runtime's interface. Rust's own `sqrt`,
/// `fmod` and `__muldc3` would otherwise replace the C library's in every program, and its standard
/// library would clash with that of a user's Rust code.
fn seal_runtime(archive: &Path, sealed: &Path) -> Result<()> {
    if files::is_up_to_date(sealed, &[archive.to_owned()]) {
        return Ok(());
    }
    let scratch = tempfile::tempdir()?;
    let (object, result) = (scratch.path().join("runtime.o"), scratch.path().join("runtime.a"));
    let listing =
        ["--defined-only", "--extern-only", "--format=just-symbols", "--no-llvm-bc", "--quiet"];
    let symbols =
        check(Command::new(llvm_tools()?.join("llvm-nm")).args(listing).arg(archive))?.stdout;
    let interface: Vec<_> = symbols
        .lines()
        .filter(|name| RUNTIME_INTERFACE.iter().any(|start| name.starts_with(start)))
        .collect();
    ensure!(!interface.is_empty(), "{} exports nothing", archive.display());
    let for_each =
        |option: &'static str| interface.iter().map(move |name| format!("{option}={name}"));
    let options = ["--relocatable", "--gc-sections", "--force-group-allocation", "--strip-debug"];
    check(
        Command::new("ld")
            .args(options)
            .args(for_each("--undefined"))
            .arg(archive)
            .arg("-o")
            .arg(&object),
    )?;
    let options = ["--remove-section=.llvmbc", "--remove-section=.llvmcmd", "--strip-unneeded"];
    check(
        Command::new("objcopy").args(options).args(for_each("--keep-global-symbol")).arg(&object),
    )?;
    check(Command::new("ar").arg("rcsD").arg(&result).arg(&object))?;
    files::copy(&result, sealed)
}

fn build_device_library(output: &Path) -> Result<()> {
    let folder = checkout().join("device-lib");
    let mut inputs = files::entries(&folder)?;
    let sources: Vec<_> =
        inputs.iter().filter(|path| files::has_extension(path, &["c"])).cloned().collect();
    // The folder's own time shows that a file was removed.
    inputs.push(folder);
    if files::is_up_to_date(output, &inputs) {
        return Ok(());
    }
    let tools = llvm_tools()?;
    let scratch = tempfile::tempdir()?;
    let modules = in_parallel(&sources, |source| {
        let module = scratch.path().join(files::name_of(source)).with_extension("bc");
        let mut clang = Command::new(tools.join("clang-22"));
        // By its bare name, so that the checkout's place does not reach users' objects.
        clang.current_dir(checkout().join("device-lib")).arg(files::name_of(source));
        run(clang
            .args(DEVICE_LIBRARY_FLAGS.split_whitespace())
            .args(["-c", "-emit-llvm", "-o"])
            .arg(&module))?;
        Ok(module)
    });
    let modules = modules.into_iter().collect::<Result<Vec<_>>>()?;
    run(Command::new(tools.join("llvm-link")).args(modules).arg("-o").arg(output))
}

/// They hold only interfaces and constants, so they have no objects.
fn build_fortran_modules(folder: &Path) -> Result<()> {
    let include = checkout().join("include");
    if files::is_up_to_date(folder, &files::entries(&include)?) {
        return Ok(());
    }
    let scratch = tempfile::tempdir()?;
    for source in ["gangway_markers.f90", "openacc.f90"] {
        let mut flang = Command::new(installation::flang()?);
        run(flang.current_dir(scratch.path()).arg("-fsyntax-only").arg(include.join(source)))?;
    }
    files::mirror(scratch.path(), folder)
}

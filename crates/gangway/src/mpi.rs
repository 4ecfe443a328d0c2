//! The MPI that is on `PATH`. Its wrappers' flags are used with Gangway's compilers.

use crate::install::Toolchain;
use crate::project::Language;
use crate::system::{self, Folder};
use crate::{stored, text};
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};
use std::process::Command;

/// The MPI's own `mpi.mod` is in the format of the compiler that built it, so Flang gets one made
/// from `mpif.h`.
const MODULE: &str = "module mpi\n  implicit none\n  include 'mpif.h'\nend module\n";

/// Unbound, because Open MPI gives each of one or two ranks a single core and leaves the rest idle.
pub fn launcher(ranks: u32) -> Vec<String> {
    ["mpirun", "--bind-to", "none", "-n", &ranks.to_string()].map(str::to_owned).into()
}

#[derive(Default)]
pub struct Flags {
    pub compile: Vec<String>,
    pub link: Vec<String>,
}

impl Flags {
    pub fn of(toolchain: &Toolchain, language: Language) -> Result<Self> {
        let mut flags = Self::of_wrapper(language)?;
        if language == Language::Fortran {
            let folder = build_module(toolchain, &flags.compile)?;
            flags.compile.insert(0, format!("-I{}", text::of_path(&folder)?));
        }
        Ok(flags)
    }

    fn of_wrapper(language: Language) -> Result<Self> {
        let wrapper = match language {
            Language::C => "mpicc",
            Language::Cxx | Language::Cuda => "mpicxx",
            Language::Fortran => "mpifort",
        };
        let shown = system::output(Command::new(wrapper).arg("-show"))
            .context("this program uses MPI; install one, or load its module")?;
        Self::parse(&shown).with_context(|| format!("cannot read `{wrapper} -show`: {shown}"))
    }

    /// Keeps what finds headers and libraries: the rest was meant for another compiler.
    fn parse(shown: &str) -> Option<Self> {
        let mut flags = Self::default();
        let mut words = shlex::split(shown)?.into_iter();
        while let Some(word) = words.next() {
            if word == "-pthread" {
                flags.compile.push(word.clone());
                flags.link.push(word);
            } else if word == "-Xlinker" {
                flags.link.extend([word, words.next()?]);
            } else if ["-I", "-D"].iter().any(|start| word.starts_with(start)) {
                flags.compile.push(word);
            } else if ["-L", "-l", "-Wl,"].iter().any(|start| word.starts_with(start)) {
                flags.link.push(word);
            }
        }
        Some(flags)
    }
}

/// Returns the folder of an `mpi.mod` for the MPI that `flags` find.
fn build_module(toolchain: &Toolchain, flags: &[String]) -> Result<PathBuf> {
    let folders = flags.iter().filter_map(|flag| flag.strip_prefix("-I"));
    let header = folders.map(|folder| Path::new(folder).join("mpif.h"));
    let changed: Vec<_> = header.filter_map(|path| path.metadata().ok()?.modified().ok()).collect();
    let identity = format!("{flags:?} {changed:?} {MODULE}");
    let folder = Folder::Cache.path()?.join(text::unique_name("mpi", &identity));
    let _lock = system::lock(&folder)?;
    if !folder.join("mpi.mod").is_file() {
        stored::replace(&folder.join("mpi.f90"), MODULE.as_bytes(), 0o644)?;
        let mut compiler = Command::new(toolchain.command(Language::Fortran.compiler()));
        system::output(
            compiler.current_dir(&folder).args(flags).args(["-fsyntax-only", "mpi.f90"]),
        )
        .context("cannot make the module `mpi` from mpif.h")?;
    }
    Ok(folder)
}

/// `gangway mpi-env`: shell commands that put Gangway beneath the wrappers.
pub fn environment() -> Result<String> {
    let toolchain = Toolchain::ready()?;
    let mut commands = String::new();
    for (language, suffix) in
        [(Language::C, "CC"), (Language::Cxx, "CXX"), (Language::Fortran, "FC")]
    {
        // The wrappers split these at spaces, so a path will not do.
        let compiler = language.compiler();
        commands += &format!("export OMPI_{suffix}={compiler} MPICH_{suffix}={compiler}\n");
    }
    if system::find_program("mpifort").is_some() && toolchain.command("gwfc").is_file() {
        let flags = Flags::of(&toolchain, Language::Fortran)?.compile.join(" ");
        commands += &format!("export OMPI_FCFLAGS={}\n", text::quote(&flags));
    }
    Ok(commands)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn another_compilers_flags_are_left_out() {
        let shown =
            "gcc -ffat-lto-objects -I'/my mpi' -pthread -L/lib -Xlinker -rpath -Xlinker /lib -lmpi";
        let flags = Flags::parse(shown).unwrap();
        assert_eq!(flags.compile, ["-I/my mpi", "-pthread"]);
        assert_eq!(flags.link.join(" "), "-pthread -L/lib -Xlinker -rpath -Xlinker /lib -lmpi");
    }
}

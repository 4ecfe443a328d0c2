//! The MPI that is on `PATH`. Its wrappers' flags are used with Gangway's compilers.

use crate::project::Language;
use crate::system;
use anyhow::{Context, Result};
use std::process::Command;

/// Unbound, because Open MPI gives each of one or two ranks a single core and leaves the rest idle.
pub fn launcher(ranks: u32) -> Vec<String> {
    ["mpirun", "--bind-to", "none", "-n", &ranks.to_string()].map(str::to_owned).into()
}

/// `gangway mpi-env`. The wrappers split these values at spaces, so they are names and not paths.
pub const ENVIRONMENT: &str = "\
export OMPI_CC=gwcc OMPI_CXX=gwcxx OMPI_FC=gwfc
export MPICH_CC=gwcc MPICH_CXX=gwcxx MPICH_FC=gwfc
";

#[derive(Default)]
pub struct Flags {
    pub compile: Vec<String>,
    pub link: Vec<String>,
}

impl Flags {
    pub fn of(language: Language) -> Result<Self> {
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

//! Gangway's commands: the tools, and the compilers' entry. The tools start where LLVM is absent.
//!
//! ```text
//! project ─ build (Ninja) ─┬─ run here
//!                          ├─ remote: ship, run, bring back
//!                          └─ slurm: job script, submit, follow
//! ```

mod build;
mod cli;
mod devices;
mod doctor;
mod install;
mod launch;
mod mpi;
mod profile;
mod project;
mod remote;
mod slurm;
mod stored;
mod system;
mod text;

use clap::Parser;
use gangway_driver::Language;
use std::io;
use std::process::ExitCode;
use system::say;

/// Runs `gangway` on the process's arguments.
pub fn tools() -> ExitCode {
    cli::Tool::parse().perform().map_or_else(report, ExitCode::from)
}

/// Runs the compiler for `language` on the process's arguments.
pub fn compiler(language: Language) -> ExitCode {
    install::prepare_compiler().map_or_else(report, |()| gangway_driver::main(language))
}

fn report(error: anyhow::Error) -> ExitCode {
    if error.downcast_ref().map(io::Error::kind) != Some(io::ErrorKind::BrokenPipe) {
        say!("error: {error:#}");
    }
    ExitCode::FAILURE
}

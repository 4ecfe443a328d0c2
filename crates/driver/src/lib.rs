//! The compilers' command lines, compile and link steps.
//!
//! Nothing here loads LLVM, so a file with no directives costs what Clang costs. The steps that need
//! LLVM are [`job`]s for the `gangway-backend` executable.

mod command_line;
mod compile;
mod cuda;
mod error;
mod fortran;
pub mod installation;
pub mod job;
mod link;
mod scan;
mod session;

use command_line::{CommandLine, Goal};
use error::{Error, Result};
use serde::{Deserialize, Serialize};
use session::Session;
use std::io::Write;
use std::process::ExitCode;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Language {
    C,
    Cxx,
    Fortran,
}

impl Language {
    fn compiler_name(self) -> &'static str {
        match self {
            Self::C => "gwcc",
            Self::Cxx => "gwcxx",
            Self::Fortran => "gwfc",
        }
    }
}

/// Runs the compiler whose own language is `language` on the process's arguments.
pub fn main(language: Language) -> ExitCode {
    match run(language) {
        Ok(()) => ExitCode::SUCCESS,
        Err(Error::Reported) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("{}: error: {error}", language.compiler_name());
            ExitCode::FAILURE
        }
    }
}

fn run(language: Language) -> Result<()> {
    let name = language.compiler_name();
    let line = CommandLine::parse(language, std::env::args_os().skip(1))?;
    for warning in &line.warnings {
        eprintln!("{name}: warning: {warning}");
    }
    let session = Session::new(line)?;
    match session.line.goal {
        Goal::Help if language == Language::Fortran => print(include_str!("help_fortran.txt")),
        Goal::Help => print(&include_str!("help.txt").replace("{name}", name)),
        Goal::Version => {
            print(&format!("{name} (Gangway) {}\n", env!("CARGO_PKG_VERSION")))?;
            session.run(session.compiler().arg("--version"))
        }
        Goal::Query => session.run(&mut session.whole_command()?),
        Goal::Preprocessed => compile::preprocess_all(&session),
        Goal::Syntax | Goal::Assembly | Goal::Object => compile::compile_all(&session),
        Goal::DeviceLinked => link::link_device_code(&session),
        Goal::Linked => link::build(&session),
    }
}

fn print(text: &str) -> Result<()> {
    std::io::stdout().write_all(text.as_bytes()).map_err(Error::io("write to", "standard output"))
}

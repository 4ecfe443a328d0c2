//! Tools around the compilers. They start where LLVM is absent.

use gangway_driver::Language;
use std::process::ExitCode;

/// Runs the compiler for `language` on the process's arguments.
pub fn compiler(language: Language) -> ExitCode {
    gangway_driver::main(language)
}

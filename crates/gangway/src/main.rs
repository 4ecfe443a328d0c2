//! Tools around the compilers. They start where LLVM is absent.

use clap::Parser;
use gangway_driver::installation::{self, Installation};
use std::process::ExitCode;

#[derive(Parser)]
#[command(name = "gangway", version, about = "Tools around the compilers gwcc and gwcxx")]
enum Tool {
    /// Print the path of a CMake toolchain file with which find_package(OpenACC) works
    CmakeToolchain,
}

fn main() -> ExitCode {
    let Tool::CmakeToolchain = Tool::parse();
    match Installation::of_this_executable() {
        Ok(installed) => {
            println!("{}", installed.file(installation::CMAKE_TOOLCHAIN).display());
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("gangway: error: {error}");
            ExitCode::FAILURE
        }
    }
}

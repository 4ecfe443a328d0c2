//! `cargo xtask`: set-up, tests, benchmarks and installation. It runs before LLVM is there.

mod bench;
mod bundle;
mod files;
mod package;
mod process;
mod setup;
mod stage;
mod suite;

use anyhow::Result;
use clap::Parser;
use setup::Purpose;
use stage::Profile;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

const DEVICES: [&str; 4] = ["nvidia", "multicore", "host", "emulator"];

#[derive(Parser)]
#[command(name = "cargo xtask", about = "Sets up, builds, tests and installs Gangway")]
enum Task {
    /// Install what building and testing need
    Setup,
    /// Build the toolchain in TARGET/gangway
    Build {
        /// Build without optimisation, which is quicker
        #[arg(long)]
        dev: bool,
    },
    /// Build, and put the commands in PREFIX/bin
    Install {
        #[arg(long)]
        prefix: PathBuf,
    },
    /// Make an archive that works wherever it is unpacked, with LLVM, a linker and Ninja in it
    Package,
    /// Make the archive's folder of a toolchain that is built, for a test
    #[command(hide = true)]
    Pack { toolchain: PathBuf, folder: PathBuf },
    /// Stage only the support files, which `cargo install` puts inside `gangway`
    #[command(hide = true)]
    Support,
    /// Build, then compile and run the Jacobi example on the best device
    Demo,
    /// Run the linters and every test
    Test(suite::Options),
    /// Time the benchmarks beside their CUDA twins and GCC
    Bench(bench::Options),
}

fn main() -> ExitCode {
    let passed = bundle::open().and_then(|bundle| match bundle {
        Some((folder, contents)) => bundle::run(&folder, contents),
        None => perform(Task::parse()),
    });
    match passed {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("xtask: error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

/// Whether all that the task checks has passed.
fn perform(task: Task) -> Result<bool> {
    match task {
        Task::Setup => {
            setup::setup(Purpose::Testing)?;
            println!("Everything that building and testing need is installed.");
        }
        Task::Build { dev } => {
            let toolchain = stage::build(if dev { Profile::Dev } else { Profile::Release })?;
            println!("The commands are in {}", toolchain.commands().display());
        }
        Task::Install { prefix } => {
            stage::build(Profile::Release)?.install(&prefix)?;
            println!("Installed the compilers and gangway in {}", prefix.join("bin").display());
        }
        Task::Package => println!("The archive is {}", package::package()?.display()),
        Task::Pack { toolchain, folder } => {
            package::pack(&stage::Toolchain { prefix: toolchain }, folder)?
        }
        Task::Support => package::support()?,
        Task::Demo => demo()?,
        Task::Test(options) => return suite::test(&options),
        Task::Bench(options) => return bench::bench(&options),
    }
    Ok(true)
}

fn demo() -> Result<()> {
    let toolchain = stage::build(Profile::Release)?;
    let program = files::fresh_work_folder("demo")?.join("jacobi");
    let words = ["-fast", "-acc", "-Minfo", "examples/jacobi.c", "-o"];
    println!("$ gwcc {} jacobi", words.join(" "));
    let mut compiler = Command::new(toolchain.commands().join("gwcc"));
    process::run(compiler.current_dir(files::checkout()).args(words).arg(&program))?;
    println!("$ ./jacobi");
    process::run(&mut Command::new(program))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_commands_in_the_docs_are_accepted() {
        let mut pages = files::entries(&files::checkout().join("docs")).unwrap();
        pages.extend(["README.md", "benches/README.md"].map(|it| files::checkout().join(it)));
        let texts = pages.iter().filter_map(|page| std::fs::read_to_string(page).ok());
        let all = texts.collect::<String>().replace(['[', ']'], "");
        let rests = all.split("cargo xtask ").skip(1);
        let commands: Vec<_> =
            rests.filter_map(|it| it.split(['`', '#', '&', '\n']).next()).collect();
        assert!(commands.len() > 20);
        for command in commands {
            let words = ["xtask"].into_iter().chain(command.split_whitespace());
            assert!(Task::try_parse_from(words).is_ok(), "cargo xtask {command}");
        }
    }
}

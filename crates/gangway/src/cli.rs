//! The command line of `gangway`.

use crate::install::{self, Toolchain};
use crate::launch::{self, Launch};
use crate::project::{self, Language};
use crate::remote::target::{self, Target};
use crate::slurm::{self, jobs};
use crate::text::{self, Line, Name};
use crate::{build, devices, doctor, mpi, profile, remote, system};
use anyhow::Result;
use clap::CommandFactory;
use gangway_driver::installation;
use std::path::PathBuf;

#[derive(clap::Parser)]
#[command(
    name = "gangway",
    version,
    about = "Builds, checks and profiles GPU programs, and runs them here, over SSH or through Slurm",
    after_help = "Examples:
  gangway run jacobi.c
  gangway new heat --lang fortran && cd heat && gangway run
  gangway target add lab me@gpu-box && gangway run --on lab"
)]
pub enum Tool {
    /// Make a project that builds and runs
    #[command(after_help = "Example:\n  gangway new heat --lang c++")]
    New {
        /// A new or empty folder
        name: PathBuf,
        #[arg(long, value_enum, default_value = "c", ignore_case = true)]
        lang: Language,
    },
    /// Build files or the current project, and print the program's path
    #[command(after_help = "Example:\n  gangway build --debug --verbose")]
    Build(build::Options),
    /// Build and run files or the current project; exit as the program does
    #[command(after_help = "Examples:
  gangway run jacobi.c -- small
  gangway run --config large --on lab
  gangway run --ranks 4 --device emulator
  gangway run --on cluster --gpus 1 --time 10")]
    Run {
        /// Run the debug build under cuda-gdb where that is installed, or gdb
        #[arg(long)]
        gdb: bool,
        #[command(flatten)]
        options: launch::Options,
    },
    /// Build with the checker and run on the emulator; exit non-zero if it finds a mistake
    #[command(after_help = "Examples:
  gangway check jacobi.c -- small
  gangway check --config small --ranks 2")]
    Check(launch::Options),
    /// Run a program that Gangway built, then show where its time went and what to change
    #[command(after_help = "Examples:
  gangway profile -- ./jacobi small
  gangway profile --html jacobi.html --trace jacobi.trace.json -- ./jacobi
  gangway profile --html ranks.html -- mpirun -n 4 ./jacobi
  gangway run --profile --on lab")]
    Profile(profile::Options),
    /// Build, and send the program to Slurm as a batch job
    #[command(after_help = "Examples:
  gangway submit --partition gpu --gpus a100:1 --time 1:00:00 --dry-run
  gangway submit --on cluster --nodes 2 --ranks 8 --module openmpi")]
    Submit {
        /// The job's name [default: the program's]
        #[arg(long)]
        name: Option<Line>,
        /// Print the job script, and do nothing else
        #[arg(long)]
        dry_run: bool,
        #[command(flatten)]
        options: launch::Options,
    },
    /// List the jobs that `submit` has sent, with their states
    #[command(after_help = "Example:\n  gangway jobs --on cluster")]
    Jobs {
        /// Only those of this target
        #[arg(long, value_name = "TARGET")]
        on: Option<Name>,
    },
    /// Print a job's output; once it has ended, bring its results back
    #[command(after_help = "Example:\n  gangway logs --follow")]
    Logs {
        /// Slurm's number for it [default: the latest job]
        job: Option<u64>,
        /// Keep printing until the job ends, and exit as it does
        #[arg(long, short)]
        follow: bool,
        /// The job's target, if several have such a job
        #[arg(long, value_name = "TARGET")]
        on: Option<Name>,
    },
    /// Cancel a job
    #[command(after_help = "Example:\n  gangway cancel 1234")]
    Cancel {
        /// Slurm's number for it
        job: u64,
        /// The job's target, if several have such a job
        #[arg(long, value_name = "TARGET")]
        on: Option<Name>,
    },
    /// Name the other machines that programs run on
    #[command(subcommand)]
    Target(TargetTool),
    /// Show the devices of this machine
    Devices {
        #[arg(long)]
        json: bool,
    },
    /// Check the toolchain, the driver and MPI, and say how to mend each fault
    Doctor,
    /// Fetch what compiling still lacks
    Setup {
        /// For the compilers, which need no Ninja
        #[arg(long, hide = true)]
        nvidia_only: bool,
    },
    /// Print shell commands that make mpicc, mpicxx and mpifort use Gangway
    #[command(after_help = "Example:\n  eval \"$(gangway mpi-env)\" && mpicc -acc jacobi.c")]
    MpiEnv,
    /// Print the path of a CMake toolchain file with which find_package(OpenACC) works
    #[command(after_help = "Example:\n  cmake -B build --toolchain \"$(gangway cmake-toolchain)\"")]
    CmakeToolchain,
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  source <(gangway completions bash)")]
    Completions { shell: clap_complete::Shell },
}

#[derive(clap::Subcommand)]
pub enum TargetTool {
    /// Add a machine that ssh reaches
    #[command(after_help = "Examples:
  gangway target add lab me@gpu-box
  gangway target add cluster login --slurm --partition gpu --gpus 1 --capability 8.0")]
    Add {
        name: Name,
        #[command(flatten)]
        target: Box<Target>,
    },
    /// List the targets
    List,
    /// Forget a target; nothing on that machine changes
    Remove { name: Name },
}

fn run(launch: &Launch) -> Result<u8> {
    match &launch.target {
        Some((name, target)) => remote::run(launch, name, target),
        None => launch.run_here(),
    }
}

impl Tool {
    /// Returns the exit status.
    pub fn perform(self) -> Result<u8> {
        match self {
            Self::New { name, lang } => project::new::create(&name, lang)?,
            Self::Build(options) => {
                let project = project::Project::open(&options.files)?;
                let built = build::build(&project, &options, &build::Destination::default())?;
                system::print(format!("{}\n", built.program.display()))?;
            }
            Self::Run { gdb, options } => return run(&Launch::new(options, gdb)?),
            Self::Check(options) => return run(&Launch::new(options.checked(), false)?),
            Self::Profile(options) => return profile::profile(options),
            Self::Submit { name, dry_run, options } => {
                slurm::submit(&Launch::new(options, false)?, name.as_deref(), dry_run)?;
            }
            Self::Jobs { on } => return jobs::list(on.as_ref()),
            Self::Logs { job, follow, on } => return jobs::logs(job, on.as_ref(), follow),
            Self::Cancel { job, on } => jobs::cancel(job, on.as_ref())?,
            Self::Target(TargetTool::Add { name, target }) => target::add(name, *target)?,
            Self::Target(TargetTool::List) => system::print(target::list()?)?,
            Self::Target(TargetTool::Remove { name }) => target::remove(&name)?,
            Self::Devices { json } => system::print(devices::describe(json)?)?,
            Self::Doctor => return doctor::examine(),
            Self::Setup { nvidia_only } => install::setup(nvidia_only)?,
            Self::MpiEnv => system::print(mpi::ENVIRONMENT)?,
            Self::CmakeToolchain => {
                let file = Toolchain::ready()?.file(installation::CMAKE_TOOLCHAIN);
                system::print(format!("{}\n", text::of_path(&file)?))?;
            }
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "gangway", &mut script);
                system::print(script)?;
            }
        }
        Ok(0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use clap::Parser;

    fn examples(command: &clap::Command) -> String {
        let own = command.get_after_help().map(ToString::to_string).unwrap_or_default();
        own + "\n" + &command.get_subcommands().map(examples).collect::<String>()
    }

    #[test]
    fn the_examples_in_the_help_are_accepted() {
        Tool::command().debug_assert();
        let examples = examples(&Tool::command());
        let commands = examples.lines().flat_map(|line| line.split("&&")).map(str::trim);
        let ours: Vec<_> = commands.filter(|command| command.starts_with("gangway ")).collect();
        assert!(ours.len() > 10);
        for command in ours {
            assert!(Tool::try_parse_from(command.split(' ')).is_ok(), "{command}");
        }
    }
}

//! How a program is started, wherever that is. The command line's settings win over the run
//! configuration's, and those over the target's.

use crate::build::{self, Destination};
use crate::project::Project;
use crate::project::manifest::RunSettings;
use crate::remote::target::{self, Target};
use crate::slurm::Request;
use crate::text::{self, Argument, Line, Name, Variable, Word};
use crate::{mpi, profile, system};
use anyhow::{Result, ensure};
use std::io::IsTerminal;
use std::num::NonZeroU32;
use std::os::unix::process::CommandExt;
use std::process::Command;

/// Logins that start no terminal often leave out the profile that sets up Slurm and `module`.
pub fn read_profile_without(command: &str) -> String {
    format!("type {command} >/dev/null 2>&1 || . /etc/profile >&2\n")
}

#[derive(clap::Args)]
#[group(id = "launch")]
pub struct Options {
    #[command(flatten)]
    build: build::Options,
    /// Use [run.NAME] of gangway.toml
    #[arg(long, short, value_name = "NAME")]
    config: Option<String>,
    /// The machine to run on: a target, or `here`
    #[arg(long, value_name = "TARGET")]
    on: Option<Name>,
    /// How many MPI ranks, or Slurm tasks
    #[arg(long, short = 'n', visible_alias = "tasks")]
    ranks: Option<NonZeroU32>,
    /// How many threads for each rank
    #[arg(long)]
    threads: Option<NonZeroU32>,
    /// Set an environment variable for the program
    #[arg(long, short, value_name = "NAME=VALUE", value_parser = assignment)]
    env: Vec<(Variable, Argument)>,
    /// Copy this file or folder to the target, for the program to read
    #[arg(long = "input", value_name = "PATH")]
    inputs: Vec<Line>,
    /// Load this environment module on the target, or in the job
    #[arg(long = "module", value_name = "NAME")]
    modules: Vec<Word>,
    /// Profile it, into a new folder results/profile-N
    #[arg(long)]
    profile: bool,
    /// The program's arguments
    #[arg(last = true, value_name = "ARG")]
    args: Vec<Argument>,
    #[command(flatten)]
    slurm: Request,
}

fn assignment(text: &str) -> Result<(Variable, Argument), String> {
    let (name, value) = text.split_once('=').ok_or("write NAME=VALUE")?;
    Ok((name.parse()?, value.parse()?))
}

pub struct Launch {
    pub project: Project,
    pub build: build::Options,
    pub settings: RunSettings,
    pub target: Option<(Name, Target)>,
    pub gdb: bool,
    pub profile: bool,
    /// Whether a run waits for an allocation. A run configuration's `slurm` table alone does not
    /// make it so, since that also serves `submit`.
    through_slurm: bool,
}

impl Options {
    /// For `gangway check`. Only the emulator has the checker, whatever device a variable names.
    pub fn checked(mut self) -> Self {
        self.build.check = true;
        self.env.extend(assignment("GANGWAY_DEVICE=emulator"));
        self
    }
}

impl Launch {
    pub fn new(options: Options, gdb: bool) -> Result<Self> {
        let Options { mut build, config, on, ranks, threads, env, inputs, modules, .. } = options;
        let Options { profile, args, slurm, .. } = options;
        build.debug |= gdb;
        let mut project = Project::open(&build.files)?;
        project.settings.mpi |= !build.files.is_empty() && ranks.is_some();
        let mut through_slurm = slurm != Request::default();
        let (args, env) = ((!args.is_empty()).then_some(args), env.into_iter().collect());
        let mut settings = RunSettings { args, env, inputs, modules, on, ranks, threads, slurm }
            .over(project.run_settings(config.as_deref())?);
        let target = target::find(settings.on.as_ref())?;
        if let Some((_, target)) = &target {
            through_slurm |= target.slurm;
            let (modules, slurm) = (target.modules.clone(), target.request.clone());
            settings = settings.over(RunSettings { modules, slurm, ..RunSettings::default() });
        }
        let launch = Self { project, build, settings, target, gdb, profile, through_slurm };
        ensure!(!gdb || launch.ranks() == 1, "--gdb follows one process; add --ranks 1");
        Ok(launch)
    }

    fn ranks(&self) -> u32 {
        self.settings.ranks.map_or(1, NonZeroU32::get)
    }

    pub fn wants_terminal(&self) -> bool {
        self.gdb && std::io::stdin().is_terminal()
    }

    fn environment(&self) -> Vec<(String, String)> {
        let threads = self.settings.threads.iter().flat_map(|threads| {
            ["OMP_NUM_THREADS", "ACC_NUM_CORES"].map(|name| (name.to_owned(), threads.to_string()))
        });
        let named = self.settings.env.iter();
        threads.chain(named.map(|(name, value)| (name.to_string(), value.to_string()))).collect()
    }

    fn args(&self) -> impl Iterator<Item = &str> {
        self.settings.args.iter().flatten().map(|word| &**word)
    }

    /// Lines of Bash that load the modules and set the variables. `folder` is the run's own.
    pub fn prelude(&self, folder: &str) -> String {
        let mut lines = String::new();
        if !self.settings.modules.is_empty() {
            lines += &read_profile_without("module");
        }
        for module in &self.settings.modules {
            lines += &format!("module load {module} || exit\n");
        }
        for (name, value) in self.environment() {
            lines += &format!("export {name}={}\n", text::quote(&value));
        }
        if self.profile {
            lines += &format!("export {}={folder}/{}\n", profile::VARIABLE, profile::RECORDINGS);
        }
        lines
    }

    /// What starts the program's processes once Slurm has granted an allocation.
    pub fn launcher_in_job(&self) -> Vec<String> {
        if self.project.settings.mpi {
            let ranks = self.settings.ranks.or(self.settings.slurm.nodes);
            return mpi::launcher(ranks.map_or(1, NonZeroU32::get));
        }
        // Since Slurm 22.05, `srun` does not inherit this.
        let cores = self.settings.threads.map(|threads| format!("--cpus-per-task={threads}"));
        ["srun".to_owned()].into_iter().chain(cores).collect()
    }

    /// What starts the program for `gangway run`.
    fn launcher(&self) -> Result<Vec<String>> {
        let uses_mpirun = self.project.settings.mpi && !self.gdb;
        if !self.through_slurm {
            ensure!(
                self.ranks() == 1 || uses_mpirun,
                "ranks are for MPI programs; put `mpi = true` under [build] in gangway.toml"
            );
            return Ok(if uses_mpirun { mpi::launcher(self.ranks()) } else { Vec::new() });
        }
        let mut words = vec![if uses_mpirun { "salloc" } else { "srun" }.to_owned()];
        words.push(format!("--job-name={}", self.project.name));
        words.extend(Request::options(&self.settings));
        if uses_mpirun {
            words.extend(self.launcher_in_job());
        } else {
            words.push(if self.wants_terminal() { "--pty" } else { "--unbuffered" }.to_owned());
        }
        Ok(words)
    }

    /// `program` and its arguments, as part of a line of Bash.
    pub fn program_line(&self, launcher: &[String], program: &str) -> String {
        let (launcher, args) = (text::quote_all(launcher), text::quote_all(self.args()));
        format!("{launcher} {program} {args}").trim().to_owned()
    }

    /// Lines of Bash that run `program` on a target, whose copies of the sources are in `sources`.
    pub fn script(&self, program: &str, sources: &str) -> Result<String> {
        let mut program = text::quote(program);
        if self.gdb {
            let debugger = "\"$(command -v cuda-gdb || echo gdb)\"";
            program = format!("{debugger} --quiet --directory={sources} --args {program}");
        }
        let profile = if self.through_slurm { read_profile_without("srun") } else { String::new() };
        let line = self.program_line(&self.launcher()?, &program);
        Ok(format!("{profile}{}{line}\n", self.prelude("\"$PWD\"/..")))
    }

    /// Unless it is profiled, becomes the program, so that signals and the exit status are its own.
    pub fn run_here(&self) -> Result<u8> {
        let mut words = self.launcher()?;
        if !self.settings.modules.is_empty() {
            system::say!("modules are loaded on targets and in jobs; this run has the shell's own");
        }
        let program = build::build(&self.project, &self.build, &Destination::default())?.program;
        if self.gdb {
            let debugger = system::find_program("cuda-gdb").map_or("gdb", |_| "cuda-gdb");
            words.extend([debugger, "--quiet", "--args"].map(str::to_owned));
        }
        words.push(text::of_path(&program)?.to_owned());
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).args(self.args()).envs(self.environment());
        command.current_dir(&self.project.root);
        if !self.profile {
            return Err(system::cannot_run(&command)(command.exec()));
        }
        // Beside the program, which every node of an allocation can see.
        let recordings = tempfile::tempdir_in(&self.project.build_folder)?;
        let status = system::attend(command.env(profile::VARIABLE, recordings.path()))?;
        profile::report(recordings.path(), &self.project.root).map(|()| status)
    }
}

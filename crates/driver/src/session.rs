//! One run of the compiler: its scratch folder, and how it starts Clang and the back end.

use crate::Language;
use crate::command_line::{Argument, CommandLine, Goal, Input, response_file};
use crate::error::{Error, Result};
use crate::fortran;
use crate::installation::{self, Installation};
use crate::job::{self, Job, Task};
use std::cell::{Cell, OnceCell, RefCell};
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Output, Stdio};
use tempfile::TempDir;

/// OpenACC 3.3.
const OPENACC_MACRO: &str = "-D_OPENACC=202211";

/// What Clang rejects in C, and NVHPC and GCC 12 only warn of.
const ONLY_WARNINGS: [&str; 6] = [
    "-Wno-error=implicit-function-declaration",
    "-Wno-error=implicit-int",
    "-Wno-error=int-conversion",
    "-Wno-error=incompatible-pointer-types",
    "-Wno-error=incompatible-function-pointer-types",
    "-Wno-error=return-mismatch",
];

/// Longer command lines go through a response file, well before the kernel would refuse them.
const LONGEST_COMMAND: usize = 100_000;

pub struct Session {
    pub line: CommandLine,
    pub installation: Installation,
    compiler: PathBuf,
    /// Where Fortran modules are looked for before the user's folders.
    own_modules: Option<PathBuf>,
    scratch: RefCell<Option<TempDir>>,
    scratch_files: Cell<u32>,
    standard_input: OnceCell<PathBuf>,
}

impl Session {
    pub fn new(line: CommandLine) -> Result<Self> {
        let compiler = match line.language {
            Language::Fortran => installation::flang()?,
            Language::C | Language::Cxx => installation::llvm_tools()?.join("clang-22"),
        };
        let mut session = Self {
            line,
            installation: Installation::of_this_executable()?,
            compiler,
            own_modules: None,
            scratch: RefCell::default(),
            scratch_files: Cell::default(),
            standard_input: OnceCell::new(),
        };
        session.own_modules = fortran::provide_interfaces(&session)?;
        Ok(session)
    }

    /// Flang, or Clang with no flags but the one that makes it a C or a C++ compiler.
    pub fn compiler(&self) -> Command {
        let mut command = Command::new(&self.compiler);
        if self.line.language == Language::Cxx {
            command.arg("--driver-mode=g++");
        }
        command
    }

    /// Clang with Gangway's own flags, which come first so that the user's override them.
    fn compiler_with_defaults(&self) -> Command {
        let mut command = self.compiler();
        if self.line.language == Language::Fortran {
            let folders =
                [installation::MODULES, installation::INCLUDE].map(|it| self.installation.file(it));
            for folder in self.own_modules.iter().chain(&folders) {
                command.arg("-I").arg(folder);
            }
            command.arg("-Qunused-arguments").args(self.line.openacc.then_some(OPENACC_MACRO));
            return command;
        }
        let include = self.installation.file(installation::INCLUDE);
        command.arg("--start-no-unused-arguments").arg("-isystem").arg(&include);
        command.arg("-isystem").arg(include.join("cuda"));
        if !self.line.host_openmp {
            command.arg("-isystem").arg(include.join("no-openmp"));
        }
        if self.line.openacc {
            command.arg(OPENACC_MACRO);
        }
        if !self.line.reporting.warnings_are_errors {
            command.args(ONLY_WARNINGS);
        }
        // Its messages may be held back before they reach the terminal.
        if std::io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none() {
            command.arg("-fcolor-diagnostics");
        }
        command.arg("--end-no-unused-arguments");
        command
    }

    /// Clang with the user's flags, for one step of several.
    pub fn step(&self) -> Command {
        let mut command = self.compiler_with_defaults();
        command.arg("-Qunused-arguments").args(self.line.flags());
        command
    }

    /// As [`Self::step`], for the step that parses this source.
    pub fn step_for(&self, input: &Input) -> Command {
        let mut command = self.compiler_with_defaults();
        command.arg("-Qunused-arguments");
        if input.is_cuda {
            command.args(crate::cuda::flags(self, input));
        }
        // Beside CUDA sources, a C file does without the standard that is meant for them.
        let is_meant = |flag: &&OsStr| {
            input.language != Some(Language::C)
                || !self.line.inputs().any(|input| input.is_cuda)
                || !flag.to_string_lossy().contains("std=c++")
        };
        command.args(self.line.flags().filter(is_meant));
        command
    }

    /// The user's whole command, for Clang.
    pub fn whole_command(&self) -> Result<Command> {
        let mut command = self.compiler_with_defaults();
        if let Some(source) = self.line.inputs().find(|input| input.is_cuda) {
            command.args(crate::cuda::flags(self, source)).args(crate::cuda::prelude(self));
            command.args(["--cuda-host-only", "-Qunused-arguments"]);
        }
        command.args(self.goal_flag()).args(&self.line.dependency_flags);
        self.add_arguments(&mut command, &self.line.arguments)?;
        Ok(command)
    }

    /// The link of `arguments`, whose sources have been replaced by their objects.
    pub fn link_command(&self, arguments: &[Argument]) -> Result<Command> {
        let mut command = self.compiler_with_defaults();
        command.arg("-Qunused-arguments");
        self.add_arguments(&mut command, arguments)?;
        Ok(command)
    }

    fn add_arguments(&self, command: &mut Command, arguments: &[Argument]) -> Result<()> {
        for argument in arguments {
            match argument {
                Argument::Flag(word) => drop(command.arg(word)),
                Argument::Input(input) => self.add_input(command, input)?,
            }
        }
        if let Some(output) = &self.line.output {
            command.arg("-o").arg(output);
        }
        Ok(())
    }

    pub fn add_input(&self, command: &mut Command, input: &Input) -> Result<()> {
        match &input.forced_type {
            Some(name) if self.line.language == Language::Fortran => {
                command.args(["-x", name]).arg(&input.path).args(["-x", "none"])
            }
            // Clang warns of a `-x` that no input follows.
            Some(name) => command.args(["-x", name]).arg(&input.path).args([
                "-x",
                "none",
                "-Wno-unused-command-line-argument",
            ]),
            None => command.arg(&input.path),
        };
        if input.is_standard_input() {
            self.readable_path(input)?;
        }
        Ok(())
    }

    /// Where `input` can be read, more than once even if it is standard input.
    pub fn readable_path<'a>(&'a self, input: &'a Input) -> Result<&'a Path> {
        if !input.is_standard_input() {
            return Ok(&input.path);
        }
        if let Some(saved) = self.standard_input.get() {
            return Ok(saved);
        }
        let path = self.scratch_file("stdin")?;
        File::create(&path)
            .and_then(|mut file| std::io::copy(&mut std::io::stdin(), &mut file))
            .map_err(Error::io("read", "standard input"))?;
        Ok(self.standard_input.get_or_init(|| path))
    }

    pub fn goal_flag(&self) -> Option<&'static str> {
        match self.line.goal {
            Goal::Preprocessed => Some("-E"),
            Goal::Syntax => Some("-fsyntax-only"),
            Goal::Assembly => Some("-S"),
            Goal::Object => Some("-c"),
            Goal::Help | Goal::Version | Goal::Query | Goal::DeviceLinked | Goal::Linked => None,
        }
    }

    /// A new path that ends in `name`. It is removed at exit, unless `GANGWAY_KEEP` is set.
    pub fn scratch_file(&self, name: impl AsRef<OsStr>) -> Result<PathBuf> {
        let mut scratch = self.scratch.borrow_mut();
        let folder = match &mut *scratch {
            Some(folder) => folder,
            none => none.insert(new_scratch_folder()?),
        };
        let number = self.scratch_files.replace(self.scratch_files.get() + 1);
        let mut file_name = OsString::from(format!("{number}-"));
        // The back end's job is JSON, which holds only Unicode.
        file_name.push(name.as_ref().to_string_lossy().as_ref());
        Ok(folder.path().join(file_name))
    }

    /// Runs Clang, which reports its own errors.
    pub fn run(&self, command: &mut Command) -> Result<()> {
        if self.line.language == Language::Fortran && self.line.host_openmp {
            return crate::compile::report(&self.run_quietly(command)?);
        }
        let status = self.execute(command, Stdio::inherit())?.status;
        if status.success() { Ok(()) } else { Err(Error::Reported) }
    }

    /// Runs Clang and holds its messages back.
    pub fn run_quietly(&self, command: &mut Command) -> Result<Output> {
        let mut output = self.execute(command, Stdio::piped())?;
        gangway_frontend::fortran::drop_version_notice(&mut output.stderr);
        Ok(output)
    }

    fn execute(&self, command: &mut Command, messages: Stdio) -> Result<Output> {
        let mut shortened;
        let mut command = command;
        if command.get_args().map(OsStr::len).sum::<usize>() > LONGEST_COMMAND {
            let file = self.scratch_file("arguments")?;
            fs::write(&file, response_file::join(command.get_args()))
                .map_err(Error::io("write", &file))?;
            let mut word = OsString::from("@");
            word.push(file);
            shortened = Command::new(command.get_program());
            command = shortened.arg(word);
        }
        let input = match self.standard_input.get() {
            Some(saved) => File::open(saved).map_err(Error::io("read", saved))?.into(),
            None => Stdio::inherit(),
        };
        let output = command.stdin(input).stdout(Stdio::inherit()).stderr(messages).output();
        output.map_err(Error::io("run", command.get_program()))
    }

    /// Has the back end do `task`, and returns the path of its bitcode.
    pub fn run_backend(&self, task: Task, ptx_stem: PathBuf) -> Result<PathBuf> {
        let job = Job {
            task,
            options: self.line.kernels.clone(),
            devices: self.line.devices.iter().map(|device| device.name().to_owned()).collect(),
            reporting: self.line.reporting,
            libdevice: self.installation.file(installation::LIBDEVICE),
            ptxas: self.installation.file(installation::PTXAS),
            device_library: self.installation.file(installation::DEVICE_LIBRARY),
            output: self.scratch_file("kernels.bc")?,
            ptx_stem: (self.line.keep_ptx || self.line.wants_ptx).then(|| ptx_stem.into()),
        };
        let path = self.scratch_file("job.json")?;
        serde_json::to_vec(&job)
            .map_err(std::io::Error::other)
            .and_then(|text| fs::write(&path, text))
            .map_err(Error::io("write", &path))?;
        let backend = self.installation.file(installation::BACKEND);
        let status =
            Command::new(&backend).arg(&path).status().map_err(Error::io("run", &backend))?;
        match status.code() {
            Some(0) => Ok(job.output),
            Some(code) if code == i32::from(job::REJECTED) => Err(Error::Reported),
            _ => Err(self.crash("the back end", status)),
        }
    }

    /// Keeps the scratch folder as a reproducer.
    pub fn crash(&self, step: &str, status: ExitStatus) -> Error {
        let reproducer = self.scratch.take().map(TempDir::keep).unwrap_or_default();
        Error::Crash { how: format!("{step} ended with {status}"), reproducer }
    }
}

fn new_scratch_folder() -> Result<TempDir> {
    let kept = std::env::var_os("GANGWAY_KEEP").filter(|folder| !folder.is_empty());
    let parent = kept.clone().map_or_else(std::env::temp_dir, PathBuf::from);
    fs::create_dir_all(&parent)
        .and_then(|()| {
            tempfile::Builder::new()
                .prefix("gangway-")
                .disable_cleanup(kept.is_some())
                .tempdir_in(&parent)
        })
        .map_err(Error::io("make a folder in", &parent))
}

/// A failed command leaves no output, not even an older one. Devices such as `/dev/null` stay.
pub fn remove_output(path: &Path) {
    if path != Path::new("-") && path.symlink_metadata().is_ok_and(|metadata| metadata.is_file()) {
        // The error that brought us here is the one worth reporting.
        let _ = fs::remove_file(path);
    }
}

//! From a source to an object:
//!
//! ```text
//! clang -E ─ gangway-backend (rewrite ─ clang ─ kernels) ─ clang -x ir
//! ```
//!
//! A source with no directives takes one run of Clang instead.

use crate::Language;
use crate::command_line::{Goal, Input};
use crate::error::{Error, Result};
use crate::job::Task;
use crate::scan::{self, Signs};
use crate::session::{Session, remove_output};
use crate::{cuda, fortran};
use gangway_frontend::c_family;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

/// Whether sources may need more than Clang or Flang alone.
pub fn needs_steps(session: &Session) -> bool {
    session.line.offloads() || fortran::has_shifts(session)
}

/// `-c`, `-S` and `-fsyntax-only`. An error in one source does not stop the others.
pub fn compile_all(session: &Session) -> Result<()> {
    let line = &session.line;
    if !needs_steps(session) || line.inputs().all(|input| input.language.is_none()) {
        return session.run(&mut session.whole_command()?);
    }
    let extension = match (line.goal, line.has_flag("-emit-llvm")) {
        _ if line.wants_ptx => "ptx",
        (Goal::Assembly, true) => "ll",
        (Goal::Assembly, false) => "s",
        (_, true) => "bc",
        (_, false) => "o",
    };
    each(line.inputs().filter(|input| input.is_compiled()), |input| {
        let output = line.output.clone().unwrap_or_else(|| input.named_with(extension));
        let source = Source { session, input, output: &output, target: &output };
        source.compile().inspect_err(|_| {
            if line.goal != Goal::Syntax {
                remove_output(&output);
            }
        })
    })
    .map(drop)
}

/// `-E`. Its output can be compiled later, so macros in directives have to be expanded now.
pub fn preprocess_all(session: &Session) -> Result<()> {
    let mut command = session.whole_command()?;
    if session.line.language == Language::Fortran {
        return session.run(command.args(session.line.openacc.then_some("-fopenacc")));
    }
    for input in session.line.inputs().filter(|input| session.line.openacc && !input.is_cuda) {
        let Some(language) = input.language else { continue };
        let text = session.scratch_file(input.named_with("i"))?;
        let mut probe = session.step();
        session.add_input(&mut probe, input)?;
        session.run_quietly(probe.args(["-E", "-o"]).arg(&text))?;
        if fs::read(&text).is_ok_and(|text| scan::has_directives(&text)) {
            command.args(c_family::preprocess_flags(language.in_c_family()));
            break;
        }
    }
    session.run(&mut command)
}

/// Does `work` for every input, going on past errors that have been reported.
pub fn each<I, T>(
    inputs: impl Iterator<Item = I>,
    mut work: impl FnMut(I) -> Result<T>,
) -> Result<Vec<T>> {
    let mut results = Ok(Vec::new());
    for input in inputs {
        match (work(input), &mut results) {
            (Ok(result), Ok(results)) => results.push(result),
            (Ok(_), Err(_)) => {}
            (Err(Error::Reported), _) => results = Err(Error::Reported),
            (Err(error), _) => return Err(error),
        }
    }
    results
}

/// Runs `command`, which compiles `input` as if it had no directives, unless it seems to have some.
/// `None` means that it may have: whatever the command made is then to be replaced.
pub fn try_without_directives(
    session: &Session,
    input: &Input,
    mut command: Command,
) -> Result<Option<Output>> {
    if input.language == Some(Language::Fortran) || input.is_cuda {
        return Ok(None);
    }
    // Clang would run a `target` region on the host, and `omp.h` itself is full of signs.
    if session.line.host_openmp || session.line.kernels.check {
        return Ok(None);
    }
    // A file that cannot be read is Clang's to report.
    let mut signs = Signs::default();
    signs.search(&fs::read(session.readable_path(input)?).unwrap_or_default());
    for flag in session.line.flags().map(OsStr::as_bytes) {
        // Files that flags include are missing from Clang's graph.
        if [&b"-include"[..], b"--include", b"-imacros"].iter().any(|start| flag.starts_with(start))
        {
            return Ok(None);
        }
        if !flag.starts_with(b"-I") && !flag.starts_with(b"-L") && flag.contains(&b'=') {
            signs.search(flag);
        }
    }
    if signs.suggest_directives() {
        return Ok(None);
    }
    let graph = session.scratch_file("headers.dot")?;
    command.args(["-Xclang", "-dependency-dot", "-Xclang"]).arg(&graph);
    // Saves optimising a file whose header turns out to have a directive.
    command.arg("-Werror=source-uses-openacc");
    let attempt = session.run_quietly(&mut command)?;
    let Ok(graph) = fs::read(&graph) else { return Ok(None) };
    signs.search_headers(&graph);
    Ok((!signs.suggest_directives()).then_some(attempt))
}

/// Passes on the messages and the result of a run whose messages were held back.
pub fn report(attempt: &Output) -> Result<()> {
    // With standard error closed, the exit status still tells.
    let _ = std::io::stderr().write_all(&attempt.stderr);
    if attempt.status.success() { Ok(()) } else { Err(Error::Reported) }
}

/// The last step, which also optimises the CPU's kernels.
pub fn optimise(session: &Session, bitcode: &Path, flags: &[&str], output: &Path) -> Result<()> {
    let level = session.line.optimisation();
    let mut command = session.step();
    command.arg(if level.is_some_and(|level| level == "-O3") { "-O3" } else { "-O2" });
    // The link step has to find the carried section, which a bitcode object would hide.
    command.args(flags).args(["-fno-lto", "-x", "ir"]).arg(bitcode).arg("-o").arg(output);
    let attempt = session.run_quietly(&mut command)?;
    let is_ours = attempt.status.code() != Some(1)
        || memchr::memmem::find(&attempt.stderr, b"LLVM IR").is_some();
    report(&attempt)
        .map_err(|error| if is_ours { session.crash("Clang", attempt.status) } else { error })
}

pub struct Source<'a> {
    pub session: &'a Session,
    pub input: &'a Input,
    pub output: &'a Path,
    /// The file that the user sees made from it, which dependency rules name.
    pub target: &'a Path,
}

impl Source<'_> {
    pub fn compile(&self) -> Result<()> {
        let Some(language) = self.input.language else {
            return self.session.run(&mut self.plain_command()?);
        };
        if language == Language::Fortran {
            return match fortran::task(self.session, self.input)? {
                Some(task) => self.with_kernels(task),
                None => self.session.run(&mut self.plain_command()?),
            };
        }
        if self.input.is_cuda {
            return self.compile_cuda();
        }
        // What has gone to standard output cannot be replaced.
        if self.output != Path::new("-")
            && let Some(attempt) =
                try_without_directives(self.session, self.input, self.plain_command()?)?
        {
            return report(&attempt);
        }
        match self.directives_task()? {
            Some(task) => self.with_kernels(task),
            None => self.session.run(&mut self.plain_command()?),
        }
    }

    /// `None` if the C or C++ source has nothing for the back end, which it takes preprocessing to tell.
    pub fn directives_task(&self) -> Result<Option<Task>> {
        let line = &self.session.line;
        let wanted = self.input.language.filter(|_| line.has_directives() || line.kernels.check);
        let Some(language) = wanted else { return Ok(None) };
        let (preprocessed, messages) = self.preprocess(language)?;
        let text = fs::read(&preprocessed).map_err(Error::io("read", &preprocessed))?;
        let has_openacc = scan::has_directives(&text);
        let offloads =
            (line.openacc && has_openacc) || (line.host_openmp && c_family::has_offload(&text));
        // The checker follows the host's accesses in every file.
        if !offloads && !line.kernels.check {
            return Ok(None);
        }
        if has_openacc && !line.openacc {
            fs::write(&preprocessed, scan::without_directives(&text))
                .map_err(Error::io("write", &preprocessed))?;
        }
        report(&messages)?;
        let mut step = self.session.step_for(self.input);
        if self.input.is_cuda {
            step.args(cuda::host_flags(self.session)?);
        }
        Ok(Some(Task::Compile {
            language,
            clang: step.get_program().to_owned(),
            flags: step.get_args().map(OsStr::to_owned).collect(),
            preprocessed,
            host_openmp: line.host_openmp,
            is_cuda: self.input.is_cuda,
        }))
    }

    pub fn ptx_stem(&self) -> PathBuf {
        self.target.with_file_name(self.input.named_with(""))
    }

    fn with_kernels(&self, task: Task) -> Result<()> {
        let bitcode = self.session.run_backend(task, self.ptx_stem())?;
        match self.session.line.goal {
            Goal::Syntax => Ok(()),
            _ => optimise(self.session, &bitcode, &[self.goal_flag()], self.output),
        }
    }

    pub fn goal_flag(&self) -> &'static str {
        self.session.goal_flag().unwrap_or("-c")
    }

    fn plain_command(&self) -> Result<Command> {
        let mut command = self.session.step_for(self.input);
        self.session.add_input(&mut command, self.input)?;
        command.args(self.dependency_flags()).args([self.goal_flag(), "-o"]).arg(self.output);
        Ok(command)
    }

    /// Returns the text's path, and the warnings, which a plain run would repeat.
    fn preprocess(&self, language: Language) -> Result<(PathBuf, Output)> {
        let path = self.session.scratch_file(self.input.named_with("i"))?;
        let mut input = self.input.clone();
        if input.preprocessed {
            // Another tool's output may still hold comments and `_Pragma`.
            input.forced_type = Some(if language == Language::C { "c" } else { "c++" }.to_owned());
        }
        let mut command = self.session.step_for(&input);
        if input.is_cuda {
            command.args(cuda::prelude(self.session)).arg("--cuda-host-only");
        }
        self.session.add_input(&mut command, &input)?;
        if input.preprocessed {
            command.args(["-undef", "-w"]);
        }
        command
            .args(self.dependency_flags())
            .args(c_family::preprocess_flags(language.in_c_family()));
        let attempt = self.session.run_quietly(command.args(["-E", "-o"]).arg(&path))?;
        if !attempt.status.success() {
            report(&attempt)?;
        }
        Ok((path, attempt))
    }

    /// The user's, with the defaults spelt out: Clang would derive them from a scratch file's name.
    pub fn dependency_flags(&self) -> Vec<OsString> {
        let mut flags = self.session.line.dependency_flags.clone();
        let has = |names: &[&str]| {
            self.session
                .line
                .dependency_flags
                .iter()
                .any(|flag| names.iter().any(|name| flag == name))
        };
        if has(&["-MD", "-MMD"]) {
            if !has(&["-MF"]) {
                flags.extend(["-MF".into(), self.target.with_extension("d").into()]);
            }
            if !has(&["-MT", "-MQ"]) {
                flags.extend(["-MQ".into(), self.target.into()]);
            }
        }
        flags
    }
}

impl Language {
    pub fn in_c_family(self) -> c_family::Language {
        if self == Self::Cxx { c_family::Language::Cxx } else { c_family::Language::C }
    }
}

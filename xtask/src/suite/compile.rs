//! The half of a test that needs the toolchain.

use super::Program;
use super::expectations::{Compiling, Expectations};
use crate::files::{self, checkout};
use crate::process::{Finished, capture, check, limited};
use crate::stage::{FORTRAN, Toolchain};
use anyhow::{Result, bail, ensure};
use gangway_driver::installation::{self, llvm_tools};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const FLAGS: [&str; 7] = [
    "-O2",
    "-acc",
    "--device=nvidia,multicore,emulator,host",
    "-gpu=keep",
    "-Minfo",
    "-Wall",
    "-Wextra",
];
const SECONDS_TO_BUILD: u32 = 600;
/// A script's exit status for a test that cannot run here, as in Automake.
const SKIPPED: i32 = 77;
/// The oldest card that the default PTX serves, and a recent one.
const ASSEMBLED_FOR: [u32; 2] = [50, 90];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// A source file, or a folder of them that compile one by one.
    Sources,
    /// A folder whose `build.sh` makes `program`.
    Project,
    /// A shell script that tests the commands.
    Script,
}

pub struct Test {
    pub name: String,
    pub kind: Kind,
    path: PathBuf,
    /// Expectations that are not in its files.
    settings: &'static [&'static str],
}

impl Test {
    pub fn at(path: &Path) -> Result<Self> {
        let kind = match () {
            () if path.join("build.sh").is_file() => Kind::Project,
            () if path.is_dir() || is_source(path) => Kind::Sources,
            () if files::has_extension(path, &["sh"]) => Kind::Script,
            () => bail!("{} is no kind of test", path.display()),
        };
        let group = files::name_of(path.parent().unwrap_or(path));
        let name = format!("{group}/{}", files::name_of(&path.with_extension("")));
        Ok(Self { name, kind, path: path.to_owned(), settings: &[] })
    }

    pub fn with_settings(self, settings: &'static [&'static str]) -> Self {
        Self { settings, ..self }
    }

    fn folder(&self) -> &Path {
        if self.path.is_dir() { &self.path } else { self.path.parent().unwrap_or(&self.path) }
    }

    fn files(&self) -> Result<Vec<PathBuf>> {
        if self.path.is_dir() { files::entries(&self.path) } else { Ok(vec![self.path.clone()]) }
    }

    fn expectations(&self) -> Result<Expectations> {
        let mut expectations = Expectations::default();
        for setting in self.settings {
            expectations.set("", setting)?;
        }
        for file in self.files()?.iter().filter(|file| file.is_file()) {
            let text = String::from_utf8_lossy(&fs::read(file)?).into_owned();
            match files::name_of(file).as_str() {
                "expected.txt" => expectations.running.stdout = Some(text),
                name => expectations.read(name, &text)?,
            }
        }
        Ok(expectations)
    }
}

fn is_source(path: &Path) -> bool {
    files::has_extension(path, &["c", "cpp", "cu"]) || files::has_extension(path, &FORTRAN)
}

pub enum Outcome {
    /// With nothing left to run.
    Passed,
    Skipped(String),
    Built(Program),
}

#[derive(Clone)]
pub struct Builder {
    pub toolchain: Toolchain,
    /// Each test gets a folder of its name in this one.
    pub work: PathBuf,
    pub devices: Vec<String>,
}

impl Builder {
    pub fn build(&self, test: &Test) -> Result<Outcome> {
        let work = self.work.join(&test.name);
        fs::create_dir_all(&work)?;
        let Expectations { compiling, running } = test.expectations()?;
        let steps = match test.kind {
            Kind::Script => return self.run_script(&test.path, &work),
            Kind::Project => {
                files::copy(&test.path, &work)?;
                vec![capture(&mut self.shell(&work.join("build.sh"), &work)?)?]
            }
            Kind::Sources => self.compile(test, &compiling, &work)?,
        };
        compiling.check(&steps.iter().map(|step| step.stderr.as_str()).collect::<String>())?;
        let failure = steps.iter().find(|step| !step.status.success());
        if !compiling.errors.is_empty() {
            ensure!(
                failure.is_some_and(|step| step.status.code() == Some(1)),
                "the compiler did not exit with 1"
            );
            ensure!(!work.join("program").exists(), "the compiler left an output file");
            return Ok(Outcome::Passed);
        }
        if let Some(step) = failure {
            bail!("the build failed: {}", step.transcript());
        }
        let assembled = self.assemble_ptx(&work)?;
        ensure!(
            assembled > 0 || compiling.no_kernels,
            "no PTX was made; is `//~ no-kernels` missing?"
        );
        Ok(Outcome::Built(Program { name: test.name.clone(), expected: running }))
    }

    fn compile(&self, test: &Test, expected: &Compiling, work: &Path) -> Result<Vec<Finished>> {
        let sources: Vec<_> = test.files()?.into_iter().filter(|file| is_source(file)).collect();
        let mut flags = expected.flags.clone();
        for package in &expected.packages {
            let listing =
                check(Command::new("pkg-config").args(["--cflags", "--libs", package]))?.stdout;
            flags.extend(listing.split_whitespace().map(str::to_owned));
        }
        // From the test's folder, so that messages name its files as the expectations do.
        let run = |compiler: PathBuf, words: &[OsString], output: &Path| {
            let mut command = limited(SECONDS_TO_BUILD, &compiler);
            if compiler.ends_with("gwfc") {
                command.arg("-J").arg(work);
            }
            command
                .current_dir(test.folder())
                .args(FLAGS)
                .arg("-I")
                .arg(checkout().join("tests/support"));
            capture(command.args(words).args(&flags).arg("-o").arg(output))
        };
        let (linker, program) = (self.toolchain.compiler_for(&sources), work.join("program"));
        if let [source] = &sources[..] {
            return Ok(vec![run(linker, &[files::name_of(source).into()], &program)?]);
        }
        let (mut steps, mut objects) = (Vec::new(), Vec::new());
        for source in &sources {
            let name = files::name_of(source);
            let object = work.join(&name).with_extension("o");
            steps.push(run(
                self.toolchain.compiler_for(&[source]),
                &["-c".into(), name.into()],
                &object,
            )?);
            objects.push(object.into());
        }
        if steps.iter().all(|step| step.status.success()) {
            steps.push(run(linker, &objects, &program)?);
        }
        Ok(steps)
    }

    /// Assembles the PTX that `-gpu=keep` left under `folder`, and returns how many files there were.
    fn assemble_ptx(&self, folder: &Path) -> Result<usize> {
        let mut count = 0;
        for path in files::entries(folder)? {
            if path.is_dir() {
                count += self.assemble_ptx(&path)?;
            }
            let name = files::name_of(&path);
            let Some((_, capability)) =
                name.strip_suffix(".ptx").and_then(|stem| stem.rsplit_once(".sm_"))
            else {
                continue;
            };
            let own: u32 = capability.parse()?;
            let mut cards = ASSEMBLED_FOR.map(|card| card.max(own)).to_vec();
            cards.dedup();
            for card in cards {
                let mut ptxas = Command::new(self.toolchain.support_file(installation::PTXAS));
                check(ptxas.arg(format!("-arch=sm_{card}")).arg(&path).args(["-o", "/dev/null"]))?;
            }
            count += 1;
        }
        Ok(count)
    }

    fn run_script(&self, script: &Path, work: &Path) -> Result<Outcome> {
        let finished = capture(&mut self.shell(script, work)?)?;
        match finished.status.code() {
            Some(0) => Ok(Outcome::Passed),
            Some(SKIPPED) => {
                Ok(Outcome::Skipped(finished.stdout.lines().last().unwrap_or_default().to_owned()))
            }
            _ => bail!("{}", finished.transcript()),
        }
    }

    fn shell(&self, script: &Path, work: &Path) -> Result<Command> {
        let inherited = std::env::var_os("PATH").unwrap_or_default();
        let path = [self.toolchain.commands()].into_iter().chain(std::env::split_paths(&inherited));
        let support = checkout().join("tests/support");
        let builds_gangway = script.parent().is_some_and(|group| group.ends_with("tests/install"));
        let mut command = limited(SECONDS_TO_BUILD * if builds_gangway { 6 } else { 1 }, "bash");
        command
            .arg(script)
            .current_dir(work)
            .env("BASH_ENV", support.join("script.sh"))
            .env("PATH", std::env::join_paths(path)?)
            .env("CPATH", &support)
            .env("SUPPORT", &support)
            .env("CLANG", llvm_tools()?.join("clang-22"))
            .env("FLAGS", FLAGS.join(" "));
        Ok(command)
    }
}

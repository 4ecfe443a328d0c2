//! `cargo xtask test`. `docs/testing.md` describes the kinds of test.

mod checks;
mod compile;
mod expectations;
mod nests;
mod program;
mod shapes;

pub use program::Program;

use crate::bundle::{self, Contents};
use crate::files::{self, checkout};
use crate::setup::{self, Purpose};
use crate::stage::{self, Profile};
use anyhow::{Result, ensure};
use compile::{Builder, Kind, Outcome, Test};
use libtest_mimic::{Arguments, Completion, Trial};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

const WITHOUT_A_GPU: [&str; 2] = ["multicore", "emulator"];

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    selection: Selection,
    /// Run the programs on a real GPU: the same as --device nvidia
    #[arg(long, conflicts_with = "device")]
    gpu: bool,
    /// Write the built programs and a runner to this folder instead of running them
    #[arg(long, value_name = "DIR")]
    bundle: Option<PathBuf>,
    /// Leave out the linters and the unit tests, as a filter also does
    #[arg(long)]
    programs: bool,
    /// Test the optimised build of the compiler
    #[arg(long)]
    release: bool,
    /// The first seed of the generated loop nests
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// How many files of loop nests to generate
    #[arg(long, default_value_t = 8)]
    nest_files: u64,
}

#[derive(clap::Parser)]
pub struct Selection {
    /// Run only the tests whose names hold this text
    filter: Option<String>,
    /// The devices to run on [default: multicore,emulator; in a bundle, nvidia]
    #[arg(long, value_delimiter = ',', value_parser = crate::DEVICES)]
    device: Vec<String>,
}

impl Selection {
    fn devices_or(&self, default: &[&str]) -> Vec<String> {
        if self.device.is_empty() {
            default.iter().map(|&name| name.to_owned()).collect()
        } else {
            self.device.clone()
        }
    }

    fn includes(&self, name: &str) -> bool {
        self.filter.as_ref().is_none_or(|filter| name.contains(filter))
    }
}

#[derive(Default)]
struct Tally {
    passed: u64,
    failed: u64,
    skipped: u64,
}

impl Tally {
    fn run(&mut self, trials: Vec<Trial>) {
        let conclusion = libtest_mimic::run(&Arguments::default(), trials);
        self.passed += conclusion.num_passed;
        self.failed += conclusion.num_failed;
        self.skipped += conclusion.num_ignored;
    }

    /// Prints the closing line, and returns whether nothing failed.
    fn close(self) -> bool {
        println!("{} passed, {} failed, {} skipped", self.passed, self.failed, self.skipped);
        self.failed == 0
    }
}

pub fn test(options: &Options) -> Result<bool> {
    let Options { selection, .. } = options;
    setup::setup(Purpose::Testing)?;
    let toolchain = stage::build(if options.release { Profile::Release } else { Profile::Dev })?;
    let mut tally = Tally::default();
    if !options.programs && !options.gpu && options.bundle.is_none() && selection.filter.is_none() {
        checks::run(&mut tally)?;
    }

    let bundle = options.bundle.as_deref().map(bundle::prepare).transpose()?;
    let work = files::fresh_work_folder("tests")?;
    let mut tests = discover(options, &work)?;
    tests.retain(|test| selection.includes(&test.name));
    if bundle.is_some() {
        tests.retain(|test| test.kind != Kind::Script);
    }
    ensure!(!tests.is_empty(), "no test has such a name");
    let devices = selection.devices_or(if options.gpu { &["nvidia"] } else { &WITHOUT_A_GPU });
    let builder = Builder { toolchain, work, devices };
    let bundled = Arc::new(Mutex::new(Vec::new()));
    let trial = |test: Test| {
        let (builder, bundle, bundled) = (builder.clone(), bundle.clone(), bundled.clone());
        trial(test.name.clone(), move || {
            let program = match builder.build(&test)? {
                Outcome::Passed => return Ok(Completion::Completed),
                Outcome::Skipped(why) => return Ok(Completion::ignored_with(why)),
                Outcome::Built(program) => program,
            };
            let Some(bundle) = bundle else { return program.run(&builder.work, &builder.devices) };
            program.copy(&builder.work, &bundle)?;
            bundled.lock().expect("pushing does not panic").push(program);
            Ok(Completion::Completed)
        })
    };
    tally.run(tests.into_iter().map(trial).collect());
    if let Some(bundle) = &bundle {
        let mut programs = std::mem::take(&mut *bundled.lock().expect("pushing does not panic"));
        programs.sort_by(|a, b| a.name.cmp(&b.name));
        bundle::seal(bundle, &Contents::Tests(programs))?;
    }
    Ok(tally.close())
}

pub fn run_bundle(folder: &Path, programs: Vec<Program>, selection: &Selection) -> bool {
    let trial = |program: Program| {
        let (folder, devices) = (folder.to_owned(), selection.devices_or(&["nvidia"]));
        trial(program.name.clone(), move || program.run(&folder, &devices))
    };
    let mut tally = Tally::default();
    tally.run(
        programs
            .into_iter()
            .filter(|program| selection.includes(&program.name))
            .map(trial)
            .collect(),
    );
    tally.close()
}

fn trial(name: String, test: impl FnOnce() -> Result<Completion> + Send + 'static) -> Trial {
    Trial::ignorable_test(name, || test().map_err(|error| format!("{error:#}").into()))
}

fn discover(options: &Options, work: &Path) -> Result<Vec<Test>> {
    let mut tests = Vec::new();
    for group in files::entries(&checkout().join("tests"))? {
        if files::name_of(&group) != "support" {
            for path in files::entries(&group)? {
                tests.push(Test::at(&path)?);
            }
        }
    }
    for name in crate::bench::NAMES {
        let test = Test::at(&checkout().join("benches").join(name).with_extension("c"))?;
        tests.push(test.with_settings(&["flags: -O3 -fast -Wno-unused-parameter", "args: small"]));
    }
    for name in crate::bench::versions::FORTRAN.names {
        let mut test = Test::at(&checkout().join("benches").join(name).with_extension("f90"))?;
        test.name += "-fortran";
        tests.push(test.with_settings(&["flags: -O3 -fast", "args: small"]));
    }
    for path in files::entries(&checkout().join("examples"))? {
        if files::has_extension(&path, &["c", "cu"]) {
            tests.push(Test::at(&path)?.with_settings(&["flags: -fast", "args: small"]));
        }
    }
    let generated = work.join("generated");
    std::fs::create_dir_all(&generated)?;
    for seed in (0..options.nest_files).map(|offset| options.seed.wrapping_add(offset)) {
        // The large shapes take longer, so there are fewer.
        let shapes = (seed % 3 == 1).then(|| ("shapes", shapes::program(seed)));
        for (kind, text) in [("nests", nests::program(seed))].into_iter().chain(shapes) {
            let path = generated.join(format!("{kind}-{seed}.c"));
            std::fs::write(&path, text)?;
            tests.push(Test::at(&path)?);
        }
    }
    Ok(tests)
}

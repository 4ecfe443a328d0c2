//! `gangway profile`, and the `--profile` of runs and jobs.
//!
//! ```text
//! a recording for each process ─ merge ─ advice ─┬─ table
//!                                                └─ JSON, trace, page
//! ```

mod advice;
mod facts;
mod merge;
mod model;
mod page;
mod recording;
mod table;
mod timeline;
mod units;

pub use gangway_abi::profile::VARIABLE;

use crate::remote::shipment;
use crate::system::{self, say};
use anyhow::{Context, Result, bail, ensure};
use model::Profile;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

/// In the folder of a job, or of a run on a target.
pub const RECORDINGS: &str = "profile";

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    outputs: Outputs,
    /// Keep the recordings in this new or empty folder; all the program's machines must see it
    #[arg(long, value_name = "FOLDER")]
    keep: Option<PathBuf>,
    /// Run nothing, and report on what --keep or GANGWAY_PROFILE left in this folder
    #[arg(long, value_name = "FOLDER", conflicts_with_all = ["keep", "command"])]
    from: Option<PathBuf>,
    /// The program and its arguments, or a launcher such as mpirun with its own
    #[arg(value_name = "PROGRAM", required_unless_present = "from", trailing_var_arg = true)]
    command: Vec<OsString>,
}

#[derive(clap::Args)]
struct Outputs {
    /// Write every figure and the advice as JSON
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Write one page with the timeline, a roofline chart and the source
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Write the timeline for Perfetto
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Look in this folder too for the page's sources
    #[arg(long = "source", value_name = "FOLDER")]
    sources: Vec<PathBuf>,
}

impl Outputs {
    /// Before a run that may be long.
    fn check(&self) -> Result<()> {
        for path in [&self.json, &self.html, &self.trace].into_iter().flatten() {
            let folder = path.parent().filter(|it| !it.as_os_str().is_empty());
            let existing = if path.exists() { path } else { folder.unwrap_or(Path::new(".")) };
            ensure!(!path.is_dir(), "cannot write {}: it is a folder", path.display());
            rustix::fs::access(existing, rustix::fs::Access::WRITE_OK)
                .with_context(|| format!("cannot write {}", path.display()))?;
        }
        Ok(())
    }

    fn write(&self, profile: &Profile) -> Result<()> {
        let save = |path: &Option<PathBuf>, write: &dyn Fn(&mut dyn Write) -> io::Result<()>| {
            let Some(path) = path else { return Ok(()) };
            let written = File::create(path).map(BufWriter::new).and_then(|mut file| {
                write(&mut file)?;
                file.flush()
            });
            written.with_context(|| format!("cannot write {}", path.display()))
        };
        let folders = [&self.sources[..], &[PathBuf::from(".")]].concat();
        save(&self.json, &|out| writeln!(out, "{}", serde_json::to_string_pretty(profile)?))?;
        save(&self.html, &|out| page::write(profile, &folders, out))?;
        save(&self.trace, &|out| timeline::write_trace(profile, out))
    }
}

/// Standard output is the program's.
fn show(profile: &Profile) {
    let _ = write!(io::stderr(), "\n{}", table::of(profile));
}

/// Returns the program's exit status.
pub fn profile(Options { outputs, keep, from, command }: Options) -> Result<u8> {
    outputs.check()?;
    if let Some(folder) = from {
        let profile = Profile::read(&folder)?;
        let profile =
            profile.with_context(|| format!("{} holds no recording", folder.display()))?;
        outputs.write(&profile)?;
        return Ok(system::print(table::of(&profile)).map(|()| 0)?);
    }
    let scratch;
    let folder = match keep {
        Some(folder) => std::path::absolute(folder)?,
        None => {
            scratch = tempfile::Builder::new().prefix("gangway-profile-").tempdir()?;
            scratch.path().to_owned()
        }
    };
    ensure!(system::entries(&folder)?.is_empty(), "{} is not empty", folder.display());
    // A bare name that is not on PATH means the program here, as it does to gdb.
    let name = Path::new(&command[0]);
    let is_here = name.is_file() && system::find_program(&name.to_string_lossy()).is_none();
    let mut program = Command::new(if is_here { Path::new(".").join(name) } else { name.into() });
    let status = system::attend(program.args(&command[1..]).env(VARIABLE, &folder))?;
    let Some(profile) = Profile::read(&folder)? else {
        bail!(
            "{} left no profile: it was not built by Gangway, or has no code for a device. Build it \
             with gwcc, gwcxx or gwfc, and -acc or -mp=gpu",
            name.display()
        );
    };
    show(&profile);
    outputs.write(&profile)?;
    Ok(status)
}

/// Shows the profile of a project's run, and writes its files in a new folder of the results.
pub fn report(recordings: &Path, root: &Path) -> Result<()> {
    let Some(profile) = Profile::read(recordings)? else {
        say!("warning: the program left no profile; it did not start, or has no code for a device");
        return Ok(());
    };
    show(&profile);
    let folder = shipment::new_results(root, "profile")?;
    let [json, html, trace] =
        ["profile.json", "profile.html", "trace.json"].map(|name| Some(folder.join(name)));
    Outputs { json, html, trace, sources: vec![root.to_owned()] }.write(&profile)?;
    say!("the profile is in {}", system::shown(&folder.join("profile.html")).display());
    Ok(())
}

//! Running other programs.

use anyhow::{Context, Result, bail};
use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::{Command, ExitStatus, Stdio};

/// What `timeout` exits with when the time is up.
const TIMED_OUT: i32 = 124;

/// Runs `command` on this terminal.
pub fn run(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("cannot run {}", describe(command)))?;
    if !status.success() {
        bail!("{} ended with {status}", describe(command));
    }
    Ok(())
}

pub struct Finished {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    pub fn timed_out(&self) -> bool {
        self.status.code() == Some(TIMED_OUT)
    }

    pub fn ending(&self) -> String {
        if self.timed_out() { "ran out of time".to_owned() } else { self.status.to_string() }
    }

    pub fn transcript(&self) -> String {
        format!("{}\n--- stdout\n{}--- stderr\n{}", self.ending(), self.stdout, self.stderr)
    }
}

pub fn capture(command: &mut Command) -> Result<Finished> {
    let output = command.stdin(Stdio::null()).output();
    let output = output.with_context(|| format!("cannot run {}", describe(command)))?;
    Ok(Finished {
        status: output.status,
        stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
        stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
    })
}

/// Runs `command` quietly; its messages become the error if it fails.
pub fn check(command: &mut Command) -> Result<Finished> {
    let finished = capture(command)?;
    if !finished.status.success() {
        bail!("{}: {}", describe(command), finished.transcript());
    }
    Ok(finished)
}

pub fn succeeds(command: &mut Command) -> bool {
    check(command).is_ok()
}

/// A command that is ended, with its children, if it hangs. The caller's settings for the runtime
/// do not reach it.
pub fn limited(seconds: u32, program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new("timeout");
    command.arg("--kill-after=5").arg(seconds.to_string()).arg(program);
    for (name, _) in std::env::vars_os() {
        let prefixes = [
            "ACC_",
            "GANGWAY_DEVICE",
            "GANGWAY_NOTIFY",
            "GANGWAY_TIME",
            "GOMP_",
            "NVCOMPILER_",
            "NV_ACC_",
            "PGI_ACC_",
        ];
        if prefixes.iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
            command.env_remove(name);
        }
    }
    command
}

pub fn find_program(name: &str) -> Option<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH")?)
        .map(|folder| folder.join(name))
        .find(|path| path.is_file())
}

fn describe(command: &Command) -> String {
    let words = std::iter::once(command.get_program()).chain(command.get_args());
    format!("`{}`", words.map(OsStr::to_string_lossy).collect::<Vec<_>>().join(" "))
}

/// `work` for every item, on all cores. The results keep the items' order.
pub fn in_parallel<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let queue = std::sync::Mutex::new(items.iter().enumerate());
    let next = || queue.lock().expect("taking an item does not panic").next();
    let worker =
        || std::iter::from_fn(next).map(|(index, item)| (index, work(item))).collect::<Vec<_>>();
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let mut results: Vec<_> = std::thread::scope(|scope| {
        let workers: Vec<_> = (0..cores).map(|_| scope.spawn(worker)).collect();
        workers.into_iter().flat_map(|worker| worker.join().expect("a worker panicked")).collect()
    });
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}

//! The user's folders, other programs, and the standard streams.

use anyhow::{Context, Result, bail};
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};

/// Gangway's part of one of the XDG base directories.
#[derive(Clone, Copy)]
pub enum Folder {
    Cache,
    Config,
    Data,
    State,
}

impl Folder {
    pub fn path(self) -> Result<PathBuf> {
        let (variable, default) = match self {
            Self::Cache => ("XDG_CACHE_HOME", ".cache"),
            Self::Config => ("XDG_CONFIG_HOME", ".config"),
            Self::Data => ("XDG_DATA_HOME", ".local/share"),
            Self::State => ("XDG_STATE_HOME", ".local/state"),
        };
        let chosen =
            std::env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute());
        let base = chosen.or_else(|| Some(std::env::home_dir()?.join(default)));
        Ok(base.with_context(|| format!("set HOME or {variable}"))?.join("gangway"))
    }
}

pub fn make_folder(path: &Path) -> Result<()> {
    fs::create_dir_all(path).with_context(|| format!("cannot make {}", path.display()))
}

/// What `folder` holds, in order of name; nothing if it is not there.
pub fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let listing = match fs::read_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        listing => listing.with_context(|| format!("cannot read {}", folder.display()))?,
    };
    let mut paths = listing.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

/// Keeps other Gangway processes out of `folder` until the result is dropped.
pub fn lock(folder: &Path) -> Result<File> {
    use rustix::io::Errno;
    make_folder(folder)?;
    let path = folder.join(".lock");
    let file = File::create(&path).with_context(|| format!("cannot write {}", path.display()))?;
    match rustix::fs::flock(&file, rustix::fs::FlockOperation::LockExclusive) {
        // Some clusters' file systems have no locks.
        Ok(()) | Err(Errno::NOSYS | Errno::NOLCK | Errno::OPNOTSUPP) => Ok(file),
        Err(error) => Err(error).with_context(|| format!("cannot lock {}", path.display())),
    }
}

pub fn find_program(name: &str) -> Option<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH")?)
        .map(|folder| folder.join(name))
        .find(|path| path.is_file())
}

pub fn cannot_run(command: &Command) -> impl FnOnce(io::Error) -> anyhow::Error + use<> {
    let name = command.get_program().to_string_lossy().into_owned();
    move |error| match error.kind() {
        io::ErrorKind::NotFound if !name.contains('/') => {
            anyhow::anyhow!("{name} is not installed, or not on PATH")
        }
        _ => anyhow::anyhow!("cannot run {name}: {error}"),
    }
}

pub fn status(command: &mut Command) -> Result<ExitStatus> {
    command.status().map_err(cannot_run(command))
}

/// Runs `command` to its end, and gives its exit code. A signal that would end this process goes to
/// it instead.
pub fn attend(command: &mut Command) -> Result<u8> {
    use rustix::process::{Pid, Signal, getpgrp, kill_process};
    use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    // Under `nohup`, a handler here would undo that for the program.
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    let ignored = ignored.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok()).unwrap_or(0);
    let hangup = (ignored >> (SIGHUP - 1) & 1 == 0).then_some(SIGHUP);
    let mut signals = signal_hook::iterator::Signals::new(
        [SIGCHLD, SIGINT, SIGQUIT, SIGTERM].into_iter().chain(hangup),
    )?;
    let mut child = command.spawn().map_err(cannot_run(command))?;
    // A terminal signals its whole foreground group, and `mpirun` takes a second Ctrl-C badly.
    let is_in_foreground =
        || File::open("/dev/tty").is_ok_and(|tty| rustix::termios::tcgetpgrp(tty) == Ok(getpgrp()));
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(exit_code(status));
        }
        for signal in signals.wait().filter(|&signal| signal != SIGCHLD) {
            let was_typed = [SIGINT, SIGQUIT].contains(&signal) && is_in_foreground();
            if let Some(signal) = Signal::from_named_raw(signal).filter(|_| !was_typed) {
                let _ = kill_process(Pid::from_child(&child), signal);
            }
        }
    }
}

/// From the current folder, if it is inside that.
pub fn shown(path: &Path) -> &Path {
    std::env::current_dir().ok().and_then(|here| path.strip_prefix(here).ok()).unwrap_or(path)
}

/// What `command` prints. If it fails, its messages are the error.
pub fn output(command: &mut Command) -> Result<String> {
    let output = command.stdin(Stdio::null()).output().map_err(cannot_run(command))?;
    if !output.status.success() {
        let name = Path::new(command.get_program()).file_name().unwrap_or_default().display();
        let messages = String::from_utf8_lossy(&output.stderr);
        bail!("{name} ended with {}\n{}", output.status, messages.trim_end());
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// As a shell reports it.
pub fn exit_code(status: ExitStatus) -> u8 {
    status.code().or(status.signal().map(|signal| 128 + signal)).map_or(1, |code| code as u8)
}

/// Writes to standard output, whose reader may have gone.
pub fn print(bytes: impl AsRef<[u8]>) -> io::Result<()> {
    let mut out = io::stdout().lock();
    out.write_all(bytes.as_ref()).and_then(|()| out.flush())
}

/// A line of Gangway's own, apart from the program's output. The terminal may have been closed.
macro_rules! say {
    ($($format:tt)*) => {{
        use std::io::Write;
        let _ = writeln!(std::io::stderr(), "gangway: {}", format_args!($($format)*));
    }};
}
pub(crate) use say;

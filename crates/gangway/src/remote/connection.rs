//! One login to a target, shared by every `ssh` and `rsync` of a command, so that a password or a
//! second factor is asked for once.
//!
//! The login shell may be any shell. It is given only plain words; scripts go to Bash's input.

use super::target::Target;
use crate::system;
use crate::text::{self, Name};
use anyhow::{Context, Result, bail, ensure};
use std::io::{Seek, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use tempfile::TempDir;

/// What `ssh` exits with for its own errors.
pub const SSH_FAILED: i32 = 255;

/// Precedes a script's output, which the login's start-up files may have printed before.
const START: &str = "--- gangway ---\n";

pub struct Connection {
    pub name: Name,
    host: String,
    options: Vec<String>,
    /// Holds the socket, unless the user has a shared connection open already.
    socket_folder: Option<TempDir>,
}

impl Connection {
    pub fn open(name: &Name, target: &Target) -> Result<Self> {
        let host = target.host.as_deref().unwrap_or(name).to_owned();
        // The first value of an option is the one that counts.
        let defaults = ["ConnectTimeout=30", "ServerAliveInterval=15", "RemoteCommand=none"];
        let options = target.ssh_options.iter().map(|option| &**option).chain(defaults);
        let options = options.map(|option| format!("-o{option}")).collect();
        let mut connection = Self { name: name.clone(), host, options, socket_folder: None };
        if connection.is_alive() {
            return Ok(connection);
        }
        // A socket's path has to be short, which one in `TMPDIR` need not be.
        let folder = tempfile::Builder::new().prefix("gangway-ssh-").tempdir_in("/tmp")?;
        let socket = format!("-oControlPath={}/socket", folder.path().display());
        let sharing = [socket, "-oControlMaster=auto".into(), "-oControlPersist=120".into()];
        connection.options.splice(0..0, sharing);
        connection.socket_folder = Some(folder);
        let mut login = connection.ssh(&["-T"]);
        let status = system::status(login.arg("true").stdin(Stdio::null()).stdout(Stdio::null()))?;
        ensure!(
            status.success(),
            "cannot log in to the target {name}; it needs `ssh {}` to work",
            connection.host
        );
        Ok(connection)
    }

    /// Ready for the words of a remote command.
    pub fn ssh(&self, flags: &[&str]) -> Command {
        let mut command = Command::new("ssh");
        command.args(&self.options).args(flags).arg(&self.host);
        command
    }

    pub fn is_alive(&self) -> bool {
        system::output(&mut self.ssh(&["-O", "check"])).is_ok()
    }

    pub fn script(&self, script: &str) -> Result<Vec<u8>> {
        run_script(self.ssh(&["-T"]).arg("bash"), script).with_context(|| {
            let name = &self.name;
            if self.is_alive() {
                format!("on {name}")
            } else {
                format!("lost the connection to {name}")
            }
        })
    }

    /// Makes the target's `folder`, which is Gangway's, a copy of `staged` and what it links to.
    pub fn upload(&self, staged: &Path, folder: &str) -> Result<()> {
        let mut rsync = self.rsync();
        rsync.args(["--copy-links", "--perms", "--chmod=u+w", "--delete"]).arg(staged.join(""));
        system::output(rsync.arg(self.path(folder)))
            .map(drop)
            .with_context(|| format!("cannot copy the program to {}", self.name))
    }

    /// Copies the files of the target's `folder` that differ from those in `known`.
    pub fn download(&self, folder: &str, known: &Path, into: &Path) -> Result<()> {
        let mut rsync = self.rsync();
        rsync.arg("--links").arg("--compare-dest").arg(known).arg(self.path(folder)).arg(into);
        system::output(&mut rsync).map(drop).with_context(|| {
            format!("cannot bring the results back; they are on {} in {folder}", self.name)
        })
    }

    fn rsync(&self) -> Command {
        // In rsync's own quoting, a doubled quote stands for itself.
        let options = self.options.iter().map(|word| format!(" '{}'", word.replace('\'', "''")));
        let mut command = Command::new("rsync");
        // Sizes and times alone miss a change within the same second.
        command.args(["--recursive", "--times", "--checksum", "--compress", "--rsh"]);
        command.arg(format!("ssh -T{}", options.collect::<String>()));
        command
    }

    fn path(&self, folder: &str) -> String {
        let (user, address) = self.host.split_at(self.host.rfind('@').map_or(0, |at| at + 1));
        if address.contains(':') {
            format!("{user}[{address}]:{folder}/")
        } else {
            format!("{}:{folder}/", self.host)
        }
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        if self.socket_folder.is_some() {
            // It may have ended already, and otherwise does so when it has been idle.
            let _ = system::output(&mut self.ssh(&["-O", "exit"]));
        }
    }
}

/// Where scripts run: on a target, or here.
pub struct Machine(pub Option<Connection>);

impl Machine {
    pub fn open(target: Option<&(Name, Target)>) -> Result<Self> {
        target.map(|(name, target)| Connection::open(name, target)).transpose().map(Self)
    }

    pub fn script(&self, script: &str) -> Result<Vec<u8>> {
        match &self.0 {
            Some(connection) => connection.script(script),
            None => run_script(&mut Command::new("bash"), script),
        }
    }
}

/// Returns the script's output; if it fails, its messages are the error.
fn run_script(bash: &mut Command, script: &str) -> Result<Vec<u8>> {
    let mut input = tempfile::tempfile()?;
    // In braces, Bash reads all of it before it runs any: a cut connection leaves no half command.
    write!(input, "{{\nprintf %s {}\n{script}\n}} </dev/null\n", text::quote(START))?;
    input.rewind()?;
    let output = bash.stdin(input).output().map_err(system::cannot_run(bash))?;
    let start = output.stdout.windows(START.len()).position(|bytes| bytes == START.as_bytes());
    match (start, String::from_utf8_lossy(&output.stderr).trim()) {
        (Some(start), _) if output.status.success() => {
            Ok(output.stdout[start + START.len()..].into())
        }
        (_, "") => bail!("a command ended with {}", output.status),
        (_, messages) => bail!("{messages}"),
    }
}

/// A line of Bash that writes `contents` to `path`.
pub fn write_file(path: &str, contents: &str) -> String {
    format!("printf %s {} >{} || exit\n", text::quote(contents), text::quote(path))
}

//! `gangway run --on`: runs a program on a target as if it ran here.

pub mod connection;
mod libraries;
pub mod shipment;
pub mod target;

use crate::launch::Launch;
use crate::system::{self, say};
use crate::text::Name;
use anyhow::{Result, ensure};
use connection::{Connection, SSH_FAILED};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use std::io::{self, Read};
use std::os::unix::process::CommandExt;
use std::process::{ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use target::Target;

pub fn run(launch: &Launch, name: &Name, target: &Target) -> Result<u8> {
    // The script starts in the run's folder.
    let command = launch.script(&format!("../program/{}", launch.project.name), "../sources")?;
    let connection = Connection::open(name, target)?;
    let folder = shipment::ship(&connection, target, launch)?;
    let watch = include_str!("watch.sh");
    let script = format!("cd {folder} || exit\n{watch}cd work || exit\n{command}exit $?\n");
    connection.script(&connection::write_file(&format!("{folder}/run.sh"), &script))?;

    let status = attend(&connection, &folder, launch.wants_terminal())?;
    ensure!(
        status.code().is_some_and(|code| code != SSH_FAILED) || connection.is_alive(),
        "lost the connection to {name}. The program ends when that machine notices; what it wrote \
         stays there in {folder}/work"
    );
    shipment::bring_back(&connection, &folder, &launch.project.root, name)?;
    if launch.profile {
        shipment::bring_profile(&connection, &folder, &launch.project.root)?;
    }
    if let Err(error) = connection.script(&format!("rm -rf {folder}")) {
        say!("warning: cannot remove {folder}: {error:#}");
    }
    Ok(system::exit_code(status))
}

/// Runs the script with this process's streams, and has it stopped on Ctrl-C.
fn attend(connection: &Connection, folder: &str, wants_terminal: bool) -> Result<ExitStatus> {
    let mut ssh = connection.ssh(&[if wants_terminal { "-qt" } else { "-T" }]);
    ssh.args(["exec", "bash", &format!("{folder}/run.sh")]);
    if wants_terminal {
        return system::status(&mut ssh);
    }
    let interrupted = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM, SIGHUP] {
        // A second signal does not wait for the program; nor does one that comes after it.
        signal_hook::flag::register_conditional_default(signal, interrupted.clone())?;
        signal_hook::flag::register(signal, interrupted.clone())?;
    }
    // Out of Ctrl-C's reach, so that the program's last words arrive. It then cannot read the
    // terminal itself.
    ssh.process_group(0).stdin(Stdio::piped());
    let mut child = ssh.spawn().map_err(system::cannot_run(&ssh))?;
    if let Some(mut input) = child.stdin.take() {
        // As `dyn`, or the copy would splice, which holds the pipe shut while it waits for input.
        std::thread::spawn(move || io::copy(&mut io::stdin() as &mut dyn Read, &mut input));
    }
    let mut is_stopping = false;
    loop {
        if let Some(status) = child.try_wait()? {
            interrupted.store(true, Ordering::Relaxed);
            return Ok(status);
        }
        if !is_stopping && interrupted.load(Ordering::Relaxed) {
            is_stopping = true;
            say!("stopping the program on {}", connection.name);
            connection.script(&format!("touch {folder}/stop"))?;
        }
        std::thread::sleep(Duration::from_millis(20));
    }
}

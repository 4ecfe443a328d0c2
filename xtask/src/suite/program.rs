//! The half of a test that needs only a device, and that a bundle takes along.

use super::expectations::{Running, matches};
use crate::files;
use crate::process::{Finished, capture, limited};
use anyhow::{Context, Result, ensure};
use libtest_mimic::Completion;
use serde::{Deserialize, Serialize};
use std::path::Path;

const SECONDS_TO_RUN: u32 = 300;

#[derive(Serialize, Deserialize)]
pub struct Program {
    /// Also its folder, which holds the executable `program`.
    pub name: String,
    pub expected: Running,
}

impl Program {
    /// Runs it on each of `devices` that it is meant for.
    pub fn run(&self, work: &Path, devices: &[String]) -> Result<Completion> {
        let meant = &self.expected.devices;
        let devices: Vec<_> =
            devices.iter().filter(|device| meant.is_empty() || meant.contains(device)).collect();
        if devices.is_empty() {
            return Ok(Completion::ignored_with(format!("runs only on {}", meant.join(" and "))));
        }
        let folder = work.join(&self.name);
        for device in devices {
            let mut command = limited(SECONDS_TO_RUN, folder.join("program"));
            command
                .current_dir(&folder)
                .args(&self.expected.arguments)
                .env("GANGWAY_DEVICE", device);
            // A bundle brings the shared libraries that its programs need.
            let known = std::env::var_os("LD_LIBRARY_PATH");
            let folders = known.iter().flat_map(std::env::split_paths).chain([work.to_owned()]);
            command.env("LD_LIBRARY_PATH", std::env::join_paths(folders)?);
            let finished = capture(command.envs(self.expected.variables.iter().cloned()))?;
            self.judge(&finished).with_context(|| format!("on {device}"))?;
        }
        Ok(Completion::Completed)
    }

    fn judge(&self, finished: &Finished) -> Result<()> {
        let Running { stdout, stderr, failure, .. } = &self.expected;
        let transcript = finished.transcript();
        match failure {
            None => ensure!(finished.status.success(), "{transcript}"),
            Some(message) => {
                // Statuses from 124 up are those of a time-out or a signal.
                let is_orderly =
                    finished.status.code().is_some_and(|code| (1..124).contains(&code));
                let names_place = finished
                    .stderr
                    .split(&message.place)
                    .skip(1)
                    .any(|rest| !rest.starts_with(|next: char| next.is_ascii_digit()));
                ensure!(
                    is_orderly && names_place && matches(&finished.stderr, &message.pattern),
                    "expected an error at {} with: {}\n{transcript}",
                    message.place,
                    message.pattern
                );
            }
        }
        if let Some(stdout) = stdout {
            ensure!(
                finished.stdout == *stdout,
                "expected the output\n{stdout}but got {transcript}"
            );
        }
        for pattern in stderr {
            let found = finished.stderr.lines().any(|line| matches(line, pattern));
            ensure!(found, "no line of standard error has: {pattern}\n{transcript}");
        }
        let is_quiet = finished.stderr.is_empty() || failure.is_some() || !stderr.is_empty();
        ensure!(is_quiet, "expected nothing on standard error\n{transcript}");
        Ok(())
    }

    /// Copies the executable, and the shared libraries beside it, from one work folder to another.
    pub fn copy(&self, from: &Path, to: &Path) -> Result<()> {
        for path in files::entries(&from.join(&self.name))? {
            let name = files::name_of(&path);
            if name == "program" || files::has_extension(&path, &["so"]) {
                files::copy(&path, &to.join(&self.name).join(name))?;
            }
        }
        Ok(())
    }
}

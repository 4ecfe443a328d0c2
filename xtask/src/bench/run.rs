//! One run of one benchmark, and the figures that it gives.

use crate::process::{Finished, limited};
use anyhow::{Context, Result};
use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Instant;
use tempfile::NamedTempFile;
use wait4::Wait4;

const SECONDS_TO_RUN: u32 = 120;

/// A folder of built benchmarks, and how to run them.
pub struct Column {
    pub title: &'static str,
    pub folder: PathBuf,
    pub variable: Option<(&'static str, &'static str)>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Figures {
    /// Seconds by row. A twin may print references beside its own row.
    pub times: BTreeMap<String, f64>,
    /// A twin's rate, as a percentage of the card's limit.
    pub share: Option<f64>,
    pub peak_bytes: u64,
    /// From the start of the process to its end.
    pub wall_seconds: f64,
}

/// The error is the word that stands in place of the figures.
pub type Measurement = Result<Figures, &'static str>;

impl Figures {
    fn parse(stdout: &str) -> Self {
        let time = |line: &str| {
            let (name, seconds) = line.split_once(' ')?;
            Some((name.to_owned(), seconds.parse().ok().filter(|&seconds| seconds > 0.0)?))
        };
        let share = |line: &str| {
            line.strip_prefix("moves ")?.strip_suffix('%')?.rsplit(' ').next()?.parse().ok()
        };
        Self {
            times: stdout.lines().filter_map(time).collect(),
            share: stdout.lines().find_map(share),
            ..Self::default()
        }
    }

    /// The best times, and the most memory.
    fn merge(mut self, earlier: &Self) -> Self {
        for (row, seconds) in &mut self.times {
            *seconds = earlier.times.get(row).map_or(*seconds, |best| best.min(*seconds));
        }
        self.share = self.share.into_iter().chain(earlier.share).reduce(f64::max);
        self.peak_bytes = self.peak_bytes.max(earlier.peak_bytes);
        self.wall_seconds = self.wall_seconds.min(earlier.wall_seconds);
        self
    }
}

/// The columns take turns, so that a change in the machine's load falls on all alike.
pub fn best_of(runs: u32, columns: &[Column], name: &str, size: &str) -> Result<Vec<Measurement>> {
    let first = columns.iter().map(|column| run(column, name, size));
    let mut best = first.collect::<Result<Vec<_>>>()?;
    for _ in 1..runs {
        for (column, best) in columns.iter().zip(&mut best) {
            if let Ok(so_far) = best {
                *best = run(column, name, size)?.map(|new| new.merge(so_far));
            }
        }
    }
    Ok(best)
}

fn run(column: &Column, name: &str, size: &str) -> Result<Measurement> {
    let program = column.folder.join(name);
    if !program.exists() {
        return Ok(Err("not built"));
    }
    let (stdout, stderr) = (NamedTempFile::new()?, NamedTempFile::new()?);
    let mut command = limited(SECONDS_TO_RUN, &program);
    // The GPU's size is the one without an argument.
    command.args(Some(size).filter(|&size| size != "gpu")).envs(column.variable);
    command.stdin(Stdio::null()).stdout(stdout.reopen()?).stderr(stderr.reopen()?);
    let start = Instant::now();
    let usage = command.spawn().and_then(|mut child| child.wait4());
    let wall_seconds = start.elapsed().as_secs_f64();
    let usage = usage.with_context(|| format!("cannot run {}", program.display()))?;

    let text = |file| fs::read(file).map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    let finished = Finished { status: usage.status, stdout: text(stdout)?, stderr: text(stderr)? };
    let figures = Figures::parse(&finished.stdout);
    if finished.status.success() && figures.times.contains_key(name) {
        return Ok(Ok(Figures { peak_bytes: usage.rusage.maxrss, wall_seconds, ..figures }));
    }
    eprintln!("{name} of {}, size {size}: {}", column.title, finished.transcript());
    Ok(Err(if finished.timed_out() { "timeout" } else { "FAILED" }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_row_keeps_its_best_time() {
        let earlier = Figures::parse("a-pinned 1.0e-3\na 4.0e-3\n");
        let best = Figures::parse("warming up\na-pinned 2.0e-3\na 3.0e-3\n").merge(&earlier);
        assert_eq!(best.times, [("a".to_owned(), 3e-3), ("a-pinned".to_owned(), 1e-3)].into());
    }

    #[test]
    fn a_share_is_not_a_row() {
        let figures = Figures::parse("moves 9.4e+08 bytes at 2900 of 3352 GB/s: 86.5%\na 3e-4\n");
        assert_eq!((figures.share, figures.times.len()), (Some(86.5), 1));
    }
}

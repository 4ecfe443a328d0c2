//! `cargo xtask bench --fortran`: the benchmarks that have a Fortran version, beside their C one.

use super::run::{self, Column};
use super::table::Table;
use super::{FLAGS, Selection};
use crate::process::{check, in_parallel};
use crate::stage::Toolchain;
use anyhow::Result;
use std::path::Path;
use std::process::Command;

pub const NAMES: [&str; 5] = ["triad", "dot", "jacobi", "matmul", "stencil3d"];
/// Each language's title, which also names its folder, with its compiler and extension.
const LANGUAGES: [(&str, &str, &str); 2] = [("C", "gwcc", "c"), ("Fortran", "gwfc", "f90")];
const RUNS: u32 = 5;

pub fn build(toolchain: &Toolchain, folder: &Path, names: &[&str], flags: &[String]) -> Result<()> {
    let names = names.iter().filter(|name| NAMES.contains(name));
    let jobs: Vec<_> = names.flat_map(|name| LANGUAGES.map(|language| (name, language))).collect();
    let built = in_parallel(&jobs, |(name, (title, compiler, extension))| {
        // Each in a folder of its own, since they all write the same module file.
        let scratch = tempfile::tempdir()?;
        std::fs::create_dir_all(folder.join(title))?;
        let mut command = Command::new(toolchain.commands().join(compiler));
        command.current_dir(scratch.path()).args(FLAGS).args(flags);
        command.arg(folder.join("sources").join(name).with_extension(extension));
        check(command.arg("-o").arg(folder.join(title).join(name))).map(drop)
    });
    built.into_iter().collect()
}

pub fn is_built(folder: &Path) -> bool {
    LANGUAGES.iter().all(|(title, ..)| folder.join(title).is_dir())
}

/// Returns whether every program passed its check.
pub fn measure(
    folder: &Path,
    selection: &Selection,
    device: &'static str,
    size: &str,
) -> Result<bool> {
    let (size, runs) = (selection.size.as_deref().unwrap_or(size), selection.runs.unwrap_or(RUNS));
    let variable = Some(("GANGWAY_DEVICE", device));
    let columns =
        LANGUAGES.map(|(title, ..)| Column { title, folder: folder.join(title), variable });
    println!("\n{device}, size {size}: seconds, the best of {runs} runs\n");
    let mut table = Table::start(&LANGUAGES.map(|(title, ..)| title));
    let mut passed = true;
    for name in selection.names().into_iter().filter(|name| NAMES.contains(name)) {
        let measured = run::best_of(runs, &columns, name, size)?;
        passed &= measured.iter().all(Result::is_ok);
        table.add(name, &measured);
    }
    Ok(passed)
}

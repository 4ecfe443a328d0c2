//! A folder of built programs for a machine that has a GPU but no Rust or Clang. It holds a copy of
//! this program as `run`, which does the half of a task that is left.

use crate::files;
use crate::process::check;
use crate::{bench, suite};
use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const MANIFEST: &str = "bundle.json";

#[derive(Serialize, Deserialize)]
pub enum Contents {
    Tests(Vec<suite::Program>),
    Benchmarks,
}

/// Empties `folder` if it is an earlier bundle; anything else in it is the user's.
pub fn prepare(folder: &Path) -> Result<PathBuf> {
    if folder.join(MANIFEST).exists() {
        fs::remove_dir_all(folder)?;
    }
    fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
    ensure!(
        files::entries(folder)?.is_empty(),
        "{} is neither empty nor a bundle",
        folder.display()
    );
    // Marks the folder as ours even if the build is cut short.
    fs::write(folder.join(MANIFEST), "")?;
    Ok(folder.canonicalize()?)
}

pub fn seal(folder: &Path, contents: &Contents) -> Result<()> {
    fs::write(folder.join(MANIFEST), serde_json::to_vec(contents)?)?;
    // OpenMP programs need LLVM's host runtime, which the other machine may lack.
    let libomp = gangway_driver::installation::llvm_tools()?.join("../lib/libomp.so.5");
    fs::copy(libomp, folder.join("libomp.so.5"))?;
    check(Command::new("strip").arg("-o").arg(folder.join("run")).arg(std::env::current_exe()?))?;
    println!("Copy {} to the other machine, and start `run` in it.", folder.display());
    Ok(())
}

/// The bundle that this program is in, if any.
pub fn open() -> Result<Option<(PathBuf, Contents)>> {
    let mut folder = std::env::current_exe()?;
    folder.pop();
    let Ok(text) = fs::read(folder.join(MANIFEST)) else { return Ok(None) };
    Ok(Some((folder, serde_json::from_slice(&text).context("the bundle is incomplete")?)))
}

/// Whether all went well. The options are on the command line.
pub fn run(folder: &Path, contents: Contents) -> Result<bool> {
    use clap::Parser;
    match contents {
        Contents::Tests(programs) => Ok(suite::run_bundle(folder, programs, &Parser::parse())),
        Contents::Benchmarks => bench::measure(folder, &bench::Selection::parse()),
    }
}

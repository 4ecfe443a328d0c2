//! `cargo xtask bench --fortran` and `--openmp`: another version of the benchmarks, beside the one in
//! C with OpenACC.

use super::run::{self, Column};
use super::table::Table;
use super::{FLAGS, GROUPS, NAMES, Selection};
use crate::process::{check, in_parallel};
use crate::stage::Toolchain;
use anyhow::Result;
use std::path::Path;
use std::process::Command;

const RUNS: u32 = 5;

struct Version {
    /// It also names the programs' folder.
    title: &'static str,
    extension: &'static str,
    flags: &'static [&'static str],
}

pub struct Comparison {
    /// The benchmarks that have both versions.
    pub names: &'static [&'static str],
    versions: [Version; 2],
}

pub const FORTRAN: Comparison = Comparison {
    names: &["triad", "dot", "jacobi", "matmul", "stencil3d"],
    versions: [
        Version { title: "C", extension: "c", flags: &FLAGS },
        Version { title: "Fortran", extension: "f90", flags: &FLAGS },
    ],
};

pub const OPENMP: Comparison = Comparison {
    names: &NAMES,
    versions: [
        Version { title: "OpenACC", extension: "c", flags: &FLAGS },
        Version {
            title: "OpenMP",
            extension: "c",
            // A bundle has libomp at its top.
            flags: &["-O3", "-fast", "-mp=gpu", "-DUSE_OMP", "-Wl,-rpath,$ORIGIN/.."],
        },
    ],
};

impl Comparison {
    pub fn built_in(folder: &Path) -> Option<Self> {
        let is_built = |version: &Version| folder.join(version.title).is_dir();
        [FORTRAN, OPENMP].into_iter().find(|it| it.versions.iter().all(is_built))
    }

    pub fn build(
        &self,
        toolchain: &Toolchain,
        folder: &Path,
        names: &[&str],
        flags: &[String],
    ) -> Result<()> {
        let names = names.iter().filter(|name| self.names.contains(name));
        let jobs: Vec<_> =
            names.flat_map(|name| self.versions.iter().map(move |it| (name, it))).collect();
        let built = in_parallel(&jobs, |(name, version)| {
            // Each in a folder of its own, since those in Fortran all write the same module file.
            let scratch = tempfile::tempdir()?;
            let programs = folder.join(version.title);
            std::fs::create_dir_all(&programs)?;
            let source = folder.join("sources").join(name).with_extension(version.extension);
            let mut command = Command::new(toolchain.compiler_for(&[&source]));
            command.current_dir(scratch.path()).args(version.flags).args(flags);
            check(command.arg(source).arg("-o").arg(programs.join(name))).map(drop)
        });
        built.into_iter().collect()
    }

    /// Returns whether every program passed its check.
    pub fn measure(
        &self,
        folder: &Path,
        selection: &Selection,
        device: &'static str,
        size: &str,
    ) -> Result<bool> {
        let size = selection.size.as_deref().unwrap_or(size);
        let runs = selection.runs.unwrap_or(RUNS);
        let titles = self.versions.each_ref().map(|version| version.title);
        let variable = Some(("GANGWAY_DEVICE", device));
        let columns = titles.map(|title| Column { title, folder: folder.join(title), variable });
        let mut names = selection.names();
        names.retain(|name| self.names.contains(name));

        println!("\n{device}, size {size}: seconds, the best of {runs} runs\n");
        let mut table = Table::start(&titles);
        let mut passed = true;
        for group in GROUPS.iter().filter(|group| names.iter().any(|name| group.contains(name))) {
            for name in names.iter().filter(|name| group.contains(name)) {
                let measured = run::best_of(runs, &columns, name, size)?;
                passed &= measured.iter().all(Result::is_ok);
                table.add(name, &measured);
            }
            table.end_group();
        }
        Ok(passed)
    }
}

//! The other compilers that build the benchmarks.

use super::run::Column;
use crate::files;
use crate::process::{capture, find_program, in_parallel};
use anyhow::{Context, Result, ensure};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Another compiler's build of the benchmarks.
pub struct Peer {
    title: &'static str,
    /// The compiler, then the flags that follow the source.
    command: &'static str,
    extension: &'static str,
    variable: Option<(&'static str, &'static str)>,
}

pub const CUDA: Peer =
    Peer { title: "CUDA", command: "nvcc -O3 -arch=native", extension: "cu", variable: None };

pub const GCC_OPENACC: Peer = Peer {
    title: "GCC OpenACC",
    command: "gcc -O3 -fopenacc -no-pie -foffload=nvptx-none -foffload-options=-lm \
              -foffload-options=nvptx-none=-misa=sm_80 -lm",
    extension: "c",
    variable: Some(("ACC_DEVICE_TYPE", "nvidia")),
};

pub const GCC_OPENMP: Peer = Peer {
    title: "GCC OpenMP",
    command: "gcc -O3 -march=native -fopenmp -DUSE_OMP_HOST -lm",
    extension: "c",
    variable: Some(("OMP_PROC_BIND", "true")),
};

/// Builds all peers' programs in one pool of workers. A peer that builds none gets no column.
pub fn build(peers: &[Peer], folder: &Path, names: &[&str]) -> Vec<Column> {
    let jobs: Vec<_> =
        peers.iter().flat_map(|peer| names.iter().map(move |&name| (peer, name))).collect();
    let built = in_parallel(&jobs, |(peer, name)| peer.build(folder, name));
    let mut columns = Vec::new();
    for (peer, built) in peers.iter().zip(built.chunks(names.len())) {
        let errors: Vec<_> = built.iter().filter_map(|result| result.as_ref().err()).collect();
        if errors.len() == names.len() {
            println!("{} is left out: {}", peer.title, errors[0]);
            continue;
        }
        for error in errors {
            eprintln!("{}: {error}", peer.title);
        }
        let (title, variable) = (peer.title, peer.variable);
        columns.push(Column { title, folder: peer.programs(folder), variable });
    }
    columns
}

impl Peer {
    fn programs(&self, folder: &Path) -> PathBuf {
        folder.join(self.title.to_lowercase().replace(' ', "-"))
    }

    fn build(&self, folder: &Path, name: &str) -> Result<()> {
        let source = folder.join("sources").join(name).with_extension(self.extension);
        let program = self.programs(folder).join(name);
        if files::is_up_to_date(&program, std::slice::from_ref(&source)) {
            return Ok(());
        }
        fs::create_dir_all(self.programs(folder))?;
        let mut words = self.command.split_whitespace();
        let mut command = Command::new(find_compiler(words.next().unwrap_or_default())?);
        command.arg(&source).arg("-o").arg(program).args(words);
        if fs::read_to_string(&source)?.contains("<cublas_v2.h>") {
            command.arg("-lcublas");
        }
        let finished = capture(&mut command)?;
        let complaint = finished.stderr.lines().next().unwrap_or_default();
        ensure!(finished.status.success(), "{name}: {complaint}");
        Ok(())
    }
}

fn find_compiler(name: &str) -> Result<PathBuf> {
    let in_toolkit =
        Some(Path::new("/usr/local/cuda/bin").join(name)).filter(|path| path.is_file());
    find_program(name).or(in_toolkit).with_context(|| format!("{name} was not found"))
}

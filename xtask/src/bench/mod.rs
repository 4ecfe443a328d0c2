//! `cargo xtask bench`: the programs of `benches/` beside their CUDA twins and GCC. The method is in
//! `benches/README.md`.

mod compile_time;
mod table;

use crate::bundle::{self, Contents};
use crate::files::{self, checkout};
use crate::process::{capture, check, find_program, in_parallel, limited};
use crate::stage::{self, Profile};
use anyhow::{Result, ensure};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use table::Table;

pub const NAMES: [&str; 13] = [
    "triad",
    "dot",
    "pi",
    "jacobi",
    "matmul",
    "columns",
    "transpose",
    "stencil3d",
    "spmv",
    "nbody",
    "histogram",
    "launch",
    "transfer",
];

const FLAGS: [&str; 3] = ["-O3", "-fast", "-acc"];
const SECONDS_TO_RUN: u32 = 120;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    selection: Selection,
    /// Measure the compiler's own time beside Clang's instead
    #[arg(long, conflicts_with = "bundle")]
    compile_time: bool,
    /// Write the built programs, the sources and a runner to this folder instead of running them
    #[arg(long, value_name = "DIR")]
    bundle: Option<PathBuf>,
    /// More flags for gwcc, such as --flags=-Kieee
    #[arg(long, value_delimiter = ' ', allow_hyphen_values = true)]
    flags: Vec<String>,
    /// Use the unoptimised build of the compiler, whose programs are as fast
    #[arg(long, conflicts_with = "compile_time")]
    dev: bool,
}

#[derive(clap::Parser)]
pub struct Selection {
    /// The benchmarks to run [default: all]
    #[arg(long, value_delimiter = ',', value_parser = NAMES)]
    only: Vec<String>,
    /// small, cpu, gpu or a number [default: the device's]
    #[arg(long)]
    size: Option<String>,
    /// The devices to measure [default: nvidia if there is a card, and multicore]
    #[arg(long, value_delimiter = ',', value_parser = ["nvidia", "multicore"])]
    device: Vec<String>,
    /// How many runs each time is the best of [default: 3 on the GPU, 5 on the CPU]
    #[arg(long, value_parser = clap::value_parser!(u32).range(1..))]
    runs: Option<u32>,
}

impl Selection {
    fn names(&self) -> Vec<&'static str> {
        NAMES
            .into_iter()
            .filter(|name| self.only.is_empty() || self.only.iter().any(|only| only == name))
            .collect()
    }
}

/// Another compiler's build of the benchmarks.
struct Peer {
    title: &'static str,
    /// The compiler, then the flags that follow the source.
    command: &'static str,
    extension: &'static str,
    variable: Option<(&'static str, &'static str)>,
}

const CUDA: Peer =
    Peer { title: "CUDA", command: "nvcc -O3 -arch=native", extension: "cu", variable: None };

const GCC_OPENACC: Peer = Peer {
    title: "GCC OpenACC",
    command: "gcc -O3 -fopenacc -no-pie -foffload=nvptx-none -foffload-options=-lm \
              -foffload-options=nvptx-none=-misa=sm_80 -lm",
    extension: "c",
    variable: Some(("ACC_DEVICE_TYPE", "nvidia")),
};

const GCC_OPENMP: Peer = Peer {
    title: "GCC OpenMP",
    command: "gcc -O3 -march=native -fopenmp -DUSE_OMP_HOST -lm",
    extension: "c",
    variable: Some(("OMP_PROC_BIND", "true")),
};

/// A folder of built benchmarks, and how to run them.
struct Column {
    title: &'static str,
    folder: PathBuf,
    variable: Option<(&'static str, &'static str)>,
}

pub fn bench(options: &Options) -> Result<bool> {
    let toolchain = stage::build(if options.dev { Profile::Dev } else { Profile::Release })?;
    let names = options.selection.names();
    let folder = match &options.bundle {
        Some(folder) => bundle::prepare(folder)?,
        None => files::fresh_work_folder("bench")?,
    };
    let (sources, programs) = (folder.join("sources"), folder.join("gangway"));
    files::copy(&checkout().join("benches"), &sources)?;
    if options.compile_time {
        return compile_time::measure(&toolchain, &sources, &names).map(|()| true);
    }
    fs::create_dir(&programs)?;
    let built = in_parallel(&names, |name| {
        let mut command = Command::new(toolchain.commands().join("gwcc"));
        command.current_dir(&sources).args(FLAGS).args(&options.flags).arg(format!("{name}.c"));
        check(command.arg("-o").arg(programs.join(name)))
    });
    // One that does not build fails in the table, and the others are still measured.
    for error in built.into_iter().filter_map(Result::err) {
        eprintln!("{error}");
    }
    if options.bundle.is_some() {
        return bundle::seal(&folder, &Contents::Benchmarks).map(|()| true);
    }
    measure(&folder, &options.selection)
}

/// Builds the peers in `folder` and prints a table for each device. Returns whether all of
/// Gangway's programs passed their checks.
pub fn measure(folder: &Path, selection: &Selection) -> Result<bool> {
    // The second is WSL's.
    let has_gpu = ["/dev/nvidiactl", "/dev/dxg"].iter().any(|path| Path::new(path).exists());
    let wants = |device: &str, default| {
        if selection.device.is_empty() {
            default
        } else {
            selection.device.iter().any(|named| named == device)
        }
    };
    let mut passed = true;
    if wants("nvidia", has_gpu) {
        passed &= measure_device(folder, selection, "nvidia", &[CUDA, GCC_OPENACC], "gpu", 3)?;
    } else if selection.device.is_empty() {
        println!("There is no NVIDIA card here, so only multicore is measured.");
    }
    if wants("multicore", true) {
        passed &= measure_device(folder, selection, "multicore", &[GCC_OPENMP], "cpu", 5)?;
    }
    Ok(passed)
}

fn measure_device(
    folder: &Path,
    selection: &Selection,
    device: &'static str,
    peers: &[Peer],
    size: &str,
    runs: u32,
) -> Result<bool> {
    let names = selection.names();
    let (size, runs) = (selection.size.as_deref().unwrap_or(size), selection.runs.unwrap_or(runs));
    let mut columns = Vec::new();
    for peer in peers {
        match build_peer(peer, folder, &names) {
            Ok(column) => columns.push(column),
            Err(error) => println!("{} is left out: {error}", peer.title),
        }
    }
    // Ratios are to the first column, which is a peer if there is one.
    let ours = columns.len().min(1);
    columns.insert(
        ours,
        Column {
            title: "Gangway",
            folder: folder.join("gangway"),
            variable: Some(("GANGWAY_DEVICE", device)),
        },
    );

    println!("\n{device}, size {size}: seconds, the best of {runs} runs\n");
    let mut table = Table::start(&columns.iter().map(|column| column.title).collect::<Vec<_>>());
    let mut passed = true;
    for name in names {
        let mut times = vec![Ok(table::Times::new()); columns.len()];
        // Interleaved, so that a change in the machine's load falls on all alike.
        for _ in 0..runs {
            for (column, best) in columns.iter().zip(&mut times) {
                if let Ok(so_far) = best {
                    *best = run(column, name, size)?.map(|new| table::best_of(so_far, new));
                }
            }
        }
        passed &= times[ours].is_ok();
        table.add(name, &times);
    }
    table.finish();
    Ok(passed)
}

fn build_peer(peer: &Peer, folder: &Path, names: &[&str]) -> Result<Column> {
    let mut words = peer.command.split_whitespace();
    let name = words.next().unwrap_or_default();
    let in_toolkit =
        Some(Path::new("/usr/local/cuda/bin").join(name)).filter(|path| path.is_file());
    let compiler =
        find_program(name).or(in_toolkit).ok_or_else(|| anyhow::anyhow!("{name} was not found"))?;
    let programs = folder.join(peer.title.to_lowercase().replace(' ', "-"));
    fs::create_dir_all(&programs)?;
    let built = in_parallel(names, |name| {
        let (source, program) =
            (folder.join("sources").join(name).with_extension(peer.extension), programs.join(name));
        if files::is_up_to_date(&program, std::slice::from_ref(&source)) {
            return Ok(());
        }
        let mut command = Command::new(&compiler);
        command.arg(&source).arg("-o").arg(program).args(words.clone());
        if fs::read_to_string(&source)?.contains("<cublas_v2.h>") {
            command.arg("-lcublas");
        }
        let finished = capture(&mut command)?;
        ensure!(
            finished.status.success(),
            "{}",
            finished.stderr.lines().next().unwrap_or_default()
        );
        Ok(())
    });
    if built.iter().all(Result::is_err) {
        built.into_iter().collect::<Result<()>>()?;
    }
    Ok(Column { title: peer.title, folder: programs, variable: peer.variable })
}

fn run(column: &Column, name: &str, size: &str) -> Result<table::Measurement> {
    let program = column.folder.join(name);
    if !program.exists() {
        return Ok(Err("not built"));
    }
    let mut command = limited(SECONDS_TO_RUN, program);
    // The GPU's size is the one without an argument.
    let finished =
        capture(command.args(Some(size).filter(|&size| size != "gpu")).envs(column.variable))?;
    let times = table::parse(&finished.stdout);
    if finished.status.success() && times.contains_key(name) {
        return Ok(Ok(times));
    }
    eprintln!("{name} of {}: {}", column.title, finished.transcript());
    Ok(Err(if finished.timed_out() { "timeout" } else { "FAILED" }))
}

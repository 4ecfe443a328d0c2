//! `cargo xtask bench`: the programs of `benches/` beside their CUDA twins and GCC. The method is in
//! `benches/README.md`.

mod chart;
mod compile_time;
mod footprint;
mod peers;
mod run;
mod table;
pub mod versions;

use crate::bundle::{self, Contents};
use crate::files::{self, checkout};
use crate::process::{check, in_parallel};
use crate::stage::{self, Profile};
use anyhow::{Context, Result, ensure};
use chart::Panel;
use footprint::Footprint;
use peers::{CUDA, GCC_OPENACC, GCC_OPENMP, Peer};
use run::Column;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use table::Table;
use versions::Comparison;

pub const NAMES: [&str; 21] = [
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
    "lbm",
    "wave",
    "convolve",
    "gemvt",
    "tridiagonal",
    "scatter",
    "structs",
    "cg",
];
/// The basic loops, and the application kernels. Each group has its own mean.
const GROUPS: [&[&str]; 2] = [NAMES.split_at(13).0, NAMES.split_at(13).1];

const FLAGS: [&str; 3] = ["-O3", "-fast", "-acc"];

/// One way in which Gangway builds the benchmarks.
struct Build {
    title: &'static str,
    folder: &'static str,
    flags: &'static [&'static str],
}

const FAST: Build = Build { title: "Gangway", folder: "gangway", flags: &FLAGS };
const NO_FAST: Build =
    Build { title: "without -fast", folder: "gangway-no-fast", flags: &["-O3", "-acc"] };

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    selection: Selection,
    /// Measure the compiler's own time beside Clang's instead
    #[arg(long, conflicts_with_all = ["bundle", "chart", "no_fast"])]
    compile_time: bool,
    /// Write the built programs, the sources and a runner to this folder instead of running them
    #[arg(long, value_name = "DIR", conflicts_with = "chart")]
    bundle: Option<PathBuf>,
    /// Measure the Fortran versions beside the C ones instead
    #[arg(long, conflicts_with_all = ["compile_time", "chart", "no_fast"])]
    fortran: bool,
    /// Measure the OpenMP versions beside the OpenACC ones instead
    #[arg(long, conflicts_with_all = ["compile_time", "chart", "no_fast", "fortran"])]
    openmp: bool,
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
    /// Also measure the programs built without -fast
    #[arg(long)]
    no_fast: bool,
    /// Write an SVG bar chart of Gangway's ratios to this file
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
}

impl Selection {
    fn names(&self) -> Vec<&'static str> {
        NAMES
            .into_iter()
            .filter(|name| self.only.is_empty() || self.only.iter().any(|only| only == name))
            .collect()
    }

    fn builds(&self) -> &'static [Build] {
        if self.no_fast { &[FAST, NO_FAST] } else { &[FAST] }
    }
}

pub fn bench(options: &Options) -> Result<bool> {
    let toolchain = stage::build(if options.dev { Profile::Dev } else { Profile::Release })?;
    let names = options.selection.names();
    let folder = match &options.bundle {
        Some(folder) => bundle::prepare(folder)?,
        None => files::fresh_work_folder("bench")?,
    };
    let sources = folder.join("sources");
    files::copy(&checkout().join("benches"), &sources)?;
    if options.compile_time {
        return compile_time::measure(&toolchain, &sources, &names).map(|()| true);
    }
    let comparison = options.fortran.then_some(versions::FORTRAN);
    if let Some(comparison) = comparison.or(options.openmp.then_some(versions::OPENMP)) {
        comparison.build(&toolchain, &folder, &names, &options.flags)?;
        return match options.bundle {
            Some(_) => bundle::seal(&folder, &Contents::Benchmarks).map(|()| true),
            None => measure(&folder, &options.selection),
        };
    }
    let mut jobs = Vec::new();
    for build in options.selection.builds() {
        fs::create_dir(folder.join(build.folder))?;
        jobs.extend(names.iter().map(|name| (build, name)));
    }
    let built = in_parallel(&jobs, |(build, name)| {
        let mut command = Command::new(toolchain.commands().join("gwcc"));
        command.current_dir(&sources).args(build.flags).args(&options.flags);
        check(command.arg(format!("{name}.c")).arg("-o").arg(folder.join(build.folder).join(name)))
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
    if let Some(comparison) = Comparison::built_in(folder) {
        let devices = [("nvidia", "gpu", has_gpu), ("multicore", "cpu", true)];
        let wanted = devices.into_iter().filter(|(device, _, default)| wants(device, *default));
        let results =
            wanted.map(|(device, size, _)| comparison.measure(folder, selection, device, size));
        return Ok(!results.collect::<Result<Vec<_>>>()?.contains(&false));
    }
    ensure!(
        !selection.no_fast || folder.join(NO_FAST.folder).exists(),
        "this bundle was made without --no-fast"
    );
    let mut results = Vec::new();
    if wants("nvidia", has_gpu) {
        results.push(measure_device(folder, selection, "nvidia", &[CUDA, GCC_OPENACC], "gpu", 3)?);
    } else if selection.device.is_empty() {
        println!("There is no NVIDIA card here, so only multicore is measured.");
    }
    if wants("multicore", true) {
        results.push(measure_device(folder, selection, "multicore", &[GCC_OPENMP], "cpu", 5)?);
    }
    let (passed, panels): (Vec<_>, Vec<_>) = results.into_iter().unzip();
    if let Some(path) = &selection.chart {
        fs::write(path, chart::svg(&panels))
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(!passed.contains(&false))
}

fn measure_device(
    folder: &Path,
    selection: &Selection,
    device: &'static str,
    peers: &[Peer],
    size: &str,
    runs: u32,
) -> Result<(bool, Panel)> {
    let names = selection.names();
    let (size, runs) = (selection.size.as_deref().unwrap_or(size), selection.runs.unwrap_or(runs));
    let mut columns = peers::build(peers, folder, &names);
    // Ratios are to the first column, which is a peer if there is one.
    let ours = columns.len().min(1);
    let builds = selection.builds();
    let column = |build: &Build| Column {
        title: build.title,
        folder: folder.join(build.folder),
        variable: Some(("GANGWAY_DEVICE", device)),
    };
    columns.splice(ours..ours, builds.iter().map(column));
    let titles: Vec<_> = columns.iter().map(|column| column.title).collect();

    println!("\n{device}, size {size}: seconds, the best of {runs} runs\n");
    let mut table = Table::start(&titles);
    let mut footprints = Vec::new();
    let mut passed = true;
    for group in GROUPS.iter().filter(|group| names.iter().any(|name| group.contains(name))) {
        for &name in names.iter().filter(|name| group.contains(name)) {
            let measured = run::best_of(runs, &columns, name, size)?;
            table.add(name, &measured);
            let trivial = footprint::trivial_size(name);
            let at_trivial_size = run::best_of(runs, &columns[..=ours], name, trivial)?;
            passed &= measured[ours..][..builds.len()].iter().all(Result::is_ok);
            passed &= at_trivial_size[ours].is_ok();
            let at_full_size = measured[..=ours].to_vec();
            footprints.push(Footprint { name, at_full_size, at_trivial_size });
        }
        table.end_group();
    }
    let bars = table.finish(ours);
    footprint::print(&titles[..=ours], &footprints);
    let peer = if ours > 0 { titles[0] } else { "a peer" };
    let title = format!("Gangway's time over {peer}'s on {device}, size {size} (lower is better)");
    Ok((passed, Panel { title, bars }))
}

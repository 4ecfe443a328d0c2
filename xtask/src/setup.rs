//! Installs what building and testing need, and says what it installs. Downloads go through apt and
//! pip, so their mirror and proxy settings apply.

use crate::files;
use crate::process::{check, find_program, run, succeeds};
use anyhow::{Context, Result, bail, ensure};
use gangway_driver::installation::{self, llvm_tools};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// NVIDIA's last release whose `ptxas` knows `sm_50`.
const WHEEL: &str = "nvidia-cuda-nvcc-cu12";
const WHEEL_VERSION: &str = "12.9.86";
const WHEEL_SHA256: &str = "5d6a0d32fdc7ea39917c20065614ae93add6f577d840233237ff08e9a38f58f0";
const WHEEL_FILES: [(&str, &str); 2] = [
    ("nvidia/cuda_nvcc/nvvm/libdevice/libdevice.10.bc", installation::LIBDEVICE),
    ("nvidia/cuda_nvcc/bin/ptxas", installation::PTXAS),
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Building,
    Testing,
}

/// Debian's packages for the tests of the tools, each with a program that it installs.
const TOOLS_UNDER_TEST: [(&str, &str); 14] = [
    ("chromium", "chromium"),
    ("python3", "python3"),
    ("procps", "pgrep"),
    ("ninja-build", "ninja"),
    ("openssh-client", "ssh"),
    ("rsync", "rsync"),
    ("gdb", "gdb"),
    ("iproute2", "ip"),
    ("munge", "munge"),
    ("slurm-client", "sbatch"),
    ("slurmctld", "/usr/sbin/slurmctld"),
    ("slurmd", "/usr/sbin/slurmd"),
    ("openmpi-bin", "mpirun"),
    ("patchelf", "patchelf"),
];

/// Returns the folder that holds libdevice and `ptxas`.
pub fn setup(purpose: Purpose) -> Result<PathBuf> {
    ensure!(
        cfg!(all(target_os = "linux", target_arch = "x86_64")),
        "Gangway needs Linux on x86-64"
    );
    let nvidia = cache()?.join(format!("{WHEEL}-{WHEEL_VERSION}"));
    let needs_wheel = !WHEEL_FILES.iter().all(|(_, name)| nvidia.join(name).is_file());
    install_packages(&missing_packages(purpose, needs_wheel))?;
    if needs_wheel {
        fetch_wheel(&nvidia)?;
    }
    if purpose == Purpose::Testing {
        for (subcommand, component) in [("fmt", "rustfmt"), ("clippy", "clippy")] {
            if !succeeds(Command::new("cargo").args([subcommand, "--version"])) {
                eprintln!("setup: installing {component} with rustup");
                run(Command::new("rustup").args(["component", "add", component]))?;
            }
        }
    }
    Ok(nvidia)
}

/// Debian's names. Each is looked for by a file, so that other installations count too.
fn missing_packages(purpose: Purpose, needs_wheel: bool) -> Vec<&'static str> {
    let llvm = llvm_tools().ok();
    let in_llvm =
        |file: &str| llvm.as_ref().is_some_and(|tools| tools.join("..").join(file).exists());
    let on_path = |name| find_program(name).is_some();
    let mut wanted = vec![
        ("clang-22", llvm.is_some()),
        ("llvm-22-dev", in_llvm("include/llvm-c/Core.h") && in_llvm("bin/llvm-link")),
        ("libomp-22-dev", in_llvm("lib/libomp.so")),
        ("flang-22", in_llvm("bin/flang")),
        ("libflang-22-dev", in_llvm("include/flang/iso_c_binding.mod")),
        ("g++", on_path("g++")),
    ];
    if needs_wheel {
        wanted.push(("python3-pip", succeeds(pip().arg("--version"))));
        wanted.push(("unzip", on_path("unzip")));
    }
    if purpose == Purpose::Testing {
        wanted.extend(TOOLS_UNDER_TEST.map(|(package, program)| (package, on_path(program))));
        wanted.push(("libopenmpi-dev", succeeds(Command::new("pkg-config").arg("ompi-c"))));
        wanted.extend(["cmake", "make", "pkg-config"].map(|name| (name, on_path(name))));
        wanted
            .push(("libhdf5-dev", succeeds(Command::new("pkg-config").args(["--exists", "hdf5"]))));
    }
    wanted.into_iter().filter(|(_, found)| !found).map(|(name, _)| name).collect()
}

pub fn install_packages(packages: &[&str]) -> Result<()> {
    if packages.is_empty() {
        return Ok(());
    }
    let list = packages.join(" ");
    if find_program("apt-get").is_none() {
        bail!("install your system's equivalents of these Debian packages, then try again: {list}");
    }
    let is_root = check(Command::new("id").arg("-u"))?.stdout.trim() == "0";
    if !is_root && find_program("sudo").is_none() {
        bail!("as root, run `apt-get install {list}`, then try again");
    }
    eprintln!(
        "setup: installing with apt-get{}: {list}",
        if is_root { "" } else { ", under sudo" }
    );
    let apt = || {
        let mut command = Command::new(if is_root { "env" } else { "sudo" });
        command.args((!is_root).then_some("env")).args([
            "DEBIAN_FRONTEND=noninteractive",
            "apt-get",
            "-qq",
        ]);
        command
    };
    // One unreachable source fails the update, though the others may hold all that is needed.
    if let Err(error) = run(apt().arg("update")) {
        eprintln!("setup: {error}; trying the lists that apt has");
    }
    run(apt().args(["install", "--yes", "--no-install-recommends"]).args(packages)).context(
        "cannot install the packages (Debian 12 has LLVM 22 in bookworm-security, which apt's \
         sources must list)",
    )
}

fn fetch_wheel(folder: &Path) -> Result<()> {
    eprintln!(
        "setup: fetching libdevice and ptxas (NVIDIA's PyPI package {WHEEL} {WHEEL_VERSION}, 40 MB, \
         under NVIDIA's licence) into {}",
        folder.display()
    );
    fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
    let download = tempfile::tempdir_in(folder)?;
    let requirements = download.path().join("requirements.txt");
    fs::write(&requirements, format!("{WHEEL}=={WHEEL_VERSION} --hash=sha256:{WHEEL_SHA256}\n"))?;
    let options = ["download", "--quiet", "--no-deps", "--only-binary=:all:", "--require-hashes"];
    run(pip()
        .args(options)
        .arg("--requirement")
        .arg(&requirements)
        .arg("--dest")
        .arg(download.path()))?;
    let wheel = files::entries(download.path())?
        .into_iter()
        .find(|path| files::has_extension(path, &["whl"]));
    let wheel = wheel.context("pip downloaded no wheel")?;
    for (member, name) in WHEEL_FILES {
        check(
            Command::new("unzip")
                .args(["-q", "-j"])
                .arg(&wheel)
                .args([member, "-d"])
                .arg(download.path()),
        )?;
        fs::rename(download.path().join(name), folder.join(name))?;
    }
    check(Command::new("chmod").arg("+x").arg(folder.join(installation::PTXAS))).map(drop)
}

fn pip() -> Command {
    let mut command = Command::new("python3");
    command.args(["-m", "pip"]);
    command
}

fn cache() -> Result<PathBuf> {
    let chosen =
        env::var_os("XDG_CACHE_HOME").filter(|folder| !folder.is_empty()).map(PathBuf::from);
    let folder = chosen.or_else(|| Some(env::home_dir()?.join(".cache")));
    Ok(folder.context("set HOME or XDG_CACHE_HOME")?.join("gangway"))
}

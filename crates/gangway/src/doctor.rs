//! `gangway doctor`: tries each part, and gives the command that mends each fault.
//!
//! What a machine may well lack, such as a GPU or MPI, is a note. What is there and does not work is
//! a fault.

use crate::devices::{self, Device, Driver};
use crate::install::Toolchain;
use crate::project::Language;
use crate::{mpi, system};
use anyhow::{Result, ensure};
use gangway_driver::installation;
use std::path::{Path, PathBuf};
use std::process::Command;

const EXPECTED: &str = "The sum of 1 to 1000 is 500500";
const SECONDS_TO_RUN: &str = "60";

const MPI_PROGRAM: &str = r#"#include <mpi.h>
#include <stdio.h>
int main(int argc, char **argv) {
  int rank, ranks;
  long part = 0, sum;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
#pragma acc parallel loop reduction(+: part)
  for (int i = 1 + rank; i <= 1000; i += ranks) part += i;
  MPI_Reduce(&part, &sum, 1, MPI_LONG, MPI_SUM, 0, MPI_COMM_WORLD);
  if (rank == 0) printf("The sum of 1 to 1000 is %ld\n", sum);
  return MPI_Finalize();
}
"#;

struct Doctor {
    scratch: tempfile::TempDir,
    faults: usize,
}

/// Returns the exit status.
pub fn examine() -> Result<u8> {
    let mut doctor = Doctor { scratch: tempfile::tempdir()?, faults: 0 };
    let toolchain = doctor.toolchain()?;
    let gpus = doctor.driver()?;
    if let Some(toolchain) = toolchain
        && doctor.kernels(&toolchain, gpus)?
    {
        doctor.mpi(&toolchain)?;
    }
    for (program, purpose, package) in [
        ("ssh", "targets", "openssh-client"),
        ("rsync", "targets", "rsync"),
        ("gdb", "--gdb", "gdb"),
    ] {
        match system::find_program(program) {
            Some(path) => line("ok", program, &path.display().to_string(), None)?,
            None => {
                let found = format!("not installed; needed only for {purpose}");
                line("note", program, &found, Some(&format!("sudo apt-get install {package}")))?;
            }
        }
    }
    system::print(format!("\nFaults: {}\n", doctor.faults))?;
    Ok((doctor.faults > 0).into())
}

fn line(verdict: &str, part: &str, found: &str, remedy: Option<&str>) -> Result<()> {
    let purpose = if verdict == "FAULT" { "to mend" } else { "to add" };
    let remedy = remedy.map(|remedy| format!("\n{purpose}: {remedy}")).unwrap_or_default();
    let text = (found.trim_end().to_owned() + &remedy).replace('\n', &format!("\n{:19}", ""));
    Ok(system::print(format!("{verdict:<7}{part:<12}{text}\n"))?)
}

impl Doctor {
    /// Returns whether it passed.
    fn judge(&mut self, part: &str, outcome: Result<String>, remedy: &str) -> Result<bool> {
        match &outcome {
            Ok(found) => line("ok", part, found, None)?,
            Err(error) => {
                self.faults += 1;
                line("FAULT", part, &format!("{error:#}"), Some(remedy))?;
            }
        }
        Ok(outcome.is_ok())
    }

    /// The toolchain, if it is fit to try.
    fn toolchain(&mut self) -> Result<Option<Toolchain>> {
        let toolchain = match Toolchain::locate() {
            Ok(toolchain) => toolchain,
            Err(error) => {
                return self.judge("Gangway", Err(error), "install it again").map(|_| None);
            }
        };
        let present = |names: &[&str]| {
            for path in names.iter().map(|name| toolchain.file(name)) {
                ensure!(path.exists(), "{} is missing", path.display());
            }
            Ok(format!("{} in {}", env!("CARGO_PKG_VERSION"), toolchain.file("").display()))
        };
        let own = [
            installation::LIBDEVICE,
            installation::BACKEND,
            installation::RUNTIME,
            installation::INCLUDE,
        ];
        let remedy = if toolchain.is_ready() { "install Gangway again" } else { "gangway setup" };
        let is_whole = self.judge("Gangway", present(&own), remedy)?;
        let llvm = installation::llvm_tools().map(|tools| tools.display().to_string());
        let remedy = "sudo apt-get install clang-22 flang-22 libomp-22-dev";
        let has_llvm = self.judge("LLVM", llvm.map_err(Into::into), remedy)?;
        let ptxas = Some(toolchain.file(installation::PTXAS)).filter(|path| path.is_file());
        for (part, path) in [("Ninja", toolchain.find_ninja()), ("ptxas", ptxas)] {
            match path {
                Some(path) => line("ok", part, &path.display().to_string(), None)?,
                None => {
                    line("note", part, "will be fetched when it is needed", Some("gangway setup"))?
                }
            }
        }
        Ok((is_whole && has_llvm).then_some(toolchain))
    }

    fn driver(&mut self) -> Result<Vec<Device>> {
        const INSTALL: &str =
            "sudo apt-get install nvidia-driver (on Ubuntu: sudo ubuntu-drivers install)";
        let Driver { cuda, gpus, fault } = match Driver::query() {
            Ok(driver) => driver,
            Err(error) => return self.judge("driver", Err(error), INSTALL).map(|_| Vec::new()),
        };
        let Some(fault) = fault else {
            line("ok", "driver", &format!("for CUDA {}", cuda.unwrap_or_default()), None)?;
            return Ok(gpus);
        };
        let is_hidden = std::env::var_os("CUDA_VISIBLE_DEVICES").is_some();
        let remedy = match &*fault.cause {
            "no-device" if is_hidden => "unset CUDA_VISIBLE_DEVICES",
            "absent" | "no-device" if !has_nvidia_card() => {
                let found = "this machine has no NVIDIA card; programs run on multicore";
                line("note", "driver", found, Some("gangway target add NAME USER@HOST"))?;
                return Ok(gpus);
            }
            "mismatch" => "sudo reboot (the driver was updated, and the old one is still loaded)",
            "absent" | "old" => INSTALL,
            _ => "sudo modprobe nvidia-uvm, then see what nvidia-smi says",
        };
        self.judge("driver", Err(anyhow::Error::msg(fault.message)), remedy).map(|_| gpus)
    }

    /// Returns whether C compiles.
    fn kernels(&mut self, toolchain: &Toolchain, gpus: Vec<Device>) -> Result<bool> {
        let flags = ["--device=nvidia,multicore,host,emulator".to_owned()];
        let source = include_str!("../templates/main.c");
        let program = self.compile(toolchain, Language::C, "main.c", source, &flags);
        let program = match program {
            Ok(program) => program,
            Err(error) => {
                return self.judge(
                    "gwcc",
                    Err(error),
                    "sudo apt-get install clang-22 libc6-dev binutils",
                );
            }
        };
        for Device { kind, number, name, .. } in gpus.into_iter().chain(devices::on_the_cpu()) {
            let ran = run(&[], &program, kind, number).map(|()| format!("ran a kernel: {name}"));
            let (part, remedy) = match kind {
                "nvidia" => (
                    format!("nvidia:{number}"),
                    "nvidia-smi (it shows who holds the card, and the driver's version)",
                ),
                _ => (kind.to_owned(), "install Gangway again"),
            };
            self.judge(&part, ran, remedy)?;
        }
        let fortran = concat!(
            include_str!("../templates/vectors.f90"),
            include_str!("../templates/main.f90")
        );
        for (language, name, source, packages) in [
            (Language::Cxx, "main.cpp", include_str!("../templates/main.cpp"), "g++"),
            (Language::Cuda, "main.cu", include_str!("../templates/main.cu"), "g++"),
            (Language::Fortran, "main.f90", fortran, "flang-22 libflang-22-dev"),
        ] {
            let program =
                self.compile(toolchain, language, name, source, &["--device=multicore".to_owned()]);
            let ran = program.and_then(|program| run(&[], &program, "multicore", 0));
            let ran = ran.map(|()| "built a program that runs".to_owned());
            let part = if language == Language::Cuda { "CUDA" } else { language.compiler() };
            self.judge(part, ran, &format!("sudo apt-get install {packages}"))?;
        }
        Ok(true)
    }

    fn mpi(&mut self, toolchain: &Toolchain) -> Result<()> {
        const INSTALL: &str =
            "sudo apt-get install libopenmpi-dev openmpi-bin (on a cluster: module load openmpi)";
        if system::find_program("mpicc").is_none() {
            return line(
                "note",
                "MPI",
                "not installed; needed only for MPI programs",
                Some(INSTALL),
            );
        }
        let ran = mpi::Flags::of(Language::C).and_then(|mpi| {
            let flags = [vec!["--device=multicore".to_owned()], mpi.compile, mpi.link].concat();
            let program = self.compile(toolchain, Language::C, "ranks.c", MPI_PROGRAM, &flags)?;
            run(&mpi::launcher(2), &program, "multicore", 0)
        });
        let remedy = match &ran {
            Err(error) if error.to_string().contains("as root") => "use an account other than root",
            _ => INSTALL,
        };
        self.judge("MPI", ran.map(|()| "ran a kernel on two ranks".to_owned()), remedy).map(drop)
    }

    fn compile(
        &self,
        toolchain: &Toolchain,
        language: Language,
        name: &str,
        source: &str,
        flags: &[String],
    ) -> Result<PathBuf> {
        let folder = self.scratch.path();
        std::fs::write(folder.join(name), source)?;
        let program = folder.join(format!("{name}.out"));
        let mut compiler = Command::new(toolchain.command(language.compiler()));
        system::output(
            compiler.current_dir(folder).args(["-acc", name, "-o"]).arg(&program).args(flags),
        )?;
        Ok(program)
    }
}

fn run(launcher: &[String], program: &Path, kind: &str, number: usize) -> Result<()> {
    let mut command = Command::new("timeout");
    command.arg(SECONDS_TO_RUN).args(launcher).arg(program);
    command.env("GANGWAY_DEVICE", kind).env("ACC_DEVICE_NUM", number.to_string());
    // Two ranks are to start on one core too.
    command.env("OMPI_MCA_rmaps_base_oversubscribe", "1");
    command.env("PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe");
    let printed = system::output(&mut command).map_err(|error| {
        anyhow::Error::msg(error.to_string().replacen("timeout ended", "the program ended", 1))
    })?;
    ensure!(printed.contains(EXPECTED), "a wrong result: {printed}");
    Ok(())
}

/// A display or 3D controller with NVIDIA's vendor number.
fn has_nvidia_card() -> bool {
    let devices = system::entries(Path::new("/sys/bus/pci/devices")).unwrap_or_default();
    devices.iter().any(|device| {
        let starts = |file, start| {
            std::fs::read_to_string(device.join(file)).is_ok_and(|text| text.starts_with(start))
        };
        starts("vendor", "0x10de") && starts("class", "0x03")
    })
}

//! The flags that switch a programming model on, choose devices, and tune GPU code.

use super::{Parser, is_listed, name_and_value};
use crate::Language;
use crate::error::{Error, Result};
use gangway_abi::DeviceKind::{self, Host, Multicore, Nvidia};
use gangway_abi::cuda::OLDEST_CAPABILITY;
use std::process::Command;

/// Every compute capability that the bundled `ptxas` assembles.
const CAPABILITIES: [u32; 18] =
    [50, 52, 53, 60, 61, 62, 70, 72, 75, 80, 86, 87, 89, 90, 100, 103, 120, 121];
/// `ccall`. A cubin also runs on the later cards of its generation.
const ALL_GENERATIONS: [u32; 8] = [50, 60, 70, 75, 80, 90, 100, 120];

/// `-gpu` options about parts of NVHPC that have no counterpart here, or that ask for the default.
const GPU_OPTIONS_WITHOUT_EFFECT: &str = "rdc nordc pinned nopinned flushz noflushz nolineinfo \
    nodebug nomanaged nounified mem:separate lto nolto llvm nollvm unroll nounroll ptxinfo \
    implicitsections noimplicitsections autocollapse noautocollapse loadcache:L1 loadcache:L2 \
    nofastmath time wait";
const ACC_OPTIONS_WITHOUT_EFFECT: &str =
    "autopar routineseq noroutineseq legacy strict verystrict wait required norequired";

/// What the flags so far have said about devices.
#[derive(Default)]
pub struct Choice {
    /// `--device`, which overrides the rest.
    explicit: Option<Vec<DeviceKind>>,
    /// By flags in other compilers' spellings.
    named: Vec<DeviceKind>,
    /// The flag that promised memory shared between host and GPU.
    shared_memory: Option<String>,
    /// `-mp=multicore`, which beside `-acc` is only about host threads.
    is_openmp_multicore: bool,
}

impl Parser {
    pub(super) fn device_flag(&mut self, flag: &str) -> Result<bool> {
        let (name, value) = name_and_value(flag);
        let options = || value.into_iter().flat_map(|list| list.split(','));
        match name {
            "-acc" | "-fopenacc" => {
                self.line.openacc = true;
                options().try_for_each(|option| self.acc_option(name, option))?;
            }
            "-noacc" | "-fno-openacc" => self.line.openacc = false,
            "-ta" => {
                self.line.openacc = true;
                self.text_value(name, value)?
                    .split(',')
                    .try_for_each(|option| self.ta_option(option))?;
            }
            "-target" if value.is_some() => {
                options().try_for_each(|option| self.acc_option(name, option))?
            }
            "-gpu" => self
                .text_value(name, value)?
                .split(',')
                .try_for_each(|option| self.gpu_option(name, option))?,
            "--device" => {
                let list = self.text_value(name, value)?;
                self.choice.explicit =
                    Some(list.split(',').map(device_named).collect::<Result<_>>()?);
            }
            "-mp" | "-fopenmp" => {
                self.line.host_openmp = true;
                options().try_for_each(|option| self.openmp_option(name, option))?;
            }
            "-nomp" | "-fno-openmp" => self.line.host_openmp = false,
            "-arch" | "--gpu-architecture" => {
                let architecture = self.text_value(name, value)?;
                self.architecture(name, &architecture)?;
            }
            "--offload-arch" => {
                self.choice.named.push(Nvidia);
                self.text_value(name, value)?
                    .split(',')
                    .try_for_each(|option| self.architecture(name, option))?;
            }
            "-foffload" | "-fopenmp-targets" => {
                // GCC lets flags for the device's compiler follow the targets, or stand alone.
                let targets = name_and_value(value.unwrap_or_default()).0;
                if !targets.starts_with('-') {
                    targets.split(',').try_for_each(|target| self.offload_target(target))?;
                }
            }
            "-foffload-options" | "-foffload-lto" | "--cuda-path" => {}
            "-Xopenmp-target" => {
                let passed = self.text_value(name, None)?;
                if let Some(architecture) = passed.strip_prefix("-march=") {
                    self.architecture(name, architecture)?;
                }
            }
            "-fopenacc-dim" => self
                .line
                .warnings
                .push(format!("'{flag}' is ignored; set GOMP_OPENACC_DIM when the program runs")),
            "--check" => self.line.kernels.check = true,
            "-stdpar" if self.line.language == Language::Fortran => {
                self.line.stdpar = true;
                // What follows a colon asks for OpenACC or OpenMP as the means.
                options()
                    .try_for_each(|it| self.acc_option(name, it.split(':').next().unwrap_or(it)))?;
            }
            "-stdpar" => return Err(Error::Unsupported(format!("'{flag}' for C and C++"))),
            "-cuda" | "-cudalib" | "-Mcuda" | "-Mcudalib" => {
                return Err(Error::Unsupported(format!("CUDA Fortran ('{flag}')")));
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    pub(super) fn choose_devices(&mut self) -> Result<Vec<DeviceKind>> {
        let Choice { explicit, mut named, shared_memory, is_openmp_multicore } =
            std::mem::take(&mut self.choice);
        if self.line.kernels.check {
            return Ok(vec![DeviceKind::Emulator]);
        }
        if is_openmp_multicore && !self.line.openacc {
            named.push(Multicore);
        }
        if named.is_empty() || named.contains(&Nvidia) {
            named.splice(0..0, [Nvidia, Multicore]);
        }
        if let Some(flag) = shared_memory.filter(|_| explicit.is_none() && named.contains(&Nvidia))
        {
            named.retain(|&device| device != Nvidia);
            self.line.warnings.push(format!(
                "'{flag}' promises memory that the host and the GPU share, which Gangway does not \
                 provide; building for multicore instead"
            ));
        }
        let mut devices = Vec::new();
        for device in explicit.unwrap_or(named) {
            if !devices.contains(&device) {
                devices.push(device);
            }
        }
        Ok(devices)
    }

    fn acc_option(&mut self, flag: &str, option: &str) -> Result<()> {
        match option {
            "gpu" => self.choice.named.push(Nvidia),
            "multicore" => self.choice.named.push(Multicore),
            "host" => self.choice.named.push(Host),
            "noautopar" | "sync" | "nowait" => {
                self.line.warnings.push(format!("'{flag}={option}' is ignored"))
            }
            _ if is_listed(ACC_OPTIONS_WITHOUT_EFFECT, option) => {}
            _ => return Err(unknown_option(flag, option, "gpu, multicore or host")),
        }
        Ok(())
    }

    fn ta_option(&mut self, option: &str) -> Result<()> {
        let (target, tuning) = option.split_once(':').unwrap_or((option, ""));
        match target {
            "tesla" | "nvidia" => {
                self.choice.named.push(Nvidia);
                self.gpu_option("-ta", tuning)
            }
            "multicore" | "host" => self.acc_option("-ta", target),
            _ => self.gpu_option("-ta", option),
        }
    }

    pub(super) fn gpu_option(&mut self, flag: &str, option: &str) -> Result<()> {
        let kernels = &mut self.line.kernels;
        match option {
            "" => {}
            "fastmath" => kernels.fast_math = true,
            "fma" => kernels.fma = true,
            "nofma" => kernels.fma = false,
            "lineinfo" | "debug" => kernels.line_info = true,
            "keep" | "keepptx" => self.line.keep_ptx = true,
            "ccall" | "ccall-major" => kernels.capabilities.extend(ALL_GENERATIONS),
            "managed" | "unified" => self.choice.shared_memory = Some(format!("{flag}={option}")),
            _ if option.starts_with("mem:managed") || option.starts_with("mem:unified") => {
                self.choice.shared_memory = Some(format!("{flag}={option}"));
            }
            _ if option.starts_with("cuda") || is_listed(GPU_OPTIONS_WITHOUT_EFFECT, option) => {}
            _ if option.starts_with("cc") || option.starts_with("sm_") => {
                self.architecture(flag, option)?
            }
            _ => {
                let expected =
                    "ccXY, ccall, ccnative, fastmath, fma, nofma, lineinfo, maxregcount:N or keep";
                let count =
                    option.strip_prefix("maxregcount:").and_then(|count| count.parse().ok());
                let count = count.filter(|&count| count > 0);
                kernels.most_registers =
                    Some(count.ok_or_else(|| unknown_option(flag, option, expected))?);
            }
        }
        Ok(())
    }

    pub(super) fn architecture(&mut self, flag: &str, name: &str) -> Result<()> {
        let number = ["cc", "sm_", "compute_"].iter().find_map(|prefix| name.strip_prefix(prefix));
        let capabilities = match number.unwrap_or(name) {
            "native" => installed_capabilities(),
            "all" | "all-major" => ALL_GENERATIONS.to_vec(),
            digits => match digits.trim_end_matches(['a', 'f']).parse() {
                Ok(number) if (10..OLDEST_CAPABILITY).contains(&number) => {
                    self.line.warnings.push(format!(
                        "'{name}' is older than compute capability 5.0; building for 5.0"
                    ));
                    vec![OLDEST_CAPABILITY]
                }
                Ok(number) if CAPABILITIES.contains(&number) => vec![number],
                _ => {
                    return Err(unknown_option(
                        flag,
                        name,
                        "an NVIDIA compute capability, such as cc80 or sm_80",
                    ));
                }
            },
        };
        self.line.kernels.capabilities.extend(capabilities);
        Ok(())
    }

    fn offload_target(&mut self, target: &str) -> Result<()> {
        match target {
            "disable" => self.choice.named.push(Host),
            _ if target == "default" || target.starts_with("nvptx") => {
                self.choice.named.push(Nvidia)
            }
            _ if target.starts_with("x86_64") => self.choice.named.push(Multicore),
            _ => return Err(Error::Unsupported(format!("offloading to '{target}'"))),
        }
        Ok(())
    }

    fn openmp_option(&mut self, flag: &str, option: &str) -> Result<()> {
        match option {
            "gpu" => self.choice.named.push(Nvidia),
            "multicore" => self.choice.is_openmp_multicore = true,
            _ if is_listed("numa nonuma align noalign allcores bind libomp libgomp", option) => {}
            _ => return Err(unknown_option(flag, option, "gpu, multicore, nonuma or libomp")),
        }
        Ok(())
    }
}

fn device_named(name: &str) -> Result<DeviceKind> {
    let device = DeviceKind::ALL.into_iter().find(|device| device.name() == name);
    device.ok_or_else(|| unknown_option("--device", name, "nvidia, multicore, host or emulator"))
}

/// Those of this machine's cards. Without a card the list is empty, which gives the default PTX.
fn installed_capabilities() -> Vec<u32> {
    let query = Command::new("nvidia-smi")
        .args(["--query-gpu=compute_cap", "--format=csv,noheader"])
        .output();
    let listing = query.map(|output| output.stdout).unwrap_or_default();
    String::from_utf8_lossy(&listing)
        .lines()
        .filter_map(|line| line.trim().replace('.', "").parse().ok())
        .filter(|capability| CAPABILITIES.contains(capability))
        .collect()
}

fn unknown_option(flag: &str, option: &str, expected: &str) -> Error {
    Error::Usage(format!("unknown value '{option}' for '{flag}'; expected {expected}"))
}

//! `gangway devices`. It needs no compiler: a small program that travels inside asks the driver.

use crate::system::{self, Folder};
use crate::{stored, text};
use anyhow::{Context, Result};
use serde::Serialize;
use std::collections::BTreeMap;
use std::process::Command;

const QUERY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/query-gpus"));

#[derive(Serialize)]
pub struct Device {
    #[serde(rename = "type")]
    pub kind: &'static str,
    pub number: usize,
    pub name: String,
    memory_bytes: u64,
    /// A GPU's multiprocessors, or the CPU's threads.
    processors: u64,
    #[serde(flatten)]
    gpu: Option<GpuLimits>,
}

#[derive(Serialize)]
struct GpuLimits {
    compute_capability: String,
    threads_per_block: u64,
    warp_size: u64,
    shared_bytes_per_block: u64,
    registers_per_block: u64,
    grid: [u64; 3],
}

/// Why there is no GPU.
pub struct Fault {
    /// One of the causes that `query-gpus.c` names.
    pub cause: String,
    pub message: String,
}

#[derive(Default)]
pub struct Driver {
    /// The newest CUDA that it serves.
    pub cuda: Option<String>,
    pub gpus: Vec<Device>,
    pub fault: Option<Fault>,
}

impl Driver {
    pub fn query() -> Result<Self> {
        let name = text::unique_name("query", &text::sha256(QUERY));
        let program = Folder::Cache.path()?.join(name);
        if !program.is_file() {
            stored::replace(&program, QUERY, 0o755)?;
        }
        let answer =
            system::output(&mut Command::new(program)).context("cannot ask NVIDIA's driver")?;
        Self::parse(&answer).with_context(|| format!("NVIDIA's driver answered {answer:?}"))
    }

    fn parse(answer: &str) -> Option<Self> {
        fn pairs(text: &str) -> BTreeMap<&str, &str> {
            text.lines().filter_map(|line| line.split_once('=')).collect()
        }
        let all = pairs(answer);
        let mut driver =
            Self { cuda: all.get("cuda").map(|&text| text.to_owned()), ..Self::default() };
        if let Some(&cause) = all.get("fault") {
            let detail = all.get("detail")?;
            let message = match cause {
                "absent" => format!("the NVIDIA driver cannot be loaded: {detail}"),
                "old" => format!("the NVIDIA driver is too old: it lacks {detail}"),
                _ => format!("the NVIDIA driver says: {detail}"),
            };
            driver.fault = Some(Fault { cause: cause.to_owned(), message });
            return Some(driver);
        }
        for (number, card) in answer.split("\nname=").skip(1).enumerate() {
            let values = pairs(card);
            let value = |key| values.get(key)?.parse::<u64>().ok();
            let gpu = Some(GpuLimits {
                compute_capability: format!("{}.{}", value("major")?, value("minor")?),
                threads_per_block: value("threads_per_block")?,
                warp_size: value("warp")?,
                shared_bytes_per_block: value("shared_memory")?,
                registers_per_block: value("registers")?,
                grid: [value("grid_x")?, value("grid_y")?, value("grid_z")?],
            });
            let (memory_bytes, processors) = (value("memory")?, value("multiprocessors")?);
            let name = card.lines().next()?.to_owned();
            driver.gpus.push(Device {
                kind: "nvidia",
                number,
                name,
                memory_bytes,
                processors,
                gpu,
            });
        }
        Some(driver)
    }
}

pub fn on_the_cpu() -> Vec<Device> {
    let listing = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let model =
        listing.lines().find_map(|line| Some(line.strip_prefix("model name")?.split_once(':')?.1));
    let model = model.unwrap_or("CPU").trim();
    let system = rustix::system::sysinfo();
    let memory_bytes = system.totalram * u64::from(system.mem_unit);
    let cores = std::thread::available_parallelism().map_or(1, |count| count.get() as u64);
    let emulator = "a GPU's schedule, on the CPU";
    [("multicore", model, cores), ("host", model, 1), ("emulator", emulator, cores)]
        .map(|(kind, name, processors)| Device {
            kind,
            number: 0,
            name: name.to_owned(),
            memory_bytes,
            processors,
            gpu: None,
        })
        .into()
}

pub fn describe(json: bool) -> Result<String> {
    let Driver { cuda, mut gpus, fault } = Driver::query()?;
    gpus.extend(on_the_cpu());
    let (devices, no_gpu) = (gpus, fault.map(|fault| fault.message));
    if json {
        let all =
            serde_json::json!({ "version": 1, "cuda": cuda, "no_gpu": no_gpu, "devices": devices });
        return Ok(format!("{all:#}\n"));
    }
    let row = |device: &Device| {
        let memory = format!("{:.1} GiB", device.memory_bytes as f64 / f64::from(1 << 30));
        let Device { kind, number, name, processors, .. } = device;
        match &device.gpu {
            None => [
                kind.to_string(),
                name.clone(),
                "-".into(),
                memory,
                format!("threads {processors}"),
            ],
            Some(gpu) => {
                let limits = format!(
                    "multiprocessors {processors}; a block: {} threads, {} KiB shared, {} registers",
                    gpu.threads_per_block,
                    gpu.shared_bytes_per_block / 1024,
                    gpu.registers_per_block
                );
                [
                    format!("{kind}:{number}"),
                    name.clone(),
                    gpu.compute_capability.clone(),
                    memory,
                    limits,
                ]
            }
        }
    };
    let rows: Vec<_> = devices.iter().map(row).collect();
    let table = text::table(["DEVICE", "NAME", "CAPABILITY", "MEMORY", "LIMITS"], &rows);
    Ok(table + &no_gpu.map(|why| format!("\nNo GPU: {why}\n")).unwrap_or_default())
}

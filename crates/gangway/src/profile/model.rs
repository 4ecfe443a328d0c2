//! A profile, as its JSON has it.

use super::advice::Advice;
use super::facts::Facts;
use super::timeline::Timeline;
use gangway_abi::DeviceKind;
use gangway_abi::profile::{self, Total};
use serde::Serialize;
use std::fmt::{self, Display};

pub const VERSION: u32 = 1;

#[derive(Serialize, Default)]
pub struct Profile {
    pub version: u32,
    pub seconds: f64,
    pub kernel_seconds: f64,
    pub transfer_seconds: f64,
    pub processes: Vec<Process>,
    /// These three have the longest first.
    pub regions: Vec<Region>,
    pub transfers: Vec<Transfer>,
    pub variables: Vec<Variable>,
    pub advice: Vec<Advice>,
    #[serde(skip)]
    pub timeline: Timeline,
}

#[derive(Serialize)]
pub struct Process {
    pub label: String,
    pub rank: Option<u64>,
    pub pid: u64,
    pub machine: String,
    pub program: String,
    /// False if it crashed, was interrupted or is still running.
    pub has_exited: bool,
    pub devices: Vec<Device>,
    pub seconds: f64,
    pub kernel_seconds: f64,
    pub transfer_seconds: f64,
    pub waiting_seconds: f64,
    pub starting_seconds: f64,
}

#[derive(Serialize, Clone, PartialEq)]
pub struct Device {
    #[serde(rename = "type")]
    pub kind: &'static str,
    pub number: u64,
    pub name: String,
    pub multiprocessors: Option<u64>,
    pub peak_bytes_per_second: Option<f64>,
    pub peak_single_flops: Option<f64>,
    pub peak_double_flops: Option<f64>,
}

#[derive(Serialize, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    /// Empty for a routine's work; `function` is then the routine.
    pub file: String,
    pub line: u64,
    pub function: String,
}

/// One kernel of a region.
#[derive(Serialize)]
pub struct Region {
    #[serde(flatten)]
    pub place: Place,
    pub last_line: u64,
    pub kernel: String,
    pub device: Device,
    pub launches: u64,
    /// Fewer than `launches` if the program was ended with some under way.
    pub timed_launches: u64,
    pub seconds: f64,
    pub shortest_seconds: f64,
    pub longest_seconds: f64,
    /// Of the time of all kernels and transfers.
    pub share: f64,
    pub grid: [u64; 3],
    pub block: [u64; 3],
    pub registers: Option<u64>,
    pub shared_bytes: Option<u64>,
    pub local_bytes: Option<u64>,
    /// The compiler's estimates, for one launch.
    pub iterations: Option<f64>,
    pub bytes: Option<f64>,
    pub single_operations: Option<f64>,
    pub double_operations: Option<f64>,
    pub bytes_per_second: Option<f64>,
    pub flops: Option<f64>,
    pub share_of_peak_bandwidth: Option<f64>,
    #[serde(skip)]
    pub facts: Option<Facts>,
    #[serde(skip)]
    pub processes: u64,
}

/// The copies of one variable in one direction at one place.
#[derive(Serialize)]
pub struct Transfer {
    #[serde(flatten)]
    pub place: Place,
    /// As the clause has it.
    pub variable: String,
    pub direction: Direction,
    pub count: u64,
    pub bytes: u64,
    pub seconds: f64,
    pub share: f64,
    #[serde(skip)]
    pub total: Total,
    #[serde(skip)]
    pub processes: u64,
}

#[derive(Serialize, Clone, Copy, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    Upload,
    Download,
}

#[derive(Serialize, Default)]
pub struct Variable {
    pub name: String,
    pub uploads: u64,
    pub uploaded_bytes: u64,
    pub downloads: u64,
    pub downloaded_bytes: u64,
    pub seconds: f64,
    pub share: f64,
}

impl Place {
    pub fn is_fortran(&self) -> bool {
        self.file.rsplit('.').next().is_some_and(|extension| extension.starts_with(['f', 'F']))
    }
}

impl Display for Place {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match &*self.file {
            "" => out.write_str(&self.function),
            file => write!(out, "{file}:{}", self.line),
        }
    }
}

impl Display for Device {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.kind)?;
        if self.is_cpu() { Ok(()) } else { write!(out, ":{}", self.number) }
    }
}

impl Device {
    pub fn new(record: &profile::Device, name: &str) -> Self {
        let kind = DeviceKind::ALL.into_iter().find(|&kind| kind as u64 == record.kind);
        let known = |value: f64| (value > 0.0 && value.is_finite()).then_some(value);
        let lanes = match record.capability {
            60 | 70..=80 => 64.0,
            _ => 128.0,
        };
        // A lane multiplies and adds in one cycle, and memory moves a bus's width on both edges.
        let single = 2e3 * lanes * record.multiprocessors as f64 * record.clock_kilohertz as f64;
        let bytes = 2e3 * record.memory_kilohertz as f64 * record.memory_bus_bits as f64 / 8.0;
        Self {
            kind: kind.map_or("unknown", DeviceKind::name),
            number: record.number,
            name: name.to_owned(),
            multiprocessors: Some(record.multiprocessors).filter(|&count| count > 0),
            peak_bytes_per_second: known(bytes),
            peak_single_flops: known(single),
            peak_double_flops: known(single / record.double_ratio as f64),
        }
    }

    pub fn is_card(&self) -> bool {
        self.kind == DeviceKind::Nvidia.name()
    }

    pub fn is_cpu(&self) -> bool {
        [DeviceKind::Multicore, DeviceKind::Host].iter().any(|kind| kind.name() == self.kind)
    }
}

impl Region {
    pub fn each_seconds(&self) -> Option<f64> {
        (self.timed_launches > 0).then(|| self.seconds / self.timed_launches as f64)
    }

    pub fn operations(&self) -> Option<f64> {
        Some(self.single_operations? + self.double_operations?)
    }
}

impl Transfer {
    /// Without its section. Memory that a routine moves has only the routine's name.
    pub fn base_name(&self) -> &str {
        let name = self.variable.trim();
        let section = match name.chars().next_back() {
            Some(']') => {
                let after_members = name.rfind("].").max(name.rfind("]->")).map_or(0, |at| at + 1);
                name[after_members..].find('[').map(|at| after_members + at)
            }
            Some(')') => {
                let after_members = name.rfind('%').unwrap_or(0);
                name[after_members..].find('(').map(|at| after_members + at)
            }
            Some(_) => None,
            None => return &self.place.function,
        };
        name[..section.filter(|&at| at > 0).unwrap_or(name.len())].trim_end()
    }
}

pub fn seconds(nanoseconds: u64) -> f64 {
    nanoseconds as f64 / 1e9
}

impl Profile {
    /// One of each model.
    pub fn devices(&self) -> Vec<&Device> {
        let mut all: Vec<_> = self.processes.iter().flat_map(|it| &it.devices).collect();
        all.sort_by_key(|it| (it.kind, &it.name));
        all.dedup_by_key(|it| (it.kind, &it.name));
        all
    }
}

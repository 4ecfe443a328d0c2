//! The devices. Two run on the [`cpu`] in the program's memory. The others have their own: each is
//! an [`Accelerator`] over a [`backend::Backend`].

mod accelerator;
pub mod backend;
pub mod clock;
pub mod cpu;
pub mod cuda;
pub mod emulator;
pub mod geometry;
mod launch;
pub mod nvidia;
pub mod pending;
pub mod pool;

pub use accelerator::Accelerator;
pub use emulator::{barrier, shuffle, trap};
pub use launch::Call;

use crate::{host, lock};
use gangway_abi::DeviceKind;
use std::ffi::CString;
use std::fmt::{self, Display};
use std::sync::{Mutex, OnceLock};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct DeviceId {
    pub kind: DeviceKind,
    pub number: usize,
}

impl Display for DeviceId {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.kind.name())?;
        if self.kind.has_own_memory() { write!(out, ":{}", self.number) } else { Ok(()) }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    ToDevice,
    ToHost,
}

/// A device that has been started. It lasts as long as the process.
#[derive(Clone, Copy)]
pub enum Device {
    Cpu(DeviceKind),
    Accelerator(&'static Accelerator),
}

impl Device {
    pub fn accelerator(self) -> Option<&'static Accelerator> {
        match self {
            Self::Cpu(_) => None,
            Self::Accelerator(accelerator) => Some(accelerator),
        }
    }

    /// Lets the vendor's libraries on this thread find the device.
    pub fn enter(self) {
        if let Self::Accelerator(accelerator) = self {
            accelerator.backend.enter();
        }
    }
}

/// What `acc_get_property` tells of a device, which need not have been started.
pub struct Description {
    pub name: CString,
    pub vendor: CString,
    pub driver: CString,
    pub memory: usize,
}

static STARTED: Mutex<Vec<&'static Accelerator>> = Mutex::new(Vec::new());

/// How many there are of a kind, which is never zero, or why there is none.
pub fn count(kind: DeviceKind) -> Result<usize, String> {
    match kind {
        DeviceKind::Nvidia => nvidia::count(),
        DeviceKind::Emulator => Ok(emulator::DEVICES),
        DeviceKind::Multicore | DeviceKind::Host => Ok(1),
    }
}

pub fn describe(id: DeviceId) -> Result<Description, String> {
    if id.kind == DeviceKind::Nvidia {
        return nvidia::describe(id.number);
    }
    let text = |text: &str| CString::new(text).unwrap_or_default();
    Ok(Description {
        name: text(id.kind.name()),
        vendor: text("Gangway"),
        driver: text(env!("CARGO_PKG_VERSION")),
        memory: host::total_memory(),
    })
}

pub fn start(id: DeviceId) -> Result<Device, String> {
    if !id.kind.has_own_memory() {
        return Ok(Device::Cpu(id.kind));
    }
    let mut started = lock(&STARTED);
    if let Some(accelerator) = started.iter().find(|accelerator| accelerator.id == id) {
        return Ok(Device::Accelerator(accelerator));
    }
    let backend: Box<dyn backend::Backend> = match id.kind {
        DeviceKind::Nvidia => Box::new(nvidia::Gpu::open(id.number)?),
        _ if crate::check::is_on() => {
            Box::new(crate::check::Device::new(id, Box::new(emulator::Emulator::new(id))))
        }
        _ => Box::new(emulator::Emulator::new(id)),
    };
    let accelerator = Box::leak(Box::new(Accelerator::new(id, backend)));
    started.push(accelerator);
    Ok(Device::Accelerator(accelerator))
}

/// CUDA programs need device memory and streams on every device, the CPU's cores included.
pub fn for_cuda(device: Device) -> &'static Accelerator {
    static ON_CPU: [OnceLock<Accelerator>; 2] = [const { OnceLock::new() }; 2];
    match device {
        Device::Accelerator(accelerator) => accelerator,
        Device::Cpu(kind) => ON_CPU[usize::from(kind == DeviceKind::Host)].get_or_init(|| {
            let id = DeviceId { kind, number: 0 };
            Accelerator::new(id, Box::new(emulator::Emulator::new(id)))
        }),
    }
}

pub fn started() -> Vec<&'static Accelerator> {
    lock(&STARTED).clone()
}

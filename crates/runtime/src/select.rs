//! Which device a thread uses.
//!
//! The program's default comes from the environment or from what it was built for. A thread may
//! choose another; the main thread's choice is also where threads that have not yet used a device
//! start.

use crate::devices::{self, Device, DeviceId};
use crate::error::Place;
use crate::{host, lock, modules, ranks, settings};
use gangway_abi::DeviceKind;
use gangway_abi::entry::acc_device;
use std::cell::Cell;
use std::sync::{Mutex, OnceLock};

/// A device type as the user names it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DeviceType {
    Current,
    Default,
    NotHost,
    Kind(DeviceKind),
    /// Another vendor's.
    Unsupported,
}

impl DeviceType {
    pub fn from_code(code: i32) -> Self {
        match code {
            acc_device::NONE | ACC_DEVICE_CURRENT => Self::Current,
            acc_device::DEFAULT => Self::Default,
            acc_device::NOT_HOST => Self::NotHost,
            _ => (DeviceKind::ALL.into_iter().find(|&kind| code_of(kind) == code))
                .map_or(Self::Unsupported, Self::Kind),
        }
    }

    pub fn from_name(name: &str) -> Self {
        match name.strip_prefix("acc_device_").unwrap_or(name) {
            "*" => Self::Current,
            "default" => Self::Default,
            "not_host" | "gpu" => Self::NotHost,
            "tesla" | "nvptx" => Self::Kind(DeviceKind::Nvidia),
            name => (DeviceKind::ALL.into_iter().find(|kind| kind.name() == name))
                .map_or(Self::Unsupported, Self::Kind),
        }
    }

    /// In a program that runs on the emulator, the emulator answers for the GPU.
    pub fn kind(self) -> Option<DeviceKind> {
        match self {
            Self::Current => Some(current_kind()),
            Self::Default => Some(default_kind()),
            Self::NotHost | Self::Kind(DeviceKind::Nvidia) if emulating() => {
                Some(DeviceKind::Emulator)
            }
            Self::NotHost => Some(DeviceKind::Nvidia),
            Self::Kind(kind) => Some(kind),
            Self::Unsupported => None,
        }
    }

    pub fn supported_kind(self, place: Place) -> DeviceKind {
        self.kind().unwrap_or_else(|| fail!(place, "no such device type; {KNOWN_TYPES}"))
    }
}

const ACC_DEVICE_CURRENT: i32 = 10;
const KNOWN_TYPES: &str = "the types are nvidia, multicore, host and emulator";

pub fn code_of(kind: DeviceKind) -> i32 {
    match kind {
        DeviceKind::Nvidia => acc_device::NVIDIA,
        DeviceKind::Multicore => acc_device::MULTICORE,
        DeviceKind::Host => acc_device::HOST,
        DeviceKind::Emulator => acc_device::EMULATOR,
    }
}

#[derive(Clone, Copy)]
struct Choice {
    kind: Option<DeviceKind>,
    /// By [`DeviceKind`].
    numbers: [Option<usize>; 5],
}

static MAIN_CHOICE: Mutex<Choice> = Mutex::new(Choice { kind: None, numbers: [None; 5] });

thread_local! {
    static CHOICE: Cell<Option<Choice>> = const { Cell::new(None) };
    static CURRENT: Cell<Option<Device>> = const { Cell::new(None) };
}

fn choice() -> Choice {
    let choice = CHOICE.get().unwrap_or_else(|| *lock(&MAIN_CHOICE));
    CHOICE.set(Some(choice));
    choice
}

/// The calling thread's device, started.
#[inline]
pub fn current(place: Place) -> Device {
    CURRENT.get().unwrap_or_else(|| {
        let kind = current_kind();
        let device = device(kind, current_number(kind), place);
        device.enter();
        CURRENT.set(Some(device));
        device
    })
}

/// After work on another device, gives the vendor's libraries this thread's own again.
pub fn enter_current() {
    if let Some(device) = CURRENT.get() {
        device.enter();
    }
}

pub fn current_kind() -> DeviceKind {
    choice().kind.unwrap_or_else(default_kind)
}

pub fn current_number(kind: DeviceKind) -> usize {
    if !kind.has_own_memory() {
        return 0;
    }
    // The ranks of a node take its devices in turn.
    let by_rank = || ranks::local()?.number.checked_rem(count(kind).ok()?);
    choice().numbers[kind as usize].or(settings::get().device_number).or_else(by_rank).unwrap_or(0)
}

/// Makes a device the calling thread's and starts it. A negative number is the default one.
pub fn choose(kind: DeviceKind, number: Option<i64>, place: Place) {
    let mut choice = choice();
    choice.kind = Some(kind);
    if let Some(number) = number {
        choice.numbers[kind as usize] = usize::try_from(number).ok();
    }
    CHOICE.set(Some(choice));
    if host::is_main_thread() {
        *lock(&MAIN_CHOICE) = choice;
    }
    CURRENT.set(None);
    current(place);
}

/// A device that the user named, started. The CPU answers to any number.
pub fn device(kind: DeviceKind, number: usize, place: Place) -> Device {
    let name = kind.name();
    match count(kind) {
        Err(reason) => fail!(place, "cannot use the device type {name}: {reason}"),
        Ok(count) if kind.has_own_memory() && number >= count => {
            fail!(place, "there is no {name} device {number}; the last is {}", count - 1)
        }
        Ok(_) => {
            let id = DeviceId { kind, number: if kind.has_own_memory() { number } else { 0 } };
            crate::events::start(id, place, || devices::start(id)).unwrap_or_else(|reason| {
                fail!(place, "cannot start {name} device {number}: {reason}")
            })
        }
    }
}

/// How many devices of a kind the program can use, or why there is none.
pub fn count(kind: DeviceKind) -> Result<usize, String> {
    if !modules::can_use(kind) {
        return Err(format!("the program was not built for it (--device={})", kind.name()));
    }
    devices::count(kind)
}

fn emulating() -> bool {
    match &settings::get().device_type {
        Some((_, name)) if DeviceType::from_name(name) != DeviceType::Default => {
            match DeviceType::from_name(name) {
                DeviceType::NotHost => first_usable_gpu() == Some(DeviceKind::Emulator),
                named => named == DeviceType::Kind(DeviceKind::Emulator),
            }
        }
        _ => first_usable_gpu() == Some(DeviceKind::Emulator),
    }
}

fn first_usable_gpu() -> Option<DeviceKind> {
    let mut gpus = modules::preferred_kinds().into_iter().filter(|kind| kind.has_own_memory());
    gpus.find(|&kind| count(kind).is_ok())
}

fn default_kind() -> DeviceKind {
    static DEFAULT: OnceLock<DeviceKind> = OnceLock::new();
    *DEFAULT.get_or_init(|| {
        let Some((variable, name)) = &settings::get().device_type else { return fall_back() };
        let kind = match DeviceType::from_name(name) {
            DeviceType::Default | DeviceType::Current => return fall_back(),
            DeviceType::NotHost => first_usable_gpu().unwrap_or(DeviceKind::Nvidia),
            DeviceType::Kind(kind) => kind,
            DeviceType::Unsupported => {
                fail!(Place::Nowhere, "{variable} is '{name}'; {KNOWN_TYPES}")
            }
        };
        if let Err(reason) = count(kind) {
            fail!(Place::Nowhere, "{variable} asks for {name}, but {reason}");
        }
        kind
    })
}

/// The first device that the program was built for and that is there.
fn fall_back() -> DeviceKind {
    let mut missing = None;
    for kind in modules::preferred_kinds() {
        match (count(kind), &missing) {
            (Ok(_), None) => return kind,
            (Ok(_), Some(reason)) => {
                say!("no GPU: {reason}; running on {}", kind.name());
                return kind;
            }
            (Err(reason), _) if settings::get().device_number.is_some() => {
                fail!(Place::Nowhere, "ACC_DEVICE_NUM names a GPU, but {reason}")
            }
            (Err(reason), _) => missing = Some(reason),
        }
    }
    let reason = missing.unwrap_or_default();
    fail!(Place::Nowhere, "no GPU: {reason}; the program was built for no other device")
}

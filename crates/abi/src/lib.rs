//! The records and entry points that compiled programs and the runtime share.
//!
//! Objects outlive the compiler that made them, so a record only ever changes together with
//! [`VERSION`], and the runtime keeps reading every released version.

pub mod carried;
pub mod check;
pub mod cuda;
mod data;
pub mod entry;
mod kernel;
mod product;
pub mod profile;

pub use data::*;
pub use kernel::*;
pub use product::*;

use std::ffi::c_char;

/// The version of every record here; [`Module::version`] holds the one an object was built with.
pub const VERSION: u32 = 1;

/// A place in the user's source. The strings are static and end in a zero byte.
#[repr(C)]
#[derive(Debug, Clone, Copy)]
pub struct Site {
    pub file: *const c_char,
    pub function: *const c_char,
    pub line: u32,
    pub column: u32,
}

/// A kind of device. Zero stands for none.
#[repr(u8)]
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum DeviceKind {
    Nvidia = 1,
    Multicore = 2,
    Host = 3,
    Emulator = 4,
}

impl DeviceKind {
    pub const ALL: [Self; 4] = [Self::Nvidia, Self::Multicore, Self::Host, Self::Emulator];

    /// The name that `--device` and `GANGWAY_DEVICE` use.
    pub fn name(self) -> &'static str {
        match self {
            Self::Nvidia => "nvidia",
            Self::Multicore => "multicore",
            Self::Host => "host",
            Self::Emulator => "emulator",
        }
    }

    pub fn has_own_memory(self) -> bool {
        matches!(self, Self::Nvidia | Self::Emulator)
    }
}

/// The queue of a construct with no `async` clause: `acc_async_sync`.
pub const QUEUE_SYNC: i64 = -2;
/// The queue of an `async` clause with no argument: `acc_async_noval`.
pub const QUEUE_DEFAULT: i64 = -1;
/// An integer argument that the user left out, such as the queue of a bare `wait`.
pub const ABSENT: i64 = i64::MIN;

//! The checker: the device that a program built with `--check` has in the emulator's place.
//!
//! It runs all work at once, on the calling thread, and keeps a [`shadow`] of device memory that
//! says which side has each value and who touched it last. [`order`] says whether a GPU could have
//! run that access and this one at the same time.

mod calls;
mod copies;
mod device;
mod device_access;
mod entry;
mod finding;
mod host_access;
mod kernel;
mod library;
mod mapping;
mod memory;
mod objects;
mod order;
mod quiet;
mod remnant;
mod report;
mod shadow;
mod streams;
mod system;
mod tasks;
mod threads;
mod transfer;
mod wording;

pub use device::Device;
pub use entry::{Probe, event, is_running, read, start, write};
pub use mapping::{describe, mapped, mapped_borrowed, set_aside, unmapped};
pub use quiet::invalidate;
pub use streams::allocated;
pub use threads::{Step, step};
pub use transfer::{attached, declared, result_queued, transferring, unseen, zeroed};

use crate::error::Place;
use crate::host::Text;
use crate::lock;
use rustc_hash::FxHashMap;
use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{LazyLock, Mutex, MutexGuard};

static IS_ON: AtomicBool = AtomicBool::new(false);
static CHECKER: LazyLock<Mutex<Checker>> = LazyLock::new(Mutex::default);

#[derive(Default)]
struct Checker {
    memory: memory::Memory,
    order: order::Order,
    host: host_access::Host,
    launch: kernel::Launch,
    streams: streams::Streams,
    tasks: tasks::Tasks,
    origins: Origins,
    findings: report::Findings,
}

fn checker() -> MutexGuard<'static, Checker> {
    lock(&CHECKER)
}

/// Whether some object of the program was built with `--check`.
#[inline]
pub fn is_on() -> bool {
    IS_ON.load(Ordering::Relaxed)
}

/// Whether an address is in or near memory that a checked device has handed out.
pub fn owns(address: usize) -> bool {
    checker().memory.is_device_address(address)
}

/// What the program is asking of the runtime, and for which variable.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Request {
    pub place: Place,
    pub name: Text,
}

const NO_REQUEST: Request = Request { place: Place::Nowhere, name: Text::NONE };

thread_local! {
    static REQUEST: Cell<Request> = const { Cell::new(NO_REQUEST) };
    /// The thread's last call of one of the runtime's routines.
    static CALL: Cell<Request> = const { Cell::new(NO_REQUEST) };
}

/// The checker takes what the thread does next to be for this directive or routine.
#[inline]
pub fn request(place: Place, name: Text) {
    if is_on() {
        let is_directive = matches!(place, Place::Source { .. });
        REQUEST.set(if is_directive { Request { place, name } } else { CALL.get() });
    }
}

/// Where the thread called the routine that it is in, if the checker saw that.
pub fn caller() -> Option<Request> {
    Some(CALL.get()).filter(|call| call.place != Place::Nowhere)
}

/// Who touched some memory.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Origin {
    place: Place,
    actor: Actor,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Actor {
    Plain,
    Atomic,
    Transfer,
    /// A function with no probes.
    Library,
}

/// Numbers for origins, since each cell holds two. Zero stands for an unknown one.
#[derive(Default)]
struct Origins {
    all: Vec<Origin>,
    numbers: FxHashMap<Origin, u16>,
}

impl Origins {
    /// The last number stands for every atomic access that no other is left for.
    const ANY_ATOMIC: u16 = u16::MAX;

    fn number(&mut self, origin: Origin) -> u16 {
        if self.all.len() + 1 == Self::ANY_ATOMIC.into() && !self.numbers.contains_key(&origin) {
            return if origin.actor == Actor::Atomic { Self::ANY_ATOMIC } else { 0 };
        }
        *self.numbers.entry(origin).or_insert_with(|| {
            self.all.push(origin);
            self.all.len() as u16
        })
    }

    fn get(&self, number: u16) -> Origin {
        let actor = if number == Self::ANY_ATOMIC { Actor::Atomic } else { Actor::Plain };
        let known = self.all.get(usize::from(number).wrapping_sub(1));
        known.copied().unwrap_or(Origin { place: Place::Nowhere, actor })
    }
}

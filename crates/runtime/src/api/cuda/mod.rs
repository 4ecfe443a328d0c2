//! CUDA's runtime API, as `include/cuda/cuda_runtime_api.h` declares it.
//!
//! Every device is an [`Accelerator`] here, with memory and streams. The current device is the one
//! that directives use too. A function's pointers are as its C declaration says, or null.

pub mod copy;
pub mod device;
pub mod errors;
pub mod launch;
pub mod memory;
pub mod objects;
pub mod streams;

use crate::devices::cuda::{self, Cuda, Error, Result, require};
use crate::devices::{self, Accelerator, Device, DeviceId};
use crate::error::Place;
use crate::{modules, select, settings};
use std::cell::Cell;
use std::ffi::c_int;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU32, AtomicU64, Ordering};

/// A `cudaError_t`.
pub type Code = c_int;

const MOST_DEVICES: usize = 64;

/// Set once the program has used OpenACC or OpenMP, whose device memory CUDA has not allocated.
pub static HAS_DIRECTIVES: AtomicBool = AtomicBool::new(false);

thread_local! {
    static LAST_ERROR: Cell<Code> = const { Cell::new(0) };
}

/// Where a function leaves a result.
#[repr(transparent)]
pub struct Out<T>(*mut T);

impl<T> Out<T> {
    fn is_null(&self) -> bool {
        self.0.is_null()
    }

    fn set(&self, value: T) -> Result {
        require(!self.is_null(), Error::INVALID_VALUE)?;
        // SAFETY: the module's contract.
        unsafe { self.0.write_unaligned(value) };
        Ok(())
    }

    /// Sets what `make` returns, which is not called if it would be lost.
    fn fill(&self, make: impl FnOnce() -> Result<T>) -> Result {
        require(!self.is_null(), Error::INVALID_VALUE)?;
        self.set(make()?)
    }
}

/// What CUDA keeps for a device that has been started.
pub struct Context {
    device: &'static Accelerator,
    /// The code of a kernel's fault, or zero.
    fault: AtomicI32,
    flags: AtomicU32,
    cache_preference: AtomicI32,
    /// A bit for each device whose memory it may reach.
    peers: AtomicU64,
}

static CONTEXTS: [[OnceLock<Box<Context>>; MOST_DEVICES]; 5] =
    [const { [const { OnceLock::new() }; MOST_DEVICES] }; 5];

impl Context {
    fn of(device: Device) -> Result<&'static Self> {
        let device = devices::for_cuda(device);
        let slot = CONTEXTS[device.id.kind as usize].get(device.id.number);
        Ok(slot.ok_or(Error::INVALID_DEVICE)?.get_or_init(|| {
            let (fault, flags, cache_preference, peers) = Default::default();
            Box::new(Self { device, fault, flags, cache_preference, peers })
        }))
    }

    fn current() -> Result<&'static Self> {
        require_device()?;
        Self::of(select::current(Place::Routine("CUDA")))
    }

    fn numbered(number: c_int) -> Result<&'static Self> {
        let DeviceId { kind, number } = identify(number)?;
        Self::of(select::device(kind, number, Place::Routine("CUDA")))
    }

    fn all() -> impl Iterator<Item = &'static Self> {
        CONTEXTS.iter().flatten().filter_map(|slot| slot.get().map(|context| &**context))
    }

    fn is(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }

    fn cuda(&self) -> &'static dyn Cuda {
        self.device.backend.cuda()
    }

    /// Does work on this device, unless a kernel has faulted there.
    fn run<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        if let code @ 1.. = self.fault.load(Ordering::Relaxed) {
            return Err(Error(code));
        }
        let result = cuda::catching(work);
        if let Err(error) = result.as_ref()
            && error.is_sticky()
        {
            self.fault.store(error.0, Ordering::Relaxed);
        }
        result
    }
}

/// A program that was built only for a GPU learns through a code that there is none.
fn require_device() -> Result {
    static EXISTS: OnceLock<bool> = OnceLock::new();
    let exists = || {
        settings::get().device_type.is_some()
            || modules::preferred_kinds().into_iter().any(|kind| select::count(kind).is_ok())
    };
    require(*EXISTS.get_or_init(exists), Error::NO_DEVICE)
}

fn device_count() -> Result<usize> {
    require_device()?;
    select::count(select::current_kind()).map_err(|_| Error::NO_DEVICE)
}

fn identify(number: c_int) -> Result<DeviceId> {
    require((number as usize) < device_count()?, Error::INVALID_DEVICE)?;
    Ok(DeviceId { kind: select::current_kind(), number: number as usize })
}

/// The code of `work`, which also becomes the thread's last error.
fn answer(work: impl FnOnce() -> Result) -> Code {
    match work() {
        Ok(()) => 0,
        Err(Error::NOT_READY) => Error::NOT_READY.0,
        Err(Error(code)) => {
            LAST_ERROR.set(code);
            code
        }
    }
}

fn on_current(work: impl FnOnce(&'static Context) -> Result) -> Code {
    answer(|| {
        let context = Context::current()?;
        context.run(|| work(context))
    })
}

pub fn peek_at_last_error() -> Code {
    LAST_ERROR.get()
}

/// A fault cannot be cleared.
pub fn get_last_error() -> Code {
    let code = LAST_ERROR.get();
    LAST_ERROR.set(if Error(code).is_sticky() { code } else { 0 });
    code
}

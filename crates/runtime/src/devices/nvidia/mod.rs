//! NVIDIA cards, through the driver and on each card's primary context.
//!
//! Every operation makes the context current first, since the program may use others.
#![allow(unsafe_code)]

mod clock;
pub mod cuda;
mod driver;
mod kernels;
mod product;
mod ptx;
mod staging;
mod streams;

use super::backend::{Backend, Marker, Native, Patch, Space};
use super::cuda::{Cuda, Error, has_failed, note};
use super::geometry::{Card, Geometry, Occupancy};
use super::{Call, Description, Direction};
use crate::error::Place;
use crate::lock;
use crate::queue::Queue;
use driver::{Copy2d, Driver, Side, Status};
use gangway_abi::{Kernel, Product};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::ffi::{CStr, CString, c_int, c_uint};
use std::sync::{Mutex, Once};

/// The most launches that are remembered as suspects of a fault.
const MOST_SUSPECTS: usize = 16;

pub fn count() -> Result<usize, String> {
    driver::load().map(|(_, count)| count)
}

pub fn describe(number: usize) -> Result<Description, String> {
    let (driver, _) = driver::load()?;
    let mut name = [0; 256];
    // SAFETY: each call writes only its first parameter, and `name` is as long as it is told.
    let (memory, version) = unsafe {
        let device = driver.get(|device| (driver.device)(device, number as c_int))?;
        driver.result((driver.device_name)(name.as_mut_ptr(), name.len() as c_int - 1, device))?;
        let memory = driver.get(|bytes| (driver.device_memory)(bytes, device))?;
        (memory, driver.get(|version| (driver.version)(version))?)
    };
    let version = format!("CUDA {}.{}", version / 1000, version % 1000 / 10);
    Ok(Description {
        name: CStr::from_bytes_until_nul(&name).unwrap_or_default().to_owned(),
        vendor: c"NVIDIA".to_owned(),
        driver: CString::new(version).unwrap_or_default(),
        memory,
    })
}

pub struct Gpu {
    driver: &'static Driver,
    number: usize,
    device: c_int,
    context: usize,
    capability: u32,
    card: Card,
    /// The process that owns the context; a forked child cannot use it.
    owner: u32,
    streams: Mutex<streams::Streams>,
    lanes: Mutex<Vec<staging::Lane>>,
    /// The regions launched since their queue was last waited for, oldest first.
    suspects: Mutex<Vec<(Queue, Place)>>,
    multipliers: product::Multipliers,
    /// The driver's handles, by the address of the module's record.
    modules_without_kernels: Mutex<FxHashMap<usize, usize>>,
}

impl Gpu {
    pub fn open(number: usize) -> Result<Self, String> {
        let (driver, _) = driver::load()?;
        // SAFETY: it writes only its first parameter.
        let device = driver.get(|device| unsafe { (driver.device)(device, number as c_int) })?;
        let attribute = |attribute| {
            // SAFETY: it writes only its first parameter.
            let read =
                |value: &mut _| unsafe { (driver.device_attribute)(value, attribute, device) };
            driver.get(read).map(|value| value as u32)
        };
        let memory = describe(number)?.memory;
        Ok(Self {
            driver,
            number,
            device,
            // SAFETY: it writes only its first parameter.
            context: driver.get(|out| unsafe { (driver.retain_primary_context)(out, device) })?,
            capability: attribute(driver::DEVICE_CAPABILITY_MAJOR)? * 10
                + attribute(driver::DEVICE_CAPABILITY_MINOR)?,
            card: Card {
                multiprocessors: attribute(driver::DEVICE_MULTIPROCESSORS)?,
                most_blocks: u64::MAX,
                memory,
                private_memory: memory / 4,
                cached_memory: memory / 4,
            },
            owner: std::process::id(),
            streams: Mutex::default(),
            lanes: Mutex::default(),
            suspects: Mutex::default(),
            multipliers: Default::default(),
            modules_without_kernels: Mutex::default(),
        })
    }

    /// Ends the program unless `status` is success or a CUDA call can return it. Once the driver has
    /// shut down at exit there is nothing left to wait for or to free, so that is no error.
    #[inline]
    fn check(&self, status: Status, doing: &str) {
        if !matches!(status, Status::SUCCESS | Status::DEINITIALIZED) && !note(Error(status.0)) {
            self.fail(status, Place::Nowhere, doing);
        }
    }

    /// As [`Self::check`], for work whose result the program would miss.
    fn check_needed(&self, status: Status, place: Place, doing: &str) {
        static WARNING: Once = Once::new();
        match status {
            Status::SUCCESS => {}
            Status::DEINITIALIZED => WARNING.call_once(|| {
                say!("warning: cannot {doing} at exit: the NVIDIA driver has shut down");
            }),
            _ if note(Error(status.0)) => {}
            _ => self.fail(status, place, doing),
        }
    }

    #[cold]
    fn fail(&self, status: Status, place: Place, doing: &str) -> ! {
        let (number, reason) = (self.number, self.driver.explain(status));
        let mut regions: Vec<_> = lock(&self.suspects).iter().map(|suspect| suspect.1).collect();
        match regions.pop().filter(|_| status.is_fault()) {
            None => fail!(place, "cannot {doing} on nvidia:{number}: {reason}"),
            Some(last) if regions.is_empty() => {
                fail!(last, "this region faulted on nvidia:{number}: {reason}")
            }
            Some(last) => {
                let others: Vec<_> = regions.iter().map(Place::to_string).collect();
                fail!(
                    last,
                    "this region, or one at {}, faulted on nvidia:{number}: {reason}; \
                     GANGWAY_TIME=1 waits for each region, and so tells which",
                    others.join(", ")
                )
            }
        }
    }

    fn suspect(&self, queue: Queue, place: Place) {
        let mut suspects = lock(&self.suspects);
        suspects.retain(|suspect| suspect.1 != place);
        if suspects.len() == MOST_SUSPECTS {
            suspects.remove(0);
        }
        suspects.push((queue, place));
    }

    /// `None` for memory that the driver does not know, such as the C library's.
    fn memory_type(&self, address: usize) -> Option<c_uint> {
        let mut kind: c_uint = 0;
        let (out, attribute) = ((&raw mut kind).cast(), driver::POINTER_MEMORY_TYPE);
        // SAFETY: this attribute is an `unsigned int`.
        let status = unsafe { (self.driver.pointer_attribute)(out, attribute, address) };
        (status == Status::SUCCESS).then_some(kind)
    }

    fn queue_transfer(&self, stream: usize, direction: Direction, patch: Patch) {
        let Patch { host, device, width, rows, pitch } = patch;
        if rows > 1 && pitch > i32::MAX as usize {
            return patch.each_row().for_each(|row| self.queue_transfer(stream, direction, row));
        }
        let host_side = Side { memory_type: driver::MEMORY_HOST, host, pitch, ..Side::default() };
        let card = Side { memory_type: driver::MEMORY_DEVICE, device, pitch, ..Side::default() };
        let copy_2d = |from, to| Copy2d { from, to, width, height: rows };
        // SAFETY: the patch names live memory on both sides.
        let status = unsafe {
            match (direction, rows) {
                (Direction::ToDevice, 1) => (self.driver.upload)(device, host, width, stream),
                (Direction::ToHost, 1) => (self.driver.download)(host, device, width, stream),
                (Direction::ToDevice, _) => {
                    (self.driver.copy_2d)(&copy_2d(host_side, card), stream)
                }
                (Direction::ToHost, _) => (self.driver.copy_2d)(&copy_2d(card, host_side), stream),
            }
        };
        match direction {
            Direction::ToDevice => self.check(status, "copy to the device"),
            Direction::ToHost => self.check_needed(status, Place::Nowhere, "copy to the host"),
        }
    }
}

impl Backend for Gpu {
    fn card(&self) -> Card {
        self.card
    }

    fn cuda(&self) -> &dyn Cuda {
        self
    }

    fn enter(&self) {
        // SAFETY: the context is retained for ever.
        self.check(unsafe { (self.driver.set_context)(self.context) }, "use the context");
    }

    fn allocate(&self, space: Space, bytes: usize) -> Option<usize> {
        self.enter();
        let (mut start, flags) = (0, driver::HOST_PORTABLE_AND_MAPPED);
        // SAFETY: both write only their first parameter.
        let status = unsafe {
            match space {
                Space::Device => (self.driver.allocate)(&mut start, bytes),
                Space::Pinned => (self.driver.allocate_pinned)(&mut start, bytes, flags),
            }
        };
        match status {
            Status::SUCCESS => Some(start),
            Status::OUT_OF_MEMORY => None,
            _ if note(Error(status.0)) => None,
            _ => self.fail(status, Place::Nowhere, "allocate memory"),
        }
    }

    fn free(&self, space: Space, start: usize) {
        self.enter();
        let free = if space == Space::Device { self.driver.free } else { self.driver.free_pinned };
        // SAFETY: `allocate` gave this address for this space.
        self.check(unsafe { free(start) }, "free memory");
    }

    fn free_memory(&self) -> usize {
        self.enter();
        let (mut free, mut total) = (0, 0);
        // SAFETY: it writes only its parameters.
        self.check(unsafe { (self.driver.memory_info)(&mut free, &mut total) }, "measure memory");
        free
    }

    fn is_foreign_memory(&self, address: usize) -> bool {
        self.enter();
        self.memory_type(address) == Some(driver::MEMORY_DEVICE)
    }

    fn transfer(&self, queue: Queue, direction: Direction, patch: Patch) {
        let stream = self.stream(queue);
        if patch.rows == 1
            && patch.width >= staging::LEAST_BYTES
            && self.memory_type(patch.host).is_none()
        {
            // The lanes' streams are not ordered with the queue, so it must be empty.
            self.wait(queue.is_async().then_some(queue));
            if has_failed() || self.transfer_staged(direction, patch) {
                return;
            }
        }
        self.queue_transfer(stream, direction, patch);
        if direction == Direction::ToHost {
            self.wait(Some(queue));
        }
    }

    fn copy(&self, queue: Queue, to: usize, from: usize, bytes: usize) {
        let stream = self.stream(queue);
        // SAFETY: both ranges are live memory that the driver knows.
        self.check(unsafe { (self.driver.copy)(to, from, bytes, stream) }, "copy memory");
    }

    fn zero(&self, queue: Queue, start: usize, bytes: usize) {
        let stream = self.stream(queue);
        // SAFETY: the range is live device memory.
        self.check(unsafe { (self.driver.fill)(start, 0, bytes, stream) }, "clear memory");
    }

    fn occupancy(&self, kernel: &Kernel) -> Occupancy {
        self.function(kernel).occupancy
    }

    fn launch(&self, queue: Queue, call: &Call, geometry: Geometry) {
        let (function, stream) = (self.function(call.kernel).handle, self.stream(queue));
        let Geometry { grid: [x, y, z], block: [width, height] } = geometry;
        let shared = call.launch.shared_bytes as u32;
        let mut parameters: SmallVec<[_; 128]> =
            call.arguments.iter().map(std::ptr::from_ref).collect();
        let (parameters, extra) = (parameters.as_mut_ptr(), std::ptr::null_mut());
        // SAFETY: there is an 8-byte argument for each of the kernel's parameters.
        let status = unsafe {
            (self.driver.launch)(
                function, x, y, z, width, height, 1, shared, stream, parameters, extra,
            )
        };
        self.check_needed(status, call.place(), "launch a region");
        self.suspect(queue, call.place());
    }

    fn is_worth_multiplying(&self, product: &Product) -> bool {
        self.fills_card(product)
    }

    fn multiply(&self, queue: Queue, product: &Product, result: usize, place: Place) {
        self.queue_product(queue, product, result, place);
    }

    fn wait(&self, queue: Option<Queue>) {
        let stream = self.stream(queue.unwrap_or(Queue::SYNC));
        // SAFETY: the stream is live.
        let status = unsafe {
            match queue {
                Some(_) => (self.driver.wait_for_stream)(stream),
                None => (self.driver.wait_for_context)(),
            }
        };
        self.check(status, "wait");
        lock(&self.suspects).retain(|suspect| queue.is_some_and(|queue| queue != suspect.0));
    }

    fn is_idle(&self, queue: Option<Queue>) -> bool {
        // SAFETY: the streams are live.
        let query = |stream| unsafe { (self.driver.query_stream)(stream) };
        self.streams_of(queue).into_iter().all(|stream| self.is_ready(query(stream)))
    }

    fn join(&self, waiter: Queue, awaited: Option<Queue>) {
        let waiter = self.stream(waiter);
        for awaited in self.streams_of(awaited).into_iter().filter(|&stream| stream != waiter) {
            let event = self.record(awaited);
            // SAFETY: both are live. The stream waits for the event as it is now recorded.
            self.check(unsafe { (self.driver.join_event)(waiter, event, 0) }, "join queues");
            self.recycle(event);
        }
    }

    fn mark(&self, queue: Queue) -> Marker {
        Marker(self.record(self.stream(queue)))
    }

    fn has_passed(&self, _queue: Queue, &Marker(event): &Marker) -> bool {
        self.enter();
        // SAFETY: events are never destroyed.
        let has_passed = self.is_ready(unsafe { (self.driver.query_event)(event) });
        if has_passed {
            self.recycle(event);
        }
        has_passed
    }

    fn quiesce(&self) {
        if std::process::id() == self.owner && !lock(&self.suspects).is_empty() {
            self.wait(None);
        }
    }

    fn clock(&self) -> Option<&dyn super::clock::Clock> {
        Some(self)
    }

    fn native(&self, handle: Native) -> usize {
        match handle {
            // A `CUdevice` is a small integer, and zero is a valid one, so callers get its address.
            Native::Device => &raw const self.device as usize,
            Native::Context => self.context,
            Native::Stream(queue) => self.stream(queue),
        }
    }

    fn adopt_stream(&self, queue: Queue, stream: usize) -> bool {
        // Memory that the queue's earlier work uses is freed in the new stream's order.
        self.wait(Some(queue));
        lock(&self.streams).adopt(queue, stream);
        true
    }
}

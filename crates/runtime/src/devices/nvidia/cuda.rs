//! CUDA's runtime API on a card. Streams and events are the driver's own, so that NVIDIA's
//! libraries can use them.

use super::Gpu;
use super::driver::{self, Copy2d, Extras, Side, Status};
use crate::devices::backend::Backend;
use crate::devices::cuda::{Cuda, Error, Event, Launch, Result, Rows, require};
use crate::error::Place;
use crate::queue::Queue;
use crate::{lock, modules};
use gangway_abi::cuda::{Code, Function, Variable};
use std::ffi::{c_int, c_void};

fn outcome(status: Status) -> Result {
    require(status == Status::SUCCESS, Error(status.0))
}

/// The value that a call writes through its first parameter.
fn get<T: Default>(call: impl FnOnce(&mut T) -> Status) -> Result<T> {
    let mut value = T::default();
    outcome(call(&mut value)).map(|()| value)
}

/// A `cudaDeviceAttr`, which needs no context.
pub fn attribute(number: usize, attribute: c_int) -> Result<c_int> {
    let (driver, _) = driver::load().map_err(|_| Error::NO_DEVICE)?;
    // SAFETY: both write only their first parameter.
    unsafe {
        let device = get(|device| (driver.device)(device, number as c_int))?;
        get(|value| (driver.device_attribute)(value, attribute, device))
    }
}

pub fn can_access_peer(number: usize, peer: usize) -> Result<bool> {
    let ask = driver::extras().can_access_peer;
    // SAFETY: it writes only its first parameter.
    get(|can| unsafe { ask(can, number as c_int, peer as c_int) }).map(|can| can != 0)
}

pub fn uuid(number: usize) -> Result<[u8; 16]> {
    // SAFETY: it writes only its first parameter.
    get(|uuid| unsafe { (driver::extras().uuid)(uuid, number as c_int) })
}

pub fn driver_version() -> Result<c_int> {
    let (driver, _) = driver::load().map_err(|_| Error::NO_DEVICE)?;
    // SAFETY: it writes only its parameter.
    get(|version| unsafe { (driver.version)(version) })
}

impl Gpu {
    /// Also makes the context current.
    fn extras(&self) -> &'static Extras {
        self.enter();
        driver::extras()
    }

    fn handle_of(&self, function: &Function) -> Result<usize> {
        let kernel = modules::kernel_of(function);
        let images = modules::images_of(kernel.module);
        let fits = images.iter().any(|image| image.capability <= self.capability);
        require(fits, Error::NO_KERNEL_IMAGE)?;
        Ok(self.function(kernel).handle)
    }

    fn module_of(&self, code: &Code) -> Result<usize> {
        if let Some(function) = modules::functions_of(code).first() {
            let (function, extras) = (self.handle_of(function)?, self.extras());
            // SAFETY: it writes only its first parameter.
            return get(|module| unsafe { (extras.module_of)(module, function) });
        }
        let images = modules::images_of(code.module);
        require(!images.is_empty(), Error::NO_KERNEL_IMAGE)?;
        self.enter();
        let mut loaded = lock(&self.modules_without_kernels);
        let load = || self.load_best(images, Place::Nowhere);
        Ok(*loaded.entry(code.module as usize).or_insert_with(load))
    }
}

impl Cuda for Gpu {
    fn create_stream(&self, queue: Queue, flags: u32, priority: i32) -> usize {
        let mut stream = 0;
        // SAFETY: it writes only its first parameter.
        let status = unsafe { (self.extras().create_stream)(&mut stream, flags, priority) };
        self.check(status, "create a stream");
        lock(&self.streams).adopt(queue, stream);
        stream
    }

    fn destroy_stream(&self, queue: Queue) {
        let stream = self.stream(queue);
        lock(&self.streams).forget(stream);
        // SAFETY: the stream is live, and no queue has it now.
        self.check(unsafe { (self.extras().destroy_stream)(stream) }, "destroy a stream");
    }

    fn queue_of(&self, stream: usize, may_be_foreign: bool) -> Option<Queue> {
        let mut streams = lock(&self.streams);
        streams.queue_of(stream).or_else(|| {
            let queue = may_be_foreign.then(Queue::for_new_stream)?;
            streams.borrow(queue, stream);
            Some(queue)
        })
    }

    fn stream_priorities(&self) -> [i32; 2] {
        let [mut least, mut greatest] = [0; 2];
        // SAFETY: it writes only its parameters.
        let status = unsafe { (self.extras().stream_priorities)(&mut least, &mut greatest) };
        self.check(status, "read the streams' priorities");
        [least, greatest]
    }

    fn call(&self, queue: Queue, work: Box<dyn FnOnce() + Send>) {
        extern "C" fn run(work: *mut c_void) {
            // SAFETY: the driver passes the box below, once.
            unsafe { Box::from_raw(work.cast::<Box<dyn FnOnce() + Send>>())() }
        }
        let work = Box::into_raw(Box::new(work)).cast();
        // SAFETY: the stream is live.
        let status = unsafe { (self.extras().launch_on_host)(self.stream(queue), run, work) };
        self.check(status, "queue a host function");
    }

    fn create_event(&self, flags: u32) -> Event {
        self.enter();
        let mut handle = 0;
        // SAFETY: it writes only its first parameter.
        self.check(unsafe { (self.driver.create_event)(&mut handle, flags) }, "create an event");
        Event { handle, ..Event::default() }
    }

    fn destroy_event(&self, event: &Event) {
        // SAFETY: the event is live, and not used again.
        self.check(unsafe { (self.extras().destroy_event)(event.handle) }, "destroy an event");
    }

    fn record(&self, queue: Queue, event: &Event) {
        self.record_event(event.handle, self.stream(queue));
    }

    fn has_occurred(&self, event: &Event) -> bool {
        self.enter();
        // SAFETY: the event is live.
        self.is_ready(unsafe { (self.driver.query_event)(event.handle) })
    }

    fn await_event(&self, event: &Event) {
        self.enter();
        // SAFETY: the event is live.
        self.check(unsafe { (self.driver.wait_for_event)(event.handle) }, "wait for an event");
    }

    fn hold(&self, queue: Queue, event: &Event) {
        // SAFETY: both are live.
        let status = unsafe { (self.driver.join_event)(self.stream(queue), event.handle, 0) };
        self.check(status, "wait for an event");
    }

    fn milliseconds(&self, start: &Event, end: &Event) -> Result<f32> {
        self.enter();
        // SAFETY: the events are live, and it writes only its first parameter.
        get(|time| unsafe { (self.driver.elapsed_time)(time, start.handle, end.handle) })
    }

    fn copy_rows(&self, queue: Queue, to: Rows, from: Rows) {
        let side = |Rows { start, pitch, is_pageable, .. }| {
            let memory_type =
                if is_pageable { driver::MEMORY_HOST } else { driver::MEMORY_UNIFIED };
            Side { memory_type, host: start, device: start, pitch, ..Side::default() }
        };
        let copy = Copy2d { from: side(from), to: side(to), width: to.width, height: to.count };
        // SAFETY: the rows are live memory on both sides.
        self.check(unsafe { (self.driver.copy_2d)(&copy, self.stream(queue)) }, "copy memory");
    }

    fn fill(&self, queue: Queue, Rows { start, pitch, width, count, .. }: Rows, byte: u8) {
        let stream = self.stream(queue);
        // SAFETY: the rows are live memory that the driver knows.
        let status = unsafe {
            match count {
                1 => (self.driver.fill)(start, byte, width, stream),
                _ => (driver::extras().fill_2d)(start, pitch, byte, width, count, stream),
            }
        };
        self.check(status, "fill memory");
    }

    fn address_of(&self, code: &Code, variable: &Variable) -> Result<usize> {
        let (module, extras) = (self.module_of(code)?, self.extras());
        // SAFETY: the name is a C string, and it writes only its first two parameters.
        get(|start| unsafe { (extras.variable)(start, &mut 0, module, variable.name) })
    }

    fn pin(&self, start: usize, bytes: usize, flags: u32) -> Result<usize> {
        let extras = self.extras();
        // SAFETY: the program vouches for the range; the second call writes only its first parameter.
        unsafe {
            outcome((extras.pin)(start, bytes, flags | driver::HOST_PORTABLE_AND_MAPPED))?;
            get(|mapped| (extras.mapped_address)(mapped, start, 0))
        }
    }

    fn unpin(&self, start: usize) {
        // SAFETY: `pin` took this address.
        self.check(unsafe { (self.extras().unpin)(start) }, "unpin memory");
    }

    fn set_peer_access(&self, peer: usize, is_enabled: bool) {
        let extras = self.extras();
        // SAFETY: contexts are retained for ever.
        let status = unsafe {
            if is_enabled { (extras.enable_peer)(peer, 0) } else { (extras.disable_peer)(peer) }
        };
        self.check(status, "change the access to a peer");
    }

    fn start(&self, queue: Queue, launch: &Launch) -> Result {
        let (function, stream) = (self.handle_of(launch.function)?, self.stream(queue));
        let ([x, y, z], [width, height, depth]) = (launch.grid, launch.block);
        let shared = launch.dynamic_shared_bytes.try_into().map_err(|_| Error::INVALID_VALUE)?;
        let (arguments, extra) =
            (launch.arguments.as_ptr().cast_mut().cast(), std::ptr::null_mut());
        // SAFETY: there is an argument for each of the kernel's parameters.
        outcome(unsafe {
            (self.driver.launch)(
                function, x, y, z, width, height, depth, shared, stream, arguments, extra,
            )
        })
    }

    fn function_attribute(&self, function: &Function, attribute: i32) -> Result<i32> {
        let function = self.handle_of(function)?;
        self.enter();
        // SAFETY: it writes only its first parameter.
        get(|value| unsafe { (self.driver.function_attribute)(value, attribute, function) })
    }

    fn set_function_attribute(&self, function: &Function, attribute: i32, value: i32) -> Result {
        let function = self.handle_of(function)?;
        // SAFETY: the function is loaded for ever.
        outcome(unsafe { (self.extras().set_function_attribute)(function, attribute, value) })
    }

    fn resident_blocks(&self, function: &Function, threads: i32, shared: usize) -> Result<i32> {
        let function = self.handle_of(function)?;
        self.enter();
        // SAFETY: it writes only its first parameter.
        get(|blocks| unsafe { (self.driver.occupancy)(blocks, function, threads, shared) })
    }

    fn limit(&self, limit: i32, value: Option<usize>) -> Result<usize> {
        let extras = self.extras();
        // SAFETY: the first takes no pointer, and the second writes only its first parameter.
        unsafe {
            value.map_or(Ok(()), |value| outcome((extras.set_limit)(limit, value)))?;
            get(|value| (extras.limit)(value, limit))
        }
    }
}

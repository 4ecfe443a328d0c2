//! One launch on an accelerator: its shape, and the memory that the runtime supplies.
#![allow(unsafe_code)]

use super::Accelerator;
use super::backend::Space;
use super::geometry::{self, Geometry};
use super::pending::Lease;
use super::pool::Block;
use crate::construct::Work;
use crate::error::Place;
use crate::events::{self, Activity, Event, Shape};
use crate::host::{self, Text};
use crate::queue::Queue;
use crate::{lock, settings};
use gangway_abi::profile::{DESCRIBED, Estimate, HAS_FORMULA, formula};
use gangway_abi::{
    Kernel, Launch, PARTIALS_OFFSET, PRIVATE_SLOT, Product, SCRATCH_SLOT, kernel_flags,
};
use rustc_hash::FxHashMap;
use std::ffi::{CStr, c_char};
use std::sync::atomic::Ordering;

/// A kernel and its arguments.
pub struct Call<'a> {
    pub kernel: &'static Kernel,
    pub arguments: &'a mut [u64],
    pub launch: Launch,
    /// What follows the launch's record, if the kernel is described.
    estimate: *const Estimate,
    /// The addresses of a CUDA kernel's arguments.
    given: &'a [usize],
}

impl<'a> Call<'a> {
    /// # Safety
    /// The records must be as the ABI describes them, and the kernel's object must stay loaded
    /// until it is unregistered.
    pub unsafe fn new(kernel: *const Kernel, launch: *const Launch) -> Self {
        let estimate = launch.wrapping_add(1).cast();
        // SAFETY: the caller's promise.
        let (kernel, launch) = unsafe { (&*kernel, *launch) };
        let arguments = match launch.argument_count as usize {
            0 => &mut [],
            // SAFETY: the caller's promise.
            count => unsafe { std::slice::from_raw_parts_mut(launch.arguments, count) },
        };
        Self { kernel, arguments, launch, estimate, given: &[] }
    }

    /// For the listeners of a CUDA kernel's launch.
    pub fn without_arguments(kernel: &'static Kernel) -> Self {
        // SAFETY: the record is numbers and a pointer, and zeros say that there are no arguments.
        let launch = unsafe { std::mem::zeroed() };
        Self { kernel, arguments: &mut [], launch, estimate: std::ptr::null(), given: &[] }
    }

    pub fn given(self, given: &'a [usize]) -> Self {
        Self { given, ..self }
    }

    pub fn estimate(&self, shape: Shape) -> Option<Estimate> {
        if let Shape::Gpu { grid: [x, y, z], block: [width, height, depth] } = shape
            && self.kernel.flags & HAS_FORMULA != 0
        {
            // SAFETY: the flag's promise.
            let formula = unsafe { CStr::from_ptr(next_text(next_text(self.kernel.name))) };
            let argument = |index: usize, bytes: usize| {
                let unused = 64 - 8 * bytes.clamp(1, 8);
                Some((host::read(*self.given.get(index)?, bytes) as i64) << unused >> unused)
            };
            let sizes = [width, height, depth, x, y, z];
            return formula::evaluate(formula.to_str().ok()?, sizes, argument);
        }
        // SAFETY: the flag's promise.
        (self.kernel.flags & DESCRIBED != 0).then(|| unsafe { *self.estimate })
    }

    /// What the compiler knows of the kernel, for a profiler.
    pub fn facts(&self) -> Text {
        if self.kernel.flags & (DESCRIBED | HAS_FORMULA) == 0 {
            return Text::NONE;
        }
        // SAFETY: either flag's promise.
        Text::new(unsafe { next_text(self.kernel.name) })
    }

    pub fn place(&self) -> Place {
        Place::from(&self.kernel.site)
    }

    pub fn scratch_bytes(&self, gangs: usize) -> usize {
        PARTIALS_OFFSET as usize + gangs * self.kernel.partial_bytes as usize
    }
}

/// # Safety
/// `text` is a C string, and another follows it.
unsafe fn next_text(text: *const c_char) -> *const c_char {
    // SAFETY: the caller's promise.
    unsafe { text.add(CStr::from_ptr(text).count_bytes() + 1) }
}

impl Accelerator {
    pub fn launch(&self, work: &mut Work, mut call: Call) {
        let (kernel, queue, place) = (call.kernel, work.queue, call.place());
        if !kernel.missing_function.is_null() {
            let function = Text::new(kernel.missing_function);
            fail!(
                place,
                "this region calls '{function}', which has no code for {}; mark it with \
                 'acc routine', and compile and link it with Gangway",
                self.id.kind.name()
            );
        }
        if kernel.flags & kernel_flags::WRITES_POINTERS != 0 {
            self.pointers_written.store(true, Ordering::Relaxed);
        }
        let geometry = self.shape(work, &mut call);
        // The lock lasts until the kernel is queued, so that no other thread frees the scratch.
        let mut scratch = (kernel.partial_bytes > 0).then(|| lock(&self.scratch));
        if let Some(scratch) = &mut scratch {
            let bytes = call.scratch_bytes(geometry.blocks() as usize);
            call.arguments[SCRATCH_SLOT] = self.scratch(scratch, work, bytes) as u64;
        }
        work.is_busy = true;
        let activity = Activity::Launch(&call, geometry.into());
        events::observe(
            || Event { place, device: self.id, queue, activity },
            || self.backend.launch(queue, &call, geometry),
            || self.wait(Some(queue)),
        );
    }

    /// Queues a product, if that is worth it and there is room.
    pub fn product(
        &self,
        work: &mut Work,
        product: &Product,
        bytes: usize,
        place: Place,
    ) -> Option<usize> {
        let queue = work.queue;
        let result =
            self.backend.is_worth_multiplying(product).then(|| match product.result {
                0 => self.private_memory(work, bytes),
                given => Some(given as usize),
            })??;
        work.is_busy = true;
        events::observe(
            || Event { place, device: self.id, queue, activity: Activity::Multiply(product) },
            || self.backend.multiply(queue, product, result, place),
            || self.wait(Some(queue)),
        );
        Some(result)
    }

    /// Chooses a geometry whose private memory can be had, and sets that argument.
    fn shape(&self, work: &mut Work, call: &mut Call) -> Geometry {
        let launch = &mut call.launch;
        let clauses = [&mut launch.num_gangs, &mut launch.num_workers, &mut launch.vector_length];
        for (clause, default) in clauses.into_iter().zip(settings::get().dimensions) {
            if *clause <= 0 {
                *clause = default;
            }
        }
        let occupancy = self.backend.occupancy(call.kernel);
        let mut card = self.card;
        loop {
            let geometry = geometry::choose(call.kernel, &call.launch, &card, &occupancy);
            let bytes = geometry.private_bytes(&call.launch);
            if bytes == 0 {
                return geometry;
            }
            if let Some(start) = self.private_memory(work, bytes) {
                call.arguments[PRIVATE_SLOT] = start as u64;
                return geometry;
            }
            if geometry.blocks() == 1 {
                self.fail_full(Space::Device, bytes, "one gang's private data", call.place());
            }
            card.private_memory = bytes / 2;
        }
    }

    /// A construct's kernels run one after another, so they share it.
    fn private_memory(&self, work: &mut Work, bytes: usize) -> Option<usize> {
        if work.private.is_none_or(|block| block.bytes < bytes) {
            let block = self.try_allocate(Space::Device, bytes)?;
            work.leases.push(Lease::Memory(Space::Device, block));
            work.private = Some(block);
        }
        work.private.map(|block| block.start)
    }

    fn scratch(
        &self,
        by_queue: &mut FxHashMap<Queue, Block>,
        work: &mut Work,
        bytes: usize,
    ) -> usize {
        if let Some(block) = by_queue.get(&work.queue).filter(|block| block.bytes >= bytes) {
            return block.start;
        }
        let what = "a reduction's partial results";
        let block = self.allocate(Space::Device, bytes.next_power_of_two(), what, work.place);
        self.backend.zero(work.queue, block.start, PARTIALS_OFFSET as usize);
        let outgrown = by_queue.insert(work.queue, block);
        work.leases.extend(outgrown.map(|block| Lease::Memory(Space::Device, block)));
        block.start
    }
}

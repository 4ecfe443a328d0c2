//! Loads a kernel on a card when it is first launched there, with as little of its module as it can.

use super::driver::{self, Status};
use super::{Gpu, ptx};
use crate::devices::DeviceId;
use crate::devices::backend::Backend;
use crate::devices::cuda::Cuda;
use crate::devices::geometry::Occupancy;
use crate::error::Place;
use crate::events::{self, Activity, Event};
use crate::queue::Queue;
use gangway_abi::{DeviceKind, Image, Kernel};
use std::ffi::{CStr, c_int, c_void};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicPtr, Ordering};

const JIT_LINE_INFO: c_int = 13;
const HEAP_LIMIT: c_int = 2;
const HEAP_BYTES: usize = 512 << 20;

pub struct Function {
    pub handle: usize,
    pub occupancy: Occupancy,
}

/// What a record's `state` points to: one value for each card.
type PerCard<T> = Vec<OnceLock<T>>;

/// # Safety
/// Every use of this `state` must be through this function, with the same `T`.
unsafe fn slot<T: Sync>(state: &AtomicPtr<c_void>, card: usize) -> &'static OnceLock<T> {
    if state.load(Ordering::Acquire).is_null() {
        let cards = super::count().unwrap_or(0);
        let slots: Box<PerCard<T>> = Box::new((0..cards).map(|_| OnceLock::new()).collect());
        let (null, slots) = (std::ptr::null_mut(), Box::into_raw(slots));
        if state.compare_exchange(null, slots.cast(), Ordering::AcqRel, Ordering::Acquire).is_err()
        {
            // SAFETY: another thread won, so nothing else has this box.
            drop(unsafe { Box::from_raw(slots) });
        }
    }
    // SAFETY: the state is a `PerCard<T>` that is never freed, as the caller promises.
    let slots = unsafe { &*state.load(Ordering::Acquire).cast::<PerCard<T>>() };
    &slots[card]
}

/// The images that can run on a card, best first: a cubin needs no compiling, and PTX for a later
/// card uses more of it.
fn candidates(images: &[Image], capability: u32) -> Vec<&Image> {
    let runs = |image: &&Image| {
        image.capability <= capability
            && (image.is_cubin == 0 || image.capability / 10 == capability / 10)
    };
    let mut images: Vec<_> = images.iter().filter(runs).collect();
    images.sort_by_key(|image| std::cmp::Reverse((image.is_cubin != 0, image.capability)));
    images
}

fn bytes_of(image: &Image) -> &[u8] {
    // SAFETY: the ABI's image has that many bytes.
    unsafe { std::slice::from_raw_parts(image.bytes, image.length as usize) }
}

impl Gpu {
    pub(super) fn function(&self, kernel: &Kernel) -> &'static Function {
        // SAFETY: a kernel's state is used only here and in `loaded`.
        unsafe { slot(&kernel.state, self.number) }.get_or_init(|| self.load_function(kernel))
    }

    /// `None` until it has been loaded.
    pub(super) fn loaded(&self, kernel: &Kernel) -> Option<&'static Function> {
        // SAFETY: as in `function`.
        unsafe { slot(&kernel.state, self.number) }.get()
    }

    fn load_function(&self, kernel: &Kernel) -> Function {
        self.enter();
        let (driver, place) = (self.driver, Place::from(&kernel.site));
        // SAFETY: a kernel points to its object's module, whose state is used only here.
        let (module, loaded) =
            unsafe { (&*kernel.module, slot(&(*kernel.module).state, self.number)) };
        let images = match module.image_count as usize {
            0 => fail!(place, "this region was not built for nvidia (--device=nvidia)"),
            // SAFETY: the ABI's module has that many images.
            count => unsafe { std::slice::from_raw_parts(module.images, count) },
        };
        self.make_heap_for(images);
        // SAFETY: the name is a C string.
        let name = unsafe { CStr::from_ptr(kernel.name) }.to_bytes();
        let alone = candidates(images, self.capability).first().and_then(|best| {
            let text = ptx::alone(bytes_of(best), name)?;
            self.observed(place, || self.load_image(&text, false, place).ok())
        });
        let whole = || self.observed(place, || self.load_best(images, place));
        let module = alone.unwrap_or_else(|| *loaded.get_or_init(whole));
        let check = |status| {
            if status != Status::SUCCESS {
                self.fail(status, place, "load this region");
            }
        };
        let (mut handle, mut most) = (0, 0);
        // SAFETY: the name is a C string, and both calls write only their first parameter.
        unsafe {
            check((driver.function)(&mut handle, module, kernel.name));
            check((driver.function_attribute)(&mut most, driver::FUNCTION_MOST_THREADS, handle));
        }
        let occupancy = Occupancy::from_fn(|threads| {
            let mut blocks = 0;
            if threads as c_int <= most {
                // SAFETY: it writes only its first parameter.
                check(unsafe { (driver.occupancy)(&mut blocks, handle, threads as c_int, 0) });
            }
            blocks as u32
        });
        Function { handle, occupancy }
    }

    fn observed<T: Default>(&self, place: Place, load: impl FnOnce() -> T) -> T {
        let (device, mut result) =
            (DeviceId { kind: DeviceKind::Nvidia, number: self.number }, T::default());
        let event = || Event { place, device, queue: Queue::SYNC, activity: Activity::Load };
        events::observe(event, || result = load(), || ());
        result
    }

    /// The driver's own heap is too small for every thread to have a temporary in it. It refuses a
    /// new size once a kernel has used the heap, which then stays as it is.
    fn make_heap_for(&self, images: &[Image]) {
        let first = images.iter().find(|image| image.is_cubin == 0);
        let uses_heap = first.is_some_and(|image| ptx::uses_heap(bytes_of(image)));
        if uses_heap && self.limit(HEAP_LIMIT, None).is_ok_and(|bytes| bytes < HEAP_BYTES) {
            _ = self.limit(HEAP_LIMIT, Some(HEAP_BYTES));
        }
    }

    pub(super) fn load_best(&self, images: &[Image], place: Place) -> usize {
        let capability = self.capability;
        let mut problem = format!("it has no code for this card; build with -gpu=cc{capability}");
        // A driver that is too old for one image may still take the next.
        for image in candidates(images, capability) {
            match self.load_image(bytes_of(image), image.is_cubin != 0, place) {
                Ok(module) => return module,
                Err(reason) => problem = reason,
            }
        }
        fail!(place, "cannot load this region on nvidia:{}: {problem}", self.number)
    }

    fn load_image(&self, bytes: &[u8], is_cubin: bool, place: Place) -> Result<usize, String> {
        // The copy aligns a cubin's ELF header and ends PTX with a zero.
        let aligned = [bytes, &[0]].concat();
        let mut log = [0u8; 4096];
        // The driver drops the lines of `-gpu=lineinfo` unless it is asked to keep them.
        let has_lines = !is_cubin && bytes.windows(6).any(|text| text == b"\t.loc\t");
        let mut options = [driver::JIT_ERROR_LOG, driver::JIT_ERROR_LOG_BYTES, JIT_LINE_INFO];
        let mut values = [log.as_mut_ptr() as usize, log.len() - 1, has_lines.into()];
        let (mut module, options, values) = (0, options.as_mut_ptr(), values.as_mut_ptr());
        // SAFETY: there are three options, and the log is longer than they say.
        match unsafe {
            (self.driver.load_module)(&mut module, aligned.as_ptr(), 3, options, values)
        } {
            Status::SUCCESS => {
                // A driver that loads lazily may read the image at a later launch.
                std::mem::forget(aligned);
                Ok(module)
            }
            status if status.is_fault() => self.fail(status, place, "load this region"),
            status => {
                let log = CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy();
                Err(format!("{}\n{log}", self.driver.explain(status)).trim_end().to_owned())
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cubin_of_the_cards_generation_comes_before_the_latest_ptx() {
        let images =
            [(50, 0), (70, 0), (70, 1), (80, 1), (89, 1), (90, 0)].map(|(capability, is_cubin)| {
                Image { bytes: c"".as_ptr().cast(), length: 1, capability, is_cubin }
            });
        let order = |card| -> Vec<_> {
            candidates(&images, card).iter().map(|it| (it.capability, it.is_cubin)).collect()
        };
        assert_eq!(order(86), [(80, 1), (70, 0), (50, 0)]);
        assert_eq!(order(120), [(90, 0), (70, 0), (50, 0)]);
        assert_eq!(order(37), []);
    }
}

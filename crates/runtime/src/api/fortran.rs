//! The routines of `openacc_lib.h` that take Fortran's descriptors and strings. Each calls the C
//! routine of its name, and its safety contract is its interface there.

use super::*;
use std::ffi::CStr;

/// `CFI_cdesc_t`, up to its dimensions.
#[repr(C)]
pub struct Descriptor {
    base: usize,
    element_bytes: usize,
    version: i32,
    rank: u8,
    type_code: i8,
    attribute: u8,
    extra: u8,
    /// Each has a lower bound, an extent, and a stride in bytes.
    dimensions: [[i64; 3]; 0],
}

const INTEGER_TYPES: std::ops::RangeInclusive<i8> = 1..=24;
const DERIVED_TYPE: i8 = 42;

/// An argument that is passed by descriptor; null if it is absent.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Argument(*const Descriptor);

impl Argument {
    fn header(&self) -> Option<&Descriptor> {
        // SAFETY: Flang passes null, or a descriptor that outlives the call.
        unsafe { self.0.as_ref() }
    }

    fn base(self) -> usize {
        self.header().map_or(0, |header| header.base)
    }

    /// The address that a `c_ptr` holds, or else the argument's own.
    fn address(self) -> usize {
        let is_pointer =
            |it: &&Descriptor| (it.type_code, it.rank, it.element_bytes) == (DERIVED_TYPE, 0, 8);
        self.header()
            .filter(is_pointer)
            .map_or(self.base(), |it| crate::host::read_pointer(it.base))
    }

    fn integer(self, routine: &'static str) -> Option<i64> {
        let header = self.header()?;
        if header.rank != 0 || !INTEGER_TYPES.contains(&header.type_code) {
            fail!(Place::Routine(routine), "a length or a queue must be an integer");
        }
        // SAFETY: the descriptor is of one integer of this size.
        Some(unsafe {
            match header.element_bytes {
                1 => (*(header.base as *const i8)).into(),
                2 => (*(header.base as *const i16)).into(),
                4 => (*(header.base as *const i32)).into(),
                _ => *(header.base as *const i64),
            }
        })
    }

    fn length(self, routine: &'static str) -> usize {
        self.integer(routine).unwrap_or(0).max(0) as usize
    }

    fn queue(self, routine: &'static str) -> c_int {
        self.integer(routine).unwrap_or_else(|| fail!(Place::Routine(routine), "it needs a queue"))
            as c_int
    }

    /// The length that the program gave, or else that of all the elements.
    fn bytes(self, given: Self, routine: &'static str) -> usize {
        let Some(header) = self.header().filter(|it| given.0.is_null() && it.base != 0) else {
            return given.length(routine);
        };
        // SAFETY: `rank` dimensions follow the header.
        let dimensions = unsafe {
            std::slice::from_raw_parts(
                (&raw const (*self.0).dimensions).cast::<[i64; 3]>(),
                header.rank.into(),
            )
        };
        dimensions.iter().fold(header.element_bytes, |bytes, &[_, extent, stride]| {
            if extent < 0 || (extent > 1 && bytes > 0 && stride != bytes as i64) {
                fail!(Place::Routine(routine), "the array must be contiguous and of a known size");
            }
            bytes * extent as usize
        })
    }
}

macro_rules! routines {
    ($($symbol:ident($($parameter:ident: $type:ty),*) $(-> $result:ty)? = $call:expr;)*) => {$(
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $symbol($($parameter: $type),*) $(-> $result)? {
            // SAFETY: the caller keeps the C routine's contract.
            unsafe { $call }
        }
    )*};
}

/// Those that take an array, or its first element and a length.
macro_rules! data_routines {
    ($($symbol:ident $routine:ident),*) => {routines! {$(
        $symbol(data: Argument, bytes: Argument) =
            _ = $routine(data.base(), data.bytes(bytes, stringify!($routine)));
    )*}};
}

/// The same with a queue, which stands in the length's place if there is none.
macro_rules! queued_routines {
    ($($symbol:ident $routine:ident),*) => {routines! {$(
        $symbol(data: Argument, second: Argument, third: Argument) = {
            let (bytes, queue) = if third.0.is_null() { (third, second) } else { (second, third) };
            let name = stringify!($routine);
            $routine(data.base(), data.bytes(bytes, name), queue.queue(name))
        };
    )*}};
}

macro_rules! copying_routines {
    ($($symbol:ident $routine:ident $queued_symbol:ident $queued:ident $to:ident $from:ident),*) => {routines! {$(
        $symbol(to: Argument, from: Argument, bytes: Argument) =
            $routine(to.$to(), from.$from(), bytes.length(stringify!($routine)));
        $queued_symbol(to: Argument, from: Argument, bytes: Argument, queue: Argument) =
            $queued(to.$to(), from.$from(), bytes.length(stringify!($queued)), queue.queue(stringify!($queued)));
    )*}};
}

data_routines! {
    acc_copyin_ acc_copyin, acc_pcopyin_ acc_pcopyin, acc_present_or_copyin_ acc_present_or_copyin,
    acc_create_ acc_create, acc_pcreate_ acc_pcreate, acc_present_or_create_ acc_present_or_create,
    acc_copyout_ acc_copyout, acc_copyout_finalize_ acc_copyout_finalize,
    acc_delete_ acc_delete, acc_delete_finalize_ acc_delete_finalize,
    acc_update_device_ acc_update_device, acc_update_self_ acc_update_self
}

queued_routines! {
    acc_copyin_async_ acc_copyin_async, acc_create_async_ acc_create_async,
    acc_copyout_async_ acc_copyout_async, acc_copyout_finalize_async_ acc_copyout_finalize_async,
    acc_delete_async_ acc_delete_async, acc_delete_finalize_async_ acc_delete_finalize_async,
    acc_update_device_async_ acc_update_device_async, acc_update_self_async_ acc_update_self_async
}

copying_routines! {
    acc_memcpy_to_device_ acc_memcpy_to_device
        acc_memcpy_to_device_async_ acc_memcpy_to_device_async address base,
    acc_memcpy_from_device_ acc_memcpy_from_device
        acc_memcpy_from_device_async_ acc_memcpy_from_device_async base address,
    acc_memcpy_device_ acc_memcpy_device
        acc_memcpy_device_async_ acc_memcpy_device_async address address
}

/// Flang keeps local arrays on the stack that other compilers make static. Linux leaves the main
/// thread's stack at least 128 MiB to grow into, whatever the limit was when the program started.
#[unsafe(no_mangle)]
pub extern "C" fn __gangway_fortran_grow_stack() {
    const BYTES: libc::rlim_t = 120 << 20;
    let mut limit = libc::rlimit { rlim_cur: BYTES, rlim_max: BYTES };
    // SAFETY: both take the address of a valid record.
    unsafe {
        if libc::getrlimit(libc::RLIMIT_STACK, &mut limit) == 0 && limit.rlim_cur < BYTES {
            limit.rlim_cur = BYTES.min(limit.rlim_max);
            libc::setrlimit(libc::RLIMIT_STACK, &limit);
        }
    }
}

// For a program that declares them `external`, which would otherwise get `libomp`'s answers.
routines! {
    omp_get_num_devices_() -> c_int = omp_get_num_devices();
    omp_get_initial_device_() -> c_int = omp_get_initial_device();
    omp_get_device_num_() -> c_int = omp_get_device_num();
}

routines! {
    acc_is_present_(data: Argument, bytes: Argument) -> c_int =
        acc_is_present(data.base(), data.bytes(bytes, "acc_is_present"));
    acc_malloc_(bytes: Argument) -> usize = acc_malloc(bytes.length("acc_malloc"));
    acc_map_data_(data: Argument, device: Argument, bytes: Argument) =
        acc_map_data(data.address(), device.address(), bytes.length("acc_map_data"));
    acc_memcpy_d2d_(to: Argument, from: Argument, bytes: Argument, to_number: c_int, from_number: c_int) =
        acc_memcpy_d2d(to.base(), from.base(), bytes.length("acc_memcpy_d2d"), to_number, from_number);
    acc_wait_any_(count: c_int, queues: *const c_int) -> c_int = match acc_wait_any(count, queues) {
        none @ ..0 => none,
        index => index + 1,
    };
    acc_get_property_string_(number: c_int, kind: c_int, property: c_int, string: *mut u8, length: usize) = {
        let text = acc_get_property_string(number, kind, property);
        let text = if text.is_null() { &[] } else { CStr::from_ptr(text).to_bytes() };
        for (index, letter) in std::slice::from_raw_parts_mut(string, length).iter_mut().enumerate() {
            *letter = text.get(index).copied().unwrap_or(b' ');
        }
    };
}

routines! {
    __gangway_fortran_is_absent(array: Argument) -> bool =
        array.base() != 0 && acc_is_present(array.base(), 1) == 0;
}

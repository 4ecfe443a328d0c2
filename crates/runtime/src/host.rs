//! The program's own memory.
//!
//! The runtime holds addresses as integers. Every one that reaches this module either names data
//! that the program passed to an entry point, which vouches for it, or memory that the runtime
//! allocated and still owns.
#![allow(unsafe_code)]

use std::alloc::{self, Layout};
use std::ffi::{CStr, c_char};
use std::fmt::{self, Display};

/// No object lies below this address.
pub const FIRST_PAGE: usize = 4096;
pub const POINTER_BYTES: usize = size_of::<usize>();

pub fn copy(to: usize, from: usize, bytes: usize) {
    if bytes > 0 {
        // SAFETY: both ranges are live, as the module's contract says; they may overlap.
        unsafe { std::ptr::copy(from as *const u8, to as *mut u8, bytes) }
    }
}

pub fn fill(start: usize, byte: u8, bytes: usize) {
    if bytes > 0 {
        // SAFETY: the range is live, as the module's contract says.
        unsafe { std::ptr::write_bytes(start as *mut u8, byte, bytes) }
    }
}

/// The value of up to 8 bytes, extended with zeros.
pub fn read(address: usize, bytes: usize) -> u64 {
    let mut value = 0u64;
    copy(&raw mut value as usize, address, bytes.min(8));
    value
}

pub fn write(address: usize, value: u64, bytes: usize) {
    copy(address, &raw const value as usize, bytes.min(8));
}

pub fn read_pointer(address: usize) -> usize {
    read(address, POINTER_BYTES) as usize
}

pub fn snapshot(start: usize, bytes: usize) -> Vec<u8> {
    let mut copied = vec![0; bytes];
    copy(copied.as_mut_ptr() as usize, start, bytes);
    copied
}

pub fn total_memory() -> usize {
    pages_in_bytes(libc::_SC_PHYS_PAGES)
}

pub fn free_memory() -> usize {
    pages_in_bytes(libc::_SC_AVPHYS_PAGES)
}

fn pages_in_bytes(name: i32) -> usize {
    // SAFETY: `sysconf` has no precondition.
    let bytes = unsafe { libc::sysconf(name) * libc::sysconf(libc::_SC_PAGESIZE) };
    bytes.max(0) as usize
}

pub fn is_main_thread() -> bool {
    // SAFETY: neither call has a precondition.
    unsafe { libc::syscall(libc::SYS_gettid) == libc::getpid().into() }
}

/// How many cores a process may run on, or zero if that cannot be read.
pub fn cores_in_mask(process: u32) -> usize {
    let mut mask = [0u64; 64];
    // SAFETY: it writes at most the given number of bytes.
    unsafe {
        libc::sched_getaffinity(process as i32, size_of_val(&mask), mask.as_mut_ptr().cast())
    };
    mask.iter().map(|word| word.count_ones() as usize).sum()
}

/// Exit handlers run newest first, so a library that has just started would shut down before the
/// handlers and static destructors that the program registered earlier. This runs those first.
pub fn run_own_exit_handlers_first() {
    unsafe extern "C" {
        static __dso_handle: *const std::ffi::c_void;
        fn __cxa_finalize(object: *const std::ffi::c_void);
    }
    extern "C" fn run() {
        // SAFETY: the process is exiting, and each handler runs only once.
        unsafe { __cxa_finalize(__dso_handle) };
    }
    at_exit(run);
}

pub fn at_exit(handler: extern "C" fn()) {
    // SAFETY: the library that holds the process's runtime is never unloaded.
    unsafe { libc::atexit(handler) };
}

/// Heap memory that is aligned as device memory is, and not initialised.
pub struct Buffer {
    block: usize,
    layout: Layout,
}

impl Buffer {
    const ALIGNMENT: usize = 256;

    pub fn new(bytes: usize) -> Option<Self> {
        // Aligned by hand: glibc's `posix_memalign` may not reuse a freed block of the same size,
        // so a buffer for each launch would grow the heap by many times its size.
        let layout = Layout::array::<u8>(bytes.checked_add(Self::ALIGNMENT)?).ok()?;
        // SAFETY: the size is not zero.
        let block = unsafe { alloc::alloc(layout) } as usize;
        (block != 0).then(|| Self { block, layout })
    }

    pub fn start(&self) -> usize {
        self.block.next_multiple_of(Self::ALIGNMENT)
    }

    pub fn bytes(&self) -> usize {
        self.layout.size() - Self::ALIGNMENT
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        // SAFETY: `new` allocated it with this layout.
        unsafe { alloc::dealloc(self.block as *mut u8, self.layout) }
    }
}

/// One of the program's static C strings, or null.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Text(usize);

impl Text {
    pub const NONE: Self = Self(0);

    pub fn new(text: *const c_char) -> Self {
        Self(text as usize)
    }

    pub fn as_ptr(self) -> *const c_char {
        self.0 as *const c_char
    }
}

impl Display for Text {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if *self == Self::NONE {
            return Ok(());
        }
        // SAFETY: the ABI's strings are static and end in a zero byte.
        out.write_str(&unsafe { CStr::from_ptr(self.0 as *const c_char) }.to_string_lossy())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_buffer_is_aligned_and_lies_within_its_block() {
        for bytes in [0, 1, 255, 256, 257, 8 << 20] {
            let buffer = Buffer::new(bytes).unwrap();
            assert_eq!((buffer.start() % 256, buffer.bytes()), (0, bytes));
            assert!(buffer.start() + bytes <= buffer.block + buffer.layout.size());
        }
    }

    #[test]
    fn a_buffer_that_cannot_exist_is_refused() {
        assert!(Buffer::new(usize::MAX).is_none() && Buffer::new(usize::MAX / 2).is_none());
    }
}

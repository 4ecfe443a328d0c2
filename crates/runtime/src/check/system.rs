//! What the checker needs of the operating system.
#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};
use std::ops::Range;

pub const PAGE: usize = 4096;

/// Addresses that take memory only once they are written. They are never given back.
pub fn reserve(bytes: usize) -> Option<usize> {
    let protection = libc::PROT_READ | libc::PROT_WRITE;
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
    // SAFETY: a new mapping changes no memory that is in use, and nor does the advice.
    unsafe {
        let start = libc::mmap(std::ptr::null_mut(), bytes, protection, flags, -1, 0);
        (start != libc::MAP_FAILED).then(|| {
            libc::madvise(start, bytes, libc::MADV_NOHUGEPAGE);
            start as usize
        })
    }
}

/// Gives back the memory of whole pages from [`reserve`], which then read as zeros.
pub fn discard(pages: Range<usize>) {
    // SAFETY: the checker owns the pages, and keeps no reference into them.
    unsafe { libc::madvise(pages.start as *mut c_void, pages.len(), libc::MADV_DONTNEED) };
}

/// The parts of the loaded objects in memory, and whether each holds constants.
pub fn segments() -> Vec<(Range<usize>, bool)> {
    unsafe extern "C" fn add(info: *mut libc::dl_phdr_info, _: usize, all: *mut c_void) -> c_int {
        // SAFETY: the loader passes a valid record, and `all` is the vector below.
        let (info, all) = unsafe { (&*info, &mut *all.cast::<Vec<(Range<usize>, bool)>>()) };
        // SAFETY: the record has that many headers.
        for header in unsafe { std::slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into()) }
        {
            let is_fixed = header.p_flags & libc::PF_W == 0;
            if header.p_type == libc::PT_LOAD || header.p_type == libc::PT_GNU_RELRO {
                let start = (info.dlpi_addr + header.p_vaddr) as usize;
                all.push((start..start + header.p_memsz as usize, is_fixed));
            }
        }
        0
    }
    let mut all: Vec<(Range<usize>, bool)> = Vec::new();
    // SAFETY: `add` keeps the callback's contract.
    unsafe { libc::dl_iterate_phdr(Some(add), (&raw mut all).cast()) };
    all
}

/// Whether two ranges of live memory hold the same bytes.
pub fn are_equal(first: usize, second: usize, bytes: usize) -> bool {
    // SAFETY: both are live, as for the functions of `host`.
    unsafe { libc::memcmp(first as *const c_void, second as *const c_void, bytes) == 0 }
}

/// Has the program end with 1, where it would end with 0, if `has_failed` says so then.
pub fn fail_at_exit(has_failed: fn() -> bool) {
    unsafe extern "C" {
        fn on_exit(handler: extern "C" fn(c_int, *mut c_void), argument: *mut c_void) -> c_int;
    }
    extern "C" fn handler(status: c_int, has_failed: *mut c_void) {
        // SAFETY: the argument is the function below. The GNU C library lets a handler call `exit`,
        // and then goes on with the handlers that are left.
        unsafe {
            if std::mem::transmute::<*mut c_void, fn() -> bool>(has_failed)() && status & 0xff == 0
            {
                libc::exit(1);
            }
        }
    }
    // SAFETY: the library that holds the process's runtime is never unloaded.
    unsafe { on_exit(handler, has_failed as *mut c_void) };
}

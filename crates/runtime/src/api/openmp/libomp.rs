//! Finds `libomp`'s symbols, if the program has that library.

use crate::error::Place;
use std::ffi::{CStr, c_int, c_void};

/// # Safety
/// `F` is a pointer of the symbol's type.
unsafe fn find<F: Copy>(library: *mut c_void, name: &CStr) -> Option<F> {
    // SAFETY: the name ends with a null byte, and the function's contract.
    unsafe {
        let address = libc::dlsym(library, name.as_ptr());
        (!address.is_null()).then(|| std::mem::transmute_copy(&address))
    }
}

/// The definition that the program's calls reach, which may be the runtime's.
///
/// # Safety
/// As [`find`].
pub unsafe fn first<F: Copy>(name: &CStr) -> Option<F> {
    // SAFETY: the function's contract.
    unsafe { find(libc::RTLD_DEFAULT, name) }
}

/// The library's own definition.
///
/// # Safety
/// As [`find`].
pub unsafe fn own<F: Copy>(name: &CStr) -> Option<F> {
    // SAFETY: `dladdr` fills the record, with a name that lives as long as the library.
    unsafe {
        let mut library: libc::Dl_info = std::mem::zeroed();
        libc::dladdr(first(c"__kmpc_global_thread_num")?, &mut library);
        find(libc::dlopen(library.dli_fname, libc::RTLD_LAZY | libc::RTLD_NOLOAD), name)
    }
}

/// Debian 12 has the headers of LLVM 22 over the library of LLVM 19, which has another number for
/// `omp_default_mem_space` and would abort.
///
/// # Safety
/// As `omp_init_allocator`.
pub unsafe fn init_allocator(space: usize, count: c_int, traits: usize) -> usize {
    const DEFAULT_IN_HEADERS: usize = 99;
    type Init = unsafe extern "C" fn(usize, c_int, usize) -> usize;
    // SAFETY: `omp.h` gives both these types, and the function's contract.
    unsafe {
        let default =
            own::<&usize>(c"omp_default_mem_space").filter(|_| space == DEFAULT_IN_HEADERS);
        let Some(init) = own::<Init>(c"omp_init_allocator") else {
            fail!(Place::Routine("omp_init_allocator"), "libomp is not loaded; link with -mp")
        };
        init(default.copied().unwrap_or(space), count, traits)
    }
}

/// Fortran passes the same by reference.
///
/// # Safety
/// As [`init_allocator`].
pub unsafe fn init_fortran_allocator(space: &usize, count: &c_int, traits: usize) -> usize {
    // SAFETY: the function's contract.
    unsafe { init_allocator(*space, *count, traits) }
}

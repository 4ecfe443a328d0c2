//! `nowait`, and the routines that do not wait either.
//!
//! What is left of the work becomes a target task of `libomp`, which runs it on a thread of its
//! own. `taskwait`, barriers and `depend` clauses then order it with the program's tasks.

use crate::construct::Construct;
use std::ffi::{CStr, c_int, c_void};
use std::sync::LazyLock;

/// `kmp_depend_info`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Dependence {
    address: usize,
    bytes: usize,
    flags: u8,
}

/// `ident_t`: four integers, and a place in the source.
#[repr(C)]
struct Identity([i32; 4], &'static u8);

static UNKNOWN: Identity = Identity([0, 2, 0, 0], &b";unknown;unknown;0;0;;\0"[0]);

type Job = Box<dyn FnOnce()>;

/// `kmp_task_t`, followed by the task's own data.
#[repr(C)]
struct Task {
    header: [usize; 5],
    job: *mut Job,
}

type Entry = unsafe extern "C" fn(c_int, *mut Task) -> c_int;
type List = *mut Dependence;

struct Library {
    thread: unsafe extern "C" fn(&Identity) -> c_int,
    allocate: unsafe extern "C" fn(&Identity, c_int, c_int, usize, usize, Entry, i64) -> *mut Task,
    start: unsafe extern "C" fn(&Identity, c_int, *mut Task, c_int, List, c_int, List) -> c_int,
}

/// One of `libomp`'s functions, if the program has that library.
///
/// # Safety
/// `F` is the function's type.
pub unsafe fn libomp<F: Copy>(name: &CStr) -> Option<F> {
    // SAFETY: the name ends with a null byte, and `F` is a pointer.
    unsafe {
        let address = libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr());
        (!address.is_null()).then(|| std::mem::transmute_copy(&address))
    }
}

// SAFETY: these are the types in `libomp`'s `kmp.h`.
static LIBRARY: LazyLock<Option<Library>> = LazyLock::new(|| unsafe {
    Some(Library {
        thread: libomp(c"__kmpc_global_thread_num")?,
        allocate: libomp(c"__kmpc_omp_target_task_alloc")?,
        start: libomp(c"__kmpc_omp_task_with_deps")?,
    })
});

/// `job` runs on another thread, so it must hold nothing that belongs to this one.
fn start(mut dependences: Vec<Dependence>, job: Job) {
    unsafe extern "C" fn entry(_thread: c_int, task: *mut Task) -> c_int {
        // SAFETY: `start` put the job there, and a task runs once.
        (unsafe { Box::from_raw((*task).job) })();
        0
    }
    let Some(library) = &*LIBRARY else { return job() };
    let (count, none) = (dependences.len() as c_int, std::ptr::null_mut());
    // SAFETY: the calls that a compiler makes for a target task. The library copies the list.
    unsafe {
        let thread = (library.thread)(&UNKNOWN);
        let task = (library.allocate)(&UNKNOWN, thread, 0, size_of::<Task>(), 0, entry, -1);
        (*task).job = Box::into_raw(Box::new(job));
        (library.start)(&UNKNOWN, thread, task, count, dependences.as_mut_ptr(), 0, none);
    }
}

/// Copies a construct's dependences for its [`end_later`].
///
/// # Safety
/// The list has `count` elements.
pub unsafe fn keep_dependences(count: c_int, list: *const c_void) -> usize {
    // SAFETY: the function's contract.
    let read = |index| unsafe { *list.cast::<Dependence>().add(index) };
    Box::into_raw(Box::new((0..count.max(0) as usize).map(read).collect::<Vec<_>>())) as usize
}

/// Stands for `__gangway_end` of a construct with `nowait`.
///
/// # Safety
/// `construct` is from `__gangway_begin`, and `kept` is null or from [`keep_dependences`]. Neither
/// is used again.
pub unsafe fn end_later(construct: usize, kept: usize) {
    // SAFETY: the function's contract.
    let (construct, dependences) = unsafe {
        let kept = (kept != 0).then(|| *Box::from_raw(kept as *mut Vec<Dependence>));
        (Box::from_raw(construct as *mut Construct), kept.unwrap_or_default())
    };
    if construct.device.accelerator().is_none() || !construct.work.is_busy {
        return construct.end();
    }
    let finish = move || {
        construct.device.enter();
        construct.end();
    };
    start(dependences, Box::new(finish));
}

/// # Safety
/// There are `count` objects, which `depobj` has set. Each is the address of its dependence.
unsafe fn start_after(count: c_int, objects: *const usize, job: impl FnOnce() + 'static) -> c_int {
    // SAFETY: the function's contract.
    let read = |index| unsafe { *(*objects.add(index) as *const Dependence) };
    start((0..count.max(0) as usize).map(read).collect(), Box::new(job));
    0
}

/// # Safety
/// As [`start_after`].
#[allow(clippy::too_many_arguments)]
pub unsafe fn memcpy_async(
    to: usize,
    from: usize,
    bytes: usize,
    to_offset: usize,
    from_offset: usize,
    to_number: c_int,
    from_number: c_int,
    count: c_int,
    objects: *const usize,
) -> c_int {
    if bytes > 0 && (to == 0 || from == 0) {
        return super::FAILURE;
    }
    let copy =
        move || _ = super::memcpy(to, from, bytes, to_offset, from_offset, to_number, from_number);
    // SAFETY: the function's contract.
    unsafe { start_after(count, objects, copy) }
}

/// # Safety
/// As [`start_after`] and [`super::memcpy_rect`].
#[allow(clippy::too_many_arguments)]
pub unsafe fn memcpy_rect_async(
    to: usize,
    from: usize,
    element_bytes: usize,
    rank: c_int,
    volume: *const usize,
    to_offsets: *const usize,
    from_offsets: *const usize,
    to_extents: *const usize,
    from_extents: *const usize,
    to_number: c_int,
    from_number: c_int,
    count: c_int,
    objects: *const usize,
) -> c_int {
    let arrays = [volume, to_offsets, from_offsets, to_extents, from_extents];
    // SAFETY: the function's contract.
    unsafe {
        match super::Rectangle::read([to, from], element_bytes, rank, arrays) {
            Ok(part) => start_after(count, objects, move || part.copy(to_number, from_number)),
            Err(answer) => answer,
        }
    }
}

//! `nowait`, and the routines that do not wait either.
//!
//! What is left of the work becomes a target task of `libomp`, which runs it on a thread of its
//! own. `taskwait`, barriers and `depend` clauses then order it with the program's tasks.

use super::libomp;
use super::order::{self, Unfinished};
use crate::construct::Construct;
use crate::devices::Accelerator;
use crate::devices::pending::Lease;
use crate::queue::Queue;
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

impl Dependence {
    /// `omp_all_memory` has no address, or every bit set in it.
    pub(super) fn may_meet(&self, other: &Self) -> bool {
        let is_all = |it: &Self| it.address == 0 || it.address == usize::MAX;
        self.address == other.address || is_all(self) || is_all(other)
    }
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
    /// Whether the program's calls of `start` come to [`start_host_task`] first.
    sees_host_tasks: bool,
}

// SAFETY: these are the types in `libomp`'s `kmp.h`.
static LIBRARY: LazyLock<Option<Library>> = LazyLock::new(|| unsafe {
    const START: &CStr = c"__kmpc_omp_task_with_deps";
    Some(Library {
        thread: libomp::own(c"__kmpc_global_thread_num")?,
        allocate: libomp::own(c"__kmpc_omp_target_task_alloc")?,
        start: libomp::own(START)?,
        sees_host_tasks: libomp::first::<usize>(START) != libomp::own(START),
    })
});

/// Stands for `libomp`'s `__kmpc_omp_task_with_deps`, to learn that the host has such tasks.
///
/// # Safety
/// As that function.
pub unsafe fn start_host_task(
    place: usize,
    thread: c_int,
    task: usize,
    count: c_int,
    list: usize,
    more: c_int,
    rest: usize,
) -> c_int {
    order::note_host_task();
    let Some(library) = &*LIBRARY else {
        fail!(crate::error::Place::Routine("task"), "libomp is not loaded")
    };
    // SAFETY: the function's contract.
    unsafe {
        let place = (place as *const Identity).as_ref().unwrap_or(&UNKNOWN);
        (library.start)(place, thread, task as *mut Task, count, list as List, more, rest as List)
    }
}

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

/// What a construct keeps from its `depend` clauses until its end.
#[derive(Default)]
struct Kept {
    dependences: Vec<Dependence>,
    /// The device whose queued work it has not waited for.
    behind: Option<&'static Accelerator>,
}

/// Copies a construct's dependences for its [`end_later`].
///
/// # Safety
/// The list has `count` elements.
pub unsafe fn keep_dependences(count: c_int, list: *const c_void) -> usize {
    // SAFETY: the function's contract.
    let read = |index| unsafe { *list.cast::<Dependence>().add(index) };
    let dependences = (0..count.max(0) as usize).map(read).collect();
    Box::into_raw(Box::new(Kept { dependences, behind: None })) as usize
}

/// Whether the host has to wait for a construct's dependences, or else may [`follow`] them.
///
/// # Safety
/// `kept` is from [`keep_dependences`].
pub unsafe fn must_wait(kept: usize) -> c_int {
    // SAFETY: the function's contract.
    let kept = unsafe { &mut *(kept as *mut Kept) };
    if LIBRARY.as_ref().is_some_and(|library| library.sees_host_tasks) {
        kept.behind = order::only_queued_on(&kept.dependences);
    }
    kept.behind.is_none().into()
}

/// A device keeps its own work in order, so only a construct on another one waits here.
///
/// # Safety
/// As [`end_later`], but both stay in use.
pub unsafe fn follow(construct: usize, kept: usize) {
    // SAFETY: the function's contract.
    let (construct, kept) = unsafe { (&*(construct as *const Construct), &*(kept as *const Kept)) };
    let own = construct.device.accelerator().map(|device| device.id);
    if let Some(other) = kept.behind.filter(|other| Some(other.id) != own) {
        other.wait(Some(Queue::SYNC));
        construct.device.enter();
    }
}

/// Stands for `__gangway_end` of a construct with `nowait`.
///
/// # Safety
/// `construct` is from `__gangway_begin`, and `kept` is null or from [`keep_dependences`]. Neither
/// is used again.
pub unsafe fn end_later(construct: usize, kept: usize) {
    // SAFETY: the function's contract.
    let (mut construct, Kept { dependences, .. }) = unsafe {
        let kept = (kept != 0).then(|| *Box::from_raw(kept as *mut Kept));
        (Box::from_raw(construct as *mut Construct), kept.unwrap_or_default())
    };
    let Some(device) = construct.device.accelerator().filter(|_| construct.work.is_busy) else {
        return construct.end();
    };
    let work = &mut construct.work;
    crate::data::release_if_still_held(device, work);
    let is_only_queued = work.holds.is_empty()
        && !(work.has_unmapped || work.has_foreign_memory)
        && work.leases.iter().all(|lease| matches!(lease, Lease::Memory(..)));
    let unfinished = Unfinished::new(&dependences, is_only_queued.then_some(device));
    let finish = move || {
        construct.device.enter();
        construct.end();
        drop(unfinished);
    };
    start(dependences, Box::new(finish));
}

/// # Safety
/// There are `count` objects, which `depobj` has set. Each is the address of its dependence.
unsafe fn start_after(count: c_int, objects: *const usize, job: impl FnOnce() + 'static) -> c_int {
    // SAFETY: the function's contract.
    let read = |index| unsafe { *(*objects.add(index) as *const Dependence) };
    order::note_host_task();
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

//! The entries of `gangway_abi::check`. A probe speaks for the device while its thread runs a
//! kernel, and otherwise for the host.
#![allow(unsafe_code)]

use super::finding::{Finding, Subject};
use super::kernel::Access;
use super::quiet;
use super::{Checker, IS_ON, calls, checker, report, system};
use crate::devices::cuda::Error;
use crate::error::Place;
use crate::host::{Buffer, Text};
use crate::queue::Queue;
use gangway_abi::check::probe_flags::{DEFERRED, IN_LIBRARY, OWN_ARRAY};
use gangway_abi::check::{self, Event};
use rustc_hash::FxHashMap;
use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering};

/// Only generated code makes one, from a record that lasts as long as that code.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Probe(&'static check::Probe);

// SAFETY: a record's strings are constant, and all that changes in it is atomic.
unsafe impl Send for Probe {}

/// What the runtime keeps in a probe.
#[derive(Clone, Copy)]
pub enum Slot {
    /// The block that it last reached.
    Block,
    Origin,
}

impl Probe {
    pub fn at(address: usize) -> Self {
        // SAFETY: the callers pass what `key` returned, or what generated code says is a probe.
        Self(unsafe { &*(address as *const check::Probe) })
    }

    pub fn key(self) -> usize {
        &raw const *self.0 as usize
    }

    pub fn place(self) -> Place {
        let own = self.has(IN_LIBRARY).then(|| CALLER.get()).flatten().unwrap_or(self);
        if own.0.site.line == 0 { Place::Nowhere } else { Place::from(&own.0.site) }
    }

    pub fn name(self) -> Text {
        Text::new(self.0.name)
    }

    pub fn flags(self) -> u32 {
        self.0.flags
    }

    #[inline]
    pub fn has(self, flags: u32) -> bool {
        self.0.flags & flags != 0
    }

    #[inline]
    pub fn bytes(self) -> usize {
        self.0.bytes as usize
    }

    #[inline]
    pub fn is_range(self) -> bool {
        self.0.bytes == 0
    }

    /// The size of the array that an [`OWN_ARRAY`] probe guards.
    pub fn array_bytes(self) -> usize {
        self.0.window[1].load(Ordering::Relaxed) + self.bytes() - 1
    }

    /// The queue of the construct with `nowait` at its line.
    fn queue(self) -> Queue {
        Queue::numbered(check::NOWAIT_QUEUES as usize + self.0.site.line as usize)
    }

    /// Lets accesses within a range go unreported. Returns whether this opens its window.
    pub fn open(self, range: Range<usize>) -> bool {
        let [start, length] = &self.0.window;
        if self.is_range() || range.len() < self.bytes() {
            return false;
        }
        let was_closed = length.swap(0, Ordering::Relaxed) == 0;
        start.store(range.start, Ordering::Release);
        length.store(range.len() - self.bytes() + 1, Ordering::Release);
        was_closed
    }

    pub fn close(self) {
        self.0.window[1].store(0, Ordering::Relaxed);
    }

    /// Whether it stands for a library's accesses, each to one element.
    pub fn is_event(self) -> bool {
        self.0.event != 0
    }

    #[inline]
    pub fn slot(self, slot: Slot) -> &'static AtomicU32 {
        &self.0.state[slot as usize]
    }
}

thread_local! {
    /// The checker, whose lock this thread holds while it runs a kernel.
    static RUNNING: Cell<*mut Checker> = const { Cell::new(std::ptr::null_mut()) };
    /// Where the thread last left the user's code for a system header's.
    static CALLER: Cell<Option<Probe>> = const { Cell::new(None) };
    /// The variables of kernels that run on the host, by probe.
    static HOST_LOCALS: RefCell<FxHashMap<usize, Buffer>> = RefCell::default();
}

/// Runs a kernel, whose probes get the checker.
pub(super) fn run_kernel(checker: &mut Checker, kernel: impl FnOnce()) {
    RUNNING.set(checker);
    kernel();
    RUNNING.set(std::ptr::null_mut());
}

pub fn is_running() -> bool {
    !RUNNING.get().is_null()
}

#[inline]
pub(super) fn running<'a>() -> Option<&'a mut Checker> {
    // SAFETY: `run_kernel` has lent it, and no two calls from a kernel overlap.
    unsafe { RUNNING.get().as_mut() }
}

/// # Safety
/// There are `count` functions.
pub unsafe fn start(functions: *const usize, count: usize) {
    if !IS_ON.swap(true, Ordering::Relaxed) {
        system::fail_at_exit(report::summarise);
    }
    // SAFETY: the function's contract.
    checker().host.seen_into.extend(unsafe { std::slice::from_raw_parts(functions, count) });
}

#[inline]
pub fn read(probe: Probe, address: usize, value: u64, subscripts: usize) {
    if running().and_then(|checker| checker.reads_plainly(probe, address)).is_none() {
        access(probe, address, value, subscripts, false);
    }
}

#[inline]
pub fn write(probe: Probe, address: usize, value: u64, subscripts: usize) {
    if running().and_then(|checker| checker.writes_plainly(probe, address)).is_none() {
        access(probe, address, value, subscripts, true);
    }
}

#[inline(never)]
fn access(probe: Probe, address: usize, value: u64, subscripts: usize, writes: bool) {
    let bytes = if probe.is_range() { value as usize } else { probe.bytes() };
    let access = Access { probe, address, bytes, value, subscripts };
    match running() {
        Some(checker) if probe.has(OWN_ARRAY) => {
            let subject = Subject::of(access, writes, true);
            checker.report(subject, 0, Finding::OutsideOwn(probe.array_bytes()))
        }
        None if probe.has(OWN_ARRAY) => {}
        Some(checker) if writes => checker.device_writes(access),
        Some(checker) => checker.device_reads(access),
        None if quiet::holds(probe, address, bytes, writes) => {}
        None => checker().host_accesses(access, writes),
    }
}

#[inline]
pub fn event(probe: Probe, address: usize, value: usize) -> usize {
    match running() {
        Some(checker)
            if probe.0.event == Event::Iterate as u32 && !checker.order.is_running_out() =>
        {
            checker.order.iterate();
            0
        }
        checker => other_event(checker, probe, address, value),
    }
}

#[inline(never)]
fn other_event(running: Option<&mut Checker>, probe: Probe, address: usize, value: usize) -> usize {
    use Event::*;
    let Some(event) = Event::from_code(probe.0.event) else { return 0 };
    if event == Descend {
        CALLER.set(Some(probe));
        return 0;
    } else if let Some(checker) = running {
        return checker.kernel_event(event, probe, address, value);
    }
    match event {
        Local => return host_local(probe, value),
        Call => calls::pass(probe, address, value),
        Answer if value != 0 => checker().refused(probe, address, Error(value as i32)),
        Allocate if address != 0 => checker().host_allocates(probe, address, value),
        Declare => checker().host.objects.add(probe, address..address + value, false),
        Show if value > 0 => checker().show(probe, address, value),
        Discard => checker().discard(probe, address),
        Depend => checker().await_tasks(probe.has(DEFERRED).then(|| probe.queue()), address, value),
        Defer => checker().add_task(probe.queue(), address, value),
        Renew if !quiet::holds(probe, address, value, true) => {
            checker().renew(probe, address, value)
        }
        Join => checker().join_tasks(),
        Free => checker().host_frees(probe, address, value),
        Escape if !quiet::holds(probe, address, 1, true) => checker().escape(probe, address, value),
        ReadArray | WriteArray | RenewArray | AllocateArray => {
            checker().library_uses(event, probe, address)
        }
        _ => {}
    }
    0
}

fn host_local(probe: Probe, bytes: usize) -> usize {
    let new = || {
        Buffer::new(bytes)
            .unwrap_or_else(|| fail!(probe.place(), "out of memory for '{}'", probe.name()))
    };
    let kept = HOST_LOCALS.try_with(|all| {
        let mut all = all.borrow_mut();
        let buffer = all.entry(probe.key()).or_insert_with(new);
        if buffer.bytes() < bytes {
            *buffer = new();
        }
        buffer.start()
    });
    // In an exit handler the thread's own are gone.
    kept.unwrap_or_else(|_| std::mem::ManuallyDrop::new(new()).start())
}

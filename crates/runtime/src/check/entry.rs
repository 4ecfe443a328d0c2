//! The entries of `gangway_abi::check`. A probe speaks for the device while its thread runs a
//! kernel, and otherwise for the host.
#![allow(unsafe_code)]

use super::host_access::is_quiet;
use super::kernel::Access;
use super::{CALL, Checker, IS_ON, REQUEST, Request, checker, report, system};
use crate::error::Place;
use crate::host::{Buffer, Text};
use gangway_abi::check::{self, Event};
use rustc_hash::FxHashMap;
use std::cell::{Cell, RefCell};
use std::sync::atomic::{AtomicU32, Ordering};

/// Only generated code makes one, from a record that lasts as long as that code.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Probe(&'static check::Probe);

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
        if self.0.site.line == 0 { Place::Nowhere } else { Place::from(&self.0.site) }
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

    pub fn is_range(self) -> bool {
        self.0.bytes == 0
    }

    /// Whether it stands for each element of a Fortran array in turn.
    pub fn is_array(self) -> bool {
        self.0.event != 0
    }

    #[inline]
    pub fn slot(self, slot: Slot) -> &'static AtomicU32 {
        &self.0.state[slot as usize]
    }

    #[inline]
    fn access(self, address: usize, value: u64, subscripts: usize) -> Access {
        let bytes = if self.is_range() { value as usize } else { self.0.bytes as usize };
        Access { probe: self, address, bytes, value, subscripts }
    }
}

thread_local! {
    /// The checker, whose lock this thread holds while it runs a kernel.
    static RUNNING: Cell<*mut Checker> = const { Cell::new(std::ptr::null_mut()) };
    /// The variables of kernels that run on the host, by probe.
    static HOST_LOCALS: RefCell<FxHashMap<usize, Buffer>> = RefCell::default();
}

/// Runs a kernel, whose probes get the checker.
pub(super) fn run_kernel(checker: &mut Checker, kernel: impl FnOnce()) {
    RUNNING.set(checker);
    kernel();
    RUNNING.set(std::ptr::null_mut());
}

pub(super) fn is_running() -> bool {
    !RUNNING.get().is_null()
}

#[inline]
fn running<'a>() -> Option<&'a mut Checker> {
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
    let access = probe.access(address, value, subscripts);
    match running() {
        Some(checker) => checker.device_reads(access),
        None if is_quiet(probe, address, access.bytes, false) => {}
        None => on_host(access, false),
    }
}

#[inline]
pub fn write(probe: Probe, address: usize, value: u64, subscripts: usize) {
    let access = probe.access(address, value, subscripts);
    match running() {
        Some(checker) => checker.device_writes(access),
        None if is_quiet(probe, address, access.bytes, true) => {}
        None => on_host(access, true),
    }
}

#[inline(never)]
fn on_host(access: Access, writes: bool) {
    checker().host_accesses(access, writes);
}

#[inline]
pub fn event(probe: Probe, address: usize, value: usize) -> usize {
    match running() {
        Some(checker) if probe.0.event == Event::Iterate as u32 => {
            checker.iterate();
            0
        }
        checker => other_event(checker, probe, address, value),
    }
}

#[inline(never)]
fn other_event(running: Option<&mut Checker>, probe: Probe, address: usize, value: usize) -> usize {
    use Event::*;
    let Some(event) = Event::from_code(probe.0.event) else { return 0 };
    if let Some(checker) = running {
        return checker.kernel_event(event, probe, address, value);
    }
    match event {
        Local => return host_local(probe, value),
        Call => {
            CALL.set(Request { place: probe.place(), name: probe.name() });
            REQUEST.set(CALL.get());
        }
        Renew if !is_quiet(probe, address, value, true) => checker().renew(probe, address, value),
        Free => checker().host_frees(probe, address),
        Escape if !is_quiet(probe, address, 1, true) => checker().escape(probe, address, value),
        ReadArray | WriteArray | RenewArray => checker().library_uses(event, probe, address),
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

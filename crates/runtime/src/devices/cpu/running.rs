//! The region that a thread is running, so that a crash inside it names it.
//!
//! A signal from anywhere else goes to the handler that the program had before.

use super::escape;
use crate::devices::emulator;
use crate::error::Place;
use crate::host::Buffer;
use gangway_abi::{DeviceKind, Kernel, Site};
use libc::{c_int, c_void, sigaction, siginfo_t, stack_t};
use std::cell::Cell;
use std::ptr;
use std::sync::OnceLock;

const SIGNALS: [c_int; 4] = [libc::SIGSEGV, libc::SIGBUS, libc::SIGFPE, libc::SIGILL];
const SIGNAL_STACK_BYTES: usize = 64 << 10;

#[derive(Clone, Copy)]
pub struct Region {
    site: usize,
    pub kind: DeviceKind,
}

impl Region {
    pub fn new(kernel: &'static Kernel, kind: DeviceKind) -> Self {
        Self { site: &raw const kernel.site as usize, kind }
    }

    pub fn place(self) -> Place {
        // SAFETY: `new` took the address from a static kernel.
        Place::from(unsafe { &*(self.site as *const Site) })
    }
}

thread_local! {
    static CURRENT: Cell<Option<Region>> = const { Cell::new(None) };
    static SIGNAL_STACK: SignalStack = SignalStack::install();
}

pub fn current() -> Option<Region> {
    CURRENT.get()
}

/// The thread runs the region until this is dropped.
pub struct Running(Option<Region>);

#[inline]
pub fn enter(region: Region) -> Running {
    // A thread that is exiting does without a signal stack.
    let _ = SIGNAL_STACK.try_with(|_| ());
    Running(CURRENT.replace(Some(region)))
}

impl Drop for Running {
    fn drop(&mut self) {
        CURRENT.set(self.0);
    }
}

/// Lets the handler run after a stack has overflowed. Empty if the thread had a large enough one.
struct SignalStack(Option<Buffer>);

const NO_STACK: stack_t =
    stack_t { ss_sp: ptr::null_mut(), ss_flags: libc::SS_DISABLE, ss_size: 0 };

impl SignalStack {
    fn install() -> Self {
        EARLIER_ACTIONS.get_or_init(|| SIGNALS.map(catch));
        let is_needed = Self::active().ss_size < SIGNAL_STACK_BYTES;
        let buffer = is_needed.then(|| Buffer::new(SIGNAL_STACK_BYTES)).flatten();
        if let Some(buffer) = &buffer {
            let ss_sp = buffer.start() as *mut c_void;
            let stack = stack_t { ss_sp, ss_flags: 0, ss_size: buffer.bytes() };
            // SAFETY: `drop` takes the stack back before the buffer is freed.
            unsafe { libc::sigaltstack(&stack, ptr::null_mut()) };
        }
        Self(buffer)
    }

    fn active() -> stack_t {
        let mut stack = NO_STACK;
        // SAFETY: this only reads the setting.
        unsafe { libc::sigaltstack(ptr::null(), &mut stack) };
        stack
    }
}

impl Drop for SignalStack {
    fn drop(&mut self) {
        if self.0.as_ref().is_some_and(|buffer| buffer.start() == Self::active().ss_sp as usize) {
            // SAFETY: this only turns the signal stack off.
            unsafe { libc::sigaltstack(&NO_STACK, ptr::null_mut()) };
        }
    }
}

static EARLIER_ACTIONS: OnceLock<[sigaction; SIGNALS.len()]> = OnceLock::new();

type Handler = extern "C" fn(c_int, *mut siginfo_t, *mut c_void);

fn catch(signal: c_int) -> sigaction {
    // SAFETY: zeros are a valid `sigaction`, and `on_signal` has the type that `SA_SIGINFO` needs.
    unsafe {
        let [mut action, mut earlier]: [sigaction; 2] = std::mem::zeroed();
        action.sa_sigaction = on_signal as Handler as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
        sigaction(signal, &action, &mut earlier);
        earlier
    }
}

extern "C" fn on_signal(signal: c_int, info: *mut siginfo_t, context: *mut c_void) {
    if let Some(region) = current() {
        let (place, device) = (region.place(), region.kind.name());
        // SAFETY: the kernel passes a valid record, which has an address for these signals.
        let address = unsafe { (*info).si_addr() };
        if escape::is_guarded() {
            let error = emulator::fault::describe(signal, address as usize);
            // SAFETY: this is the handler's context, and the thread is guarded.
            return unsafe { escape::leave_after_signal(context, error.0) };
        }
        match signal {
            libc::SIGFPE => fail!(place, "this region faulted on {device}: an arithmetic error"),
            libc::SIGILL => fail!(place, "this region faulted on {device}: an illegal instruction"),
            _ => fail!(place, "this region faulted on {device}: an illegal access at {address:p}"),
        }
    }
    let index = SIGNALS.iter().position(|&caught| caught == signal).unwrap_or(0);
    let earlier = EARLIER_ACTIONS.wait()[index];
    // SAFETY: the earlier handler is called with the type that its flags state.
    unsafe {
        match earlier.sa_sigaction {
            libc::SIG_DFL | libc::SIG_IGN => {
                sigaction(signal, &earlier, ptr::null_mut());
                libc::raise(signal);
            }
            handler if earlier.sa_flags & libc::SA_SIGINFO != 0 => {
                std::mem::transmute::<usize, Handler>(handler)(signal, info, context);
            }
            handler => std::mem::transmute::<usize, extern "C" fn(c_int)>(handler)(signal),
        }
    }
}

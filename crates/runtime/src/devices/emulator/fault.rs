//! Kernels that fault on the CPU. A region's fault ends the program. A CUDA kernel's ends its grid,
//! and becomes the error that a card would give.

use super::running_place;
use crate::devices::cpu::{escape, running};
use crate::devices::cuda::Error;
use crate::error::write_line;
use crate::host::{FIRST_PAGE, Text};
use crate::modules;
use std::cell::Cell;
use std::ffi::c_char;

/// Turns an address into one of the kernel's half, which faults and can still be read back.
pub const OUT_OF_REACH: usize = 0xffff_8000_0000_0000;

thread_local! {
    /// The signal and the address of this thread's latest fault.
    static SIGNAL: Cell<Option<(i32, usize)>> = const { Cell::new(None) };
}

/// Called from the signal handler.
pub fn describe(signal: i32, address: usize) -> Error {
    SIGNAL.set(Some((signal, address)));
    match signal {
        libc::SIGSEGV | libc::SIGBUS => Error::ILLEGAL_ADDRESS,
        _ => Error::LAUNCH_FAILURE,
    }
}

/// Says what stopped the kernel that this thread runs, since many programs never look at the code.
pub fn explain(error: Error) {
    let what = match SIGNAL.take() {
        _ if error == Error::ASSERT => return,
        Some((libc::SIGFPE, _)) => "it divided an integer by zero".to_owned(),
        None | Some((libc::SIGILL, _)) => "it stopped at a trap".to_owned(),
        Some((_, ..FIRST_PAGE)) => "it used a null or misaligned pointer".to_owned(),
        Some((_, address)) if address >> 47 == OUT_OF_REACH >> 47 && address < !0 << 32 => {
            format!("it used {:#x}, which is the host's memory", address & !OUT_OF_REACH)
        }
        Some((_, address)) => format!("an illegal access at {address:#x}"),
    };
    let device = running::current().map_or("the CPU", |region| region.kind.name());
    say!("the kernel at {} faulted on {device}: {what}", running_place());
}

pub fn trap() -> ! {
    escape::leave(Error::LAUNCH_FAILURE.0);
    fail!(running_place(), "this region faulted on emulator: it stopped at a trap or an assertion")
}

pub fn assertion(
    text: *const c_char,
    file: *const c_char,
    line: u32,
    function: *const c_char,
    ids: *const [u32; 6],
) -> ! {
    let [text, file, function] = [text, file, function].map(Text::new);
    let [x, y, z, a, b, c] = modules::list(ids, 1)[0];
    write_line(format_args!(
        "{file}:{line}: {function}: block: [{a},{b},{c}], thread: [{x},{y},{z}] \
         Assertion `{text}` failed."
    ));
    escape::leave(Error::ASSERT.0);
    trap()
}

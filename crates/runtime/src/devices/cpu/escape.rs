//! A way out of a kernel that has faulted, so that a CUDA program gets an error code.
//!
//! The frames in between are abandoned, and what they own leaks.

use std::arch::naked_asm;
use std::cell::Cell;
use std::ffi::c_void;

thread_local! {
    /// The stack pointer of the [`guard`] that is running, or zero.
    static LANDING: Cell<usize> = const { Cell::new(0) };
}

/// Does `work`, and returns the code that it escaped with, if it did.
pub fn guard(mut work: &mut dyn FnMut()) -> Option<i32> {
    extern "C" fn run(work: &mut &mut dyn FnMut()) {
        work();
    }
    let run: extern "C" fn(&mut &mut dyn FnMut()) = run;
    // SAFETY: `run` takes this argument, and the cell lives as long as the thread.
    let code = unsafe { enter((&raw mut work).cast(), run as usize, LANDING.with(Cell::as_ptr)) };
    LANDING.set(0);
    (code != 0).then_some(code)
}

pub fn is_guarded() -> bool {
    LANDING.get() != 0
}

/// Returns only outside a [`guard`]. The code is not zero.
pub fn leave(code: i32) {
    if is_guarded() {
        // SAFETY: the guard's frame is still there, on this thread.
        unsafe { land(LANDING.get(), code) }
    }
}

/// Makes the thread that a signal interrupted leave its guard when the handler returns.
///
/// # Safety
/// `context` is the handler's third argument, and the thread [`is_guarded`].
pub unsafe fn leave_after_signal(context: *mut c_void, code: i32) {
    // SAFETY: the caller's promise.
    let registers = unsafe { &mut (*context.cast::<libc::ucontext_t>()).uc_mcontext.gregs };
    registers[libc::REG_RIP as usize] = land as *const () as i64;
    registers[libc::REG_RDI as usize] = LANDING.get() as i64;
    registers[libc::REG_RSI as usize] = code.into();
}

/// Saves the registers that a call preserves, notes the stack pointer, and calls `run(argument)`.
#[unsafe(naked)]
unsafe extern "C" fn enter(argument: *mut c_void, run: usize, landing: *mut usize) -> i32 {
    naked_asm!(
        ".cfi_startproc",
        ".irp register, rbp, rbx, r12, r13, r14, r15, rax",
        "push \\register",
        ".cfi_adjust_cfa_offset 8",
        ".endr",
        "mov [rdx], rsp",
        "call rsi",
        "mov rdi, rsp",
        "xor esi, esi",
        "jmp {land}",
        ".cfi_endproc",
        land = sym land,
    )
}

/// Returns `code` from the [`enter`] that noted this stack pointer.
#[unsafe(naked)]
unsafe extern "C" fn land(stack: usize, code: i32) -> ! {
    naked_asm!(
        "mov rsp, rdi",
        ".irp register, rax, r15, r14, r13, r12, rbx, rbp",
        "pop \\register",
        ".endr",
        "mov eax, esi",
        "ret",
    )
}

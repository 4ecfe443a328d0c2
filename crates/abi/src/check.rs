//! What code that was built with `--check` tells the runtime.

use crate::Site;
use std::ffi::c_char;
use std::sync::atomic::{AtomicU32, AtomicUsize};

/// `void (const void **functions, uint64_t count)`, from a constructor that runs before the user's.
/// The functions are those of the object's that other objects can call.
pub const START: &str = "__gangway_check_start";
/// `void (Probe *, const void *address, uint64_t value, const int64_t *subscripts)`, before the
/// access. `value` is the length of an access whose probe has no `bytes`.
pub const READ: &str = "__gangway_check_read";
/// As [`READ`]. With [`probe_flags::HAS_VALUE`], `value` is what will be stored.
pub const WRITE: &str = "__gangway_check_write";
/// `void *(Probe *, const void *address, uint64_t value)`; see [`Event`].
pub const EVENT: &str = "__gangway_check_event";

/// A construct with `nowait` is given the queue of this number plus its line, and ends at once.
pub const NOWAIT_QUEUES: i64 = 1 << 33;

/// A place where the program reports to the checker.
#[repr(C)]
#[derive(Debug)]
pub struct Probe {
    /// Its line is zero in code that the compiler added.
    pub site: Site,
    /// What is accessed, as in `a[#].x`, where each `#` is a subscript. Null if that is not known.
    pub name: *const c_char,
    pub bytes: u32,
    pub flags: u32,
    /// An [`Event`], or zero for an access.
    pub event: u32,
    /// The runtime's own; zero at first.
    pub state: [AtomicU32; 3],
    /// A start and a length, as a rule zero at first. An access that starts there needs no call.
    pub window: [AtomicUsize; 2],
}

/// Bits of [`Probe::flags`].
pub mod probe_flags {
    pub const ATOMIC: u32 = 1 << 0;
    pub const HAS_VALUE: u32 = 1 << 1;
    /// The statement reads this address and then writes it.
    pub const UPDATES: u32 = 1 << 2;
    /// The kernel may write the array that this reads.
    pub const NEAR_WRITE: u32 = 1 << 3;
    /// A read of which some bits are only written back, as for a bit field.
    pub const PARTLY_USED: u32 = 1 << 4;
    /// The address is not the variable's, which is in a register, but that of a record of its use.
    pub const STAND_IN: u32 = 1 << 5;
    /// Of local memory: each iteration that writes it before reading it has its own.
    pub const TEMPORARY: u32 = 1 << 6;
    /// Of local memory: it stands for a variable that gangs share, or whose value the program uses.
    pub const SHARED: u32 = 1 << 7;
    /// Of local memory: it starts with a value.
    pub const INITIALISED: u32 = 1 << 8;
    /// Of a loop: whoever runs several of its iterations has one copy of the locals around it.
    pub const OWNS_LOCALS: u32 = 1 << 9;
    /// Of a loop: each iteration is a gang that runs the whole region.
    pub const OVER_GANGS: u32 = 1 << 10;
    /// Advice is spelt for OpenMP.
    pub const OPENMP: u32 = 1 << 11;
    /// Advice is spelt for CUDA.
    pub const CUDA: u32 = 1 << 12;
    /// The address is an offset into a thread's own array, and the window holds those within it.
    pub const OWN_ARRAY: u32 = 1 << 13;
    /// Of a dependence: the construct at the probe's line waits for it, and not the host.
    pub const DEFERRED: u32 = 1 << 14;
    /// Its place is in a system header, so the last [`super::Event::Descend`] speaks for it.
    pub const IN_LIBRARY: u32 = 1 << 15;
}

#[repr(u32)]
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Event {
    /// A kernel that has probes starts.
    Kernel = 1,
    /// A loop whose iterations are promised to be independent starts.
    Enter = 2,
    /// The innermost such loop starts an iteration.
    Iterate = 3,
    /// The loop whose `Enter` probe is `address` has ended, if it was running.
    Leave = 4,
    /// The next loop reduces the `value` bytes at `address`.
    Reduce = 5,
    /// Returns `value` bytes of a kernel's own, which start unset. A probe keeps its address for as
    /// long as its size stays the same.
    Local = 6,
    /// The `value` bytes at `address` belong to a new object from now on, or to none.
    Renew = 7,
    /// The object at `address` is freed.
    Free = 8,
    /// The function `value`, which may have no probes, is about to get `address`.
    Escape = 9,
    /// A routine of the runtime's is about to get `address`, which the probe names, as its argument
    /// number `value`. Every call has this event for number zero.
    Call = 10,
    /// A library reads the elements of the Fortran descriptor at `address`.
    ReadArray = 11,
    /// A library writes them.
    WriteArray = 12,
    /// They have just been allocated, or are about to be freed.
    RenewArray = 13,
    /// The thread is at a barrier.
    Barrier = 14,
    /// The thread orders its accesses for others.
    Fence = 15,
    /// The thread leaves its kernel by a `return` statement.
    Return = 16,
    /// Returns the block's shared variable of `value` bytes, or with zero its dynamic memory.
    Shared = 17,
    /// The `value` bytes at `address` are a `__device__` variable. Returns that address.
    Variable = 18,
    /// OpenMP may wait here for the constructs that have `nowait`.
    Join = 19,
    /// OpenMP waits here for the `value` dependences at `address`.
    Depend = 20,
    /// The construct at the probe's line, which has those dependences, has queued all its work.
    Defer = 21,
    /// The `value` bytes at `address` have just come from the heap.
    Allocate = 22,
    /// As `Allocate`, for the elements of the Fortran descriptor at `address`.
    AllocateArray = 23,
    /// The `value` bytes at `address` are an array variable, until they are freed.
    Declare = 24,
    /// A library reads the `value` bytes at `address`; with all ones, a string or one element.
    Show = 25,
    /// CUDA's routine that the probe names has returned the code `value`, for `address` bytes.
    Answer = 26,
    /// A kernel gives `value` to its own copy of the scalar that the probe names.
    Change = 27,
    /// That kernel has ended, and the scalar at `address` has kept its old value.
    Discard = 28,
    /// The user's code is about to call a function that a system header defines.
    Descend = 29,
}

impl Event {
    pub fn from_code(code: u32) -> Option<Self> {
        use Event::*;
        const ALL: [Event; 29] = [
            Kernel,
            Enter,
            Iterate,
            Leave,
            Reduce,
            Local,
            Renew,
            Free,
            Escape,
            Call,
            ReadArray,
            WriteArray,
            RenewArray,
            Barrier,
            Fence,
            Return,
            Shared,
            Variable,
            Join,
            Depend,
            Defer,
            Allocate,
            AllocateArray,
            Declare,
            Show,
            Answer,
            Change,
            Discard,
            Descend,
        ];
        ALL.get((code as usize).wrapping_sub(1)).copied()
    }
}

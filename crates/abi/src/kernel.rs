//! Kernels, their device code, and one launch of them.

use crate::Site;
use std::ffi::{c_char, c_void};
use std::sync::atomic::AtomicPtr;

/// Device code for one compute capability.
#[repr(C)]
#[derive(Debug, Clone, Copy)]
pub struct Image {
    /// PTX, which ends in a zero byte, or a cubin.
    pub bytes: *const u8,
    pub length: u64,
    /// Such as 50 or 90. PTX runs on this and later cards; a cubin, on later ones of its major only.
    pub capability: u32,
    pub is_cubin: u32,
}

/// One object file's device code. The object registers it when it is loaded.
#[repr(C)]
#[derive(Debug)]
pub struct Module {
    pub version: u32,
    /// The [`crate::DeviceKind`]s that it was built for, in order of preference, then zeros.
    /// Every kernel can also run on `host`.
    pub devices: [u8; 4],
    pub images: *const Image,
    pub image_count: u64,
    /// The runtime's own; null at first.
    pub state: AtomicPtr<c_void>,
}

/// Runs gang `gang` of `gangs` on the calling thread. Gangs never wait for each other.
pub type CpuEntry = unsafe extern "C" fn(arguments: *const u64, gang: u64, gangs: u64);
/// Runs one GPU thread.
pub type EmulatorEntry = unsafe extern "C" fn(arguments: *const u64, thread: *const ThreadIds);

/// Where an emulated thread is in its grid, as x, y and z.
#[repr(C)]
#[derive(Debug, Clone, Copy)]
pub struct ThreadIds {
    pub thread: [u32; 3],
    pub block: [u32; 3],
    pub block_size: [u32; 3],
    pub grid_size: [u32; 3],
    /// The block's [`Kernel::shared_bytes`] of shared memory, aligned to 16.
    pub shared: *mut u8,
}

/// How a kernel's loops lie on the GPU's threads. Kernels stride over their loops, so any grid
/// gives the right answer. A block is `x` by `y` threads, both powers of two, 32 to 1024 in all.
#[repr(u32)]
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    /// One thread in all.
    Single = 0,
    /// A thread for every `per_thread` iterations; `extents` run along the grid's x, y and z.
    Flat = 1,
    /// The `x` threads of a row share an iteration of `extents[0]`.
    /// Rows longer than 32 need `y` to be 1. The grid has only x.
    Rows = 2,
    /// As `Rows`, but the whole block shares an iteration, and its rows are the workers.
    Blocks = 3,
}

/// Bits of [`Kernel::flags`].
pub mod kernel_flags {
    /// Threads meet at barriers or shuffles.
    pub const COOPERATES: u32 = 1 << 0;
    /// Each gang has a fixed cost, such as a tally's, so the grid should be about as large as
    /// the device holds at once.
    pub const FEW_GANGS: u32 = 1 << 1;
    /// May store pointers in mapped memory.
    pub const WRITES_POINTERS: u32 = 1 << 2;
    pub const PRINTS: u32 = 1 << 3;
    /// Iterations differ in cost, so CPU threads should take many small gangs as they become free.
    pub const UNEVEN: u32 = 1 << 4;
    /// The block must be exactly `block`.
    pub const FIXED_BLOCK: u32 = 1 << 5;
    /// Blocks share rows, and gain from being many though each leaves a partial result.
    pub const SLICED: u32 = 1 << 6;
}

#[repr(C)]
#[derive(Debug)]
pub struct Kernel {
    pub site: Site,
    pub module: *const Module,
    /// The entry's name in the module's images.
    pub name: *const c_char,
    /// If not null, a function that the kernel calls and whose device code no link step supplied.
    /// Such a kernel runs only on devices that share the host's memory.
    pub missing_function: *const c_char,
    /// For x86-64 baseline, v3 and v4. The first is always there.
    pub cpu: [Option<CpuEntry>; 3],
    pub emulator: Option<EmulatorEntry>,
    /// A [`Layout`]. On the CPU, `Single` means one gang.
    pub layout: u32,
    pub flags: u32,
    /// Iterations that a thread takes at once along x, y and z.
    pub per_thread: [u32; 3],
    /// The block's x and y, under [`kernel_flags::FIXED_BLOCK`]. Only `Flat` kernels may lack that.
    pub block: [u32; 2],
    /// The most threads that a block may have.
    pub most_threads: u32,
    /// Static shared memory. The emulator provides it; the driver finds it in the image.
    pub shared_bytes: u32,
    /// Bytes of partial results that each gang leaves in the scratch memory.
    pub partial_bytes: u32,
    /// The runtime's own; null at first.
    pub state: AtomicPtr<c_void>,
}

/// The first line of PTX whose kernels share no variable, so that each can be loaded without the rest.
pub const SEPARABLE_PTX: &str = "// Each kernel can be loaded alone.\n";

/// The argument slot that the runtime sets to scratch memory, if the kernel has `partial_bytes`:
/// 32-bit counters that are zero at the start and that the kernel leaves zero, then from
/// [`PARTIALS_OFFSET`] `partial_bytes` for each gang. Launches that may overlap get their own.
pub const SCRATCH_SLOT: usize = 0;
/// A CPU has only the first.
pub const SCRATCH_COUNTERS: u64 = 1024;
pub const PARTIALS_OFFSET: u64 = 4 * SCRATCH_COUNTERS;
/// The argument slot that the runtime sets to the memory of [`Launch::private_bytes`], aligned
/// to 64: the sum for all gangs, workers and threads.
pub const PRIVATE_SLOT: usize = 1;
pub const RESERVED_SLOTS: usize = 2;

/// One launch. The extents are estimates, zero where the host cannot know them.
#[repr(C)]
#[derive(Debug, Clone, Copy)]
pub struct Launch {
    /// The kernel's parameters in order, 8 bytes each.
    pub arguments: *mut u64,
    pub argument_count: u64,
    /// Trip counts of the outer parallel loops; 1 where there is none.
    pub extents: [u64; 3],
    /// Roughly the instructions that the whole launch executes.
    pub work: u64,
    /// The user's clauses; zero where there is none. They are hints: the runtime rounds them to
    /// what the layout allows, and the CPU ignores them.
    pub num_gangs: i64,
    pub num_workers: i64,
    pub vector_length: i64,
    /// Private memory for each block, each row and each thread of a GPU, in multiples of 64.
    /// The runtime shrinks the grid until it fits.
    pub private_bytes: [u64; 3],
    /// Private memory for each gang on the CPU.
    pub cpu_private_bytes: u64,
    /// Shared memory for each block of a card, beside that of the kernel's own variables.
    pub shared_bytes: u64,
}

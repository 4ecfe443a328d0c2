//! The runtime's functions that generated code calls, each with its C signature.
//!
//! A directive is `begin`, then any of the calls that take its construct, then `end`.

/// `void (Module *)`, from a constructor that runs before the user's.
pub const REGISTER: &str = "__gangway_register";
/// `void (Module *)`, from a destructor.
pub const UNREGISTER: &str = "__gangway_unregister";

/// `Construct *(const Site *, int64_t on_device, int64_t queue)`. With `on_device` zero the
/// construct belongs to `host`, whatever the current device is.
pub const BEGIN: &str = "__gangway_begin";
/// `void (Construct *, int64_t device_number, int64_t queue)`: the construct's work, or the host
/// if it is not async, waits for that queue. Either may be `ABSENT`: this device, every queue.
pub const WAIT: &str = "__gangway_wait";
/// `void (Construct *, Operand *, uint64_t count)`. The runtime keeps no pointer to the operands.
/// Those of one call act as one directive: a variable named twice gets both clauses' copies, and
/// a member is attached whether its parent comes before or after it.
pub const OPERANDS: &str = "__gangway_operands";
/// `void (Construct *, Kernel *, Launch *)`: queues the kernel after the construct's earlier work.
pub const LAUNCH: &str = "__gangway_launch";
/// `void *(Construct *, uint64_t bytes)`: memory that kernels write and that the host reads after
/// `FINISH`, aligned to 16. It lives until the construct ends.
pub const RESULTS: &str = "__gangway_results";
/// `int64_t (Construct *)`: whether its kernels run on `multicore` or `host`.
pub const IS_ON_CPU: &str = "__gangway_is_on_cpu";
/// `void (Construct *)`: the host waits for the construct's work so far.
pub const FINISH: &str = "__gangway_finish";
/// `void *(Construct *, const Product *)`: queues the product, and returns the device address of
/// its result. In private memory, that lasts until the construct next needs some. Null if it is too
/// small to gain.
pub const PRODUCT: &str = "__gangway_product";
/// `void (Construct *)`: undoes the structured operands and, unless it is async, waits.
pub const END: &str = "__gangway_end";
/// As [`END`], but a wait that would bring the host nothing is left to [`SETTLE`].
pub const END_QUEUED: &str = "__gangway_end_queued";
/// `void (void)`: makes the wait that the calling thread has put off, if any.
pub const SETTLE: &str = "__gangway_settle";

/// `void (const Site *, const char *device_types, int64_t device_number)`. The types are the
/// user's names in lower case with commas between them, or null; the number may be `ABSENT`.
pub const INIT: &str = "__gangway_init";
/// As [`INIT`].
pub const SHUTDOWN: &str = "__gangway_shutdown";
/// As [`INIT`], then `int64_t default_queue`, which may be `ABSENT`.
pub const SET: &str = "__gangway_set";
/// `void (const Site *, Operand *, uint64_t count)`: operands with `Action::Declare`. It is called
/// from constructors, and starts no device.
pub const DECLARE: &str = "__gangway_declare";

/// `void (void)`: every thread of the block that has not returned meets here.
pub const EMULATOR_BARRIER: &str = "__gangway_emulator_barrier";
/// `uint32_t (uint32_t mask, uint32_t value, uint32_t lane)`: the lanes of `mask` meet, and each
/// gets the value of the lane that it names. Lanes are numbered along x, then y.
pub const EMULATOR_SHUFFLE: &str = "__gangway_emulator_shuffle";
/// `void (void)`: ends the program as a faulting kernel does, naming the region.
pub const EMULATOR_TRAP: &str = "__gangway_emulator_trap";
/// `const cuda::Ids *(void)`: those of the calling thread.
pub const EMULATOR_IDS: &str = "__gangway_emulator_ids";
/// `uint32_t (uint32_t vote)`: a barrier that returns the sum of the votes, each 0 or 1.
pub const EMULATOR_COUNT: &str = "__gangway_emulator_count";
/// `uint32_t (uint32_t mask, uint32_t vote)`: the lanes of `mask` meet, and get a bit for each vote.
pub const EMULATOR_BALLOT: &str = "__gangway_emulator_ballot";
/// `uint32_t (uint32_t site)`: waits for the lanes that are at earlier sites, and returns the mask
/// of those that go on from this one together.
pub const EMULATOR_CONVERGE: &str = "__gangway_emulator_converge";
/// `void (void)`: lets the block's other threads run, since this one may be waiting for them.
pub const EMULATOR_YIELD: &str = "__gangway_emulator_yield";
/// `void (const char *text, const char *file, uint32_t line, const char *function,
/// const uint32_t thread_and_block[6])`: an assertion of a CUDA kernel has failed. It does not return.
pub const EMULATOR_ASSERT: &str = "__gangway_emulator_assert";

/// The values of [`BEGIN`]'s `on_device` that choose one of OpenMP's devices.
pub mod openmp_device {
    pub const DEFAULT: i64 = 2;
    /// The host, as when an `if` clause is false.
    pub const INITIAL: i64 = 3;
    /// A device's number is added to this.
    pub const NUMBERED: i64 = 1 << 32;
}

/// Values of `acc_device_t`, which kernels fold `acc_on_device` with.
pub mod acc_device {
    pub const NONE: i32 = 0;
    pub const DEFAULT: i32 = 1;
    pub const HOST: i32 = 2;
    pub const NOT_HOST: i32 = 3;
    pub const NVIDIA: i32 = 4;
    pub const MULTICORE: i32 = 5;
    pub const EMULATOR: i32 = 6;
}

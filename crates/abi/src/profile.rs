//! What the compiler tells a profiler, and the recording that a profiled process writes.
//!
//! A recording is a [`Header`] and then records, in little-endian 64-bit words. The process updates
//! it in place through a shared mapping, so it is whole however the process ends. A record is a
//! [`Tag`], its struct, and its texts, each ending in a zero byte.

/// The variable that names the folder in which each process leaves its recording.
pub const VARIABLE: &str = "GANGWAY_PROFILE";
pub const EXTENSION: &str = "gwprof";
pub const MAGIC: u64 = u64::from_le_bytes(*b"GWPROF\0\0");
/// Of the recording, and of a kernel's facts.
pub const VERSION: u64 = 1;

/// `void (int64_t directive)`, straight before `BEGIN`: one of [`directive`].
pub const ANNOUNCE: &str = "__gangway_announce";

/// `void (const Site *, const char *variable)`, straight before one of CUDA's copies.
pub const LOCATE: &str = "__gangway_locate";

/// The values of `acc_construct_t` that reach the runtime.
pub mod directive {
    pub const PARALLEL: i32 = 0;
    pub const KERNELS: i32 = 1;
    pub const DATA: i32 = 3;
    pub const ENTER_DATA: i32 = 4;
    pub const EXIT_DATA: i32 = 5;
    pub const HOST_DATA: i32 = 6;
    pub const INIT: i32 = 9;
    pub const SHUTDOWN: i32 = 10;
    pub const UPDATE: i32 = 12;
    pub const WAIT: i32 = 14;
    pub const ROUTINE: i32 = 15;
    pub const SERIAL: i32 = 16;
}

/// In [`crate::Kernel::flags`]: a second C string, the kernel's facts in JSON, follows its name, and
/// an [`Estimate`] follows each of its [`crate::Launch`]es.
pub const DESCRIBED: u32 = 1 << 24;
/// In [`crate::Kernel::flags`]: it reaches mapped memory only through its region's operands.
pub const DIRECT: u32 = 1 << 25;
/// In [`crate::Kernel::flags`]: its name is followed by its facts, and those by a [`formula`].
pub const HAS_FORMULA: u32 = 1 << 26;
/// In the [`crate::Operand::flags`] of a region that is [`DIRECT`].
pub const NOT_READ: u32 = 1 << 24;
pub const NOT_WRITTEN: u32 = 1 << 25;

/// What one launch does; negative where the host cannot tell.
#[repr(C)]
#[derive(Debug, Clone, Copy)]
pub struct Estimate {
    /// Of the parallel loops.
    pub iterations: i64,
    /// Each byte counts once if it is read, and once if it is written.
    pub bytes: i64,
    pub single_operations: i64,
    pub double_operations: i64,
}

/// Words in reverse Polish notation that leave the fields of an [`Estimate`] on the stack.
pub mod formula {
    /// Takes an argument's index and its bytes.
    pub const ARGUMENT: &str = "argument";
    /// Takes an index into the block's three sizes and then the grid's.
    pub const SIZE: &str = "size";

    pub fn evaluate(
        formula: &str,
        sizes: [u32; 6],
        argument: impl Fn(usize, usize) -> Option<i64>,
    ) -> Option<super::Estimate> {
        let mut stack: Vec<i64> = Vec::with_capacity(16);
        for word in formula.split(' ') {
            let value = match word.parse() {
                Ok(number) => number,
                Err(_) if word == SIZE => (*sizes.get(stack.pop()? as usize)?).into(),
                Err(_) => match (stack.pop()?, stack.pop()?, word) {
                    (bytes, index, ARGUMENT) => argument(index as usize, bytes as usize)?,
                    (right, left, "+") => left.saturating_add(right),
                    (right, left, "-") => left.saturating_sub(right),
                    (right, left, "*") => left.saturating_mul(right),
                    (right, left, "/") => left.checked_div(right).unwrap_or(0),
                    (right, left, "<") => (left < right).into(),
                    (right, left, "max") => left.max(right),
                    (no, yes, "?") => [yes, no][usize::from(stack.pop()? == 0)],
                    _ => return None,
                },
            };
            stack.push(value);
        }
        let [iterations, bytes, single_operations, double_operations] = stack[..] else {
            return None;
        };
        Some(super::Estimate { iterations, bytes, single_operations, double_operations })
    }
}

/// What a [`Total`] counts.
pub mod activity {
    pub const LAUNCH: u64 = 1;
    pub const UPLOAD: u64 = 2;
    pub const DOWNLOAD: u64 = 3;
    pub const WAIT: u64 = 4;
    /// Starting a device, or loading code on it.
    pub const START: u64 = 5;
}

/// Values of [`Span::lane`] that are no queue's number.
pub mod lane {
    pub const SYNCHRONOUS: u64 = u64::MAX;
    /// All those that came too late to have their own.
    pub const OTHERS: u64 = u64::MAX - 1;
    /// A CUDA stream's number is added to this.
    pub const STREAM: u64 = 1 << 62;
    /// A host thread's number is added to this.
    pub const THREAD: u64 = 1 << 63;
}

/// A struct of nothing but `u64`s.
pub trait Record: Copy {
    const KIND: u64;
    fn from_words(next: impl FnMut() -> u64) -> Self;
}

macro_rules! records {
    ($($(#[$about:meta])* $name:ident = $kind:literal { $($(#[$doc:meta])* $field:ident,)* })*) => {$(
        $(#[$about])*
        #[repr(C)]
        #[derive(Debug, Clone, Copy, Default)]
        pub struct $name { $($(#[$doc])* pub $field: u64,)* }

        impl Record for $name {
            const KIND: u64 = $kind;
            fn from_words(mut next: impl FnMut() -> u64) -> Self {
                Self { $($field: next(),)* }
            }
        }
    )*};
}

records! {
    /// Times are nanoseconds after `started`.
    Header = 0 {
        magic,
        version,
        /// Where the last whole record ends.
        bytes,
        process,
        /// The MPI rank plus one, or zero.
        rank,
        /// Nanoseconds since 1970.
        started,
        latest,
        /// Not zero once the process has run its exit handlers.
        has_exited,
    }

    Tag = 0 {
        kind,
        /// With this tag.
        bytes,
    }

    /// Its texts are the machine's name and the program's path.
    Process = 1 {
        parent,
    }

    /// Its text is the device's name. What a device does not tell is zero.
    Device = 2 {
        /// A [`crate::DeviceKind`].
        kind,
        number,
        multiprocessors,
        capability,
        clock_kilohertz,
        memory_kilohertz,
        memory_bus_bits,
        /// How much faster single precision is than double.
        double_ratio,
    }

    /// All the times that one thing was done at one place. Its texts are the file, the function,
    /// the name of the kernel or the variable, and the kernel's facts.
    Total = 3 {
        activity,
        /// Where its [`Device`] record starts.
        device,
        line,
        directive,
        count,
        /// How many of them have ended, and had their times read.
        timed,
        time,
        shortest,
        longest,
        /// Moved, or summed from the [`Estimate`]s.
        bytes,
        single_operations,
        double_operations,
        iterations,
        /// How many launches' estimates knew their bytes, operations and iterations.
        with_bytes,
        with_operations,
        with_iterations,
        /// Of the latest launch. On the CPU, the grid is the gangs and the block the threads.
        grid_x, grid_y, grid_z,
        block_x, block_y, block_z,
        registers,
        shared_bytes,
        local_bytes,
        /// Transfers of the same host memory as a recent one.
        repeated,
        /// Uploads that were replaced or unmapped before a region touched them, and downloads of
        /// what no region had written.
        needless,
        /// Uploads whose first use was to be written, from end to end.
        overwritten,
    }

    /// A stretch of the timeline: one event, or in a long run many.
    Span = 4 {
        /// Where the [`Total`] of its longest event starts.
        total,
        /// A queue's number, or one of [`lane`].
        lane,
        start,
        end,
        count,
        busy,
    }
}

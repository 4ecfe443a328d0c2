//! Data operands: what a clause names, or what a region uses without one.

use std::ffi::{c_char, c_void};

/// One dimension of a section, outermost first. It covers the bytes from
/// `lower * stride` to `(lower + count) * stride` past the address that it indexes.
#[repr(C)]
#[derive(Debug, Clone, Copy)]
pub struct Dimension {
    pub lower: i64,
    pub count: i64,
    /// Bytes from one element to the next.
    pub stride: i64,
    /// Not zero if the previous dimension's elements are pointers that this one indexes,
    /// as in the second dimension of a `double **`. Always zero in the first.
    pub indirect: i64,
}

/// What the runtime does with an [`Operand`].
#[repr(u32)]
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Action {
    /// Mapped until the construct ends, on the structured count.
    Structured = 1,
    /// Mapped on the dynamic count.
    Enter = 2,
    /// Released from the dynamic count.
    Exit = 3,
    /// Copied in the direction that the flags give.
    Update = 4,
    /// Mapped on every device for the life of the program: a file-scope `declare`.
    Declare = 5,
    /// Only sets `device`: `use_device`.
    Lookup = 6,
    /// A device copy that no table lists and that lives until the construct ends, on devices that
    /// share the host's memory too. `TO_DEVICE` fills it; without that `base` may be null.
    Temporary = 7,
    /// An aggregate or a pointer's target that a region uses; sets `device` and the mapped range.
    ///
    /// The section, if there is one, is the range that the region touches. The mapping is the
    /// first of: the one that an operand of this construct made for the same `base`; one that
    /// overlaps the section; one that holds `base`; one that was made for the same `base`. Null and
    /// device addresses pass unchanged. Failing those, the section is mapped as `Structured` would,
    /// after merging it with the others in the same call that overlap it.
    Implicit = 8,
    /// A value of at most 8 bytes at `base` that a region shares with the program.
    ///
    /// Sets `value` to the host's copy, once every queued transfer into it has ended; to zero if
    /// `base` is in the first page or is a device address. Sets `device` to the device's own copy,
    /// or null if it has none. With `TO_HOST`, `result` is where a kernel stores the new value: the
    /// device's copy, or else memory that reaches `base` when the construct's work ends.
    ///
    /// With `POINTER` the value is a pointer that the region only reads. `device` is then null and
    /// `value` is the pointer to translate: the host pointer as it was attached; else, if the
    /// device has a copy, that copy (a `VARIABLE` skips this step); else the host's. Once a kernel
    /// with `WRITES_POINTERS` has run, an attached pointer is read from the device as well.
    Scalar = 9,
}

/// Bits of [`Operand::flags`].
pub mod operand_flags {
    pub const TO_DEVICE: u32 = 1 << 0;
    pub const TO_HOST: u32 = 1 << 1;
    /// Absent data is an error: `present`, `default(present)`.
    pub const MUST_BE_PRESENT: u32 = 1 << 2;
    /// Absent data is left alone and `device` is `base`: `no_create`, `if_present`, and a pointer
    /// that a region never follows. The last may be one past the end of a mapping, and prefers
    /// the mappings that the construct already uses.
    pub const IF_PRESENT: u32 = 1 << 3;
    pub const ZERO: u32 = 1 << 4;
    pub const FINALIZE: u32 = 1 << 5;
    /// The operand is a pointer with no section, and `base` is its address. Where it must already
    /// be present but the pointer itself is not, it stands for the whole mapping that it points into.
    pub const POINTER: u32 = 1 << 6;
    /// Nothing is mapped; the pointer at `base` is attached, or for `Exit` detached.
    pub const ATTACH_ONLY: u32 = 1 << 7;
    /// An `Implicit` operand with no range that is safe to copy. If it is absent, the error asks
    /// for a clause.
    pub const NO_SAFE_RANGE: u32 = 1 << 8;
    /// A `Scalar` that is a whole variable and not a member.
    pub const VARIABLE: u32 = 1 << 9;
    /// A `Scalar` whose `value` the host needs exactly: it is read from the device's copy, if any.
    pub const EXACT: u32 = 1 << 10;
    /// `TO_DEVICE` and `TO_HOST` copy whatever the reference counts are.
    pub const ALWAYS: u32 = 1 << 11;
    /// An `Exit` that takes from the structured count once the dynamic one is zero.
    pub const ANY_COUNT: u32 = 1 << 12;
    /// An `Implicit` operand whose section is what the region may touch, and not a whole variable
    /// that stands in for an unknown range.
    pub const TOUCHED: u32 = 1 << 13;
    /// An `Implicit` operand in which the region finds pointers that it follows. If it is absent, it
    /// is copied only when some of them lead to data that is present, and those are attached.
    pub const HOLDS_POINTERS: u32 = 1 << 14;
}

/// One variable or section of a construct.
#[repr(C)]
#[derive(Debug, Clone, Copy)]
pub struct Operand {
    /// As the user wrote it, such as `a[0:n]`.
    pub name: *const c_char,
    /// The address that the first dimension indexes, or with none the address of the object.
    pub base: *mut c_void,
    /// The pointer that `base` was read from, or null. It is attached if it is present itself.
    pub holder: *mut c_void,
    /// The size of the last dimension's elements, or with no dimension of the object.
    pub element_bytes: u64,
    pub dimensions: *const Dimension,
    pub rank: u64,
    /// An [`Action`].
    pub action: u32,
    pub flags: u32,
    /// Out: what `base` is on the device. On one that shares the host's memory, `base` itself.
    pub device: *mut c_void,
    /// Out: the device addresses of the whole mapping; 0 and `i64::MAX` where they are not known.
    pub mapped_start: u64,
    pub mapped_end: u64,
    /// Out, for [`Action::Scalar`].
    pub value: u64,
    /// Out, for [`Action::Scalar`].
    pub result: *mut c_void,
}

//! A matrix product that a loop nest computes, which the runtime has faster code for.

use crate::Site;

/// One factor. Its element `(outer, k)` is `outer * strides[0] + k * strides[1]` elements past `start`.
#[repr(C)]
#[derive(Debug, Clone, Copy)]
pub struct Factor {
    /// A device address.
    pub start: u64,
    pub strides: [i64; 2],
}

/// `result[row * columns + column]` is the sum over `k` of `left(row, k) * right(column, k)`.
#[repr(C)]
#[derive(Debug, Clone, Copy)]
pub struct Product {
    pub site: *const Site,
    pub rows: u64,
    pub columns: u64,
    pub depth: u64,
    /// 4 or 8.
    pub element_bytes: u64,
    pub left: Factor,
    pub right: Factor,
    /// Where the result belongs, apart from the factors; 0 to have it in private memory.
    pub result: u64,
}

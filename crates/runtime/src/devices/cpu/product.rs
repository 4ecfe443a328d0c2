//! Matrix products on the CPU's cores.
#![allow(unsafe_code)]

use super::team;
use gangway_abi::{Factor, Product};

/// Thinner products gain nothing from packing their factors.
const LEAST_SIDE: u64 = 24;
const MULTIPLICATIONS_PER_THREAD: u64 = 1 << 18;

pub fn is_worthwhile(product: &Product) -> bool {
    product.rows.min(product.columns).min(product.depth) >= LEAST_SIDE
}

/// The factors and `result` are in the host's memory, and do not overlap.
pub fn multiply(product: &Product, result: usize, cores: usize) {
    let Product { rows, columns, depth, element_bytes, left, right, .. } = *product;
    let threads = (rows * columns * depth / MULTIPLICATIONS_PER_THREAD).clamp(1, cores as u64);
    // Tiles that are near square pack the least.
    let packed = |down: &u64| rows / down + columns / (threads / down);
    let down =
        (1..=threads).filter(|down| threads.is_multiple_of(*down)).min_by_key(packed).unwrap_or(1);
    team::run(threads as usize, &|thread| {
        let part = |count: u64, number: u64, parts: u64| {
            count * number / parts..count * (number + 1) / parts
        };
        let own_rows = part(rows, thread as u64 % down, down);
        let own_columns = part(columns, thread as u64 / down, threads / down);
        let start = |factor: Factor, first: u64| {
            factor
                .start
                .wrapping_add_signed(first as i64 * factor.strides[0] * element_bytes as i64)
        };
        let (a, b) = (start(left, own_rows.start), start(right, own_columns.start));
        let c = result as u64 + (own_rows.start * columns + own_columns.start) * element_bytes;
        let (m, k, n) = (own_rows.count(), depth as usize, own_columns.count());
        let ([a_row, a_step], [b_column, b_step]) =
            (left.strides.map(|it| it as isize), right.strides.map(|it| it as isize));
        macro_rules! run {
            ($gemm:path) => {
                // SAFETY: the nest reads exactly these elements, and each thread has its own tile.
                unsafe {
                    $gemm(
                        m,
                        k,
                        n,
                        1.0,
                        a as _,
                        a_row,
                        a_step,
                        b as _,
                        b_step,
                        b_column,
                        0.0,
                        c as _,
                        columns as isize,
                        1,
                    )
                }
            };
        }
        if element_bytes == 4 { run!(matrixmultiply::sgemm) } else { run!(matrixmultiply::dgemm) }
    });
}

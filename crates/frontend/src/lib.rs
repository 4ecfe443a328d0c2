//! Finds directives in source text and rewrites them to markers. Knows nothing of devices.

pub mod c_family;
pub mod fortran;
mod nesting;

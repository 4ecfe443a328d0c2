//! Outlining, implicit data, the loop tree and dependences. Knows no source language or target.

pub mod analysis;
pub mod fortran;
pub mod heap_arrays;
pub mod hint;
pub mod library;
mod lower;
pub mod openmp;
pub mod prepare;
pub mod records;
pub mod reduction;
pub mod region;
pub mod routines;
pub mod throws;

pub use lower::{describe_variable, lower};

/// The property of a function whose variables a debugger is to see in the kernels made from it.
pub const KEEPS_VARIABLES: &str = "gangway.keeps_variables";

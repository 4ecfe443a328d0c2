//! Directive text to one typed model. Knows nothing of LLVM.

pub mod diagnostic;
pub mod directive;
pub mod fortran_marker;
pub mod marker;
pub mod openacc;
pub mod openmp;
pub mod unit;

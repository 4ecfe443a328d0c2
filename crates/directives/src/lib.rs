//! Directive text to one typed model. Knows nothing of LLVM.

pub mod diagnostic;
pub mod marker;
pub mod unit;

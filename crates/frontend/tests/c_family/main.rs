//! The C and C++ front end, with Clang on both sides of it.

mod errors;
mod markers;
mod robustness;
mod support;
mod unit;

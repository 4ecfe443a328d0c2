//! What OpenMP's regions need beyond OpenACC's.
//!
//! A region runs as if each of its teams had one thread. Its loops are spread over the device all
//! the same, unless the program could tell.

mod observed;
mod scalars;
mod serial;

pub(crate) use observed::{answer_routines, is_answered};
pub use scalars::apply_scalar_rules;
pub(crate) use serial::serialise;

/// The property of a region's body that says that `target` made it.
const TARGET: &str = "gangway.target";

pub fn is_target(body: gangway_llvm::Function) -> bool {
    body.property(TARGET).is_some()
}

// A construct's condition reaches the runtime unchanged.
const _: () = {
    use {
        gangway_abi::entry::openmp_device as taken,
        gangway_directives::openmp::device_code as given,
    };
    assert!(given::DEFAULT == taken::DEFAULT && given::INITIAL == taken::INITIAL);
    assert!(given::NUMBERED == taken::NUMBERED);
};

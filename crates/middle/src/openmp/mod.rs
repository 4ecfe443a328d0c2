//! What OpenMP's regions need beyond OpenACC's.
//!
//! A region runs as if each of its teams had one thread. Its loops are spread over the device all
//! the same, unless the program could tell.

mod defaults;
mod nowait;
mod observed;
mod scalars;
mod serial;

pub use defaults::apply_defaults;
pub(crate) use observed::{answer_routines, is_answered};
pub use scalars::apply_scalar_rules;
pub(crate) use serial::serialise;

/// The property of a region's body that says that `target` made it.
const TARGET: &str = "gangway.target";

/// Follows lowering, which has outlined the regions.
pub fn finish(module: &gangway_llvm::Module, unit: &gangway_directives::unit::Unit) {
    apply_scalar_rules(module, unit);
    nowait::convert(module);
}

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

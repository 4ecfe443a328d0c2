//! What OpenMP's regions need beyond OpenACC's.
//!
//! A region runs as if each of its teams had one thread. Its loops are spread over the device all
//! the same, unless the program could tell. A `parallel` block whose threads never meet is a loop too.

mod defaults;
mod dispatch;
mod nowait;
mod observed;
mod scalars;
mod serial;
mod targets;
mod threads;

pub use defaults::apply_defaults;
pub use dispatch::{make_calls_direct, require_direct_calls};
pub(crate) use observed::{answer_routines, is_answered};
pub(crate) use serial::serialise;
pub use targets::sized_capture;
pub(crate) use targets::state_target_size;

/// The property of a region's body that says that `target` made it.
const TARGET: &str = "gangway.target";

/// Follows lowering, which has outlined the regions.
pub fn finish(module: &gangway_llvm::Module, unit: &gangway_directives::unit::Unit) {
    scalars::apply_scalar_rules(module, unit);
    targets::size_objects(module);
    threads::settle_counts(module);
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

//! The parts of a kernel that the GPU and the CPU share.

pub mod accumulate;
mod copier;
pub mod kernel;
pub mod private;
pub mod product;
pub mod tile;

pub use accumulate::Accumulators;
pub use copier::{Copier, Pass, Rules, Unchanged};
pub use kernel::Kernel;

use gangway_llvm::{Builder, Function, Linkage, Module, Type, Value};

/// A function that takes a pointer to a launch's arguments, then `kernel`'s other parameters.
pub fn array_entry(module: &Module, kernel: Function, slots: usize) -> Function {
    let parameters: Vec<_> = kernel.parameters().into_iter().map(Value::ty).collect();
    let ty = Type::function(Type::void(), &[&[Type::pointer()], &parameters[slots..]].concat());
    let entry = module.add_function(&format!("{}.entry", kernel.name()), ty, Linkage::Internal);
    entry.add_attributes(&["nounwind"]);
    let b = Builder::at_end(module, entry.append_block("entry"));
    let own = entry.parameters();
    let loaded = parameters[..slots]
        .iter()
        .enumerate()
        .map(|(slot, ty)| b.load(*ty, b.field(own[0], 8 * slot)));
    b.call(kernel, &loaded.chain(own[1..].iter().copied()).collect::<Vec<_>>());
    b.finish();
    entry
}

//! The parts of a kernel that the GPU and the CPU share.

pub mod accumulate;
mod copier;
mod in_order;
mod in_turn;
pub mod kernel;
pub mod private;
pub mod product;
mod tallies;
pub mod tile;

pub use accumulate::Accumulators;
pub use copier::{Copier, Pass, Preloaded, Rules, Unchanged};
pub use kernel::Kernel;
pub use tallies::Tallies;

use gangway_llvm::{Builder, Function, Linkage, Module, Opcode, Type, Value};
use gangway_middle::analysis::{Analysis, Meaning, Polynomial};

pub fn plus(b: &Builder, left: Value, right: Value) -> Value {
    b.binary(if left.ty().is_float() { Opcode::LLVMFAdd } else { Opcode::LLVMAdd }, left, right)
}

pub fn select_all(b: &Builder, condition: Value, yes: &[Value], no: &[Value]) -> Vec<Value> {
    yes.iter().zip(no).map(|(yes, no)| b.select(condition, *yes, *no)).collect()
}

/// A polynomial as an `i64`, if `find` has each of its symbols.
pub fn evaluate(
    b: &Builder,
    analysis: &Analysis,
    polynomial: &Polynomial,
    find: impl Fn(Meaning) -> Option<Value>,
) -> Option<Value> {
    let factor = |symbol| {
        let meaning = analysis.symbols.meaning(symbol);
        let signed = !matches!(meaning, Meaning::Value { signed: false, .. });
        Some(b.resize(find(meaning)?, Type::i64(), signed))
    };
    polynomial.terms().try_fold(Value::i64(0), |sum, (symbols, coefficient)| {
        // Counters come first among the symbols, and the other factors do not change.
        let term = symbols.iter().rev().try_fold(Value::i64(coefficient), |product, symbol| {
            Some(b.mul(product, factor(*symbol)?))
        })?;
        Some(b.add(sum, term))
    })
}

/// A polynomial that has no counters.
pub fn evaluate_fixed(copier: &Copier, polynomial: &Polynomial) -> Value {
    let find = |meaning| match meaning {
        Meaning::Value { value, .. } => copier.find(value),
        Meaning::Counter(_) => None,
    };
    evaluate(copier.b, copier.analysis, polynomial, find).expect("the kernel has its parts")
}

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

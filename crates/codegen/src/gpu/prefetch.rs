//! Asks for memory in a card's L2 cache before a thread needs it, which takes no registers.

use gangway_llvm::{Builder, Module, Type, Value};

/// Any address will do; none faults.
pub fn ask(b: &Builder, address: Value) {
    let [reads, nearest, is_data] = [0, 3, 1].map(Value::i32);
    b.intrinsic("llvm.prefetch", &[Type::pointer()], &[b.freeze(address), reads, nearest, is_data]);
}

/// LLVM has the instruction only from `sm_90` on. Runs after optimisation, which would take the
/// assembly for a store.
pub fn lower(module: &Module) {
    let forms = module.functions().into_iter().filter(|it| it.name().starts_with("llvm.prefetch"));
    for call in forms.flat_map(|form| form.users()) {
        Builder::before(module, call).assembly("prefetch.L2 [$0];", "l", &[call.operand(0)]);
        call.erase();
    }
}

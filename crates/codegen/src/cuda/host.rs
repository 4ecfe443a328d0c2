//! The host's half: Clang's stubs stay, and its registration with NVIDIA's runtime becomes ours.

use crate::records::announce;
use gangway_abi::VERSION;
use gangway_abi::cuda::{REGISTER, UNREGISTER};
use gangway_llvm::{Builder, Linkage, Module, Value};

/// A kernel's stub or a variable's shadow, and the name that device code has for it.
pub struct Symbol {
    pub host: Value,
    pub name: String,
}

/// Reads what Clang's constructor would register, and empties it.
pub fn take_symbols(module: &Module) -> Vec<Symbol> {
    let registrars = ["__cudaRegisterFunction", "__cudaRegisterVar"].map(|it| module.function(it));
    let calls = registrars.into_iter().flatten().flat_map(|registrar| registrar.users());
    let symbol =
        |call: Value| Some(Symbol { host: call.operand(1), name: call.operand(2).as_text()? });
    let symbols = calls.filter_map(symbol).collect();
    if let Some(constructor) = module.function("__cuda_module_ctor") {
        constructor.delete_body();
        Builder::at_end(module, constructor.append_block("entry")).finish();
        constructor.set_linkage(Linkage::Internal);
    }
    for alias in module.aliases().into_iter().filter(|it| it.name().starts_with("__fatbinwrap")) {
        alias.set_linkage(Linkage::Internal);
    }
    // A function for both sides may mention them in code that only the device runs.
    for ids in super::device::IDS.iter().filter_map(|(name, _)| module.global(name)) {
        ids.set_initializer(ids.value_type().zero());
        ids.set_linkage(Linkage::Internal);
    }
    symbols
}

/// Defines the [`gangway_abi::cuda::Object`], and has it registered while the object is loaded.
pub fn register(module: &Module, code: Value, symbols: &[Symbol]) {
    let describe = |symbol: &Symbol| Value::record(&[symbol.host, module.string(&symbol.name)]);
    let list = Value::record(&symbols.iter().map(describe).collect::<Vec<_>>());
    let list = module.define_global("gangway.cuda.symbols", list);
    let fields = [Value::i64(VERSION.into()), code, list, Value::i64(symbols.len() as i64)];
    let object = module.define_global("gangway.cuda.object", Value::record(&fields));
    announce(module, object, [REGISTER, UNREGISTER]);
}

//! Lowering knows a variable by its `alloca`. An argument, an allocatable array or a member of a
//! COMMON block has none, so it gets one that stands in for it until its regions are outlined.

use crate::openmp::state_target_size;
use crate::region::{CONTROL_FIXED, Region};
use gangway_llvm::{Builder, Function, Module, Type, Value};

const LINK: &str = "gangway.fortran.stand_in";
const TARGET: &str = "gangway.fortran.target";
const SIZE: &str = "gangway.fortran.size";

#[derive(Clone, Copy)]
pub struct StandIn {
    pub variable: Value,
    /// These hold the real address and size, which each construct sets anew.
    address: Value,
    bytes: Value,
}

impl StandIn {
    /// `number` is the type of a scalar; without one it is an aggregate of any size.
    pub fn new(module: &Module, function: Function, name: &str, number: Option<Type>) -> Self {
        let b = Builder::before(module, function.entry().terminator());
        let (address, bytes) = (b.local(Type::pointer()), b.local(Type::i64()));
        let b = Builder::after(module, address);
        let variable = number.map_or_else(
            || b.dynamic_local(b.call_named(SIZE, Type::i64(), &[])),
            |ty| b.local(ty),
        );
        variable.set_name(name);
        b.call_named(LINK, Type::void(), &[variable, address, bytes]);
        Self { variable, address, bytes }
    }

    pub fn set(&self, b: &Builder, address: Value, bytes: Value) {
        b.store(address, self.address);
        b.store(bytes, self.bytes);
    }
}

fn load_instead(module: &Module, placeholder: Value, slot: Value) {
    for user in placeholder.users() {
        super::scope::replace_at_use(module, user, placeholder, |b| b.load(placeholder.ty(), slot));
    }
    placeholder.erase();
}

/// Returns where each construct stores the size of what a pointer variable points to.
pub fn target_size(b: &Builder, pointer: Value) -> Value {
    let bytes = b.local(Type::i64());
    b.call_named(TARGET, Type::void(), &[pointer, bytes]);
    bytes
}

fn pass_target_sizes(module: &Module) {
    let links = super::calls_of(module, TARGET);
    for region in Region::all(module) {
        for call in super::calls_of(module, &region.info.control) {
            for (capture, parameter) in region.body.parameters().into_iter().enumerate() {
                let link = links
                    .iter()
                    .find(|it| it.operand(0) == call.operand(CONTROL_FIXED + 2 * capture));
                if let Some(link) = link.filter(|_| parameter.users().iter().all(|it| it.is_load()))
                {
                    let bytes = Builder::before(module, call).load(Type::i64(), link.operand(1));
                    state_target_size(&region, call, capture, bytes);
                }
            }
        }
    }
    links.into_iter().for_each(Value::erase);
}

/// Puts the real addresses and sizes in the stand-ins' places.
pub fn resolve(module: &Module) {
    pass_target_sizes(module);
    for link in super::calls_of(module, LINK) {
        let [variable, address, bytes] = [0, 1, 2].map(|argument| link.operand(argument));
        let size = variable.operand(0);
        link.erase();
        load_instead(module, variable, address);
        if size.is_call() {
            load_instead(module, size, bytes);
        }
    }
}

//! Tells the checker where the host's variables start and end.

use super::probe::Probe;
use gangway_abi::check::Event;
use gangway_llvm::{Builder, Function, Module, Opcode, Type, Value};
use std::collections::HashSet;

/// The local variables of a function whose addresses other code can learn.
pub struct Locals(Vec<Value>, HashSet<Value>);

fn escapes(address: Value) -> bool {
    address.users().into_iter().any(|user| match user {
        _ if user.is_offset() => escapes(user),
        _ if user.is_store() => user.operand(0) == address,
        _ => !user.is_load() && !user.callee().is_some_and(|callee| callee.is_intrinsic()),
    })
}

/// Whether it is a list that the compiler made for the runtime.
fn is_runtimes(local: Value) -> bool {
    local.name().is_empty()
        && local.variable().is_none()
        && local.users().iter().any(|user| user.callee_name().starts_with("__gangway_"))
}

impl Locals {
    pub fn of(function: Function) -> Self {
        let mut all = function.instructions();
        all.retain(|at| at.is_alloca() && !is_runtimes(*at) && escapes(*at));
        Self(all.clone(), all.into_iter().collect())
    }

    /// Whether no directive can have named the object at `base`.
    pub fn hides(&self, base: Value) -> bool {
        base.is_alloca() && !self.1.contains(&base)
    }

    /// What the checker knows of a variable must not pass to the next one at its address.
    pub fn announce(&self, module: &Module, function: Function) {
        let ends = function.blocks().into_iter().map(|block| block.terminator());
        let exits: Vec<_> =
            ends.filter(|end| end.is(Opcode::LLVMRet) || end.is(Opcode::LLVMResume)).collect();
        for local in self.0.iter().copied() {
            let signal = |place: Value, event: Event| {
                let b = Builder::before(module, place);
                let count = b.resize(local.operand(0), Type::i64(), false);
                let bytes = b.mul(count, Value::i64(local.allocated_type().size() as i64));
                Probe::default().event(&b, event, local, bytes);
            };
            let next = |at: Value| at.next().expect("it is no terminator");
            if local.block() != function.entry() {
                signal(next(local), Event::Renew);
                continue;
            }
            let marks = |name: &str, otherwise: &[Value]| {
                let mut all = local.users();
                all.retain(|user| user.callee_name().starts_with(name));
                if all.is_empty() { otherwise.to_vec() } else { all }
            };
            let mut end = Event::Renew;
            if let Some(name) = array_name(local, local.allocated_type()) {
                for start in marks("llvm.lifetime.start", &[local]) {
                    let probe = Probe { name: Some(&name), ..Probe::at(start) };
                    declare(
                        &Builder::before(module, next(start)),
                        probe,
                        local,
                        local.allocated_type(),
                    );
                }
                end = Event::Free;
            }
            marks("llvm.lifetime.end", &exits).into_iter().for_each(|place| signal(place, end));
        }
    }
}

/// The name of the array that is all of some storage. A common block's size differs among files.
fn array_name(storage: Value, ty: Type) -> Option<String> {
    let is_one = !storage.is_alloca() || storage.operand(0).as_int() == Some(1);
    let [variable] = &storage.stored_variables()[..] else { return None };
    let is_whole = variable.ty.is_some_and(|it| it.kind() == gangway_llvm::SourceKind::Array);
    let is_common = storage.is_global_variable() && storage.name().ends_with('_');
    (is_one && is_whole && !is_common && ty.is_array() && !variable.name.is_empty())
        .then(|| variable.name.clone())
}

fn declare(b: &Builder, probe: Probe, storage: Value, ty: Type) {
    probe.event(b, Event::Declare, storage, Value::i64(ty.size() as i64));
}

pub fn announce_globals(b: &Builder) {
    let is_plain = |it: &Value| !it.is_declaration() && !it.is_thread_local() && !it.is_read_only();
    for global in b.module.globals().into_iter().filter(is_plain) {
        if let Some(name) = array_name(global, global.value_type()) {
            declare(
                b,
                Probe { name: Some(&name), ..Probe::default() },
                global,
                global.value_type(),
            );
        }
    }
}

//! Flang moves the statement of a host's `parallel` or `task` to a function, which reads what it
//! shares from a record. Descriptors that were built outside are built again inside, so that each
//! can be traced to its variable.

use super::descriptor::{self, BASE_MEMBER};
use super::trace::{self, Contents};
use gangway_llvm::{Builder, Function, Module, Value};
use indexmap::IndexMap;
use std::collections::HashSet;

const OUTLINED: &str = "..omp_par";

/// The call that starts an outlined function.
fn starter(function: Function) -> Option<Value> {
    function
        .users()
        .into_iter()
        .find(|user| function.name().contains(OUTLINED) && user.is_instruction())
}

/// Each shared value as the parent has it, and as the function reads it.
fn shared_values(
    module: &Module,
    function: Function,
    start: Value,
) -> Option<IndexMap<Value, Value>> {
    let is_field = |at: &Value| at.is_offset() && at.name().starts_with("gep_");
    let fields: Vec<_> = function.entry().instructions().into_iter().filter(is_field).collect();
    let ty = fields.first()?.indexed_type();
    let later = start.block().instructions().into_iter().skip_while(|at| *at != start);
    let record =
        later.flat_map(Value::operands).find(|it| it.is_alloca() && it.allocated_type() == ty)?;
    let pair = |inner: Value| {
        let is_same = |outer: &Value| {
            outer.is_offset() && outer.offset_terms(module) == inner.offset_terms(module)
        };
        let stored = record
            .users()
            .into_iter()
            .find(is_same)?
            .users()
            .into_iter()
            .find(|it| it.is_store())?;
        Some((stored.operand(0), inner.users().into_iter().find(|it| it.is_load())?))
    };
    Some(fields.into_iter().filter_map(pair).collect())
}

struct Rebuilder<'m> {
    b: Builder<'m>,
    shared: IndexMap<Value, Value>,
    visited: HashSet<Value>,
}

impl Rebuilder<'_> {
    /// The function's own spelling of one of its parent's addresses, if it can have one.
    fn address(&mut self, outer: Value) -> Option<Value> {
        if outer.is_constant() {
            return Some(outer);
        } else if self.shared.contains_key(&outer) {
            self.rebuild(outer);
            return Some(self.shared[&outer]);
        }
        self.recompute(outer)
    }

    fn recompute(&mut self, outer: Value) -> Option<Value> {
        let reads_base = || {
            outer.is_load()
                && Some(outer.operand(0)).is_some_and(|field| {
                    field.is_offset() && descriptor::is_descriptor(field.indexed_type())
                })
        };
        (outer.is_instruction() && (outer.is_offset() || reads_base())).then_some(())?;
        let operands: Option<Vec<_>> =
            outer.operands().into_iter().map(|it| self.address(it)).collect();
        let (operands, copy) = (operands?, self.b.copy(outer));
        copy.drop_metadata("dbg");
        operands
            .into_iter()
            .enumerate()
            .for_each(|(index, operand)| copy.set_operand(index, operand));
        Some(copy)
    }

    fn descriptor(&mut self, built: Value, passed: Value) -> Value {
        let ty = built.ty();
        let base = built.member(&[BASE_MEMBER]).and_then(|base| self.address(base));
        let mut whole = ty.undefined();
        for (path, offset) in descriptor::leaves(ty) {
            let own = built.member(&path).unwrap_or(Value::i64(0).ty().undefined());
            let value = match base.filter(|_| offset == 0) {
                Some(base) => base,
                None if own.is_constant() => own,
                None => self.b.load(own.ty(), self.b.field(passed, offset)),
            };
            whole = insert_at(&self.b, whole, &path, value);
        }
        let local = self.b.local(ty);
        self.b.store(whole, local);
        local
    }

    fn rebuild(&mut self, outer: Value) {
        if !self.visited.insert(outer) {
            return;
        }
        let (passed, users) = (self.shared[&outer], self.shared[&outer].users());
        let own = match trace::contents(outer) {
            Some(Contents::Built(built))
                if built.member(&[BASE_MEMBER]).is_some() && trace::is_fixed(outer) =>
            {
                Some(self.descriptor(built, passed))
            }
            _ if outer.is_offset() => self.recompute(outer),
            _ => None,
        };
        if let Some(own) = own {
            users.into_iter().for_each(|user| user.replace_operand(passed, own));
            self.shared[&outer] = own;
        }
    }
}

fn insert_at(b: &Builder, whole: Value, path: &[u32], value: Value) -> Value {
    let Some((first, rest)) = path.split_first() else { return value };
    let part = whole.member(&[*first]).unwrap_or_else(|| b.extract(whole, *first));
    b.insert(whole, *first, insert_at(b, part, rest, value))
}

/// Does so for a function and, first, for those that it came from.
pub fn rebuild_descriptors(module: &Module, function: Function, done: &mut HashSet<Function>) {
    let Some(start) = starter(function).filter(|_| done.insert(function)) else { return };
    rebuild_descriptors(module, start.block().function(), done);
    let Some(shared) = shared_values(module, function, start) else { return };
    let reads = |at: &Value| shared.values().any(|it| it == at);
    let Some(last) = function.entry().instructions().into_iter().rfind(reads) else { return };
    let outer: Vec<_> = shared.keys().copied().collect();
    let mut rebuilder =
        Rebuilder { b: Builder::after(module, last), shared, visited: HashSet::new() };
    outer.into_iter().for_each(|value| rebuilder.rebuild(value));
}

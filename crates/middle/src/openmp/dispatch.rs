//! Virtual calls, and calls through a function pointer, where the host's addresses mean nothing.
//!
//! Objects and pointers keep the host's addresses of tables and functions on the device too. A call
//! compares that address with those that the file knows, and calls the one that matches by name.
//! Runs when simplifying has made direct calls of all that it can.

use crate::records::insert_before;
use crate::{library, routines};
use gangway_llvm::{Builder, Function, Module, Opcode, Type, Value};
use indexmap::IndexSet;

/// On a region's body: it is built for a device that cannot make such calls itself.
const NEEDED: &str = "gangway.dispatch";
/// Bounds the expansions of one region, since a virtual function may call itself.
const MOST_ROUNDS: usize = 4;
const TABLE: &str = "_ZTV";
const LIBRARY_TABLES: [&str; 4] = ["_ZTVSt", "_ZTVNSt", "_ZTVN9__gnu_cxx", "_ZTVN10__cxxabiv1"];

pub fn require_direct_calls(body: Function) {
    body.set_property(NEEDED, "0");
}

/// A constant address as the global that it lies in, and an offset.
fn place(module: &Module, address: Value) -> Option<(Value, i64)> {
    match address.is_offset() {
        true => {
            Some((address.operand(0), address.offset_terms(module).filter(|it| it.0.is_empty())?.1))
        }
        false => Some((address, 0)),
    }
}

fn is_table(global: Value) -> bool {
    let name = || global.name();
    global.is_global_variable()
        && name().starts_with(TABLE)
        && !LIBRARY_TABLES.iter().any(|start| name().starts_with(start))
}

/// The addresses that constructors give to objects.
fn address_points(module: &Module) -> Vec<Value> {
    let tables = module.globals().into_iter().filter(|it| is_table(*it) && !it.is_declaration());
    let mut points: Vec<_> =
        tables.flat_map(Value::users).filter(|it| it.is_constant() && it.is_offset()).collect();
    points.sort_by_key(|point| place(module, *point).map(|(table, offset)| (table.name(), offset)));
    points
}

/// The function that stands some bytes past an address point.
fn entry_at(module: &Module, point: Value, bytes: i64) -> Option<Function> {
    let (table, offset) = place(module, point)?;
    let mut entries = table.initializer()?.operands().into_iter().flat_map(Value::operands);
    entries.nth(usize::try_from(offset + bytes).ok()? / 8)?.as_function()
}

/// The host's value of a constant address. A region gets a variable that holds a number by value.
fn on_host(b: &Builder, address: Value) -> Value {
    let (global, offset) = place(b.module, address).unwrap_or((address, 0));
    let name = format!("gangway.address.{}.{offset}", global.name());
    let number = || b.module.define_global(&name, b.resize(address, Type::i64(), false));
    b.load(Type::i64(), b.module.global(&name).unwrap_or_else(number))
}

/// What tells a call's possible callees apart, and each with its value of that.
fn candidates(module: &Module, call: Value) -> (Value, Vec<(Value, Function)>) {
    let fits = |function: &Function| {
        // A pointer without a prototype has a type of its own.
        let parameters = function.parameters().into_iter().map(Value::ty);
        function.value_type().result() == call.ty()
            && parameters.eq(call.arguments().into_iter().map(Value::ty))
            && (!function.is_declaration()
                || routines::is_routine(*function)
                || library::is_pure(&function.name()))
    };
    let slot =
        Some(call.called()).filter(|it| it.is_load()).and_then(|it| place(module, it.operand(0)));
    if let Some((table, bytes)) = slot {
        let own = |point| Some((point, entry_at(module, point, bytes).filter(fits)?));
        let found: Vec<_> = address_points(module).into_iter().filter_map(own).collect();
        if !found.is_empty() {
            return (table, found);
        }
    }
    let is_taken =
        |function: &Function| function.users().iter().any(|user| user.callee() != Some(*function));
    let mut all: Vec<_> = module.functions().into_iter().filter(fits).filter(is_taken).collect();
    // A program that names its routines may also have functions that only the host can run.
    if all.iter().any(|it| routines::is_routine(*it)) {
        all.retain(|it| routines::is_routine(*it));
    }
    (call.called(), all.into_iter().map(|function| (*function, function)).collect())
}

fn stop(b: &Builder) {
    let printf = b.module.declare("printf", Type::variadic(Type::i32(), &[Type::pointer()]));
    let text = "error: a region calls a virtual function or a function pointer, \
                but the class or the function is not defined for the device in the region's file\n";
    b.call(printf, &[b.module.string(text)]);
    let abort = b.module.declare("abort", Type::function(Type::void(), &[]));
    abort.add_attributes(&["noreturn"]);
    b.call(abort, &[]);
    b.unreachable();
}

/// A call with no candidate stays, and is reported.
fn expand(module: &Module, call: Value) -> bool {
    let (key, candidates) = candidates(module, call);
    if candidates.is_empty() {
        return false;
    }
    let result = insert_before(module, call, |b| {
        let (key, done, mut results) =
            (b.resize(key, Type::i64(), false), b.new_block("called"), Vec::new());
        for (address, function) in candidates {
            let [own, next] = ["callee", "other"].map(|name| b.new_block(name));
            b.branch(b.equal(key, on_host(b, address)), own, next);
            b.go_to(own);
            let direct = match function.value_type() == call.called_type() {
                true => b.copy(call),
                false => b.call(function, &call.arguments()),
            };
            direct.set_operand(call.operands().len() - 1, *function);
            if library::is_pure(&function.name()) && function.is_declaration() {
                direct.set_pure();
            }
            results.push((direct, own));
            b.jump(done);
            b.go_to(next);
        }
        stop(b);
        b.go_to(done);
        let phi = call.is_used().then(|| b.phi(call.ty()))?;
        results.into_iter().for_each(|(value, from)| phi.add_incoming(value, from));
        Some(phi)
    });
    result.into_iter().for_each(|result| call.replace_uses_with(result));
    call.erase();
    true
}

/// Returns whether it changed the region.
pub fn make_calls_direct(module: &Module, region: Function) -> bool {
    let rounds = region.property(NEEDED).and_then(|it| it.parse::<usize>().ok());
    let Some(rounds) = rounds.filter(|it| *it < MOST_ROUNDS) else { return false };
    region.set_property(NEEDED, &(rounds + 1).to_string());
    let (mut changed, instructions) = (false, region.instructions());
    let is_indirect =
        |at: &&Value| at.is_call() && at.callee().is_none() && !at.called().is_inline_assembly();
    let calls: IndexSet<_> = instructions.iter().filter(is_indirect).copied().collect();
    for store in instructions.iter().filter(|at| at.is_store() && at.operand(0).is_constant()) {
        let address = store.operand(0);
        if address.as_function().is_some()
            || place(module, address).is_some_and(|it| is_table(it.0))
        {
            let b = Builder::before(module, *store);
            store.set_operand(
                0,
                b.cast(Opcode::LLVMIntToPtr, on_host(&b, address), Type::pointer()),
            );
            changed = true;
        }
    }
    calls.into_iter().fold(changed, |changed, call| expand(module, call) || changed)
}

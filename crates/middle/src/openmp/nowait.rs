//! Lets the host go on after a construct with `nowait`. The construct has queued its copies and
//! kernels by then; the runtime makes a task of its end, which waits for them and unmaps.

use gangway_abi::entry;
use gangway_directives::openmp::NOWAIT;
use gangway_llvm::{Builder, Module, Type, Value};
use indexmap::IndexSet;

/// `void *(int count, const kmp_depend_info *)`
const KEEP_DEPENDENCES: &str = "__gangway_keep_dependences";
/// `int (void *kept)`
const MUST_WAIT: &str = "__gangway_must_wait";
/// Both are `void (Construct *, void *kept)`.
const FOLLOW: &str = "__gangway_follow";
const END_LATER: &str = "__gangway_end_later";
/// What Clang and Flang call for an undeferred task's `depend` clauses.
const WAITS: [&str; 2] = ["__kmpc_omp_taskwait_deps_51", "__kmpc_omp_wait_deps"];

/// The nearest call of one of `names` that leads to `from`.
pub(super) fn earlier_call(from: Value, names: &[&str]) -> Option<Value> {
    let is_wanted = |at: &Value| names.contains(&at.callee_name().as_str());
    let own = from.block().instructions().into_iter().take_while(|at| *at != from);
    let mut found = own.filter(is_wanted).last();
    let mut blocks: IndexSet<_> = from.block().predecessors().into_iter().collect();
    let mut next = 0;
    while found.is_none() {
        let block = *blocks.get_index(next)?;
        found = block.instructions().into_iter().rfind(is_wanted);
        blocks.extend(block.predecessors());
        next += 1;
    }
    found
}

/// A construct that this leaves alone ends at once, which `nowait` allows.
fn end_later(module: &Module, marker: Value) -> Option<()> {
    let end = earlier_call(marker, &[entry::END])?;
    let (construct, mut kept) = (end.operand(0), Value::null());
    if !marker.operand(0).is_zero() {
        let wait = earlier_call(end, &WAITS)?;
        let (b, count) = (Builder::before(module, wait), wait.operand(2));
        let slot = b.local(Type::pointer());
        let own = b.call_named(KEEP_DEPENDENCES, Type::pointer(), &[count, wait.operand(3)]);
        b.store(own, slot);
        let must_wait = b.is_nonzero(b.call_named(MUST_WAIT, Type::i32(), &[own]));
        wait.set_operand(2, b.select(must_wait, count, count.ty().zero()));
        let begun = Builder::after(module, construct);
        kept = begun.load(Type::pointer(), slot);
        begun.call_named(FOLLOW, Type::void(), &[construct, kept]);
    }
    Builder::before(module, end).call_named(END_LATER, Type::void(), &[construct, kept]);
    end.erase();
    Some(())
}

pub fn convert(module: &Module) {
    for marker in module.function(NOWAIT).map(|it| it.users()).unwrap_or_default() {
        end_later(module, marker);
        marker.erase();
    }
}

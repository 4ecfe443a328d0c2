//! Probes for OpenMP's waits. A construct with `nowait` gets a queue, where it would have had a task.

use super::library::after;
use super::probe::Probe;
use gangway_abi::check::probe_flags::DEFERRED;
use gangway_abi::check::{Event, NOWAIT_QUEUES};
use gangway_abi::entry;
use gangway_directives::diagnostic::Location;
use gangway_llvm::{Builder, Module, Type, Value};

const END_LATER: &str = "__gangway_end_later";
const KEEP_DEPENDENCES: &str = "__gangway_keep_dependences";
/// These take a count and a list of dependences as their third and fourth arguments.
const WAITS: [&str; 2] = ["__kmpc_omp_taskwait_deps_51", "__kmpc_omp_wait_deps"];

/// Whether a call of `libomp`'s may wait for tasks, or order a new one after them.
fn may_join(name: &str) -> bool {
    let words = [
        "wait",
        "barrier",
        "taskgroup",
        "taskloop",
        "fork",
        "deps",
        "serialized",
        "reduce",
        "copyprivate",
    ];
    (name.starts_with("__kmpc_") && words.iter().any(|word| name.contains(word)))
        || (name.starts_with("omp_target_") && name.ends_with("_async"))
}

fn signal(b: &Builder, probe: &Probe, event: Event, wait: Value) {
    probe.event(b, event, wait.operand(3), b.resize(wait.operand(2), Type::i64(), true));
}

/// Returns the call that waits for the construct's dependences, if it has one.
fn end_at_once(module: &Module, end: Value) -> Option<Value> {
    let begin = Some(end.operand(0)).filter(|it| it.callee_name() == entry::BEGIN)?;
    let line = begin.operand(0).initializer()?.operand(2).as_int()?;
    begin.set_operand(2, Value::i64(NOWAIT_QUEUES + line));
    let b = Builder::before(module, end);
    b.call_named(entry::END, Type::void(), &[begin]);
    let kept = Some(end.operand(1)).filter(|it| it.callee_name() == KEEP_DEPENDENCES);
    let wait = std::iter::successors(kept, |at| at.next())
        .find(|at| WAITS.contains(&at.callee_name().as_str()));
    if let Some(wait) = wait {
        let location = Location { line: line as u32, ..Location::default() };
        let probe = Probe { location, flags: DEFERRED, ..Probe::default() };
        signal(&Builder::before(module, begin), &probe, Event::Depend, wait);
        signal(&b, &probe, Event::Defer, wait);
    } else if !end.operand(1).is_zero() {
        Probe::default().signal(&b, Event::Join);
    }
    end.erase();
    wait
}

pub fn add_probes(module: &Module, instructions: &[Value]) {
    let (ends, others): (Vec<_>, Vec<_>) =
        instructions.iter().partition(|at| at.callee_name() == END_LATER);
    let deferred: Vec<_> = ends.into_iter().filter_map(|end| end_at_once(module, end)).collect();
    for call in others.into_iter().filter(|call| !deferred.contains(call)) {
        let name = call.callee_name();
        if WAITS.contains(&name.as_str()) {
            signal(&Builder::before(module, call), &Probe::default(), Event::Depend, call);
        } else if may_join(&name) {
            for place in [call].into_iter().chain(after(call)) {
                Probe::default().signal(&Builder::before(module, place), Event::Join);
            }
        }
    }
}

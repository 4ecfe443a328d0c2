//! Decides how many threads run a `parallel` block that a front end has made a loop over its
//! threads. That loop is right only if they never wait for each other, which a procedure that the
//! block calls may do. It then has one iteration.

use crate::region::Region;
use crate::routines;
use gangway_directives::openmp::{GANG_IS_THREAD, THREAD, THREAD_COUNT};
use gangway_llvm::{Builder, Function, Module, Opcode, Value};
use indexmap::IndexSet;

/// These keep the answers of a team of one thread.
const ABOUT_LIMITS: [&str; 5] = [
    "omp_get_max_threads",
    "omp_get_thread_limit",
    "omp_get_teams_thread_limit",
    "omp_get_team_size",
    "omp_get_ancestor_thread_num",
];

fn needs_one_thread(instruction: Value) -> bool {
    let name = instruction.callee_name();
    let is_unseen = |callee: Function| callee.is_declaration() && routines::is_routine(callee);
    let may_poll = instruction.is_load() && (instruction.is_atomic() || instruction.is_volatile());
    may_poll
        || instruction.is(Opcode::LLVMFence)
        || (name.starts_with("__kmpc_") && name != "__kmpc_global_thread_num")
        || (name.starts_with("omp_") && name.ends_with("_lock"))
        || ABOUT_LIMITS.contains(&name.as_str())
        || (instruction.is_call() && instruction.callee().is_none_or(is_unseen))
}

fn reaches_need(module: &Module, body: Function) -> bool {
    let (mut functions, mut next) = (IndexSet::from([body]), 0);
    while let Some(function) = functions.get_index(next) {
        let instructions = function.instructions();
        if instructions.iter().any(|at| needs_one_thread(*at)) {
            return true;
        }
        let callees = instructions
            .into_iter()
            .filter_map(Value::callee)
            .map(|it| routines::bound(module, it));
        functions.extend(callees.filter(|callee| !callee.is_declaration()));
        next += 1;
    }
    false
}

pub fn says_gang_is_thread(call: Value) -> bool {
    call.callee_name() == THREAD && call.operand(0).as_int() == Some(GANG_IS_THREAD.into())
}

pub fn settle_counts(module: &Module) {
    let users = |name: &str| module.function(name).map(|it| it.users()).unwrap_or_default();
    let calls = users(THREAD_COUNT);
    for Region { body, info } in Region::all(module).into_iter().filter(|_| !calls.is_empty()) {
        let mut own = body.instructions();
        if own.iter().any(|at| says_gang_is_thread(*at)) {
            let on_host = |start| super::nowait::earlier_call(start, &[THREAD_COUNT]);
            own = users(&info.control).into_iter().filter_map(on_host).collect();
        }
        own.retain(|at| at.callee_name() == THREAD_COUNT);
        let is_alone = !own.is_empty() && reaches_need(module, body);
        for call in own {
            let (b, one) = (Builder::before(module, call), Value::i32(1));
            call.replace_and_erase(if is_alone {
                one
            } else {
                b.max(b.min(call.operand(0), call.operand(1)), one)
            });
        }
    }
}

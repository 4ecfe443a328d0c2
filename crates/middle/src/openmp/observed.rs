//! Answers the routines that tell threads and teams apart, and keeps the answers true.
//!
//! Runs on a prepared region, where every call of them has been inlined. A loop whose iterations
//! could tell that they run at the same time loses its promise of independence, and is then
//! parallel only where the dependence test finds no difference.

use super::threads::says_gang_is_thread;
use crate::analysis::LoopTree;
use crate::hint::{self, Hint, LoopHint};
use crate::prepare::{self, Inputs};
use gangway_directives::diagnostic::Diagnostic;
use gangway_directives::openmp::{EXCLUSIVE, THREAD};
use gangway_directives::unit::Order;
use gangway_llvm::{Block, Builder, Function, Module, Type, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Question {
    /// About the one thread of a team.
    Thread(i64),
    TeamNumber,
    TeamCount,
    /// A `critical` region or a lock, which no other thread holds.
    Exclusion,
}

fn question(call: Value) -> Option<Question> {
    Some(match call.callee_name().as_str() {
        "omp_get_thread_num" | "omp_get_ancestor_thread_num" | "omp_in_parallel" => {
            Question::Thread(0)
        }
        "omp_get_active_level" => Question::Thread(0),
        "omp_get_num_threads" | "omp_get_max_threads" | "omp_get_team_size" => Question::Thread(1),
        "omp_get_thread_limit" | "omp_get_teams_thread_limit" => Question::Thread(1),
        "omp_get_team_num" => Question::TeamNumber,
        "omp_get_num_teams" => Question::TeamCount,
        EXCLUSIVE | "__kmpc_critical" | "__kmpc_critical_with_hint" => Question::Exclusion,
        "omp_set_lock" | "omp_set_nest_lock" => Question::Exclusion,
        _ => return None,
    })
}

/// Whether only a region can resolve this call.
pub fn is_answered(call: Value) -> bool {
    question(call).is_some()
}

/// What a region has asked.
pub struct Observed {
    threads: bool,
    teams: bool,
    gang_is_thread: bool,
}

/// The answer for one of `count` threads.
fn among_threads(b: &Builder, call: Value, number: Value, count: Value) -> Option<Value> {
    Some(match call.callee_name().as_str() {
        "omp_get_thread_num" => number,
        "omp_get_num_threads" => count,
        "omp_in_parallel" | "omp_get_active_level" => b.less(count.ty().constant(1), count),
        _ => return None,
    })
}

/// Answers the questions inside each loop over a block's threads. Returns whether there is one.
fn answer_in_thread_loops(module: &Module, function: Function) -> bool {
    let is_marker = |at: &Value| at.callee_name() == THREAD;
    let markers: Vec<_> = function.instructions().into_iter().filter(is_marker).collect();
    // Each has a block to itself, so that what lies between two is whole blocks.
    for marker in &markers {
        marker.split_before();
        marker.next().map(Value::split_before);
    }
    for start in markers.iter().filter(|marker| !marker.operand(1).is_zero()) {
        let inside = start.block().successors()[0]
            .reachable(|block| !block.first().is_some_and(|it| is_marker(&it)));
        for call in inside.into_iter().flat_map(Block::instructions) {
            let b = Builder::before(module, call);
            let Some(answer) = among_threads(&b, call, start.operand(0), start.operand(1)) else {
                continue;
            };
            call.replace_and_erase(b.resize(answer, call.ty(), false));
        }
    }
    markers.iter().for_each(|marker| marker.erase());
    !markers.is_empty()
}

pub fn answer_routines(module: &Module, function: Function) -> Observed {
    let marker = function.instructions().into_iter().find(|at| says_gang_is_thread(*at));
    let team_size = marker.map(|marker| {
        let size = Builder::before(module, marker).resize(marker.operand(1), Type::i64(), false);
        marker.erase();
        size
    });
    let has_thread_loops = answer_in_thread_loops(module, function);
    let instructions = function.instructions();
    let gang = instructions.iter().find(|at| matches!(Hint::of(**at), Some(Hint::Gang))).copied();
    let mut observed = Observed { threads: false, teams: false, gang_is_thread: marker.is_some() };
    let calls: Vec<_> = instructions.iter().filter_map(|at| Some((*at, question(*at)?))).collect();
    for &(call, question) in &calls {
        let b = Builder::before(module, call);
        let in_teams = |gangs| team_size.map_or(gangs, |size| b.udiv(gangs, size));
        let answer = match (question, gang) {
            (Question::Exclusion, _) => continue,
            (Question::Thread(alone), Some(gang)) if let Some(size) = team_size => {
                among_threads(&b, call, b.urem(gang.operand(0), size), size)
                    .unwrap_or(Value::i64(alone))
            }
            (Question::Thread(alone), _) => Value::i64(alone),
            (Question::TeamNumber, Some(gang)) => in_teams(gang.operand(0)),
            (Question::TeamCount, Some(gang)) => in_teams(gang.operand(1)),
            (Question::TeamNumber, None) => Value::i64(0),
            (Question::TeamCount, None) => Value::i64(1),
        };
        observed.threads |= matches!(question, Question::Thread(_));
        observed.teams |= !matches!(question, Question::Thread(_));
        call.replace_and_erase(b.resize(answer, call.ty(), false));
    }
    if has_thread_loops || !calls.is_empty() {
        prepare::simplify(function);
    }
    observed
}

impl Observed {
    /// Runs once the gang loops are shared out, so that each has become one team's part. Returns
    /// what `-Minfo` says of it.
    pub fn restrain_loops(self, module: &Module, function: Function) -> Vec<Diagnostic> {
        let mut remarks = Vec::new();
        let is_exclusion = |at: &Value| question(*at) == Some(Question::Exclusion);
        let exclusions: Vec<_> = function.instructions().into_iter().filter(is_exclusion).collect();
        let is_target = super::is_target(function);
        if !(is_target || self.threads || self.teams || !exclusions.is_empty()) {
            return remarks;
        }
        let tree = LoopTree::new(module, function);
        for (index, found) in tree.loops.iter().enumerate() {
            let Some(stated) = found.hint.as_ref().filter(|it| it.order == Order::Independent)
            else {
                continue;
            };
            let (levels, is_users) = (stated.levels, !stated.over_gangs);
            let reason = if exclusions.iter().any(|call| found.defines(*call)) {
                "it holds a critical region or a lock"
            } else if self.threads && levels.worker {
                "the region asks about its threads"
            } else if self.teams && levels.gang && !levels.worker && is_users {
                "the region asks about its teams"
            } else if is_target && !levels.vector && is_users && writes_outer_storage(&tree, index)
            {
                "its iterations reuse private memory"
            } else {
                continue;
            };
            if !stated.collapsed {
                let text = match self.gang_is_thread && exclusions.is_empty() {
                    true => format!("each thread takes a block of the iterations, since {reason}"),
                    false => format!("runs as if on one thread, since {reason}"),
                };
                remarks.push(Diagnostic::remark(&stated.location, text));
            }
            let is_loop_hint = |at: &Value| matches!(Hint::of(*at), Some(Hint::Loop(_)));
            for old in found.header.instructions().into_iter().filter(is_loop_hint) {
                let hint = LoopHint { order: Order::Auto, ..stated.clone() };
                Hint::Loop(hint).emit(&Builder::before(module, old), &[]);
                old.erase();
            }
        }
        exclusions.into_iter().for_each(Value::erase);
        remarks
    }
}

/// Whether a loop may write to memory that the region made before it. Each thread or team that
/// shares out the loop has its own, where Gangway keeps one for all.
fn writes_outer_storage(tree: &LoopTree, index: usize) -> bool {
    let found = &tree.loops[index];
    let is_outer = |mut base: Value| {
        while base.is_offset() {
            base = base.operand(0);
        }
        if base.is_alloca() {
            let mut starts = base.users().into_iter().filter(|user| hint::is_scope_start(*user));
            return !found.defines(base) && !starts.any(|start| found.defines(start));
        }
        base.is_call()
            && !found.defines(base)
            && Inputs::index_of(base).is_none()
            && !hint::is_hint(base)
    };
    let writes = |at: &Value| at.may_write() && !hint::is_hint(*at);
    let addresses = |at: Value| match at {
        _ if at.is_store() => vec![at.operand(1)],
        _ if at.callee_name().starts_with("llvm.mem") => vec![at.operand(0)],
        _ => at.operands().into_iter().filter(|it| it.ty() == Type::pointer()).collect(),
    };
    tree.instructions(index).into_iter().filter(writes).flat_map(addresses).any(is_outer)
}

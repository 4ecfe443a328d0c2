//! The points at which a thread stops so that the others can catch up.

use super::Storage;
use super::lockstep::Lockstep;
use super::uniform::Uniformity;
use crate::cuda::cpu::ids;
use gangway_abi::cuda::MOST_THREADS;
use gangway_abi::entry;
use gangway_llvm::{Block, Builder, Function, Module, Type, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// No thread has to wait here: the kernel's start, a loop's end, or where branches join.
    Pause,
    /// The top of a loop in lockstep, with its counter.
    Iteration(Value),
    Shuffle,
    Ballot,
    Barrier,
    /// A barrier with a vote.
    Count,
}

pub struct Point {
    /// It has one predecessor, which ends where the thread stops.
    pub block: Block,
    pub kind: Kind,
    /// Whether all the block's threads come here together.
    pub is_for_all: bool,
}

/// Memory through which threads pass values. Each is where they leave theirs, and then where the
/// whole block finds them once it goes on.
pub struct Mailboxes {
    pub shuffles: [Value; 2],
    pub ballots: [Value; 2],
    pub counts: [Value; 2],
}

pub const BALLOT_BYTES: u64 = MOST_THREADS as u64 / 8;

impl Mailboxes {
    pub fn new(storage: &mut Storage) -> Self {
        let mut pair = |bytes| [storage.take(bytes), storage.take(bytes)];
        Self {
            shuffles: pair(4 * u64::from(MOST_THREADS)),
            ballots: pair(BALLOT_BYTES),
            counts: pair(4),
        }
    }
}

/// Why threads cannot be loops that stop at this instruction, if they cannot.
pub fn refusal(instruction: Value, uniformity: &Uniformity) -> Option<&'static str> {
    let is_partial = || instruction.operand(0).as_int() != Some(-1);
    match instruction.callee_name().as_str() {
        entry::EMULATOR_YIELD => Some("it may wait for another thread in a loop"),
        // Where all threads come together, a stop keeps them in step as well as a warp would.
        entry::EMULATOR_CONVERGE
            if instruction.is_used() || uniformity.divergent.contains(&instruction.block()) =>
        {
            Some("it counts on a warp's lanes being in step")
        }
        entry::EMULATOR_SHUFFLE | entry::EMULATOR_BALLOT if is_partial() => {
            Some("a warp function may leave out some lanes")
        }
        _ => None,
    }
}

/// Replaces a meeting with what a thread does before and after it. Returns the first instruction
/// after, and adds to `ordered` the accesses that threads make one after another.
fn expand(
    module: &Module,
    call: Value,
    boxes: &Mailboxes,
    ordered: &mut Vec<Value>,
) -> (Value, Kind) {
    let (b, word) = (Builder::before(module, call), Type::i32());
    let number = || ids::id(&b, ids::THREAD_NUMBER);
    let slot = |mailbox, index| b.element(word, mailbox, b.resize(index, Type::i64(), false));
    let mut merge = |address: Value, with: &dyn Fn(Value) -> Value| {
        let old = b.load(word, address);
        ordered.extend([old, b.store(with(old), address)]);
    };
    let (name, arguments) = (call.callee_name(), call.arguments());
    let kind = match name.as_str() {
        entry::EMULATOR_SHUFFLE => {
            b.store(arguments[1], slot(boxes.shuffles[0], number()));
            Kind::Shuffle
        }
        entry::EMULATOR_BALLOT => {
            if call.is_used() {
                let bit = b.shl(arguments[1], b.and(number(), Value::i32(31)));
                merge(slot(boxes.ballots[0], b.lshr(number(), Value::i32(5))), &|old| {
                    b.or(old, bit)
                });
            }
            Kind::Ballot
        }
        entry::EMULATOR_COUNT => {
            merge(boxes.counts[0], &|old| b.add(old, arguments[0]));
            Kind::Count
        }
        entry::EMULATOR_CONVERGE => Kind::Pause,
        _ => Kind::Barrier,
    };
    let after = number();
    let answer = match kind {
        Kind::Shuffle => {
            let lane = b.and(arguments[2], Value::i32(31));
            slot(boxes.shuffles[1], b.or(b.and(after, Value::i32(!31)), lane))
        }
        Kind::Ballot => slot(boxes.ballots[1], b.lshr(after, Value::i32(5))),
        _ => boxes.counts[1],
    };
    if call.is_used() {
        call.replace_uses_with(b.load(word, answer));
    }
    call.erase();
    (after, kind)
}

/// The blocks that a thread may run from a point until it next stops.
pub fn region(start: Block, points: &[Point]) -> Vec<Block> {
    start.reachable(|block| points.iter().all(|point| point.block != block))
}

/// Splits the function at every point. The first is `start`.
pub fn split(
    module: &Module,
    start: Block,
    loops: &[Lockstep],
    boxes: &Mailboxes,
    ordered: &mut Vec<Value>,
) -> (Vec<Point>, Uniformity) {
    let function: Function = start.function();
    let mut stops = Vec::new();
    for found in loops {
        stops.push((found.start.split_before(), Kind::Iteration(found.counter)));
        stops.extend(found.exits.iter().map(|exit| (exit.split_before(), Kind::Pause)));
    }
    for call in function.instructions().into_iter().filter(|at| ids::meets_others(*at)) {
        let (after, kind) = expand(module, call, boxes, ordered);
        stops.push((after.split_before(), kind));
    }
    let mut uniformity = Uniformity::of(function);
    let mut points: Vec<_> = [(start, Kind::Pause)]
        .into_iter()
        .chain(stops)
        .map(|(block, kind)| Point {
            block,
            kind,
            is_for_all: !uniformity.divergent.contains(&block),
        })
        .collect();
    // Code that all threads run is never part of a region that only some do.
    let mut joins = indexmap::IndexSet::new();
    for point in points.iter().filter(|point| !point.is_for_all) {
        let is_apart = |block: Block| uniformity.divergent.contains(&block);
        let own = point
            .block
            .reachable(|it| is_apart(it) && points.iter().all(|point| point.block != it));
        joins.extend(own.into_iter().flat_map(Block::successors).filter(|next| !is_apart(*next)));
    }
    for join in joins {
        join.phis().into_iter().for_each(|phi| uniformity.mark_varying(phi));
        points.push(Point {
            block: join.start().split_before(),
            kind: Kind::Pause,
            is_for_all: true,
        });
    }
    (points, uniformity)
}

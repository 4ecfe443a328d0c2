//! What a thread knows of itself. Until a form is made, these are calls of two pure functions.

use crate::cuda::device::uses;
use gangway_abi::cuda::Ids;
use gangway_abi::entry;
use gangway_llvm::{Builder, Module, Type, Value};
use std::mem::offset_of;

/// `uint32_t (uint32_t which)`. `device-lib/cuda_threads.c` has the same numbers.
const ID: &str = "__gangway_cuda_id";
/// `void *(uint32_t is_dynamic)`.
const SHARED: &str = "__gangway_cuda_shared";

/// The first of x, y and z. The block, its size and the grid's size follow.
pub const THREAD: i64 = 0;
pub const BLOCK_SIZE: i64 = 6;
/// In its block.
pub const THREAD_NUMBER: i64 = 12;
pub const DEVICE: i64 = 13;

/// The emulator's functions in which a thread waits for others.
const MEETINGS: [&str; 6] = [
    entry::EMULATOR_BARRIER,
    entry::EMULATOR_COUNT,
    entry::EMULATOR_SHUFFLE,
    entry::EMULATOR_BALLOT,
    entry::EMULATOR_CONVERGE,
    entry::EMULATOR_YIELD,
];

pub fn is_primitive(name: &str) -> bool {
    name == ID || name == SHARED || MEETINGS.contains(&name)
}

pub fn meets_others(instruction: Value) -> bool {
    MEETINGS.contains(&instruction.callee_name().as_str())
}

fn pure(b: &Builder, name: &str, result: Type, which: i64) -> Value {
    let call = b.call_named(name, result, &[Value::i32(which)]);
    call.set_pure();
    call
}

pub fn id(b: &Builder, which: i64) -> Value {
    pure(b, ID, Type::i32(), which)
}

pub fn shared(b: &Builder, is_dynamic: bool) -> Value {
    pure(b, SHARED, Type::pointer(), is_dynamic.into())
}

/// The number that an instruction asks for, if it is a call for one.
pub fn asked(instruction: Value) -> Option<i64> {
    (instruction.callee_name() == ID).then(|| instruction.operand(0).as_int())?
}

pub fn is_shared_memory(value: Value) -> bool {
    value.callee_name() == SHARED
}

pub fn is_question(instruction: Value) -> bool {
    instruction.callee_name() == ID || is_shared_memory(instruction)
}

/// Whether the threads of a block get different answers.
pub fn differs_by_thread(instruction: Value) -> bool {
    matches!(asked(instruction), Some(THREAD..=2 | THREAD_NUMBER))
}

/// Reads an id from an [`Ids`].
pub fn read(b: &Builder, ids: Value, which: i64) -> Value {
    let word = |offset| b.load(Type::i32(), b.field(ids, offset));
    match which {
        DEVICE => word(offset_of!(Ids, device)),
        THREAD_NUMBER => {
            let inward = |outer, axis| {
                b.add(b.mul(outer, read(b, ids, BLOCK_SIZE + axis)), read(b, ids, THREAD + axis))
            };
            [1, 0].into_iter().fold(read(b, ids, THREAD + 2), inward)
        }
        _ => word(offset_of!(Ids, place.thread) + 4 * which as usize),
    }
}

/// The answer to a question, from an [`Ids`].
pub fn answer(b: &Builder, ids: Value, question: Value) -> Value {
    let fields = [offset_of!(Ids, place.shared), offset_of!(Ids, dynamic_shared)];
    let which = question.operand(0);
    match (is_shared_memory(question), which.as_int()) {
        (false, Some(which)) => read(b, ids, which),
        // The optimiser may have merged two questions into one.
        (false, None) => (0..=DEVICE).fold(Value::i32(0), |other, number| {
            b.select(b.equal(which, Value::i32(number)), read(b, ids, number), other)
        }),
        (true, _) => {
            let [own, dynamic] = fields.map(|offset| Value::i64(offset as i64));
            b.load(Type::pointer(), b.offset(ids, b.select(b.is_nonzero(which), dynamic, own)))
        }
    }
}

/// Answers the questions that are left, which are those of the threads' forms.
pub fn ask_the_runtime(module: &Module) {
    let functions = [ID, SHARED].into_iter().filter_map(|name| module.function(name));
    for question in functions.flat_map(|function| uses(*function)) {
        let b = Builder::before(module, question);
        let ids = b.call_named(entry::EMULATOR_IDS, Type::pointer(), &[]);
        ids.set_pure();
        question.replace_and_erase(answer(&b, ids, question));
    }
}

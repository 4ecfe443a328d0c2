//! Keeps each thread's own arrays in shared memory, interleaved element by element with each other
//! and with those of the warp's other threads. Only as much is needed as the longest one uses.

use super::primitives::{Gpu, Id};
use crate::emit::{Copier, Pass, Rules, private};
use crate::schedule::WARP;
use crate::schedule::own_arrays::{ON_CHIP_BYTES, OwnArrays};
use gangway_llvm::{Type, Value};

/// Adds to `rules`, in a block of one warp.
pub struct OnChip<'a> {
    own: &'a OwnArrays,
    memory: Value,
    thread: Value,
    rules: &'a dyn Rules,
}

impl<'a> OnChip<'a> {
    pub fn new(gpu: &Gpu, copier: &Copier, own: &'a OwnArrays, rules: &'a dyn Rules) -> Self {
        let memory = gpu.shared_for_launch(*ON_CHIP_BYTES.end() as u64 * u64::from(WARP));
        own.arrays.keys().for_each(|array| copier.set(*array, memory));
        Self { own, memory, thread: gpu.id(Id::Thread, 0), rules }
    }
}

impl Rules for OnChip<'_> {
    fn instruction(&self, copier: &Copier, instruction: Value) -> bool {
        let Some(array) = self.own.accesses.get(&instruction) else {
            return self.rules.instruction(copier, instruction);
        };
        let (rank, _, bytes) = self.own.arrays.get_full(array).expect("each access has an array");
        let width = Value::i64(self.own.arrays.len() as i64 * i64::from(WARP));
        let first = copier.b.offset(self.memory, Value::i64(rank as i64 * bytes * i64::from(WARP)));
        let first = copier.b.element(Type::bytes(*bytes as u64), first, self.thread);
        private::interleave(copier, instruction, self.memory, width, first);
        true
    }

    fn whole_loop(&self, copier: &Copier, pass: &Pass, index: usize) -> bool {
        self.rules.whole_loop(copier, pass, index)
    }
}

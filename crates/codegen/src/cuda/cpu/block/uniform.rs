//! Which values are the same in all the threads of a block, and which code they all run.

use crate::cuda::cpu::ids;
use gangway_abi::entry;
use gangway_llvm::{Block, Function, Value};
use std::collections::HashSet;

pub struct Uniformity {
    varying: HashSet<Value>,
    /// The blocks that only some threads may run, or run a different number of times.
    pub divergent: HashSet<Block>,
}

/// Whether its value may differ by thread even if its operands do not.
fn is_source(instruction: Value) -> bool {
    if instruction.is_call() {
        let is_pure = !instruction.may_read() && !instruction.may_write();
        return ids::differs_by_thread(instruction)
            || (ids::is_question(instruction) && !instruction.operand(0).is_constant())
            || !is_pure;
    }
    // Between two barriers, all the threads of a program without races read the same value.
    instruction.is_alloca() || instruction.may_write()
}

impl Uniformity {
    pub fn of(function: Function) -> Self {
        let joins = function.post_dominators();
        let (mut varying, mut divergent) = (HashSet::new(), HashSet::new());
        let is_tally = |at: &Value| at.callee_name() == entry::EMULATOR_COUNT;
        let mut pending = function.instructions();
        pending.retain(|at| is_source(*at) && !is_tally(at) && !at.is_terminator());
        while let Some(value) = pending.pop() {
            if !varying.insert(value) {
                continue;
            }
            pending.extend(value.users().into_iter().filter(|user| !is_tally(user)));
            if !value.is_terminator() {
                continue;
            }
            let join = joins.get(&value.block()).copied();
            pending.extend(join.into_iter().flat_map(Block::phis));
            for side in value.block().successors().into_iter().filter(|it| Some(*it) != join) {
                for block in side.reachable(|it| Some(it) != join) {
                    if divergent.insert(block) {
                        // Threads read memory here, and come round a loop, at different times.
                        let instructions = block.instructions().into_iter();
                        pending.extend(instructions.filter(|at| at.is_phi() || at.may_read()));
                    }
                }
            }
        }
        Self { varying, divergent }
    }

    /// Whether one copy of an instruction's value can serve the whole block.
    pub fn is_scalar(&self, instruction: Value) -> bool {
        !self.varying.contains(&instruction) && !self.divergent.contains(&instruction.block())
    }

    pub fn mark_varying(&mut self, value: Value) {
        self.varying.insert(value);
    }
}

//! Chooses the inner loops whose iterations all threads take together.
//!
//! The loop over the threads then lies inside, where it can be vectorised, and a loop that strides
//! over the grid goes through memory in order.

use super::uniform::Uniformity;
use crate::cuda::cpu::ids;
use crate::cuda::device::users_location;
use gangway_llvm::{
    Block, Builder, Dominators, Function, Module, NaturalLoop, Opcode, Type, Value,
};
use std::collections::HashSet;

const MOST_LOOPS: usize = 8;
const LARGEST_BODY: usize = 600;
/// A step of this many elements takes a thread past its neighbours' data.
const LONG_STEP: i64 = 16;
/// Intrinsics that stay calls in vector code.
const SCALAR_INTRINSICS: [&str; 12] =
    ["sin", "cos", "tan", "asin", "acos", "atan", "exp", "log", "pow", "ldexp", "frexp", "mem"];

/// `phi` goes up by `step` in each iteration.
struct Induction {
    phi: Value,
    start: Value,
    step: Value,
}

struct Candidate {
    blocks: HashSet<Block>,
    header: Block,
    latch: Block,
    inductions: Vec<Induction>,
}

/// A loop whose induction variables are now computed from `counter`, which runs from zero.
pub struct Lockstep {
    /// The first instruction of an iteration.
    pub start: Value,
    pub counter: Value,
    pub line: u32,
    /// The first instructions after the loop.
    pub exits: Vec<Value>,
}

impl Candidate {
    fn of(found: &NaturalLoop) -> Option<Self> {
        let (header, blocks): (_, HashSet<_>) =
            (found.blocks[0], found.blocks.iter().copied().collect());
        let (latches, entries): (Vec<_>, Vec<_>) =
            header.predecessors().into_iter().partition(|it| blocks.contains(it));
        let (&[latch], &[preheader]) = (&latches[..], &entries[..]) else { return None };
        let induction = |phi: Value| {
            let next =
                phi.incoming_from(latch).filter(|it| it.is(Opcode::LLVMAdd) && it.ty().is_int())?;
            let own = next.operands().iter().position(|operand| *operand == phi)?;
            let step = Some(next.operand(1 - own))
                .filter(|it| !it.is_instruction() || !blocks.contains(&it.block()))?;
            Some(Induction { phi, start: phi.incoming_from(preheader)?, step })
        };
        let inductions = header.phis().into_iter().filter_map(induction).collect();
        Some(Self { blocks, header, latch, inductions })
    }

    /// Whether an address or an index moves by a few elements in each iteration.
    fn creeps(&self, value: Value) -> bool {
        use Opcode::*;
        if !value.is_instruction() || !self.blocks.contains(&value.block()) {
            return false;
        }
        let is_short =
            |step: Value| step.as_int().is_some_and(|step| step.unsigned_abs() < LONG_STEP as u64);
        match value.opcode() {
            Some(LLVMPHI) => match self.inductions.iter().find(|it| it.phi == value) {
                Some(induction) => is_short(induction.step),
                None => value.ty().is_pointer(),
            },
            Some(LLVMGetElementPtr) => {
                let index = value
                    .operands()
                    .pop()
                    .filter(|_| value.indexed_type().size() <= 64 || value.operands().len() > 2);
                self.creeps(value.operand(0)) || index.is_some_and(|index| self.creeps(index))
            }
            Some(
                LLVMAdd | LLVMSub | LLVMOr | LLVMSExt | LLVMZExt | LLVMTrunc | LLVMAddrSpaceCast,
            ) => value.operands().into_iter().any(|operand| self.creeps(operand)),
            _ => false,
        }
    }

    fn is_worthwhile(&self, along_x: &HashSet<Value>) -> bool {
        let all: Vec<_> = self.blocks.iter().flat_map(|block| block.instructions()).collect();
        let addresses: Vec<_> = all
            .iter()
            .filter(|at| at.is_load() || at.is_store() || at.is(Opcode::LLVMAtomicRMW))
            .map(|at| at.operand(usize::from(at.is_store())))
            .filter(|address| along_x.contains(address))
            .collect();
        let is_scalar = |at: &Value| {
            let name = at.callee_name();
            let intrinsic = name
                .strip_prefix("llvm.")
                .filter(|rest| !SCALAR_INTRINSICS.iter().any(|it| rest.starts_with(it)));
            at.is_atomic() || (at.is_call() && intrinsic.is_none() && !ids::is_question(*at))
        };
        let strides = self.inductions.iter().any(|it| {
            along_x.contains(&it.start) && it.step.as_int().is_none_or(|step| step >= LONG_STEP)
        });
        let computes = all.iter().any(|at| at.ty().is_float() && along_x.contains(at));
        // A thread that walks along its own row does best to keep to it.
        let has_own_row = addresses
            .iter()
            .any(|address| self.creeps(*address) && !self.moves_with_x(*address, along_x));
        all.len() <= LARGEST_BODY
            && !all.iter().any(|at| ids::meets_others(*at))
            && ((strides && !addresses.is_empty())
                || (!all.iter().any(is_scalar)
                    && !has_own_row
                    && (computes || !addresses.is_empty())))
    }

    /// Whether neighbouring threads have neighbouring addresses or indices, as in a convolution.
    fn moves_with_x(&self, value: Value, along_x: &HashSet<Value>) -> bool {
        use Opcode::*;
        let moving =
            || value.operands().into_iter().filter(|it| along_x.contains(it)).collect::<Vec<_>>();
        match value.opcode() {
            Some(LLVMGetElementPtr)
                if value.indexed_type().size() > 16 && value.operands().len() == 2 =>
            {
                moving() == [value.operand(0)] && self.moves_with_x(value.operand(0), along_x)
            }
            Some(
                LLVMGetElementPtr | LLVMAdd | LLVMSub | LLVMOr | LLVMSExt | LLVMZExt | LLVMTrunc,
            ) => {
                matches!(moving()[..], [only] if self.moves_with_x(only, along_x))
            }
            Some(LLVMPHI) => self
                .inductions
                .iter()
                .any(|it| it.phi == value && self.moves_with_x(it.start, along_x)),
            _ => ids::asked(value) == Some(ids::THREAD),
        }
    }

    fn rewrite(self, module: &Module) -> Lockstep {
        let counter = Builder::before(module, self.header.start()).phi(Type::i64());
        let next =
            Builder::before(module, self.latch.terminator()).add_signed(counter, Value::i64(1));
        for from in self.header.predecessors() {
            counter.add_incoming(if from == self.latch { next } else { Value::i64(0) }, from);
        }
        let b = Builder::before(module, self.header.start());
        let start = b.freeze(counter);
        for Induction { phi, start: first, step } in &self.inductions {
            phi.replace_and_erase(b.add(*first, b.mul(b.resize(start, phi.ty(), true), *step)));
        }
        let mut exits: Vec<_> = self.header.function().blocks();
        exits.retain(|it| {
            !self.blocks.contains(it)
                && it.predecessors().iter().any(|from| self.blocks.contains(from))
        });
        let line = users_location(self.latch.terminator()).line;
        Lockstep { start, counter, line, exits: exits.into_iter().map(Block::start).collect() }
    }
}

/// The values that follow from the thread's x.
fn along_x(function: Function) -> HashSet<Value> {
    let mut pending = function.instructions();
    pending.retain(|at| matches!(ids::asked(*at), Some(ids::THREAD | ids::THREAD_NUMBER)));
    let mut found = HashSet::new();
    while let Some(value) = pending.pop() {
        if found.insert(value) {
            pending.extend(value.users());
        }
    }
    found
}

/// The function's loops must be in LLVM's simple and closed forms.
pub fn choose(module: &Module, function: Function) -> Vec<Lockstep> {
    let (loops, uniformity, along_x) =
        (Dominators::new(function).loops(), Uniformity::of(function), along_x(function));
    let is_innermost =
        |index: usize| loops.get(index + 1).is_none_or(|next| next.depth <= loops[index].depth);
    // Inside a loop that threads go round at their own pace, no index would follow from their ids.
    let has_regular_indices = |index: usize| {
        let outer = loops[..index].iter().rfind(|outer| outer.depth < loops[index].depth);
        outer.is_none_or(|outer| {
            !uniformity.divergent.contains(&outer.blocks[0])
                || outer.blocks.iter().flat_map(|it| it.instructions()).any(ids::meets_others)
        })
    };
    let candidates =
        (0..loops.len()).filter(|index| is_innermost(*index) && has_regular_indices(*index));
    let chosen: Vec<_> = candidates
        .filter_map(|index| Candidate::of(&loops[index]))
        .filter(|candidate| candidate.is_worthwhile(&along_x))
        .take(MOST_LOOPS)
        .collect();
    chosen.into_iter().map(|candidate| candidate.rewrite(module)).collect()
}

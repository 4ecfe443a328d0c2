//! Basic blocks and the edges between them.

use crate::{Function, Value};
use llvm_sys::core::*;
use llvm_sys::prelude::LLVMBasicBlockRef;
use std::collections::HashSet;

#[repr(transparent)]
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Block(pub(crate) LLVMBasicBlockRef);

impl Value {
    pub fn as_block(self) -> Option<Block> {
        (ffi!(LLVMValueIsBasicBlock(self.0)) != 0)
            .then(|| Block(ffi!(LLVMValueAsBasicBlock(self.0))))
    }
}

impl Block {
    pub fn as_value(self) -> Value {
        Value(ffi!(LLVMBasicBlockAsValue(self.0)))
    }
    pub fn function(self) -> Function {
        Function(Value(ffi!(LLVMGetBasicBlockParent(self.0))))
    }
    pub fn first(self) -> Option<Value> {
        Value::optional(ffi!(LLVMGetFirstInstruction(self.0)))
    }
    pub fn instructions(self) -> Vec<Value> {
        std::iter::successors(self.first(), |instruction| instruction.next()).collect()
    }
    pub fn phis(self) -> Vec<Value> {
        let all = std::iter::successors(self.first(), |instruction| instruction.next());
        all.take_while(|instruction| instruction.is_phi()).collect()
    }
    /// The first instruction that is not a phi.
    pub fn start(self) -> Value {
        let mut all = std::iter::successors(self.first(), |instruction| instruction.next());
        all.find(|instruction| !instruction.is_phi()).expect("a block ends in a terminator")
    }
    pub fn terminator(self) -> Value {
        Value::optional(ffi!(LLVMGetBasicBlockTerminator(self.0))).expect("the block is finished")
    }
    /// A conditional branch's target for true comes first.
    pub fn successors(self) -> Vec<Self> {
        let end = self.terminator().0;
        (0..ffi!(LLVMGetNumSuccessors(end)))
            .map(|at| Self(ffi!(LLVMGetSuccessor(end, at))))
            .collect()
    }
    pub fn predecessors(self) -> Vec<Self> {
        let users = self.as_value().users().into_iter();
        users.filter(|user| user.is_instruction()).map(Value::block).collect()
    }
    /// The condition of the branch that ends the block, if it has one.
    pub fn condition(self) -> Option<Value> {
        let end = self.terminator();
        let conditional = end.is(crate::Opcode::LLVMBr) && ffi!(LLVMIsConditional(end.0)) != 0;
        conditional.then(|| Value(ffi!(LLVMGetCondition(end.0))))
    }

    /// For a loop's header, with the block that follows the loop: promises that no iteration touches
    /// memory that another writes.
    pub fn set_independent(self, exit: Self) {
        let blocks = self.reachable(|block| block != exit);
        for latch in self.predecessors().into_iter().filter(|from| blocks.contains(from)) {
            ffi!(crate::shim::gw_set_independent(
                latch.terminator().0,
                blocks.as_ptr(),
                blocks.len()
            ));
        }
    }

    /// This block and those that it reaches through `allowed` ones, in reverse post-order.
    pub fn reachable(self, allowed: impl Fn(Self) -> bool) -> Vec<Self> {
        self.reverse_post_order(|block| {
            block.successors().into_iter().filter(|next| allowed(*next)).collect()
        })
    }

    /// This block and all that `successors` leads to. Of a block's own, the last is walked first.
    pub fn reverse_post_order(self, successors: impl Fn(Self) -> Vec<Self>) -> Vec<Self> {
        let mut order = Vec::new();
        let mut seen = HashSet::from([self]);
        let mut path = vec![(self, successors(self))];
        while let Some((block, pending)) = path.last_mut() {
            match pending.pop() {
                Some(next) if seen.insert(next) => path.push((next, successors(next))),
                Some(_) => {}
                None => {
                    order.push(*block);
                    path.pop();
                }
            }
        }
        order.reverse();
        order
    }
}

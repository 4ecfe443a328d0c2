//! Dominators and loops. They describe a function as it was when they were made.

use crate::shim::*;
use crate::{Block, Function};

pub struct Dominators(*mut std::ffi::c_void);

#[derive(Debug, Clone)]
pub struct NaturalLoop {
    /// The header first.
    pub blocks: Vec<Block>,
    /// 1 for an outermost loop.
    pub depth: usize,
}

impl Dominators {
    pub fn new(function: Function) -> Self {
        Self(ffi!(gw_dominators(function.0.0)))
    }

    pub fn dominates(&self, first: Block, second: Block) -> bool {
        ffi!(gw_dominates(self.0, first.0, second.0))
    }

    /// Each loop comes right before those inside it.
    pub fn loops(&self) -> Vec<NaturalLoop> {
        let mut loops: Vec<NaturalLoop> = Vec::new();
        for (block, depth) in collect(|sink| ffi!(gw_loops(self.0, sink))) {
            match loops.last_mut() {
                Some(current) if depth == 0 => current.blocks.push(Block(block.cast())),
                _ => loops
                    .push(NaturalLoop { blocks: vec![Block(block.cast())], depth: depth as usize }),
            }
        }
        loops
    }
}

impl Drop for Dominators {
    fn drop(&mut self) {
        ffi!(gw_dispose_dominators(self.0));
    }
}

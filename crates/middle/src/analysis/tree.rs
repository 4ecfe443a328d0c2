//! A region's loops, nested as the user wrote them.

use super::counted::{self, Counted};
use crate::hint::{Hint, LoopHint};
use gangway_directives::diagnostic::Location;
use gangway_llvm::{Block, Dominators, Function, Module, Value};
use indexmap::IndexSet;
use std::collections::{HashMap, HashSet};

/// A block of a loop or a function, or a whole loop directly inside it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Node {
    Block(Block),
    Loop(usize),
}

#[derive(Debug)]
pub struct Loop {
    pub parent: Option<usize>,
    pub header: Block,
    pub preheader: Block,
    /// Inner loops' blocks too.
    pub blocks: HashSet<Block>,
    /// Definitions come before their uses, phis aside.
    pub nodes: Vec<Node>,
    pub hint: Option<LoopHint>,
    pub location: Location,
    /// `None` if the number of iterations is not known when the loop starts.
    pub counted: Option<Counted>,
}

impl Loop {
    pub fn defines(&self, value: Value) -> bool {
        value.is_instruction() && self.blocks.contains(&value.block())
    }

    /// A value, and all that one iteration computes it from.
    pub fn parts(&self, value: Value) -> IndexSet<Value> {
        let is_computed = |at: Value| self.defines(at) && !at.is_phi();
        super::closure([value], |at| if is_computed(at) { at.operands() } else { Vec::new() })
    }

    /// The uses of a value that are outside the loop.
    pub fn outside_users(&self, value: Value) -> Vec<Value> {
        value.users().into_iter().filter(|user| !self.defines(*user)).collect()
    }

    pub fn children(&self) -> impl Iterator<Item = usize> {
        loops_among(&self.nodes)
    }
}

pub fn loops_among(nodes: &[Node]) -> impl Iterator<Item = usize> {
    nodes.iter().filter_map(|node| if let Node::Loop(index) = node { Some(*index) } else { None })
}

#[derive(Debug)]
pub struct LoopTree {
    /// Each loop comes before those inside it.
    pub loops: Vec<Loop>,
    pub top: Vec<Node>,
    innermost: HashMap<Block, usize>,
}

/// Where an instruction is in the user's source.
pub fn location_of(instruction: Value) -> Option<Location> {
    let place = instruction.places().into_iter().find(|place| place.line > 0)?;
    Some(Location { file: place.file, line: place.line, column: place.column })
}

impl LoopTree {
    /// Also moves invariant arithmetic out of loops, and computes trip counts before them.
    pub fn new(module: &Module, function: Function) -> Self {
        Self::build(module, function, true)
    }

    /// As [`Self::new`], but nothing in the function comes to depend on a trip count, so the
    /// caller may still change it.
    pub fn provisional(module: &Module, function: Function) -> Self {
        Self::build(module, function, false)
    }

    fn build(module: &Module, function: Function, is_final: bool) -> Self {
        let mut tree = Self { loops: Vec::new(), top: Vec::new(), innermost: HashMap::new() };
        let mut path: Vec<usize> = Vec::new();
        for natural in Dominators::new(function).loops() {
            path.truncate(natural.depth - 1);
            let header = natural.blocks[0];
            let blocks: HashSet<_> = natural.blocks.iter().copied().collect();
            let hint = header.instructions().into_iter().find_map(|at| match Hint::of(at) {
                Some(Hint::Loop(hint)) => Some(hint),
                _ => None,
            });
            let stated =
                hint.as_ref().filter(|hint| hint.over_gangs).map(|hint| hint.location.clone());
            let location =
                stated.or_else(|| header.instructions().into_iter().rev().find_map(location_of));
            let preheader = header.predecessors().into_iter().find(|from| !blocks.contains(from));
            tree.innermost.extend(blocks.iter().map(|block| (*block, tree.loops.len())));
            tree.loops.push(Loop {
                parent: path.last().copied(),
                header,
                preheader: preheader.expect("a loop has a way in"),
                blocks,
                nodes: Vec::new(),
                hint,
                location: location.unwrap_or_default(),
                counted: None,
            });
            path.push(tree.loops.len() - 1);
        }
        for block in function.entry().reachable(|_| true) {
            let holder = tree.loop_of(block);
            if let Some(index) = holder.filter(|index| tree.loops[*index].header == block) {
                tree.nodes_of(tree.loops[index].parent).push(Node::Loop(index));
            }
            tree.nodes_of(holder).push(Node::Block(block));
        }
        for index in (0..tree.loops.len()).rev() {
            let blocks = tree.blocks_in_order(index);
            tree.loops[index].counted =
                counted::normalise(module, &tree.loops[index], &blocks, is_final);
        }
        tree
    }

    fn nodes_of(&mut self, holder: Option<usize>) -> &mut Vec<Node> {
        holder.map_or(&mut self.top, |index| &mut self.loops[index].nodes)
    }

    pub fn loop_of(&self, block: Block) -> Option<usize> {
        self.innermost.get(&block).copied()
    }

    /// A loop and those around it, from the inside out.
    pub fn outward(&self, innermost: Option<usize>) -> impl Iterator<Item = usize> {
        std::iter::successors(innermost, |index| self.loops[*index].parent)
    }

    /// Whether `inner` is `outer` or inside it.
    pub fn encloses(&self, outer: usize, inner: usize) -> bool {
        self.loops[outer].blocks.contains(&self.loops[inner].header)
    }

    pub fn blocks_in_order(&self, index: usize) -> Vec<Block> {
        self.blocks_of(&self.loops[index].nodes)
    }

    pub fn blocks_of(&self, nodes: &[Node]) -> Vec<Block> {
        let expand = |node: &Node| match *node {
            Node::Block(block) => vec![block],
            Node::Loop(inner) => self.blocks_in_order(inner),
        };
        nodes.iter().flat_map(expand).collect()
    }

    pub fn instructions(&self, index: usize) -> Vec<Value> {
        self.blocks_in_order(index).into_iter().flat_map(Block::instructions).collect()
    }

    /// The trip count and inductions of a loop that is known to have them.
    pub fn counted(&self, index: usize) -> &Counted {
        self.loops[index].counted.as_ref().expect("only counted loops are scheduled")
    }
}

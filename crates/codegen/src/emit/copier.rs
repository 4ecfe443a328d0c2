//! Copies parts of a region's sequential code into the function that is being built.

use crate::schedule::Jam;
use gangway_llvm::{Block, Builder, Value};
use gangway_middle::analysis::{self, Analysis, Induction, Node, has_no_effect};
use gangway_middle::hint;
use rustc_hash::FxHashMap;
use std::cell::{Cell, RefCell};

/// Where a copy differs from the original. Each method says whether it has made the copy itself.
pub trait Rules {
    fn instruction(&self, _copier: &Copier, _instruction: Value) -> bool {
        false
    }
    /// Leaves by [`Pass::leave`], having set the values that are used after the loop.
    fn whole_loop(&self, _copier: &Copier, _pass: &Pass, _index: usize) -> bool {
        false
    }
}

pub struct Unchanged;
impl Rules for Unchanged {}

/// Takes the values of some loads from elsewhere, by their positions.
pub struct Preloaded<'a> {
    pub loads: &'a [Value],
    pub value: &'a dyn Fn(usize) -> Value,
    pub rules: &'a dyn Rules,
}

impl Rules for Preloaded<'_> {
    fn instruction(&self, copier: &Copier, instruction: Value) -> bool {
        let Some(position) = self.loads.iter().position(|load| *load == instruction) else {
            return self.rules.instruction(copier, instruction);
        };
        copier.set(instruction, (self.value)(position));
        true
    }
}

/// The blocks of one copy of some control flow.
#[derive(Default)]
pub struct Pass {
    starts: RefCell<FxHashMap<Block, Block>>,
    /// The new block that each old edge now leaves from.
    edges: RefCell<FxHashMap<(Block, Block), Block>>,
    phis: RefCell<Vec<(Value, usize, Value)>>,
}

impl Pass {
    pub fn start(&self, b: &Builder, old: Block) -> Block {
        *self.starts.borrow_mut().entry(old).or_insert_with(|| b.new_block(&old.as_value().name()))
    }

    /// Ends the current block as the old edge from `from` to `to` would.
    pub fn leave(&self, b: &Builder, from: Block, to: Block) {
        self.edges.borrow_mut().insert((from, to), b.block());
        b.jump(self.start(b, to));
    }

    /// The new block that an old edge leaves from.
    pub fn source(&self, from: Block, to: Block) -> Option<Block> {
        self.edges.borrow().get(&(from, to)).copied()
    }
}

pub struct Copier<'a> {
    pub b: &'a Builder<'a>,
    pub analysis: &'a Analysis,
    values: RefCell<FxHashMap<(Value, usize), Value>>,
    /// While several iterations are copied in lockstep, each is a lane.
    jam: RefCell<Jam>,
    lane: Cell<usize>,
    /// Each lane's own loads and stores.
    accesses: RefCell<Vec<Vec<Value>>>,
}

impl<'a> Copier<'a> {
    pub fn new(b: &'a Builder<'a>, analysis: &'a Analysis) -> Self {
        Self {
            b,
            analysis,
            values: RefCell::default(),
            jam: RefCell::default(),
            lane: Cell::new(0),
            accesses: RefCell::default(),
        }
    }

    fn key(&self, old: Value) -> (Value, usize) {
        (old, if self.varies(old) { self.lane.get() } else { 0 })
    }

    pub fn find(&self, old: Value) -> Option<Value> {
        if old.is_instruction() {
            self.values.borrow().get(&self.key(old)).copied()
        } else {
            Some(old)
        }
    }

    pub fn get(&self, old: Value) -> Value {
        self.find(old).unwrap_or_else(|| {
            panic!("no copy of {old:?} in the region at {:?}", self.analysis.info.location)
        })
    }

    pub fn set(&self, old: Value, new: Value) {
        self.values.borrow_mut().insert(self.key(old), new);
    }

    pub fn lane(&self) -> usize {
        self.lane.get()
    }

    /// Whether each lane has its own copy of a value.
    pub fn varies(&self, old: Value) -> bool {
        self.jam.borrow().varying.contains(&old)
    }

    pub fn lanes(&self) -> usize {
        self.jam.borrow().lanes()
    }

    pub fn in_lane<T>(&self, lane: usize, work: impl FnOnce() -> T) -> T {
        let before = self.lane.replace(lane);
        let result = work();
        self.lane.set(before);
        result
    }

    pub fn jammed<T>(&self, jam: &Jam, work: impl FnOnce() -> T) -> T {
        let before = self.jam.replace(jam.clone());
        let outer = self.accesses.replace(vec![Vec::new(); jam.lanes()]);
        let result = work();
        // The lanes are independent iterations, so what one writes no other touches.
        let accesses = self.accesses.replace(outer);
        if jam.lanes() > 1 && jam.has_loops {
            Value::set_apart(&accesses);
        }
        self.jam.replace(before);
        result
    }

    /// The lanes that have their own copy of a value.
    pub fn lanes_of(&self, old: Value) -> std::ops::Range<usize> {
        0..if self.varies(old) { self.lanes() } else { 1 }
    }

    fn for_each_copy(&self, old: Value, work: impl Fn()) {
        self.lanes_of(old).for_each(|lane| self.in_lane(lane, &work));
    }

    /// Copies one instruction as it is.
    pub fn plain(&self, old: Value) -> Value {
        let new = self.b.copy(old);
        for (index, operand) in
            old.operands().into_iter().enumerate().filter(|(_, it)| it.is_instruction())
        {
            new.set_operand(index, self.get(operand));
        }
        // The scopes that inlining made hold within one iteration, and not across copies.
        new.drop_metadata("alias.scope");
        new.drop_metadata("noalias");
        self.set(old, new);
        if (old.is_load() || old.is_store()) && !old.is_atomic() && self.varies(old) {
            self.accesses.borrow_mut()[self.lane()].push(new);
        }
        new
    }

    pub fn instruction(&self, old: Value, rules: &dyn Rules) {
        self.for_each_copy(old, || match old {
            _ if rules.instruction(self, old) => {}
            _ if hint::is_hint(old) && !old.ty().is_void() => {
                self.set(old, self.get(old.operand(0)))
            }
            // Inputs and local variables have their places before any copying starts.
            _ if has_no_effect(old)
                || old.is_alloca()
                || self.analysis.inputs.of(old).is_some() => {}
            _ => _ = self.plain(old),
        });
    }

    fn block(&self, pass: &Pass, old: Block, rules: &dyn Rules) {
        let b = self.b;
        b.go_to(pass.start(b, old));
        for instruction in old.instructions() {
            if instruction.is_phi() {
                self.for_each_copy(instruction, || {
                    self.set(instruction, b.phi(instruction.ty()));
                    pass.phis.borrow_mut().push((instruction, self.lane(), self.get(instruction)));
                });
            } else if !instruction.is_terminator() {
                self.instruction(instruction, rules);
            } else if !rules.instruction(self, instruction) {
                let new = self.plain(instruction);
                for target in old.successors() {
                    new.replace_operand(target.as_value(), pass.start(b, target).as_value());
                    pass.edges.borrow_mut().insert((old, target), b.block());
                }
            }
        }
    }

    pub fn nodes(&self, pass: &Pass, nodes: &[Node], rules: &dyn Rules) {
        for node in nodes {
            match *node {
                Node::Block(block) => self.block(pass, block, rules),
                Node::Loop(index) => {
                    let found = &self.analysis.tree.loops[index];
                    self.b.go_to(pass.start(self.b, found.header));
                    if !rules.whole_loop(self, pass, index) {
                        self.nodes(pass, &found.nodes, rules);
                    }
                }
            }
        }
    }

    /// Gives the pass's phis their values, now that all are made.
    pub fn finish(&self, pass: &Pass) {
        for (old, lane, new) in pass.phis.take() {
            for (value, from) in old.incoming() {
                let Some(source) = pass.source(from, old.block()) else { continue };
                // A launched loop's several edges to one block have become one.
                let edges =
                    source.successors().into_iter().filter(|target| *target == new.block()).count();
                if new.incoming().iter().filter(|(_, known)| *known == source).count() < edges {
                    new.add_incoming(self.in_lane(lane, || self.get(value)), source);
                }
            }
        }
    }

    /// Copies a whole function, from the current block on.
    pub fn function(&self, rules: &dyn Rules) {
        let pass = Pass::default();
        self.b.jump(pass.start(self.b, self.analysis.function.entry()));
        self.nodes(&pass, &self.analysis.tree.top, rules);
        self.finish(&pass);
    }

    /// Copies one iteration of a band. `at` gives each induction's value. The outermost loop's
    /// other phis must be set; afterwards they hold what the iteration leaves.
    pub fn iteration(
        &self,
        band: &[usize],
        at: &dyn Fn(usize, &Induction) -> Value,
        rules: &dyn Rules,
    ) {
        let (found, counted) =
            (&self.analysis.tree.loops[band[0]], self.analysis.tree.counted(band[0]));
        for induction in &counted.inductions {
            self.for_each_copy(induction.phi, || self.set(induction.phi, at(band[0], induction)));
        }
        for instruction in
            found.header.instructions().into_iter().filter(|it| !it.is_phi() && !it.is_terminator())
        {
            self.instruction(instruction, rules);
        }
        let pass = Pass::default();
        pass.leave(self.b, found.header, counted.body);
        self.nodes(&pass, &found.nodes[1..], &InBand { rest: &band[1..], at, rules });
        self.finish(&pass);
        self.b.go_to(pass.start(self.b, found.header));

        let left = RefCell::new(Vec::new());
        for phi in counted.carried(found) {
            let next = phi.incoming_from(counted.latch).expect("the latch is a predecessor");
            self.for_each_copy(phi, || left.borrow_mut().push((phi, self.lane(), self.get(next))));
        }
        for (phi, lane, value) in left.take() {
            self.in_lane(lane, || self.set(phi, value));
        }
    }
}

/// Makes the band's next loop run one iteration.
struct InBand<'a> {
    rest: &'a [usize],
    at: &'a dyn Fn(usize, &Induction) -> Value,
    rules: &'a dyn Rules,
}

impl Rules for InBand<'_> {
    fn instruction(&self, copier: &Copier, instruction: Value) -> bool {
        self.rules.instruction(copier, instruction)
    }

    fn whole_loop(&self, copier: &Copier, pass: &Pass, index: usize) -> bool {
        if self.rest.first() != Some(&index) {
            return self.rules.whole_loop(copier, pass, index);
        }
        let (found, counted) =
            (&copier.analysis.tree.loops[index], copier.analysis.tree.counted(index));
        for phi in counted.carried(found) {
            copier.for_each_copy(phi, || copier.set(phi, copier.get(analysis::start(found, phi))));
        }
        copier.iteration(self.rest, self.at, self.rules);
        pass.leave(copier.b, found.header, counted.exit);
        true
    }
}

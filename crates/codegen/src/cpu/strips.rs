//! Runs a row of a band in strips, whose iterations go through the inner loops together.

use super::extremes::Extremes;
use super::share::along_row;
use crate::emit::private::{self, Private};
use crate::emit::tile::{Point, Tiler};
use crate::emit::{Copier, Pass, Rules, Unchanged};
use crate::schedule::strips::{self, Step, Strips};
use gangway_llvm::{Block, Type, Value};
use gangway_middle::analysis::Node;
use std::collections::{HashMap, HashSet};

/// What the own arrays of a strip's iterations may take, so that they stay in a core's cache.
const MOST_BYTES: i64 = 256 << 10;

/// A gang's memory for its strips.
pub struct Room<'a> {
    strips: &'a Strips,
    width: Value,
    arrays: Value,
    saved: Vec<Value>,
}

/// The bytes that a gang needs, if each iteration's arrays have `each`.
pub fn gangs_bytes(copier: &Copier, strips: &Strips, each: Value) -> Value {
    if strips.own.arrays.is_empty() { each } else { copier.b.max(each, Value::i64(MOST_BYTES)) }
}

impl<'a> Room<'a> {
    /// The `privates` have their places from `arrays` on, as for one iteration.
    pub fn new(copier: &Copier, strips: &'a Strips, privates: &[Private], arrays: Value) -> Self {
        let (b, one) = (copier.b, Value::i64(1));
        let each = b.max(private::provided_bytes(copier, privates, false), one);
        let width = b.min(b.udiv(Value::i64(MOST_BYTES), each), Value::i64(strips.width));
        let place = |value: &Value| b.local(value.ty().array(strips.width as u64)).aligned(64);
        Self {
            strips,
            width: b.max(width, one),
            arrays,
            saved: strips.saved.iter().map(place).collect(),
        }
    }
}

/// One iteration's turn at a piece.
struct Turn<'a> {
    tiler: &'a Tiler<'a>,
    room: &'a Room<'a>,
    point: &'a Point,
    /// The iteration's place in its strip.
    column: Value,
    /// By inner loop, the iterations that it has behind it.
    numbers: &'a HashMap<usize, Value>,
}

impl Turn<'_> {
    fn slot(&self, value: Value) -> Option<Value> {
        let all = self.room.saved[self.room.strips.saved.get_index_of(&value)?];
        Some(self.tiler.copier.b.element(value.ty(), all, self.column))
    }

    /// Gives the copier a value from before the piece.
    fn restore(&self, value: Value, done: &mut HashSet<Value>) {
        let Tiler { copier, band, .. } = *self.tiler;
        if !copier.analysis.tree.loops[band.loops[0]].defines(value) || !done.insert(value) {
            return;
        }
        if let Some(slot) = self.slot(value) {
            copier.set(value, copier.b.load(value.ty(), slot));
        } else if let Some((index, induction)) = strips::induction(copier.analysis, value) {
            self.restore(induction.start, done);
            self.restore(induction.step, done);
            let own = match self.numbers.get(&index) {
                Some(number) => self.tiler.value_at(induction, *number),
                None => self.tiler.index_at(self.point, index, induction),
            };
            copier.set(value, own);
        } else if !value.is_phi() {
            value.operands().into_iter().for_each(|operand| self.restore(operand, done));
            copier.instruction(value, &Unchanged);
        }
    }

    /// Runs the nodes between two headers. Returns what they hand to the second one's phis.
    fn run(&self, nodes: &[Node], [before, after]: [Block; 2]) -> Vec<(Value, Value)> {
        let (copier, b, pass) = (self.tiler.copier, self.tiler.copier.b, Pass::default());
        let (mut done, blocks) = (HashSet::new(), copier.analysis.tree.blocks_of(nodes));
        let inputs = strips::inputs(copier.analysis, nodes, after);
        inputs.into_iter().for_each(|value| self.restore(value, &mut done));
        pass.leave(b, before, blocks[0]);
        copier.nodes(&pass, nodes, self);
        copier.finish(&pass);
        b.go_to(pass.start(b, after));
        let own = self.room.strips.saved.iter().filter(|it| blocks.contains(&it.block()));
        let own = own.map(|value| (*value, copier.get(*value)));
        let handed_on = after.phis().into_iter().filter_map(|phi| {
            let (value, _) = phi.incoming().into_iter().find(|(_, from)| blocks.contains(from))?;
            Some((phi, copier.get(value)))
        });
        let handed_on: Vec<_> = handed_on.collect();
        for (old, new) in own.chain(handed_on.iter().copied()) {
            self.slot(old).into_iter().for_each(|slot| _ = b.store(new, slot));
        }
        handed_on
    }
}

/// The iterations' arrays are interleaved element by element.
impl Rules for Turn<'_> {
    fn instruction(&self, copier: &Copier, instruction: Value) -> bool {
        let Room { strips, width, arrays, .. } = *self.room;
        let Some(array) = strips.own.accesses.get(&instruction) else { return false };
        let element = Type::bytes(strips.own.arrays[array] as u64);
        let first = copier.b.element(element, arrays, self.column);
        private::interleave(copier, instruction, arrays, width, first);
        true
    }
}

struct Strip<'a> {
    tiler: &'a Tiler<'a>,
    room: &'a Room<'a>,
    row: &'a Point,
    columns: [Value; 2],
    numbers: HashMap<usize, Value>,
}

impl Strip<'_> {
    /// `state` is that of the band's reductions, if this is the last piece.
    fn piece(&self, nodes: &[Node], headers: [Block; 2], state: &[Value]) -> Vec<Value> {
        let Self { tiler, room, numbers, .. } = self;
        let (copier, b, accumulators) = (tiler.copier, tiler.copier.b, tiler.accumulators());
        let extremes = Extremes::new(tiler);
        let (before, identity) = (b.block(), accumulators.identity());
        let state = along_row(tiler, self.row, self.columns, None, state, |point, state| {
            let column = b.sub(point.numbers[tiler.band.order[0]], self.columns[0]);
            accumulators.enter(&identity);
            let handed_on = Turn { tiler, room, point, column, numbers }.run(nodes, headers);
            if state.is_empty() {
                return Vec::new();
            }
            handed_on.into_iter().for_each(|(phi, value)| copier.set(phi, value));
            let own = accumulators.leave(&identity, || unreachable!("strips keep no last values"));
            extremes.step(state, |state| accumulators.combine(state, &own))
        });
        before.successors()[0].set_independent(b.block());
        state
    }

    fn run(&mut self, index: usize, steps: &[Step], state: &[Value]) -> Vec<Value> {
        let (copier, b) = (self.tiler.copier, self.tiler.copier.b);
        let (tree, mut left) = (&copier.analysis.tree, Vec::new());
        let mut before = tree.loops[index].header;
        for (position, step) in steps.iter().enumerate() {
            match step {
                Step::Piece(nodes) => {
                    let after = strips::header_after(copier.analysis, index, steps, position);
                    let state = if position + 1 == steps.len() { state } else { &[] };
                    left = self.piece(nodes, [before, after], state);
                    before = after;
                }
                Step::Loop(inner, steps) => {
                    let trip = copier.get(tree.counted(*inner).trip);
                    b.count([Value::i64(0), trip, Value::i64(1)], &[], |number, _| {
                        self.numbers.insert(*inner, number);
                        self.run(*inner, steps, &[])
                    });
                    self.numbers.insert(*inner, trip);
                }
            }
        }
        left
    }
}

pub fn run(
    tiler: &Tiler,
    room: &Room,
    row: &Point,
    [first, end]: [Value; 2],
    state: &[Value],
) -> Vec<Value> {
    let b = tiler.copier.b;
    b.count([first, end, room.width], state, |start, state| {
        let columns = [start, b.min(b.add(start, room.width), end)];
        let mut strip = Strip { tiler, room, row, columns, numbers: HashMap::new() };
        strip.run(tiler.band.innermost(), &room.strips.steps, &state)
    })
}

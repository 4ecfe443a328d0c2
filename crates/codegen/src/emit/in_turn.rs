//! Runs iterations that may branch apart one after another, once all their first loads are made.

use super::Preloaded;
use super::tile::{Point, Tiler};
use crate::schedule::{Ahead, Jam};
use gangway_llvm::{Block, Type, Value};

impl Tiler<'_> {
    /// Whether an iteration gets to a block whose way there follows from the indices.
    fn reaches(&self, point: &Point, ahead: &Ahead, block: Block) -> Value {
        let b = self.copier.b;
        if ahead.always.contains(&block) {
            return Value::bool(true);
        }
        let comes_from = |from: Block| {
            let test = from.condition().map_or(Value::bool(true), |test| {
                let holds = b.freeze(self.computed_at(point, test));
                if from.successors()[0] == block { holds } else { b.not(holds) }
            });
            b.and(self.reaches(point, ahead, from), test)
        };
        block
            .predecessors()
            .into_iter()
            .map(comes_from)
            .reduce(|any, more| b.or(any, more))
            .unwrap_or(Value::bool(false))
    }

    /// An iteration that will not make the load reads a spare constant instead.
    fn load_ahead(&self, point: &Point, ahead: &Ahead, load: Value) -> Value {
        let b = self.copier.b;
        let (is_made, mut address) =
            (self.reaches(point, ahead, load.block()), self.computed_at(point, load.operand(0)));
        if !is_made.is_constant() {
            let spare =
                b.module.define_global("gangway.spare", Type::bytes(load.ty().size()).zero());
            address = b.select(is_made, address, spare.read_only().aligned(load.alignment()));
        }
        // Frozen, or LLVM would move the load back to its use.
        b.freeze(b.load(load.ty(), address).aligned(load.alignment()))
    }

    pub(super) fn in_turn(
        &self,
        point: &Point,
        jam: &Jam,
        ahead: &Ahead,
        gaps: &[Value],
        state: &[Value],
    ) -> Vec<Value> {
        let b = self.copier.b;
        let of_lane = |lane: usize| {
            let mut own = point.clone();
            for ((position, steps), gap) in jam.steps(lane).zip(gaps) {
                own.numbers[position] =
                    b.add(own.numbers[position], b.mul(*gap, Value::i64(steps)));
            }
            let values: Vec<_> =
                ahead.loads.iter().map(|load| self.load_ahead(&own, ahead, *load)).collect();
            (own, values)
        };
        let lanes: Vec<_> = (0..jam.lanes()).map(of_lane).collect();
        lanes.iter().fold(state.to_vec(), |state, (own, values)| {
            let rules = Preloaded {
                loads: &ahead.loads,
                value: &|position| values[position],
                rules: self.rules,
            };
            Tiler { rules: &rules, ..*self }.one(own, &state)
        })
    }
}

//! Tests a schedule's assumptions against the pointers and sizes of one launch.

use super::Host;
use super::evaluate::{Evaluator, Hull};
use crate::emit::Copier;
use crate::schedule::Schedule;
use crate::segment::shared_fields;
use gangway_llvm::{Type, Value};
use gangway_middle::analysis::{Assumption, Meaning};
use std::cell::Cell;
use std::collections::HashMap;

impl Host<'_> {
    /// The bytes past `base` that a loop may touch.
    pub(super) fn hull(&self, copier: &Copier, root: usize, base: Value) -> Option<Hull> {
        let (b, analysis, is_exact) = (copier.b, copier.analysis, Cell::new(Value::bool(true)));
        let find = |meaning| {
            if let Meaning::Value { value, .. } = meaning {
                is_exact.set(b.and(is_exact.get(), self.are_exact(copier, [value])));
            }
            self.find(copier, meaning)
        };
        let hull = Evaluator { b, analysis, find: &find }.hull(&analysis.pieces_in(root, base)?)?;
        Some(Hull { is_valid: b.and(hull.is_valid, is_exact.get()), ..hull })
    }

    /// The device addresses that a loop may touch through `base`: its mapping, or as much of that
    /// as its footprint covers.
    fn extent(&self, copier: &Copier, root: usize, base: Value) -> [Value; 2] {
        let b = copier.b;
        let mapping = self.known.get(&base).and_then(|known| known.mapping);
        let mapping = mapping.unwrap_or([Value::i64(0), Value::i64(i64::MAX)]);
        let footprint = |(hull, base): (Hull, Value)| {
            let address = |offset| b.add(b.to_word(base), offset);
            let ends =
                [b.max(address(hull.low), mapping[0]), b.min(address(hull.high), mapping[1])];
            [0, 1].map(|end| b.select(hull.is_valid, ends[end], mapping[end]))
        };
        self.hull(copier, root, base).zip(copier.find(base)).map_or(mapping, footprint)
    }

    /// Whether kernels get the same values as the host has.
    pub(super) fn are_exact(
        &self,
        copier: &Copier,
        values: impl IntoIterator<Item = Value>,
    ) -> Value {
        let fields = values.into_iter().flat_map(|value| shared_fields(copier.analysis, value));
        let doubts = fields.filter_map(|field| self.known[&field].is_exact);
        doubts.fold(Value::bool(true), |all, is_exact| copier.b.and(all, is_exact))
    }

    /// A counter's or a value's copy on the host.
    pub(super) fn find(&self, copier: &Copier, meaning: Meaning) -> Option<Value> {
        match meaning {
            Meaning::Counter(index) => {
                self.counters.get(&index).map(|counter| copier.b.load(Type::i64(), *counter))
            }
            Meaning::Value { value, .. } => copier.find(value),
        }
    }

    pub(super) fn assumptions_hold(&self, copier: &Copier, schedule: &Schedule) -> Value {
        let b = copier.b;
        let evaluator =
            Evaluator { b, analysis: copier.analysis, find: &|meaning| self.find(copier, meaning) };
        let mut extents = HashMap::new();
        let root = schedule.band.loops[0];
        let mut holds = |assumption: &Assumption| {
            let extent = |base: Value| {
                let [low, high] =
                    *extents.entry(base).or_insert_with(|| self.extent(copier, root, base));
                Some(Hull { low, high, is_valid: Value::bool(true) })
            };
            let holds = evaluator.assumption(assumption, extent).unwrap_or(Value::bool(false));
            let same = match *assumption {
                Assumption::Apart(first, second)
                    if schedule.allows_same
                        && copier.analysis.are_used_alike(root, first, second) =>
                {
                    copier.find(first).zip(copier.find(second))
                }
                _ => None,
            };
            same.map_or(holds, |(first, second)| b.or(holds, b.equal(first, second)))
        };
        schedule
            .assumptions
            .iter()
            .fold(Value::bool(true), |all, assumption| b.and(all, holds(assumption)))
    }
}

//! Computes polynomials and ranges on the host.

use crate::emit;
use gangway_llvm::{Builder, Value};
use gangway_middle::analysis::{Analysis, Assumption, Meaning, Piece, Polynomial, Range, Symbol};

pub struct Evaluator<'a> {
    pub b: &'a Builder<'a>,
    pub analysis: &'a Analysis,
    /// The host's value for a symbol, if it has one.
    pub find: &'a dyn Fn(Meaning) -> Option<Value>,
}

impl Evaluator<'_> {
    pub fn value(&self, polynomial: &Polynomial) -> Option<Value> {
        // Code that the region would not have reached may have overflowed.
        let find = |meaning| Some(self.b.freeze((self.find)(meaning)?));
        emit::evaluate(self.b, self.analysis, polynomial, find)
    }

    /// Whether none of the polynomials is negative.
    pub fn holds<'p>(&self, conditions: impl IntoIterator<Item = &'p Polynomial>) -> Option<Value> {
        let b = self.b;
        conditions.into_iter().try_fold(Value::bool(true), |all, it| {
            Some(b.and(all, b.at_most(Value::i64(0), self.value(it)?)))
        })
    }

    /// Whether an assumption holds. `extent` gives the addresses that are touched through a pointer.
    pub fn assumption(
        &self,
        assumption: &Assumption,
        mut extent: impl FnMut(Value) -> Option<Hull>,
    ) -> Option<Value> {
        let b = self.b;
        match assumption {
            Assumption::Sizes(proofs) => {
                proofs.iter().filter_map(|proof| self.holds(proof)).reduce(|x, y| b.or(x, y))
            }
            Assumption::Apart(first, second) => {
                let (first, second) = (extent(*first)?, extent(*second)?);
                let apart =
                    b.or(b.at_most(first.high, second.low), b.at_most(second.high, first.low));
                Some(b.and(apart, b.and(first.is_valid, second.is_valid)))
            }
        }
    }

    pub fn range(&self, range: &Range) -> Option<Hull> {
        Some(Hull {
            low: self.value(&range.low)?,
            high: self.value(&range.high)?,
            is_valid: self.holds(&range.conditions)?,
        })
    }

    /// The least hull of several pieces.
    pub fn hull(&self, pieces: &[Piece]) -> Option<Hull> {
        pieces.iter().try_fold(Hull::empty(), |hull, piece| {
            let (own, happens) = self.piece(piece)?;
            Some(hull.widened(self.b, own, happens))
        })
    }

    /// A piece's bytes, and whether it has any.
    pub fn piece(&self, piece: &Piece) -> Option<(Hull, Value)> {
        let (b, mut range) = (self.b, piece.range.clone());
        let mut happens = self.holds(&piece.requirements)?;
        let (mut least, mut most) = (Value::i64(0), Value::i64(0));
        for (index, [lower, upper]) in &piece.narrowed {
            let first = lower
                .iter()
                .try_fold(Value::i64(0), |first, bound| Some(b.max(first, self.value(bound)?)))?;
            let last = upper.iter().try_fold(Value::i64(i64::MAX), |last, bound| {
                Some(b.min(last, self.value(bound)?))
            })?;
            let (slope, low) = range.low.split(*index as Symbol)?;
            (range.low, range.high) = (low, range.high.split(*index as Symbol)?.1);
            let slope = self.value(&slope)?;
            let ends = [first, last].map(|end| b.mul(slope, end));
            (least, most) =
                (b.add(least, b.min(ends[0], ends[1])), b.add(most, b.max(ends[0], ends[1])));
            happens = b.and(happens, b.at_most(first, last));
        }
        let hull = self.range(&range)?;
        Some((Hull { low: b.add(hull.low, least), high: b.add(hull.high, most), ..hull }, happens))
    }
}

/// The bytes from `low` up to `high`; none if `high` is the lower.
#[derive(Clone, Copy)]
pub struct Hull {
    pub low: Value,
    pub high: Value,
    /// False if a stride turned out to have the other sign, and the range is not known.
    pub is_valid: Value,
}

impl Hull {
    /// Also holds `other`, if that `counts`.
    pub fn widened(self, b: &Builder, other: Self, counts: Value) -> Self {
        Self {
            low: b.select(counts, b.min(self.low, other.low), self.low),
            high: b.select(counts, b.max(self.high, other.high), self.high),
            is_valid: b.and(self.is_valid, b.or(b.not(counts), other.is_valid)),
        }
    }

    pub fn empty() -> Self {
        Self {
            low: Value::i64(i64::MAX / 4),
            high: Value::i64(i64::MIN / 4),
            is_valid: Value::bool(true),
        }
    }
}

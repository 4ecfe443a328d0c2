//! Computes polynomials and ranges on the host.

use gangway_llvm::{Builder, Type, Value};
use gangway_middle::analysis::{Analysis, Meaning, Polynomial, Range};

pub struct Evaluator<'a> {
    pub b: &'a Builder<'a>,
    pub analysis: &'a Analysis,
    /// The host's value for a symbol, if it has one.
    pub find: &'a dyn Fn(Meaning) -> Option<Value>,
}

impl Evaluator<'_> {
    pub fn value(&self, polynomial: &Polynomial) -> Option<Value> {
        let b = self.b;
        let factor = |symbol| {
            let meaning = self.analysis.symbols.meaning(symbol);
            let signed = !matches!(meaning, Meaning::Value { signed: false, .. });
            // Code that the region would not have reached may have overflowed.
            Some(b.resize(b.freeze((self.find)(meaning)?), Type::i64(), signed))
        };
        polynomial.terms().try_fold(Value::i64(0), |sum, (symbols, coefficient)| {
            let term = symbols.iter().try_fold(Value::i64(coefficient), |product, symbol| {
                Some(b.mul(product, factor(*symbol)?))
            })?;
            Some(b.add(sum, term))
        })
    }

    /// Whether none of the polynomials is negative.
    pub fn holds(&self, conditions: &[Polynomial]) -> Option<Value> {
        let b = self.b;
        conditions.iter().try_fold(Value::bool(true), |all, it| {
            Some(b.and(all, b.at_most(Value::i64(0), self.value(it)?)))
        })
    }

    /// Widens `hull` to hold a range where `counts`.
    pub fn widen(&self, hull: Hull, range: &Range, counts: Value) -> Option<Hull> {
        let b = self.b;
        Some(Hull {
            low: b.select(counts, b.min(hull.low, self.value(&range.low)?), hull.low),
            high: b.select(counts, b.max(hull.high, self.value(&range.high)?), hull.high),
            is_valid: b.and(hull.is_valid, b.or(b.not(counts), self.holds(&range.conditions)?)),
        })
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
    pub fn empty() -> Self {
        Self {
            low: Value::i64(i64::MAX / 4),
            high: Value::i64(i64::MIN / 4),
            is_valid: Value::bool(true),
        }
    }
}

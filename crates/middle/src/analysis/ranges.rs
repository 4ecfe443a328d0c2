//! Bounds of polynomials over loops' iterations.

use super::polynomial::{Polynomial, Symbol};
use super::symbols::Meaning;
use super::{Access, Analysis};

/// The bytes from `low` up to `high`, provided that no polynomial of `conditions` is negative.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Range {
    pub low: Polynomial,
    pub high: Polynomial,
    pub conditions: Vec<Polynomial>,
}

/// A size that a program's unknowns might well have.
pub const TYPICAL: f64 = 1000.0;

impl Analysis {
    /// The positive and negative parts of a polynomial when each unknown size is `size`.
    pub fn weigh(&self, polynomial: &Polynomial, size: f64) -> (f64, f64) {
        polynomial.weigh(|symbol| {
            if matches!(self.symbols.meaning(symbol), Meaning::Counter(_)) { 1.0 } else { size }
        })
    }

    /// Whether a polynomial's form alone shows that it is never negative.
    pub fn is_never_negative(&self, polynomial: &Polynomial) -> bool {
        let is_unsigned =
            |symbol| !matches!(self.symbols.meaning(symbol), Meaning::Value { signed: true, .. });
        polynomial.terms().all(|(_, coefficient)| coefficient > 0)
            && polynomial.symbols().all(is_unsigned)
    }

    pub fn is_likely_negative(&self, polynomial: &Polynomial) -> bool {
        let (up, down) = self.weigh(polynomial, TYPICAL);
        up < down
    }

    /// Whether a polynomial changes during a loop, or with `None` during the region, in a way
    /// that counters do not describe.
    pub fn is_irregular(&self, polynomial: &Polynomial, scope: Option<usize>) -> bool {
        polynomial.symbols().any(|symbol| match (self.symbols.meaning(symbol), scope) {
            (Meaning::Counter(_), _) => false,
            (Meaning::Value { value, .. }, Some(index)) => self.tree.loops[index].defines(value),
            (Meaning::Value { value, .. }, None) => !self.follows_from_inputs(value),
        })
    }

    /// The loops from `within` outward that are inside `scope`, or are `scope` itself.
    pub fn loops_up_to(&self, within: Option<usize>, scope: Option<usize>) -> Vec<usize> {
        self.tree
            .outward(within)
            .filter(|index| scope.is_none_or(|scope| self.tree.encloses(scope, *index)))
            .collect()
    }

    /// The least or greatest value over `loops`, innermost first. Adds what it assumed of signs.
    pub fn extreme(
        &self,
        polynomial: &Polynomial,
        loops: &[usize],
        greatest: bool,
        conditions: &mut Vec<Polynomial>,
    ) -> Option<Polynomial> {
        let Some((index, outer)) = loops.split_first() else { return Some(polynomial.clone()) };
        let (slope, mut value) = polynomial.split(*index as Symbol)?;
        let falls = self.is_likely_negative(&slope);
        if slope.as_constant().is_none() {
            let least = self.extreme(
                &if falls { -&slope } else { slope.clone() },
                outer,
                false,
                conditions,
            )?;
            conditions.extend(Some(least).filter(|least| !self.is_never_negative(least)));
        }
        if falls != greatest && slope.as_constant() != Some(0) {
            value = &value + &(&slope * self.last_iterations[*index].as_ref()?);
        }
        self.extreme(&value, outer, greatest, conditions)
    }

    /// Replaces each remainder that changes during `scope` by its least or greatest value.
    fn without_remainders(
        &self,
        polynomial: &Polynomial,
        scope: Option<usize>,
        greatest: bool,
        conditions: &mut Vec<Polynomial>,
    ) -> Option<Polynomial> {
        let changes = |symbol: &Symbol| {
            self.symbols.remainders.contains_key(symbol)
                && self.is_irregular(&Polynomial::symbol(*symbol), scope)
        };
        let Some(symbol) = polynomial.symbols().find(changes) else {
            return Some(polynomial.clone());
        };
        let ([dividend, divisor], (slope, rest)) =
            (&self.symbols.remainders[&symbol], polynomial.split(symbol)?);
        let most = divisor - &1.into();
        if self.is_irregular(divisor, scope) {
            return None;
        }
        let bounded = if greatest { &rest + &(&slope * &most) } else { rest };
        conditions.extend([dividend.clone(), most, slope]);
        self.without_remainders(&bounded, scope, greatest, conditions)
    }

    pub fn range_over(
        &self,
        low: &Polynomial,
        high: &Polynomial,
        loops: &[usize],
        scope: Option<usize>,
    ) -> Option<Range> {
        let mut conditions = Vec::new();
        let mut bound = |end: &Polynomial, greatest: bool| {
            let mut own = Vec::new();
            let end = self.without_remainders(end, scope, greatest, &mut own)?;
            for condition in own {
                let least = self.extreme(&condition, loops, false, &mut conditions)?;
                conditions.extend(Some(least).filter(|least| !self.is_never_negative(least)));
            }
            self.extreme(&end, loops, greatest, &mut conditions)
        };
        let (low, high) = (bound(low, false)?, bound(high, true)?);
        let is_regular =
            !conditions.iter().chain([&low, &high]).any(|part| self.is_irregular(part, scope));
        is_regular.then_some(Range { low, high, conditions })
    }

    /// All that an access may touch during `scope`.
    pub fn range_of(&self, access: &Access, scope: Option<usize>) -> Option<Range> {
        let end = &access.offset + access.bytes.as_ref()?;
        self.range_over(&access.offset, &end, &self.loops_up_to(access.within, scope), scope)
    }
}

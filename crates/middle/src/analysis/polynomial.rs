//! Integer polynomials. Unlike affine forms, they hold `i * n + j` with `n` unknown.

use std::collections::BTreeMap;
use std::ops::{Add, Mul, Neg, Sub};

/// An index into [`super::Symbols`].
pub type Symbol = u32;

/// Each term's symbols, sorted, and its coefficient, which is never zero.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Polynomial(BTreeMap<Vec<Symbol>, i64>);

impl From<i64> for Polynomial {
    fn from(constant: i64) -> Self {
        Self::from_terms([(Vec::new(), constant)])
    }
}

impl Polynomial {
    fn from_terms(terms: impl IntoIterator<Item = (Vec<Symbol>, i64)>) -> Self {
        let mut sum = BTreeMap::new();
        for (mut symbols, coefficient) in terms {
            symbols.sort_unstable();
            let total: &mut i64 = sum.entry(symbols).or_default();
            *total = total.wrapping_add(coefficient);
        }
        sum.retain(|_, coefficient| *coefficient != 0);
        Self(sum)
    }

    pub fn symbol(symbol: Symbol) -> Self {
        Self::from_terms([(vec![symbol], 1)])
    }

    pub fn terms(&self) -> impl Iterator<Item = (&[Symbol], i64)> {
        self.0.iter().map(|(symbols, coefficient)| (symbols.as_slice(), *coefficient))
    }

    pub fn symbols(&self) -> impl Iterator<Item = Symbol> {
        self.0.keys().flatten().copied()
    }

    pub fn as_constant(&self) -> Option<i64> {
        self.symbols().next().is_none().then(|| self.0.values().sum())
    }

    pub fn constant_term(&self) -> i64 {
        self.0.get(&[][..]).copied().unwrap_or(0)
    }

    /// The terms that have a `wanted` symbol.
    pub fn terms_with(&self, wanted: impl Fn(Symbol) -> bool) -> Self {
        let terms = self.terms().filter(|(symbols, _)| symbols.iter().any(|it| wanted(*it)));
        Self::from_terms(terms.map(|(symbols, coefficient)| (symbols.to_vec(), coefficient)))
    }

    /// `(slope, rest)` such that this is `slope * symbol + rest`; `None` if it is not linear.
    pub fn split(&self, symbol: Symbol) -> Option<(Self, Self)> {
        let (mut slope, mut rest) = (Vec::new(), Vec::new());
        for (symbols, coefficient) in self.terms() {
            let others: Vec<_> = symbols.iter().copied().filter(|other| *other != symbol).collect();
            match symbols.len() - others.len() {
                0 => rest.push((others, coefficient)),
                1 => slope.push((others, coefficient)),
                _ => return None,
            }
        }
        Some((Self::from_terms(slope), Self::from_terms(rest)))
    }

    pub fn renumbered(&self, mut new: impl FnMut(Symbol) -> Symbol) -> Self {
        Self::from_terms(
            self.terms()
                .map(|(symbols, times)| (symbols.iter().map(|it| new(*it)).collect(), times)),
        )
    }

    /// This with `symbol + by` in place of `symbol`.
    pub fn shifted(&self, symbol: Symbol, by: i64) -> Self {
        let factor = |it: &Symbol| &Self::symbol(*it) + &if *it == symbol { by } else { 0 }.into();
        let term = |(symbols, coefficient): (&[Symbol], i64)| {
            symbols.iter().fold(coefficient.into(), |product: Self, it| &product * &factor(it))
        };
        self.terms().map(term).fold(Self::default(), |sum, term| &sum + &term)
    }

    /// A small polynomial that differs from this one by a multiple of `modulus`.
    pub fn reduced(&self, modulus: &Self) -> Self {
        let Some((leading, divisor)) =
            modulus.terms().max_by_key(|(symbols, _)| (symbols.len(), *symbols))
        else {
            return self.clone();
        };
        let quotient = |(symbols, coefficient): (&[Symbol], i64)| {
            let mut left = symbols.to_vec();
            for symbol in leading {
                left.remove(left.iter().position(|other| other == symbol)?);
            }
            let exact = coefficient.checked_div(divisor)?;
            let nearest = (coefficient as f64 / divisor as f64).round() as i64;
            Some((left, if symbols.is_empty() { nearest } else { exact }))
        };
        self - &(&Self::from_terms(self.terms().filter_map(quotient)) * modulus)
    }

    /// The sums of the positive and of the negative terms, with each symbol at `guess(symbol)`.
    pub fn weigh(&self, guess: impl Fn(Symbol) -> f64) -> (f64, f64) {
        let values = self.terms().map(|(symbols, factor)| {
            symbols.iter().map(|s| guess(*s)).product::<f64>() * factor as f64
        });
        values.fold((0.0, 0.0), |(up, down), value| (up + value.max(0.0), down - value.min(0.0)))
    }
}

impl Add for &Polynomial {
    type Output = Polynomial;
    fn add(self, other: Self) -> Polynomial {
        Polynomial::from_terms(self.0.clone().into_iter().chain(other.0.clone()))
    }
}

impl Neg for &Polynomial {
    type Output = Polynomial;
    fn neg(self) -> Polynomial {
        self * &Polynomial::from(-1)
    }
}

impl Sub for &Polynomial {
    type Output = Polynomial;
    fn sub(self, other: Self) -> Polynomial {
        self + &-other
    }
}

impl Mul for &Polynomial {
    type Output = Polynomial;
    fn mul(self, other: Self) -> Polynomial {
        let products = self.terms().flat_map(|(left, first)| {
            other
                .terms()
                .map(move |(right, second)| ([left, right].concat(), first.wrapping_mul(second)))
        });
        Polynomial::from_terms(products)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flat_index_splits_into_its_stride_and_the_rest() {
        let [i, j, n] = [0, 1, 2].map(Polynomial::symbol);
        assert_eq!((&(&i * &n) + &j).split(0), Some((n, j)));
        assert_eq!((&i * &i).split(0), None);
    }

    #[test]
    fn reducing_by_a_padded_row_leaves_the_column() {
        let [i, j, n] = [0, 1, 2].map(Polynomial::symbol);
        let row = &n + &2.into();
        let index = &(&(&i + &1.into()) * &row) + &j;
        assert_eq!(index.reduced(&row), j);
    }
}

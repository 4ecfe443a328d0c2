//! Tests whether a mapping suits the sizes and addresses of one launch.

use super::Host;
use super::evaluate::Evaluator;
use crate::emit::Copier;
use crate::schedule::{Band, Mapping, Schedule, Suits, TALLY_BYTES, Wide};
use crate::segment::Segment;
use gangway_llvm::Value;
use gangway_middle::analysis::{Access, Symbol};

impl Host<'_> {
    /// For rows whose bounds come from memory: their mean length, if they cover an array that they
    /// run along. It is huge if that array's size is not known.
    fn mean_length(&self, copier: &Copier, inner: &Band, rows: Value) -> Option<Value> {
        let (b, index) = (copier.b, inner.loops[0]);
        let of_array = |access: &Access| {
            let stride =
                access.offset.split(index as Symbol)?.0.as_constant().filter(|it| *it > 0)?;
            let [low, high] = self.known.get(&access.base)?.mapping?;
            let all_rows = b.mul(b.max(rows, Value::i64(1)), Value::i64(stride));
            Some(b.udiv(b.sub(high, low), all_rows))
        };
        copier.analysis.accesses_in(index).find_map(of_array)
    }

    fn is_aligned(&self, copier: &Copier, wide: &Wide) -> Option<Value> {
        let (b, analysis) = (copier.b, copier.analysis);
        let evaluator = Evaluator { b, analysis, find: &|meaning| self.find(copier, meaning) };
        wide.multiples.iter().try_fold(Value::bool(true), |all, (base, offset, bytes)| {
            let start = base.map_or(Some(Value::i64(0)), |it| Some(b.to_word(copier.find(it)?)))?;
            let excess = b.and(b.add(start, evaluator.value(offset)?), Value::i64(bytes - 1));
            let is_exact = self.are_exact(copier, analysis.symbols.values_in(offset));
            Some(b.and(b.and(all, is_exact), b.equal(excess, Value::i64(0))))
        })
    }

    /// Whether a mapping leaves out only tallies that would hold little of their arrays.
    fn keeps_useful_tallies(
        &self,
        copier: &Copier,
        schedule: &Schedule,
        mapping: &Mapping,
    ) -> Value {
        let (b, least) = (copier.b, Value::i64(2 * TALLY_BYTES as i64));
        let left_out = &schedule.tallies[schedule.tallies_of(mapping).len()..];
        let mappings = left_out.iter().filter_map(|tally| self.known.get(&tally.base)?.mapping);
        mappings.fold(Value::bool(true), |all, [low, high]| {
            b.and(all, b.below(least, b.sub(high, low)))
        })
    }

    pub(super) fn suits(
        &self,
        copier: &Copier,
        segment: &Segment,
        schedule: &Schedule,
        suits: Suits,
        mapping: Option<&Mapping>,
    ) -> Value {
        let (b, band) = (copier.b, &schedule.band);
        let total = |band: &Band| self.total(copier, segment, band, &band.order);
        let inner = schedule.inner.iter().map(total);
        let inner = inner.reduce(|most, more| Some(b.max(most?, more?))).flatten();
        let (rows, length) = (total(band), self.total(copier, segment, band, &band.order[..1]));
        let at_least = |count: Option<Value>, least: Option<i64>| {
            count.zip(least).map(|(count, least)| b.at_most(Value::i64(least), count))
        };
        let at_most = |count: Option<Value>, most: Option<i64>| {
            most.map(|most| {
                count.map_or(Value::bool(false), |count| b.at_most(count, Value::i64(most)))
            })
        };
        let estimate = || self.mean_length(copier, schedule.inner.first()?, rows?);
        let is_aligned = match mapping {
            Some(Mapping::Wide(wide)) => {
                Some(self.is_aligned(copier, wide).unwrap_or(Value::bool(false)))
            }
            _ => None,
        };
        let tests = [
            at_least(rows, suits.least_rows),
            at_most(rows, suits.most_rows),
            at_least(length, suits.least_length),
            at_least(inner, suits.least_inner),
            at_most(inner.or_else(estimate), suits.most_inner),
            is_aligned,
            mapping.map(|mapping| self.keeps_useful_tallies(copier, schedule, mapping)),
        ];
        let is_informed = Value::bool(inner.is_some() || !suits.needs_inner);
        tests.into_iter().flatten().fold(is_informed, |all, test| b.and(all, test))
    }
}

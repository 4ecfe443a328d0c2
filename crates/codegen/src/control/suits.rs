//! Tests whether a mapping suits the sizes and addresses of one launch.

use super::Host;
use super::evaluate::Evaluator;
use crate::emit::Copier;
use crate::schedule::own_arrays::{ON_CHIP_BYTES, OwnArrays};
use crate::schedule::{Band, Mapping, Schedule, Suits, TALLY_BYTES, Tally, Wide};
use crate::segment::Segment;
use gangway_llvm::{Type, Value};
use gangway_middle::analysis::{Access, Symbol};

/// For each of a CPU's gangs.
const MOST_TALLY_BYTES: i64 = 8 << 20;
/// The instructions of a launch that pay for a byte of every gang's tally.
const WORK_FOR_A_BYTE: i64 = 100;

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

    /// What each thread needs for its own arrays: for each, as much as the longest uses.
    pub(super) fn on_chip_bytes(&self, copier: &Copier, band: &Band, own: &OwnArrays) -> Value {
        let (b, huge) = (copier.b, Value::i64(i32::MAX.into()));
        let used = |array: &Value| {
            let each = Value::i64(array.allocated_type().size() as i64);
            let count = copier.find(array.operand(0)).map(|it| b.resize(it, Type::i64(), false));
            let is_exact = self.are_exact(copier, [array.operand(0)]);
            let whole =
                count.map_or(huge, |it| b.select(is_exact, b.mul(b.min(it, huge), each), huge));
            let is_exact = |access: &Access| access.base != *array || access.is_exact;
            let hull = self.hull(copier, band.loops[0], *array);
            let hull = hull.filter(|_| copier.analysis.accesses_in(band.loops[0]).all(is_exact));
            hull.map_or(whole, |hull| b.select(hull.is_valid, b.min(hull.high, whole), whole))
        };
        let longest = own.arrays.keys().map(used).fold(Value::i64(0), |most, it| b.max(most, it));
        b.mul(longest, Value::i64(own.arrays.len() as i64))
    }

    /// The bytes from a tally's base to the end of its array; very many if that is not known.
    fn tallied_bytes(&self, copier: &Copier, tally: &Tally) -> Value {
        let end = self.known.get(&tally.base).and_then(|known| known.mapping);
        let bytes = end
            .zip(copier.find(tally.base))
            .map(|([_, end], base)| copier.b.sub(end, copier.b.to_word(base)));
        bytes.unwrap_or(Value::i64(i64::MAX))
    }

    /// See [`crate::emit::Kernel::tally_bytes`]. A gang clears and merges them all, so they must be
    /// few beside its iterations.
    pub(super) fn tally_bytes(&self, copier: &Copier, segment: &Segment) -> Vec<Value> {
        let (b, Some(root)) = (copier.b, segment.root) else { return Vec::new() };
        let of_tally = |tally: &Tally| {
            let affordable = b.udiv(self.work(copier, segment, root), Value::i64(WORK_FOR_A_BYTE));
            let most = b.min(
                b.max(affordable, Value::i64(TALLY_BYTES as i64)),
                Value::i64(MOST_TALLY_BYTES),
            );
            let bytes = b.max(b.min(self.tallied_bytes(copier, tally), most), Value::i64(0));
            b.and(b.add(bytes, Value::i64(63)), Value::i64(-64))
        };
        segment.tallies().iter().map(of_tally).collect()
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
        let breadth = || self.total(copier, segment, band, band.order.get(1..2)?);
        let at_least = |count: Option<Value>, least: Option<i64>| {
            count.zip(least).map(|(count, least)| b.at_most(Value::i64(least), count))
        };
        let at_most = |count: Option<Value>, most: Option<i64>| {
            most.map(|most| {
                count.map_or(Value::bool(false), |count| b.at_most(count, Value::i64(most)))
            })
        };
        let estimate = || self.mean_length(copier, schedule.inner.first()?, rows?);
        let fits = match mapping {
            Some(Mapping::OnChip(own)) => {
                let bytes = self.on_chip_bytes(copier, band, own);
                let [least, most] =
                    [ON_CHIP_BYTES.start(), ON_CHIP_BYTES.end()].map(|it| Value::i64(*it));
                Some(b.and(b.at_most(least, bytes), b.at_most(bytes, most)))
            }
            Some(Mapping::Wide(wide)) => {
                Some(self.is_aligned(copier, wide).unwrap_or(Value::bool(false)))
            }
            _ => None,
        };
        let tallied = schedule
            .tallies
            .iter()
            .map(|it| self.tallied_bytes(copier, it))
            .reduce(|most, more| b.max(most, more));
        let tests = [
            at_least(rows, suits.least_rows),
            at_most(rows, suits.most_rows),
            suits.most_rows_for_inner.and_then(|ratio| {
                let inner = inner.unwrap_or(Value::i64(suits.least_inner?));
                Some(b.at_most(rows?, b.mul(inner, Value::i64(ratio))))
            }),
            at_least(length, suits.least_length),
            at_least(breadth(), suits.least_breadth),
            at_least(inner, suits.least_inner),
            at_most(inner.or_else(estimate), suits.most_inner),
            fits,
            at_least(tallied, suits.least_tallied),
            at_most(tallied, suits.most_tallied),
        ];
        let is_informed = Value::bool(inner.is_some() || !suits.needs_inner);
        tests.into_iter().flatten().fold(is_informed, |all, test| b.and(all, test))
    }
}

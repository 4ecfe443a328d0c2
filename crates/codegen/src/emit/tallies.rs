//! Atomic sums that a gang gathers in memory of its own, and adds to their arrays when it ends.

use super::{Copier, Rules, plus};
use crate::schedule::Tally;
use gangway_llvm::{Builder, Opcode, Value};

/// A gang's private sums for the first bytes of its tallies.
pub struct Tallies<'a> {
    /// Each with its memory and the bytes of that.
    pub sums: Vec<(&'a Tally, Value, Value)>,
    /// Whether several threads add to the sums.
    pub is_shared: bool,
}

impl Tallies<'_> {
    /// Visits the elements from `first` on, `step` apart.
    fn sweep(&self, b: &Builder, [first, step]: [Value; 2], work: impl Fn(&Tally, Value, Value)) {
        for (tally, sums, bytes) in &self.sums {
            b.count(
                [first, b.udiv(*bytes, Value::i64(tally.ty.size() as i64)), step],
                &[],
                |element, _| {
                    work(tally, b.element(tally.ty, *sums, element), element);
                    Vec::new()
                },
            );
        }
    }

    pub fn clear(&self, b: &Builder, share: [Value; 2]) {
        self.sweep(b, share, |tally, sum, _| _ = b.store(tally.ty.zero(), sum));
    }

    pub fn merge(&self, copier: &Copier, share: [Value; 2]) {
        let b = copier.b;
        self.sweep(b, share, |tally, sum, element| {
            let value = b.load(tally.ty, sum);
            b.when(b.is_nonzero(value), || {
                _ = b.atomic(
                    tally.operation,
                    b.element(tally.ty, copier.get(tally.base), element),
                    value,
                )
            });
        });
    }

    /// If an update has a tally: whether that covers `address`, and where.
    pub fn place(&self, copier: &Copier, update: Value, address: Value) -> Option<(Value, Value)> {
        let b = copier.b;
        let access = copier.analysis.accesses.all.iter().find(|it| it.instruction == update)?;
        let (tally, sums, bytes) =
            self.sums.iter().find(|(tally, ..)| tally.base == access.base)?;
        let offset = b.sub(b.to_word(address), b.to_word(copier.get(tally.base)));
        let is_element =
            b.equal(b.and(offset, Value::i64(tally.ty.size() as i64 - 1)), Value::i64(0));
        Some((b.and(b.below(offset, *bytes), is_element), b.offset(*sums, offset)))
    }

    /// Adds `value` to the private sum for `address`, or calls `otherwise` if there is none.
    pub fn add(
        &self,
        copier: &Copier,
        update: Value,
        [address, value]: [Value; 2],
        otherwise: &dyn Fn(),
    ) {
        let b = copier.b;
        let Some((is_private, sum)) = self.place(copier, update, address) else {
            return otherwise();
        };
        let add_privately = || {
            if self.is_shared {
                b.atomic(update.atomic_operation(), sum, value);
            } else {
                b.store(plus(b, b.load(value.ty(), sum), value), sum);
            }
        };
        b.either(is_private, add_privately, otherwise);
    }
}

impl Rules for Tallies<'_> {
    fn instruction(&self, copier: &Copier, instruction: Value) -> bool {
        let is_update = instruction.is(Opcode::LLVMAtomicRMW);
        if is_update {
            let operands = [0, 1].map(|at| copier.get(instruction.operand(at)));
            self.add(copier, instruction, operands, &|| _ = copier.plain(instruction));
        }
        is_update
    }
}

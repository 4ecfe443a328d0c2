//! Adds up neighbouring iterations' atomic sums at one address, so that memory gets only their total.

use super::primitives::Gpu;
use crate::emit::{Copier, Rules, Tallies, plus, select_all};
use crate::schedule::WARP;
use gangway_llvm::{Type, Value};

#[derive(Clone, Copy)]
pub struct Merging<'a> {
    pub gpu: &'a Gpu<'a>,
    /// See [`crate::schedule::Schedule::colliding`].
    pub groups: &'a [Vec<Value>],
    pub tallies: &'a Tallies<'a>,
    /// Whether a thread's lanes are neighbouring iterations. Such threads run only in whole warps.
    pub has_neighbours: bool,
}

impl Merging<'_> {
    /// Calls `add` with the totals of each run of threads that have one address, in its first thread.
    /// Threads that have branched apart each add their own.
    fn across_warp(
        &self,
        is_whole: bool,
        address: Value,
        values: &[Value],
        add: &dyn Fn(&[Value]),
    ) {
        let (gpu, b, everyone) = (self.gpu, self.gpu.b, Value::i32(-1));
        let last_lane = Value::i32((WARP - 1).into());
        let lane = gpu.lane();
        let theirs = |value: Value, distance: i64| {
            gpu.shuffle(everyone, value, b.and(b.add(lane, Value::i32(distance)), last_lane))
        };
        let merged = || {
            let before = theirs(address, -1);
            let leads = b.or(b.equal(lane, Value::i32(0)), b.unequal(before, address));
            let leaders = gpu.ballot(leads);
            let summed = || {
                let later = b.or(b.lshr(leaders, Value::i32(1)), Value::i32(i32::MIN.into()));
                let followers = b.intrinsic(
                    "llvm.cttz",
                    &[Type::i32()],
                    &[b.lshr(later, lane), Value::bool(true)],
                );
                (0..WARP.ilog2()).map(|bit| 1 << bit).fold(values.to_vec(), |sums, distance| {
                    let more: Vec<_> =
                        sums.iter().map(|sum| plus(b, *sum, theirs(*sum, distance))).collect();
                    select_all(b, b.at_most(Value::i32(distance), followers), &more, &sums)
                })
            };
            [vec![leads], b.choose(b.equal(leaders, everyone), || values.to_vec(), summed)].concat()
        };
        let alone = || [&[Value::bool(true)], values].concat();
        let own = match is_whole {
            true => merged(),
            false => {
                gpu.is_converged().map_or_else(alone, |together| b.choose(together, merged, alone))
            }
        };
        b.when(own[0], || add(&own[1..]));
    }
}

impl Rules for Merging<'_> {
    fn instruction(&self, copier: &Copier, update: Value) -> bool {
        let Some(group) = self.groups.iter().find(|group| group.contains(&update)) else {
            return self.tallies.instruction(copier, update);
        };
        let (b, own) = (copier.b, copier.lane());
        if group.last() != Some(&update) || (self.has_neighbours && own + 1 < copier.lanes()) {
            return true;
        }
        let operands = |lane, at| -> Vec<_> {
            copier.in_lane(lane, || group.iter().map(|sum| copier.get(sum.operand(at))).collect())
        };
        let add = |lane, values: &[Value]| {
            for (address, value) in operands(lane, 0).into_iter().zip(values) {
                let in_memory = || _ = b.atomic(update.atomic_operation(), address, *value);
                self.tallies.add(copier, update, [address, *value], &in_memory);
            }
        };
        let first = if self.has_neighbours { 0 } else { own };
        let values = (first + 1..=own).fold(operands(first, 1), |sums, lane| {
            let continues = b.equal(operands(lane - 1, 0)[0], operands(lane, 0)[0]);
            b.either(continues, || (), || add(lane - 1, &sums));
            let values = operands(lane, 1);
            let more: Vec<_> =
                sums.iter().zip(&values).map(|(sum, value)| plus(b, *sum, *value)).collect();
            select_all(b, continues, &more, &values)
        });
        let address = operands(own, 0)[0];
        let merged =
            |is_whole| self.across_warp(is_whole, address, &values, &|totals| add(own, totals));
        // Shared memory adds colliding integers quickly, but retries with other numbers.
        match self.tallies.place(copier, update, address).filter(|_| update.ty().is_int()) {
            Some((is_private, _)) => b.either(is_private, || add(own, &values), || merged(false)),
            None => merged(self.has_neighbours),
        }
        true
    }
}

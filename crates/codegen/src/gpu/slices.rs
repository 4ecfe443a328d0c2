//! Lets several blocks share the inner loop of the same rows, where the rows alone are too few for a
//! card. The block that finishes last adds up all their results in order, and goes on with the rows.

use super::primitives::{Gpu, Id};
use crate::emit::Accumulators;
use crate::emit::accumulate::{load_state, state_at, store_state};
use crate::emit::tile::NO_UNROLLING;
use gangway_abi::{PARTIALS_OFFSET, SCRATCH_COUNTERS};
use gangway_llvm::{AtomicOp, Type, Value};

/// One block's part in a group of rows.
#[derive(Clone, Copy)]
pub struct Slice<'a> {
    pub gpu: &'a Gpu<'a>,
    pub scratch: Value,
    /// The axis of the block that a team lies along.
    pub axis: usize,
    pub group: Value,
    pub groups: Value,
    pub number: Value,
    pub count: Value,
}

/// The slices of each group. With several, no block has more than one.
pub fn count(gpu: &Gpu, groups: Value) -> Value {
    let (b, one) = (gpu.b, Value::i64(1));
    let each = b.max(b.udiv(gpu.id(Id::GridSize, 0), b.max(groups, one)), one);
    b.select(b.at_most(groups, Value::i64(SCRATCH_COUNTERS as i64)), each, one)
}

impl Slice<'_> {
    /// The first of its iterations and their end. All slices but the last have a multiple of `unit`.
    pub fn range(&self, total: Value, unit: i64) -> [Value; 2] {
        let b = self.gpu.b;
        let each = b.and(b.add(b.udiv(total, self.count), Value::i64(unit)), Value::i64(-unit));
        let first = b.min(b.mul(self.number, each), total);
        [first, b.min(b.add(first, each), total)]
    }

    /// The result of all slices, from this one's. Every block but the last to get here ends.
    /// `across_team` gives each thread the total of its team's states.
    pub fn join(
        &self,
        accumulators: &Accumulators,
        own: &[Value],
        across_team: impl Fn(&[Value]) -> Vec<Value>,
    ) -> Vec<Value> {
        let (gpu, b, zero) = (self.gpu, self.gpu.b, Value::i64(0));
        let (member, across) = (gpu.id(Id::Thread, self.axis), 1 - self.axis);
        let counter = b.element(Type::i32(), self.scratch, self.group);
        let of_slice = |number: Value| {
            let block = b.add(b.mul(number, self.groups), self.group);
            let row =
                b.add(b.mul(block, gpu.id(Id::BlockSize, across)), gpu.id(Id::Thread, across));
            state_at(b, b.field(self.scratch, PARTIALS_OFFSET as usize), row, own)
        };
        let join = || {
            b.when(b.equal(member, zero), || {
                store_state(b, own, of_slice(self.number));
                gpu.fence();
            });
            gpu.barrier();
            let (is_first, finished) = (b.equal(gpu.thread_in_block()[0], zero), gpu.shared(4));
            b.when(is_first, || {
                gpu.fence();
                b.store(
                    b.atomic(AtomicOp::LLVMAtomicRMWBinOpAdd, counter, Value::i32(1)),
                    finished,
                );
            });
            gpu.barrier();
            let earlier = b.resize(b.load(Type::i32(), finished), Type::i64(), false);
            let [last, done] = ["last", "done"].map(|name| b.new_block(name));
            b.branch(b.equal(b.add(earlier, Value::i64(1)), self.count), last, done);
            b.go_to(done);
            b.finish();
            b.go_to(last);
            gpu.fence();
            b.when(is_first, || _ = b.store(Value::i32(0), counter));
            let numbers = [member, self.count, gpu.id(Id::BlockSize, self.axis)];
            across_team(&b.count_with(
                NO_UNROLLING,
                numbers,
                &accumulators.identity(),
                |at, sum| accumulators.combine(&sum, &load_state(b, own, of_slice(at))),
            ))
        };
        b.choose(b.equal(self.count, Value::i64(1)), || own.to_vec(), join)
    }
}

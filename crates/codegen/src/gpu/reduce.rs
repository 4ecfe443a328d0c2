//! Combines partial results across a warp, a block and the grid, in an order that the launch's
//! shape alone decides.

use super::primitives::{Gpu, Id};
use crate::emit::accumulate::{SLOT_BYTES, load_state, state_at, store_state};
use crate::emit::tile::NO_UNROLLING;
use crate::emit::{Accumulators, Copier, Kernel};
use crate::schedule::{COLUMN_THREADS, WARP};
use gangway_abi::PARTIALS_OFFSET;
use gangway_llvm::{AtomicOp, Type, Value};

/// More would cost the whole kernel registers.
const LOADS_IN_FLIGHT: usize = 4;

/// Each of `width` neighbouring lanes gets their total.
pub fn across_lanes(
    gpu: &Gpu,
    accumulators: &Accumulators,
    mask: Value,
    width: u32,
    state: &[Value],
) -> Vec<Value> {
    (0..width.ilog2()).rev().fold(state.to_vec(), |own, bit| {
        let theirs: Vec<_> = own.iter().map(|value| gpu.swap(mask, *value, 1 << bit)).collect();
        accumulators.combine(&own, &theirs)
    })
}

/// Each thread gets the block's total.
pub fn across_block(gpu: &Gpu, accumulators: &Accumulators, state: &[Value]) -> Vec<Value> {
    let (b, everyone) = (gpu.b, Value::i32(-1));
    if state.is_empty() {
        return Vec::new();
    }
    let [thread, threads] = gpu.thread_in_block();
    let (lane, warp, warps) = (
        b.and(thread, Value::i64(31)),
        b.lshr(thread, Value::i64(5)),
        b.lshr(threads, Value::i64(5)),
    );
    let totals = gpu.shared((WARP as usize * state.len() * SLOT_BYTES) as u64);
    let own = across_lanes(gpu, accumulators, everyone, WARP, state);
    b.when(b.equal(lane, Value::i64(0)), || store_state(b, &own, state_at(b, totals, warp, state)));
    gpu.barrier();
    let one_warps = b.choose(
        b.below(lane, warps),
        || load_state(b, state, state_at(b, totals, lane, state)),
        || accumulators.identity(),
    );
    gpu.barrier();
    across_lanes(gpu, accumulators, everyone, WARP, &one_warps)
}

/// Each thread gets the total of its column of the block.
pub fn down_columns(gpu: &Gpu, accumulators: &Accumulators, state: &[Value]) -> Vec<Value> {
    let (b, [width, height]) = (gpu.b, [WARP, COLUMN_THREADS].map(|it| Value::i64(it.into())));
    if state.is_empty() {
        return Vec::new();
    }
    let all = gpu.shared(u64::from(WARP * COLUMN_THREADS) * (state.len() * SLOT_BYTES) as u64);
    let of_row = |row| state_at(b, all, b.add(b.mul(row, width), gpu.id(Id::Thread, 0)), state);
    store_state(b, state, of_row(gpu.id(Id::Thread, 1)));
    gpu.barrier();
    let total =
        b.count([Value::i64(0), height, Value::i64(1)], &accumulators.identity(), |row, total| {
            accumulators.combine(&total, &load_state(b, state, of_row(row)))
        });
    gpu.barrier();
    total
}

/// The total of one thread's share of the blocks' totals. The card waits for it, so several loads are
/// in flight at once.
fn own_share(gpu: &Gpu, accumulators: &Accumulators, partials: Value) -> Vec<Value> {
    let (b, identity) = (gpu.b, accumulators.identity());
    let ([thread, threads], [_, blocks]) = (gpu.thread_in_block(), gpu.block_in_grid());
    let batch = (LOADS_IN_FLIGHT / identity.len().max(1)).max(1) as i64;
    let range = [thread, blocks, b.mul(threads, Value::i64(batch))];
    b.count_with(NO_UNROLLING, range, &identity, |first, total| {
        let load = |step: i64| {
            let other = b.add(first, b.mul(threads, Value::i64(step)));
            let is_real = b.less(other, blocks);
            let at = state_at(b, partials, b.select(is_real, other, first), &identity);
            let all = load_state(b, &identity, at).into_iter().zip(&identity);
            all.map(|(value, none)| b.select(is_real, value, *none)).collect::<Vec<_>>()
        };
        let loaded: Vec<_> = (0..batch).map(load).collect();
        loaded.iter().fold(total, |total, theirs| accumulators.combine(&total, theirs))
    })
}

/// The block that finishes last adds up every block's total, and one of its threads ends the kernel.
pub fn across_grid(
    gpu: &Gpu,
    kernel: &Kernel,
    copier: &Copier,
    accumulators: &Accumulators,
    state: &[Value],
) {
    let b = gpu.b;
    let ([thread, _], [block, blocks]) = (gpu.thread_in_block(), gpu.block_in_grid());
    let (counter, partials) =
        (kernel.scratch(), b.field(kernel.scratch(), PARTIALS_OFFSET as usize));
    let is_first = b.equal(thread, Value::i64(0));
    let own = across_block(gpu, accumulators, state);
    let finished = gpu.shared(4);
    b.when(is_first, || {
        store_state(b, &own, state_at(b, partials, block, state));
        gpu.fence();
        b.store(b.atomic(AtomicOp::LLVMAtomicRMWBinOpAdd, counter, Value::i32(1)), finished);
    });
    gpu.barrier();
    let earlier = b.resize(b.load(Type::i32(), finished), Type::i64(), false);
    b.when(b.equal(b.add(earlier, Value::i64(1)), blocks), || {
        gpu.fence();
        let some = own_share(gpu, accumulators, partials);
        let total = across_block(gpu, accumulators, &some);
        b.when(is_first, || {
            b.store(Value::i32(0), counter);
            accumulators.conclude(&total);
            kernel.epilogue(copier);
        });
    });
}

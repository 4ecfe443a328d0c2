//! Kernels in which each thread runs whole iterations of a band.

use super::primitives::{Gpu, Id};
use crate::emit::Preloaded;
use crate::emit::tile::{NO_UNROLLING, Point, Tiler};
use crate::schedule::{Band, Jam, Mapping, TILE, TILE_ROWS};
use gangway_llvm::{Builder, Type, Value};

/// The band's loops that lie along x, y and z.
pub fn axes(band: &Band) -> [&[usize]; 3] {
    let (x, rest) = band.order.split_at(1);
    let (y, z) = rest.split_at(rest.len().min(1));
    [x, y, z]
}

/// Runs `body` for each of the block's places in a space of `totals`, of which it covers `sizes`
/// at a time. It is one loop, so nothing of a place is computed ahead and kept in registers.
pub(super) fn sweep(
    gpu: &Gpu,
    totals: &[Value],
    sizes: &[Value],
    state: &[Value],
    body: impl FnOnce(&[Value], Vec<Value>) -> Vec<Value>,
) -> Vec<Value> {
    let b = gpu.b;
    let scaled =
        |id| (0..totals.len()).map(|axis| b.mul(gpu.id(id, axis), sizes[axis])).collect::<Vec<_>>();
    let (firsts, steps) = (scaled(Id::Block), scaled(Id::GridSize));
    if let [total] = totals {
        return b.count_with(NO_UNROLLING, [firsts[0], *total, steps[0]], state, |place, state| {
            body(&[place], state)
        });
    }
    let has_work = firsts
        .iter()
        .zip(totals)
        .fold(Value::bool(true), |all, (first, total)| b.and(all, b.less(*first, *total)));
    let run = || {
        let (before, header, after) = (b.block(), b.new_block("place"), b.new_block("swept"));
        b.jump(header);
        b.go_to(header);
        let phis: Vec<_> = firsts.iter().chain(state).map(|value| b.phi(value.ty())).collect();
        let (places, running) = phis.split_at(totals.len());
        let left = body(places, running.to_vec());
        let mut carry = Value::bool(true);
        let mut advance = |axis: usize| {
            let moved = b.select(carry, b.add(places[axis], steps[axis]), places[axis]);
            carry = b.at_most(totals[axis], moved);
            b.select(carry, firsts[axis], moved)
        };
        let next: Vec<_> = (0..totals.len()).map(&mut advance).collect();
        for ((phi, first), next) in
            phis.iter().zip(firsts.iter().chain(state)).zip(next.iter().chain(&left))
        {
            phi.add_incoming(*first, before);
            phi.add_incoming(*next, b.block());
        }
        b.branch(carry, after, header);
        b.go_to(after);
        left
    };
    b.choose(has_work, run, || state.to_vec())
}

pub(super) fn used_axes(band: &Band) -> Vec<&[usize]> {
    axes(band).into_iter().filter(|loops| !loops.is_empty()).collect()
}

pub(super) fn point_at(tiler: &Tiler, axes: &[&[usize]], numbers: &[Value]) -> Point {
    let mut point = axes
        .iter()
        .zip(numbers)
        .fold(tiler.origin(), |point, (loops, number)| tiler.moved(&point, loops, *number));
    point.is_opaque = true;
    point
}

pub(super) fn all_below(b: &Builder, numbers: &[Value], totals: &[Value]) -> Value {
    numbers
        .iter()
        .zip(totals)
        .fold(Value::bool(true), |all, (number, total)| b.and(all, b.below(*number, *total)))
}

/// Along x, the iterations that a thread runs together lie a block apart, so that each access of
/// a warp stays contiguous. Along y and z they are neighbours, and share their loads.
pub fn run(gpu: &Gpu, tiler: &Tiler, mapping: &Mapping, state: &[Value]) -> Vec<Value> {
    let (b, axes, jam) = (gpu.b, used_axes(tiler.band), &mapping.jam());
    let lead = Value::i64(mapping.lead(tiler.copier.analysis, tiler.band));
    let factor = |axis: usize| Value::i64(jam.factor(axes[axis][0]).into());
    let totals: Vec<_> = axes.iter().map(|loops| tiler.total(loops)).collect();
    let sizes: Vec<_> =
        (0..axes.len()).map(|axis| b.mul(gpu.id(Id::BlockSize, axis), factor(axis))).collect();
    if axes.len() == 1 && jam.lanes() > 1 {
        return run_line(gpu, tiler, jam, state);
    }
    sweep(
        gpu,
        &[&[b.add(totals[0], lead)], &totals[1..]].concat(),
        &sizes,
        state,
        |places, state| {
            let own = |axis| {
                if axis == 0 {
                    b.sub(gpu.id(Id::Thread, 0), lead)
                } else {
                    b.mul(gpu.id(Id::Thread, axis), factor(axis))
                }
            };
            let numbers: Vec<_> =
                places.iter().enumerate().map(|(axis, place)| b.add(*place, own(axis))).collect();
            let gap = |position| {
                if position == axes[0][0] { gpu.id(Id::BlockSize, 0) } else { Value::i64(1) }
            };
            let (gaps, ends): (Vec<_>, Vec<_>) = jam
                .factors
                .iter()
                .map(|(position, _)| (gap(*position), tiler.trip(*position)))
                .unzip();
            b.choose(
                all_below(b, &numbers, &totals),
                || tiler.clipped(&point_at(tiler, &axes, &numbers), jam, &gaps, &ends, &state),
                || state.clone(),
            )
        },
    )
}

/// A single loop. Only the last place can be partial, so the others need no test.
fn run_line(gpu: &Gpu, tiler: &Tiler, jam: &Jam, state: &[Value]) -> Vec<Value> {
    let (b, total, gap) = (gpu.b, tiler.trip(0), gpu.id(Id::BlockSize, 0));
    let size = b.mul(gap, Value::i64(jam.lanes() as i64));
    let (first, step) = (b.mul(gpu.id(Id::Block, 0), size), b.mul(gpu.id(Id::GridSize, 0), size));
    let point = |number| point_at(tiler, &[&[0]], &[number]);
    let own = |place| b.add(place, gpu.id(Id::Thread, 0));
    let whole = [first, b.add(b.sub(total, size), Value::i64(1)), step];
    let after = b.count_with(NO_UNROLLING, whole, &[&[first], state].concat(), |place, state| {
        [vec![b.add(place, step)], tiler.together(&point(own(place)), jam, &[gap], &state[1..])]
            .concat()
    });
    b.count_with(NO_UNROLLING, [own(after[0]), total, gap], &after[1..], |number, state| {
        tiler.one(&point(number), &state)
    })
}

/// For loads that are contiguous along y: the block reads a tile of each with x and y swapped,
/// so that its reads are as contiguous as its writes.
pub fn run_transposing(gpu: &Gpu, tiler: &Tiler, staged: &[Value], state: &[Value]) -> Vec<Value> {
    let (b, axes) = (gpu.b, used_axes(tiler.band));
    let totals: Vec<_> = axes.iter().map(|loops| tiler.total(loops)).collect();
    let sizes = [TILE, TILE, 1].map(|size| Value::i64(size.into()));
    // One more column puts a column's elements in different banks.
    let row = |load: &Value| load.ty().array(u64::from(TILE) + 1);
    let tiles: Vec<_> =
        staged.iter().map(|load| gpu.shared(row(load).size() * u64::from(TILE))).collect();
    let elements = |x: Value, y: Value| -> Vec<_> {
        staged
            .iter()
            .zip(&tiles)
            .map(|(load, tile)| b.element(load.ty(), b.element(row(load), *tile, x), y))
            .collect()
    };
    let across = gpu.id(Id::Thread, 0);
    let downs: Vec<_> = (0..TILE)
        .step_by(TILE_ROWS as usize)
        .map(|row| b.add(gpu.id(Id::Thread, 1), Value::i64(row.into())))
        .collect();
    sweep(gpu, &totals, &sizes, state, |places, state| {
        let numbers = |x: Value, y: Value| {
            [&[b.add(places[0], x), b.add(places[1], y)], &places[2..]].concat()
        };
        // Past the edge, the last iteration is read again and never used.
        let read = |down: &Value| {
            let inside: Vec<_> = numbers(*down, across)
                .into_iter()
                .zip(&totals)
                .map(|(at, total)| b.min(at, b.sub(*total, Type::i64().constant(1))))
                .collect();
            staged
                .iter()
                .map(|load| tiler.computed_at(&point_at(tiler, &axes, &inside), *load))
                .collect::<Vec<_>>()
        };
        let values: Vec<_> = downs.iter().map(read).collect();
        for (down, values) in downs.iter().zip(values) {
            values
                .into_iter()
                .zip(elements(*down, across))
                .for_each(|(value, element)| _ = b.store(value, element));
        }
        gpu.barrier();
        let left = downs.iter().fold(state, |state, down| {
            let (numbers, elements) = (numbers(across, *down), elements(across, *down));
            let value = &|position: usize| b.load(staged[position].ty(), elements[position]);
            let rules = Preloaded { loads: staged, value, rules: tiler.rules };
            let one =
                || Tiler { rules: &rules, ..*tiler }.one(&point_at(tiler, &axes, &numbers), &state);
            b.choose(all_below(b, &numbers, &totals), one, || state.clone())
        });
        gpu.barrier();
        left
    })
}

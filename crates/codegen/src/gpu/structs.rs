//! Kernels in which each warp moves its iterations' structs through shared memory.

use super::flat::{all_below, point_at, sweep, used_axes};
use super::primitives::{Gpu, Id};
use crate::emit::tile::Tiler;
use crate::emit::{Copier, Rules};
use crate::schedule::{STRUCTS_BLOCK, Structs, WARP};
use gangway_llvm::{Builder, Type, Value};

/// One array's part of a warp's iterations.
struct Staged<'a> {
    structs: &'a Structs,
    array: Value,
    tile: Value,
    /// The words from the first that is staged to the last.
    count: Value,
}

impl Staged<'_> {
    fn word(&self) -> Type {
        Type::int(8 * self.structs.word_bytes as u32)
    }

    /// The numbers of the words that a lane moves.
    fn share(&self, b: &Builder, lane: Value) -> Vec<Value> {
        (0..self.structs.words)
            .map(|round| b.add(lane, Value::i32(round * i64::from(WARP))))
            .collect()
    }

    fn in_tile(&self, b: &Builder, number: Value) -> Value {
        let Structs { words, .. } = *self.structs;
        let padding = b.mul(
            b.udiv(number, Value::i32(words)),
            Value::i32(self.structs.padded_words() - words),
        );
        b.element(self.word(), self.tile, b.add(number, padding))
    }

    /// Past the end, the last word is read again and never used.
    fn read(&self, b: &Builder, number: Value) -> Value {
        let inside = b.min(number, b.sub(self.count, Value::i32(1)));
        b.load(self.word(), b.element(self.word(), self.array, inside))
    }

    fn write(&self, b: &Builder, number: Value) {
        let field = b.urem(number, Value::i32(self.structs.words));
        let bit = b.and(b.lshr(Value::i32(self.structs.written as i64), field), Value::i32(1));
        let value = b.load(self.word(), self.in_tile(b, number));
        b.when(b.and(b.less(number, self.count), b.is_nonzero(bit)), || {
            b.store(value, b.element(self.word(), self.array, number));
        });
    }
}

/// Leads an iteration's staged accesses to the tiles.
struct InTiles<'a> {
    all: &'a [Staged<'a>],
    lane: Value,
    rules: &'a dyn Rules,
}

impl Rules for InTiles<'_> {
    fn instruction(&self, copier: &Copier, instruction: Value) -> bool {
        let Some(staged) =
            self.all.iter().find(|it| it.structs.accesses.contains_key(&instruction))
        else {
            return self.rules.instruction(copier, instruction);
        };
        let (b, structs) = (copier.b, staged.structs);
        let word = b.add(
            b.mul(self.lane, Value::i32(structs.padded_words())),
            Value::i32(structs.accesses[&instruction]),
        );
        let (address, alignment) =
            (b.element(staged.word(), staged.tile, word), structs.word_bytes as u32);
        if instruction.is_load() {
            copier.set(instruction, b.load(instruction.ty(), address).aligned(alignment));
            return true;
        }
        b.store(copier.get(instruction.operand(0)), address).aligned(alignment);
        // The warp writes back only what every iteration writes, so other stores are also made as they are.
        structs.covered(instruction) & !structs.written == 0
    }
}

pub fn run(gpu: &Gpu, tiler: &Tiler, arrays: &[Structs], state: &[Value]) -> Vec<Value> {
    let (b, axes, everyone) = (gpu.b, used_axes(tiler.band), Value::i32(-1));
    let totals: Vec<_> = axes.iter().map(|loops| tiler.total(loops)).collect();
    let sizes = [STRUCTS_BLOCK, 1, 1].map(|size| Value::i64(size.into()));
    let thread = gpu.id(Id::Thread, 0);
    let first_lane = b.and(thread, Value::i64(-i64::from(WARP)));
    let lane = gpu.lane();
    let tile = |structs: &Structs| {
        let each = Type::bytes((structs.padded_words() * structs.word_bytes) as u64);
        b.element(each, gpu.shared(each.size() * u64::from(STRUCTS_BLOCK)), first_lane)
    };
    let tiles: Vec<_> = arrays.iter().map(tile).collect();
    sweep(gpu, &totals, &sizes, state, |places, state| {
        let numbers = |x: Value| [&[b.add(places[0], x)], &places[1..]].concat();
        let (first, own) = (numbers(first_lane), numbers(thread));
        let in_warp = || {
            let iterations = b.min(b.sub(totals[0], first[0]), Value::i64(WARP.into()));
            let before_last = b.sub(b.resize(iterations, Type::i32(), false), Value::i32(1));
            let stage = |(structs, tile)| Staged {
                structs,
                tile,
                array: tiler.address_at(
                    &point_at(tiler, &axes, &first),
                    structs.base,
                    &structs.offset,
                ),
                count: b.add(
                    b.mul(before_last, Value::i32(structs.words)),
                    Value::i32(structs.staged_words),
                ),
            };
            let all: Vec<_> = arrays.iter().zip(tiles.iter().copied()).map(stage).collect();
            let words = |wanted: fn(&Structs) -> bool| {
                let chosen = all.iter().filter(move |staged| wanted(staged.structs));
                chosen.flat_map(|staged| {
                    staged.share(b, lane).into_iter().map(move |number| (staged, number))
                })
            };
            let read: Vec<_> = words(|it| it.is_read)
                .map(|(staged, number)| (staged.read(b, number), staged.in_tile(b, number)))
                .collect();
            read.into_iter().for_each(|(value, place)| _ = b.store(value, place));
            gpu.meet(everyone);
            let rules = InTiles { all: &all, lane, rules: tiler.rules };
            let one =
                || Tiler { rules: &rules, ..*tiler }.one(&point_at(tiler, &axes, &own), &state);
            let left = b.choose(b.less(own[0], totals[0]), one, || state.clone());
            gpu.meet(everyone);
            words(|it| it.written != 0).for_each(|(staged, number)| staged.write(b, number));
            gpu.meet(everyone);
            left
        };
        b.choose(all_below(b, &first, &totals), in_warp, || state.clone())
    })
}

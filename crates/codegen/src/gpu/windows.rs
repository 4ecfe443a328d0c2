//! Kernels in which each warp slides a window in shared memory along its threads' rows.

use super::flat::{all_below, point_at, sweep, used_axes};
use super::primitives::{Gpu, Id};
use crate::emit::tile::{NO_UNROLLING, Tiler};
use crate::emit::{self, Copier, Pass, Rules};
use crate::schedule::{Slide, WARP, WINDOWS_BLOCK, Window};
use gangway_llvm::{Builder, Type, Value};

/// One window of one warp. A thread runs its own row, and moves one column of several rows.
struct Open<'a> {
    b: &'a Builder<'a>,
    slide: &'a Slide,
    window: &'a Window,
    lane: Value,
    tile: Value,
    /// Place 0 of the first iteration, in the warp's first row.
    origin: Value,
    pitch: Value,
}

impl Open<'_> {
    fn in_array(&self, row: Value, number: Value, place: i64) -> Value {
        let b = self.b;
        let along = b.mul(b.add(number, Value::i64(place)), Value::i64(self.window.step));
        b.offset(b.offset(self.origin, along), b.mul(row, self.pitch))
    }

    fn in_tile(&self, row: Value, column: Value, place: i64) -> Value {
        let (b, word) = (self.b, self.window.word);
        let start = b.mul(row, Value::i64(self.slide.row_words(self.window)));
        b.element(word, b.element(word, self.tile, b.add(start, column)), Value::i64(place))
    }

    fn moved_column(&self) -> Value {
        self.b.and(self.lane, Value::i64(self.slide.length - 1))
    }

    fn moved_rows(&self) -> impl Iterator<Item = Value> {
        let first = self.b.udiv(self.lane, Value::i64(self.slide.length));
        let rows = (0..WARP.into()).step_by(WARP as usize / self.slide.length as usize);
        rows.map(move |row| self.b.add(first, Value::i64(row)))
    }

    /// The thread's share of what is new from iteration `start` on. Outside the loop, it reads the
    /// nearest iteration's element, which is never used.
    fn fetch(&self, start: Value, trip: Value) -> Vec<Value> {
        let b = self.b;
        let last = b.sub(trip, Value::i64(1));
        let number = b.max(b.min(b.add(start, self.moved_column()), last), Value::i64(0));
        let rows = self.moved_rows().filter(|_| self.window.is_read);
        let load = |row| b.load(self.window.word, self.in_array(row, number, self.window.reach));
        // Frozen, or LLVM would move the loads to their use.
        rows.map(|row| b.freeze(load(row))).collect()
    }

    fn fill(&self, fetched: &mut impl Iterator<Item = Value>) {
        for (row, value) in self.moved_rows().filter(|_| self.window.is_read).zip(fetched) {
            self.b.store(value, self.in_tile(row, self.moved_column(), self.window.reach));
        }
    }

    fn write_back(&self, start: Value, trip: Value) {
        let (b, column, Some(place)) = (self.b, self.moved_column(), self.window.written) else {
            return;
        };
        let number = b.add(start, column);
        b.when(b.below(number, trip), || {
            let load = |row| (row, b.load(self.window.word, self.in_tile(row, column, place)));
            for (row, value) in self.moved_rows().map(load).collect::<Vec<_>>() {
                b.store(value, self.in_array(row, number, place));
            }
        });
    }

    /// The iterations to leave out before the first, so that what is moved starts at a cache line.
    fn lead(&self) -> Value {
        let (b, window, zero) = (self.b, self.window, Value::i64(0));
        let address = b.to_word(self.in_array(zero, zero, window.written.unwrap_or(window.reach)));
        let number = b.udiv(address, Value::i64(window.step.abs()));
        let number = if window.step < 0 { b.not(number) } else { number };
        b.and(number, Value::i64(self.slide.length - 1))
    }
}

/// Leads the accesses of the iteration at `column` to the tiles.
struct InTiles<'a> {
    all: &'a [Open<'a>],
    column: Value,
    rules: &'a dyn Rules,
}

impl Rules for InTiles<'_> {
    fn instruction(&self, copier: &Copier, instruction: Value) -> bool {
        let address = |open: &Open| {
            Some(open.in_tile(open.lane, self.column, *open.window.accesses.get(&instruction)?))
        };
        match self.all.iter().find_map(address) {
            None => return self.rules.instruction(copier, instruction),
            Some(address) if instruction.is_load() => {
                copier.set(instruction, copier.b.load(instruction.ty(), address))
            }
            Some(address) => _ = copier.b.store(copier.get(instruction.operand(0)), address),
        }
        true
    }
}

/// Adds to `rules`, for a whole warp.
struct Sliding<'a> {
    gpu: &'a Gpu<'a>,
    slides: &'a [Slide],
    /// The warp's shared memory, which each loop uses anew.
    memory: Value,
    rules: &'a dyn Rules,
}

impl Sliding<'_> {
    fn open<'a>(&'a self, tiler: &Tiler, slide: &'a Slide) -> Vec<Open<'a>> {
        let (b, mut used) = (self.gpu.b, 0);
        let lane = b.resize(self.gpu.lane(), Type::i64(), false);
        let open = |window: &'a Window| {
            let (first, _) = window.accesses.first().expect("a window has an access");
            let address = first.operand(usize::from(first.is_store()));
            let pitch = emit::evaluate_fixed(tiler.copier, &window.pitch);
            let back = b.sub(Value::i64(0), b.mul(lane, pitch));
            let origin = b.offset(tiler.computed_at(&tiler.origin(), address), back);
            let tile = b.field(self.memory, used);
            used += slide.tile_bytes(window) as usize;
            Open { b, slide, window, lane, tile, origin, pitch }
        };
        slide.windows.iter().map(open).collect()
    }

    /// For a loop that has an iteration. Each window's loads are made while the one before is in use.
    fn run(&self, tiler: &Tiler, slide: &Slide, state: &[Value]) -> Vec<Value> {
        let (b, all, trip) = (self.gpu.b, self.open(tiler, slide), tiler.trip(0));
        let (zero, length, meet) =
            (Value::i64(0), Value::i64(slide.length), || self.gpu.meet(Value::i32(-1)));
        let anchor = all.iter().find(|it| it.window.written.is_some()).unwrap_or(&all[0]);
        let first = b.sub(zero, anchor.lead());
        let fetch = |start| all.iter().flat_map(|it| it.fetch(start, trip)).collect::<Vec<_>>();
        // What an iteration shares with those before it, a thread keeps when the window moves on.
        let shared = || all.iter().flat_map(|it| (0..it.window.reach).map(move |at| (it, at)));
        let kept = shared().map(|(it, at)| b.load(it.window.word, it.in_array(it.lane, zero, at)));
        let running: Vec<_> = state.iter().copied().chain(kept).chain(fetch(first)).collect();
        let mut last = b.count_with(NO_UNROLLING, [first, trip, length], &running, |start, now| {
            let (state, rest) = now.split_at(state.len());
            let (kept, fetched) = rest.split_at(shared().count());
            let columns = [b.max(b.sub(zero, start), zero), b.min(b.sub(trip, start), length)];
            let mut fetched = fetched.iter().copied();
            all.iter().for_each(|it| it.fill(&mut fetched));
            meet();
            for ((it, place), value) in shared().zip(kept) {
                b.store(*value, it.in_tile(it.lane, columns[0], place));
            }
            let next = fetch(b.add(start, length));
            let state = b.count([columns[0], columns[1], Value::i64(1)], state, |column, state| {
                let rules = InTiles { all: &all, column, rules: self.rules };
                tiler.next_state(&tiler.numbered(b.add(start, column)), &rules, &state)
            });
            let keep =
                |(it, at): (&Open, _)| b.load(it.window.word, it.in_tile(it.lane, length, at));
            let kept = shared().map(keep).collect();
            meet();
            all.iter().for_each(|it| it.write_back(start, trip));
            meet();
            [state, kept, next].concat()
        });
        last.truncate(state.len());
        last
    }
}

impl Rules for Sliding<'_> {
    fn instruction(&self, copier: &Copier, instruction: Value) -> bool {
        self.rules.instruction(copier, instruction)
    }

    fn whole_loop(&self, copier: &Copier, pass: &Pass, index: usize) -> bool {
        let Some(slide) = self.slides.iter().find(|it| it.band.loops[0] == index) else {
            return self.rules.whole_loop(copier, pass, index);
        };
        let (b, tiler) = (copier.b, Tiler { copier, band: &slide.band, rules: self.rules });
        let first = tiler.first_state();
        // Others will read what this thread has stored so far.
        self.gpu.meet(Value::i32(-1));
        let run = || self.run(&tiler, slide, &first);
        tiler.leave(pass, &b.choose(b.is_nonzero(tiler.trip(0)), run, || first.clone()));
        true
    }
}

/// A warp that lacks some rows runs its others as they are written.
pub fn run(gpu: &Gpu, tiler: &Tiler, slides: &[Slide], state: &[Value]) -> Vec<Value> {
    let (b, axes, thread) = (gpu.b, used_axes(tiler.band), gpu.id(Id::Thread, 0));
    let totals: Vec<_> = axes.iter().map(|loops| tiler.total(loops)).collect();
    let sizes = [WINDOWS_BLOCK, 1, 1].map(|size| Value::i64(size.into()));
    let bytes = |slide: &Slide| slide.windows.iter().map(|it| slide.tile_bytes(it)).sum::<u64>();
    let room = slides.iter().map(bytes).max().unwrap_or(0);
    let all = gpu.shared(room * u64::from(WINDOWS_BLOCK / WARP));
    let memory = b.element(Type::bytes(room), all, b.udiv(thread, Value::i64(WARP.into())));
    let rules = Sliding { gpu, slides, memory, rules: tiler.rules };
    sweep(gpu, &totals, &sizes, state, |places, state| {
        let numbers = |x: Value| [&[b.add(places[0], x)], &places[1..]].concat();
        let (own, last) = (numbers(thread), numbers(b.or(thread, Value::i64((WARP - 1).into()))));
        let one = |tiler: &Tiler| tiler.one(&point_at(tiler, &axes, &own), &state);
        b.choose(
            all_below(b, &last, &totals),
            || one(&Tiler { rules: &rules, ..*tiler }),
            || b.choose(all_below(b, &own, &totals), || one(tiler), || state.clone()),
        )
    })
}

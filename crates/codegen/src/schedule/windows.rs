//! Finds the inner loops in which each thread walks along a row of its own, as in a recurrence along
//! the contiguous dimension.
//!
//! A warp's accesses then lie a row apart. It can move a stretch of all its rows without gaps through
//! shared memory, and slide that window along.

use super::band::Band;
use super::batches::{innermost_loops, is_in_step};
use super::mapping::WARP;
use gangway_llvm::{Type, Value};
use gangway_middle::analysis::{Access, Analysis, Polynomial, Symbol};
use indexmap::{IndexMap, IndexSet};

/// Of all arrays together, for each thread. They also wait in registers.
const MOST_BYTES: i64 = 256;
const LINE_BYTES: i64 = 128;
const SHORTEST: i64 = 4;
/// The most elements between an iteration's accesses to one array.
const LONGEST_REACH: i64 = 4;
/// Rows that lie closer share their cache lines.
const LEAST_PITCH: i64 = 64;

/// One array's part in a loop. Places count elements in the direction that the loop goes.
#[derive(Debug)]
pub struct Window {
    pub base: Value,
    /// An integer as wide as an element.
    pub word: Type,
    /// Bytes from one iteration to the next, and from one thread's row to the next.
    pub step: i64,
    pub pitch: Polynomial,
    /// The loads and stores, each with its place. The first has place 0 and is always made.
    pub accesses: IndexMap<Value, i64>,
    /// The last place. Each iteration is the first to touch its element there.
    pub reach: i64,
    pub is_read: bool,
    pub written: Option<i64>,
}

/// A loop that runs `length` iterations for each position of its windows.
#[derive(Debug)]
pub struct Slide {
    pub band: Band,
    pub length: i64,
    pub windows: Vec<Window>,
}

impl Slide {
    /// An odd number of words puts neighbouring threads' elements in different banks.
    pub fn row_words(&self, window: &Window) -> i64 {
        (self.length + window.reach) | 1
    }

    /// The shared memory that a warp needs for a window.
    pub fn tile_bytes(&self, window: &Window) -> u64 {
        self.row_words(window) as u64 * window.word.size() * u64::from(WARP)
    }
}

fn window(analysis: &Analysis, outer: &Band, band: &Band, base: Value) -> Option<Window> {
    let all: Vec<_> = analysis.accesses_in(band.loops[0]).filter(|it| it.base == base).collect();
    let (any, always) = (all[0], band.always_run(analysis));
    let stride = |index: usize| Some(any.offset.split(index as Symbol)?.0);
    let (step, pitch) =
        (stride(band.loops[0])?.as_constant()?, stride(outer.loops[outer.order[0]])?);
    if ![4, 8].contains(&step.abs())
        || analysis.is_irregular(&any.offset, Some(outer.loops[0]))
        || !analysis.symbols.has_no_counters(&pitch)
        || pitch.as_constant().is_some_and(|bytes| bytes.abs() < LEAST_PITCH)
    {
        return None;
    }
    let place = |access: &&Access| {
        let (at, distance) = (access.instruction, (&access.offset - &any.offset).as_constant()?);
        let suits = at.is_plain_access()
            && access.is_exact
            && access.bytes.as_ref()?.as_constant() == Some(step.abs())
            && i64::from(at.alignment()) >= step.abs()
            && distance % step == 0;
        suits.then_some((at, distance / step))
    };
    let mut accesses: IndexMap<_, _> = all.iter().map(place).collect::<Option<_>>()?;
    let is_sure = |at: &Value| always.contains(&at.block());
    accesses.sort_by(|a, first, b, second| (first, !is_sure(a)).cmp(&(second, !is_sure(b))));
    let low = accesses[0];
    accesses.values_mut().for_each(|place| *place -= low);
    let (first, reach) = (*accesses.first()?.0, *accesses.last()?.1);
    let places = |wanted: &dyn Fn(&Value) -> bool| -> IndexSet<i64> {
        accesses.iter().filter(|(at, _)| wanted(at)).map(|(_, place)| *place).collect()
    };
    // Only what every iteration touches is sure to be there, and to be no other thread's to write.
    let (sure, written) = (places(&is_sure), places(&|at| at.is_store()));
    let suits = reach <= LONGEST_REACH
        && written.len() <= 1
        && written.iter().chain(&[0, reach]).all(|place| sure.contains(place))
        && band.follows_from_indices(analysis, first.operand(usize::from(first.is_store())));
    let is_read = places(&|at| at.is_load()).contains(&reach);
    let (word, written) = (Type::int(8 * step.unsigned_abs() as u32), written.first().copied());
    suits.then_some(Window { base, word, step, pitch, accesses, reach, is_read, written })
}

/// Nothing, unless one of the loops is sequential: a team would split the others.
pub fn find(analysis: &Analysis, outer: &Band, unaliased: &[Value]) -> Vec<Slide> {
    let slide = |band: Band| {
        let is_used =
            |base: &&Value| analysis.accesses_in(band.loops[0]).any(|it| it.base == **base);
        let mut room = MOST_BYTES / SHORTEST;
        let fits = |window: &Window| {
            room -= window.step.abs();
            room >= 0
        };
        let all = unaliased.iter().filter(is_used);
        let windows: Vec<_> =
            all.filter_map(|base| window(analysis, outer, &band, *base)).take_while(fits).collect();
        let sizes = || windows.iter().map(|window| window.step.abs());
        let most = (LINE_BYTES / sizes().max()?).min(MOST_BYTES / sizes().sum::<i64>());
        Some(Slide { band, length: 1 << most.ilog2(), windows })
    };
    let even =
        innermost_loops(analysis, outer).filter(|it| is_in_step(analysis, outer, it.loops[0]));
    let all: Vec<_> = even.filter_map(slide).collect();
    let is_sequential = |slide: &Slide| analysis.verdict(slide.band.loops[0]).is_err();
    if all.iter().any(is_sequential) { all } else { Vec::new() }
}

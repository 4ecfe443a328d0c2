//! Finds bands in which a thread should take neighbouring iterations, and reach memory in aligned
//! chunks of up to 16 bytes.
//!
//! A stencil's taps then share each chunk, and a thread that sweeps along another loop keeps in
//! registers the chunks that its next step needs.

use super::band::{Band, following_index};
use super::jam::{self, Jam};
use super::linear::{Linear, lead, linear};
use gangway_llvm::{Opcode, Value};
use gangway_middle::analysis::{Access, Analysis, Polynomial, has_no_effect};
use gangway_middle::hint;
use indexmap::{IndexMap, IndexSet};

const WIDEST_BYTES: i64 = 16;
const WIDEST: u32 = 4;
const MOST_INSTRUCTIONS: usize = 1600;
/// The chunks that are worth loading at once.
const MOST_FRESH: usize = 16;
const MOST_KEPT: usize = 18;
/// In two dimensions, many short-lived threads do better than a sweep that saves fewer loads.
const LEAST_KEPT_IN_PLANE: usize = 8;
const MOST_REGISTERS: usize = 200;
/// With this many for its values, a thread needs about 128. Lighter ones gain more from being many.
const ROOMY_REGISTERS: std::ops::RangeInclusive<usize> = 64..=108;
/// In fewer than three dimensions, fewer loads of 8 bytes are served as well one by one.
const LEAST_DOUBLE_LOADS: usize = 12;

/// A filter with this many taps is bound by its loads from the cache, which more rows share.
const LEAST_FILTER_TAPS: usize = 36;
const MOST_FILTER_TERMS: usize = 2400;

/// Aligned bytes, at `offset` from `base` when the counters are those of a thread's first iteration.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Chunk {
    pub base: Value,
    pub offset: Polynomial,
    pub bytes: i64,
}

/// A load or a store whose neighbouring iterations have neighbouring elements.
#[derive(Debug, Clone)]
pub struct Stream {
    /// The chunk of the first iteration's element, and the element's place in it.
    pub first: Chunk,
    skew: i64,
    pub element: i64,
    /// Bytes from one iteration of the swept loop to the next.
    pitch: Polynomial,
    /// Nothing changes its memory, so a chunk serves every load of it.
    pub is_constant: bool,
}

/// Which of a thread's neighbours read a chunk, as bits. If none of those is a real iteration,
/// the chunk `spare` bytes on is safe to read.
#[derive(Debug, Clone, Copy)]
pub struct Readers {
    pub columns: u32,
    pub spare: i64,
}

#[derive(Debug, Clone)]
pub struct Wide {
    /// Along the closest loop first, then along the swept one.
    pub jam: Jam,
    pub width: u32,
    pub block: [u32; 2],
    /// The swept loop's position in the band, and a thread's steps along it.
    pub sweep: Option<(usize, u32)>,
    /// The iterations that are left out before the first, so that the stores are aligned.
    pub lead: i64,
    /// Whether a thread at an edge runs all its iterations, and drops those outside the loop.
    /// Otherwise the warp at the end runs its own one by one.
    pub is_masked: bool,
    pub streams: IndexMap<Value, Stream>,
    pub readers: IndexMap<Chunk, Readers>,
    /// Each chunk that the step before has loaded, with its name there.
    pub kept: Vec<(Chunk, Chunk)>,
    /// Whether a step starts with all its loads, in registers that two blocks have room for.
    pub loads_first: bool,
    /// Whether it has so many taps that a step cannot hold them all. It adds each to its sums as
    /// it arrives.
    pub is_large_filter: bool,
    /// Addresses, or with no base strides, that the host must find to be multiples of a size.
    pub multiples: IndexSet<(Option<Value>, Polynomial, i64)>,
}

impl Wide {
    /// The chunk that holds a lane's element, and the element's place in it.
    pub fn place(&self, stream: &Stream, lane: usize) -> (Chunk, i64) {
        let (row, column) =
            (lane as i64 / i64::from(self.width), lane as i64 % i64::from(self.width));
        let along = stream.skew + column * stream.element;
        let within = along % stream.first.bytes;
        let moved = &(&stream.pitch * &row.into()) + &(along - within).into();
        (Chunk { offset: &stream.first.offset + &moved, ..stream.first }, within)
    }

    pub fn rows(&self) -> u32 {
        self.jam.lanes() as u32 / self.width
    }

    /// The iterations of a loop that one thread runs.
    pub fn span(&self, position: usize) -> u32 {
        let steps = self.sweep.filter(|(swept, _)| *swept == position).map(|(_, steps)| steps);
        self.jam.factor(position) * steps.unwrap_or(1)
    }

    /// For the chunks that are read, and for the results.
    fn registers(&self) -> usize {
        let widest = self.streams.values().map(|stream| stream.element).max().unwrap_or(4).max(4);
        let bytes = self.readers.keys().map(|chunk| chunk.bytes).sum::<i64>();
        (bytes + widest * self.jam.lanes() as i64) as usize / 4
    }

    fn find_readers(&mut self) {
        let mut readers = IndexMap::new();
        for stream in self.streams.iter().filter(|(at, _)| at.is_load()).map(|(_, stream)| stream) {
            for lane in 0..self.jam.lanes() {
                let column = lane as u32 % self.width;
                let is_first =
                    stream.skew + i64::from(column) * stream.element < stream.first.bytes;
                let spare = if is_first { stream.first.bytes } else { -stream.first.bytes };
                let chunk = self.place(stream, lane).0;
                readers.entry(chunk).or_insert(Readers { columns: 0, spare }).columns |=
                    1 << column;
            }
        }
        self.readers = readers;
    }

    fn find_kept(&mut self) {
        let mut kept = IndexMap::new();
        for stream in self.streams.values().filter(|stream| stream.is_constant) {
            let step = &stream.pitch * &i64::from(self.rows()).into();
            for lane in 0..self.jam.lanes() {
                let chunk = self.place(stream, lane).0;
                let earlier = Chunk { offset: &chunk.offset + &step, ..chunk };
                let own = self.readers[&chunk].columns;
                if self.readers.get(&earlier).is_some_and(|theirs| own & !theirs.columns == 0) {
                    kept.insert(chunk, earlier);
                }
            }
        }
        self.kept = kept.into_iter().collect();
    }
}

/// Whether an instruction can run on any operands, if its result is then dropped.
pub(super) fn cannot_fail(at: Value) -> bool {
    let divisions = [Opcode::LLVMSDiv, Opcode::LLVMUDiv, Opcode::LLVMSRem, Opcode::LLVMURem];
    let may_fail = at.may_read()
        || at.may_write()
        || divisions.iter().any(|division| at.is(*division))
        || (at.is_call() && at.callee().is_none_or(|it| !it.is_declaration()));
    has_no_effect(at) || hint::is_hint(at) || at.can_speculate() || !may_fail
}

/// Whether an iteration outside the loop can run the band's body on any values, if it skips the
/// `streams`.
fn is_harmless(analysis: &Analysis, band: &Band, streams: &[Linear]) -> bool {
    let moving = following_index(analysis, band.loops[band.order[0]]);
    analysis.tree.instructions(band.loops[0]).into_iter().all(|at| {
        cannot_fail(at)
            || streams.iter().any(|stream| stream.access.instruction == at)
            || !(at.may_write() || moving.contains(&at))
    })
}

/// Whether two loads of one array differ only along the closest loop.
fn has_taps(streams: &[Linear]) -> bool {
    let loads = || streams.iter().filter(|it| !it.access.writes).map(|it| it.access);
    loads().any(|load| {
        let is_beside = |other: &Access| {
            let distance = (&other.offset - &load.offset).as_constant();
            other.base == load.base
                && distance.is_some_and(|bytes| (1..=WIDEST_BYTES).contains(&bytes))
        };
        loads().any(is_beside)
    })
}

/// `merges_sums` says whether neighbouring iterations' atomic sums are worth adding up first.
pub fn find(
    analysis: &Analysis,
    band: &Band,
    read_only: impl Fn(Value) -> bool,
    merges_sums: bool,
) -> Option<Wide> {
    let (root, closest) = (band.loops[0], band.order[0]);
    if band.has_loops(analysis) || band.loops.len() > 3 {
        return None;
    }
    let moving = following_index(analysis, band.loops[closest]);
    let always = band.always_run(analysis);
    let mut streams = Vec::new();
    for access in analysis.accesses_in(root).filter(|it| moving.contains(&it.instruction)) {
        // What follows the data is scattered whichever thread reaches for it.
        if !analysis.is_irregular(&access.offset, Some(root)) && !access.instruction.is_atomic() {
            always.contains(&access.instruction.block()).then_some(())?;
            streams.push(
                linear(analysis, band, access).filter(|_| band.can_compute(analysis, access))?,
            );
        }
    }
    let is_masked = is_harmless(analysis, band, &streams);
    let sized = streams.iter().filter(|stream| is_masked || stream.access.writes);
    let widest = sized.map(|stream| stream.element).max().unwrap_or(1);
    let width = ((WIDEST_BYTES / widest) as u32).min(WIDEST);
    let is_stencil = is_masked
        && has_taps(&streams)
        && (width == WIDEST || band.loops.len() == 3 || streams.len() >= LEAST_DOUBLE_LOADS);
    if !(is_stencil || (merges_sums && band.loops.len() == 1)) {
        return None;
    }
    let lead = if is_masked { lead(analysis, band, 8 * width) } else { 0 };
    let swept = band.order[1..].last().copied();

    let mut multiples = IndexSet::new();
    let mut found = IndexMap::new();
    for Linear { access, element, strides, constant, unknown } in &streams {
        let bytes = (element * i64::from(width)).min(WIDEST_BYTES);
        let skew = (constant - lead * element).rem_euclid(bytes);
        let is_uneven =
            |stride: &Polynomial| stride.as_constant().is_some_and(|it| it % bytes != 0);
        if skew % element != 0 || (access.writes && skew != 0) || strides.iter().any(is_uneven) {
            return None;
        }
        let unknown_strides = strides.iter().filter(|stride| stride.as_constant().is_none());
        multiples.extend(unknown_strides.map(|stride| (None, stride.clone(), bytes)));
        multiples.insert((Some(access.base), unknown.clone(), bytes));
        let first = Chunk { base: access.base, offset: &access.offset - &skew.into(), bytes };
        let pitch = swept.map(|position| strides[position].clone()).unwrap_or_default();
        let is_constant = read_only(access.base);
        found.insert(
            access.instruction,
            Stream { first, skew, element: *element, pitch, is_constant },
        );
    }

    let size = jam::size(analysis, band);
    let is_fixed = |access: &&Access| !access.writes && !moving.contains(&access.instruction);
    let fixed_bytes = analysis
        .accesses_in(root)
        .filter(is_fixed)
        .filter_map(|it| it.bytes.as_ref()?.as_constant());
    let fixed_registers = fixed_bytes.sum::<i64>() as usize / 4;
    let with_rows = |rows: u32| {
        let along = swept.filter(|_| rows > 1).map(|position| (position, rows));
        let jam = Jam::new(analysis, band, [(closest, width)].into_iter().chain(along).collect())?;
        let mut wide = Wide {
            jam,
            width,
            block: [[256, 1], [32, 4], [32, 8]][band.loops.len() - 1],
            sweep: None,
            lead,
            is_masked,
            streams: found.clone(),
            readers: IndexMap::new(),
            kept: Vec::new(),
            loads_first: false,
            is_large_filter: false,
            multiples: multiples.clone(),
        };
        wide.find_readers();
        if swept.is_some() {
            wide.find_kept();
        }
        let registers = wide.registers() + fixed_registers;
        wide.loads_first = band.loops.len() == 3 && ROOMY_REGISTERS.contains(&registers);
        let least = if band.loops.len() == 2 { LEAST_KEPT_IN_PLANE } else { 0 };
        if !(least..=MOST_KEPT).contains(&wide.kept.len()) {
            wide.kept.clear();
        }
        // A sweep starts by loading what its steps then keep. But the shorter it is, the closer in
        // memory all running blocks stay.
        let length = match wide.kept.len() {
            ..=2 => 4,
            _ if band.loops.len() == 3 => 8,
            _ if rows == 1 => 32,
            _ => 16,
        };
        wide.sweep =
            swept.map(|position| (position, if wide.kept.is_empty() { 1 } else { length / rows }));
        let is_small = rows == 1
            || (wide.readers.len() - wide.kept.len() <= MOST_FRESH && registers <= MOST_REGISTERS);
        wide.is_large_filter = !is_small
            && streams.len() >= LEAST_FILTER_TAPS
            && size <= 8 * streams.len()
            && streams.len() * wide.jam.lanes() <= MOST_FILTER_TERMS;
        if wide.is_large_filter {
            wide.kept.clear();
            wide.sweep = swept.map(|position| (position, 1));
        }
        (wide.is_large_filter || (is_small && size * wide.jam.lanes() <= MOST_INSTRUCTIONS))
            .then_some(wide)
    };
    // In three dimensions, a block's rows share their loads through the cache.
    let rows: &[u32] = if band.loops.len() == 2 { &[4, 2, 1] } else { &[1] };
    rows.iter().copied().find_map(with_rows)
}

//! The ways in which a band can lie on a GPU's threads, and which of them suit which launches.

use super::band::{Band, stride_cost};
use super::jam::{self, Jam};
use super::own_arrays::OwnArrays;
use super::panels::{PANEL_LANES, PANEL_THREADS, Panels};
use super::{Slide, Structs, TALLY_BYTES, Wide, linear};
use gangway_llvm::Value;
use gangway_middle::analysis::{Analysis, Node, has_no_effect};
use gangway_middle::hint::Hint;
use std::rc::Rc;

pub const WARP: u32 = 32;
const BLOCK: u32 = 256;
/// The side of a tile that a block transposes, and the rows of threads that do it.
pub const TILE: u32 = 32;
pub const TILE_ROWS: u32 = 8;
/// The threads in a column of a block whose columns are teams. It has a warp's width.
pub const COLUMN_THREADS: u32 = 8;
pub const STRUCTS_BLOCK: u32 = 128;
pub const WINDOWS_BLOCK: u32 = 64;
/// More than a thread can have.
const MOST_REGISTERS: u32 = 512;
const LARGE_TALLY_BYTES: u64 = 40 << 10;
/// About the threads that keep a large card busy.
pub const BUSY_THREADS: i64 = 32768;

/// How a band lies on a GPU's threads.
#[derive(Debug, Clone)]
pub enum Mapping {
    /// Each thread runs whole iterations.
    Flat(Jam),
    /// As `Flat`, in larger blocks with room for larger tallies.
    Tallying(Jam),
    /// `width` threads share an iteration, and split the schedule's inner bands.
    Teams { width: u32, jam: Jam },
    /// A block's columns are the teams, so that neighbouring threads have neighbouring iterations
    /// of the band and not of the inner ones.
    Columns,
    /// As `Flat`, but these loads go through a tile in shared memory.
    Transposing(Vec<Value>),
    /// As `Flat`, but a thread's iterations are neighbours and share aligned chunks of memory.
    Wide(Rc<Wide>),
    /// As `Flat`, but each warp moves these arrays through shared memory.
    Structs(Vec<Structs>),
    /// As `Flat`, but in these inner loops each warp moves its rows through shared memory.
    Windows(Rc<[Slide]>),
    /// As `Flat`, but each thread keeps these arrays in shared memory.
    OnChip(Rc<OwnArrays>),
    /// Each thread runs a square of iterations, whose inner loop takes its loads from shared memory.
    Panels(Rc<Panels>),
}

impl Mapping {
    fn teams(width: u32) -> Self {
        Self::Teams { width, jam: Jam::default() }
    }

    pub(super) fn wide(wide: Wide) -> (Suits, Self) {
        let each = wide.jam.lanes() as i64 * wide.sweep.map_or(1, |(_, steps)| i64::from(steps));
        let least_length = Some(i64::from(WARP * wide.width) * 3 / 4);
        let suits = Suits {
            least_rows: Some(BUSY_THREADS * each),
            least_length,
            least_tallied: Some(2 * TALLY_BYTES as i64),
            ..Suits::default()
        };
        (suits, Self::Wide(Rc::new(wide)))
    }

    pub(super) fn structs(arrays: Vec<Structs>) -> (Suits, Self) {
        (
            Suits { least_length: Some(STRUCTS_BLOCK.into()), ..Suits::default() },
            Self::Structs(arrays),
        )
    }

    /// `has_teams` says whether few rows could be split among threads instead.
    pub(super) fn windows(slides: Vec<Slide>, has_teams: bool) -> (Suits, Self) {
        let least_rows = has_teams.then_some(BUSY_THREADS / 16);
        let suits = Suits { least_length: Some(WARP.into()), least_rows, ..Suits::default() };
        (suits, Self::Windows(slides.into()))
    }

    /// The host also tests that they fit.
    pub(super) fn on_chip(own: OwnArrays) -> (Suits, Self) {
        (Suits { least_length: Some(WARP.into()), ..Suits::default() }, Self::OnChip(Rc::new(own)))
    }

    pub(super) fn panels(panels: Panels) -> (Suits, Self) {
        let side = Some(i64::from(PANEL_THREADS * PANEL_LANES) * 3 / 4);
        let suits = Suits {
            least_rows: Some(2 * BUSY_THREADS),
            least_length: side,
            least_breadth: side,
            ..Suits::default()
        };
        (suits, Self::Panels(Rc::new(panels)))
    }

    pub(super) fn with_larger_tallies(&self, band: &Band) -> Option<(Suits, Self)> {
        let (Self::Flat(jam), ..=4) = (self, band.parallel.carried.len()) else { return None };
        let suits = Suits {
            least_rows: Some(8 * BUSY_THREADS),
            least_length: Some(64),
            least_tallied: Some(TALLY_BYTES as i64 + 1),
            most_tallied: Some(2 * LARGE_TALLY_BYTES as i64),
            ..Suits::default()
        };
        Some((suits, Self::Tallying(jam.clone())))
    }

    /// The shared memory that it has for each of so many tallies.
    pub fn tally_bytes(&self, tallies: usize) -> u64 {
        match self {
            _ if tallies == 0 => 0,
            Self::Tallying(_) => LARGE_TALLY_BYTES / tallies as u64,
            Self::Wide(_) | Self::Columns | Self::Panels(_) => 0,
            _ => TALLY_BYTES,
        }
    }

    pub fn jam(&self) -> Jam {
        match self {
            Self::Flat(jam) | Self::Tallying(jam) | Self::Teams { jam, .. } => jam.clone(),
            Self::Wide(wide) => wide.jam.clone(),
            Self::Panels(panels) => panels.jam.clone(),
            Self::Columns
            | Self::Transposing(_)
            | Self::Structs(_)
            | Self::Windows(_)
            | Self::OnChip(_) => Jam::default(),
        }
    }

    /// The registers that a thread is to spend freely. Left alone, ptxas saves a few by making loads
    /// wait for each other.
    pub fn registers(&self, analysis: &Analysis, band: &Band) -> Option<u32> {
        let is_small = |most: usize| jam::size(analysis, band) < most;
        match self {
            Self::Wide(wide) if wide.loads_first || wide.is_large_filter => Some(128),
            Self::Panels(_) => Some(128),
            Self::Teams { width: ..WARP, .. } | Self::Windows(_) | Self::OnChip(_) => {
                Some(MOST_REGISTERS)
            }
            Self::Teams { .. } | Self::Columns if self.jam().lanes() <= 2 && is_small(60) => {
                Some(64)
            }
            Self::Flat(jam) if jam.lanes() > 1 && !jam.has_loops => {
                (band.loops.len() > 1 && band.reduces() && is_small(40)).then_some(64)
            }
            _ => None,
        }
    }

    /// The iterations along the closest loop that its first threads leave out; see [`linear::lead`].
    pub fn lead(&self, analysis: &Analysis, band: &Band) -> i64 {
        let closest = band.order[0];
        let is_long =
            analysis.tree.counted(band.loops[closest]).trip.as_int().is_none_or(|trip| trip >= 64);
        match self {
            Self::Flat(jam) if is_long && jam.factor(closest) == 1 => {
                linear::lead(analysis, band, WARP)
            }
            Self::Wide(wide) => wide.lead,
            _ => 0,
        }
    }

    /// Whether an access goes through shared memory, so that its strides do not matter.
    pub fn stages(&self, access: Value) -> bool {
        match self {
            Self::Transposing(loads) => loads.contains(&access),
            Self::Structs(arrays) => arrays.iter().any(|it| it.accesses.contains_key(&access)),
            Self::Windows(slides) => {
                slides.iter().flat_map(|it| &it.windows).any(|it| it.accesses.contains_key(&access))
            }
            Self::Panels(panels) => panels.all.iter().any(|it| it.load == access),
            _ => false,
        }
    }

    /// Whether threads share iterations.
    pub fn has_teams(&self) -> bool {
        matches!(self, Self::Teams { .. } | Self::Columns)
    }

    /// For teams that span a block: their threads, and the rows that a block has.
    pub fn block_teams(&self) -> Option<[u32; 2]> {
        match self {
            Self::Teams { width: BLOCK, .. } => Some([BLOCK, 1]),
            Self::Columns => Some([COLUMN_THREADS, WARP]),
            _ => None,
        }
    }

    /// The iterations of the loop at a position in the band that one thread or team runs at a time.
    pub fn span(&self, band: &Band, position: usize) -> u32 {
        match self {
            Self::Wide(wide) => wide.span(position),
            Self::Transposing(_) if position == band.order[1] => TILE / TILE_ROWS,
            _ => self.jam().factor(position),
        }
    }
}

/// The launches that a mapping suits. A row is one iteration of the band.
#[derive(Debug, Clone, Copy, Default)]
pub struct Suits {
    pub least_rows: Option<i64>,
    pub most_rows: Option<i64>,
    /// The rows for each inner iteration, with `least_inner` of those if the host cannot know them.
    pub most_rows_for_inner: Option<i64>,
    /// Of the largest array that has a tally, in bytes.
    pub least_tallied: Option<i64>,
    pub most_tallied: Option<i64>,
    /// Of the closest loop's iterations.
    pub least_length: Option<i64>,
    /// Of the next loop's.
    pub least_breadth: Option<i64>,
    /// Of the inner bands' iterations, if the host knows them.
    pub least_inner: Option<i64>,
    pub most_inner: Option<i64>,
    /// It does not suit if the host cannot know them.
    pub needs_inner: bool,
}

/// Whether every iteration of a band runs the same instructions, those of its inner bands aside.
pub fn is_straight(analysis: &Analysis, band: &Band, inner: &[Band]) -> bool {
    let found = &analysis.tree.loops[band.innermost()];
    found.nodes[1..].iter().all(|node| match *node {
        Node::Loop(index) => inner.iter().any(|band| band.loops[0] == index),
        Node::Block(block) => {
            let is_plain = |at: Value| !(at.may_write() && at.is_used()) || Hint::of(at).is_some();
            block.successors().len() == 1 && block.instructions().into_iter().all(is_plain)
        }
    })
}

/// Whether several blocks can each sum a slice of the one inner band, after which one goes on.
pub fn can_slice(analysis: &Analysis, band: &Band, inner: &[Band]) -> bool {
    let (tree, [only]) = (&analysis.tree, inner) else { return false };
    let all = tree.instructions(band.loops[0]);
    let last = all.iter().rposition(|at| tree.loops[only.loops[0]].defines(*at)).unwrap_or(0);
    let has_memory = analysis.scopes.values().flatten().any(|it| tree.encloses(band.loops[0], *it));
    only.reduces()
        && !band.reduces()
        && !has_memory
        && is_straight(analysis, band, inner)
        && all[..last].iter().all(|at| !at.may_write() || has_no_effect(*at))
}

pub fn mappings(
    analysis: &Analysis,
    band: &Band,
    inner: &[Band],
    team_cost: f64,
) -> Vec<(Suits, Mapping)> {
    let root = band.loops[0];
    let mut flat = vec![(Suits::default(), Mapping::Flat(jam::for_streaming(analysis, band)))];
    let tile = jam::for_reuse(analysis, band, 2, [4, 4]);
    if tile.lanes() > 1 {
        let suits =
            Suits { least_rows: Some(BUSY_THREADS * tile.lanes() as i64), ..Suits::default() };
        flat.insert(0, (suits, Mapping::Flat(tile)));
    }
    if inner.is_empty() {
        return flat;
    }
    let few_long_rows = Suits {
        most_rows: Some(BUSY_THREADS / 8),
        most_rows_for_inner: Some(4),
        least_inner: Some(BLOCK.into()),
        ..Suits::default()
    };
    let mut long_rows = vec![(few_long_rows, Mapping::teams(BLOCK))];
    let jam = jam::for_teams(analysis, band);
    if jam.lanes() > 1 {
        let least_rows = Some(BUSY_THREADS / i64::from(WARP) * jam.lanes() as i64);
        let suits =
            Suits { least_rows, least_inner: Some(1024), needs_inner: true, ..Suits::default() };
        long_rows.push((suits, Mapping::Teams { width: WARP, jam }));
    }
    let gain = |own: &Band| {
        let cost = |along: &Band| {
            stride_cost(analysis, along.loops[along.order[0]], |within| {
                analysis.tree.encloses(own.loops[0], within)
            })
        };
        cost(band) - cost(own)
    };
    let flat_cost = stride_cost(analysis, band.loops[band.order[0]], |within| {
        analysis.tree.encloses(root, within)
    });
    let prefers_teams = team_cost < flat_cost && inner.iter().map(gain).sum::<f64>() > 0.0;
    let is_gangs = analysis.tree.loops[root].hint.as_ref().is_some_and(|hint| hint.over_gangs);
    if !is_gangs && !prefers_teams {
        let few_rows = Suits {
            most_rows: Some(BUSY_THREADS / 2),
            least_inner: Some(WARP.into()),
            ..Suits::default()
        };
        let has_memory =
            analysis.scopes.values().flatten().any(|scope| analysis.tree.encloses(root, *scope));
        // Each value that a column reduces takes 4 KiB of shared memory.
        let reduced: usize = inner.iter().map(|band| 2 * band.parallel.carried.len()).sum();
        if has_memory || reduced > 8 || !is_straight(analysis, band, inner) {
            long_rows[0].0.most_rows = Some(BUSY_THREADS / i64::from(WARP));
            return [long_rows, vec![(few_rows, Mapping::teams(WARP))], flat].concat();
        }
        // Rows that each read their own column gain nothing from a team's lockstep.
        let streams = jam::streams(analysis, band);
        long_rows.truncate(if streams { 1 } else { 2 });
        // Teams in lockstep reuse more than a thread's own tile does.
        if long_rows.len() > 1 {
            flat.drain(..flat.len() - 1);
        }
        long_rows[0].0.most_rows = Some(BUSY_THREADS / i64::from(BLOCK));
        if streams && can_slice(analysis, band, inner) {
            long_rows.clear();
        }
        let columns =
            Suits { most_rows: Some(2 * BUSY_THREADS), least_inner: Some(64), ..Suits::default() };
        return [long_rows, vec![(columns, Mapping::Columns)], flat].concat();
    }
    if inner.iter().all(|row| band.has_sparse_rows(analysis, row.loops[0]) && !is_gangs) {
        let shortest = Suits { most_inner: Some(10), ..Suits::default() };
        let short_rows = vec![(shortest, Mapping::teams(2)), (Suits::default(), Mapping::teams(8))];
        return [long_rows, short_rows].concat();
    }
    let short_rows = Suits { most_inner: Some(48), ..Suits::default() };
    let narrow = Some((short_rows, Mapping::teams(4))).filter(|_| !is_gangs);
    long_rows.into_iter().chain(narrow).chain([(Suits::default(), Mapping::teams(WARP))]).collect()
}

//! The block and grid of a GPU launch, as a pure function of the kernel, the launch and the card.

use gangway_abi::{Kernel, Launch, Layout, kernel_flags};

const WARP: u32 = 32;
const DEFAULT_THREADS: u32 = 256;
const MOST_THREADS: u32 = 1024;
/// The width of a block over a nest of loops.
const NEST_WIDTH: u32 = 64;
/// Each block of a reduction has a fixed cost, so it strides at least this often. But blocks that
/// stride for long drift apart in memory, which slows their stores; so the card is filled many times.
const LEAST_STRIDES: u64 = 4;
const MOST_BLOCKS_A_MULTIPROCESSOR: u32 = 64;
const LARGEST_GRID: [u64; 3] = [i32::MAX as u64, 65535, 65535];

#[derive(Debug, Clone, Copy)]
pub struct Card {
    pub multiprocessors: u32,
    /// The most blocks that are worth launching.
    pub most_blocks: u64,
    pub memory: usize,
    /// The most that one launch may take for private data.
    pub private_memory: usize,
    /// The most that is kept for reuse after it is freed.
    pub cached_memory: usize,
}

/// How many blocks of a kernel one multiprocessor holds, for 32, 64, … 1024 threads. Zero where
/// such a block does not fit.
#[derive(Debug, Clone, Copy)]
pub struct Occupancy(pub [u32; 6]);

impl Occupancy {
    pub fn from_fn(blocks: impl Fn(u32) -> u32) -> Self {
        Self(std::array::from_fn(|index| blocks(WARP << index)))
    }

    fn blocks(&self, threads: u32) -> u32 {
        self.0[(threads.clamp(WARP, MOST_THREADS) / WARP).ilog2() as usize]
    }

    fn most_threads(&self) -> u32 {
        WARP << self.0.iter().rposition(|&blocks| blocks > 0).unwrap_or(0)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Geometry {
    pub grid: [u32; 3],
    pub block: [u32; 2],
}

impl Geometry {
    pub fn blocks(&self) -> u64 {
        self.grid.iter().map(|&size| u64::from(size)).product()
    }

    pub fn private_bytes(&self, launch: &Launch) -> usize {
        private_bytes_of_block(self.block, launch).saturating_mul(self.blocks()) as usize
    }
}

fn private_bytes_of_block([x, y]: [u32; 2], launch: &Launch) -> u64 {
    let copies = launch.private_bytes.into_iter().zip([1, y, x * y]);
    copies.fold(0, |sum, (bytes, count)| sum.saturating_add(bytes.saturating_mul(count.into())))
}

pub fn choose(kernel: &Kernel, launch: &Launch, card: &Card, occupancy: &Occupancy) -> Geometry {
    let layouts = [Layout::Flat, Layout::Rows, Layout::Blocks];
    let Some(layout) = layouts.into_iter().find(|&layout| layout as u32 == kernel.layout) else {
        return Geometry { grid: [1; 3], block: [1; 2] };
    };
    let block = if kernel.flags & kernel_flags::FIXED_BLOCK != 0 {
        kernel.block.map(|size| size.max(1))
    } else {
        let allowed = if kernel.most_threads == 0 { MOST_THREADS } else { kernel.most_threads };
        let most = 1 << allowed.clamp(WARP, occupancy.most_threads()).ilog2();
        legal_block(with_clauses(flat_block(kernel, launch), launch), most)
    };
    let per_multiprocessor = occupancy.blocks(block[0] * block[1]).max(1);
    let resident = u64::from(card.multiprocessors) * u64::from(per_multiprocessor);

    let mut most = card.most_blocks;
    let private = private_bytes_of_block(block, launch);
    if launch.num_gangs > 0 {
        most = most.min(launch.num_gangs as u64);
    }
    let needed = needed_blocks(layout, kernel, launch, block, resident);
    if kernel.flags & kernel_flags::FEW_GANGS != 0 || private > 0 {
        most = most.min(resident);
    } else if kernel.partial_bytes > 0 && kernel.flags & kernel_flags::SLICED == 0 {
        let all = needed.into_iter().fold(1, u64::saturating_mul);
        let waves = (all / (LEAST_STRIDES * resident))
            .min((MOST_BLOCKS_A_MULTIPROCESSOR / per_multiprocessor).into());
        most = most.min(resident * waves.max(1));
    }
    if let Some(affordable) = (card.private_memory as u64).checked_div(private) {
        most = most.min(affordable.max(1));
    }
    Geometry { grid: fit(needed, most), block }
}

/// The power of two that covers `count`, up to `most`; `most` if the count is unknown.
fn covering(count: u64, most: u32) -> u32 {
    if count == 0 { most } else { (count.min(most.into()) as u32).next_power_of_two() }
}

fn threads_along(axis: usize, kernel: &Kernel, launch: &Launch) -> u64 {
    launch.extents[axis].div_ceil(kernel.per_thread[axis].max(1).into())
}

fn flat_block(kernel: &Kernel, launch: &Launch) -> [u32; 2] {
    let [width, height] = [0, 1].map(|axis| threads_along(axis, kernel, launch));
    let y = covering(height, DEFAULT_THREADS / covering(width, NEST_WIDTH));
    [covering(width, DEFAULT_THREADS / y), y]
}

/// The block of a flat kernel, with the threads that the user's clauses ask for.
fn with_clauses([x, y]: [u32; 2], launch: &Launch) -> [u32; 2] {
    let clause = |value: i64| (value > 0).then(|| covering(value as u64, MOST_THREADS));
    let Some(length) = clause(launch.vector_length) else { return [x, y] };
    let threads = length * clause(launch.num_workers).unwrap_or(1);
    let y = y.min((threads / x.min(WARP)).max(1));
    [threads / y, y]
}

/// Whole warps, and at most `most` threads.
fn legal_block([x, y]: [u32; 2], most: u32) -> [u32; 2] {
    let x = x.min(most);
    let y = y.min(most / x);
    [x.max(WARP / y), y]
}

/// The grid in which no thread strides. Where an extent is unknown, enough to fill the card.
fn needed_blocks(
    layout: Layout,
    kernel: &Kernel,
    launch: &Launch,
    [x, y]: [u32; 2],
    resident: u64,
) -> [u64; 3] {
    let needed = match layout {
        Layout::Flat => {
            let block = [x, y, 1];
            [0, 1, 2].map(|axis| threads_along(axis, kernel, launch).div_ceil(block[axis].into()))
        }
        Layout::Rows => [launch.extents[0].div_ceil(y.into()), 1, 1],
        Layout::Blocks | Layout::Single => [launch.extents[0], 1, 1],
    };
    let known = needed.iter().fold(1u64, |product, &size| product.saturating_mul(size.max(1)));
    let share = resident.div_ceil(known) as f64;
    let unknown_axes = needed.iter().filter(|&&size| size == 0).count();
    needed.map(|size| match (size, unknown_axes) {
        (0, 1) => share as u64,
        (0, 2) => share.sqrt().ceil() as u64,
        (0, _) => share.cbrt().ceil() as u64,
        _ => size,
    })
}

/// Shrinks a grid to `most` blocks. The x axis, along which addresses run, is served first.
fn fit(needed: [u64; 3], most: u64) -> [u32; 3] {
    let mut room = most;
    std::array::from_fn(|axis| {
        let later_axes: u64 = needed[axis + 1..].iter().map(|&size| size.min(2)).product();
        let size = needed[axis].min(LARGEST_GRID[axis]).min(room / later_axes).max(1);
        room /= size;
        size as u32
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::{kernel, launch};

    const H100: Card = Card {
        multiprocessors: 132,
        most_blocks: u64::MAX,
        memory: 80 << 30,
        private_memory: 1 << 30,
        cached_memory: 0,
    };

    fn shape(kernel: &Kernel, launch: &Launch) -> ([u32; 3], [u32; 2]) {
        let occupancy = Occupancy::from_fn(|threads| (2048 / threads).min(32));
        let Geometry { grid, block } = choose(kernel, launch, &H100, &occupancy);
        (grid, block)
    }

    #[test]
    fn flat_loops_get_a_thread_for_each_iteration() {
        let flat = kernel(Layout::Flat);
        assert_eq!(shape(&flat, &launch([1000, 1, 1])), ([4, 1, 1], [256, 1]));
        assert_eq!(shape(&flat, &launch([512, 512, 9])), ([8, 128, 9], [64, 4]));
        assert_eq!(shape(&flat, &launch([3, 6400, 1])), ([1, 100, 1], [4, 64]));
        assert_eq!(shape(&flat, &launch([64, 1 << 30, 1 << 20])), ([1, 65535, 65535], [64, 4]));
        let unrolled = Kernel { per_thread: [4, 1, 1], ..flat };
        assert_eq!(shape(&unrolled, &launch([4096, 1, 1])), ([4, 1, 1], [256, 1]));
    }

    #[test]
    fn reductions_fill_the_card_a_whole_number_of_times() {
        let reduction = Kernel { partial_bytes: 8, ..kernel(Layout::Flat) };
        let blocks = |count| shape(&reduction, &launch([count, 1, 1])).0[0];
        assert_eq!([300, 1 << 20, 1 << 22, 1 << 27].map(blocks), [2, 1056, 3 * 1056, 8 * 1056]);
    }

    #[test]
    fn tallies_and_unknown_extents_fill_the_card_once() {
        let tallies = Kernel { flags: kernel_flags::FEW_GANGS, ..kernel(Layout::Flat) };
        assert_eq!(shape(&tallies, &launch([1 << 27, 1, 1])).0, [132 * 8, 1, 1]);
        assert_eq!(shape(&tallies, &launch([300, 1, 1])).0, [2, 1, 1]);
        assert_eq!(shape(&kernel(Layout::Flat), &launch([0, 1, 1])).0, [132 * 8, 1, 1]);
    }

    #[test]
    fn teams_get_their_own_block() {
        let rows =
            Kernel { flags: kernel_flags::FIXED_BLOCK, block: [8, 16], ..kernel(Layout::Rows) };
        assert_eq!(shape(&rows, &launch([64000, 1, 1])), ([4000, 1, 1], [8, 16]));
    }

    #[test]
    fn private_memory_shrinks_the_grid() {
        let hungry = Launch { private_bytes: [0, 0, 1 << 20], ..launch([1 << 20, 1, 1]) };
        assert_eq!(shape(&kernel(Layout::Flat), &hungry), ([4, 1, 1], [256, 1]));
    }

    #[test]
    fn any_clauses_give_a_legal_block() {
        let values = [-1, 0, 1, 3, 32, 100, 5000, i64::MAX];
        let pairs = || values.into_iter().flat_map(|first| values.map(|second| (first, second)));
        for ((num_workers, vector_length), (width, height)) in
            pairs().flat_map(|clauses| pairs().map(move |extents| (clauses, extents)))
        {
            let launch = Launch {
                num_gangs: vector_length,
                num_workers,
                vector_length,
                ..launch([width as u64, height as u64, 1])
            };
            let (grid, [x, y]) =
                shape(&Kernel { most_threads: 600, ..kernel(Layout::Flat) }, &launch);
            assert!(x.is_power_of_two() && y.is_power_of_two(), "{launch:?}");
            assert!((32..=512).contains(&(x * y)) && !grid.contains(&0), "{launch:?}");
            assert!(height != 1 || (y, grid[1]) == (1, 1), "{launch:?}");
        }
    }
}

//! Kernels for a GPU's threads. They stride over their loops, so any grid gives the right answer.

mod approximate;
mod batches;
pub mod flat;
pub mod legality;
mod libm;
mod narrow;
pub mod nvptx;
mod on_chip;
mod panels;
mod prefetch;
mod primitives;
mod reduce;
mod slices;
mod split;
mod structs;
mod sums;
mod team;
mod wide;
mod windows;

pub use primitives::Target;

use crate::emit::private::{self, Private};
use crate::emit::product::FromProduct;
use crate::emit::tile::Tiler;
use crate::emit::{self, Copier, Kernel, Tallies};
use crate::schedule::panels::PANEL_THREADS;
use crate::schedule::{
    BUSY_THREADS, COLUMN_THREADS, Mapping, STRUCTS_BLOCK, Schedule, TILE, TILE_ROWS, WARP,
    WINDOWS_BLOCK,
};
use crate::segment::Segment;
use gangway_llvm::{Builder, Function, Module, Type, Value};
use gangway_middle::analysis::Analysis;
use primitives::{Gpu, Id};

/// A block's variables may take this much shared memory; every card has 48 KiB.
const MOST_SHARED_BYTES: u64 = 32 << 10;
const MOST_THREADS: u32 = 1024;
/// Those of one multiprocessor.
const ALL_REGISTERS: u32 = 65536;

pub struct GpuKernel {
    pub function: Function,
    pub shared_bytes: u64,
    pub cooperates: bool,
}

/// The block of a kernel whose teams have `width` threads.
pub fn team_block(width: u32) -> [u32; 2] {
    [width, if width > WARP { 1 } else { 128 / width }]
}

/// The block that a mapping needs, if it needs one.
pub fn block_of(plan: Option<(&Schedule, &Mapping)>) -> Option<[u32; 2]> {
    let is_line = plan.is_some_and(|(schedule, _)| schedule.band.loops.len() == 1);
    match plan.map(|(_, mapping)| mapping) {
        Some(Mapping::Tallying(_)) => Some(if is_line { [512, 1] } else { [64, 8] }),
        Some(Mapping::Teams { width, .. }) => Some(team_block(*width)),
        Some(Mapping::Transposing(_)) => Some([TILE, TILE_ROWS]),
        Some(Mapping::Columns) => Some([WARP, COLUMN_THREADS]),
        Some(Mapping::Panels(_)) => Some([PANEL_THREADS; 2]),
        Some(Mapping::Structs(_)) => Some([STRUCTS_BLOCK, 1]),
        Some(Mapping::OnChip(_)) => Some([WARP, 1]),
        Some(Mapping::Windows(_)) => Some([WINDOWS_BLOCK, 1]),
        Some(Mapping::Wide(wide)) => Some(wide.block),
        Some(Mapping::Flat(_)) => None,
        None => Some([1, 1]),
    }
}

/// A kernel's private memory. What a block's shared memory cannot hold, the runtime provides.
pub fn privates(
    analysis: &Analysis,
    segment: &Segment,
    plan: Option<(&Schedule, &Mapping)>,
) -> Vec<Private> {
    let rows = match plan {
        Some((_, Mapping::Teams { width, .. })) => Some(u64::from(team_block(*width)[1])),
        _ => None,
    };
    let mut all =
        private::privates(analysis, segment, plan.map(|(schedule, _)| schedule), rows.is_some());
    if let Some((_, Mapping::OnChip(own))) = plan {
        all.retain(|private| !own.arrays.contains_key(&private.value));
    }
    let tallies = segment.tallies().len();
    let mut shared = plan.map_or(0, |(_, mapping)| tallies as u64 * mapping.tally_bytes(tallies));
    for private in all.iter_mut().filter(|private| private.is_teams) {
        let bytes = private
            .fixed_bytes
            .map_or(u64::MAX, |bytes| bytes.next_multiple_of(16) * rows.unwrap_or(1));
        if bytes <= MOST_SHARED_BYTES - shared {
            shared += bytes;
        } else {
            private.fixed_bytes = None;
        }
    }
    all
}

/// Tells ptxas the block's size, and the registers for each thread as the blocks that must fit.
fn set_bounds(function: Function, block: Option<[u32; 2]>, registers: Option<u32>) {
    let Some(threads) = block.map(|[x, y]| x * y).or(registers.and(Some(MOST_THREADS))) else {
        return;
    };
    function.set_property("nvvm.maxntid", &threads.to_string());
    if let Some(registers) = registers {
        function.set_property(
            "nvvm.minctasm",
            &(ALL_REGISTERS / (threads * registers)).max(1).to_string(),
        );
    }
}

/// With no `plan`, one thread runs the segment.
pub fn kernel(
    module: &Module,
    name: &str,
    target: Target,
    analysis: &Analysis,
    segment: &Segment,
    plan: Option<(&Schedule, &Mapping)>,
    lines: bool,
) -> GpuKernel {
    let is_emulated = target == Target::Emulator;
    // Threads that work together read each other's stores, which `noalias` would let LLVM hide.
    let is_kept = |base: &Value| {
        !plan.is_some_and(|(_, mapping)| {
            mapping.has_teams() || matches!(mapping, Mapping::Windows(_))
        }) || !analysis.accesses.all.iter().any(|it| it.base == *base && it.writes)
    };
    let unaliased: Vec<_> = plan
        .iter()
        .flat_map(|(schedule, _)| schedule.unaliased.iter().copied())
        .filter(is_kept)
        .collect();
    let more = if is_emulated { vec![Type::pointer()] } else { vec![] };
    let kernel = Kernel::new(
        module,
        &if is_emulated { format!("{name}.emulated") } else { name.into() },
        analysis,
        segment,
        &unaliased,
        &more,
    );
    let b = Builder::at_end(module, kernel.function.entry());
    let block = block_of(plan);
    let gpu = Gpu::new(&b, is_emulated.then(|| kernel.more(0)), block);
    let copier = Copier::new(&b, analysis);
    kernel.prologue(&copier);
    place_privates(&gpu, &kernel, &copier, privates(analysis, segment, plan));
    match plan {
        Some((schedule, mapping)) => parallel(&gpu, &kernel, &copier, schedule, mapping),
        None => kernel.sequential(&copier),
    }
    kernel.settle_lines(lines);
    let mut function = kernel.function;
    function.add_attributes(&["convergent"]);
    if is_emulated {
        legality::trap_instead_of_exiting(module, function);
        function = emit::array_entry(module, function, kernel.slots);
    } else {
        let registers =
            plan.and_then(|(schedule, mapping)| mapping.registers(analysis, &schedule.band));
        set_bounds(function, block, registers);
    }
    legality::answer_on_device(module, kernel.function, target);
    GpuKernel { function, shared_bytes: gpu.shared_bytes.get(), cooperates: gpu.cooperates.get() }
}

/// Rows' memory comes first in what the runtime provides, then threads'.
fn place_privates(gpu: &Gpu, kernel: &Kernel, copier: &Copier, all: Vec<Private>) {
    let b = gpu.b;
    let [row_bytes, thread_bytes] =
        [true, false].map(|is_teams| private::provided_bytes(copier, &all, is_teams));
    let (teams, threads): (Vec<_>, Vec<_>) = all.into_iter().partition(|private| private.is_teams);
    let ([thread, per_block], [block, blocks]) = (gpu.thread_in_block(), gpu.block_in_grid());
    let (row, rows) = (gpu.id(Id::Thread, 1), gpu.id(Id::BlockSize, 1));
    let of_row =
        b.offset(kernel.private_memory(), b.mul(b.add(b.mul(block, rows), row), row_bytes));
    private::place(copier, &teams, of_row, |bytes| {
        let each = Type::bytes(bytes.next_multiple_of(16));
        b.element(each, gpu.shared(each.size() * rows.as_int().unwrap_or(1) as u64), row)
    });
    let before = b.add(
        b.mul(b.mul(blocks, rows), row_bytes),
        b.mul(b.add(b.mul(block, per_block), thread), thread_bytes),
    );
    private::place(copier, &threads, b.offset(kernel.private_memory(), before), |bytes| {
        private::on_stack(b, bytes)
    });
}

fn parallel(gpu: &Gpu, kernel: &Kernel, copier: &Copier, schedule: &Schedule, mapping: &Mapping) {
    let (b, band) = (gpu.b, &schedule.band);
    let accumulators = emit::Accumulators::new(copier, band);
    private::start_arrays(kernel, copier, schedule);
    let room = mapping.tally_bytes(schedule.tallies.len());
    let place = |(tally, bytes)| {
        (tally, gpu.shared_in_own_space(room), b.min(bytes, Value::i64(room as i64)))
    };
    let sums = schedule.tallies.iter().zip(kernel.tally_bytes()).filter(|_| room > 0).map(place);
    let tallies = Tallies { sums: sums.collect(), is_shared: true };
    let meet = || {
        if room > 0 {
            gpu.barrier()
        }
    };
    tallies.clear(b, gpu.thread_in_block());
    meet();
    let merging = sums::Merging {
        gpu,
        groups: &schedule.colliding,
        tallies: &tallies,
        has_neighbours: false,
    };
    let rules = FromProduct { schedule, sums: kernel.private_memory(), rules: &merging };
    let rules: &dyn emit::Rules = match mapping {
        Mapping::OnChip(own) => &on_chip::OnChip::new(gpu, copier, own, &rules),
        _ => &rules,
    };
    let threads = b.mul(gpu.thread_in_block()[1], gpu.block_in_grid()[1]);
    let is_on_chip = Value::bool(matches!(mapping, Mapping::OnChip(_)));
    let has_few_threads = b.or(is_on_chip, b.at_most(threads, Value::i64(BUSY_THREADS)));
    let rules = batches::InBatches { batches: &schedule.batches, has_few_threads, rules };
    let (tiler, none) = (Tiler { copier, band, rules: &rules }, accumulators.identity());
    let unmerged = Tiler { rules: &tallies, ..tiler };
    let state = match mapping {
        Mapping::Flat(_) | Mapping::Tallying(_) | Mapping::OnChip(_) => {
            flat::run(gpu, &tiler, mapping, &none)
        }
        Mapping::Transposing(staged) => flat::run_transposing(gpu, &tiler, staged, &none),
        Mapping::Wide(wide) => {
            let rules = sums::Merging { has_neighbours: true, ..merging };
            wide::run(gpu, &Tiler { rules: &rules, ..tiler }, &unmerged, wide, &none)
        }
        Mapping::Structs(arrays) => structs::run(gpu, &tiler, arrays, &none),
        Mapping::Windows(slides) => windows::run(gpu, &tiler, slides, &none),
        Mapping::Panels(all) => panels::run(gpu, &unmerged, all, &none),
        Mapping::Teams { .. } | Mapping::Columns => {
            team::run(gpu, &unmerged, schedule, mapping, kernel.scratch())
        }
    };
    meet();
    tallies.merge(copier, gpu.thread_in_block());
    private::merge_arrays(copier, schedule);
    if !state.is_empty() {
        reduce::across_grid(gpu, kernel, copier, &accumulators, &state);
    }
    b.finish();
}

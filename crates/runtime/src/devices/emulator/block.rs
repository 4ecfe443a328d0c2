//! Runs a grid's blocks over the cores.
#![allow(unsafe_code)]

use super::{POISON, fault, threads};
use crate::check::{self, Step};
use crate::devices::cpu::running::{self, Region};
use crate::devices::cpu::{self, escape, team};
use crate::devices::cuda::{Error, Launch};
use crate::devices::geometry::Geometry;
use crate::devices::{Call, DeviceId};
use crate::host::{self, Buffer};
use crate::modules;
use gangway_abi::cuda::{BlockEntry, Ids};
use gangway_abi::{DeviceKind, EmulatorEntry, Kernel, ThreadIds, kernel_flags};
use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicI32, AtomicU64, Ordering};

/// Each stack takes two of the process's 65530 memory mappings.
const MOST_STACKS: usize = 16384;
/// A larger launch of a kernel that cannot tell warps apart runs as it does on `multicore`.
const MOST_EMULATED_THREADS: u64 = 1 << 16;
/// On `multicore` a core takes about this many runs of neighbouring blocks.
const TURNS_PER_CORE: u64 = 32;

/// A launch that owns its arguments.
pub struct Grid {
    region: Region,
    entry: EmulatorEntry,
    /// What runs a whole block, if that is to be used, and the storage that it needs.
    block_entry: Option<(BlockEntry, usize)>,
    arguments: Buffer,
    grid: [u32; 3],
    block: [u32; 3],
    /// The kernel's own, and with the launch's.
    static_shared_bytes: usize,
    shared_bytes: usize,
    cooperates: bool,
    device: u32,
    /// Where a CUDA kernel leaves the code of a fault. Once that is set, no more blocks run.
    fault: Option<Arc<AtomicI32>>,
}

thread_local! {
    /// Shared memory and then a block's storage, kept from one launch to the next.
    static WORKSPACE: Cell<Option<Buffer>> = const { Cell::new(None) };
}

fn buffer(bytes: usize, region: Region) -> Buffer {
    Buffer::new(bytes).unwrap_or_else(|| fail!(region.place(), "out of memory on the host"))
}

impl Grid {
    fn of(kernel: &'static Kernel, kind: DeviceKind, argument_bytes: usize) -> Option<Self> {
        let region = Region::new(kernel, kind);
        let static_shared_bytes = (kernel.shared_bytes as usize).next_multiple_of(16);
        Some(Self {
            region,
            entry: kernel.emulator?,
            block_entry: None,
            arguments: buffer(argument_bytes, region),
            grid: [1; 3],
            block: [1; 3],
            static_shared_bytes,
            shared_bytes: static_shared_bytes,
            cooperates: kernel.flags & kernel_flags::COOPERATES != 0,
            device: 0,
            fault: None,
        })
    }

    pub fn new(call: &Call, Geometry { grid, block: [x, y] }: Geometry) -> Option<Self> {
        let bytes = size_of_val(call.arguments);
        let plain = Self::of(call.kernel, DeviceKind::Emulator, bytes)?;
        host::copy(plain.arguments.start(), call.arguments.as_ptr() as usize, bytes);
        Some(Self { grid, block: [x, y, 1], ..plain })
    }

    pub fn of_cuda(launch: &Launch, id: DeviceId, fault: &Arc<AtomicI32>) -> Option<Self> {
        let Launch { function, grid, block, .. } = *launch;
        let parameters = modules::parameters_of(function);
        let bytes = parameters.last().map_or(0, |last| last.offset + last.bytes);
        let plain = Self::of(modules::kernel_of(function), id.kind, bytes as usize)?;
        for (parameter, &argument) in parameters.iter().zip(launch.arguments) {
            let packed = plain.arguments.start() + parameter.offset as usize;
            host::copy(packed, argument, parameter.bytes as usize);
            // The kernel then faults where it would on a card, and only there.
            if parameter.is_only_followed != 0
                && let pointer @ host::FIRST_PAGE.. = host::read_pointer(argument)
                && (launch.is_out_of_reach)(pointer)
            {
                host::write(packed, (pointer | fault::OUT_OF_REACH) as u64, host::POINTER_BYTES);
            }
        }
        let threads =
            grid.iter().chain(&block).fold(1u64, |all, size| all.saturating_mul((*size).into()));
        let needs_no_warps = !id.kind.has_own_memory()
            || (function.has_warp_functions == 0 && threads > MOST_EMULATED_THREADS);
        let block_entry = function.block.filter(|_| needs_no_warps && cpu::level() > 0);
        Some(Self {
            block_entry: block_entry.map(|entry| (entry, function.storage_bytes as usize)),
            grid,
            block,
            shared_bytes: plain.shared_bytes + launch.dynamic_shared_bytes,
            device: id.number as u32,
            fault: Some(fault.clone()),
            ..plain
        })
    }

    fn threads(&self) -> usize {
        self.block.iter().product::<u32>() as usize
    }

    fn has_faulted(&self) -> bool {
        self.fault.as_ref().is_some_and(|fault| fault.load(Ordering::Relaxed) != 0)
    }

    pub fn run(&self) {
        let blocks: u64 = self.grid.iter().map(|&size| u64::from(size)).product();
        let cores = match self.region.kind {
            DeviceKind::Host => 1,
            _ if check::is_running() => 1,
            _ if self.block_entry.is_some() || !self.cooperates => team::cores(),
            _ => team::cores().min(MOST_STACKS / self.threads()),
        };
        let is_strict = self.region.kind == DeviceKind::Emulator;
        let turn = if is_strict { 1 } else { blocks.div_ceil(cores as u64 * TURNS_PER_CORE) };
        let storage = self.shared_bytes.next_multiple_of(64);
        let bytes = storage + self.block_entry.map_or(0, |(_, bytes)| bytes);
        let next_block = AtomicU64::new(0);
        team::run(cores.min(blocks as usize), &|_| {
            let _running = running::enter(self.region);
            let kept = WORKSPACE.try_with(Cell::take).ok().flatten();
            let workspace =
                kept.filter(|it| it.bytes() >= bytes).unwrap_or_else(|| buffer(bytes, self.region));
            let shared = workspace.start();
            self.guarded(&mut || {
                while let first = next_block.fetch_add(turn, Ordering::Relaxed)
                    && first < blocks
                    && !self.has_faulted()
                {
                    for block in first..blocks.min(first + turn) {
                        host::fill(shared, POISON, if is_strict { self.shared_bytes } else { 0 });
                        self.run_block(block, shared as *mut u8, (shared + storage) as *mut u8);
                    }
                }
            });
            // A thread that is exiting keeps nothing.
            let _ = WORKSPACE.try_with(|kept| kept.set(Some(workspace)));
        });
    }

    fn guarded(&self, work: &mut dyn FnMut()) {
        let Some(slot) = &self.fault else { return work() };
        let Some(code) = escape::guard(work) else { return };
        threads::abandon();
        if slot.compare_exchange(0, code, Ordering::Relaxed, Ordering::Relaxed).is_ok() {
            fault::explain(Error(code));
        }
    }

    fn run_block(&self, index: u64, shared: *mut u8, storage: *mut u8) {
        let Self { entry, grid, block: block_size @ [width, height, _], device, .. } = *self;
        let (row, x) = (index / u64::from(grid[0]), (index % u64::from(grid[0])) as u32);
        let block = [x, row as u32 % grid[1], row as u32 / grid[1]];
        let (thread, dynamic_shared) = ([0; 3], shared.wrapping_add(self.static_shared_bytes));
        let place = ThreadIds { thread, block, block_size, grid_size: grid, shared };
        let ids = Ids { place, dynamic_shared, device };
        let arguments = self.arguments.start() as *const u64;
        if let Some((entry, _)) = self.block_entry {
            // SAFETY: the compiler made this entry for these arguments and this much storage.
            return unsafe { entry(arguments, &ids, storage) };
        }
        check::step(Step::Block(self.threads()));
        let threads = (0..self.threads() as u32).map(|number| {
            let thread = [number % width, number / width % height, number / width / height];
            let ids = Ids { place: ThreadIds { thread, ..place }, ..ids };
            move || {
                threads::adopt(&ids);
                // SAFETY: the compiler made this entry for these arguments, which outlive the block.
                unsafe { entry(arguments, (&raw const ids).cast()) }
            }
        });
        if self.cooperates {
            threads::run_together(threads, self.threads());
        } else {
            for thread in threads {
                check::step(Step::Thread);
                thread();
            }
        }
    }
}

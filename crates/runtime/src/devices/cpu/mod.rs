//! `multicore` and `host`: kernels run at once, in the program's memory, whatever their queue.
#![allow(unsafe_code)]

pub mod escape;
pub mod product;
pub mod running;
mod shares;
pub mod team;

use super::{Call, DeviceId};
use crate::error::{Bytes, Place};
use crate::events::{self, Activity, Event};
use crate::host::{self, Buffer};
use crate::queue::Queue;
use gangway_abi::{CpuEntry, DeviceKind, Kernel, Layout, PRIVATE_SLOT, SCRATCH_SLOT, kernel_flags};
use shares::{GANGS_PER_THREAD, Shares};
use std::fmt::Display;
use std::sync::LazyLock;

/// About as many instructions as waking a thread and moving its data costs.
const WORK_PER_THREAD: u64 = 16_000;
/// Buffers up to this size outlive their construct.
const LARGEST_KEPT_BUFFER: usize = 4 << 20;

/// A construct's own memory on the CPU. The next construct uses the same buffers.
#[derive(Default)]
pub struct Buffers {
    buffers: Vec<Option<Buffer>>,
    used: usize,
    /// The latest matrix product. It is kept, since fresh pages would cost as much as a thin one.
    product: Option<Buffer>,
}

impl Buffers {
    pub fn take(&mut self, bytes: usize, what: impl Display, place: Place) -> usize {
        if self.used == self.buffers.len() {
            self.buffers.push(None);
        }
        let slot = &mut self.buffers[self.used];
        self.used += 1;
        let buffer = slot.take().filter(|buffer| buffer.bytes() >= bytes);
        let Some(buffer) = buffer.or_else(|| Buffer::new(bytes)) else {
            fail!(place, "out of memory on the host: {what} needs {}", Bytes(bytes));
        };
        slot.insert(buffer).start()
    }

    fn take_for_product(&mut self, bytes: usize, place: Place) -> usize {
        let kept = self.product.take().filter(|buffer| buffer.bytes() >= bytes);
        let Some(buffer) = kept.or_else(|| Buffer::new(bytes)) else {
            fail!(place, "out of memory on the host: a matrix product needs {}", Bytes(bytes));
        };
        self.product.insert(buffer).start()
    }

    pub fn clear(&mut self) {
        self.used = 0;
        self.product.take_if(|buffer| buffer.bytes() > 16 * LARGEST_KEPT_BUFFER);
        for slot in &mut self.buffers {
            slot.take_if(|buffer| buffer.bytes() > LARGEST_KEPT_BUFFER);
        }
    }
}

fn default_gangs(kind: DeviceKind) -> usize {
    if kind == DeviceKind::Multicore { team::cores() } else { 1 }
}

/// Returns the address of the result.
pub fn multiply(
    kind: DeviceKind,
    buffers: &mut Buffers,
    product: &gangway_abi::Product,
    bytes: usize,
    place: Place,
) -> usize {
    let result = match product.result {
        0 => buffers.take_for_product(bytes, place),
        given => given as usize,
    };
    let activity = Activity::Multiply(product);
    events::observe(
        || Event { place, device: DeviceId { kind, number: 0 }, queue: Queue::SYNC, activity },
        || product::multiply(product, result, default_gangs(kind)),
        || (),
    );
    result
}

pub fn launch(kind: DeviceKind, buffers: &mut Buffers, call: Call) {
    let (kernel, place) = (call.kernel, call.place());
    let (gangs, threads) = gangs_and_threads(&call, default_gangs(kind));
    let used = buffers.used;
    if kernel.partial_bytes > 0 {
        let start = buffers.take(call.scratch_bytes(gangs), "a reduction", place);
        host::write(start, 0, size_of::<u32>());
        call.arguments[SCRATCH_SLOT] = start as u64;
    }
    if call.launch.cpu_private_bytes > 0 {
        let bytes = (call.launch.cpu_private_bytes as usize).saturating_mul(gangs);
        call.arguments[PRIVATE_SLOT] = buffers.take(bytes, "private data", place) as u64;
    }

    let entry = best_entry(kernel);
    let (arguments, region) =
        (call.arguments.as_ptr() as usize, running::Region::new(kernel, kind));
    let shares = (gangs > threads).then(|| Shares::new(threads));
    let shares = shares.as_ref();
    let run_gangs = move |thread: usize| {
        let _running = running::enter(region);
        // SAFETY: the compiler made this entry for these arguments, which outlive the run.
        let run = |gang| unsafe { entry(arguments as *const u64, gang as u64, gangs as u64) };
        match shares {
            Some(shares) => shares.of(thread).for_each(run),
            None => run(thread),
        }
    };
    let device = DeviceId { kind, number: 0 };
    let activity = Activity::Launch(&call, events::Shape::Cpu { gangs, threads });
    events::observe(
        || Event { place, device, queue: Queue::SYNC, activity },
        || team::run(threads, &run_gangs),
        || (),
    );
    buffers.used = used;
}

fn gangs_and_threads(call: &Call, cores: usize) -> (usize, usize) {
    let threads = match call.launch.work {
        _ if call.kernel.layout == Layout::Single as u32 => 1,
        0 => cores,
        work => ((work / WORK_PER_THREAD) as usize).clamp(1, cores),
    };
    let is_uneven = call.kernel.flags & kernel_flags::UNEVEN != 0
        && threads > 1
        && call.launch.cpu_private_bytes <= (LARGEST_KEPT_BUFFER / GANGS_PER_THREAD) as u64;
    (if is_uneven { threads * GANGS_PER_THREAD } else { threads }, threads)
}

/// What this processor can run, as an index into [`Kernel::cpu`].
pub fn level() -> usize {
    static LEVEL: LazyLock<usize> = LazyLock::new(|| {
        macro_rules! has {
            ($($feature:tt)*) => { $(is_x86_feature_detected!($feature))&&* };
        }
        let v3 = has!("avx2" "bmi1" "bmi2" "f16c" "fma" "lzcnt" "movbe" "popcnt" "sse4.2");
        let v4 = v3 && has!("avx512f" "avx512bw" "avx512cd" "avx512dq" "avx512vl");
        usize::from(v3) + usize::from(v4)
    });
    *LEVEL
}

fn best_entry(kernel: &Kernel) -> CpuEntry {
    let best = kernel.cpu[..=level()].iter().rev().find_map(|entry| *entry);
    best.unwrap_or_else(|| fail!(Place::from(&kernel.site), "this region has no code for the CPU"))
}

//! Tests that call the exported functions as generated code does, with records built by hand.
#![allow(unsafe_code)]

mod data;
mod kernels;
mod processes;
mod queues;

use crate::api::*;
use crate::{host, lock};
use gangway_abi::entry::acc_device;
use gangway_abi::*;
use std::ffi::CStr;
use std::ptr::{null, null_mut};
use std::sync::atomic::AtomicPtr;
use std::sync::{Mutex, MutexGuard};

/// Calls the runtime. Every test passes live memory and well-formed records.
macro_rules! call {
    ($function:ident($($argument:expr),*)) => {
        // SAFETY: as the macro's description says.
        unsafe { $crate::api::$function($($argument),*) }
    };
}
use call;

const SITE: Site =
    Site { file: c"demo.c".as_ptr(), function: c"main".as_ptr(), line: 7, column: 9 };
/// What a double reads as in the emulator's new memory.
const POISON: u64 = u64::MAX;

/// Chooses a device for this thread. Tests take turns, since they share the devices' queues.
fn on(device: i32) -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    let turn = lock(&TURN);
    call!(acc_set_device_num(0, device));
    turn
}

/// The emulator, or the stand-in for NVIDIA's driver if this process was started to use that.
fn on_accelerator() -> MutexGuard<'static, ()> {
    on(if has_fake_driver() { acc_device::NVIDIA } else { acc_device::EMULATOR })
}

fn has_fake_driver() -> bool {
    std::env::var_os("FAKE_CUDA").is_some()
}

pub fn kernel(layout: Layout) -> Kernel {
    const PTX: Image =
        Image { bytes: c"ptx".as_ptr().cast(), length: 4, capability: 50, is_cubin: 0 };
    let state = AtomicPtr::default();
    let module = Module { version: VERSION, devices: [0; 4], images: &PTX, image_count: 1, state };
    Kernel {
        site: SITE,
        module: Box::leak(Box::new(module)),
        name: null(),
        missing_function: null(),
        cpu: [None; 3],
        emulator: None,
        layout: layout as u32,
        flags: 0,
        per_thread: [1; 3],
        block: [0; 2],
        most_threads: 1024,
        shared_bytes: 0,
        partial_bytes: 0,
        state: AtomicPtr::default(),
    }
}

/// A flat kernel. The fake driver reads the entry's address from the name.
fn gpu_kernel(entry: EmulatorEntry) -> Kernel {
    let name = format!("{:x}\0", entry as usize).leak().as_ptr().cast();
    Kernel { emulator: Some(entry), name, ..kernel(Layout::Flat) }
}

pub fn launch(extents: [u64; 3]) -> Launch {
    Launch {
        arguments: null_mut(),
        argument_count: 0,
        extents,
        work: 0,
        num_gangs: 0,
        num_workers: 0,
        vector_length: 0,
        private_bytes: [0; 3],
        cpu_private_bytes: 0,
        shared_bytes: 0,
    }
}

fn address<T: ?Sized>(value: &mut T) -> usize {
    (&raw mut *value).cast::<u8>() as usize
}

/// A section of 8-byte elements, by each dimension's lower bound, count and stride. A stride of
/// zero stands for an indirect dimension.
fn operand(name: &CStr, action: Action, flags: u32, base: usize, section: &[[i64; 3]]) -> Operand {
    let dimension = |&[lower, count, stride]: &[i64; 3]| match stride {
        0 => Dimension { lower, count, stride: 8, indirect: 1 },
        _ => Dimension { lower, count, stride, indirect: 0 },
    };
    Operand {
        name: name.as_ptr(),
        base: base as *mut _,
        holder: null_mut(),
        element_bytes: 8,
        dimensions: section.iter().map(dimension).collect::<Vec<_>>().leak().as_ptr(),
        rank: section.len() as u64,
        action: action as u32,
        flags,
        device: null_mut(),
        mapped_start: 0,
        mapped_end: 0,
        value: 0,
        result: null_mut(),
    }
}

fn array(action: Action, flags: u32, values: &mut [u64]) -> Operand {
    operand(c"a[0:n]", action, flags, address(values), &[[0, values.len() as i64, 8]])
}

/// A construct, which ends when it is dropped.
struct Region(Handle);

impl Region {
    fn begin(queue: i64, operands: &mut [Operand]) -> Self {
        let region = Self(call!(__gangway_begin(&SITE, 1, queue)));
        region.operands(operands);
        region
    }

    fn sync(operands: &mut [Operand]) -> Self {
        Self::begin(QUEUE_SYNC, operands)
    }

    fn operands(&self, operands: &mut [Operand]) {
        call!(__gangway_operands(self.0, operands.as_mut_ptr(), operands.len() as u64));
    }

    /// Every kernel takes four arguments, the runtime's two first.
    fn launch(&self, kernel: &Kernel, launch: Launch, [first, second]: [usize; 2]) {
        let mut arguments = [0, 0, first as u64, second as u64];
        let mut launch = Launch { arguments: arguments.as_mut_ptr(), argument_count: 4, ..launch };
        call!(__gangway_launch(self.0, kernel, &mut launch));
    }

    /// Adds one to each of `count` elements from the operand's base.
    fn increment(&self, operand: &Operand, count: usize) {
        thread_local! {
            static KERNEL: &'static Kernel = Box::leak(Box::new(Kernel {
                cpu: [Some(increment_on_cpu), None, None],
                ..gpu_kernel(increment_on_gpu)
            }));
        }
        let arguments = [operand.device as usize, count];
        KERNEL.with(|kernel| self.launch(kernel, launch([count as u64, 1, 1]), arguments));
    }
}

impl Drop for Region {
    fn drop(&mut self) {
        call!(__gangway_end(self.0));
    }
}

/// A directive with no statement.
fn directive(operand: Operand) -> Operand {
    let mut operands = [operand];
    Region::sync(&mut operands);
    operands[0]
}

fn load(array: usize, index: usize) -> u64 {
    host::read(array + 8 * index, 8)
}

fn store(array: usize, index: usize, value: u64) {
    host::write(array + 8 * index, value, 8);
}

fn arguments_of(arguments: *const u64) -> [usize; 4] {
    std::array::from_fn(|slot| load(arguments as usize, slot) as usize)
}

fn ids_of(thread: *const ThreadIds) -> ThreadIds {
    // SAFETY: the runtime passes live ids to an entry.
    unsafe { *thread }
}

/// The indices below `count` that a thread takes along an axis.
fn strided(ids: &ThreadIds, axis: usize, count: usize) -> impl Iterator<Item = usize> {
    let first = ids.block[axis] * ids.block_size[axis] + ids.thread[axis];
    (first as usize..count).step_by((ids.grid_size[axis] * ids.block_size[axis]) as usize)
}

extern "C" fn increment_on_gpu(arguments: *const u64, thread: *const ThreadIds) {
    let [_, _, array, count] = arguments_of(arguments);
    strided(&ids_of(thread), 0, count).for_each(|at| store(array, at, load(array, at) + 1));
}

extern "C" fn increment_on_cpu(arguments: *const u64, gang: u64, gangs: u64) {
    let [_, _, array, count] = arguments_of(arguments);
    (gang as usize..count)
        .step_by(gangs as usize)
        .for_each(|at| store(array, at, load(array, at) + 1));
}

fn is_present(values: &mut [u64]) -> bool {
    call!(acc_is_present(address(values), size_of_val(values))) != 0
}

/// Bytes in use on the current device, up to a constant.
fn used_memory() -> isize {
    -(call!(acc_get_property(0, acc_device::NONE, 2)) as isize)
}

//! Launching kernels, and asking about them.

use super::{Code, Context, Out, answer, memory, objects, on_current, streams};
use crate::devices::Call;
use crate::devices::cuda::{Error, Launch, Result, require};
use crate::error::Place;
use crate::events::{self, Activity, Event, Shape};
use crate::host::Text;
use crate::modules;
use gangway_abi::DeviceKind;
use gangway_abi::cuda::MOST_THREADS;
use std::cell::Cell;
use std::ffi::{c_int, c_uint};

const LARGEST_GRID: [u32; 3] = [i32::MAX as u32, 65535, 65535];
const LARGEST_BLOCK: [u32; 3] = [MOST_THREADS, MOST_THREADS, 64];
/// How deep launches may be nested in each other's arguments.
const MOST_CONFIGURATIONS: usize = 16;

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Dim3([u32; 3]);

/// What stands between `<<<` and `>>>`: grid, block, shared bytes and stream.
type Configuration = (Dim3, Dim3, usize, usize);

thread_local! {
    /// These have no destructor, so that an exit handler can launch.
    static CONFIGURATIONS: [Cell<Option<Configuration>>; MOST_CONFIGURATIONS] =
        const { [const { Cell::new(None) }; MOST_CONFIGURATIONS] };
    static DEPTH: Cell<usize> = const { Cell::new(0) };
}

/// The oldest is overwritten: an argument that throws leaves its configuration behind.
pub fn push_configuration(grid: Dim3, block: Dim3, shared: usize, stream: usize) -> c_uint {
    let depth = DEPTH.replace(DEPTH.get().wrapping_add(1)) % MOST_CONFIGURATIONS;
    CONFIGURATIONS.with(|all| all[depth].set(Some((grid, block, shared, stream))));
    0
}

pub fn pop_configuration(
    grid: Out<Dim3>,
    block: Out<Dim3>,
    shared: Out<usize>,
    stream: Out<usize>,
) -> Code {
    DEPTH.set(DEPTH.get().wrapping_sub(1));
    let pushed = CONFIGURATIONS.with(|all| all[DEPTH.get() % MOST_CONFIGURATIONS].take());
    // The stub launches whatever this returns, and an empty grid is refused.
    let given = pushed.unwrap_or((Dim3([0; 3]), Dim3([0; 3]), 0, 0));
    answer(|| {
        grid.set(given.0).and(block.set(given.1)).and(shared.set(given.2))?;
        stream.set(given.3).and(require(pushed.is_some(), Error::MISSING_CONFIGURATION))
    })
}

fn fits(sizes: [u32; 3], largest: [u32; 3]) -> bool {
    sizes.iter().zip(largest).all(|(size, most)| (1..=most).contains(size))
}

pub fn launch_kernel(
    stub: usize,
    Dim3(grid): Dim3,
    Dim3(block): Dim3,
    arguments: *const usize,
    dynamic_shared_bytes: usize,
    stream: usize,
) -> Code {
    on_current(|context| {
        let function = objects::function(stub)?;
        let is_legal = fits(grid, LARGEST_GRID)
            && fits(block, LARGEST_BLOCK)
            && block.iter().product::<u32>() <= MOST_THREADS;
        require(is_legal, Error::INVALID_CONFIGURATION)?;
        require(!arguments.is_null() || function.parameter_count == 0, Error::INVALID_VALUE)?;
        let stream = streams::find(context, stream)?;
        require(stream.context.is(context), Error::INVALID_HANDLE)?;

        let (device, queue) = (context.device, stream.queue);
        let place = Place::from(&modules::kernel_of(function).site);
        if device.id.kind != DeviceKind::Nvidia && !function.obstacle.is_null() {
            let (name, obstacle) = (device.id.kind.name(), Text::new(function.obstacle));
            fail!(place, "this kernel runs only on a GPU, not on {name}: {obstacle}");
        }
        let launch = Launch {
            function,
            grid,
            block,
            dynamic_shared_bytes,
            arguments: modules::list(arguments, function.parameter_count),
            is_out_of_reach: &|address| memory::is_out_of_reach(context, address),
        };
        let call = Call::without_arguments(modules::kernel_of(function)).given(launch.arguments);
        let activity = Activity::Launch(&call, Shape::Gpu { grid, block });
        let mut result = Ok(());
        events::observe(
            || Event { place, device: device.id, queue, activity },
            || result = context.cuda().start(queue, &launch),
            || device.wait(Some(queue)),
        );
        result
    })
}

/// The start of a `cudaFuncAttributes`.
#[repr(C)]
pub struct Attributes {
    /// Shared, constant and local.
    bytes: [usize; 3],
    /// Threads, registers, PTX and binary versions, cache mode, dynamic shared bytes, carve-out.
    numbers: [c_int; 7],
}

fn attributes_of(context: &Context, stub: usize) -> Result<Attributes> {
    let function = objects::function(stub)?;
    let mut all = [0; 10];
    for (attribute, value) in (0..).zip(&mut all) {
        *value = context.cuda().function_attribute(function, attribute)?;
    }
    let [threads, shared, constant, local, registers, ptx, binary, cache, dynamic, carveout] = all;
    Ok(Attributes {
        bytes: [shared, constant, local].map(|bytes| bytes as usize),
        numbers: [threads, registers, ptx, binary, cache, dynamic, carveout],
    })
}

pub fn get_attributes(attributes: Out<Attributes>, stub: usize) -> Code {
    on_current(|context| attributes.fill(|| attributes_of(context, stub)))
}

pub fn set_attribute(stub: usize, attribute: c_int, value: c_int) -> Code {
    on_current(|context| {
        context.cuda().set_function_attribute(objects::function(stub)?, attribute, value)
    })
}

/// A preference about caches or banks, which the device need not follow.
pub fn set_preference(stub: usize, preference: c_int) -> Code {
    on_current(|_| {
        objects::function(stub)?;
        require((0..=3).contains(&preference), Error::INVALID_VALUE)
    })
}

pub fn resident_blocks(blocks: Out<c_int>, stub: usize, threads: c_int, shared: usize) -> Code {
    on_current(|context| {
        let function = objects::function(stub)?;
        require(threads > 0, Error::INVALID_VALUE)?;
        blocks.fill(|| context.cuda().resident_blocks(function, threads, shared))
    })
}

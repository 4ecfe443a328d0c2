//! Allocating and freeing, and what kind of memory an address is.

use super::streams::on_stream;
use super::{Code, Context, HAS_DIRECTIVES, Out, answer, identify, objects, on_current};
use crate::devices::backend::Space;
use crate::devices::cuda::{Error, Result, require};
use crate::devices::emulator::arena;
use crate::devices::pool::Block;
use crate::{host, lock, select};
use std::collections::BTreeMap;
use std::ffi::{c_int, c_uint};
use std::sync::Mutex;
use std::sync::atomic::Ordering;

/// CUDA promises this of every allocation, and a pool aligns a block to its size.
const ALIGNMENT: usize = 256;
const PITCH_ALIGNMENT: usize = 512;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Device,
    Variable,
    Pinned,
    /// Pinned memory too.
    Managed,
    /// The program's own memory, and its address for kernels.
    Registered(usize),
}

#[derive(Clone, Copy)]
struct Allocation {
    start: usize,
    bytes: usize,
    kind: Kind,
    flags: c_uint,
    context: &'static Context,
}

static ALLOCATIONS: Mutex<BTreeMap<usize, Allocation>> = Mutex::new(BTreeMap::new());

/// The last allocation that starts at or before an address.
fn preceding(address: usize) -> Option<Allocation> {
    lock(&ALLOCATIONS).range(..=address).next_back().map(|(_, allocation)| *allocation)
}

fn holding(address: usize) -> Option<Allocation> {
    preceding(address).filter(|allocation| address - allocation.start < allocation.bytes)
}

fn enter(context: &'static Context, start: usize, bytes: usize, kind: Kind, flags: c_uint) {
    lock(&ALLOCATIONS).insert(start, Allocation { start, bytes, kind, flags, context });
}

/// Where a range is, for a copy.
#[derive(Clone, Copy)]
pub(super) enum Home {
    Device(&'static Context),
    Pinned,
    Pageable,
}

/// On the CPU's cores, a directive's device pointer is any of the program's pointers.
fn takes_any_pointer(context: &Context) -> bool {
    !context.device.id.kind.has_own_memory() && HAS_DIRECTIVES.load(Ordering::Relaxed)
}

/// `is_device` is what the program says of the range, if it does.
pub(super) fn locate(
    context: &'static Context,
    (start, bytes): (usize, usize),
    is_device: Option<bool>,
) -> Result<Home> {
    if let Some(allocation) = holding(start) {
        require(bytes <= allocation.bytes - (start - allocation.start), Error::INVALID_VALUE)?;
        return Ok(match allocation.kind {
            Kind::Device | Kind::Variable => Home::Device(allocation.context),
            Kind::Pinned | Kind::Managed | Kind::Registered(_) => Home::Pinned,
        });
    }
    require(start >= host::FIRST_PAGE && start.checked_add(bytes).is_some(), Error::INVALID_VALUE)?;
    let device = context.device;
    if device.is_pool_memory(start) {
        // Without directives it has been freed, or lies between two allocations.
        require(HAS_DIRECTIVES.load(Ordering::Relaxed), Error::INVALID_VALUE)?;
        return Ok(Home::Device(context));
    }
    let is_emulated = device.id.kind != gangway_abi::DeviceKind::Nvidia;
    match is_device {
        Some(false) => Ok(Home::Pageable),
        _ if device.backend.is_foreign_memory(start) => Ok(Home::Device(context)),
        _ if is_emulated && objects::is_in_variable(start) => Ok(Home::Device(context)),
        None => Ok(Home::Pageable),
        Some(true) if takes_any_pointer(context) => Ok(Home::Device(context)),
        Some(true) => Err(Error::INVALID_VALUE),
    }
}

/// Whether an address that a kernel on the CPU is given would fault on a card.
pub(super) fn is_out_of_reach(context: &Context, address: usize) -> bool {
    !arena::holds(address)
        && !takes_any_pointer(context)
        && preceding(address).is_none_or(|it| address - it.start > it.bytes)
        && !objects::is_in_variable(address)
}

fn allocate(context: &'static Context, kind: Kind, bytes: usize, flags: c_uint) -> Result<usize> {
    if bytes == 0 {
        return Ok(0);
    }
    let (device, padded) = (context.device, bytes.max(ALIGNMENT));
    let start = match kind {
        Kind::Device if bytes <= device.card.memory => device.allocate_for_user(padded),
        Kind::Pinned | Kind::Managed if bytes <= host::total_memory() => {
            device.try_allocate(Space::Pinned, padded).map(|block| block.start)
        }
        _ => None,
    };
    let start = start.ok_or(Error::MEMORY_ALLOCATION)?;
    crate::check::allocated(start, bytes);
    enter(context, start, bytes, kind, flags);
    Ok(start)
}

fn allocate_into(start: Out<usize>, kind: Kind, bytes: usize, flags: c_uint) -> Code {
    on_current(|context| {
        start.set(0)?;
        start.set(allocate(context, kind, bytes, flags)?)
    })
}

pub fn malloc(start: Out<usize>, bytes: usize) -> Code {
    allocate_into(start, Kind::Device, bytes, 0)
}

/// The memory can be used at once, which is earlier than the stream would need it.
pub fn malloc_async(start: Out<usize>, bytes: usize, stream: usize) -> Code {
    on_stream(stream, |stream| start.fill(|| allocate(stream.context, Kind::Device, bytes, 0)))
}

pub fn malloc_pitch(start: Out<usize>, pitch: Out<usize>, width: usize, height: usize) -> Code {
    on_current(|context| {
        let row = width.checked_next_multiple_of(PITCH_ALIGNMENT).ok_or(Error::INVALID_VALUE)?;
        pitch.set(row)?;
        start.fill(|| allocate(context, Kind::Device, row.saturating_mul(height), 0))
    })
}

pub fn malloc_host(start: Out<usize>, bytes: usize) -> Code {
    host_alloc(start, bytes, 0)
}

pub fn host_alloc(start: Out<usize>, bytes: usize, flags: c_uint) -> Code {
    match flags {
        ..8 => allocate_into(start, Kind::Pinned, bytes, flags),
        _ => answer(|| Err(Error::INVALID_VALUE)),
    }
}

/// Zeroed, because programs rely on the fresh pages that they get elsewhere.
pub fn malloc_managed(start: Out<usize>, bytes: usize, flags: c_uint) -> Code {
    on_current(|context| {
        require(matches!(flags, 1 | 2), Error::INVALID_VALUE)?;
        let allocated = || allocate(context, Kind::Managed, bytes, flags);
        start.fill(|| allocated().inspect(|start| host::fill(*start, 0, bytes)))
    })
}

fn release(Allocation { start, bytes, kind, context, .. }: Allocation) {
    lock(&ALLOCATIONS).remove(&start);
    if !matches!(kind, Kind::Device | Kind::Variable) {
        Context::all().for_each(|context| context.device.wait(None));
    }
    match kind {
        Kind::Device => _ = context.device.free_for_user(start),
        Kind::Variable => {}
        Kind::Pinned | Kind::Managed => {
            context.device.free((Space::Pinned, Block { start, bytes: bytes.max(ALIGNMENT) }))
        }
        Kind::Registered(_) => context.cuda().unpin(start),
    }
    select::enter_current();
}

/// Frees the allocation that starts here, if `suits` its kind.
fn release_at(start: usize, suits: fn(Kind) -> bool) -> bool {
    holding(start).filter(|it| it.start == start && suits(it.kind)).map(release).is_some()
}

pub(super) fn free_all(context: &Context) {
    let all: Vec<_> = lock(&ALLOCATIONS).values().copied().collect();
    all.into_iter().filter(|allocation| allocation.context.is(context)).for_each(release);
    context.device.release_idle_memory();
}

pub fn free(start: usize) -> Code {
    on_current(|context| {
        let is_freed = start == 0
            || release_at(start, |kind| matches!(kind, Kind::Device | Kind::Managed))
            || context.device.free_for_user(start);
        require(is_freed, Error::INVALID_VALUE)
    })
}

/// Waits for the whole device, which is later than the stream would free it.
pub fn free_async(start: usize, stream: usize) -> Code {
    match on_stream(stream, |_| Ok(())) {
        0 => free(start),
        code => code,
    }
}

pub fn free_host(start: usize) -> Code {
    let is_pinned = |kind| kind == Kind::Pinned;
    on_current(|_| require(start == 0 || release_at(start, is_pinned), Error::INVALID_VALUE))
}

pub fn host_register(start: usize, bytes: usize, flags: c_uint) -> Code {
    on_current(|context| {
        let end = start.checked_add(bytes).filter(|_| start != 0 && bytes != 0 && flags < 16);
        let last = preceding(end.ok_or(Error::INVALID_VALUE)? - 1);
        require(last.is_none_or(|it| it.start + it.bytes <= start), Error::ALREADY_REGISTERED)?;
        let mapped = context.cuda().pin(start, bytes, flags)?;
        enter(context, start, bytes, Kind::Registered(mapped), flags);
        Ok(())
    })
}

pub fn host_unregister(start: usize) -> Code {
    let is_registered = |kind| matches!(kind, Kind::Registered(_));
    on_current(|_| require(release_at(start, is_registered), Error::NOT_REGISTERED))
}

fn pinned(address: usize) -> Result<Allocation> {
    let found = holding(address).filter(|it| !matches!(it.kind, Kind::Device | Kind::Variable));
    found.ok_or(Error::INVALID_VALUE)
}

fn mapped(allocation: Allocation, address: usize) -> usize {
    match allocation.kind {
        Kind::Registered(start) => start + (address - allocation.start),
        _ => address,
    }
}

pub fn host_get_device_pointer(device: Out<usize>, address: usize, flags: c_uint) -> Code {
    on_current(|_| {
        require(flags == 0, Error::INVALID_VALUE)?;
        device.set(mapped(pinned(address)?, address))
    })
}

pub fn host_get_flags(flags: Out<c_uint>, address: usize) -> Code {
    on_current(|_| flags.set(pinned(address)?.flags))
}

/// Prefetches and advice: managed memory never moves, so they are only checked.
pub fn advise(start: usize, bytes: usize, device: c_int) -> Code {
    on_current(|context| {
        require(holding(start).is_some_and(|it| it.kind == Kind::Managed), Error::INVALID_VALUE)?;
        locate(context, (start, bytes), None)?;
        if device >= 0 { identify(device).map(drop) } else { Ok(()) }
    })
}

pub fn get_info(free: Out<usize>, total: Out<usize>) -> Code {
    on_current(|Context { device, .. }| {
        let wanted = [(free, device.free_memory()), (total, device.card.memory)];
        wanted.iter().filter(|(out, _)| !out.is_null()).try_for_each(|(out, bytes)| out.set(*bytes))
    })
}

/// A `cudaPointerAttributes`.
#[repr(C)]
pub struct PointerAttributes {
    /// Unregistered, host, device or managed.
    kind: c_int,
    device: c_int,
    device_pointer: usize,
    host_pointer: usize,
}

pub fn pointer_attributes(attributes: Out<PointerAttributes>, address: usize) -> Code {
    on_current(|context| {
        let number = |context: &Context| context.device.id.number as c_int;
        let (kind, device, device_pointer, host_pointer) =
            match (pinned(address), locate(context, (address, 1), None)) {
                (Ok(it), _) => {
                    let kind = if it.kind == Kind::Managed { 3 } else { 1 };
                    (kind, number(it.context), mapped(it, address), address)
                }
                (_, Ok(Home::Device(owner))) => (2, number(owner), address, 0),
                _ => (0, -2, 0, address),
            };
        attributes.set(PointerAttributes { kind, device, device_pointer, host_pointer })
    })
}

/// A variable's address and size on a device.
pub(super) fn variable(context: &'static Context, shadow: usize) -> Result<(usize, usize)> {
    let (code, variable) = objects::variable(shadow)?;
    let (start, bytes) = (context.cuda().address_of(code, variable)?, variable.bytes as usize);
    enter(context, start, bytes, Kind::Variable, 0);
    Ok((start, bytes))
}

pub fn get_symbol_address(start: Out<usize>, shadow: usize) -> Code {
    on_current(|context| start.set(variable(context, shadow)?.0))
}

pub fn get_symbol_size(bytes: Out<usize>, shadow: usize) -> Code {
    on_current(|_| bytes.set(objects::variable(shadow)?.1.bytes as usize))
}

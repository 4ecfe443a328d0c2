//! The entries of `gangway_abi::entry`, whose pointers the compiler vouches for.

use super::openacc::device;
use crate::construct::Construct;
use crate::devices::{self, Call};
use crate::error::Place;
use crate::host::Text;
use crate::queue::Queue;
use crate::select::{self, DeviceType};
use crate::{data, modules};
use gangway_abi::{ABSENT, DeviceKind, Kernel, Launch, Module, Operand, Product, Site};
use std::ffi::{c_char, c_void};

/// A [`Construct`] between its `begin` and its `end`. Only `begin` makes one, and generated code
/// uses it on one thread at a time.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Handle(*mut c_void);

impl Handle {
    fn get<'a>(self) -> &'a mut Construct {
        // SAFETY: the type's contract.
        unsafe { &mut *self.0.cast() }
    }
}

fn given(argument: i64) -> Option<i64> {
    (argument != ABSENT).then_some(argument)
}

unsafe fn place(site: *const Site) -> Place {
    // SAFETY: the caller passes a site or null.
    unsafe { site.as_ref() }.map_or(Place::Nowhere, Place::from)
}

unsafe fn slice<'a>(first: *mut Operand, count: u64) -> &'a mut [Operand] {
    match count as usize {
        0 => &mut [],
        // SAFETY: the caller passes that many operands.
        count => unsafe { std::slice::from_raw_parts_mut(first, count) },
    }
}

pub unsafe fn register(module: *const Module) {
    // SAFETY: the entry's contract.
    modules::register(unsafe { &*module });
}

pub unsafe fn unregister(module: *const Module) {
    // Queued kernels still need the object's code, and their output must not be lost at exit.
    devices::started().into_iter().for_each(|device| device.backend.quiesce());
    // The checker must not keep the object's probes.
    crate::check::invalidate();
    // SAFETY: the entry's contract.
    modules::unregister(unsafe { &*module });
}

pub unsafe fn begin(site: *const Site, on_device: i64, queue: i64) -> Handle {
    // SAFETY: the entry's contract.
    let place = unsafe { place(site) };
    let queue = Queue::named(queue, place);
    let construct = match on_device {
        0 | 1 => Construct::begin(place, on_device != 0, queue),
        code => Construct::begin_on(super::openmp::chosen(code, place), place, queue),
    };
    Handle(Box::into_raw(construct).cast())
}

pub fn wait(construct: Handle, device_number: i64, queue: i64) {
    let construct = construct.get();
    let queue = given(queue).map(|queue| Queue::named(queue, construct.work.place));
    construct.wait(usize::try_from(device_number).ok(), queue);
}

pub unsafe fn operands(construct: Handle, first: *mut Operand, count: u64) {
    // SAFETY: the entry's contract.
    construct.get().operands(unsafe { slice(first, count) });
}

pub unsafe fn launch(construct: Handle, kernel: *const Kernel, launch: *mut Launch) {
    // SAFETY: the entry's contract.
    construct.get().launch(unsafe { Call::new(kernel, launch) });
}

pub fn results(construct: Handle, bytes: usize) -> usize {
    construct.get().results(bytes)
}

pub fn runs_in_order(construct: Handle) -> i64 {
    let kind = match construct.get().device {
        devices::Device::Cpu(kind) => kind,
        devices::Device::Accelerator(device) => device.id.kind,
    };
    matches!(kind, DeviceKind::Host | DeviceKind::Emulator).into()
}

pub fn is_on_cpu(construct: Handle) -> i64 {
    construct.get().device.accelerator().is_none().into()
}

pub fn finish(construct: Handle) {
    construct.get().finish();
}

pub unsafe fn product(construct: Handle, product: *const Product) -> usize {
    // SAFETY: the entry's contract.
    let (product, place) = unsafe { (&*product, place((*product).site)) };
    construct.get().product(product, place).unwrap_or(0)
}

pub fn end_queued(construct: Handle) {
    construct.get().work.may_defer = true;
    end(construct);
}

pub fn end(construct: Handle) {
    // SAFETY: `begin` made this box, and the handle is not used again.
    unsafe { Box::from_raw(construct.0.cast::<Construct>()) }.end();
}

/// The kinds that a `device_type` clause names, or with no clause the current one. A list is for
/// many machines, so those that are missing here are left out, as long as one is left.
fn named_kinds(types: *const c_char, place: Place) -> Vec<DeviceKind> {
    if types.is_null() {
        return vec![select::current_kind()];
    }
    let names = Text::new(types).to_string();
    let mut kinds: Vec<_> =
        names.split(',').filter_map(|name| DeviceType::from_name(name.trim()).kind()).collect();
    if kinds.is_empty() {
        fail!(place, "there is no device of the type '{names}'");
    }
    if kinds.iter().any(|&kind| select::count(kind).is_ok()) {
        kinds.retain(|&kind| select::count(kind).is_ok());
    }
    kinds
}

pub unsafe fn init(site: *const Site, types: *const c_char, device_number: i64) {
    // SAFETY: the entry's contract.
    let place = unsafe { place(site) };
    for kind in named_kinds(types, place).into_iter().rev() {
        select::choose(kind, given(device_number), place);
    }
}

pub unsafe fn shutdown(site: *const Site, types: *const c_char, device_number: i64) {
    // SAFETY: the entry's contract.
    let place = unsafe { place(site) };
    for kind in named_kinds(types, place) {
        device::shut_down(kind, usize::try_from(device_number).ok(), place);
    }
}

pub unsafe fn set(site: *const Site, types: *const c_char, device_number: i64, queue: i64) {
    // SAFETY: the entry's contract.
    let place = unsafe { place(site) };
    if !types.is_null() || device_number != ABSENT {
        select::choose(named_kinds(types, place)[0], given(device_number), place);
    }
    if let Some(queue) = given(queue) {
        Queue::named(queue, place).make_default();
    }
}

pub unsafe fn declare(site: *const Site, first: *mut Operand, count: u64) {
    // SAFETY: the entry's contract.
    unsafe { data::declare(slice(first, count), place(site)) }
}

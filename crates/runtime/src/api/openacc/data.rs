//! Memory and mappings. A routine that has a directive's meaning runs as that directive.

use super::queues::numbered;
use crate::construct::{Construct, Work};
use crate::data::{Presence, Session};
use crate::devices::backend::Patch;
use crate::devices::{self, Accelerator, Direction};
use crate::error::Place;
use crate::host::{self, POINTER_BYTES, Text};
use crate::queue::Queue;
use crate::select;
use gangway_abi::operand_flags::*;
use gangway_abi::{Action, Operand, QUEUE_SYNC};
use std::ffi::{c_int, c_void};
use std::ptr::{null, null_mut};

const SYNC: c_int = QUEUE_SYNC as c_int;

/// Runs a directive with one operand, and returns its device address.
fn directive(
    routine: &'static str,
    action: Action,
    flags: u32,
    base: usize,
    bytes: usize,
    queue: c_int,
) -> usize {
    let place = Place::Routine(routine);
    let mut operands = [Operand {
        name: null(),
        base: base as *mut c_void,
        holder: null_mut(),
        element_bytes: bytes as u64,
        dimensions: null(),
        rank: 0,
        action: action as u32,
        flags,
        device: null_mut(),
        mapped_start: 0,
        mapped_end: 0,
        value: 0,
        result: null_mut(),
    }];
    let mut construct = Construct::begin(place, true, Queue::named(queue.into(), place));
    construct.operands(&mut operands);
    let is_absent = construct.device.accelerator().is_some() && operands[0].mapped_start == 0;
    construct.end();
    if is_absent { 0 } else { operands[0].device as usize }
}

/// Each line is a routine, its async twin, and the directive that both stand for.
macro_rules! directives {
    ($($sync:ident $async:ident: $action:ident, $flags:expr;)*) => {$(
        pub fn $sync(host: usize, bytes: usize) {
            let routine = concat!("acc_", stringify!($sync));
            directive(routine, Action::$action, $flags, host, bytes, SYNC);
        }

        pub fn $async(host: usize, bytes: usize, queue: c_int) {
            let routine = concat!("acc_", stringify!($async));
            directive(routine, Action::$action, $flags, host, bytes, queue);
        }
    )*};
}

directives! {
    copyout copyout_async: Exit, TO_HOST;
    copyout_finalize copyout_finalize_async: Exit, TO_HOST | FINALIZE;
    delete delete_async: Exit, 0;
    delete_finalize delete_finalize_async: Exit, FINALIZE;
    update_device update_device_async: Update, TO_DEVICE;
    update_self update_self_async: Update, TO_HOST;
}

pub fn copyin(host: usize, bytes: usize) -> usize {
    directive("acc_copyin", Action::Enter, TO_DEVICE, host, bytes, SYNC)
}

pub fn copyin_async(host: usize, bytes: usize, queue: c_int) {
    directive("acc_copyin_async", Action::Enter, TO_DEVICE, host, bytes, queue);
}

pub fn create(host: usize, bytes: usize) -> usize {
    directive("acc_create", Action::Enter, 0, host, bytes, SYNC)
}

pub fn create_async(host: usize, bytes: usize, queue: c_int) {
    directive("acc_create_async", Action::Enter, 0, host, bytes, queue);
}

pub fn attach(pointer: usize) {
    attach_async(pointer, SYNC);
}

pub fn attach_async(pointer: usize, queue: c_int) {
    directive("acc_attach", Action::Enter, ATTACH_ONLY, pointer, POINTER_BYTES, queue);
}

pub fn detach(pointer: usize) {
    detach_async(pointer, SYNC);
}

pub fn detach_async(pointer: usize, queue: c_int) {
    directive("acc_detach", Action::Exit, ATTACH_ONLY, pointer, POINTER_BYTES, queue);
}

pub fn detach_finalize(pointer: usize) {
    detach_finalize_async(pointer, SYNC);
}

pub fn detach_finalize_async(pointer: usize, queue: c_int) {
    let flags = ATTACH_ONLY | FINALIZE;
    directive("acc_detach_finalize", Action::Exit, flags, pointer, POINTER_BYTES, queue);
}

fn session_on<T>(
    device: &'static Accelerator,
    place: Place,
    queue: c_int,
    act: impl FnOnce(&mut Session) -> T,
) -> T {
    let mut work = Work::new(place, Queue::named(queue.into(), place));
    let result = act(&mut Session::open(device, &mut work));
    work.end(device);
    result
}

/// Acts on the current device's table. The CPU has none.
fn with_table<T>(routine: &'static str, act: impl FnOnce(&mut Session) -> T) -> Option<T> {
    let place = Place::Routine(routine);
    Some(session_on(select::current(place).accelerator()?, place, SYNC, act))
}

pub fn malloc(bytes: usize) -> usize {
    match select::current(Place::Routine("acc_malloc")).accelerator() {
        _ if bytes == 0 => 0,
        Some(device) => device.allocate_for_user(bytes).unwrap_or(0),
        // SAFETY: `malloc` has no precondition.
        None => unsafe { libc::malloc(bytes) as usize },
    }
}

pub unsafe fn free(address: usize) {
    let place = Place::Routine("acc_free");
    if address == 0 || devices::started().iter().any(|device| device.free_for_user(address)) {
        return select::enter_current();
    }
    match select::current(place).accelerator() {
        Some(_) => fail!(place, "{address:#x} is not from acc_malloc, or was freed before"),
        // SAFETY: the caller got it from `malloc` above.
        None => unsafe { libc::free(address as *mut c_void) },
    }
}

pub fn map_data(host: usize, device: usize, bytes: usize) {
    let routine = "acc_map_data";
    with_table(routine, |session| match host.checked_add(bytes) {
        _ if bytes == 0 => {}
        Some(end) if host != 0 && device != 0 => session.map_borrowed(host..end, device),
        _ => fail!(Place::Routine(routine), "cannot map {bytes} bytes at {host:#x} to {device:#x}"),
    });
}

pub fn unmap_data(host: usize) {
    if host != 0 {
        with_table("acc_unmap_data", |session| session.unmap_borrowed(host));
    }
}

pub fn deviceptr(host: usize) -> usize {
    crate::events::lose_track();
    let translate =
        |session: &mut Session| session.table.pointed_to(host).map(|it| it.translate(host));
    with_table("acc_deviceptr", translate).map_or(host, Option::unwrap_or_default)
}

pub fn hostptr(device: usize) -> usize {
    with_table("acc_hostptr", |session| session.table.host_address(device))
        .map_or(device, Option::unwrap_or_default)
}

pub fn is_present(host: usize, bytes: usize) -> c_int {
    let range = host..host.saturating_add(bytes.max(1));
    let find = |session: &mut Session| matches!(session.table.find(&range), Presence::Present(_));
    with_table("acc_is_present", find).unwrap_or(true).into()
}

/// With no direction, both addresses are the device's.
fn memcpy(
    routine: &'static str,
    direction: Option<Direction>,
    to: usize,
    from: usize,
    bytes: usize,
    queue: c_int,
) {
    let place = Place::Routine(routine);
    if bytes == 0 || to == from {
        return;
    }
    if to == 0 || from == 0 {
        fail!(place, "an address is null");
    }
    let Some(device) = select::current(place).accelerator() else {
        return host::copy(to, from, bytes);
    };
    session_on(device, place, queue, |session| match direction {
        Some(up @ Direction::ToDevice) => {
            session.move_bytes(up, Text::NONE, Patch::whole(from, to, bytes))
        }
        Some(down) => session.move_bytes(down, Text::NONE, Patch::whole(to, from, bytes)),
        None => session.copy_on_device(to, from, bytes),
    });
}

pub fn memcpy_to_device(to: usize, from: usize, bytes: usize) {
    memcpy_to_device_async(to, from, bytes, SYNC);
}

pub fn memcpy_to_device_async(to: usize, from: usize, bytes: usize, queue: c_int) {
    memcpy("acc_memcpy_to_device", Some(Direction::ToDevice), to, from, bytes, queue);
}

pub fn memcpy_from_device(to: usize, from: usize, bytes: usize) {
    memcpy_from_device_async(to, from, bytes, SYNC);
}

pub fn memcpy_from_device_async(to: usize, from: usize, bytes: usize, queue: c_int) {
    memcpy("acc_memcpy_from_device", Some(Direction::ToHost), to, from, bytes, queue);
}

pub fn memcpy_device(to: usize, from: usize, bytes: usize) {
    memcpy_device_async(to, from, bytes, SYNC);
}

pub fn memcpy_device_async(to: usize, from: usize, bytes: usize, queue: c_int) {
    memcpy("acc_memcpy_device", None, to, from, bytes, queue);
}

pub fn memcpy_d2d(to: usize, from: usize, bytes: usize, to_number: c_int, from_number: c_int) {
    memcpy_d2d_async(to, from, bytes, to_number, from_number, SYNC);
}

/// Both addresses are the host's. The queue is the source device's.
pub fn memcpy_d2d_async(
    to: usize,
    from: usize,
    bytes: usize,
    to_number: c_int,
    from_number: c_int,
    queue: c_int,
) {
    let place = Place::Routine("acc_memcpy_d2d");
    if bytes == 0 {
        return;
    }
    let (Some(target), Some(source)) = (numbered(to_number, place), numbered(from_number, place))
    else {
        return host::copy(to, from, bytes);
    };
    let translate = |device: &'static Accelerator, host: usize| {
        session_on(device, place, SYNC, |session| {
            match session.table.find(&(host..host.saturating_add(bytes))) {
                Presence::Present(mapping) => mapping.translate(host),
                _ => fail!(place, "the data at {host:#x} is not present on {}", device.id),
            }
        })
    };
    let (to, from) = (translate(target, to), translate(source, from));
    if target.id != source.id {
        target.wait(None);
    }
    session_on(source, place, queue, |session| session.copy_on_device(to, from, bytes));
    select::enter_current();
}

//! Choosing, describing, starting and stopping devices.

use crate::construct::Work;
use crate::data::Session;
use crate::devices::backend::Native;
use crate::devices::cpu::running;
use crate::devices::{self, Description, DeviceId};
use crate::error::Place;
use crate::queue::Queue;
use crate::select::{self, DeviceType};
use crate::{host, lock};
use gangway_abi::DeviceKind;
use gangway_abi::entry::acc_device;
use std::collections::BTreeMap;
use std::ffi::{c_char, c_int};
use std::sync::Mutex;

/// Values of `acc_device_property_t`.
mod property {
    pub const MEMORY: i32 = 1;
    pub const FREE_MEMORY: i32 = 2;
    pub const SHARED_MEMORY_SUPPORT: i32 = 3;
    pub const NAME: i32 = 0x10001;
    pub const VENDOR: i32 = 0x10002;
    pub const DRIVER: i32 = 0x10003;
}

pub fn get_num_devices(code: c_int) -> c_int {
    let kind = DeviceType::from_code(code).kind().filter(|_| code != acc_device::NONE);
    kind.and_then(|kind| select::count(kind).ok()).unwrap_or(0) as c_int
}

fn choose(code: c_int, number: Option<c_int>, routine: &'static str) {
    let place = Place::Routine(routine);
    let kind = DeviceType::from_code(code).supported_kind(place);
    select::choose(kind, number.map(i64::from), place);
}

pub fn set_device_type(code: c_int) {
    choose(code, None, "acc_set_device_type");
}

pub fn get_device_type() -> c_int {
    select::code_of(select::current_kind())
}

pub fn set_device_num(number: c_int, code: c_int) {
    choose(code, Some(number), "acc_set_device_num");
}

pub fn get_device_num(code: c_int) -> c_int {
    let kind = DeviceType::from_code(code).kind().filter(|&kind| select::count(kind).is_ok());
    kind.map_or(-1, |kind| select::current_number(kind) as c_int)
}

pub fn init(code: c_int) {
    choose(code, None, "acc_init");
}

pub fn init_device(number: c_int, code: c_int) {
    choose(code, Some(number), "acc_init_device");
}

pub fn shutdown(code: c_int) {
    let place = Place::Routine("acc_shutdown");
    shut_down(DeviceType::from_code(code).supported_kind(place), None, place);
}

pub fn shutdown_device(number: c_int, code: c_int) {
    let place = Place::Routine("acc_shutdown_device");
    let kind = DeviceType::from_code(code).supported_kind(place);
    shut_down(kind, usize::try_from(number).ok(), place);
}

/// Ends the work and the mappings of one device or of all. They can be used again afterwards.
pub fn shut_down(kind: DeviceKind, number: Option<usize>, place: Place) {
    for device in devices::started() {
        if device.id.kind == kind && number.is_none_or(|number| number == device.id.number) {
            crate::events::shut_down(device.id, place, || {
                device.wait(None);
                let mut work = Work::new(place, Queue::SYNC);
                Session::open(device, &mut work).unmap_all();
                work.end(device);
                device.release_idle_memory();
            });
        }
    }
}

/// The device, if there is one with that number and type.
fn existing(number: c_int, code: c_int) -> Option<DeviceId> {
    let (kind, number) = (DeviceType::from_code(code).kind()?, usize::try_from(number).ok()?);
    (number < select::count(kind).ok()?).then_some(DeviceId { kind, number })
}

/// The program may keep the strings, so they are never freed.
fn description(id: DeviceId, place: Place) -> &'static Description {
    static KNOWN: Mutex<BTreeMap<DeviceId, &Description>> = Mutex::new(BTreeMap::new());
    lock(&KNOWN).entry(id).or_insert_with(|| match devices::describe(id) {
        Ok(description) => Box::leak(Box::new(description)),
        Err(reason) => fail!(place, "{reason}"),
    })
}

pub fn get_property(number: c_int, code: c_int, property: c_int) -> usize {
    let place = Place::Routine("acc_get_property");
    let Some(id) = existing(number, code) else { return 0 };
    match property {
        property::MEMORY => description(id, place).memory,
        property::FREE_MEMORY => {
            let device = select::device(id.kind, id.number, place).accelerator();
            let free = device.map_or_else(host::free_memory, |device| device.free_memory());
            select::enter_current();
            free
        }
        property::SHARED_MEMORY_SUPPORT => usize::from(!id.kind.has_own_memory()),
        _ => 0,
    }
}

pub fn get_property_string(number: c_int, code: c_int, property: c_int) -> *const c_char {
    let place = Place::Routine("acc_get_property_string");
    match (existing(number, code).map(|id| description(id, place)), property) {
        (Some(description), property::NAME) => description.name.as_ptr(),
        (Some(description), property::VENDOR) => description.vendor.as_ptr(),
        (Some(description), property::DRIVER) => description.driver.as_ptr(),
        _ => std::ptr::null(),
    }
}

/// The compiler folds most calls in kernels; this answers the rest, and the host's.
pub fn on_device(code: c_int) -> c_int {
    let kind = running::current().map_or(DeviceKind::Host, |region| region.kind);
    c_int::from(match code {
        acc_device::HOST => !kind.has_own_memory(),
        acc_device::NOT_HOST | acc_device::NVIDIA => kind.has_own_memory(),
        _ => code == select::code_of(kind),
    })
}

pub fn native(handle: Native, routine: &'static str) -> usize {
    let device = select::current(Place::Routine(routine)).accelerator();
    device.map_or(0, |device| device.backend.native(handle))
}

pub fn get_current_cuda_device() -> usize {
    native(Native::Device, "acc_get_current_cuda_device")
}

pub fn get_current_cuda_context() -> usize {
    native(Native::Context, "acc_get_current_cuda_context")
}

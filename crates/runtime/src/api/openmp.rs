//! OpenMP's devices and their routines. The rest of `omp.h` is `libomp`'s.
//!
//! The devices are those of the current type if it has its own memory. Otherwise there is none,
//! and `target` regions run on the initial device, whose number follows the last device's.

pub mod libomp;
mod order;
pub mod tasks;

use crate::construct::Work;
use crate::data::Session;
use crate::devices::backend::Patch;
use crate::devices::cpu::running;
use crate::devices::{Accelerator, Device, Direction};
use crate::error::Place;
use crate::host::{self, Text};
use crate::queue::Queue;
use crate::select;
use gangway_abi::DeviceKind;
use gangway_abi::entry::openmp_device;
use std::ffi::{c_int, c_void};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};

/// `omp_initial_device`.
const INITIAL: i64 = -1;
const FAILURE: c_int = libc::EINVAL;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Offload {
    Default,
    Mandatory,
    Disabled,
}

static OFFLOAD: LazyLock<Offload> = LazyLock::new(|| {
    let value = std::env::var_os("OMP_TARGET_OFFLOAD").unwrap_or_default();
    match value.to_string_lossy().trim().to_lowercase().as_str() {
        "" | "default" => Offload::Default,
        "mandatory" => Offload::Mandatory,
        "disabled" => Offload::Disabled,
        other => fail!(
            Place::Nowhere,
            "OMP_TARGET_OFFLOAD is '{other}'; it must be default, mandatory or disabled"
        ),
    }
});

static NEEDS_SHARED_MEMORY: AtomicBool = AtomicBool::new(false);

/// From the constructor of a file with `requires unified_shared_memory`.
pub fn require_shared_memory() {
    NEEDS_SHARED_MEMORY.store(true, Ordering::Relaxed);
}

/// The type that `target` regions run on.
fn kind() -> DeviceKind {
    if *OFFLOAD == Offload::Disabled {
        return DeviceKind::Multicore;
    }
    if NEEDS_SHARED_MEMORY.load(Ordering::Relaxed) {
        static SAID: AtomicBool = AtomicBool::new(false);
        if !SAID.swap(true, Ordering::Relaxed) {
            say!("the program requires unified shared memory; running on multicore");
        }
        return DeviceKind::Multicore;
    }
    select::current_kind()
}

fn count(kind: DeviceKind) -> usize {
    if kind.has_own_memory() { select::count(kind).unwrap_or(0) } else { 0 }
}

/// `libomp` keeps it, since each task has its own.
fn default_number() -> i64 {
    type Getter = extern "C" fn() -> c_int;
    // SAFETY: `omp.h` gives the function this type.
    static GETTER: LazyLock<Option<Getter>> =
        LazyLock::new(|| unsafe { libomp::first(c"omp_get_default_device") });
    GETTER.map_or(0, |get| get().into())
}

fn initial(kind: DeviceKind) -> Device {
    Device::Cpu(if kind.has_own_memory() { DeviceKind::Multicore } else { kind })
}

/// With no device, any number means the host, so that a program for GPUs still runs.
fn numbered(number: i64, place: Place) -> Device {
    let kind = kind();
    if number == INITIAL || !kind.has_own_memory() {
        return initial(kind);
    }
    if number == select::current_number(kind) as i64 {
        return select::current(place);
    }
    match (usize::try_from(number), count(kind)) {
        (Ok(number), count) if number < count => select::device(kind, number, place),
        (Ok(number), count) if number == count => initial(kind),
        (_, count) => {
            fail!(place, "there is no device {number}; omp_get_num_devices() is {count}")
        }
    }
}

/// The device of a construct, from one of the codes in [`openmp_device`].
pub fn chosen(code: i64, place: Place) -> Device {
    if running::current().is_some() {
        return Device::Cpu(DeviceKind::Host);
    }
    let number = match code {
        openmp_device::DEFAULT => default_number(),
        openmp_device::INITIAL => INITIAL,
        _ => code - openmp_device::NUMBERED,
    };
    if *OFFLOAD == Offload::Mandatory && number != INITIAL && !kind().has_own_memory() {
        fail!(place, "OMP_TARGET_OFFLOAD is mandatory, but there is no device");
    }
    numbered(number, place)
}

pub fn get_num_devices() -> c_int {
    count(kind()) as c_int
}

/// What `omp_get_device_num` gives in a region whose construct has this code.
pub fn device_number(code: i64) -> c_int {
    let device = if code == 0 { None } else { chosen(code, Place::Nowhere).accelerator() };
    device.map_or_else(get_num_devices, |device| device.id.number as c_int)
}

fn accelerator(number: c_int, routine: &'static str) -> Option<&'static Accelerator> {
    numbered(number.into(), Place::Routine(routine)).accelerator()
}

fn with_session<T>(
    device: &'static Accelerator,
    routine: &'static str,
    act: impl FnOnce(&mut Session) -> T,
) -> T {
    let mut work = Work::new(Place::Routine(routine), Queue::SYNC);
    let result = act(&mut Session::open(device, &mut work));
    work.end(device);
    result
}

pub fn alloc(bytes: usize, number: c_int) -> usize {
    match accelerator(number, "omp_target_alloc") {
        _ if bytes == 0 => 0,
        Some(device) => device.allocate_for_user(bytes).unwrap_or(0),
        // SAFETY: `malloc` has no precondition.
        None => unsafe { libc::malloc(bytes) as usize },
    }
}

pub unsafe fn free(address: usize, number: c_int) {
    let routine = "omp_target_free";
    match accelerator(number, routine) {
        Some(device) if address == 0 || device.free_for_user(address) => {}
        Some(device) => fail!(
            Place::Routine(routine),
            "{address:#x} is not from omp_target_alloc on {}, or was freed before",
            device.id
        ),
        // SAFETY: the caller got it from `malloc` above.
        None => unsafe { libc::free(address as *mut c_void) },
    }
}

pub fn get_mapped_ptr(address: usize, number: c_int) -> usize {
    let routine = "omp_get_mapped_ptr";
    crate::events::lose_track();
    accelerator(number, routine).map_or(address, |device| {
        let mapping = with_session(device, routine, |session| session.table.pointed_to(address));
        mapping.map_or(0, |mapping| mapping.translate(address))
    })
}

pub fn is_present(address: usize, number: c_int) -> c_int {
    let routine = "omp_target_is_present";
    let holds = |session: &mut Session| session.table.holding(address).is_some();
    accelerator(number, routine).is_none_or(|device| with_session(device, routine, holds)).into()
}

pub fn is_accessible(_address: usize, _bytes: usize, number: c_int) -> c_int {
    accelerator(number, "omp_target_is_accessible").is_none().into()
}

pub fn associate(host: usize, device: usize, bytes: usize, offset: usize, number: c_int) -> c_int {
    let routine = "omp_target_associate_ptr";
    let (Some(accelerator), Some(end)) = (accelerator(number, routine), host.checked_add(bytes))
    else {
        return FAILURE;
    };
    if host == 0 || device == 0 || bytes == 0 {
        return FAILURE;
    }
    let device = device.wrapping_add(offset);
    with_session(accelerator, routine, |session| match session.table.holding(host) {
        Some(mapping) if mapping.translate(host) == device => 0,
        Some(_) => FAILURE,
        None => {
            session.map_borrowed(host..end, device);
            // The count is infinite: no `exit data` copies the data back or unmaps it.
            session.table.get_mut(host).into_iter().for_each(|mapping| mapping.structured += 1);
            0
        }
    })
}

pub fn disassociate(host: usize, number: c_int) -> c_int {
    let routine = "omp_target_disassociate_ptr";
    let Some(device) = accelerator(number, routine) else { return FAILURE };
    with_session(device, routine, |session| {
        let Some(mapping) = session.table.get_mut(host) else { return FAILURE };
        mapping.structured = mapping.structured.saturating_sub(1);
        session.unmap_borrowed(host);
        0
    })
}

pub fn memcpy(
    to: usize,
    from: usize,
    bytes: usize,
    to_offset: usize,
    from_offset: usize,
    to_number: c_int,
    from_number: c_int,
) -> c_int {
    let routine = "omp_target_memcpy";
    if bytes == 0 {
        return 0;
    }
    if to == 0 || from == 0 {
        return FAILURE;
    }
    let (to, from) = (to.wrapping_add(to_offset), from.wrapping_add(from_offset));
    let transfer = |device, direction, host, on_device| {
        let patch = Patch::whole(host, on_device, bytes);
        with_session(device, routine, |session| session.move_bytes(direction, Text::NONE, patch));
    };
    match (accelerator(to_number, routine), accelerator(from_number, routine)) {
        (None, None) => host::copy(to, from, bytes),
        (Some(target), None) => transfer(target, Direction::ToDevice, from, to),
        (None, Some(source)) => transfer(source, Direction::ToHost, to, from),
        (Some(target), Some(source)) => {
            target.wait(None);
            with_session(source, routine, |session| session.copy_on_device(to, from, bytes));
        }
    }
    0
}

/// What `omp_target_memcpy_rect` copies.
struct Rectangle {
    addresses: [usize; 2],
    element_bytes: usize,
    /// The volume, the two arrays' offsets, and their extents.
    shape: [Vec<usize>; 5],
}

impl Rectangle {
    /// If there is nothing to copy, gives the routine's answer.
    ///
    /// # Safety
    /// Each array has `rank` elements.
    unsafe fn read(
        addresses: [usize; 2],
        element_bytes: usize,
        rank: c_int,
        arrays: [*const usize; 5],
    ) -> Result<Self, c_int> {
        if addresses == [0, 0] {
            return Err(c_int::MAX);
        }
        if rank < 1 || addresses.contains(&0) || arrays.iter().any(|array| array.is_null()) {
            return Err(FAILURE);
        }
        // SAFETY: the function's contract.
        let shape =
            arrays.map(|it| unsafe { std::slice::from_raw_parts(it, rank as usize) }.to_vec());
        Ok(Self { addresses, element_bytes, shape })
    }

    fn copy(&self, to_number: c_int, from_number: c_int) {
        let [volume, to_offsets, from_offsets, to_extents, from_extents] = &self.shape;
        let ([to, from], last) = (self.addresses, volume.len() - 1);
        for row in 0..volume[..last].iter().product() {
            let start = |offsets: &[usize], extents: &[usize]| {
                let (mut rest, mut stride, mut element) = (row, extents[last], offsets[last]);
                for dimension in (0..last).rev() {
                    element += (offsets[dimension] + rest % volume[dimension]) * stride;
                    rest /= volume[dimension];
                    stride *= extents[dimension];
                }
                element * self.element_bytes
            };
            let (there, here) = (start(to_offsets, to_extents), start(from_offsets, from_extents));
            memcpy(
                to,
                from,
                volume[last] * self.element_bytes,
                there,
                here,
                to_number,
                from_number,
            );
        }
    }
}

/// Each pair is the destination's and then the source's.
///
/// # Safety
/// Each array has `rank` elements.
#[allow(clippy::too_many_arguments)]
pub unsafe fn memcpy_rect(
    to: usize,
    from: usize,
    element_bytes: usize,
    rank: c_int,
    volume: *const usize,
    to_offsets: *const usize,
    from_offsets: *const usize,
    to_extents: *const usize,
    from_extents: *const usize,
    to_number: c_int,
    from_number: c_int,
) -> c_int {
    let arrays = [volume, to_offsets, from_offsets, to_extents, from_extents];
    // SAFETY: the function's contract.
    let part = unsafe { Rectangle::read([to, from], element_bytes, rank, arrays) };
    part.map(|part| part.copy(to_number, from_number)).err().unwrap_or(0)
}

//! OpenACC's profiling interface. The records here are those of `acc_prof.h`.
//!
//! No lock of this module is held during a callback, so it may register and unregister.
#![allow(unsafe_code)]

use super::{Activity, Event, MAY_BE_HEARD, Memory, Shape, scope, thread_number};
use crate::devices::backend::Native;
use crate::devices::{self, DeviceId, Direction};
use crate::error::Place;
use crate::host::{self, Text};
use crate::queue::Queue;
use crate::{lock, select};
use gangway_abi::DeviceKind;
use gangway_abi::profile::directive;
use smallvec::SmallVec;
use std::cell::Cell;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::mem::offset_of;
use std::sync::atomic::Ordering;
use std::sync::{Mutex, Once};

/// The `acc_event_t`s that stand alone or start something; each end is the next number.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    InitStart = 1,
    ShutdownStart = 3,
    RuntimeShutdown = 5,
    Create = 6,
    Delete = 7,
    Alloc = 8,
    Free = 9,
    EnterDataStart = 10,
    ExitDataStart = 12,
    UpdateStart = 14,
    ComputeStart = 16,
    LaunchStart = 18,
    UploadStart = 20,
    DownloadStart = 22,
    WaitStart = 24,
}

const NO_EVENT: c_int = 0;
const LAST_EVENT: c_int = 26;
const REGISTER: c_int = 0;
const TOGGLE: c_int = 1;
const TOGGLE_FOR_THREAD: c_int = 2;
/// As `_OPENACC`.
const VERSION: c_int = 202211;

#[repr(C)]
struct ProfileInfo {
    event: c_int,
    valid_bytes: c_int,
    version: c_int,
    device_type: c_int,
    device_number: c_int,
    thread: c_int,
    queues: [i64; 2],
    file: *const c_char,
    function: *const c_char,
    /// The first and last lines of the construct, and of the function.
    lines: [c_int; 4],
}

#[repr(C)]
pub struct EventInfo {
    event: c_int,
    valid_bytes: c_int,
    directive: c_int,
    is_implicit: c_int,
    tool_info: usize,
    /// A variable's name, bytes and two addresses; or a kernel's name and three sizes.
    details: [usize; 4],
}

#[repr(C)]
struct ApiInfo {
    api: c_int,
    valid_bytes: c_int,
    device_type: c_int,
    vendor: c_int,
    /// Point to the device, the context and the stream.
    handles: [*const c_void; 3],
}

pub type Callback = Option<unsafe extern "C" fn(*mut c_void, *mut EventInfo, *mut c_void)>;

struct Entry {
    event: c_int,
    callback: Callback,
    registrations: u32,
    is_enabled: bool,
}

struct Registry {
    entries: Vec<Entry>,
    /// A bit for each event; that of `NO_EVENT` is for all.
    disabled: u32,
}

static REGISTRY: Mutex<Registry> = Mutex::new(Registry { entries: Vec::new(), disabled: 0 });

thread_local!(static IS_THREAD_ENABLED: Cell<bool> = const { Cell::new(true) });

pub extern "C" fn register(event: c_int, callback: Callback, how: c_int) {
    change("acc_prof_register", event, callback, how, true);
}

pub extern "C" fn unregister(event: c_int, callback: Callback, how: c_int) {
    change("acc_prof_unregister", event, callback, how, false);
}

fn change(routine: &'static str, event: c_int, callback: Callback, how: c_int, is_on: bool) {
    static AT_EXIT: Once = Once::new();
    if !(NO_EVENT..LAST_EVENT).contains(&event) {
        fail!(Place::Routine(routine), "there is no event {event}");
    }
    let registry = &mut *lock(&REGISTRY);
    let address = |callback: Callback| callback.map(|it| it as usize);
    let entry = (registry.entries.iter_mut())
        .find(|it| it.event == event && address(it.callback) == address(callback));
    match (how, entry) {
        (REGISTER, Some(entry)) if is_on => entry.registrations += 1,
        (REGISTER, Some(entry)) => entry.registrations -= 1,
        (REGISTER, None) if is_on && callback.is_some() => {
            registry.entries.push(Entry { event, callback, registrations: 1, is_enabled: true });
            MAY_BE_HEARD.store(true, Ordering::Relaxed);
            AT_EXIT.call_once(|| host::at_exit(shut_runtime_down));
        }
        (TOGGLE, Some(entry)) => entry.is_enabled = is_on,
        (TOGGLE, None) if callback.is_none() => {
            registry.disabled = registry.disabled & !(1 << event) | u32::from(!is_on) << event;
        }
        (REGISTER | TOGGLE, None) => {}
        (TOGGLE_FOR_THREAD, _) => IS_THREAD_ENABLED.set(is_on),
        _ => fail!(Place::Routine(routine), "{how} is not an acc_register_t"),
    }
    registry.entries.retain(|entry| entry.registrations > 0);
}

/// # Safety
/// `name` is a C string or null.
pub unsafe extern "C" fn lookup(name: *const c_char) -> usize {
    // SAFETY: the caller's promise.
    let is_ours =
        !name.is_null() && unsafe { CStr::from_ptr(name) }.to_bytes().starts_with(b"acc_");
    // SAFETY: the same.
    if is_ours { unsafe { libc::dlsym(libc::RTLD_DEFAULT, name) as usize } } else { 0 }
}

/// No callback is registered while `act` runs.
pub fn if_there_are_none(act: impl FnOnce()) {
    let registry = lock(&REGISTRY);
    if registry.entries.is_empty() {
        act();
    }
}

/// Calls the `acc_register_library` of the program, then those of `ACC_PROFLIB`'s libraries.
pub fn load_tools() {
    type Change = extern "C" fn(c_int, Callback, c_int);
    type Start = unsafe extern "C" fn(Change, Change, unsafe extern "C" fn(*const c_char) -> usize);
    let start = |library| {
        // SAFETY: the handle is `dlopen`'s or the default, and `acc_prof.h` gives the signature.
        unsafe {
            let symbol = libc::dlsym(library, c"acc_register_library".as_ptr());
            let start = std::mem::transmute::<*mut c_void, Option<Start>>(symbol);
            start.map(|start| start(register, unregister, lookup)).is_some()
        }
    };
    start(libc::RTLD_DEFAULT);
    let list = std::env::var_os("ACC_PROFLIB").unwrap_or_default();
    for path in list.as_encoded_bytes().split(|&byte| byte == b';').filter(|it| !it.is_empty()) {
        let path = CString::new(path).unwrap_or_default();
        // SAFETY: the user vouches for the library, and the path is a C string.
        let library = unsafe { libc::dlopen(path.as_ptr(), libc::RTLD_LAZY) };
        if library.is_null() {
            // SAFETY: it has no precondition.
            let reason = Text::new(unsafe { libc::dlerror() });
            fail!(Place::Nowhere, "cannot load a library of ACC_PROFLIB: {reason}");
        } else if !start(library) {
            let path = path.to_string_lossy();
            fail!(Place::Nowhere, "{path}, of ACC_PROFLIB, has no acc_register_library");
        }
    }
}

extern "C" fn shut_runtime_down() {
    let device = DeviceId { kind: DeviceKind::Host, number: 0 };
    let subject =
        Subject { is_implicit: true, ..Subject::new(Place::Nowhere, device, Queue::SYNC) };
    open(Kind::RuntimeShutdown, subject);
}

#[derive(Clone, Copy)]
pub struct Subject {
    pub place: Place,
    pub device: DeviceId,
    pub queue: Queue,
    pub directive: i32,
    pub is_implicit: bool,
    pub details: Option<[usize; 4]>,
}

impl Subject {
    pub fn new(place: Place, device: DeviceId, queue: Queue) -> Self {
        let directive = scope::current().directive;
        Self { place, device, queue, directive, is_implicit: false, details: None }
    }
}

/// A start event, with what the tool left in it for the end.
pub struct Reported(Kind, Subject, usize);

pub fn open(kind: Kind, subject: Subject) -> Option<Reported> {
    call(kind as c_int, &subject, 0, false).map(|tool_info| Reported(kind, subject, tool_info))
}

pub fn after(reported: Option<Reported>) {
    if let Some(Reported(kind, subject, tool_info)) = reported {
        call(kind as c_int + 1, &subject, tool_info, true);
    }
}

pub fn before(event: &Event) -> Option<Reported> {
    let mut subject = Subject::new(event.place, event.device, event.queue);
    let (kind, details) = match event.activity {
        Activity::Launch(call, shape) => {
            let [gangs, workers, lanes] = match shape {
                Shape::Gpu { grid, block: [x, y, z] } => {
                    [grid.iter().map(|&it| it as usize).product(), (y * z) as usize, x as usize]
                }
                Shape::Cpu { gangs, .. } => [gangs, 1, 1],
            };
            (Kind::LaunchStart, Some([call.kernel.name as usize, gangs, workers, lanes]))
        }
        Activity::Copy { direction, name, patch } => {
            let is_upload = direction == Direction::ToDevice;
            let details =
                [name.as_ptr() as usize, patch.width * patch.rows, patch.host, patch.device];
            (if is_upload { Kind::UploadStart } else { Kind::DownloadStart }, Some(details))
        }
        Activity::Wait => {
            let is_asked = subject.directive == directive::ROUTINE && event.queue.is_async();
            subject.is_implicit = !is_asked && subject.directive != directive::WAIT;
            (Kind::WaitStart, None)
        }
        Activity::Start => {
            subject.is_implicit = scope::is_announced();
            if !subject.is_implicit && matches!(event.place, Place::Source { .. }) {
                subject.directive = directive::INIT;
            }
            (Kind::InitStart, None)
        }
        Activity::Multiply(_) => {
            (Kind::LaunchStart, Some([c"matrix product".as_ptr() as usize, 0, 0, 0]))
        }
        Activity::Load => return None,
    };
    open(kind, Subject { details, ..subject })
}

/// Memory that stands for none of the host's is not created or deleted.
pub fn memory(kinds: [Kind; 2], device: DeviceId, memory: &Memory) {
    let details =
        [memory.name.as_ptr() as usize, memory.device.len(), memory.host, memory.device.start];
    let subject = Subject::new(scope::current().place, device, Queue::SYNC);
    for kind in kinds {
        if memory.host != 0 || matches!(kind, Kind::Alloc | Kind::Free) {
            open(kind, Subject { details: Some(details), ..subject });
        }
    }
}

/// Returns the `tool_info` that the callbacks leave, unless no tool listens at all.
fn call(event: c_int, subject: &Subject, tool_info: usize, is_end: bool) -> Option<usize> {
    let mut callbacks: SmallVec<[_; 4]> = {
        let registry = lock(&REGISTRY);
        registry.entries.first().filter(|_| IS_THREAD_ENABLED.get())?;
        let is_enabled = registry.disabled & (1 << event | 1 << NO_EVENT) == 0;
        let chosen = |entry: &&Entry| is_enabled && entry.event == event && entry.is_enabled;
        registry.entries.iter().filter(chosen).filter_map(|entry| entry.callback).collect()
    };
    if callbacks.is_empty() {
        return Some(tool_info);
    } else if is_end {
        callbacks.reverse();
    }
    let Subject { place, device, queue, directive, is_implicit, details } = *subject;
    let (file, function, line) = match place {
        Place::Source { file, function, line, .. } => (file, function, line as c_int),
        _ => (Text::NONE, Text::NONE, -1),
    };
    let device_type = select::code_of(device.kind);
    let mut profile = ProfileInfo {
        event,
        valid_bytes: size_of::<ProfileInfo>() as c_int,
        version: VERSION,
        device_type,
        device_number: device.number as c_int,
        thread: thread_number() as c_int,
        queues: [queue.number(); 2],
        file: file.as_ptr(),
        function: function.as_ptr(),
        lines: [line, -1, -1, -1],
    };
    let valid_bytes = details.map_or(offset_of!(EventInfo, details), |_| size_of::<EventInfo>());
    let mut info = EventInfo {
        event,
        valid_bytes: valid_bytes as c_int,
        directive,
        is_implicit: is_implicit.into(),
        tool_info,
        details: details.unwrap_or_default(),
    };
    let is_cuda = device.kind == DeviceKind::Nvidia;
    let card = is_cuda.then(|| devices::started().into_iter().find(|it| it.id == device)).flatten();
    let native = card.map(|card| {
        [Native::Device, Native::Context, Native::Stream(queue)].map(|it| card.backend.native(it))
    });
    let handles = native.as_ref().map_or([std::ptr::null(); 3], |[device, context, stream]| {
        [*device as *const c_void, (&raw const *context).cast(), (&raw const *stream).cast()]
    });
    let valid_bytes = size_of::<ApiInfo>() as c_int;
    let mut api = ApiInfo { api: is_cuda.into(), valid_bytes, device_type, vendor: -1, handles };
    for callback in callbacks {
        // SAFETY: the tool registered it for these records.
        unsafe { callback((&raw mut profile).cast(), &mut info, (&raw mut api).cast()) };
    }
    Some(info.tool_info)
}

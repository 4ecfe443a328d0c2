//! What the program does on its devices, as it happens, for whoever listens: [`notices`] on standard
//! error, the [`recorder`] behind `gangway profile`, and the [`callbacks`] of `acc_prof.h`.
//!
//! With no listener, each function here costs one load and a branch.

pub mod callbacks;
mod log;
mod notices;
mod recorder;
mod scope;
mod stamps;
mod timeline;
mod usage;

pub use scope::{Scope, Stage, announce, locate};

use crate::devices::backend::Patch;
use crate::devices::geometry::Geometry;
use crate::devices::{Call, DeviceId, Direction};
use crate::error::Place;
use crate::host::Text;
use crate::queue::Queue;
use crate::{lock, settings};
use callbacks::{Kind, Subject};
use gangway_abi::profile::directive;
use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{Mutex, Once};
use std::time::Instant;

#[derive(Clone, Copy)]
pub struct Event<'a> {
    pub place: Place,
    pub device: DeviceId,
    pub queue: Queue,
    pub activity: Activity<'a>,
}

#[derive(Clone, Copy)]
pub enum Activity<'a> {
    Launch(&'a Call<'a>, Shape),
    Multiply(&'a gangway_abi::Product),
    Copy {
        direction: Direction,
        name: Text,
        patch: Patch,
    },
    /// The host waits for the event's queue, or for all.
    Wait,
    /// A device starts.
    Start,
    /// A card loads an object's kernels, which may mean compiling them.
    Load,
}

#[derive(Clone, Copy)]
pub enum Shape {
    Gpu { grid: [u32; 3], block: [u32; 3] },
    Cpu { gangs: usize, threads: usize },
}

impl From<Geometry> for Shape {
    fn from(Geometry { grid, block: [x, y] }: Geometry) -> Self {
        Self::Gpu { grid, block: [x, y, 1] }
    }
}

/// True until the first event has shown that nobody listens.
static MAY_BE_HEARD: AtomicBool = AtomicBool::new(true);

#[inline]
fn is_heard() -> bool {
    MAY_BE_HEARD.load(Ordering::Relaxed) && find_listeners()
}

fn find_listeners() -> bool {
    static FOUND: Once = Once::new();
    thread_local!(static IS_FINDING: Cell<bool> = const { Cell::new(false) });
    // A tool may call the runtime while it registers.
    if !FOUND.is_completed() && !IS_FINDING.replace(true) {
        FOUND.call_once(|| {
            let settings = settings::get();
            callbacks::load_tools();
            callbacks::if_there_are_none(|| {
                let is_heard = settings.notify || settings.time || recorder::is_on();
                MAY_BE_HEARD.store(is_heard, Ordering::Relaxed);
            });
        });
    }
    MAY_BE_HEARD.load(Ordering::Relaxed)
}

/// Opens the recording, if one is asked for, so that it starts when the program does.
pub fn load() {
    recorder::is_on();
}

/// From 0, in the order of their first events.
fn thread_number() -> u32 {
    static NEXT: AtomicU32 = AtomicU32::new(0);
    thread_local!(static NUMBER: u32 = NEXT.fetch_add(1, Ordering::Relaxed));
    NUMBER.with(|number| *number)
}

/// Does `work`, and tells whoever listens. `wait` ends the work, so that it can be timed.
#[inline]
pub fn observe<'a>(event: impl FnOnce() -> Event<'a>, work: impl FnOnce(), wait: impl Fn()) {
    if is_heard() {
        let mut work = Some(work);
        tell(&scope::located(event()), &mut || work.take().map_or((), |work| work()), &wait);
    } else {
        work();
    }
}

#[inline(never)]
fn tell(event: &Event, work: &mut dyn FnMut(), wait: &dyn Fn()) {
    let settings = settings::get();
    let is_work = !matches!(event.activity, Activity::Wait | Activity::Start | Activity::Load);
    if settings.notify && is_work {
        notices::notify(event);
    }
    let reported = callbacks::before(event);
    let (recorded, start) = (recorder::begin(event), Instant::now());
    work();
    let must_wait = recorded.as_ref().is_some_and(recorder::Recorded::is_timed_by_host);
    if is_work && (settings.time || must_wait) {
        scope::unheard(wait);
    }
    if settings.time && is_work {
        notices::add_time(event, start.elapsed());
    }
    if let Some(recorded) = recorded {
        recorder::end(recorded);
    }
    callbacks::after(reported);
}

/// Around the host's wait for a queue, or for all.
#[inline]
pub fn wait(device: DeviceId, queue: Option<Queue>, wait: impl FnOnce()) {
    if !is_heard() || scope::is_unheard() {
        return wait();
    }
    let (place, queue) = (scope::current().place, queue.unwrap_or(Queue::SYNC));
    observe(|| Event { place, device, queue, activity: Activity::Wait }, wait, || ());
}

/// Around each call that starts a device unless it has been started.
pub fn start<T>(device: DeviceId, place: Place, start: impl Fn() -> T) -> T {
    if is_heard() && !lock(&STARTED).contains(&device) {
        lock(&STARTED).push(device);
        let event = Event { place, device, queue: Queue::SYNC, activity: Activity::Start };
        let mut started = None;
        tell(&event, &mut || started = Some(start()), &|| ());
        return started.unwrap_or_else(start);
    }
    start()
}

static STARTED: Mutex<Vec<DeviceId>> = Mutex::new(Vec::new());

pub fn shut_down(device: DeviceId, place: Place, shut_down: impl FnOnce()) {
    let is_routine = matches!(place, Place::Routine(_));
    let directive = if is_routine { directive::ROUTINE } else { directive::SHUTDOWN };
    let subject = Subject { directive, ..Subject::new(place, device, Queue::SYNC) };
    let reported = is_heard().then(|| callbacks::open(Kind::ShutdownStart, subject)).flatten();
    shut_down();
    callbacks::after(reported);
}

/// A stretch of device memory, and the host memory that it stands for or zero.
pub struct Memory {
    pub name: Text,
    pub host: usize,
    pub device: Range<usize>,
}

impl Memory {
    pub fn of_user(start: usize, bytes: usize) -> Self {
        Self { name: Text::NONE, host: 0, device: start..start + bytes }
    }
}

#[inline]
pub fn allocated(device: DeviceId, memory: impl FnOnce() -> Memory) {
    if is_heard() {
        callbacks::memory([Kind::Alloc, Kind::Create], device, &memory());
    }
}

#[inline]
pub fn freed(device: DeviceId, memory: impl FnOnce() -> Memory) {
    if is_heard() {
        let memory = memory();
        recorder::with_usage(device, |usage, log| usage.forget(log, &memory.device));
        callbacks::memory([Kind::Delete, Kind::Free], device, &memory);
    }
}

/// The program has been given this device address, and may now use the mapping unseen.
pub fn revealed(device: DeviceId, mapping: Range<usize>) {
    if is_heard() {
        recorder::with_usage(device, |usage, _| usage.reveal(mapping));
    }
}

/// The same, for some mapping of some device.
pub fn lose_track() {
    if is_heard() {
        for device in crate::devices::started() {
            recorder::with_usage(device.id, |usage, _| usage.lose_track());
        }
    }
}

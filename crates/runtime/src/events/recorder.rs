//! Keeps this process's recording for `gangway profile`.

use super::log::{self, At, Log};
use super::stamps::{Stamps, Timing, Unread};
use super::timeline::Timeline;
use super::usage::Usage;
use super::{Activity, Event, Shape, scope, thread_number};
use crate::devices::clock::Stamp;
use crate::devices::{self, DeviceId, Direction};
use crate::error::Place;
use crate::host;
use crate::queue::Queue;
use crate::{lock, ranks};
use gangway_abi::Kernel;
use gangway_abi::profile::{self, DIRECT, Estimate, Header, Total, activity, lane};
use rustc_hash::FxHashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{LazyLock, Mutex};
use std::time::{Duration, Instant, SystemTime};

/// Up to this many bytes, a copy is [`Timing::Brief`].
const BRIEF_BYTES: usize = 16 << 10;
/// Stamps are read after a launch, while the card is busy. At other times that would delay it, so it
/// is done only for the first few events, and for work that was queued many nanoseconds ago.
const FIRST_EVENTS: u64 = 32;
const OVERDUE: u64 = 2_000_000;

/// An activity, its place and device, and the address of the kernel or of the variable's name.
type Key = (u64, Place, usize, usize);

struct Recorder {
    log: Log,
    started: Instant,
    events: u64,
    /// Each has the host addresses of its latest transfers.
    totals: FxHashMap<Key, (At<Total>, [usize; 16])>,
    devices: Vec<Device>,
    timeline: Timeline,
}

struct Device {
    id: DeviceId,
    record: At<profile::Device>,
    usage: Usage,
    stamps: Option<Stamps>,
}

/// An event that has begun.
pub struct Recorded {
    total: At<Total>,
    device: usize,
    queue: Queue,
    lane: u64,
    start: u64,
    kernel: Option<&'static Kernel>,
    method: Method,
}

enum Method {
    Host,
    /// With the host's time after the stamp.
    Stamped(Stamp, u64),
    Brief {
        ends_at_once: bool,
    },
    Untimed,
}

impl Recorded {
    /// Whether the work must have ended before [`end`].
    pub fn is_timed_by_host(&self) -> bool {
        matches!(self.method, Method::Host)
    }
}

static RECORDER: Mutex<Option<Recorder>> = Mutex::new(None);
static HAS_FORKED: AtomicBool = AtomicBool::new(false);
static FOLDER: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
    let folder = std::env::var_os(profile::VARIABLE).filter(|folder| !folder.is_empty())?;
    let folder = std::path::absolute(folder).ok()?;
    match Recorder::open(&folder) {
        Ok(recorder) => *lock(&RECORDER) = Some(recorder),
        Err(error) => {
            fail!(Place::Nowhere, "cannot write a profile in {}: {error}", folder.display())
        }
    }
    extern "C" fn note_fork() {
        HAS_FORKED.store(true, Ordering::Relaxed);
    }
    log::after_fork(note_fork);
    host::at_exit(finish);
    Some(folder)
});

pub fn is_on() -> bool {
    FOLDER.is_some()
}

fn with<T>(act: impl FnOnce(&mut Recorder) -> io::Result<T>) -> Option<T> {
    let folder = FOLDER.as_ref()?;
    let mut recorder = lock(&RECORDER);
    if HAS_FORKED.load(Ordering::Relaxed) {
        HAS_FORKED.store(false, Ordering::Relaxed);
        *recorder = Recorder::open(folder).ok();
    }
    let result = act(recorder.as_mut()?);
    if let Err(error) = &result {
        say!("warning: the profile ends here: {error}");
        *recorder = None;
    }
    result.ok()
}

pub fn with_usage(id: DeviceId, act: impl FnOnce(&mut Usage, &mut Log)) {
    if id.kind.has_own_memory() {
        with(|recorder| {
            let device = recorder.device(id)?;
            act(&mut recorder.devices[device].usage, &mut recorder.log);
            Ok(())
        });
    }
}

pub fn begin(event: &Event) -> Option<Recorded> {
    with(|recorder| recorder.begin(event))
}

pub fn end(recorded: Recorded) {
    with(|recorder| recorder.end(recorded));
}

extern "C" fn finish() {
    // A signal handler may have called `exit` while this thread had the lock.
    let is_free = |_| {
        let is_free = RECORDER.try_lock().is_ok();
        std::thread::sleep(Duration::from_millis((!is_free).into()));
        is_free
    };
    if !HAS_FORKED.load(Ordering::Relaxed) && (0..100).any(is_free) {
        with(|recorder| {
            (0..recorder.devices.len()).try_for_each(|it| recorder.read_stamps(it, true))?;
            let now = recorder.now();
            let header = recorder.log.header();
            (header.latest, header.has_exited) = (header.latest.max(now), 1);
            Ok(())
        });
    }
}

impl Recorder {
    fn open(folder: &Path) -> io::Result<Self> {
        let (started, process) = (Instant::now(), std::process::id());
        let since = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as u64;
        let header = Header {
            magic: profile::MAGIC,
            version: profile::VERSION,
            process: process.into(),
            rank: ranks::global().map_or(0, |rank| rank + 1),
            started: since,
            ..Header::default()
        };
        std::fs::create_dir_all(folder)?;
        let name = format!("{process}-{since}.{}", profile::EXTENSION);
        let mut log = Log::create(&folder.join(name), header)?;
        let machine = std::fs::read_to_string("/proc/sys/kernel/hostname").unwrap_or_default();
        let program = std::fs::read_link("/proc/self/exe").unwrap_or_default();
        let parent = std::os::unix::process::parent_id().into();
        log.push(profile::Process { parent }, &[machine.trim(), &program.to_string_lossy()])?;
        let (totals, devices, timeline) = Default::default();
        Ok(Self { log, started, events: 0, totals, devices, timeline })
    }

    fn now(&self) -> u64 {
        self.started.elapsed().as_nanos() as u64
    }

    fn device(&mut self, id: DeviceId) -> io::Result<usize> {
        if let Some(known) = self.devices.iter().position(|device| device.id == id) {
            return Ok(known);
        }
        let name = devices::describe(id).map(|it| it.name).unwrap_or_default();
        let record = self.log.push(profile::Device::default(), &[&name.to_string_lossy()])?;
        let written = self.log.get(record);
        (written.kind, written.number) = (id.kind as u64, id.number as u64);
        self.devices.push(Device { id, record, usage: Usage::default(), stamps: None });
        Ok(self.devices.len() - 1)
    }

    /// The device has started by its first piece of work.
    fn find_clock(&mut self, index: usize) {
        let id = self.devices[index].id;
        let started = devices::started().into_iter().find(|it| it.id == id);
        let Some(stamps) = started.and_then(|it| Stamps::new(it, || self.now())) else { return };
        let (kind, number) = (id.kind as u64, id.number as u64);
        *self.log.get(self.devices[index].record) =
            profile::Device { kind, number, ..stamps.clock().describe() };
        self.devices[index].stamps = Some(stamps);
    }

    fn add_total(&mut self, event: &Event, activity: u64, device: usize) -> io::Result<At<Total>> {
        let is_work = !matches!(activity, activity::WAIT | activity::START);
        if is_work && self.devices[device].stamps.is_none() {
            self.find_clock(device);
        }
        let record = self.devices[device].record;
        let directive = scope::current().directive as u64;
        let mut total = Total { activity, device: record.offset(), directive, ..Total::default() };
        let (file, function) = match event.place {
            Place::Source { file, function, line, .. } => {
                total.line = line.into();
                (file.to_string(), function.to_string())
            }
            Place::Routine(name) => (String::new(), name.to_owned()),
            Place::Nowhere => Default::default(),
        };
        let (name, facts) = match event.activity {
            Activity::Launch(call, _) => {
                (host::Text::new(call.kernel.name).to_string(), call.facts().to_string())
            }
            Activity::Start => ("device".to_owned(), String::new()),
            Activity::Load => ("kernels".to_owned(), String::new()),
            Activity::Multiply(_) => ("matrix product".to_owned(), String::new()),
            Activity::Copy { name, .. } => (name.to_string(), String::new()),
            _ => Default::default(),
        };
        self.log.push(total, &[&file, &function, &name, &facts])
    }

    fn begin(&mut self, event: &Event) -> io::Result<Recorded> {
        let (activity, identity) = match event.activity {
            Activity::Launch(call, _) => (activity::LAUNCH, &raw const *call.kernel as usize),
            Activity::Copy { direction: Direction::ToDevice, name, .. } => {
                (activity::UPLOAD, name.as_ptr() as usize)
            }
            Activity::Copy { name, .. } => (activity::DOWNLOAD, name.as_ptr() as usize),
            Activity::Wait => (activity::WAIT, 0),
            Activity::Start => (activity::START, 0),
            Activity::Load => (activity::START, 1),
            Activity::Multiply(_) => (activity::LAUNCH, 0),
        };
        // Describing a card starts its driver, which is part of starting the card.
        let arrival = self.now();
        let device = self.device(event.device)?;
        let key = (activity, event.place, device, identity);
        if !self.totals.contains_key(&key) {
            let total = self.add_total(event, activity, device)?;
            self.totals.insert(key, (total, Default::default()));
        }
        let (at, latest) = self.totals.get_mut(&key).expect("it was just added");
        let (at, usage) = (*at, &mut self.devices[device].usage);
        let total = self.log.get(at);
        total.count += 1;
        match event.activity {
            Activity::Launch(call, shape) => {
                count_launch(total, call.estimate(shape), Some(shape));
                if call.kernel.flags & DIRECT == 0 {
                    usage.lose_track();
                }
            }
            Activity::Multiply(product) => count_launch(total, Some(estimate(product)), None),
            Activity::Copy { direction, patch, .. } => {
                total.bytes += (patch.width * patch.rows) as u64;
                if latest.contains(&patch.host) {
                    total.repeated += 1;
                } else {
                    latest.rotate_right(1);
                    latest[0] = patch.host;
                }
                let range = patch.device..patch.device + patch.host_range().len();
                match direction {
                    Direction::ToDevice => usage.upload(&mut self.log, range, at),
                    Direction::ToHost => usage.download(&mut self.log, range, at),
                }
            }
            _ => {}
        }

        self.events += 1;
        let is_work = !matches!(activity, activity::WAIT | activity::START);
        let lane = match event.queue {
            _ if !is_work || !event.device.kind.has_own_memory() => {
                lane::THREAD + u64::from(thread_number())
            }
            Queue::SYNC => lane::SYNCHRONOUS,
            queue => match queue.stream_number() {
                Some(stream) => lane::STREAM + stream as u64,
                None => (queue.number() as u64).min(lane::STREAM - 1),
            },
        };
        let start = if is_work { self.now() } else { arrival };
        let queue = event.queue;
        let method =
            match (self.devices[device].stamps.as_mut().filter(|_| is_work), event.activity) {
                (None, _) => Method::Host,
                (Some(stamps), _) if stamps.is_full() => Method::Untimed,
                (_, Activity::Copy { patch, .. })
                    if patch.rows == 1 && patch.width <= BRIEF_BYTES =>
                {
                    Method::Brief {
                        ends_at_once: activity == activity::DOWNLOAD && !queue.is_async(),
                    }
                }
                (Some(stamps), _) => Method::Stamped(stamps.stamp(queue), self.now()),
            };
        let kernel =
            if let Activity::Launch(call, _) = event.activity { Some(call.kernel) } else { None };
        Ok(Recorded { total: at, device, queue, lane, start, kernel, method })
    }

    fn end(&mut self, recorded: Recorded) -> io::Result<()> {
        let Recorded { total, device, queue, lane, start, kernel, method } = recorded;
        let now = self.now();
        // A kernel on the CPU may have forked.
        let Some(Device { stamps, .. }) = self.devices.get_mut(device) else { return Ok(()) };
        if let Method::Host = method {
            self.timeline.add(&mut self.log, total, lane, [start, now])?;
        }
        let Some(stamps) = stamps else { return Ok(()) };
        let timing = match method {
            Method::Stamped(before, stamped) => Some(Timing::Stamped {
                stamps: [before, stamps.stamp(queue)],
                launching: if kernel.is_some() { now - stamped } else { 0 },
            }),
            Method::Brief { ends_at_once } => {
                Some(Timing::Brief { returned: now, has_ended: ends_at_once })
            }
            Method::Host | Method::Untimed => None,
        };
        let row = self.log.get(total);
        if let Some(kernel) = kernel.filter(|_| row.registers == 0) {
            [row.registers, row.shared_bytes, row.local_bytes] = stamps.clock().resources(kernel);
        }
        stamps.unread.extend(timing.map(|timing| Unread { total, lane, queued: start, timing }));
        let is_overdue = stamps.unread.front().is_some_and(|it| now > it.queued + OVERDUE);
        if kernel.is_some() || is_overdue || self.events <= FIRST_EVENTS {
            self.read_stamps(device, false)?;
        }
        Ok(())
    }

    fn read_stamps(&mut self, device: usize, may_wait: bool) -> io::Result<()> {
        let Some(stamps) = &mut self.devices[device].stamps else { return Ok(()) };
        while let Some((work, times)) = stamps.read(may_wait) {
            self.timeline.add(&mut self.log, work.total, work.lane, times)?;
        }
        Ok(())
    }
}

fn estimate(product: &gangway_abi::Product) -> Estimate {
    let [rows, columns, depth, element] =
        [product.rows, product.columns, product.depth, product.element_bytes].map(|it| it as i64);
    let operations = |bytes| if element == bytes { 2 * rows * columns * depth } else { 0 };
    Estimate {
        iterations: rows * columns,
        bytes: element * (rows * depth + depth * columns + rows * columns),
        single_operations: operations(4),
        double_operations: operations(8),
    }
}

fn count_launch(total: &mut Total, estimate: Option<Estimate>, shape: Option<Shape>) {
    let sizes = match shape {
        Some(Shape::Gpu { grid, block }) => [grid, block].map(|it| it.map(u64::from)),
        Some(Shape::Cpu { gangs, threads }) => [[gangs as u64, 1, 1], [threads as u64, 1, 1]],
        None => Default::default(),
    };
    [[total.grid_x, total.grid_y, total.grid_z], [total.block_x, total.block_y, total.block_z]] =
        sizes;
    let Some(estimate) = estimate else { return };
    let add = |sum: &mut u64, value: i64| {
        *sum = sum.saturating_add(value.max(0) as u64);
        u64::from(value >= 0)
    };
    total.with_iterations += add(&mut total.iterations, estimate.iterations);
    total.with_bytes += add(&mut total.bytes, estimate.bytes);
    total.with_operations += add(&mut total.single_operations, estimate.single_operations)
        & add(&mut total.double_operations, estimate.double_operations);
}

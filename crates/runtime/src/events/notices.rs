//! `GANGWAY_NOTIFY` and `GANGWAY_TIME`.

use super::{Activity, Event, Shape};
use crate::devices::{DeviceId, Direction};
use crate::error::{Bytes, Place, write_line};
use crate::host::{self, Text};
use crate::lock;
use gangway_abi::Product;
use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::{Mutex, Once};
use std::time::Duration;

pub fn notify(event: &Event) {
    let Event { place, device, queue, activity } = event;
    let mut line = format!("{} {place} device={device}", activity.verb());
    if queue.is_async() {
        let _ = write!(line, " queue={}", queue.number());
    }
    if let Place::Source { function, .. } = place {
        let _ = write!(line, " function={function}");
    }
    let _ = match activity {
        Activity::Launch(_, Shape::Gpu { grid: [x, y, z], block: [width, height, 1] }) => {
            write!(line, " grid={x}x{y}x{z} block={width}x{height}")
        }
        Activity::Launch(_, Shape::Gpu { grid: [x, y, z], block: [width, height, depth] }) => {
            write!(line, " grid={x}x{y}x{z} block={width}x{height}x{depth}")
        }
        Activity::Launch(_, Shape::Cpu { gangs, threads }) => {
            write!(line, " gangs={gangs} threads={threads}")
        }
        Activity::Multiply(Product { rows, columns, depth, .. }) => {
            write!(line, " product={rows}x{columns}x{depth}")
        }
        Activity::Copy { name: Text::NONE, patch, .. } => {
            write!(line, " bytes={}", patch.width * patch.rows)
        }
        Activity::Copy { name, patch, .. } => {
            write!(line, " bytes={} variable={name}", patch.width * patch.rows)
        }
        Activity::Wait | Activity::Start | Activity::Load => Ok(()),
    };
    say!("{line}");
}

impl Activity<'_> {
    fn verb(&self) -> &'static str {
        match self {
            Self::Copy { direction: Direction::ToDevice, .. } => "upload",
            Self::Copy { direction: Direction::ToHost, .. } => "download",
            _ => "launch",
        }
    }
}

#[derive(Default)]
struct Total {
    count: u64,
    time: Duration,
    bytes: usize,
}

/// By place, activity and device. The keys own their text, since a library may be gone at exit.
static TOTALS: Mutex<BTreeMap<(String, String, DeviceId), Total>> = Mutex::new(BTreeMap::new());

pub fn add_time(event: &Event, time: Duration) {
    static PRINT_AT_EXIT: Once = Once::new();
    PRINT_AT_EXIT.call_once(|| host::at_exit(print_totals));
    let (what, bytes) = match &event.activity {
        Activity::Copy { name, patch, .. } => {
            (format!("{} {name}", event.activity.verb()), patch.width * patch.rows)
        }
        launch => (launch.verb().to_owned(), 0),
    };
    let mut totals = lock(&TOTALS);
    let total = totals.entry((event.place.to_string(), what, event.device)).or_default();
    total.count += 1;
    total.time += time;
    total.bytes += bytes;
}

extern "C" fn print_totals() {
    let mut totals: Vec<_> = std::mem::take(&mut *lock(&TOTALS)).into_iter().collect();
    totals.sort_by_key(|(_, total)| std::cmp::Reverse(total.time));
    say!("time by place");
    write_line(format_args!(
        "{:>12} {:>9} {:>12} {:>12}  {:<12} what",
        "total ms", "count", "each us", "moved", "device"
    ));
    for ((place, what, device), Total { count, time, bytes }) in totals {
        let moved = if bytes == 0 { "-".to_owned() } else { Bytes(bytes).to_string() };
        write_line(format_args!(
            "{:>12.3} {count:>9} {:>12.1} {moved:>12}  {:<12} {place} {what}",
            time.as_secs_f64() * 1e3,
            time.as_secs_f64() * 1e6 / count as f64,
            device.to_string(),
        ));
    }
}

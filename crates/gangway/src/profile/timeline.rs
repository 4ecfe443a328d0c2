//! The lanes of the timeline, and the trace that Perfetto opens.

use super::model::{Device, Place, Profile};
use super::recording::{Recording, Texts};
use gangway_abi::profile::{Total, activity, lane};
use serde::Serialize;
use serde_json::json;
use std::collections::BTreeMap;
use std::io::{self, Write};

/// For all processes together; a browser draws this many without a pause.
const MOST_SPANS: usize = 120_000;

#[derive(Serialize, Default)]
pub struct Timeline {
    labels: Vec<Label>,
    lanes: Vec<Lane>,
    #[serde(skip)]
    numbers: BTreeMap<Label, usize>,
}

#[derive(Serialize, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Label {
    kind: &'static str,
    #[serde(flatten)]
    pub place: Place,
    pub name: String,
}

#[derive(Serialize)]
struct Lane {
    process: usize,
    name: String,
    /// In order, and apart.
    spans: Vec<Span>,
}

/// Its start and end in nanoseconds, its label, how many events it stands for, and their time.
#[derive(Serialize, Clone, Copy)]
struct Span(u64, u64, usize, u64, u64);

impl Label {
    pub fn new(total: &Total, texts: &Texts) -> Self {
        let kind = match total.activity {
            activity::LAUNCH => "kernel",
            activity::UPLOAD => "upload",
            activity::DOWNLOAD => "download",
            activity::WAIT => "wait",
            _ => "start",
        };
        // Clang adds to the name for the body of a parallel region of the host's.
        let function = texts.function.split(".omp_outlined").next().unwrap_or_default().to_owned();
        let mut place = Place { file: texts.file.clone(), line: total.line, function };
        // Flang writes a main program's name in capitals.
        if place.is_fortran() {
            place.function.make_ascii_lowercase();
        }
        Self { kind, place, name: texts.name.clone() }
    }

    fn title(&self) -> String {
        let Self { kind, place, name } = self;
        let words = match *kind {
            "kernel" if !place.file.is_empty() => {
                [&place.function, "", &place.to_string()].join(" ")
            }
            _ => [kind, &**name, &place.to_string()].join(" "),
        };
        words.replace("  ", " ").trim().to_owned()
    }
}

/// Joins neighbours into spans of at most `width`.
fn coarsen(spans: &mut Vec<Span>, width: u64) {
    spans.dedup_by(|Span(_, end, label, count, busy), kept| {
        let joins = *end - kept.0 <= width;
        if joins {
            let label = if *busy > kept.4 { *label } else { kept.2 };
            *kept = Span(
                kept.0,
                *end,
                label,
                kept.3.saturating_add(*count),
                kept.4.saturating_add(*busy),
            );
        }
        joins
    });
}

impl Timeline {
    /// The process began `offset` nanoseconds after the first of all `processes`.
    pub fn add(&mut self, recording: &Recording, process: usize, offset: u64, processes: usize) {
        let mut labels = BTreeMap::new();
        for (at, (total, texts)) in &recording.totals {
            let number = self.numbers.entry(Label::new(total, texts)).or_insert_with_key(|label| {
                self.labels.push(label.clone());
                self.labels.len() - 1
            });
            labels.insert(*at, *number);
        }
        let mut lanes: BTreeMap<_, Vec<Span>> = BTreeMap::new();
        for span in &recording.spans {
            let (total, _) = &recording.totals[&span.total];
            let is_host = matches!(total.activity, activity::WAIT | activity::START);
            let (device, activity) = if is_host { (0, 0) } else { (total.device, total.activity) };
            let [start, end] = [span.start, span.end].map(|time| time.saturating_add(offset));
            // The synchronous queue comes first.
            let lane = lanes.entry((device, span.lane.wrapping_add(1), activity)).or_default();
            lane.push(Span(start, end, labels[&span.total], span.count, span.busy));
        }
        for spans in lanes.values_mut() {
            spans.sort_by_key(|span| span.0);
            let mut reached = 0;
            for Span(start, end, ..) in spans {
                *start = reached.max(*start);
                *end = (*start).max(*end);
                reached = *end;
            }
        }
        let most = (MOST_SPANS / processes).max(lanes.len());
        let mut width = 1000u64;
        while lanes.values().map(Vec::len).sum::<usize>() > most {
            lanes.values_mut().for_each(|spans| coarsen(spans, width));
            width = width.saturating_mul(2);
        }
        for ((device, number, activity), spans) in lanes {
            let device = recording.devices.get(&device).map(|(it, name)| Device::new(it, name));
            let queue = match number.wrapping_sub(1) {
                lane::SYNCHRONOUS | lane::THREAD => String::new(),
                lane::OTHERS => " others".to_owned(),
                thread @ lane::THREAD.. => format!(" thread {}", thread - lane::THREAD),
                stream @ lane::STREAM.. => format!(" stream {}", stream - lane::STREAM),
                queue => format!(" queue {queue}"),
            };
            let name = match (device, activity) {
                (None, _) => format!("host{queue} waits"),
                (Some(device), activity::UPLOAD) => format!("{device}{queue} uploads"),
                (Some(device), activity::DOWNLOAD) => format!("{device}{queue} downloads"),
                (Some(device), _) => format!("{device}{queue} kernels"),
            };
            self.lanes.push(Lane { process, name, spans });
        }
    }
}

/// In Chrome's trace event format.
pub fn write_trace(profile: &Profile, out: &mut dyn Write) -> io::Result<()> {
    let Timeline { labels, lanes, .. } = &profile.timeline;
    let name = |kind, pid: usize, tid: usize, name: String| json!({ "ph": "M", "name": kind, "pid": pid + 1, "tid": tid, "args": { "name": name } });
    let processes = profile.processes.iter().enumerate().map(|(pid, process)| {
        name("process_name", pid, 0, format!("{} on {}", process.label, process.machine))
    });
    // Perfetto takes a thread with its process's number for the main one.
    let numbered = || lanes.iter().zip(profile.processes.len() + 1..);
    let threads = numbered().map(|(it, tid)| name("thread_name", it.process, tid, it.name.clone()));
    let titles: Vec<_> = labels.iter().map(Label::title).collect();
    let micro = |nanoseconds: u64| nanoseconds as f64 / 1e3;
    let spans = numbered().flat_map(|(lane, tid)| {
        let titles = &titles;
        lane.spans.iter().map(move |&Span(start, end, label, count, busy)| {
            let name = match count {
                1 => titles[label].clone(),
                _ => format!("{count} events, mostly {}", titles[label]),
            };
            json!({
                "ph": "X", "name": name, "cat": labels[label].kind, "pid": lane.process + 1,
                "tid": tid, "ts": micro(start), "dur": micro(end - start),
                "args": { "events": count, "busy_us": micro(busy) },
            })
        })
    });
    write!(out, r#"{{"version":{},"displayTimeUnit":"ns","traceEvents":["#, profile.version)?;
    for (index, event) in processes.chain(threads).chain(spans).enumerate() {
        write!(out, "{}\n{event}", if index == 0 { "" } else { "," })?;
    }
    writeln!(out, "\n]}}")
}

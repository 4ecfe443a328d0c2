//! A profile as text for a terminal.

use super::model::{Device, Profile, Region};
use super::units::{bandwidth, bytes, list, percent, time};
use crate::text;
use std::fmt::Write;

const MOST_ROWS: usize = 30;
const WIDTH: usize = 100;

fn or_dash<T>(value: Option<T>, show: impl Fn(T) -> String) -> String {
    value.map_or("-".to_owned(), show)
}

/// Without a template's arguments.
fn function(region: &Region) -> String {
    region.place.function.split('<').next().unwrap_or_default().to_owned()
}

pub fn shape(region: &Region) -> String {
    let sizes = |sizes: [u64; 3]| {
        let used = sizes.iter().rposition(|&size| size != 1).unwrap_or(0);
        sizes[..=used].iter().map(u64::to_string).collect::<Vec<_>>().join("x")
    };
    let is_threads = region.device.is_cpu() && !region.facts.as_ref().is_some_and(|it| it.is_cuda);
    match region.block {
        // The runtime's own kernel, such as a matrix product.
        [0, ..] => region.kernel.clone(),
        [1, ..] if is_threads => "1 thread".to_owned(),
        [threads, ..] if is_threads => format!("{threads} threads"),
        block => format!("{} of {}", sizes(region.grid), sizes(block)),
    }
}

/// What ran where, and what the figures can be trusted for.
pub fn summary(profile: &Profile) -> Vec<String> {
    let describe = |device: &&Device| match device.peak_bytes_per_second {
        Some(peak) => format!("{} (peak {})", device.name, bandwidth(peak)),
        None => device.name.clone(),
    };
    let devices = profile.devices();
    if devices.is_empty() {
        return vec![format!("The program used no device in its {}.", time(profile.seconds))];
    }
    let count = profile.processes.len();
    let starting = profile.processes.iter().map(|it| it.starting_seconds).fold(0.0, f64::max);
    let mut lines = vec![format!(
        "{} on {}{}: kernels {}, transfers {}{}.",
        time(profile.seconds),
        list(&devices.iter().map(describe).collect::<Vec<_>>()),
        if count > 1 { format!(", summed over {count} processes") } else { String::new() },
        time(profile.kernel_seconds),
        time(profile.transfer_seconds),
        if starting > 1e-3 { format!(", start-up {}", time(starting)) } else { String::new() },
    )];
    if profile.processes.iter().any(|process| !process.has_exited) {
        lines.push("The program did not exit normally; this is its profile up to then.".into());
    }
    if devices.iter().all(|device| device.is_cpu()) {
        let note = "The CPU needs no transfers; --device=emulator shows those of a GPU.";
        lines.extend(profile.transfers.is_empty().then(|| note.to_owned()));
    } else if !devices.iter().any(|device| device.is_card()) {
        lines.push("The emulator's counts and bytes are a GPU's; its times are not.".into());
    }
    lines
}

fn section<const COLUMNS: usize>(
    heading: [&str; COLUMNS],
    rows: impl ExactSizeIterator<Item = [String; COLUMNS]>,
) -> String {
    let more = rows.len().saturating_sub(MOST_ROWS);
    let rows: Vec<_> = rows.take(MOST_ROWS).map(|row| row.map(|cell| printable(&cell))).collect();
    match (rows.len(), more) {
        (0, _) => String::new(),
        (_, 0) => format!("\n{}", text::table(heading, &rows)),
        _ => format!(
            "\n{}and {more} more; --html and --json have all\n",
            text::table(heading, &rows)
        ),
    }
}

/// A name must not steer the terminal.
fn printable(text: &str) -> String {
    let shown = |c: char| if c.is_control() { c.escape_default().collect() } else { c.to_string() };
    text.chars().map(shown).collect()
}

fn wrapped(first: &str, text: &str) -> String {
    let mut lines = vec![first.to_owned()];
    for word in printable(text).split(' ') {
        let last = lines.len() - 1;
        if lines[last].chars().count() + word.chars().count() < WIDTH {
            lines[last] += &format!(" {word}");
        } else {
            lines.push(format!("   {word}"));
        }
    }
    lines.join("\n") + "\n"
}

pub fn of(profile: &Profile) -> String {
    let mut out: String = summary(profile).iter().map(|line| printable(line) + "\n").collect();
    let regions = profile.regions.iter().map(|region| {
        let peak = region.share_of_peak_bandwidth.map(|share| format!(" ({})", percent(share)));
        [
            region.place.to_string(),
            function(region),
            region.launches.to_string(),
            time(region.seconds),
            percent(region.share),
            or_dash(region.each_seconds(), time),
            shape(region),
            or_dash(region.registers, |count| count.to_string()),
            or_dash(region.bytes_per_second, bandwidth) + &peak.unwrap_or_default(),
        ]
    });
    out += &section(
        [
            "REGION",
            "FUNCTION",
            "LAUNCHES",
            "TIME",
            "SHARE",
            "EACH",
            "SHAPE",
            "REGISTERS",
            "BANDWIDTH",
        ],
        regions,
    );
    let variables = profile.variables.iter().map(|it| {
        [
            it.name.clone(),
            it.uploads.to_string(),
            bytes(it.uploaded_bytes as f64),
            it.downloads.to_string(),
            bytes(it.downloaded_bytes as f64),
            time(it.seconds),
            percent(it.share),
        ]
    });
    out += &section(
        ["VARIABLE", "UPLOADS", "TO DEVICE", "DOWNLOADS", "TO HOST", "TIME", "SHARE"],
        variables,
    );
    let processes = profile.processes.iter().map(|it| {
        let devices: Vec<_> = it.devices.iter().map(Device::to_string).collect();
        [
            it.label.clone(),
            it.machine.clone(),
            devices.join(" "),
            time(it.seconds),
            time(it.kernel_seconds),
            time(it.transfer_seconds),
        ]
    });
    if processes.len() > 1 {
        out +=
            &section(["PROCESS", "MACHINE", "DEVICE", "TIME", "KERNELS", "TRANSFERS"], processes);
    }
    for (number, advice) in (1..).zip(&profile.advice) {
        let _ = write!(out, "{}", if number == 1 { "\nAdvice\n" } else { "" });
        out += &wrapped(&format!("{number}."), &format!("{}: {}", advice.place, advice.problem));
        out += &wrapped("  ", &advice.fix);
        out.extend(advice.write.iter().map(|line| format!("       {}\n", printable(line))));
    }
    out
}

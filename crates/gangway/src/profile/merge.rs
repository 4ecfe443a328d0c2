//! Makes one profile of the recordings of all a run's processes.

use super::facts::Facts;
use super::model::*;
use super::recording::{self, Recording, Texts};
use super::timeline::Label;
use crate::system;
use anyhow::Result;
use gangway_abi::profile::{self, Total, activity};
use std::collections::BTreeMap;
use std::path::Path;

/// The totals of all processes for one thing at one place.
struct Row {
    total: Total,
    texts: Texts,
    device: Device,
    processes: u64,
}

impl Row {
    fn add(&mut self, more: &Total) {
        let own = &mut self.total;
        if more.timed > 0 {
            own.shortest =
                if own.timed > 0 { own.shortest.min(more.shortest) } else { more.shortest };
            own.longest = own.longest.max(more.longest);
        }
        macro_rules! sum {
            ($($field:ident)*) => { $(own.$field = own.$field.saturating_add(more.$field);)* };
        }
        sum!(count timed time bytes single_operations double_operations iterations with_bytes
            with_operations with_iterations repeated needless overwritten);
        self.processes += 1;
    }
}

impl Region {
    fn new(place: Place, row: Row) -> Self {
        let Row { total, texts, device, processes } = row;
        let mean = |sum: u64, count: u64| (count > 0).then(|| sum as f64 / count as f64);
        let of_card = |value| device.is_card().then_some(value).filter(|_| total.registers > 0);
        let facts = Facts::parse(&texts.facts);
        let mut region = Self {
            last_line: facts.as_ref().and_then(|it| it.last_line).unwrap_or(0).max(place.line),
            place,
            kernel: texts.name,
            launches: total.count,
            timed_launches: total.timed,
            seconds: seconds(total.time),
            shortest_seconds: seconds(total.shortest),
            longest_seconds: seconds(total.longest),
            share: 0.0,
            grid: [total.grid_x, total.grid_y, total.grid_z],
            block: [total.block_x, total.block_y, total.block_z],
            registers: of_card(total.registers),
            shared_bytes: of_card(total.shared_bytes),
            local_bytes: of_card(total.local_bytes),
            iterations: mean(total.iterations, total.with_iterations),
            bytes: mean(total.bytes, total.with_bytes),
            single_operations: mean(total.single_operations, total.with_operations),
            double_operations: mean(total.double_operations, total.with_operations),
            bytes_per_second: None,
            flops: None,
            share_of_peak_bandwidth: None,
            device,
            facts,
            processes,
        };
        let each = region.each_seconds().filter(|&each| each > 0.0);
        let ratio = |part: Option<f64>, whole: Option<f64>| Some(part? / whole?);
        region.bytes_per_second = ratio(region.bytes, each);
        region.flops = ratio(region.operations(), each);
        region.share_of_peak_bandwidth =
            ratio(region.bytes_per_second, region.device.peak_bytes_per_second);
        region
    }
}

impl Process {
    fn new(recording: &Recording) -> Self {
        let Recording { header, machine, program, .. } = recording;
        let time = |activities: &[u64]| {
            let totals = recording.totals.values().filter(|it| activities.contains(&it.0.activity));
            totals.fold(0.0, |sum, (total, _)| sum + seconds(total.time))
        };
        let rank = header.rank.checked_sub(1);
        Self {
            label: rank.map_or(format!("process {}", header.process), |it| format!("rank {it}")),
            rank,
            pid: header.process,
            machine: machine.clone(),
            program: program.clone(),
            has_exited: header.has_exited != 0,
            devices: recording.devices.values().map(|(it, name)| Device::new(it, name)).collect(),
            seconds: seconds(header.latest),
            kernel_seconds: time(&[activity::LAUNCH]),
            transfer_seconds: time(&[activity::UPLOAD, activity::DOWNLOAD]),
            waiting_seconds: time(&[activity::WAIT]),
            starting_seconds: time(&[activity::START]),
        }
    }
}

impl Profile {
    /// `None` if the folder holds no recording. One recording at a time is in memory.
    pub fn read(folder: &Path) -> Result<Option<Self>> {
        let mut files = Vec::new();
        for path in system::entries(folder)? {
            if path.extension().is_some_and(|it| it == profile::EXTENSION) {
                files.extend(recording::header(&path)?.map(|it| (it.rank, it.started, path)));
            }
        }
        files.sort();
        let Some(start) = files.iter().map(|file| file.1).min() else { return Ok(None) };
        let mut all = Self { version: VERSION, ..Self::default() };
        let mut rows: BTreeMap<_, Row> = BTreeMap::new();
        for (_, started, path) in &files {
            let recording = Recording::read(path)?;
            let process = Process::new(&recording);
            all.seconds = all.seconds.max(seconds(started - start) + process.seconds);
            all.kernel_seconds += process.kernel_seconds;
            all.transfer_seconds += process.transfer_seconds;
            all.timeline.add(&recording, all.processes.len(), started - start, files.len());
            all.processes.push(process);
            for (total, texts) in recording.totals.into_values() {
                let (device, name) = &recording.devices[&total.device];
                let Label { place, name: what, .. } = Label::new(&total, &texts);
                let key = (total.activity, place, what, device.kind, name.clone());
                if let Some(row) = rows.get_mut(&key) {
                    row.add(&total);
                } else {
                    let device = Device::new(device, name);
                    rows.insert(key, Row { total, texts, device, processes: 1 });
                }
            }
        }
        for ((activity, place, ..), row) in rows {
            all.add_row(activity, place, row);
        }
        all.regions.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
        all.transfers.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
        all.variables = variables(&all.transfers);
        all.advice = super::advice::give(&all);
        Ok(Some(all))
    }

    fn add_row(&mut self, activity: u64, place: Place, row: Row) {
        let time = seconds(row.total.time);
        let share = time / (self.kernel_seconds + self.transfer_seconds).max(f64::MIN_POSITIVE);
        let direction = match activity {
            activity::LAUNCH => {
                return self.regions.push(Region { share, ..Region::new(place, row) });
            }
            activity::UPLOAD => Direction::Upload,
            activity::DOWNLOAD => Direction::Download,
            _ => return,
        };
        let Row { total, texts, processes, .. } = row;
        let (variable, count, bytes) = (texts.name, total.count, total.bytes);
        let seconds = time;
        self.transfers.push(Transfer {
            place,
            variable,
            direction,
            count,
            bytes,
            seconds,
            share,
            total,
            processes,
        });
    }
}

fn variables(transfers: &[Transfer]) -> Vec<Variable> {
    let mut by_name: BTreeMap<_, Variable> = BTreeMap::new();
    for transfer in transfers {
        let variable = by_name.entry(transfer.base_name()).or_default();
        let (count, bytes) = match transfer.direction {
            Direction::Upload => (&mut variable.uploads, &mut variable.uploaded_bytes),
            Direction::Download => (&mut variable.downloads, &mut variable.downloaded_bytes),
        };
        *count = count.saturating_add(transfer.count);
        *bytes = bytes.saturating_add(transfer.bytes);
        variable.seconds += transfer.seconds;
        variable.share += transfer.share;
    }
    let named = by_name.into_iter().map(|(name, it)| Variable { name: name.to_owned(), ..it });
    let mut all: Vec<_> = named.collect();
    all.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
    all
}

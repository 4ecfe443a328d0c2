//! Reads the file that a profiled process left; see [`gangway_abi::profile`]. It may have been cut
//! short, or be from another machine, so nothing in it is trusted.

use crate::system::say;
use anyhow::{Context, Result, ensure};
use gangway_abi::profile::{self, Device, Header, Process, Record, Span, Tag, Total};
use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;

pub struct Texts {
    pub file: String,
    pub function: String,
    pub name: String,
    pub facts: String,
}

/// Records are keyed by where they start, which is how they name each other.
#[derive(Default)]
pub struct Recording {
    pub header: Header,
    pub machine: String,
    pub program: String,
    pub devices: BTreeMap<u64, (Device, String)>,
    pub totals: BTreeMap<u64, (Total, Texts)>,
    pub spans: Vec<Span>,
}

/// A record, and the texts after it.
fn record<T: Record>(bytes: &[u8]) -> Option<(T, impl FnMut() -> String)> {
    let (fields, rest) = bytes.split_at_checked(size_of::<T>())?;
    let mut words = fields.as_chunks().0.iter().map(|word| u64::from_le_bytes(*word));
    let mut texts = rest.split(|&byte| byte == 0).map(String::from_utf8_lossy);
    let record = T::from_words(|| words.next().unwrap_or(0));
    Some((record, move || texts.next().unwrap_or_default().into_owned()))
}

/// `None` if the process was ended before it had written one.
pub fn header(path: &Path) -> Result<Option<Header>> {
    let mut bytes = Vec::new();
    let read = std::fs::File::open(path)
        .and_then(|file| file.take(size_of::<Header>() as u64).read_to_end(&mut bytes));
    read.with_context(|| format!("cannot read {}", path.display()))?;
    if bytes.iter().all(|&byte| byte == 0) {
        return Ok(None);
    }
    let header = record::<Header>(&bytes).map(|it| it.0).filter(|it| it.magic == profile::MAGIC);
    let header = header.with_context(|| format!("{} is not a recording", path.display()))?;
    ensure!(
        header.version == profile::VERSION,
        "{} has version {}, but this Gangway reads only version {}",
        path.display(),
        header.version,
        profile::VERSION
    );
    Ok(Some(header))
}

impl Recording {
    pub fn read(path: &Path) -> Result<Self> {
        let bytes =
            std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        let header = record::<Header>(&bytes).map(|it| it.0).unwrap_or_default();
        let (mut all, mut start) = (Self { header, ..Self::default() }, size_of::<Header>());
        while (start as u64) < header.bytes {
            let Some(end) = all.add(&bytes, start) else {
                say!(
                    "warning: {} is damaged at byte {start}; the rest is left out",
                    path.display()
                );
                break;
            };
            start = end;
        }
        // A span that has grown may name a total that comes after it.
        all.spans.retain(|span| all.totals.contains_key(&span.total));
        Ok(all)
    }

    /// Returns where the next record starts.
    fn add(&mut self, bytes: &[u8], start: usize) -> Option<usize> {
        let tag = record::<Tag>(bytes.get(start..)?)?.0;
        let (at, end) = (start + size_of::<Tag>(), start.checked_add(tag.bytes as usize)?);
        let body = bytes.get(at..end)?;
        match tag.kind {
            Process::KIND => {
                let (_, mut text) = record::<Process>(body)?;
                (self.machine, self.program) = (text(), text());
            }
            Device::KIND => {
                let (device, mut text) = record(body)?;
                self.devices.insert(at as u64, (device, text()));
            }
            Total::KIND => {
                let (total, mut text) = record::<Total>(body)?;
                self.devices.get(&total.device)?;
                let texts = Texts { file: text(), function: text(), name: text(), facts: text() };
                self.totals.insert(at as u64, (total, texts));
            }
            Span::KIND => self.spans.push(record(body)?.0),
            _ => {}
        }
        Some(end)
    }
}

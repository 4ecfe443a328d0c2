//! Prints each finding once, and fails the program at its end.

use super::Checker;
use super::entry::Probe;
use super::finding::{Finding, Subject};
use crate::error::{Place, write_line};
use crate::host::Text;
use rustc_hash::FxHashSet;
use std::fmt::Write;
use std::mem::{Discriminant, discriminant};
use std::sync::atomic::{AtomicUsize, Ordering};

static COUNT: AtomicUsize = AtomicUsize::new(0);

type Sort = Discriminant<Finding>;

#[derive(Default)]
pub struct Findings {
    /// A quick way to pass over what one access keeps doing wrong.
    met: FxHashSet<(Sort, Place, Text, Text)>,
    probes: FxHashSet<usize>,
    /// The line of each that was printed, with its kind and variable if those set it apart.
    printed: FxHashSet<(String, Option<(Sort, String)>)>,
}

impl Findings {
    pub fn has_been_made_at(&self, probe: Probe) -> bool {
        self.probes.contains(&probe.key())
    }
}

/// A finding in words.
pub struct Message {
    pub text: String,
    pub notes: Vec<(Place, String)>,
    pub hint: String,
}

fn located(place: Place) -> String {
    match place {
        Place::Source { column, .. } => format!("{place}:{}", column.max(1)),
        _ => "gangway".into(),
    }
}

impl Checker {
    /// `number` is the block that the finding is about, or zero.
    #[cold]
    pub(super) fn report(&mut self, subject: Subject, number: usize, finding: Finding) {
        let place = subject.probe.map_or(subject.request.place, |probe| self.place_of(probe));
        let (kind, made) = (discriminant(&finding), self.memory.blocks[number].made.name);
        if !self.findings.met.insert((kind, place, subject.request.name, made)) {
            return;
        }
        self.findings.probes.extend(subject.probe.map(Probe::key));
        let (variable, message) = self.explain(&subject, number, &finding);
        // One missing wait is one mistake, whatever a directive's variables and the queue's work.
        let is_early = matches!(finding, Finding::Race { .. } | Finding::InFlight(_));
        let what = (subject.probe.is_some() || !is_early).then_some((kind, variable));
        if !self.findings.printed.insert((place.to_string(), what)) {
            return;
        }
        let mut text = format!("{}: error: {}", located(place), message.text);
        for (place, note) in message.notes.iter().filter(|(place, _)| *place != Place::Nowhere) {
            let _ = write!(text, "\n{}: note: {note}", located(*place));
        }
        write_line(format_args!("{text}\n    = hint: {}", message.hint));
        COUNT.fetch_add(1, Ordering::Relaxed);
    }
}

/// Returns whether there was a finding.
pub fn summarise() -> bool {
    match COUNT.load(Ordering::Relaxed) {
        0 => return false,
        1 => say!("the checker found 1 mistake"),
        count => say!("the checker found {count} mistakes"),
    }
    true
}

//! What to change, from the measured totals and the compiler's facts.

mod data;
mod kernels;

use super::model::{Place, Profile};
use serde::Serialize;

const MOST_ADVICE: usize = 12;

#[derive(Serialize)]
pub struct Advice {
    pub kind: Kind,
    #[serde(flatten)]
    pub place: Place,
    /// The measured time of what it is about.
    pub seconds: f64,
    pub problem: String,
    pub fix: String,
    /// A line for the source.
    pub write: Option<String>,
}

#[derive(Serialize, Clone, Copy, PartialEq, Eq)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    RepeatedCopies,
    UnusedCopy,
    Sequential,
    Uncoalesced,
    Divergence,
    LittleWork,
}

impl Advice {
    /// About the time that following it saves.
    fn gain(&self) -> f64 {
        match self.kind {
            Kind::RepeatedCopies | Kind::UnusedCopy | Kind::Sequential => self.seconds,
            Kind::Uncoalesced | Kind::Divergence | Kind::LittleWork => self.seconds / 2.0,
        }
    }
}

/// The largest gain comes first.
pub fn give(profile: &Profile) -> Vec<Advice> {
    let by_gain = |all: &mut Vec<Advice>| all.sort_by(|a, b| b.gain().total_cmp(&a.gain()));
    let (mut all, mut of_kernels) = (data::advise(profile), kernels::advise(profile));
    by_gain(&mut all);
    by_gain(&mut of_kernels);
    all.append(&mut of_kernels);
    // The emulator's kernels are slow and its transfers fast, where a card's are the opposite.
    if profile.devices().iter().any(|device| device.is_card()) {
        by_gain(&mut all);
    }
    all.truncate(MOST_ADVICE);
    all
}

/// How a source spells its directives.
#[derive(Clone, Copy)]
struct Dialect {
    is_fortran: bool,
    is_openmp: bool,
    is_cuda: bool,
}

impl Dialect {
    fn of(profile: &Profile, place: &Place) -> Self {
        let near = profile.regions.iter().filter(|region| region.place.file == place.file);
        let nearest = near.min_by_key(|region| region.place.line.abs_diff(place.line));
        let facts = nearest.or(profile.regions.first()).map(|region| region.facts.as_ref());
        Self {
            is_fortran: place.is_fortran(),
            is_openmp: facts.flatten().is_some_and(|facts| facts.is_openmp),
            is_cuda: facts.flatten().is_some_and(|facts| facts.is_cuda),
        }
    }

    fn either<'a>(self, openacc: &'a str, openmp: &'a str) -> &'a str {
        if self.is_openmp { openmp } else { openacc }
    }

    fn directive(self, openacc: &str, openmp: &str) -> String {
        let start = if self.is_fortran { "!$" } else { "#pragma " };
        format!("{start}{} {}", self.either("acc", "omp"), self.either(openacc, openmp))
    }

    /// The clause that copies `variables` as said.
    fn clause(self, [uploads, downloads]: [bool; 2], variables: &str) -> String {
        let start = match (uploads, downloads) {
            (true, true) => self.either("copy(", "map(tofrom: "),
            (true, false) => self.either("copyin(", "map(to: "),
            (false, true) => self.either("copyout(", "map(from: "),
            (false, false) => self.either("create(", "map(alloc: "),
        };
        format!("{start}{variables})")
    }
}

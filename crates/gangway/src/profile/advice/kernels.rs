//! Advice on the kernels that take much of the time.

use super::{Advice, Dialect, Kind};
use crate::profile::facts::{Note, NoteKind};
use crate::profile::model::{Place, Profile, Region};
use crate::profile::units::{bytes, list, percent, time};

/// Of all kernels' time.
const LEAST_SHARE: f64 = 0.05;
/// A kernel that reaches this much of a peak has little to gain.
const GOOD_SHARE_OF_PEAK: f64 = 0.6;
const MANY_LAUNCHES: u64 = 100;
/// A launch that is shorter, or that does less, costs a card more to start than to run.
const SHORT_SECONDS: f64 = 10e-6;
const FEW_BYTES: f64 = 256e3;
const FEW_OPERATIONS: f64 = 1e6;
/// With fewer than these for each multiprocessor, most of a card idles.
const FEW_THREADS: u64 = 128;
/// The same, where the card is not known.
const FEW_ITERATIONS: f64 = 4096.0;

struct Adviser<'a> {
    region: &'a Region,
    dialect: Dialect,
    notes: &'a [Note],
}

pub fn advise(profile: &Profile) -> Vec<Advice> {
    let is_hot = |region: &&Region| region.seconds >= LEAST_SHARE * profile.kernel_seconds;
    let mut all = Vec::new();
    for region in profile.regions.iter().filter(is_hot).filter(|it| it.timed_launches > 0) {
        let notes = region.facts.as_ref().map_or(&[][..], |facts| &facts.notes);
        let adviser = Adviser { region, dialect: Dialect::of(profile, &region.place), notes };
        // Nothing inside such a kernel matters.
        if adviser.is_tiny() {
            all.extend(adviser.many_launches());
        } else if !adviser.is_near_a_peak() {
            all.extend(adviser.sequential().or_else(|| adviser.few_threads()));
            all.extend(adviser.uncoalesced().chain(adviser.divergent()));
        }
    }
    all
}

impl Adviser<'_> {
    fn advice(&self, kind: Kind, at: Option<&Note>, problem: String, fix: String) -> Advice {
        let Region { place, seconds, share, .. } = self.region;
        let noted = |at: &Note| Place { file: at.file.clone(), line: at.line, ..place.clone() };
        Advice {
            kind,
            place: at.map_or(place.clone(), noted),
            seconds: *seconds,
            problem: format!(
                "{problem} The kernel takes {} ({}).",
                time(*seconds),
                percent(*share)
            ),
            fix,
            write: None,
        }
    }

    fn noted(&self, kind: NoteKind) -> impl Iterator<Item = &Note> {
        self.notes.iter().filter(move |note| note.kind == kind)
    }

    fn is_parallel(&self) -> bool {
        self.region.facts.as_ref().is_none_or(|facts| facts.is_parallel)
    }

    fn threads(&self) -> u64 {
        self.region.grid.iter().chain(&self.region.block).fold(1, |all, it| all.saturating_mul(*it))
    }

    fn is_tiny(&self) -> bool {
        let region = self.region;
        let is_looping = !self.is_parallel() && self.noted(NoteKind::Sequential).next().is_some();
        match region.bytes.zip(region.operations()) {
            _ if region.device.is_card() => region.each_seconds() < Some(SHORT_SECONDS),
            _ if !self.is_parallel() => !is_looping,
            Some((bytes, operations)) => {
                bytes < FEW_BYTES && operations < FEW_OPERATIONS && self.is_launched_often()
            }
            None => false,
        }
    }

    fn is_launched_often(&self) -> bool {
        self.region.launches / self.region.processes >= MANY_LAUNCHES
    }

    fn is_near_a_peak(&self) -> bool {
        let Region { device, single_operations, double_operations, .. } = self.region;
        let least_seconds = || {
            Some(
                (*single_operations)? / device.peak_single_flops?
                    + (*double_operations)? / device.peak_double_flops?,
            )
        };
        let arithmetic =
            least_seconds().zip(self.region.each_seconds()).map(|(it, each)| it / each);
        [arithmetic, self.region.share_of_peak_bandwidth]
            .iter()
            .any(|share| *share >= Some(GOOD_SHARE_OF_PEAK))
    }

    fn is_narrow(&self) -> bool {
        match self.region.device.multiprocessors {
            Some(count) => (2..count.saturating_mul(FEW_THREADS)).contains(&self.threads()),
            None => self.region.iterations.is_some_and(|count| count < FEW_ITERATIONS),
        }
    }

    fn many_launches(&self) -> Option<Advice> {
        let region = self.region;
        let work = match (region.iterations, region.bytes) {
            _ if !self.is_parallel() => "one thread".to_owned(),
            _ if self.dialect.is_cuda => format!("{} threads", self.threads()),
            (Some(count), Some(each)) => format!("{count:.0} iterations over {}", bytes(each)),
            (Some(count), None) => format!("{count:.0} iterations"),
            (None, _) => format!("{} threads", self.threads()),
        };
        let problem = format!(
            "too little work for a launch: each of {} launches has {work}, and costs a GPU more to \
             start than to run.",
            region.launches
        );
        let fix = match () {
            _ if self.dialect.is_cuda => {
                "Merge it with its neighbours, or move the loop around the launch into the kernel."
            }
            _ if !self.is_parallel() => "Move these statements into a neighbouring parallel loop.",
            _ => {
                "Make the loop around the region the parallel one, merge neighbouring loops, or \
                 leave so small a problem to the CPU with an 'if' clause."
            }
        };
        self.is_launched_often().then(|| self.advice(Kind::LittleWork, None, problem, fix.into()))
    }

    fn few_threads(&self) -> Option<Advice> {
        let count = self.region.device.multiprocessors.filter(|_| self.is_narrow())?;
        let problem = format!(
            "too little work for a launch: {} threads leave most of the card's {count} \
             multiprocessors idle.",
            self.threads()
        );
        let fix = match self.dialect.is_cuda {
            true => "Launch more blocks, with less work for each thread.".to_owned(),
            false => format!(
                "Make more of the nest's loops parallel, remove any '{}', or run several problems \
                 at once with '{}'.",
                self.dialect.either("num_gangs", "num_teams"),
                self.dialect.either("async", "nowait")
            ),
        };
        Some(self.advice(Kind::LittleWork, None, problem, fix))
    }

    fn sequential(&self) -> Option<Advice> {
        let note = self.noted(NoteKind::Sequential).next()?;
        let effect = match self.region.iterations {
            _ if !self.is_parallel() => "One thread runs it.".to_owned(),
            Some(count) if self.is_narrow() => {
                format!("The loops around it have only {count:.0} iterations, too few for a GPU.")
            }
            _ => return None,
        };
        let (reason, dialect) = (&*note.subject, self.dialect);
        let promise = dialect.directive("loop independent", "loop");
        let fix = match () {
            _ if reason.contains("of the one before") => String::from(
                "If it only accumulates that variable, add a 'reduction' clause; if each iteration \
                 sets it first, 'private'. Otherwise make a loop around it parallel.",
            ),
            _ if reason.contains("cannot be counted") => {
                "Write it as a counted loop, with no early exit.".to_owned()
            }
            _ if reason.contains("'serial'") || reason.contains("directive says") => {
                format!("If its iterations do not depend on each other, use '{}'.", {
                    dialect.directive("parallel loop", "target teams loop")
                })
            }
            _ => format!(
                "If its iterations do not depend on each other, put '{promise}' before it. If they \
                 do, write to a second array, or make another loop of the nest the parallel one."
            ),
        };
        let problem = format!("this loop is sequential: {reason}. {effect}");
        Some(self.advice(Kind::Sequential, Some(note), problem, fix))
    }

    fn uncoalesced(&self) -> impl Iterator<Item = Advice> {
        [NoteKind::Strided, NoteKind::Spaced, NoteKind::Indirect].into_iter().filter_map(|kind| {
            let first = self.noted(kind).next()?;
            let names = list(&self.noted(kind).map(|it| it.subject.clone()).collect::<Vec<_>>());
            let along = match first.along {
                0 => "threadIdx.x".to_owned(),
                line => format!("the loop at line {line}"),
            };
            let (lie, fix) = match kind {
                NoteKind::Strided => {
                    let index = if self.dialect.is_fortran { "first" } else { "last" };
                    let or = match self.dialect.is_cuda {
                        true => "swap the threads' roles, or go through a tile in shared memory",
                        false => "or make the loop that does so parallel",
                    };
                    let fix = format!("Lay {names} out so that {along} runs along the {index} index, {or}.");
                    ("a whole row apart", fix)
                }
                NoteKind::Spaced => (
                    "several elements apart",
                    format!(
                        "Pack the used elements of {names} side by side: have a structure of arrays, \
                         and not an array of structures."
                    ),
                ),
                _ => (
                    "wherever other data says",
                    format!("Sort or renumber the data, so that {along} goes through {names} in order."),
                ),
            };
            let problem = format!(
                "uncoalesced access: the elements of {names} that neighbouring GPU threads use lie \
                 {lie}."
            );
            Some(self.advice(Kind::Uncoalesced, Some(first), problem, fix))
        })
    }

    fn divergent(&self) -> impl Iterator<Item = Advice> {
        [NoteKind::Branch, NoteKind::Uneven].into_iter().filter_map(|kind| {
            let (problem, fix) = match kind {
                NoteKind::Branch => (
                    "divergence: neighbouring GPU threads may take different sides of this branch, \
                     and a warp then runs both.",
                    "Give each side a loop of its own, or order the data so that neighbours take \
                     the same side.",
                ),
                _ => (
                    "divergence: this loop may run longer in some GPU threads than in their \
                     neighbours, and a warp waits for its slowest.",
                    "Order the work so that neighbours run about equally long, or make this loop \
                     parallel too.",
                ),
            };
            let note = self.noted(kind).next()?;
            Some(self.advice(Kind::Divergence, Some(note), problem.into(), fix.into()))
        })
    }
}

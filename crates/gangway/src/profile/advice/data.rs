//! Advice on transfers.

use super::{Advice, Dialect, Kind};
use crate::profile::model::{Direction, Place, Profile, Transfer};
use crate::profile::units::{bytes, list, percent, time};
use gangway_abi::profile::directive;
use std::collections::BTreeMap;

/// Smaller copies are of scalars and descriptors.
const LEAST_BYTES: u64 = 256;
const LEAST_REPEATS: u64 = 3;
/// An update or a routine's copy is there on purpose, so it must cost this much to be mentioned.
const LEAST_DELIBERATE_SHARE: f64 = 0.25;
/// Stands for a length that neither a clause nor the compiler gives.
const LENGTH: &str = "LENGTH";

impl Transfer {
    fn is_of(&self, kind: i32) -> bool {
        self.total.directive == kind as u64
    }

    fn is_deliberate(&self) -> bool {
        self.is_of(directive::UPDATE) || self.is_of(directive::ROUTINE)
    }

    fn is_repeated(&self) -> bool {
        self.total.repeated >= (LEAST_REPEATS * self.processes).max(self.count / 2)
    }

    /// A routine's memory may be used in ways that the runtime does not see.
    fn is_needless(&self) -> bool {
        !self.is_of(directive::ROUTINE) && self.total.needless == self.count
    }
}

pub fn advise(profile: &Profile) -> Vec<Advice> {
    let large = profile.transfers.iter().filter(|it| it.bytes / it.count.max(1) >= LEAST_BYTES);
    let (repeated, others): (Vec<_>, Vec<_>) =
        large.partition(|it| it.is_repeated() && !it.is_deliberate());
    // Those of one loop are made equally often, or are of the same array.
    let mut loops: Vec<Vec<&Transfer>> = Vec::new();
    for transfer in repeated {
        let belongs = |other: &&Transfer| {
            other.place.file == transfer.place.file
                && (other.count == transfer.count
                    || (other.base_name(), &other.place.function)
                        == (transfer.base_name(), &transfer.place.function))
        };
        match loops.iter_mut().find(|group| group.iter().any(belongs)) {
            Some(group) => group.push(transfer),
            None => loops.push(vec![transfer]),
        }
    }
    let single = others.into_iter().filter_map(|transfer| {
        unused(profile, transfer).or_else(|| repeated_on_purpose(profile, transfer))
    });
    loops.iter().map(|group| repeated_in_loop(profile, group)).chain(single).collect()
}

/// What the regions that copy an array need of it. One that leaves out no edge knows best.
fn length<'a>(profile: &'a Profile, name: &str, group: &[&Transfer]) -> Option<&'a str> {
    let own = group.iter().filter(|it| it.base_name() == name).map(|transfer| {
        // A kernel's line is that of its loop, which may follow the directive's.
        let later = profile.regions.iter().filter(|it| {
            it.place.file == transfer.place.file && it.place.line >= transfer.place.line
        });
        let known = later.filter_map(|it| Some((it.place.line, it.facts.as_ref()?)));
        let (_, facts) =
            known.filter(|it| it.1.pointers.iter().any(|it| it == name)).min_by_key(|it| it.0)?;
        Some((transfer.bytes / transfer.count.max(1), facts.lengths.get(name)?))
    });
    let all = own.collect::<Option<Vec<_>>>()?.into_iter();
    Some(all.max_by_key(|(bytes, length)| (!length.contains('-'), *bytes))?.1)
}

/// The array as a clause must name it.
fn operand(profile: &Profile, dialect: Dialect, name: &str, group: &[&Transfer]) -> String {
    let spellings = group.iter().filter(|it| it.base_name() == name);
    let written = spellings.max_by_key(|it| (it.variable != name, it.bytes / it.count.max(1)));
    let mut kernels = profile.regions.iter().filter(|it| it.place.file == group[0].place.file);
    let is_pointer = kernels.any(|it| it.facts.iter().any(|it| it.pointers.contains(&name.into())));
    match written.filter(|it| it.variable != name) {
        Some(transfer) => transfer.variable.clone(),
        None if is_pointer && !dialect.is_fortran => {
            format!("{name}[0:{}]", length(profile, name, group).unwrap_or(LENGTH))
        }
        None => name.to_owned(),
    }
}

fn repeated_in_loop(profile: &Profile, group: &[&Transfer]) -> Advice {
    let first = group.iter().map(|it| &it.place).min().cloned().unwrap_or_default();
    let dialect = Dialect::of(profile, &first);
    let mut directions: BTreeMap<&str, [bool; 2]> = BTreeMap::new();
    for transfer in group {
        let is_download = transfer.direction == Direction::Download;
        directions.entry(transfer.base_name()).or_default()[usize::from(is_download)] |=
            !(is_download && transfer.is_needless());
    }
    let clauses = [[true, true], [true, false], [false, true]].into_iter().filter_map(|wanted| {
        let names = directions.iter().filter(|(_, it)| **it == wanted);
        let names: Vec<_> = names.map(|(name, _)| operand(profile, dialect, name, group)).collect();
        (!names.is_empty()).then(|| dialect.clause(wanted, &names.join(", ")))
    });
    let clauses = clauses.collect::<Vec<_>>().join(" ");

    let mut functions: Vec<_> = group.iter().map(|it| format!("'{}'", it.place.function)).collect();
    functions.sort();
    functions.dedup();
    let own = profile.regions.iter().filter(|it| {
        (&it.place.file, &it.place.function) == (&first.file, &first.function)
            && it.place.line >= first.line
    });
    let host_loop = own.min_by_key(|it| it.place.line).and_then(|it| it.facts.as_ref()?.host_loop);
    let the_loop = match host_loop.filter(|line| *line < first.line && functions.len() == 1) {
        Some(line) => format!("the loop at {}", Place { line, ..first.clone() }),
        None => format!("the loop that calls {}, with the names there", list(&functions)),
    };

    let names: Vec<_> = directions.keys().map(|name| format!("'{name}'")).collect();
    let (are, them) = if names.len() == 1 { ("is", "it") } else { ("are", "them") };
    let sum = |part: fn(&Transfer) -> f64| group.iter().map(|it| part(it)).sum::<f64>();
    let seconds = sum(|it| it.seconds);
    let end = dialect.directive("end data", "end target data");
    Advice {
        kind: Kind::RepeatedCopies,
        place: first,
        seconds,
        problem: format!(
            "{} {are} copied in every iteration: {} transfers of {} in all, which take {} ({}).",
            list(&names),
            sum(|it| it.count as f64),
            bytes(sum(|it| it.bytes as f64)),
            time(seconds),
            percent(sum(|it| it.share)),
        ),
        fix: format!(
            "Keep {them} on the device. Where the host uses {them} between regions, add '{}'. {}\
             Put this before {the_loop}{}:",
            dialect.either("update", "target update"),
            if clauses.contains(LENGTH) { "LENGTH is that of the first dimension. " } else { "" },
            if dialect.is_fortran { format!(", and '{end}' after it") } else { String::new() },
        ),
        write: Some(
            dialect.directive(&format!("data {clauses}"), &format!("target data {clauses}")),
        ),
    }
}

fn unused(profile: &Profile, transfer: &Transfer) -> Option<Advice> {
    let dialect = Dialect::of(profile, &transfer.place);
    let (name, is_upload) = (transfer.base_name(), transfer.direction == Direction::Upload);
    let operand = operand(profile, dialect, name, &[transfer]);
    let opposite = profile.transfers.iter().find(|it| {
        (&it.place, it.base_name()) == (&transfer.place, name) && it.direction != transfer.direction
    });
    let has_opposite = opposite.is_some_and(|it| !it.is_needless());
    let clause = dialect.clause([has_opposite && !is_upload, has_opposite && is_upload], &operand);
    // A region that writes little of it, such as its edges, leaves the rest to be read.
    let each = transfer.bytes as f64 / transfer.count as f64;
    let first_after = profile
        .regions
        .iter()
        .filter(|it| it.facts.iter().flat_map(|it| &it.fills).any(|filled| filled == name));
    let is_filled = first_after.filter_map(|it| it.bytes).reduce(f64::min) >= Some(0.8 * each);

    let (finding, condition) = match (transfer.is_needless(), is_upload) {
        (true, true) => ("is copied to the device, but no region uses that copy", ""),
        (true, false) => ("is copied to the host, but no region has changed it", ""),
        _ if transfer.total.overwritten == transfer.count && is_filled => (
            "is copied to the device, but the first region that uses it only writes it",
            ", if that region sets every element that is used later",
        ),
        _ => return None,
    };
    let (fix, write) = match () {
        _ if transfer.is_of(directive::UPDATE) => (format!("Remove this update{condition}."), None),
        _ if transfer.is_of(directive::EXIT_DATA) => {
            let start = dialect.either("delete(", "map(release: ");
            ("Use this clause:".to_owned(), Some(format!("{start}{operand})")))
        }
        _ if clause.contains(LENGTH) => (
            format!("Use this clause, with the length of the first dimension{condition}:"),
            Some(clause),
        ),
        _ => (format!("Use this clause{condition}:"), Some(clause)),
    };
    Some(Advice {
        kind: Kind::UnusedCopy,
        place: transfer.place.clone(),
        seconds: transfer.seconds,
        problem: format!(
            "'{name}' {finding}: {} in {}.",
            bytes(transfer.bytes as f64),
            time(transfer.seconds)
        ),
        fix,
        write,
    })
}

fn repeated_on_purpose(profile: &Profile, transfer: &Transfer) -> Option<Advice> {
    let is_timed = profile.devices().iter().any(|device| device.is_card());
    // On the emulator, what counts is how much is moved beside what kernels go through.
    let touched = profile.regions.iter().map(|it| Some(it.bytes? * it.launches as f64));
    let is_costly = match touched.sum::<Option<f64>>() {
        _ if is_timed => transfer.share >= LEAST_DELIBERATE_SHARE,
        touched => transfer.bytes as f64 >= touched.unwrap_or(0.0) / 50.0,
    };
    let subject = match &*transfer.variable {
        "" => "the same memory".to_owned(),
        _ => format!("'{}'", transfer.base_name()),
    };
    let to = if transfer.direction == Direction::Upload { "device" } else { "host" };
    (transfer.is_repeated() && is_costly).then(|| Advice {
        kind: Kind::RepeatedCopies,
        place: transfer.place.clone(),
        seconds: transfer.seconds,
        problem: format!(
            "{subject} is copied to the {to} in every iteration: {} transfers of {} in all, which \
             take {} ({}).",
            transfer.count,
            bytes(transfer.bytes as f64),
            time(transfer.seconds),
            percent(transfer.share),
        ),
        fix: format!(
            "Move the copy out of the loop, copy only the part that the {to} needs, or move the \
             host's work on it into a kernel."
        ),
        write: None,
    })
}

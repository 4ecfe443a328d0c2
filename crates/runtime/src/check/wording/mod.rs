//! What is said of each kind of mistake.

mod memory;
mod races;

use super::finding::{Finding, Subject};
use super::memory::{Block, Kind};
use super::order::Conflict;
use super::remnant::Cause;
use super::report::Message;
use super::shadow::Touch;
use super::{Actor, Checker, Request};
use crate::error::Place;
use crate::host::Text;
use gangway_abi::check::probe_flags::*;

/// A name without its last subscripts, as a clause would have it.
fn variable(name: Text) -> String {
    let mut name = name.to_string();
    while name.ends_with([']', ')'])
        && let Some(start) = name.rfind(['[', '(']).filter(|start| *start > 0)
    {
        name.truncate(start);
    }
    name.replace('#', "i")
}

/// How a programming model says things.
struct Words {
    to_host: &'static str,
    to_device: &'static str,
    copy: &'static str,
    copy_in: &'static str,
}

const OPENACC_WORDS: Words = Words {
    to_host: "update self(",
    to_device: "update device(",
    copy: "copy(",
    copy_in: "copyin(",
};
const OPENMP_WORDS: Words = Words {
    to_host: "target update from(",
    to_device: "target update to(",
    copy: "map(tofrom: ",
    copy_in: "map(to: ",
};

struct Explanation<'a> {
    checker: &'a Checker,
    subject: &'a Subject,
    block: &'a Block,
    made: Request,
    /// Such as `the device reads 'a[3]'`.
    deed: String,
    /// The variable as the access names it, and as a clause would.
    variable: String,
    operand: String,
    words: &'static Words,
    flags: u32,
}

impl Checker {
    /// Returns the variable's name too.
    pub(in crate::check) fn explain(
        &self,
        subject: &Subject,
        number: usize,
        finding: &Finding,
    ) -> (String, Message) {
        let block = &self.memory.blocks[number];
        let on_host = block.links.iter().find(|link| link.host.contains(&subject.address));
        let made = match (finding, on_host) {
            (Finding::InFlight(flight), _) if number == 0 => flight.request,
            (_, Some(link)) => link.request,
            _ => block.request_at(subject.address.wrapping_sub(block.start)),
        };
        let actor = match (subject.probe, subject.is_on_device) {
            (None, _) => "this",
            (_, true) => "the device",
            (_, false) => "the host",
        };
        let own = if subject.request.name == Text::NONE { made.name } else { subject.request.name };
        let (variable, mapped) = (variable(own), made.name.to_string());
        let flags = self.launch.flags.unwrap_or(0);
        let explanation = Explanation {
            checker: self,
            subject,
            block,
            made,
            deed: format!("{actor} {} {}", subject.verb, subject.element(made.name)),
            // Once a mapping has ended, the advice is for its clause.
            operand: if self::variable(made.name) == variable
                || (block.ended.is_some() && !mapped.is_empty())
            {
                mapped
            } else {
                variable.clone()
            },
            variable,
            words: if flags & OPENMP != 0 { &OPENMP_WORDS } else { &OPENACC_WORDS },
            flags,
        };
        let message = explanation.of(finding);
        (explanation.variable, message)
    }
}

impl Explanation<'_> {
    fn at(&self, touch: Touch, note: &str) -> (Place, String) {
        (self.checker.origins.get(touch.origin).place, note.to_owned())
    }

    /// The note of the clause, routine or declaration that made the block.
    fn origin(&self) -> (Place, String) {
        let how = match self.block.kind {
            Kind::Local | Kind::Private => "gets its own storage",
            Kind::Shared | Kind::Variable => return (Place::Nowhere, String::new()),
            Kind::Remnant if self.block.cause == Cause::Copy => "is allocated",
            Kind::Allocated | Kind::Pinned if self.block.links.is_empty() => "is allocated",
            _ => "is mapped",
        };
        let name = self.made.name.to_string().replace('#', ":");
        let name = if name.is_empty() { "it".into() } else { format!("'{name}'") };
        (self.made.place, format!("{name} {how} here"))
    }

    fn of(&self, finding: &Finding) -> Message {
        let Self { deed, operand, variable, block, .. } = self;
        let Words { to_host, to_device, copy, copy_in } = self.words;
        let (text, notes, hint) = match *finding {
            Finding::HostOutdated(write) if block.cause == Cause::Scalar => (
                format!("{deed}, which only the device has changed"),
                vec![
                    self.at(write, "the device wrote it here"),
                    (
                        self.made.place,
                        "a scalar in no clause is 'firstprivate' in this region".into(),
                    ),
                ],
                format!("add the clause '{copy}{operand})' to that region"),
            ),
            Finding::HostOutdated(write) => {
                let mut notes = vec![self.at(write, "the device wrote it here"), self.origin()];
                let end = block.ended.filter(|end| *end != self.made.place);
                notes.extend(end.map(|end| (end, "it is unmapped here, with no copy back".into())));
                let hint = match block.ended {
                    Some(_) => format!(
                        "have it copied back as its mapping ends, as '{copy}{operand})' does"
                    ),
                    None => format!("write '{to_host}{operand})' before this line"),
                };
                (format!("{deed}, which only the device has changed"), notes, hint)
            }
            Finding::DeviceOutdated(write) => {
                let is_call = self.checker.origins.get(write.origin).actor == Actor::Library;
                let note = if is_call {
                    "the host passed it to a function here"
                } else {
                    "the host wrote it here"
                };
                (
                    format!("{deed}, which only the host has changed"),
                    vec![self.at(write, note), self.origin()],
                    format!("write '{to_device}{operand})' after the host changes it"),
                )
            }
            Finding::Lost(write) => (
                format!("{deed}, which lacks a change that was never copied back"),
                vec![
                    self.at(write, "the device wrote it here, under an earlier mapping"),
                    self.origin(),
                ],
                format!("have it copied back as that mapping ends, as '{copy}{operand})' does"),
            ),
            Finding::Overwritten { write, copy } => (
                format!("{deed}, whose new value an older one from the device has replaced"),
                vec![
                    self.at(write, "the host wrote it here"),
                    self.at(copy, "it was copied back here"),
                    self.origin(),
                ],
                format!("write '{to_device}{operand})' after the host changes it"),
            ),
            Finding::Undone { write, copy } => (
                format!("{deed}, whose new value an older one from the host has replaced"),
                vec![
                    self.at(write, "the device wrote it here"),
                    self.at(copy, "the host's value was copied over it here"),
                ],
                format!(
                    "write '{to_host}{operand})' there, or copy only what the host has changed"
                ),
            ),
            Finding::Unset => {
                let hint = match block.kind {
                    Kind::Local | Kind::Private => {
                        format!(
                            "set it first; a private copy starts with a value only under 'firstprivate({variable})'"
                        )
                    }
                    Kind::Shared => {
                        "set it first, and call '__syncthreads()' before another thread reads it"
                            .into()
                    }
                    _ if block.links.is_empty() => {
                        "copy values to it, or set it in a kernel first".into()
                    }
                    _ => format!(
                        "map it with '{copy_in}{operand})' or '{copy}{operand})', or set it on the device first"
                    ),
                };
                (format!("{deed} before anything has written it there"), vec![self.origin()], hint)
            }
            Finding::Garbage(transfer) => (
                format!(
                    "{deed}, which was copied back though nothing had written it on the device"
                ),
                vec![self.at(transfer, "it was copied back here"), self.origin()],
                match block.cause {
                    Cause::Copy => {
                        "have the kernel reach every element, or set the memory first".into()
                    }
                    _ => format!(
                        "map it with '{copy}{operand})', or copy back only what the device writes"
                    ),
                },
            ),
            Finding::Barrier { arrived, expected, other } => (
                format!("only {arrived} of the block's {expected} threads reach this barrier"),
                Vec::from_iter(other.map(|other| (other, "others wait at this one".into()))),
                "move '__syncthreads()' out of the branch or loop that only some threads take"
                    .into(),
            ),
            Finding::Outside => return self.outside(),
            Finding::OutsideOwn(size) => return self.outside_own(size),
            Finding::OutsideHost(ref object) => return self.outside_host(object),
            Finding::Refused { routine, error, ref sides } => {
                return self.refused(routine, error, sides);
            }
            Finding::HostFreed(freed) => (
                format!("{deed} after the host freed it"),
                vec![(freed, "it is freed here".into()), self.origin()],
                "free it only after its mapping has ended".into(),
            ),
            Finding::HostMemory => (
                format!("{deed}, which is not in the device's memory"),
                Vec::from_iter(
                    self.checker
                        .launch
                        .place
                        .filter(|_| self.subject.probe.is_some())
                        .map(|it| (it, "the kernel starts here".into())),
                ),
                match self.flags & CUDA {
                    0 => format!(
                        "map it, as with '{copy}{variable}[0:n])', after any structure that points to it"
                    ),
                    _ => "allocate it with cudaMalloc, and copy it with cudaMemcpy".into(),
                },
            ),
            Finding::DeviceMemory => (
                format!("{deed}, which is in the device's memory"),
                vec![self.origin()],
                "copy it to the host's memory first, or use it only in a kernel".into(),
            ),
            Finding::InFlight(flight) => {
                let (queue, way) =
                    (self.queue(flight.lane.queue), if flight.is_to_host { "to" } else { "from" });
                (
                    format!("{deed} while {queue} may still be copying it {way} the host"),
                    vec![(flight.request.place, "the copy is queued here".into())],
                    self.wait(flight.lane.queue),
                )
            }
            Finding::Race { conflict: Conflict::Queue(queue, place), other, has_written } => {
                let doing = if has_written { "writing" } else { "reading" };
                let mut notes =
                    vec![self.at(other, &format!("{} is {doing} it here", self.queue(queue)))];
                notes.extend(
                    (notes[0].0 != place).then(|| (place, "that work is queued here".into())),
                );
                let own = self
                    .checker
                    .launch
                    .place
                    .filter(|_| self.subject.probe.is_some() && self.subject.is_on_device);
                notes.extend(own.map(|own| (own, "this work is queued here".into())));
                (
                    format!("{deed} while {} may still be {doing} it", self.queue(queue)),
                    notes,
                    self.wait(queue),
                )
            }
            Finding::Race { conflict: Conflict::Loop(level), other, has_written } => {
                return self.race(level, other, has_written);
            }
        };
        Message { text, notes, hint }
    }
}

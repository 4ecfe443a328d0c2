//! What is said of accesses and calls that reach memory which is not there.

use super::Explanation;
use crate::check::memory::Kind;
use crate::check::objects::Object;
use crate::check::report::Message;
use crate::devices::cuda::Error;
use crate::host::Text;
use std::ops::Range;

impl Explanation<'_> {
    /// How `bytes` from `address` miss a range.
    fn distance(address: usize, bytes: usize, range: Range<usize>) -> String {
        let size = range.len();
        match range.start.checked_sub(address).filter(|before| *before > 0) {
            Some(before) => format!("it starts {before} bytes before the {size} bytes"),
            None => format!("it ends {} bytes past the {size} bytes", address + bytes - range.end),
        }
    }

    pub(super) fn outside(&self) -> Message {
        let Self { deed, block, subject, .. } = self;
        let is_mapped = block.kind == Kind::Mapped;
        if let Some(end) = block.ended {
            let ended = if is_mapped { "unmapped" } else { "freed" };
            return Message {
                text: format!("{deed} after it was {ended}"),
                notes: vec![(end, format!("it is {ended} here")), self.origin()],
                hint: format!(
                    "keep it until its last use, or take its address again after it is {ended}"
                ),
            };
        }
        let distance =
            Self::distance(subject.address, subject.bytes, block.start..block.start + block.bytes);
        let (what, fix) = match block.kind {
            Kind::Mapped => ("that are mapped", "widen the section in the clause"),
            Kind::Shared => ("of shared memory", "give the array or the launch more of it"),
            Kind::Local | Kind::Private | Kind::Variable => {
                ("that it has", "make the array or its section larger")
            }
            _ => ("that were allocated", "allocate more"),
        };
        let fault = match subject.probe {
            Some(_) => "the subscript or the loop's bounds",
            None => "the size, which is in bytes",
        };
        Message {
            text: format!("{deed}, which is out of bounds: {distance} {what}"),
            notes: vec![self.origin()],
            hint: format!("correct {fault}, or {fix}"),
        }
    }

    /// The subject's address is an offset into a thread's array of this size.
    pub(super) fn outside_own(&self, size: usize) -> Message {
        // Half way up, an offset may be negative.
        let middle = usize::MAX / 2;
        let address = self.subject.address.wrapping_add(middle);
        let distance = Self::distance(address, self.subject.bytes, middle..middle + size);
        Message {
            text: format!("{}, which is out of bounds: {distance} that it has", self.deed),
            notes: Vec::new(),
            hint: "correct the subscript or the loop's bounds, or make the array larger".into(),
        }
    }

    pub(super) fn outside_host(&self, object: &Object) -> Message {
        let Self { deed, subject, .. } = self;
        let distance = Self::distance(subject.address, subject.bytes, object.range.clone());
        let note = match object.made.name {
            Text::NONE => "the host's memory is allocated here".into(),
            name => format!("'{name}' is declared here"),
        };
        let hint = match subject.request.name.to_string() {
            name if name.ends_with(']') => {
                "correct the section, which is [first:length] in elements, or make the array larger"
            }
            name if name.ends_with(')') => "correct the section's bounds, or make the array larger",
            _ => "correct the size, or make the host's array larger",
        };
        Message {
            text: format!("{deed}, which is out of bounds: {distance} that the host has"),
            notes: vec![(object.made.place, note)],
            hint: hint.into(),
        }
    }

    /// `sides` has each pointer's name, and whether it is the device's.
    pub(super) fn refused(&self, routine: Text, error: Error, sides: &[(Text, bool)]) -> Message {
        let side = |(name, is_device): &(Text, bool)| {
            let name = if *name == Text::NONE { "a pointer".into() } else { format!("'{name}'") };
            format!("{name} is in the {}'s memory", if *is_device { "device" } else { "host" })
        };
        let places = sides.iter().map(side).collect::<Vec<_>>().join(", and ");
        let routine = routine.to_string();
        let (text, hint) = match () {
            _ if error == Error::INVALID_CONFIGURATION => (
                "this launch fails: its grid or its block is empty or too large".into(),
                "give a block 1 to 1024 threads, and the grid at least one block",
            ),
            _ if routine.contains("Launch") => (
                "this launch fails: it asks for more than a block can have".into(),
                "ask for less shared memory, or allow more with 'cudaFuncSetAttribute'",
            ),
            _ if routine.contains("Symbol") => (
                format!("{routine} fails: its size or its direction does not fit the variable"),
                "pass the variable itself, and a size in bytes that is at most its own",
            ),
            _ if error == Error::INVALID_PITCH => (
                format!("{routine} fails: a row is wider than its pitch"),
                "give the width and both pitches in bytes",
            ),
            _ if sides.len() == 2 => (
                format!("{routine} fails: {places}, which does not fit its direction"),
                "put the destination first, and name the direction that fits the two",
            ),
            _ => (
                format!("{routine} fails: {places}"),
                "pass it a pointer that the matching allocation returned",
            ),
        };
        Message { text, notes: Vec::new(), hint: hint.into() }
    }
}

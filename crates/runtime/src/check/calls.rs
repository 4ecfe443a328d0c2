//! The program's calls of the runtime's routines: their arguments' names, and why CUDA refused one.

use super::entry::Probe;
use super::finding::{Finding, Subject};
use super::{CALL, Checker, REQUEST, Request};
use crate::devices::cuda::Error;
use crate::host::Text;
use std::cell::Cell;

thread_local! {
    /// The first two arguments of the thread's last call, where they are pointers.
    static ARGUMENTS: Cell<[Option<(usize, Text)>; 2]> = const { Cell::new([None; 2]) };
}

/// A routine is about to get `address` as its argument number `index`.
pub fn pass(probe: Probe, address: usize, index: usize) {
    let argument = Some((address, probe.name()));
    if index == 0 {
        CALL.set(Request { place: probe.place(), name: probe.name() });
        REQUEST.set(CALL.get());
        ARGUMENTS.set([argument, None]);
    } else {
        ARGUMENTS.set([ARGUMENTS.get()[0], argument]);
    }
}

/// The present request, with the name of the argument that holds an address, if one does.
pub fn request_for(address: usize) -> Request {
    let request = REQUEST.get();
    let mut arguments = ARGUMENTS.get().into_iter().flatten().filter(|_| request == CALL.get());
    arguments.find(|it| it.0 == address).map_or(request, |(_, name)| Request { name, ..request })
}

impl Checker {
    /// The routine that the probe names has returned an error, for this many bytes.
    pub(super) fn refused(&mut self, probe: Probe, bytes: usize, error: Error) {
        use Error as E;
        if ![E::INVALID_VALUE, E::INVALID_CONFIGURATION, E::INVALID_PITCH, E::INVALID_DIRECTION]
            .contains(&error)
        {
            return;
        }
        REQUEST.set(CALL.get());
        let (routine, arguments) = (probe.name(), ARGUMENTS.get());
        let mut sides = Vec::new();
        for (index, (address, name)) in arguments.into_iter().flatten().enumerate() {
            let verb = match () {
                _ if routine.to_string().starts_with("cudaFree") => "frees",
                _ if index == 1 => "copies from",
                _ if arguments[1].is_some() => "copies to",
                _ => "sets",
            };
            let subject = Subject::routine(address, bytes.max(1), verb);
            let is_outside =
                |number: &usize| self.memory.blocks[*number].offsets(address, bytes).is_none();
            if let Some(number) = self.memory.near(address).filter(is_outside) {
                return self.report(subject, number, Finding::Outside);
            }
            sides.push((name, self.memory.is_device_address(address)));
        }
        self.report(Subject::routine(0, 0, ""), 0, Finding::Refused { routine, error, sides });
    }
}

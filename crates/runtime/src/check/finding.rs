//! The kinds of mistake, and what is at fault in one.

use super::entry::Probe;
use super::host_access::Flight;
use super::kernel::Access;
use super::objects::Object;
use super::order::Conflict;
use super::shadow::Touch;
use super::{Request, calls};
use crate::devices::cuda::Error;
use crate::error::Place;
use crate::host::{self, Text};

pub enum Finding {
    /// The host reads what only the device has changed, there.
    HostOutdated(Touch),
    DeviceOutdated(Touch),
    /// A read of what the device changed, there, in a mapping that did not copy it back.
    Lost(Touch),
    /// The host reads what a copy back put over its own change.
    Overwritten {
        write: Touch,
        copy: Touch,
    },
    /// A read of what that upload put over the device's change.
    Undone {
        write: Touch,
        copy: Touch,
    },
    Unset,
    /// The host reads what that copy brought back unset.
    Garbage(Touch),
    /// Out of a block's bounds, or in a freed one.
    Outside,
    /// Out of the bounds of a CUDA thread's array of this size.
    OutsideOwn(usize),
    OutsideHost(Object),
    /// A copy reaches memory that the host freed there.
    HostFreed(Place),
    /// With the name of each pointer that it got, and whether that is the device's.
    Refused {
        routine: Text,
        error: Error,
        sides: Vec<(Text, bool)>,
    },
    HostMemory,
    DeviceMemory,
    InFlight(Flight),
    /// With another barrier at which some of the rest wait.
    Barrier {
        arrived: usize,
        expected: usize,
        other: Option<Place>,
    },
    Race {
        conflict: Conflict,
        other: Touch,
        has_written: bool,
    },
}

/// An access, a copy or an unmapping that is at fault.
#[derive(Clone, Copy)]
pub struct Subject {
    pub probe: Option<Probe>,
    pub request: Request,
    pub address: usize,
    pub bytes: usize,
    /// Where it starts, which is what its name is of.
    pub first: usize,
    pub subscripts: usize,
    pub verb: &'static str,
    pub is_on_device: bool,
}

impl Subject {
    pub fn of(access: Access, writes: bool, is_on_device: bool) -> Self {
        let Access { probe, address, bytes, subscripts, .. } = access;
        let request = Request { place: probe.place(), name: probe.name() };
        let verb = if writes { "writes" } else { "reads" };
        Self {
            probe: Some(probe),
            request,
            address,
            bytes,
            first: address,
            subscripts,
            verb,
            is_on_device,
        }
    }

    /// What the present directive or routine does with device memory.
    pub fn routine(address: usize, bytes: usize, verb: &'static str) -> Self {
        let request = calls::request_for(address);
        Self {
            probe: None,
            request,
            address,
            bytes,
            first: address,
            subscripts: 0,
            verb,
            is_on_device: true,
        }
    }

    pub fn has(&self, flags: u32) -> bool {
        self.probe.is_some_and(|probe| probe.has(flags))
    }

    /// The element as the source spells it. `made` names the variable if the access does not.
    pub fn element(&self, made: Text) -> String {
        let is_named = self.request.name != Text::NONE;
        let name = if is_named { self.request.name } else { made }.to_string();
        if name.is_empty() {
            return format!("the data at {:#x}", self.address);
        }
        let Some(probe) = self.probe.filter(|_| is_named) else {
            return format!(
                "'{}'",
                name.split_once("(#").map_or(name.as_str(), |(whole, _)| whole)
            );
        };
        let mut pieces = name.split('#');
        let first = pieces.next().unwrap_or_default().to_owned();
        let text = pieces.enumerate().fold(first, |text, (index, piece)| {
            format!("{text}{}{piece}", host::read(self.subscripts + 8 * index, 8) as i64)
        });
        match probe.is_range() && !probe.is_event() && self.address > self.first {
            true => format!("'{text}', {} bytes into what this copies", self.address - self.first),
            false => format!("'{text}'"),
        }
    }
}

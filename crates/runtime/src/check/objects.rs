//! The host's arrays and allocations, so that a section or a copy that overruns one is found.

use super::entry::Probe;
use super::finding::{Finding, Subject};
use super::system::PAGE;
use super::{Checker, Request};
use crate::host::{self, POINTER_BYTES};
use std::collections::BTreeMap;
use std::ops::Range;

#[derive(Clone)]
pub struct Object {
    pub range: Range<usize>,
    pub made: Request,
    /// Tells an allocation from what took its place after a library freed it.
    header: Option<usize>,
}

#[derive(Default)]
pub struct Objects(BTreeMap<usize, Object>);

/// The word in which the allocator keeps a block's size, without its flags.
fn header(start: usize) -> Option<usize> {
    (start % PAGE >= POINTER_BYTES).then(|| host::read_pointer(start - POINTER_BYTES) & !7)
}

impl Objects {
    pub fn add(&mut self, probe: Probe, range: Range<usize>, is_allocated: bool) {
        while let Some(old) = self.last_before(range.end).filter(|it| it.range.end > range.start) {
            self.remove(old.range.start);
        }
        let header = is_allocated.then(|| header(range.start));
        if !range.is_empty() && header != Some(None) {
            let made = Request { place: probe.place(), name: probe.name() };
            self.0.insert(range.start, Object { range, made, header: header.flatten() });
        }
    }

    pub fn remove(&mut self, start: usize) {
        self.0.remove(&start);
    }

    fn last_before(&self, end: usize) -> Option<&Object> {
        self.0.range(..end).next_back().map(|(_, object)| object)
    }

    /// The object that a range leaves. Its subscripts start from `base`.
    fn overrun(&self, range: &Range<usize>, base: usize) -> Option<&Object> {
        let first = self.last_before(range.start + 1).filter(|it| range.start < it.range.end);
        let object = match self.0.get(&base) {
            Some(own) if range.start < base && base < range.end => own,
            _ => first.filter(|it| it.range.end < range.end)?,
        };
        (object.header.is_none() || object.header == header(object.range.start)).then_some(object)
    }
}

impl Checker {
    /// Whether the host has all the memory that a directive or a routine names.
    pub(super) fn is_within_object(
        &mut self,
        range: &Range<usize>,
        base: usize,
        verb: &'static str,
    ) -> bool {
        let Some(object) = self.host.objects.overrun(range, base).cloned() else { return true };
        let subject = Subject::routine(range.start, range.len(), verb);
        let is_far = range.len() > object.range.len() + PAGE;
        self.report(subject, 0, Finding::OutsideHost(object));
        if is_far {
            fail!(subject.request.place, "the program stops here, since it would crash");
        }
        false
    }
}

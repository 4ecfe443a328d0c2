//! Mapping and unmapping, on the structured and the dynamic count.

use super::section::{Item, Section, Shape};
use super::table::{Mapping, Origin, Presence};
use super::{Session, Step, set_range};
use crate::check;
use crate::devices::Direction;
use crate::devices::backend::{Patch, Space};
use crate::devices::pending::Lease;
use crate::error::Bytes;
use crate::events::{self, Memory};
use crate::host::{self, POINTER_BYTES, Text};
use gangway_abi::operand_flags::*;
use gangway_abi::{Action, Operand};
use std::fmt::{self, Display};
use std::ops::Range;

/// Something that the end of a construct undoes.
pub enum Hold {
    /// One structured reference to the mapping at `start`.
    Mapping {
        start: usize,
        base: usize,
        name: Text,
        copy_out: Option<Shape>,
        /// The copy is made even if the mapping stays.
        always: bool,
    },
    Attachment {
        holder: usize,
    },
}

/// An item's label, made only if it is printed.
pub struct Label<'a>(pub &'a Item<'a>);

impl Display for Label<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.0.label())
    }
}

/// Where in an aligned block a copy starts. Element 0 keeps the 16-byte alignment that compiled
/// code may assume, and otherwise lies on a line of the card's cache.
pub fn padding(span: &Range<usize>, base: usize) -> usize {
    span.start.wrapping_sub(base & !15) % 256
}

fn memory(name: Text, mapping: &Mapping) -> Memory {
    let device = mapping.device..mapping.device + mapping.range().len();
    Memory { name, host: mapping.start, device }
}

impl Session<'_> {
    /// A `Structured` or `Enter` operand, among the others of its directive.
    pub(super) fn map_operand(&mut self, item: &Item, all: &[Operand]) -> Option<Mapping> {
        if item.has(MUST_BE_PRESENT)
            && let Some(target) = self.pointer_target(item)
        {
            if target.section.base != 0 {
                let mapping = self.require(&target, self.table.pointed_to(target.section.base))?;
                self.reference(&target, &mapping, None);
            }
            return None;
        }
        self.map(item, |session, span| session.merged(span, all, |it| Step::of(it) == Step::Create))
    }

    /// Maps an item and its rows. `extent` gives the range of a new mapping for an absent span.
    pub(super) fn map(
        &mut self,
        item: &Item,
        extent: impl FnOnce(&Self, Range<usize>) -> Range<usize>,
    ) -> Option<Mapping> {
        let (span, base) = (item.span(self.work.place), item.section.base);
        if span.is_empty() || base == 0 {
            return self.table.holding(span.start).or_else(|| self.table.pointed_to(base));
        }
        let mapping = match self.table.find(&span) {
            Presence::Present(mapping) => mapping,
            Presence::Partial(mapping) => self.fail_partial(item, &mapping),
            Presence::Absent if item.may_create() => self.create(item, extent(self, span.clone())),
            Presence::Absent => return self.require(item, None),
        };
        // A variable that one directive names twice gets the copies of both clauses.
        if (mapping.call == self.table.call && item.may_create()) || item.has(ALWAYS) {
            if item.has(TO_DEVICE) || item.section.has_rows() {
                self.transfer(Direction::ToDevice, item.name, &Shape::whole(span), &mapping);
            } else if item.has(ZERO) {
                self.zero(mapping.translate(span.start), span.len());
            }
        }
        let copies_out = item.has(TO_HOST) && !item.section.has_rows();
        self.reference(item, &mapping, copies_out.then(|| item.section.shape()));
        self.map_rows(item);
        Some(mapping)
    }

    fn map_rows(&mut self, item: &Item) {
        if item.has(MUST_BE_PRESENT) && item.section.has_rows() {
            // Regions repeat this clause at every launch, so only the ends are checked.
            let span = item.span(self.work.place);
            for holder in [span.start, span.end - POINTER_BYTES] {
                if let Some(section) = item.section.row(holder) {
                    self.map(&Item { section, ..*item }, |_, span| span);
                }
            }
            return;
        }
        item.section.rows(|holder, section| {
            if let Some(row) = self.map(&Item { section, ..*item }, |_, span| span) {
                self.attach_for(item, holder, section.base, row.translate(section.base));
            }
        });
    }

    /// Grows an absent span over the absent spans of the chosen operands that overlap it.
    pub(super) fn merged(
        &self,
        mut hull: Range<usize>,
        operands: &[Operand],
        is_chosen: impl Fn(&Item) -> bool,
    ) -> Range<usize> {
        let place = self.work.place;
        let extension = |hull: &Range<usize>, operand| {
            let item = Item::read(operand, place);
            let span =
                (is_chosen(&item) && item.action != Action::Temporary).then(|| item.span(place))?;
            let extends = span.start < hull.end
                && hull.start < span.end
                && (span.start < hull.start || hull.end < span.end);
            (extends && matches!(self.table.find(&span), Presence::Absent)).then_some(span)
        };
        while let Some(span) = operands.iter().find_map(|operand| extension(&hull, operand)) {
            hull = hull.start.min(span.start)..hull.end.max(span.end);
        }
        hull
    }

    pub(super) fn create(&mut self, item: &Item, range: Range<usize>) -> Mapping {
        let (padding, place) = (padding(&range, item.section.base), self.work.place);
        let bytes = range.len().saturating_add(padding);
        let block = self.device.allocate(Space::Device, bytes, Label(item), place);
        let mapping = Mapping {
            start: range.start,
            end: range.end,
            device: block.start + padding,
            structured: 0,
            dynamic: 0,
            call: self.table.call,
            padding: padding as u16,
            origin: if item.action == Action::Declare { Origin::Declared } else { Origin::Counted },
        };
        self.table.insert(mapping, item.section.base);
        check::request(place, item.name);
        check::mapped(mapping.device, range, item.section.base);
        events::allocated(self.device.id, || memory(item.name, &mapping));
        mapping
    }

    /// Counts one more use of a mapping.
    pub(super) fn reference(&mut self, item: &Item, mapping: &Mapping, copy_out: Option<Shape>) {
        let Some(counts) = self.table.get_mut(mapping.start) else { return };
        if item.action == Action::Enter {
            counts.dynamic = counts.dynamic.saturating_add(1);
        } else {
            counts.structured += 1;
            let (start, base, name) = (mapping.start, item.section.base, item.name);
            let always = item.has(ALWAYS);
            self.work.holds.push(Hold::Mapping { start, base, name, copy_out, always });
        }
    }

    /// For a bare pointer that is not present itself, the whole mapping that it points into; with
    /// no size, if it points into none.
    pub(super) fn pointer_target<'a>(&self, item: &Item<'a>) -> Option<Item<'a>> {
        let holder = item.section.base;
        (item.has(POINTER) && holder != 0 && self.table.holding(holder).is_none()).then(|| {
            let section = Section::whole(host::read_pointer(holder)..0);
            Item { section, flags: item.flags & !POINTER, ..*item }
        })
    }

    /// Absent data is an error, unless the operand allows it or the address is the device's.
    pub(super) fn require(&self, item: &Item, mapping: Option<Mapping>) -> Option<Mapping> {
        if mapping.is_none() && !item.has(IF_PRESENT) && !self.is_device_address(item.section.base)
        {
            fail!(
                self.work.place,
                "{} is not present on {}; map it first with a data construct or 'enter data'",
                item.label(),
                self.device.id
            );
        }
        mapping
    }

    pub(super) fn is_device_address(&self, address: usize) -> bool {
        self.device.is_device_memory(address) || self.table.host_address(address).is_some()
    }

    pub(super) fn fail_partial(&self, item: &Item, mapping: &Mapping) -> ! {
        let span = item.span(self.work.place);
        let offset = |address: usize| address.wrapping_sub(item.section.base) as isize;
        fail!(
            self.work.place,
            "{} is only partly present on {}: it covers bytes {} to {} ({}), but bytes {} to {} \
             are mapped{}; map all of it in the outer directive",
            item.label(),
            self.device.id,
            offset(span.start),
            offset(span.end),
            Bytes(span.len()),
            offset(mapping.start),
            offset(mapping.end),
            check::describe(mapping.device),
        )
    }

    pub(super) fn temporary(&mut self, item: &Item, operand: &mut Operand) {
        let span = item.span(self.work.place);
        let (padding, bytes) = (padding(&span, item.section.base), span.len());
        let block =
            self.device.allocate(Space::Device, bytes + padding, Label(item), self.work.place);
        self.work.leases.push(Lease::Memory(Space::Device, block));
        let start = block.start + padding;
        check::request(self.work.place, item.name);
        check::set_aside(start, bytes);
        if bytes > 0 && item.has(TO_DEVICE) {
            // The copy has the device's values of the original's attached pointers.
            self.transfer_patch(
                Direction::ToDevice,
                item.name,
                Patch::whole(span.start, start, bytes),
            );
        } else if bytes > 0 && item.has(ZERO) {
            self.zero(start, bytes);
        }
        set_range(operand, start.wrapping_sub(span.start), start, bytes);
    }

    /// Whether each mapping stays, and is not copied back, when a construct gives up its holds.
    pub(super) fn outlasts(&self, holds: &[Hold]) -> bool {
        let mappings = holds.iter().filter_map(|hold| match *hold {
            Hold::Mapping { start, always, .. } => Some((start, always)),
            Hold::Attachment { .. } => None,
        });
        mappings.clone().all(|(start, always)| {
            let own = mappings.clone().filter(|other| other.0 == start).count() as u32;
            let after =
                |it: Mapping| Mapping { structured: it.structured.saturating_sub(own), ..it };
            !always && self.table.get(start).is_some_and(|it| !after(it).is_unused())
        })
    }

    /// The end of a construct.
    pub(super) fn release(&mut self, holds: &[Hold]) {
        let mut some_unused = false;
        for hold in holds {
            match *hold {
                Hold::Attachment { holder } => self.detach(holder, false),
                Hold::Mapping { start, always, .. } => {
                    if let Some(mapping) = self.table.get_mut(start) {
                        mapping.structured = mapping.structured.saturating_sub(1);
                        some_unused |= always || mapping.is_unused();
                    }
                }
            }
        }
        self.write_pointers();
        if some_unused {
            self.unmap_unused(holds);
        }
    }

    /// A directive's `Exit` operands.
    pub(super) fn exit(&mut self, operands: &[Operand]) {
        let mut released = Vec::new();
        for operand in operands {
            let item = Item::read(operand, self.work.place);
            if item.action != Action::Exit {
                continue;
            }
            if item.has(ATTACH_ONLY) {
                self.detach(item.section.base, item.has(FINALIZE));
            } else if let Some(target) = self.pointer_target(&item) {
                if let Some(mapping) = self.table.pointed_to(target.section.base) {
                    let section = Section::whole(mapping.range());
                    self.leave(&Item { section, ..target }, &mut released);
                }
            } else {
                self.detach(item.holder, item.has(FINALIZE));
                self.leave(&item, &mut released);
            }
        }
        self.write_pointers();
        self.unmap_unused(&released);
    }

    /// Takes an item and its rows off the dynamic count.
    fn leave(&mut self, item: &Item, released: &mut Vec<Hold>) {
        let (span, base) = (item.span(self.work.place), item.section.base);
        if span.is_empty() || base == 0 {
            return;
        }
        let start = match self.table.find(&span) {
            Presence::Present(mapping) => mapping.start,
            Presence::Partial(mapping) => self.fail_partial(item, &mapping),
            Presence::Absent if item.has(MUST_BE_PRESENT) => {
                self.require(item, None);
                return;
            }
            Presence::Absent => return,
        };
        if let Some(mapping) = self.table.get_mut(start) {
            if item.has(ANY_COUNT) && mapping.origin == Origin::Counted {
                let taken = if item.has(FINALIZE) {
                    mapping.structured
                } else {
                    (mapping.dynamic == 0).into()
                };
                mapping.structured = mapping.structured.saturating_sub(taken);
            }
            mapping.dynamic =
                if item.has(FINALIZE) { 0 } else { mapping.dynamic.saturating_sub(1) };
        }
        let copy_out =
            (item.has(TO_HOST) && !item.section.has_rows()).then(|| item.section.shape());
        let always = item.has(ALWAYS);
        released.push(Hold::Mapping { start, base, name: item.name, copy_out, always });
        item.section.rows(|holder, section| {
            self.detach(holder, item.has(FINALIZE));
            self.leave(&Item { section, ..*item }, released);
        });
    }

    /// Every copy comes before any removal, since several holds may share a mapping.
    fn unmap_unused(&mut self, holds: &[Hold]) {
        for hold in holds {
            if let Hold::Mapping { start, name, copy_out: Some(shape), always, .. } = hold
                && let Some(mapping) = self.table.get(*start).filter(|it| *always || it.is_unused())
            {
                self.transfer(Direction::ToHost, *name, shape, &mapping);
            }
        }
        for hold in holds {
            if let Hold::Mapping { start, name, .. } = hold
                && let Some(mapping) = self.table.get(*start).filter(Mapping::is_unused)
            {
                check::request(self.work.place, *name);
                self.unmap(&mapping);
            }
        }
    }

    fn unmap(&mut self, mapping: &Mapping) {
        self.table.remove(mapping);
        check::unmapped(self.device.id, self.work.queue, mapping.device);
        events::freed(self.device.id, || memory(Text::NONE, mapping));
        self.work.has_unmapped = true;
        if mapping.origin != Origin::Borrowed {
            self.work.leases.push(Lease::Memory(Space::Device, mapping.block()));
        }
    }

    /// `acc_map_data`
    pub fn map_borrowed(&mut self, range: Range<usize>, device: usize) {
        let Range { start, end } = range;
        if !matches!(self.table.find(&range), Presence::Absent) {
            fail!(
                self.work.place,
                "the data at {start:#x} is already present on {}",
                self.device.id
            );
        }
        let (call, origin) = (self.table.call, Origin::Borrowed);
        let mapping =
            Mapping { start, end, device, structured: 0, dynamic: 1, call, padding: 0, origin };
        self.table.insert(mapping, start);
        check::mapped_borrowed(device, range);
        events::revealed(self.device.id, memory(Text::NONE, &mapping).device);
    }

    /// `acc_unmap_data`
    pub fn unmap_borrowed(&mut self, start: usize) {
        let place = self.work.place;
        match self.table.get(start).filter(|mapping| mapping.origin == Origin::Borrowed) {
            None => fail!(place, "the data at {start:#x} was not mapped by acc_map_data"),
            Some(Mapping { structured: 1.., .. }) => {
                fail!(place, "the data at {start:#x} is still in use by a data construct")
            }
            Some(mapping) => self.unmap(&mapping),
        }
    }

    /// Forgets all but what was declared, with no copies.
    pub fn unmap_all(&mut self) {
        let mappings: Vec<_> = self.table.mappings().collect();
        for mapping in mappings.iter().filter(|mapping| mapping.origin != Origin::Declared) {
            if mapping.structured > 0 {
                fail!(
                    self.work.place,
                    "cannot shut {} down inside a data construct",
                    self.device.id
                );
            }
            self.unmap(mapping);
        }
    }
}

//! What a region uses with no clause of its own, and pointers that are only translated.

use super::section::{Item, Shape};
use super::table::{Mapping, Presence};
use super::{Hold, Session, Step, set_mapped};
use crate::host::{self, POINTER_BYTES};
use gangway_abi::operand_flags::*;
use gangway_abi::{Action, Operand};
use smallvec::SmallVec;

impl Session<'_> {
    pub(super) fn map_implicit(&mut self, operands: &mut [Operand]) {
        let (place, explicit) = (self.work.place, self.work.holds.len());
        // All are looked up before any is mapped, or one would pass for the mapping of another
        // that it only overlaps.
        let mut absent = SmallVec::<[usize; 16]>::new();
        for (index, operand) in operands.iter_mut().enumerate() {
            let item = Item::read(operand, place);
            if Step::of(&item) != Step::Implicit || item.section.base == 0 {
                continue;
            }
            if let Some(mapping) = self.search(&item) {
                self.check_in_one_piece(&item, &mapping);
                // A clause of the construct's own has said already what goes back.
                let is_named = self.work.holds[..explicit].iter().any(
                    |hold| matches!(*hold, Hold::Mapping { start, .. } if start == mapping.start),
                );
                let copies_out = item.has(TO_HOST) && !item.section.has_rows() && !is_named;
                let copy_out = copies_out.then(|| Shape::whole(mapping.clip(&item.span(place))));
                self.reference(&item, &mapping, copy_out);
                set_mapped(operand, Some(mapping));
            } else if !self.is_device_address(item.section.base) {
                absent.push(index);
            } else if !self.device.is_pool_memory(item.section.base) {
                self.work.has_foreign_memory = true;
            }
        }
        let bases: SmallVec<[_; 16]> =
            absent.iter().map(|&at| operands[at].base as usize).collect();
        let is_absent = |it: &Item| {
            Step::of(it) == Step::Implicit && it.may_create() && bases.contains(&it.section.base)
        };
        // Those that cannot be mapped come last: the others may have mapped them by then.
        absent.sort_by_key(|&index| !Item::read(&operands[index], place).may_create());
        for index in absent {
            let item = Item::read(&operands[index], place);
            let pointers = self.pointers_to_present(&item);
            let mapping = if item.may_create() && !(item.has(HOLDS_POINTERS) && pointers.is_empty())
            {
                self.map(&item, |session, span| session.merged(span, operands, is_absent))
            } else {
                self.search(&item).or_else(|| self.refuse(&item))
            };
            for (holder, on_host, on_device) in pointers {
                self.attach_for(&item, holder, on_host, on_device);
            }
            set_mapped(&mut operands[index], mapping);
        }
    }

    /// The words of an item that point to present data: where each is, and its values on the host and
    /// on the device.
    fn pointers_to_present(&self, item: &Item) -> Vec<(usize, usize, usize)> {
        if !(item.has(HOLDS_POINTERS) && item.may_create()) {
            return Vec::new();
        }
        let span = item.span(self.work.place);
        let words =
            span.start.next_multiple_of(POINTER_BYTES)..span.end.saturating_sub(POINTER_BYTES - 1);
        let pointer = |holder| {
            let value = Some(host::read_pointer(holder)).filter(|it| *it >= host::FIRST_PAGE)?;
            Some((holder, value, self.table.pointed_to(value)?.translate(value)))
        };
        words.step_by(POINTER_BYTES).filter_map(pointer).collect()
    }

    /// A region reaches a variable through one device address, so its parts must lie together.
    fn check_in_one_piece(&self, item: &Item, mapping: &Mapping) {
        let span = item.span(self.work.place);
        let is_inside = mapping.start <= span.start && span.end <= mapping.end;
        if item.has(TOUCHED) && !span.is_empty() && !is_inside && self.table.is_split(&span) {
            fail!(
                self.work.place,
                "this region uses parts of '{}' that were mapped separately on {}; map them with one clause for the whole",
                item.name,
                self.device.id
            );
        }
    }

    fn search(&self, item: &Item) -> Option<Mapping> {
        let (base, span) = (item.section.base, item.span(self.work.place));
        let overlapping = || match (!span.is_empty()).then(|| self.table.find(&span))? {
            Presence::Present(mapping) | Presence::Partial(mapping) => Some(mapping),
            Presence::Absent => None,
        };
        let held = self.held_for(base);
        // Data that only shares its base with a mapping, as a record's later members do, is apart.
        if item.has(TOUCHED) && item.may_create() && !span.is_empty() {
            return held.filter(|it| !it.clip(&span).is_empty()).or_else(overlapping);
        }
        held.or_else(overlapping).or_else(|| self.table.pointed_to(base))
    }

    /// The mapping that an operand of this construct made for the same base.
    fn held_for(&self, wanted: usize) -> Option<Mapping> {
        self.work.holds.iter().find_map(|hold| match *hold {
            Hold::Mapping { start, base, .. } if base == wanted => self.table.get(start),
            _ => None,
        })
    }

    /// Absent data that may not be mapped is an error, unless the region touches none of it.
    fn refuse(&self, item: &Item) -> Option<Mapping> {
        if item.has(NO_SAFE_RANGE | HOLDS_POINTERS) && !item.has(MUST_BE_PRESENT | IF_PRESENT) {
            let name = item.name.to_string();
            let variable = name.split('[').next().unwrap_or_default();
            let bounds = if self.work.place.is_in_fortran() { "(1:n)" } else { "[0:n]" };
            fail!(
                self.work.place,
                "'{variable}' is not present on {}, and the part that this region uses cannot be \
                 inferred; add a clause such as copy({variable}{bounds})",
                self.device.id
            );
        }
        let is_untouched =
            !item.section.dimensions.is_empty() && item.span(self.work.place).is_empty();
        if is_untouched { None } else { self.require(item, None) }
    }

    /// `use_device`, and a pointer that a region never follows.
    pub(super) fn translate(&self, item: &Item) -> Option<Mapping> {
        if let Some(target) = self.pointer_target(item) {
            self.translate(&target);
            return None;
        }
        let base = item.section.base;
        if base == 0 {
            return None;
        }
        if item.action == Action::Lookup {
            return self.require(item, self.search(item));
        }
        let held = self.work.holds.iter().filter_map(|hold| match *hold {
            Hold::Mapping { start, .. } => self.table.get(start),
            Hold::Attachment { .. } => None,
        });
        // Where one mapping ends another may start, and the pointer more likely marks the end.
        let in_use =
            held.filter(|it| (it.start..=it.end).contains(&base)).max_by_key(|it| it.end == base);
        self.held_for(base)
            .or(in_use)
            .or_else(|| self.search(item))
            .or_else(|| self.table.holding(base - 1))
    }
}

//! Copies between the host and a mapping. Each side keeps its own value of an attached pointer.

use super::Session;
use super::section::{Item, Section, Shape};
use super::table::{Mapping, Presence};
use crate::check;
use crate::devices::Direction;
use crate::devices::backend::Patch;
use crate::events::{self, Activity, Event};
use crate::host::{self, POINTER_BYTES, Text};
use gangway_abi::operand_flags::*;

impl Session<'_> {
    pub(super) fn update(&mut self, item: &Item) {
        if let Some(target) = self.pointer_target(item) {
            let base = target.section.base;
            if base != 0
                && let Some(mapping) = self.require(&target, self.table.pointed_to(base))
            {
                self.update(&Item { section: Section::whole(mapping.range()), ..target });
            }
            return;
        }
        let span = item.span(self.work.place);
        if span.is_empty() || item.section.base == 0 {
            return;
        }
        // The rows may be present without the pointers to them.
        if item.section.has_rows() {
            return item.section.rows(|_, section| self.update(&Item { section, ..*item }));
        }
        let mapping = match self.table.find(&span) {
            Presence::Present(mapping) => Some(mapping),
            Presence::Partial(_) if item.has(IF_PRESENT) => None,
            Presence::Partial(mapping) => self.fail_partial(item, &mapping),
            Presence::Absent => self.require(item, None),
        };
        if let Some(mapping) = mapping {
            let direction = if item.has(TO_HOST) { Direction::ToHost } else { Direction::ToDevice };
            self.transfer(direction, item.name, &item.section.shape(), &mapping);
        }
    }

    pub(super) fn transfer(
        &mut self,
        direction: Direction,
        name: Text,
        shape: &Shape,
        mapping: &Mapping,
    ) {
        shape.each_patch(mapping.shift(), |patch| self.transfer_patch(direction, name, patch));
    }

    pub(super) fn transfer_patch(&mut self, direction: Direction, name: Text, patch: Patch) {
        if self.table.attachments.range(patch.host_range()).next().is_none() {
            return self.move_bytes(direction, name, patch);
        }
        check::request(self.work.place, name);
        if check::transferring(self.device.id, self.work.queue, direction, patch) {
            check::unseen(|| self.transfer_around_pointers(direction, name, patch));
        }
    }

    fn transfer_around_pointers(&mut self, direction: Direction, name: Text, patch: Patch) {
        for run in patch.each_row() {
            self.device.await_writers(run.host_range(), None);
            let mut staged = host::snapshot(run.host, run.width);
            let start = staged.as_mut_ptr() as usize;
            if direction == Direction::ToHost {
                self.move_bytes(direction, name, Patch { host: start, ..run });
                self.device.wait(Some(self.work.queue));
            }
            for (&holder, attachment) in self.table.attachments.range(run.host_range()) {
                let offset = holder - run.host;
                let value = match direction {
                    Direction::ToDevice => attachment.device_value,
                    Direction::ToHost => host::read_pointer(holder),
                };
                host::write(start + offset, value as u64, POINTER_BYTES.min(run.width - offset));
            }
            match direction {
                Direction::ToDevice => {
                    self.move_bytes(direction, name, Patch { host: start, ..run })
                }
                Direction::ToHost => host::copy(run.host, start, run.width),
            }
        }
    }

    pub fn move_bytes(&mut self, direction: Direction, name: Text, patch: Patch) {
        let (device, place, queue) = (self.device, self.work.place, self.work.queue);
        let activity = Activity::Copy { direction, name, patch };
        self.work.is_busy = true;
        check::request(place, name);
        events::observe(
            || Event { place, device: device.id, queue, activity },
            || device.transfer(queue, direction, patch),
            || device.wait(Some(queue)),
        );
    }

    pub fn copy_on_device(&mut self, to: usize, from: usize, bytes: usize) {
        self.work.is_busy = true;
        self.device.backend.copy(self.work.queue, to, from, bytes);
    }

    pub(super) fn zero(&mut self, start: usize, bytes: usize) {
        self.work.is_busy = true;
        check::unseen(|| self.device.backend.zero(self.work.queue, start, bytes));
        check::zeroed(start, bytes);
    }
}

//! Makes the device's copy of a pointer point to the device's copy of its target.

use super::section::Item;
use super::table::Attachment;
use super::{Hold, Session};
use crate::check;
use crate::devices::Direction;
use crate::devices::backend::Patch;
use crate::host::{self, POINTER_BYTES, Text};
use gangway_abi::operand_flags::*;
use gangway_abi::{Action, Operand};

impl Session<'_> {
    /// The operand's own mapping, if it has one, is made by now.
    pub(super) fn attach_operand(&mut self, item: &Item, operand: &Operand) {
        let base = item.section.base;
        if !matches!(item.action, Action::Structured | Action::Enter | Action::Implicit) {
            return;
        }
        if !item.has(ATTACH_ONLY) {
            if item.holder != 0 && operand.device != operand.base {
                self.attach_for(item, item.holder, base, operand.device as usize);
            }
        } else if self.table.holding(base).is_some() {
            let value = host::read_pointer(base);
            if let Some(target) = self.table.pointed_to(value) {
                self.attach_for(item, base, value, target.translate(value));
            }
        }
    }

    /// Attaches the pointer at `holder`, if it is present, for as long as the item is mapped.
    pub(super) fn attach_for(
        &mut self,
        item: &Item,
        holder: usize,
        host_value: usize,
        device_value: usize,
    ) {
        let Some(parent) = self.table.holding(holder).filter(|it| holder + POINTER_BYTES <= it.end)
        else {
            return;
        };
        let fresh = Attachment { count: 0, host_value, device_value };
        let attachment = self.table.attachments.entry(holder).or_insert(fresh);
        if attachment.count == 0 || attachment.device_value != device_value {
            // A pointer that was attached to something else starts its count again.
            *attachment = fresh;
            self.pointer_writes.push((parent.translate(holder), device_value));
        }
        attachment.count = attachment.count.saturating_add(1);
        if item.action != Action::Enter {
            self.work.holds.push(Hold::Attachment { holder });
        }
    }

    /// With its last attachment gone, the device's pointer gets the host's value.
    pub(super) fn detach(&mut self, holder: usize, finalize: bool) {
        let Some(attachment) = self.table.attachments.get_mut(&holder) else { return };
        attachment.count = if finalize { 0 } else { attachment.count - 1 };
        if attachment.count == 0 {
            self.table.attachments.remove(&holder);
            if let Some(parent) = self.table.holding(holder) {
                self.pointer_writes.push((parent.translate(holder), host::read_pointer(holder)));
            }
        }
    }

    /// Neighbouring pointers, such as a matrix's rows, go in one transfer.
    pub(super) fn write_pointers(&mut self) {
        if self.pointer_writes.is_empty() {
            return;
        }
        let writes = std::mem::take(&mut self.pointer_writes);
        for run in writes.chunk_by(|first, second| first.0 + POINTER_BYTES == second.0) {
            let values: Vec<_> = run.iter().map(|&(_, value)| value).collect();
            let patch = Patch::whole(values.as_ptr() as usize, run[0].0, size_of_val(&*values));
            let name = Text::new(c"(pointers)".as_ptr());
            check::unseen(|| self.move_bytes(Direction::ToDevice, name, patch));
            run.iter().for_each(|(pointer, _)| check::attached(*pointer));
        }
    }
}

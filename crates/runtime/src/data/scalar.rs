//! Small values that a region shares with the program, and that travel as kernel arguments.

use super::Session;
use super::map::Label;
use super::section::Item;
use crate::devices::Direction;
use crate::devices::backend::{Patch, Space};
use crate::devices::pending::Lease;
use crate::{check, host};
use gangway_abi::Operand;
use gangway_abi::operand_flags::*;
use std::ffi::c_void;
use std::sync::atomic::Ordering;

impl Session<'_> {
    pub(super) fn scalar(&mut self, item: &Item, operand: &mut Operand) {
        let (base, bytes) = (item.section.base, item.section.element_bytes.min(8));
        (operand.device, operand.result) = (std::ptr::null_mut(), std::ptr::null_mut());
        let mapped = self.table.holding(base).map(|mapping| mapping.translate(base));
        // Asking the driver about every variable would slow each launch, and it owns none.
        let is_on_device = mapped.is_none()
            && base >= host::FIRST_PAGE
            && if item.has(VARIABLE) {
                self.device.is_pool_memory(base)
            } else {
                self.is_device_address(base)
            };
        let copy = mapped.or(is_on_device.then_some(base));
        let is_on_host = base >= host::FIRST_PAGE && !is_on_device;

        let attached = self.table.attachments.get(&base).filter(|_| item.has(POINTER)).copied();
        let reads_device = match attached {
            _ if !item.has(POINTER) => item.has(EXACT),
            Some(_) => self.device.pointers_written.load(Ordering::Relaxed),
            None => !item.has(VARIABLE) || is_on_device,
        };
        operand.value = match (copy.filter(|_| reads_device), attached) {
            (Some(copy), _) => self.read_device(item, copy, bytes),
            (None, Some(attachment)) => attachment.host_value as u64,
            (None, None) if is_on_host => self.read_host(base, bytes),
            (None, None) => 0,
        };
        if item.has(POINTER) {
            return;
        }
        operand.device = copy.unwrap_or(0) as *mut c_void;
        if item.has(TO_HOST) {
            let result = copy.unwrap_or_else(|| self.result_slot(item, operand.value, is_on_host));
            operand.result = result as *mut c_void;
        }
    }

    fn read_host(&mut self, base: usize, bytes: usize) -> u64 {
        self.device.await_writers(base..base + bytes, None);
        if self.work.leases.iter().any(|lease| lease.writes(&(base..base + bytes))) {
            self.work.finish(self.device);
        }
        host::read(base, bytes)
    }

    fn read_device(&mut self, item: &Item, address: usize, bytes: usize) -> u64 {
        let mut value = 0u64;
        let patch = Patch::whole(&raw mut value as usize, address, bytes);
        check::unseen(|| self.move_bytes(Direction::ToHost, item.name, patch));
        self.device.wait_unasked(Some(self.work.queue));
        value
    }

    /// Pinned memory that starts as `value`. A construct has one slot for each variable, and
    /// `read_host` has waited for any kernel that was given it before.
    fn result_slot(&mut self, item: &Item, value: u64, is_on_host: bool) -> usize {
        let (base, bytes) = (item.section.base, item.section.element_bytes.min(8));
        let earlier = self.work.leases.iter_mut().find_map(|lease| match lease {
            Lease::Scalar { pinned, host, last } if (*host, pinned.bytes) == (base, bytes) => {
                *last = value;
                Some(*pinned)
            }
            _ => None,
        });
        let pinned = earlier.unwrap_or_else(|| {
            let pinned = self.device.allocate(Space::Pinned, bytes, Label(item), self.work.place);
            self.work.leases.push(match is_on_host {
                true => Lease::Scalar { pinned, host: base, last: value },
                false => Lease::Memory(Space::Pinned, pinned),
            });
            pinned
        });
        host::write(pinned.start, value, bytes);
        if is_on_host {
            check::request(self.work.place, item.name);
            check::result_queued(self.device.id, self.work.queue, base, bytes);
        }
        pinned.start
    }
}

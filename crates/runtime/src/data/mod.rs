//! What operands do.
//!
//! On an accelerator, one call is one [`Session`]: it holds the device's table throughout, so a
//! thread that finds data present also finds the copy that fills it already queued.

mod attach;
mod declare;
mod implicit;
mod index;
mod map;
mod scalar;
mod section;
mod table;
mod transfer;

pub use declare::declare;
pub use map::Hold;
pub use table::{Presence, Table};

use crate::construct::Work;
use crate::devices::{Accelerator, cpu};
use crate::error::Place;
use crate::host::{self, Text};
use crate::{check, lock};
use gangway_abi::operand_flags::*;
use gangway_abi::{Action, Operand};
use section::Item;
use std::ffi::c_void;
use std::sync::MutexGuard;
use table::Mapping;

pub struct Session<'a> {
    device: &'a Accelerator,
    pub table: MutexGuard<'a, Table>,
    work: &'a mut Work,
    /// Device pointers to be set, and their values.
    pointer_writes: Vec<(usize, usize)>,
}

impl<'a> Session<'a> {
    pub fn open(device: &'a Accelerator, work: &'a mut Work) -> Self {
        check::request(work.place, Text::NONE);
        let mut table = lock(&device.table);
        table.call = table.call.wrapping_add(1);
        let mut session = Self { device, table, work, pointer_writes: Vec::new() };
        session.map_declared();
        session
    }
}

/// The order in which one call's operands act, whatever order they come in.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Step {
    Create,
    Find,
    Implicit,
    /// Pointers that are only translated prefer what the earlier steps used.
    Translate,
    Attach,
    Update,
    Exit,
    Scalar,
}

impl Step {
    fn of(item: &Item) -> Self {
        match item.action {
            Action::Exit => Self::Exit,
            _ if item.has(ATTACH_ONLY) => Self::Attach,
            Action::Structured | Action::Enter if item.may_create() => Self::Create,
            Action::Declare | Action::Temporary => Self::Create,
            Action::Structured | Action::Enter => Self::Find,
            Action::Implicit if !item.has(IF_PRESENT) => Self::Implicit,
            Action::Implicit | Action::Lookup => Self::Translate,
            Action::Update => Self::Update,
            Action::Scalar => Self::Scalar,
        }
    }
}

/// Acts on one directive's operands on a device with its own memory.
pub fn apply(device: &Accelerator, work: &mut Work, operands: &mut [Operand]) {
    use Step::*;
    let place = work.place;
    let mut session = Session::open(device, work);
    let mut steps = 0u32;
    for operand in operands.iter_mut() {
        set_unmapped(operand);
        steps |= 1 << Step::of(&Item::read(operand, place)) as u32;
        steps |= u32::from(!operand.holder.is_null()) << Attach as u32;
    }
    for step in [Create, Find, Implicit, Translate, Attach, Update, Exit, Scalar] {
        if steps & 1 << step as u32 == 0 {
            continue;
        }
        session.write_pointers();
        match step {
            Implicit => session.map_implicit(operands),
            Exit => session.exit(operands),
            _ => (0..operands.len()).for_each(|index| session.take_step(step, operands, index)),
        }
    }
    session.write_pointers();
}

impl Session<'_> {
    fn take_step(&mut self, step: Step, operands: &mut [Operand], index: usize) {
        let item = Item::read(&operands[index], self.work.place);
        match (step, item.action) {
            (Step::Attach, _) => self.attach_operand(&item, &operands[index]),
            _ if step != Step::of(&item) => {}
            (_, Action::Temporary) => self.temporary(&item, &mut operands[index]),
            (Step::Create | Step::Find, _) => {
                let mapping = self.map_operand(&item, operands);
                set_mapped(&mut operands[index], mapping);
            }
            (Step::Translate, _) => set_mapped(&mut operands[index], self.translate(&item)),
            (Step::Update, _) => self.update(&item),
            _ => self.scalar(&item, &mut operands[index]),
        }
    }
}

/// Undoes a construct's structured operands.
pub fn release(device: &Accelerator, work: &mut Work) {
    let mut holds = std::mem::take(&mut work.holds);
    Session::open(device, work).release(&holds);
    holds.clear();
    work.holds = holds;
}

/// Does what [`release`] does, if that unmaps nothing and copies nothing.
pub fn release_if_still_held(device: &Accelerator, work: &mut Work) {
    let mut holds = std::mem::take(&mut work.holds);
    let mut session = Session::open(device, work);
    if session.outlasts(&holds) {
        session.release(&holds);
        holds.clear();
    }
    drop(session);
    work.holds = holds;
}

/// Acts on operands on a device that shares the program's memory.
pub fn share(operands: &mut [Operand], buffers: &mut cpu::Buffers, place: Place) {
    for operand in operands {
        set_unmapped(operand);
        let base = operand.base as usize;
        if operand.action == Action::Scalar as u32 {
            let is_valid = base >= host::FIRST_PAGE;
            operand.value =
                if is_valid { host::read(base, operand.element_bytes as usize) } else { 0 };
            operand.result = operand.base;
            if operand.flags & POINTER != 0 {
                operand.device = std::ptr::null_mut();
            }
        } else if operand.action == Action::Temporary as u32 {
            let item = Item::read(operand, place);
            let (span, padding) = (item.span(place), map::padding(&item.span(place), base));
            let start = buffers.take(span.len() + padding, map::Label(&item), place) + padding;
            if item.has(TO_DEVICE) {
                host::copy(start, span.start, span.len());
            } else if item.has(ZERO) {
                host::fill(start, 0, span.len());
            }
            set_range(operand, start.wrapping_sub(span.start), start, span.len());
        }
    }
}

fn set_unmapped(operand: &mut Operand) {
    operand.device = operand.base;
    (operand.mapped_start, operand.mapped_end) = (0, i64::MAX as u64);
}

fn set_mapped(operand: &mut Operand, mapping: Option<Mapping>) {
    if let Some(mapping) = mapping {
        set_range(operand, mapping.shift(), mapping.device, mapping.range().len());
    }
}

fn set_range(operand: &mut Operand, shift: usize, start: usize, bytes: usize) {
    operand.device = (operand.base as usize).wrapping_add(shift) as *mut c_void;
    (operand.mapped_start, operand.mapped_end) = (start as u64, (start + bytes) as u64);
}

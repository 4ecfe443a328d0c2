//! File-scope `declare`. Constructors list the variables, and each device maps them when it is
//! next used, so that listing them starts no device.

use super::Session;
use super::section::{Item, Section};
use super::table::Presence;
use crate::devices::Direction;
use crate::devices::backend::Patch;
use crate::error::Place;
use crate::host::{self, Text};
use crate::queue::Queue;
use crate::{check, lock};
use gangway_abi::operand_flags::*;
use gangway_abi::{Action, Operand};
use std::ffi::CString;
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

/// Up to this size a variable has its initial value on the device even under `create`, as it does
/// with compilers that make it a device global. A larger one starts as zeros.
const LARGEST_INITIALISED: usize = 1 << 20;

struct Declared {
    /// Its own copy, since the library that named it may be unloaded.
    name: CString,
    /// Only the checker reads it.
    place: Place,
    base: usize,
    span: Range<usize>,
    /// The value when the program started.
    initial: Option<Vec<u8>>,
}

static DECLARED: Mutex<Vec<Declared>> = Mutex::new(Vec::new());
static COUNT: AtomicUsize = AtomicUsize::new(0);

pub fn declare(operands: &[Operand], place: Place) {
    let mut declared = lock(&DECLARED);
    for operand in operands {
        add(&Item::read(operand, place), place, &mut declared);
    }
    COUNT.store(declared.len(), Ordering::Release);
}

fn add(item: &Item, place: Place, declared: &mut Vec<Declared>) {
    let (span, base) = (item.span(place), item.section.base);
    if item.section.has_rows() {
        fail!(place, "'declare' at file scope cannot follow the pointers of {}", item.label());
    }
    if base != 0 && !span.is_empty() {
        let is_copied =
            item.has(TO_DEVICE) || (!item.has(ZERO) && span.len() <= LARGEST_INITIALISED);
        let initial = is_copied.then(|| host::snapshot(span.start, span.len()));
        let name = CString::new(item.name.to_string()).unwrap_or_default();
        declared.push(Declared { name, place, base, span, initial });
    }
}

impl Session<'_> {
    #[inline]
    pub(super) fn map_declared(&mut self) {
        if self.table.declared == COUNT.load(Ordering::Acquire) {
            return;
        }
        // Every queue may use these, so they go on none in particular.
        let queue = std::mem::replace(&mut self.work.queue, Queue::SYNC);
        let declared = lock(&DECLARED);
        for variable in &declared[self.table.declared..] {
            self.map_variable(variable);
        }
        self.table.declared = declared.len();
        self.device.wait(Some(Queue::SYNC));
        self.work.queue = queue;
        // To the operands that follow, these are not fresh mappings to be filled.
        self.table.call = self.table.call.wrapping_add(1);
    }

    fn map_variable(&mut self, variable: &Declared) {
        let Declared { name, place, base, span, initial } = variable;
        let (name, section) = (Text::new(name.as_ptr()), Section::whole(span.clone()));
        let item = Item { name, action: Action::Declare, flags: 0, holder: 0, section };
        let mapping = match self.table.find(span) {
            // Each file that includes a header declares its variables again.
            Presence::Present(_) => return,
            Presence::Partial(mapping) => self.fail_partial(&item, &mapping),
            Presence::Absent => self.create(
                &Item { section: Section { base: *base, ..section }, ..item },
                span.clone(),
            ),
        };
        match initial {
            Some(bytes) => {
                let patch = Patch::whole(bytes.as_ptr() as usize, mapping.device, bytes.len());
                check::unseen(|| self.move_bytes(Direction::ToDevice, name, patch));
            }
            None => self.zero(mapping.device, span.len()),
        }
        check::declared(mapping.device, span.len(), *place);
    }
}

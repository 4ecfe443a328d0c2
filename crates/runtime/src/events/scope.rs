//! The directive that a thread is in, and the events that span its stages.

use super::callbacks::{self, Kind, Reported, Subject};
use super::{Activity, Event, is_heard, recorder};
use crate::construct::Work;
use crate::devices::{Device, DeviceId};
use crate::error::Place;
use crate::host::Text;
use gangway_abi::profile::directive::*;
use gangway_abi::{Action, Operand, Site};
use std::cell::Cell;
use std::ffi::c_char;

#[derive(Clone, Copy)]
pub struct Current {
    pub place: Place,
    pub directive: i32,
}

const OUTSIDE: Current = Current { place: Place::Nowhere, directive: ROUTINE };

thread_local! {
    /// What the next construct to begin is.
    static ANNOUNCED: Cell<i32> = const { Cell::new(ROUTINE) };
    static CURRENT: Cell<Current> = const { Cell::new(OUTSIDE) };
    /// What CUDA's next copy is.
    static LOCATED: Cell<Option<(Place, Text)>> = const { Cell::new(None) };
    static IS_UNHEARD: Cell<bool> = const { Cell::new(false) };
}

pub fn announce(directive: i64) {
    if is_heard() {
        ANNOUNCED.set(directive as i32);
    }
}

pub fn locate(site: &Site, variable: *const c_char) {
    if is_heard() {
        LOCATED.set(Some((site.into(), Text::new(variable))));
    }
}

pub fn located(mut event: Event) -> Event {
    if let (Place::Routine(routine), Activity::Copy { name, .. }) =
        (event.place, &mut event.activity)
        && let Some(known) = LOCATED.take().filter(|_| routine.starts_with("cuda"))
    {
        (event.place, *name) = known;
    }
    event
}

/// Whether a directive is about to begin.
pub fn is_announced() -> bool {
    ANNOUNCED.get() != ROUTINE
}

pub fn current() -> Current {
    CURRENT.get()
}

/// For a wait that is the listener's own, and not the program's.
pub fn unheard(wait: &dyn Fn()) {
    IS_UNHEARD.set(true);
    wait();
    IS_UNHEARD.set(false);
}

pub fn is_unheard() -> bool {
    IS_UNHEARD.get()
}

pub enum Stage<'a> {
    Begun,
    /// Before these operands act, and after.
    Mapping(&'a [Operand]),
    Mapped(&'a [Operand]),
    /// Before a launch.
    Computing,
    Ending,
    Ended,
}

/// A construct's own part of this.
#[derive(Default)]
pub struct Scope {
    directive: Option<i32>,
    /// The start events that still await their ends.
    computing: Option<Reported>,
    moving: Option<Reported>,
    has_entered: bool,
}

impl Scope {
    #[inline]
    pub fn reach(&mut self, stage: Stage, device: Device, work: &Work) {
        if is_heard() {
            self.tell(stage, device, work);
        }
    }

    #[inline(never)]
    fn tell(&mut self, stage: Stage, device: Device, work: &Work) {
        if let Stage::Begun = stage {
            self.directive = Some(ANNOUNCED.replace(ROUTINE));
        }
        // It began before anybody listened.
        let Some(directive) = self.directive else { return };
        let is_compute = matches!(directive, PARALLEL | KERNELS | SERIAL);
        let id = match device {
            Device::Cpu(kind) => DeviceId { kind, number: 0 },
            Device::Accelerator(accelerator) => accelerator.id,
        };
        CURRENT.set(Current { place: work.place, directive });
        let subject = Subject::new(work.place, id, work.queue);
        let moving = |kind| callbacks::open(kind, Subject { is_implicit: is_compute, ..subject });
        match stage {
            Stage::Begun if is_compute => {
                self.computing = callbacks::open(Kind::ComputeStart, subject);
            }
            Stage::Begun => {}
            Stage::Mapping([first, ..]) if id.kind.has_own_memory() && !self.has_entered => {
                let is = |action| first.action == action as u32;
                self.moving = match () {
                    _ if is(Action::Update) => moving(Kind::UpdateStart),
                    _ if is(Action::Exit) => moving(Kind::ExitDataStart),
                    _ if is(Action::Lookup) => None,
                    _ => moving(Kind::EnterDataStart),
                };
                self.has_entered = is_compute || directive == DATA;
            }
            Stage::Mapping(_) => {}
            Stage::Mapped(operands) => {
                let is_routine = directive == ROUTINE;
                recorder::with_usage(id, |usage, log| usage.note(log, operands, is_routine));
                if !is_compute {
                    callbacks::after(self.moving.take());
                }
                // The program's own code runs next.
                if matches!(directive, DATA | HOST_DATA) {
                    CURRENT.set(OUTSIDE);
                }
            }
            Stage::Computing => callbacks::after(self.moving.take()),
            Stage::Ending => {
                callbacks::after(self.moving.take());
                self.moving = self.has_entered.then(|| moving(Kind::ExitDataStart)).flatten();
            }
            Stage::Ended => {
                let Self { moving, computing, .. } = std::mem::take(self);
                callbacks::after(moving);
                callbacks::after(computing);
                CURRENT.set(OUTSIDE);
            }
        }
    }
}

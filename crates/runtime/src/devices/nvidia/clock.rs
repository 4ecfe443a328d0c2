//! Times on a card, from the driver's events.

use super::Gpu;
use super::driver::Status;
use crate::devices::backend::Backend;
use crate::devices::clock::{Clock, Stamp};
use crate::queue::Queue;
use gangway_abi::{Kernel, profile};
use std::ffi::{c_int, c_uint};

const EVENT_WITH_TIMING: c_uint = 0;
const DEVICE_CLOCK: c_int = 13;
const DEVICE_MEMORY_CLOCK: c_int = 36;
const DEVICE_MEMORY_BUS: c_int = 37;
const DEVICE_DOUBLE_RATIO: c_int = 87;
const FUNCTION_SHARED_BYTES: c_int = 1;
const FUNCTION_LOCAL_BYTES: c_int = 3;
const FUNCTION_REGISTERS: c_int = 4;

impl Clock for Gpu {
    fn stamp(&self, queue: Queue, spare: Option<Stamp>) -> Stamp {
        let stream = self.stream(queue);
        let mut event = spare.map_or(0, |Stamp(event)| event);
        // SAFETY: the first writes only its first parameter. The stream is live, and the event is
        // too, or null, which the driver refuses.
        unsafe {
            if event == 0 {
                let _ = (self.driver.create_event)(&mut event, EVENT_WITH_TIMING);
            }
            let _ = (self.driver.record_event)(event, stream);
        }
        Stamp(event)
    }

    fn has_passed(&self, Stamp(event): Stamp, may_wait: bool) -> bool {
        self.enter();
        let ask = if may_wait { self.driver.wait_for_event } else { self.driver.query_event };
        // SAFETY: these events are never destroyed.
        unsafe { ask(event) == Status::SUCCESS }
    }

    fn nanoseconds(&self, Stamp(from): Stamp, Stamp(to): Stamp) -> f64 {
        // SAFETY: it writes only its first parameter, and the events are never destroyed.
        let read = |time: &mut f32| unsafe { (self.driver.elapsed_time)(time, from, to) };
        f64::from(self.driver.get(read).unwrap_or(0.0)) * 1e6
    }

    fn describe(&self) -> profile::Device {
        let attribute = |attribute| {
            // SAFETY: it writes only its first parameter.
            let read = |value: &mut _| unsafe {
                (self.driver.device_attribute)(value, attribute, self.device)
            };
            self.driver.get(read).unwrap_or(0) as u64
        };
        profile::Device {
            multiprocessors: self.card.multiprocessors.into(),
            capability: self.capability.into(),
            clock_kilohertz: attribute(DEVICE_CLOCK),
            memory_kilohertz: attribute(DEVICE_MEMORY_CLOCK),
            memory_bus_bits: attribute(DEVICE_MEMORY_BUS),
            double_ratio: attribute(DEVICE_DOUBLE_RATIO),
            ..Default::default()
        }
    }

    fn resources(&self, kernel: &Kernel) -> [u64; 3] {
        let Some(function) = self.loaded(kernel).map(|it| it.handle) else { return [0; 3] };
        [FUNCTION_REGISTERS, FUNCTION_SHARED_BYTES, FUNCTION_LOCAL_BYTES].map(|attribute| {
            // SAFETY: it writes only its first parameter.
            let read = |value: &mut _| unsafe {
                (self.driver.function_attribute)(value, attribute, function)
            };
            self.driver.get(read).unwrap_or(0) as u64
        })
    }
}

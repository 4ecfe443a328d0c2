//! Waiting for queues and testing them. On the CPU, work has always ended.

use super::device::native;
use crate::devices::Accelerator;
use crate::devices::backend::Native;
use crate::error::Place;
use crate::queue::Queue;
use crate::select;
use gangway_abi::{QUEUE_DEFAULT, QUEUE_SYNC};
use std::ffi::c_int;

/// Stands for the current device where a routine takes a number.
const CURRENT: c_int = -1;

/// The device of the current type with this number, unless it is the CPU.
pub fn numbered(number: c_int, place: Place) -> Option<&'static Accelerator> {
    match usize::try_from(number) {
        Ok(number) => select::device(select::current_kind(), number, place),
        Err(_) => select::current(place),
    }
    .accelerator()
}

/// Calls `act` with a device and a queue of it, or with `None` for all its queues.
fn on_queue<T>(
    routine: &'static str,
    queue: Option<c_int>,
    number: c_int,
    act: impl FnOnce(&Accelerator, Option<Queue>) -> T,
) -> Option<T> {
    let place = Place::Routine(routine);
    let queue = queue.map(|queue| Queue::named(queue.into(), place));
    let result = numbered(number, place).map(|device| act(device, queue));
    if number != CURRENT {
        select::enter_current();
    }
    result
}

fn is_idle(routine: &'static str, queue: Option<c_int>, number: c_int) -> c_int {
    on_queue(routine, queue, number, Accelerator::is_idle).unwrap_or(true).into()
}

pub fn test(queue: c_int) -> c_int {
    is_idle("acc_async_test", Some(queue), CURRENT)
}

pub fn test_device(queue: c_int, number: c_int) -> c_int {
    is_idle("acc_async_test_device", Some(queue), number)
}

pub fn test_all() -> c_int {
    is_idle("acc_async_test_all", None, CURRENT)
}

pub fn test_all_device(number: c_int) -> c_int {
    is_idle("acc_async_test_all_device", None, number)
}

/// Makes `waiter`, which may be the host's own synchronous queue, wait.
fn join(routine: &'static str, queue: Option<c_int>, waiter: c_int, number: c_int) {
    let waiter = Queue::named(waiter.into(), Place::Routine(routine));
    on_queue(routine, queue, number, |device, queue| match waiter {
        Queue::SYNC => device.wait(queue),
        _ => device.backend.join(waiter, queue),
    });
}

const HOST: c_int = QUEUE_SYNC as c_int;

pub fn wait(queue: c_int) {
    join("acc_wait", Some(queue), HOST, CURRENT);
}

pub fn wait_device(queue: c_int, number: c_int) {
    join("acc_wait_device", Some(queue), HOST, number);
}

pub fn wait_async(queue: c_int, waiter: c_int) {
    join("acc_wait_async", Some(queue), waiter, CURRENT);
}

pub fn wait_device_async(queue: c_int, waiter: c_int, number: c_int) {
    join("acc_wait_device_async", Some(queue), waiter, number);
}

pub fn wait_all() {
    join("acc_wait_all", None, HOST, CURRENT);
}

pub fn wait_all_device(number: c_int) {
    join("acc_wait_all_device", None, HOST, number);
}

pub fn wait_all_async(waiter: c_int) {
    join("acc_wait_all_async", None, waiter, CURRENT);
}

pub fn wait_all_device_async(waiter: c_int, number: c_int) {
    join("acc_wait_all_device_async", None, waiter, number);
}

pub unsafe fn wait_any(count: c_int, queues: *const c_int) -> c_int {
    // SAFETY: the contract is the same.
    unsafe { wait_any_device(count, queues, CURRENT) }
}

pub unsafe fn wait_any_device(count: c_int, queues: *const c_int, number: c_int) -> c_int {
    if count <= 0 || queues.is_null() {
        return -1;
    }
    // SAFETY: the caller passes that many queues.
    let queues = unsafe { std::slice::from_raw_parts(queues, count as usize) };
    if queues.iter().all(|&queue| queue == HOST) {
        return -1;
    }
    let has_ended =
        |&queue: &c_int| queue != HOST && is_idle("acc_wait_any", Some(queue), number) != 0;
    loop {
        if let Some(index) = queues.iter().position(has_ended) {
            return index as c_int;
        }
        std::thread::yield_now();
    }
}

pub fn get_default() -> c_int {
    Queue::named(QUEUE_DEFAULT, Place::Nowhere).number() as c_int
}

pub fn set_default(queue: c_int) {
    Queue::named(queue.into(), Place::Routine("acc_set_default_async")).make_default();
}

pub fn get_cuda_stream(queue: c_int) -> usize {
    let routine = "acc_get_cuda_stream";
    native(Native::Stream(Queue::named(queue.into(), Place::Routine(routine))), routine)
}

pub fn set_cuda_stream(queue: c_int, stream: usize) -> c_int {
    let adopt = |device: &Accelerator, queue: Option<Queue>| {
        queue.is_some_and(|queue| device.backend.adopt_stream(queue, stream))
    };
    on_queue("acc_set_cuda_stream", Some(queue), CURRENT, adopt).unwrap_or(false).into()
}

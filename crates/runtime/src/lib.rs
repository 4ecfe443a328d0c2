//! The library that compiled programs link: devices, their memory, and queues.
//!
//! Calls enter through [`api`], become a [`construct`] on the device that [`select`] chose, and
//! reach [`data`] for their operands and [`devices`] for their kernels. Nothing unwinds: an error
//! is a message and an exit.

#[macro_use]
mod error;

mod api;
mod check;
mod construct;
mod data;
mod devices;
mod events;
mod heap;
mod host;
mod modules;
mod queue;
mod ranks;
mod select;
mod settings;
#[cfg(test)]
mod tests;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A panic aborts the program, so no lock is ever seen poisoned.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

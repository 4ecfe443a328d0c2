//! The objects that are loaded, and the devices that they were built for.
//!
//! An object's records are as the ABI describes them, and stay until it is unregistered.
#![allow(unsafe_code)]

use crate::error::Place;
use crate::lock;
use gangway_abi::cuda::{Code, Function, Parameter, Variable};
use gangway_abi::{DeviceKind, Image, Kernel, Module, VERSION};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

/// Each module's address, and its devices in order of preference.
static LOADED: Mutex<Vec<(usize, Vec<DeviceKind>)>> = Mutex::new(Vec::new());

/// Set by CUDA code for `multicore`, which the emulator can run too.
pub static EMULATES_CUDA: AtomicBool = AtomicBool::new(false);

pub fn register(module: &Module) {
    if module.version > VERSION {
        fail!(Place::Nowhere, "an object is from a later Gangway than the one that linked it");
    }
    crate::events::load();
    let kind = |&code: &u8| DeviceKind::ALL.into_iter().find(|&kind| kind as u8 == code);
    let kinds: Vec<_> = module.devices.iter().filter_map(kind).collect();
    if !kinds.is_empty() {
        lock(&LOADED).push((&raw const *module as usize, kinds));
    }
}

pub fn unregister(module: &Module) {
    lock(&LOADED).retain(|(address, _)| *address != &raw const *module as usize);
}

/// The devices that can run every module, best first. If the modules agree on none, the first
/// one's, so that the error comes from a region that cannot run.
pub fn preferred_kinds() -> Vec<DeviceKind> {
    let loaded = lock(&LOADED);
    let Some((_, first)) = loaded.first() else {
        return vec![DeviceKind::Nvidia, DeviceKind::Multicore];
    };
    let runs_all = |kind: &DeviceKind| {
        !kind.has_own_memory() || loaded.iter().all(|(_, kinds)| kinds.contains(kind))
    };
    let common: Vec<_> = first.iter().copied().filter(runs_all).collect();
    if common.is_empty() { first.clone() } else { common }
}

/// Whether the program has code for a device. Every kernel has code for the CPU, and a program
/// with no kernels needs none.
pub fn can_use(kind: DeviceKind) -> bool {
    let loaded = lock(&LOADED);
    !kind.has_own_memory()
        || loaded.is_empty()
        || (kind == DeviceKind::Emulator && EMULATES_CUDA.load(Ordering::Relaxed))
        || loaded.iter().any(|(_, kinds)| kinds.contains(&kind))
}

/// One of a record's arrays.
pub fn list<T>(first: *const T, count: u64) -> &'static [T] {
    match count as usize {
        0 => &[],
        // SAFETY: the module's contract.
        count => unsafe { std::slice::from_raw_parts(first, count) },
    }
}

pub fn images_of(module: *const Module) -> &'static [Image] {
    let module = &list(module, 1)[0];
    list(module.images, module.image_count)
}

pub fn functions_of(code: &Code) -> &'static [Function] {
    list(code.functions, code.function_count)
}

pub fn variables_of(code: &Code) -> &'static [Variable] {
    list(code.variables, code.variable_count)
}

pub fn kernel_of(function: &Function) -> &'static Kernel {
    &list(function.kernel, 1)[0]
}

pub fn parameters_of(function: &Function) -> &'static [Parameter] {
    list(function.parameters, function.parameter_count)
}

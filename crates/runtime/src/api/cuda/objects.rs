//! The kernels and variables of the loaded objects, by the addresses that host code uses for them.

use crate::devices;
use crate::devices::cuda::{Error, Result};
use crate::error::Place;
use crate::host::Text;
use crate::{lock, modules};
use gangway_abi::cuda::{Code, Function, Object, Variable};
use gangway_abi::{DeviceKind, VERSION};
use std::collections::{BTreeMap, HashMap};
use std::sync::Mutex;
use std::sync::atomic::Ordering;

#[derive(Clone, Copy)]
enum Definition {
    Function(&'static Function),
    Variable(&'static Code, &'static Variable),
    /// Relocatable code that no link step finished.
    Unlinked(Text),
}

// SAFETY: the records are constant, but for their atomic states.
unsafe impl Send for Definition {}

/// By host address and then object: an instance of a template may be in several.
static DEFINITIONS: Mutex<BTreeMap<(usize, usize), Definition>> = Mutex::new(BTreeMap::new());

pub fn register(object: *const Object) {
    let Object { version, code, symbols, symbol_count } = modules::list(object, 1)[0];
    if version > VERSION.into() {
        fail!(Place::Nowhere, "an object is from a later Gangway than the one that linked it");
    }
    let mut named = HashMap::new();
    for code in modules::list(code, (!code.is_null()).into()) {
        for function in modules::functions_of(code) {
            let name = Text::new(modules::kernel_of(function).name);
            named.insert(name.to_string(), Definition::Function(function));
        }
        for variable in modules::variables_of(code) {
            named
                .insert(Text::new(variable.name).to_string(), Definition::Variable(code, variable));
        }
        if modules::list(code.module, 1)[0].devices.contains(&(DeviceKind::Multicore as u8)) {
            modules::EMULATES_CUDA.store(true, Ordering::Relaxed);
        }
    }
    let mut definitions = lock(&DEFINITIONS);
    for symbol in modules::list(symbols, symbol_count) {
        let name = Text::new(symbol.name);
        let unlinked = code.is_null().then_some(Definition::Unlinked(name));
        if let Some(definition) = named.get(&name.to_string()).copied().or(unlinked) {
            definitions.insert((symbol.host as usize, object as usize), definition);
        }
    }
}

pub fn unregister(object: *const Object) {
    // Queued kernels still need the object's code. Nobody is left to hear of their faults.
    let _ = devices::cuda::catching(|| {
        devices::started().into_iter().for_each(|device| device.backend.quiesce());
        Ok(())
    });
    lock(&DEFINITIONS).retain(|(_, owner), _| *owner != object as usize);
}

fn definition(host: usize) -> Option<Definition> {
    let found = lock(&DEFINITIONS).range((host, 0)..=(host, usize::MAX)).next().map(|it| *it.1);
    if let Some(Definition::Unlinked(name)) = found {
        fail!(
            Place::Nowhere,
            "'{name}' was compiled with -rdc=true or -dc, and its device code was never linked; \
             link with gwcxx, or add the object that 'gwcxx -dlink' makes"
        );
    }
    found
}

pub(super) fn function(stub: usize) -> Result<&'static Function> {
    match definition(stub) {
        Some(Definition::Function(function)) => Ok(function),
        _ => Err(Error::INVALID_FUNCTION),
    }
}

pub(super) fn variable(shadow: usize) -> Result<(&'static Code, &'static Variable)> {
    match definition(shadow) {
        Some(Definition::Variable(code, variable)) => Ok((code, variable)),
        _ => Err(Error::INVALID_SYMBOL),
    }
}

/// Whether an address is in one of the CPU's copies of a variable, or just past it.
pub(super) fn is_in_variable(address: usize) -> bool {
    lock(&DEFINITIONS).values().any(|definition| {
        matches!(definition, Definition::Variable(_, variable)
            if address.wrapping_sub(variable.storage as usize) as u64
                <= variable.stride * gangway_abi::cuda::VARIABLE_COPIES)
    })
}

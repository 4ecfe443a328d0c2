//! Pointers whose targets have a known size: `this`, and Fortran's. A region that may use any part
//! of such a target, with no clause, maps all of it.

use crate::prepare::{Inputs, Origin};
use crate::region::{CONTROL_FIXED, Region, Storage};
use gangway_llvm::{Function, Module, Value};

fn property(capture: usize) -> String {
    format!("gangway.target_size.{capture}")
}

/// Makes the size that follows a capture in a control function's `call` that of its target. Zero
/// stands for a size that is not known after all.
pub fn state_target_size(region: &Region, call: Value, capture: usize, bytes: Value) {
    call.set_operand(CONTROL_FIXED + 2 * capture + 1, bytes);
    region.body.set_property(&property(capture), "yes");
}

/// The capture whose size is that of what an input points to, if there is one.
pub fn sized_capture(body: Function, inputs: &Inputs, index: usize) -> Option<usize> {
    let own = match inputs.0[index].origin {
        Origin::Field { parent, .. } if inputs.0[parent].about.storage == Storage::Pointer => {
            parent
        }
        _ if inputs.0[index].is_variable() => return None,
        _ => index,
    };
    let Origin::Capture(capture) = inputs.0[own].origin else { return None };
    body.property(&property(capture)).map(|_| capture)
}

/// Clang reads `this` back from where it stored the argument, which tells the object's size.
fn object_bytes(this: Value) -> Option<u64> {
    let function = Some(this).filter(|it| it.is_load())?.block().function();
    let stored = this.operand(0).users().into_iter().find(|user| user.is_store())?.operand(0);
    function.dereferenceable_bytes(function.parameters().iter().position(|it| *it == stored)?)
}

pub fn size_objects(module: &Module) {
    for region in Region::all(module) {
        let Some(capture) = region.info.captures.iter().position(|it| it.name == "this") else {
            continue;
        };
        for call in module.function(&region.info.control).map(|it| it.users()).unwrap_or_default() {
            if let Some(bytes) = object_bytes(call.operand(CONTROL_FIXED + 2 * capture)) {
                state_target_size(&region, call, capture, Value::i64(bytes as i64));
            }
        }
    }
}

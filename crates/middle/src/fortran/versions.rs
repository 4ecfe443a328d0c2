//! Gives a region whose arrays may have strides a second version, for when they have none.

use crate::records::insert_before;
use crate::region::{CONTROL_FIXED, Region};
use gangway_llvm::{Builder, Function, Linkage, Module, Type, Value};

const USUALLY: &str = "gangway.fortran.usually";
const STRIDED: &str = "gangway.strided";

/// `value`, with the promise that code is worth making for when it is `expected`.
pub fn usually(b: &Builder, value: Value, expected: i64) -> Value {
    if value.is_constant() {
        return value;
    }
    let call = b.call_named(USUALLY, Type::i64(), &[value, Value::i64(expected)]);
    call.set_pure();
    call
}

pub fn drop_settled(module: &Module) {
    let settled =
        super::calls_of(module, USUALLY).into_iter().filter(|call| call.operand(0).is_constant());
    settled.for_each(|call| call.replace_and_erase(call.operand(0)));
}

/// Whether a region runs only when its arrays are not contiguous.
pub fn is_for_strided_arrays(body: Function) -> bool {
    body.property(STRIDED).is_some()
}

pub fn specialise(module: &Module) {
    for region in Region::all(module) {
        for call in super::calls_of(module, &region.info.control) {
            add_version(module, &region, call);
        }
    }
    super::calls_of(module, USUALLY)
        .into_iter()
        .for_each(|call| call.replace_and_erase(call.operand(0)));
}

fn add_version(module: &Module, general: &Region, call: Value) {
    let arguments = call.arguments();
    let captures = arguments[CONTROL_FIXED..].iter().step_by(2).enumerate();
    let expected: Vec<_> = captures.filter(|(_, value)| value.callee_name() == USUALLY).collect();
    if expected.is_empty() {
        return;
    }
    let mut special = Region { body: general.body.duplicate(), info: general.info.clone() };
    special.info.control += ".contiguous";
    special.body.set_name(&format!("{}.body", special.info.control));
    special.store();
    general.body.set_property(STRIDED, "yes");
    for (capture, value) in &expected {
        special.body.parameters()[*capture].replace_uses_with(value.operand(1));
    }
    let control = module.add_function(&special.info.control, call.called_type(), Linkage::External);
    control.add_attributes(&["nounwind"]);
    insert_before(module, call, |b| {
        let holds = expected.iter().fold(Value::bool(true), |all, (_, it)| {
            b.and(all, b.equal(it.operand(0), it.operand(1)))
        });
        b.either(holds, || _ = b.call(control, &arguments), || _ = b.copy(call));
    });
    call.erase();
}

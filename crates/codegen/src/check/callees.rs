//! What a call surely does with a scalar whose address it gets, as `std::max` and every Fortran
//! procedure do. Runs on unoptimised IR.

use gangway_llvm::{Function, Opcode, Type, Value};

const MOST_DEPTH: usize = 3;

/// A read, or a write, of a value of this type.
pub type Effect = (bool, Type);

/// The loads and stores through a pointer, and the calls that get it. `None` if it may outlive the
/// function, other than as its result.
fn uses(pointer: Value, found: &mut Vec<(Value, Value)>, is_returned: &mut bool) -> Option<()> {
    for user in pointer.users() {
        let is_kept = user.is_store() && user.operand(0) == pointer;
        let slot = is_kept.then(|| user.operand(1)).filter(|slot| slot.is_alloca());
        match slot {
            Some(slot) if slot.name() == "retval" => *is_returned = true,
            // Clang keeps each parameter in a variable.
            Some(slot) if pointer.is_argument() => {
                for other in slot.users().into_iter().filter(|other| *other != user) {
                    uses(Some(other).filter(|it| it.is_load())?, found, is_returned)?;
                }
            }
            _ if user.is(Opcode::LLVMRet) => *is_returned = true,
            _ if is_kept || user.is_atomic() => return None,
            _ if user.is_load() || user.is_store() || user.is_call() => found.push((user, pointer)),
            _ => return None,
        }
    }
    Some(())
}

fn of_parameter(callee: Function, index: usize, depth: usize) -> Option<(Vec<Effect>, bool)> {
    let (mut found, mut is_returned, mut sure) = (Vec::new(), false, Vec::new());
    uses(*callee.parameters().get(index)?, &mut found, &mut is_returned)?;
    let order = callee.entry().instructions();
    found.sort_by_key(|(user, _)| order.iter().position(|at| at == user));
    for (user, pointer) in found {
        let own = match user {
            _ if user.is_load() => vec![(false, user.ty())],
            _ if user.is_store() => vec![(true, user.operand(0).ty())],
            _ => at_depth(user, pointer, depth + 1)?,
        };
        if user.block() == callee.entry() {
            sure.extend(own);
        } else if own.iter().any(|(writes, _)| *writes) {
            return None;
        }
    }
    Some((sure, is_returned))
}

fn at_depth(call: Value, address: Value, depth: usize) -> Option<Vec<Effect>> {
    let callee = call.callee().filter(|it| !it.is_declaration() && depth < MOST_DEPTH)?;
    let mut positions = call.arguments().into_iter().enumerate().filter(|it| it.1 == address);
    let (index, _) = positions.next().filter(|_| positions.next().is_none())?;
    let (effects, is_returned) = of_parameter(callee, index, depth)?;
    (!is_returned || call.users().iter().all(|user| user.is_load())).then_some(effects)
}

/// In their order. `None` if the call may also write there, or keep the address.
pub fn effects(call: Value, address: Value) -> Option<Vec<Effect>> {
    at_depth(call, address, 0)
}

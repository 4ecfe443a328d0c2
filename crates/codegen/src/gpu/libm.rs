//! Sends libm's functions, and the intrinsics that NVPTX cannot lower, to libdevice.

use gangway_llvm::{Builder, Module, Opcode, Type, Value};
use gangway_middle::library;

/// What libdevice has beside the pure functions of reals.
const ALSO_IN_LIBDEVICE: &[&str] = &["frexp", "modf", "powi", "remquo", "sincos"];

/// Intrinsics that become instructions.
const NATIVE: &[&str] =
    &["ceil", "copysign", "fabs", "floor", "fma", "nearbyint", "rint", "sqrt", "trunc"];

/// libdevice's name for a function of libm.
pub fn in_libdevice(name: &str) -> Option<String> {
    // `long` is `long long` here.
    let name = if name.starts_with("lrint") || name.starts_with("lround") {
        &format!("l{name}")
    } else {
        name
    };
    let is_known =
        [library::REAL, ALSO_IN_LIBDEVICE].iter().any(|all| library::is_among(all, name));
    is_known.then(|| format!("__nv_{name}"))
}

fn replacement(b: &Builder, instruction: Value) -> Option<Value> {
    let suffix = |value: Value| if value.ty() == Type::f32() { "f" } else { "" };
    if instruction.is(Opcode::LLVMFRem) {
        return Some(b.call_named(
            &format!("__nv_fmod{}", suffix(instruction)),
            instruction.ty(),
            &instruction.operands(),
        ));
    }
    let name = instruction.callee().filter(|callee| callee.is_declaration())?.name();
    let mut arguments = instruction.arguments();
    let Some(intrinsic) = name.strip_prefix("llvm.").and_then(|rest| rest.split('.').next()) else {
        return Some(b.call_named(&in_libdevice(&name)?, instruction.ty(), &arguments));
    };
    let name = in_libdevice(&format!("{intrinsic}{}", suffix(*arguments.first()?)))
        .filter(|_| !NATIVE.contains(&intrinsic))?;
    if !instruction.ty().is_struct() {
        return Some(b.call_named(&name, instruction.ty(), &arguments));
    }
    // The intrinsic returns what the function stores through pointers.
    let types = instruction.ty().parts();
    let returned = usize::from(intrinsic != "sincos");
    let stored: Vec<_> = types[returned..].iter().map(|ty| b.local(*ty)).collect();
    arguments.extend(&stored);
    let call = b.call_named(&name, if returned == 1 { types[0] } else { Type::void() }, &arguments);
    let parts = [call]
        .into_iter()
        .take(returned)
        .chain(stored.iter().map(|local| b.load(local.allocated_type(), *local)));
    Some(
        parts.enumerate().fold(instruction.ty().undefined(), |all, (index, part)| {
            b.insert(all, index as u32, part)
        }),
    )
}

/// Returns whether it changed anything.
pub fn redirect(module: &Module) -> bool {
    let mut changed = false;
    for function in module
        .functions()
        .into_iter()
        .filter(|it| !it.is_declaration() && !it.name().starts_with("__nv_"))
    {
        for instruction in
            function.instructions().into_iter().filter(|it| it.is_call() || it.is(Opcode::LLVMFRem))
        {
            if let Some(new) = replacement(&Builder::before(module, instruction), instruction) {
                instruction.replace_and_erase(new);
                changed = true;
            }
        }
    }
    changed
}

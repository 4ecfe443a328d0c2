//! Replaces what only a GPU has with the functions of `device-lib/cuda_*.c` and of the C library.

use super::assembly;
use crate::Options;
use crate::cuda::device::{self, instructions, users_location};
use crate::gpu::nvptx::read_library;
use gangway_abi::entry;
use gangway_directives::diagnostic::Location;
use gangway_llvm::{Builder, Function, Module, Opcode, Type, Value};

/// Something that has no translation. A trap has taken its place.
pub struct Obstacle {
    pub function: Function,
    pub location: Location,
    pub what: String,
}

/// The library's name for one of the GPU's functions.
fn counterpart(name: &str) -> Option<String> {
    if let Some(intrinsic) = name.strip_prefix("llvm.nvvm.") {
        return Some(format!("__gangway_nvvm_{}", intrinsic.replace('.', "_")));
    }
    let plain = match name {
        "llvm.trap" => "trap",
        "__assertfail" => "assertfail",
        _ => name.strip_prefix("__nv_")?,
    };
    Some(format!("__gangway_nv_{plain}"))
}

/// Clang has packed the arguments into a struct, each at its natural alignment.
fn call_printf(b: &Builder, vprintf: Value) -> Option<Value> {
    let packed = vprintf.operand(1);
    let types = match packed {
        _ if packed.is_zero() => Vec::new(),
        _ if packed.is_alloca() && packed.allocated_type().is_struct() => {
            packed.allocated_type().parts()
        }
        _ => return None,
    };
    let mut end = 0u64;
    let arguments = types.into_iter().map(|ty| {
        let offset = end.next_multiple_of(ty.alignment().into());
        end = offset + ty.size();
        b.load(ty, b.field(packed, offset as usize))
    });
    let arguments: Vec<_> = [vprintf.operand(0)].into_iter().chain(arguments).collect();
    b.call(b.module.declare("printf", Type::variadic(Type::i32(), &[Type::pointer()])), &arguments);
    // A GPU returns how many arguments there were.
    Some(Value::i32(arguments.len() as i64 - 1))
}

/// A GPU clamps a conversion that is out of range, and has none narrower than 32 bits.
fn saturate(b: &Builder, conversion: Value) -> Value {
    let name =
        if conversion.is(Opcode::LLVMFPToSI) { "llvm.fptosi.sat" } else { "llvm.fptoui.sat" };
    let (real, wide) = (conversion.operand(0), Type::int(conversion.ty().bits().max(32)));
    b.resize(b.intrinsic(name, &[wide, real.ty()], &[real]), conversion.ty(), false)
}

/// A GPU shifts every bit out when the amount is the width or more, as in `(1 << lanes) - 1`.
fn clamped_shift(b: &Builder, shift: Value) -> Option<Value> {
    let kinds = [Opcode::LLVMShl, Opcode::LLVMLShr, Opcode::LLVMAShr];
    let kind = shift.opcode().filter(|it| kinds.contains(it) && shift.ty().is_int())?;
    let (value, amount) =
        (shift.operand(0), Some(shift.operand(1)).filter(|it| !it.is_constant())?);
    let last = shift.ty().constant(i64::from(shift.ty().bits()) - 1);
    let beyond =
        if kind == Opcode::LLVMAShr { b.binary(kind, value, last) } else { shift.ty().zero() };
    Some(b.select(b.below(last, amount), beyond, b.binary(kind, value, amount)))
}

/// Returns what is in the way, if an instruction needs translating and cannot be.
fn translate_one(module: &Module, library: &Module, instruction: Value) -> Result<(), String> {
    let (b, name) = (Builder::before(module, instruction), instruction.callee_name());
    let new = if device::is_assembly(instruction) {
        let Some(new) = assembly::translate(&b, instruction)? else { return Ok(()) };
        new
    } else if name == "vprintf" {
        call_printf(&b, instruction).ok_or("the CPU has no 'vprintf' for a buffer of arguments")?
    } else if let Some(own) = counterpart(&name).filter(|_| instruction.called().is_declaration()) {
        let exists =
            library.function(&own).is_some_and(|it| it.value_type() == instruction.called_type());
        if !exists {
            return Err(format!("the CPU has no '{}'", name.trim_start_matches("llvm.")));
        }
        b.call_named(&own, instruction.ty(), &instruction.arguments())
    } else {
        return Ok(());
    };
    if instruction.is_used() {
        instruction.replace_and_erase(new)
    } else {
        instruction.erase()
    }
    Ok(())
}

pub fn translate(module: &Module, options: &Options) -> Result<Vec<Obstacle>, String> {
    let library = read_library(&options.device_library)?;
    let mut obstacles = Vec::new();
    for instruction in instructions(module).into_iter().filter(|it| it.is_call()) {
        if let Err(what) = translate_one(module, &library, instruction) {
            let (function, location) =
                (instruction.block().function(), users_location(instruction));
            obstacles.push(Obstacle { function, location, what });
            Builder::before(module, instruction).call_named(
                entry::EMULATOR_TRAP,
                Type::void(),
                &[],
            );
            if instruction.is_used() {
                instruction.replace_uses_with(instruction.ty().zero());
            }
            instruction.erase();
        }
    }
    module.link_needed(library)?;
    for instruction in instructions(module) {
        let converts = instruction.is(Opcode::LLVMFPToSI) || instruction.is(Opcode::LLVMFPToUI);
        if converts && instruction.ty().is_int() {
            instruction
                .replace_and_erase(saturate(&Builder::before(module, instruction), instruction));
        } else if let Some(shift) =
            clamped_shift(&Builder::before(module, instruction), instruction)
        {
            instruction.replace_and_erase(shift);
        } else if device::is_relaxed_update(instruction) {
            instruction.make_relaxed("");
        }
    }
    for function in
        device::definitions(module).into_iter().filter(|it| it.name().starts_with("__gangway_nv"))
    {
        function.add_attributes(&["alwaysinline"]);
    }
    Ok(obstacles)
}

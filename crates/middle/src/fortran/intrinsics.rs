//! Replaces what Flang makes of some intrinsics with code that the analyses can read.

use super::descriptor::Descriptor;
use super::trace;
use gangway_llvm::{Builder, Function, IntPredicate, Module, Opcode, RealPredicate, Value};

/// Begins the name of the address of a complex number's second part.
pub const IMAGINARY: &str = "imaginary";

/// Functions of the device library, after `_FortranA`, that touch no memory.
const PURE: &str =
    "cpowi zpowi cpowk zpowk Exponent Fraction Scale Spacing RRSpacing SetExponent ErfcScaled";

pub fn expand(module: &Module, instructions: &[Value]) {
    for at in instructions.iter().copied() {
        let name = at.callee_name();
        let b = || Builder::before(module, at);
        let new = match name.strip_prefix("_FortranA").unwrap_or_default() {
            "ModReal4" | "ModReal8" => {
                Some(b().binary(Opcode::LLVMFRem, at.operand(0), at.operand(1)))
            }
            "ModuloReal4" | "ModuloReal8" => Some(modulo(&b(), at.operand(0), at.operand(1))),
            // A device has no IEEE flags for `nearest` and its like to raise.
            "MapException" => Some(at.ty().zero()),
            "feraiseexcept" => {
                at.erase();
                None
            }
            "IsContiguous" => is_contiguous(&b(), at.operand(0)),
            name if PURE.split(' ').any(|pure| name.starts_with(pure)) => {
                at.set_pure();
                None
            }
            _ if at.is(Opcode::LLVMSelect) => extreme(&b(), at),
            _ => None,
        };
        new.into_iter().for_each(|new| at.replace_and_erase(new));
    }
}

/// Flang 22 says of the arithmetic of `cshift` that it never wraps as unsigned numbers, though shifts
/// and lower bounds can be negative. Fortran has no such numbers, so nothing is lost.
pub fn allow_negative_indices(function: Function) {
    let may_wrap = |at: &Value| {
        matches!(at.opcode(), Some(Opcode::LLVMAdd | Opcode::LLVMSub | Opcode::LLVMMul))
    };
    function.instructions().into_iter().filter(may_wrap).for_each(Value::allow_unsigned_wrap);
}

fn modulo(b: &Builder, number: Value, divisor: Value) -> Value {
    let rest = b.binary(Opcode::LLVMFRem, number, divisor);
    let is_negative =
        |value: Value| b.compare_reals(RealPredicate::LLVMRealOLT, value, value.ty().zero());
    let has_wrong_sign = b.and(b.is_nonzero(rest), b.xor(is_negative(rest), is_negative(divisor)));
    b.select(has_wrong_sign, b.binary(Opcode::LLVMFAdd, rest, divisor), rest)
}

fn is_contiguous(b: &Builder, pointer: Value) -> Option<Value> {
    let descriptor = Descriptor::load(b, pointer, trace::descriptor_type(pointer)?);
    let (mut bytes, mut all) = (descriptor.element_bytes(), Value::bool(true));
    for [extent, stride] in descriptor.dimensions() {
        all = b.and(all, b.or(b.equal(stride, bytes), b.at_most(extent, Value::i64(1))));
        bytes = b.mul(bytes, extent);
    }
    Some(all)
}

/// A step of `maxval` or `minval`, which also takes an element if it is the first, or the first that
/// is a number.
fn extreme(b: &Builder, select: Value) -> Option<Value> {
    let (mut test, sides) = (select.operand(0), [select.operand(1), select.operand(2)]);
    // `maxloc` chooses its index by the same test.
    (test.is(Opcode::LLVMOr) && test.users() == [select] && sides[1].is_phi()).then_some(())?;
    while test.is(Opcode::LLVMOr) {
        let other = test.operand(1);
        let is_about_nan =
            other.is(Opcode::LLVMAnd) && other.operand(0).operands() == [sides[1]; 2];
        (other.is_phi() || is_about_nan).then_some(())?;
        test = test.operand(0);
    }
    let name = match test.opcode().filter(|_| test.operands() == sides)? {
        Opcode::LLVMFCmp if test.real_predicate() == RealPredicate::LLVMRealOGT => "llvm.maxnum",
        Opcode::LLVMFCmp if test.real_predicate() == RealPredicate::LLVMRealOLT => "llvm.minnum",
        Opcode::LLVMICmp if test.int_predicate() == IntPredicate::LLVMIntSGT => "llvm.smax",
        Opcode::LLVMICmp if test.int_predicate() == IntPredicate::LLVMIntSLT => "llvm.smin",
        _ => return None,
    };
    Some(b.intrinsic(name, &[select.ty()], &sides))
}

/// Loads and stores each part of a complex number by itself, as Clang does.
pub fn split_complex_accesses(module: &Module, function: Function) {
    for access in function.instructions().into_iter().filter(|at| at.is_load() || at.is_store()) {
        let ty = if access.is_load() { access.ty() } else { access.operand(0).ty() };
        let part = match ty.parts()[..] {
            [real, imaginary]
                if ty.is_struct()
                    && real == imaginary
                    && real.is_float()
                    && !access.is_volatile() =>
            {
                real
            }
            _ => continue,
        };
        let (b, address) =
            (Builder::before(module, access), access.operand(access.is_store().into()));
        let addresses = [address, b.element(part, address, Value::i64(1))];
        addresses[1].set_name(IMAGINARY);
        let mut loaded = ty.undefined();
        for (index, address) in (0..).zip(addresses) {
            let half = if access.is_load() {
                b.load(part, address)
            } else {
                b.store(b.extract(access.operand(0), index), address)
            };
            half.take_alias_type_of(access);
            if access.is_load() {
                loaded = b.insert(loaded, index, half);
            }
        }
        if access.is_load() {
            access.replace_uses_with(loaded);
        }
        access.erase();
    }
}

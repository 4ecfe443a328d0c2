//! Faster division and reciprocal square roots of doubles, for `-fast`.
//!
//! Each refines the card's estimate once, to within an ulp or two. Subnormal arguments count as zero.

use gangway_llvm::{Builder, FastMath, Function, Module, Opcode, Type, Value};

fn fma(b: &Builder, x: Value, y: Value, z: Value) -> Value {
    b.intrinsic("llvm.fma", &[Type::f64()], &[x, y, z])
}

fn negated(b: &Builder, value: Value) -> Value {
    b.binary(Opcode::LLVMFSub, Type::f64().real(-0.0), value)
}

/// Refining an estimate of zero or infinity gives NaN, and it is exact already.
fn unless_extreme(b: &Builder, estimate: Value, refined: Value) -> Value {
    let high = b.resize(b.lshr(b.to_word(estimate), Value::i64(32)), Type::i32(), false);
    let exponent = b.and(b.add(high, Value::i32(1 << 20)), Value::i32(0x7fe0_0000));
    b.select(b.equal(exponent, Value::i32(0)), estimate, refined)
}

fn reciprocal(b: &Builder, x: Value) -> Value {
    let estimate = b.intrinsic("llvm.nvvm.rcp.approx.ftz.d", &[], &[x]);
    let error = fma(b, negated(b, x), estimate, Type::f64().real(1.0));
    unless_extreme(b, estimate, fma(b, estimate, fma(b, error, error, error), estimate))
}

fn reciprocal_root(b: &Builder, x: Value) -> Value {
    let (real, times) = (|value| Type::f64().real(value), |x, y| b.binary(Opcode::LLVMFMul, x, y));
    let estimate = b.intrinsic("llvm.nvvm.rsqrt.approx.ftz.d", &[], &[x]);
    let error = fma(b, negated(b, times(x, estimate)), estimate, real(1.0));
    unless_extreme(
        b,
        estimate,
        fma(b, times(estimate, error), fma(b, error, real(0.375), real(0.5)), estimate),
    )
}

/// Runs after the optimiser, which would otherwise regroup the refinement.
pub fn divisions(module: &Module, function: Function) {
    let is_loose =
        |at: &Value| at.is(Opcode::LLVMFDiv) && at.ty() == Type::f64() && at.may_be_reordered();
    for division in function.instructions().into_iter().filter(is_loose) {
        let (b, divisor) = (Builder::before(module, division), division.operand(1));
        let inverse = match divisor.as_real() {
            Some(constant) => Type::f64().real(1.0 / constant),
            None if divisor.callee_name() == "llvm.sqrt.f64" => {
                reciprocal_root(&b, divisor.operand(0))
            }
            None => reciprocal(&b, divisor),
        };
        let quotient = b.binary(Opcode::LLVMFMul, division.operand(0), inverse);
        quotient.allow(FastMath { contract: true, ..FastMath::default() });
        division.replace_and_erase(quotient);
    }
}

//! Reduction operators: their identities, and the code that combines two partial results.

use gangway_directives::unit::Operator;
use gangway_llvm::{Builder, Opcode, Type, Value};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Combiner {
    pub operator: Operator,
    /// Set only for `min` and `max`.
    pub unsigned: bool,
}

impl Combiner {
    pub fn new(operator: Operator, unsigned: bool) -> Self {
        Self { operator, unsigned: unsigned && matches!(operator, Operator::Min | Operator::Max) }
    }

    pub fn identity(self, b: &Builder, ty: Type) -> Value {
        let most_negative = || b.shl(ty.constant(1), ty.constant(i64::from(ty.bits()) - 1));
        match self.operator {
            // Adding +0.0 would turn a sum of -0.0 into +0.0.
            Operator::Add if ty.is_float() => ty.real(-0.0),
            Operator::Add | Operator::BitOr | Operator::BitXor | Operator::Or => ty.zero(),
            Operator::Multiply | Operator::And | Operator::Equivalent => ty.constant(1),
            Operator::BitAnd => ty.constant(-1),
            Operator::Max if ty.is_float() => ty.real(f64::NEG_INFINITY),
            Operator::Min if ty.is_float() => ty.real(f64::INFINITY),
            Operator::Max if self.unsigned => ty.zero(),
            Operator::Min if self.unsigned => ty.constant(-1),
            Operator::Max => most_negative(),
            Operator::Min => b.not(most_negative()),
        }
    }

    pub fn combine(self, b: &Builder, left: Value, right: Value) -> Value {
        let ty = left.ty();
        let arithmetic =
            |real, whole| b.binary(if ty.is_float() { real } else { whole }, left, right);
        let extreme = |[real, unsigned, signed]: [&str; 3]| {
            let whole = if self.unsigned { unsigned } else { signed };
            b.intrinsic(if ty.is_float() { real } else { whole }, &[ty], &[left, right])
        };
        let logical = |opcode| {
            let truth = b.binary(opcode, b.is_nonzero(left), b.is_nonzero(right));
            b.select(truth, ty.constant(1), ty.zero())
        };
        match self.operator {
            Operator::Add => arithmetic(Opcode::LLVMFAdd, Opcode::LLVMAdd),
            Operator::Multiply => arithmetic(Opcode::LLVMFMul, Opcode::LLVMMul),
            Operator::Max => extreme(["llvm.maxnum", "llvm.umax", "llvm.smax"]),
            Operator::Min => extreme(["llvm.minnum", "llvm.umin", "llvm.smin"]),
            Operator::BitAnd => b.and(left, right),
            Operator::BitOr => b.or(left, right),
            Operator::BitXor => b.xor(left, right),
            Operator::And => logical(Opcode::LLVMAnd),
            Operator::Or => logical(Opcode::LLVMOr),
            Operator::Equivalent => b.xor(logical(Opcode::LLVMXor), ty.constant(1)),
        }
    }
}

pub fn complex_product(b: &Builder, left: [Value; 2], right: [Value; 2]) -> [Value; 2] {
    let times = |x: usize, y: usize| b.binary(Opcode::LLVMFMul, left[x], right[y]);
    [
        b.binary(Opcode::LLVMFSub, times(0, 0), times(1, 1)),
        b.binary(Opcode::LLVMFAdd, times(0, 1), times(1, 0)),
    ]
}

/// One number of a reduction variable.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Part {
    pub offset: u64,
    pub bytes: u64,
    pub is_real: bool,
    pub combiner: Combiner,
    /// It is half of a complex number that is multiplied.
    pub in_product: bool,
}

impl Part {
    pub fn ty(self) -> Type {
        match (self.is_real, self.bytes) {
            (false, bytes) => Type::int(8 * bytes as u32),
            (true, 4) => Type::f32(),
            (true, 8) => Type::f64(),
            (true, _) => Type::long_double(),
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ArrayReduction {
    pub name: String,
    pub element_bytes: u64,
    pub parts: Vec<Part>,
}

impl ArrayReduction {
    /// Whether threads can merge their copies one number at a time, atomically.
    pub fn merges_atomically(&self) -> bool {
        self.parts.iter().all(|part| !part.in_product && part.bytes <= 8)
    }
}

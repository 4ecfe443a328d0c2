//! The memory that each instruction of a region touches.

use super::counted::has_no_effect;
use super::polynomial::Polynomial;
use super::symbols::Symbols;
use super::tree::LoopTree;
use crate::hint::Hint;
use crate::library;
use gangway_llvm::{Function, Module, Opcode, Value};

#[derive(Debug, Clone)]
pub struct Access {
    pub instruction: Value,
    /// The innermost loop around it.
    pub within: Option<usize>,
    pub base: Value,
    /// Bytes past `base`.
    pub offset: Polynomial,
    /// Whether the offset is right even if the program's arithmetic wraps where it may.
    pub is_exact: bool,
    /// `None` if a call may touch any part of the object.
    pub bytes: Option<Polynomial>,
    pub writes: bool,
}

impl Access {
    /// Whether the language's aliasing rules let two accesses meet.
    pub fn may_share_type(&self, other: &Self) -> bool {
        // An atomic update has no aliasing type, but its value's is as good.
        let differs = |update: Value, load: Value| {
            let is_typed = load.is_load() && load.alias_type().is_some() && load.ty().is_float();
            update.is(Opcode::LLVMAtomicRMW) && is_typed && update.ty() != load.ty()
        };
        let (first, second) = (self.instruction, other.instruction);
        first.types_may_alias(second) && !differs(first, second) && !differs(second, first)
    }
}

#[derive(Debug, Default)]
pub struct Accesses {
    pub all: Vec<Access>,
    /// Calls that may touch any memory, or whose order shows.
    pub opaque: Vec<Value>,
}

impl Accesses {
    pub fn find(
        module: &Module,
        function: Function,
        tree: &LoopTree,
        symbols: &mut Symbols,
    ) -> Self {
        let mut found = Self::default();
        for instruction in function.instructions() {
            let touches =
                (instruction.may_read() || instruction.may_write()) && !has_no_effect(instruction);
            let name = instruction.callee_name();
            if !touches || instruction.never_returns() || name == library::ON_DEVICE {
                continue;
            }
            let size = |value: Value| Some(Polynomial::from(value.ty().size() as i64));
            let operand = |index| instruction.operand(index);
            let mut length = |index| Some(symbols.integer(tree, operand(index), false));
            let parts = match (instruction.opcode(), Hint::of(instruction)) {
                (_, Some(Hint::ArrayReduction(array))) => {
                    vec![(
                        operand(0),
                        length(1).map(|count| &count * &(array.element_bytes as i64).into()),
                        true,
                    )]
                }
                (Some(Opcode::LLVMLoad), _) => vec![(operand(0), size(instruction), false)],
                (Some(Opcode::LLVMStore), _) => vec![(operand(1), size(operand(0)), true)],
                (Some(Opcode::LLVMAtomicRMW | Opcode::LLVMAtomicCmpXchg), _) => {
                    vec![(operand(0), size(operand(1)), true)]
                }
                _ if name.starts_with("llvm.memset") => vec![(operand(0), length(2), true)],
                _ if name.starts_with("llvm.memcpy") || name.starts_with("llvm.memmove") => {
                    vec![(operand(0), length(2), true), (operand(1), length(2), false)]
                }
                _ => {
                    if !instruction.is_call() || !instruction.only_touches_arguments() {
                        found.opaque.push(instruction);
                    }
                    let arguments =
                        if instruction.is_call() { instruction.arguments() } else { Vec::new() };
                    let pointers = arguments
                        .into_iter()
                        .filter(|it| it.ty().is_pointer() && !it.is_constant());
                    pointers
                        .map(|pointer| (pointer, None, instruction.may_write() && name != "printf"))
                        .collect()
                }
            };
            for (address, bytes, writes) in parts {
                let (base, offset) = symbols.address(module, tree, address);
                let within = tree.loop_of(instruction.block());
                let is_exact = symbols.is_exact(tree, address, true);
                found.all.push(Access {
                    instruction,
                    within,
                    base,
                    offset,
                    is_exact,
                    bytes,
                    writes,
                });
            }
        }
        found
    }
}

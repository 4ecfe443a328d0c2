//! Turns an array reduction at places that follow the data into atomic sums.
//!
//! A block then gathers them in one shared copy, where each thread would have had its own.

use super::adds_to;
use gangway_directives::unit::Operator;
use gangway_llvm::{AtomicOp, Builder, Module, Value};
use gangway_middle::analysis::{Access, Analysis};
use gangway_middle::hint::{self, Hint};

/// Each thread's own copy of so few bytes is cheaper than their collisions.
const MOST_PRIVATE_BYTES: i64 = 64;

#[derive(Default)]
pub struct Histogram {
    /// The reduction's hints, at every level of its nest.
    hints: Vec<Value>,
    /// Each update's load and store.
    updates: Vec<[Value; 2]>,
    is_scattered: bool,
}

impl Histogram {
    /// `None` unless the reduction only adds to elements.
    fn gather(&mut self, analysis: &Analysis, reduction: Value) -> Option<()> {
        let Hint::ArrayReduction(array) = Hint::of(reduction)? else { return None };
        let [part] = array.parts[..] else { return None };
        (part.combiner.operator == Operator::Add && [4, 8].contains(&part.bytes)).then_some(())?;
        self.hints.push(reduction);
        let own: Vec<&Access> =
            analysis.accesses.all.iter().filter(|it| it.base == reduction).collect();
        let loads = || own.iter().map(|it| it.instruction).filter(|at| at.is_load());
        let before = self.updates.len();
        for access in own.iter().filter(|access| !access.instruction.is_load()) {
            let store = access.instruction;
            if hint::is_hint(store) {
                self.gather(analysis, store)?;
                continue;
            }
            let is_source = |load: &Value| {
                store.is_store()
                    && (load.operand(0), load.ty(), load.block())
                        == (store.operand(1), part.ty(), store.block())
                    && adds_to(store.operand(0), *load)
            };
            self.updates.push([loads().find(is_source)?, store]);
            self.is_scattered |= analysis.is_irregular(&access.offset, access.within);
        }
        let updated = |load: Value| self.updates[before..].iter().any(|update| update[0] == load);
        (loads().all(updated) && analysis.is_only_accessed(reduction)).then_some(())
    }

    pub fn make_atomic(&self, module: &Module) {
        for [load, store] in self.updates.iter().copied() {
            let (b, ty) = (Builder::before(module, store), load.ty());
            let add = if ty.is_float() {
                AtomicOp::LLVMAtomicRMWBinOpFAdd
            } else {
                AtomicOp::LLVMAtomicRMWBinOpAdd
            };
            load.replace_and_erase(if ty.is_float() { ty.real(-0.0) } else { ty.zero() });
            b.atomic(add, store.operand(1), store.operand(0));
            store.erase();
        }
        self.hints.iter().copied().for_each(hint::remove);
    }
}

pub fn find(analysis: &Analysis) -> Vec<Histogram> {
    let of_reduction = |access: &Access| {
        let is_small =
            access.bytes.as_ref()?.as_constant().is_some_and(|it| it <= MOST_PRIVATE_BYTES);
        // A gang's private array may be in memory that has no atomics.
        analysis.inputs.of(access.base).filter(|input| !input.is_first_private && !is_small)?;
        let mut histogram = Histogram::default();
        histogram.gather(analysis, access.instruction)?;
        histogram.is_scattered.then_some(histogram)
    };
    analysis.accesses.all.iter().filter_map(of_reduction).collect()
}

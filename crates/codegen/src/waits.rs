//! Puts off the wait at a region's end until the host could tell.
//!
//! A device with its own memory changes nothing that the host's loads see, so the host runs on
//! until it calls code that might read a clock, do I/O or signal another thread.

use gangway_abi::entry;
use gangway_abi::profile::ANNOUNCE;
use gangway_llvm::{Block, Builder, Function, Module, Opcode, Type, Value};
use gangway_middle::library;
use std::collections::HashSet;

/// The runtime orders these with earlier work by itself.
const ORDERED: [&str; 6] =
    [ANNOUNCE, entry::BEGIN, entry::OPERANDS, entry::WAIT, entry::END, entry::END_QUEUED];

struct Deferral<'a> {
    controls: &'a HashSet<Function>,
    /// Functions that may return with a wait put off. All their callers are known.
    passing: HashSet<Function>,
}

impl Deferral<'_> {
    fn could_tell(&self, instruction: Value) -> bool {
        let is_blind = |callee: Function| {
            let name = callee.name();
            (callee.is_intrinsic() && !name.contains("counter") && !name.contains("rdtsc"))
                || self.controls.contains(&callee)
                || self.passing.contains(&callee)
                || ORDERED.contains(&name.as_str())
                || library::is_pure(&name)
        };
        match instruction.opcode() {
            _ if instruction.is_call() => !instruction.callee().is_some_and(is_blind),
            Some(Opcode::LLVMRet) => !self.passing.contains(&instruction.block().function()),
            Some(Opcode::LLVMResume | Opcode::LLVMFence) => true,
            _ => {
                instruction.is_atomic()
                    || ((instruction.is_load() || instruction.is_store())
                        && instruction.is_volatile())
            }
        }
    }

    /// The first instructions that could tell, on every path from `starts`.
    fn observers(&self, starts: Vec<Value>) -> Vec<Value> {
        let (mut pending, mut seen, mut found) = (starts, HashSet::new(), Vec::new());
        while let Some(instruction) = pending.pop() {
            match instruction {
                _ if !seen.insert(instruction) => {}
                _ if self.could_tell(instruction) => found.push(instruction),
                _ => pending.extend(following(instruction)),
            }
        }
        found
    }
}

fn following(instruction: Value) -> Vec<Value> {
    instruction.next().map_or_else(
        || instruction.block().successors().into_iter().map(Block::start).collect(),
        |next| vec![next],
    )
}

/// `controls` are the control functions of regions that print nothing.
pub fn defer(module: &Module, controls: &[Function]) {
    let mut ends = Vec::new();
    for call in controls.iter().flat_map(|control| control.users()) {
        // The end of a compute construct is the next call of the runtime's after its region.
        let mut path = std::iter::successors(Some(call), |at| following(*at).first().copied())
            .skip(1)
            .take(64);
        ends.extend(path.find(|at| at.is_call()).filter(|at| at.callee_name() == entry::END));
    }
    let queued =
        module.declare(entry::END_QUEUED, Type::function(Type::void(), &[Type::pointer()]));
    ends.iter().for_each(|end| end.replace_operand(end.called(), *queued));

    let is_private = |function: &Function| {
        function.is_local()
            && function.users().iter().all(|user| {
                user.callee() == Some(*function) && !user.arguments().contains(function)
            })
    };
    let holders = ends.iter().map(|end| end.block().function());
    let passing: Vec<_> =
        holders.filter(is_private).collect::<indexmap::IndexSet<_>>().into_iter().collect();
    let mut starts: Vec<_> = ends
        .into_iter()
        .chain(passing.iter().flat_map(|function| function.users()))
        .flat_map(following)
        .collect();
    starts.extend(passing.iter().map(|function| function.entry().start()));
    let deferral = Deferral {
        controls: &controls.iter().copied().collect(),
        passing: passing.into_iter().collect(),
    };
    for observer in deferral.observers(starts) {
        Builder::before(module, observer).call_named(entry::SETTLE, Type::void(), &[]);
    }
}

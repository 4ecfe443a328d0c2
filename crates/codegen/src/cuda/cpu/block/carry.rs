//! The values that a thread computes before a point and uses after it.
//!
//! What follows from its ids is computed again, so that neighbouring threads' addresses are seen to
//! be neighbours. Every other such value gets a variable, which a region fills from the block's
//! storage and writes back.

use super::points::{Kind, Point};
use super::uniform::Uniformity;
use super::{Storage, THREAD_SLOTS};
use crate::cuda::cpu::ids;
use gangway_llvm::{Block, Builder, Function, Module, Type, Value};
use indexmap::IndexSet;
use std::collections::{HashMap, HashSet};

/// The most instructions that are repeated to spare one value its storage.
const MOST_REPEATED: usize = 32;

#[derive(Clone, Copy)]
pub enum Home {
    /// A variable that holds the value for the whole block.
    Scalar(Value),
    /// An array with an element for each thread.
    Array(Value),
    /// The counter of a loop in lockstep, which is how often its region has run.
    Counter,
}

pub struct Carried {
    /// Holds the value while one thread runs one region.
    pub variable: Value,
    pub ty: Type,
    pub home: Home,
    pub defined_in: Block,
    /// The points after which it is needed.
    pub live_at: HashSet<Block>,
}

/// An operand, and the instruction before which it has to be known.
struct Use {
    user: Value,
    index: usize,
    place: Value,
}

fn uses(value: Value) -> Vec<Use> {
    let mut all = Vec::new();
    for user in value.users() {
        for (index, _) in user.operands().into_iter().enumerate().filter(|(_, it)| *it == value) {
            let place = if user.is_phi() { user.incoming()[index].1.terminator() } else { user };
            all.push(Use { user, index, place });
        }
    }
    all
}

struct Carrier<'a> {
    module: &'a Module,
    function: Function,
    stops: HashSet<Block>,
    uniformity: &'a Uniformity,
    counters: HashSet<Value>,
}

impl Carrier<'_> {
    /// The points that lie between a value and a place where it is needed.
    fn crossed(&self, value: Value, places: impl IntoIterator<Item = Value>) -> HashSet<Block> {
        let mut pending: Vec<_> = places.into_iter().map(Value::block).collect();
        let mut seen = HashSet::from([value.block()]);
        let mut crossed = HashSet::new();
        while let Some(block) = pending.pop() {
            if seen.insert(block) {
                crossed.extend(self.stops.get(&block));
                pending.extend(block.predecessors());
            }
        }
        crossed
    }

    /// The entry block holds what the whole block knows from the start.
    fn is_everywhere(&self, value: Value) -> bool {
        !value.is_instruction() || value.block() == self.function.entry()
    }

    fn candidates(&self) -> Vec<Value> {
        let mut all = self.function.instructions();
        all.retain(|value| !self.is_everywhere(*value) && value.is_used());
        all
    }

    /// Adds the instructions that compute a value again, operands first, if there are such.
    fn recipe(&self, value: Value, steps: &mut IndexSet<Value>, depth: usize) -> bool {
        if self.is_everywhere(value) || steps.contains(&value) {
            return true;
        }
        let reads_arguments = value.is_load()
            && value.operand(0).underlying_object() == self.function.parameters()[0];
        let is_pure =
            !value.may_write() && (!value.may_read() || reads_arguments) && !value.is_phi();
        let is_cheap = !value.is_call() || ids::is_question(value) || value.can_speculate();
        let known = steps.len();
        if is_pure && is_cheap && depth < MOST_REPEATED && known < MOST_REPEATED {
            if value.operands().into_iter().all(|operand| self.recipe(operand, steps, depth + 1)) {
                return steps.insert(value);
            }
            steps.truncate(known);
        }
        depth > 0 && self.uniformity.is_scalar(value) && !self.counters.contains(&value)
    }

    fn repeat(&self, value: Value) {
        let mut far = uses(value);
        far.retain(|it| !self.crossed(value, [it.place]).is_empty());
        let mut steps = IndexSet::new();
        if far.is_empty() || !self.recipe(value, &mut steps, 0) {
            return;
        }
        // A phi must get the same value along two edges from one block.
        let mut made = HashMap::new();
        for Use { user, index, place } in far {
            let again = *made.entry(place).or_insert_with(|| {
                let (b, mut copies) = (Builder::before(self.module, place), HashMap::new());
                for step in &steps {
                    let copy = b.copy(*step);
                    for (index, operand) in step.operands().into_iter().enumerate() {
                        copy.set_operand(index, copies.get(&operand).copied().unwrap_or(operand));
                    }
                    copies.insert(*step, copy);
                }
                copies[&value]
            });
            user.set_operand(index, again);
        }
    }

    fn give_variable(&self, value: Value, storage: &mut Storage) -> Option<Carried> {
        let all = uses(value);
        let live_at = self.crossed(value, all.iter().map(|it| it.place));
        if live_at.is_empty() {
            return None;
        }
        let (ty, block) = (value.ty(), value.block());
        let b = if value.is_phi() {
            Builder::before(self.module, block.start())
        } else {
            Builder::after(self.module, value)
        };
        let variable = b.local(ty);
        b.store(value, variable);
        let mut made = HashMap::new();
        for Use { user, index, place } in all.into_iter().filter(|it| it.place.block() != block) {
            let load = || Builder::before(self.module, place).load(ty, variable);
            user.set_operand(index, *made.entry(place).or_insert_with(load));
        }
        let home = match () {
            () if self.counters.contains(&value) => Home::Counter,
            () if self.uniformity.is_scalar(value) => Home::Scalar(b.local(ty)),
            () => Home::Array(storage.take(ty.size() * THREAD_SLOTS)),
        };
        Some(Carried { variable, ty, home, defined_in: block, live_at })
    }
}

pub fn across(
    module: &Module,
    points: &[Point],
    uniformity: &Uniformity,
    storage: &mut Storage,
) -> Vec<Carried> {
    let counter = |point: &Point| {
        if let Kind::Iteration(counter) = point.kind { Some(counter) } else { None }
    };
    let carrier = Carrier {
        module,
        function: points[0].block.function(),
        stops: points.iter().map(|point| point.block).collect(),
        uniformity,
        counters: points.iter().filter_map(counter).collect(),
    };
    let originals = carrier.candidates();
    // Later values first: one that is computed again makes no use of its operands from afar.
    originals.iter().rev().for_each(|value| carrier.repeat(*value));
    originals.into_iter().filter_map(|value| carrier.give_variable(value, storage)).collect()
}

//! The partial results that a thread keeps for a band's reductions and last values.
//!
//! A state is a flat list of values, so that loops, shuffles and memory treat all kinds alike.

use super::Copier;
use crate::schedule::Band;
use gangway_directives::unit::Operator;
use gangway_llvm::{Builder, Type, Value};
use gangway_middle::analysis::{self, Carried, Flow};
use gangway_middle::reduction::{Combiner, complex_product};

/// Bytes that each value of a state takes in memory.
pub const SLOT_BYTES: usize = 16;

pub struct Accumulators<'a> {
    copier: &'a Copier<'a>,
    band: &'a Band,
}

fn width(carried: &Carried) -> usize {
    match carried.flow {
        Flow::Private => 0,
        Flow::Reduction { .. } => 1,
        // A last value comes after the number of the iteration that set it, counted from one.
        Flow::Product | Flow::Last { .. } => 2,
    }
}

pub fn state_bytes(band: &Band) -> usize {
    band.parallel.carried.iter().map(width).sum::<usize>() * SLOT_BYTES
}

impl<'a> Accumulators<'a> {
    pub fn new(copier: &'a Copier<'a>, band: &'a Band) -> Self {
        Self { copier, band }
    }

    fn start(&self, phi: Value) -> Value {
        self.copier.get(analysis::start(&self.copier.analysis.tree.loops[self.band.loops[0]], phi))
    }

    /// Calls `work` with each variable and its place in a state, and joins what it returns.
    fn each(&self, mut work: impl FnMut(&Carried, usize) -> Vec<Value>) -> Vec<Value> {
        let mut all = Vec::new();
        let mut place = 0;
        for carried in &self.band.parallel.carried {
            all.extend(work(carried, place));
            place += width(carried);
        }
        all
    }

    pub fn identity(&self) -> Vec<Value> {
        self.each(|carried, _| {
            let ty = carried.phis[0].ty();
            match carried.flow {
                Flow::Private => vec![],
                Flow::Reduction { combiner, .. } => vec![combiner.identity(self.copier.b, ty)],
                Flow::Product => vec![ty.constant(1), ty.zero()],
                Flow::Last { .. } => vec![Value::i64(0), ty.zero()],
            }
        })
    }

    /// The floating-point maxima and minima, each with its place in a state.
    pub fn real_extremes(&self) -> Vec<(usize, Combiner)> {
        let mut extremes = Vec::new();
        self.each(|carried, place| {
            if let Flow::Reduction { combiner, .. } = carried.flow
                && matches!(combiner.operator, Operator::Max | Operator::Min)
                && carried.phis[0].ty().is_float()
            {
                extremes.push((place, combiner));
            }
            vec![]
        });
        extremes
    }

    /// Sets the band's phis for an iteration that continues `state`.
    pub fn enter(&self, state: &[Value]) {
        self.each(|carried, place| {
            for (part, phi) in carried.phis.iter().enumerate() {
                let continues = matches!(carried.flow, Flow::Reduction { .. } | Flow::Product);
                self.copier
                    .set(*phi, if continues { state[place + part] } else { self.start(*phi) });
            }
            vec![]
        });
    }

    /// The state after the iteration that `ordinal` numbers from one.
    pub fn leave(&self, state: &[Value], ordinal: impl Fn() -> Value) -> Vec<Value> {
        let b = self.copier.b;
        self.each(|carried, place| {
            let left: Vec<_> = carried.phis.iter().map(|phi| self.copier.get(*phi)).collect();
            match carried.flow {
                Flow::Private => vec![],
                Flow::Reduction { .. } | Flow::Product => left,
                Flow::Last { always } => {
                    let changed =
                        b.unequal(b.to_word(left[0]), b.to_word(self.start(carried.phis[0])));
                    let number = if always {
                        ordinal()
                    } else {
                        b.select(changed, ordinal(), Value::i64(0))
                    };
                    later(b, &state[place..], &[number, left[0]])
                }
            }
        })
    }

    pub fn combine(&self, left: &[Value], right: &[Value]) -> Vec<Value> {
        let b = self.copier.b;
        self.each(|carried, at| match carried.flow {
            Flow::Private => vec![],
            Flow::Reduction { combiner, .. } => vec![combiner.combine(b, left[at], right[at])],
            Flow::Product => {
                complex_product(b, [left[at], left[at + 1]], [right[at], right[at + 1]]).to_vec()
            }
            Flow::Last { .. } => later(b, &left[at..], &right[at..]),
        })
    }

    /// Sets the band's phis to what the loop leaves, given the state of all its iterations.
    pub fn conclude(&self, total: &[Value]) {
        let starts = self.each(|carried, _| match carried.flow {
            Flow::Private => vec![],
            Flow::Last { .. } => vec![Value::i64(0), self.start(carried.phis[0])],
            _ => carried.phis.iter().map(|phi| self.start(*phi)).collect(),
        });
        let all = self.combine(&starts, total);
        self.each(|carried, place| {
            for (part, phi) in carried.phis.iter().enumerate() {
                let value = match carried.flow {
                    Flow::Private => self.start(*phi),
                    Flow::Last { .. } => all[place + 1],
                    _ => all[place + part],
                };
                self.copier.set(*phi, value);
            }
            vec![]
        });
    }
}

fn later(b: &Builder, left: &[Value], right: &[Value]) -> Vec<Value> {
    let takes_right = b.below(left[0], right[0]);
    vec![b.select(takes_right, right[0], left[0]), b.select(takes_right, right[1], left[1])]
}

/// The address of state number `index` in an array of states like `state`.
pub fn state_at(b: &Builder, array: Value, index: Value, state: &[Value]) -> Value {
    b.element(Type::bytes((state.len() * SLOT_BYTES) as u64), array, index)
}

pub fn store_state(b: &Builder, state: &[Value], address: Value) {
    for (slot, value) in state.iter().enumerate() {
        b.store(*value, b.field(address, slot * SLOT_BYTES));
    }
}

/// Reads past any cache that might predate another gang's store.
pub fn load_state(b: &Builder, like: &[Value], address: Value) -> Vec<Value> {
    like.iter()
        .enumerate()
        .map(|(slot, value)| b.load(value.ty(), b.field(address, slot * SLOT_BYTES)).volatile())
        .collect()
}

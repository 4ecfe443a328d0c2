//! Finds the part of a band in which its tests for edges all come out one way: its guards, its
//! clamped indices and its periodic ones.

use crate::schedule::Band;
use gangway_llvm::{Block, IntPredicate, Opcode, Value};
use gangway_middle::analysis::{Analysis, Assumption, Meaning, Polynomial, Symbol};
use indexmap::{IndexMap, IndexSet};
use std::collections::HashSet;

/// The iterations of a loop that still count as its edge.
pub const DEEPEST_EDGE: i64 = 32;

/// What an instruction gives in the interior.
#[derive(Clone, Copy)]
pub enum Outcome {
    Truth(bool),
    Same(Value),
    /// For a remainder, the quotient.
    Quotient(i64),
}

/// For one loop, limits on the number of an iteration. Each is kept under its part that is not constant.
#[derive(Clone, Default)]
pub struct Limits {
    pub least: IndexMap<Polynomial, i64>,
    pub most: IndexMap<Polynomial, i64>,
}

#[derive(Default)]
pub struct Interior {
    pub loops: Vec<usize>,
    pub limits: Vec<Limits>,
    pub outcomes: IndexMap<Value, Outcome>,
    pub assumptions: IndexSet<Assumption>,
}

/// What it takes for a polynomial not to be negative.
enum Need {
    Least(usize, Polynomial),
    Most(usize, Polynomial),
    Assumed(Polynomial),
}

fn limit(limits: &mut IndexMap<Polynomial, i64>, limit: &Polynomial, tighter: fn(i64, i64) -> i64) {
    let constant = limit.constant_term();
    let known = limits.entry(limit - &constant.into()).or_insert(constant);
    *known = tighter(*known, constant);
}

struct Finder<'a> {
    analysis: &'a mut Analysis,
    found: Interior,
    /// The positions of the loops that have an edge.
    trimmed: HashSet<usize>,
}

impl Finder<'_> {
    /// An integer as it is in the interior, if that follows from counters and what does not change.
    fn number(&mut self, value: Value, signed: bool) -> Option<Polynomial> {
        let Analysis { tree, symbols, .. } = self.analysis;
        let is_plain = value.ty().is_int() && symbols.is_exact(tree, value, signed);
        let mut number = is_plain.then(|| symbols.integer(tree, value, signed))?;
        for symbol in number.symbols().collect::<IndexSet<_>>() {
            let Meaning::Value { value, signed } = self.analysis.symbols.meaning(symbol) else {
                continue;
            };
            if self.analysis.tree.loops[self.found.loops[0]].defines(value) {
                let own = match *self.found.outcomes.get(&value)? {
                    Outcome::Same(other) => self.number(other, signed)?,
                    Outcome::Quotient(times) => self.remainder(value, times)?[0].clone(),
                    Outcome::Truth(truth) => {
                        (i64::from(truth) * if signed { -1 } else { 1 }).into()
                    }
                };
                let (times, rest) = number.split(symbol)?;
                number = &rest + &(&times * &own);
            }
        }
        Some(number)
    }

    /// What is left of a division with this quotient, and how far that is below the greatest remainder.
    fn remainder(&mut self, at: Value, quotient: i64) -> Option<[Polynomial; 2]> {
        let signed = at.is(Opcode::LLVMSRem);
        let (dividend, divisor) =
            (self.number(at.operand(0), signed)?, self.number(at.operand(1), signed)?);
        let left = &dividend - &(&divisor * &quotient.into());
        let spare = &(&divisor - &1.into()) - &left;
        Some([left, spare])
    }

    /// `None` unless a polynomial can be negative only at an edge of one loop.
    fn need(&self, polynomial: &Polynomial, block: Block) -> Option<Need> {
        let (analysis, loops) = (&*self.analysis, &self.found.loops);
        let inner = analysis.tree.outward(analysis.tree.loop_of(block));
        let inner: Vec<_> = inner.take_while(|index| !loops.contains(index)).collect();
        let mut doubts = Vec::new();
        let least = analysis.extreme(polynomial, &inner, false, &mut doubts)?;
        let is_known = |rest: &Polynomial| {
            analysis.symbols.has_no_counters(rest) && !analysis.is_irregular(rest, Some(loops[0]))
        };
        let used = |index: &usize| least.symbols().any(|symbol| symbol == *index as Symbol);
        let Some(position) = loops.iter().position(used) else {
            let may_hold =
                doubts.is_empty() && is_known(&least) && !analysis.is_likely_negative(&least);
            return may_hold.then_some(Need::Assumed(least));
        };
        let (slope, rest) = least.split(loops[position] as Symbol)?;
        let last = analysis.last_iterations[loops[position]].as_ref()?;
        let (depth, need) =
            match slope.as_constant().filter(|_| doubts.is_empty() && is_known(&rest))? {
                1 => (-&rest, Need::Least(position, -&rest)),
                -1 => (last - &rest, Need::Most(position, rest)),
                _ => return None,
            };
        // An edge may also be as deep as an inner loop is long, such as one over a filter's taps.
        let lengths = inner.iter().filter_map(|index| analysis.last_iterations[*index].as_ref());
        let radii: HashSet<_> = lengths.flat_map(Polynomial::symbols).collect();
        let is_shallow = depth.symbols().all(|symbol| radii.contains(&symbol));
        (is_shallow && depth.constant_term() <= DEEPEST_EDGE).then_some(need)
    }

    /// Settles an instruction, if the polynomials can be negative only at edges.
    fn settle(&mut self, at: Value, outcome: Outcome, polynomials: &[Polynomial]) -> Option<()> {
        let needs = polynomials.iter().map(|it| self.need(it, at.block()));
        let needs = needs.collect::<Option<Vec<_>>>()?;
        // A test of sizes alone may well go either way.
        needs.iter().any(|need| !matches!(need, Need::Assumed(_))).then_some(())?;
        for need in needs {
            match need {
                Need::Least(position, least) => {
                    self.trimmed.insert(position);
                    limit(&mut self.found.limits[position].least, &least, i64::max);
                }
                Need::Most(position, most) => {
                    self.trimmed.insert(position);
                    limit(&mut self.found.limits[position].most, &most, i64::min);
                }
                Need::Assumed(size) => {
                    _ = self.found.assumptions.insert(Assumption::not_negative(size))
                }
            }
        }
        self.found.outcomes.insert(at, outcome);
        Some(())
    }

    /// `outcomes` are those if the first operand is less than the second, and if it is greater. `joins`
    /// says which of them equal operands have too.
    fn compare(
        &mut self,
        at: Value,
        signed: bool,
        outcomes: [Outcome; 2],
        joins: [bool; 2],
    ) -> Option<()> {
        let (first, second) =
            (self.number(at.operand(0), signed)?, self.number(at.operand(1), signed)?);
        let sides = [(outcomes[0], &first, &second), (outcomes[1], &second, &first)];
        sides.into_iter().zip(joins).find_map(|((outcome, low, high), joins)| {
            let gap = &(high - low) - &i64::from(!joins).into();
            self.settle(
                at,
                outcome,
                &[vec![gap], Vec::from_iter((!signed).then(|| low.clone()))].concat(),
            )
        })
    }

    fn truth(&self, value: Value) -> Option<bool> {
        match self.found.outcomes.get(&value) {
            Some(Outcome::Truth(truth)) => Some(*truth),
            Some(Outcome::Same(other)) => self.truth(*other),
            _ => value.as_int().map(|bits| bits != 0),
        }
    }

    fn instruction(&mut self, at: Value, ways_in: &[Block]) -> Option<()> {
        use IntPredicate::*;
        let name = at.callee_name();
        let same = match at.opcode()? {
            Opcode::LLVMICmp => {
                let (less, equal, greater) = match at.int_predicate() {
                    LLVMIntEQ => (false, true, false),
                    LLVMIntNE => (true, false, true),
                    LLVMIntSLT | LLVMIntULT => (true, false, false),
                    LLVMIntSLE | LLVMIntULE => (true, true, false),
                    LLVMIntSGT | LLVMIntUGT => (false, false, true),
                    LLVMIntSGE | LLVMIntUGE => (false, true, true),
                };
                let signed =
                    ![LLVMIntULT, LLVMIntULE, LLVMIntUGT, LLVMIntUGE].contains(&at.int_predicate());
                return self.compare(
                    at,
                    signed,
                    [less, greater].map(Outcome::Truth),
                    [less == equal, greater == equal],
                );
            }
            Opcode::LLVMSRem | Opcode::LLVMURem => {
                return (0..3).find_map(|quotient| {
                    let parts = self.remainder(at, quotient)?;
                    self.settle(at, Outcome::Quotient(quotient), &parts)
                });
            }
            Opcode::LLVMCall if name.starts_with("llvm.smin") || name.starts_with("llvm.smax") => {
                let order = if name.starts_with("llvm.smin") { [0, 1] } else { [1, 0] };
                return self.compare(
                    at,
                    true,
                    order.map(|it| Outcome::Same(at.operand(it))),
                    [true; 2],
                );
            }
            Opcode::LLVMSelect => at.operand(if self.truth(at.operand(0))? { 1 } else { 2 }),
            Opcode::LLVMPHI => {
                let [from] = ways_in else { return None };
                at.incoming_from(*from)?
            }
            _ => return None,
        };
        self.found.outcomes.insert(at, Outcome::Same(same));
        Some(())
    }
}

/// `None` unless the loop with the shortest stride has an edge.
pub fn find(analysis: &mut Analysis, band: &Band) -> Option<Interior> {
    let mut found = Interior {
        loops: band.loops.clone(),
        assumptions: band.parallel.assumptions.clone(),
        ..Interior::default()
    };
    for index in &band.loops {
        let mut limits = Limits::default();
        limit(&mut limits.least, &0.into(), i64::max);
        limit(&mut limits.most, analysis.last_iterations[*index].as_ref()?, i64::min);
        found.limits.push(limits);
    }
    let blocks = analysis.tree.blocks_in_order(band.loops[0]);
    let headers: HashSet<_> = analysis.tree.loops.iter().map(|found| found.header).collect();
    let mut finder = Finder { analysis, found, trimmed: HashSet::new() };
    let mut edges = HashSet::new();
    for block in blocks {
        let mut ways_in = block.predecessors();
        ways_in.retain(|from| edges.contains(&(*from, block)));
        if !headers.contains(&block) {
            if ways_in.is_empty() {
                continue;
            }
            block.instructions().into_iter().for_each(|at| _ = finder.instruction(at, &ways_in));
        }
        let truth = block.condition().and_then(|condition| finder.truth(condition));
        let targets = block.successors().into_iter().enumerate();
        let taken = targets.filter(|(rank, _)| truth.is_none_or(|truth| truth == (*rank == 0)));
        edges.extend(taken.map(|(_, to)| (block, to)));
    }
    finder.trimmed.contains(&band.order[0]).then_some(finder.found)
}

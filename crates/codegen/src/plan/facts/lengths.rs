//! The length that a section needs to cover what a region reaches through a pointer, as C spells it.

use gangway_llvm::{Function, Module, Opcode, Value};
use gangway_middle::analysis::{Analysis, Meaning, Polynomial};
use gangway_middle::prepare::{Input, Inputs, Origin};
use gangway_middle::region::CONTROL_FIXED;
use indexmap::IndexSet;
use std::collections::BTreeMap;

/// A size that a program's variables might well have.
const TYPICAL: f64 = 1000.0;
const MOST_TERMS: usize = 16;

/// Its polynomials' symbols are indices into `names`.
struct Speller<'a> {
    analysis: &'a Analysis,
    /// The region as the front end wrote it.
    body: Function,
    /// The host's call of the region.
    call: Value,
    names: IndexSet<String>,
}

impl Speller<'_> {
    fn named(&mut self, name: &str) -> Option<Polynomial> {
        let name = name.trim_start_matches("this->");
        let is_users = name.starts_with(|c: char| c.is_alphabetic()) && !name.contains('(');
        is_users.then(|| Polynomial::symbol(self.names.insert_full(name.to_owned()).0 as u32))
    }

    /// A number of the front end's, in the region or in the function around it.
    fn unoptimised(&mut self, value: Value) -> Option<Polynomial> {
        if let Some(constant) = value.as_int() {
            return Some(constant.into());
        } else if let Some(index) = self.body.parameters().iter().position(|it| *it == value) {
            return self.unoptimised(self.call.operand(CONTROL_FIXED + 2 * index));
        }
        let (opcode, mut operand) = (value.opcode()?, |at| self.unoptimised(value.operand(at)));
        match opcode {
            Opcode::LLVMZExt | Opcode::LLVMSExt => operand(0),
            Opcode::LLVMAdd => Some(&operand(0)? + &operand(1)?),
            Opcode::LLVMSub => Some(&operand(0)? - &operand(1)?),
            Opcode::LLVMMul => Some(&operand(0)? * &operand(1)?),
            Opcode::LLVMLoad => self.named(&value.operand(0).variable()?.name),
            _ => None,
        }
    }

    fn analysed(&mut self, polynomial: &Polynomial) -> Option<Polynomial> {
        let mut sum = Polynomial::default();
        for (symbols, coefficient) in polynomial.terms() {
            let mut product = Polynomial::from(coefficient);
            for symbol in symbols {
                let Meaning::Value { value, .. } = self.analysis.symbols.meaning(*symbol) else {
                    return None;
                };
                let factor = match self.analysis.inputs.of(value)? {
                    Input { origin: Origin::Capture(index), .. } => {
                        self.unoptimised(self.body.parameters()[*index])
                    }
                    input => self.named(&input.about.name),
                };
                product = &product * &factor?;
            }
            sum = &sum + &product;
        }
        Some(sum)
    }

    /// The bytes between two of a pointer's elements, from one of its subscripts.
    fn stride(&mut self, module: &Module, pointer: usize) -> Option<Polynomial> {
        let is_own = |step: &Value| {
            self.analysis.inputs.is_in_body(module, self.body, step.operand(0), pointer)
        };
        let mut steps = self.body.instructions().into_iter();
        let step = steps.find(|at| at.is_offset() && at.operands().len() == 2 && is_own(at))?;
        let (bytes, index) = (Polynomial::from(step.indexed_type().size() as i64), step.operand(1));
        // The row of an array of run-time size is found by a product that has no name.
        let is_row = index.is_instruction() && index.is(Opcode::LLVMMul) && index.name().is_empty();
        Some(if is_row { &bytes * &self.unoptimised(index.operand(1))? } else { bytes })
    }

    /// In elements.
    fn length(&mut self, module: &Module, pointer: Value) -> Option<Polynomial> {
        let pieces = self.analysis.footprint(pointer).pieces?;
        let size = |end: &Polynomial| {
            let (up, down) = end.weigh(|_| TYPICAL);
            up - down
        };
        let ends = pieces.iter().map(|piece| &piece.range.high);
        let end = self.analysed(ends.max_by(|a, b| size(a).total_cmp(&size(b)))?)?;
        let stride = self.stride(module, Inputs::index_of(pointer)?)?;
        let (leading, divisor) = stride.terms().max_by_key(|(symbols, _)| symbols.len())?;
        let (mut rest, mut length) = (end, Polynomial::default());
        for _ in 0..MOST_TERMS {
            let Some(part) = largest_multiple(&rest, leading, divisor) else { break };
            (rest, length) = (&rest - &(&part * &stride), &length + &part);
        }
        (size(&length) > 0.0).then(|| &length + &i64::from(size(&rest) > 0.0).into())
    }

    fn spelt(&self, length: &Polynomial) -> String {
        let mut terms: Vec<_> = length.terms().collect();
        terms.sort_by_key(|(symbols, times)| (std::cmp::Reverse(symbols.len()), *times < 0));
        let term = |(symbols, times): (&[u32], i64)| {
            let number = (times.abs() != 1 || symbols.is_empty()).then(|| times.abs().to_string());
            let names = symbols.iter().map(|symbol| self.names[*symbol as usize].clone());
            let product = number.into_iter().chain(names).collect::<Vec<_>>().join(" * ");
            format!(" {} {product}", if times < 0 { '-' } else { '+' })
        };
        terms.into_iter().map(term).collect::<String>().trim_start_matches(" + ").to_owned()
    }
}

/// The highest term of `dividend` that the term `divisor * leading` goes into, divided by it.
fn largest_multiple(dividend: &Polynomial, leading: &[u32], divisor: i64) -> Option<Polynomial> {
    let quotient = |(symbols, coefficient): (&[u32], i64)| {
        let mut left = symbols.to_vec();
        for symbol in leading {
            left.remove(left.iter().position(|other| other == symbol)?);
        }
        Some((left, coefficient.checked_div(divisor).filter(|times| *times != 0)?))
    };
    let (symbols, times) = dividend.terms().filter_map(quotient).max_by_key(|it| it.0.len())?;
    Some(product((&symbols, times)))
}

fn product((symbols, times): (&[u32], i64)) -> Polynomial {
    symbols.iter().fold(times.into(), |all, symbol| &all * &Polynomial::symbol(*symbol))
}

/// A stencil leaves out its grid's edge, which the array has all the same.
fn with_edge(length: &Polynomial, others: &[Polynomial]) -> Polynomial {
    let terms = length.terms().filter(|(_, times)| *times > 0);
    let whole = terms.map(product).fold(Polynomial::default(), |sum, term| &sum + &term);
    let is_grid = whole.terms().any(|(symbols, _)| symbols.len() > 1);
    if is_grid || others.contains(&whole) { whole } else { length.clone() }
}

/// By the pointers' names. One whose length is not known is left out.
pub fn of(module: &Module, analysis: &Analysis, pointers: &[Value]) -> BTreeMap<String, String> {
    let body = module.function(&format!("{}.body", analysis.info.control));
    let calls = module.function(&analysis.info.control).map(|it| it.users()).unwrap_or_default();
    let Some((body, call)) = body.zip(calls.into_iter().find(|it| it.is_call())) else {
        return BTreeMap::new();
    };
    let mut speller = Speller { analysis, body, call, names: IndexSet::new() };
    // Products then have their factors in the order in which the region first uses them.
    analysis.inputs.0.iter().for_each(|input| _ = speller.named(&input.about.name));
    let measure = |pointer: &Value| {
        Some((analysis.inputs.of(*pointer)?.about.name.clone(), speller.length(module, *pointer)?))
    };
    let (names, lengths): (Vec<_>, Vec<_>) = pointers.iter().filter_map(measure).unzip();
    let spelt = lengths.iter().map(|length| speller.spelt(&with_edge(length, &lengths)));
    names.into_iter().zip(spelt).collect()
}

//! Reads integers and addresses as polynomials in loop counters and other values.
//!
//! Index arithmetic of 32 bits or more is taken not to wrap.

use super::polynomial::{Polynomial, Symbol};
use super::tree::LoopTree;
use gangway_llvm::{Module, Opcode, Value};
use indexmap::IndexSet;
use std::collections::HashMap;

/// Larger polynomials prove nothing, and take long to.
const MOST_TERMS: usize = 32;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Meaning {
    /// The number of a loop's iteration, from zero. Its symbol is the loop's index.
    Counter(usize),
    Value {
        value: Value,
        signed: bool,
    },
}

pub struct Symbols {
    meanings: IndexSet<Meaning>,
    known: HashMap<(Value, bool), Polynomial>,
    exact: HashMap<(Value, bool), bool>,
    /// The dividend and the divisor of each symbol that is a remainder.
    pub remainders: HashMap<Symbol, [Polynomial; 2]>,
}

fn induction_of(tree: &LoopTree, phi: Value) -> Option<(usize, super::Induction)> {
    let index = phi.is_phi().then(|| tree.loop_of(phi.block()))??;
    let inductions = &tree.loops[index].counted.as_ref()?.inductions;
    let position = inductions.iter().position(|induction| induction.phi == phi)?;
    // The loop's test keeps a narrow index from wrapping.
    (position == 0 || phi.ty().bits() >= 32).then_some((index, inductions[position]))
}

impl Symbols {
    pub fn new(tree: &LoopTree) -> Self {
        Self {
            meanings: (0..tree.loops.len()).map(Meaning::Counter).collect(),
            known: HashMap::new(),
            exact: HashMap::new(),
            remainders: HashMap::new(),
        }
    }

    pub fn meaning(&self, symbol: Symbol) -> Meaning {
        self.meanings[symbol as usize]
    }

    /// The values that a polynomial has beside loop counters.
    pub fn values_in<'a>(&'a self, polynomial: &'a Polynomial) -> impl Iterator<Item = Value> + 'a {
        polynomial.symbols().filter_map(|symbol| match self.meaning(symbol) {
            Meaning::Value { value, .. } => Some(value),
            Meaning::Counter(_) => None,
        })
    }

    pub fn has_no_counters(&self, polynomial: &Polynomial) -> bool {
        polynomial.symbols().all(|symbol| !matches!(self.meaning(symbol), Meaning::Counter(_)))
    }

    /// This table's symbol for a value's in an earlier one. A counter keeps its number.
    pub fn adopt(&mut self, earlier: &Self, symbol: Symbol) -> Symbol {
        match earlier.meaning(symbol) {
            Meaning::Counter(_) => symbol,
            value => self.meanings.insert_full(value).0 as Symbol,
        }
    }

    pub fn opaque(&mut self, value: Value, signed: bool) -> Polynomial {
        let meaning = Meaning::Value { value, signed: signed || value.ty().bits() == 64 };
        Polynomial::symbol(self.meanings.insert_full(meaning).0 as Symbol)
    }

    pub fn integer(&mut self, tree: &LoopTree, value: Value, signed: bool) -> Polynomial {
        if let Some(known) = self.known.get(&(value, signed)) {
            return known.clone();
        }
        let read = self.read(tree, value, signed).filter(|read| read.terms().count() <= MOST_TERMS);
        let read = read.unwrap_or_else(|| self.opaque(value, signed));
        self.known.insert((value, signed), read.clone());
        read
    }

    fn read(&mut self, tree: &LoopTree, value: Value, signed: bool) -> Option<Polynomial> {
        let bits = value.ty().bits();
        if let Some(constant) = value.as_int() {
            let is_large = !signed && bits < 64 && constant < 0;
            return Some(if is_large { constant + (1 << bits) } else { constant }.into());
        }
        if let Some((index, induction)) = induction_of(tree, value) {
            let moved =
                &self.integer(tree, induction.step, true) * &Polynomial::symbol(index as Symbol);
            return Some(&self.integer(tree, induction.start, signed) + &moved);
        }
        let opcode = value.opcode().filter(|_| (32..=64).contains(&bits))?;
        // A constant term such as 4294967295u means minus one.
        let mut operand = |index: usize| {
            self.integer(tree, value.operand(index), signed || value.operand(index).is_constant())
        };
        Some(match opcode {
            Opcode::LLVMAdd => &operand(0) + &operand(1),
            Opcode::LLVMSub => &operand(0) - &operand(1),
            Opcode::LLVMMul => &operand(0) * &operand(1),
            Opcode::LLVMShl => {
                &operand(0)
                    * &(1 << value.operand(1).as_int().filter(|by| (0..31).contains(by))?).into()
            }
            Opcode::LLVMTrunc => operand(0),
            Opcode::LLVMSRem | Opcode::LLVMURem => {
                let dividend = if opcode == Opcode::LLVMSRem { operand(0) } else { 0.into() };
                let (parts, own) = ([dividend, operand(1)], self.opaque(value, signed));
                self.remainders.insert(own.symbols().next()?, parts);
                own
            }
            Opcode::LLVMSExt => self.integer(tree, value.operand(0), true),
            Opcode::LLVMZExt => self.integer(tree, value.operand(0), false),
            _ => return None,
        })
    }

    /// The pointer that an address starts from, and the bytes past it.
    pub fn address(
        &mut self,
        module: &Module,
        tree: &LoopTree,
        address: Value,
    ) -> (Value, Polynomial) {
        if let Some((index, induction)) = induction_of(tree, address) {
            let (base, offset) = self.address(module, tree, induction.start);
            let moved =
                &self.integer(tree, induction.step, true) * &Polynomial::symbol(index as Symbol);
            return (base, &offset + &moved);
        }
        let Some((terms, constant)) =
            address.is_offset().then(|| address.offset_terms(module)).flatten()
        else {
            return (address, Polynomial::default());
        };
        let (base, mut offset) = self.address(module, tree, address.operand(0));
        for (index, scale) in terms {
            offset = &offset + &(&self.integer(tree, index, true) * &scale.into());
        }
        (base, &offset + &constant.into())
    }

    /// Whether an address or an integer is sure to equal its polynomial, since the language or the
    /// width of its arithmetic rules out wrapping.
    pub fn is_exact(&mut self, tree: &LoopTree, value: Value, signed: bool) -> bool {
        if let Some(known) = self.exact.get(&(value, signed)) {
            return *known;
        }
        let is_whole = value.ty().is_pointer() || value.ty().bits() == 64;
        let mut all =
            |parts: Vec<Value>, signed| parts.into_iter().all(|it| self.is_exact(tree, it, signed));
        let is_exact = match (induction_of(tree, value), value.opcode()) {
            (Some((index, induction)), _) => {
                let counted = tree.counted(index);
                let is_tested = counted.inductions[0].phi == value
                    && counted.span.is_some_and(|it| it.signed == signed);
                let next = value
                    .incoming_from(counted.latch)
                    .filter(|it| it.is(Opcode::LLVMAdd) || it.is(Opcode::LLVMSub));
                (is_whole || is_tested || (signed && next.is_some_and(|it| it.never_wraps(true))))
                    && all(vec![induction.start], signed)
                    && all(vec![induction.step], true)
            }
            (_, Some(Opcode::LLVMGetElementPtr)) => all(value.operands(), true),
            (_, Some(Opcode::LLVMAdd | Opcode::LLVMSub | Opcode::LLVMMul | Opcode::LLVMShl)) => {
                (is_whole || (signed && value.never_wraps(true))) && all(value.operands(), signed)
            }
            (_, Some(Opcode::LLVMSExt)) => (is_whole || signed) && all(value.operands(), true),
            (_, Some(Opcode::LLVMZExt)) => all(value.operands(), false),
            (_, opcode) => opcode != Some(Opcode::LLVMTrunc),
        };
        self.exact.insert((value, signed), is_exact);
        is_exact
    }

    /// The number of a counted loop's last iteration; negative if it has none.
    pub fn last_iteration(&mut self, tree: &LoopTree, index: usize) -> Option<Polynomial> {
        let counted = tree.loops[index].counted.as_ref()?;
        let trip = match counted.span {
            _ if counted.trip.is_constant() => counted.trip.as_int()?.into(),
            Some(span) => {
                let distance = &self.integer(tree, span.high, span.signed)
                    - &self.integer(tree, span.low, span.signed);
                &distance + &i64::from(span.inclusive).into()
            }
            None => self.opaque(counted.trip, true),
        };
        Some(&trip - &1.into())
    }
}

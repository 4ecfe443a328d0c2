//! Decides whether a loop's iterations can run at once.
//!
//! What cannot be proven when compiling is left as an assumption to test at run time.

use super::carried::{self, Carried};
use super::separation::Pair;
use super::{Access, Analysis, Assumption};
use crate::hint::Hint;
use crate::prepare::Origin;
use crate::reduction::ArrayReduction;
use crate::region::Storage;
use gangway_directives::unit::{ComputeKind, Order};
use gangway_llvm::Value;
use indexmap::IndexSet;

#[derive(Debug, Clone, Default)]
pub struct Parallel {
    pub carried: Vec<Carried>,
    /// Each array reduction's hint, which stands before the loop.
    pub arrays: Vec<(Value, ArrayReduction)>,
    pub assumptions: IndexSet<Assumption>,
}

/// `Err` says why the loop is sequential, in the user's terms.
pub type Verdict = Result<Parallel, String>;

impl Analysis {
    pub fn verdict(&self, index: usize) -> &Verdict {
        self.verdicts[index].get_or_init(|| self.decide(index))
    }

    pub fn accesses_in(&self, index: usize) -> impl Iterator<Item = &Access> {
        let inside = move |access: &&Access| {
            access.within.is_some_and(|inner| self.tree.encloses(index, inner))
        };
        self.accesses.all.iter().filter(inside)
    }

    fn decide(&self, index: usize) -> Verdict {
        let found = &self.tree.loops[index];
        let order = found.hint.as_ref().map_or(Order::Auto, |hint| hint.order);
        match order {
            _ if self.info.kind == ComputeKind::Serial => {
                return Err("the region is 'serial'".into());
            }
            Order::Sequential => return Err("as its directive says".into()),
            _ if found.counted.is_none() => {
                return Err("its iterations cannot be counted before it starts".into());
            }
            _ => {}
        }
        let carried = carried::classify(&self.tree, index)
            .map_err(|name| format!("each iteration needs the '{name}' of the one before"))?;
        let arrays = self.array_reductions(index)?;
        let trusts = order == Order::Independent;
        if let Some(call) =
            self.accesses.opaque.iter().find(|call| !trusts && found.defines(**call))
        {
            let name = call
                .callee()
                .map_or("a function".into(), |callee| format!("'{}'", callee.source_name()));
            return Err(format!("it calls {name}, whose effects are unknown"));
        }

        let is_private = |base: Value| {
            let scope = self.scopes.get(&base).copied().flatten();
            arrays.iter().any(|(hint, _)| *hint == base)
                || scope.is_some_and(|scope| self.tree.encloses(index, scope))
        };
        // A directive's promise does not cover memory that each gang would have had its own of.
        let needs_proof = |access: &Access| {
            let input = self.inputs.of(access.base);
            let is_reduced =
                Hint::of(access.instruction).is_some() && Hint::of(access.base).is_none();
            !trusts
                || is_reduced
                || access.base.is_alloca()
                || input.is_some_and(|it| it.is_first_private || it.about.storage == Storage::Copy)
        };
        let mut seen = IndexSet::new();
        let shared = self
            .accesses_in(index)
            .filter(|access| !is_private(access.base) && needs_proof(access));
        let key = |it: &Access| {
            (
                it.base,
                it.offset.clone(),
                it.bytes.clone(),
                it.writes,
                it.within,
                it.instruction.alias_type(),
                it.instruction.is_atomic(),
            )
        };
        let shared: Vec<_> = shared.filter(|access| seen.insert(key(access))).collect();

        let mut assumptions = IndexSet::new();
        for (position, first) in shared.iter().enumerate() {
            for second in shared[position..].iter().filter(|second| first.writes || second.writes) {
                // Under `parallel`, a loop with no directive is one thread's, which sees their order.
                let are_atomic = first.instruction.is_atomic()
                    && second.instruction.is_atomic()
                    && (found.hint.is_some() || self.info.kind != ComputeKind::Parallel);
                if !are_atomic && (!trusts || first.base == second.base) {
                    assumptions.extend(self.never_conflict(index, first, second)?);
                }
            }
        }
        Ok(Parallel { carried, arrays, assumptions })
    }

    /// The array reductions whose storage the loop uses and which belong to it.
    fn array_reductions(&self, index: usize) -> Result<Vec<(Value, ArrayReduction)>, String> {
        let mut found = Vec::new();
        for instruction in self.tree.loops[index].preheader.instructions() {
            if let Some(Hint::ArrayReduction(array)) = Hint::of(instruction) {
                if !array.merges_atomically() {
                    return Err(format!("copies of '{}' cannot be merged in parallel", array.name));
                }
                found.push((instruction, array));
            }
        }
        Ok(found)
    }

    /// Whether two different bases are known to be different objects.
    pub fn are_distinct(&self, first: Value, second: Value) -> bool {
        let is_own = |base: Value| {
            let input = self.inputs.of(base);
            let is_alone = input.is_some_and(|it| {
                it.about.storage == Storage::Copy || matches!(it.origin, Origin::Result { .. })
            });
            base.is_alloca() || base.is_constant() || Hint::of(base).is_some() || is_alone
        };
        // A pointer that the region computes or loads may lead anywhere, even to its own memory.
        let is_traced = |base: Value| is_own(base) || self.inputs.of(base).is_some();
        let either = |test: &dyn Fn(Value) -> bool| test(first) || test(second);
        let is_restrict = |base| {
            self.inputs
                .of(base)
                .is_some_and(|input| input.about.is_restrict && !input.is_variable())
        };
        let is_variable = |base| self.inputs.of(base).is_some_and(|input| input.is_variable());
        is_traced(first)
            && is_traced(second)
            && (either(&is_own)
                || either(&is_restrict)
                || (is_variable(first) && is_variable(second)))
    }

    /// Whether a loop makes all its accesses through two bases at one offset, so that it has the
    /// same dependences when they are equal.
    pub fn are_used_alike(&self, index: usize, first: Value, second: Value) -> bool {
        let all =
            self.accesses_in(index).filter(|access| access.base == first || access.base == second);
        let shapes: IndexSet<_> = all
            .map(|access| {
                (&access.offset, &access.bytes, access.within, access.instruction.is_atomic())
            })
            .collect();
        shapes.len() == 1 && !shapes[0].3
    }

    /// What must hold for accesses through different bases never to meet during a loop.
    pub fn kept_apart(
        &self,
        index: usize,
        first: &Access,
        second: &Access,
    ) -> Result<Option<Assumption>, String> {
        if !first.may_share_type(second) || self.are_distinct(first.base, second.base) {
            return Ok(None);
        }
        let moves = |base| self.tree.loops[index].defines(base);
        if moves(first.base) || moves(second.base) {
            return Err(format!(
                "{} and {} may overlap",
                self.name_of(first.base),
                self.name_of(second.base)
            ));
        }
        let mut pair = [first.base, second.base];
        pair.sort_by_key(|base| self.accesses.all.iter().position(|access| access.base == *base));
        Ok(Some(Assumption::Apart(pair[0], pair[1])))
    }

    /// What must hold for two accesses in different iterations never to meet.
    pub fn never_conflict(
        &self,
        index: usize,
        first: &Access,
        second: &Access,
    ) -> Result<Vec<Assumption>, String> {
        self.never_conflict_in(index, index, first, second)
    }

    /// As [`Self::never_conflict`], at any two times during `root`, which may lie around the loop.
    pub fn never_conflict_in(
        &self,
        root: usize,
        index: usize,
        first: &Access,
        second: &Access,
    ) -> Result<Vec<Assumption>, String> {
        if first.base != second.base {
            return Ok(self.kept_apart(root, first, second)?.into_iter().collect());
        }
        let name = self.name_of(first.base);
        if self.tree.loops[root].defines(first.base) {
            return Err(format!("iterations may write the same element through {name}"));
        }
        let proofs = Pair { analysis: self, root, index, accesses: [first, second] }.proofs();
        Assumption::any_of(proofs).ok_or_else(|| match first.writes && second.writes {
            true => format!("iterations may write the same element of {name}"),
            false => format!("an iteration may read an element of {name} that another writes"),
        })
    }
}

//! Bands: perfect, rectangular nests of parallel loops, whose iterations can run in any order.

use gangway_llvm::{Block, Dominators, Value};
use gangway_middle::analysis::{
    self, Access, Analysis, Assumption, Flow, Meaning, Node, Parallel, Polynomial, Proof,
};
use gangway_middle::hint::{self, Hint};
use indexmap::IndexSet;
use std::collections::HashSet;

#[derive(Debug, Clone)]
pub struct Band {
    /// As the source nests them.
    pub loops: Vec<usize>,
    /// Positions in `loops`, the one whose neighbouring iterations lie closest in memory first.
    pub order: Vec<usize>,
    /// That of the outermost loop, with the assumptions of all.
    pub parallel: Parallel,
}

impl Band {
    pub fn innermost(&self) -> usize {
        self.loops[self.loops.len() - 1]
    }

    /// Whether its iterations have loops of their own.
    pub fn has_loops(&self, analysis: &Analysis) -> bool {
        analysis.tree.loops[self.innermost()].children().next().is_some()
    }

    pub fn reduces(&self) -> bool {
        self.parallel.carried.iter().any(|carried| carried.flow != Flow::Private)
    }

    /// The blocks that every iteration runs.
    pub fn always_run(&self, analysis: &Analysis) -> HashSet<Block> {
        let dominators = Dominators::new(analysis.function);
        let latch = analysis.tree.counted(self.innermost()).latch;
        let blocks = analysis.tree.loops[self.loops[0]].blocks.iter().copied();
        blocks.filter(|block| dominators.dominates(*block, latch)).collect()
    }

    /// Whether a value follows from the indices by arithmetic alone.
    pub fn follows_from_indices(&self, analysis: &Analysis, value: Value) -> bool {
        let root = &analysis.tree.loops[self.loops[0]];
        let mut inductions =
            self.loops.iter().flat_map(|index| &analysis.tree.counted(*index).inductions);
        match inductions.find(|induction| induction.phi == value) {
            Some(induction) => !root.defines(induction.start) && !root.defines(induction.step),
            None if !root.defines(value) => true,
            None => {
                !value.is_phi()
                    && !value.may_read()
                    && !value.is_call()
                    && value
                        .operands()
                        .into_iter()
                        .all(|it| self.follows_from_indices(analysis, it))
            }
        }
    }

    /// Whether an inner loop's length comes from memory. Its rows are then those of a sparse matrix
    /// or a graph, and mostly short.
    pub fn has_sparse_rows(&self, analysis: &Analysis, inner: usize) -> bool {
        let last = analysis.last_iterations[inner].as_ref();
        let is_data = |value| !self.follows_from_indices(analysis, value);
        last.is_some_and(|last| analysis.symbols.values_in(last).any(is_data))
    }

    /// Whether a kernel can compute an access's address from an iteration's numbers alone.
    pub fn can_compute(&self, analysis: &Analysis, access: &Access) -> bool {
        let is_known = |symbol| match analysis.symbols.meaning(symbol) {
            Meaning::Counter(index) => self.loops.contains(&index),
            Meaning::Value { value, .. } => !analysis.tree.loops[self.loops[0]].defines(value),
        };
        access.is_exact
            && !analysis.tree.loops[self.loops[0]].defines(access.base)
            && !access.base.is_alloca()
            && access.offset.symbols().all(is_known)
    }
}

/// Finds the bands of one kernel.
#[derive(Clone, Copy)]
pub struct Finder<'a> {
    pub analysis: &'a Analysis,
    /// The kernel's outermost loop. The host tests assumptions before it starts.
    pub root: usize,
    pub may_assume: bool,
}

impl Finder<'_> {
    /// What makes a loop's proof hold each time that the kernel reaches it.
    fn throughout(&self, index: usize, proof: &Proof) -> Option<Proof> {
        let (analysis, scope, mut sizes) = (self.analysis, Some(self.root), Vec::new());
        for size in proof {
            let loops = analysis.loops_up_to(Some(index), scope);
            let least = analysis.extreme(size, &loops, false, &mut sizes)?;
            sizes.push(least);
        }
        let may_hold = |size: &Polynomial| {
            !analysis.is_irregular(size, scope) && size.as_constant().is_none_or(|it| it >= 0)
        };
        let is_unknown = |size: &Polynomial| size.as_constant().is_none();
        sizes.iter().all(may_hold).then(|| sizes.into_iter().filter(is_unknown).collect())
    }

    /// Restates assumptions in what the host knows, or gives `None`.
    fn testable(
        &self,
        index: usize,
        assumptions: impl IntoIterator<Item = Assumption>,
    ) -> Option<IndexSet<Assumption>> {
        let root = &self.analysis.tree.loops[self.root];
        let mut testable = IndexSet::new();
        for assumption in assumptions {
            match assumption {
                _ if !self.may_assume => return None,
                Assumption::Apart(first, second) if root.defines(first) || root.defines(second) => {
                    return None;
                }
                Assumption::Apart(..) => _ = testable.insert(assumption),
                Assumption::Sizes(proofs) => {
                    let known = proofs.iter().filter_map(|proof| self.throughout(index, proof));
                    testable.extend(Assumption::any_of(known)?);
                }
            }
        }
        Some(testable)
    }

    /// The largest band that starts at a loop.
    pub fn band(&self, index: usize) -> Option<Band> {
        let mut parallel = self.analysis.verdict(index).clone().ok()?;
        parallel.assumptions = self.testable(index, parallel.assumptions)?;
        let mut loops = vec![index];
        while let Some((inner, assumptions)) = self.joins(&loops) {
            loops.push(inner);
            parallel.assumptions.extend(assumptions);
        }
        let mut order: Vec<_> = (0..loops.len()).rev().collect();
        let costs: Vec<_> = loops
            .iter()
            .map(|along| {
                stride_cost(self.analysis, *along, |access| {
                    self.analysis.tree.encloses(index, access)
                })
            })
            .collect();
        let is_tiny = |position: usize| {
            self.analysis.tree.counted(loops[position]).trip.as_int().is_some_and(|trip| trip < 2)
        };
        let best = order
            .iter()
            .copied()
            .filter(|at| !is_tiny(*at))
            .min_by(|a, b| costs[*a].total_cmp(&costs[*b]));
        order.sort_by_key(|position| Some(*position) != best);
        Some(Band { loops, order, parallel })
    }

    /// The loop that extends a band inward, with what that assumes.
    fn joins(&self, band: &[usize]) -> Option<(usize, IndexSet<Assumption>)> {
        let (analysis, tree) = (self.analysis, &self.analysis.tree);
        let index = *band.last()?;
        let outer = &tree.loops[index];
        let [inner] = outer.children().collect::<Vec<_>>()[..] else { return None };
        let (own, around) =
            (analysis.verdict(inner).as_ref().ok()?, analysis.verdict(index).as_ref().ok()?);
        let is_gangs = outer.hint.as_ref().is_some_and(|hint| hint.over_gangs);
        if is_gangs
            || tree.loops[band[0]].defines(tree.counted(inner).trip)
            || !own.arrays.is_empty()
        {
            return None;
        }
        let mut assumptions: Vec<_> = own.assumptions.iter().cloned().collect();
        for node in &outer.nodes {
            let Node::Block(block) = *node else { continue };
            let acts = |at: Value| {
                (at.may_write() && !analysis::has_no_effect(at))
                    || hint::is_scope_start(at)
                    || at.is_alloca()
            };
            if (block != outer.header && block.successors().len() != 1)
                || block.instructions().into_iter().any(acts)
            {
                return None;
            }
        }
        // A load between the loops is repeated in each inner iteration, so none may change it.
        for load in analysis.accesses_in(index).filter(|access| access.within == Some(index)) {
            for store in analysis.accesses_in(inner).filter(|access| access.writes) {
                let apart = (load.base != store.base)
                    .then(|| analysis.kept_apart(index, load, store).ok())??;
                assumptions.extend(apart);
            }
            if analysis.accesses.opaque.iter().any(|call| outer.defines(*call)) {
                return None;
            }
        }
        // What the loops accumulate passes straight through both.
        let mut passed = Vec::new();
        for carried in own.carried.iter().filter(|carried| carried.flow != Flow::Private) {
            for phi in &carried.phis {
                let source = analysis::passed_from_parent(tree, inner, *phi)?;
                let theirs = around.carried.iter().find(|other| other.phis.contains(&source))?;
                let agrees = match (carried.flow, theirs.flow) {
                    (Flow::Reduction { combiner, .. }, Flow::Reduction { combiner: other, .. }) => {
                        combiner == other
                    }
                    (_, Flow::Private) => true,
                    (own, other) => own == other,
                };
                passed.extend(agrees.then_some(source).map(Some)?);
            }
        }
        let is_passed = |carried: &analysis::Carried| {
            carried.flow == Flow::Private || carried.phis.iter().all(|phi| passed.contains(phi))
        };
        around.carried.iter().all(is_passed).then_some((inner, self.testable(inner, assumptions)?))
    }
}

/// The instructions of a loop whose values follow from `seeds`.
pub fn following(
    analysis: &Analysis,
    index: usize,
    seeds: impl IntoIterator<Item = Value>,
) -> HashSet<Value> {
    let inside = |user: &Value| analysis.tree.loops[index].defines(*user);
    analysis::closure(seeds, |value| value.users().into_iter().filter(inside)).into_iter().collect()
}

pub fn following_index(analysis: &Analysis, index: usize) -> HashSet<Value> {
    following(
        analysis,
        index,
        analysis.tree.counted(index).inductions.iter().map(|induction| induction.phi),
    )
}

/// What an access costs if all threads make the same one; one with neighbours side by side costs 1.
const SHARED_COST: f64 = 0.25;
const SCATTERED_COST: f64 = 8.0;
/// Caches and tiles can gather scattered loads, but not scattered stores.
const STORE_WEIGHT: f64 = 2.5;

/// How much more often a loop's body is guessed to run than the code around it.
pub fn weight(analysis: &Analysis, within: Option<usize>) -> f64 {
    let trips = |index: usize| {
        analysis.tree.loops[index].counted.as_ref().and_then(|counted| counted.trip.as_int())
    };
    analysis
        .tree
        .outward(within)
        .map(|index| trips(index).unwrap_or(32).clamp(1, 32) as f64)
        .product()
}

/// The memory traffic of the accesses in the loops that `counts`, if neighbouring threads take
/// neighbouring iterations of `along`.
pub fn stride_cost(analysis: &Analysis, along: usize, counts: impl Fn(usize) -> bool) -> f64 {
    let moving = following_index(analysis, along);
    let cost = |access: &analysis::Access| {
        let moves = |symbol| matches!(analysis.symbols.meaning(symbol), Meaning::Value { value, .. } if moving.contains(&value));
        let stride = access.offset.split(along as u32).and_then(|(slope, _)| slope.as_constant());
        let bytes = access.bytes.as_ref().and_then(|bytes| bytes.as_constant()).unwrap_or(8).max(1);
        match stride {
            _ if moving.contains(&access.base) || access.offset.symbols().any(moves) => {
                SCATTERED_COST
            }
            Some(0) => SHARED_COST,
            Some(stride) => {
                (stride.unsigned_abs() as f64 / bytes as f64).clamp(1.0, SCATTERED_COST - 1.0)
            }
            None => SCATTERED_COST,
        }
    };
    let is_shared =
        |access: &&analysis::Access| !access.base.is_alloca() && Hint::of(access.base).is_none();
    let counted = analysis.accesses.all.iter().filter(|access| access.within.is_some_and(&counts));
    counted
        .filter(is_shared)
        .map(|access| {
            cost(access)
                * weight(analysis, access.within)
                * if access.writes { STORE_WEIGHT } else { 1.0 }
        })
        .sum()
}

//! Finds the conditions under which two accesses to one array never meet in different iterations.
//!
//! They are compared by their ranges, if need be modulo the lengths of planes and rows. Which stride
//! is the longer is often unknown, so every believable proof is kept for the test at run time.

use super::assumption::Proof;
use super::polynomial::{Polynomial, Symbol};
use super::ranges::{Range, TYPICAL};
use super::symbols::Meaning;
use super::{Access, Analysis};
use indexmap::IndexSet;

/// A limit on a size is believed if it leaves room for this many.
const SMALL_ROW: f64 = 2.5;
const SMALL_ARRAY: f64 = 32.0;
const MOST_MODULI: usize = 3;

/// Two accesses, at any times during `root` that lie in different iterations of `index`.
pub struct Pair<'a> {
    pub analysis: &'a Analysis,
    pub root: usize,
    pub index: usize,
    pub accesses: [&'a Access; 2],
}

/// Offsets that meet wherever the accesses do, if `proof` holds.
struct View {
    starts: [Polynomial; 2],
    in_one_iteration: [Range; 2],
    in_all: [Range; 2],
    proof: Proof,
}

impl Pair<'_> {
    /// Any one of them keeps the accesses apart.
    pub fn proofs(&self) -> Vec<Proof> {
        let (moduli, offsets) = (self.moduli(), self.accesses.map(|it| it.offset.clone()));
        let reduce = |starts: &[Polynomial; 2], before: &Proof| {
            let one = |modulus: &Polynomial| {
                let reduced = starts.each_ref().map(|start| start.reduced(modulus));
                let view = (reduced != *starts).then(|| self.view(reduced, Some(modulus)))??;
                Some(View { proof: &view.proof | before, ..view })
            };
            moduli.iter().filter_map(one).collect::<Vec<_>>()
        };
        let mut views = reduce(&offsets, &Proof::new());
        let mut found = self.view(offsets, None).map_or_else(Vec::new, |it| self.proofs_in(&it));
        for depth in 1..=MOST_MODULI {
            found.extend(views.iter().flat_map(|view| self.proofs_in(view)));
            let is_likely = |proof: &Proof| proof.iter().all(|size| self.is_likely(size));
            if depth == MOST_MODULI || found.iter().any(is_likely) {
                break;
            }
            views = views.iter().flat_map(|view| reduce(&view.starts, &view.proof)).collect();
        }
        found
    }

    /// The strides of all that changes, such as counters and loaded indices, if they stay the same.
    fn moduli(&self) -> IndexSet<Polynomial> {
        let Self { analysis, root, .. } = *self;
        let moves = |symbol: &Symbol| match analysis.symbols.meaning(*symbol) {
            Meaning::Counter(index) => analysis.tree.encloses(root, index),
            Meaning::Value { value, .. } => analysis.tree.loops[root].defines(value),
        };
        let strides = self.accesses.into_iter().flat_map(|access| {
            access.offset.symbols().filter(moves).filter_map(|it| access.offset.split(it))
        });
        strides
            .map(|(slope, _)| if analysis.is_likely_negative(&slope) { -&slope } else { slope })
            .filter(|it| !it.symbols().any(|symbol| moves(&symbol)))
            .collect()
    }

    /// Offsets that are reduced by a `modulus` must together span no more than it.
    fn view(&self, starts: [Polynomial; 2], modulus: Option<&Polynomial>) -> Option<View> {
        let (analysis, scope) = (self.analysis, Some(self.root));
        let in_one = |side: usize| {
            let (access, start) = (self.accesses[side], &starts[side]);
            let mut inner = analysis.loops_up_to(access.within, scope);
            inner.retain(|inner| *inner != self.index);
            analysis.range_over(start, &(start + access.bytes.as_ref()?), &inner, scope)
        };
        let in_all = |it: &Range| analysis.range_over(&it.low, &it.high, &[self.index], scope);
        let [a, b] = [in_one(0)?, in_one(1)?];
        let [all_a, all_b] = [in_all(&a)?, in_all(&b)?];
        let mut conditions = [&a, &b, &all_a, &all_b].map(|it| it.conditions.clone()).concat();
        let spans = [&all_a.high - &all_b.low, &all_b.high - &all_a.low];
        conditions
            .extend(modulus.into_iter().flat_map(|it| spans.iter().map(move |span| it - span)));
        let proof = self.settled(&conditions, |it| self.may_hold(it, SMALL_ROW))?;
        Some(View { starts, in_one_iteration: [a, b], in_all: [all_a, all_b], proof })
    }

    fn proofs_in(&self, view: &View) -> Vec<Proof> {
        let ([a, b], [all_a, all_b]) = (&view.in_one_iteration, &view.in_all);
        let slope = |it: &Polynomial| it.split(self.index as Symbol).map(|(slope, _)| slope);
        // Everything of one iteration lies below everything of the next, or above it.
        let rising = |from: &Range, to: &Range| {
            Some([slope(&to.low)?, &(&to.low + &slope(&to.low)?) - &from.high])
        };
        let falling = |from: &Range, to: &Range| {
            Some([-&slope(&to.high)?, &from.low - &(&to.high + &slope(&to.high)?)])
        };
        let in_order = |steps: &dyn Fn(&Range, &Range) -> Option<[Polynomial; 2]>| {
            self.settled(&[steps(a, b)?, steps(b, a)?].concat(), |it| self.may_hold(it, SMALL_ROW))
        };
        // If one can lie wholly below the other, they may also change places, as time levels do.
        let gaps = [&all_b.low - &all_a.high, &all_a.low - &all_b.high].map(|gap| [gap]);
        let is_believed = |gap| self.settled(gap, |it| self.may_hold(it, SMALL_ARRAY)).is_some();
        let has_gap = gaps.iter().any(|gap| is_believed(gap));
        let apart = gaps.iter().map(|gap| self.settled(gap, |_| has_gap));
        let all = [in_order(&rising), in_order(&falling)].into_iter().chain(apart);
        all.flatten().map(|own| &own | &view.proof).collect()
    }

    /// What makes conditions hold in every iteration; `None` if that is not to be believed.
    fn settled(
        &self,
        conditions: &[Polynomial],
        believes: impl Fn(&Polynomial) -> bool,
    ) -> Option<Proof> {
        let (analysis, mut sizes) = (self.analysis, Vec::new());
        for condition in conditions {
            let least = analysis.extreme(condition, &[self.index], false, &mut sizes)?;
            match least.as_constant() {
                _ if analysis.is_never_negative(&least) => {}
                None if believes(&least) => sizes.push(least),
                _ => return None,
            }
        }
        Some(sizes.into_iter().collect())
    }

    fn may_hold(&self, size: &Polynomial, small: f64) -> bool {
        if is_limit(size) {
            let (up, down) = self.analysis.weigh(size, small);
            return up >= down;
        }
        self.is_likely(size) || self.has_free_size(size)
    }

    fn is_likely(&self, size: &Polynomial) -> bool {
        let (up, down) = self.analysis.weigh(size, TYPICAL);
        is_limit(size) || 1.5 * up >= down
    }

    /// Whether some value that bounds no loop, such as a plane's stride, can be large enough.
    fn has_free_size(&self, size: &Polynomial) -> bool {
        let analysis = self.analysis;
        let loops = self.accesses.map(|it| analysis.loops_up_to(it.within, Some(self.root)));
        let lasts = loops.iter().flatten().flat_map(|at| &analysis.last_iterations[*at]);
        let bounds: IndexSet<_> = lasts.flat_map(Polynomial::symbols).collect();
        let is_free = |symbol: &Symbol| {
            !bounds.contains(symbol)
                && !matches!(analysis.symbols.meaning(*symbol), Meaning::Counter(_))
        };
        size.symbols().filter(is_free).any(|free| {
            let (up, down) = analysis.weigh(&size.terms_with(|it| it == free), TYPICAL);
            up > down
        })
    }
}

/// Whether it is a constant less some multiples of sizes.
fn is_limit(size: &Polynomial) -> bool {
    size.terms().all(|(symbols, times)| symbols.len() == usize::from(times < 0))
}

//! The rules between a directive and those around it. `outer` is always the directives of the
//! `target` region that holds it, the outermost first.

use super::{Context, Directive, Leaf, Reducer};
use crate::diagnostic::Diagnostic;
use crate::directive::Variable;

impl Context {
    pub fn within(outer: &[Directive]) -> Self {
        let has = |leaf| outer.iter().any(|it| it.has(leaf));
        Self {
            in_target: has(Leaf::Target),
            in_teams: has(Leaf::Teams),
            in_parallel: has(Leaf::Parallel),
        }
    }
}

impl Directive {
    /// The error, if it cannot stand where it does.
    pub fn misplaced(&self, outer: &[Directive]) -> Option<Diagnostic> {
        let nearest = outer.last()?;
        let last = nearest.leaves[nearest.leaves.len() - 1];
        let (how, other, hint) = match self.leaves[0] {
            first if first.uses_device() => {
                ("", &outer[0], "only the host can run it: move it outside")
            }
            Leaf::Teams if last != Leaf::Target => {
                ("directly ", nearest, "put it straight after 'target'")
            }
            Leaf::Distribute if last != Leaf::Teams => {
                ("directly ", nearest, "it shares a loop among teams: put it inside 'teams'")
            }
            Leaf::For if matches!(last, Leaf::For | Leaf::Simd | Leaf::Critical) => {
                ("directly ", nearest, "write 'simd' or 'loop', or use 'collapse'")
            }
            _ => return None,
        };
        let (name, line) = (self.name, other.location.line);
        let message =
            format!("'{name}' cannot stand {how}inside the '{}' on line {line}", other.name);
        Some(Diagnostic::error(&self.location, message).with_hint(hint))
    }

    /// Whether it is a `parallel` block whose threads can be the iterations of a loop. Its statement
    /// asks for the thread's number, and `inner` are the first leaves of the directives in that.
    pub fn has_separate_threads(
        &self,
        outer: &[Directive],
        mut inner: impl Iterator<Item = Leaf>,
    ) -> bool {
        self.leaves.last() == Some(&Leaf::Parallel)
            && (self.has(Leaf::Target) || Context::within(outer).in_target)
            && !Context::within(outer).in_parallel
            && !self.clauses.may_be_serial
            && inner.all(|leaf| leaf == Leaf::Atomic)
    }

    /// Whether it is a `parallel for` in which each thread can take one block of the iterations.
    /// It is its region's whole statement, and `inner` are as above.
    pub fn has_blocks_for_threads(&self, mut inner: impl Iterator<Item = Leaf>) -> bool {
        let clauses = &self.clauses;
        self.has(Leaf::Parallel)
            && self.has(Leaf::For)
            && !(clauses.may_be_serial || clauses.has_thread_chunks || clauses.has_team_chunks)
            && !clauses.is_ordered
            && clauses.ordered_variables.is_empty()
            && clauses.reductions.iter().all(|it| matches!(it.0, Reducer::BuiltIn(_)))
            && inner.all(|leaf| matches!(leaf, Leaf::Atomic | Leaf::Simd))
    }

    /// The reductions of the blocks around a loop directive that its loop takes part in.
    pub fn inherited_reductions(
        &self,
        outer: &[Directive],
        loop_uses: impl Fn(&Variable) -> bool,
    ) -> Vec<(Reducer, Variable)> {
        let blocks = outer.iter().rev().take_while(|it| !it.takes_loop());
        let is_own =
            |variable: &Variable| self.clauses.private.iter().any(|it| it.text == variable.text);
        (blocks.flat_map(|it| &it.clauses.reductions))
            .filter(|(_, variable)| loop_uses(variable) && !is_own(variable))
            .cloned()
            .collect()
    }

    /// Makes `firstprivate` the variables of the thread that a task uses with no clause. `declared`
    /// are those that no directive gave to the thread.
    pub fn add_task_copies<'a>(
        &mut self,
        outer: &'a [Directive],
        mut declared: Vec<&'a str>,
        task_uses: impl Fn(&str) -> bool,
    ) {
        for around in outer.iter().rev() {
            let copies = around.clauses.private.iter().chain(&around.clauses.first_private);
            declared.extend(copies.map(|variable| variable.text.as_str()));
            if around.has(Leaf::Parallel) {
                break;
            }
        }
        for name in declared.into_iter().filter(|name| task_uses(name)) {
            if !self.clauses.has_default && !self.clauses.names(name) {
                self.clauses.first_private.push(Variable::whole(name, &self.location));
            }
        }
    }
}

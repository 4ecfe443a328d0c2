//! Puts markers around a construct's statement, and lowers the constructs inside a `target` region.

use super::{Ending, Extent};
use crate::fortran::construct::Rewriter;
use crate::fortran::lines::Kind as LineKind;
use crate::fortran::markers;
use crate::fortran::structure::Do;
use crate::fortran::symbols::ScopeId;
use gangway_directives::directive::Plan;
use gangway_directives::openacc::FORTRAN_OPERATORS;
use gangway_directives::openmp::lower::{self, Surroundings};
use gangway_directives::openmp::{self, ABOUT_THREAD, Directive, Leaf, USUAL_THREADS};
use gangway_directives::unit::{Kind, Order, Role};

/// The name under which the host leaves the most threads that a team may have.
pub const THREAD_LIMIT: &str = "gangway_thread_limit";

/// The statements before and after those of a directive's constructs.
#[derive(Default)]
pub struct Frame {
    pub opening: Vec<String>,
    pub closing: Vec<String>,
    /// What comes first in the outermost construct.
    pub first_inside: Option<String>,
}

impl Frame {
    /// Adds a pair inside the earlier ones.
    pub fn nest(&mut self, opening: String, closing: &str) {
        self.opening.push(opening);
        self.closing.insert(0, closing.to_owned());
    }
}

/// A loop construct as OpenACC's directive, for the code that rewrites `do concurrent`.
fn as_openacc(plan: &Plan) -> String {
    let clause = |operand: &gangway_directives::unit::Operand| match operand.role {
        Role::Private => Some(format!(" private({})", operand.text)),
        Role::Reduction(operator) => {
            let (symbol, _) = FORTRAN_OPERATORS.iter().find(|it| it.1 == operator)?;
            Some(format!(" reduction({symbol}:{})", operand.text))
        }
        _ => None,
    };
    let is_independent =
        matches!(&plan.construct.kind, Kind::Loop(it) if it.order == Order::Independent);
    let clauses: String = plan.construct.operands.iter().filter_map(clause).collect();
    format!("loop{clauses}{}", if is_independent { "" } else { " auto" })
}

impl Rewriter<'_> {
    pub(super) fn inner_construct(&mut self, at: usize, scope: ScopeId, mut directive: Directive) {
        // With no statement it is an `ordered`, whose loop runs in order.
        let Some(extent) = self.extent(at, &directive) else { return };
        let mut frame = Frame::default();
        if matches!(directive.leaves[0], Leaf::Critical | Leaf::Ordered) {
            frame.opening.push("call gangway_mark_exclusive()".to_owned());
        }
        if let Some(filter) = &directive.clauses.filter {
            frame.nest(format!("if (({}) == 0) then", filter.text), "end if");
        }
        let errors = self.choose_reducers(scope, &mut directive);
        self.diagnostics.extend(errors);
        self.apply_default_sharing(at, scope, extent.last, &mut directive);
        if directive.has(Leaf::Task) {
            let start = self.open.iter().find(|open| open.name.starts_with("target"));
            let around = start.map_or(at, |open| *open.lines.start())..at;
            let indices = self.indices_on(around.filter(|it| self.places[*it].end > Some(at)));
            directive.add_task_copies(&self.on_device.directives, indices, |name| {
                self.mentions(at + 1, extent.last, name)
            });
        }
        let plans = self.inner_plan(at, extent, &directive, false).into_iter().collect();
        self.enclose_openmp(at, scope, extent, directive, plans, frame);
    }

    /// The first leaf of each directive between two lines.
    pub(super) fn inner_leaves(&self, at: usize, last: usize) -> impl Iterator<Item = Leaf> {
        let inner = self.lines[at + 1..last]
            .iter()
            .filter(|it| it.kind == LineKind::OpenMp && !it.text.starts_with("end"));
        inner.map(|line| openmp::leaves_of(&line.text).first().copied().unwrap_or(Leaf::Nothing))
    }

    fn is_over_threads(&self, at: usize, last: usize, directive: &Directive) -> bool {
        directive.has_separate_threads(&self.on_device.directives, self.inner_leaves(at, last))
            && self.mentions(at + 1, last, ABOUT_THREAD)
    }

    /// The construct for the leaves of a directive that the device runs, if they need one.
    pub(super) fn inner_plan(
        &self,
        at: usize,
        extent: Extent,
        directive: &Directive,
        counts_teams: bool,
    ) -> Option<Plan> {
        if self.is_over_threads(at, extent.last, directive) {
            return Some(lower::over_threads(directive));
        }
        let Ending::Loop(first) = extent.ending else { return lower::block(directive) };
        let outer = &self.on_device.directives;
        let reductions =
            directive.inherited_reductions(outer, |it| self.mentions(at, extent.last, it.root()));
        // The index of a `simd` loop keeps its last value, which shows only if it is mapped.
        let is_mapped = |index: &&str| {
            let maps = outer.iter().chain([directive]).flat_map(|it| &it.clauses.maps);
            directive.has(Leaf::Simd)
                && maps.into_iter().any(|map| map.movement.to_host && map.variable.text == *index)
        };
        let is_kept =
            |index: &&str| directive.clauses.ordered_variables.iter().any(|it| it.text == *index);
        let around = Surroundings {
            nearest: outer.last().and_then(|it| it.leaves.last().copied()),
            reductions: &reductions,
            keeps_index: self.indices_on(first..first + 1).iter().any(is_mapped)
                || self.indices_on(first..extent.last + 1).iter().any(is_kept),
            counts_teams,
        };
        Some(lower::looping(directive, around).0)
    }

    /// Makes the statement after `at` the body of `plans`, the outermost first.
    pub(super) fn enclose_openmp(
        &mut self,
        at: usize,
        scope: ScopeId,
        Extent { last, ending }: Extent,
        directive: Directive,
        mut plans: Vec<Plan>,
        mut frame: Frame,
    ) {
        let (name, location) = (directive.name, directive.location.clone());
        self.check_jumps(scope, name, at..=last);
        let is_over_threads = self.is_over_threads(at, last, &directive);
        self.diagnostics.extend(lower::remark(&directive).filter(|_| !is_over_threads));
        let concurrent = match ending {
            Ending::Loop(first)
                if Do::read(&self.lines[first].squeezed).is_some_and(|it| it.is_concurrent()) =>
            {
                plans.pop().map(|plan| (first, as_openacc(&plan)))
            }
            _ => None,
        };
        for plan in plans {
            if is_over_threads && matches!(plan.construct.kind, Kind::Loop(_)) {
                let wanted = directive
                    .clauses
                    .num_threads
                    .as_ref()
                    .map_or(USUAL_THREADS.to_string(), |it| it.text.clone());
                frame.nest("block".to_owned(), "end block");
                frame.opening.push("integer(4) :: gangway_thread, gangway_threads".to_owned());
                frame.opening.push(format!("gangway_threads = gangway_mark_thread_count(gangway_int({wanted}, 4), {THREAD_LIMIT})"));
            }
            let (site, statements) = self.add_unchecked(scope, name, plan, Some(at..=last));
            frame.opening.extend(statements.into_iter().chain([markers::begin(site)]));
            frame.opening.extend(frame.first_inside.take());
            frame.closing.splice(0..0, markers::end(site));
        }
        if is_over_threads {
            frame.nest("do gangway_thread = 0, gangway_threads - 1".to_owned(), "end do");
            frame.nest(
                "call gangway_mark_thread(gangway_thread, gangway_threads)".to_owned(),
                "call gangway_mark_thread(0_4, 0_4)",
            );
        }
        self.marked.insert(self.symbols.unit_of(scope));
        self.edits.insert(at, &location, frame.opening);
        match ending {
            Ending::Directive => self.edits.insert(last, &self.lines[last].location, frame.closing),
            Ending::Block => self.edits.follow_line(last, frame.closing),
            Ending::Loop(first) => self.edits.follow_loop(first, frame.closing),
        }
        if let Some((first, text)) = concurrent {
            self.concurrent(at, first, scope, &text);
            self.done.insert(first);
        }
        if !directive.has(Leaf::TargetData) {
            self.on_device.directives.push(directive);
            self.on_device.last_lines.push(last);
        }
    }
}

//! The rules between directives, and between a directive and the code around it.

use super::construct::Rewriter;
use super::lines::Kind as LineKind;
use super::structure::{Class, without_construct_name};
use super::symbols::{ScopeId, ScopeKind};
use super::text;
use super::used::Used;
use crate::nesting::{LEVELS, flags, is_on_device, misplaced};
use gangway_directives::diagnostic::{Diagnostic, Location};
use gangway_directives::directive::Plan;
use gangway_directives::unit::{
    ComputeKind, Construct, DefaultData, Kind, Levels, Loop, Operand, Role,
};
use std::collections::BTreeMap;
use std::ops::RangeInclusive;

fn outermost(levels: Levels) -> usize {
    flags(levels).iter().position(|is_set| *is_set).unwrap_or(3)
}

/// The labels that a statement may jump to.
fn targets(action: &str) -> Vec<u32> {
    let list = match action.strip_prefix("goto") {
        _ if text::assigned(action).is_some() => "",
        Some(rest) => text::group(rest).map_or(rest, |(labels, _)| labels),
        None if action.starts_with(|it: char| it.is_ascii_digit()) => action,
        None => "",
    };
    list.split(',').filter_map(|label| label.parse().ok()).collect()
}

impl Rewriter<'_> {
    pub fn check_is_executable(&mut self, at: usize, scope: ScopeId, name: &str) -> bool {
        let unit = &self.symbols.scopes[self.symbols.unit_of(scope)];
        let is_boundary = |line: &usize| self.places[*line].class == Class::Boundary;
        let is_misplaced = !matches!(unit.kind, ScopeKind::Program | ScopeKind::Procedure)
            || (*unit.lines.start()..at)
                .any(|line| is_boundary(&line) && self.places[line].scope == Some(scope));
        if is_misplaced {
            let hint = "move it among the statements of a program or a procedure";
            self.error(
                &self.lines[at].location,
                format!("'{name}' is executable, and cannot stand here"),
                hint,
            );
        }
        !is_misplaced
    }

    /// Flang tells types apart by the host's addresses of their descriptions.
    pub fn check_statement_in_region(&mut self, at: usize) {
        let line = &self.lines[at];
        if without_construct_name(&line.squeezed).1.starts_with("selecttype(")
            && text::assigned(&line.squeezed).is_none()
        {
            self.error(
                &line.location,
                "'select type' is not supported in a compute region",
                "move it outside the region",
            );
        }
    }

    pub fn check_operand(&mut self, scope: ScopeId, operand: &Operand) {
        let Some((parts, _)) = text::designator(&operand.text) else { return };
        let found = self.symbols.resolve(scope, &parts);
        let (text, Some(root)) = (&operand.text, found.first()) else { return };
        let is_unbounded = parts.len() == 1
            && parts[0].subscripts.is_none()
            && root.symbol.bounds.as_ref().is_some_and(|bounds| bounds.ends_with('*'));
        let needs_size = match operand.role {
            Role::Data(movement) => !movement.must_be_present,
            role => !matches!(role, Role::DevicePointer | Role::UseDevice { .. }),
        };
        let crosses_array = parts.iter().zip(&found).take(parts.len() - 1).any(|(part, found)| {
            found.symbol.rank() > 0
                && part.subscripts.is_none_or(|it| text::find(it, ":").is_some())
        });
        let is_static =
            found.len() == parts.len() && found.last().is_some_and(|it| !it.symbol.is_dynamic());
        let (message, hint) = match () {
            _ if !root.symbol.is_variable() => {
                (format!("'{text}' is not a variable"), "remove it from the clause".to_owned())
            }
            _ if is_unbounded && needs_size => (
                format!("the size of '{text}' is assumed, so it needs bounds"),
                format!("as in '{text}(1:n)'"),
            ),
            _ if crosses_array => (
                format!("'{text}' is a component of several elements"),
                "name the array, or one element's component".to_owned(),
            ),
            _ if is_static
                && parts.len() > 1
                && matches!(
                    operand.role,
                    Role::Private | Role::FirstPrivate | Role::Reduction(_)
                ) =>
            {
                (
                    format!("a private copy of the component '{text}' is not supported"),
                    "use a variable of its own".to_owned(),
                )
            }
            _ if is_static && operand.role == Role::Attach => (
                format!("'{text}' is neither a pointer nor allocatable"),
                "remove it from the clause".to_owned(),
            ),
            _ => return,
        };
        self.error(&operand.location, message, hint);
    }

    /// Only the front end knows which names are variables, so it takes the clause off the construct.
    pub fn check_default_none(
        &mut self,
        scope: ScopeId,
        plan: &mut Plan,
        lines: RangeInclusive<usize>,
        used: &BTreeMap<String, Used>,
    ) {
        let Kind::Compute(compute) = &mut plan.construct.kind else { return };
        let outer =
            self.open.iter().rev().find_map(|open| match self.unit.constructs[open.site].kind {
                Kind::Data { default } => default,
                _ => None,
            });
        if compute.default.or(outer) != Some(DefaultData::None) {
            return;
        }
        // Once every variable has a clause, the two mean the same.
        compute.default = Some(DefaultData::Present);
        for (name, Used { line, .. }) in used.iter().filter(|(name, _)| !name.contains('%')) {
            let is_resident =
                self.symbols.find(scope, name).is_some_and(|it| self.symbols.is_resident(it));
            if !is_resident && !self.is_covered(name, plan, lines.clone()) {
                let message =
                    format!("'{name}' is in no data clause, which 'default(none)' requires");
                self.error(
                    &self.lines[*line].location,
                    message,
                    format!("add a clause such as 'copy({name})' or 'firstprivate({name})'"),
                );
            }
        }
    }

    /// Whether the `exit` or `cycle` at `at` belongs to a construct that starts before `first`.
    fn leaves(&self, at: usize, name: &str, first: usize) -> bool {
        let mut around = std::iter::successors(self.places[at].within, |line| {
            self.places[*line].within.filter(|outer| outer < line)
        });
        let is_target = |line: &usize| match name {
            "" => self.places[*line].class == Class::Do,
            _ => without_construct_name(&self.lines[*line].squeezed).0 == Some(name),
        };
        around.find(is_target).is_some_and(|line| line < first)
    }

    /// Whether a statement may leave a loop other than by its end, or be reached from outside it.
    pub fn may_leave(&self, at: usize, whole: RangeInclusive<usize>) -> bool {
        let action = text::action(&self.lines[at].squeezed);
        let named = ["exit", "cycle"].iter().find_map(|it| action.strip_prefix(it));
        let jumps = action.starts_with("return")
            || !targets(action).is_empty()
            || named.is_some_and(|it| self.leaves(at, it, *whole.start()));
        self.lines[at].label.is_some() || (jumps && text::assigned(action).is_none())
    }

    pub fn check_jumps(&mut self, scope: ScopeId, name: &str, covered: RangeInclusive<usize>) {
        let unit = self.symbols.unit_of(scope);
        let labels: Vec<_> =
            self.lines[covered.clone()].iter().filter_map(|line| line.label).collect();
        let searched = if labels.is_empty() {
            covered.clone()
        } else {
            self.symbols.scopes[unit].lines.clone()
        };
        for at in searched.filter(|at| self.lines[*at].kind == LineKind::Statement) {
            let action = text::action(&self.lines[at].squeezed);
            let is_inside = covered.contains(&at);
            let is_own = self.places[at].scope.is_some_and(|it| self.symbols.unit_of(it) == unit);
            let named = ["exit", "cycle"].iter().find_map(|it| action.strip_prefix(it));
            let escapes = text::assigned(action).is_none()
                && (action.starts_with("return")
                    || named.is_some_and(|it| self.leaves(at, it, *covered.start())));
            if is_own
                && ((is_inside && escapes)
                    || targets(action).iter().any(|it| labels.contains(it) != is_inside))
            {
                let (way, line) = (
                    if is_inside { "leaves" } else { "enters" },
                    self.lines[*covered.start()].location.line,
                );
                let message = format!("this statement {way} the '{name}' on line {line}");
                self.error(
                    &self.lines[at].location,
                    message,
                    "control must enter a construct at its top and leave it at its bottom",
                );
            }
        }
    }

    pub fn check_nesting(&mut self, scope: ScopeId, name: &str, construct: &mut Construct) {
        if let Kind::Loop(schedule) = &mut construct.kind {
            return self.check_levels(scope, &construct.location, schedule);
        }
        self.check_is_on_host(name, construct);
    }

    pub fn check_is_on_host(&mut self, name: &str, construct: &Construct) {
        let mut around = self.open.iter().map(|open| (open.name, &self.unit.constructs[open.site]));
        let outer = around.rfind(|(_, outer)| is_on_device(outer));
        self.diagnostics.extend(outer.map(|outer| misplaced((name, construct), outer)));
    }

    fn check_levels(&mut self, scope: ScopeId, location: &Location, schedule: &mut Loop) {
        let (kind, wanted) =
            (self.compute().map(|compute| compute.kind), outermost(schedule.levels));
        let routine = self.routines.get(&self.symbols.unit_of(scope)).filter(|_| kind.is_none());
        if let Some(allowed) =
            routine.map(|levels| outermost(*levels)).filter(|allowed| wanted < *allowed)
        {
            let message = format!(
                "a '{}' loop cannot stand in a '{}' routine",
                LEVELS[wanted], LEVELS[allowed]
            );
            return self.error(location, message, format!("write 'routine {}'", LEVELS[wanted]));
        }
        let conflict = self.open.iter().rev().find_map(|open| {
            let construct = &self.unit.constructs[open.site];
            let Kind::Loop(outer) = &construct.kind else { return None };
            let taken = flags(outer.levels).iter().rposition(|is_set| *is_set)?;
            let is_other_dimension = taken == 0 && outer.gang_dimension.is_some();
            (wanted <= taken && !is_other_dimension).then_some((taken, construct.location.line))
        });
        let Some((taken, line)) = conflict else { return };
        let message = format!(
            "a '{}' loop cannot stand inside the '{}' loop on line {line}",
            LEVELS[wanted], LEVELS[taken]
        );
        if kind != Some(ComputeKind::Kernels) {
            return self.error(
                location,
                message,
                "from the outside in, the levels are gang, worker, vector",
            );
        }
        let hint = "the levels that the outer loop has taken are ignored here";
        self.diagnostics.push(Diagnostic::warning(location, message).with_hint(hint));
        let Levels { worker, vector, .. } = schedule.levels;
        schedule.levels =
            Levels { gang: false, worker: worker && taken < 1, vector: vector && taken < 2 };
        (schedule.num_gangs, schedule.gang_dimension) = (None, None);
    }
}

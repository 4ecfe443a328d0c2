//! Keeps arrays on the device across an ordinary loop that only uses them in `do concurrent`, which
//! would otherwise copy them in every iteration. It puts a `data` construct around that loop.

use super::construct::Rewriter;
use super::lines::Kind as LineKind;
use super::markers;
use super::structure::{Class, Do, without_construct_name};
use super::symbols::{Found, ScopeId, ScopeKind};
use super::text;
use gangway_directives::directive::Meaning;
use std::collections::BTreeSet;
use std::ops::RangeInclusive;

/// How the statements begin that reach only what they name, beside assignments, loops and calls.
const PLAIN: &str =
    "then else end exit cycle continue selectcase case stop errorstop print* print' write(";
/// Keywords and common intrinsics, which look like calls of functions that nothing declares.
const NO_PROCEDURES: &str = "if elseif while dowhile selectcase case write abs mod modulo max min sqrt exp \
    log sin cos real dble int nint size sum maxval minval any all count dot_product norm2 merge";

/// What the statements of a loop that the host runs may do.
#[derive(Default)]
struct HostPart<'t> {
    names: BTreeSet<&'t str>,
    /// They may call a procedure, which could use the variables of modules.
    calls: bool,
}

impl<'a> Rewriter<'a> {
    /// The outermost `do concurrent` loops among some lines.
    fn concurrent_loops(&self, lines: RangeInclusive<usize>) -> Vec<RangeInclusive<usize>> {
        let mut loops: Vec<RangeInclusive<usize>> = Vec::new();
        for at in lines.filter(|at| self.places[*at].class == Class::Do) {
            let is_concurrent =
                Do::read(&self.lines[at].squeezed).is_some_and(|it| it.is_concurrent());
            if is_concurrent && loops.last().is_none_or(|outer| !outer.contains(&at)) {
                loops.push(at..=self.places[at].end.unwrap_or(at));
            }
        }
        loops
    }

    /// `None` if something there could reach an array without naming it, or leave the loop early.
    fn host_part(
        &self,
        scope: ScopeId,
        whole: RangeInclusive<usize>,
        kernels: &[RangeInclusive<usize>],
    ) -> Option<HostPart<'a>> {
        let mut part = HostPart::default();
        for at in whole.clone() {
            let line = &self.lines[at];
            (line.kind == LineKind::Statement && !self.may_leave(at, whole.clone()))
                .then_some(())?;
            if kernels.iter().any(|kernel| kernel.contains(&at)) {
                continue;
            }
            let statement = without_construct_name(&line.squeezed).1;
            let action = text::action(statement);
            let (control, is_assignment) =
                (Do::read(statement).map(|it| it.control), text::assigned(action).is_some());
            let called = action.strip_prefix("call").filter(|_| !is_assignment);
            // A namelist stands where a format would.
            let options = action.strip_prefix("write").and_then(text::group).unwrap_or_default().0;
            let is_plain = PLAIN.split(' ').any(|it| action.starts_with(it))
                && text::split(options, ",").into_iter().skip(1).all(|it| text::name(it).is_none());
            let is_known = is_plain || is_assignment || control.or(called).is_some();
            (is_known && self.places[at].scope == Some(scope)).then_some(())?;
            part.calls |= called.is_some();
            let guard = &statement[..statement.len() - action.len()];
            let pieces = control.map_or([guard, called.unwrap_or(action)], |control| [control, ""]);
            let callee = called.and_then(text::name).map(|it| it.0);
            for parts in pieces.into_iter().flat_map(text::designators) {
                let (name, has_arguments) = (parts[0].name, parts[0].subscripts.is_some());
                part.names.insert(name);
                match self.symbols.find(scope, name).map(|found| found.symbol) {
                    // A derived type may have operators, a final procedure or its own output.
                    Some(symbol) if symbol.definition.is_some() || symbol.type_name().is_some() => {
                        part.calls = true
                    }
                    Some(symbol) if symbol.has("associate") => return None,
                    Some(symbol) if symbol.rank() > 0 || !has_arguments => {}
                    None if !has_arguments || NO_PROCEDURES.split(' ').any(|it| it == name) => {}
                    _ if callee == Some(name) => {}
                    // It may be a statement function.
                    _ => return None,
                }
            }
        }
        Some(part)
    }

    fn may_write(&self, kernel: RangeInclusive<usize>, name: &str) -> bool {
        self.lines[kernel].iter().map(|line| text::action(&line.squeezed)).any(|action| {
            match text::assigned(action) {
                Some(target) => target[0].name == name,
                None => {
                    Do::read(action).is_none()
                        && text::designators(action).iter().any(|it| it[0].name == name)
                }
            }
        })
    }

    fn may_stay(&self, scope: ScopeId, found: Found, host: &HostPart) -> bool {
        let symbol = found.symbol;
        let has_alias =
            ["pointer", "target", "volatile", "asynchronous", "optional", "equivalence"]
                .iter()
                .any(|it| symbol.has(it));
        let is_own = found.scope == self.symbols.unit_of(scope) && !symbol.has("common");
        let unit = &self.symbols.scopes[self.symbols.unit_of(scope)];
        let has_procedures =
            self.lines[unit.lines.clone()].iter().any(|line| line.squeezed == "contains");
        // A procedure may call this one again, and so reach what it saves.
        let is_hidden =
            is_own && !has_procedures && (!symbol.has("save") || unit.kind == ScopeKind::Program);
        let is_numbers = symbol.type_name().is_none()
            && symbol.bounds.as_ref().is_some_and(|it| !it.ends_with('*'));
        is_numbers && !has_alias && (is_hidden || !host.calls)
    }

    /// Only where no directive could have put a part of an array on the device.
    pub fn keep_arrays_on_device(&mut self, at: usize, scope: ScopeId) {
        let whole = at..=self.places[at].end.unwrap_or(at);
        let kernels = self.concurrent_loops(whole.clone());
        let is_directive = |kind| matches!(kind, LineKind::Directive | LineKind::OpenMp);
        if kernels.is_empty() || self.lines.iter().any(|line| is_directive(line.kind)) {
            return;
        }
        let Some(host) = self.host_part(scope, whole.clone(), &kernels) else { return };
        let used: BTreeSet<_> =
            kernels.iter().flat_map(|it| self.used_by(scope, it.clone()).into_keys()).collect();
        let is_kept = |name: &str| {
            self.open
                .iter()
                .flat_map(|it| &self.unit.constructs[it.site].operands)
                .any(|it| it.text == name)
        };
        let mut clauses = String::new();
        for name in used.iter().filter(|name| !host.names.contains(&name[..]) && !is_kept(name)) {
            let is_local = kernels.iter().any(|it| {
                self.lines[*it.start()].squeezed.split_once(")local").is_some_and(|(_, lists)| {
                    text::designators(lists).iter().any(|parts| parts[0].name == name)
                })
            });
            if let Some(found) = self
                .symbols
                .find(scope, name)
                .filter(|it| !is_local && self.may_stay(scope, *it, &host))
            {
                let clause = if kernels.iter().any(|it| self.may_write(it.clone(), name))
                    && !found.symbol.has("intent(in)")
                {
                    "copy"
                } else {
                    "copyin"
                };
                clauses += &format!(" {clause}({name})");
            }
        }
        let directive =
            (!clauses.is_empty()).then(|| self.parse(at, &format!("data{clauses}"))).flatten();
        if let Some(Meaning::Block(plan)) = directive.map(|it| it.meaning) {
            let (site, mut statements) = self.add(scope, "data", *plan, Some(whole));
            statements.push(markers::begin(site));
            self.edits.insert(at, &self.lines[at].location, statements);
            self.edits.follow_loop(at, markers::end(site));
        }
    }
}

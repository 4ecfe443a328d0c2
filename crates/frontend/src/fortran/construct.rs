//! Walks a file's lines, pairs each directive with its `end` or its loop, and puts markers there.

use super::Options;
use super::edits::Edits;
use super::lines::{Kind as LineKind, Line};
use super::markers;
use super::structure::{Class, Do, Place};
use super::symbols::{ScopeId, ScopeKind, Symbols};
use gangway_directives::diagnostic::{Diagnostic, Location};
use gangway_directives::directive::{Directive, Meaning, Plan};
use gangway_directives::openacc;
use gangway_directives::unit::{Kind, Levels, Unit};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::RangeInclusive;

/// A construct around the current line.
#[derive(Clone)]
pub struct Open {
    pub site: usize,
    pub name: &'static str,
    pub lines: RangeInclusive<usize>,
}

pub struct Rewriter<'a> {
    pub lines: &'a [Line],
    pub places: &'a [Place],
    pub symbols: Symbols,
    pub options: &'a Options,
    pub diagnostics: &'a mut Vec<Diagnostic>,
    pub edits: Edits,
    pub unit: Unit,
    /// The outermost first.
    pub open: Vec<Open>,
    /// The procedures that have a `routine` directive.
    pub routines: HashMap<ScopeId, Levels>,
    /// The program units that call markers.
    pub marked: BTreeSet<ScopeId>,
    /// The lines that an earlier one has dealt with.
    pub done: HashSet<usize>,
}

impl<'a> Rewriter<'a> {
    pub fn new(
        lines: &'a [Line],
        places: &'a [Place],
        symbols: Symbols,
        options: &'a Options,
        diagnostics: &'a mut Vec<Diagnostic>,
    ) -> Self {
        let (edits, unit, open, routines, marked, done) = Default::default();
        Self {
            lines,
            places,
            symbols,
            options,
            diagnostics,
            edits,
            unit,
            open,
            routines,
            marked,
            done,
        }
    }

    pub fn run(mut self) -> (Edits, Unit) {
        for at in 0..self.lines.len() {
            self.open.retain(|open| *open.lines.end() >= at);
            match (self.lines[at].kind, self.places[at].scope) {
                _ if self.done.contains(&at) => {}
                (LineKind::Directive, _) => self.directive(at),
                (LineKind::Statement, Some(scope)) => self.statement(at, scope),
                _ => {}
            }
        }
        self.import_routines();
        // A module's markers are in a procedure that has its own `use`.
        for scope in
            self.marked.iter().filter(|it| self.symbols.scopes[**it].kind != ScopeKind::Module)
        {
            let first = *self.symbols.scopes[*scope].lines.start();
            let after_heading = first + usize::from(self.places[first].class == Class::Heading);
            self.edits.insert_first(after_heading, &self.lines[first].location, markers::USE);
        }
        (self.edits, self.unit)
    }

    pub fn error(
        &mut self,
        location: &Location,
        message: impl Into<String>,
        hint: impl Into<String>,
    ) {
        self.diagnostics.push(Diagnostic::error(location, message).with_hint(hint));
    }

    pub fn parse(&mut self, at: usize, text: &str) -> Option<Directive> {
        openacc::parse_fortran(text, &|_| self.lines[at].location.clone(), self.diagnostics)
    }

    fn statement(&mut self, at: usize, scope: ScopeId) {
        if self.places[at].class == Class::Do {
            return self.concurrent_without_directive(at, scope);
        } else if self.compute().is_some() {
            self.check_statement_in_region(at);
            return self.simplify_array_statement(at, scope);
        }
        self.follow_allocation(at, scope);
    }

    /// What an `end` directive at `at` ends, squeezed.
    pub fn ended(&self, at: usize) -> Option<&'a str> {
        let line = self.lines.get(at).filter(|line| line.kind == LineKind::Directive)?;
        line.squeezed.strip_prefix("end")
    }

    /// The next line that is not Flang's own.
    pub fn next(&self, at: usize) -> usize {
        let rest = self.lines[at + 1..].iter();
        at + 1 + rest.take_while(|line| line.kind == LineKind::Foreign).count()
    }

    fn directive(&mut self, at: usize) {
        let line = &self.lines[at];
        if let Some(what) = self.ended(at) {
            return self.unmatched_end(at, what);
        }
        let known = self.diagnostics.len();
        let Some(Directive { name, location, meaning }) = self.parse(at, &line.text) else {
            return;
        };
        let Some(scope) = self.places[at].scope else {
            let hint = "move it after the declarations of a program, a module or a procedure";
            return self.error(
                &location,
                format!("'{name}' stands outside every program unit"),
                hint,
            );
        };
        match meaning {
            Meaning::Routine(clauses) => self.routine(scope, &location, clauses),
            Meaning::Declare(plan) => self.declare(at, scope, *plan),
            Meaning::Cache(_) => {}
            _ if !self.check_is_executable(at, scope, name) => {}
            Meaning::Block(plan) => self.block_construct(at, scope, name, *plan),
            Meaning::Loop { .. } => {
                // Its loop may add clauses, so it is parsed again.
                self.diagnostics.truncate(known);
                self.loop_directive(at, scope, name)
            }
            Meaning::Atomic { kind, .. } => self.atomic(at, scope, kind),
            Meaning::Executable(plan) => {
                let statements = self.executable(scope, name, *plan);
                self.edits.insert(at, &location, statements);
            }
        }
    }

    fn unmatched_end(&mut self, at: usize, what: &str) {
        let location = &self.lines[at].location;
        let written = self.lines[at].text.get(3..).unwrap_or(what).trim();
        let mut message = format!("this 'end {written}' matches no directive");
        if let Some(open) = self.open.iter().rfind(|open| open.name != "declare") {
            let line = self.unit.constructs[open.site].location.line;
            message += &format!("; the '{}' on line {line} is still open", open.name);
        }
        self.error(location, message, "remove it, or move it to the end of its construct");
    }

    /// Adds a construct, and returns its site with the markers that come before its `begin`.
    /// `covered` are the lines of its statement.
    pub fn add(
        &mut self,
        scope: ScopeId,
        name: &'static str,
        mut plan: Plan,
        covered: Option<RangeInclusive<usize>>,
    ) -> (usize, Vec<String>) {
        let site = self.unit.constructs.len();
        plan.construct.parent = self.open.last().map(|open| open.site);
        self.check_nesting(scope, name, &mut plan.construct);
        let statements = self.markers(scope, site, &mut plan, covered.clone());
        self.unit.constructs.push(plan.construct);
        self.open.extend(covered.map(|lines| Open { site, name, lines }));
        self.marked.insert(self.symbols.unit_of(scope));
        (site, statements)
    }

    pub fn executable(&mut self, scope: ScopeId, name: &'static str, plan: Plan) -> Vec<String> {
        let (site, mut statements) = self.add(scope, name, plan, None);
        statements.push(markers::begin_alone(site));
        statements
    }

    /// The `end` directive of the block construct at `at`; otherwise the line that is in its way.
    fn find_end(&self, at: usize, name: &str) -> Result<usize, usize> {
        let name = name.replace(' ', "");
        let mut depth = 0;
        for later in at + 1..self.lines.len() {
            let line = &self.lines[later];
            if self.places[later].class == Class::Boundary {
                return Err(later);
            } else if self.ended(later) == Some(&name) {
                if depth == 0 {
                    return if self.places[later].within == self.places[at].within {
                        Ok(later)
                    } else {
                        Err(later)
                    };
                }
                depth -= 1;
            } else if line.kind == LineKind::Directive {
                let rest = line.squeezed.strip_prefix(&name);
                depth += usize::from(rest.is_some_and(|rest| !rest.starts_with("loop")));
            }
        }
        Err(self.lines.len() - 1)
    }

    fn block_construct(&mut self, at: usize, scope: ScopeId, name: &'static str, plan: Plan) {
        let location = plan.construct.location.clone();
        let end = match self.find_end(at, name) {
            Ok(end) => end,
            Err(obstacle) => {
                let line = self.lines[obstacle].location.line;
                let message = match self.ended(obstacle) {
                    Some(_) => format!(
                        "this '{name}' and its 'end {name}' on line {line} are in different blocks"
                    ),
                    None => format!("this '{name}' has no 'end {name}' before line {line}"),
                };
                self.done.insert(obstacle);
                return self.error(
                    &location,
                    message,
                    format!("put '!$acc end {name}' after its last statement"),
                );
            }
        };
        self.done.insert(end);
        if let Some(outer) = self.open.last().filter(|outer| *outer.lines.end() < end) {
            let (other, line) = (outer.name, self.lines[*outer.lines.end()].location.line);
            let message =
                format!("this '{name}' is still open at the 'end {other}' on line {line}");
            return self.error(&location, message, "end the inner construct first");
        }
        self.check_jumps(scope, name, at..=end);
        let (site, mut statements) = self.add(scope, name, plan, Some(at..=end));
        statements.push(markers::begin(site));
        self.edits.insert(at, &location, statements);
        self.edits.insert(end, &self.lines[end].location, markers::end(site));
    }

    fn loop_directive(&mut self, at: usize, scope: ScopeId, name: &'static str) {
        let first = self.next(at);
        let found = self.lines.get(first).filter(|_| self.places[first].class == Class::Do);
        let found = found.and_then(|line| Do::read(&line.squeezed));
        let Some(found) = found.filter(|it| it.index().is_some() || it.is_concurrent()) else {
            let hint = "put it just before a loop such as 'do i = 1, n'";
            return self.error(
                &self.lines[at].location,
                format!("'{name}' must be followed by a counted 'do' loop"),
                hint,
            );
        };
        if found.is_concurrent() {
            self.concurrent(at, first, scope, &self.lines[at].text);
        } else {
            self.loop_construct(at, first, scope, &self.lines[at].text);
        }
        self.done.insert(first);
        // NVHPC also takes `end kernels` for `end kernels loop`.
        let after = self.next(self.places[first].end.unwrap_or(first));
        let whole = name.replace(' ', "");
        if self.ended(after).is_some_and(|it| it == whole || whole.strip_suffix("loop") == Some(it))
        {
            self.done.insert(after);
        }
    }

    /// Makes the loop that starts at `first` the statement of a directive whose place is `at`.
    pub fn loop_construct(&mut self, at: usize, first: usize, scope: ScopeId, directive: &str) {
        let Some(Directive { name, location, meaning: Meaning::Loop { compute, plan, .. } }) =
            self.parse(at, directive)
        else {
            return;
        };
        let covered = at..=self.places[first].end.unwrap_or(first);
        self.check_jumps(scope, name, covered.clone());
        for plan in compute.into_iter().chain([plan]) {
            let (site, mut statements) = self.add(scope, name, *plan, Some(covered.clone()));
            statements.push(markers::begin(site));
            self.edits.insert(at, &location, statements);
            self.edits.follow_loop(first, markers::end(site));
        }
    }

    /// The compute construct around the current line.
    pub fn compute(&self) -> Option<&gangway_directives::unit::Compute> {
        self.open.iter().find_map(|open| match &self.unit.constructs[open.site].kind {
            Kind::Compute(compute) => Some(compute),
            _ => None,
        })
    }
}

//! Walks a file's lines, pairs each directive with its `end` or its loop, and puts markers there.

use super::Options;
use super::edits::Edits;
use super::lines::{Kind as LineKind, Line};
use super::markers;
use super::openmp::OnDevice;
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
    pub on_device: OnDevice,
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
        let (edits, unit, open, on_device, routines, marked, done) = Default::default();
        Self {
            lines,
            places,
            symbols,
            options,
            diagnostics,
            edits,
            unit,
            open,
            on_device,
            routines,
            marked,
            done,
        }
    }

    pub fn run(mut self) -> (Edits, Unit) {
        for at in 0..self.lines.len() {
            self.open.retain(|open| *open.lines.end() >= at);
            self.on_device.reach(at);
            match (self.lines[at].kind, self.places[at].scope) {
                _ if self.done.contains(&at) => {}
                (LineKind::Directive, _) => self.directive(at),
                (LineKind::OpenMp, Some(scope)) => self.openmp_directive(at, scope),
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
        at + 1
            + rest
                .take_while(|line| matches!(line.kind, LineKind::Foreign | LineKind::OpenMp))
                .count()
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
            Meaning::Atomic { kind, .. } => {
                let after = self.atomic(at, scope, kind, false) + 1;
                self.done.extend((self.ended(after) == Some("atomic")).then_some(after));
            }
            Meaning::Executable(plan) => {
                let statements = self.executable(scope, name, *plan);
                self.edits.insert(at, &location, statements);
            }
        }
    }

    pub fn unmatched_end(&mut self, at: usize, what: &str) {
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
        self.check_nesting(scope, name, &mut plan.construct);
        self.add_unchecked(scope, name, plan, covered)
    }

    /// As [`Self::add`], without OpenACC's rules for nesting.
    pub fn add_unchecked(
        &mut self,
        scope: ScopeId,
        name: &'static str,
        mut plan: Plan,
        covered: Option<RangeInclusive<usize>>,
    ) -> (usize, Vec<String>) {
        let site = self.unit.constructs.len();
        plan.construct.parent = self.open.last().map(|open| open.site);
        let statements = self.markers(scope, site, &mut plan, covered.clone());
        self.unit.constructs.push(plan.construct);
        self.open.extend(covered.map(|lines| Open { site, name, lines }));
        self.marked.insert(self.symbols.unit_of(scope));
        (site, statements)
    }

    /// Adds a construct, and returns what stands before its statement and after it.
    fn enclose(
        &mut self,
        scope: ScopeId,
        name: &'static str,
        plan: Plan,
        covered: RangeInclusive<usize>,
    ) -> [Vec<String>; 2] {
        let [before, after] = match &plan.construct.kind {
            Kind::Compute(compute) if compute.default.is_none() => {
                self.copy_elements_around(scope, &plan, covered.clone())
            }
            _ => Default::default(),
        };
        let (site, statements) = self.add(scope, name, plan, Some(covered));
        [
            [before, statements, vec![markers::begin(site)]].concat(),
            [markers::end(site), after].concat(),
        ]
    }

    pub fn executable(&mut self, scope: ScopeId, name: &'static str, plan: Plan) -> Vec<String> {
        let (site, mut statements) = self.add(scope, name, plan, None);
        statements.push(markers::begin_alone(site));
        statements
    }

    /// The `end` directive of the block construct at `at`; otherwise the line that is in its way.
    /// `step` is 1 for a line that opens a construct of the same name, and -1 for one that ends it.
    pub fn find_end(&self, at: usize, step: impl Fn(usize) -> i32) -> Result<usize, usize> {
        let mut depth = 0;
        for later in at + 1..self.lines.len() {
            depth += step(later);
            if depth < 0 && self.places[later].within == self.places[at].within {
                return Ok(later);
            } else if depth < 0 || self.places[later].class == Class::Boundary {
                return Err(later);
            }
        }
        Err(self.lines.len() - 1)
    }

    /// Reports what is wrong with the result of [`Self::find_end`].
    pub fn accept_end(
        &mut self,
        at: usize,
        name: &str,
        found: Result<usize, usize>,
    ) -> Option<usize> {
        let location = &self.lines[at].location;
        let (Ok(end) | Err(end)) = found;
        let (line, is_directive) =
            (self.lines[end].location.line, self.lines[end].kind == self.lines[at].kind);
        self.done.extend(is_directive.then_some(end));
        let sentinel = if self.lines[at].kind == LineKind::OpenMp { "omp" } else { "acc" };
        let mut hint = format!("put '!${sentinel} end {name}' after its last statement");
        let message = match self.open.last().filter(|outer| *outer.lines.end() < end) {
            _ if found.is_err() && is_directive => {
                format!("this '{name}' and its 'end {name}' on line {line} are in different blocks")
            }
            _ if found.is_err() => format!("this '{name}' has no 'end {name}' before line {line}"),
            Some(outer) => {
                "end the inner construct first".clone_into(&mut hint);
                let (other, line) = (outer.name, self.lines[*outer.lines.end()].location.line);
                format!("this '{name}' is still open at the 'end {other}' on line {line}")
            }
            None => return Some(end),
        };
        self.error(location, message, hint);
        None
    }

    fn block_construct(&mut self, at: usize, scope: ScopeId, name: &'static str, plan: Plan) {
        let (location, squeezed) = (plan.construct.location.clone(), name.replace(' ', ""));
        let found = self.find_end(at, |later| match &self.lines[later] {
            _ if self.ended(later) == Some(&squeezed) => -1,
            line if line.kind == LineKind::Directive => line
                .squeezed
                .strip_prefix(&squeezed)
                .is_some_and(|rest| !rest.starts_with("loop"))
                .into(),
            _ => 0,
        });
        let Some(end) = self.accept_end(at, name, found) else { return };
        self.check_jumps(scope, name, at..=end);
        let [before, after] = self.enclose(scope, name, plan, at..=end);
        self.edits.insert(at, &location, before);
        self.edits.insert(end, &self.lines[end].location, after);
    }

    /// The loop at `first`, which the directive at `at` needs.
    pub fn loop_after(&mut self, at: usize, first: usize, name: &str) -> Option<Do<'a>> {
        let line = self.lines.get(first).filter(|_| self.places[first].class == Class::Do);
        let found = line.and_then(|line| Do::read(&line.squeezed));
        let found = found.filter(|it| it.index().is_some() || it.is_concurrent());
        if found.is_none() {
            let message = format!("'{name}' must be followed by a counted 'do' loop");
            self.error(
                &self.lines[at].location,
                message,
                "put it just before a loop such as 'do i = 1, n'",
            );
        }
        found
    }

    fn loop_directive(&mut self, at: usize, scope: ScopeId, name: &'static str) {
        let first = self.next(at);
        let Some(found) = self.loop_after(at, first, name) else { return };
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
            let [before, after] = self.enclose(scope, name, *plan, covered.clone());
            self.edits.insert(at, &location, before);
            self.edits.follow_loop(first, after);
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

//! Puts markers around a construct's statement, and lowers the constructs inside a `target` region.

use super::{Walk, Walker};
use crate::c_family::markers::Writer;
use crate::c_family::walk::statement::{Position, Statement};
use crate::c_family::walk::{Frame, Region};
use gangway_directives::directive::{Nest, Plan, Variable};
use gangway_directives::openmp::lower::{self, Surroundings};
use gangway_directives::openmp::{
    ABOUT_THREAD, Directive, EXCLUSIVE, Leaf, Rules, THREAD, THREAD_COUNT, USUAL_THREADS,
};
use gangway_directives::unit::Defaults;
use std::ops::Range;

/// The variable in which the host leaves the most threads that a team may have.
pub const THREAD_LIMIT: &str = "__gangway_thread_limit";

/// One of the constructs that a directive becomes.
pub struct Part {
    pub plan: Plan,
    /// For its first operands, the conditions under which they count.
    pub guards: Vec<Option<String>>,
    /// Statements that come first inside it, and those that follow the directive's constructs.
    pub opening: String,
    pub closing: String,
    nest: Option<Nest>,
    /// Its statement becomes the body of a loop over the threads.
    is_over_threads: bool,
}

impl Part {
    pub fn new(plan: Plan) -> Self {
        let (guards, opening, closing) = Default::default();
        Self { plan, guards, opening, closing, nest: None, is_over_threads: false }
    }

    pub fn begin(&self, writer: &mut Writer, site: usize) {
        writer
            .construct_privates(site, &self.plan)
            .begin_guarded(site, &self.plan, &|index| self.guards.get(index).cloned().flatten());
        writer.write(&self.opening);
    }
}

impl Walker<'_> {
    pub(super) fn inner_construct(
        &mut self,
        at: usize,
        mut directive: Directive,
        position: Position,
    ) -> Walk<Statement> {
        let mut writer = self.writer(self.source.place(at));
        let clauses = &directive.clauses;
        let opening = match directive.leaves[0] {
            Leaf::Flush => {
                self.replace(at, |writer| _ = writer.write("__atomic_thread_fence(5);"));
                return Ok(Statement::ending(at + 1));
            }
            // Its loop runs in order.
            Leaf::Ordered if self.source.directive_text(at).contains(&b'(') => {
                self.remove(at);
                return self.without_statement(at, position);
            }
            Leaf::Critical | Leaf::Ordered => format!("{{ {EXCLUSIVE}(); "),
            _ => match &clauses.filter {
                Some(filter) => format!("{{ if ({} == 0) ", writer.integer(filter)),
                None => "{ ".to_owned(),
            },
        };
        writer.write(&opening);
        self.resolve_reductions(at, &mut directive);
        if directive.has(Leaf::Task) {
            self.add_task_copies(at, &mut directive);
        }
        let parts = self.inner_part(at, &directive, false).into_iter().collect();
        self.enclose_openmp(at, directive, parts, writer)
    }

    /// The first leaf of each directive in the statement after `at`.
    pub(super) fn inner_leaves(&self, at: usize) -> impl Iterator<Item = Leaf> {
        let inner = (at + 1..self.statement_end(at + 1)).filter(|it| self.source.is_openmp(*it));
        inner.map(|it| self.leaves_at(it).first().copied().unwrap_or(Leaf::Nothing))
    }

    /// The construct for the leaves of a directive that the device runs, if they need one.
    pub(super) fn inner_part(
        &self,
        at: usize,
        directive: &Directive,
        counts_teams: bool,
    ) -> Option<Part> {
        let (end, outer) = (self.statement_end(at + 1), &self.function.on_device);
        let leaves = self.inner_leaves(at);
        if self.mentions(at..end, ABOUT_THREAD) && directive.has_separate_threads(outer, leaves) {
            return Some(Part {
                is_over_threads: true,
                ..Part::new(lower::over_threads(directive))
            });
        } else if !directive.takes_loop() {
            return lower::block(directive).map(Part::new);
        }
        let reductions =
            directive.inherited_reductions(outer, |it| self.mentions(at..end, &it.base.text));
        let indices = self.stepped_variables(at..end);
        let is_stepped = |variable: &Variable| indices.contains(&variable.text.as_str());
        // The index of a `simd` loop keeps its last value, if it is declared before the loop.
        let keeps_simd_index = directive.leaves == [Leaf::Simd] && self.source.is(at + 4, b'=');
        let clauses = &directive.clauses;
        if keeps_simd_index && clauses.private.is_empty() && clauses.reductions.is_empty() {
            return None;
        }
        let around = Surroundings {
            nearest: outer.last().and_then(|it| it.leaves.last().copied()),
            reductions: &reductions,
            keeps_index: keeps_simd_index || clauses.ordered_variables.iter().any(is_stepped),
            counts_teams,
        };
        let (plan, nest) = lower::looping(directive, around);
        Some(Part { nest: Some(nest), ..Part::new(plan) })
    }

    /// The variables that the heads of `for` loops among `tokens` set.
    fn stepped_variables(&self, tokens: Range<usize>) -> Vec<&str> {
        let loops = tokens.filter(|&at| self.source.spelling(at) == "for");
        let heads = loops.flat_map(|at| at + 2..self.source.partner(at + 1));
        heads.filter(|at| self.source.is(at + 1, b'=')).map(|at| self.source.spelling(at)).collect()
    }

    /// Leaves `default` or `defaultmap` to the middle end. Loops' indices need no clause, nor
    /// does what a directive inside makes private.
    fn add_defaults(&mut self, at: usize, directive: &Directive, site: usize, rules: Rules) {
        if rules.is_usual() {
            return;
        }
        let body = at + 1..self.statement_end(at + 1);
        let mut named: Vec<_> =
            directive.clauses.variables().map(|it| it.root().to_owned()).collect();
        named.extend(self.stepped_variables(body.clone()).into_iter().map(str::to_owned));
        for inner in body.filter(|&inner| self.source.is_openmp(inner)).collect::<Vec<_>>() {
            let Some(inner) = self.peek_openmp(inner, self.context()).0 else { continue };
            let clauses = inner.clauses;
            named.extend(clauses.private.iter().map(|it| it.root().to_owned()));
        }
        self.unit.defaults.push(Defaults { site, rules, named });
    }

    /// Makes the statement after `at` the body of `parts`. `writer` has opened one brace.
    pub(super) fn enclose_openmp(
        &mut self,
        at: usize,
        directive: Directive,
        parts: Vec<Part>,
        mut writer: Writer,
    ) -> Walk<Statement> {
        let (name, location) = (directive.name, directive.location.clone());
        if !self.has_statement(at, name, &location) {
            return Ok(Statement::ending(at + 1));
        }
        let is_over_threads = parts.iter().any(|part| part.is_over_threads);
        self.diagnostics.extend(lower::remark(&directive).filter(|_| !is_over_threads));
        let (parent, frames) = (self.function.parent, self.function.frames.len());
        let first = self.unit.constructs.len();
        writer.write("{ ");
        for variable in
            directive.clauses.mentioned.iter().chain(&directive.clauses.ordered_variables)
        {
            writer.mention(variable);
        }
        for part in &parts {
            let site = self.add_construct(name, &part.plan);
            let parallel_loops = part.nest.map_or(0, |nest| nest.depth.unwrap_or(1));
            self.function.frames.push(Frame::Region(Region { site, name, parallel_loops }));
            self.function.parent = Some(site);
            writer.write("{ ");
            if part.is_over_threads {
                let given = directive.clauses.num_threads.as_ref().map(|it| writer.integer(it));
                let wanted = given.unwrap_or(USUAL_THREADS.to_string());
                writer.write(&format!(
                    "const int __gangway_threads = {THREAD_COUNT}((int){wanted}, {THREAD_LIMIT}); "
                ));
            }
            part.begin(&mut writer, site);
        }
        if is_over_threads {
            writer.write(&format!(
                "for (int __gangway_thread = 0; __gangway_thread < __gangway_threads; __gangway_thread++) \
                 {{ {THREAD}(__gangway_thread, __gangway_threads); "
            ));
        }
        self.edits.replace(self.source.bytes(at), writer.finish());
        if let Some(last) = parts.len().checked_sub(1) {
            self.add_defaults(at, &directive, first, directive.clauses.default_maps);
            self.add_defaults(at, &directive, first + last, directive.clauses.default_sharing);
        }
        let closing = parts.first().map_or("", |part| &part.closing);
        let ending = super::target::epilogue(&directive) + closing;

        let (depth, shared_until) = (self.function.on_device.len(), self.function.shared_until);
        if [Leaf::Target, Leaf::Teams, Leaf::Parallel].iter().any(|leaf| directive.has(*leaf)) {
            self.function.shared_until = at;
        }
        self.function.on_device.extend(Some(directive).filter(|it| !it.has(Leaf::TargetData)));
        let body = self.statement(at + 1, Position::Governed)?;
        self.function.on_device.truncate(depth);
        self.function.shared_until = shared_until;
        self.append(body.end, |writer| {
            if is_over_threads {
                writer.write(&format!(" {THREAD}(0, 0); }} "));
            }
            for site in (first..first + parts.len()).rev() {
                writer.end(site).write("} ");
            }
            writer.write(&ending).write("} } ");
        });
        self.function.frames.truncate(frames);
        self.function.parent = parent;

        let Some(nest) = parts.last().and_then(|part| part.nest) else {
            return Ok(Statement::ending(body.end));
        };
        if body.loops == 0 || body.crowded {
            let message = format!("'{name}' must be followed by a 'for' loop");
            self.error(&location, message, "move it to just before the loop");
        } else {
            self.check_depth(&location, nest, body);
        }
        Ok(Statement {
            inner_construct: Some(first + parts.len() - 1),
            ..Statement::ending(body.end)
        })
    }
}

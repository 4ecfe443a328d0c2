//! `routine`: finds the function that it names, or that follows it.

use super::Walker;
use crate::c_family::Language;
use crate::c_family::declaration::{self, Declared};
use crate::c_family::lexer::Kind;
use gangway_directives::diagnostic::Location;
use gangway_directives::directive::{Expression, RoutineClauses};
use gangway_directives::unit::{Levels, Routine};
use std::collections::{HashMap, HashSet};

#[derive(Default)]
pub struct Routines {
    /// The levels of each definition that follows a directive, by its `{`.
    bodies: HashMap<usize, Levels>,
    /// The first entry of the unit for each name.
    first: HashMap<String, usize>,
    /// The names that directives gave in parentheses.
    named: Vec<Expression>,
}

impl Walker<'_> {
    pub(super) fn routine(&mut self, at: usize, location: &Location, clauses: RoutineClauses) {
        let RoutineClauses { name, levels, bind, nohost } = clauses;
        self.edits.replace(self.source.bytes(at), "");
        let name = match name {
            Some(name) => {
                self.routines.named.push(name.clone());
                name.text
            }
            None => match declaration::function_at(self.source, self.after_directives(at)) {
                Some(Declared::Named { name, body }) => {
                    self.routines.bodies.extend(body.map(|body| (body, levels)));
                    name
                }
                // Its body is visible wherever it is called, so nothing needs recording.
                Some(Declared::UnnamedLambda) if bind.is_none() => return,
                _ => {
                    let hint = "put it before the function, or name that: 'routine(f) seq'";
                    return self.error(location, "no function follows this 'routine'", hint);
                }
            },
        };
        self.add_routine(Routine { name, location: location.clone(), levels, bind, nohost });
    }

    fn after_directives(&self, at: usize) -> usize {
        const MAX_IN_A_ROW: usize = 64;
        let mut ahead = at + 1..at + MAX_IN_A_ROW;
        ahead.find(|&next| self.source.kind(next) != Kind::Directive).unwrap_or(at)
    }

    pub(super) fn add_routine(&mut self, routine: Routine) {
        let next = self.unit.routines.len();
        let index = *self.routines.first.entry(routine.name.clone()).or_insert(next);
        match self.unit.routines.get(index) {
            Some(first)
                if *first == Routine { location: first.location.clone(), ..routine.clone() } => {}
            // In C++ the two may be overloads.
            Some(first) if self.language == Language::C && first.levels != routine.levels => {
                let Location { file, line, .. } = &first.location;
                let message =
                    format!("'{}' has another level in its 'routine' at {file}:{line}", first.name);
                self.error(&routine.location, message, "make the two agree");
            }
            _ => self.unit.routines.push(routine),
        }
    }

    /// The levels of the function whose body opens at `open`, if it is known to be a routine.
    pub(super) fn routine_levels(&self, open: usize) -> Option<Levels> {
        let by_name = || {
            let name = self.source.partner(open.wrapping_sub(1)).wrapping_sub(1);
            let index = self.routines.first.get(self.source.spelling(name))?;
            (self.language == Language::C).then(|| self.unit.routines[*index].levels)
        };
        self.routines.bodies.get(&open).copied().or_else(by_name)
    }

    /// Only devices call the target of a `bind`, so Clang would leave out one that is static,
    /// inline or a lambda.
    pub(super) fn keep_bound_functions(&mut self) {
        let source = self.source;
        let bound: HashSet<_> = self.unit.routines.iter().filter_map(|r| r.bind.clone()).collect();
        if bound.is_empty() {
            return;
        }
        for name in (0..source.len()).filter(|&at| bound.contains(source.spelling(at))) {
            let end = source.after(name + 1);
            match source.spelling(name.wrapping_sub(1)) {
                "auto" if source.is(name + 1, b'=') && source.is(name + 2, b'[') => {
                    self.keep_lambda(name);
                }
                // A constructor initializes a member of that name.
                ":" | "," => {}
                _ if source.is(name + 1, b'(') && source.is(end, b'{') => {
                    self.append(end, |writer| _ = writer.write("__attribute__((__used__))"));
                }
                _ => {}
            }
        }
    }

    /// Takes the address of its call operator, unless it is generic and so has none.
    fn keep_lambda(&mut self, name: usize) {
        let source = self.source;
        let captures_end = source.after(name + 2);
        let Some(body) = declaration::body_after(source, captures_end) else { return };
        let generic = source.is(captures_end, b'<')
            || (captures_end..source.after(captures_end).min(body))
                .any(|at| source.spelling(at) == "auto");
        let end = source.after(body);
        if !generic && source.is(end, b';') {
            let variable = source.spelling(name);
            let keep = format!(
                "static constexpr auto __gangway_keep_{name} __attribute__((__used__)) = \
                 &decltype({variable})::operator();"
            );
            self.append(name + 1, |writer| _ = writer.write("__attribute__((__unused__))"));
            self.append(end + 1, |writer| _ = writer.write(&keep));
        }
    }

    pub(super) fn check_routine_names(&mut self) {
        let named = std::mem::take(&mut self.routines.named);
        let plain = named.iter().filter(|name| !name.text.starts_with("operator"));
        let mut missing: HashSet<_> = plain.map(|name| name.text.as_str()).collect();
        for at in (0..self.source.len()).filter(|&at| self.source.kind(at) == Kind::Word) {
            if missing.is_empty() {
                return;
            }
            missing.remove(self.source.spelling(at));
        }
        for name in named.iter().filter(|name| missing.contains(name.text.as_str())) {
            let message = format!("'routine' names '{}', which is not declared", name.text);
            self.error(&name.location, message, "declare the function before the directive");
        }
    }
}

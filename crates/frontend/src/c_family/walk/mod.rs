//! One pass over the file that finds each directive's place and statement, checks what the
//! specification says of them, and collects the edits and the [`Unit`].
//!
//! Braces that hold no directive are skipped, so headers cost next to nothing. This file walks
//! declarations; `statement` walks the functions that hold directives.

mod atomic;
mod construct;
mod jumps;
mod nesting;
mod openmp;
mod routine;
mod statement;

use super::declaration::{self, Braces};
use super::edits::Edits;
use super::lexer::Kind;
use super::lines::Place;
use super::markers::Writer;
use super::original::Originals;
use super::source::Source;
use super::{Language, MAX_NESTING};
use gangway_directives::diagnostic::{Diagnostic, Location};
use gangway_directives::directive::{Directive, Meaning};
use gangway_directives::openacc;
use gangway_directives::unit::{self, Levels, Unit};
use std::collections::HashSet;

struct Walker<'a> {
    source: &'a Source<'a>,
    language: Language,
    may_lack_length: &'a dyn Fn(&str) -> bool,
    originals: Originals,
    diagnostics: &'a mut Vec<Diagnostic>,
    edits: Edits,
    unit: Unit,
    routines: routine::Routines,
    openmp: openmp::Declarations,
    function: Function<'a>,
    depth: usize,
    /// Which tokens are directives that the walk has reached.
    reached: HashSet<usize>,
}

/// What is known at one point of a function or lambda.
#[derive(Default)]
struct Function<'a> {
    /// The statements around this point, outermost first.
    frames: Vec<Frame>,
    parent: Option<usize>,
    /// From its `routine` directive.
    levels: Option<Levels>,
    /// Its `static` and `extern` variables.
    statics: HashSet<&'a str>,
    jumps: jumps::Jumps<'a>,
    /// The OpenMP constructs around this point that a device runs, outermost first.
    on_device: Vec<gangway_directives::openmp::Directive>,
    /// The directive of the innermost of those that starts a team, whose threads share the
    /// variables declared before it.
    shared_until: usize,
}

#[derive(Clone, Copy)]
enum Frame {
    Loop,
    Switch,
    Region(Region),
}

#[derive(Clone, Copy)]
struct Region {
    site: usize,
    name: &'static str,
    /// How many of the loops inside it cannot be left early.
    parallel_loops: usize,
}

/// The walk cannot go on; the reason has been reported.
struct Stop;
type Walk<T> = Result<T, Stop>;

/// `source` has no unmatched bracket.
pub fn walk(
    source: &Source,
    language: Language,
    diagnostics: &mut Vec<Diagnostic>,
) -> (Edits, Unit) {
    let without_length: HashSet<_> = (0..source.len())
        .filter(|&at| source.is(at + 1, b'[') && source.is(at + 2, b']'))
        .filter(|&at| !source.is(at + 3, b'=') && !source.is(at + 3, b')'))
        .map(|at| source.spelling(at))
        .collect();
    let mut walker = Walker {
        source,
        language,
        may_lack_length: &|name| without_length.contains(name),
        originals: Originals::default(),
        diagnostics,
        edits: Edits::default(),
        unit: Unit::default(),
        routines: routine::Routines::default(),
        openmp: openmp::Declarations::default(),
        function: Function::default(),
        depth: 0,
        reached: HashSet::new(),
    };
    if walker.declarations(0, source.len(), Braces::Namespace).is_ok() {
        walker.report_unreached();
        walker.finish_openmp();
        walker.check_routine_names();
        walker.keep_bound_functions();
        walker.remove_register_keywords();
    }
    (walker.edits, walker.unit)
}

impl<'a> Walker<'a> {
    fn declarations(&mut self, mut at: usize, end: usize, scope: Braces) -> Walk<()> {
        let mut parentheses_end = 0;
        while at < end {
            match self.source.kind(at) {
                Kind::Directive if at < parentheses_end => {
                    self.directive_outside_code(at, Braces::List)
                }
                Kind::Directive => self.directive_outside_code(at, scope),
                Kind::Mark(b'(') => parentheses_end = parentheses_end.max(self.source.partner(at)),
                Kind::Mark(b'{') => {
                    self.braces(at)?;
                    at = self.source.partner(at);
                }
                _ => {}
            }
            at += 1;
        }
        Ok(())
    }

    /// Braces that are not a block of the function around them.
    fn braces(&mut self, open: usize) -> Walk<()> {
        if !self.source.holds_directive(open) {
            return Ok(());
        }
        self.nested(open, |walker| match declaration::classify(walker.source, open) {
            Braces::Function => walker.function_body(open),
            scope => walker.declarations(open + 1, walker.source.partner(open), scope),
        })
    }

    fn function_body(&mut self, open: usize) -> Walk<()> {
        let function = Function { levels: self.routine_levels(open), ..Function::default() };
        let outer = std::mem::replace(&mut self.function, function);
        self.block(open)?;
        self.check_gotos();
        self.function = outer;
        Ok(())
    }

    /// Bounds the recursion, and with it the cost of looking through the frames.
    fn nested<T>(&mut self, at: usize, walk: impl FnOnce(&mut Self) -> Walk<T>) -> Walk<T> {
        if self.depth == MAX_NESTING {
            let message = format!("code around a directive nests more than {MAX_NESTING} deep");
            self.error_at(at, message, "move the inner part to a function of its own");
            return Err(Stop);
        }
        self.depth += 1;
        let result = walk(self);
        self.depth -= 1;
        result
    }

    /// A directive where no statement can stand.
    fn directive_outside_code(&mut self, at: usize, scope: Braces) {
        if self.source.is_openmp(at) {
            return self.openmp_outside_code(at, scope);
        }
        let Some(Directive { name, location, meaning }) = self.parse(at) else { return };
        let (place, hint) = match (meaning, scope) {
            (Meaning::Routine(clauses), _) => return self.routine(at, &location, clauses),
            (Meaning::Declare(plan), Braces::Namespace) => return self.declare_in_file(at, *plan),
            (Meaning::Executable(plan), Braces::Namespace)
                if plan.construct.kind == unit::Kind::Update =>
            {
                let message = "'update' outside a function runs once, before 'main'";
                self.warn(&location, message, "write 'declare copyin', or move it into a function");
                return self.run_at_start(at, name, &plan);
            }
            (Meaning::Declare(_), Braces::Class) => {
                ("in a class", "put it after the member's definition, or use 'enter data'")
            }
            (_, Braces::Namespace | Braces::Class) => {
                ("outside a function", "only 'declare' and 'routine' can")
            }
            _ => ("inside a statement or declaration", "is a ';' missing before it?"),
        };
        self.error(&location, format!("'{name}' cannot stand {place}"), hint);
    }

    fn parse(&mut self, at: usize) -> Option<Directive> {
        self.reached.insert(at);
        let text = String::from_utf8_lossy(self.source.directive_text(at));
        let alignment = self.originals.align(self.source.place(at), text.as_bytes());
        openacc::parse(&text, &|offset| alignment.locate(offset), self.diagnostics)
    }

    /// No directive may reach Clang, which would ignore it.
    fn report_unreached(&mut self) {
        for &at in &self.source.directives {
            if !self.reached.contains(&at) {
                self.directive_outside_code(at, Braces::List);
            }
        }
    }

    /// C cannot take the address of a `register` variable, and markers need it.
    fn remove_register_keywords(&mut self) {
        const KEYWORD: &[u8] = b"register";
        let source = self.source;
        if self.language != Language::C || self.unit.constructs.is_empty() {
            return;
        }
        for at in (0..source.len()).filter(|&at| &source.text[source.bytes(at)] == KEYWORD) {
            if declaration::is_plain_register(source, at) {
                self.edits.replace(source.bytes(at), [b' '; KEYWORD.len()]);
            }
        }
    }

    fn writer(&self, place: Place<'a>) -> Writer<'a> {
        Writer::new(self.language, place, self.may_lack_length)
    }

    /// Replaces the directive at `at`.
    fn replace(&mut self, at: usize, write: impl FnOnce(&mut Writer)) {
        let mut writer = self.writer(self.source.place(at));
        write(&mut writer);
        self.edits.replace(self.source.bytes(at), writer.finish());
    }

    /// Adds to the statement that ends before the token `end`.
    fn append(&mut self, end: usize, write: impl FnOnce(&mut Writer)) {
        let offset = self.source.bytes(end - 1).end;
        let mut writer = self.writer(self.source.lines.place(offset));
        write(&mut writer);
        self.edits.insert(offset, writer.finish());
    }

    fn locate(&mut self, at: usize) -> Location {
        self.originals.locate_token(self.source.place(at), self.source.spelling(at))
    }

    fn error(&mut self, location: &Location, message: impl Into<String>, hint: impl Into<String>) {
        self.diagnostics.push(Diagnostic::error(location, message).with_hint(hint));
    }

    fn error_at(&mut self, at: usize, message: impl Into<String>, hint: impl Into<String>) {
        let location = self.locate(at);
        self.error(&location, message, hint);
    }

    fn warn(&mut self, location: &Location, message: impl Into<String>, hint: impl Into<String>) {
        self.diagnostics.push(Diagnostic::warning(location, message).with_hint(hint));
    }
}

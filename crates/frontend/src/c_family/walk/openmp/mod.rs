//! OpenMP in a file that uses a device. The directives that concern a device become markers; the
//! host's stay where they are, for Clang.

mod construct;
mod declare;
mod mapper;
mod members;
mod reduction;
mod target;
mod task;

use super::statement::{Position, Statement};
use super::{Walk, Walker};
use crate::c_family::declaration::Braces;
use crate::c_family::lexer::Kind;
use gangway_directives::diagnostic::Diagnostic;
use gangway_directives::openmp::{self, Context, Directive, Leaf, Text};
use std::ops::Range;

/// What the declarative directives so far have said.
#[derive(Default)]
pub struct Declarations {
    /// The `declare target` directives that have not ended.
    open_blocks: Vec<(usize, Directive)>,
    mappers: Vec<mapper::Mapper>,
    reductions: Vec<reduction::Declared>,
    /// Each `declare variant` that holds only on the host, and its base function.
    host_variants: Vec<(String, String)>,
}

impl Walker<'_> {
    fn leaves_at(&self, at: usize) -> Vec<Leaf> {
        if !self.source.is_openmp(at) {
            return Vec::new();
        }
        openmp::leaves_of(&String::from_utf8_lossy(self.source.directive_text(at)))
    }

    fn context(&self) -> Context {
        Context::within(&self.function.on_device)
    }

    fn with_text<T>(&mut self, at: usize, read: impl FnOnce(Text) -> T) -> T {
        let text = String::from_utf8_lossy(self.source.directive_text(at));
        let alignment = self.originals.align(self.source.place(at), text.as_bytes());
        read(Text { text: &text, is_fortran: false, locate: &|offset| alignment.locate(offset) })
    }

    fn parse_openmp(&mut self, at: usize) -> Option<Directive> {
        let (directive, mut diagnostics) = self.peek_openmp(at, self.context());
        self.diagnostics.append(&mut diagnostics);
        directive
    }

    fn peek_openmp(&mut self, at: usize, context: Context) -> (Option<Directive>, Vec<Diagnostic>) {
        let mut diagnostics = Vec::new();
        (self.with_text(at, |text| openmp::parse(text, context, &mut diagnostics)), diagnostics)
    }

    fn remove(&mut self, at: usize) {
        self.edits.replace(self.source.bytes(at), "");
    }

    fn mentions(&self, tokens: Range<usize>, word: &str) -> bool {
        tokens.into_iter().any(|at| self.source.spelling(at) == word)
    }

    /// The token after the statement at `at`, found without walking it.
    fn statement_end(&self, mut at: usize) -> usize {
        let source = self.source;
        // The `if` and `do` statements whose bodies have begun.
        let mut open = Vec::new();
        loop {
            match (source.kind(at), source.spelling(at)) {
                (Kind::Directive, _) => at += 1,
                (_, word @ ("if" | "for" | "while" | "switch")) => {
                    open.extend((word == "if").then_some(word));
                    at = source.after(at + 1 + usize::from(!source.is(at + 1, b'(')));
                }
                (_, word @ "do") => {
                    open.push(word);
                    at += 1;
                }
                _ => {
                    at = self.simple_statement_end(at);
                    loop {
                        match open.pop() {
                            None => return at,
                            Some("do") => at = self.simple_statement_end(at),
                            Some(_) if source.spelling(at) == "else" => break at += 1,
                            Some(_) => {}
                        }
                    }
                }
            }
        }
    }

    fn simple_statement_end(&self, mut at: usize) -> usize {
        let source = self.source;
        if source.is(at, b'{') {
            return source.after(at);
        }
        while !matches!(source.kind(at), Kind::End | Kind::Mark(b';' | b'}')) {
            at = source.after(at);
        }
        at + usize::from(source.is(at, b';'))
    }

    /// Where the braces around a token close.
    fn scope_end(&self, mut at: usize) -> usize {
        while !matches!(self.source.kind(at), Kind::End | Kind::Mark(b'}')) {
            at = self.source.after(at);
        }
        at
    }

    pub(super) fn openmp_directive(&mut self, at: usize, position: Position) -> Walk<Statement> {
        self.reached.insert(at);
        let leaves = self.leaves_at(at);
        let in_target = !self.function.on_device.is_empty();
        let is_ours = match leaves.first() {
            Some(Leaf::Atomic) => false,
            Some(leaf) if self.declaration(at, *leaf, Braces::Function) => false,
            Some(Leaf::Metadirective) => in_target || self.may_choose_target(at),
            // In a function that a device's teams call.
            Some(Leaf::Distribute) => in_target || !self.openmp.open_blocks.is_empty(),
            first => in_target || first.is_some_and(|leaf| leaf.uses_device()),
        };
        let Some(directive) = is_ours.then(|| self.parse_openmp(at)).flatten() else {
            return self.without_statement(at, position);
        };
        self.diagnostics.extend(directive.misplaced(&self.function.on_device));
        match directive.leaves[0] {
            first if first.uses_device() && in_target => self.without_statement(at, position),
            first if first.uses_device() => self.device_construct(at, directive),
            Leaf::Nothing => {
                self.remove(at);
                self.without_statement(at, position)
            }
            _ if in_target || directive.has(Leaf::Distribute) => {
                self.inner_construct(at, directive, position)
            }
            // The host's choice from a `metadirective`.
            _ => {
                let context = self.context();
                let variant = self.with_text(at, |text| openmp::selected_variant(text, context));
                let line = format!("#pragma omp {}", variant.unwrap_or_default());
                self.edits.replace(self.source.bytes(at), line);
                self.without_statement(at, position)
            }
        }
    }

    fn may_choose_target(&self, at: usize) -> bool {
        openmp::asks_for_device(&String::from_utf8_lossy(self.source.directive_text(at)))
    }

    pub(super) fn openmp_outside_code(&mut self, at: usize, scope: Braces) {
        self.reached.insert(at);
        let Some(&first) = self.leaves_at(at).first() else { return self.check_variant_block(at) };
        if !self.declaration(at, first, scope)
            && first.uses_device()
            && let Some(Directive { name, location, .. }) = self.parse_openmp(at)
        {
            let (place, hint) = match scope {
                Braces::List => {
                    ("inside a statement or declaration", "is a ';' missing before it?")
                }
                _ => ("outside a function", "move it into one"),
            };
            self.error(&location, format!("'{name}' cannot stand {place}"), hint);
        }
    }
}

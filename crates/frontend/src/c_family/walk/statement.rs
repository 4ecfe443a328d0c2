//! Finds where each statement ends. Expressions and declarations are only scanned for braces.

use super::{Frame, Walk, Walker};
use crate::c_family::declaration::{self, Braces};
use crate::c_family::lexer::Kind;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Position {
    InBlock,
    /// The one statement that an `if`, a loop or a directive governs.
    Governed,
}

#[derive(Clone, Copy, Default)]
pub struct Statement {
    /// The token after it.
    pub end: usize,
    /// How many `for` loops without directives nest here, each the only one in the one before.
    pub loops: usize,
    /// How many of those have no other statement beside them.
    pub tight_loops: usize,
    /// The loop construct that stands where the next of those loops would.
    pub inner_construct: Option<usize>,
    /// It is a block that holds more than its loop.
    pub crowded: bool,
    /// It does nothing.
    pub empty: bool,
}

impl Statement {
    pub fn ending(end: usize) -> Self {
        Self { end, ..Self::default() }
    }

    pub fn nothing(end: usize) -> Self {
        Self { end, empty: true, ..Self::default() }
    }
}

impl Walker<'_> {
    pub(super) fn statement(&mut self, at: usize, position: Position) -> Walk<Statement> {
        self.nested(at, |walker| {
            let start = walker.labels_and_attributes(at);
            walker.unlabelled_statement(start, position)
        })
    }

    fn labels_and_attributes(&mut self, mut at: usize) -> usize {
        let source = self.source;
        loop {
            at = match (source.kind(at), source.spelling(at)) {
                (Kind::Mark(b'['), _) if source.is(at + 1, b'[') => source.after(at),
                (Kind::Word, "__attribute__") if source.is(at + 1, b'(') => source.after(at + 1),
                (Kind::Word, "case" | "default") => {
                    self.check_case(at);
                    self.after_case(at + 1)
                }
                (Kind::Word, _) if source.is(at + 1, b':') => {
                    self.note_label(at);
                    at + 2
                }
                _ => return at,
            };
        }
    }

    fn after_case(&self, mut at: usize) -> usize {
        let mut questions = 0;
        loop {
            match self.source.kind(at) {
                Kind::End | Kind::Directive | Kind::Mark(b';' | b'}') => return at,
                Kind::Mark(b':') if questions == 0 => return at + 1,
                Kind::Mark(b':') => questions -= 1,
                Kind::Mark(b'?') => questions += 1,
                _ => {}
            }
            at = self.source.after(at);
        }
    }

    fn unlabelled_statement(&mut self, at: usize, position: Position) -> Walk<Statement> {
        let source = self.source;
        let end = match (source.kind(at), source.spelling(at)) {
            (Kind::Directive, _) => return self.directive(at, position),
            (Kind::Mark(b'{'), _) => return self.block(at),
            (Kind::Mark(b';'), _) => return Ok(Statement::nothing(at + 1)),
            (_, "for") => return self.for_loop(at),
            (_, "if") => self.if_chain(at)?,
            (_, "while") => self.headed(at, Frame::Loop)?.end,
            (_, "switch") => self.headed(at, Frame::Switch)?.end,
            (_, "do") => {
                let body = self.inside(Frame::Loop, at + 1)?;
                self.expression_statement(body.end)?
            }
            (_, "try") if source.is(at + 1, b'{') => self.try_block(at)?,
            (_, word) => {
                self.check_jump(at);
                if word == "static" || word == "extern" || source.spelling(at + 1) == "static" {
                    self.function.statics.extend(declaration::names_at(source, at));
                }
                self.expression_statement(at)?
            }
        };
        Ok(Statement::ending(end))
    }

    pub(super) fn block(&mut self, open: usize) -> Walk<Statement> {
        let close = self.source.partner(open);
        let parent = self.function.parent;
        let (mut statements, mut nests) = (0, 0);
        let mut nest = Statement::default();
        let mut at = open + 1;
        while at < close {
            let statement = self.statement(at, Position::InBlock)?;
            statements += usize::from(!statement.empty);
            if statement.loops > 0 || statement.inner_construct.is_some() {
                nests += 1;
                nest = statement;
            }
            at = statement.end.max(at + 1);
        }
        // A `declare` ends here.
        self.function.parent = parent;
        let nest = if nests == 1 { nest } else { Statement::default() };
        Ok(Statement { end: close + 1, crowded: nest.crowded || statements > 1, ..nest })
    }

    /// Walks the statement at `at` as the body of `frame`.
    pub(super) fn inside(&mut self, frame: Frame, at: usize) -> Walk<Statement> {
        self.function.frames.push(frame);
        let body = self.statement(at, Position::Governed);
        self.function.frames.pop();
        body
    }

    /// `keyword (head) body`; returns the body.
    fn headed(&mut self, keyword: usize, frame: Frame) -> Walk<Statement> {
        let body = self.head(keyword + 1)?;
        self.inside(frame, body)
    }

    /// Passes the parentheses after a keyword.
    fn head(&mut self, mut at: usize) -> Walk<usize> {
        while matches!(self.source.spelling(at), "constexpr" | "consteval" | "co_await" | "!") {
            at += 1;
        }
        if !self.source.is(at, b'(') {
            return Ok(at);
        }
        self.parenthesized(at)?;
        Ok(self.source.after(at))
    }

    fn for_loop(&mut self, keyword: usize) -> Walk<Statement> {
        let body = self.headed(keyword, Frame::Loop)?;
        let tight_loops = if body.crowded { 1 } else { body.tight_loops + 1 };
        Ok(Statement { loops: body.loops + 1, tight_loops, crowded: false, empty: false, ..body })
    }

    /// A loop, so that a long chain of `else if` does not count as nesting.
    fn if_chain(&mut self, mut at: usize) -> Walk<usize> {
        loop {
            let body = self.head(at + 1)?;
            at = self.statement(body, Position::Governed)?.end;
            if self.source.spelling(at) != "else" {
                return Ok(at);
            }
            at += 1;
            if self.source.spelling(at) != "if" {
                return Ok(self.statement(at, Position::Governed)?.end);
            }
        }
    }

    fn try_block(&mut self, keyword: usize) -> Walk<usize> {
        let mut at = self.block(keyword + 1)?.end;
        while self.source.spelling(at) == "catch" {
            let handler = self.head(at + 1)?;
            at = self.statement(handler, Position::Governed)?.end;
        }
        Ok(at)
    }

    /// Anything that runs to a `;`.
    fn expression_statement(&mut self, mut at: usize) -> Walk<usize> {
        loop {
            match self.source.kind(at) {
                Kind::End | Kind::Mark(b'}') => return Ok(at),
                Kind::Mark(b';') => return Ok(at + 1),
                Kind::Mark(b'(' | b'[') => self.parenthesized(at)?,
                Kind::Mark(b'{') => self.braces(at)?,
                Kind::Directive => self.directive_outside_code(at, Braces::List),
                _ => {}
            }
            at = self.source.after(at);
        }
    }

    /// Looks for lambdas, and for GNU statement expressions, whose jumps are this function's.
    fn parenthesized(&mut self, open: usize) -> Walk<()> {
        let source = self.source;
        let mut at = open + 1;
        while at < source.partner(open) {
            if source.is(at, b'{') {
                let close = source.partner(at);
                let ends_in_statement = source.is(close - 1, b';') || source.is(close - 1, b'}');
                if source.is(at - 1, b'(') && ends_in_statement {
                    self.nested(at, |walker| walker.block(at))?;
                } else {
                    self.braces(at)?;
                }
                at = close;
            }
            at += 1;
        }
        Ok(())
    }
}

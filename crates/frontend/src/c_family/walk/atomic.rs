//! `atomic` becomes OpenMP's directive of the same name, which Clang checks and expands. The forms
//! that OpenACC allows and Clang does not are put into one that it does.

use super::statement::{Position, Statement};
use super::{Walk, Walker};
use crate::c_family::edits::Edits;
use crate::c_family::lexer::Kind;
use crate::c_family::source::Source;
use gangway_directives::diagnostic::Location;
use gangway_directives::directive::{AtomicKind, Expression};
use std::ops::Range;

impl Walker<'_> {
    pub(super) fn atomic(
        &mut self,
        at: usize,
        location: &Location,
        kind: AtomicKind,
        condition: Option<Expression>,
    ) -> Walk<Statement> {
        if !self.has_statement(at, "atomic", location) {
            return Ok(Statement::ending(at + 1));
        }
        let source = self.source;
        let end = self.statement(at + 1, Position::Governed)?.end;
        let Some(parts) = expressions(source, at + 1..end).filter(|parts| fits(kind, parts.len()))
        else {
            let message = format!("this statement cannot be an 'atomic {}'", kind.name());
            self.error(location, message, forms(kind));
            return Ok(Statement::ending(end));
        };

        // The pragma goes next to its expression, inside any braces that Clang would refuse.
        let first = if parts.len() == 1 { parts[0].start } else { parts[0].start - 1 };
        let place = source.place(at);
        let pragma =
            format!("{}#pragma omp atomic {}", place.marker(place.line, true), kind.name());
        self.edits.insert(source.bytes(first).start, pragma + &source.place(first).resume());
        for part in parts.into_iter().filter(|_| kind != AtomicKind::Write) {
            group_operands(source, part, &mut self.edits);
        }

        let plain = &source.text[source.bytes(at + 1).start..source.bytes(end - 1).end];
        self.replace(at, |writer| {
            let test =
                condition.as_ref().map(|condition| format!("if {} {{", writer.truth(condition)));
            writer.write("{ ").write(&test.unwrap_or_default());
        });
        if condition.is_some() {
            let otherwise = format!("}} else {{{}", source.place(at + 1).resume());
            self.append(end, |writer| {
                _ = writer.write(&otherwise).write(&String::from_utf8_lossy(plain))
            });
        }
        self.append(end, |writer| _ = writer.write(if condition.is_some() { "} }" } else { "}" }));
        Ok(Statement::ending(end))
    }
}

fn fits(kind: AtomicKind, expressions: usize) -> bool {
    expressions == 1 || (expressions == 2 && kind == AtomicKind::Capture)
}

fn forms(kind: AtomicKind) -> &'static str {
    match kind {
        AtomicKind::Read => "write 'v = x;'",
        AtomicKind::Write => "write 'x = expr;'",
        AtomicKind::Update => "write one statement such as 'x++;', 'x += expr;' or 'x = x * expr;'",
        AtomicKind::Capture => {
            "write 'v = x++;', 'v = x += expr;', or a block such as '{ v = x; x += expr; }'"
        }
    }
}

/// The expression statements that `tokens` consists of, each without its `;`.
fn expressions(source: &Source, mut tokens: Range<usize>) -> Option<Vec<Range<usize>>> {
    while source.is(tokens.start, b'{') && source.after(tokens.start) == tokens.end {
        tokens = tokens.start + 1..tokens.end - 1;
    }
    let mut parts = Vec::new();
    let (mut start, mut at) = (tokens.start, tokens.start);
    while at < tokens.end {
        let control =
            matches!(source.spelling(at), "if" | "for" | "while" | "do" | "switch" | "return");
        let directive = source.kind(at) == Kind::Directive || source.holds_directive(at);
        if control || directive || (at == start && source.is(at, b';')) {
            return None;
        }
        if source.is(at, b';') {
            parts.push(start..at);
            start = at + 1;
        }
        at = source.after(at);
    }
    (start == tokens.end).then_some(parts)
}

/// How tightly a binary operator binds; zero for all that bind less than `|`.
fn precedence(operator: &str) -> Option<u8> {
    Some(match operator {
        "*" | "/" | "%" => 5,
        "+" | "-" => 4,
        "&" => 3,
        "^" => 2,
        "|" => 1,
        "<" | ">" | "<<" | "<=" | ">=" | "==" | "!=" | "&&" | "||" | "?" | "," | "=" => 0,
        _ => return None,
    })
}

/// Makes `x = x + a - b` into `x = x + (a - b)`. OpenACC asks only that the two be equal in exact
/// arithmetic, while Clang wants `x` to be an operand of the outermost operator.
fn group_operands(source: &Source, expression: Range<usize>, edits: &mut Edits) {
    let mut top_level = std::iter::successors(Some(expression.start), |&at| Some(source.after(at)))
        .take_while(|&at| at < expression.end);
    let mut target = expression.start..expression.start;
    for equals in top_level.clone().filter(|&at| source.is(at, b'=')) {
        target = if target.is_empty() { target.start..equals } else { target.end + 1..equals };
    }
    let operator = target.end + 1 + target.len();
    let repeated =
        target.clone().all(|at| source.spelling(at) == source.spelling(at + target.len() + 1));
    let first = source.spelling(operator);
    if target.is_empty()
        || !repeated
        || operator >= expression.end
        || !matches!(first, "+" | "*" | "&" | "^" | "|")
    {
        return;
    }
    let follows_operand = |at: usize| {
        matches!(source.kind(at - 1), Kind::Word | Kind::Literal | Kind::Mark(b')' | b']'))
    };
    let regroups = top_level.all(|at| {
        let other = source.spelling(at);
        at <= operator
            || !follows_operand(at)
            || precedence(other).is_none_or(|level| Some(level) > precedence(first))
            || other == first
            || (first, other) == ("+", "-")
    });
    if regroups {
        edits.insert(source.bytes(operator).end, "(");
        edits.insert(source.bytes(expression.end).start, ")");
    }
}

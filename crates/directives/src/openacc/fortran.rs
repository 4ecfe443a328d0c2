//! Variables, operators and keywords as Fortran writes them: `grid%u(2:n-1,:)`, `/block/`, `.and.`.

use super::names::{CLAUSES, DIRECTIVES};
use super::token::Tokens;
use crate::diagnostic::Diagnostic;
use crate::directive::Variable;
use crate::unit::Operator::{self, *};

pub const OPERATORS: [(&str, Operator); 11] = [
    ("+", Add),
    ("*", Multiply),
    ("max", Max),
    ("min", Min),
    ("iand", BitAnd),
    ("ior", BitOr),
    ("ieor", BitXor),
    (".and.", And),
    (".or.", Or),
    (".eqv.", Equivalent),
    (".neqv.", BitXor),
];

/// The length of the first keyword in a word that is several run together, as continuation lines
/// in fixed form leave them. Otherwise the word's own length.
pub fn first_keyword(word: &str, keywords: &[&str]) -> usize {
    const LONGEST_RUN: usize = 80;
    fn first(word: &str, keywords: &[&str]) -> Option<usize> {
        let mut lengths: Vec<_> =
            keywords.iter().filter(|it| word.starts_with(**it)).map(|it| it.len()).collect();
        lengths.sort_unstable();
        lengths.dedup();
        let fits = |&at: &usize| at == word.len() || first(&word[at..], keywords).is_some();
        lengths.into_iter().rev().find(fits)
    }
    let short = Some(word).filter(|word| word.len() <= LONGEST_RUN);
    short.and_then(|word| first(word, keywords)).unwrap_or(word.len())
}

/// [`first_keyword`] among OpenACC's.
pub fn keyword_length(word: &str) -> usize {
    let names = DIRECTIVES.iter().flat_map(|(name, _)| name.split(' '));
    first_keyword(word, &names.chain(CLAUSES.iter().map(|(name, _)| *name)).collect::<Vec<_>>())
}

pub fn variable(tokens: Tokens) -> Result<Variable, Diagnostic> {
    const FORMS: &str = "write a variable, a component, or a section such as 'a(1:n)'";
    let text = tokens.text().replace(' ', "");
    let mut rest = tokens;
    if rest.eat("/") && rest.word().is_some() && rest.eat("/") && rest.is_empty() {
        return Ok(Variable { text, base: tokens.expression(), dimensions: Vec::new() });
    }
    rest = tokens;
    loop {
        if rest.word().is_none() {
            return Err(match rest.peek() {
                "" => rest.error("expected a variable", FORMS),
                other => rest.error(format!("expected a variable, found '{other}'"), FORMS),
            });
        }
        let base = tokens.until(&rest).expression();
        let subscripts = rest.group("(");
        if let Some(inside) = subscripts.filter(Tokens::is_empty) {
            return Err(inside.error("these parentheses are empty", FORMS));
        }
        match rest.peek() {
            "" => return Ok(Variable { text, base, dimensions: Vec::new() }),
            "%" => rest.skip(),
            "[" => return Err(rest.error("a section is written in parentheses", FORMS)),
            other => {
                let is_name = { rest }.word().is_some();
                let hint = if is_name { "put a comma between variables" } else { FORMS };
                return Err(rest.error(format!("unexpected '{other}' after a variable"), hint));
            }
        }
    }
}

//! Tokens to a directive's name and clauses. A bad clause is reported and left out.

use super::arguments;
use super::clause::{Argument, Clause, Parsed};
use super::names::{self, CLAUSES, ClauseName, DIRECTIVES, DirectiveName};
use super::token::Tokens;
use crate::diagnostic::Diagnostic;

pub fn parse(mut tokens: Tokens, diagnostics: &mut Vec<Diagnostic>) -> Option<Parsed> {
    let location = tokens.location();
    let name = directive_name(&mut tokens).map_err(|error| diagnostics.push(error)).ok()?;
    let argument =
        arguments::of_directive(name, &mut tokens).map_err(|error| diagnostics.push(error)).ok()?;
    let mut clauses = Vec::new();
    while !tokens.is_empty() {
        if tokens.eat(",") {
            continue;
        }
        if tokens.text() == ";" {
            let warning = Diagnostic::warning(&tokens.location(), "a directive needs no ';'");
            diagnostics.push(warning.with_hint("remove it"));
            break;
        }
        match clause(name, &mut tokens, diagnostics) {
            Ok(clause) => clauses.push(clause),
            Err(error) => diagnostics.push(error),
        }
    }
    Some(Parsed { name, location, argument, clauses })
}

fn directive_name(tokens: &mut Tokens) -> Result<DirectiveName, Diagnostic> {
    let start = *tokens;
    let Some(first) = tokens.word() else {
        return Err(start.error("expected a directive after 'acc'", "such as 'parallel loop'"));
    };
    let both = format!("{first} {}", tokens.peek());
    if let Some(name) = names::look_up(DIRECTIVES, &both) {
        tokens.skip();
        return Ok(name);
    }
    names::look_up(DIRECTIVES, first).ok_or_else(|| {
        let all: Vec<_> = DIRECTIVES.iter().map(|(text, _)| *text).collect();
        let two_words = all.iter().copied().filter(|text| text.contains([' ', '_']));
        let best = names::closest(first, all.iter().copied())
            .or_else(|| names::closest(&both, two_words).filter(|_| first != "end"));
        let hint = match (first, best) {
            ("enter" | "exit", _) => format!("did you mean '{first} data'?"),
            ("end", _) => "a construct ends with its statement; remove this line".to_owned(),
            ("for" | "do", _) => "did you mean 'loop'?".to_owned(),
            ("region", _) => "did you mean 'kernels'?".to_owned(),
            (_, Some(best)) => format!("did you mean '{best}'?"),
            (_, None) => format!("write {}", names::alternatives(&all)),
        };
        start.error(format!("unknown OpenACC directive '{first}'"), hint)
    })
}

/// Always passes at least one token.
fn clause(
    directive: DirectiveName,
    tokens: &mut Tokens,
    diagnostics: &mut Vec<Diagnostic>,
) -> Result<Clause, Diagnostic> {
    let start = *tokens;
    let Some(word) = tokens.word() else {
        while !tokens.is_empty() && { *tokens }.word().is_none() {
            tokens.skip();
        }
        let message = format!("expected a clause, found '{}'", start.peek());
        return Err(start.error(message, what_it_takes(directive)));
    };
    let inside = tokens.group("(");
    let name = match names::look_up(CLAUSES, word) {
        Some(ClauseName::Local) if directive == DirectiveName::Update => ClauseName::Host,
        Some(name) => name,
        None => {
            return Err(start.error(format!("unknown clause '{word}'"), guess(directive, word)));
        }
    };
    if !directive.allows(name) {
        let message = format!("'{word}' is not allowed on '{}'", directive.text());
        return Err(start.error(message, instead_of(directive, name)));
    }
    let argument = match inside {
        Some(inside) => arguments::of_clause(name, word, inside, diagnostics)?,
        None => match arguments::required_example(name, tokens.is_fortran()) {
            Some(example) => {
                let message = format!("'{word}' needs an argument");
                return Err(start.error(message, format!("as in '{word}({example})'")));
            }
            None => Argument::None,
        },
    };
    Ok(Clause { name, spelling: word.to_owned(), location: start.location(), argument })
}

fn what_it_takes(directive: DirectiveName) -> String {
    match directive.clauses().as_slice() {
        [] => format!("'{}' takes no clauses", directive.text()),
        clauses => format!("'{}' takes {}", directive.text(), names::alternatives(clauses)),
    }
}

fn guess(directive: DirectiveName, word: &str) -> String {
    use DirectiveName::{Kernels, Parallel, Serial};
    let mut candidates = directive.clauses();
    let combines = matches!(directive, Parallel | Serial | Kernels);
    if combines {
        candidates.push("loop");
    }
    match (word, names::closest(word, candidates)) {
        ("for" | "do", _) if combines => "did you mean 'loop'?".to_owned(),
        ("loop", _) if combines => format!("put it straight after '{}'", directive.text()),
        (_, Some(best)) => format!("did you mean '{best}'?"),
        (_, None) => what_it_takes(directive),
    }
}

fn instead_of(directive: DirectiveName, clause: ClauseName) -> String {
    use {ClauseName as C, DirectiveName as D};
    match (directive, clause) {
        (D::Parallel | D::Serial | D::Kernels, _) if D::Loop.allows(clause) => {
            format!("it belongs on a loop: write '{} loop'", directive.text())
        }
        (D::Loop, _) if D::Parallel.allows(clause) => {
            "it belongs on the 'parallel', 'serial' or 'kernels' around the loop".to_owned()
        }
        (D::EnterData, C::Copy) => "write 'copyin', and 'copyout' on 'exit data'".to_owned(),
        (D::ExitData, C::Copy) => "write 'copyout', and 'copyin' on 'enter data'".to_owned(),
        (D::Update, C::CopyIn) => "write 'device' to copy to the device".to_owned(),
        (D::Update, C::CopyOut) => "write 'self' to copy to the host".to_owned(),
        _ => what_it_takes(directive),
    }
}

//! Finds the `declare reduction` directives that a construct can see.

use super::Walker;
use crate::c_family::lexer::{Kind, Lexer};
use gangway_directives::diagnostic::Diagnostic;
use gangway_directives::directive::Expression;
use gangway_directives::openmp::{Directive, spelled_operator};
use gangway_directives::unit::Operator;
use std::ops::Range;

pub struct Declared {
    name: String,
    /// The tokens that can see it.
    scope: Range<usize>,
    operator: Option<Operator>,
}

/// Whether the type is written as a number's or a complex number's, whose operators are known.
fn is_number(ty: &Expression) -> bool {
    const WORDS: &str = "char short int long signed unsigned float double _Complex std complex";
    let words = Lexer::within_line(ty.text.as_bytes()).filter(|(kind, _)| *kind == Kind::Word);
    let mut words = words.map(|(_, bytes)| ty.text.get(bytes).unwrap_or(""));
    ty.text.starts_with("std::complex<") || words.all(|word| WORDS.split(' ').any(|it| it == word))
}

impl Walker<'_> {
    /// The directive stays, and Clang checks it.
    pub(super) fn declare_reduction(&mut self, at: usize) {
        let Some(directive) = self.peek_openmp(at, self.context()).0 else { return };
        let [name, types, combiner] = &directive.argument[..] else { return };
        let operator = spelled_operator(&combiner[0].text).filter(|_| types.iter().all(is_number));
        // One in a namespace or a class is also found from outside it.
        let end =
            if self.function.frames.is_empty() { self.source.len() } else { self.scope_end(at) };
        self.openmp.reductions.push(Declared {
            name: name[0].text.clone(),
            scope: at..end,
            operator,
        });
    }

    pub(super) fn choose_reducers(&self, at: usize, directive: &mut Directive) -> Vec<Diagnostic> {
        directive.clauses.choose_reducers(|name| {
            let visible = self.openmp.reductions.iter().filter(|it| it.scope.contains(&at));
            visible.filter(|it| it.name == name).map(|it| it.operator).collect()
        })
    }

    pub(super) fn resolve_reductions(&mut self, at: usize, directive: &mut Directive) {
        let errors = self.choose_reducers(at, directive);
        self.diagnostics.extend(errors);
    }
}

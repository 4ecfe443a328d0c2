//! `declare reduction`. One that spells out a built-in operator on numbers becomes that operator.
//! With any other, a loop works on the variable itself, as a single thread could.

use super::Walker;
use crate::c_family::lexer::{Kind, Lexer};
use gangway_directives::directive::Expression;
use gangway_directives::openmp::{Directive, Reducer};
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

fn spelled_operator(combiner: &str) -> Option<Operator> {
    let combiner = combiner.replace(' ', "");
    [Operator::Add, Operator::Multiply].into_iter().find(|operator| {
        let forms = ["omp_out?=omp_in", "omp_out=omp_out?omp_in", "omp_out=omp_in?omp_out"];
        forms.iter().any(|form| form.replace('?', operator.symbol()) == combiner)
    })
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

    /// Returns the names that nothing declares.
    pub(super) fn choose_reducers(&self, at: usize, directive: &mut Directive) -> Vec<Expression> {
        let mut unknown = Vec::new();
        for (reducer, variable) in &mut directive.clauses.reductions {
            let name = match &*reducer {
                Reducer::BuiltIn(operator) => {
                    Expression { text: operator.symbol().to_owned(), ..variable.base.clone() }
                }
                Reducer::Declared(name) => name.clone(),
            };
            let unqualified = name.text.rsplit(':').next().unwrap_or("").trim();
            let visible = self.openmp.reductions.iter().filter(|it| it.scope.contains(&at));
            let operators: Vec<_> =
                visible.filter(|it| it.name == unqualified).map(|it| it.operator).collect();
            match (operators.first(), &*reducer) {
                (None, Reducer::Declared(_)) => unknown.push(name),
                (None, Reducer::BuiltIn(_)) => {}
                (Some(&Some(operator)), _) if operators.iter().all(|it| *it == Some(operator)) => {
                    *reducer = Reducer::BuiltIn(operator);
                }
                _ => *reducer = Reducer::Declared(name),
            }
        }
        unknown
    }

    pub(super) fn resolve_reductions(&mut self, at: usize, directive: &mut Directive) {
        for name in self.choose_reducers(at, directive) {
            let hint = "write +, *, max, min, &, |, ^, && or ||, or add a 'declare reduction'";
            self.error(&name.location, format!("unknown reduction '{}'", name.text), hint);
        }
    }
}

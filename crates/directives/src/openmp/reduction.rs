//! `declare reduction`. One that spells out a built-in operator on numbers becomes that operator.
//! With any other, a loop works on the variable itself, as a single thread could.

use super::Clauses;
use crate::diagnostic::Diagnostic;
use crate::directive::Expression;
use crate::unit::Operator;

#[derive(Debug, Clone, PartialEq)]
pub enum Reducer {
    BuiltIn(Operator),
    /// The name of a `declare reduction`.
    Declared(Expression),
}

/// The operator that a combiner applies, if it does nothing else.
pub fn spelled_operator(combiner: &str) -> Option<Operator> {
    let combiner = combiner.replace(' ', "");
    [Operator::Add, Operator::Multiply].into_iter().find(|operator| {
        let forms = ["omp_out?=omp_in", "omp_out=omp_out?omp_in", "omp_out=omp_in?omp_out"];
        forms.iter().any(|form| form.replace('?', operator.symbol()) == combiner)
    })
}

impl Clauses {
    /// `declared` gives, for each visible declaration of a name, the operator that it amounts to.
    /// Returns an error for each name that nothing declares.
    pub fn choose_reducers(
        &mut self,
        declared: impl Fn(&str) -> Vec<Option<Operator>>,
    ) -> Vec<Diagnostic> {
        let mut errors = Vec::new();
        for (reducer, variable) in &mut self.reductions {
            let name = match &*reducer {
                Reducer::BuiltIn(operator) => {
                    Expression { text: operator.symbol().to_owned(), ..variable.base.clone() }
                }
                Reducer::Declared(name) => name.clone(),
            };
            let operators = declared(name.text.rsplit(':').next().unwrap_or("").trim());
            match (operators.first(), &*reducer) {
                (None, Reducer::Declared(_)) => errors.push(
                    Diagnostic::error(&name.location, format!("unknown reduction '{}'", name.text))
                        .with_hint(
                            "write an operator, 'max' or 'min', or add a 'declare reduction'",
                        ),
                ),
                (None, Reducer::BuiltIn(_)) => {}
                (Some(&Some(operator)), _) if operators.iter().all(|it| *it == Some(operator)) => {
                    *reducer = Reducer::BuiltIn(operator);
                }
                _ => *reducer = Reducer::Declared(name),
            }
        }
        errors
    }
}

//! A task in a `target` region runs where it is made. With no clause for it, a variable that
//! belongs to the thread is still `firstprivate`.

use super::Walker;
use crate::c_family::declaration;
use crate::c_family::lexer::Kind;
use gangway_directives::openmp::Directive;

const NOT_TYPES: [&str; 12] = [
    "return",
    "else",
    "do",
    "goto",
    "case",
    "delete",
    "throw",
    "static",
    "extern",
    "typedef",
    "using",
    "constexpr",
];

impl<'a> Walker<'a> {
    pub(super) fn add_task_copies(&self, at: usize, task: &mut Directive) {
        let body = at + 1..self.statement_end(at + 1);
        task.add_task_copies(&self.function.on_device, self.declared_before(at), |name| {
            self.mentions(body.clone(), name)
        });
    }

    /// The variables in scope at `user` that the innermost team's threads have declared.
    fn declared_before(&self, user: usize) -> Vec<&'a str> {
        let source = self.source;
        let mut names = Vec::new();
        for start in self.function.shared_until + 1..user {
            let is_in_head = source.is(start - 1, b'(') && source.spelling(start - 2) == "for";
            let starts_statement =
                matches!(source.kind(start - 1), Kind::Directive | Kind::Mark(b';' | b'{' | b'}'));
            if !(is_in_head || starts_statement) || !self.is_declaration(start) {
                continue;
            }
            let end =
                if is_in_head { self.statement_end(start - 2) } else { self.scope_end(start) };
            if end > user {
                let declarators =
                    declaration::declarators(source, start..self.simple_statement_end(start));
                names.extend(declarators.into_iter().map(|at| source.spelling(at)));
            }
        }
        names
    }

    /// Whether a statement starts with a type and then a name.
    fn is_declaration(&self, start: usize) -> bool {
        let source = self.source;
        let mut at = start;
        while source.kind(at) == Kind::Word && source.kind(at + 1) == Kind::Scope {
            at += 2;
        }
        let first = source.spelling(start);
        source.kind(at) == Kind::Word
            && !NOT_TYPES.contains(&first)
            && (declaration::is_specifier(first)
                || source.kind(at + 1) == Kind::Word
                || (source.is(at + 1, b'*') && source.kind(at + 2) == Kind::Word))
    }
}

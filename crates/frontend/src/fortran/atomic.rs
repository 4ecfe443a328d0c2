//! `atomic`: marks its statements, whose loads and stores the middle end then replaces.

use super::construct::Rewriter;
use super::lines::Kind;
use super::symbols::ScopeId;
use super::text;
use gangway_directives::directive::AtomicKind;
use gangway_directives::fortran_marker::atomic::*;

fn forms(kind: AtomicKind) -> &'static str {
    match kind {
        AtomicKind::Read => "write 'v = x'",
        AtomicKind::Write => "write 'x = expr'",
        AtomicKind::Update => "write one assignment, such as 'x = x + expr' or 'x = max(x, expr)'",
        AtomicKind::Capture => "write 'v = x' before or after an assignment to 'x'",
    }
}

impl Rewriter<'_> {
    /// The two sides of the assignment at `at`.
    fn sides(&self, at: usize) -> Option<(&str, &str)> {
        let line = self.lines.get(at).filter(|line| line.kind == Kind::Statement)?;
        text::assigned(&line.squeezed)?;
        text::split_once(&line.squeezed, "=").filter(|(_, value)| !value.starts_with('>'))
    }

    /// Each statement's step and line, in the order that they are to run.
    fn steps(&self, at: usize, kind: AtomicKind) -> Option<Vec<(i64, usize)>> {
        let (target, value) = self.sides(at)?;
        Some(match kind {
            AtomicKind::Read => {
                text::designator(value).filter(|it| it.1.is_empty()).map(|_| vec![(READ, at)])?
            }
            AtomicKind::Write => vec![(WRITE, at)],
            AtomicKind::Update => value.contains(target).then(|| vec![(UPDATE, at)])?,
            AtomicKind::Capture => match self.sides(at + 1)? {
                (second, update) if second == value => {
                    vec![
                        (if update.contains(second) { UPDATE } else { WRITE }, at + 1),
                        (CAPTURE_OLD, at),
                    ]
                }
                (_, read) if read == target => vec![(UPDATE, at), (CAPTURE_NEW, at + 1)],
                _ => return None,
            },
        })
    }

    /// Its `if` clause only allows the statement not to be atomic.
    pub fn atomic(&mut self, at: usize, scope: ScopeId, kind: AtomicKind) {
        let first = self.next(at);
        let last = first + usize::from(kind == AtomicKind::Capture);
        if self.ended(last + 1) == Some("atomic") {
            self.done.insert(last + 1);
        }
        let Some(steps) = self.steps(first, kind) else {
            let message = format!("this statement cannot be an 'atomic {}'", kind.name());
            return self.error(&self.lines[at].location, message, forms(kind));
        };
        let marker = |step: i64| format!("call gangway_mark_atomic({step}_4)");
        for (line, (step, source)) in (first..).zip(steps) {
            let mut statements = vec![marker(step), self.lines[source].text.clone()];
            statements.extend((line == last).then(|| marker(END)));
            self.edits.replace(line, statements);
            self.done.insert(line);
        }
        self.marked.insert(self.symbols.unit_of(scope));
    }
}

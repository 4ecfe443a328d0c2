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

    /// `if (condition) x = value`, on one line or three, as an update of `x`, with its last line.
    fn comparison(&self, at: usize, scope: ScopeId) -> Option<(String, usize)> {
        let (condition, action) = text::group(self.lines.get(at)?.squeezed.strip_prefix("if")?)?;
        let is_block = action == "then" && self.places[at].end == Some(at + 2);
        let action = if is_block { &self.lines[at + 1].squeezed } else { action };
        let parts = text::assigned(action)?;
        let (target, value) = text::split_once(action, "=")?;
        let found = self.symbols.resolve(scope, &parts);
        let value = match found.last().and_then(|it| it.symbol.type_text.chars().next()) {
            Some('i') => format!("gangway_int({value}, gangway_kind({target}))"),
            Some('r' | 'd') => format!("gangway_real({value}, gangway_kind({target}))"),
            _ => value.to_owned(),
        };
        let update = format!("{target} = gangway_merge({value}, {target}, {condition})");
        Some((update, at + 2 * usize::from(is_block)))
    }

    /// The same for OpenMP's `compare`: each step with its statement, and the last line.
    fn comparing_steps(
        &self,
        at: usize,
        scope: ScopeId,
        kind: AtomicKind,
    ) -> Option<(Vec<(i64, String)>, usize)> {
        let written = |line: usize| self.sides(line).map(|_| self.lines[line].text.clone());
        let Some((update, last)) = self.comparison(at, scope) else {
            let (update, last) =
                self.comparison(at + 1, scope).filter(|_| kind == AtomicKind::Capture)?;
            return Some((vec![(UPDATE, update), (CAPTURE_OLD, written(at)?)], last));
        };
        Some(match kind {
            AtomicKind::Capture => {
                (vec![(UPDATE, update), (CAPTURE_NEW, written(last + 1)?)], last + 1)
            }
            _ => (vec![(UPDATE, update)], last),
        })
    }

    /// Returns the last line of its statements. OpenACC's `if` clause only allows them not to be atomic.
    pub fn atomic(&mut self, at: usize, scope: ScopeId, kind: AtomicKind, compares: bool) -> usize {
        let first = self.next(at);
        let plain_last = first + usize::from(kind == AtomicKind::Capture);
        let written = |(step, line): (i64, usize)| (step, self.lines[line].text.clone());
        let found = match compares {
            true => self.comparing_steps(first, scope, kind),
            false => self
                .steps(first, kind)
                .map(|steps| (steps.into_iter().map(written).collect(), plain_last)),
        };
        let Some((steps, last)) = found else {
            let (name, hint) = match compares {
                true => (
                    "compare",
                    "write 'if (condition) x = expr', with any 'v = x' before or after it",
                ),
                false => (kind.name(), forms(kind)),
            };
            let message = format!("this statement cannot be an 'atomic {name}'");
            self.error(&self.lines[at].location, message, hint);
            return self.places.get(first).and_then(|it| it.end).unwrap_or(plain_last);
        };
        let marker = |step: i64| format!("call gangway_mark_atomic({step}_4)");
        let statements = steps.into_iter().flat_map(|(step, text)| [marker(step), text]);
        self.edits.replace(first, statements.chain([marker(END)]).collect());
        // A later line's label may end a loop.
        for line in first + 1..=last {
            self.edits.replace(line, vec!["continue".to_owned()]);
        }
        self.done.extend(first..=last);
        self.marked.insert(self.symbols.unit_of(scope));
        last
    }
}

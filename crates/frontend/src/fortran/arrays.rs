//! Respells array statements in compute regions so that Flang makes plain loops of them.

use super::construct::Rewriter;
use super::symbols::ScopeId;
use super::text;

/// An intrinsic of one array, and what goes before and after that argument instead. Without a mask,
/// Flang keeps the argument of `maxval` in a temporary; `norm2` is a call of its library.
const SPELLINGS: [(&str, &str, &str); 3] = [
    ("maxval", "maxval(", ", mask=.true.)"),
    ("minval", "minval(", ", mask=.true.)"),
    ("norm2", "sqrt(sum((", ")**2))"),
];

fn respell(statement: &str, (name, before, after): (&str, &str, &str)) -> String {
    text::replace_calls(statement, name, |array| {
        let is_alone = text::find(array, ",").or(text::find(array, "=")).is_none();
        is_alone.then(|| format!("{before}{array}{after}"))
    })
}

impl Rewriter<'_> {
    pub fn simplify_array_statement(&mut self, at: usize, scope: ScopeId) {
        let line = &self.lines[at];
        let action = text::action(&line.squeezed);
        let Some(target) = text::assigned(action) else { return };
        let mut statement = line.text.clone();

        // A device cannot give an allocatable array another shape, and a section never gets one.
        let found = self.symbols.resolve(scope, &target);
        let is_whole =
            found.len() == target.len() && target.last().is_some_and(|it| it.subscripts.is_none());
        let array = found
            .last()
            .map(|it| it.symbol)
            .filter(|it| is_whole && it.has("allocatable") && it.rank() > 0);
        if let (Some(array), Some(equals)) = (array, text::find(&statement, "=")) {
            statement.insert_str(equals, &format!("({})", vec![":"; array.rank()].join(",")));
        }

        let is_intrinsic = |name: &str| self.symbols.may_be_intrinsic(scope, name);
        for spelling in SPELLINGS {
            let mut names =
                spelling.1.split('(').chain([spelling.0]).filter(|name| !name.is_empty());
            if line.squeezed.contains(spelling.0) && names.all(is_intrinsic) {
                statement = respell(&statement, spelling);
            }
        }
        // An associate name is not allocatable, so Flang assigns to it without its library.
        let is_scalar = found
            .last()
            .is_some_and(|it| is_whole && it.symbol.has("allocatable") && it.symbol.rank() == 0);
        let (guard, own) = text::cut_guard(&statement)
            .filter(|_| action != line.squeezed)
            .unwrap_or(("if (.true.)", &statement));
        if let Some((variable, value)) = text::split_once(own, "=").filter(|_| is_scalar) {
            let statements = [
                format!("{guard} then"),
                format!("associate (gangway_scalar => {variable})"),
                format!("gangway_scalar = {value}"),
                "end associate".to_owned(),
                "end if".to_owned(),
            ];
            self.edits.replace(at, statements.to_vec());
        } else if statement != line.text {
            self.edits.replace(at, vec![statement]);
        }
    }
}

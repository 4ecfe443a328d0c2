//! Respells array statements in compute regions so that Flang makes plain loops of them.

use super::construct::Rewriter;
use super::symbols::{ScopeId, Symbol};
use super::text::{self, Part};

/// An intrinsic of one array, and what goes before and after that argument instead. Without a mask,
/// Flang keeps the argument of `maxval` in a temporary; `norm2` is a call of its library.
const SPELLINGS: [(&str, &str, &str); 3] = [
    ("maxval", "maxval(", ", mask=.true.)"),
    ("minval", "minval(", ", mask=.true.)"),
    ("norm2", "sqrt(sum((", ")**2))"),
];

/// The intrinsics of Flang's library that need the type of their first argument.
const READ_TYPE: [&str; 3] = ["spread", "transfer", "findloc"];

fn respell(statement: &str, (name, before, after): (&str, &str, &str)) -> String {
    text::replace_calls(statement, name, |array| {
        let is_alone = text::find(array, ",").or(text::find(array, "=")).is_none();
        is_alone.then(|| format!("{before}{array}{after}"))
    })
}

impl Rewriter<'_> {
    /// What a designator names, unless it ends in subscripts.
    fn whole(&self, scope: ScopeId, parts: &[Part]) -> Option<&Symbol> {
        let found = self.symbols.resolve(scope, parts);
        let is_whole = found.len() == parts.len() && parts.last()?.subscripts.is_none();
        Some(found.last()?.symbol).filter(|_| is_whole)
    }

    /// Gives subscripts to an expression that is all of an allocatable or a pointer array. Flang then
    /// builds a descriptor for it, whose type shows.
    fn as_section(&self, scope: ScopeId, expression: &str) -> String {
        let squeezed = text::squeeze(expression);
        let parts = text::designator(&squeezed).filter(|(_, rest)| rest.is_empty());
        match parts.and_then(|(parts, _)| self.whole(scope, &parts)) {
            Some(it) if it.rank() > 0 && (it.has("allocatable") || it.has("pointer")) => {
                format!("{expression}({})", vec![":"; it.rank()].join(","))
            }
            _ => expression.to_owned(),
        }
    }

    pub fn simplify_array_statement(&mut self, at: usize, scope: ScopeId) {
        let line = &self.lines[at];
        let action = text::action(&line.squeezed);
        let Some(target) = text::assigned(action) else { return };
        let mut statement = line.text.clone();
        let guarded = text::cut_guard(&line.text).filter(|_| action != line.squeezed);
        let own = guarded.map_or(&line.text[..], |(_, own)| own);

        // A device cannot give an allocatable array another shape, and a section never gets one.
        if let Some((left, right)) = text::split_once(own, "=").filter(|it| !it.1.starts_with('>'))
        {
            let [left, right] = [left, right].map(|side| self.as_section(scope, side));
            statement = format!("{}{left}={right}", &line.text[..line.text.len() - own.len()]);
        }
        for name in READ_TYPE.into_iter().filter(|it| self.symbols.may_be_intrinsic(scope, it)) {
            statement = text::replace_calls(&statement, name, |arguments| {
                let (array, rest) = text::split_once(arguments, ",")?;
                Some(format!("{name}({},{rest})", self.as_section(scope, array)))
            });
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
        let is_scalar =
            self.whole(scope, &target).is_some_and(|it| it.has("allocatable") && it.rank() == 0);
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

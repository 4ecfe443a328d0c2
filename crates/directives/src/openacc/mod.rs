//! OpenACC 3.3, with the spellings of earlier versions.
//!
//! Text becomes tokens, then clauses, which are checked, resolved for the device and lowered.
//! Only `token`, `variable` and `fortran` know what the source language's expressions look like.

mod arguments;
mod clause;
mod device_type;
pub(crate) mod fortran;
mod lower;
pub(crate) mod names;
mod parser;
mod rules;
pub(crate) mod token;
pub(crate) mod variable;

pub use fortran::OPERATORS as FORTRAN_OPERATORS;

use crate::diagnostic::{Diagnostic, Location, Severity};
use crate::directive::Directive;

/// The most bytes in one directive, once its macros are expanded.
pub const MAX_DIRECTIVE_BYTES: usize = 65_536;
/// How deep brackets may nest in a directive.
pub const MAX_BRACKET_DEPTH: usize = 64;
/// The most dimensions in an array section.
pub const MAX_DIMENSIONS: usize = 15;
/// The most loops that `collapse` or `tile` may cover.
pub const MAX_LOOP_DEPTH: usize = 64;

/// Parses what follows the `acc` of a directive. `locate` says where a byte of `text`, or its end,
/// stands in the user's source.
///
/// After an error in a clause the directive is still returned, without that clause, so that the
/// caller can go on to find more errors.
pub fn parse(
    text: &str,
    locate: &dyn Fn(usize) -> Location,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Directive> {
    parse_source(token::Source::new(text, false, locate), diagnostics)
}

/// As [`parse`], for Fortran in lower case. A variable's subscripts stay in its text, since only
/// Fortran's compiler knows what they mean, and a COMMON block is the variable `/name/`.
pub fn parse_fortran(
    text: &str,
    locate: &dyn Fn(usize) -> Location,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Directive> {
    parse_source(token::Source::new(text, true, locate), diagnostics)
}

fn parse_source(
    source: Result<token::Source, Diagnostic>,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Directive> {
    let source = source.map_err(|error| diagnostics.push(error)).ok()?;
    let first = diagnostics.len();
    let mut parsed = parser::parse(source.all(), diagnostics)?;
    let intact = diagnostics[first..].iter().all(|found| found.severity != Severity::Error);
    rules::check_placement(&mut parsed, diagnostics);
    if intact {
        rules::check_required(&parsed, diagnostics);
    }
    device_type::resolve(&mut parsed, diagnostics);
    rules::check_combinations(&parsed, diagnostics);
    Some(lower::lower(&parsed))
}

//! Reshapes Flang's IR into the form that the rest of the middle end reads.

use gangway_directives::diagnostic::Diagnostic;
use gangway_directives::unit::Unit;
use gangway_llvm::Module;

/// Leaves a module that Flang did not make as it is.
pub fn normalise(_module: &Module, _unit: &Unit, _diagnostics: &mut Vec<Diagnostic>) {}

/// Follows lowering.
pub fn finish(_module: &Module) {}

/// Whether a region runs only when its arrays are not contiguous.
pub fn is_for_strided_arrays(body: gangway_llvm::Function) -> bool {
    body.property("gangway.strided").is_some()
}

/// The user's name for one of Flang's symbols, such as `_QMgridEcells`. Others stay as they are.
pub fn source_name(symbol: &str) -> &str {
    let last_part = symbol.rsplit(|c: char| c.is_ascii_uppercase()).next();
    last_part.filter(|_| symbol.starts_with("_Q")).unwrap_or(symbol)
}

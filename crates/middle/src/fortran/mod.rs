//! Reshapes Flang's IR into the form that the rest of the middle end reads.

use gangway_directives::diagnostic::Diagnostic;
use gangway_directives::unit::Unit;
use gangway_llvm::Module;

/// Leaves a module that Flang did not make as it is.
pub fn normalise(_module: &Module, _unit: &Unit, _diagnostics: &mut Vec<Diagnostic>) {}

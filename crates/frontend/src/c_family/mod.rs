//! C and C++: from Clang's preprocessed output to the same text with markers for its directives.

use gangway_directives::diagnostic::{Diagnostic, Location};
use gangway_directives::unit::Unit;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Language {
    C,
    Cxx,
}

/// Flags that the `clang -E` step needs beside the user's.
pub fn preprocess_flags(_language: Language) -> Vec<&'static str> {
    vec!["-dD"]
}

/// Flags that the step from rewritten text to unoptimised bitcode needs, put after the user's.
pub fn bitcode_flags(_language: Language) -> Vec<&'static str> {
    let flags = "-O2 -Xclang -disable-llvm-passes -Xclang -disable-lifetime-markers -g \
                 -fstandalone-debug -fno-discard-value-names -fopenmp";
    flags.split_whitespace().collect()
}

pub struct Rewritten {
    pub text: Vec<u8>,
    pub unit: Unit,
}

/// `None` if `diagnostics` got an error. Without `keep_openmp`, the user's `#pragma omp` lines are
/// dropped.
pub fn rewrite(
    _preprocessed: &[u8],
    _language: Language,
    _keep_openmp: bool,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Rewritten> {
    diagnostics.push(Diagnostic::error(&Location::default(), "C and C++ are not supported yet"));
    None
}

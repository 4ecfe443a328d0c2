//! C and C++: from Clang's preprocessed output to the same text with markers for its directives.

mod declaration;
mod edits;
mod lexer;
mod lines;
mod markers;
mod original;
mod source;
mod types;
mod walk;

use gangway_directives::diagnostic::{Diagnostic, Location, Severity};
use gangway_directives::unit::Unit;
use source::Source;
pub use source::has_offload;

/// How deep statements, directives and braces may nest in a function that holds a directive.
pub const MAX_NESTING: usize = 256;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Language {
    C,
    Cxx,
}

/// Flags that the `clang -E` step needs beside the user's.
pub fn preprocess_flags(_language: Language) -> Vec<&'static str> {
    // Only with the first does Clang expand macros in `#pragma acc`. The rest hide its other
    // effects from headers, since the compile step goes without it.
    vec!["-fms-extensions", "-fno-declspec", "-U_WCHAR_T_DEFINED", "-U_NATIVE_WCHAR_T_DEFINED"]
}

/// Flags that the step from rewritten text to unoptimised bitcode needs, put after the user's.
pub fn bitcode_flags(_language: Language) -> Vec<&'static str> {
    // The warnings are those that only preprocessed text raises.
    let flags = "-O2 -Xclang -disable-llvm-passes -Xclang -disable-lifetime-markers -g \
                 -fstandalone-debug -fno-discard-value-names -fopenmp \
                 -Wno-gnu-line-marker -Wno-parentheses-equality";
    flags.split_whitespace().collect()
}

pub struct Rewritten {
    pub text: Vec<u8>,
    pub unit: Unit,
}

/// `None` if `diagnostics` got an error. Without `keep_openmp`, the user's `#pragma omp` lines are
/// dropped.
///
/// Columns are looked up in the files that the line markers name, so this should run in the
/// directory where the preprocessor did.
pub fn rewrite(
    preprocessed: &[u8],
    language: Language,
    keep_openmp: bool,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Rewritten> {
    if u32::try_from(preprocessed.len()).is_err() {
        let message = "the preprocessed file is larger than 4 GiB";
        diagnostics.push(Diagnostic::error(&Location::default(), message));
        return None;
    }
    let source = Source::new(preprocessed, keep_openmp);
    let first = diagnostics.len();
    let (mut edits, unit) = match source.unmatched {
        _ if source.directives.is_empty() => Default::default(),
        Some(bracket) => {
            diagnostics.push(unmatched(&source, bracket));
            return None;
        }
        None => walk::walk(&source, language, diagnostics),
    };
    if diagnostics[first..].iter().any(|found| found.severity == Severity::Error) {
        return None;
    }
    for line in &source.dropped {
        edits.replace(line.clone(), "");
    }
    if !unit.constructs.is_empty() || source.directives.iter().any(|&at| source.is_openmp(at)) {
        let top = source.lines.after_first_marker();
        edits.insert(top, markers::prelude(language) + &source.lines.place(top).resume());
    }
    Some(Rewritten { text: edits.apply(preprocessed), unit })
}

fn unmatched(source: &Source, bracket: usize) -> Diagnostic {
    let spelling = source.spelling(bracket);
    let location = original::Originals::default().locate_token(source.place(bracket), spelling);
    Diagnostic::error(&location, format!("this '{spelling}' has no partner"))
        .with_hint("brackets must pair up, also in what '#if' leaves of the file")
}

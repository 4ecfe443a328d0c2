//! Fortran: from Flang's preprocessed output to source with markers for its directives.

mod arrays;
mod atomic;
mod checks;
mod concurrent;
mod construct;
mod declare;
mod edits;
mod elements;
mod lines;
mod markers;
mod messages;
mod openmp;
mod residence;
mod shifts;
mod structure;
mod symbols;
mod text;
mod used;

pub use messages::reword;

use construct::Rewriter;
use gangway_directives::diagnostic::{Diagnostic, Severity};
use gangway_directives::openmp::asks_for_device;
use gangway_directives::unit::Unit;
use std::path::PathBuf;

/// Flags that the `flang -E` step needs beside the user's.
pub const PREPROCESS_FLAGS: [&str; 3] = ["-E", "-Xflang", "-fpreprocess-include-lines"];

/// Flags for the step from rewritten text to bitcode, put after the user's: Flang's own
/// optimisations run, and LLVM's do not.
pub fn bitcode_flags() -> Vec<&'static str> {
    let flags = "-nocpp -ffixed-line-length=none -O2 -g -fno-version-loops-for-stride -fno-stack-arrays \
                 -fno-lto -mllvm -opt-bisect-limit=0 -mllvm -opt-bisect-verbose=false -c -emit-llvm";
    flags.split_whitespace().collect()
}

/// The version of OpenMP whose clauses Flang is to accept on the host. From 5.2 on it refuses
/// older spellings.
pub const OPENMP_VERSION: &str = "-fopenmp-version=51";

/// Takes out of Flang's messages what it says of every file at [`OPENMP_VERSION`], and no flag
/// turns off. A construct that it lacks gets an error of its own.
pub fn drop_version_notice(messages: &mut Vec<u8>) {
    let lines = messages.split_inclusive(|byte| *byte == b'\n');
    let is_notice = |line: &[u8]| line.ends_with(b"in flang is still incomplete\n");
    *messages = lines.filter(|line| !is_notice(line)).collect::<Vec<_>>().concat();
}

#[derive(Debug, Clone, Default)]
pub struct Options {
    /// Where module files are looked for, in order.
    pub module_folders: Vec<PathBuf>,
    /// Whether `do concurrent` is offloaded outside compute constructs too.
    pub offloads_concurrent: bool,
    /// Whether OpenACC's directives are only comments.
    pub ignores_openacc: bool,
}

pub enum Outcome {
    /// Nothing in the file concerns a device.
    Unchanged,
    /// As `Unchanged`, but Flang would get its shifts wrong as they were written.
    Repaired(Vec<u8>),
    /// In the source form that it had.
    Rewritten { text: Vec<u8>, unit: Unit },
    /// The diagnostics got an error.
    Rejected,
    /// Its constructs do not nest, of which Flang gives the better account.
    Unbalanced,
}

fn mentions(source: &[u8], signs: &[&str]) -> bool {
    let mut letters = source.to_ascii_lowercase();
    letters.retain(|byte| !byte.is_ascii_whitespace());
    signs.iter().any(|sign| memchr::memmem::find(&letters, sign.as_bytes()).is_some())
}

/// Whether a source could need rewriting even if its directives are ignored.
pub fn may_shift(source: &[u8]) -> bool {
    mentions(source, &shifts::NAMES)
}

/// Whether a source could be anything but [`Outcome::Unchanged`].
pub fn may_need_rewriting(source: &[u8]) -> bool {
    mentions(source, &["$acc", "$omp", "include", "allocate", "concurrent"]) || may_shift(source)
}

pub fn rewrite(
    preprocessed: &[u8],
    options: &Options,
    diagnostics: &mut Vec<Diagnostic>,
) -> Outcome {
    let mut lines = lines::read(preprocessed);
    lines.retain(|line| !options.ignores_openacc || line.kind != lines::Kind::Directive);
    let mut symbols = symbols::Symbols::default();
    let Some(places) = structure::read(&lines, &options.module_folders, &mut symbols) else {
        let of_kind = |kind| lines.iter().filter(move |line| line.kind == kind);
        let is_for_host = of_kind(lines::Kind::Directive).next().is_none()
            && of_kind(lines::Kind::OpenMp).next().is_some()
            && !of_kind(lines::Kind::OpenMp).any(|line| asks_for_device(&line.text));
        return if is_for_host && !options.offloads_concurrent {
            Outcome::Unchanged
        } else {
            Outcome::Unbalanced
        };
    };
    let has_shifts = shifts::protect(&mut lines, &places, &symbols);
    let first = diagnostics.len();
    let (edits, unit) = Rewriter::new(&lines, &places, symbols, options, diagnostics).run();
    if diagnostics[first..].iter().any(|found| found.severity == Severity::Error) {
        Outcome::Rejected
    } else if !edits.is_empty() || !unit.routines.is_empty() {
        Outcome::Rewritten { text: edits.apply(&lines, &places), unit }
    } else if has_shifts {
        Outcome::Repaired(edits.apply(&lines, &places))
    } else {
        Outcome::Unchanged
    }
}

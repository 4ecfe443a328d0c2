//! From preprocessed Fortran to bitcode with kernels.

use crate::{read, write};
use gangway_codegen::{Compiled, Options};
use gangway_directives::diagnostic::Diagnostic;
use gangway_directives::unit::Unit;
use gangway_frontend::fortran::{self, Outcome};
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, Stdio};

pub fn compile(
    mut flang: Command,
    preprocessed: &Path,
    settings: &fortran::Options,
    options: &Options,
    diagnostics: &mut Vec<Diagnostic>,
) -> io::Result<Option<Compiled>> {
    let original = read(preprocessed)?;
    let (text, unit) = match fortran::rewrite(&original, settings, diagnostics) {
        Outcome::Rewritten { text, unit } => (text, Some(unit)),
        Outcome::Repaired(text) => (text, options.check.then(Unit::default)),
        Outcome::Unchanged => (original, Some(Unit::default())),
        Outcome::Rejected | Outcome::Unbalanced => return Ok(None),
    };
    let (source, bitcode) =
        (preprocessed.with_extension("rewritten.i"), preprocessed.with_extension("bc"));
    write(&source, &text)?;
    // As standard input, so that the scratch file's name stays out of the object.
    flang
        .args(fortran::bitcode_flags())
        .args(["-x", "f95", "-", "-o"])
        .arg(&bitcode)
        .stdin(File::open(&source)?);
    let mut attempt = flang.stdout(Stdio::inherit()).output()?;
    fortran::drop_version_notice(&mut attempt.stderr);
    io::stderr().write_all(&attempt.stderr)?;
    if !attempt.status.success() {
        return Ok(None);
    }
    let Some(unit) = unit else {
        return Ok(gangway_codegen::repair_fortran(&read(&bitcode)?, options, diagnostics));
    };
    let compiled = gangway_codegen::compile(&read(&bitcode)?, &unit, options, diagnostics);
    for diagnostic in diagnostics {
        restore_folder(&mut diagnostic.location.file, &unit);
        fortran::reword(diagnostic);
    }
    Ok(compiled)
}

/// Flang's debug information names a file without its folder.
fn restore_folder(file: &mut String, unit: &Unit) {
    let mut known = unit.constructs.iter().map(|construct| &construct.location.file);
    if let Some(whole) =
        known.find(|whole| Path::new(whole).file_name() == Path::new(file).file_name())
    {
        file.clone_from(whole);
    }
}

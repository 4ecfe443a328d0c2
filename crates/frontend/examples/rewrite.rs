//! Prints what the front end makes of a file: `cargo run --example rewrite -- FILE [FLAG…]`.
//! The flags go to the preprocessor, which is `$CLANG` or `clang-22`.

use gangway_frontend::c_family::{Language, preprocess_flags, rewrite};
use std::io::Write;
use std::process::{Command, ExitCode, Stdio};

fn main() -> std::io::Result<ExitCode> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let is_c = arguments.first().is_some_and(|file| file.ends_with(".c"));
    let language = if is_c { Language::C } else { Language::Cxx };
    let mut clang = Command::new(std::env::var_os("CLANG").unwrap_or("clang-22".into()));
    clang.arg("-E").args(&arguments).args(preprocess_flags(language)).stderr(Stdio::inherit());
    let preprocessed = clang.output()?;
    if !preprocessed.status.success() {
        return Ok(ExitCode::FAILURE);
    }
    let mut diagnostics = Vec::new();
    let rewritten = rewrite(&preprocessed.stdout, language, false, &mut diagnostics);
    for found in diagnostics {
        eprintln!("{found}");
    }
    let Some(rewritten) = rewritten else { return Ok(ExitCode::FAILURE) };
    std::io::stdout().write_all(&rewritten.text)?;
    Ok(ExitCode::SUCCESS)
}

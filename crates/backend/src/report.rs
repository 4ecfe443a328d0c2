//! Diagnostics as text, in the form that Clang's have, so that editors and build tools read both.

use gangway_directives::diagnostic::{Diagnostic, Location, Severity};
use gangway_driver::job::Reporting;
use std::collections::{HashMap, HashSet};
use std::io::Write;

/// A longer line is generated code, and showing it would bury the message.
const LONGEST_SHOWN_LINE: usize = 400;

/// Prints what the user asked to see, and returns whether any of it is an error.
pub fn print(diagnostics: Vec<Diagnostic>, reporting: Reporting) -> bool {
    let diagnostics = select(diagnostics, reporting);
    let mut sources = HashMap::new();
    let mut seen = HashSet::new();
    let mut text = String::new();
    for diagnostic in &diagnostics {
        let Location { file, line, .. } = &diagnostic.location;
        let lines = sources
            .entry(file)
            .or_insert_with(|| lines_of(&std::fs::read(file).unwrap_or_default()));
        let source = (*line as usize).checked_sub(1).and_then(|index| lines.get(index));
        let rendered = render(diagnostic, source.map(Vec::as_slice));
        // Each instance of a template, and each device, may say the same.
        if seen.insert(rendered.clone()) {
            text += &rendered;
        }
    }
    // One write, so that a parallel build does not mix the lines of two compilers.
    let _ = std::io::stderr().write_all(text.as_bytes());
    diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error)
}

/// The wanted ones, in the order of the source. Those of one line keep their order.
fn select(mut diagnostics: Vec<Diagnostic>, reporting: Reporting) -> Vec<Diagnostic> {
    diagnostics.retain(|diagnostic| match diagnostic.severity {
        Severity::Error => true,
        Severity::Warning => !reporting.no_warnings,
        Severity::Remark => reporting.remarks,
    });
    for diagnostic in &mut diagnostics {
        if diagnostic.severity == Severity::Warning && reporting.warnings_are_errors {
            diagnostic.severity = Severity::Error;
            diagnostic.message += " [-Werror]";
        }
    }
    diagnostics.sort_by(|a, b| {
        (&a.location.file, a.location.line).cmp(&(&b.location.file, b.location.line))
    });
    diagnostics
}

fn lines_of(file: &[u8]) -> Vec<Vec<u8>> {
    let text = file.strip_prefix(b"\xef\xbb\xbf").unwrap_or(file);
    text.split(|&byte| byte == b'\n').map(|line| line.trim_ascii_end().to_vec()).collect()
}

fn render(diagnostic: &Diagnostic, source: Option<&[u8]>) -> String {
    let Diagnostic { location: Location { file, line, column }, message, hint, .. } = diagnostic;
    let severity = match diagnostic.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Remark => return format!("{file}:{line}: {message}\n"),
    };
    let source = source.filter(|source| !source.is_empty() && source.len() <= LONGEST_SHOWN_LINE);
    // Without a column, the line's first word is meant.
    let indent = source.map_or(0, |source| source.len() - source.trim_ascii_start().len());
    let column = if *column == 0 { indent + 1 } else { *column as usize };
    let place =
        if file.is_empty() { "gangway".to_owned() } else { format!("{file}:{line}:{column}") };
    let mut text = format!("{place}: {severity}: {message}\n");
    let margin = " ".repeat(line.to_string().len().max(5));
    if let Some(source) = source {
        let before = printable(&source[..(column - 1).min(source.len())]);
        let blanks: String =
            before.chars().map(|letter| if letter == '\t' { letter } else { ' ' }).collect();
        text += &format!("{line:5} | {}\n{margin} | {blanks}^\n", printable(source));
    }
    if let Some(hint) = hint {
        text += &format!("{margin} = hint: {hint}\n");
    }
    text
}

/// Source text is UTF-8 or else taken as Latin-1, and must not drive the terminal.
fn printable(source: &[u8]) -> String {
    let text = match std::str::from_utf8(source) {
        Ok(text) => text.to_owned(),
        Err(_) => source.iter().copied().map(char::from).collect(),
    };
    text.replace(|letter: char| letter.is_control() && letter != '\t', "?")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(line: u32, column: u32) -> Location {
        Location { file: "a.c".to_owned(), line, column }
    }

    #[test]
    fn an_error_shows_its_line_and_hint() {
        let error =
            Diagnostic::error(&at(7, 14), "unknown directive 'lop'").with_hint("write 'loop'");
        let expected = "a.c:7:14: error: unknown directive 'lop'\n    7 | \t#pragma acc lop // é\n      \
                        | \t            ^\n      = hint: write 'loop'\n";
        assert_eq!(render(&error, Some(b"\t#pragma acc lop // \xe9")), expected);
    }

    #[test]
    fn an_unknown_column_is_the_first_word() {
        let text = render(&Diagnostic::warning(&at(2, 0), "odd"), Some(b"  f();"));
        assert!(text.starts_with("a.c:2:3: warning: odd\n"));
    }

    #[test]
    fn a_remark_is_one_line() {
        assert_eq!(
            render(&Diagnostic::remark(&at(3, 5), "loop i: gang"), Some(b"for")),
            "a.c:3: loop i: gang\n"
        );
    }

    #[test]
    fn flags_choose_what_is_shown() {
        let all =
            vec![Diagnostic::warning(&at(9, 1), "odd"), Diagnostic::remark(&at(1, 1), "gang")];
        let severities = |reporting| {
            select(all.clone(), reporting).iter().map(|shown| shown.severity).collect::<Vec<_>>()
        };
        let plain = Reporting::default();
        assert_eq!(severities(plain), [Severity::Warning]);
        assert_eq!(
            severities(Reporting { remarks: true, no_warnings: true, ..plain }),
            [Severity::Remark]
        );
        assert_eq!(severities(Reporting { warnings_are_errors: true, ..plain }), [Severity::Error]);
    }
}

//! From Flang's preprocessed output to whole statements, and back to source.
//!
//! Each byte is one `char` here, so text in any encoding comes through unchanged.

use super::text;
use gangway_directives::diagnostic::Location;
use gangway_directives::openmp::separate_keywords;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Statement,
    /// Its text is what follows `!$acc`.
    Directive,
    /// Its text is what follows `!$omp`, with blanks between its keywords.
    OpenMp,
    /// A line for Flang, such as `!dir$`.
    Foreign,
}

#[derive(Debug, Clone)]
pub struct Line {
    pub kind: Kind,
    pub location: Location,
    pub label: Option<u32>,
    pub text: String,
    pub squeezed: String,
}

/// Flang names a file in the current folder `./name`.
fn line_marker(line: &str, current: &Location) -> Option<Location> {
    let (rest, number) = line
        .strip_prefix("#line ")?
        .trim_end()
        .rsplit_once(' ')
        .or_else(|| Some(("", &line[6..])))?;
    let file = match rest.trim_matches('"') {
        "" => current.file.clone(),
        name => {
            let bytes: Vec<_> =
                name.strip_prefix("./").unwrap_or(name).chars().map(|it| it as u8).collect();
            String::from_utf8_lossy(&bytes).into_owned()
        }
    };
    Some(Location { file, line: number.trim().parse().ok()?, column: 0 })
}

pub fn read(preprocessed: &[u8]) -> Vec<Line> {
    let source: String = preprocessed.iter().copied().map(char::from).collect();
    let mut lines = Vec::new();
    let mut next = Location { line: 1, ..Location::default() };
    let mut statement: Option<(Location, String)> = None;
    for physical in source.lines() {
        if let Some(marked) = line_marker(physical, &next) {
            next = marked;
            continue;
        }
        let here = next.clone();
        next.line = next.line.saturating_add(1);
        // Flang keeps a conditional line only if it counts, but leaves its continuations as they were.
        let conditional = physical.strip_prefix("!$").filter(|it| it.starts_with([' ', '&']));
        let own = conditional.unwrap_or(physical);
        let continued = match conditional {
            Some(rest) => rest.trim_start().strip_prefix('&'),
            None => physical.split_once('&').map(|it| it.1),
        };
        match &mut statement {
            _ if own.trim().is_empty() => {}
            Some((_, text)) if text.ends_with('&') => {
                text.pop();
                *text += continued.unwrap_or(own);
            }
            Some((_, text)) if conditional.and(continued).is_some() => {
                *text += continued.unwrap_or(own)
            }
            _ => {
                if let Some((location, joined)) = statement.replace((here, own.to_owned())) {
                    add(&mut lines, &location, joined.trim_start());
                }
            }
        }
    }
    if let Some((location, joined)) = statement {
        add(&mut lines, &location, joined.trim_start());
    }
    lines
}

fn add(lines: &mut Vec<Line>, location: &Location, joined: &str) {
    let mut push = |kind, label, text: &str| {
        let (location, squeezed) = (location.clone(), text::squeeze(text));
        lines.push(Line { kind, location, label, text: text.to_owned(), squeezed });
    };
    let sentinel = joined.get(..5).unwrap_or_default().to_ascii_lowercase();
    if sentinel == "!$acc" {
        return push(Kind::Directive, None, text::lower_case(&joined[5..]).trim());
    } else if sentinel == "!$omp" {
        return push(Kind::OpenMp, None, &separate_keywords(text::lower_case(&joined[5..]).trim()));
    } else if joined.starts_with('!') {
        return push(Kind::Foreign, None, joined);
    }
    // A Hollerith constant may hold anything.
    let is_format = text::number(&text::squeeze(joined)).1.starts_with("format(");
    for statement in if is_format { vec![joined] } else { text::split(joined, ";") } {
        let rest = statement.trim_start_matches(|it: char| it.is_ascii_digit() || it == ' ');
        let label = statement[..statement.len() - rest.len()].replace(' ', "").parse().ok();
        if !rest.is_empty() {
            push(Kind::Statement, label, rest);
        }
    }
}

/// Writes lines that both source forms accept, given no limit on their length.
#[derive(Default)]
pub struct Writer {
    pub bytes: Vec<u8>,
    next: Location,
}

impl Writer {
    pub fn statement(&mut self, location: &Location, label: Option<u32>, text: &str) {
        if text.starts_with("!$") {
            return self.line(location, text);
        }
        let label = label.map(|number| number.to_string()).unwrap_or_default();
        self.line(location, &format!("{label:<5} {text}"));
    }

    pub fn line(&mut self, location: &Location, text: &str) {
        if (&self.next.file, self.next.line) != (&location.file, location.line) {
            self.bytes.extend(format!("#line {} \"{}\"\n", location.line, location.file).bytes());
        }
        self.bytes.extend(text.chars().map(|letter| letter as u8).chain([b'\n']));
        self.next = Location { line: location.line.saturating_add(1), ..location.clone() };
    }
}

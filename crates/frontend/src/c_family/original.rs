//! Finds columns in the user's own files. The preprocessor keeps a directive's line, but joins its
//! continuation lines, squeezes its spaces and expands its macros.

use super::lexer::{Kind, Lexer};
use super::lines::{Place, line_starts};
use gangway_directives::diagnostic::Location;
use gangway_directives::openacc::MAX_DIRECTIVE_BYTES;
use std::collections::HashMap;
use std::ops::Range;

#[derive(Default)]
pub struct Originals {
    /// `None` for a file that cannot be read; its columns stay unknown.
    files: HashMap<String, Option<File>>,
}

struct File {
    text: Vec<u8>,
    starts: Vec<usize>,
}

/// Where the tokens of one directive came from.
pub struct Alignment {
    /// The directive as a whole.
    whole: Location,
    /// A token's offset in the preprocessed directive, its line and its column.
    tokens: Vec<(usize, u32, u32)>,
}

impl Alignment {
    pub fn locate(&self, offset: usize) -> Location {
        match self.tokens[..self.tokens.partition_point(|token| token.0 <= offset)] {
            [.., (_, line, column)] => Location { file: self.whole.file.clone(), line, column },
            [] => self.whole.clone(),
        }
    }
}

impl Originals {
    /// The file, and where `line` starts in it.
    fn open(&mut self, at: &Location) -> Option<(&File, usize)> {
        let file = self.files.entry(at.file.clone()).or_insert_with(|| {
            // `#line` can name anything, and reading a pipe would wait for ever.
            std::fs::metadata(&at.file).ok().filter(|found| found.is_file())?;
            let text = std::fs::read(&at.file).ok()?;
            Some(File { starts: line_starts(&text), text })
        });
        let file = file.as_ref()?;
        Some((file, *file.starts.get((at.line as usize).checked_sub(1)?)?))
    }

    /// Where the token `spelling`, which the preprocessor put at `place`, was written.
    pub fn locate_token(&mut self, place: Place, spelling: &str) -> Location {
        let mut location = place.location();
        if let Some((file, start)) = self.open(&location) {
            let line = file.logical_line(start);
            let squeezed = start + location.column as usize - 1;
            let same = |token: &&Token| file.spelling(token) == spelling.as_bytes();
            if let Some(token) = line.iter().filter(same).find(|token| token.1.start >= squeezed) {
                (location.line, location.column) = file.line_and_column(token.1.start);
            }
        }
        location
    }

    /// `expanded` is what follows `#pragma acc` or `#pragma omp` on the preprocessed line at `place`.
    pub fn align(&mut self, place: Place, expanded: &[u8]) -> Alignment {
        let mut alignment = Alignment { whole: place.location(), tokens: Vec::new() };
        let Some((file, start)) = self.open(&alignment.whole) else { return alignment };
        let line = file.logical_line(start);
        let is =
            |index: usize, word: &[u8]| line.get(index).is_some_and(|t| file.spelling(t) == word);
        if is(0, b"#") && is(1, b"pragma") && (is(2, b"acc") || is(2, b"omp")) && line.len() > 3 {
            alignment.tokens = file.align(&line[3..], expanded);
        } else if let Some(first) = line.first() {
            // It came from `_Pragma`, perhaps through a macro.
            let from =
                line.iter().find(|token| file.spelling(token) == b"_Pragma").unwrap_or(first);
            (alignment.whole.line, alignment.whole.column) = file.line_and_column(from.1.start);
        }
        alignment
    }
}

type Token = (Kind, Range<usize>);

fn nesting(kind: Kind) -> i32 {
    match kind {
        Kind::Mark(b'(' | b'[' | b'{') => 1,
        Kind::Mark(b')' | b']' | b'}') => -1,
        _ => 0,
    }
}

impl File {
    fn spelling(&self, token: &Token) -> &[u8] {
        &self.text[token.1.clone()]
    }

    fn line_and_column(&self, offset: usize) -> (u32, u32) {
        let line = self.starts.partition_point(|&start| start <= offset);
        (line as u32, (offset - self.starts[line - 1] + 1) as u32)
    }

    /// Only the start of a line that is no `#` line, since it may hold any number of `_Pragma`s.
    fn logical_line(&self, start: usize) -> Vec<Token> {
        const MAX_PLAIN_LINE: usize = 512;
        let rest = &self.text[start..];
        let hash = rest.iter().take(MAX_PLAIN_LINE).find(|b| b.is_ascii_graphic()) == Some(&b'#');
        let limit = if hash { 4 * MAX_DIRECTIVE_BYTES } else { MAX_PLAIN_LINE };
        let mut lexer = Lexer::within_line(&rest[..rest.len().min(limit)]);
        let tokens = std::iter::from_fn(|| if lexer.at_line_end() { None } else { lexer.next() });
        tokens.map(|(kind, bytes)| (kind, start + bytes.start..start + bytes.end)).collect()
    }

    /// Walks both token lists. Where they differ the written token is a macro, and it gets every
    /// expanded token up to the one that was written after it.
    fn align(&self, written: &[Token], expanded: &[u8]) -> Vec<(usize, u32, u32)> {
        let mut aligned = Vec::new();
        let mut next = 0;
        let mut in_macro: Option<(usize, i32)> = None;
        for (kind, bytes) in Lexer::within_line(expanded) {
            let matches = |index: usize| {
                written.get(index).is_some_and(|t| self.spelling(t) == &expanded[bytes.clone()])
            };
            if in_macro.is_none() && !matches(next) {
                in_macro = Some((next.min(written.len() - 1), 0));
                next = after_macro(written, next);
            }
            let from = match &mut in_macro {
                Some((name, depth)) if *depth > 0 || !matches(next) => {
                    *depth += nesting(kind);
                    *name
                }
                _ => {
                    in_macro = None;
                    next += 1;
                    next - 1
                }
            };
            let (line, column) = self.line_and_column(written[from].1.start);
            aligned.push((bytes.start, line, column));
        }
        let (line, column) = self.line_and_column(written[written.len() - 1].1.end);
        aligned.push((expanded.len(), line, column));
        aligned
    }
}

/// Passes a macro's name, and its arguments if it has any.
fn after_macro(written: &[Token], name: usize) -> usize {
    let mut next = name + 1;
    let mut depth = 0;
    while let Some(&(kind, _)) = written.get(next).filter(|t| depth > 0 || t.0 == Kind::Mark(b'('))
    {
        depth += nesting(kind);
        next += 1;
    }
    next
}

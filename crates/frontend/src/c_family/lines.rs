//! Line markers: which line of which file each byte of preprocessed text came from.

use gangway_directives::diagnostic::Location;
use std::cell::OnceCell;

pub struct Lines<'a> {
    text: &'a [u8],
    markers: Vec<Marker<'a>>,
    /// Made when first needed: most files have no directive.
    starts: OnceCell<Vec<usize>>,
}

#[derive(Clone, Copy)]
struct Marker<'a> {
    /// Where the marker's own line ends; the line after it has the number `line`.
    end: usize,
    line: u32,
    quoted_file: &'a str,
    system: bool,
}

/// A place in the user's source, as a line marker would state it.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub quoted_file: &'a str,
    pub line: u32,
    /// In the preprocessed line, where only the first token keeps its column.
    pub column: u32,
    pub system: bool,
}

pub fn line_starts(text: &[u8]) -> Vec<usize> {
    std::iter::once(0).chain(memchr::memchr_iter(b'\n', text).map(|end| end + 1)).collect()
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self { text, markers: Vec::new(), starts: OnceCell::new() }
    }

    /// Notes the `#` line that ends at `end`, if it is a line marker.
    pub fn note(&mut self, line: &'a [u8], end: usize) -> Option<()> {
        // Clang writes a file name's other bytes in octal.
        let rest = str::from_utf8(&line[1..]).ok()?;
        let (number, rest) = rest.strip_prefix("line").unwrap_or(rest).trim().split_once(' ')?;
        let (quoted_file, flags) = rest.split_at(rest.rfind('"')? + 1);
        let line = number.parse().ok()?;
        self.markers.push(Marker { end, line, quoted_file, system: flags.contains('3') });
        Some(())
    }

    /// Where the second line starts, if the first is a marker: that one names the main file.
    pub fn after_first_marker(&self) -> usize {
        let first = self.markers.first().filter(|marker| !self.text[..marker.end].contains(&b'\n'));
        first.map_or(0, |marker| (marker.end + 1).min(self.text.len()))
    }

    pub fn place(&self, offset: usize) -> Place<'a> {
        let starts = self.starts.get_or_init(|| line_starts(self.text));
        let row = |offset| starts.partition_point(|&start| start <= offset) - 1;
        let column = (offset - starts[row(offset)] + 1) as u32;
        match self.markers[..self.markers.partition_point(|marker| marker.end < offset)] {
            [.., Marker { end, line, quoted_file, system }] => {
                let line = line.saturating_add((row(offset) - row(end) - 1) as u32);
                Place { quoted_file, line, column, system }
            }
            [] => Place {
                quoted_file: "\"<stdin>\"",
                line: row(offset) as u32 + 1,
                column,
                system: false,
            },
        }
    }
}

impl Place<'_> {
    pub fn location(&self) -> Location {
        Location { file: self.file(), line: self.line, column: self.column }
    }

    pub fn file(&self) -> String {
        let mut name = Vec::new();
        let mut rest = self.quoted_file.as_bytes().get(1..).unwrap_or_default();
        loop {
            let (byte, length) = match *rest {
                [] | [b'"'] => return String::from_utf8_lossy(&name).into_owned(),
                [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', ..] => {
                    ((a - b'0') << 6 | (b - b'0') << 3 | (c - b'0'), 4)
                }
                [b'\\', b't', ..] => (b'\t', 2),
                [b'\\', b'n', ..] => (b'\n', 2),
                [b'\\', byte, ..] => (byte, 2),
                [byte, ..] => (byte, 1),
            };
            name.push(byte);
            rest = &rest[length..];
        }
    }

    /// Ends the line, and starts one that Clang takes for `line` of this file.
    pub fn marker(&self, line: u32, system: bool) -> String {
        format!("\n# {line} {}{}\n", self.quoted_file, if system { " 3" } else { "" })
    }

    /// After this text, the next byte is at this place again.
    pub fn resume(&self) -> String {
        self.marker(self.line, self.system) + &indent(self.column)
    }
}

/// The spaces before `column`. Columns far to the right are given up, or a long line that is
/// broken many times would grow with the square of its length.
pub fn indent(column: u32) -> String {
    const MAX_COLUMN: u32 = 512;
    " ".repeat(column.clamp(1, MAX_COLUMN) as usize - 1)
}

//! Splits C or C++ bytes into tokens, only as finely as finding statements needs. Accepts anything:
//! what is not valid is left for Clang to report.

use memchr::{memchr, memmem};
use std::ops::Range;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Word,
    Literal,
    /// One character. A digraph counts as the character that it stands for.
    Mark(u8),
    /// `::`
    Scope,
    /// `->`
    Arrow,
    /// Any other operator of several characters.
    Operator,
    /// A whole line that starts with `#`.
    HashLine,
    /// A [`Self::HashLine`] that holds a directive.
    Directive,
    End,
}

pub struct Lexer<'a> {
    text: &'a [u8],
    at: usize,
    line_start: bool,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self { text, at: 0, line_start: true }
    }

    /// For text inside a line, where `#` is an ordinary token.
    pub fn within_line(text: &'a [u8]) -> Self {
        Self { text, at: 0, line_start: false }
    }

    /// Whether the next token is on another line, not counting lines that are continued.
    pub fn at_line_end(&mut self) -> bool {
        self.skip_blanks();
        self.line_start || self.at == self.text.len()
    }

    fn skip_blanks(&mut self) {
        loop {
            let rest = &self.text[self.at..];
            self.at += match rest {
                [b'\n', ..] => {
                    self.line_start = true;
                    1
                }
                [b' ' | b'\t' | b'\r' | 0x0b | 0x0c, ..] => 1,
                [b'\\', b'\n', ..] => 2,
                [b'\\', b'\r', b'\n', ..] | [0xef, 0xbb, 0xbf, ..] => 3,
                [b'/', b'/', ..] => line_length(rest),
                [b'/', b'*', inside @ ..] => {
                    memmem::find(inside, b"*/").map_or(rest.len(), |end| end + 4)
                }
                _ => return,
            };
        }
    }
}

impl Iterator for Lexer<'_> {
    type Item = (Kind, Range<usize>);

    fn next(&mut self) -> Option<Self::Item> {
        self.skip_blanks();
        let rest = &self.text[self.at..];
        let (kind, length) = match *rest {
            [] => return None,
            [b'#', ..] if self.line_start => (Kind::HashLine, line_length(rest)),
            [b'"' | b'\'', ..] => (Kind::Literal, quoted_length(rest)),
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (Kind::Literal, number_length(rest)),
            [first, ..] if is_word_part(first) => word(rest),
            _ => punctuation(rest),
        };
        self.line_start = false;
        self.at += length;
        Some((kind, self.at - length..self.at))
    }
}

pub fn is_word_part(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$' || !byte.is_ascii()
}

fn line_length(text: &[u8]) -> usize {
    memchr(b'\n', text).unwrap_or(text.len())
}

fn word(text: &[u8]) -> (Kind, usize) {
    let length = text.iter().position(|&byte| !is_word_part(byte)).unwrap_or(text.len());
    if text.get(length) == Some(&b'"')
        && matches!(&text[..length], b"R" | b"LR" | b"uR" | b"UR" | b"u8R")
        && let Some(body) = raw_string_length(&text[length + 1..])
    {
        return (Kind::Literal, length + 1 + body);
    }
    (Kind::Word, length)
}

/// `text` starts after the opening quote.
fn raw_string_length(text: &[u8]) -> Option<usize> {
    const MAX_DELIMITER: usize = 16;
    let open = text.iter().take(MAX_DELIMITER + 1).position(|&byte| byte == b'(')?;
    let close = [b")", &text[..open], b"\""].concat();
    Some(memmem::find(text, &close).map_or(text.len(), |end| end + close.len()))
}

/// A quote that is never closed ends with its line.
fn quoted_length(text: &[u8]) -> usize {
    let mut at = 1;
    while let Some(&byte) = text.get(at) {
        match byte {
            b'\n' => return at,
            b'\\' => at += 2,
            _ if byte == text[0] => return at + 1,
            _ => at += 1,
        }
    }
    text.len()
}

fn number_length(text: &[u8]) -> usize {
    let mut at = 1;
    loop {
        at += match text[at - 1..] {
            [b'e' | b'E' | b'p' | b'P', b'+' | b'-', ..] | [_, b'.', ..] => 1,
            [_, b'\'', next, ..] if next.is_ascii_alphanumeric() => 2,
            [_, next, ..] if is_word_part(next) => 1,
            _ => return at,
        };
    }
}

fn punctuation(text: &[u8]) -> (Kind, usize) {
    match *text {
        // `vector<::T>` holds no digraph.
        [b'<', b':', b':', next, ..] if next != b':' && next != b'>' => (Kind::Mark(b'<'), 1),
        [b'<', b':', ..] => (Kind::Mark(b'['), 2),
        [b':', b'>', ..] => (Kind::Mark(b']'), 2),
        [b'<', b'%', ..] => (Kind::Mark(b'{'), 2),
        [b'%', b'>', ..] => (Kind::Mark(b'}'), 2),
        [b':', b':', ..] => (Kind::Scope, 2),
        [b'-', b'>', ..] => (Kind::Arrow, 2),
        // `>>` stays two tokens, since it may close two templates.
        [b'<', b'<', ..]
        | [b'+', b'+', ..]
        | [b'-', b'-', ..]
        | [b'&', b'&', ..]
        | [b'|', b'|', ..]
        | [
            b'=' | b'!' | b'<' | b'>' | b'+' | b'-' | b'*' | b'/' | b'%' | b'&' | b'|' | b'^',
            b'=',
            ..,
        ] => (Kind::Operator, 2),
        _ => (Kind::Mark(text[0]), 1),
    }
}

//! Preprocessed text as tokens with matched brackets. Of the `#` lines, only directives are
//! tokens: OpenACC's, and OpenMP's in a file that uses a device.

use super::lexer::{Kind, Lexer, is_word_part};
use super::lines::{Lines, Place};
use gangway_directives::openmp;
use memchr::{memchr, memmem};
use std::ops::Range;

#[derive(Clone, Copy)]
struct Token {
    kind: Kind,
    start: u32,
    end: u32,
    /// The bracket that matches this one; otherwise the token's own index.
    partner: u32,
}

pub struct Source<'a> {
    pub text: &'a [u8],
    pub lines: Lines<'a>,
    /// The tokens that are directives.
    pub directives: Vec<usize>,
    /// The `#` lines that Clang must not see.
    pub dropped: Vec<Range<usize>>,
    /// The first bracket that has no partner.
    pub unmatched: Option<usize>,
    tokens: Vec<Token>,
}

/// Splits off the word that `text` starts with.
fn first_word(text: &[u8]) -> (&[u8], &[u8]) {
    let text = text.trim_ascii_start();
    text.split_at(text.iter().position(|&byte| !is_word_part(byte)).unwrap_or(text.len()))
}

/// The first word of a `#pragma` line, and the rest.
fn pragma(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let (word, rest) = first_word(&line[1..]);
    (word == b"pragma").then(|| first_word(rest))
}

/// Whether Clang's preprocessed output, where each pragma starts a line, has OpenMP for a device.
pub fn has_offload(preprocessed: &[u8]) -> bool {
    const START: &[u8] = b"#pragma omp ";
    memmem::find_iter(preprocessed, START).any(|start| {
        let (before, rest) = (&preprocessed[..start], &preprocessed[start + START.len()..]);
        let line = &rest[..memchr(b'\n', rest).unwrap_or(rest.len())];
        before.iter().rfind(|&&byte| byte != b' ').is_none_or(|&byte| byte == b'\n')
            && openmp::asks_for_device(&String::from_utf8_lossy(line))
    })
}

/// Whether Clang wants a loop straight after this pragma.
fn is_loop_hint(name: &[u8], rest: &[u8]) -> bool {
    matches!(
        (name, first_word(rest).0),
        (b"unroll" | b"nounroll" | b"unroll_and_jam" | b"nounroll_and_jam", _)
            | (b"GCC", b"unroll" | b"nounroll")
            | (b"clang", b"loop")
    )
}

impl<'a> Source<'a> {
    /// `text` is shorter than 4 GiB.
    pub fn new(text: &'a [u8], keep_openmp: bool) -> Self {
        let mut source = Self {
            text,
            lines: Lines::new(text),
            directives: Vec::new(),
            dropped: Vec::new(),
            unmatched: None,
            tokens: Vec::new(),
        };
        let offloads = keep_openmp && has_offload(text);
        let mut open = Vec::new();
        let mut loop_hints = Vec::new();
        for (kind, bytes) in Lexer::new(text) {
            if kind != Kind::HashLine {
                loop_hints.clear();
                source.push(kind, bytes, &mut open);
                continue;
            }
            let line = &text[bytes.clone()];
            match pragma(line) {
                Some((name, _)) if name == b"acc" || (offloads && name == b"omp") => {
                    // Markers will come between these hints and their loop.
                    source.dropped.append(&mut loop_hints);
                    source.directives.push(source.tokens.len());
                    source.push(Kind::Directive, bytes, &mut open);
                }
                Some((b"omp", _)) if !keep_openmp => source.dropped.push(bytes),
                Some((name, rest)) if is_loop_hint(name, rest) => loop_hints.push(bytes),
                Some(_) => {}
                // Left by `-dD`. Clang would expand these macros a second time.
                None if matches!(first_word(&line[1..]).0, b"define" | b"undef") => {
                    source.dropped.push(bytes);
                }
                None => _ = source.lines.note(line, bytes.end),
            }
        }
        source.unmatched = source.unmatched.or(open.pop());
        source
    }

    fn push(&mut self, kind: Kind, bytes: Range<usize>, open: &mut Vec<usize>) {
        let index = self.tokens.len();
        let mut partner = index;
        match kind {
            Kind::Mark(b'(' | b'[' | b'{') => open.push(index),
            Kind::Mark(closer @ (b')' | b']' | b'}')) => {
                let wanted = if closer == b')' { b'(' } else { closer - 2 };
                match open.pop() {
                    Some(opener) if self.is(opener, wanted) => {
                        self.tokens[opener].partner = index as u32;
                        partner = opener;
                    }
                    opener => self.unmatched = self.unmatched.or(opener).or(Some(index)),
                }
            }
            _ => {}
        }
        let (start, end) = (bytes.start as u32, bytes.end as u32);
        self.tokens.push(Token { kind, start, end, partner: partner as u32 });
    }

    pub fn len(&self) -> usize {
        self.tokens.len()
    }

    /// [`Kind::End`] outside the file, so an index may run past either end.
    pub fn kind(&self, index: usize) -> Kind {
        self.tokens.get(index).map_or(Kind::End, |token| token.kind)
    }

    pub fn is(&self, index: usize, mark: u8) -> bool {
        self.kind(index) == Kind::Mark(mark)
    }

    pub fn bytes(&self, index: usize) -> Range<usize> {
        let end = self.text.len();
        self.tokens.get(index).map_or(end..end, |token| token.start as usize..token.end as usize)
    }

    /// Empty if it is not UTF-8.
    pub fn spelling(&self, index: usize) -> &'a str {
        str::from_utf8(&self.text[self.bytes(index)]).unwrap_or("")
    }

    pub fn partner(&self, index: usize) -> usize {
        self.tokens.get(index).map_or(index, |token| token.partner as usize)
    }

    /// The token after this one, or after the brackets that it opens.
    pub fn after(&self, index: usize) -> usize {
        self.partner(index).max(index) + 1
    }

    pub fn place(&self, index: usize) -> Place<'a> {
        self.lines.place(self.bytes(index).start)
    }

    pub fn is_openmp(&self, index: usize) -> bool {
        self.kind(index) == Kind::Directive
            && matches!(pragma(&self.text[self.bytes(index)]), Some((b"omp", _)))
    }

    /// What follows `#pragma acc` or `#pragma omp`.
    pub fn directive_text(&self, index: usize) -> &'a [u8] {
        pragma(&self.text[self.bytes(index)]).map_or(&[], |(_, rest)| rest.trim_ascii())
    }

    /// Whether the brackets that open at `index` hold a directive.
    pub fn holds_directive(&self, index: usize) -> bool {
        let next = self.directives.partition_point(|&directive| directive < index);
        self.directives.get(next).is_some_and(|&directive| directive < self.partner(index))
    }
}

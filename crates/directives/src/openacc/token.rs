//! A directive's tokens, with brackets matched, and runs of them.

use super::{MAX_BRACKET_DEPTH, MAX_DIRECTIVE_BYTES, fortran};
use crate::diagnostic::{Diagnostic, Location};
use crate::directive::Expression;

#[derive(Clone, Copy)]
struct Token<'a> {
    /// A digraph has the text of the bracket that it stands for.
    text: &'a str,
    start: usize,
    end: usize,
    /// The index after this token, or after the bracket that closes it.
    next: usize,
}

pub struct Source<'a> {
    text: &'a str,
    tokens: Vec<Token<'a>>,
    is_fortran: bool,
    locate: &'a dyn Fn(usize) -> Location,
}

impl<'a> Source<'a> {
    pub fn new(
        text: &'a str,
        is_fortran: bool,
        locate: &'a dyn Fn(usize) -> Location,
    ) -> Result<Self, Diagnostic> {
        if text.len() > MAX_DIRECTIVE_BYTES {
            let message = format!("this directive is longer than {MAX_DIRECTIVE_BYTES} bytes");
            return Err(Diagnostic::error(&locate(0), message).with_hint("split it into several"));
        }
        let mut source = Self { text, tokens: Vec::new(), is_fortran, locate };
        source.tokenize()?;
        source.match_brackets()?;
        Ok(source)
    }

    pub fn all(&self) -> Tokens<'_> {
        Tokens { source: self, start: 0, end: self.tokens.len() }
    }

    fn error(&self, offset: usize, message: String, hint: impl Into<String>) -> Diagnostic {
        Diagnostic::error(&(self.locate)(offset), message).with_hint(hint)
    }

    fn tokenize(&mut self) -> Result<(), Diagnostic> {
        let mut rest = self.text.trim_start();
        let mut depth = 0;
        while let Some(first) = rest.chars().next() {
            depth += i32::from(first == '(') - i32::from(first == ')');
            let start = self.text.len() - rest.len();
            let length = match first {
                '"' | '\'' => quoted_length(rest).ok_or_else(|| {
                    self.error(start, "this quote is never closed".into(), format!("add a {first}"))
                })?,
                '#' | '\\' | '@' | '`' => {
                    return Err(self.error(start, format!("stray '{first}'"), "remove it"));
                }
                '0'..='9' => length_while(rest, |c| is_word_part(c) || c == '.' || c == '\''),
                _ if is_word_part(first) && self.is_fortran && depth == 0 => {
                    fortran::keyword_length(&rest[..length_while(rest, is_word_part)])
                }
                _ if is_word_part(first) => length_while(rest, is_word_part),
                _ if rest.starts_with("<::") => 1,
                _ => ["::", "->", "&&", "||", "<:", ":>"]
                    .iter()
                    .find(|pair| rest.starts_with(**pair))
                    .map_or(first.len_utf8(), |pair| pair.len()),
            };
            let text = match &rest[..length] {
                "<:" => "[",
                ":>" => "]",
                text => text,
            };
            let next = self.tokens.len() + 1;
            self.tokens.push(Token { text, start, end: start + length, next });
            rest = rest[length..].trim_start();
        }
        Ok(())
    }

    fn match_brackets(&mut self) -> Result<(), Diagnostic> {
        let mut open: Vec<usize> = Vec::new();
        for index in 0..self.tokens.len() {
            let Token { text, start, .. } = self.tokens[index];
            if closer(text).is_some() {
                open.push(index);
                if open.len() > MAX_BRACKET_DEPTH {
                    let message = format!("brackets nest more than {MAX_BRACKET_DEPTH} deep");
                    return Err(self.error(start, message, "compute the value in a variable"));
                }
            } else if matches!(text, ")" | "]" | "}") {
                let Some(opener) = open.pop() else {
                    return Err(self.error(start, format!("'{text}' closes nothing"), "remove it"));
                };
                if closer(self.tokens[opener].text) != Some(text) {
                    return Err(self.unclosed(opener));
                }
                self.tokens[opener].next = index + 1;
            }
        }
        open.pop().map_or(Ok(()), |opener| Err(self.unclosed(opener)))
    }

    fn unclosed(&self, opener: usize) -> Diagnostic {
        let Token { text, start, .. } = self.tokens[opener];
        let hint = match text {
            "{" => "put the '{' on the line after the directive".to_owned(),
            _ => format!(
                "add '{}'; to continue a directive, end its line with '{}'",
                closer(text).unwrap_or_default(),
                if self.is_fortran { '&' } else { '\\' }
            ),
        };
        self.error(start, format!("this '{text}' is never closed"), hint)
    }
}

fn closer(opener: &str) -> Option<&'static str> {
    match opener {
        "(" => Some(")"),
        "[" => Some("]"),
        "{" => Some("}"),
        _ => None,
    }
}

fn is_word_part(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '$' || !(c.is_ascii() || c.is_whitespace())
}

fn length_while(text: &str, belongs: impl Fn(char) -> bool) -> usize {
    text.find(|c| !belongs(c)).unwrap_or(text.len())
}

fn quoted_length(text: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    let mut at = 1;
    while *bytes.get(at)? != bytes[0] {
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    Some(at + 1)
}

/// A run of tokens whose brackets are balanced. Reading from it moves its start.
#[derive(Clone, Copy)]
pub struct Tokens<'a> {
    source: &'a Source<'a>,
    start: usize,
    end: usize,
}

impl<'a> Tokens<'a> {
    pub fn is_empty(&self) -> bool {
        self.start == self.end
    }

    pub fn is_fortran(&self) -> bool {
        self.source.is_fortran
    }

    /// The next token's text; empty at the end.
    pub fn peek(&self) -> &'a str {
        if self.is_empty() { "" } else { self.source.tokens[self.start].text }
    }

    pub fn location(&self) -> Location {
        let token = self.source.tokens.get(self.start);
        (self.source.locate)(token.map_or(self.source.text.len(), |token| token.start))
    }

    pub fn error(&self, message: impl Into<String>, hint: impl Into<String>) -> Diagnostic {
        Diagnostic::error(&self.location(), message).with_hint(hint)
    }

    /// As written.
    pub fn text(&self) -> &'a str {
        match &self.source.tokens[self.start..self.end] {
            [] => "",
            [only] => &self.source.text[only.start..only.end],
            [first, .., last] => &self.source.text[first.start..last.end],
        }
    }

    pub fn expression(&self) -> Expression {
        Expression { text: self.text().to_owned(), location: self.location() }
    }

    /// Passes one token, or a whole bracketed group.
    pub fn skip(&mut self) {
        if !self.is_empty() {
            self.start = self.source.tokens[self.start].next;
        }
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.peek() == text;
        if found {
            self.skip();
        }
        found
    }

    pub fn word(&mut self) -> Option<&'a str> {
        let text = self.peek();
        text.starts_with(|c: char| is_word_part(c) && !c.is_ascii_digit()).then(|| {
            self.skip();
            text
        })
    }

    /// What is inside the brackets that come next, if they open with `opener`.
    pub fn group(&mut self, opener: &str) -> Option<Self> {
        let start = self.start + 1;
        self.eat(opener).then(|| Self { start, end: self.start - 1, ..*self })
    }

    /// A word and its colon, such as `readonly:`.
    pub fn label(&mut self) -> Option<&'a str> {
        let mut ahead = *self;
        let word = ahead.word().filter(|_| ahead.eat(":"))?;
        *self = ahead;
        Some(word)
    }

    pub fn eat_label(&mut self, label: &str) -> bool {
        self.peek() == label && self.label().is_some()
    }

    /// The tokens from here to where `later` has got to.
    pub fn until(&self, later: &Self) -> Self {
        Self { end: later.start, ..*self }
    }

    /// Passes the template arguments that come next, if `::` or a call follows them. Otherwise the
    /// `<` is taken for a comparison.
    pub fn skip_template_arguments(&mut self) -> bool {
        // Bounds the search, so that a long list of comparisons takes linear time.
        const MAX_TOKENS: usize = 64;
        if self.peek() != "<" || self.is_fortran() {
            return false;
        }
        let mut ahead = *self;
        let mut depth = 0;
        for _ in 0..MAX_TOKENS {
            depth += i32::from(ahead.peek() == "<") - i32::from(ahead.peek() == ">");
            ahead.skip();
            if depth == 0 {
                break;
            }
        }
        let found = depth == 0 && matches!(ahead.peek(), "::" | "(" | "{");
        if found {
            *self = ahead;
        }
        found
    }

    /// Splits at the first `separator` that is outside brackets and outside any `?:`.
    pub fn split_once(&self, separator: &str) -> Option<(Self, Self)> {
        let mut rest = *self;
        let mut questions = 0;
        while !rest.is_empty() {
            match rest.peek() {
                "?" => questions += 1,
                ":" if questions > 0 => questions -= 1,
                text if text == separator && questions == 0 => {
                    let before = self.until(&rest);
                    rest.skip();
                    return Some((before, rest));
                }
                _ => {}
            }
            if !rest.skip_template_arguments() {
                rest.skip();
            }
        }
        None
    }

    /// The items between commas; at least one, which may be empty.
    pub fn list(&self) -> Vec<Self> {
        let mut items = Vec::new();
        let mut rest = *self;
        while let Some((item, after)) = rest.split_once(",") {
            items.push(item);
            rest = after;
        }
        items.push(rest);
        items
    }
}

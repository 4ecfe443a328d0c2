//! Changes to the preprocessed text, collected in any order and made in one pass.

use std::ops::Range;

#[derive(Default)]
pub struct Edits {
    edits: Vec<(Range<usize>, Vec<u8>)>,
}

impl Edits {
    /// The ranges must not overlap.
    pub fn replace(&mut self, bytes: Range<usize>, text: impl Into<Vec<u8>>) {
        self.edits.push((bytes, text.into()));
    }

    /// Insertions at one offset keep their order.
    pub fn insert(&mut self, offset: usize, text: impl Into<Vec<u8>>) {
        self.replace(offset..offset, text);
    }

    pub fn apply(mut self, text: &[u8]) -> Vec<u8> {
        self.edits.sort_by_key(|(bytes, _)| (bytes.start, bytes.end));
        let added: usize = self.edits.iter().map(|(_, text)| text.len()).sum();
        let mut result = Vec::with_capacity(text.len() + added);
        let mut copied = 0;
        for (bytes, replacement) in self.edits {
            result.extend_from_slice(&text[copied..bytes.start]);
            result.extend(replacement);
            copied = bytes.end;
        }
        result.extend_from_slice(&text[copied..]);
        result
    }
}

//! `@file` arguments, quoted as GCC reads them. Shell quoting differs: it has comments.

use crate::error::{Error, Result};
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};

/// Far above real builds; it stops a file that names itself.
const DEEPEST_NESTING: usize = 32;

pub fn expand(words: impl Iterator<Item = OsString>) -> Result<Vec<OsString>> {
    let mut expanded = Vec::new();
    for word in words {
        expand_word(word, 0, &mut expanded)?;
    }
    Ok(expanded)
}

fn expand_word(word: OsString, depth: usize, expanded: &mut Vec<OsString>) -> Result<()> {
    let path = word.as_bytes().strip_prefix(b"@").map(OsStr::from_bytes);
    // As with GCC, a word that names no file is an ordinary argument.
    let Some(text) = path.and_then(|path| std::fs::read(path).ok()) else {
        expanded.push(word);
        return Ok(());
    };
    if depth == DEEPEST_NESTING {
        return Err(Error::Usage(format!(
            "the response file '{}' includes itself",
            word.display()
        )));
    }
    split(&text).into_iter().try_for_each(|word| expand_word(word, depth + 1, expanded))
}

fn split(text: &[u8]) -> Vec<OsString> {
    let mut words = Vec::new();
    let mut word: Option<Vec<u8>> = None;
    let mut quote = None;
    let mut bytes = text.strip_prefix(b"\xef\xbb\xbf").unwrap_or(text).iter().copied();
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => word.get_or_insert_default().extend(bytes.next()),
            _ if quote == Some(byte) => quote = None,
            b'"' | b'\'' if quote.is_none() => {
                quote = Some(byte);
                word.get_or_insert_default();
            }
            _ if quote.is_none() && byte.is_ascii_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(byte),
        }
    }
    words.into_iter().chain(word).map(OsString::from_vec).collect()
}

/// The text of a response file that holds `words`.
pub fn join<'a>(words: impl Iterator<Item = &'a OsStr>) -> Vec<u8> {
    let mut text = Vec::new();
    for word in words {
        text.push(b'"');
        for &byte in word.as_bytes() {
            if matches!(byte, b'"' | b'\\') {
                text.push(b'\\');
            }
            text.push(byte);
        }
        text.extend(b"\"\n");
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_and_escapes_keep_words_whole() {
        let words = split(b"-c \"a b.c\"\r\n-DX='\"y\"' c\\ d.c #e \"\"");
        assert_eq!(words, ["-c", "a b.c", "-DX=\"y\"", "c d.c", "#e", ""]);
    }

    #[test]
    fn joined_words_split_back() {
        let words = ["a b", "c\"d", "e\\f", "$g\nh"];
        assert_eq!(split(&join(words.iter().map(OsStr::new))), words);
    }

    #[test]
    fn a_file_that_names_itself_is_refused() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let word = format!("@{}", file.path().display());
        std::fs::write(&file, format!("{word} {word}")).unwrap();
        let error = expand([word.into()].into_iter()).unwrap_err();
        assert!(error.to_string().ends_with("includes itself"));
    }
}

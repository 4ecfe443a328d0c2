//! Whether a source holds directives, found without preprocessing it where that can be done.
//!
//! Preprocessing a file only to look at it would cost a third of Clang's time. So a file that shows
//! no sign of a directive is compiled as it is, Clang lists the headers that it read, and those are
//! searched for signs afterwards. Only a sign makes the exact test necessary.

use memchr::memmem;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

/// Evidence from unpreprocessed text. It may raise a false alarm, but misses no directive.
#[derive(Debug, Default)]
pub struct Signs {
    /// `acc` where a directive's name could follow it.
    directive: bool,
    /// `acc` as a variable would be used, but also as a macro's argument could be.
    word: bool,
    pragma_operator: bool,
}

impl Signs {
    pub fn suggest_directives(&self) -> bool {
        self.directive || (self.word && self.pragma_operator)
    }

    pub fn search(&mut self, text: &[u8]) {
        self.search_for_acc(text);
        self.pragma_operator |= memmem::find(text, b"_Pragma").is_some();
    }

    /// Searches the files of Clang's `-dependency-dot` graph.
    pub fn search_headers(&mut self, graph: &[u8]) {
        for line in graph.split(|&byte| byte == b'\n') {
            let Some(start) = memmem::find(line, b"label=\"") else { continue };
            let name = &line[start + b"label=\"".len()..];
            let name = Path::new(OsStr::from_bytes(name.strip_suffix(b"\"];").unwrap_or(name)));
            // The graph drops the slash that starts an absolute path.
            let texts: Vec<_> = [Path::new("/").join(name), name.to_owned()]
                .iter()
                .filter_map(|path| std::fs::read(path).ok())
                .collect();
            self.directive |= texts.is_empty();
            for text in texts {
                // The C library uses `_Pragma` in every program, for its own ends.
                if name.starts_with("usr/include") || name.starts_with("usr/lib") {
                    self.search_for_acc(&text);
                } else {
                    self.search(&text);
                }
            }
        }
    }

    fn search_for_acc(&mut self, text: &[u8]) {
        for start in memmem::find_iter(text, b"acc") {
            let (before, after) = (&text[..start], &text[start + 3..]);
            if before.last().is_some_and(is_word_byte) || after.first().is_some_and(is_word_byte) {
                continue;
            }
            self.word = true;
            let blanks = after.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
            self.directive |= before.trim_ascii_end().ends_with(b"pragma")
                || match after[blanks..] {
                    [b'/', b'*' | b'/', ..] | [] => true,
                    [next, ..] => !b"=+-*/%;,.()[]{}<>&|^?:!".contains(&next),
                };
        }
    }
}

fn is_word_byte(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || *byte == b'_'
}

/// The exact test, on Clang's preprocessed output, where each pragma starts a line.
pub fn has_directives(preprocessed: &[u8]) -> bool {
    memmem::find_iter(preprocessed, b"#pragma acc").any(|start| {
        let starts_line = preprocessed[..start]
            .iter()
            .rev()
            .find(|&&byte| byte != b' ')
            .is_none_or(|&byte| byte == b'\n');
        starts_line && !preprocessed.get(start + b"#pragma acc".len()).is_some_and(is_word_byte)
    })
}

/// Preprocessed text whose OpenACC directives are empty lines.
pub fn without_directives(preprocessed: &[u8]) -> Vec<u8> {
    let lines = preprocessed.split(|&byte| byte == b'\n');
    let kept: Vec<_> = lines.map(|line| if has_directives(line) { &[] } else { line }).collect();
    kept.join(&b'\n')
}

#[cfg(test)]
mod tests {
    use super::*;

    fn suggests(text: &str) -> bool {
        let mut signs = Signs::default();
        signs.search(text.as_bytes());
        signs.suggest_directives()
    }

    #[test]
    fn every_way_to_write_a_directive_is_a_sign() {
        for text in [
            "#pragma acc kernels",
            "#  pragma\tacc/**/loop",
            "#pragma acc \\\r\n loop",
            "#pragma acc (",
            "_Pragma(\"acc loop\")",
            "PRAGMA(acc __VA_ARGS__)",
            "#define MODEL acc\n",
            "#define P(model, x) _Pragma(TEXT(model x))\nP(acc, loop)",
        ] {
            assert!(suggests(text), "{text}");
        }
    }

    #[test]
    fn an_accumulator_is_no_sign() {
        assert!(!suggests("double acc = 0; acc += f(acc, access); acc_init(0); return acc;"));
    }

    #[test]
    fn only_a_pragma_line_is_a_directive() {
        assert!(has_directives(b"int x;\n  #pragma acc loop\n"));
        assert!(!has_directives(b"puts(\"#pragma acc loop\");\n#pragma accelerate\n"));
    }
}

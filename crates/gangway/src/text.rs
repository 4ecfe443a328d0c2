//! Users' text in commands and messages: quoting, and the kinds of word that need none.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use std::fmt::{self, Display, Write};
use std::ops::Deref;
use std::path::Path;
use std::str::FromStr;

/// `text` as one word for a shell, on one line. Only text with a line end needs Bash.
pub fn quote(text: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-+=/.,:@%".contains(c);
    if !text.is_empty() && text.chars().all(is_plain) {
        text.to_owned()
    } else if text.contains(['\n', '\r']) {
        let escaped = text.replace('\\', r"\\").replace('\'', r"\'");
        format!("$'{}'", escaped.replace('\n', r"\n").replace('\r', r"\r"))
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
    }
}

pub fn quote_all(words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    words.into_iter().map(|word| quote(word.as_ref())).collect::<Vec<_>>().join(" ")
}

pub fn of_path(path: &Path) -> anyhow::Result<&str> {
    path.to_str().ok_or_else(|| anyhow::anyhow!("the path {path:?} is not UTF-8; rename it"))
}

pub fn sha256(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
}

/// A folder name that shows `name`, is safe in any shell, and differs for each `identity`.
pub fn unique_name(name: &str, identity: &str) -> String {
    let safe = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    format!("{safe:.40}-{:.12}", sha256(identity.as_bytes()))
}

pub fn table<const COLUMNS: usize>(heading: [&str; COLUMNS], rows: &[[String; COLUMNS]]) -> String {
    let heading = heading.map(str::to_owned);
    let rows = || std::iter::once(&heading).chain(rows);
    let width = |column: usize| rows().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let line = |row: &[String; COLUMNS]| {
        let mut line = String::new();
        for (column, cell) in row.iter().enumerate() {
            let _ = write!(line, "{cell:0$}  ", width(column));
        }
        format!("{}\n", line.trim_end())
    };
    rows().map(line).collect()
}

/// Defines a string type that has passed a check, whether it came from a flag or from a file.
macro_rules! checked_text {
    ($(#[$doc:meta])* $name:ident, $is_valid:expr, $expected:literal) => {
        $(#[$doc])*
        #[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
        #[serde(try_from = "String")]
        pub struct $name(String);

        impl TryFrom<String> for $name {
            type Error = String;

            fn try_from(text: String) -> Result<Self, String> {
                let is_valid: fn(&str) -> bool = $is_valid;
                if is_valid(&text) {
                    Ok(Self(text))
                } else {
                    Err(format!("{text:?} is not {}", $expected))
                }
            }
        }

        impl FromStr for $name {
            type Err = String;

            fn from_str(text: &str) -> Result<Self, String> {
                text.to_owned().try_into()
            }
        }

        impl Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl AsRef<str> for $name {
            fn as_ref(&self) -> &str {
                &self.0
            }
        }

        impl Display for $name {
            fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
                out.write_str(&self.0)
            }
        }
    };
}

fn is_word(text: &str, punctuation: &str) -> bool {
    !text.is_empty()
        && !text.starts_with('-')
        && text.chars().all(|c| c.is_ascii_alphanumeric() || punctuation.contains(c))
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_line(text: &str) -> bool {
    !text.is_empty() && !text.contains(char::is_control)
}

checked_text!(
    /// Names a target. It becomes part of file names.
    Name,
    |text| is_word(text, "_-.") && !text.starts_with('.'),
    "a name: use letters, digits, '_', '-' and '.'"
);
checked_text!(
    /// Means the same to `ssh`, `rsync`, Slurm and every login shell.
    Word,
    |text| is_word(text, "_-+.,:/@="),
    "a plain word: use letters, digits and _-+.,:/@="
);
checked_text!(Line, is_line, "one line of text");
checked_text!(Argument, |text| !text.contains('\0'), "text that a program can be given");
checked_text!(
    FileName,
    |text| is_line(text) && !text.contains(['/', '|']) && !text.starts_with(['.', '-']),
    "a name for a program: it cannot hold '/', '|' or a line end, or start with '.' or '-'"
);
checked_text!(
    Variable,
    |text| is_word(text, "_") && !text.starts_with(|c: char| c.is_ascii_digit()),
    "the name of an environment variable"
);
checked_text!(
    Gpus,
    |text| match text.split_once(':') {
        Some((kind, count)) => is_word(kind, "_-.") && is_number(count),
        None => is_number(text),
    },
    "a number of GPUs, such as \"2\" or \"a100:2\""
);
checked_text!(
    TimeLimit,
    |text| {
        let (days, clock) = text.split_once('-').unwrap_or(("0", text));
        is_number(days) && clock.split(':').all(is_number) && clock.split(':').count() <= 3
    },
    "a time limit: write minutes, H:MM:SS or DAYS-H:MM:SS"
);
checked_text!(
    LongOption,
    |text| is_line(text) && text.starts_with("--"),
    "a long option on one line, such as --mem=8G"
);

/// A compute capability, as in `-gpu=cc86`. Users write 8.6, 86, `cc86` or `sm_86`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "toml::Value")]
pub struct Capability(pub u32);

impl FromStr for Capability {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let digits = text.trim().trim_start_matches("cc").trim_start_matches("sm_");
        match digits.replacen('.', "", 1).parse() {
            Ok(number @ 50..=199) => Ok(Self(number)),
            _ => Err(format!("{text:?} is not a compute capability from 5.0 on, such as 8.6")),
        }
    }
}

impl TryFrom<toml::Value> for Capability {
    type Error = String;

    fn try_from(value: toml::Value) -> Result<Self, String> {
        value.as_str().map_or_else(|| value.to_string(), str::to_owned).parse()
    }
}

impl Display for Capability {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}.{}", self.0 / 10, self.0 % 10)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bash_reads_back_what_was_quoted() {
        let words = ["", "a b", "it's", "\"$HOME\" `id`", "two\nlines\\n'\r", "~", "*", "é", "#!"];
        let script = format!("printf '%s\\0' {}", quote_all(words));
        assert_eq!(script.lines().count(), 1);
        let output = std::process::Command::new("bash").args(["-c", &script]).output().unwrap();
        assert_eq!(String::from_utf8(output.stdout).unwrap(), words.join("\0") + "\0");
    }

    #[test]
    fn capabilities_are_read_as_users_write_them() {
        for value in ["8.0", "80", "'8.0'", "'cc80'", "'sm_80'"] {
            assert_eq!(value.parse::<toml::Value>().unwrap().try_into(), Ok(Capability(80)));
        }
        assert_eq!("12.0".parse(), Ok(Capability(120)));
        assert!("8".parse::<Capability>().is_err() && "3.5".parse::<Capability>().is_err());
    }

    #[test]
    fn time_limits_are_slurms() {
        for text in ["30", "30:00", "1:00:00", "2-12", "2-12:00:00"] {
            assert!(text.parse::<TimeLimit>().is_ok(), "{text}");
        }
        for text in ["", "1h", "-5", "1:2:3:4", "1:"] {
            assert!(text.parse::<TimeLimit>().is_err(), "{text}");
        }
    }
}

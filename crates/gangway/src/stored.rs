//! The files that Gangway keeps: TOML that starts with its format's version.

use anyhow::{Context, Result, anyhow, bail};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use toml::de::{DeTable, Deserializer};

/// Of every format so far.
const VERSION: i64 = 1;

/// A file's text, kept so that a later finding can name its line.
pub struct Document {
    path: PathBuf,
    text: String,
}

impl Document {
    pub fn read(path: &Path) -> Result<Self> {
        let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        let text = String::from_utf8(bytes).map_err(|error| {
            let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
            let line = valid.split(|&byte| byte == b'\n').count();
            anyhow!("{}:{line}: this is not UTF-8; save the file as UTF-8", path.display())
        })?;
        Ok(Self { path: path.to_owned(), text })
    }

    /// `FILE:LINE` for a byte of the text.
    pub fn place(&self, offset: usize) -> String {
        format!("{}:{}", self.path.display(), self.line_at(offset).0)
    }

    fn line_at(&self, offset: usize) -> (usize, &str) {
        let index = self.text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
        (index + 1, self.text.lines().nth(index).unwrap_or_default())
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        let explain = |key: &str, error: &toml::de::Error| {
            let offset = error.span().map_or(0, |span| span.start);
            let (place, line) = (self.place(offset), self.line_at(offset).1);
            anyhow!("{place}: {key}{}\n    {line}", error.message().trim_end())
        };
        let mut table = DeTable::parse(&self.text).map_err(|error| explain("", &error))?;
        // Before the other keys, which a later format may have changed.
        let Some(version) = table.get_mut().remove("version") else {
            bail!(
                "{}: version is missing; make `version = {VERSION}` the first line",
                self.place(0)
            );
        };
        let written = &self.text[version.span()];
        if written != VERSION.to_string() {
            bail!(
                "{}: version is {written}, but this Gangway reads only `version = {VERSION}`",
                self.place(version.span().start)
            );
        }
        serde_path_to_error::deserialize(Deserializer::from(table)).map_err(|error| {
            let path = error.path().to_string();
            // `Spanned` shows up as a key of its own.
            let key = path.split(".$__").next().filter(|&key| key != ".");
            explain(&key.map(|key| format!("{key}: ")).unwrap_or_default(), error.inner())
        })
    }
}

pub fn read<T: DeserializeOwned>(path: &Path) -> Result<T> {
    Document::read(path)?.parse()
}

pub fn write(path: &Path, value: &impl Serialize) -> Result<()> {
    replace(path, format!("version = {VERSION}\n{}", toml::to_string(value)?).as_bytes(), 0o644)
}

/// Writes a file of ours whole or not at all.
pub fn replace(path: &Path, bytes: &[u8], mode: u32) -> Result<()> {
    let write = || -> std::io::Result<()> {
        let folder = path.parent().unwrap_or(Path::new("."));
        fs::create_dir_all(folder)?;
        let mut partial = tempfile::Builder::new()
            .permissions(std::os::unix::fs::PermissionsExt::from_mode(mode))
            .tempfile_in(folder)?;
        partial.write_all(bytes)?;
        // Closed first: a file that is open for writing cannot be run.
        Ok(partial.into_temp_path().persist(path)?)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::project::manifest::Manifest;

    fn parse(text: &str) -> Result<Manifest> {
        Document { path: "gangway.toml".into(), text: text.to_owned() }.parse()
    }

    #[test]
    fn a_mistake_names_its_key_and_line() {
        for (text, expected) in [
            ("[build]\nflag = []", ":4: build.flag: unknown field `flag`"),
            ("[build]\nflags = [\n'-g',\n3]", ":6: build.flags[1]: invalid type"),
            ("[build]\nsources = [1]", ":4: build.sources[0]: invalid type"),
            ("[build]\ncapability = 3.5", ":4: build.capability: \"3.5\" is not a compute"),
            ("[run.big]\nranks = 0", ":4: run.big.ranks: invalid value"),
            ("[run.big.slurm]\n\ntime = '1h'", ":5: run.big.slurm.time: \"1h\" is not a time"),
            ("[run.big]\nargs = [“a”]", "args = [“a”]"),
            ("name = 'b'", ":3: duplicate key\n    name = 'b'"),
        ] {
            let error = parse(&format!("version = 1\nname = 'a'\n{text}")).unwrap_err().to_string();
            assert!(error.contains(expected), "{error}");
        }
    }

    #[test]
    fn the_version_is_judged_first() {
        let error = parse("later-key = 1\nversion = 2").unwrap_err().to_string();
        assert!(error.starts_with("gangway.toml:2: version is 2"), "{error}");
        assert!(parse("name = 'a'").unwrap_err().to_string().contains("version is missing"));
    }

    #[test]
    fn a_file_saved_on_windows_reads_the_same() {
        assert_eq!(&*parse("\u{feff}version = 1\r\nname = 'a'\r\n").unwrap().name, "a");
    }
}

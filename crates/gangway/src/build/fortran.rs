//! Finds the modules that a Fortran source defines and uses, and the files that it includes.
//!
//! Nothing is preprocessed, so both sides of an `#if` count: that orders more than it must.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// Names are in lower case. A submodule is `ANCESTOR-NAME`, as its `.mod` file is.
#[derive(Debug, Default, PartialEq)]
pub struct Scan {
    pub defines: BTreeSet<String>,
    pub uses: BTreeSet<String>,
    pub includes: BTreeSet<PathBuf>,
}

impl Scan {
    /// A file that cannot be read is the compiler's to report.
    pub fn of_file(path: &Path, include_folders: &[PathBuf], flags: &[String]) -> Self {
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let chosen = flags.iter().rev().find_map(|flag| match flag.as_str() {
            "-ffixed-form" | "-Mfixed" | "-Mnofree" => Some(true),
            "-ffree-form" | "-Mfree" | "-Mfreeform" => Some(false),
            _ => None,
        });
        let is_fixed = chosen.unwrap_or(matches!(&*extension, "f" | "for" | "f77"));
        let mut scan = Self::default();
        let mut waiting = vec![path.to_owned()];
        while let Some(file) = waiting.pop() {
            let bytes = std::fs::read(&file).unwrap_or_default();
            for name in scan.read(&String::from_utf8_lossy(&bytes), is_fixed) {
                let folders = file.parent().into_iter().chain(include_folders.iter().map(|f| &**f));
                let found = folders.filter_map(|f| f.join(&name).canonicalize().ok()).next();
                waiting.extend(found.filter(|found| scan.includes.insert(found.clone())));
            }
        }
        scan
    }

    /// Returns the names of the included files.
    fn read(&mut self, text: &str, is_fixed: bool) -> Vec<String> {
        let mut included = Vec::new();
        for statement in statements(text.trim_start_matches('\u{feff}'), is_fixed) {
            let lower = statement.to_lowercase();
            let words: Vec<_> = lower
                .split(|c: char| !c.is_alphanumeric() && c != '_')
                .filter(|word| !word.is_empty())
                .collect();
            let assigns = lower.split(',').next().is_some_and(|start| start.contains('='));
            match words[..] {
                _ if assigns => {}
                ["include", ..] => {
                    included
                        .extend(statement.split(['"', '\'', '<', '>']).nth(1).map(str::to_owned));
                }
                ["module", name] => drop(self.defines.insert(name.to_owned())),
                ["submodule", ancestor, name] => {
                    self.uses.insert(ancestor.to_owned());
                    self.defines.insert(format!("{ancestor}-{name}"));
                }
                ["submodule", ancestor, parent, name] => {
                    self.uses.insert(format!("{ancestor}-{parent}"));
                    self.defines.insert(format!("{ancestor}-{name}"));
                }
                ["use", "intrinsic", _, ..] => {}
                ["use", "non_intrinsic", name, ..] | ["use", name, ..] => {
                    self.uses.insert(name.to_owned());
                }
                _ => {}
            }
        }
        included
    }
}

/// Without comments, with continued lines joined, and split at semicolons.
fn statements(text: &str, is_fixed: bool) -> Vec<String> {
    let mut statements = vec![String::new()];
    let (mut goes_on, mut quote) = (false, None);
    for line in text.lines() {
        // What only OpenMP builds compile may use a module too.
        let line = line.replacen("!$ ", "   ", usize::from(line.trim_start().starts_with("!$ ")));
        let is_comment = is_fixed && line.starts_with(['c', 'C', '*']);
        if is_comment || line.trim().is_empty() || line.trim_start().starts_with('!') {
            continue;
        }
        let fixed_rest = line
            .strip_prefix("     ")
            .filter(|_| is_fixed)
            .and_then(|rest| rest.strip_prefix(|mark: char| !mark.is_whitespace() && mark != '0'));
        let code = match fixed_rest {
            Some(rest) => rest,
            None if goes_on => line.trim_start().strip_prefix('&').unwrap_or(&line),
            None => {
                statements.push(String::new());
                quote = None;
                &line
            }
        };
        let mut current = statements.pop().unwrap_or_default();
        // Fixed form ends at column 72; old files number their cards after it.
        let width = if !is_fixed { usize::MAX } else { 72 - (line.len() - code.len()).min(6) };
        for character in code.chars().take(width) {
            match (character, quote) {
                ('!', None) => break,
                (';', None) => {
                    statements.push(std::mem::take(&mut current));
                    continue;
                }
                ('\'' | '"', None) => quote = Some(character),
                (_, Some(open)) if character == open => quote = None,
                _ => {}
            }
            current.push(character);
        }
        let continued = current.trim_end().strip_suffix('&').map(str::to_owned);
        goes_on = continued.is_some();
        statements.push(continued.unwrap_or(current));
    }
    statements
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scan(text: &str, is_fixed: bool) -> [String; 3] {
        let mut scan = Scan::default();
        let included = scan.read(text, is_fixed);
        [Vec::from_iter(scan.defines), Vec::from_iter(scan.uses), included]
            .map(|names| names.join(" "))
    }

    #[test]
    fn free_form_is_read_by_statements() {
        let text = "\u{feff}MODULE Grid ! use no\r\n\
            use a, only: x => y; USE :: b\n use, intrinsic :: iso_c_binding\n\
            use, non_intrinsic :: c\n use &\n ! between\n  d\n use lo&\n  &ng\n !$ use threads\n\
            include 'Sizes.inc'\n#include \"more.h\"\n module procedure p\n use(i) = 1\n\
            print *, 'a; use no'\n end module grid\n\
            submodule (grid) low\n submodule (grid:low) lower";
        let expected = ["grid grid-low grid-lower", "a b c d grid grid-low long threads"];
        assert_eq!(scan(text, false), [expected[0], expected[1], "Sizes.inc more.h"]);
    }

    #[test]
    fn fixed_form_has_its_own_comments_and_columns() {
        let text =
            format!("{:72}OLD00010\nC     USE NO\n      USE\n     1 A\n", "      MODULE OLD");
        assert_eq!(scan(&text, true), ["old", "a", ""]);
    }
}

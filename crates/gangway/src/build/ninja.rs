//! Writes a build's steps as a Ninja file.

use crate::text;
use anyhow::{Result, ensure};
use std::fmt::Write;

pub struct Step {
    pub description: String,
    pub command: Vec<String>,
    pub output: String,
    pub inputs: Vec<String>,
    /// Where the command lists the headers that it read.
    pub depfile: Option<String>,
}

pub fn file(folder: &str, steps: &[Step]) -> Result<String> {
    let mut file = format!(
        "# Written by gangway at each build.\nbuilddir = {}\n\n\
         rule run\n  command = $words\n  description = $what\n",
        value(folder)?
    );
    for step in steps {
        let inputs = step.inputs.iter().map(|input| path(input)).collect::<Result<Vec<_>>>()?;
        writeln!(file, "\nbuild {}: run {}", path(&step.output)?, inputs.join(" "))?;
        step.command.iter().try_for_each(|word| value(word).map(drop))?;
        writeln!(file, "  words = {}", value(&text::quote_all(&step.command))?)?;
        writeln!(file, "  what = {}", value(&step.description)?)?;
        if let Some(depfile) = &step.depfile {
            writeln!(file, "  depfile = {}\n  deps = gcc", value(depfile)?)?;
        }
    }
    Ok(file)
}

fn value(text: &str) -> Result<String> {
    ensure!(!text.contains(['\n', '\r']), "Ninja cannot build with the line end in {text:?}");
    Ok(text.replace('$', "$$"))
}

fn path(text: &str) -> Result<String> {
    ensure!(!text.contains(['|', '\t']), "Ninja cannot build with the '|' or the tab in {text:?}");
    Ok(value(text)?.replace(' ', "$ ").replace(':', "$:"))
}

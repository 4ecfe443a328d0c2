//! What there is to build: a folder with a `gangway.toml`, or files named on the command line.

pub mod manifest;
pub mod new;

use crate::stored::Document;
use crate::system::{self, Folder};
use crate::text::{self, FileName};
use anyhow::{Context, Result, ensure};
use manifest::{BuildSettings, Manifest, RunSettings};
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

pub const MANIFEST: &str = "gangway.toml";
const BUILD_FOLDER: &str = "build";
const DEFAULT_RUN: &str = "default";

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Language {
    C,
    #[value(name = "c++", aliases = ["cpp", "cxx"])]
    Cxx,
    Fortran,
    Cuda,
}

impl Language {
    fn of(path: &Path) -> Option<Self> {
        Some(match path.extension()?.to_str()? {
            "c" => Self::C,
            "C" | "cc" | "cpp" | "cxx" | "c++" => Self::Cxx,
            "cu" => Self::Cuda,
            other => match &*other.to_lowercase() {
                "f" | "for" | "f77" | "f90" | "f95" | "f03" | "f08" | "f18" => Self::Fortran,
                _ => return None,
            },
        })
    }

    pub fn compiler(self) -> &'static str {
        match self {
            Self::C => "gwcc",
            Self::Cxx | Self::Cuda => "gwcxx",
            Self::Fortran => "gwfc",
        }
    }
}

#[derive(Debug, PartialEq, Eq)]
pub struct Source {
    /// From the project's root, unless it is absolute.
    pub path: String,
    pub language: Language,
}

impl Source {
    fn new(path: &Path) -> Result<Self> {
        let name = text::of_path(path.strip_prefix(".").unwrap_or(path))?;
        let language = Language::of(path)
            .with_context(|| format!("{name:?} is not a C, C++, Fortran or CUDA source"))?;
        let guard = if name.starts_with(['-', '@']) { "./" } else { "" };
        Ok(Self { path: format!("{guard}{name}"), language })
    }
}

pub struct Project {
    pub name: FileName,
    /// Builds and runs start here.
    pub root: PathBuf,
    pub build_folder: PathBuf,
    pub sources: Vec<Source>,
    pub settings: BuildSettings,
    runs: BTreeMap<String, RunSettings>,
}

impl Project {
    /// Of `files`; with none, the project that the current folder is in.
    pub fn open(files: &[PathBuf]) -> Result<Self> {
        let here = std::env::current_dir().context("cannot find the current folder")?;
        if !files.is_empty() {
            return Self::of_files(here, files);
        }
        let root = here.ancestors().find(|folder| folder.join(MANIFEST).exists()).context(
            "there is no gangway.toml here or above; name source files, or make a project with \
             `gangway new NAME`",
        )?;
        let path = if root == here { MANIFEST.into() } else { root.join(MANIFEST) };
        let document = Document::read(&path)?;
        let Manifest { name, build, run } = document.parse()?;
        let mut sources = Vec::new();
        for entry in &build.sources {
            find_sources(root, entry.get_ref(), &mut sources).with_context(|| {
                format!("{}: build.sources", document.place(entry.span().start))
            })?;
        }
        ensure!(!sources.is_empty(), "{}: build.sources is empty", path.display());
        let (root, build_folder) = (root.to_owned(), root.join(BUILD_FOLDER));
        Ok(Self { name, root, build_folder, sources, settings: build, runs: run })
    }

    fn of_files(root: PathBuf, files: &[PathBuf]) -> Result<Self> {
        let (mut sources, mut words) = (Vec::new(), String::new());
        for file in files {
            ensure!(
                Language::of(file).is_some(),
                "{file:?} is not a C, C++, Fortran or CUDA source; the program's arguments go after `--`"
            );
            let source = Source::new(file)?;
            let bytes =
                fs::read(file).with_context(|| format!("cannot read {}", file.display()))?;
            words += &String::from_utf8_lossy(&bytes).to_lowercase().replace([' ', '\t'], "");
            words.push('\n');
            if !sources.contains(&source) {
                sources.push(source);
            }
        }
        let has_line = |starts: &[&str]| {
            words.lines().any(|line| starts.iter().any(|start| line.starts_with(start)))
        };
        let mut settings = BuildSettings::default();
        if has_line(&["#pragmaomptarget", "!$omptarget", "c$omptarget"]) {
            settings.flags.extend("-mp=gpu".parse());
        } else if has_line(&["#pragmaomp", "!$omp", "c$omp"]) {
            settings.flags.extend("-mp".parse());
        }
        settings.mpi = has_line(&["#include<mpi.h>", "#include\"mpi.h\"", "include'mpif.h'"])
            || has_line(&["include\"mpif.h\"", "usempi,", "usempi!"])
            || words.lines().any(|line| line == "usempi");
        let stem = files[0].file_stem().unwrap_or_default().to_string_lossy();
        let name: FileName =
            stem.trim_start_matches(['.', '-']).parse().map_err(anyhow::Error::msg)?;
        let folder = text::unique_name(&name, &format!("{root:?} {files:?}"));
        let build_folder = Folder::Cache.path()?.join("builds").join(folder);
        Ok(Self { name, root, build_folder, sources, settings, runs: BTreeMap::new() })
    }

    /// The run configuration of this name, over the default one.
    pub fn run_settings(&self, name: Option<&str>) -> Result<RunSettings> {
        let default = self.runs.get(DEFAULT_RUN).cloned().unwrap_or_default();
        let Some(name) = name.filter(|&name| name != DEFAULT_RUN) else { return Ok(default) };
        let named = self.runs.get(name).with_context(|| {
            let known: Vec<_> = self.runs.keys().collect();
            format!("there is no [run.{name}] in {MANIFEST}; it has {known:?}")
        })?;
        Ok(named.clone().over(default))
    }
}

fn find_sources(root: &Path, entry: &str, sources: &mut Vec<Source>) -> Result<()> {
    let literal = root.join(entry);
    let mut paths = Vec::new();
    if literal.is_dir() {
        walk(&literal, &root.join(BUILD_FOLDER), &mut paths)?;
    } else if literal.exists() {
        paths.push(literal);
    } else {
        let pattern = Path::new(&glob::Pattern::escape(text::of_path(root)?)).join(entry);
        let options =
            glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
        paths = glob::glob_with(text::of_path(&pattern)?, options)?.collect::<Result<_, _>>()?;
        paths.retain(|path| {
            Language::of(path).is_some() && !path.starts_with(root.join(BUILD_FOLDER))
        });
    }
    ensure!(!paths.is_empty(), "{entry:?} matches no source file");
    for path in paths {
        let source = Source::new(path.strip_prefix(root).unwrap_or(&path))?;
        if !sources.contains(&source) {
            sources.push(source);
        }
    }
    Ok(())
}

/// Leaves out hidden files, such as editors' locks and macOS's `._main.c`, and linked folders.
fn walk(folder: &Path, build_folder: &Path, found: &mut Vec<PathBuf>) -> Result<()> {
    for path in system::entries(folder)? {
        if path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b".")) {
            continue;
        }
        if path.is_dir() && !path.is_symlink() && path != build_folder {
            walk(&path, build_folder, found)?;
        } else if Language::of(&path).is_some() {
            found.push(path);
        }
    }
    Ok(())
}

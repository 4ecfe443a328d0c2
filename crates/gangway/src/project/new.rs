//! `gangway new`.

use super::{Language, MANIFEST};
use crate::system::{self, say};
use crate::text::{self, FileName};
use anyhow::{Context, Result, ensure};
use std::path::Path;

macro_rules! template {
    ($name:literal) => {
        (concat!("src/", $name), include_str!(concat!("../../templates/", $name)))
    };
}

pub fn create(folder: &Path, language: Language) -> Result<()> {
    let sources: &[(&str, &str)] = match language {
        Language::C => &[template!("main.c")],
        Language::Cxx => &[template!("main.cpp")],
        Language::Fortran => &[template!("main.f90"), template!("vectors.f90")],
        Language::Cuda => &[template!("main.cu")],
    };
    let absolute = std::path::absolute(folder)?;
    let name = absolute.file_name().with_context(|| format!("{folder:?} has no name"))?;
    let name: FileName = text::of_path(Path::new(name))?.parse().map_err(anyhow::Error::msg)?;
    let directives = if language == Language::Cuda { "[]" } else { r#"["-acc", "-Minfo"]"# };
    let manifest = include_str!("../../templates/gangway.toml")
        .replace("\"FLAGS\"", directives)
        .replace("\"NAME\"", &toml::Value::from(&*name).to_string());
    ensure!(system::entries(folder)?.is_empty(), "{} exists and is not empty", folder.display());

    system::make_folder(&folder.join("src"))?;
    let others = [(MANIFEST, &*manifest), (".gitignore", "/build\n/results\n")];
    for (file, contents) in sources.iter().chain(&others) {
        let path = folder.join(file);
        std::fs::write(&path, contents)
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    say!("made {name}; now: cd {} && gangway run", text::quote(text::of_path(folder)?));
    Ok(())
}

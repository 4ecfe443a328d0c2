//! The checkout's folders, and copying between them.

use anyhow::{Context, Result};
use std::fs::{self, File};
use std::path::{Path, PathBuf};

pub fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the checkout")
}

/// Cargo's target folder, wherever the user has put it: this program is `TARGET/PROFILE/xtask`.
pub fn target() -> Result<PathBuf> {
    let executable = std::env::current_exe()?;
    executable.ancestors().nth(2).map(Path::to_owned).context("xtask is not in a target folder")
}

/// An empty folder of this name in the target folder.
pub fn fresh_work_folder(name: &str) -> Result<PathBuf> {
    let folder = target()?.join(name);
    if folder.exists() {
        fs::remove_dir_all(&folder)
            .with_context(|| format!("cannot empty {}", folder.display()))?;
    }
    fs::create_dir_all(&folder)?;
    Ok(folder)
}

/// What `folder` holds, in order of name.
pub fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let listing =
        fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))?;
    let mut paths = listing.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

pub fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|extension| extensions.iter().any(|wanted| extension == *wanted))
}

/// Copies a file or a folder, skipping the files that are already the same.
pub fn copy(from: &Path, to: &Path) -> Result<()> {
    if from.is_dir() {
        fs::create_dir_all(to)?;
        return entries(from)?.iter().try_for_each(|entry| copy(entry, &to.join(name_of(entry))));
    }
    copy_file(from, to)
        .with_context(|| format!("cannot copy {} to {}", from.display(), to.display()))
}

fn copy_file(from: &Path, to: &Path) -> Result<()> {
    let stamp = |path: &Path| path.metadata().and_then(|file| Ok((file.len(), file.modified()?)));
    let (length, modified) = stamp(from)?;
    if stamp(to).is_ok_and(|existing| existing == (length, modified)) {
        return Ok(());
    }
    // By renaming, so that a compiler that is running keeps its file.
    let folder = to.parent().context("it has no folder")?;
    fs::create_dir_all(folder)?;
    let partial = tempfile::NamedTempFile::new_in(folder)?.into_temp_path();
    fs::copy(from, &partial)?;
    File::open(&partial)?.set_modified(modified)?;
    Ok(partial.persist(to)?)
}

/// Makes the folder `to`, which is ours alone, the same as `from`.
pub fn mirror(from: &Path, to: &Path) -> Result<()> {
    copy(from, to)?;
    for entry in entries(to)? {
        let original = from.join(name_of(&entry));
        match (original.exists(), entry.is_dir()) {
            (true, true) => mirror(&original, &entry)?,
            (true, false) => {}
            (false, true) => fs::remove_dir_all(&entry)?,
            (false, false) => fs::remove_file(&entry)?,
        }
    }
    Ok(())
}

/// Whether `output` was written after all of `inputs`, and after this program, which holds the recipe.
pub fn is_up_to_date(output: &Path, inputs: &[PathBuf]) -> bool {
    let modified = |path: &Path| path.metadata().and_then(|file| file.modified()).ok();
    let recipe = std::env::current_exe().unwrap_or_default();
    let Some(made) = modified(output) else { return false };
    inputs
        .iter()
        .chain([&recipe])
        .all(|input| modified(input).is_some_and(|changed| changed <= made))
}

//! The shared libraries that travel with a program.

use crate::system;
use anyhow::{Context, Result};
use object::read::elf::{Dyn, ElfFile64};
use object::{Endianness, elf};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

pub const LOADER: &str = "ld-linux-x86-64.so.2";

/// glibc's parts only work with those of the same build, so they travel together or not at all.
const GLIBC: [&str; 9] = [
    LOADER,
    "libc.so.6",
    "libm.so.6",
    "libmvec.so.1",
    "libresolv.so.2",
    "libpthread.so.0",
    "libdl.so.2",
    "librt.so.1",
    "libutil.so.1",
];

/// These belong to the machine's driver and network, as does what they need.
const OF_THE_MACHINE: [&str; 5] = ["libcuda.", "libnvidia-", "libmpi", "libopen-", "libpmi"];

/// A glibc version, from what `getconf GNU_LIBC_VERSION` prints. `None` is another C library.
pub fn glibc_version(printed: &str) -> Option<Vec<u32>> {
    printed.trim().strip_prefix("glibc ")?.split('.').map(|part| part.parse().ok()).collect()
}

pub fn own_glibc_version() -> Result<Vec<u32>> {
    let printed = system::output(Command::new("getconf").arg("GNU_LIBC_VERSION"))?;
    glibc_version(&printed).context("this machine's C library is not glibc")
}

/// This machine's glibc, by file name.
pub fn glibc() -> Result<BTreeMap<String, PathBuf>> {
    let libc = resolve(&std::env::current_exe()?)?.remove("libc.so.6");
    let libc = libc.context("cannot find this machine's C library")?;
    let files = GLIBC.into_iter().map(|name| (name.to_owned(), libc.with_file_name(name)));
    Ok(files.filter(|(_, path)| path.is_file()).collect())
}

/// Makes a program use the copy of [`glibc`] in `folder`.
pub fn flags_for_glibc_in(folder: &str) -> Result<Vec<String>> {
    let loader = format!("--dynamic-linker={folder}/{LOADER}");
    let mut words = vec![loader, format!("-rpath={folder}"), "--no-as-needed".to_owned()];
    // Loaded from the start, or the driver and MPI would bring in the machine's older ones.
    let parts = glibc()?.into_iter().filter(|(name, _)| name != LOADER);
    for (_, path) in parts {
        words.push(crate::text::of_path(&path)?.to_owned());
    }
    Ok(words.into_iter().flat_map(|word| ["-Xlinker".to_owned(), word]).collect())
}

/// What `program` needs apart from glibc, by the names that it asks for.
pub fn needed_by(program: &Path) -> Result<BTreeMap<String, PathBuf>> {
    let mut libraries = BTreeMap::new();
    let mut waiting = names_needed_by(program)?;
    waiting.retain(|name| travels(name));
    let found = if waiting.is_empty() { BTreeMap::new() } else { resolve(program)? };
    while let Some(name) = waiting.pop() {
        if travels(&name) && !libraries.contains_key(&name) {
            let path = found.get(&name).with_context(|| {
                format!("the program needs {name}, which is not found here; set LD_LIBRARY_PATH")
            })?;
            waiting.extend(names_needed_by(path)?);
            libraries.insert(name, path.clone());
        }
    }
    Ok(libraries)
}

fn travels(name: &str) -> bool {
    !GLIBC.contains(&name) && !OF_THE_MACHINE.iter().any(|start| name.starts_with(start))
}

/// Where the loader finds each library.
fn resolve(program: &Path) -> Result<BTreeMap<String, PathBuf>> {
    let listing = system::output(Command::new("ldd").arg(program))?;
    let entry = |line: &str| {
        let (name, place) = line.trim().split_once(" => ")?;
        Some((name.to_owned(), place.rsplit_once(" (0x")?.0.into()))
    };
    Ok(listing.lines().filter_map(entry).collect())
}

fn names_needed_by(path: &Path) -> Result<Vec<String>> {
    let read = || -> Result<_> {
        let bytes = std::fs::read(path)?;
        let file = ElfFile64::<Endianness, _>::parse(&*bytes)?;
        let (endian, sections) = (file.endian(), file.elf_section_table());
        let Some((entries, link)) = sections.dynamic(endian, &*bytes)? else {
            return Ok(Vec::new());
        };
        let strings = sections.strings(endian, &*bytes, link)?;
        let needed = entries.iter().filter(|entry| entry.tag32(endian) == Some(elf::DT_NEEDED));
        needed
            .map(|entry| Ok(String::from_utf8_lossy(entry.string(endian, strings)?).into()))
            .collect()
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_compare_as_numbers() {
        assert!(glibc_version("glibc 2.9\n") < glibc_version("glibc 2.17"));
        assert!(glibc_version("") < glibc_version("glibc 2.17"));
    }
}

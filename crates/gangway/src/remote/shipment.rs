//! Builds a program for a target, copies it there, and brings its results back.
//!
//! ```text
//! FOLDER/PROJECT/latest/   program/ work/ sources/ glibc/   what rsync keeps up to date
//!               /run-ID/   program/ work/ sources/          one run's own copy
//! ```
//!
//! So a queued job keeps its program through later builds, and runs never share their files.

use super::connection::Connection;
use super::libraries;
use super::target::Target;
use crate::build::{self, Destination};
use crate::launch::Launch;
use crate::profile;
use crate::system::{self, say};
use crate::text::{self, Capability, Word};
use anyhow::{Context, Result, bail, ensure};
use std::fs;
use std::path::{Component, Path, PathBuf};

const DEFAULT_FOLDER: &str = ".gangway";
const RESULTS: &str = "results";

/// What a target says of itself.
struct Survey {
    /// The project's, in full.
    folder: Word,
    glibc: Option<Vec<u32>>,
    capabilities: Vec<Capability>,
}

impl Survey {
    fn take(connection: &Connection, target: &Target, launch: &Launch) -> Result<Self> {
        let identity =
            format!("{:?} {:?}", rustix::system::uname().nodename(), launch.project.build_folder);
        let project =
            text::unique_name(&launch.project.name, &format!("{identity} {}", connection.name));
        let base = target.folder.as_deref().unwrap_or(DEFAULT_FOLDER);
        let mut script = format!(
            "type rsync >/dev/null 2>&1 || {{ echo 'rsync is not installed' >&2; exit 1; }}
             mkdir -p {base}/{project} && CDPATH= cd {base}/{project} || exit
             pwd; uname -sm; echo \"$(getconf GNU_LIBC_VERSION)\"\n"
        );
        // A login node's card says nothing of the cluster's.
        if target.capability.is_none() && !target.slurm {
            script += "nvidia-smi --query-gpu=compute_cap --format=csv,noheader || true";
        }
        let answer = String::from_utf8_lossy(&connection.script(&script)?).into_owned();
        let name = &connection.name;
        let [folder, system, libc, cards @ ..] = &answer.lines().collect::<Vec<_>>()[..] else {
            bail!("{name} gave the unexpected answer {answer:?}");
        };
        ensure!(*system == "Linux x86_64", "{name} is {system}; programs need Linux on x86-64");
        let folder = folder.parse().map_err(anyhow::Error::msg).with_context(|| {
            format!("add the target {name} again, with a --folder whose full path is plain")
        })?;
        let detected = cards.iter().filter_map(|line| line.parse().ok());
        let mut capabilities: Vec<_> = target.capability.into_iter().chain(detected).collect();
        capabilities.sort();
        capabilities.dedup();
        Ok(Self { folder, glibc: libraries::glibc_version(libc), capabilities })
    }
}

/// Returns the full path of the new run's folder on the target. It is a plain word.
pub fn ship(connection: &Connection, target: &Target, launch: &Launch) -> Result<String> {
    let project = &launch.project;
    let staging = Staging(tempfile::tempdir()?);
    staging.add_inputs(launch)?;
    let Survey { folder, glibc, capabilities } = Survey::take(connection, target, launch)?;

    // An old-style run path also serves the libraries' own needs.
    let mut link_flags = vec!["-Wl,--disable-new-dtags,-rpath,$ORIGIN/.libraries".to_owned()];
    if glibc < Some(libraries::own_glibc_version()?) {
        link_flags.extend(libraries::flags_for_glibc_in(&format!("{folder}/latest/glibc"))?);
        for (name, path) in libraries::glibc()? {
            staging.add(Path::new("glibc").join(name), &path)?;
        }
    }
    let destination =
        Destination { target: Some(connection.name.clone()), capabilities, link_flags };
    let built = build::build(project, &launch.build, &destination)?;
    staging.add(Path::new("program").join(&*project.name), &built.program)?;
    for (name, path) in libraries::needed_by(&built.program)? {
        staging.add(Path::new("program/.libraries").join(name), &path)?;
    }
    for source in project.sources.iter().filter(|_| launch.gdb) {
        let path = Path::new(&source.path);
        // gdb also looks for a source by its last name.
        let place = inside(path).or(path.file_name().map(PathBuf::from)).unwrap_or_default();
        staging.add(Path::new("sources").join(place), &project.root.join(path))?;
    }

    // The debug and the release build share the target's folder.
    let _lock = system::lock(&project.build_folder)?;
    connection.upload(staging.0.path(), &format!("{folder}/latest"))?;
    // rsync replaces a file and never rewrites it, so links to the program stay as they are.
    let run = connection.script(&format!(
        "set -e; cd {folder}; run=$(mktemp -d run-XXXXXX)
         cp -Rl latest/program $run 2>/dev/null || cp -Rpf latest/program $run
         cp -Rp latest/work $run
         [ ! -d latest/sources ] || cp -Rp latest/sources $run
         printf %s $run"
    ))?;
    Ok(format!("{folder}/{}", String::from_utf8_lossy(&run)))
}

/// A folder of links, laid out as the target's `latest` is.
struct Staging(tempfile::TempDir);

impl Staging {
    fn add(&self, place: PathBuf, original: &Path) -> Result<()> {
        let link = self.0.path().join(&place);
        // An input inside another has come with that one, and a write here would reach the original.
        if link.ancestors().take_while(|path| *path != self.0.path()).any(Path::is_symlink) {
            return Ok(());
        }
        system::make_folder(link.parent().unwrap_or(&link))?;
        Ok(std::os::unix::fs::symlink(original, link)?)
    }

    fn add_inputs(&self, launch: &Launch) -> Result<()> {
        system::make_folder(&self.0.path().join("work"))?;
        let root = &launch.project.root;
        let mut places = Vec::new();
        for input in &launch.settings.inputs {
            let path = Path::new(&**input);
            let place = inside(path.strip_prefix(root).unwrap_or(path)).with_context(|| {
                format!(
                    "the input {:?} must be a file or a folder inside {}",
                    &**input,
                    root.display()
                )
            })?;
            fs::metadata(root.join(&place))
                .with_context(|| format!("cannot read the input {input}"))?;
            places.push(place);
        }
        // Folders before what they hold.
        places.sort();
        places
            .iter()
            .try_for_each(|place| self.add(Path::new("work").join(place), &root.join(place)))
    }
}

/// `path` without its dots, if it leads strictly into the folder that it starts from.
fn inside(path: &Path) -> Option<PathBuf> {
    let parts = path.components().filter(|part| *part != Component::CurDir);
    let names = parts.map(|part| matches!(part, Component::Normal(_)).then_some(part));
    names.collect::<Option<PathBuf>>().filter(|path| !path.as_os_str().is_empty())
}

/// Copies what the run in `folder` wrote into a new folder `ROOT/results/LABEL-N`.
pub fn bring_back(connection: &Connection, folder: &str, root: &Path, label: &str) -> Result<()> {
    let any = connection.script(&format!("find {folder}/work ! -type d -print -quit"))?;
    if any.is_empty() {
        return Ok(());
    }
    let results = root.join(RESULTS);
    let is_new = !results.exists();
    let into = new_results(root, label)
        .with_context(|| format!("the results stay on {} in {folder}/work", connection.name))?;
    let copied = connection.download(&format!("{folder}/work"), root, &into);
    remove_empty_folders(&into)?;
    if into.exists() && copied.is_ok() {
        say!("the results are in {}", system::shown(&into).display());
    } else if is_new {
        let _ = fs::remove_dir(results);
    }
    copied
}

/// Reports on the recordings of the run in `folder`.
pub fn bring_profile(connection: &Connection, folder: &str, root: &Path) -> Result<()> {
    let (remote, copy) = (format!("{folder}/{}", profile::RECORDINGS), tempfile::tempdir()?);
    connection.script(&format!("mkdir -p {remote}"))?;
    connection.download(&remote, copy.path(), copy.path())?;
    profile::report(copy.path(), root)
}

/// Makes `ROOT/results/LABEL-N`.
pub fn new_results(root: &Path, label: &str) -> Result<PathBuf> {
    let results = &root.join(RESULTS);
    system::make_folder(results)?;
    let number = |path: &PathBuf| {
        path.file_name()?.to_str()?.strip_prefix(label)?.strip_prefix('-')?.parse::<u32>().ok()
    };
    let mut last = system::entries(results)?.iter().filter_map(number).max().map_or(0, u64::from);
    loop {
        last += 1;
        let folder = results.join(format!("{label}-{last}"));
        match fs::create_dir(&folder) {
            Err(error) if error.kind() == std::io::ErrorKind::AlreadyExists => {}
            made => {
                return made
                    .map(|()| folder)
                    .with_context(|| format!("cannot write in {}", results.display()));
            }
        }
    }
}

/// rsync makes the folders of unchanged inputs too.
fn remove_empty_folders(folder: &Path) -> Result<()> {
    for entry in system::entries(folder)?.iter().filter(|path| path.is_dir() && !path.is_symlink())
    {
        remove_empty_folders(entry)?;
    }
    // It fails for one that holds something.
    let _ = fs::remove_dir(folder);
    Ok(())
}

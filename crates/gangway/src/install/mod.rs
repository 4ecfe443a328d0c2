//! Finds the toolchain, and completes it on first use.
//!
//! An archive and `cargo xtask install` have the support files beside the commands. After
//! `cargo install` they are inside `gangway`, which unpacks them into a prefix of the same shape.

mod fetch;

use crate::system::{self, Folder, say};
use crate::{stored, text};
use anyhow::{Context, Result, ensure};
use gangway_driver::installation::{self, Installation};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// `BUILD` tells this build from all others, and is `None` if it carries no `FILES`.
mod carried {
    include!(concat!(env!("OUT_DIR"), "/carried.rs"));
}

pub const COMPILERS: [&str; 3] = ["gwcc", "gwcxx", "gwfc"];
const NINJA: &str = "ninja";
/// The first with `--quiet`.
const OLDEST_NINJA: [u32; 2] = [1, 11];

pub struct Toolchain {
    prefix: PathBuf,
}

impl Toolchain {
    /// Where it is or will be; nothing is unpacked or fetched.
    pub fn locate() -> Result<Self> {
        let executable = env::current_exe()?;
        let beside = executable.ancestors().nth(2).unwrap_or(&executable).to_owned();
        let prefix = match carried::BUILD {
            Some(build) if !beside.ends_with(build) => Folder::Data.path()?.join(build),
            _ => Installation::of_this_executable().map(|_| beside)?,
        };
        Ok(Self { prefix })
    }

    /// With all that a default build needs.
    pub fn ready() -> Result<Self> {
        let toolchain = Self::locate()?;
        if !toolchain.is_ready() {
            let _lock = system::lock(&toolchain.file(""))?;
            if !toolchain.file(installation::LIBDEVICE).is_file() {
                fetch::nvidia_files(&toolchain)?;
            }
            if carried::BUILD.is_some() && !toolchain.command(COMPILERS[0]).is_file() {
                toolchain.unpack()?;
            }
        }
        Ok(toolchain)
    }

    pub fn is_ready(&self) -> bool {
        self.file(installation::LIBDEVICE).is_file() && self.command(COMPILERS[0]).is_file()
    }

    pub fn command(&self, name: &str) -> PathBuf {
        self.prefix.join("bin").join(name)
    }

    pub fn file(&self, name: &str) -> PathBuf {
        Installation::at(&self.prefix).file(name)
    }

    fn unpack(&self) -> Result<()> {
        for (name, mode, bytes) in carried::FILES {
            stored::replace(&self.file(name), bytes, *mode)?;
        }
        let installed = env::current_exe()?;
        // The first compiler comes last, and so shows that the prefix is whole.
        for name in COMPILERS.into_iter().rev() {
            let path = installed.with_file_name(name);
            let bytes =
                fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
            stored::replace(&self.command(name), &bytes, 0o755)?;
        }
        Ok(())
    }

    pub fn fetch_ptxas(&self) -> Result<()> {
        self.fetch_once(installation::PTXAS, fetch::nvidia_files).map(drop)
    }

    /// The installation's own, or the system's if that is new enough.
    pub fn find_ninja(&self) -> Option<PathBuf> {
        let is_recent = |ninja: &PathBuf| {
            let version = system::output(Command::new(ninja).arg("--version")).unwrap_or_default();
            version.trim().split('.').map_while(|part| part.parse::<u32>().ok()).ge(OLDEST_NINJA)
        };
        let own = Some(self.file(NINJA)).filter(|path| path.is_file());
        own.or_else(|| system::find_program(NINJA).filter(is_recent))
    }

    pub fn ninja(&self) -> Result<PathBuf> {
        self.find_ninja().map_or_else(|| self.fetch_once(NINJA, fetch::ninja), Ok)
    }

    fn fetch_once(&self, name: &str, fetch: fn(&Self) -> Result<()>) -> Result<PathBuf> {
        let path = self.file(name);
        if !path.is_file() {
            let _lock = system::lock(&self.file(""))
                .with_context(|| format!("{name} is missing, and cannot be added"))?;
            if !path.is_file() {
                fetch(self)?;
            }
        }
        Ok(path)
    }
}

pub fn setup(nvidia_only: bool) -> Result<()> {
    let toolchain = Toolchain::ready()?;
    toolchain.fetch_ptxas()?;
    if !nvidia_only {
        toolchain.ninja()?;
        installation::llvm_tools()?;
        say!("all that compiling needs is in place");
    }
    Ok(())
}

/// Returns if this process is the compiler to run; otherwise it becomes the unpacked one.
///
/// `gangway` does the fetching and unpacking, so that the compilers stay small and quick to start.
pub fn prepare_compiler() -> Result<()> {
    let toolchain = Toolchain::locate()?;
    let executable = env::current_exe()?;
    let lacks_ptxas = || !toolchain.file(installation::PTXAS).is_file();
    let needs_ptxas = || env::args_os().any(|word| names_a_card(&word.to_string_lossy()));
    let lacks_libdevice = !toolchain.file(installation::LIBDEVICE).is_file();
    let name = executable.file_name().map(Path::new).context("this executable has no name")?;
    let unpacked = toolchain.command(text::of_path(name)?);
    let is_packed = carried::BUILD.is_some() && unpacked != executable;
    if lacks_libdevice || is_packed && !toolchain.is_ready() || needs_ptxas() && lacks_ptxas() {
        let mut setup = Command::new(executable.with_file_name("gangway"));
        let status = system::status(setup.args(["setup", "--nvidia-only"]))?;
        ensure!(status.success(), "the toolchain is incomplete; `gangway setup` completes it");
    }
    if is_packed {
        let mut compiler = Command::new(unpacked);
        return Err(system::cannot_run(&compiler)(compiler.args(env::args_os().skip(1)).exec()));
    }
    Ok(())
}

fn names_a_card(flag: &str) -> bool {
    ["-arch", "--offload-arch"].iter().any(|start| flag.starts_with(start))
        || ["-gpu=", "-ta="].iter().any(|start| flag.starts_with(start))
            && (flag.contains("cc") || flag.contains("sm_"))
}

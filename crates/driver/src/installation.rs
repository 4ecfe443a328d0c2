//! Where the installed files are. Everything is found from the running executable, so an
//! installation can be moved.

use crate::error::{Error, Result};
use std::env;
use std::path::{Path, PathBuf};

/// The folder of support files, under the prefix.
pub const SUPPORT: &str = "lib/gangway";
pub const BACKEND: &str = "gangway-backend";
pub const RUNTIME: &str = "libgangway_runtime.a";
pub const DEVICE_LIBRARY: &str = "device-lib.bc";
pub const LIBDEVICE: &str = "libdevice.10.bc";
pub const PTXAS: &str = "ptxas";
pub const INCLUDE: &str = "include";
/// The compiled Fortran modules.
pub const MODULES: &str = "modules";
pub const CMAKE_TOOLCHAIN: &str = "toolchain.cmake";
/// The LLVM that an archive from `cargo xtask package` brings along.
pub const LLVM: &str = "llvm";

#[derive(Debug, Clone)]
pub struct Installation {
    support: PathBuf,
}

impl Installation {
    pub fn at(prefix: &Path) -> Self {
        Self { support: prefix.join(SUPPORT) }
    }

    pub fn of_this_executable() -> Result<Self> {
        let executable = env::current_exe().map_err(Error::io("find", "this executable"))?;
        let found = executable.ancestors().nth(2).map(Self::at);
        found.filter(|installation| installation.support.is_dir()).ok_or_else(|| {
            Error::Installation(format!(
                "'{}' has no ../{SUPPORT} beside it; install with `cargo xtask install --prefix DIR`",
                executable.display()
            ))
        })
    }

    /// One of the support files that this module names.
    pub fn file(&self, name: &str) -> PathBuf {
        self.support.join(name)
    }
}

/// The folder of LLVM 22's own tools: those on `PATH` under plain names may be older.
pub fn llvm_tools() -> Result<PathBuf> {
    let candidates = match env::var_os("GANGWAY_LLVM") {
        Some(prefix) => vec![Path::new(&prefix).join("bin")],
        None => {
            let path = env::var_os("PATH").unwrap_or_default();
            let own = Installation::of_this_executable().ok();
            own.map(|installation| installation.file(LLVM).join("bin"))
                .into_iter()
                .chain([PathBuf::from("/usr/lib/llvm-22/bin")])
                .chain(env::split_paths(&path))
                .collect()
        }
    };
    let clang = candidates.iter().find_map(|folder| folder.join("clang-22").canonicalize().ok());
    clang.and_then(|clang| clang.parent().map(Path::to_owned)).ok_or_else(|| {
        Error::Installation(
            "Clang 22 was not found; install the package clang-22, or set GANGWAY_LLVM to the \
             folder that holds bin/clang-22"
                .to_owned(),
        )
    })
}

pub fn flang() -> Result<PathBuf> {
    let tools = llvm_tools()?;
    Some(tools.join("flang")).filter(|flang| flang.is_file()).ok_or_else(|| {
        let folder = tools.display();
        Error::Installation(format!("Flang 22 is not in {folder}; install the package flang-22"))
    })
}

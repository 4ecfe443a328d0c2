//! Downloads what cannot travel with Gangway. `curl` does it, so the user's proxies and certificates
//! apply, and every file is checked against the sum written here.

use super::{NINJA, Toolchain};
use crate::system::{self, say};
use crate::{stored, text};
use anyhow::{Context, Result, bail, ensure};
use gangway_driver::installation;
use std::io::{Cursor, IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::process::Command;
use zip::ZipArchive;

/// A folder that holds the downloads already, for a machine without a network.
const DOWNLOADS: &str = "GANGWAY_DOWNLOADS";

/// A zip file.
struct Download {
    what: &'static str,
    url: &'static str,
    sha256: &'static str,
}

/// NVIDIA's last release whose `ptxas` knows `sm_50`.
const NVIDIA_WHEEL: Download = Download {
    what: "libdevice and ptxas (40 MB from PyPI, under NVIDIA's licence)",
    url: "https://files.pythonhosted.org/packages/25/48/\
          b54a06168a2190572a312bfe4ce443687773eb61367ced31e064953dd2f7/\
          nvidia_cuda_nvcc_cu12-12.9.86-py3-none-manylinux2010_x86_64.manylinux_2_12_x86_64.whl",
    sha256: "5d6a0d32fdc7ea39917c20065614ae93add6f577d840233237ff08e9a38f58f0",
};

/// Later builds need a newer libstdc++ than Debian 12 has.
const NINJA_PACKAGE: Download = Download {
    what: "Ninja (2 MB from conda-forge)",
    url: "https://conda.anaconda.org/conda-forge/linux-64/ninja-1.12.1-h297d8ca_0.conda",
    sha256: "40f7b76b07067935f8a5886aab0164067b7aa71eb5ad20b7278618c0c2c98e06",
};

pub fn nvidia_files(toolchain: &Toolchain) -> Result<()> {
    let mut wheel = NVIDIA_WHEEL.open()?;
    for (member, name, mode) in [
        ("nvidia/cuda_nvcc/bin/ptxas", installation::PTXAS, 0o755),
        ("nvidia/cuda_nvcc/nvvm/libdevice/libdevice.10.bc", installation::LIBDEVICE, 0o644),
    ] {
        save(wheel.by_name(member)?, &toolchain.file(name), mode)?;
    }
    Ok(())
}

pub fn ninja(toolchain: &Toolchain) -> Result<()> {
    let mut package = NINJA_PACKAGE.open()?;
    let files = package.by_name("pkg-ninja-1.12.1-h297d8ca_0.tar.zst")?;
    for entry in tar::Archive::new(ruzstd::decoding::StreamingDecoder::new(files)?).entries()? {
        let entry = entry?;
        if entry.path()? == Path::new("bin/ninja") {
            return save(entry, &toolchain.file(NINJA), 0o755);
        }
    }
    bail!("{} holds no bin/ninja", NINJA_PACKAGE.url)
}

fn save(mut member: impl Read, path: &Path, mode: u32) -> Result<()> {
    let mut bytes = Vec::new();
    member.read_to_end(&mut bytes)?;
    stored::replace(path, &bytes, mode)
}

impl Download {
    fn open(&self) -> Result<ZipArchive<Cursor<Vec<u8>>>> {
        let name = self.url.rsplit('/').next().unwrap_or(self.url);
        let bytes = match std::env::var_os(DOWNLOADS).filter(|folder| !folder.is_empty()) {
            Some(folder) => {
                let path = PathBuf::from(folder).join(name);
                std::fs::read(&path).with_context(|| {
                    format!("cannot read {}, a copy of {}", path.display(), self.url)
                })?
            }
            None => self.download().with_context(|| {
                format!("cannot fetch {}; or put it in a folder, and set {DOWNLOADS}", self.url)
            })?,
        };
        let sum = text::sha256(&bytes);
        ensure!(sum == self.sha256, "{name} has the checksum {sum}, not {}", self.sha256);
        Ok(ZipArchive::new(Cursor::new(bytes))?)
    }

    fn download(&self) -> Result<Vec<u8>> {
        say!("fetching {}", self.what);
        let file = tempfile::NamedTempFile::new()?;
        let mut curl = Command::new("curl");
        curl.arg(if std::io::stderr().is_terminal() { "--progress-bar" } else { "--silent" });
        curl.args(["--show-error", "--fail", "--location", "--connect-timeout", "30", "--output"]);
        let status = system::status(curl.arg(file.path()).arg(self.url))?;
        ensure!(status.success(), "curl ended with {status}");
        Ok(std::fs::read(file.path())?)
    }
}

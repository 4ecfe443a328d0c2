//! The two ways in which Gangway leaves its checkout: an archive, and inside `cargo install`'s
//! executables.
//!
//! The archive is an installation with one more support folder, `llvm`, put together from this
//! machine's Debian packages. It asks the other machine for nothing but a glibc as new as this one's.

use crate::files::{self, checkout};
use crate::process::{check, find_program, run};
use crate::setup::install_packages;
use crate::stage::{self, Profile, Toolchain};
use anyhow::{Context, Result, ensure};
use gangway_driver::installation::{self, llvm_tools};
use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

const NAME: &str = concat!("gangway-", env!("CARGO_PKG_VERSION"), "-linux-x86_64");

/// These stay the other machine's own.
const GLIBC: [&str; 5] = ["libc.so.6", "libm.so.6", "libdl.so.2", "libpthread.so.0", "librt.so.1"];

/// Of LLVM's prefix: Clang's own headers, and Flang's runtime and modules.
const LLVM_DATA: [&str; 2] = ["lib/clang/22", "include/flang"];

/// Libraries that programs link, each with the name by which the linker looks for it.
const PROGRAM_LIBRARIES: [(&str, &str); 2] =
    [("libomp.so.5", "libomp.so"), ("libstdc++.so.6", "libstdc++.so")];

/// Clang and Flang read this from their own folder. `$` puts an option last, and only in links.
/// The archive's headers and libraries come first, and the machine's serve for all others.
const CONFIGURATION: &str = "\
--sysroot=<CFGDIR>/../sysroot
$-Wl,-L/usr/local/lib,-L/usr/lib/x86_64-linux-gnu,-L/usr/lib64
$-Wl,-rpath-link,/usr/lib/x86_64-linux-gnu:/usr/lib64
$-Wl,-rpath,<CFGDIR>/../lib/programs
";
const C_CONFIGURATION: &str = "\
-idirafter /usr/local/include
-idirafter /usr/include/x86_64-linux-gnu
-idirafter /usr/include
";

/// For the `gangway` crate's build script, which must install nothing.
pub fn support() -> Result<()> {
    let llvm = llvm_tools().map(|tools| tools.join(".."));
    let parts = ["include/llvm-c/Core.h", "bin/llvm-link", "bin/flang"];
    ensure!(
        llvm.is_ok_and(|llvm| parts.iter().all(|part| llvm.join(part).exists())),
        "Gangway needs LLVM, Clang and Flang 22. On Debian: apt-get install clang-22 flang-22 \
         libflang-22-dev llvm-22-dev libomp-22-dev g++. For an LLVM elsewhere, set GANGWAY_LLVM to \
         the folder that holds bin/clang-22."
    );
    stage::build_support(Profile::Release, &[]).map(drop)
}

/// Returns the archive's path.
pub fn package() -> Result<PathBuf> {
    let folder = files::fresh_work_folder("package")?;
    pack(&stage::build(Profile::Release)?, folder.join(NAME))?;
    let archive = folder.join(format!("{NAME}.tar.gz"));
    let mut tar = Command::new("tar");
    tar.args(["--create", "--gzip", "--sort=name", "--owner=0", "--group=0", "--file"]);
    run(tar.arg(&archive).arg("--directory").arg(&folder).arg(NAME))?;
    Ok(archive)
}

/// Makes the archive's folder.
pub fn pack(toolchain: &Toolchain, prefix: PathBuf) -> Result<()> {
    ensure!(!prefix.exists(), "{} exists", prefix.display());
    ensure!(find_program("dpkg").is_some(), "the archive is made from Debian's packages");
    let tools = [("patchelf", "patchelf"), ("ninja-build", "ninja")];
    let missing = tools.into_iter().filter(|(_, program)| find_program(program).is_none());
    install_packages(&missing.map(|(package, _)| package).collect::<Vec<_>>())?;

    let packed = Toolchain { prefix };
    toolchain.install(&packed.prefix)?;
    // NVIDIA's licence lets libdevice be passed on, but not ptxas, which `gangway setup` fetches.
    fs::remove_file(packed.support_file(installation::PTXAS))?;
    files::copy(&checkout().join("LICENSE"), &packed.prefix.join("LICENSE"))?;
    let mut packer = Packer { llvm: packed.support_file(installation::LLVM), origins: Vec::new() };
    packer.add_programs(&packed)?;
    packer.add_system_root()?;
    packer.add_licences(&packed.prefix.join("licences"))
}

struct Packer {
    llvm: PathBuf,
    /// Of the files that were copied.
    origins: Vec<PathBuf>,
}

impl Packer {
    fn add_programs(&mut self, packed: &Toolchain) -> Result<()> {
        let tools = llvm_tools()?;
        let system = |name| find_program(name).with_context(|| format!("{name} is not installed"));
        let bin = self.llvm.join("bin");
        self.add_program(&tools.join("clang-22"), &bin.join("clang"), "../lib")?;
        self.add_program(&tools.join("flang"), &bin.join("flang"), "../lib")?;
        self.add_program(&system("ld.bfd")?, &bin.join("ld"), "../lib")?;
        self.add_program(&system("ninja")?, &packed.support_file("ninja"), "llvm/lib")?;
        let backend = packed.support_file(installation::BACKEND);
        self.add_libraries_of(&backend)?;
        set_run_path(&backend, "llvm/lib")?;
        for (link, to) in [("clang-22", "clang"), ("clang++", "clang"), ("flang-22", "flang")] {
            symlink(to, bin.join(link))?;
        }
        for data in LLVM_DATA {
            files::copy(&tools.join("..").join(data), &self.llvm.join(data))?;
        }
        Ok(())
    }

    fn add_program(&mut self, from: &Path, to: &Path, libraries: &str) -> Result<()> {
        self.copy(from, to)?;
        self.add_libraries_of(from)?;
        set_run_path(to, libraries)
    }

    fn add_libraries_of(&mut self, program: &Path) -> Result<()> {
        for line in check(Command::new("ldd").arg(program))?.stdout.lines() {
            let [name, "=>", path, ..] = line.split_whitespace().collect::<Vec<_>>()[..] else {
                continue;
            };
            let copy = self.llvm.join("lib").join(name);
            if !GLIBC.contains(&name) && !copy.exists() {
                self.copy(Path::new(path), &copy)?;
                set_run_path(&copy, ".")?;
            }
        }
        Ok(())
    }

    fn copy(&mut self, from: &Path, to: &Path) -> Result<()> {
        self.origins.push(from.canonicalize()?);
        files::copy(from, to)
    }

    /// The C and C++ headers and libraries, and the configuration that leads to them.
    fn add_system_root(&mut self) -> Result<()> {
        let root = self.llvm.join("sysroot");
        let clang = llvm_tools()?.join("clang-22");
        let libgcc = check(Command::new(clang).arg("-print-libgcc-file-name"))?.stdout;
        let gcc = files::name_of(Path::new(libgcc.trim()).parent().context("Clang finds no GCC")?);
        let mut packages = vec![format!("libstdc++-{gcc}-dev"), format!("libgcc-{gcc}-dev")];
        packages.extend(["libc6", "libc6-dev", "linux-libc-dev", "libgcc-s1"].map(str::to_owned));
        for path in check(Command::new("dpkg").arg("--listfiles").args(packages))?.stdout.lines() {
            let unused = ["/share/", "/gconv/", "/etc/", "san.", "san_"];
            if Path::new(path).is_file() && !unused.iter().any(|part| path.contains(part)) {
                // Links become copies: many lead to absolute paths.
                self.copy(Path::new(path), &root.join(path.trim_start_matches('/')))?;
            }
        }
        // glibc's linker scripts name both /lib and /usr/lib, and its packages only one of them.
        for folder in ["lib", "lib64"] {
            if root.join(folder).exists() {
                files::copy(&root.join(folder), &root.join("usr").join(folder))?;
                fs::remove_dir_all(root.join(folder))?;
            }
            symlink(Path::new("usr").join(folder), root.join(folder))?;
        }
        let (system, libraries) =
            (Path::new("/usr/lib/x86_64-linux-gnu"), "usr/lib/x86_64-linux-gnu");
        for (name, link) in PROGRAM_LIBRARIES {
            self.copy(&system.join(name), &root.join(libraries).join(link))?;
        }
        // Programs look for libomp here. A machine's own libstdc++ is as new as its glibc.
        files::copy(&system.join("libomp.so.5"), &self.llvm.join("lib/programs/libomp.so.5"))?;

        fs::write(self.llvm.join("bin/flang.cfg"), CONFIGURATION)?;
        for name in ["clang.cfg", "clang++.cfg"] {
            fs::write(self.llvm.join("bin").join(name), [CONFIGURATION, C_CONFIGURATION].concat())?;
        }
        Ok(())
    }

    fn add_licences(&self, folder: &Path) -> Result<()> {
        // dpkg knows a file by one of its two paths, and fails for the other.
        let paths = self.origins.iter().flat_map(|path| {
            [path.clone(), Path::new("/").join(path.strip_prefix("/usr").unwrap_or(path))]
        });
        let mut search = Command::new("dpkg");
        let owners = crate::process::capture(search.arg("--search").args(paths))?.stdout;
        let packages: BTreeSet<_> =
            owners.lines().filter_map(|line| line.split(':').next()).collect();
        for package in packages.into_iter().filter(|name| !name.contains(' ')) {
            let notice = Path::new("/usr/share/doc").join(package).join("copyright");
            files::copy(&notice, &folder.join(package))?;
        }
        files::copy(Path::new("/usr/share/common-licenses"), &folder.join("common-licenses"))?;
        let notice = "libdevice.10.bc is NVIDIA's, under https://docs.nvidia.com/cuda/eula/\n";
        Ok(fs::write(folder.join("libdevice"), notice)?)
    }
}

fn set_run_path(file: &Path, from_its_folder: &str) -> Result<()> {
    let path = format!("$ORIGIN/{from_its_folder}");
    check(Command::new("patchelf").args(["--set-rpath", &path]).arg(file)).map(drop)
}

//! Builds what `gangway` carries inside: the program that queries NVIDIA's driver, and, for
//! `cargo install`, which keeps only executables, all the support files.

use std::error::Error;
use std::fmt::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{SystemTime, UNIX_EPOCH};
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() {
    if let Err(error) = build() {
        error.to_string().lines().for_each(|line| println!("cargo::error={line}"));
    }
}

fn build() -> Result<()> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    println!("cargo::rerun-if-changed=c/query-gpus.c");
    let mut compiler = cc::Build::new().debug(false).try_get_compiler()?.to_command();
    run(compiler.args(["c/query-gpus.c", "-ldl", "-o"]).arg(out.join("query-gpus")))?;

    println!("cargo::rerun-if-env-changed=GANGWAY_STAGED");
    let (mut build, mut files) = (None, String::new());
    if env::var("PROFILE")? == "release" && env::var_os("GANGWAY_STAGED").is_none() {
        let support = build_support(&out.join("target"))?;
        list_files(&support, &support, &mut files)?;
        let now = SystemTime::now().duration_since(UNIX_EPOCH)?.as_millis();
        build = Some(format!("{}-{now:x}", env::var("CARGO_PKG_VERSION")?));
    }
    let code = format!(
        "pub const BUILD: Option<&str> = {build:?};\n\
         pub static FILES: &[(&str, u32, &[u8])] = &[{files}];\n"
    );
    Ok(fs::write(out.join("carried.rs"), code)?)
}

fn build_support(target: &Path) -> Result<PathBuf> {
    for folder in ["..", "../../include", "../../device-lib", "../../xtask"] {
        println!("cargo::rerun-if-changed={folder}");
    }
    let mut cargo = Command::new(env::var("CARGO")?);
    cargo.current_dir("../..").env("CARGO_TARGET_DIR", target).env("CARGO_TERM_QUIET", "true");
    // The outer Cargo holds the lock on a build folder that the user has chosen.
    cargo.env("CARGO_BUILD_BUILD_DIR", target);
    run(cargo.args(["run", "--locked", "--package=xtask", "--", "support"]))?;
    Ok(target.join("gangway/lib/gangway"))
}

fn list_files(root: &Path, folder: &Path, list: &mut String) -> Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            list_files(root, &path, list)?;
        } else {
            let is_program = path.metadata()?.permissions().mode() & 0o100 != 0;
            let (name, mode) = (path.strip_prefix(root)?, if is_program { 0o755 } else { 0o644 });
            writeln!(list, "({name:?}, {mode}, include_bytes!({path:?})),")?;
        }
    }
    Ok(())
}

fn run(command: &mut Command) -> Result<()> {
    let output = command.output()?;
    if output.status.success() {
        return Ok(());
    }
    let messages = String::from_utf8_lossy(&output.stderr);
    let messages = messages.trim().trim_start_matches("xtask: error: ");
    Err(if messages.is_empty() { format!("{command:?} failed") } else { messages.into() }.into())
}

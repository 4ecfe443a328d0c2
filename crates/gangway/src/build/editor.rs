//! Entries of `compile_commands.json`. An editor reads them with a Clang of its own, which knows
//! neither Gangway's flags nor its headers, so they are written as Clang's commands.

use crate::install::Toolchain;
use crate::project::{Language, Source};
use crate::text;
use anyhow::Result;
use gangway_driver::installation;
use std::path::Path;

const OWN_FLAGS: [&str; 17] = [
    "--check",
    "-rdc",
    "-G",
    "-lineinfo",
    "--use_fast_math",
    "-acc",
    "-fopenacc",
    "-ta=",
    "-gpu=",
    "-arch=",
    "--device=",
    "--offload-arch=",
    "-foffload",
    "-fast",
    "-tp=",
    "-K",
    "-M",
];

pub fn entry(
    toolchain: &Toolchain,
    root: &Path,
    source: &Source,
    flags: &[String],
) -> Result<serde_json::Value> {
    let has = |starts: &[&str]| {
        flags.iter().any(|flag| starts.contains(&flag.split('=').next().unwrap_or(flag)))
    };
    let mut words = Vec::new();
    if source.language == Language::Fortran {
        words.push(text::of_path(&toolchain.command(source.language.compiler()))?.to_owned());
        words.extend_from_slice(flags);
    } else {
        let name = if source.language == Language::C { "clang" } else { "clang++" };
        words.push(text::of_path(&installation::llvm_tools()?.join(name))?.to_owned());
        let include = text::of_path(&toolchain.file(installation::INCLUDE))?.to_owned();
        words.extend([format!("-isystem{include}"), "-Wno-source-uses-openacc".to_owned()]);
        words.push(if has(&["-mp", "-fopenmp"]) {
            "-fopenmp".to_owned()
        } else {
            format!("-isystem{include}/no-openmp")
        });
        if source.language == Language::Cuda {
            let clang = ["-xcuda", "--cuda-host-only", "-nocudainc", "-nocudalib", "-Xclang"];
            words.extend(clang.into_iter().chain(["-target-sdk-version=12.9"]).map(str::to_owned));
            words.push(format!("-isystem{include}/cuda"));
            words.push(format!("-include{include}/cuda/gangway/prelude.h"));
        }
        if has(&["-acc", "-fopenacc", "-ta"]) {
            words.push("-D_OPENACC=202211".to_owned());
        }
        let is_own = |flag: &&String| {
            flag.split('=').next() == Some("-mp")
                || OWN_FLAGS.iter().any(|own| flag.starts_with(own))
        };
        words.extend(flags.iter().filter(|flag| !is_own(flag)).cloned());
    }
    words.extend(["-c".to_owned(), source.path.clone()]);
    Ok(serde_json::json!({
        "directory": text::of_path(root)?,
        "file": text::of_path(&root.join(&source.path))?,
        "arguments": words,
    }))
}

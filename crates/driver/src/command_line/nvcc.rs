//! `nvcc`'s flags, and where its libraries are.

use super::{Argument, Goal, Parser, is_listed, name_and_value};
use crate::Language;
use crate::error::{Error, Result};
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// They ask for what is always so here, or tune tools that do not run.
const WITHOUT_EFFECT: &str = "extended-lambda expt-extended-lambda expt-relaxed-constexpr restrict \
    Wno-deprecated-gpu-targets forward-unknown-to-host-compiler forward-unknown-to-host-linker \
    forward-unknown-opts allow-unsupported-compiler resource-usage res-usage source-in-ptx \
    src-in-ptx extra-device-vectorization dlto no-compress Wext-lambda-captures-this";
/// The same, with a value. A default stream for each thread would only order less.
const VALUED_WITHOUT_EFFECT: &str = "Xptxas ptxas-options Xcudafe Xnvlink nvlink-options Xfatbin ccbin \
    compiler-bindir cudart cudadevrt default-stream threads t diag-suppress diag-warn ftz prec-div \
    prec-sqrt dopt split-compile keep-dir";
/// The values of `nvcc`'s `-Werror`, which Clang's does not take.
const WARNING_KINDS: &str = "all-warnings cross-execution-space-call default-stream-launch \
    ext-lambda-captures-this missing-launch-bounds";
/// The parts of NVIDIA's runtime, whose functions Gangway's runtime has.
const RUNTIME_LIBRARIES: &str = "cudart cudart_static cudadevrt culibos";

impl Parser {
    /// `nvcc` takes each of its flags with one dash or two.
    pub(super) fn nvcc_flag(&mut self, flag: &str) -> Result<bool> {
        let (spelt, value) = name_and_value(flag);
        let name = spelt.strip_prefix("--").unwrap_or(&spelt[1..]);
        match name {
            _ if self.line.language == Language::Fortran => return Ok(false),
            "gencode" | "generate-code" | "code" | "gpu-code" => {
                let text = self.text_value(spelt, value)?;
                let names = text.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
                for name in names.filter(|name| !is_listed("arch code", name) && !name.is_empty()) {
                    self.architecture(spelt, &name.replace("lto_", "sm_"))?;
                }
            }
            "Xcompiler" | "compiler-options" => {
                let text = self.text_value(spelt, value)?;
                self.read_next(host_flags(&text));
            }
            "Xlinker" | "linker-options" => {
                let word = value.map_or_else(|| self.value_of(spelt), |value| Ok(value.into()))?;
                for part in word.as_bytes().split(|&byte| byte == b',') {
                    self.pass("-Xlinker");
                    self.pass(OsStr::from_bytes(part));
                }
            }
            "rdc" | "relocatable-device-code" => {
                self.line.is_relocatable = self.truth(spelt, value)?
            }
            "dc" | "device-c" | "dw" | "device-w" => {
                self.line.is_relocatable = name.ends_with('c');
                self.aim_at(Goal::Object);
            }
            "dlink" | "device-link" => self.aim_at(Goal::DeviceLinked),
            "ptx" => {
                self.line.wants_ptx = true;
                self.aim_at(Goal::Object);
            }
            "cubin" | "fatbin" | "optix-ir" | "lib" | "run" => {
                return Err(Error::Unsupported(format!("'{flag}'")));
            }
            "lineinfo" | "generate-line-info" => self.line.kernels.line_info = true,
            "G" | "device-debug" => {
                let kernels = &mut self.line.kernels;
                (kernels.device_debug, kernels.debug_info, kernels.line_info) = (true, true, true);
            }
            "use_fast_math" => self.line.kernels.fast_math = true,
            "fmad" => self.line.kernels.fma = self.truth(spelt, value)?,
            "maxrregcount" => {
                let count = self.text_value(spelt, value)?;
                if count != "0" {
                    self.gpu_option(spelt, &format!("maxregcount:{count}"))?;
                }
            }
            "keep" => self.line.keep_ptx = true,
            "compile" => self.aim_at(Goal::Object),
            "output-file" => self.line.output = Some(self.text_value(spelt, value)?.into()),
            "std" | "machine" if value.is_none() => {
                let value = self.text_value(spelt, None)?;
                self.pass(if name == "std" {
                    format!("-std={value}")
                } else {
                    format!("-m{value}")
                });
            }
            "Werror" => {
                let next = self.words.as_slice().first().and_then(|word| word.to_str());
                let Some(kind) = value.or(next).filter(|kind| is_listed(WARNING_KINDS, kind))
                else {
                    return Ok(false);
                };
                let is_all = kind == "all-warnings";
                self.text_value(spelt, value)?;
                self.read_next(is_all.then(|| "-Werror".into()).into_iter().collect());
            }
            // NVHPC's way to ask for the runtime API, and for NVIDIA's libraries.
            "cuda" | "Mcuda" => self.line.wants_cuda = true,
            "cudalib" | "Mcudalib" => {
                self.line.wants_cuda = true;
                let libraries = value.unwrap_or("cublas").split(',');
                self.read_next(libraries.map(|library| format!("-l{library}").into()).collect());
            }
            _ if is_listed(WITHOUT_EFFECT, name) => {}
            _ if is_listed(VALUED_WITHOUT_EFFECT, name)
                && (name != "t" || self.next_is_number()) =>
            {
                self.text_value(spelt, value)?;
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn next_is_number(&self) -> bool {
        self.words
            .as_slice()
            .first()
            .is_some_and(|word| word.as_bytes().iter().all(u8::is_ascii_digit))
    }

    fn truth(&mut self, flag: &str, value: Option<&str>) -> Result<bool> {
        let text = self.text_value(flag, value)?;
        text.parse()
            .map_err(|_| Error::Usage(format!("'{flag}' needs true or false, not '{text}'")))
    }

    fn read_next(&mut self, mut words: Vec<OsString>) {
        words.extend(self.words.by_ref());
        self.words = words.into_iter();
    }

    /// Makes a command that was written for a machine with the toolkit work with or without one.
    pub(super) fn finish_cuda(&mut self) {
        let line = &mut self.line;
        let has_sources = line.inputs().any(|input| input.is_cuda);
        let mut searched: Vec<PathBuf> = line.values_of(b"-L");
        let toolkit =
            toolkit().filter(|_| has_sources || line.wants_cuda || line.names_nvidias_library());
        if let Some(toolkit) = toolkit {
            let flags = [
                ["-idirafter".into(), toolkit.join("include")],
                ["-L".into(), toolkit.join("lib64")],
            ];
            line.arguments
                .extend(flags.into_iter().flatten().map(|word| Argument::Flag(word.into())));
            searched.push(toolkit.join("lib64"));
        }
        searched.push("/usr/lib/x86_64-linux-gnu".into());
        // A file that was compiled with NVIDIA's headers may need more than Gangway's runtime has.
        let has_nvidias =
            !has_sources && searched.iter().any(|folder| folder.join("libcudart.so").exists());
        let mut arguments = std::mem::take(&mut line.arguments).into_iter();
        while let Some(argument) = arguments.next() {
            let flag = match argument {
                Argument::Flag(flag) => flag,
                Argument::Input(mut input) => {
                    if has_sources && input.forced_type.is_none() && input.extension() == "c" {
                        (input.language, input.forced_type) =
                            (Some(Language::C), Some("c".to_owned()));
                    }
                    line.arguments.push(Argument::Input(input));
                    continue;
                }
            };
            let (name, joined) = flag.as_bytes().split_at(flag.len().min(2));
            let next = match arguments.as_slice().first() {
                Some(Argument::Flag(next)) if joined.is_empty() => Some(next.clone()),
                _ => None,
            };
            let value = next.clone().unwrap_or_else(|| OsStr::from_bytes(joined).to_owned());
            let replacement: Vec<OsString> = match name {
                b"-l" if is_listed(RUNTIME_LIBRARIES, &value.to_string_lossy()) => Vec::from_iter(
                    (has_nvidias && value.as_bytes().starts_with(b"cudart"))
                        .then(|| "-lcudart".into()),
                ),
                // Gangway's headers have to win over the toolkit's own.
                b"-I" if has_sources && Path::new(&value).join("crt/host_defines.h").exists() => {
                    vec!["-idirafter".into(), value]
                }
                _ => {
                    line.arguments.push(Argument::Flag(flag));
                    continue;
                }
            };
            next.and_then(|_| arguments.next());
            line.arguments.extend(replacement.into_iter().map(Argument::Flag));
        }
    }
}

impl super::CommandLine {
    fn names_nvidias_library(&self) -> bool {
        let is_nvidias = |name: &PathBuf| {
            is_listed(
                "cublas cublasLt cufft curand cusparse cusolver cuda",
                &name.to_string_lossy(),
            )
        };
        self.values_of(b"-l").iter().any(is_nvidias)
    }
}

/// Where the CUDA toolkit is installed, if it is.
fn toolkit() -> Option<PathBuf> {
    let named =
        ["CUDA_HOME", "CUDA_PATH"].into_iter().filter_map(std::env::var_os).map(PathBuf::from);
    named.chain(["/usr/local/cuda".into()]).find(|folder| folder.join("include").is_dir())
}

/// `-Xcompiler`'s list, whose flags commas or blanks separate. A backslash keeps a comma.
fn host_flags(list: &str) -> Vec<OsString> {
    let words = list.trim_matches(['"', '\'']).split_whitespace();
    let split = |word: &str| -> Vec<OsString> {
        let word = word.replace("\\,", "\0");
        let parts: Vec<_> =
            if word.starts_with("-Wl,") { vec![&word[..]] } else { word.split(',').collect() };
        parts
            .into_iter()
            .filter(|part| !part.is_empty())
            .map(|part| part.replace('\0', ",").into())
            .collect()
    };
    words.flat_map(split).collect()
}

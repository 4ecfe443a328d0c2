//! NVHPC's and GCC's flags for Fortran, in Flang's words.

use super::{Argument, Parser, is_listed, name_and_value};
use crate::Language;
use crate::error::Result;
use std::ffi::OsStr;

/// Flags that ask for what Flang does anyway, or for help in debugging that it does not give.
const WITHOUT_EFFECT: &str = "-Mbackslash -Mrecursive -Mreentrant -Mnosave -Mnodclchk -Mnostack_arrays \
    -Mnomain -Mcray -Mnor8 -Mcontiguous -r4 -i4 -frecursive -fcray-pointer -fbacktrace -fno-backtrace \
    -fallow-argument-mismatch -fallow-invalid-boz -fno-range-check -fdollar-ok -fmax-errors \
    -fmax-stack-var-size -fno-second-underscore -ftree-vectorize -fno-math-errno -fautomatic \
    -fprotect-parens -pipe -fortranlibs -pgf90libs";

impl Parser {
    pub(super) fn fortran_flag(&mut self, flag: &str, word: &OsStr) -> Result<bool> {
        if self.line.language != Language::Fortran {
            return Ok(false);
        }
        let (name, value) = name_and_value(flag);
        match name {
            "-module" | "-module-dir" => {
                self.line.module_folder = Some(self.text_value(name, value)?.into())
            }
            _ if flag.starts_with("-J") => {
                self.line.module_folder = Some(self.joined_or_next_value(word, 2)?.into())
            }
            "-r8" | "-Mr8" => self.translate(&["-fdefault-real-8", "-fdefault-double-8"]),
            "-s" => self.translate(&["-Wl,-s"]),
            "-i8" => self.translate(&["-fdefault-integer-8"]),
            "-Mpreprocess" | "-Mcpp" => self.translate(&["-cpp"]),
            "-fpreprocessed" => self.translate(&["-nocpp"]),
            "-Mfree" | "-Mfreeform" => self.translate(&["-ffree-form"]),
            "-Mfixed" | "-Mnofree" | "-Mnofreeform" => self.translate(&["-ffixed-form"]),
            "-Mextend" => self.translate(&["-ffixed-line-length=132"]),
            "-Mnobackslash" => self.translate(&["-fbackslash"]),
            "-Msave" => self.translate(&["-fno-automatic"]),
            "-Mdclchk" => self.translate(&["-fimplicit-none"]),
            "-Mstack_arrays" => self.translate(&["-fstack-arrays"]),
            "-Mbyteswapio" | "-byteswapio" => self.translate(&["-fconvert=swap"]),
            "-Mallocatable" if value == Some("95") => self.translate(&["-fno-realloc-lhs"]),
            "-fcheck" | "-fbounds-check" | "-ffpe-trap" => {
                self.line.warnings.push(format!("'{flag}' is ignored"))
            }
            // Flang reads every standard, and lines of any length.
            "-std" if value != Some("f2018") => {}
            _ if name.starts_with("-ffree-line-length") || is_listed(WITHOUT_EFFECT, name) => {}
            // Flang has its own names for warnings.
            _ if name.starts_with("-W") && name != "-Werror" && !name.contains(',') => {
                self.observe(flag)
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    pub(super) fn finish_fortran(&mut self) {
        if self.line.language != Language::Fortran {
            return;
        }
        // Other flags stand for these of Clang's, which Flang lacks.
        let is_clangs = |it: &Argument| matches!(it, Argument::Flag(flag) if flag == "-fno-math-errno" || flag == "-fstack-clash-protection");
        self.line.arguments.retain(|argument| !is_clangs(argument));
        self.line.dependency_flags.clear();
        let has_version =
            self.line.flags().any(|it| it.as_encoded_bytes().starts_with(b"-fopenmp-version"));
        if self.line.host_openmp && !has_version {
            self.pass(gangway_frontend::fortran::OPENMP_VERSION);
        }
        if let Some(folder) = self.line.module_folder.clone() {
            self.pass("-module-dir");
            self.pass(folder);
        }
    }
}

//! NVHPC's flags for the host compiler, and the few of GCC's that Clang lacks, in Clang's words.

use super::{Parser, is_listed, name_and_value};
use crate::error::{Error, Result};

/// Flags that tune NVHPC's own optimiser or libraries, or that concern only Fortran.
const WITHOUT_EFFECT: &str = "-Knoieee -Mallocatable -Manno -Mautoinline -Mbackslash -Mbuiltin \
    -Mcache_align -Mdalign -Mdaz -Mdepchk -Mextend -Mfactorize -Mfixed -Mflushz -Mfree -Mfreeform \
    -Mfunc32 -Minform -Minline -Mipa -Mlarge_arrays -Mlist -Mloop32 -Mlre -Mm128 -Mmovnt -Mpre \
    -Mprefetch -Mpreprocess -Mr8 -Mrecursive -Msafeptr -Mscalarsse -Msmart -Mstandard -Munroll \
    -Mvect -Mwarperf -Mframe -Mfpapprox -alias -i4 -i8 -r4 -r8 -silent -traceback -notraceback \
    -nvmalloc -nonvmalloc -static-nvidia -Bstatic_pgi --display_error_number";

impl Parser {
    pub(super) fn nvhpc_flag(&mut self, flag: &str) -> Result<bool> {
        let (name, value) = name_and_value(flag);
        match name {
            "-fast" | "-fastsse" => {
                self.line.kernels.fast_math = true;
                self.translate(&["-O3", "-fno-math-errno"]);
            }
            "-Ofast" => self.translate(&["-O3", "-ffast-math"]),
            "-O4" => self.translate(&["-O3"]),
            "-Kieee" => self.strict_ieee = true,
            "-Mfprelaxed" => self.line.kernels.fast_math = true,
            "-Mfma" => self.translate(&["-ffp-contract=on"]),
            "-Mnofma" => self.translate(&["-ffp-contract=off"]),
            "-Minfo" | "-Mneginfo" => self.line.reporting.remarks = true,
            _ if name.starts_with("-fopt-info") => self.line.reporting.remarks = true,
            "-Mnoinfo" => self.line.reporting.remarks = false,
            "-Mnobuiltin" => self.translate(&["-fno-builtin"]),
            "-Mchkstk" => self.translate(&["-fstack-clash-protection"]),
            "-Muchar" => self.translate(&["-funsigned-char"]),
            "-Mschar" => self.translate(&["-fsigned-char"]),
            "-Mnostdinc" => self.translate(&["-nostdinc"]),
            "-Mnostdlib" => self.translate(&["-nostdlib"]),
            "-Mnostartup" => self.translate(&["-nostartfiles"]),
            "-gopt" => self.translate(&["-g"]),
            "-pgc++libs" | "-c++libs" => self.translate(&["-lstdc++"]),
            // NVHPC's standards keep the GNU extensions.
            "-c89" | "-c99" | "-c11" | "-c17" | "-c18" => {
                self.pass(format!("-std=gnu{}", &name[2..]))
            }
            _ if name.starts_with("--c++") => self.pass(format!("-std=gnu{}", &name[3..])),
            "-tp" => {
                let processor = self.text_value(name, value)?;
                self.pass(format!("-march={}", architecture_of(&processor)));
            }
            "-module" | "--diag_suppress" | "--diag_warning" => drop(self.text_value(name, value)?),
            _ if is_listed(WITHOUT_EFFECT, &name.replacen("-Mno", "-M", 1)) => {}
            "-Mnofprelaxed" | "-Mnobounds" | "-Mnoconcur" => {}
            _ if name.starts_with("-M") => return Err(Error::Unsupported(format!("'{flag}'"))),
            _ => return Ok(false),
        }
        Ok(true)
    }

    pub(super) fn translate(&mut self, flags: &[&str]) {
        for flag in flags {
            self.observe(flag);
            self.pass(flag);
        }
    }
}

/// Clang's name for a processor of `-tp`.
fn architecture_of(processor: &str) -> &str {
    match processor.strip_suffix("-64").filter(|_| processor != "x86-64").unwrap_or(processor) {
        "px" | "x64" => "x86-64",
        "host" => "native",
        "bulldozer" => "bdver1",
        "piledriver" => "bdver2",
        "zen" => "znver1",
        "zen2" => "znver2",
        "zen3" => "znver3",
        "zen4" => "znver4",
        "zen5" => "znver5",
        "skylake" => "skylake-avx512",
        "icelake" => "icelake-server",
        same => same,
    }
}

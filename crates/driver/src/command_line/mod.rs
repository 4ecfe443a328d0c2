//! A command line in NVHPC's, GCC's or Clang's spelling, sorted into what Gangway acts on and what
//! goes on to Clang.

mod devices;
mod fortran;
mod inputs;
mod nvcc;
mod nvhpc;
pub mod response_file;
#[cfg(test)]
mod tests;

pub use inputs::Input;

use crate::Language;
use crate::error::{Error, Result};
use crate::job::{KernelOptions, Reporting};
use gangway_abi::DeviceKind;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

/// What the command is to make. Of two goals, the earlier one here wins.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Goal {
    Help,
    Version,
    /// Something that Clang answers alone, such as `-M` or `-dumpmachine`.
    Query,
    Preprocessed,
    Syntax,
    /// `-dlink`: an object of the inputs' relocatable device code.
    DeviceLinked,
    Assembly,
    Object,
    Linked,
}

/// Order matters to the linker, so flags and inputs stay in one list.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Argument {
    /// A word of a flag for Clang.
    Flag(OsString),
    Input(Input),
}

#[derive(Debug)]
pub struct CommandLine {
    pub language: Language,
    pub goal: Goal,
    pub arguments: Vec<Argument>,
    /// `-MD` and its companions, which only the step that reads the source may see.
    pub dependency_flags: Vec<OsString>,
    pub output: Option<PathBuf>,
    pub openacc: bool,
    /// `-stdpar`: Fortran's `do concurrent` is offloaded.
    pub stdpar: bool,
    /// Where Fortran modules are written.
    pub module_folder: Option<PathBuf>,
    pub host_openmp: bool,
    pub devices: Vec<DeviceKind>,
    pub kernels: KernelOptions,
    pub keep_ptx: bool,
    /// `-ptx`: a CUDA source gives PTX in place of an object.
    pub wants_ptx: bool,
    /// `-rdc=true`.
    pub is_relocatable: bool,
    /// `-cuda`: NVIDIA's libraries are looked for as they are for a CUDA source.
    pub wants_cuda: bool,
    pub reporting: Reporting,
    pub warnings: Vec<String>,
}

/// Clang's flags whose value is the next word, which must not be taken for an input.
const TAKE_A_VALUE: &str = "-A -B -D -F -I -L -T -U -Xanalyzer -Xassembler -Xclang -Xlinker \
    -Xpreprocessor -cxx-isystem -dumpdir -e -idirafter -imacros -imultilib -include -include-pch \
    -iprefix -iquote -isysroot -isystem -isystem-after -ivfsoverlay -iwithprefix \
    -iwithprefixbefore -l -mllvm -resource-dir -rpath -serialize-diagnostics -target -u \
    -working-directory -z -Xflang -mmlir -fintrinsic-modules-path --config --define-macro --include --include-directory \
    --library-directory --param --serialize-diagnostics --std --sysroot --undefine-macro";

fn is_listed(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|listed| listed == word)
}

impl CommandLine {
    pub fn parse(language: Language, words: impl Iterator<Item = OsString>) -> Result<Self> {
        let mut parser = Parser {
            words: response_file::expand(words)?.into_iter(),
            line: Self {
                language,
                goal: Goal::Linked,
                arguments: Vec::new(),
                dependency_flags: Vec::new(),
                output: None,
                openacc: false,
                stdpar: false,
                module_folder: None,
                host_openmp: false,
                devices: Vec::new(),
                kernels: KernelOptions::default(),
                keep_ptx: false,
                wants_ptx: false,
                is_relocatable: false,
                wants_cuda: false,
                reporting: Reporting::default(),
                warnings: Vec::new(),
            },
            forced_type: None,
            choice: devices::Choice::default(),
            strict_ieee: false,
        };
        while let Some(word) = parser.words.next() {
            parser.word(word)?;
        }
        parser.finish()
    }

    /// Whether sources may have code for a device.
    pub fn offloads(&self) -> bool {
        self.has_directives() || self.inputs().any(|input| input.is_cuda)
    }

    pub fn optimises(&self) -> bool {
        self.optimisation().is_some_and(|level| level != "-O0")
    }

    /// Whether a flag has switched directives on.
    pub fn has_directives(&self) -> bool {
        self.openacc || self.stdpar || self.host_openmp
    }

    pub fn flags(&self) -> impl Iterator<Item = &OsStr> {
        self.arguments.iter().filter_map(|argument| match argument {
            Argument::Flag(word) => Some(word.as_os_str()),
            Argument::Input(_) => None,
        })
    }

    /// The values of a flag such as `-I`, joined to it or not.
    pub fn values_of(&self, name: &[u8]) -> Vec<PathBuf> {
        let (mut flags, mut values) = (self.flags(), Vec::new());
        while let Some(flag) = flags.next() {
            match flag.as_bytes().strip_prefix(name) {
                Some([]) => values.extend(flags.next().map(PathBuf::from)),
                Some(joined) => values.push(OsStr::from_bytes(joined).into()),
                None => {}
            }
        }
        values
    }

    /// The last `-O` flag.
    pub fn optimisation(&self) -> Option<&OsStr> {
        self.flags().filter(|flag| flag.as_bytes().starts_with(b"-O")).last()
    }

    pub fn has_flag(&self, flag: &str) -> bool {
        self.flags().any(|word| word == flag)
    }

    pub fn inputs(&self) -> impl Iterator<Item = &Input> {
        self.arguments.iter().filter_map(|argument| match argument {
            Argument::Input(input) => Some(input),
            Argument::Flag(_) => None,
        })
    }
}

struct Parser {
    words: std::vec::IntoIter<OsString>,
    line: CommandLine,
    /// The last `-x`.
    forced_type: Option<String>,
    choice: devices::Choice,
    strict_ieee: bool,
}

impl Parser {
    fn word(&mut self, word: OsString) -> Result<()> {
        if word == "-" || !word.as_bytes().starts_with(b"-") {
            let input = Input::new(word.into(), self.forced_type.clone(), self.line.language)?;
            self.line.arguments.push(Argument::Input(input));
            return Ok(());
        }
        let flag = word.to_string_lossy().into_owned();
        if self.fortran_flag(&flag, &word)?
            || self.nvcc_flag(&flag)?
            || self.device_flag(&flag)?
            || self.step_flag(&flag, &word)?
            || self.nvhpc_flag(&flag)?
        {
            return Ok(());
        }
        self.observe(&flag);
        self.pass(word);
        if is_listed(TAKE_A_VALUE, &flag) {
            let value = self.value_of(&flag)?;
            self.pass(value);
        }
        Ok(())
    }

    /// The flags that say which steps run and where their files go.
    fn step_flag(&mut self, flag: &str, word: &OsStr) -> Result<bool> {
        match flag {
            "--help" | "-help" => self.aim_at(Goal::Help),
            "--version" | "-V" => self.aim_at(Goal::Version),
            "-E" => self.aim_at(Goal::Preprocessed),
            "-fsyntax-only" => self.aim_at(Goal::Syntax),
            "-S" => self.aim_at(Goal::Assembly),
            "-c" => self.aim_at(Goal::Object),
            "-M" | "-MM" | "-###" => {
                self.aim_at(Goal::Query);
                self.pass(flag);
            }
            "-MD" | "-MMD" | "-MP" | "-MG" | "-MV" => self.line.dependency_flags.push(flag.into()),
            "-o" | "--output" => self.line.output = Some(self.value_of(flag)?.into()),
            _ => match flag.as_bytes() {
                [b'-', b'M', b'F' | b'T' | b'Q' | b'J', ..] => {
                    let value = self.joined_or_next_value(word, 3)?;
                    self.line.dependency_flags.extend([flag[..3].into(), value]);
                }
                [b'-', b'o', ..] => {
                    self.line.output = Some(self.joined_or_next_value(word, 2)?.into())
                }
                [b'-', b'x', ..] => {
                    let name = self.joined_or_next_value(word, 2)?.to_string_lossy().into_owned();
                    self.forced_type = (name != "none").then_some(name);
                }
                _ if flag.starts_with("-Wp,-MD,") || flag.starts_with("-Wp,-MMD,") => {
                    let mut parts = word.as_bytes().splitn(3, |&byte| byte == b',').skip(1);
                    let mut part =
                        || OsStr::from_bytes(parts.next().unwrap_or_default()).to_owned();
                    self.line.dependency_flags.extend([part(), "-MF".into(), part()]);
                }
                _ => return Ok(false),
            },
        }
        Ok(true)
    }

    /// Notes what one of Clang's own flags means for kernels and diagnostics.
    fn observe(&mut self, flag: &str) {
        let CommandLine { kernels, reporting, .. } = &mut self.line;
        match flag {
            "-w" => reporting.no_warnings = true,
            "-Werror" => reporting.warnings_are_errors = true,
            "-Wno-error" => reporting.warnings_are_errors = false,
            "-ffast-math" => kernels.fast_math = true,
            "-fno-fast-math" => kernels.fast_math = false,
            "-ffp-contract=off" => kernels.fma = false,
            "-ffp-contract=on" | "-ffp-contract=fast" => kernels.fma = true,
            "-g0" | "-ggdb0" => kernels.debug_info = false,
            "-g" | "-g1" | "-g2" | "-g3" | "-gline-tables-only" | "-gmlt" => {
                kernels.debug_info = true
            }
            _ if flag.starts_with("-ggdb") || flag.starts_with("-gdwarf") => {
                kernels.debug_info = true
            }
            _ => {}
        }
    }

    fn finish(mut self) -> Result<CommandLine> {
        self.line.devices = self.choose_devices()?;
        self.line.kernels.fast_math &= !self.strict_ieee;
        let level = self.line.flags().filter(|flag| flag.as_bytes().starts_with(b"-O")).last();
        self.line.kernels.for_debugger =
            self.line.kernels.debug_info && level.is_none_or(|level| level == "-O0");
        self.line.kernels.capabilities.sort_unstable();
        self.line.kernels.capabilities.dedup();
        if self.line.host_openmp {
            self.pass("-fopenmp=libomp");
        }
        self.finish_fortran();
        self.finish_cuda();
        let inputs = self.line.inputs().count();
        let names_libraries = self.line.flags().any(|flag| {
            ["-l", "-Wl,", "-Xlinker"]
                .iter()
                .any(|start| flag.as_bytes().starts_with(start.as_bytes()))
        });
        let asks = self.line.flags().any(|flag| {
            ["-print-", "--print-", "-dumpversion", "-dumpmachine"]
                .iter()
                .any(|start| flag.as_bytes().starts_with(start.as_bytes()))
        });
        if asks || (inputs == 0 && !(names_libraries && self.line.goal == Goal::Linked)) {
            self.aim_at(Goal::Query);
        }
        if self.line.reporting.no_warnings {
            self.line.warnings.clear();
        }
        self.check_output()?;
        Ok(self.line)
    }

    fn check_output(&self) -> Result<()> {
        let Some(output) = &self.line.output else { return Ok(()) };
        let sources = self.line.inputs().filter(|input| input.is_compiled()).count();
        if sources > 1 && matches!(self.line.goal, Goal::Assembly | Goal::Object) {
            return Err(Error::Usage("cannot use -o with -c or -S and several sources".to_owned()));
        }
        let existing = output.canonicalize().ok().filter(|path| path.is_file());
        if existing.is_some()
            && self.line.inputs().any(|input| input.path.canonicalize().ok() == existing)
        {
            return Err(Error::Usage(format!(
                "the output '{}' is also an input",
                output.display()
            )));
        }
        Ok(())
    }

    fn aim_at(&mut self, goal: Goal) {
        self.line.goal = self.line.goal.min(goal);
    }

    fn pass(&mut self, word: impl Into<OsString>) {
        self.line.arguments.push(Argument::Flag(word.into()));
    }

    fn value_of(&mut self, flag: &str) -> Result<OsString> {
        self.words.next().ok_or_else(|| Error::Usage(format!("'{flag}' needs a value")))
    }

    fn joined_or_next_value(&mut self, word: &OsStr, name_length: usize) -> Result<OsString> {
        match &word.as_bytes()[name_length..] {
            [] => self.value_of(&word.to_string_lossy()),
            joined => Ok(OsStr::from_bytes(joined).to_owned()),
        }
    }

    /// The value of `-flag=value` or of `-flag value`.
    fn text_value(&mut self, flag: &str, joined: Option<&str>) -> Result<String> {
        match joined {
            Some(value) => Ok(value.to_owned()),
            None => Ok(self.value_of(flag)?.to_string_lossy().into_owned()),
        }
    }
}

/// Splits `-flag=value`.
fn name_and_value(flag: &str) -> (&str, Option<&str>) {
    flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value)))
}

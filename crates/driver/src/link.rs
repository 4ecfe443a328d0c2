//! The link step: adds the runtime, and finishes kernels that call routines in other files.
//!
//! Only the linker knows which members of which archives take part. So the program is linked, the
//! carried section is read from the result, and it is linked again if that calls for more.

use crate::command_line::{Argument, Input};
use crate::compile::{self, Source};
use crate::error::{Error, Result};
use crate::installation;
use crate::job::Task;
use crate::session::{Session, remove_output};
use gangway_abi::{carried, cuda};
use object::read::elf::ElfFile64;
use object::{Endianness, Object, ObjectSection, ObjectSymbol, ReadCache};
use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

/// Compiles the sources among the inputs, and links.
pub fn build(session: &Session) -> Result<()> {
    let output = session.line.output.as_deref().unwrap_or(Path::new("a.out"));
    // A header alone is precompiled, not linked; a relocatable link is finished by a later one.
    let is_final = !session.line.has_flag("-r")
        && (session.line.inputs().next().is_none() || !session.line.inputs().all(Input::is_header));
    let linker = Linker { session, output, is_final };
    linker.build().inspect_err(|_| remove_output(output))
}

/// `-dlink`, for programs that another linker is to finish.
pub fn link_device_code(session: &Session) -> Result<()> {
    let output = session.line.output.as_deref().unwrap_or(Path::new("a_dlink.o"));
    let joined = session.scratch_file("joined.o")?;
    let linker = Linker { session, output, is_final: false };
    let mut command = session.compiler();
    command.args(["-r", "-o"]).arg(&joined).arg("-Wl,--whole-archive");
    for input in session.line.inputs() {
        let object = if input.language.is_some() { linker.compile(input)? } else { input.clone() };
        command.arg(object.path);
    }
    session.run(&mut command)?;
    let section = Linked::read(&joined).map(|linked| linked.cuda_section).unwrap_or_default();
    if section.is_empty() {
        let nothing = ["-c", "-x", "c", "/dev/null", "-o"];
        return session.run(session.compiler().args(nothing).arg(output));
    }
    linker.complete(&section, "cuda", |section| Task::LinkCuda { section }, output)
}

struct Linker<'a> {
    session: &'a Session,
    output: &'a Path,
    is_final: bool,
}

impl Linker<'_> {
    fn build(&self) -> Result<()> {
        let Self { session, .. } = self;
        let whole = || Ok(self.with_runtime(session.whole_command()?));
        let sources: Vec<_> =
            session.line.inputs().filter(|input| input.language.is_some()).collect();
        if !compile::needs_steps(session) || sources.is_empty() {
            session.run(&mut whole()?)?;
            return self.finish(whole()?);
        }
        if let [source] = sources[..]
            && let Some(attempt) = compile::try_without_directives(session, source, whole()?)?
        {
            compile::report(&attempt)?;
            return self.finish(whole()?);
        }
        let arguments = compile::each(session.line.arguments.iter(), |argument| match argument {
            Argument::Input(input) if input.language.is_some() => {
                self.compile(input).map(Argument::Input)
            }
            other => Ok(other.clone()),
        })?;
        let link = || Ok(self.with_runtime(session.link_command(&arguments)?));
        session.run(&mut link()?)?;
        self.finish(link()?)
    }

    fn compile(&self, input: &Input) -> Result<Input> {
        let object = self.session.scratch_file(input.named_with("o"))?;
        let target = self.session.line.output.clone().unwrap_or_else(|| input.named_with("o"));
        Source { session: self.session, input, output: &object, target: &target }.compile()?;
        Input::new(object, None, self.session.line.language)
    }

    /// The runtime is an archive, so a program that does not use it gets none of it.
    fn with_runtime(&self, mut command: Command) -> Command {
        let line = &self.session.line;
        if !self.is_final {
            return command;
        }
        command.arg(self.session.installation.file(installation::RUNTIME));
        if !line.has_flag("-nostdlib") && !line.has_flag("-nodefaultlibs") {
            command.args(line.inputs().any(|input| input.is_cuda).then_some("-lstdc++"));
            command.arg("-Wl,--push-state,--as-needed,-lm,-ldl,-lpthread,--pop-state");
        }
        // Every library's calls go to the first copy of the runtime, so that a process has one. For
        // a shared library, these flags keep that so under `-Bsymbolic`.
        command.arg("-Wl,--export-dynamic-symbol=__gangway_*,--export-dynamic-symbol=acc_*");
        command
    }

    /// Has the back end make an object of a section's bitcode.
    fn complete(
        &self,
        bytes: &[u8],
        name: &str,
        task: fn(PathBuf) -> Task,
        object: &Path,
    ) -> Result<()> {
        let section = self.session.scratch_file("carried")?;
        fs::write(&section, bytes).map_err(Error::io("write", &section))?;
        let mut ptx_stem = self.output.as_os_str().to_owned();
        ptx_stem.push(format!(".{name}"));
        let bitcode = self.session.run_backend(task(section), ptx_stem.into())?;
        let level = (name == "cuda").then(|| crate::cuda::level(self.session));
        let flags: Vec<_> = ["-c", "-fPIC"].into_iter().chain(level).collect();
        compile::optimise(self.session, &bitcode, &flags, object)
    }

    /// Runs `link` once more if its first result lacks something.
    fn finish(&self, link: Command) -> Result<()> {
        let Some(linked) = Linked::read(self.output).filter(|_| self.is_final) else {
            return Ok(());
        };
        let mut additions: Vec<OsString> = Vec::new();
        if linked.holds_runtime && self.session.line.has_flag("-shared") {
            // The runtime's threads and exit handlers outlive a `dlclose`.
            additions.push("-Wl,-z,nodelete".into());
        }
        let records = carried::read(&linked.section).ok_or_else(|| {
            Error::Usage(
                "an input is damaged, or was compiled by a later Gangway; compile it again"
                    .to_owned(),
            )
        })?;
        if records.iter().any(|record| record.incomplete) {
            let object = self.session.scratch_file("completed.o")?;
            self.complete(
                &linked.section,
                "linked",
                |section| Task::Complete { section },
                &object,
            )?;
            additions.push(object.into());
        }
        if !linked.cuda_section.is_empty() {
            let object = self.session.scratch_file("device.o")?;
            self.complete(
                &linked.cuda_section,
                "cuda",
                |section| Task::LinkCuda { section },
                &object,
            )?;
            additions.push(object.into());
        }
        if additions.is_empty() {
            return Ok(());
        }
        // In front, so that the libraries also serve the completed kernels.
        let mut again = Command::new(link.get_program());
        again.args(additions).args(link.get_args());
        let attempt = self.session.run_quietly(&mut again)?;
        // The first run has shown the warnings.
        if attempt.status.success() { Ok(()) } else { compile::report(&attempt) }
    }
}

/// What a linked file holds of Gangway's.
struct Linked {
    section: Vec<u8>,
    cuda_section: Vec<u8>,
    holds_runtime: bool,
}

impl Linked {
    /// `None` if it is no ELF file, as with `-o /dev/null`.
    fn read(path: &Path) -> Option<Self> {
        let cache = ReadCache::new(File::open(path).ok().filter(|_| path.is_file())?);
        let file = ElfFile64::<Endianness, _>::parse(&cache).ok()?;
        let contents = |name| {
            let parts = file.sections().filter(|section| section.name() == Ok(name));
            parts.filter_map(|section| section.data().ok()).collect::<Vec<_>>().concat()
        };
        Some(Self {
            section: contents(carried::SECTION),
            cuda_section: contents(cuda::SECTION),
            holds_runtime: file.dynamic_symbols().any(|symbol| {
                symbol.is_definition() && symbol.name() == Ok(gangway_abi::entry::REGISTER)
            }),
        })
    }
}

//! Builds a project: plans its steps afresh each time, and lets Ninja run those that are out of date.

mod editor;
mod fortran;
mod ninja;

use crate::install::Toolchain;
use crate::project::{Language, Project, Source};
use crate::text::{self, Capability, Line, Name};
use crate::{mpi, stored, system};
use anyhow::{Result, bail, ensure};
use gangway_driver::installation;
use ninja::Step;
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Shows that a build folder is Gangway's, and not the user's or another tool's.
const MARKER: &str = ".gangway";

#[derive(clap::Args, Clone)]
pub struct Options {
    /// Source files; with none, the project that the current folder is in
    pub files: Vec<PathBuf>,
    /// Use the debug build
    #[arg(long)]
    pub debug: bool,
    /// Build for these devices, in order of preference
    #[arg(long, value_delimiter = ',', value_parser = ["nvidia", "multicore", "host", "emulator"])]
    pub device: Vec<String>,
    /// Add a flag to every compile and link command, as in --flag=-Minfo
    #[arg(long = "flag", short, value_name = "FLAG", allow_hyphen_values = true)]
    pub flags: Vec<Line>,
    /// Show the commands of the build
    #[arg(long, short)]
    pub verbose: bool,
    /// Build with the checker.
    #[arg(skip)]
    pub check: bool,
}

/// What a build for another machine does differently.
#[derive(Default)]
pub struct Destination {
    pub target: Option<Name>,
    pub capabilities: Vec<Capability>,
    pub link_flags: Vec<String>,
}

/// A finished program. No other build changes it until this is dropped.
pub struct Built {
    pub program: PathBuf,
    _lock: File,
}

pub fn build(project: &Project, options: &Options, destination: &Destination) -> Result<Built> {
    let toolchain = Toolchain::ready()?;
    claim(&project.build_folder)?;
    let profile = match (options.check, options.debug) {
        (true, _) => "check",
        (false, true) => "debug",
        (false, false) => "release",
    };
    let folder = match &destination.target {
        Some(target) => project.build_folder.join(format!("{profile}-{target}")),
        None => project.build_folder.join(profile),
    };
    let lock = system::lock(&folder)?;
    let relative = text::of_path(folder.strip_prefix(&project.root).unwrap_or(&folder))?;
    let planner = Planner::new(&toolchain, project, options, destination, relative)?;
    let mut steps = planner.compile_steps()?;
    steps.push(planner.link_step(&steps, &destination.link_flags)?);
    let script = folder.join(".build.ninja");
    stored::replace(&script, ninja::file(relative, &steps)?.as_bytes(), 0o644)?;
    planner.write_editor_database()?;

    run_ninja(&toolchain.ninja()?, &project.root, &script, options.verbose)?;
    Ok(Built { program: folder.join(&*project.name), _lock: lock })
}

fn run_ninja(program: &Path, root: &Path, script: &Path, verbose: bool) -> Result<()> {
    let ninja = || {
        let mut command = Command::new(program);
        command.current_dir(root).arg("-f").arg(script).stdin(std::process::Stdio::null());
        command
    };
    let mut build = ninja();
    if verbose {
        build.arg("--verbose");
    } else if system::output(ninja().arg("-n")).is_ok_and(|said| said.contains("no work to do")) {
        // Even `--quiet` would say so before every run.
        return Ok(());
    } else if !std::io::stderr().is_terminal() {
        build.arg("--quiet");
    }
    // Standard output is the program's.
    ensure!(system::status(build.stdout(std::io::stderr()))?.success(), "the build failed");
    Ok(())
}

fn claim(folder: &Path) -> Result<()> {
    let marker = folder.join(MARKER);
    // Listed first: a build that starts at the same time writes the marker before all else.
    let is_empty = system::entries(folder)?.is_empty();
    ensure!(
        is_empty || marker.exists(),
        "{} holds files that Gangway did not make; move it out of the way",
        folder.display()
    );
    system::make_folder(folder)?;
    Ok(fs::write(marker, "")?)
}

struct Planner<'a> {
    toolchain: &'a Toolchain,
    project: &'a Project,
    /// From the project's root.
    folder: &'a str,
    /// For every command. The command line's come last, so that they win.
    flags: Vec<String>,
    extra_flags: &'a [Line],
    mpi: Vec<(Language, mpi::Flags)>,
}

fn words(lines: &[Line]) -> impl Iterator<Item = String> {
    lines.iter().map(Line::to_string)
}

impl<'a> Planner<'a> {
    fn new(
        toolchain: &'a Toolchain,
        project: &'a Project,
        options: &'a Options,
        destination: &Destination,
        folder: &'a str,
    ) -> Result<Self> {
        let settings = &project.settings;
        let profile = if options.debug { &settings.debug_flags } else { &settings.release_flags };
        let mut flags: Vec<_> = words(&settings.flags).chain(words(profile)).collect();
        let capabilities = match &destination.capabilities[..] {
            _ if options.check => &[],
            [] => settings.capability.as_slice(),
            of_target => of_target,
        };
        if !capabilities.is_empty() {
            toolchain.fetch_ptxas()?;
        }
        flags.extend(capabilities.iter().map(|capability| format!("-gpu=cc{}", capability.0)));
        if !options.device.is_empty() {
            flags.push(format!("--device={}", options.device.join(",")));
        }
        flags.extend(options.check.then(|| "--check".to_owned()));
        let mut mpi = Vec::new();
        for language in [Language::Fortran, Language::Cxx, Language::Cuda, Language::C] {
            if settings.mpi && project.sources.iter().any(|source| source.language == language) {
                mpi.push((language, mpi::Flags::of(language)?));
            }
        }
        Ok(Self { toolchain, project, folder, flags, extra_flags: &options.flags, mpi })
    }

    fn has(&self, language: Language) -> bool {
        self.project.sources.iter().any(|source| source.language == language)
    }

    fn modules(&self) -> String {
        format!("{}/.modules", self.folder)
    }

    fn compile_flags(&self, language: Language) -> Vec<String> {
        let settings = &self.project.settings;
        let mut flags = self.flags.clone();
        flags.extend(words(match language {
            Language::C => &settings.c_flags,
            Language::Cxx => &settings.cxx_flags,
            Language::Cuda => &settings.cuda_flags,
            Language::Fortran => &settings.fortran_flags,
        }));
        if language == Language::Fortran {
            flags.extend(["-module".to_owned(), self.modules()]);
        }
        flags.extend(settings.include.iter().map(|folder| format!("-I{folder}")));
        let mpi = self.mpi.iter().filter(|(of, _)| *of == language);
        flags.extend(mpi.flat_map(|(_, mpi)| mpi.compile.clone()));
        flags.extend(words(self.extra_flags));
        flags
    }

    fn object(&self, source: &Source) -> String {
        let name = source.path.rsplit('/').next().unwrap_or_default();
        format!("{}/.objects/{}.o", self.folder, text::unique_name(name, &source.path))
    }

    /// The compiler for `language`, and the support file whose change also calls for a new run.
    fn tools(&self, language: Language, support: &str) -> Result<Vec<String>> {
        let paths = [self.toolchain.command(language.compiler()), self.toolchain.file(support)];
        ensure!(paths[0].is_file(), "{} is missing; install Gangway again", paths[0].display());
        paths.iter().map(|path| Ok(text::of_path(path)?.to_owned())).collect()
    }

    fn compile_steps(&self) -> Result<Vec<Step>> {
        let mut fortran_inputs = self.fortran_inputs()?;
        let step = |source: &Source| {
            let output = self.object(source);
            let mut inputs = self.tools(source.language, installation::BACKEND)?;
            let mut command = vec![inputs[0].clone()];
            command.extend(self.compile_flags(source.language));
            let depfile = (source.language != Language::Fortran).then(|| format!("{output}.d"));
            if let Some(depfile) = &depfile {
                command.extend(["-MD", "-MT", "object", "-MF", depfile].map(str::to_owned));
            }
            command.extend(["-c", &source.path, "-o", &output].map(str::to_owned));
            inputs.push(source.path.clone());
            inputs.extend(fortran_inputs.remove(&source.path).unwrap_or_default());
            let description = format!("compile {}", source.path);
            Ok(Step { description, command, output, inputs, depfile })
        };
        self.project.sources.iter().map(step).collect()
    }

    /// For each Fortran source, its included files and the objects of the modules that it uses.
    fn fortran_inputs(&self) -> Result<BTreeMap<String, Vec<String>>> {
        let root = &self.project.root;
        let flags = self.compile_flags(Language::Fortran);
        let named = flags.iter().filter_map(|flag| flag.strip_prefix("-I"));
        let include_folders: Vec<_> = named.map(|folder| root.join(folder)).collect();
        let sources = self.project.sources.iter().filter(|s| s.language == Language::Fortran);
        let scan = |path| fortran::Scan::of_file(&root.join(path), &include_folders, &flags);
        let scans: Vec<_> = sources.map(|source| (source, scan(&source.path))).collect();

        let mut homes = BTreeMap::new();
        for (source, scan) in &scans {
            for module in &scan.defines {
                if let Some(other) = homes.insert(module.as_str(), *source) {
                    bail!("{} and {} both define the module {module}", other.path, source.path);
                }
            }
        }
        let modules = root.join(self.modules());
        if !scans.is_empty() {
            system::make_folder(&modules)?;
        }
        // A module whose source has gone must not go on serving its users.
        for file in system::entries(&modules)? {
            let name = file.file_stem().unwrap_or_default().to_string_lossy();
            if !homes.contains_key(&*name) {
                fs::remove_file(&file)?;
                for (user, _) in scans.iter().filter(|(_, scan)| scan.uses.contains(&*name)) {
                    let _ = fs::remove_file(root.join(self.object(user)));
                }
            }
        }

        let inputs = |(source, scan): &(&Source, fortran::Scan)| {
            let used = scan.uses.iter().filter_map(|module| homes.get(module.as_str()));
            let objects = used.filter(|home| *home != source).map(|home| Ok(self.object(home)));
            let included = scan.includes.iter().map(|path| Ok(text::of_path(path)?.to_owned()));
            Ok((source.path.clone(), objects.chain(included).collect::<Result<_>>()?))
        };
        scans.iter().map(inputs).collect()
    }

    fn link_step(&self, compile_steps: &[Step], destination_flags: &[String]) -> Result<Step> {
        let language = [Language::Fortran, Language::Cxx, Language::Cuda]
            .into_iter()
            .find(|&one| self.has(one));
        let mut inputs = self.tools(language.unwrap_or(Language::C), installation::RUNTIME)?;
        let objects = compile_steps.iter().map(|step| step.output.clone());
        let output = format!("{}/{}", self.folder, self.project.name);
        let mut command = vec![inputs[0].clone()];
        command.extend(self.flags.iter().cloned().chain(objects.clone()));
        command.extend(words(&self.project.settings.link_flags).chain(words(self.extra_flags)));
        if self.project.settings.mpi {
            // The wrappers name libraries for every binding, which a target then need not have.
            command.push("-Wl,--push-state,--as-needed".to_owned());
            command.extend(self.mpi.iter().flat_map(|(_, mpi)| mpi.link.clone()));
            command.push("-Wl,--pop-state".to_owned());
        }
        if self.has(Language::Fortran) && (self.has(Language::Cxx) || self.has(Language::Cuda)) {
            command.push("-lstdc++".to_owned());
        }
        command.extend_from_slice(destination_flags);
        command.extend(["-o".to_owned(), output.clone()]);
        inputs.extend(objects);
        // Archives and objects that the flags name by their paths.
        let is_file = |flag: &String| self.project.root.join(flag).is_file();
        inputs.extend(words(&self.project.settings.link_flags).filter(is_file));
        let description = format!("link {}", self.project.name);
        Ok(Step { description, command, output, inputs, depfile: None })
    }

    fn write_editor_database(&self) -> Result<()> {
        let Project { root, sources, build_folder, .. } = self.project;
        let entry = |source: &Source| {
            editor::entry(self.toolchain, root, source, &self.compile_flags(source.language))
        };
        let entries = sources.iter().map(entry).collect::<Result<Vec<_>>>()?;
        let (path, json) =
            (build_folder.join("compile_commands.json"), serde_json::to_vec_pretty(&entries)?);
        // An editor indexes everything again when the file changes.
        if fs::read(&path).is_ok_and(|old| old == json) {
            return Ok(());
        }
        stored::replace(&path, &json, 0o644)
    }
}

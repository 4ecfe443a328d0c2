//! Decides whether a Fortran source needs the back end, and provides `mpi` and `omp_lib.h`.
//!
//! ```text
//! flang -E ─ gangway-backend (rewrite ─ flang ─ kernels) ─ flang -x ir
//! ```

use crate::Language;
use crate::command_line::{CommandLine, Goal, Input};
use crate::compile::report;
use crate::error::{Error, Result};
use crate::installation;
use crate::job::Task;
use crate::session::Session;
use gangway_frontend::fortran::{self, Options, Outcome};
use std::ffi::OsStr;
use std::fs;
use std::path::PathBuf;

/// The last of two flags that contradict each other, or else the default.
fn choice<'f>(line: &CommandLine, flags: [&'f str; 2], is_first_by_default: bool) -> &'f str {
    let stated = line.flags().filter_map(|flag| flags.into_iter().find(|it| flag == *it)).last();
    stated.unwrap_or(flags[usize::from(!is_first_by_default)])
}

/// Whether some source may need the back end though nothing is offloaded.
pub fn has_shifts(session: &Session) -> bool {
    let mut sources = session.line.inputs().filter(|it| it.language == Some(Language::Fortran));
    // A file that cannot be read is Flang's to report.
    session.line.optimises()
        && sources.any(|it| fs::read(&it.path).is_ok_and(|source| fortran::may_shift(&source)))
}

/// `None` if Flang can compile the source as it is.
pub fn task(session: &Session, input: &Input) -> Result<Option<Task>> {
    let line = &session.line;
    // A file that cannot be read is Flang's to report.
    let source = fs::read(session.readable_path(input)?).unwrap_or_default();
    if !line.kernels.check && !fortran::may_need_rewriting(&source) {
        return Ok(None);
    }
    let extension = input.extension();
    let is_fixed = ["f", "for", "fpp", "f77"].contains(&extension.to_lowercase().as_str());
    let has_macros = extension.starts_with('F')
        || extension == "fpp"
        || input.forced_type.as_deref() == Some("f95-cpp-input");
    let form = choice(line, ["-ffixed-form", "-ffree-form"], is_fixed);

    let preprocessed = session.scratch_file(input.named_with("i"))?;
    let mut command = session.step();
    session.add_input(&mut command, input)?;
    command.args([form, choice(line, ["-cpp", "-nocpp"], has_macros)]);
    // Unless Flang is given one model, it keeps the lines of all, those behind `!$` too.
    command.arg("-fopenacc").args((!line.openacc).then_some("-U_OPENACC"));
    let attempt = session
        .run_quietly(command.args(fortran::PREPROCESS_FLAGS).arg("-o").arg(&preprocessed))?;
    if !attempt.status.success() {
        report(&attempt)?;
    }
    let module_folders = [
        vec![PathBuf::from(".")],
        line.values_of(b"-I"),
        Vec::from_iter(line.module_folder.clone()),
    ]
    .concat();
    let ignores_openacc = !line.openacc && !line.stdpar;
    let options = Options { module_folders, offloads_concurrent: line.stdpar, ignores_openacc };
    let text = fs::read(&preprocessed).map_err(Error::io("read", &preprocessed))?;
    match fortran::rewrite(&text, &options, &mut Vec::new()) {
        Outcome::Unchanged if !line.kernels.check => return Ok(None),
        Outcome::Repaired(_) if !line.kernels.check && !line.optimises() => return Ok(None),
        Outcome::Unbalanced => {
            let mut command = session.step();
            session.add_input(&mut command, input)?;
            session.run(command.arg("-fsyntax-only"))?;
            return Err(Error::Unsupported(format!(
                "the way that the constructs of '{}' nest",
                input.path.display()
            )));
        }
        _ => report(&attempt)?,
    }
    let mut flang = session.step();
    flang.arg(form);
    Ok(Some(Task::CompileFortran {
        flang: flang.get_program().to_owned(),
        flags: flang.get_args().map(OsStr::to_owned).collect(),
        preprocessed,
        module_folders: options.module_folders,
        offloads_concurrent: line.stdpar,
        ignores_openacc,
    }))
}

/// A folder with the modules and headers that programs expect, and Flang does not find by itself.
pub fn provide_interfaces(session: &Session) -> Result<Option<PathBuf>> {
    let line = &session.line;
    if line.inputs().all(|it| it.language != Some(Language::Fortran)) {
        return Ok(None);
    }
    let mut own = if line.goal > Goal::Preprocessed { build_mpi_module(session)? } else { None };
    // Its own folder cannot be searched, since the intrinsic modules there would become ordinary ones.
    let header = installation::llvm_tools()?.join("../include/flang/omp_lib.h");
    if line.host_openmp && header.is_file() {
        let folder = own.map_or_else(|| new_folder(session), Ok)?;
        fs::copy(header, folder.join("omp_lib.h")).map_err(Error::io("write in", &folder))?;
        own = Some(folder);
    }
    Ok(own)
}

fn new_folder(session: &Session) -> Result<PathBuf> {
    let folder = session.scratch_file("modules")?;
    fs::create_dir(&folder).map_err(Error::io("make", &folder))?;
    Ok(folder)
}

/// Where an MPI library's `mpi.mod` is another compiler's, makes one from its `mpif.h`, and returns
/// its folder. Every source gets it, since the modules that it uses may need it.
fn build_mpi_module(session: &Session) -> Result<Option<PathBuf>> {
    let line = &session.line;
    let folders = line.values_of(b"-I");
    let module = folders.iter().find_map(|folder| fs::read(folder.join("mpi.mod")).ok());
    let is_flangs = module.is_some_and(|module| module.starts_with("\u{feff}!mod$".as_bytes()));
    let Some(library) =
        folders.iter().find(|folder| folder.join("mpif.h").is_file()).filter(|_| !is_flangs)
    else {
        return Ok(None);
    };
    let folder = new_folder(session)?;
    // Open MPI declares MPI_Sizeof for kinds that Flang lacks. A header includes its neighbours first.
    fs::copy(library.join("mpif.h"), folder.join("mpif.h"))
        .and_then(|_| fs::write(folder.join("mpif-sizeof.h"), ""))
        .map_err(Error::io("write in", &folder))?;
    let mut flang = session.compiler();
    flang
        .args(["-fsyntax-only", "-w", "-I"])
        .arg(&folder)
        .arg("-I")
        .arg(library)
        .arg("-module-dir")
        .arg(&folder);
    session.run(flang.arg(session.installation.file(installation::INCLUDE).join("mpi.f90")))?;
    Ok(Some(folder))
}

//! C and C++ programs built against the headers and the archive that users get.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

const CRATE: &str = env!("CARGO_MANIFEST_DIR");
const SCRATCH: &str = env!("CARGO_TARGET_TMPDIR");
const LIBRARIES: [&str; 3] = ["-lpthread", "-ldl", "-lgcc_s"];

static ARCHIVE: LazyLock<PathBuf> = LazyLock::new(|| {
    let target = Path::new(SCRATCH).parent().unwrap();
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--profile=runtime", "--package=gangway-runtime", "--target-dir"]);
    run(cargo.arg(target).current_dir(CRATE));
    target.join("runtime/libgangway_runtime.a")
});

fn run(command: &mut Command) {
    let output = command.env("GANGWAY_DEVICE", "emulator").output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
}

fn build(compiler: &str, flags: &[&str], source: &Path, name: &str) -> PathBuf {
    let (include, output) = (format!("-I{CRATE}/../../include"), Path::new(SCRATCH).join(name));
    let mut command = Command::new(compiler);
    command.args(["-Wall", "-Wextra", "-Werror", "-pedantic", &include]);
    command.arg(format!("{include}/no-openmp")).args(flags).arg(source).args(["-x", "none"]);
    run(command.arg(&*ARCHIVE).args(LIBRARIES).arg("-o").arg(&output));
    output
}

fn program(name: &str) -> PathBuf {
    Path::new(CRATE).join("tests/programs").join(name)
}

#[test]
fn the_headers_serve_old_and_new_c_and_cxx() {
    for (compiler, language, standard) in
        [("cc", "c", "c89"), ("cc", "c", "c17"), ("c++", "c++", "c++98"), ("c++", "c++", "c++20")]
    {
        let flags = [&format!("-std={standard}"), "-x", language];
        run(&mut Command::new(build(compiler, &flags, &program("routines.c"), standard)));
    }
}

#[test]
fn every_declared_routine_is_defined() {
    let header = fs::read_to_string(format!("{CRATE}/../../include/openacc.h")).unwrap();
    let names: Vec<_> = (header.lines().filter(|line| line.starts_with("GANGWAY_ROUTINE")))
        .filter_map(|line| line.split('(').next()?.rsplit([' ', '*']).next())
        .map(|name| format!("(void (*)(void)){name}"))
        .collect();
    assert!(names.len() > 70);
    let source = Path::new(SCRATCH).join("every.c");
    let table = format!("void (*all[])(void) = {{{}}};", names.join(","));
    fs::write(&source, format!("#include <openacc.h>\n{table}\nint main(void) {{}}\n")).unwrap();
    build("cc", &[], &source, "every");
}

#[test]
fn libraries_that_each_link_the_archive_share_one_runtime() {
    let source = program("shared.c");
    let library = |name| build("cc", &["-shared", "-fPIC", "-DLIBRARY"], &source, name);
    let libraries = [library("first.so"), library("second.so")];
    let export = "-Wl,--export-dynamic-symbol=__gangway_*";
    for (flags, name) in [(&["-DUSES_OPENACC", export][..], "with"), (&[], "without")] {
        run(Command::new(build("cc", flags, &source, name)).args(&libraries));
    }
}

//! The Fortran compiler.

fn main() -> std::process::ExitCode {
    gangway::compiler(gangway_driver::Language::Fortran)
}

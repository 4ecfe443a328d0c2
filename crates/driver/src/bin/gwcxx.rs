//! The C++ compiler.

fn main() -> std::process::ExitCode {
    gangway_driver::main(gangway_driver::Language::Cxx)
}

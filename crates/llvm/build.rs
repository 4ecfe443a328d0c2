//! Compiles the C++ shim against the LLVM that `llvm-sys` found.

use std::process::Command;

fn main() {
    let config = std::env::var("DEP_LLVM_22_CONFIG_PATH").expect("llvm-sys names its llvm-config");
    let output = Command::new(config).arg("--includedir").output().expect("llvm-config runs");
    let include = String::from_utf8_lossy(&output.stdout);
    cc::Build::new()
        .cpp(true)
        .std("c++17")
        .opt_level(1)
        .debug(false)
        .warnings_into_errors(true)
        .flag("-fno-exceptions")
        .flag("-isystem")
        .flag(include.trim())
        .file("shim/shim.cpp")
        .file("shim/debug_types.cpp")
        .file("shim/threads.cpp")
        .file("shim/debugger.cpp")
        .compile("gangway_shim");
    println!("cargo::rerun-if-changed=shim");
}

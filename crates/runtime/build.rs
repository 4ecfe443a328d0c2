//! Compiles the runtime's own GPU kernels to PTX.

use std::env;
use std::path::PathBuf;
use std::process::Command;

/// Each compute capability that gains something, with the PTX version that it needs.
const TARGETS: [(u32, u32); 3] = [(50, 63), (80, 70), (90, 78)];

fn main() {
    println!("cargo::rerun-if-changed=kernels");
    println!("cargo::rerun-if-env-changed=LLVM_SYS_221_PREFIX");
    let prefix = env::var_os("LLVM_SYS_221_PREFIX").unwrap_or("/usr/lib/llvm-22".into());
    let clang = PathBuf::from(prefix).join("bin/clang");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets it"));
    for (capability, version) in TARGETS {
        let status = Command::new(&clang)
            .args(
                "--target=nvptx64-nvidia-cuda -O3 -ffp-contract=fast -S -Wall -Wextra -Werror"
                    .split(' '),
            )
            .args([format!("-march=sm_{capability}"), format!("-DCAPABILITY={capability}")])
            .args(["-Xclang", "-target-feature", "-Xclang", &format!("+ptx{version}")])
            .args(["kernels/product.c", "-o"])
            .arg(out.join(format!("product.sm_{capability}.ptx")))
            .status()
            .unwrap_or_else(|error| {
                panic!("cannot run {}: {error}; run 'cargo xtask setup'", clang.display())
            });
        assert!(status.success(), "Clang could not compile the runtime's kernels");
    }
}

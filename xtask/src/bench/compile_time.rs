//! The compiler's own time beside Clang's: with directives, with none, and with ever more regions.

use super::FLAGS;
use super::table::print_row;
use crate::process::check;
use crate::stage::Toolchain;
use anyhow::Result;
use gangway_driver::installation::llvm_tools;
use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

const RUNS: usize = 5;
const REGION_COUNTS: [usize; 2] = [20, 200];

pub fn measure(toolchain: &Toolchain, folder: &Path, names: &[&str]) -> Result<()> {
    let command = |compiler: &Path, flags: &[&str], source: &str| {
        let mut command = Command::new(compiler);
        command.current_dir(folder).args(flags).args([source, "-o", "output"]);
        command
    };
    let (gwcc, clang) = (toolchain.commands().join("gwcc"), llvm_tools()?.join("clang-22"));
    let beside_clang = |source: &str| {
        best_times([
            command(&clang, &["-O3", "-fno-math-errno", "-lm"], source),
            command(&gwcc, &FLAGS, source),
        ])
    };

    println!("Seconds to compile and link, the best of {RUNS} runs\n");
    print_row("benchmark", ["Clang", "Gangway", "with no directives"].map(str::to_owned));
    print_row("---", ["---"; 3].map(str::to_owned));
    for name in names {
        let (source, plain) = (format!("{name}.c"), format!("{name}-plain.c"));
        // A directive may go on in the next line.
        let text = fs::read_to_string(folder.join(&source))?.replace("\\\n", "");
        let kept: Vec<_> = text.lines().filter(|line| !line.starts_with("#pragma acc")).collect();
        fs::write(folder.join(&plain), kept.join("\n"))?;
        let ([theirs, ours], [plain_theirs, plain_ours]) =
            (beside_clang(&source)?, beside_clang(&plain)?);
        let ratio = plain_ours / plain_theirs;
        print_row(
            name,
            [
                format!("{theirs:.3}"),
                format!("{ours:.3} ({:+.3})", ours - theirs),
                format!("{plain_ours:.3} ({ratio:.2})"),
            ],
        );
    }

    println!();
    for count in REGION_COUNTS {
        let source = format!("regions-{count}.c");
        fs::write(folder.join(&source), (0..count).map(region).collect::<String>())?;
        let [seconds] = best_times([command(&gwcc, &[&FLAGS[..], &["-c"]].concat(), &source)])?;
        println!("A file of {count} regions: {seconds:.3}");
    }
    Ok(())
}

fn region(number: usize) -> String {
    format!(
        "void scale{number}(int n, double *a, const double *b) {{\n\
         #pragma acc parallel loop copy(a[0:n]) copyin(b[0:n])\n\
         for (int i = 0; i < n; i++) a[i] += {number} * b[i];\n}}\n"
    )
}

/// The commands take turns, so that a change in the machine's load falls on all alike.
fn best_times<const N: usize>(mut commands: [Command; N]) -> Result<[f64; N]> {
    let mut best = [f64::INFINITY; N];
    for _ in 0..RUNS {
        for (command, best) in commands.iter_mut().zip(&mut best) {
            let start = Instant::now();
            check(command)?;
            *best = best.min(start.elapsed().as_secs_f64());
        }
    }
    Ok(best)
}

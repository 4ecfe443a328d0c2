//! The linters and the crates' unit tests.

use super::Tally;
use crate::stage::cargo;
use anyhow::{Context, Result};
use std::io::{BufRead, BufReader};
use std::process::Stdio;

pub fn run(tally: &mut Tally) -> Result<()> {
    for (name, words) in [
        ("rustfmt", "fmt --all --check"),
        ("clippy", "clippy --locked --workspace --all-targets -- -D warnings"),
    ] {
        let passed = cargo().args(words.split(' ')).status()?.success();
        println!("test {name} ... {}", if passed { "ok" } else { "FAILED" });
        *(if passed { &mut tally.passed } else { &mut tally.failed }) += 1;
    }

    let mut child =
        cargo().args(["test", "--workspace", "--no-fail-fast"]).stdout(Stdio::piped()).spawn()?;
    let failed_before = tally.failed;
    for line in BufReader::new(child.stdout.take().context("cargo has no output")?).split(b'\n') {
        let line = String::from_utf8_lossy(&line?).into_owned();
        println!("{line}");
        count(&line, tally);
    }
    // A test that does not build, or that crashes, is in no summary.
    if !child.wait()?.success() && tally.failed == failed_before {
        tally.failed += 1;
    }
    Ok(())
}

fn count(line: &str, tally: &mut Tally) {
    let Some(summary) = line.strip_prefix("test result: ") else { return };
    let words: Vec<_> = summary.split_whitespace().collect();
    for pair in words.windows(2) {
        match (pair[0].parse::<u64>(), pair[1]) {
            (Ok(number), "passed;") => tally.passed += number,
            (Ok(number), "failed;") => tally.failed += number,
            (Ok(number), "ignored;") => tally.skipped += number,
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn summaries_are_added_up() {
        let mut tally = Tally::default();
        count(
            "test result: FAILED. 12 passed; 1 failed; 2 ignored; 0 measured; 7 filtered out",
            &mut tally,
        );
        count("test result: ok. 3 passed; 0 failed; 0 ignored; 0 measured", &mut tally);
        count("a test prints 5 passed; 5 failed;", &mut tally);
        assert_eq!((tally.passed, tally.failed, tally.skipped), (15, 1, 2));
    }
}

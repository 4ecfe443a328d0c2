//! The `//~ key: text` comments of a test. Each `^` after `//~` moves one to the line above.

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

/// Text that a line of output must hold, tied to a line of the test.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Message {
    /// `file:line`.
    pub place: String,
    pub pattern: String,
}

#[derive(Debug, Default)]
pub struct Compiling {
    pub flags: Vec<String>,
    /// For `pkg-config`.
    pub packages: Vec<String>,
    pub errors: Vec<Message>,
    pub warnings: Vec<Message>,
    pub hints: Vec<Message>,
    pub remarks: Vec<Message>,
    pub absent_remarks: Vec<Message>,
    pub no_kernels: bool,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Running {
    /// Empty means every device.
    pub devices: Vec<String>,
    pub arguments: Vec<String>,
    pub variables: Vec<(String, String)>,
    pub stdout: Option<String>,
    pub stderr: Vec<String>,
    pub failure: Option<Message>,
}

#[derive(Debug, Default)]
pub struct Expectations {
    pub compiling: Compiling,
    pub running: Running,
}

impl Expectations {
    pub fn read(&mut self, file: &str, text: &str) -> Result<()> {
        for (line, number) in text.lines().zip(1usize..) {
            for comment in line.split("//~").skip(1) {
                let setting = comment.trim_start_matches('^');
                let meant = number.saturating_sub(comment.len() - setting.len());
                self.set(&format!("{file}:{meant}"), setting)
                    .with_context(|| format!("{file}:{number}"))?;
            }
        }
        Ok(())
    }

    pub fn set(&mut self, place: &str, setting: &str) -> Result<()> {
        let Self { compiling, running } = self;
        let (key, text) = setting.split_once(':').unwrap_or((setting, ""));
        let text = text.trim();
        let message = Message { place: place.to_owned(), pattern: text.to_owned() };
        let words = || shlex::split(text).context("a quote is not closed");
        match key.trim() {
            "flags" => compiling.flags.extend(words()?),
            "packages" => compiling.packages.extend(words()?),
            "error" => compiling.errors.push(message),
            "warning" => compiling.warnings.push(message),
            "hint" => compiling.hints.push(message),
            "info" => compiling.remarks.push(message),
            "no-info" => compiling.absent_remarks.push(message),
            "no-kernels" => compiling.no_kernels = true,
            "devices" => {
                for device in words()? {
                    ensure!(crate::DEVICES.contains(&device.as_str()), "unknown device '{device}'");
                    running.devices.push(device);
                }
            }
            "args" => running.arguments.extend(words()?),
            "env" => {
                let (name, value) = text.split_once('=').context("write `env: NAME=VALUE`")?;
                running.variables.push((name.to_owned(), value.to_owned()));
            }
            "stdout" => running.stdout.get_or_insert_default().extend([text, "\n"]),
            "stderr" => running.stderr.push(message.pattern),
            "fails" => running.failure = Some(message),
            unknown => bail!("unknown expectation '{unknown}'"),
        }
        Ok(())
    }
}

/// Whether `text` holds every piece of `pattern`. Pieces are separated by ` ... `.
pub fn matches(text: &str, pattern: &str) -> bool {
    pattern.split(" ... ").all(|piece| text.contains(piece))
}

impl Compiling {
    /// Checks the compiler's messages. Every error and warning must be expected.
    pub fn check(&self, stderr: &str) -> Result<()> {
        let said = parse(stderr);
        let find = |kind, expected: &Message| {
            said.iter().any(|said| {
                said.kind == kind
                    && said.place == expected.place
                    && matches(said.text, &expected.pattern)
            })
        };
        let mut problems = Vec::new();
        for (kind, messages) in [
            ("error", &self.errors),
            ("warning", &self.warnings),
            ("hint", &self.hints),
            ("info", &self.remarks),
        ] {
            for missing in messages.iter().filter(|expected| !find(kind, expected)) {
                problems.push(format!("{}: missing {kind}: {}", missing.place, missing.pattern));
            }
        }
        for present in self.absent_remarks.iter().filter(|absent| find("info", absent)) {
            problems.push(format!("{}: unexpected info: {}", present.place, present.pattern));
        }
        for (kind, messages) in [("error", &self.errors), ("warning", &self.warnings)] {
            for said in said.iter().filter(|said| said.kind == kind) {
                if !messages.iter().any(|expected| expected.place == said.place) {
                    problems.push(format!("{}: unexpected {kind}: {}", said.place, said.text));
                }
            }
        }
        ensure!(problems.is_empty(), "{}\n--- the compiler said\n{stderr}", problems.join("\n"));
        Ok(())
    }
}

struct Said<'a> {
    /// Empty if the message has none.
    place: String,
    kind: &'static str,
    text: &'a str,
}

fn parse(stderr: &str) -> Vec<Said<'_>> {
    let is_number = |text: &str| text.parse::<u32>().is_ok();
    let mut said: Vec<Said> = Vec::new();
    for line in stderr.lines() {
        if let Some(text) = line.trim_start().strip_prefix("= hint: ") {
            let place = said.last().map(|said| said.place.clone()).unwrap_or_default();
            said.push(Said { place, kind: "hint", text });
        }
        let Some((head, rest)) = line.split_once(": ").filter(|_| !line.starts_with(' ')) else {
            continue;
        };
        let (place, has_column) = match head.split(':').collect::<Vec<_>>()[..] {
            [file, line, column] if is_number(line) && is_number(column) => {
                (format!("{file}:{line}"), true)
            }
            [_, line] if is_number(line) => (head.to_owned(), false),
            _ => (String::new(), true),
        };
        let place = place.trim_start_matches("./").to_owned();
        match rest.split_once(": ").filter(|_| has_column) {
            Some(("error" | "fatal error", text)) => said.push(Said { place, kind: "error", text }),
            Some(("warning", text)) => said.push(Said { place, kind: "warning", text }),
            _ if !has_column => said.push(Said { place, kind: "info", text: rest }),
            _ => {}
        }
    }
    said
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(source: &str, stderr: &str) -> Result<()> {
        let mut expectations = Expectations::default();
        expectations.read("a.c", source)?;
        expectations.compiling.check(stderr)
    }

    #[test]
    fn messages_match_by_line_and_pieces() {
        let source =
            "x //~ error: 'b' ... unknown //~ hint: 'c'\ny\n//~^ info: gang\n//~^^ no-info: seq";
        let stderr = "a.c:1:3: error: unknown name 'b'\n    1 | x: error: y\n      = hint: write 'c'\na.c:2: loop i: gang\n";
        check(source, stderr).unwrap();
    }

    #[test]
    fn every_difference_is_a_failure() {
        for (source, stderr, problem) in [
            ("//~ error: x", "a.c:2:1: error: x", "a.c:1: missing error"),
            ("//~ error: x", "a.c:1: error: x", "a.c:1: missing error"),
            ("", "a.c:4:1: warning: odd", "a.c:4: unexpected warning"),
            ("", "gwcc: error: Gangway crashed", ": unexpected error"),
            ("//~ no-info: sequential", "a.c:1: loop i: sequential", "a.c:1: unexpected info"),
            ("//~ eror: x", "", "unknown expectation 'eror'"),
        ] {
            let error = format!("{:#}", check(source, stderr).unwrap_err());
            assert!(error.contains(problem), "{error}");
        }
    }
}

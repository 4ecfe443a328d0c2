use gangway_directives::diagnostic::Diagnostic;
use gangway_frontend::c_family::{Language, Rewritten, bitcode_flags, preprocess_flags, rewrite};
use std::path::Path;
use std::process::{Command, Output};
use tempfile::TempDir;

/// One source file in a directory of its own.
pub struct Case {
    directory: TempDir,
    name: String,
    language: Language,
    pub flags: Vec<String>,
}

impl Case {
    pub fn new(name: &str, text: impl AsRef<[u8]>) -> Self {
        let directory = TempDir::new().unwrap();
        std::fs::write(directory.path().join(name), text).unwrap();
        let language = if name.ends_with(".c") { Language::C } else { Language::Cxx };
        Self { directory, name: name.to_owned(), language, flags: Vec::new() }
    }

    fn clang(&self) -> Command {
        let prefix = std::env::var_os("GANGWAY_LLVM").unwrap_or("/usr/lib/llvm-22".into());
        let name = if self.language == Language::C { "clang" } else { "clang++" };
        let mut command = Command::new(Path::new(&prefix).join("bin").join(name));
        command.current_dir(&self.directory).args(&self.flags);
        command
    }

    /// With the directory's name taken out.
    fn tidy(&self, text: &str) -> String {
        text.replace(&format!("{}/", self.directory.path().display()), "")
    }

    fn succeed(&self, command: &mut Command) -> Output {
        let output = command.output().expect("Clang 22 is installed");
        assert!(output.status.success(), "{}", self.tidy(&String::from_utf8_lossy(&output.stderr)));
        output
    }

    /// The result, and the front end's messages.
    pub fn rewrite(&self, keep_openmp: bool) -> (Option<Rewritten>, String) {
        let mut clang = self.clang();
        clang.args(preprocess_flags(self.language)).arg("-E");
        let output = self.succeed(clang.arg(self.directory.path().join(&self.name)));
        let mut diagnostics = Vec::new();
        let rewritten = rewrite(&output.stdout, self.language, keep_openmp, &mut diagnostics);
        let lines: String =
            diagnostics.iter().map(Diagnostic::to_string).map(|line| line + "\n").collect();
        (rewritten, self.tidy(&lines))
    }

    pub fn rewritten(&self) -> Rewritten {
        let (rewritten, messages) = self.rewrite(false);
        assert_eq!(messages, "");
        rewritten.unwrap()
    }

    /// Clang, about to read the rewritten text.
    fn compile(&self) -> Command {
        let name = if self.language == Language::C { "rewritten.i" } else { "rewritten.ii" };
        std::fs::write(self.directory.path().join(name), self.rewritten().text).unwrap();
        let mut clang = self.clang();
        clang.args(bitcode_flags(self.language)).arg(name);
        clang
    }

    pub fn assert_no_warnings(&self) {
        let strict = ["-Wall", "-Wextra", "-pedantic", "-Werror", "-fsyntax-only"];
        self.succeed(self.compile().args(strict));
    }

    pub fn ir(&self) -> String {
        let output = self.succeed(self.compile().args(["-S", "-emit-llvm", "-o", "-"]));
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn clang_errors(&self) -> String {
        let output = self.compile().arg("-fsyntax-only").output().unwrap();
        let text = self.tidy(&String::from_utf8_lossy(&output.stderr));
        let errors: Vec<_> =
            text.split_inclusive('\n').filter(|l| l.contains(": error: ")).collect();
        errors.concat()
    }

    /// Links with markers that print their arguments, and runs.
    pub fn trace(&self) -> String {
        std::fs::write(self.directory.path().join("trace.c"), include_str!("programs/trace.c"))
            .unwrap();
        self.succeed(self.compile().args(["-c", "-o", "main.o"]));
        self.succeed(self.clang().args(["main.o", "-x", "c", "trace.c", "-o", "main"]));
        let output = self.succeed(&mut Command::new(self.directory.path().join("main")));
        String::from_utf8(output.stdout).unwrap()
    }
}

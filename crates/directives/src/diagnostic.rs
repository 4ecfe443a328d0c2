//! What the compiler has to say about a place in the user's source.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Location {
    /// As the command line or the `#include` named it.
    pub file: String,
    pub line: u32,
    /// From 1; zero if it is not known.
    pub column: u32,
}

impl Location {
    /// Whether it is a line that the user can change.
    pub fn is_users(&self) -> bool {
        self.line > 0 && !is_system_header(&self.file)
    }
}

/// Whether a file is one of the system's, Clang's or Gangway's own.
pub fn is_system_header(file: &str) -> bool {
    let folders = ["/include/c++/", "/include/cuda/", "/lib/clang/", "/gangway/include/"];
    ["/usr/include/", "/usr/lib/", "/usr/bin/../"].iter().any(|start| file.starts_with(start))
        || folders.iter().any(|folder| file.contains(folder))
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Error,
    Warning,
    /// A decision that `-Minfo` prints, as `file:line: text`.
    Remark,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Diagnostic {
    pub location: Location,
    pub severity: Severity,
    pub message: String,
    /// What to write instead.
    pub hint: Option<String>,
}

impl Diagnostic {
    pub fn error(location: &Location, message: impl Into<String>) -> Self {
        Self::new(Severity::Error, location, message.into())
    }

    pub fn warning(location: &Location, message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, location, message.into())
    }

    pub fn remark(location: &Location, message: impl Into<String>) -> Self {
        Self::new(Severity::Remark, location, message.into())
    }

    pub fn with_hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    fn new(severity: Severity, location: &Location, message: String) -> Self {
        Self { location: location.clone(), severity, message, hint: None }
    }
}

/// One line, without the source: `file:line:column: error: message (hint)`.
impl std::fmt::Display for Diagnostic {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Location { file, line, column } = &self.location;
        let severity = match self.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Remark => "remark",
        };
        write!(out, "{file}:{line}:{column}: {severity}: {}", self.message)?;
        self.hint.iter().try_for_each(|hint| write!(out, " ({hint})"))
    }
}

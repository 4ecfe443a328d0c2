//! Why a command failed.

use std::path::{Path, PathBuf};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Clang or the back end has already told the user.
    #[error("a step failed")]
    Reported,
    #[error("{0}")]
    Usage(String),
    #[error("{0} is not supported")]
    Unsupported(String),
    #[error("cannot {action} '{}': {cause}", path.display())]
    Io { action: &'static str, path: PathBuf, cause: std::io::Error },
    #[error("{0}")]
    Installation(String),
    #[error(
        "Gangway crashed ({how}). This is a fault of the compiler, not of your program.\n\
         Please report it with the files in {}, which include your preprocessed source.",
        reproducer.display()
    )]
    Crash { how: String, reproducer: PathBuf },
}

impl Error {
    pub fn io(action: &'static str, path: impl AsRef<Path>) -> impl FnOnce(std::io::Error) -> Self {
        move |cause| Self::Io { action, path: path.as_ref().to_owned(), cause }
    }
}

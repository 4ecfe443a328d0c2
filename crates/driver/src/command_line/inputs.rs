//! Input files, and the language that each is in.

use super::is_listed;
use crate::Language;
use crate::error::{Error, Result};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Input {
    pub path: PathBuf,
    /// The `-x` that applies to it.
    pub forced_type: Option<String>,
    /// Set if it is C, C++ or Fortran source, which may hold directives.
    pub language: Option<Language>,
    pub preprocessed: bool,
    /// Whether its C++ is CUDA.
    pub is_cuda: bool,
}

impl Input {
    pub fn new(path: PathBuf, forced_type: Option<String>, compiler: Language) -> Result<Self> {
        let extension = path.extension().and_then(OsStr::to_str).unwrap_or_default();
        let unsupported = |what| Err(Error::Unsupported(format!("'{}': {what}", path.display())));
        let is_cuda =
            matches!((forced_type.as_deref(), extension), (Some("cuda" | "cu"), _) | (None, "cu"));
        let (language, preprocessed) = match (forced_type.as_deref(), extension) {
            (Some("c"), _) => (Some(Language::C), false),
            (Some("cpp-output"), _) => (Some(Language::C), true),
            (None, "c") if compiler == Language::Fortran => (Some(Language::C), false),
            (None, "c") => (Some(compiler), false),
            (None, "i") => (Some(compiler), true),
            (Some("c++"), _) => (Some(Language::Cxx), false),
            (None, _) if is_listed("C cc CC cp cpp CPP cxx CXX c++ C++", extension) => {
                (Some(Language::Cxx), false)
            }
            (Some("c++-cpp-output"), _) | (None, "ii") => (Some(Language::Cxx), true),
            _ if is_cuda => (Some(Language::Cxx), false),
            (None, "cuf" | "CUF") => return unsupported("CUDA Fortran"),
            (Some("f95" | "f95-cpp-input"), _) => (Some(Language::Fortran), false),
            (None, _)
                if is_listed("f for fpp f77 f90 f95 f03 f08 f18", &extension.to_lowercase()) =>
            {
                (Some(Language::Fortran), false)
            }
            _ => (None, false),
        };
        if let Some(own) =
            language.filter(|it| (*it == Language::Fortran) != (compiler == Language::Fortran))
        {
            let (path, name) = (path.display(), own.compiler_name());
            return Err(Error::Usage(format!(
                "compile '{path}' with {name} -c, and link its object"
            )));
        }
        let forced_type = if is_cuda { Some("cuda".to_owned()) } else { forced_type };
        Ok(Self { path, forced_type, language, preprocessed, is_cuda })
    }

    pub fn is_standard_input(&self) -> bool {
        self.path == Path::new("-")
    }

    pub fn is_header(&self) -> bool {
        match &self.forced_type {
            Some(name) => name.ends_with("-header"),
            None => is_listed("h H hh hpp hxx", self.extension()),
        }
    }

    pub fn extension(&self) -> &str {
        self.path.extension().and_then(OsStr::to_str).unwrap_or_default()
    }

    /// Whether `-c` makes a file from it.
    pub fn is_compiled(&self) -> bool {
        self.language.is_some()
            || self.forced_type.is_some()
            || is_listed("s S ll bc", self.extension())
    }

    /// Its name in the current folder with another extension, as compilers name their outputs.
    pub fn named_with(&self, extension: &str) -> PathBuf {
        Path::new(self.path.file_name().unwrap_or_default()).with_extension(extension)
    }
}

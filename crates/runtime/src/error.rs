//! Messages to the user, and the end of a program that cannot go on.
#![allow(unsafe_code)]

use crate::host::Text;
use gangway_abi::Site;
use smallvec::SmallVec;
use std::fmt::{self, Arguments, Display};
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};

/// Reports an error at a [`Place`] and ends the program.
macro_rules! fail {
    ($place:expr, $($message:tt)*) => {
        $crate::error::end_program($place, format_args!($($message)*))
    };
}

/// Writes one line to standard error.
macro_rules! say {
    ($($message:tt)*) => {
        $crate::error::write_line(format_args!("gangway: {}", format_args!($($message)*)))
    };
}

/// What the program was doing when it called the runtime.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Place {
    Source { file: Text, function: Text, line: u32, column: u32 },
    Routine(&'static str),
    Nowhere,
}

impl Place {
    pub fn is_in_fortran(&self) -> bool {
        let Self::Source { file, .. } = self else { return false };
        file.to_string().rsplit_once('.').is_some_and(|(_, suffix)| suffix.starts_with(['f', 'F']))
    }
}

impl From<&Site> for Place {
    fn from(site: &Site) -> Self {
        let (file, function) = (Text::new(site.file), Text::new(site.function));
        Self::Source { file, function, line: site.line, column: site.column }
    }
}

impl Display for Place {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Source { file, line, .. } => write!(out, "{file}:{line}"),
            Self::Routine(name) => out.write_str(name),
            Self::Nowhere => out.write_str("the runtime"),
        }
    }
}

/// One `write` from the stack, so that threads' lines do not mix and a signal handler may call it.
pub fn write_line(line: Arguments) {
    let mut bytes = SmallVec::<[u8; 1024]>::new();
    if writeln!(bytes, "{line}").is_ok() {
        // SAFETY: the pointer and length are those of `bytes`.
        unsafe { libc::write(libc::STDERR_FILENO, bytes.as_ptr().cast(), bytes.len()) };
    }
}

/// Exit handlers are skipped: they may call the runtime, whose locks the caller may hold.
#[cold]
pub fn end_program(place: Place, message: Arguments) -> ! {
    static ENDING: AtomicBool = AtomicBool::new(false);
    if ENDING.swap(true, Ordering::Relaxed) {
        // Another thread is reporting, most often the same fault. It may need a stream that this
        // one has locked, so the wait has an end.
        std::thread::sleep(std::time::Duration::from_secs(5));
    } else {
        // SAFETY: null stands for every open stream.
        unsafe { libc::fflush(std::ptr::null_mut()) };
        match place {
            Place::Source { column, .. } => {
                write_line(format_args!("{place}:{column}: error: {message}"));
            }
            Place::Routine(name) => {
                say!("error: {name}: {message}");
                if let Some(call) = crate::check::caller() {
                    let with = match call.name.to_string() {
                        name if name.is_empty() => name,
                        name => format!(", with '{name}'"),
                    };
                    write_line(format_args!("{}: note: the call is here{with}", call.place));
                }
            }
            Place::Nowhere => say!("error: {message}"),
        }
    }
    // SAFETY: `_exit` has no precondition.
    unsafe { libc::_exit(1) }
}

/// A size as people read it.
pub struct Bytes(pub usize);

impl Display for Bytes {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let units = [(30, "GiB"), (20, "MiB"), (10, "KiB")];
        match units.into_iter().find(|(shift, _)| self.0 >> shift >= 10) {
            Some((shift, unit)) => {
                write!(out, "{:.1} {unit}", self.0 as f64 / (1u64 << shift) as f64)
            }
            None => write!(out, "{} bytes", self.0),
        }
    }
}

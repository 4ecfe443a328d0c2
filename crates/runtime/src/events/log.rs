//! The file of a recording, mapped so that every change to it outlives a crash.
#![allow(unsafe_code)]

use gangway_abi::profile::{Header, Record, Tag};
use std::fs::File;
use std::io;
use std::marker::PhantomData;
use std::os::fd::AsRawFd;
use std::path::Path;

const MOST_BYTES: usize = 64 << 20;
/// Space on the disk is claimed ahead, since a write to a page with none is a bus error.
const GROWTH: usize = 256 << 10;

/// Where a record starts in the log that made it.
#[derive(Clone, Copy)]
pub struct At<T>(usize, PhantomData<T>);

impl<T> At<T> {
    pub fn offset(self) -> u64 {
        self.0 as u64
    }
}

pub struct Log {
    file: File,
    start: usize,
    claimed: usize,
}

impl Log {
    pub fn create(path: &Path, header: Header) -> io::Result<Self> {
        let file = File::options().read(true).write(true).create_new(true).open(path)?;
        let (access, null) = (libc::PROT_READ | libc::PROT_WRITE, std::ptr::null_mut());
        // SAFETY: it maps a file that is ours alone, at an address of the system's choice.
        let start =
            unsafe { libc::mmap(null, MOST_BYTES, access, libc::MAP_SHARED, file.as_raw_fd(), 0) };
        if start == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        let mut log = Self { file, start: start as usize, claimed: 0 };
        log.claim(size_of::<Header>())?;
        *log.header() = Header { bytes: size_of::<Header>() as u64, ..header };
        Ok(log)
    }

    fn claim(&mut self, end: usize) -> io::Result<()> {
        if end > MOST_BYTES {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        if end > self.claimed {
            let end = end.next_multiple_of(GROWTH);
            let (from, bytes) = (self.claimed as i64, (end - self.claimed) as i64);
            // SAFETY: it takes no pointer.
            match unsafe { libc::posix_fallocate(self.file.as_raw_fd(), from, bytes) } {
                0 => self.claimed = end,
                code => return Err(io::Error::from_raw_os_error(code)),
            }
        }
        Ok(())
    }

    pub fn header(&mut self) -> &mut Header {
        self.get(At(0, PhantomData))
    }

    pub fn get<T: Record>(&mut self, at: At<T>) -> &mut T {
        // SAFETY: only `push` and `header` make an `At`, for claimed and aligned bytes of the
        // mapping, which is never undone. Any bytes are a record.
        unsafe { &mut *((self.start + at.0) as *mut T) }
    }

    pub fn push<T: Record>(&mut self, record: T, texts: &[&str]) -> io::Result<At<T>> {
        let tag = self.header().bytes as usize;
        let at = At(tag + size_of::<Tag>(), PhantomData);
        let mut text = at.0 + size_of::<T>();
        let end = (text + texts.iter().map(|it| it.len() + 1).sum::<usize>()).next_multiple_of(8);
        self.claim(end)?;
        *self.get(At(tag, PhantomData)) = Tag { kind: T::KIND, bytes: (end - tag) as u64 };
        *self.get(at) = record;
        for each in texts {
            crate::host::copy(self.start + text, each.as_ptr() as usize, each.len());
            text += each.len() + 1;
        }
        // Last, so that a reader never meets half a record.
        std::sync::atomic::compiler_fence(std::sync::atomic::Ordering::Release);
        self.header().bytes = end as u64;
        Ok(at)
    }
}

/// Has `handler` run in the child of each `fork`, which shares the parent's mapping.
pub fn after_fork(handler: unsafe extern "C" fn()) {
    // SAFETY: the library that holds the process's runtime is never unloaded.
    unsafe { libc::pthread_atfork(None, None, Some(handler)) };
}

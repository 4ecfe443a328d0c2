//! The addresses of emulated device memory. They are far from the program's own, so that a host
//! pointer can be told from a device pointer, and an access well past a block's end faults.
#![allow(unsafe_code)]

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

/// Between a sanitiser's shadow memory and the heap.
const ARENA: Range<usize> = 0x2000_0000_0000..0x3000_0000_0000;
/// Room for a pointer that was moved below the first block.
const MARGIN: usize = 1 << 40;
const HUGE_PAGE: usize = 2 << 20;

pub fn holds(address: usize) -> bool {
    ARENA.contains(&address)
}

pub struct Pages {
    start: usize,
    bytes: usize,
}

impl Pages {
    pub fn new(bytes: usize) -> Option<Self> {
        static USED: AtomicUsize = AtomicUsize::new(0);
        let bytes = bytes.max(1);
        let with_gap = bytes.checked_next_multiple_of(HUGE_PAGE)?.checked_add(HUGE_PAGE)?;
        let offset = USED.fetch_add(with_gap, Ordering::Relaxed) % (ARENA.len() - 2 * MARGIN);
        let wish = (ARENA.start + MARGIN + offset) as *mut _;
        let access = libc::PROT_READ | libc::PROT_WRITE;
        // SAFETY: without `MAP_FIXED` this replaces nothing; the advice changes no byte.
        unsafe {
            let start =
                libc::mmap(wish, bytes, access, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS, -1, 0);
            if start == libc::MAP_FAILED {
                return None;
            }
            if bytes > HUGE_PAGE {
                libc::madvise(start, bytes, libc::MADV_HUGEPAGE);
            }
            Some(Self { start: start as usize, bytes })
        }
    }

    pub fn start(&self) -> usize {
        self.start
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: `new` mapped this range.
        unsafe { libc::munmap(self.start as *mut _, self.bytes) };
    }
}

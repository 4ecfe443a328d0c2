//! The runtime's own heap: the C library's, with huge pages under large blocks.
//!
//! A look-up in a large present table would otherwise spend most of its time on misses in the TLB.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};

const HUGE_PAGE: usize = 2 << 20;

struct Heap;

#[global_allocator]
static HEAP: Heap = Heap;

fn advise(block: *mut u8, bytes: usize) -> *mut u8 {
    if bytes >= HUGE_PAGE && !block.is_null() {
        let start = (block as usize).next_multiple_of(HUGE_PAGE);
        let whole_pages = (block as usize + bytes - start) / HUGE_PAGE * HUGE_PAGE;
        // SAFETY: the range lies in the block, and the advice changes none of its bytes.
        unsafe { libc::madvise(start as *mut _, whole_pages, libc::MADV_HUGEPAGE) };
    }
    block
}

// SAFETY: every call goes on to the system's allocator unchanged.
unsafe impl GlobalAlloc for Heap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's contract is the same.
        advise(unsafe { System.alloc(layout) }, layout.size())
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's contract is the same.
        unsafe { System.dealloc(block, layout) }
    }
}

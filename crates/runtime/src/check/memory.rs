//! The checked devices' memory. Each block lies in the middle of a slot that is several times its
//! size, so an access out of bounds harms nothing and still tells which block was meant. A freed
//! slot rests for a while before it is used again.

use super::remnant::Cause;
use super::shadow::{Cell, Shadow, State};
use super::system::{self, PAGE};
use super::{NO_REQUEST, Request};
use crate::error::Place;
use crate::host::{self, POINTER_BYTES};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

const CHUNK: usize = 256 << 20;
/// A slot is this many times its class's size.
const SPREAD: usize = 4;
const SMALLEST_CLASS: usize = 256;
/// The first slots are wide whatever their blocks' sizes, at the cost of a page or two for each.
const WIDE_SLOTS: usize = 256;
const WIDE_SLOT: usize = 1 << 20;
const RESTING_SLOTS: usize = 16;
/// A freed block of this size gives its pages back.
const LARGE: usize = 64 << 10;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Kind {
    /// The program, or the runtime, asked for it by size.
    #[default]
    Allocated,
    Mapped,
    /// A construct's own, such as a `firstprivate` copy.
    Private,
    /// A kernel's variable.
    Local,
    /// A CUDA block's.
    Shared,
    /// A `__device__` variable, which lies among the host's.
    Variable,
    /// The host may use it too.
    Pinned,
    /// It has no memory: see [`super::remnant`].
    Remnant,
}

/// Host memory that part of a block is a copy of.
#[derive(Clone)]
pub struct Link {
    pub host: Range<usize>,
    pub offset: usize,
    /// What the clause's subscripts start from.
    pub base: usize,
    pub request: Request,
    /// The host has freed it, so the checker must not read it.
    pub is_gone: bool,
    /// Where, as long as no other object is known to have taken its place.
    pub freed: Option<Place>,
}

impl Link {
    pub fn new(host: Range<usize>, offset: usize, base: usize, request: Request) -> Self {
        Self { host, offset, base, request, is_gone: false, freed: None }
    }

    pub fn offsets(&self) -> Range<usize> {
        self.offset..self.offset + self.host.len()
    }

    /// The host's addresses for those of the offsets that the link covers.
    pub fn on_host(&self, offsets: &Range<usize>) -> Range<usize> {
        let at = |offset: usize| {
            (self.host.start + offset.saturating_sub(self.offset)).min(self.host.end)
        };
        at(offsets.start)..at(offsets.end)
    }

    /// The reverse of [`Self::on_host`].
    pub fn in_block(&self, host: &Range<usize>) -> Range<usize> {
        let at = |address: usize| {
            address.clamp(self.host.start, self.host.end) - self.host.start + self.offset
        };
        at(host.start)..at(host.end)
    }
}

pub struct Block {
    pub start: usize,
    /// Zero once it is freed.
    pub bytes: usize,
    pub shadow: Shadow,
    /// What was written before this stamp belonged to another object.
    pub born: u32,
    /// Whether the running kernel has written it, from when its reads are recorded.
    pub is_written: bool,
    /// Whether a kernel is known to be free to read all of it.
    pub is_clean: bool,
    /// The reads since that was last looked into.
    pub reads: usize,
    pub kind: Kind,
    /// A local's probe's.
    pub flags: u32,
    /// What left it, if it is a remnant.
    pub cause: Cause,
    pub device: usize,
    pub links: SmallVec<[Link; 1]>,
    pub made: Request,
    pub ended: Option<Place>,
    /// The offsets that the running kernel reduces.
    pub reduced: Range<usize>,
    /// Whether some of the host's values may be out of date.
    pub outdates_host: bool,
    /// The host's values may have changed unseen at this stamp.
    pub escaped: u32,
    slot: Range<usize>,
    class: usize,
}

impl Block {
    fn new(slot: Range<usize>, class: usize) -> Self {
        Self {
            start: 0,
            bytes: 0,
            shadow: Shadow::default(),
            born: 0,
            is_written: false,
            is_clean: false,
            reads: 0,
            kind: Kind::Allocated,
            flags: 0,
            cause: Cause::Mapping,
            device: 0,
            links: SmallVec::new(),
            made: NO_REQUEST,
            ended: None,
            reduced: 0..0,
            outdates_host: false,
            escaped: 0,
            slot,
            class,
        }
    }

    /// The offsets of some addresses, if the block holds them all.
    #[inline]
    pub fn offsets(&self, address: usize, bytes: usize) -> Option<Range<usize>> {
        let offset = address.wrapping_sub(self.start);
        (offset < self.bytes && bytes <= self.bytes - offset).then(|| offset..offset + bytes)
    }

    /// The cell that covers exactly these addresses, if there is one.
    #[inline(always)]
    pub fn cell(&mut self, address: usize, bytes: usize) -> Option<&mut Cell> {
        let (offset, shift) = (address.wrapping_sub(self.start), self.shadow.shift);
        let is_one =
            bytes == 1 << shift && offset & (bytes - 1) == 0 && offset | (bytes - 1) < self.bytes;
        self.shadow.cells.get_mut(offset >> shift).filter(|_| is_one)
    }

    /// Whether enough has been read to pay for a look at every cell.
    #[inline(always)]
    pub fn is_worth_scanning(&self) -> bool {
        !self.is_clean && self.reads >= self.shadow.cells.len() / 4
    }

    pub fn link_at(&self, offset: usize) -> Option<&Link> {
        self.links.iter().find(|link| link.offsets().contains(&offset))
    }

    /// The clause, routine or declaration that put the variable at an offset there.
    pub fn request_at(&self, offset: usize) -> Request {
        self.link_at(offset).map_or(self.made, |link| link.request)
    }

    /// Whether the host has another value than the device at these offsets.
    pub fn differs(&self, offsets: &Range<usize>) -> bool {
        self.link_at(offsets.start).filter(|link| !link.is_gone).is_some_and(|link| {
            let host = link.on_host(offsets);
            !system::are_equal(host.start, self.start + offsets.start, host.len())
        })
    }
}

pub struct Memory {
    /// The first has no bytes, and stands for none.
    pub blocks: Vec<Block>,
    /// Each slot's block, by the slot's start.
    slots: BTreeMap<usize, usize>,
    pub chunks: Vec<Range<usize>>,
    uncut: Range<usize>,
    /// Free blocks by class, the oldest first. Class zero has no memory.
    free: FxHashMap<usize, VecDeque<usize>>,
    pub bytes_in_use: usize,
}

impl Default for Memory {
    fn default() -> Self {
        let (slots, chunks, free) = Default::default();
        Self {
            blocks: vec![Block::new(0..0, 0)],
            slots,
            chunks,
            uncut: 0..0,
            free,
            bytes_in_use: 0,
        }
    }
}

impl Memory {
    fn new_slot(&mut self, class: usize) -> Option<Range<usize>> {
        let least = if self.slots.len() < WIDE_SLOTS { WIDE_SLOT } else { 0 };
        let bytes = class.checked_mul(SPREAD)?.max(least);
        let mut start = self.uncut.start.next_multiple_of(bytes.min(PAGE));
        if self.uncut.end.saturating_sub(start) < bytes {
            start = system::reserve(bytes.max(CHUNK))?;
            self.uncut = start..start + bytes.max(CHUNK);
            self.chunks.push(self.uncut.clone());
            super::quiet::invalidate();
        }
        self.uncut.start = start + bytes;
        self.slots.insert(start, self.blocks.len());
        Some(start..start + bytes)
    }

    /// Returns the block's number.
    pub fn allocate(&mut self, kind: Kind, bytes: usize, made: Request) -> Option<usize> {
        let is_real = kind != Kind::Remnant;
        let class =
            if is_real { bytes.max(SMALLEST_CLASS).checked_next_power_of_two()? } else { 0 };
        let rested =
            self.free.get_mut(&class).filter(|free| !is_real || free.len() > RESTING_SLOTS);
        let number = match rested.and_then(VecDeque::pop_front) {
            Some(number) => number,
            None => {
                let slot = if is_real { self.new_slot(class)? } else { 0..0 };
                self.blocks.push(Block::new(slot, class));
                self.blocks.len() - 1
            }
        };
        let block = &mut self.blocks[number];
        let (slot, mut shadow) = (block.slot.clone(), std::mem::take(&mut block.shadow));
        let state = if kind == Kind::Pinned { State::Apart } else { State::Unset };
        shadow.reset(bytes, Cell { state, ..Cell::default() });
        let start = slot.start + (slot.len() - class) / 2 / SMALLEST_CLASS * SMALLEST_CLASS;
        *block = Block { start, bytes, shadow, kind, made, ..Block::new(slot, class) };
        self.bytes_in_use += class;
        Some(number)
    }

    pub fn free(&mut self, number: usize, place: Place) {
        let block = &mut self.blocks[number];
        if block.class >= LARGE {
            system::discard(block.slot.clone());
        }
        if block.class >= LARGE || block.kind == Kind::Remnant {
            block.shadow = Shadow::default();
        }
        (block.bytes, block.ended) = (0, block.ended.or(Some(place)));
        self.bytes_in_use -= block.class;
        self.free.entry(block.class).or_default().push_back(number);
    }

    /// Watches memory that has its place already.
    pub fn adopt(&mut self, kind: Kind, range: Range<usize>, made: Request) -> usize {
        let mut block = Block {
            start: range.start,
            bytes: range.len(),
            kind,
            made,
            ..Block::new(range.clone(), 0)
        };
        block.shadow.reset(range.len(), Cell { state: State::Apart, ..Cell::default() });
        self.slots.insert(range.start, self.blocks.len());
        self.blocks.push(block);
        self.chunks.extend((kind == Kind::Pinned).then_some(range));
        super::quiet::invalidate();
        self.blocks.len() - 1
    }

    pub fn disown(&mut self, start: usize) {
        self.chunks.retain(|chunk| chunk.start != start);
        if let Some(number) = self.slots.remove(&start) {
            self.free(number, Place::Nowhere);
            self.blocks[number].slot = 0..0;
        }
    }

    /// The block, live or freed, whose slot holds an address.
    pub fn near(&self, address: usize) -> Option<usize> {
        let (_, &number) = self.slots.range(..=address).next_back()?;
        self.blocks[number].slot.contains(&address).then_some(number)
    }

    /// Whether some offsets hold a pointer that a kernel has attached by hand. The host's differs, and is right.
    pub fn holds_pointer(&self, block: &Block, offsets: &Range<usize>) -> bool {
        let word = (block.start + offsets.start) & !(POINTER_BYTES - 1);
        block.offsets(word, POINTER_BYTES).is_some()
            && self.is_device_address(host::read_pointer(word))
    }

    pub fn is_device_address(&self, address: usize) -> bool {
        self.near(address).is_some_and(|number| {
            !matches!(self.blocks[number].kind, Kind::Pinned | Kind::Variable)
        })
    }
}

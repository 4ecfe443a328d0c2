//! The reads and writes of a running kernel.

use super::entry::{Probe, Slot};
use super::finding::{Finding, Subject};
use super::kernel::{Access, Launch};
use super::memory::{Block, Kind};
use super::order::Conflict;
use super::shadow::{self, State, Touch};
use super::{Actor, Checker, quiet, system};
use crate::host;
use gangway_abi::check::probe_flags::*;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

/// A GPU's local memory.
const THREAD_STACK: usize = 512 << 10;

impl Checker {
    /// The block and the offsets of an access, unless the checker has no more to say of it.
    #[inline]
    fn locate(&mut self, access: &Access, writes: bool) -> Option<(usize, Range<usize>)> {
        let number = access.probe.slot(Slot::Block).load(Relaxed) as usize;
        match self.memory.blocks[number].offsets(access.address, access.bytes) {
            Some(offsets) if access.bytes > 0 => Some((number, offsets)),
            _ => self.search(*access, writes),
        }
    }

    #[inline(never)]
    fn search(&mut self, access: Access, writes: bool) -> Option<(usize, Range<usize>)> {
        let (address, here) = (access.address, &raw const access as usize);
        let subject = Subject::of(access, writes, true);
        let Some(number) = self.memory.near(address).filter(|_| access.bytes > 0) else {
            let is_cuda = self.launch.flags.is_some_and(|flags| flags & CUDA != 0);
            // A CUDA thread may have a stack of its own, and its arguments have no names.
            let is_excused = access.bytes == 0
                || self.launch.has_called_library
                || (is_cuda
                    && (address.wrapping_sub(here) < THREAD_STACK
                        || access.probe.name() == host::Text::NONE));
            if !is_cuda && (here..self.launch.stack_top).contains(&address) {
                self.open(access.probe, here..self.launch.stack_top);
            } else if !is_excused && !self.is_kernels_own(&access, is_cuda) {
                self.report(subject, 0, Finding::HostMemory);
            }
            return None;
        };
        let Some(offsets) = self.memory.blocks[number].offsets(address, access.bytes) else {
            self.report(subject, number, Finding::Outside);
            return None;
        };
        access.probe.slot(Slot::Block).store(number as u32, Relaxed);
        Some((number, offsets))
    }

    /// Device code has its own copies of constants, and its own heap.
    fn is_kernels_own(&mut self, access: &Access, is_cuda: bool) -> bool {
        let (Launch { heap, constants, .. }, address) = (&mut self.launch, access.address);
        if constants.is_empty() {
            *constants = system::segments();
        }
        let is_heaps = heap.range(..=address).next_back().is_some_and(|(_, end)| address < *end);
        // CUDA's `__constant__` variables lie among the host's.
        let found = constants
            .iter()
            .find(|(segment, is_fixed)| (*is_fixed || is_cuda) && segment.contains(&address))
            .cloned();
        found.map(|(segment, _)| self.open(access.probe, segment)).is_some() || is_heaps
    }

    fn open(&mut self, probe: Probe, range: Range<usize>) {
        if probe.open(range) {
            self.launch.windows.push(probe);
        }
    }

    /// A read matters later only if this kernel, or one of another queue, may write there.
    #[inline(always)]
    fn records_reads(&self, probe: Probe, block: &Block) -> bool {
        block.is_written || probe.has(NEAR_WRITE) || self.launch.is_async
    }

    /// The usual read, of one cell with nothing to report. `None` leaves it to the general way.
    #[inline(always)]
    pub(super) fn reads_plainly(&mut self, probe: Probe, address: usize) -> Option<()> {
        let number = probe.slot(Slot::Block).load(Relaxed) as usize;
        let is_recorded = self.records_reads(probe, self.memory.blocks.get(number)?);
        let (block, order) = (self.memory.blocks.get_mut(number)?, &self.order);
        block.reads += 1;
        let (born, may_open) = (block.born, block.is_worth_scanning() || block.is_clean);
        let cell = block.cell(address, probe.bytes())?;
        let written = cell.written.stamp;
        if !cell.state.is_good_on_device() || written < born || order.may_be_concurrent(written) {
            return None;
        } else if !is_recorded {
            return (!may_open).then_some(());
        }
        let origin = Some(probe.slot(Slot::Origin).load(Relaxed)).filter(|it| *it != 0)? as u16;
        if !order.may_be_concurrent(cell.read.stamp) {
            cell.read = Touch { stamp: order.now, origin };
            return Some(());
        }
        (cell.read.stamp >= born && order.is_earlier_outermost(cell.read.stamp)).then_some(())
    }

    /// As [`Self::reads_plainly`].
    #[inline(always)]
    pub(super) fn writes_plainly(&mut self, probe: Probe, address: usize) -> Option<()> {
        let number = probe.slot(Slot::Block).load(Relaxed) as usize;
        let block = self.memory.blocks.get_mut(number).filter(|block| block.is_written)?;
        let origin = Some(probe.slot(Slot::Origin).load(Relaxed)).filter(|it| *it != 0)? as u16;
        let (born, order) = (block.born, &self.order);
        let to_host = match &block.links[..] {
            [link] if block.kind == Kind::Mapped && block.outdates_host && !link.is_gone => {
                Some(link.host.start.wrapping_sub(block.start))
            }
            _ => None,
        };
        let cell = block.cell(address, probe.bytes())?;
        let is_over = |stamp| stamp < born || !order.may_be_concurrent(stamp);
        let is_same_atomic = probe.has(ATOMIC) && cell.written.origin == origin;
        let is_free = is_over(cell.read.stamp) && (is_over(cell.written.stamp) || is_same_atomic);
        if is_free && cell.state != State::DeviceNewer && !probe.has(UPDATES) {
            let host = address.wrapping_add(to_host?);
            (cell.state, cell.seal) =
                (State::DeviceNewer, shadow::seal(host..host + probe.bytes()));
        }
        (is_free && cell.state == State::DeviceNewer)
            .then(|| cell.written = Touch { stamp: order.now, origin })
    }

    pub(super) fn device_reads(&mut self, access: Access) {
        let Some((number, offsets)) = self.locate(&access, false) else { return };
        if !self.records_reads(access.probe, &self.memory.blocks[number]) {
            let (block, order) = (&mut self.memory.blocks[number], &self.order);
            if block.is_worth_scanning() {
                block.is_clean = !matches!(block.kind, Kind::Local | Kind::Shared)
                    && block.shadow.view(0..block.bytes).all(|it| it.1.state.is_good_on_device());
                block.reads = 0;
            }
            let is_good = |(_, cell): (_, shadow::Cell)| {
                cell.state.is_good_on_device()
                    && cell.written.stamp >= block.born
                    && !order.is_concurrent(cell.written.stamp)
            };
            if block.is_clean && !order.has_rivals() {
                let whole = block.start..block.start + block.bytes;
                self.open(access.probe, whole);
            } else if !block.shadow.view(offsets.clone()).all(is_good) {
                self.judge_read(access, number, offsets);
            }
            return;
        }
        let touch = self.touch(access.probe);
        let (block, order) = (&mut self.memory.blocks[number], &self.order);
        let mut is_fine = true;
        for cell in block.shadow.exact(offsets.clone()) {
            is_fine &= cell.state.is_good_on_device()
                && cell.written.stamp >= block.born
                && !order.is_concurrent(cell.written.stamp);
            if cell.read.stamp < block.born || !order.is_concurrent(cell.read.stamp) {
                cell.read = touch;
            }
        }
        if !is_fine {
            self.judge_read(access, number, offsets);
        }
    }

    /// Why an earlier access to these offsets races with this one, if it does.
    fn race(&self, probe: Probe, block: &Block, offset: usize, earlier: Touch) -> Option<Conflict> {
        let is_atomic = || self.origins.get(earlier.origin).actor == Actor::Atomic;
        if earlier.stamp < block.born || (probe.has(ATOMIC) && is_atomic()) {
            return None;
        }
        self.order.conflict(earlier.stamp).filter(|conflict| {
            let Conflict::Loop(level) = conflict else { return block.kind != Kind::Local };
            let is_gangs_own =
                matches!(block.kind, Kind::Local | Kind::Private) && block.flags & SHARED == 0;
            let has_copies = match level.flags {
                flags if flags & OVER_GANGS != 0 => is_gangs_own || block.flags & STAND_IN != 0,
                flags => flags & OWNS_LOCALS != 0 && is_gangs_own,
            };
            !has_copies && !block.reduced.contains(&offset) && !self.launch.threads.is_fenced
        })
    }

    #[inline(never)]
    fn judge_read(&mut self, access: Access, number: usize, offsets: Range<usize>) {
        let (block, probe) = (&self.memory.blocks[number], access.probe);
        let is_own = matches!(block.kind, Kind::Local | Kind::Private);
        // What has no name there is the compiler's.
        if is_own && probe.name() == host::Text::NONE {
            return;
        }
        let is_unset = |(_, cell): (_, shadow::Cell)| {
            matches!(cell.state, State::Unset | State::Garbage) || cell.written.stamp < block.born
        };
        let cells = || block.shadow.view(offsets.clone());
        let is_excused = probe.has(PARTLY_USED)
            || block.flags & INITIALISED != 0
            || (is_own && probe.is_range());
        let found = match cells().all(is_unset) && !is_excused {
            true => Some((offsets.start, Finding::Unset)),
            false => cells().find_map(|(bytes, cell)| {
                let bytes = bytes.start.max(offsets.start)..bytes.end.min(offsets.end);
                let other = cell.written;
                let finding = match (self.race(probe, block, bytes.start, other), cell.state) {
                    (Some(conflict), _) => Finding::Race { conflict, other, has_written: true },
                    (_, State::Lost) => Finding::Lost(other),
                    (_, State::Reverted) => block.undone_at(bytes.start, other),
                    (_, State::HostNewer | State::Crossed) if block.differs(&bytes) => {
                        Finding::DeviceOutdated(other)
                    }
                    _ => return None,
                };
                Some((bytes.start, finding))
            }),
        };
        if let Some((offset, finding)) = found {
            let address = block.start + offset;
            self.report(Subject { address, ..Subject::of(access, false, true) }, number, finding);
        }
    }

    pub(super) fn device_writes(&mut self, access: Access) {
        let Some((number, offsets)) = self.locate(&access, true) else { return };
        let touch = self.touch(access.probe);
        let block = &self.memory.blocks[number];
        let is_bad = |(_, cell): (_, shadow::Cell)| {
            !cell.state.is_good_on_device() || cell.written.stamp < block.born
        };
        // An atomic update has no probe for its read.
        if access.probe.has(UPDATES) && block.shadow.view(offsets.clone()).any(is_bad) {
            self.judge_read(access, number, offsets.clone());
        }
        let (block, order) = (&mut self.memory.blocks[number], &self.order);
        if !std::mem::replace(&mut block.is_written, true) {
            self.launch.changed.push(number);
            self.launch.windows.drain(..).for_each(Probe::close);
        }
        let races = |cell: &shadow::Cell| {
            order.is_concurrent(cell.written.stamp) || order.is_concurrent(cell.read.stamp)
        };
        if block.shadow.exact(offsets.clone()).iter().any(races) {
            self.judge_write(access, number, offsets.clone());
        }
        self.memory.blocks[number].overwrite(offsets, touch);
    }

    #[inline(never)]
    fn judge_write(&mut self, access: Access, number: usize, offsets: Range<usize>) {
        let (block, probe) = (&self.memory.blocks[number], access.probe);
        let is_own = matches!(block.kind, Kind::Local | Kind::Private);
        let is_excused =
            block.flags & TEMPORARY != 0 || (is_own && probe.name() == host::Text::NONE);
        let found =
            block.shadow.view(offsets.clone()).filter(|_| !is_excused).find_map(|(bytes, cell)| {
                let race = |other, has_written| {
                    let conflict = self.race(probe, block, bytes.start, other)?;
                    Some((
                        block.start + bytes.start,
                        Finding::Race { conflict, other, has_written },
                    ))
                };
                race(cell.written, true).or_else(|| race(cell.read, false))
            });
        if let Some((address, finding)) = found.filter(|_| !access.is_silent()) {
            self.report(Subject { address, ..Subject::of(access, true, true) }, number, finding);
        }
    }
}

impl Block {
    /// The device gives these offsets values that the host does not have.
    pub(super) fn overwrite(&mut self, offsets: Range<usize>, touch: Touch) {
        let links = &self.links;
        if !links.is_empty() && !std::mem::replace(&mut self.outdates_host, true) {
            quiet::invalidate();
        }
        self.shadow.each(offsets, |bytes, cell| {
            if cell.state != State::DeviceNewer {
                let link =
                    links.iter().find(|it| !it.is_gone && it.offsets().contains(&bytes.start));
                cell.seal = link.map_or(0, |link| shadow::seal(link.on_host(&bytes)));
            }
            (cell.state, cell.written) = (State::DeviceNewer, touch);
        });
    }
}

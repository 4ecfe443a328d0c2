//! One directive from its beginning to its end. A routine that acts as a directive is one too.
//!
//! Each thread reuses its finished constructs, so a region in steady state allocates nothing.

use crate::data::{self, Hold};
use crate::devices::backend::Space;
use crate::devices::pending::Lease;
use crate::devices::pool::Block;
use crate::devices::{Accelerator, Call, Device, cpu};
use crate::error::Place;
use crate::events::{Scope, Stage};
use crate::queue::Queue;
use crate::select;
use gangway_abi::{DeviceKind, Operand, Product};
use std::cell::{Cell, RefCell};

/// What a construct has under way on an accelerator.
pub struct Work {
    pub place: Place,
    pub queue: Queue,
    /// Whether it has queued anything since it last waited.
    pub is_busy: bool,
    /// Whether it has unmapped memory, which other queues may still use.
    pub has_unmapped: bool,
    /// Whether the program will call [`settle`] before it could tell that the work has not ended.
    pub may_defer: bool,
    /// Whether its kernels use memory that the runtime does not know, and the host might read.
    pub has_foreign_memory: bool,
    /// What its end undoes in the present table.
    pub holds: Vec<Hold>,
    /// Memory that is freed when its work ends.
    pub leases: Vec<Lease>,
    pub private: Option<Block>,
}

impl Work {
    pub fn new(place: Place, queue: Queue) -> Self {
        let (holds, leases) = (Vec::new(), Vec::new());
        Self {
            place,
            queue,
            is_busy: false,
            has_unmapped: false,
            may_defer: false,
            has_foreign_memory: false,
            holds,
            leases,
            private: None,
        }
    }

    /// The host waits for the work so far, and gets its results.
    pub fn finish(&mut self, device: &Accelerator) {
        if std::mem::take(&mut self.has_unmapped) && !self.queue.is_async() {
            device.wait_unasked(None);
        } else if self.is_busy {
            device.wait_unasked(Some(self.queue));
        }
        self.is_busy = false;
        self.leases.iter_mut().for_each(Lease::deliver);
    }

    pub fn end(&mut self, device: &'static Accelerator) {
        if !self.holds.is_empty() {
            data::release(device, self);
        }
        let brings_nothing =
            !self.has_unmapped && !self.has_foreign_memory && self.leases.is_empty();
        if self.may_defer && self.is_busy && brings_nothing && !self.queue.is_async() {
            if UNSETTLED.get().is_some_and(|other| other.id != device.id) {
                settle();
            }
            UNSETTLED.set(Some(device));
        } else if !self.queue.is_async() {
            self.finish(device);
            self.leases.drain(..).for_each(|lease| device.free(lease.memory()));
        } else if !self.leases.is_empty() {
            device.release_later(self.queue, std::mem::take(&mut self.leases));
        }
        (self.is_busy, self.has_unmapped, self.private) = (false, false, None);
        (self.may_defer, self.has_foreign_memory) = (false, false);
    }
}

pub struct Construct {
    pub device: Device,
    pub work: Work,
    buffers: cpu::Buffers,
    scope: Scope,
}

thread_local! {
    /// Generated code holds a construct by its address.
    #[allow(clippy::vec_box)]
    static SPARE: RefCell<Vec<Box<Construct>>> = const { RefCell::new(Vec::new()) };
    /// The device on which this thread has ended a synchronous region without waiting for it.
    static UNSETTLED: Cell<Option<&'static Accelerator>> = const { Cell::new(None) };
}

pub fn settle() {
    if let Some(device) = UNSETTLED.take() {
        device.wait(Some(Queue::SYNC));
    }
}

impl Construct {
    pub fn begin(place: Place, on_device: bool, queue: Queue) -> Box<Self> {
        // A region that a CPU kernel calls stays on the CPU.
        let on_device = on_device && cpu::running::current().is_none();
        let device = if on_device { select::current(place) } else { Device::Cpu(DeviceKind::Host) };
        Self::begin_on(device, place, queue)
    }

    pub fn begin_on(device: Device, place: Place, queue: Queue) -> Box<Self> {
        // In an exit handler the thread's spares are gone.
        let mut construct = match SPARE.try_with(|spare| spare.borrow_mut().pop()) {
            Ok(Some(mut construct)) => {
                (construct.device, construct.work.place, construct.work.queue) =
                    (device, place, queue);
                construct
            }
            _ => Box::new(Self {
                device,
                work: Work::new(place, queue),
                buffers: Default::default(),
                scope: Scope::default(),
            }),
        };
        construct.reach(Stage::Begun);
        construct
    }

    fn reach(&mut self, stage: Stage) {
        self.scope.reach(stage, self.device, &self.work);
    }

    /// Orders the construct after a queue, or after all, of a device of its own type.
    pub fn wait(&mut self, device_number: Option<usize>, queue: Option<Queue>) {
        let Device::Accelerator(own) = self.device else { return };
        let other = device_number.filter(|&number| number != own.id.number);
        match other.and_then(|it| select::device(own.id.kind, it, self.work.place).accelerator()) {
            Some(other) => {
                other.wait(queue);
                self.device.enter();
            }
            None if self.work.queue.is_async() => own.backend.join(self.work.queue, queue),
            None => own.wait(queue),
        }
    }

    pub fn operands(&mut self, operands: &mut [Operand]) {
        self.reach(Stage::Mapping(operands));
        match self.device {
            Device::Cpu(_) => data::share(operands, &mut self.buffers, self.work.place),
            Device::Accelerator(device) => data::apply(device, &mut self.work, operands),
        }
        self.reach(Stage::Mapped(operands));
    }

    pub fn launch(&mut self, call: Call) {
        self.reach(Stage::Computing);
        match self.device {
            Device::Cpu(kind) => cpu::launch(kind, &mut self.buffers, call),
            Device::Accelerator(device) => device.launch(&mut self.work, call),
        }
    }

    pub fn results(&mut self, bytes: usize) -> usize {
        let (what, place) = ("a region's results", self.work.place);
        match self.device {
            Device::Cpu(_) => self.buffers.take(bytes, what, place),
            Device::Accelerator(device) => {
                let block = device.allocate(Space::Pinned, bytes, what, place);
                self.work.leases.push(Lease::Memory(Space::Pinned, block));
                block.start
            }
        }
    }

    pub fn finish(&mut self) {
        if let Device::Accelerator(device) = self.device {
            self.work.finish(device);
        }
    }

    pub fn product(&mut self, product: &Product, place: Place) -> Option<usize> {
        self.reach(Stage::Computing);
        let bytes = (product.rows * product.columns * product.element_bytes) as usize;
        match self.device {
            Device::Accelerator(device) => device.product(&mut self.work, product, bytes, place),
            Device::Cpu(kind) => cpu::product::is_worthwhile(product)
                .then(|| cpu::multiply(kind, &mut self.buffers, product, bytes, place)),
        }
    }

    pub fn end(mut self: Box<Self>) {
        self.reach(Stage::Ending);
        match self.device {
            Device::Cpu(_) => self.buffers.clear(),
            Device::Accelerator(device) => self.work.end(device),
        }
        self.reach(Stage::Ended);
        let _ = SPARE.try_with(|spare| spare.borrow_mut().push(self));
    }
}

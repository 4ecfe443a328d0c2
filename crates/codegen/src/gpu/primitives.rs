//! The few operations that GPU kernels are written in, for NVPTX and for the emulator.

use gangway_abi::{ThreadIds, entry};
use gangway_llvm::{Builder, Linkage, Opcode, Type, Value};
use std::cell::Cell;
use std::mem::offset_of;

pub const SHARED_SPACE: u32 = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Target {
    Nvptx,
    Emulator,
}

#[derive(Clone, Copy)]
pub enum Id {
    Thread,
    Block,
    BlockSize,
    GridSize,
}

pub struct Gpu<'a> {
    pub b: &'a Builder<'a>,
    /// The emulator's [`ThreadIds`]; `None` for NVPTX.
    ids: Option<Value>,
    /// The block's x and y, if the kernel fixes them.
    block: Option<[u32; 2]>,
    pub shared_bytes: Cell<u64>,
    pub cooperates: Cell<bool>,
}

impl<'a> Gpu<'a> {
    pub fn new(b: &'a Builder<'a>, ids: Option<Value>, block: Option<[u32; 2]>) -> Self {
        Self { b, ids, block, shared_bytes: Cell::new(0), cooperates: Cell::new(false) }
    }

    /// An `i64`. Blocks are flat along z.
    pub fn id(&self, id: Id, axis: usize) -> Value {
        let b = self.b;
        let (register, field) = match (id, axis, self.block) {
            (Id::Thread, 2, _) => return Value::i64(0),
            (Id::BlockSize, 2, _) => return Value::i64(1),
            (Id::BlockSize, _, Some(block)) => return Value::i64(block[axis].into()),
            (Id::Thread, _, Some(block)) if block[axis] == 1 => return Value::i64(0),
            (Id::Thread, ..) => ("tid", offset_of!(ThreadIds, thread)),
            (Id::Block, ..) => ("ctaid", offset_of!(ThreadIds, block)),
            (Id::BlockSize, ..) => ("ntid", offset_of!(ThreadIds, block_size)),
            (Id::GridSize, ..) => ("nctaid", offset_of!(ThreadIds, grid_size)),
        };
        let narrow = match self.ids {
            Some(ids) => b.load(Type::i32(), b.field(ids, field + 4 * axis)),
            None => b.intrinsic(
                &format!("llvm.nvvm.read.ptx.sreg.{register}.{}", ["x", "y", "z"][axis]),
                &[],
                &[],
            ),
        };
        b.resize(narrow, Type::i64(), false)
    }

    /// The number of a thread in its block or of a block in its grid, and how many there are.
    fn linear(&self, id: Id, size: Id) -> [Value; 2] {
        let b = self.b;
        let inward = |[number, count]: [Value; 2], axis| {
            [
                b.add(b.mul(number, self.id(size, axis)), self.id(id, axis)),
                b.mul(count, self.id(size, axis)),
            ]
        };
        [1, 0].into_iter().fold([self.id(id, 2), self.id(size, 2)], inward)
    }

    pub fn thread_in_block(&self) -> [Value; 2] {
        self.linear(Id::Thread, Id::BlockSize)
    }

    pub fn block_in_grid(&self) -> [Value; 2] {
        self.linear(Id::Block, Id::GridSize)
    }

    /// New memory that the block's threads share.
    pub fn shared(&self, bytes: u64) -> Value {
        let memory = self.shared_in_own_space(bytes);
        if self.ids.is_some() {
            memory
        } else {
            self.b.cast(Opcode::LLVMAddrSpaceCast, memory, Type::pointer())
        }
    }

    /// The memory whose size each launch gives, which is at most `most`.
    pub fn shared_for_launch(&self, most: u64) -> Value {
        if self.ids.is_some() {
            return self.shared(most);
        }
        let memory = self.b.module.add_global("gangway_sized", Type::bytes(0), SHARED_SPACE);
        memory.set_linkage(Linkage::External);
        memory.set_name(&memory.name().replace('.', "_"));
        self.b.cast(Opcode::LLVMAddrSpaceCast, memory.aligned(16), Type::pointer())
    }

    /// As [`Self::shared`], but LLVM cannot merge its accesses with those of other memory.
    pub fn shared_in_own_space(&self, bytes: u64) -> Value {
        let (b, offset) = (self.b, self.shared_bytes.get());
        self.shared_bytes.set(offset + bytes.next_multiple_of(16));
        if let Some(ids) = self.ids {
            return b.field(
                b.load(Type::pointer(), b.field(ids, offset_of!(ThreadIds, shared))),
                offset as usize,
            );
        }
        let memory =
            b.module.add_global("gangway_shared", Type::bytes(bytes), SHARED_SPACE).aligned(16);
        memory.set_initializer(Type::bytes(bytes).undefined());
        memory
    }

    pub fn barrier(&self) {
        self.cooperates.set(true);
        match self.ids {
            Some(_) => self.emulated(entry::EMULATOR_BARRIER, Type::void(), &[]),
            None => {
                self.b.intrinsic("llvm.nvvm.barrier.cta.sync.aligned.all", &[], &[Value::i32(0)])
            }
        };
    }

    fn emulated(&self, name: &str, result: Type, arguments: &[Value]) -> Value {
        let call = self.b.call_named(name, result, arguments);
        call.callee().expect("the call is direct").add_attributes(&["convergent"]);
        call
    }

    /// The lanes of `mask` meet, and see each other's stores.
    pub fn meet(&self, mask: Value) {
        self.cooperates.set(true);
        match self.ids {
            Some(_) => self.shuffle(mask, Value::i32(0), self.lane()),
            None => self.b.intrinsic("llvm.nvvm.bar.warp.sync", &[], &[mask]),
        };
    }

    /// The value that another lane of the warp has. `mask` is an `i32`.
    pub fn shuffle(&self, mask: Value, value: Value, lane: Value) -> Value {
        self.shuffle_by("idx", mask, value, lane)
    }

    /// The value of the lane whose number differs from this one's in `bits`.
    pub fn swap(&self, mask: Value, value: Value, bits: i64) -> Value {
        match self.ids {
            Some(_) => self.shuffle(mask, value, self.b.xor(self.lane(), Value::i32(bits))),
            None => self.shuffle_by("bfly", mask, value, Value::i32(bits)),
        }
    }

    /// The thread's number in its warp, as an `i32`.
    pub fn lane(&self) -> Value {
        self.b.and(self.b.resize(self.thread_in_block()[0], Type::i32(), false), Value::i32(31))
    }

    /// The lanes of a whole warp for which a condition holds, as bits.
    pub fn ballot(&self, holds: Value) -> Value {
        let (b, everyone) = (self.b, Value::i32(-1));
        if self.ids.is_none() {
            return b.intrinsic("llvm.nvvm.vote.ballot.sync", &[], &[everyone, holds]);
        }
        let own = b.shl(b.resize(holds, Type::i32(), false), self.lane());
        (0..5).fold(own, |bits, bit| b.or(bits, self.swap(everyone, bits, 1 << bit)))
    }

    /// Whether all the warp's lanes are here together. The emulator's never are.
    pub fn is_converged(&self) -> Option<Value> {
        let active = || self.b.intrinsic("llvm.nvvm.activemask", &[], &[]);
        self.ids.is_none().then(|| self.b.equal(active(), Value::i32(-1)))
    }

    fn shuffle_by(&self, mode: &str, mask: Value, value: Value, lane: Value) -> Value {
        let b = self.b;
        self.cooperates.set(true);
        let lane = b.resize(lane, Type::i32(), false);
        let half = |word: Value| {
            let bits = b.resize(word, Type::i32(), false);
            let theirs = match self.ids {
                Some(_) => self.emulated(entry::EMULATOR_SHUFFLE, Type::i32(), &[mask, bits, lane]),
                None => b.intrinsic(
                    &format!("llvm.nvvm.shfl.sync.{mode}.i32"),
                    &[],
                    &[mask, bits, lane, Value::i32(31)],
                ),
            };
            b.resize(theirs, Type::i64(), false)
        };
        let (word, shift) = (b.to_word(b.freeze(value)), Value::i64(32));
        let low = half(word);
        let whole = if value.ty().size() > 4 {
            b.or(low, b.shl(half(b.lshr(word, shift)), shift))
        } else {
            low
        };
        b.word_as(whole, value.ty())
    }

    /// Orders this thread's accesses as the whole device sees them.
    pub fn fence(&self) {
        match self.ids {
            Some(_) => self.b.fence(),
            None => self.b.intrinsic("llvm.nvvm.membar.gl", &[], &[]),
        };
    }
}

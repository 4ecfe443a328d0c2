//! Queries and edits for values that are instructions.

use crate::shim::*;
use crate::{AtomicOp, Block, Function, IntPredicate, Module, Opcode, RealPredicate};
use crate::{Type, Value, context};
use llvm_sys::LLVMAtomicOrdering;
use llvm_sys::core::*;

/// Liberties that a floating-point instruction may take.
#[derive(Debug, Clone, Copy, Default)]
pub struct FastMath {
    pub contract: bool,
    pub reorder: bool,
    pub approximate: bool,
    pub no_nans: bool,
}

fn metadata_kind(name: &str) -> u32 {
    ffi!(LLVMGetMDKindIDInContext(context(), name.as_ptr().cast(), name.len() as u32))
}

impl Value {
    /// Of an instruction or a constant expression.
    pub fn opcode(self) -> Option<Opcode> {
        if self.is_instruction() {
            return Some(ffi!(LLVMGetInstructionOpcode(self.0)));
        }
        Self::optional(ffi!(LLVMIsAConstantExpr(self.0))).map(|_| ffi!(LLVMGetConstOpcode(self.0)))
    }
    pub fn is(self, opcode: Opcode) -> bool {
        self.opcode() == Some(opcode)
    }
    pub fn is_phi(self) -> bool {
        self.is(Opcode::LLVMPHI)
    }
    pub fn is_alloca(self) -> bool {
        self.is(Opcode::LLVMAlloca)
    }
    pub fn is_load(self) -> bool {
        self.is(Opcode::LLVMLoad)
    }
    pub fn is_store(self) -> bool {
        self.is(Opcode::LLVMStore)
    }
    pub fn is_offset(self) -> bool {
        self.is(Opcode::LLVMGetElementPtr)
    }
    pub fn is_call(self) -> bool {
        self.is(Opcode::LLVMCall) || self.is(Opcode::LLVMInvoke)
    }
    pub fn is_terminator(self) -> bool {
        !ffi!(LLVMIsATerminatorInst(self.0)).is_null()
    }

    pub fn block(self) -> Block {
        Block(ffi!(LLVMGetInstructionParent(self.0)))
    }
    pub fn next(self) -> Option<Self> {
        Self::optional(ffi!(LLVMGetNextInstruction(self.0)))
    }
    pub fn erase(self) {
        ffi!(LLVMInstructionEraseFromParent(self.0));
    }
    pub fn replace_and_erase(self, new: Self) {
        self.replace_uses_with(new);
        self.erase();
    }
    pub fn move_before(self, place: Self) {
        ffi!(gw_move_before(self.0, place.0));
    }
    /// Starts a new block with this instruction.
    pub fn split_before(self) -> Block {
        Block(ffi!(gw_split_before(self.0)))
    }

    pub fn may_read(self) -> bool {
        ffi!(gw_may_read(self.0))
    }
    pub fn may_write(self) -> bool {
        ffi!(gw_may_write(self.0))
    }
    pub fn can_speculate(self) -> bool {
        ffi!(gw_can_speculate(self.0))
    }
    /// Whether the language's aliasing rules let two accesses touch the same bytes.
    pub fn types_may_alias(self, other: Self) -> bool {
        ffi!(gw_types_may_alias(self.0, other.0))
    }
    /// Equal for two accesses exactly when their aliasing types are.
    pub fn alias_type(self) -> Option<Self> {
        Self::optional(ffi!(LLVMGetMetadata(self.0, metadata_kind("tbaa"))))
    }
    /// The mangled name of the type that an access lies in, and its offset there, if it is told.
    pub fn alias_member(self) -> Option<(String, i64)> {
        let (tag, mut length) = (self.alias_type()?, 0);
        let text = ffi!(LLVMGetMDString(tag.operand(0).operand(0).0, &mut length));
        let offset = tag.operand(2).as_int().filter(|_| !text.is_null())?;
        Some((crate::borrowed_text(text, length as usize), offset))
    }
    pub fn drop_metadata(self, kind: &str) {
        ffi!(LLVMSetMetadata(self.0, metadata_kind(kind), std::ptr::null_mut()));
    }
    /// Promises that no access of one group overlaps an access of another.
    pub fn set_apart(groups: &[Vec<Self>]) {
        let numbered = groups
            .iter()
            .enumerate()
            .flat_map(|(number, group)| group.iter().map(move |it| (it.0, number as u32)));
        let (accesses, numbers): (Vec<_>, Vec<_>) = numbered.unzip();
        ffi!(gw_set_apart(
            accesses.as_ptr(),
            numbers.as_ptr(),
            accesses.len(),
            groups.len() as u32
        ));
    }
    /// Gives the loop of this back edge a property with no value, such as `llvm.loop.unroll.disable`.
    pub fn set_loop_property(self, property: &str) {
        use llvm_sys::debuginfo::{LLVMMetadataReplaceAllUsesWith, LLVMTemporaryMDNode};
        let mut name =
            ffi!(LLVMMDStringInContext2(context(), property.as_ptr().cast(), property.len()));
        let itself = ffi!(LLVMTemporaryMDNode(context(), std::ptr::null_mut(), 0));
        let mut parts = [itself, ffi!(LLVMMDNodeInContext2(context(), &mut name, 1))];
        let node = ffi!(LLVMMDNodeInContext2(context(), parts.as_mut_ptr(), 2));
        ffi!(LLVMMetadataReplaceAllUsesWith(itself, node));
        let node = ffi!(LLVMMetadataAsValue(context(), node));
        ffi!(LLVMSetMetadata(self.0, metadata_kind("llvm.loop"), node));
    }

    /// What a call calls, which may be a pointer.
    pub fn called(self) -> Self {
        Self(ffi!(LLVMGetCalledValue(self.0)))
    }
    pub fn called_type(self) -> Type {
        Type(ffi!(LLVMGetCalledFunctionType(self.0)))
    }
    /// `None` for anything but a direct call.
    pub fn callee(self) -> Option<Function> {
        self.is_call().then(|| self.called().as_function())?
    }
    /// Empty for anything but a direct call.
    pub fn callee_name(self) -> String {
        self.callee().map(|callee| callee.name()).unwrap_or_default()
    }
    pub fn arguments(self) -> Vec<Self> {
        (0..ffi!(LLVMGetNumArgOperands(self.0)) as usize).map(|index| self.operand(index)).collect()
    }
    pub fn never_returns(self) -> bool {
        self.is_call() && ffi!(gw_never_returns(self.0))
    }
    pub fn only_touches_arguments(self) -> bool {
        ffi!(gw_only_touches_arguments(self.0))
    }
    /// Promises that a call returns and touches no memory.
    pub fn set_pure(self) {
        ffi!(gw_set_pure(self.0));
    }
    /// As [`Function::set_property`], for one call.
    pub fn set_call_property(self, key: &str, value: &str) {
        let (key, key_length) = (key.as_ptr().cast(), key.len() as u32);
        let (value, length) = (value.as_ptr().cast(), value.len() as u32);
        let made = ffi!(LLVMCreateStringAttribute(context(), key, key_length, value, length));
        ffi!(LLVMAddCallSiteAttribute(self.0, llvm_sys::LLVMAttributeFunctionIndex, made));
    }
    /// False if LLVM cannot inline this call.
    pub fn inline(self) -> bool {
        ffi!(gw_inline(self.0))
    }
    pub fn invoke_to_call(self) {
        ffi!(gw_invoke_to_call(self.0));
    }

    pub fn incoming(self) -> Vec<(Self, Block)> {
        let entry = |index| {
            (
                Self(ffi!(LLVMGetIncomingValue(self.0, index))),
                Block(ffi!(LLVMGetIncomingBlock(self.0, index))),
            )
        };
        (0..ffi!(LLVMCountIncoming(self.0))).map(entry).collect()
    }
    pub fn incoming_from(self, block: Block) -> Option<Self> {
        self.incoming().into_iter().find(|(_, from)| *from == block).map(|(value, _)| value)
    }
    pub fn add_incoming(self, mut value: Self, mut block: Block) {
        ffi!(LLVMAddIncoming(self.0, &mut value.0, &mut block.0, 1));
    }
    pub fn remove_incoming(self, block: Block) {
        ffi!(gw_remove_incoming(self.0, block.0));
    }

    pub fn int_predicate(self) -> IntPredicate {
        ffi!(LLVMGetICmpPredicate(self.0))
    }
    pub fn real_predicate(self) -> RealPredicate {
        ffi!(LLVMGetFCmpPredicate(self.0))
    }
    /// Of an addition, subtraction, multiplication or left shift.
    pub fn never_wraps(self, signed: bool) -> bool {
        0 != if signed { ffi!(LLVMGetNSW(self.0)) } else { ffi!(LLVMGetNUW(self.0)) }
    }
    /// Of an addition, subtraction, multiplication or left shift.
    pub fn allow_unsigned_wrap(self) {
        ffi!(LLVMSetNUW(self.0, 0));
    }
    /// Adds to an instruction's liberties, if it can have any.
    pub fn allow(self, math: FastMath) {
        use llvm_sys::*;
        if !self.is_instruction() || ffi!(LLVMCanValueUseFastMathFlags(self.0)) == 0 {
            return;
        }
        let when = |wanted: bool, flags| if wanted { flags } else { 0 };
        let flags = when(math.contract, LLVMFastMathAllowContract)
            | when(math.reorder, LLVMFastMathAllowReassoc | LLVMFastMathNoSignedZeros)
            | when(math.no_nans, LLVMFastMathNoNaNs)
            | when(math.approximate, LLVMFastMathApproxFunc | LLVMFastMathAllowReciprocal);
        ffi!(LLVMSetFastMathFlags(self.0, flags | LLVMGetFastMathFlags(self.0)));
    }

    pub fn may_be_reordered(self) -> bool {
        ffi!(LLVMGetFastMathFlags(self.0)) & llvm_sys::LLVMFastMathAllowReassoc != 0
    }

    pub fn allocated_type(self) -> Type {
        Type(ffi!(LLVMGetAllocatedType(self.0)))
    }
    pub fn alignment(self) -> u32 {
        ffi!(LLVMGetAlignment(self.0))
    }
    pub fn aligned(self, bytes: u32) -> Self {
        ffi!(LLVMSetAlignment(self.0, bytes));
        self
    }
    /// Whether it is a load or a store that is neither atomic nor volatile.
    pub fn is_plain_access(self) -> bool {
        (self.is_load() || self.is_store()) && !self.is_atomic() && !self.is_volatile()
    }
    pub fn is_volatile(self) -> bool {
        ffi!(LLVMGetVolatile(self.0)) != 0
    }
    pub fn volatile(self) -> Self {
        ffi!(LLVMSetVolatile(self.0, 1));
        self
    }
    pub fn is_atomic(self) -> bool {
        ffi!(LLVMIsAtomic(self.0)) != 0
    }
    /// Makes a load or a store atomic, with no order.
    pub fn relaxed(self) -> Self {
        ffi!(LLVMSetOrdering(self.0, LLVMAtomicOrdering::LLVMAtomicOrderingMonotonic));
        self
    }
    pub fn atomic_operation(self) -> AtomicOp {
        ffi!(LLVMGetAtomicRMWBinOp(self.0))
    }
    /// Makes an atomic access order nothing else, and be atomic only within `scope`.
    pub fn make_relaxed(self, scope: &str) {
        let id = ffi!(LLVMGetSyncScopeID(context(), scope.as_ptr().cast(), scope.len()));
        ffi!(LLVMSetAtomicSyncScopeID(self.0, id));
        if self.is(Opcode::LLVMAtomicCmpXchg) {
            ffi!(LLVMSetCmpXchgSuccessOrdering(
                self.0,
                LLVMAtomicOrdering::LLVMAtomicOrderingMonotonic
            ));
            ffi!(LLVMSetCmpXchgFailureOrdering(
                self.0,
                LLVMAtomicOrdering::LLVMAtomicOrderingMonotonic
            ));
        } else {
            self.relaxed();
        }
    }

    /// The type that a `getelementptr` indexes.
    pub fn indexed_type(self) -> Type {
        Type(ffi!(LLVMGetGEPSourceElementType(self.0)))
    }
    /// What a `getelementptr` adds to its pointer: indices with their scales, and a constant.
    pub fn offset_terms(self, module: &Module) -> Option<(Vec<(Self, i64)>, i64)> {
        let mut terms = collect(|sink| _ = ffi!(gw_address_terms(module.0, self.0, sink)));
        let (_, constant) = terms.pop()?;
        Some((
            terms.into_iter().map(|(index, scale)| (Self(index.cast()), scale)).collect(),
            constant,
        ))
    }
}

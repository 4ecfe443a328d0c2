//! Makes instructions. Operations on constants fold.

use crate::{AtomicOp, Block, Function, IntPredicate, Module, Opcode, RealPredicate};
use crate::{Type, Value, context};
use llvm_sys::LLVMAtomicOrdering as Ordering;
use llvm_sys::core::*;
use llvm_sys::prelude::LLVMBuilderRef;
use std::ffi::c_char;

const UNNAMED: *const c_char = c"".as_ptr();

pub struct Builder<'m> {
    raw: LLVMBuilderRef,
    pub module: &'m Module,
}

impl Drop for Builder<'_> {
    fn drop(&mut self) {
        ffi!(LLVMDisposeBuilder(self.raw));
    }
}

macro_rules! binary {
    ($($name:ident $opcode:ident),*) => {$(
        pub fn $name(&self, left: Value, right: Value) -> Value {
            self.binary(Opcode::$opcode, left, right)
        }
    )*};
}

macro_rules! comparison {
    ($($name:ident $predicate:ident),*) => {$(
        pub fn $name(&self, left: Value, right: Value) -> Value {
            self.compare(IntPredicate::$predicate, left, right)
        }
    )*};
}

impl<'m> Builder<'m> {
    fn new(module: &'m Module) -> Self {
        Self { raw: ffi!(LLVMCreateBuilderInContext(context())), module }
    }
    pub fn at_end(module: &'m Module, block: Block) -> Self {
        let builder = Self::new(module);
        builder.go_to(block);
        builder
    }
    /// New instructions get the line of `place`.
    pub fn before(module: &'m Module, place: Value) -> Self {
        let builder = Self::new(module);
        ffi!(LLVMPositionBuilderBefore(builder.raw, place.0));
        builder
    }
    pub fn after(module: &'m Module, place: Value) -> Self {
        Self::before(module, place.next().expect("only a terminator ends a block"))
    }
    pub fn go_to(&self, block: Block) {
        ffi!(LLVMPositionBuilderAtEnd(self.raw, block.0));
    }
    pub fn block(&self) -> Block {
        Block(ffi!(LLVMGetInsertBlock(self.raw)))
    }
    pub fn function(&self) -> Function {
        self.block().function()
    }
    pub fn new_block(&self, name: &str) -> Block {
        self.function().append_block(name)
    }
    /// A copy of an instruction, with the same operands.
    pub fn copy(&self, instruction: Value) -> Value {
        let copy = Value(ffi!(LLVMInstructionClone(instruction.0)));
        ffi!(LLVMInsertIntoBuilder(self.raw, copy.0));
        copy.take_place_of(instruction);
        copy
    }

    pub fn binary(&self, opcode: Opcode, left: Value, right: Value) -> Value {
        Value(ffi!(LLVMBuildBinOp(self.raw, opcode, left.0, right.0, UNNAMED)))
    }
    binary!(add LLVMAdd, sub LLVMSub, mul LLVMMul, udiv LLVMUDiv, urem LLVMURem, and LLVMAnd,
        or LLVMOr, xor LLVMXor, shl LLVMShl, lshr LLVMLShr);
    /// An addition that never overflows as signed numbers.
    pub fn add_signed(&self, left: Value, right: Value) -> Value {
        Value(ffi!(LLVMBuildNSWAdd(self.raw, left.0, right.0, UNNAMED)))
    }
    /// As [`Self::add_signed`].
    pub fn sub_signed(&self, left: Value, right: Value) -> Value {
        Value(ffi!(LLVMBuildNSWSub(self.raw, left.0, right.0, UNNAMED)))
    }
    pub fn not(&self, value: Value) -> Value {
        Value(ffi!(LLVMBuildNot(self.raw, value.0, UNNAMED)))
    }
    pub fn compare(&self, predicate: IntPredicate, left: Value, right: Value) -> Value {
        Value(ffi!(LLVMBuildICmp(self.raw, predicate, left.0, right.0, UNNAMED)))
    }
    comparison!(equal LLVMIntEQ, unequal LLVMIntNE, below LLVMIntULT, less LLVMIntSLT,
        at_most LLVMIntSLE);
    pub fn compare_reals(&self, predicate: RealPredicate, left: Value, right: Value) -> Value {
        Value(ffi!(LLVMBuildFCmp(self.raw, predicate, left.0, right.0, UNNAMED)))
    }
    pub fn is_nonzero(&self, value: Value) -> Value {
        if value.ty().is_float() {
            return self.compare_reals(RealPredicate::LLVMRealUNE, value, value.ty().zero());
        }
        self.unequal(value, value.ty().zero())
    }
    pub fn select(&self, condition: Value, yes: Value, no: Value) -> Value {
        Value(ffi!(LLVMBuildSelect(self.raw, condition.0, yes.0, no.0, UNNAMED)))
    }
    /// Of signed integers.
    pub fn min(&self, left: Value, right: Value) -> Value {
        self.select(self.less(left, right), left, right)
    }
    /// Of signed integers.
    pub fn max(&self, left: Value, right: Value) -> Value {
        self.select(self.less(left, right), right, left)
    }
    pub fn freeze(&self, value: Value) -> Value {
        Value(ffi!(LLVMBuildFreeze(self.raw, value.0, UNNAMED)))
    }
    pub fn extract(&self, aggregate: Value, index: u32) -> Value {
        Value(ffi!(LLVMBuildExtractValue(self.raw, aggregate.0, index, UNNAMED)))
    }
    pub fn insert(&self, aggregate: Value, index: u32, value: Value) -> Value {
        Value(ffi!(LLVMBuildInsertValue(self.raw, aggregate.0, value.0, index, UNNAMED)))
    }

    pub fn cast(&self, opcode: Opcode, value: Value, ty: Type) -> Value {
        Value(ffi!(LLVMBuildCast(self.raw, opcode, value.0, ty.0, UNNAMED)))
    }
    /// An integer or a pointer as an integer of another width.
    pub fn resize(&self, value: Value, ty: Type, signed: bool) -> Value {
        if value.ty().is_pointer() {
            return self.cast(Opcode::LLVMPtrToInt, value, ty);
        }
        Value(ffi!(LLVMBuildIntCast2(self.raw, value.0, ty.0, signed.into(), UNNAMED)))
    }
    /// The bits of a value of at most 8 bytes, as an `i64`.
    pub fn to_word(&self, value: Value) -> Value {
        let ty = value.ty();
        let bits = if ty.is_pointer() {
            value
        } else {
            self.cast(Opcode::LLVMBitCast, value, Type::int(ty.bits()))
        };
        self.resize(bits, Type::i64(), false)
    }
    /// Undoes [`Self::to_word`].
    pub fn word_as(&self, word: Value, ty: Type) -> Value {
        if ty.is_pointer() {
            return self.cast(Opcode::LLVMIntToPtr, word, ty);
        }
        self.cast(Opcode::LLVMBitCast, self.resize(word, Type::int(ty.bits()), false), ty)
    }

    /// Stack memory in the function's entry block.
    pub fn local(&self, ty: Type) -> Value {
        let entry = self.function().entry();
        let builder = Self::at_end(self.module, entry);
        if let Some(first) = entry.first() {
            ffi!(LLVMPositionBuilderBefore(builder.raw, first.0));
        }
        Value(ffi!(LLVMBuildAlloca(builder.raw, ty.0, UNNAMED)))
    }
    /// Stack memory that is allocated here.
    pub fn dynamic_local(&self, bytes: Value) -> Value {
        Value(ffi!(LLVMBuildArrayAlloca(self.raw, Type::int(8).0, bytes.0, UNNAMED))).aligned(16)
    }
    /// `pointer` plus a number of bytes.
    pub fn offset(&self, pointer: Value, bytes: Value) -> Value {
        self.element(Type::int(8), pointer, bytes)
    }
    pub fn field(&self, pointer: Value, offset: usize) -> Value {
        self.offset(pointer, Value::i64(offset as i64))
    }
    pub fn element(&self, ty: Type, pointer: Value, mut index: Value) -> Value {
        Value(ffi!(LLVMBuildGEP2(self.raw, ty.0, pointer.0, &mut index.0, 1, UNNAMED)))
    }
    pub fn load(&self, ty: Type, pointer: Value) -> Value {
        Value(ffi!(LLVMBuildLoad2(self.raw, ty.0, pointer.0, UNNAMED)))
    }
    pub fn store(&self, value: Value, pointer: Value) -> Value {
        Value(ffi!(LLVMBuildStore(self.raw, value.0, pointer.0)))
    }
    pub fn copy_bytes(&self, to: Value, from: Value, bytes: Value, alignment: u32) -> Value {
        Value(ffi!(LLVMBuildMemCpy(self.raw, to.0, alignment, from.0, alignment, bytes.0)))
    }
    pub fn zero_bytes(&self, to: Value, bytes: Value) -> Value {
        Value(ffi!(LLVMBuildMemSet(self.raw, to.0, Type::int(8).zero().0, bytes.0, 1)))
    }
    /// Orders nothing else.
    pub fn atomic(&self, operation: AtomicOp, pointer: Value, value: Value) -> Value {
        let order = Ordering::LLVMAtomicOrderingMonotonic;
        Value(ffi!(LLVMBuildAtomicRMW(self.raw, operation, pointer.0, value.0, order, 0)))
    }
    /// The old value, and whether it was `expected`. Orders nothing else.
    pub fn compare_exchange(&self, pointer: Value, expected: Value, new: Value) -> (Value, Value) {
        let order = Ordering::LLVMAtomicOrderingMonotonic;
        let pair =
            ffi!(LLVMBuildAtomicCmpXchg(self.raw, pointer.0, expected.0, new.0, order, order, 0));
        (self.extract(Value(pair), 0), self.extract(Value(pair), 1))
    }
    /// Acquires and releases.
    pub fn fence(&self) -> Value {
        Value(ffi!(LLVMBuildFence(
            self.raw,
            Ordering::LLVMAtomicOrderingAcquireRelease,
            0,
            UNNAMED
        )))
    }

    pub fn call(&self, function: Function, arguments: &[Value]) -> Value {
        let (list, count) = (arguments.as_ptr().cast_mut().cast(), arguments.len() as u32);
        let ty = function.value_type().0;
        Value(ffi!(LLVMBuildCall2(self.raw, ty, function.0.0, list, count, UNNAMED)))
    }
    /// Calls a function by name, declaring it with the arguments' types if need be.
    pub fn call_named(&self, name: &str, result: Type, arguments: &[Value]) -> Value {
        let types: Vec<_> = arguments.iter().map(|argument| argument.ty()).collect();
        let ty = Type::function(result, &types);
        let function = self.module.declare(name, ty);
        let (list, count) = (arguments.as_ptr().cast_mut().cast(), arguments.len() as u32);
        Value(ffi!(LLVMBuildCall2(self.raw, ty.0, function.0.0, list, count, UNNAMED)))
    }
    /// Inline assembly that has effects and no result.
    pub fn assembly(&self, text: &str, constraints: &str, arguments: &[Value]) -> Value {
        let types: Vec<_> = arguments.iter().map(|argument| argument.ty()).collect();
        let (ty, dialect) = (
            Type::function(Type::void(), &types).0,
            llvm_sys::LLVMInlineAsmDialect::LLVMInlineAsmDialectATT,
        );
        let [text, rules] = [text, constraints].map(|it| (it.as_ptr().cast(), it.len()));
        let code = ffi!(LLVMGetInlineAsm(ty, text.0, text.1, rules.0, rules.1, 1, 0, dialect, 0));
        let (list, count) = (arguments.as_ptr().cast_mut().cast(), arguments.len() as u32);
        Value(ffi!(LLVMBuildCall2(self.raw, ty, code, list, count, UNNAMED)))
    }
    /// Calls an intrinsic, such as `llvm.sqrt`, in its form for `overloads`.
    pub fn intrinsic(&self, name: &str, overloads: &[Type], arguments: &[Value]) -> Value {
        let id = ffi!(LLVMLookupIntrinsicID(name.as_ptr().cast(), name.len()));
        assert!(id != 0, "LLVM has no intrinsic {name}");
        let list = overloads.as_ptr().cast_mut().cast();
        let function = ffi!(LLVMGetIntrinsicDeclaration(self.module.0, id, list, overloads.len()));
        self.call(Function(Value(function)), arguments)
    }

    pub fn phi(&self, ty: Type) -> Value {
        Value(ffi!(LLVMBuildPhi(self.raw, ty.0, UNNAMED)))
    }
    pub fn jump(&self, target: Block) -> Value {
        Value(ffi!(LLVMBuildBr(self.raw, target.0)))
    }
    pub fn branch(&self, condition: Value, yes: Block, no: Block) -> Value {
        Value(ffi!(LLVMBuildCondBr(self.raw, condition.0, yes.0, no.0)))
    }
    pub fn finish_with(&self, result: Value) -> Value {
        Value(ffi!(LLVMBuildRet(self.raw, result.0)))
    }
    pub fn finish(&self) -> Value {
        Value(ffi!(LLVMBuildRetVoid(self.raw)))
    }
    pub fn unreachable(&self) -> Value {
        Value(ffi!(LLVMBuildUnreachable(self.raw)))
    }

    /// `if (condition) then()`.
    pub fn when(&self, condition: Value, then: impl FnOnce()) {
        self.either(condition, then, || ());
    }
    /// `if (condition) yes() else no()`.
    pub fn either(&self, condition: Value, yes: impl FnOnce(), no: impl FnOnce()) {
        self.choose(condition, || (yes(), Vec::new()).1, || (no(), Vec::new()).1);
    }
    /// `condition ? yes() : no()`, for any number of values.
    pub fn choose(
        &self,
        condition: Value,
        yes: impl FnOnce() -> Vec<Value>,
        no: impl FnOnce() -> Vec<Value>,
    ) -> Vec<Value> {
        let [then, otherwise, join] = ["then", "else", "join"].map(|name| self.new_block(name));
        self.branch(condition, then, otherwise);
        self.go_to(then);
        let (first, first_end) = (yes(), self.block());
        self.jump(join);
        self.go_to(otherwise);
        let (second, second_end) = (no(), self.block());
        self.jump(join);
        self.go_to(join);
        let merge = |(first, second): (Value, Value)| {
            let phi = self.phi(first.ty());
            phi.add_incoming(first, first_end);
            phi.add_incoming(second, second_end);
            phi
        };
        first.into_iter().zip(second).map(merge).collect()
    }
    /// `for (i = start; i < end; i += step) state = body(i, state)`, on signed integers that do not
    /// overflow. Returns the last state.
    pub fn count(
        &self,
        [start, end, step]: [Value; 3],
        state: &[Value],
        body: impl FnOnce(Value, Vec<Value>) -> Vec<Value>,
    ) -> Vec<Value> {
        self.count_with(None, [start, end, step], state, body)
    }
    /// As [`Self::count`], with a property for [`Value::set_loop_property`].
    pub fn count_with(
        &self,
        property: Option<&str>,
        [start, end, step]: [Value; 3],
        state: &[Value],
        body: impl FnOnce(Value, Vec<Value>) -> Vec<Value>,
    ) -> Vec<Value> {
        let before = self.block();
        let [header, inside, after] = ["loop", "body", "done"].map(|name| self.new_block(name));
        self.jump(header);
        self.go_to(header);
        let enter = |value: &Value| {
            let phi = self.phi(value.ty());
            phi.add_incoming(*value, before);
            phi
        };
        let (index, phis) = (enter(&start), state.iter().map(enter).collect::<Vec<_>>());
        self.branch(self.less(index, end), inside, after);
        self.go_to(inside);
        let next = body(index, phis.clone());
        index.add_incoming(self.add_signed(index, step), self.block());
        for (phi, value) in phis.iter().zip(next) {
            phi.add_incoming(value, self.block());
        }
        let back = self.jump(header);
        if let Some(property) = property {
            back.set_loop_property(property);
        }
        self.go_to(after);
        phis
    }
}

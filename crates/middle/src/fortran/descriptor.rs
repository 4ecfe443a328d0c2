//! Flang's array descriptors: an address, an element's size, a word of type and rank, and for each
//! dimension its lower bound, extent and stride in bytes.

use super::trace;
use super::versions::usually;
use gangway_directives::marker::TypeCode;
use gangway_llvm::{Builder, Function, Module, Opcode, Type, Value};

/// Members of the struct.
pub const BASE_MEMBER: u32 = 0;
pub const ELEMENT_BYTES_MEMBER: u32 = 1;
pub const TYPE_MEMBER: u32 = 4;
pub const ATTRIBUTE_MEMBER: u32 = 5;
pub const DIMENSIONS_MEMBER: u32 = 7;

const HEADER_WORDS: usize = 3;

pub fn is_descriptor(ty: Type) -> bool {
    let byte = Type::int(8);
    ty.is_struct()
        && ty.parts().starts_with(&[
            Type::pointer(),
            Type::i64(),
            Type::i32(),
            byte,
            byte,
            byte,
            byte,
        ])
}

pub fn rank(ty: Type) -> usize {
    ty.parts()
        .get(DIMENSIONS_MEMBER as usize)
        .filter(|it| it.is_array())
        .map_or(0, |dimensions| dimensions.size() as usize / 24)
}

/// A `CFI_type_` code as a marker's, and the type of each number in an element.
pub fn element(code: i64) -> Option<(TypeCode, Type)> {
    Some(match code {
        7 => (TypeCode::I8, Type::int(8)),
        39 => (TypeCode::Bool, Type::int(8)),
        // Wider logicals are the `int_least` types.
        8 | 13 => (TypeCode::I16, Type::int(16)),
        9 | 14 => (TypeCode::I32, Type::i32()),
        10 | 15 => (TypeCode::I64, Type::i64()),
        27 => (TypeCode::F32, Type::f32()),
        28 => (TypeCode::F64, Type::f64()),
        29 => (TypeCode::LongDouble, Type::long_double()),
        34 => (TypeCode::ComplexF32, Type::f32()),
        35 => (TypeCode::ComplexF64, Type::f64()),
        _ => return None,
    })
}

/// A descriptor's contents as values.
#[derive(Clone)]
pub struct Descriptor {
    pub ty: Type,
    /// The address, then integers.
    pub words: Vec<Value>,
}

impl Descriptor {
    pub fn load(b: &Builder, address: Value, ty: Type) -> Self {
        let word = |index| {
            b.load(
                if index == 0 { Type::pointer() } else { Type::i64() },
                b.field(address, 8 * index),
            )
        };
        Self { ty, words: (0..ty.size() as usize / 8).map(word).collect() }
    }

    /// Returns the address of a new copy.
    pub fn store(&self, b: &Builder) -> Value {
        let copy = b.local(self.ty);
        for (index, word) in self.words.iter().enumerate() {
            b.store(*word, b.field(copy, 8 * index));
        }
        copy
    }

    pub fn base(&self) -> Value {
        self.words[0]
    }

    pub fn element_bytes(&self) -> Value {
        self.words[1]
    }

    /// Each dimension's extent and stride, the first dimension first.
    pub fn dimensions(&self) -> Vec<[Value; 2]> {
        let all = self.words[HEADER_WORDS..].chunks_exact(3).take(rank(self.ty));
        all.map(|words| [words[1], words[2]]).collect()
    }

    pub fn lower_bounds(&self) -> Vec<Value> {
        self.words[HEADER_WORDS..].iter().step_by(3).take(rank(self.ty)).copied().collect()
    }

    /// Spells each stride as a number of elements, of which the first is one. That is sure unless it
    /// `may_have_gaps`, and then it is only usual. The builders are before and inside the region.
    pub fn expect_contiguous(
        &mut self,
        [b, inside]: [&Builder; 2],
        element_bytes: i64,
        may_have_gaps: bool,
    ) {
        let bytes = Value::i64(element_bytes);
        let expect =
            |value, usual| if may_have_gaps { usually(b, value, usual) } else { Value::i64(usual) };
        let strides = self.words[HEADER_WORDS..].iter_mut().skip(2).step_by(3).take(rank(self.ty));
        for (dimension, stride) in strides.enumerate().filter(|_| element_bytes > 0) {
            *stride = if dimension == 0 {
                expect(*stride, element_bytes)
            } else {
                let [elements, rest] =
                    [Opcode::LLVMSDiv, Opcode::LLVMSRem].map(|it| b.binary(it, *stride, bytes));
                inside.add(inside.mul(elements, bytes), expect(rest, 0))
            };
        }
    }

    /// How many bytes of its elements lie below its address, and how many lie from the lowest to the
    /// highest. Of an assumed size, one index counts.
    pub fn span(&self, b: &Builder) -> [Value; 2] {
        let zero = Value::i64(0);
        let (mut below, mut above, mut is_empty) = (zero, self.element_bytes(), Value::bool(false));
        for [extent, stride] in self.dimensions() {
            let reach = b.mul(b.max(b.sub(extent, Value::i64(1)), zero), stride);
            below = b.sub(below, b.min(reach, zero));
            above = b.add(above, b.max(reach, zero));
            is_empty = b.or(is_empty, b.equal(extent, zero));
        }
        [below, b.select(is_empty, zero, b.add(below, above))]
    }
}

/// Stores one dimension's lower bound, extent and stride.
pub fn set_dimension(b: &Builder, descriptor: Value, dimension: usize, words: [Value; 3]) {
    for (index, word) in words.into_iter().enumerate() {
        b.store(word, b.field(descriptor, 8 * (HEADER_WORDS + 3 * dimension + index)));
    }
}

/// Each number of a descriptor: its indices in the struct, and its offset.
pub fn leaves(ty: Type) -> Vec<(Vec<u32>, usize)> {
    let header =
        (0..).zip([0, 8, 16, 20, 21, 22, 23]).map(|(member, offset)| (vec![member], offset));
    let dimensions =
        (0..3 * rank(ty) as u32).map(|word| vec![DIMENSIONS_MEMBER, word / 3, word % 3]);
    // A derived type's description follows, and its first length parameter.
    let next = DIMENSIONS_MEMBER + u32::from(rank(ty) > 0);
    let words = dimensions
        .chain([vec![next], vec![next + 1, 0]])
        .zip((8 * HEADER_WORDS..ty.size() as usize).step_by(8));
    header.chain(words).collect()
}

/// Fills descriptors one number at a time. LLVM would keep parts of a whole one in memory, and lose
/// sight of its constants.
pub fn split_accesses(module: &Module, function: Function) {
    for whole in
        function.instructions().into_iter().filter(|at| at.is_store() || trace::is_copy(*at))
    {
        let b = Builder::before(module, whole);
        let (first, second) = (whole.operand(0), whole.operand(1));
        if whole.is_store() {
            let ty = first.ty();
            let member = |(path, offset): (Vec<u32>, usize)| Some((first.member(&path)?, offset));
            let numbers = is_descriptor(ty)
                .then(|| leaves(ty).into_iter().map(member).collect::<Option<Vec<_>>>());
            let Some(numbers) = numbers.flatten() else { continue };
            for (number, offset) in numbers {
                b.store(number, b.field(second, offset)).take_alias_type_of(whole);
            }
        } else {
            let is_whole = |ty: &Type| {
                is_descriptor(*ty) && whole.operand(2).as_int() == Some(ty.size() as i64)
            };
            let Some(ty) = [first, second]
                .into_iter()
                .filter(|it| it.is_alloca())
                .map(Value::allocated_type)
                .find(is_whole)
            else {
                continue;
            };
            for (index, word) in Descriptor::load(&b, second, ty).words.into_iter().enumerate() {
                word.take_alias_type_of(whole);
                b.store(word, b.field(first, 8 * index)).take_alias_type_of(whole);
            }
        }
        whole.erase();
    }
}

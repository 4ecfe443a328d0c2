//! Loops over the elements of arrays that descriptors give.

use super::descriptor::{self, DIMENSIONS_MEMBER, Descriptor, ELEMENT_BYTES_MEMBER, TYPE_MEMBER};
use super::trace;
use gangway_llvm::{Builder, Type, Value};

/// `CFI_type_` codes.
const CHARACTER: i64 = 40;
const DERIVED: i64 = 42;
/// The members of Flang's description of a type that say: it has nothing to deallocate, nothing to
/// finalise, and no assignment of its own.
const PLAIN_FLAGS: [u32; 3] = [12, 13, 14];

/// Its member that is a descriptor of the components, and of each of those, the members that give
/// its offset, its own type and the address of its first value.
const COMPONENTS: u32 = 6;
const COMPONENT_MEMBERS: [&[u32]; 3] = [&[6], &[8, 0], &[11, 0]];

/// The global that describes the derived type of a descriptor's elements.
fn description(pointer: Value) -> Option<Value> {
    let has_dimensions = descriptor::rank(trace::descriptor_type(pointer)?) > 0;
    let found = trace::member(pointer, DIMENSIONS_MEMBER + u32::from(has_dimensions));
    found.filter(|it| it.is_global_variable())
}

/// The constants that a new element's components start as, each with its offset.
pub fn first_values(pointer: Value) -> Option<Vec<(usize, Value)>> {
    let components = description(pointer)?.initializer()?.member(&[COMPONENTS, 0])?;
    let mut values = Vec::new();
    for component in
        Some(components).filter(|it| it.is_global_variable())?.initializer()?.operands()
    {
        let [offset, own_type, first] = COMPONENT_MEMBERS.map(|path| component.member(path));
        match first?.operands().first() {
            Some(global) => values.push((offset?.as_int()? as usize, *global)),
            None if own_type?.is_zero() => {}
            None => return None,
        }
    }
    Some(values)
}

/// The widest integer that a derived type's alignment allows, if it has all the plain flags.
fn plain_record_part(pointer: Value) -> Option<Type> {
    let description = description(pointer)?;
    let flags = description.initializer()?;
    let holds = |flag: &u32| flags.member(&[*flag]).and_then(Value::as_int) == Some(1);
    let record = Type::named_struct(&description.name().replace("EXdtX", "T"));
    PLAIN_FLAGS.iter().all(holds).then(|| Type::int(8 * record.map_or(1, Type::alignment).min(8)))
}

/// An array as its address and its strides.
pub type Layout = (Value, Vec<Value>);

/// An element as a number of parts of one type.
#[derive(Clone, Copy)]
pub struct Element {
    pub part: Type,
    pub bytes: i64,
}

impl Element {
    /// That of a descriptor, if assigning one only copies its bytes.
    pub fn of(pointer: Value) -> Option<Self> {
        let part = match trace::constant_member(pointer, TYPE_MEMBER)? {
            CHARACTER => Type::int(8),
            DERIVED => plain_record_part(pointer)?,
            _ => trace::element_type(pointer)?.1,
        };
        Some(Self { part, bytes: trace::constant_member(pointer, ELEMENT_BYTES_MEMBER)? })
    }

    /// The strides of a contiguous array, and after them its size.
    pub fn strides(self, b: &Builder, extents: &[Value]) -> Vec<Value> {
        let mut strides = vec![Value::i64(self.bytes)];
        extents.iter().for_each(|extent| strides.push(b.mul(strides[strides.len() - 1], *extent)));
        strides
    }

    pub fn copy_all(self, b: &Builder, extents: &[Value], to: &Layout, from: &Layout) {
        fold_elements(b, extents, &[], Vec::new(), &|indices, state| {
            let (to, from) = (address(b, to, indices), address(b, from, indices));
            if self.bytes > 2 * self.part.size() as i64 {
                b.copy_bytes(to, from, Value::i64(self.bytes), self.part.alignment());
                return state;
            }
            for offset in (0..self.bytes as usize).step_by(self.part.size() as usize) {
                b.store(b.load(self.part, b.field(from, offset)), b.field(to, offset));
            }
            state
        });
    }
}

type Step<'a> = &'a dyn Fn(&[Value], Vec<Value>) -> Vec<Value>;

/// Passes `state` through `step` for each element's indices, the first dimension's changing fastest.
pub fn fold_elements(
    b: &Builder,
    extents: &[Value],
    indices: &[Value],
    state: Vec<Value>,
    step: Step,
) -> Vec<Value> {
    let Some((extent, inner)) = extents.split_last() else { return step(indices, state) };
    b.count([Value::i64(0), *extent, Value::i64(1)], &state, |index, state| {
        fold_elements(b, inner, &[&[index], indices].concat(), state, step)
    })
}

pub fn address(b: &Builder, (base, strides): &Layout, indices: &[Value]) -> Value {
    let offsets = indices.iter().zip(strides).map(|(index, stride)| b.mul(*index, *stride));
    b.offset(*base, offsets.fold(Value::i64(0), |sum, offset| b.add(sum, offset)))
}

pub fn extents(array: &Descriptor) -> Vec<Value> {
    array.dimensions().into_iter().map(|[extent, _]| extent).collect()
}

pub fn layout(array: &Descriptor) -> Layout {
    (array.base(), array.dimensions().into_iter().map(|[_, stride]| stride).collect())
}

/// Gives the descriptor at `pointer` new memory, with these lower bounds and extents.
pub fn allocate(
    b: &Builder,
    pointer: Value,
    element: Element,
    lower: &[Value],
    extents: &[Value],
) -> Layout {
    let strides = element.strides(b, extents);
    let base = b.call_named("malloc", Type::pointer(), &[strides[extents.len()]]);
    b.store(base, pointer);
    for (dimension, extent) in extents.iter().enumerate() {
        descriptor::set_dimension(
            b,
            pointer,
            dimension,
            [lower[dimension], *extent, strides[dimension]],
        );
    }
    (base, strides)
}

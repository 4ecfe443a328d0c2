//! Spells out array operations that Flang leaves to its library, which no GPU has. Each becomes
//! loops that the analyses can read. A call that fits none of these forms stays, and is reported.

use super::descriptor::{self, Descriptor, ELEMENT_BYTES_MEMBER};
use super::trace::{self, Contents, Traced};
use crate::records::insert_before;
use gangway_llvm::{Builder, Module, Opcode, Type, Value};

/// An array as its address and its strides.
type Layout = (Value, Vec<Value>);

/// An element as a number of parts of one type.
#[derive(Clone, Copy)]
struct Element {
    part: Type,
    bytes: i64,
}

impl Element {
    /// That of a descriptor of numbers.
    fn of(pointer: Value) -> Option<Self> {
        let (_, part) = trace::element_type(pointer)?;
        Some(Self { part, bytes: trace::constant_member(pointer, ELEMENT_BYTES_MEMBER)? })
    }

    /// The strides of a contiguous array, and after them its size.
    fn strides(self, b: &Builder, extents: &[Value]) -> Vec<Value> {
        let mut strides = vec![Value::i64(self.bytes)];
        extents.iter().for_each(|extent| strides.push(b.mul(strides[strides.len() - 1], *extent)));
        strides
    }

    fn copy_all(self, b: &Builder, extents: &[Value], to: &Layout, from: &Layout) {
        fold_elements(b, extents, &[], Vec::new(), &|indices, state| {
            let (to, from) = (address(b, to, indices), address(b, from, indices));
            for offset in (0..self.bytes as usize).step_by(self.part.size() as usize) {
                b.store(b.load(self.part, b.field(from, offset)), b.field(to, offset));
            }
            state
        });
    }
}

type Step<'a> = &'a dyn Fn(&[Value], Vec<Value>) -> Vec<Value>;

/// Passes `state` through `step` for each element's indices, the first dimension's changing fastest.
fn fold_elements(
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

fn address(b: &Builder, (base, strides): &Layout, indices: &[Value]) -> Value {
    let offsets = indices.iter().zip(strides).map(|(index, stride)| b.mul(*index, *stride));
    b.offset(*base, offsets.fold(Value::i64(0), |sum, offset| b.add(sum, offset)))
}

fn extents(array: &Descriptor) -> Vec<Value> {
    array.dimensions().into_iter().map(|[extent, _]| extent).collect()
}

fn layout(array: &Descriptor) -> Layout {
    (array.base(), array.dimensions().into_iter().map(|[_, stride]| stride).collect())
}

/// Gives the descriptor at `pointer` new memory, with these lower bounds and extents.
fn allocate(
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

/// An assignment of numbers whose two sides may overlap, or whose left side may need memory.
fn assign(module: &Module, call: Value) -> Option<()> {
    let (target, source) = (call.operand(0), call.operand(1));
    let (source_type, element) = (trace::descriptor_type(source)?, Element::of(source)?);
    let keeps_shape = trace::is_fixed(target);
    let is_own = target.is_alloca()
        && trace::contents(target)
            .is_none_or(|it| matches!(it, Contents::CopyOf(_)) || target.variable().is_some());
    (trace::descriptor_type(target)? == source_type && (keeps_shape || is_own)).then_some(())?;
    let is_fresh =
        Traced::base_of(module, source, source_type)?.path.root.callee_name() == "malloc";
    insert_before(module, call, |b| {
        let [to, from] = [target, source].map(|pointer| Descriptor::load(b, pointer, source_type));
        let shape = extents(if keeps_shape { &to } else { &from });
        let mut values = layout(&from);
        if !is_fresh {
            let strides = element.strides(b, &shape);
            let between =
                (b.call_named("malloc", Type::pointer(), &[strides[shape.len()]]), strides);
            element.copy_all(b, &shape, &between, &values);
            values = between;
        }
        if !keeps_shape {
            let same = extents(&to).into_iter().zip(&shape).map(|(old, new)| b.equal(old, *new));
            b.when(b.not(same.fold(b.is_nonzero(to.base()), |all, one| b.and(all, one))), || {
                b.call_named("free", Type::void(), &[to.base()]);
                allocate(b, target, element, &from.lower_bounds(), &shape);
            });
        }
        let to = if keeps_shape { to } else { Descriptor::load(b, target, source_type) };
        element.copy_all(b, &shape, &layout(&to), &values);
        if !is_fresh {
            b.call_named("free", Type::void(), &[values.0]);
        }
    });
    Some(())
}

fn spread(module: &Module, call: Value) -> Option<()> {
    let (result, source) = (call.operand(0), call.operand(1));
    let (ty, element) = (trace::descriptor_type(source)?, Element::of(source)?);
    let new = usize::try_from(call.operand(2).as_int()? - 1)
        .ok()
        .filter(|it| *it <= descriptor::rank(ty))?;
    insert_before(module, call, |b| {
        let from = Descriptor::load(b, source, ty);
        let (mut shape, mut values) = (extents(&from), layout(&from));
        shape.insert(new, b.max(call.operand(3), Value::i64(0)));
        values.1.insert(new, Value::i64(0));
        let to = allocate(b, result, element, &vec![Value::i64(1); shape.len()], &shape);
        element.copy_all(b, &shape, &to, &values);
    });
    Some(())
}

/// The sum is of doubles, and is not scaled.
fn norm(module: &Module, call: Value) -> Option<()> {
    let ty = trace::descriptor_type(call.operand(0))?;
    let result = insert_before(module, call, |b| {
        let array = Descriptor::load(b, call.operand(0), ty);
        let sum =
            fold_elements(b, &extents(&array), &[], vec![Type::f64().zero()], &|indices, sum| {
                let own = b.load(call.ty(), address(b, &layout(&array), indices));
                let wide = b.cast(Opcode::LLVMFPExt, own, Type::f64());
                vec![b.binary(Opcode::LLVMFAdd, sum[0], b.binary(Opcode::LLVMFMul, wide, wide))]
            });
        b.cast(Opcode::LLVMFPTrunc, b.intrinsic("llvm.sqrt", &[Type::f64()], &sum), call.ty())
    });
    call.replace_uses_with(result);
    Some(())
}

fn is_associated_with(module: &Module, call: Value) -> Option<()> {
    let (pointer, target) = (call.operand(0), call.operand(1));
    let ty = trace::descriptor_type(pointer).filter(|_| trace::if_present(target) == target)?;
    let b = Builder::before(module, call);
    let [own, other] = [pointer, target].map(|it| Descriptor::load(&b, it, ty));
    let mut all = b.and(b.is_nonzero(own.base()), b.equal(own.base(), other.base()));
    for ([extent, stride], [other_extent, other_stride]) in
        own.dimensions().into_iter().zip(other.dimensions())
    {
        let same_steps = b.or(b.equal(stride, other_stride), b.equal(extent, Value::i64(1)));
        all = b.and(
            b.and(all, same_steps),
            b.and(b.equal(extent, other_extent), b.is_nonzero(extent)),
        );
    }
    call.replace_uses_with(all);
    Some(())
}

/// A structure constructor sets every component of its temporary, so only descriptors need a start.
fn initialise(module: &Module, call: Value) -> Option<()> {
    fn holds_descriptor(ty: Type) -> bool {
        descriptor::is_descriptor(ty)
            || ((ty.is_struct() || ty.is_array()) && ty.parts().into_iter().any(holds_descriptor))
    }
    let ty = trace::descriptor_type(call.operand(0)).filter(|ty| descriptor::rank(*ty) == 0)?;
    let record = Traced::base_of(module, call.operand(0), ty)?.path.root;
    (record.is_alloca()
        && record.variable().is_none()
        && record.name().is_empty()
        && !holds_descriptor(record.allocated_type()))
    .then_some(())
}

fn expansion(instruction: Value) -> Option<fn(&Module, Value) -> Option<()>> {
    Some(match instruction.callee_name().strip_prefix("_FortranA")? {
        "Assign" | "AssignTemporary" => assign,
        "Spread" => spread,
        "Norm2_4" | "Norm2_8" => norm,
        "PointerIsAssociatedWith" => is_associated_with,
        "Initialize" => initialise,
        _ => return None,
    })
}

pub fn is_expanded(instruction: Value) -> bool {
    expansion(instruction).is_some()
}

pub fn expand(module: &Module, instructions: &[Value]) {
    for call in instructions {
        if expansion(*call).and_then(|expand| expand(module, *call)).is_some() {
            call.erase();
        }
    }
}

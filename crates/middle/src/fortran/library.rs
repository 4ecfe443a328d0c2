//! Spells out array operations that Flang leaves to its library, which no GPU has. Each becomes
//! loops that the analyses can read. A call that fits none of these forms stays, and is reported.

use super::descriptor::{self, BASE_MEMBER, Descriptor, ELEMENT_BYTES_MEMBER, TYPE_MEMBER};
use super::elements::{self, Element, address, allocate, extents, fold_elements, layout};
use super::trace::{self, Contents, Traced};
use crate::records::insert_before;
use gangway_llvm::{Builder, Module, Opcode, RealPredicate, Type, Value};

/// An assignment whose two sides may overlap, or whose left side may need memory.
fn assign(module: &Module, call: Value) -> Option<()> {
    let (target, source) = (call.operand(0), call.operand(1));
    let (source_type, element) = (trace::descriptor_type(source)?, Element::of(source)?);
    let keeps_shape = trace::is_fixed(target);
    // A string may need padding, and a polymorphic object another type.
    let has_same_size = trace::constant_member(target, ELEMENT_BYTES_MEMBER) == Some(element.bytes);
    (has_same_size || trace::element_type(source).is_some()).then_some(())?;
    if keeps_shape && descriptor::rank(source_type) == 0 {
        let target_type = trace::descriptor_type(target)?;
        insert_before(module, call, |b| {
            let to = Descriptor::load(b, target, target_type);
            let from = (b.load(Type::pointer(), source), Vec::new());
            element.copy_all(b, &extents(&to), &layout(&to), &from);
        });
        return Some(());
    }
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

/// `transfer`, whose result is a scalar, or has the size that is given or that the source needs.
fn transfer(module: &Module, call: Value) -> Option<()> {
    let [result, source, mold] = [0, 1, 2].map(|at| call.operand(at));
    let (ty, from, to) =
        (trace::descriptor_type(source)?, Element::of(source)?, Element::of(mold)?);
    let is_array = descriptor::rank(trace::descriptor_type(result)?) > 0;
    let given = (call.callee_name() == "_FortranATransferSize").then(|| call.operand(5));
    insert_before(module, call, |b| {
        let array = Descriptor::load(b, source, ty);
        let (shape, each) = (extents(&array), Value::i64(to.bytes.max(1)));
        let strides = from.strides(b, &shape);
        let bytes = strides[shape.len()];
        let needed = || b.udiv(b.add(bytes, b.sub(each, Value::i64(1))), each);
        let count = if is_array { given.unwrap_or_else(needed) } else { Value::i64(1) };
        let base = b.call_named("malloc", Type::pointer(), &[b.max(bytes, b.mul(count, each))]);
        b.store(base, result);
        b.store(each, b.field(result, 8));
        if is_array {
            descriptor::set_dimension(b, result, 0, [Value::i64(1), count, each]);
        }
        from.copy_all(b, &shape, &(base, strides), &layout(&array));
    });
    Some(())
}

/// `findloc` of a number in a vector, with no mask.
fn find_location(module: &Module, call: Value) -> Option<()> {
    let arguments = call.arguments();
    let &[result, source, wanted, kind, .., mask, back] = &arguments[..] else { return None };
    let ty = trace::descriptor_type(source).filter(|ty| descriptor::rank(*ty) == 1)?;
    let (part, element) = (trace::element_type(source)?.1, Element::of(source)?);
    let [own, other] = [source, wanted].map(|it| trace::constant_member(it, TYPE_MEMBER));
    (mask.is_zero() && own == other && part.size() as i64 == element.bytes).then_some(())?;
    let index = Element { part: Type::int(8 * kind.as_int()? as u32), bytes: kind.as_int()? };
    let shape = vec![Value::i64(1); descriptor::rank(trace::descriptor_type(result)?)];
    insert_before(module, call, |b| {
        let array = Descriptor::load(b, source, ty);
        let wanted = b.load(part, b.load(Type::pointer(), wanted));
        let found = fold_elements(b, &extents(&array), &[], vec![Value::i64(0)], &|at, found| {
            let value = b.load(part, address(b, &layout(&array), at));
            let is_same = match part.is_float() {
                true => b.compare_reals(RealPredicate::LLVMRealOEQ, value, wanted),
                false => b.equal(value, wanted),
            };
            let counts = b.and(is_same, b.or(back, b.equal(found[0], Value::i64(0))));
            vec![b.select(counts, b.add(at[0], Value::i64(1)), found[0])]
        });
        let (place, _) = allocate(b, result, index, &shape, &shape);
        b.store(b.resize(found[0], index.part, true), place);
    });
    Some(())
}

/// An array constructor that holds arrays, if Flang knew its size and gave it memory.
fn construct_array(module: &Module, call: Value) -> Option<()> {
    let (record, array) = (call.operand(0), call.operand(1));
    let (base, element) = (trace::member(array, BASE_MEMBER)?, Element::of(array)?);
    let is_push = |at: &Value| at.callee_name().starts_with("_FortranAPushArrayConstructor");
    let with_type = |push: Value| match push.callee_name().ends_with("Scalar") {
        true => Some((push, None)),
        false => Some((push, Some(trace::descriptor_type(push.operand(1))?))),
    };
    let pushes = record.users().into_iter().filter(is_push).map(with_type);
    let pushes: Vec<_> = pushes.collect::<Option<_>>().filter(|_| !base.is_zero())?;
    let b = Builder::before(module, call);
    let filled = b.local(Type::i64());
    b.store(Value::i64(0), filled);
    for (push, ty) in pushes {
        insert_before(module, push, |b| {
            let values = ty.map(|ty| Descriptor::load(b, push.operand(1), ty));
            let shape = values.as_ref().map(extents).unwrap_or_default();
            let from = values.as_ref().map_or((push.operand(1), Vec::new()), layout);
            let (start, strides) = (b.load(Type::i64(), filled), element.strides(b, &shape));
            b.store(b.add(start, strides[shape.len()]), filled);
            element.copy_all(b, &shape, &(b.offset(base, start), strides), &from);
        });
        push.erase();
    }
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

fn initialise(module: &Module, call: Value) -> Option<()> {
    if needs_no_start(module, call).is_some() {
        return Some(());
    }
    let records = call.operand(0);
    let (ty, element) = (trace::descriptor_type(records)?, Element::of(records)?);
    let values = elements::first_values(records)?;
    insert_before(module, call, |b| {
        let array = Descriptor::load(b, records, ty);
        fold_elements(b, &extents(&array), &[], Vec::new(), &|indices, state| {
            for (offset, value) in &values {
                let (to, ty) =
                    (b.field(address(b, &layout(&array), indices), *offset), value.value_type());
                let alignment = ty.alignment().min(element.part.alignment());
                b.copy_bytes(to, *value, Value::i64(ty.size() as i64), alignment);
            }
            state
        });
    });
    Some(())
}

/// A structure constructor sets every component of its temporary, so only descriptors need a start.
fn needs_no_start(module: &Module, call: Value) -> Option<()> {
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
        "Transfer" | "TransferSize" => transfer,
        "Findloc" | "FindlocDim" => find_location,
        "InitArrayConstructorVector" => construct_array,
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
    // An expansion may erase other instructions.
    let calls: Vec<_> = instructions.iter().filter_map(|at| Some((*at, expansion(*at)?))).collect();
    for (call, expand) in calls {
        if expand(module, call).is_some() {
            call.erase();
        }
    }
}

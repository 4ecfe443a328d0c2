//! Turns a clause's descriptor into C's operand and section markers.

use super::descriptor::{self, Descriptor};
use super::site::{Site, integer};
use super::trace::{self, Traced};
use super::variables::{Form, Variable, Variables};
use crate::records::insert_before;
use gangway_directives::diagnostic::Diagnostic;
use gangway_directives::fortran_marker::flags::*;
use gangway_directives::marker::{self, TypeCode};
use gangway_directives::unit::{Kind, Role};
use gangway_llvm::{Builder, Module, Type, Value};

const POINTER_TYPE: u32 = TypeCode::Pointer as u32;

struct Operand<'a> {
    b: Builder<'a>,
    site: &'a Site<'a>,
    index: Value,
    flags: u32,
    passed: Descriptor,
    /// The element's [`TypeCode`].
    code: u32,
    traced: Traced,
    /// From the variable's first element to the operand's.
    distance: Value,
    /// The variable's own descriptor, or null.
    holder: Value,
    variable: Option<&'a Variable>,
}

/// Consumes a construct's operand markers.
pub fn convert(
    module: &Module,
    site: &Site,
    all: &[Site],
    variables: &Variables,
) -> Vec<Diagnostic> {
    // A loop outside every region has no stand-ins, nor has a directive without a statement.
    let is_bound = match site.construct.kind {
        Kind::Loop(_) => all
            .iter()
            .any(|outer| outer.is_compute() && outer.blocks().contains(&site.begin.block())),
        _ => matches!(site.construct.kind, Kind::Compute(_) | Kind::Data { .. } | Kind::HostData),
    };
    let mut errors = Vec::new();
    for marker in &site.operands {
        let model = &site.construct.operands[integer(*marker, 1) as usize];
        match Operand::read(module, site, *marker, is_bound.then_some(variables)) {
            Some(operand) if model.role != Role::Attach || operand.traced.holder.is_some() => {
                operand.mark(model.role)
            }
            _ => {
                let message = format!("this clause does not support '{}'", model.text);
                errors.push(
                    Diagnostic::error(&model.location, message)
                        .with_hint("name a variable of known rank, or a section of one"),
                );
            }
        }
        marker.erase();
    }
    errors
}

impl<'a> Operand<'a> {
    fn read(
        module: &'a Module,
        site: &'a Site,
        marker: Value,
        variables: Option<&'a Variables>,
    ) -> Option<Self> {
        let (flags, passed) = (integer(marker, 2), marker.operand(3));
        let ty = trace::descriptor_type(passed)?;
        let traced = Traced::base_of(module, passed, ty)
            .filter(|it| it.path.root.callee_name() != "malloc")?;
        let variable = variables.and_then(|all| Some(&all.all[all.find(&traced.path)?]));
        let there = Builder::before(module, marker);
        let distance = match variable {
            _ if flags & (SUBSCRIPTED | ASSOCIATED) == 0 => Value::i64(0),
            Some(variable) => traced.distance(&there, variable.path.offset),
            None if flags & IN_COMMON != 0 && traced.holder.is_none() => Value::i64(0),
            None => traced.distance(&there, 0),
        };
        let role = site.construct.operands[integer(marker, 1) as usize].role;
        let is_conditional =
            site.construct.condition.is_some() && matches!(role, Role::Data(_) | Role::Attach);
        let holder = traced.holder.map_or(Value::null(), |(address, _)| address);
        let values = [Descriptor::load(&there, passed, ty).words, vec![distance, holder]].concat();
        let mut words =
            site.carry(module, marker, is_conditional || flags & OPTIONAL != 0, &values);
        let (holder, carried) = (words.pop()?, words.pop()?);
        let distance = if distance.is_constant() { distance } else { carried };
        let code = trace::element_type(passed).map_or(TypeCode::Other, |(code, _)| code) as u32;
        let (b, index, passed) = (site.before(module), marker.operand(1), Descriptor { ty, words });
        Some(Self { b, site, index, flags, passed, code, traced, distance, holder, variable })
    }

    fn whole(&self, variable: Value, bytes: Value, code: u32) {
        let arguments = [
            Value::i32(self.site.number as i64),
            self.index,
            variable,
            bytes,
            Value::i32(code.into()),
        ];
        self.b.call_named(marker::OPERAND, Type::void(), &arguments);
    }

    fn section(&self, base: Value, through_pointer: bool, [lower, count, stride]: [Value; 3]) {
        let [site, indirect, code] =
            [self.site.number as i64, through_pointer.into(), self.code.into()].map(Value::i32);
        self.b.call_named(
            marker::SECTION,
            Type::void(),
            &[site, self.index, base, indirect, lower, count, stride, code],
        );
    }

    fn is_array(&self) -> bool {
        descriptor::rank(self.passed.ty) > 0 || self.flags & SUBSCRIPTED != 0
    }

    /// The variable's first element, on the host.
    fn first_element(&self) -> Value {
        match self.distance.as_int() {
            Some(0)
                if self.traced.holder.is_none() && self.flags & (COMPONENT | IN_COMMON) == 0 =>
            {
                self.traced.path.root
            }
            Some(0) => self.passed.base(),
            _ if self.traced.holder.is_none() && self.flags & IN_COMMON == 0 => {
                self.traced.path.root
            }
            _ => self.b.offset(self.passed.base(), self.b.sub(Value::i64(0), self.distance)),
        }
    }

    /// What lowering is to know the variable by, and whether that is a pointer to it.
    fn handle(&self) -> (Value, bool) {
        let is_whole_variable = self.flags & COMPONENT == 0 || self.traced.holder.is_some();
        match self
            .variable
            .filter(|_| is_whole_variable || self.flags & SUBSCRIPTED != 0)
            .map(|it| it.form)
        {
            Some(Form::Whole(stand_in)) => (stand_in.variable, false),
            Some(Form::Pointer(pointer)) => (pointer, true),
            None => (self.first_element(), false),
        }
    }

    fn mark(&self, role: Role) {
        let (handle, is_pointer) = self.handle();
        match role {
            Role::Attach => {
                self.whole(self.holder, Value::i64(8), POINTER_TYPE);
                self.send_bounds();
            }
            Role::Data(movement) => {
                self.moved(handle, is_pointer);
                if self.flags & COMPONENT != 0 && !movement.must_be_present {
                    self.send_bounds();
                }
            }
            Role::DevicePointer | Role::UseDevice { .. } if is_pointer => {
                self.whole(handle, Value::i64(8), POINTER_TYPE)
            }
            _ => match self.traced.holder.filter(|_| self.is_reassociated()) {
                Some((address, ty)) => {
                    self.whole(address, Value::i64(ty.size() as i64), TypeCode::Other as u32)
                }
                None => self.replaced(handle, is_pointer),
            },
        }
    }

    /// Whether the statement gives the variable another target, so that its descriptor is private.
    fn is_reassociated(&self) -> bool {
        let Some((address, _)) = self.traced.holder else { return false };
        super::scope::changes_descriptor(
            self.b.module,
            &self.site.instructions(),
            &Traced::address(self.b.module, address).path,
        )
    }

    fn moved(&self, handle: Value, is_pointer: bool) {
        let (b, [zero, one]) = (&self.b, [0, 1].map(Value::i64));
        let is_there = b.is_nonzero(self.passed.base());
        let attaches = self.flags & COMPONENT != 0 && self.traced.holder.is_some();
        if !self.is_array() && !attaches && !is_pointer {
            return self.whole(
                handle,
                b.select(is_there, self.passed.element_bytes(), zero),
                self.code,
            );
        }
        match attaches || is_pointer {
            true => {
                self.whole(if attaches { self.holder } else { handle }, Value::i64(8), POINTER_TYPE)
            }
            false => self.whole(handle, zero, self.code | marker::ARRAY),
        }
        self.section(
            self.first_element(),
            attaches || is_pointer,
            [self.distance, b.select(is_there, one, zero), one],
        );
        for [extent, stride] in self.passed.dimensions().into_iter().rev() {
            // An assumed size is -1.
            self.section(
                Value::null(),
                false,
                [zero, b.select(b.less(extent, zero), one, extent), stride],
            );
        }
        self.section(Value::null(), false, [zero, one, self.passed.element_bytes()]);
    }

    /// An operand that gets other storage, which has the layout of its own.
    fn replaced(&self, handle: Value, is_pointer: bool) {
        let (b, [below, bytes]) = (&self.b, self.passed.span(&self.b));
        let code = self.code | if self.is_array() { marker::ARRAY } else { 0 };
        if !is_pointer && self.flags & (SUBSCRIPTED | ASSOCIATED) == 0 {
            return self.whole(handle, bytes, code);
        }
        let mut lower =
            b.sub(self.distance, if self.flags & STRIDED == 0 { Value::i64(0) } else { below });
        if is_pointer {
            self.whole(handle, Value::i64(8), POINTER_TYPE);
        } else {
            self.whole(handle, bytes, code);
            lower = self
                .variable
                .map_or(lower, |variable| b.add(lower, b.load(Type::i64(), variable.shift)));
        }
        let base = if is_pointer { b.load(Type::pointer(), handle) } else { handle };
        self.section(base, is_pointer, [lower, bytes, Value::i64(1)]);
    }

    /// Attaching changes only a descriptor's address, so its bounds are sent beside that.
    fn send_bounds(&self) {
        let Some((_, ty)) = self.traced.holder else { return };
        let place = match self.site.construct.kind {
            Kind::Compute(_) => self.site.begin,
            Kind::Data { .. } | Kind::EnterData => {
                self.site.begin.block().successors()[0].terminator()
            }
            _ => return,
        };
        insert_before(self.b.module, place, |b| {
            let rest = [b.field(self.holder, 8), Value::i64(ty.size() as i64 - 8)];
            let is_present = b.is_nonzero(b.call_named("acc_is_present", Type::i32(), &rest));
            b.when(b.and(b.is_nonzero(self.holder), is_present), || {
                _ = b.call_named("acc_update_device", Type::void(), &rest)
            });
        });
    }
}

//! The variables that a function's constructs use, each in the form that C would give it.

use super::descriptor::{self, Descriptor, ELEMENT_BYTES_MEMBER};
use super::site::{Site, integer};
use super::stand_in::{self, StandIn};
use super::trace::{self, Path, Traced};
use super::versions::usually;
use gangway_directives::fortran_marker::flags::*;
use gangway_directives::unit::{Kind, Role};
use gangway_llvm::{Block, Builder, Module, Type, Value};
use std::collections::HashSet;

#[derive(Clone, Copy)]
pub enum Form {
    /// Storage of a known size that no other name reaches.
    Whole(StandIn),
    /// A local pointer variable that holds its address.
    Pointer(Value),
}

pub struct Variable {
    pub path: Path,
    pub form: Form,
    /// Holds how far its first element lies above its lowest, as it does if a stride is negative.
    pub shift: Value,
    /// For a pointer variable, holds its target's size.
    target_bytes: Option<Value>,
    /// For a member of a COMMON block, or a piece.
    bytes: Option<i64>,
    /// See [`PIECE`].
    is_piece: bool,
}

impl Variable {
    fn holds(&self, path: &Path) -> bool {
        let start = self.path.offset;
        (self.path.root, &self.path.steps) == (path.root, &path.steps)
            && self.bytes.is_none_or(|bytes| (start..start + bytes).contains(&path.offset))
    }
}

/// A variable as one construct finds it.
pub struct Binding {
    pub variable: usize,
    /// Its address on the host.
    pub base: Value,
    pub shift: Value,
    pub is_optional: bool,
    /// Where its descriptor is, and what that holds.
    pub descriptor: Option<(Path, Descriptor)>,
}

pub struct Variables<'m> {
    module: &'m Module,
    pub all: Vec<Variable>,
    /// The local variables that markers name, and the pointer variables.
    storage: Vec<Value>,
    device_pointers: HashSet<String>,
    in_regions: HashSet<Block>,
}

/// The call that copies a marker's string into the temporary that it is passed in. The string
/// ends in a blank, since Flang would store a single letter instead.
fn name_copy(marker: Value) -> Option<Value> {
    marker
        .operand(3)
        .users()
        .into_iter()
        .find(|user| user.callee_name().starts_with("llvm.memmove"))
}

impl<'m> Variables<'m> {
    pub fn new(module: &'m Module, sites: &[Site]) -> Self {
        let operands = sites.iter().flat_map(|site| &site.construct.operands);
        let device_pointers = operands
            .filter(|it| it.role == Role::DevicePointer)
            .map(|it| it.text.clone())
            .collect();
        let in_regions =
            sites.iter().filter(|site| site.is_compute()).flat_map(Site::blocks).collect();
        Self { module, all: Vec::new(), storage: Vec::new(), device_pointers, in_regions }
    }

    pub fn storage(&self) -> &[Value] {
        &self.storage
    }

    pub fn stand_ins(&self) -> impl Iterator<Item = Value> {
        self.all
            .iter()
            .filter_map(|it| if let Form::Whole(own) = it.form { Some(own.variable) } else { None })
    }

    pub fn pointers(&self) -> Vec<Value> {
        self.all
            .iter()
            .filter_map(
                |it| if let Form::Pointer(variable) = it.form { Some(variable) } else { None },
            )
            .collect()
    }

    /// The variable that holds a place.
    pub fn find(&self, path: &Path) -> Option<usize> {
        self.all.iter().position(|variable| !variable.is_piece && variable.holds(path))
    }

    pub fn find_piece(&self, path: &Path) -> Option<usize> {
        self.all.iter().position(|variable| variable.is_piece && variable.holds(path))
    }

    /// Consumes a construct's variable markers.
    pub fn bind(&mut self, site: &Site) -> Vec<Binding> {
        let bindings =
            site.variables.iter().filter_map(|marker| self.bind_one(site, *marker)).collect();
        site.variables
            .iter()
            .flat_map(|marker| name_copy(*marker).into_iter().chain([*marker]))
            .for_each(Value::erase);
        bindings
    }

    /// Whether lowering can take a variable as it is.
    fn is_plain(&self, path: &Path, flags: u32, is_complex: bool) -> bool {
        let root = path.root;
        // An `associate` declares its selector again, which would make that the region's own.
        let is_local = root.is_alloca()
            && root.declaration().is_none_or(|at| !self.in_regions.contains(&at.block()));
        let is_static = root.is_global_variable() && !(is_complex && root.variable().is_none());
        path.steps.is_empty() && flags & IN_COMMON == 0 && (is_local || is_static)
    }

    fn bind_one(&mut self, site: &Site, marker: Value) -> Option<Binding> {
        let (module, flags, passed) = (self.module, integer(marker, 1), marker.operand(2));
        let ty = trace::descriptor_type(passed)?;
        let traced = Traced::base_of(module, passed, ty).filter(|it| it.varying.is_empty())?;
        let element_bytes = trace::constant_member(passed, ELEMENT_BYTES_MEMBER);
        // A component is never `firstprivate` unasked, as a number would be.
        let number = match (trace::element_type(passed), element_bytes) {
            (Some((_, part)), Some(bytes))
                if descriptor::rank(ty) == 0 && flags & COMPONENT == 0 =>
            {
                Some((part, bytes as u64))
            }
            _ => None,
        };
        let is_complex = number.is_some_and(|(part, bytes)| part.size() < bytes);
        self.storage.push(traced.path.root);
        if flags & PIECE == 0 && self.is_plain(&traced.path, flags, is_complex) {
            return None;
        }
        let number =
            number.map(|(part, bytes)| if is_complex { Type::int(8 * bytes as u32) } else { part });
        let known = if flags & PIECE == 0 {
            self.find(&traced.path)
        } else {
            self.find_piece(&traced.path)
        };
        let variable = known.or_else(|| self.add(marker, &traced.path, ty, number))?;

        let (there, b, is_optional) =
            (Builder::before(module, marker), site.before(module), flags & OPTIONAL != 0);
        let carried = |address, ty| Descriptor {
            ty,
            words: site.carry(
                module,
                marker,
                is_optional,
                &Descriptor::load(&there, address, ty).words,
            ),
        };
        let whole = carried(passed, ty);
        let [below, bytes] = whole.span(&b);
        let is_there = b.is_nonzero(whole.base());
        let shift = if flags & STRIDED == 0 {
            Value::i64(0)
        } else {
            b.select(is_there, below, Value::i64(0))
        };
        b.store(shift, self.all[variable].shift);
        if let Some(slot) = self.all[variable].target_bytes {
            let is_known = b.and(Value::bool(flags & UNSIZED == 0), b.equal(below, Value::i64(0)));
            b.store(b.select(b.and(is_there, is_known), bytes, Value::i64(0)), slot);
        }
        match (self.all[variable].form, number) {
            (Form::Pointer(pointer), _) => _ = b.store(whole.base(), pointer),
            // A region reads its scalars whether or not it uses them.
            (Form::Whole(stand_in), Some(number)) if is_optional || traced.holder.is_some() => {
                stand_in.set(&b, b.select(is_there, whole.base(), b.local(number)), bytes);
            }
            (Form::Whole(stand_in), _) => {
                stand_in.set(
                    &b,
                    b.offset(whole.base(), b.sub(Value::i64(0), shift)),
                    b.select(is_there, bytes, Value::i64(0)),
                );
            }
        }
        let descriptor = traced.holder.map(|(address, ty)| {
            let mut own = carried(address, ty);
            if let Some(bytes) =
                element_bytes.filter(|_| !matches!(site.construct.kind, Kind::Data { .. }))
            {
                own.expect_contiguous([&b, &site.prologue(module)], bytes, flags & STRIDED != 0);
            }
            (Traced::address(module, address).path, own)
        });
        Some(Binding {
            variable,
            base: whole.base(),
            shift: usually(&b, shift, 0),
            is_optional,
            descriptor,
        })
    }

    fn add(&mut self, marker: Value, path: &Path, ty: Type, number: Option<Type>) -> Option<usize> {
        let (b, flags) = (Builder::before(self.module, marker), integer(marker, 1));
        let name = name_copy(marker).and_then(|copy| copy.operand(1).as_text()).unwrap_or_default();
        let name = name.trim_end();
        let is_piece = flags & PIECE != 0;
        let is_member = is_piece || (flags & IN_COMMON != 0 && path.steps.is_empty());
        let bytes =
            if is_member { Some(trace::constant_bytes(marker.operand(2), ty)?) } else { None };
        let form = if flags & POINTER != 0 || self.device_pointers.contains(name) {
            let pointer = b.local(Type::pointer());
            pointer.set_name(name);
            self.storage.push(pointer);
            Form::Pointer(pointer)
        } else {
            Form::Whole(StandIn::new(self.module, b.function(), name, number))
        };
        let target_bytes = if let Form::Pointer(pointer) = form {
            Some(stand_in::target_size(&b, pointer))
        } else {
            None
        };
        self.all.push(Variable {
            path: path.clone(),
            form,
            shift: b.local(Type::i64()),
            target_bytes,
            bytes,
            is_piece,
        });
        Some(self.all.len() - 1)
    }
}

//! Works out how the source spells each access, as in `grid.cells[#].x`, with its subscripts.

mod c_family;
mod fortran;

use super::access::{Access, accesses, base_of};
use super::library::{described_arrays, is_runtimes, shown};
use super::note::{Kind, Note};
use super::probe::MOST_SUBSCRIPTS;
use gangway_llvm::{
    Bounds, Builder, Function, Module, Opcode, SourceKind, SourceType, Type, Value,
};

/// A subscript: a value, perhaps, plus a constant.
type Subscript = (Option<Value>, i64);

/// The object at an address.
#[derive(Clone)]
struct Path {
    text: String,
    subscripts: Vec<Subscript>,
    ty: Option<SourceType>,
    /// The dimensions of `ty`, an array, that have had their subscripts.
    indexed: usize,
    /// Bytes into the object that `text` names.
    offset: i64,
    /// `text` is a pointer, and the object is its target.
    is_target: bool,
    /// The object is some part of what `text` names.
    is_vague: bool,
    is_fortran: bool,
}

impl Path {
    /// The variable that lies `offset` bytes into an `alloca`, a parameter or a global.
    fn variable(module: &Module, storage: Value, offset: i64) -> Option<Self> {
        let is_fortran = super::is_fortran(module);
        let all = storage.stored_variables();
        let found = all.into_iter().filter(|it| it.offset <= offset).max_by_key(|it| it.offset);
        let (text, ty, start) = match found {
            Some(found) => (found.name, found.ty, found.offset),
            // Another file defines it, and only that has its type.
            None if storage.is_global_variable() && !storage.name().starts_with("_Z") => {
                (gangway_middle::fortran::source_name(&storage.name()).to_owned(), None, 0)
            }
            None => return None,
        };
        (!text.is_empty() && !text.starts_with(['.', '_'])).then_some(Self {
            text,
            subscripts: Vec::new(),
            ty,
            indexed: 0,
            offset: offset - start,
            is_target: false,
            is_vague: false,
            is_fortran,
        })
    }

    fn kind(&self) -> Option<SourceKind> {
        self.ty.map(SourceType::kind)
    }

    fn bounds(&self) -> Vec<Bounds> {
        let is_array = matches!(self.kind(), Some(SourceKind::Array | SourceKind::DescribedArray));
        self.ty
            .filter(|_| is_array)
            .map(|ty| ty.bounds().split_off(self.indexed))
            .unwrap_or_default()
    }

    fn append(&mut self, text: &str, subscripts: &[Subscript]) {
        if !self.is_vague {
            self.text += text;
            self.subscripts.extend(subscripts);
        }
    }

    fn select(&mut self, member: &str) {
        let joint = match (self.is_fortran, self.is_target) {
            (true, _) => "%",
            (_, true) => "->",
            _ => ".",
        };
        // Flang calls a parent component after its type, and the library's members are not the user's.
        self.is_vague |= member.starts_with('_');
        if self.text == "this" && !self.is_fortran && !self.is_vague {
            self.text = member.to_owned();
        } else {
            self.append(&format!("{joint}{member}"), &[]);
        }
        self.is_target = false;
    }

    fn drop_last_subscripts(&mut self) {
        if let Some(start) = self.text.rfind(['[', '(']).filter(|_| self.text.ends_with([']', ')']))
        {
            self.text.truncate(start);
            self.subscripts.truncate(self.text.matches('#').count());
        }
    }

    /// Gives subscripts to the next dimensions of an array.
    fn index(&mut self, subscripts: &[Subscript]) {
        if self.is_target && !self.is_fortran {
            self.append("[0]", &[]);
        }
        self.is_target = false;
        let text = match self.is_fortran {
            true => format!("({})", vec!["#"; subscripts.len()].join(",")),
            false => "[#]".repeat(subscripts.len()),
        };
        self.append(&text, subscripts);
        if self.bounds().len() > subscripts.len() {
            self.indexed += subscripts.len();
        } else {
            (self.ty, self.indexed) = (self.ty.and_then(SourceType::inner), 0);
        }
    }

    /// Goes into the member or the element at `offset`. Returns whether there is one.
    fn descend(&mut self) -> Option<()> {
        let ty = self.ty?;
        if ty.kind() == SourceKind::Record {
            let holds = |it: &gangway_llvm::Named| {
                let is_flexible = it.ty.is_some_and(|ty| ty.kind() == SourceKind::Array);
                it.ty.is_some()
                    && it.offset <= self.offset
                    && (self.offset < it.offset + it.bytes || (is_flexible && it.bytes == 0))
            };
            let member =
                ty.members().into_iter().filter(holds).max_by_key(|it| (it.offset, it.bytes))?;
            if !member.name.is_empty() {
                self.select(&member.name);
            }
            (self.ty, self.offset) = (member.ty, self.offset - member.offset);
            return Some(());
        }
        let mut bounds = Some(self.bounds()).filter(|_| ty.kind() == SourceKind::Array)?;
        let element = ty.inner().map(SourceType::bytes).filter(|bytes| *bytes > 0)?;
        if !self.is_fortran {
            bounds.reverse();
        }
        let mut subscripts = decode(&bounds, self.offset.div_euclid(element), self.is_fortran)?;
        self.offset = self.offset.rem_euclid(element);
        if !self.is_fortran {
            // C takes one dimension at a time, since a subscript for the next may follow.
            let slowest = subscripts.split_off(subscripts.len() - 1);
            let within = subscripts
                .iter()
                .zip(&bounds)
                .rev()
                .fold(0, |sum, ((_, own), it)| sum * it.count.unwrap_or(0) + own);
            (subscripts, self.offset) = (slowest, self.offset + within * element);
        }
        self.index(&subscripts);
        Some(())
    }

    /// Descends until the object starts at the address and suits `wanted`.
    fn settle(&mut self, wanted: impl Fn(&Self) -> bool) {
        while self.offset != 0 || !wanted(self) {
            if self.descend().is_none() {
                self.is_vague |= self.offset != 0;
                (self.ty, self.indexed, self.offset) = (None, 0, 0);
                return;
            }
        }
    }

    fn settle_at_array(&mut self) {
        self.settle(|path| !path.bounds().is_empty());
    }
}

/// The subscripts of an element, from its number. The fastest dimension comes first.
fn decode(bounds: &[Bounds], mut element: i64, is_fortran: bool) -> Option<Vec<Subscript>> {
    let mut subscripts = Vec::new();
    for (position, dimension) in bounds.iter().enumerate() {
        let count = dimension.count.filter(|count| *count > 0 && position + 1 < bounds.len());
        let own = count.map_or(element, |count| element % count);
        element = count.map_or(0, |count| element / count);
        subscripts.push((None, own + dimension.lower.unwrap_or(is_fortran.into())));
    }
    (!subscripts.is_empty()).then_some(subscripts)
}

fn path_of(module: &Module, address: Value) -> Option<Path> {
    if address.is(Opcode::LLVMAddrSpaceCast) {
        return path_of(module, address.operand(0));
    }
    if address.is_constant() || address.is_alloca() || address.is_argument() {
        let (mut storage, mut offset) = (address, 0);
        while storage.is_offset() || storage.is(Opcode::LLVMAddrSpaceCast) {
            offset += if storage.is_offset() { storage.offset_terms(module)?.1 } else { 0 };
            storage = storage.operand(0);
        }
        let is_storage = !storage.is_constant() || storage.is_global_variable();
        return is_storage.then(|| Path::variable(module, storage, offset))?;
    }
    if super::is_fortran(module) {
        fortran::path_of(module, address)
    } else {
        c_family::path_of(module, address)
    }
}

fn note_access(module: &Module, instruction: Value, access: &Access) -> Option<()> {
    let (base, is_whole) = (base_of(access.address), !access.address.is_offset());
    let is_scalar = is_whole && base.is_alloca() && base.allocated_type().is_scalar();
    if is_scalar || (super::is_fortran(module) && fortran::is_descriptors(instruction, access)) {
        return None;
    }
    let mut path = path_of(module, access.address)?;
    let (bytes, whole) = (access.bytes as i64, path.text.clone());
    if bytes > 0 {
        let is_scalar =
            |path: &Path| path.bounds().is_empty() && path.ty.is_none_or(|ty| ty.bytes() <= bytes);
        path.settle(is_scalar);
    } else {
        path.settle(|_| true);
    }
    let is_range = bytes == 0
        && path.ty.is_none_or(|ty| access.length.and_then(Value::as_int) != Some(ty.bytes()));
    if path.is_target && !path.is_fortran && !is_range {
        path.append("[0]", &[]);
    }
    // Where a range starts says little of the element at fault.
    if is_range {
        path.drop_last_subscripts();
    }
    let is_number = path.kind() == Some(SourceKind::Other) || path.ty.is_none();
    let is_seen_later = !base.is_instruction() && base.ty().address_space() == 0;
    if (is_whole && is_seen_later && is_number && path.text == whole)
        || path.subscripts.len() > MOST_SUBSCRIPTS
    {
        return None;
    }
    let b = Builder::before(module, instruction);
    let value = |(value, more): &Subscript| match value.map(|it| b.resize(it, Type::i64(), true)) {
        Some(value) if *more == 0 => value,
        value => b.add(value.unwrap_or(Value::i64(0)), Value::i64(*more)),
    };
    let kind = if access.writes { Kind::Write } else { Kind::Read };
    let values = path.subscripts.iter().map(value).collect();
    Note { values, ..Note::new(kind, bytes, &path.text) }.emit(&b);
    Some(())
}

/// The name of what a call gets. A whole Fortran array has a `#` for each dimension.
fn argument_name(module: &Module, argument: Value) -> Option<String> {
    let described =
        super::is_fortran(module).then(|| fortran::described(module, argument)).flatten();
    let path = described.clone().or_else(|| path_of(module, argument))?;
    let end = path.text.find('#').map_or(path.text.len(), |first| first - 1);
    let rank =
        described.filter(|it| !it.is_vague && it.subscripts.is_empty()).map(|it| it.bounds().len());
    Some(match rank {
        Some(rank @ 1..) => format!("{}({})", path.text, vec!["#"; rank].join(",")),
        _ => path.text[..end].to_owned(),
    })
}

fn note_arguments(module: &Module, call: Value) {
    // CUDA's headers wrap some of its routines in templates.
    let (callee, arguments) =
        (call.callee().map(Function::source_name).unwrap_or_default(), call.arguments());
    let mut wanted: Vec<_> = described_arrays(&callee).iter().map(|(index, _)| *index).collect();
    let is_described = !wanted.is_empty();
    if is_runtimes(&callee) {
        wanted.extend(0..arguments.len());
    }
    wanted.extend(shown(&call.callee_name(), &arguments).into_iter().map(|(index, _)| index));
    for index in wanted {
        let pointer = arguments.get(index).filter(|argument| argument.ty().is_pointer());
        if let Some(name) = pointer.and_then(|pointer| argument_name(module, *pointer)) {
            let name = name.split("(#").next().filter(|_| !is_described).unwrap_or(&name);
            Note::new(Kind::Argument, index as i64, name).emit(&Builder::before(module, call));
        }
    }
}

pub fn note_all(module: &Module, function: Function) {
    for instruction in function.instructions() {
        for access in accesses(instruction) {
            note_access(module, instruction, &access);
        }
        if instruction.is_call() {
            note_arguments(module, instruction);
        }
    }
}

//! Notes the uses of the scalars that iterations may share, before they become registers.
//!
//! Gangway finds reductions and private variables by itself, so its own kernels would not show
//! that a clause is missing.

use super::loops::{Independent, unique};
use super::note::{Kind, Note};
use super::{callees, is_fortran};
use gangway_abi::check::probe_flags::*;
use gangway_directives::unit::{ComputeKind, Role, Unit};
use gangway_llvm::{Builder, Dominators, Function, Module, Type, Value};
use gangway_middle::analysis::variable_name;
use gangway_middle::hint::{Hint, is_scope_start};
use gangway_middle::openmp::is_target;
use gangway_middle::region::{Clause, Region, Storage};
use indexmap::IndexMap;

/// A number at a fixed place: `offset` past a variable, or past what it points to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Scalar {
    root: Value,
    is_target: bool,
    offset: i64,
}

/// A load or a store, or one that a call makes.
#[derive(Clone, Copy)]
struct Use {
    at: Value,
    address: Value,
    writes: bool,
    ty: Type,
}

fn uses_of(at: Value) -> Vec<Use> {
    let own = |address, writes, value: Value| {
        let is_plain = !at.is_atomic() && !at.is_volatile();
        Vec::from_iter(is_plain.then_some(Use { at, address, writes, ty: value.ty() }))
    };
    let passed = |address: Value| {
        let effects = callees::effects(at, address).into_iter().flatten();
        effects.map(move |(writes, ty)| Use { at, address, writes, ty })
    };
    match at {
        _ if at.is_load() && !is_copied_index(at) => own(at.operand(0), false, at),
        _ if at.is_store() && !at.operand(0).is_undefined() => {
            own(at.operand(1), true, at.operand(0))
        }
        _ if at.is_call() => {
            at.arguments().into_iter().filter(|it| it.ty().is_pointer()).flat_map(passed).collect()
        }
        _ => Vec::new(),
    }
}

pub fn is_named_firstprivate(unit: &Unit, region: &Region, name: &str) -> bool {
    let here = unit.constructs.iter().filter(|it| it.location == region.info.location);
    here.flat_map(|construct| &construct.operands).any(|operand| {
        operand.role == Role::FirstPrivate && operand.text.eq_ignore_ascii_case(name)
    })
}

fn scalar_of(module: &Module, Use { address, ty, .. }: Use) -> Option<Scalar> {
    let (mut root, mut offset) = (address, 0);
    while root.is_offset() {
        offset += root.offset_terms(module).filter(|(terms, _)| terms.is_empty())?.1;
        root = root.operand(0);
    }
    let is_target = root.is_load();
    let root = if is_target { root.operand(0) } else { root };
    let is_local = root == address && root.is_alloca() && root.allocated_type() == ty;
    let is_outside = root.is_argument() || (root.is_global_variable() && !root.is_thread_local());
    let is_plain = ty.is_scalar() && ty.size() <= 8;
    (is_plain && (is_local || is_outside)).then_some(Scalar { root, is_target, offset })
}

/// Whether a loop's own control steps the variable.
fn is_index(module: &Module, found: &Independent, stores: &[Value]) -> bool {
    let header = found.blocks[0];
    let from = header.predecessors();
    let is_set = |inside: bool| {
        let mut blocks = stores.iter().map(|store| store.block());
        blocks.any(|block| from.contains(&block) && found.blocks.contains(&block) == inside)
    };
    // Flang steps the variable in memory only in a loop that has jumps.
    is_set(true) && (!is_fortran(module) || (header.phis().is_empty() && is_set(false)))
}

/// Lowering copies a loop's variable whether or not it is set.
fn is_copied_index(load: Value) -> bool {
    let is_copy = |local: Value| {
        local.is_alloca()
            && local.name().contains(".0")
            && !local.users().into_iter().any(is_scope_start)
    };
    load.is_load() && load.users().iter().all(|user| user.is_store() && is_copy(user.operand(1)))
}

/// The name of a member, from the note before one of its accesses.
fn noted_name(accesses: &[Use]) -> Option<String> {
    accesses.iter().find_map(|Use { at: access, .. }| {
        let block = access.block().instructions();
        let before = block.into_iter().take_while(|at| at != access).last()?;
        let note = Note::of(before).filter(|it| matches!(it.kind, Kind::Read | Kind::Write))?;
        note.values.iter().try_fold(note.text, |text, subscript| {
            Some(text.replacen('#', &subscript.as_int()?.to_string(), 1))
        })
    })
}

struct Marker<'a> {
    module: &'a Module,
    function: Function,
    region: Option<&'a Region>,
    unit: &'a Unit,
    loops: &'a [Independent],
    dominators: Dominators,
    instructions: Vec<Value>,
}

impl Marker<'_> {
    fn is_only_accessed(&self, root: Value) -> bool {
        let users = root
            .users()
            .into_iter()
            .filter(|user| !user.is_instruction() || user.block().function() == self.function);
        users.into_iter().all(|user| {
            user.is_load()
                || (user.is_store() && user.operand(0) != root)
                || user.callee_name().starts_with("llvm.lifetime")
                || (user.is_call() && callees::effects(user, root).is_some())
        })
    }

    /// The loops whose iterations all write one copy of the variable.
    fn sharing<'s>(
        &'s self,
        stores: &'s [Value],
        starts: &'s [Value],
    ) -> impl Iterator<Item = &'s Independent> {
        self.loops.iter().filter(move |found| {
            let holds = |at: &Value| found.blocks.contains(&at.block());
            !found.hint.over_gangs && stores.iter().any(holds) && !starts.iter().any(holds)
        })
    }

    /// The name and the flags of a variable or member that the region got from outside.
    fn outside(&self, scalar: Scalar, accesses: &[Use]) -> Option<(String, u32)> {
        let (info, root) = (&self.region?.info, scalar.root);
        let about = match self.function.parameters().iter().position(|it| *it == root) {
            Some(index) => info.captures[index].clone(),
            None => {
                let clause = info.globals.iter().find(|(symbol, _)| *symbol == root.name())?.1;
                gangway_middle::describe_variable(root, clause)
            }
        };
        let is_variable = matches!(about.storage, Storage::Number | Storage::Pointer);
        if scalar.is_target || !is_variable {
            let is_moved = |at: &Value| scalar.is_target && at.is_store() && at.operand(1) == root;
            let shared = if about.storage == Storage::Copy { 0 } else { SHARED };
            let name = noted_name(accesses).unwrap_or(about.name);
            return (!self.instructions.iter().any(is_moved))
                .then_some((name, shared | TEMPORARY | INITIALISED));
        }
        let is_copied = is_named_firstprivate(self.unit, self.region?, &about.name);
        let flags = match (is_target(self.function), about.clause) {
            (true, _) if is_copied => return None,
            (true, _) | (_, Clause::Whole) => SHARED,
            (_, Clause::FirstPrivate) => TEMPORARY,
            _ if about.read_later || info.kind == ComputeKind::Kernels => SHARED | TEMPORARY,
            _ => TEMPORARY,
        };
        let is_whole = accesses.iter().all(|access| access.address == root);
        (is_whole && self.is_only_accessed(root)).then_some((about.name, flags | INITIALISED))
    }

    fn may_be_unset(&self, accesses: &[Use]) -> bool {
        let sets = |(position, load): (usize, &Use)| {
            let mut stores = accesses.iter().enumerate().filter(|(_, access)| access.writes);
            stores.any(|(other, store)| match store.at.block() == load.at.block() {
                true => other < position,
                false => self.dominators.dominates(store.at.block(), load.at.block()),
            })
        };
        !accesses.iter().enumerate().filter(|(_, access)| !access.writes).all(sets)
    }

    /// Where each iteration of the loops that reduce a variable starts, if a loop inside them has
    /// to reduce it too. OpenACC's compilers carry a reduction inwards, and programs rely on that.
    fn reducing(&self, sharing: &[&Independent]) -> Option<Vec<Value>> {
        let is_inner = |found: &&&Independent| {
            sharing.iter().any(|other| {
                other.hint.location != found.hint.location
                    && other.blocks.contains(&found.blocks[0])
            })
        };
        let own = sharing.iter().filter(|found| !is_inner(found));
        let has_inner = sharing.iter().any(|found| is_inner(&found));
        (is_target(self.function) && has_inner)
            .then(|| own.map(|it| it.blocks[0].start()).collect())
    }

    fn mark(&self, number: i64, scalar: Scalar, accesses: &[Use]) -> Option<()> {
        let root = scalar.root;
        let stores: Vec<_> = accesses.iter().filter(|it| it.writes).map(|it| it.at).collect();
        let mut starts = Vec::new();
        if root.is_alloca() {
            starts.extend(root.users().into_iter().filter(|user| is_scope_start(*user)));
        }
        let is_scoped = !starts.is_empty();
        starts.extend(root.declaration().filter(|_| root.is_alloca() && !is_scoped));
        let is_reduced = |store: &Value| {
            store.is_store() && matches!(Hint::of(store.operand(0)), Some(Hint::Reduction { .. }))
        };
        let scopes = starts.clone();
        let sharing: Vec<_> = self.sharing(&stores, &scopes).collect();
        let is_watched = !sharing.is_empty() || (is_scoped && self.may_be_unset(accesses));
        let is_stepped = sharing.iter().any(|found| is_index(self.module, found, &stores));
        if !is_watched || is_stepped {
            return None;
        }
        let is_reduced = stores.iter().any(is_reduced);
        if is_reduced {
            starts.extend(self.reducing(&sharing)?);
        }
        let (name, flags) = match root.variable() {
            _ if !root.is_alloca() => self.outside(scalar, accesses)?,
            _ if starts.is_empty() || !self.is_only_accessed(root) => return None,
            // A parameter is declared after it is set.
            Some(variable) => (variable.name, TEMPORARY | INITIALISED),
            None if is_reduced => (variable_name(root), TEMPORARY | INITIALISED),
            None => (variable_name(root), TEMPORARY),
        };
        let note = |kind, flags| Note { flags, ..Note::new(kind, number, &name) };
        if starts.is_empty() {
            starts.push(self.function.entry().start());
        }
        for start in starts {
            note(Kind::Fresh, flags).emit(&Builder::before(self.module, start));
        }
        for access in accesses {
            let b = Builder::before(self.module, access.at);
            if access.writes {
                // Another use of the value would hide a reduction that Gangway finds by itself.
                let value = (flags & TEMPORARY == 0 && access.at.is_store())
                    .then(|| b.to_word(access.at.operand(0)));
                Note { values: Vec::from_iter(value), ..note(Kind::Set, 0) }.emit(&b);
            } else {
                let line = |at: &Value| at.places().first().map(|place| place.line);
                let updates = stores.iter().any(|store| line(store) == line(&access.at));
                note(Kind::Get, if updates { UPDATES } else { 0 }).emit(&b);
            }
        }
        Some(())
    }
}

pub fn mark(
    module: &Module,
    function: Function,
    region: Option<&Region>,
    unit: &Unit,
    loops: &[Independent],
) {
    let (instructions, dominators) = (function.instructions(), Dominators::new(function));
    let mut all: IndexMap<Scalar, Vec<Use>> = IndexMap::new();
    for access in instructions.iter().copied().flat_map(uses_of) {
        if let Some(scalar) = scalar_of(module, access) {
            all.entry(scalar).or_default().push(access);
        }
    }
    let marker = Marker { module, function, region, unit, loops, dominators, instructions };
    for (index, (scalar, accesses)) in all.iter().enumerate() {
        marker.mark(unique(function, index), *scalar, accesses);
    }
}

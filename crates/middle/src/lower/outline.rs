//! Moves a compute region to a function of its own, and calls its control function instead.

use super::compute::OpenCompute;
use super::marked::Marked;
use super::variables::{self, root};
use crate::analysis::location_of;
use crate::hint;
use crate::region::{Capture, Clause, Region, RegionInfo, Storage};
use gangway_directives::diagnostic::{Diagnostic, Location};
use gangway_directives::unit::{ComputeKind, DefaultData, Kind, Role};
use gangway_llvm::{Block, Builder, Function, Linkage, Module, Shape, Type, Value};
use indexmap::IndexSet;
use std::collections::{HashMap, HashSet};

/// What outlining needs of a construct once its markers are gone.
pub struct Pending {
    location: Location,
    kind: ComputeKind,
    default: Option<DefaultData>,
    /// The control function's first arguments.
    fixed: Vec<Value>,
    blocks: Vec<Block>,
    after: Option<Block>,
    clauses: HashMap<Value, Clause>,
    copies: Vec<Value>,
}

pub fn clause_of(role: Role, is_whole: bool) -> Option<Clause> {
    match role {
        Role::DevicePointer => Some(Clause::DevicePointer),
        Role::Data(movement) if movement.if_present => Some(Clause::MayBeAbsent),
        Role::FirstPrivate if is_whole => Some(Clause::FirstPrivate),
        Role::Data(_) | Role::Reduction(_) if is_whole => Some(Clause::Whole),
        Role::Private => None,
        _ => Some(Clause::Part),
    }
}

impl Pending {
    /// `visible` are the constructs whose clauses count, the nearest first.
    pub fn new(module: &Module, compute: &OpenCompute, visible: &[&Marked]) -> Self {
        let (marked, model) = (compute.marked, compute.model);
        let mut clauses = HashMap::new();
        for (outer, operand) in
            visible.iter().flat_map(|outer| outer.operands.iter().map(move |o| (outer, o)))
        {
            let variable = root(operand.variable());
            let is_reference =
                variable.variable().is_some_and(|it| it.shape == Some(Shape::Reference));
            let is_loop = matches!(outer.construct.kind, Kind::Loop(_));
            let is_whole = operand.sections.is_empty()
                && (variable == operand.variable()
                    || (is_reference && operand.variable().is_load()));
            let clause = match operand.model.role {
                Role::DevicePointer if !is_whole => Some(Clause::Part),
                Role::Private if is_loop => None,
                role => clause_of(role, is_whole),
            };
            if let Some(clause) = clause {
                clauses.entry(variable).or_insert(clause);
            }
        }
        let outer_default = visible.iter().find_map(|outer| match outer.construct.kind {
            Kind::Data { default } => default,
            _ => None,
        });
        let b = Builder::before(module, marked.begin);
        let gangs = model
            .num_gangs
            .iter()
            .map(|slot| marked.value(*slot))
            .reduce(|all, more| b.mul(all, more));
        let [workers, vector] =
            [model.num_workers, model.vector_length].map(|slot| marked.value_or(slot, 0));
        // Keeps the hints alive while the markers are erased.
        let fixed = [compute.handle, gangs.unwrap_or(Value::i64(0)), workers, vector]
            .map(|value| b.freeze(value));
        Self {
            location: marked.construct.location.clone(),
            kind: model.kind,
            default: model.default.or(outer_default),
            fixed: fixed.to_vec(),
            blocks: marked.statement(),
            after: marked.ends.first().map(|end| end.block()),
            clauses,
            copies: compute.copies.iter().flatten().copied().collect(),
        }
    }

    fn used(&self) -> IndexSet<Value> {
        let mut used = IndexSet::new();
        let mut pending: Vec<_> =
            self.blocks.iter().rev().flat_map(|block| block.instructions()).collect();
        while let Some(user) = pending.pop() {
            for operand in user.operands() {
                if used.insert(operand) && operand.is_constant() && !operand.is_global() {
                    pending.push(operand);
                }
            }
        }
        used
    }

    /// The variables whose last values in the region nothing reads. Asked of every region before
    /// any is outlined, which hides its loads and stores.
    pub fn dead_variables(&self) -> HashSet<Value> {
        let is_dead = |variable: &Value| {
            let is_stored = variable
                .users()
                .iter()
                .any(|user| user.is_store() && self.blocks.contains(&user.block()));
            is_stored && self.after.is_none_or(|after| !variables::is_read_from(*variable, after))
        };
        self.used().into_iter().filter(|value| value.is_alloca()).filter(is_dead).collect()
    }

    /// Moves the region's own variables and temporaries into it.
    fn sink_locals(&self, module: &Module) -> Vec<Value> {
        let inside: HashSet<_> = self.blocks.iter().copied().collect();
        let mut sunk = Vec::new();
        for local in self
            .used()
            .into_iter()
            .filter(|value| value.is_alloca() && !inside.contains(&value.block()))
        {
            let is_own = match local.declaration() {
                Some(place) => inside.contains(&place.block()),
                None => local.users().iter().all(|user| inside.contains(&user.block())),
            };
            if is_own && local.operand(0).is_constant() {
                hint::mark_declared(module, local);
                local.move_before(self.blocks[0].start());
                sunk.push(local);
            }
        }
        sunk
    }

    fn describe(&self, value: Value, dead: &HashSet<Value>) -> Capture {
        let clause = self.clauses.get(&root(value)).copied().unwrap_or_default();
        let mut capture = describe_variable(value, clause);
        capture.read_later = !dead.contains(&value);
        if self.copies.contains(&value) {
            capture.storage = Storage::Copy;
        }
        capture
    }

    fn check_named(
        &self,
        exempt: &HashSet<Value>,
        known: impl Fn(Value) -> bool,
    ) -> Vec<Diagnostic> {
        let is_outside =
            |value: &Value| !value.is_instruction() || !self.blocks.contains(&value.block());
        let is_storage = |value: &Value| {
            value.is_alloca() || (value.is_global_variable() && !value.is_read_only())
        };
        let unnamed = self.used().into_iter().filter(is_storage).filter(is_outside);
        let unnamed = unnamed.filter(|value| !exempt.contains(value) && !known(*value));
        let report = |value: Value| {
            let name = value.variable()?.name;
            let uses = variables::uses(value, &self.blocks);
            let location = uses
                .into_iter()
                .find_map(|(user, _)| location_of(user))
                .unwrap_or_else(|| self.location.clone());
            let message = format!("'{name}' is in no data clause, which 'default(none)' requires");
            let hint = format!("add a clause such as 'copy({name})' or 'firstprivate({name})'");
            let is_users = !name.is_empty() && !name.starts_with("__") && name != "this";
            is_users.then(|| Diagnostic::error(&location, message).with_hint(hint))
        };
        unnamed.filter_map(report).collect()
    }

    pub fn outline(
        &self,
        module: &Module,
        control: String,
        dead: &HashSet<Value>,
        declared: &HashMap<Value, Clause>,
        exempt: &HashSet<Value>,
    ) -> Result<(), Vec<Diagnostic>> {
        let host = self.blocks[0].function();
        let sunk = self.sink_locals(module);
        let clause_of = |value: Value| self.clauses.get(&value).or(declared.get(&value)).copied();
        if self.default == Some(DefaultData::None) {
            let errors = self.check_named(exempt, |value| clause_of(value).is_some());
            if !errors.is_empty() {
                return Err(errors);
            }
        }
        let globals = self.used().into_iter().filter(|value| value.is_global_variable());
        let globals =
            globals.map(|global| (global.name(), clause_of(global).unwrap_or_default())).collect();
        let Some(body) =
            Function::extract(&self.blocks).filter(|body| body.value_type().result().is_void())
        else {
            let message = "control must enter this region at its top and leave it at its bottom";
            return Err(vec![Diagnostic::error(&self.location, message)]);
        };
        for local in sunk {
            local.move_before(body.entry().start());
        }
        body.set_name(&format!("{control}.body"));
        if body.property(crate::KEEPS_VARIABLES).is_none() {
            body.drop_debug_variables();
        }

        let call = body.users()[0];
        let b = Builder::before(module, call);
        let captures: Vec<_> =
            call.arguments().into_iter().map(|value| self.describe(value, dead)).collect();
        let mut arguments = self.fixed.clone();
        arguments.extend(
            call.arguments().into_iter().flat_map(|value| [value, variable_bytes(&b, value)]),
        );
        let types: Vec<_> = arguments.iter().map(|argument| argument.ty()).collect();
        let function =
            module.add_function(&control, Type::function(Type::void(), &types), Linkage::External);
        function.add_attributes(&["nounwind"]);
        b.call(function, &arguments);
        call.erase();

        let (location, kind, default) = (self.location.clone(), self.kind, self.default);
        let function = host.source_name();
        Region {
            body,
            info: RegionInfo { location, function, control, kind, default, captures, globals },
        }
        .store();
        Ok(())
    }
}

/// What the debug information and the type say of a variable's address, or of another value.
pub fn describe_variable(value: Value, clause: Clause) -> Capture {
    let variable = value.variable();
    let ty = match value {
        _ if value.is_alloca() && value.operand(0).as_int() != Some(1) => Some(Type::bytes(0)),
        _ if value.is_alloca() => Some(value.allocated_type()),
        _ if value.is_global_variable() => Some(value.value_type()),
        _ => None,
    };
    let storage = match (ty, variable.as_ref().and_then(|variable| variable.shape)) {
        (None, _) => Storage::Value,
        (Some(ty), Some(Shape::Reference)) if ty.is_pointer() => Storage::Reference,
        (Some(ty), _) if ty.is_pointer() => Storage::Pointer,
        (Some(ty), shape) if ty.is_scalar() || shape == Some(Shape::Number) => Storage::Number,
        _ => Storage::Aggregate,
    };
    let fallback = || match root(value).variable() {
        Some(variable) => variable.name,
        None => crate::fortran::source_name(&value.name()).to_owned(),
    };
    Capture {
        name: variable.as_ref().map_or_else(fallback, |variable| variable.name.clone()),
        storage,
        clause,
        is_restrict: variable.as_ref().is_some_and(|variable| variable.is_restrict),
        is_const: value.is_global_variable() && value.is_read_only(),
        read_later: true,
    }
}

fn variable_bytes(b: &Builder, value: Value) -> Value {
    if !value.is_alloca() {
        return Value::i64(0);
    }
    let count = b.resize(value.operand(0), Type::i64(), false);
    b.mul(count, Value::i64(value.allocated_type().size() as i64))
}

//! `default` and `defaultmap` in C and C++: gives an operand, or an error, to each variable that a
//! construct uses with no clause. Runs before lowering.

use crate::analysis::location_of;
use gangway_directives::diagnostic::Diagnostic;
use gangway_directives::marker::{self, TypeCode};
use gangway_directives::openmp::{Category, Implicit};
use gangway_directives::unit::{Construct, Defaults, Operand, Role, Unit};
use gangway_llvm::{Block, Builder, Module, Shape, Type, Value};
use indexmap::IndexMap;

fn calls_at(module: &Module, name: &str, site: usize) -> Vec<Value> {
    let all = module.function(name).map(|function| function.users()).unwrap_or_default();
    all.into_iter().filter(|call| call.operand(0).as_int() == Some(site as i64)).collect()
}

/// The variables from outside that a construct's statement uses, each with its first user.
fn outer_variables(begin: Value, ends: &[Value]) -> IndexMap<Value, Value> {
    let Some(entry) = begin.next().map(Value::split_before) else { return IndexMap::new() };
    let after: Vec<_> = ends.iter().map(|end| end.split_before()).collect();
    let blocks = entry.reachable(|block| !after.contains(&block));
    let mut found = IndexMap::new();
    for user in blocks.iter().copied().flat_map(Block::instructions) {
        let mut pending = user.operands();
        while let Some(operand) = pending.pop() {
            let is_outer = match operand {
                _ if operand.is_alloca() => {
                    operand.declaration().is_some_and(|at| !blocks.contains(&at.block()))
                }
                _ if operand.is_constant() && !operand.is_global() => {
                    pending.extend(operand.operands());
                    false
                }
                _ => operand.is_argument() || operand.is_global_variable(),
            };
            if is_outer {
                found.entry(operand).or_insert(user);
            }
        }
    }
    found
}

fn mark_operand(b: &Builder, site: usize, index: usize, variable: Value, category: Category) {
    let bytes = match variable.is_alloca() {
        true => b.mul(
            b.resize(variable.operand(0), Type::i64(), false),
            Value::i64(variable.allocated_type().size() as i64),
        ),
        false => Value::i64(variable.value_type().size() as i64),
    };
    // Only a reduction asks which kind of number it is.
    let code = match category {
        Category::Scalar => TypeCode::I64,
        Category::Pointer => TypeCode::Pointer,
        _ => TypeCode::Other,
    };
    let [site, index, code] = [site, index, code as usize].map(|it| Value::i32(it as i64));
    b.call_named(marker::OPERAND, Type::void(), &[site, index, variable, bytes, code]);
}

fn apply(
    module: &Module,
    begin: Value,
    Defaults { site, rules, named }: &Defaults,
    declared: &[String],
    construct: &mut Construct,
) -> Vec<Diagnostic> {
    let mut errors = Vec::new();
    for (variable, user) in outer_variables(begin, &calls_at(module, marker::END, *site)) {
        let Some(about) = variable.variable() else { continue };
        let name = about.name;
        let is_exempt = name.is_empty()
            || name == "this"
            || name.starts_with("__")
            || named.contains(&name)
            || (variable.is_global_variable()
                && (variable.is_read_only() || declared.contains(&name)));
        let is_reference = variable.is_argument() || about.shape == Some(Shape::Reference);
        let category = match about.shape {
            Some(Shape::Number) => Category::Scalar,
            Some(Shape::Pointer) => Category::Pointer,
            _ => Category::Aggregate,
        };
        let location = location_of(user).unwrap_or_else(|| construct.location.clone());
        match rules.of(category) {
            _ if is_exempt => {}
            Implicit::Refused if !about.is_const => errors.push(rules.refusal(&name, &location)),
            Implicit::Usual | Implicit::Refused => {}
            // The construct's own rules already give these.
            Implicit::Given(Role::FirstPrivate | Role::Data(_))
                if rules.clause() == "defaultmap" && category != Category::Aggregate => {}
            Implicit::Given(Role::Data(movement))
                if movement.must_be_present || (movement.to_device && movement.to_host) => {}
            Implicit::Given(_) if is_reference => {
                let message = format!(
                    "'{}' is not supported for '{name}', which is a reference or is shared by the host's threads",
                    rules.clause()
                );
                errors.push(Diagnostic::error(&location, message).with_hint("name it in a clause"));
            }
            Implicit::Given(role) => {
                let index = construct.operands.len();
                mark_operand(&Builder::before(module, begin), *site, index, variable, category);
                construct.operands.push(Operand { text: name, location, role });
            }
        }
    }
    errors
}

/// Returns the unit with the new operands.
pub fn apply_defaults(module: &Module, unit: &Unit, diagnostics: &mut Vec<Diagnostic>) -> Unit {
    let mut result = unit.clone();
    // Inner constructs first, since the markers that they gain are uses for the outer ones.
    for defaults in unit.defaults.iter().rev() {
        let declared =
            if defaults.rules.clause() == "default" { &[] } else { &unit.target_variables[..] };
        for begin in calls_at(module, marker::BEGIN, defaults.site) {
            let construct = &mut result.constructs[defaults.site];
            diagnostics.extend(apply(module, begin, defaults, declared, construct));
        }
    }
    result
}

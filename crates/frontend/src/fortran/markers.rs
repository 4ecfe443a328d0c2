//! Writes a construct's marker calls: its values, the variables that it uses, and its operands.

use super::construct::Rewriter;
use super::structure::{Class, Do};
use super::symbols::ScopeId;
use super::text;
use super::used::{Used, flags_of, root_of};
use gangway_directives::directive::{Expression, Plan, Value, Variable};
use gangway_directives::fortran_marker::flags::*;
use gangway_directives::unit::{Kind, Movement, Operand, Role};
use std::collections::BTreeMap;
use std::ops::RangeInclusive;

/// The user may have given the intrinsics' own names to something else.
pub const USE: &str = "use gangway_markers, gangway_int => int, gangway_present => present, \
    gangway_merge => merge, gangway_real => real, gangway_kind => kind, \
    gangway_lbound => lbound, gangway_ubound => ubound, gangway_allocated => allocated";

pub fn begin(site: usize) -> String {
    format!("if (gangway_mark_begin({site}_4)) then")
}

pub fn begin_alone(site: usize) -> String {
    format!("if (gangway_mark_begin({site}_4)) continue")
}

pub fn end(site: usize) -> Vec<String> {
    vec![format!("call gangway_mark_end({site}_4)"), "end if".to_owned()]
}

/// An integer value as an expression of kind 8.
pub fn number(value: &Value) -> String {
    match value {
        Value::Integer(expression) => format!("gangway_int({}, 8)", expression.text),
        Value::Constant(number) => format!("{number}_8"),
        Value::Condition { .. } => "1_8".to_owned(),
    }
}

fn if_present(designator: &str, flags: u32) -> String {
    if flags & OPTIONAL == 0 {
        String::new()
    } else {
        format!("if (gangway_present({})) ", root_of(designator))
    }
}

fn truth(when: &Option<Expression>, unless: &Option<Expression>) -> String {
    let spelt = |expression: &Option<Expression>, absent: &str| match expression {
        Some(bare_self) if bare_self.text == "1" => ".true.".to_owned(),
        Some(expression) => format!("({})", expression.text),
        None => absent.to_owned(),
    };
    format!("{} .and. .not. {}", spelt(when, ".true."), spelt(unless, ".false."))
}

impl Rewriter<'_> {
    pub fn markers(
        &mut self,
        scope: ScopeId,
        site: usize,
        plan: &mut Plan,
        covered: Option<RangeInclusive<usize>>,
    ) -> Vec<String> {
        // The variable of a loop around is private already, and programs expect it to keep its value.
        let around =
            covered.as_ref().map(|lines| self.indices_around(*lines.start())).unwrap_or_default();
        plan.construct
            .operands
            .retain(|it| it.role != Role::Private || !around.contains(&it.text.as_str()));
        self.settle_operands(scope, plan);
        let mut used = BTreeMap::new();
        if let (Kind::Compute(_), Some(lines)) = (&plan.construct.kind, covered) {
            used = self.used_by(scope, lines.clone());
            self.check_default_none(scope, plan, lines.clone(), &used);
            self.share_resident_scalars(scope, plan, lines.clone(), &used);
            used.extend(self.pieces(scope, plan, lines));
        }
        if matches!(plan.construct.kind, Kind::Compute(_) | Kind::Data { .. } | Kind::HostData) {
            let operands = plan.variables.iter().filter_map(|it| text::designator(&it.text));
            operands.for_each(|(parts, _)| self.note_used(scope, &parts, 0, &mut used));
        }

        let mut statements = Vec::new();
        for (name, Used { flags, .. }) in used {
            let guard = if_present(&name, flags);
            statements.push(format!(
                "{guard}call gangway_mark_variable({site}_4, {flags}_4, {name}, '{name} ')"
            ));
        }
        let mut if_true = Vec::new();
        let mut condition = None;
        for (slot, value) in plan.values.iter().enumerate() {
            let call = format!("call gangway_mark_value({site}_4, {slot}_4, {})", number(value));
            match value {
                Value::Condition { when, unless } => condition = Some(truth(when, unless)),
                // OpenMP's condition is its device's code.
                Value::Integer(code) if plan.construct.condition == Some(slot as u32) => {
                    condition = Some(format!("{} /= 0", code.text));
                }
                _ => {
                    statements.push(call);
                    continue;
                }
            }
            if_true.push(call);
        }
        for (index, operand) in plan.construct.operands.iter().enumerate() {
            let (flags, name) = (self.operand_flags(scope, &operand.text), &operand.text);
            let moves = condition.is_some() && matches!(operand.role, Role::Data(_) | Role::Attach);
            let guard = if_present(name, flags);
            let call =
                format!("{guard}call gangway_mark_operand({site}_4, {index}_4, {flags}_4, {name})");
            if moves { &mut if_true } else { &mut statements }.push(call);
        }
        if let Some(condition) = condition {
            statements.push(format!("if ({condition}) then"));
            statements.extend(if_true.into_iter().chain(["end if".to_owned()]));
        }
        statements
    }

    pub fn indices_around(&self, at: usize) -> Vec<&str> {
        let outer = |line: &usize| self.places[*line].within.filter(|outer| outer < line);
        let loops = std::iter::successors(outer(&at), outer)
            .filter(|line| self.places[*line].class == Class::Do);
        loops.filter_map(|line| Do::read(&self.lines[line].squeezed)?.index()).collect()
    }

    fn operand_flags(&self, scope: ScopeId, designator: &str) -> u32 {
        let parts = text::designator(designator).unwrap_or_default().0;
        let root = parts.first().and_then(|root| self.symbols.find(scope, root.name));
        let is_subscripted = parts.last().is_some_and(|last| last.subscripts.is_some());
        root.map_or(0, |root| flags_of(root.symbol))
            | if is_subscripted { SUBSCRIPTED } else { 0 }
            | if parts.len() > 1 { COMPONENT } else { 0 }
    }

    /// Replaces COMMON blocks by their members, and drops named constants, which need no clause.
    pub fn settle_operands(&mut self, scope: ScopeId, plan: &mut Plan) {
        plan.variables.clear();
        for operand in std::mem::take(&mut plan.construct.operands) {
            let mut names = vec![operand.text.clone()];
            if let Some(block) = operand.text.strip_prefix('/').map(|it| it.trim_end_matches('/')) {
                let members =
                    self.symbols.outward(scope).flat_map(|it| &self.symbols.scopes[it].commons);
                names = members
                    .filter(|(name, _)| name == block)
                    .map(|(_, member)| member.clone())
                    .collect();
                if names.is_empty() {
                    let message = format!("there is no COMMON block '{}' here", operand.text);
                    self.error(&operand.location, message, "name its variables");
                }
            }
            for text in names {
                let symbol = self.symbols.find(scope, root_of(&text)).map(|found| found.symbol);
                if !symbol.is_some_and(|it| it.has("parameter")) {
                    let operand = Operand { text, ..operand.clone() };
                    self.check_operand(scope, &operand);
                    add_operand(plan, operand);
                }
            }
        }
    }

    /// A scalar that another file's module keeps on the device is shared, and not `firstprivate`.
    fn share_resident_scalars(
        &self,
        scope: ScopeId,
        plan: &mut Plan,
        lines: RangeInclusive<usize>,
        used: &BTreeMap<String, Used>,
    ) {
        for name in used.keys() {
            let is_shared = self.symbols.find(scope, name).is_some_and(|found| {
                let is_imported = *self.symbols.scopes[found.scope].lines.start() == usize::MAX;
                is_imported && self.symbols.is_resident(found) && found.symbol.rank() == 0
            });
            if is_shared && !self.is_covered(name, plan, lines.clone()) {
                let role = Role::Data(Movement { must_be_present: true, ..Movement::default() });
                add_operand(
                    plan,
                    Operand { text: name.clone(), location: plan.construct.location.clone(), role },
                );
            }
        }
    }
}

pub fn add_operand(plan: &mut Plan, operand: Operand) {
    let base = Expression { text: operand.text.clone(), location: operand.location.clone() };
    plan.variables.push(Variable { text: operand.text.clone(), base, dimensions: Vec::new() });
    plan.construct.operands.push(operand);
}

//! Writes a construct's marker calls: its values, the variables that it uses, and its operands.

use super::construct::Rewriter;
use super::lines::Kind as LineKind;
use super::structure::{Class, Do, without_construct_name};
use super::symbols::{Found, ScopeId, ScopeKind, Symbol};
use super::text::{self, Part};
use gangway_directives::directive::{Expression, Plan, Value, Variable};
use gangway_directives::fortran_marker::flags::*;
use gangway_directives::unit::{Kind, Movement, Operand, Role};
use std::collections::{BTreeMap, HashSet};
use std::ops::RangeInclusive;

/// The user may have given the intrinsics' own names to something else.
pub const USE: &str = "use gangway_markers, gangway_int => int, gangway_present => present, \
    gangway_merge => merge, gangway_real => real, gangway_kind => kind";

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

/// A variable that a construct uses.
pub struct Used {
    pub flags: u32,
    /// The first line that names it.
    pub line: usize,
}

fn flags_of(symbol: &Symbol) -> u32 {
    let bounds = symbol.bounds.as_deref().unwrap_or_default();
    let is_strided =
        bounds.ends_with(':') && !symbol.has("allocatable") && !symbol.has("contiguous");
    let may_alias =
        symbol.has("pointer") || (symbol.has("target") && symbol.has("dummy") && symbol.rank() > 0);
    let bits = [
        (POINTER, may_alias || bounds.ends_with('*')),
        (STRIDED, is_strided),
        (OPTIONAL, symbol.has("optional")),
        (IN_COMMON, symbol.has("common")),
        (ASSOCIATED, symbol.has("associate")),
    ];
    bits.into_iter().filter(|(_, is_set)| *is_set).map(|(bit, _)| bit).sum()
}

fn root_of(designator: &str) -> &str {
    text::name(designator).unwrap_or_default().0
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
            self.share_resident_scalars(scope, plan, lines, &used);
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

    pub fn used_by(&self, scope: ScopeId, lines: RangeInclusive<usize>) -> BTreeMap<String, Used> {
        let mut used = BTreeMap::new();
        self.collect_used(scope, lines, &mut used, &mut HashSet::new());
        used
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

    fn note_used(
        &self,
        scope: ScopeId,
        parts: &[Part],
        line: usize,
        used: &mut BTreeMap<String, Used>,
    ) {
        let found = self.symbols.resolve(scope, parts);
        let Some(Found { symbol: root, scope: own, .. }) = found.first() else { return };
        if root.has("associate") {
            let selector = text::designator(&root.selector).unwrap_or_default().0;
            let meaning = |scope| Some(self.symbols.find(scope?, selector.first()?.name)?.scope);
            let outside = meaning(self.symbols.scopes[*own].host);
            if outside.is_some() && outside == meaning(Some(scope)) {
                self.note_used(scope, &selector, line, used);
            }
            return;
        }
        let is_call = parts[0].subscripts.is_some()
            && root.rank() == 0
            && parts[0].subscripts.is_none_or(|it| text::find(it, ":").is_none());
        if !root.is_variable()
            || is_call
            || root.has("equivalence")
            || root.bounds.as_deref() == Some("..")
        {
            return;
        }
        used.entry(parts[0].name.to_owned()).or_insert(Used { flags: flags_of(root), line });
        // The markers may only read a descriptor that surely exists.
        let is_fixed = |it: &&Found| !it.symbol.is_dynamic() && it.symbol.rank() == 0;
        let depth = found.iter().take_while(is_fixed).count();
        if let Some(component) = found.get(depth).filter(|it| depth > 0 && it.symbol.is_dynamic()) {
            let name = parts[..=depth].iter().map(|part| part.name).collect::<Vec<_>>().join("%");
            let flags = flags_of(component.symbol) | (flags_of(root) & OPTIONAL) | COMPONENT;
            used.entry(name).or_insert(Used { flags, line });
        }
    }

    /// The variables that `lines` name, and those of the internal procedures that they call.
    fn collect_used(
        &self,
        scope: ScopeId,
        lines: RangeInclusive<usize>,
        used: &mut BTreeMap<String, Used>,
        called: &mut HashSet<ScopeId>,
    ) {
        for at in lines {
            let line = &self.lines[at];
            let statement = without_construct_name(&line.squeezed).1;
            let action = text::action(statement);
            let pieces = match Do::read(statement) {
                _ if line.kind == LineKind::Foreign
                    || self.places[at].class == Class::Specification =>
                {
                    continue;
                }
                // What is not in parentheses is a keyword.
                _ if line.kind == LineKind::OpenMp => {
                    [line.squeezed.find('(').map_or("", |open| &line.squeezed[open..]), ""]
                }
                Some(found) if line.kind == LineKind::Statement => [found.control, ""],
                _ if text::assigned(action).is_some() => {
                    [&statement[..statement.len() - action.len()], action]
                }
                _ => [
                    &statement[..statement.len() - action.len()],
                    action.strip_prefix("call").unwrap_or(action),
                ],
            };
            let own_scope = self.places[at].scope.unwrap_or(scope);
            for parts in pieces.into_iter().flat_map(text::designators) {
                let [here, there] =
                    [scope, own_scope].map(|it| self.symbols.find(it, parts[0].name));
                let Some(found) = here.filter(|it| there.is_some_and(|own| own.scope == it.scope))
                else {
                    continue;
                };
                self.note_used(scope, &parts, at, used);
                let is_internal = self.symbols.scopes[found.scope].kind != ScopeKind::Module;
                if let Some(callee) =
                    found.symbol.definition.filter(|it| is_internal && called.insert(*it))
                {
                    self.collect_used(
                        scope,
                        self.symbols.scopes[callee].lines.clone(),
                        used,
                        called,
                    );
                }
            }
        }
    }

    /// Whether a clause that counts for `lines` names the variable, or it is a loop's index there.
    pub fn is_covered(&self, name: &str, plan: &Plan, lines: RangeInclusive<usize>) -> bool {
        let outer = self.open.iter().map(|open| &self.unit.constructs[open.site]);
        let mut operands = outer.chain([&plan.construct]).flat_map(|it| &it.operands);
        operands.any(|operand| root_of(&operand.text) == name)
            || self.is_private_within(name, lines)
    }

    /// Whether a loop or a directive on those lines makes a variable private.
    pub fn is_private_within(&self, name: &str, lines: RangeInclusive<usize>) -> bool {
        let covers = |at: usize| {
            let line = &self.lines[at];
            let is_named = |it: &[Part]| it[0].name == name;
            match Do::read(&line.squeezed) {
                _ if matches!(line.kind, LineKind::Directive | LineKind::OpenMp) => {
                    // OpenMP's other clauses read or write the variable outside.
                    let makes_private = |clause: &str| match line.kind {
                        LineKind::OpenMp => clause == "private",
                        _ => clause.ends_with("private") || clause.ends_with("reduction"),
                    };
                    let words = if line.kind == LineKind::OpenMp {
                        line.text.replace(" (", "(")
                    } else {
                        line.squeezed.clone()
                    };
                    text::designators(&words).iter().any(|clause| {
                        let list = clause[0].subscripts.filter(|_| makes_private(clause[0].name));
                        list.is_some_and(|list| {
                            text::designators(list).iter().any(|it| is_named(it))
                        })
                    })
                }
                Some(found) if found.is_concurrent() => {
                    ['(', ',', ':'].iter().any(|it| found.control.contains(&format!("{it}{name}=")))
                }
                found => found.is_some_and(|found| found.index() == Some(name)),
            }
        };
        lines.into_iter().any(covers)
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

//! Finds the variables that a construct's statements use.

use super::construct::Rewriter;
use super::lines::{Kind as LineKind, Line};
use super::structure::{Class, Do, without_construct_name};
use super::symbols::{Found, ScopeId, ScopeKind, Symbol};
use super::text::{self, Part};
use gangway_directives::directive::Plan;
use gangway_directives::fortran_marker::flags::*;
use std::collections::{BTreeMap, HashSet};
use std::ops::RangeInclusive;

/// A variable that a construct uses.
pub struct Used {
    pub flags: u32,
    /// The first line that names it.
    pub line: usize,
}

pub fn flags_of(symbol: &Symbol) -> u32 {
    let bounds = symbol.bounds.as_deref().unwrap_or_default();
    let is_strided =
        bounds.ends_with(':') && !symbol.has("allocatable") && !symbol.has("contiguous");
    let has_other_names =
        symbol.has("equivalence") || (symbol.has("target") && symbol.has("dummy"));
    let may_alias = symbol.has("pointer") || (has_other_names && symbol.rank() > 0);
    // Before Fortran 77, a last bound of 1 stood for any size.
    let is_unsized = bounds.ends_with('*')
        || (symbol.has("dummy") && text::split(bounds, ",").last() == Some(&"1"));
    let bits = [
        (POINTER, may_alias || is_unsized),
        (UNSIZED, is_unsized),
        (STRIDED, is_strided),
        (OPTIONAL, symbol.has("optional")),
        (IN_COMMON, symbol.has("common") || symbol.has("equivalence")),
        (ASSOCIATED, symbol.has("associate")),
    ];
    bits.into_iter().filter(|(_, is_set)| *is_set).map(|(bit, _)| bit).sum()
}

pub fn root_of(designator: &str) -> &str {
    text::name(designator).unwrap_or_default().0
}

impl Rewriter<'_> {
    pub fn used_by(&self, scope: ScopeId, lines: RangeInclusive<usize>) -> BTreeMap<String, Used> {
        let mut used = BTreeMap::new();
        self.collect_used(scope, lines, &mut used, &mut HashSet::new());
        used
    }

    pub fn note_used(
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
            || (root.has("equivalence") && root.rank() == 0)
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

    /// The arrays inside records that a region uses, that clauses of this file name, and that it
    /// reaches in no other way.
    pub fn pieces(
        &self,
        scope: ScopeId,
        plan: &Plan,
        lines: RangeInclusive<usize>,
    ) -> BTreeMap<String, Used> {
        let is_directive =
            |line: &&Line| matches!(line.kind, LineKind::Directive | LineKind::OpenMp);
        let clauses =
            self.lines.iter().filter(is_directive).filter(|line| line.squeezed.contains('%'));
        let named: HashSet<_> = clauses
            .flat_map(|line| text::designators(&line.squeezed))
            .filter_map(|it| Some(it.get(1)?.name))
            .collect();
        let mut pieces = BTreeMap::new();
        let mut whole: HashSet<_> = plan.variables.iter().map(|it| it.text.as_str()).collect();
        for at in lines.filter(|at| !named.is_empty() && self.lines[*at].kind != LineKind::Foreign)
        {
            let action = text::action(&self.lines[at].squeezed);
            let called = action.strip_prefix("call").unwrap_or_default();
            for parts in
                [&self.lines[at].squeezed, action, called].into_iter().flat_map(text::designators)
            {
                let own_scope = self.places[at].scope.unwrap_or(scope);
                match self.symbols.resolve(own_scope, &parts)[..] {
                    // An internal procedure may use all of any record.
                    [root]
                        if root.symbol.definition.is_some()
                            && self.symbols.scopes[root.scope].kind != ScopeKind::Module =>
                    {
                        return BTreeMap::new();
                    }
                    [root, array, ..] if array.symbol.is_variable() => {
                        let is_plain = flags_of(root.symbol) == 0
                            && root.symbol.rank() == 0
                            && !root.symbol.is_dynamic();
                        let is_outer = self
                            .symbols
                            .find(scope, parts[0].name)
                            .is_some_and(|it| it.scope == root.scope);
                        let is_piece = array.symbol.rank() > 0
                            && !array.symbol.is_dynamic()
                            && array.symbol.type_name().is_none();
                        if is_plain && is_outer && is_piece && named.contains(parts[1].name) {
                            let name = format!("{}%{}", parts[0].name, parts[1].name);
                            pieces
                                .entry(name)
                                .or_insert(Used { flags: COMPONENT | PIECE, line: at });
                        }
                    }
                    _ => _ = whole.insert(parts[0].name),
                }
            }
        }
        pieces.retain(|name, _| !whole.contains(root_of(name)));
        pieces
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
}

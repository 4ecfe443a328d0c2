//! The declarative directives: `declare target`, `declare variant`, `declare reduction` and `requires`.

use super::peek;
use crate::fortran::construct::Rewriter;
use crate::fortran::lines::{Kind as LineKind, Line};
use crate::fortran::symbols::{ScopeId, ScopeKind};
use crate::fortran::text;
use gangway_directives::diagnostic::{Diagnostic, Location};
use gangway_directives::directive::{Expression, RoutineClauses, Variable};
use gangway_directives::openmp::{Context, Directive, Leaf, lower, spelled_operator};
use gangway_directives::unit::{Kind, Levels};

/// The name of the constant that records a reduction.
fn reduction_symbol(identifier: &str) -> String {
    let spelt = identifier.replace('+', "plus").replace('*', "times").replace('-', "minus");
    format!("gangway_reduction_{}", spelt.replace(|it| !text::is_name_part(it), "_"))
}

impl Rewriter<'_> {
    /// Handles the directive at `at` if it is declarative.
    pub(super) fn openmp_declaration(&mut self, at: usize, scope: ScopeId, leaf: Leaf) -> bool {
        match leaf {
            Leaf::DeclareTarget => self.declare_target(at, scope),
            Leaf::DeclareVariant => self.declare_variant(at, scope),
            Leaf::Requires => self.requires(at),
            Leaf::DeclareReduction => self.declare_reduction(at, scope),
            // Flang checks it, and carries it to the files that use a module.
            Leaf::DeclareMapper => {}
            _ => return false,
        }
        true
    }

    /// Flang keeps only the forms that it can compile. A region needs just to know of the others.
    fn declare_reduction(&mut self, at: usize, scope: ScopeId) {
        let line = &self.lines[at];
        let Some(Directive { argument, location, .. }) = peek(line, Context::default()).0 else {
            return;
        };
        let [name, types, combiner] = &argument[..] else { return };
        let is_for_flang = text::name(&name[0].text).is_some()
            && types.len() == 1
            && text::find(&combiner[0].text, "=").is_some()
            && line.squeezed.contains(")initializer(");
        if !is_for_flang {
            self.remove(at);
            self.record(scope, reduction_symbol(&name[0].text), &location);
        }
    }

    fn requires(&mut self, at: usize) {
        if self.lines[at].squeezed.starts_with("requiresatomic")
            && !self.lines[at].squeezed.contains("unified")
        {
            return;
        }
        if let Some(directive) = self.take_openmp(at).filter(|it| it.clauses.needs_shared_memory)
            && !std::mem::replace(&mut self.unit.needs_shared_memory, true)
        {
            self.diagnostics.push(lower::shared_memory_warning(&directive));
        }
    }

    fn device_routine(
        &mut self,
        scope: ScopeId,
        name: Option<Expression>,
        location: &Location,
        bind: Option<String>,
    ) {
        let levels = Levels { gang: true, ..Levels::default() };
        self.routine(scope, location, RoutineClauses { name, levels, bind, nohost: false });
    }

    /// A variant for the host is left to Flang.
    fn declare_variant(&mut self, at: usize, scope: ScopeId) {
        let is_for_device = |it: &Directive| it.clauses.matches_device && !it.clauses.matches_host;
        let Some(directive) = peek(&self.lines[at], Context::default()).0.filter(is_for_device)
        else {
            return;
        };
        let (base, variant) = match &directive.argument[..] {
            [variant] => (None, variant),
            [base, variant] => (Some(base[0].clone()), variant),
            _ => return,
        };
        self.remove(at);
        // Flang drops an internal procedure that nothing calls.
        let name = &variant[0].text;
        let found = self.symbols.find(scope, name).filter(|it| it.symbol.definition.is_some());
        if let Some(host) =
            found.map(|it| &self.symbols.scopes[it.scope]).filter(|it| it.kind != ScopeKind::Module)
        {
            let is_internal = |at: &usize| self.lines[*at].squeezed == "contains";
            let contains = host.lines.clone().find(is_internal).unwrap_or(*host.lines.end());
            let own = found
                .and_then(|it| it.symbol.definition)
                .map(|it| self.symbols.scopes[it].lines.clone());
            let is_called = |line: usize| {
                self.lines[line].kind == LineKind::Statement
                    && own.as_ref().is_some_and(|own| !own.contains(&line))
                    && self.mentions(line, line, name)
            };
            if own.as_ref().is_some_and(|own| *own.start() > contains)
                && !host.lines.clone().any(is_called)
            {
                let message =
                    format!("the variant '{name}' is an internal procedure that nothing calls");
                return self.error(&directive.location, message, "move it to a module");
            }
        }
        self.device_routine(scope, base, &directive.location, Some(variant[0].text.clone()));
    }

    /// A function may be declared as a scalar is. Then its calls tell, or that it is not saved.
    fn is_procedure(&self, scope: ScopeId, name: &str) -> bool {
        let own = &self.symbols.scopes[scope];
        let Some(found) = self.symbols.find(scope, name).filter(|_| own.name != name) else {
            return !name.starts_with('/');
        };
        let is_called = || {
            let statements = self.lines[own.lines.clone()]
                .iter()
                .flat_map(|line| text::designators(&line.squeezed));
            statements.into_iter().any(|it| {
                it[0].name == name && it[0].subscripts.is_some_and(|it| !it.contains(':'))
            })
        };
        let is_data = found.symbol.has("parameter") || found.symbol.rank() > 0;
        !is_data && (!found.symbol.is_variable() || is_called())
    }

    fn declare_target(&mut self, at: usize, scope: ScopeId) {
        let Some(directive) = self.take_openmp(at) else { return };
        let names = [directive.argument.concat(), directive.clauses.entered.clone()].concat();
        if names.is_empty() && directive.clauses.linked.is_empty() {
            if self.symbols.scopes[scope].kind == ScopeKind::Procedure {
                return self.device_routine(scope, None, &directive.location, None);
            }
            let hint = "put it after a procedure's heading, or write 'declare target(name)'";
            return self.error(
                &directive.location,
                "this 'declare target' stands in no procedure",
                hint,
            );
        }
        let mut variables = Vec::new();
        for name in names {
            if self.is_procedure(scope, &name.text) {
                self.device_routine(scope, Some(name), &directive.location, None);
            } else if self.symbols.find(scope, &name.text).is_none_or(|it| !it.symbol.is_dynamic())
            {
                // What an allocatable variable or a pointer holds is for the program to map.
                variables.push(Variable::whole(&text::squeeze(&name.text), &name.location));
            }
        }
        // A device cannot map anything, so a region maps what such a procedure saves.
        if !variables.is_empty() && !self.is_device_procedure(scope) {
            let mut plan = lower::declare(&directive, &variables);
            plan.construct.kind = Kind::Data { default: None };
            self.declare(at, scope, plan);
        }
    }

    fn is_device_procedure(&self, scope: ScopeId) -> bool {
        let own = &self.symbols.scopes[scope];
        let is_for_procedure = |line: &Line| {
            line.squeezed.strip_prefix("declaretarget").is_some_and(|rest| {
                !rest.contains('(')
                    || text::designators(rest).iter().any(|it| it[0].name == own.name)
            })
        };
        own.kind == ScopeKind::Procedure
            && (self.routines.contains_key(&scope) || own.directives.iter().any(is_for_procedure))
    }

    pub(super) fn choose_reducers(
        &self,
        scope: ScopeId,
        directive: &mut Directive,
    ) -> Vec<Diagnostic> {
        let is_number = |ty: &Expression| {
            ["integer", "real", "double", "complex"].iter().any(|it| ty.text.starts_with(it))
        };
        directive.clauses.choose_reducers(|wanted| {
            let declared = self.symbols.visible_directives(scope).filter_map(|(_, line)| {
                let found = peek(line, Context::default())
                    .0
                    .filter(|it| it.leaves == [Leaf::DeclareReduction])?;
                let [name, types, combiner] = &found.argument[..] else { return None };
                let operator =
                    spelled_operator(&combiner[0].text).filter(|_| types.iter().all(is_number));
                (name[0].text == wanted).then_some(operator)
            });
            let declared: Vec<_> = declared.collect();
            let symbol = reduction_symbol(wanted);
            let is_recorded = self.symbols.scopes.iter().any(|it| it.symbols.contains_key(&symbol));
            if declared.is_empty() && is_recorded { vec![None] } else { declared }
        })
    }
}

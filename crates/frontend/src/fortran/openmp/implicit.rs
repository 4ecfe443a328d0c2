//! The variables that a construct uses with no clause: `default`, `defaultmap`, and the rules for
//! scalars. Only the front end knows which of Fortran's names are variables, and of what kind.

use crate::fortran::construct::Rewriter;
use crate::fortran::markers::add_operand;
use crate::fortran::symbols::{ScopeId, Symbol};
use crate::fortran::used::Used;
use gangway_directives::directive::{Plan, Variable};
use gangway_directives::openmp::{Category, Directive, Implicit, Map};
use gangway_directives::unit::{Movement, Operand, Role};

fn category(symbol: &Symbol) -> Category {
    let is_number =
        !["type", "class", "character"].iter().any(|it| symbol.type_text.starts_with(it));
    match () {
        _ if symbol.has("pointer") => Category::Pointer,
        _ if symbol.has("allocatable") => Category::Allocatable,
        _ if symbol.rank() == 0 && is_number => Category::Scalar,
        _ => Category::Aggregate,
    }
}

/// A variable that a construct uses, and that neither a clause nor a loop accounts for.
struct Unnamed {
    variable: Variable,
    symbol: Symbol,
    is_resident: bool,
}

impl Rewriter<'_> {
    fn unnamed(
        &self,
        at: usize,
        scope: ScopeId,
        last: usize,
        directive: &Directive,
    ) -> Vec<Unnamed> {
        let describe = |(name, Used { line, .. }): (String, Used)| {
            let found = self.symbols.find(scope, &name)?;
            let is_covered =
                directive.clauses.names(&name) || self.is_private_within(&name, at + 1..=last);
            (!is_covered).then(|| Unnamed {
                variable: Variable::whole(&name, &self.lines[line].location),
                symbol: found.symbol.clone(),
                is_resident: self.symbols.is_resident(found),
            })
        };
        self.used_by(scope, at + 1..=last).into_iter().filter_map(describe).collect()
    }

    pub(super) fn apply_default_sharing(
        &mut self,
        at: usize,
        scope: ScopeId,
        last: usize,
        directive: &mut Directive,
    ) {
        let rules = directive.clauses.default_sharing;
        if rules.is_usual() {
            return;
        }
        // A loop around the construct has made its index private, and it keeps its value.
        let indices: Vec<_> = self.indices_around(at).into_iter().map(str::to_owned).collect();
        for Unnamed { variable, symbol, .. } in self.unnamed(at, scope, last, directive) {
            match rules.of(category(&symbol)) {
                Implicit::Given(Role::Private) => directive.clauses.private.push(variable),
                Implicit::Given(_) => directive.clauses.first_private.push(variable),
                _ if indices.contains(&variable.text) && !self.on_device.directives.is_empty() => {}
                _ => self.diagnostics.push(rules.refusal(&variable.text, &variable.base.location)),
            }
        }
    }

    pub(super) fn apply_default_maps(
        &mut self,
        at: usize,
        scope: ScopeId,
        last: usize,
        directive: &mut Directive,
    ) {
        let rules = directive.clauses.default_maps;
        for Unnamed { variable, symbol, is_resident } in self.unnamed(at, scope, last, directive) {
            let category = category(&symbol);
            let is_shared_scalar = symbol.rank() == 0
                && (symbol.is_dynamic()
                    || symbol.has("target")
                    || symbol.type_text.starts_with("character"));
            let is_mapped = (is_shared_scalar && !self.is_record(scope, &variable.text))
                || self.has_mapper(scope, &variable.text);
            let movement = match rules.of(category) {
                _ if is_resident => continue,
                Implicit::Refused => {
                    self.diagnostics.push(rules.refusal(&variable.text, &variable.base.location));
                    continue;
                }
                // Only the part that the region uses is mapped, so another part may be present.
                Implicit::Given(Role::Data(movement))
                    if movement == Movement::both_ways() && symbol.rank() > 0 =>
                {
                    continue;
                }
                Implicit::Given(Role::Data(movement)) => movement,
                Implicit::Given(_) => {
                    directive.clauses.first_private.push(variable);
                    continue;
                }
                Implicit::Usual if is_mapped => Movement::both_ways(),
                Implicit::Usual => continue,
            };
            // The actual argument may be a constant.
            let to_host = movement.to_host && (symbol.has("pointer") || !symbol.has("intent(in)"));
            let movement = Movement { to_host, ..movement };
            directive.clauses.maps.push(Map::new(variable, movement));
        }
    }

    /// In OpenMP a scalar is `firstprivate` even if a construct around the region maps it.
    pub(super) fn copy_outer_scalars(
        &self,
        at: usize,
        scope: ScopeId,
        last: usize,
        directive: &Directive,
        plan: &mut Plan,
    ) {
        let outer: Vec<_> =
            self.open.iter().flat_map(|open| &self.unit.constructs[open.site].operands).collect();
        for Unnamed { variable, symbol, is_resident } in self.unnamed(at, scope, last, directive) {
            let is_mapped_outside = outer.iter().any(|operand| operand.text == variable.text);
            if category(&symbol) == Category::Scalar && is_mapped_outside && !is_resident {
                let location = directive.location.clone();
                add_operand(
                    plan,
                    Operand { text: variable.text, location, role: Role::FirstPrivate },
                );
            }
        }
    }
}

//! `declare` and `routine`, and what carries them to the files that use a module.

use super::construct::Rewriter;
use super::lines::Kind as LineKind;
use super::markers;
use super::structure::Class;
use super::symbols::{RESIDENT_PREFIX, ROUTINE_PREFIX, ScopeId, ScopeKind};
use super::text;
use gangway_directives::diagnostic::Location;
use gangway_directives::directive::{Meaning, Plan, RoutineClauses};
use gangway_directives::fortran_marker::CONSTRUCTOR;
use gangway_directives::unit::{Kind, Levels, Movement, Role, Routine};

impl Rewriter<'_> {
    /// The `contains` of a program unit, or else its `end`.
    fn boundary(&self, unit: ScopeId) -> usize {
        let lines = self.symbols.scopes[unit].lines.clone();
        let is_own = |at: &usize| {
            self.places[*at].class == Class::Boundary && self.places[*at].scope == Some(unit)
        };
        lines.clone().find(is_own).unwrap_or(*lines.end())
    }

    /// Notes a name in a scope, and in its module file if it has one.
    pub fn record(&mut self, scope: ScopeId, name: String, location: &Location) {
        let is_new = !self.symbols.scopes[scope].symbols.contains_key(&name);
        self.symbols.scopes[scope].symbol(&name).add("parameter");
        if is_new && self.symbols.scopes[scope].kind == ScopeKind::Module {
            let access = if self.symbols.scopes[scope].host.is_none() { ", private" } else { "" };
            self.edits.insert_first(
                self.boundary(scope),
                location,
                &format!("integer, parameter{access} :: {name} = 0"),
            );
        }
    }

    pub fn routine(&mut self, scope: ScopeId, location: &Location, clauses: RoutineClauses) {
        let own = &self.symbols.scopes[scope];
        let name = match clauses.name {
            Some(name) => name.text,
            None if own.kind == ScopeKind::Procedure => own.name.clone(),
            None => {
                let hint = "put it after the procedure's heading, or write 'routine(name)'";
                return self.error(location, "this 'routine' stands in no procedure", hint);
            }
        };
        let defined = self.symbols.find(scope, &name).and_then(|found| found.symbol.definition);
        self.routines.extend(
            if own.name == name { Some(scope) } else { defined }.map(|it| (it, clauses.levels)),
        );
        let module = self
            .symbols
            .outward(scope)
            .find(|it| self.symbols.scopes[*it].kind == ScopeKind::Module);
        if let Some(module) = module {
            self.record(module, format!("{ROUTINE_PREFIX}{name}"), location);
        }
        let RoutineClauses { levels, bind, nohost, .. } = clauses;
        self.unit.routines.push(Routine { name, location: location.clone(), levels, bind, nohost });
    }

    /// Adds the routines of the modules that other files define, whose levels only matter there.
    pub fn import_routines(&mut self) {
        let Some(location) = self
            .unit
            .constructs
            .first()
            .map(|it| &it.location)
            .or(self.unit.routines.first().map(|it| &it.location))
            .cloned()
        else {
            return;
        };
        let names = self.symbols.scopes.iter().flat_map(|scope| scope.symbols.keys());
        let mut names: Vec<_> =
            names.filter_map(|name| name.strip_prefix(ROUTINE_PREFIX)).collect();
        names.sort_unstable();
        for name in names {
            if self.unit.routines.iter().all(|known| known.name != name) {
                let (name, location) = (name.to_owned(), location.clone());
                self.unit.routines.push(Routine {
                    name,
                    location,
                    levels: Levels::default(),
                    bind: None,
                    nohost: false,
                });
            }
        }
    }

    fn is_statement_function(&self, at: usize, scope: ScopeId) -> bool {
        text::assigned(&self.lines[at].squeezed).is_some_and(|target| {
            let is_array =
                self.symbols.find(scope, target[0].name).is_some_and(|it| it.symbol.rank() > 0);
            !is_array && target[0].subscripts.is_some_and(|it| !it.contains(':'))
        })
    }

    fn first_executable(&self, from: usize, scope: ScopeId) -> usize {
        let is_executable = |at: &usize| {
            let (line, place) = (&self.lines[*at], &self.places[*at]);
            place.scope == Some(scope)
                && match line.kind {
                    LineKind::Statement => {
                        place.class != Class::Specification
                            && !self.is_statement_function(*at, scope)
                    }
                    LineKind::Directive => {
                        !["declare", "routine"].iter().any(|it| line.squeezed.starts_with(it))
                    }
                    LineKind::OpenMp => !super::openmp::is_declarative(&line.text),
                    LineKind::Foreign => false,
                }
        };
        (from..self.lines.len()).find(is_executable).unwrap_or(from)
    }

    /// An allocatable variable is on the device while it is allocated, and a saved one from the start
    /// or from the first call. The others are there until their procedure returns.
    pub fn declare(&mut self, at: usize, scope: ScopeId, mut scoped: Plan) {
        let (location, kind) = (scoped.construct.location.clone(), self.symbols.scopes[scope].kind);
        if matches!(kind, ScopeKind::Type | ScopeKind::Construct) {
            return self.error(
                &location,
                "'declare' cannot stand here",
                "move it among the declarations of a module or a procedure",
            );
        }
        self.settle_operands(scope, &mut scoped);
        scoped.variables.clear();
        let operands = std::mem::take(&mut scoped.construct.operands);
        let mut lasting = scoped.clone();
        lasting.construct.kind = Kind::Declare;
        for operand in operands {
            let found =
                text::name(&operand.text).and_then(|(name, _)| self.symbols.find(scope, name));
            let (symbol, is_local) = (
                found.map(|it| it.symbol.clone()).unwrap_or_default(),
                found.is_none_or(|it| it.scope == scope),
            );
            let stays = matches!(
                operand.role,
                Role::Data(Movement { to_host: false, must_be_present: false, .. })
            );
            let is_linked = matches!(operand.role, Role::Data(Movement { if_present: true, .. }));
            let is_static = kind == ScopeKind::Module || symbol.has("save") || symbol.has("common");
            let is_owned = stays && is_local && !symbol.has("dummy");
            if kind == ScopeKind::Module && !stays && operand.role != Role::DevicePointer {
                let message =
                    format!("'declare' cannot use this clause for '{}' in a module", operand.text);
                self.error(
                    &location,
                    message,
                    "write 'create', 'copyin', 'deviceptr', 'device_resident' or 'link'",
                );
            } else if is_owned && (is_static || symbol.is_dynamic()) && !is_linked {
                self.record(
                    scope,
                    format!("{RESIDENT_PREFIX}{}", text::name(&operand.text).unwrap_or_default().0),
                    &location,
                );
                if !symbol.is_dynamic() {
                    markers::add_operand(&mut lasting, operand);
                }
            } else if kind != ScopeKind::Module && !is_linked {
                markers::add_operand(&mut scoped, operand);
            }
        }
        let boundary = self.boundary(scope);
        if kind == ScopeKind::Module {
            return self.run_at_start(scope, boundary, lasting);
        }
        for plan in [lasting, scoped].into_iter().filter(|plan| !plan.variables.is_empty()) {
            let covered = (plan.construct.kind != Kind::Declare).then_some(at..=boundary);
            let (site, mut statements) = self.add(scope, "declare", plan, covered);
            statements.push(markers::begin_alone(site));
            self.edits.insert(self.first_executable(at, scope), &location, statements);
        }
    }

    /// Adds a module procedure, since only that can name the module's private variables.
    fn run_at_start(&mut self, module: ScopeId, boundary: usize, plan: Plan) {
        if plan.variables.is_empty() {
            return;
        }
        let (location, end) =
            (plan.construct.location.clone(), *self.symbols.scopes[module].lines.end());
        let name = format!("{CONSTRUCTOR}{}", self.unit.constructs.len());
        let is_first = !self.marked.contains(&module);
        let body = self.executable(module, "declare", plan);
        if self.symbols.scopes[module].host.is_none() {
            self.edits.insert_first(boundary, &location, &format!("private :: {name}"));
        }
        let contains = (is_first && boundary == end).then(|| "contains".to_owned());
        let heading =
            contains.into_iter().chain([format!("subroutine {name}"), markers::USE.to_owned()]);
        self.edits.insert(
            end,
            &location,
            heading.chain(body).chain(["end subroutine".to_owned()]).collect(),
        );
    }

    fn data_directive(&mut self, at: usize, scope: ScopeId, text: &str) -> Vec<String> {
        match self.parse(at, text).map(|directive| (directive.name, directive.meaning)) {
            Some((name, Meaning::Executable(plan))) => self.executable(scope, name, *plan),
            _ => Vec::new(),
        }
    }

    /// The allocatable variables of `declare` that a procedure frees when it returns.
    fn freed_on_return(&self, scope: ScopeId) -> Vec<String> {
        let unit = &self.symbols.scopes[self.symbols.unit_of(scope)];
        let names = unit
            .symbols
            .keys()
            .filter(|_| unit.kind == ScopeKind::Procedure)
            .filter_map(|it| it.strip_prefix(RESIDENT_PREFIX));
        let is_freed = |name: &&str| {
            unit.symbols.get(*name).is_some_and(|it| it.has("allocatable") && !it.has("save"))
        };
        let mut names: Vec<_> = names.filter(is_freed).map(str::to_owned).collect();
        names.sort_unstable();
        names
    }

    /// Gives the device its share of a statement that allocates or frees what `declare` names.
    pub fn follow_allocation(&mut self, at: usize, scope: ScopeId) {
        let line = &self.lines[at];
        let action = text::action(&line.squeezed);
        let (keyword, rest) =
            text::name(action).filter(|_| text::assigned(action).is_none()).unwrap_or_default();
        let is_boundary = self.places[at].class == Class::Boundary && self.boundary(scope) == at;
        let names: Vec<_> = match (keyword, text::group(rest)) {
            ("allocate" | "deallocate", Some((list, _))) => {
                let items = text::split(text::split_once(list, "::").map_or(list, |it| it.1), ",");
                let whole = items
                    .into_iter()
                    .filter_map(text::designator)
                    .filter(|(parts, rest)| parts.len() == 1 && rest.is_empty());
                let is_resident = |name: &&str| {
                    self.symbols.find(scope, name).is_some_and(|it| self.symbols.is_resident(it))
                };
                whole
                    .map(|(parts, _)| parts[0].name)
                    .filter(is_resident)
                    .map(str::to_owned)
                    .collect()
            }
            _ if keyword == "return" || is_boundary => self.freed_on_return(scope),
            _ => return,
        };
        if names.is_empty() {
            return;
        }
        let names = names.join(",");
        let (guard, own) = text::cut_guard(&line.text)
            .filter(|_| action != line.squeezed)
            .unwrap_or(("", &line.text));
        let mut statements = if keyword == "allocate" {
            let clause = if rest.contains("source=") { "copyin" } else { "create" };
            [
                vec![own.to_owned()],
                self.data_directive(at, scope, &format!("enter data {clause}({names})")),
            ]
            .concat()
        } else {
            [
                self.data_directive(at, scope, &format!("exit data delete({names}) finalize")),
                vec![own.to_owned()],
            ]
            .concat()
        };
        if !guard.is_empty() {
            statements.insert(0, format!("{guard} then"));
            statements.push("end if".to_owned());
        }
        self.edits.replace(at, statements);
    }
}

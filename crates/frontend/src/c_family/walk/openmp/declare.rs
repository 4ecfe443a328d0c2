//! The declarative directives: `declare target`, `declare variant` and `requires`.

use super::Walker;
use crate::c_family::declaration::{self, Braces, Declared};
use crate::c_family::lexer::Kind;
use gangway_directives::diagnostic::Location;
use gangway_directives::directive::{Expression, Variable};
use gangway_directives::openmp::{Directive, Leaf, lower};
use gangway_directives::unit::{Levels, Routine};

impl Walker<'_> {
    /// Handles the directive at `at` if it is declarative.
    pub(super) fn declaration(&mut self, at: usize, leaf: Leaf, scope: Braces) -> bool {
        match leaf {
            Leaf::DeclareMapper => self.declare_mapper(at),
            Leaf::DeclareReduction => self.declare_reduction(at),
            Leaf::DeclareVariant => self.declare_variant(at),
            Leaf::Requires => self.requires(at),
            Leaf::DeclareTarget | Leaf::BeginDeclareTarget => self.declare_target(at, scope),
            Leaf::EndDeclareTarget => self.end_declare_target(at, scope),
            _ => return false,
        }
        true
    }

    fn requires(&mut self, at: usize) {
        let Some(directive) = self.parse_openmp(at).filter(|it| it.clauses.needs_shared_memory)
        else {
            return;
        };
        self.diagnostics.push(lower::shared_memory_warning(&directive));
        let constructor = format!(
            "static __attribute__((__constructor__(101))) void __gangway_requires_{at}(void) \
             {{ __gangway_require_shared_memory(); }}"
        );
        self.replace(at, |writer| _ = writer.write(&constructor));
    }

    fn device_routine(&mut self, name: String, location: &Location, bind: Option<String>) {
        let levels = Levels { gang: true, ..Levels::default() };
        self.add_routine(Routine { name, location: location.clone(), levels, bind, nohost: false });
    }

    /// Clang resolves a call as if on the host, so regions have to call something in its place.
    fn declare_variant(&mut self, at: usize) {
        let Some(directive) = self.peek_openmp(at, self.context()).0 else { return };
        let start = (at..self.source.len()).find(|&next| self.source.kind(next) != Kind::Directive);
        let base = start.and_then(|start| declaration::function_at(self.source, start));
        let (Some(variant), Some(Declared::Named { name, .. })) = (directive.argument.last(), base)
        else {
            return;
        };
        let variant = variant[0].text.rsplit(':').next().unwrap_or("").to_owned();
        match (directive.clauses.matches_host, directive.clauses.matches_device) {
            (false, true) => self.device_routine(name, &directive.location, Some(variant)),
            (true, false) => self.openmp.host_variants.push((variant, name)),
            _ => {}
        }
    }

    /// Clang compiles such a block, or leaves it out, for the host and the devices alike.
    pub(super) fn check_variant_block(&mut self, at: usize) {
        let text = String::from_utf8_lossy(self.source.directive_text(at));
        let words: Vec<_> =
            text.split(|c: char| !c.is_alphanumeric()).filter(|it| !it.is_empty()).collect();
        let tells_apart = ["host", "nohost", "cpu", "gpu", "nvptx", "nvptx64"]
            .iter()
            .any(|it| words.contains(it));
        if words.starts_with(&["begin", "declare", "variant"])
            && tells_apart
            && !self.source.place(at).system
        {
            let message =
                "'begin declare variant' chooses as on the host, also in 'target' regions";
            let hint = "name the variant in a 'declare variant' before the base function";
            self.warn(&self.source.place(at).location(), message, hint);
        }
    }

    fn declare_target(&mut self, at: usize, scope: Braces) {
        let Some(directive) = self.parse_openmp(at) else { return };
        let mut names = directive.argument.concat();
        names.extend(directive.clauses.entered.iter().cloned());
        let linked = &directive.clauses.linked;
        if names.is_empty() && linked.is_empty() {
            self.remove(at);
            return self.openmp.open_blocks.push((at, directive));
        }
        // A region that uses one of these maps it.
        self.unit.target_variables.extend(linked.iter().map(|name| unqualified(&name.text)));
        let mut variables = Vec::new();
        for name in names {
            if self.is_function(&unqualified(&name.text), at) {
                self.device_routine(unqualified(&name.text), &name.location, None);
            } else {
                variables.push(name);
            }
        }
        self.remove(at);
        self.keep_on_device(at + 1, &directive, variables, scope);
    }

    /// Whether the last declaration of a name before `before` is a function's.
    fn is_function(&self, name: &str, before: usize) -> bool {
        let mut mentions = (0..before).rev().filter(|&at| self.source.spelling(at) == name);
        mentions.next().is_some_and(|at| self.source.is(at + 1, b'('))
    }

    /// Maps variables for the life of the program, with code that goes before the token `end`.
    fn keep_on_device(
        &mut self,
        end: usize,
        directive: &Directive,
        names: Vec<Expression>,
        scope: Braces,
    ) {
        self.unit.target_variables.extend(names.iter().map(|name| unqualified(&name.text)));
        let variable =
            |base: Expression| Variable { text: base.text.clone(), base, dimensions: Vec::new() };
        let variables: Vec<_> = names.into_iter().map(variable).collect();
        if variables.is_empty() {
            return;
        }
        let plan = lower::declare(directive, &variables);
        let site = self.add_construct(directive.name, &plan);
        match scope {
            Braces::Namespace => self.append(end, |writer| _ = writer.constructor(site, &plan)),
            Braces::Function => {
                self.append(end, |writer| _ = writer.declare_in_function(site, &plan))
            }
            Braces::Class | Braces::List => {
                let hint = "put it around the member's definition";
                self.error(
                    &directive.location,
                    "'declare target' of a variable is not supported here",
                    hint,
                );
            }
        }
    }

    fn end_declare_target(&mut self, at: usize, scope: Braces) {
        let Some(end) = self.parse_openmp(at) else { return };
        self.remove(at);
        match self.openmp.open_blocks.pop() {
            None => self.error(&end.location, "this ends no 'declare target'", "remove it"),
            Some((start, directive)) if self.openmp.open_blocks.is_empty() => {
                self.enter_declarations(start + 1, at, &directive, scope);
            }
            Some(_) => {}
        }
    }

    /// Notes the functions and variables that the tokens from `at` to `end` declare.
    fn enter_declarations(
        &mut self,
        mut at: usize,
        end: usize,
        directive: &Directive,
        scope: Braces,
    ) {
        let source = self.source;
        // The scopes that are open, each with the token that closes it.
        let mut scopes = vec![(end, scope)];
        while at < end {
            let (close, scope) = scopes[scopes.len() - 1];
            if at == close || source.kind(at) == Kind::Directive || source.is(at + 1, b':') {
                scopes.truncate(scopes.len() - usize::from(at == close));
                at += if source.is(at + 1, b':') { 2 } else { 1 };
                continue;
            }
            let start = at;
            while at < end && !matches!(source.kind(at), Kind::Mark(b';' | b'{' | b'}')) {
                at = source.after(at);
            }
            let braces = source.is(at, b'{').then(|| declaration::classify(source, at));
            let is_users = !source.place(start).system;
            let is_typedef = self.mentions(start..at, "typedef");
            if let Some(inner @ (Braces::Namespace | Braces::Class)) =
                braces.filter(|_| !is_typedef)
            {
                scopes.push((source.partner(at), inner));
                at += 1;
                continue;
            }
            at = match braces {
                Some(Braces::Function) => source.after(at),
                _ if source.is(start, b'}') => start + 1,
                _ => self.simple_statement_end(start).max(source.after(at).min(end)),
            };
            match declaration::function_at(source, start).filter(|_| is_users) {
                Some(Declared::Named { name, .. }) => {
                    self.device_routine(name, &directive.location, None)
                }
                None if is_users
                    && scope == Braces::Namespace
                    && braces != Some(Braces::Function) =>
                {
                    self.enter_variables(start, at, directive);
                }
                _ => {}
            }
        }
    }

    fn enter_variables(&mut self, start: usize, end: usize, directive: &Directive) {
        let source = self.source;
        let first_words = (start..end).map(|at| source.spelling(at)).take(3);
        let has = |words: &[&str]| first_words.clone().any(|word| words.contains(&word));
        let is_tag = has(&["struct", "class", "union"]) && end - start <= 3;
        // A constant needs no lasting copy, since a region that uses it gets one.
        let is_constant =
            has(&["const", "constexpr"]) && !(start..end).any(|at| source.is(at, b'*'));
        if is_tag
            || is_constant
            || has(&["typedef", "using", "template", "static_assert", "_Static_assert"])
        {
            return;
        }
        let mut names = Vec::new();
        for at in declaration::declarators(source, start..end)
            .into_iter()
            .filter(|_| !has(&["enum"]) || !source.is(end - 2, b'}'))
        {
            let mut first = at;
            while source.kind(first.wrapping_sub(1)) == Kind::Scope && first >= start + 2 {
                first -= 2;
            }
            let text = (first..=at).map(|at| source.spelling(at)).collect();
            names.push(Expression { text, location: self.locate(at) });
        }
        if has(&["extern"]) && !(start..end).any(|at| source.is(at, b'=')) {
            // The file that defines it maps it.
            return self
                .unit
                .target_variables
                .extend(names.iter().map(|name| unqualified(&name.text)));
        }
        self.keep_on_device(end, directive, names, Braces::Namespace);
    }

    pub(in crate::c_family::walk) fn finish_openmp(&mut self) {
        for (_, directive) in std::mem::take(&mut self.openmp.open_blocks) {
            let message = format!("this '{}' never ends", directive.name);
            self.error(&directive.location, message, "add '#pragma omp end declare target'");
        }
        for (variant, base) in std::mem::take(&mut self.openmp.host_variants) {
            let for_device =
                self.unit.routines.iter().find(|it| it.name == base && it.bind.is_some());
            let bind = for_device.and_then(|routine| routine.bind.clone()).unwrap_or(base);
            self.device_routine(variant, &Location::default(), Some(bind));
        }
    }
}

fn unqualified(name: &str) -> String {
    name.rsplit(':').next().unwrap_or(name).trim().to_owned()
}

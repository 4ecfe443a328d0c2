//! What declarations say of each name: as much as markers need, and no checking, which is Flang's.

use super::lines::Line;
use super::text::{self, Part};
use std::collections::{HashMap, HashSet};

pub type ScopeId = usize;

/// Flang leaves directives out of module files. A constant with one of these before a name records
/// that `declare` or `routine` named it.
pub const RESIDENT_PREFIX: &str = "gangway_resident_";
pub const ROUTINE_PREFIX: &str = "gangway_routine_";

#[derive(Debug, Clone, Default)]
pub struct Symbol {
    /// Such as `real(8)`; empty if it is implicit.
    pub type_text: String,
    pub bounds: Option<String>,
    /// Fortran's own, and `dummy`, `common`, `equivalence` and `associate`.
    attributes: Vec<String>,
    /// What an associate name stands for.
    pub selector: String,
    /// For a derived type or a procedure.
    pub definition: Option<ScopeId>,
}

impl Symbol {
    pub fn has(&self, attribute: &str) -> bool {
        self.attributes.iter().any(|own| own == attribute)
    }

    pub fn add(&mut self, attribute: &str) {
        self.attributes.push(attribute.to_owned());
    }

    pub fn is_variable(&self) -> bool {
        self.definition.is_none()
            && !["parameter", "external", "intrinsic"].iter().any(|it| self.has(it))
    }

    pub fn is_dynamic(&self) -> bool {
        self.has("allocatable") || self.has("pointer")
    }

    /// The name of its derived type.
    pub fn type_name(&self) -> Option<&str> {
        let rest = ["type(", "class("].iter().find_map(|it| self.type_text.strip_prefix(it))?;
        Some(text::name(rest)?.0)
    }

    pub fn rank(&self) -> usize {
        self.bounds.as_ref().map_or(0, |bounds| text::split(bounds, ",").len())
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ScopeKind {
    Module,
    Program,
    Procedure,
    Type,
    /// `block`, `associate` or `select type`.
    Construct,
}

#[derive(Debug)]
struct Use {
    module: String,
    only: bool,
    /// The local name, then the module's.
    names: Vec<(String, String)>,
}

#[derive(Debug)]
pub struct Scope {
    pub kind: ScopeKind,
    pub name: String,
    pub host: Option<ScopeId>,
    /// Its first and last line, if it is in the file being compiled.
    pub lines: std::ops::RangeInclusive<usize>,
    pub symbols: HashMap<String, Symbol>,
    /// Each COMMON block's name with each of its members.
    pub commons: Vec<(String, String)>,
    pub is_pure: bool,
    /// The type that this one extends.
    pub extends: Option<String>,
    /// OpenMP's `declare` directives, some of which module files keep.
    pub directives: Vec<Line>,
    uses: Vec<Use>,
    /// Whether each name is private; the empty name gives the default.
    access: HashMap<String, bool>,
}

const TYPES: &str = "integer real doubleprecision doublecomplex complex logical character byte";
const ATTRIBUTES: &str =
    "allocatable pointer target optional dimension contiguous save external intrinsic";
const WITHOUT_MEANING: &str = "implicit import intent( value volatile asynchronous protected bind( \
    namelist/ data format( enum endenum sequence generic final moduleprocedure entry";

/// What follows the type that opens a declaration.
pub fn after_type(text: &str) -> Option<&str> {
    if let Some(rest) = ["type", "class", "procedure"].iter().find_map(|it| text.strip_prefix(it)) {
        return Some(text::group(rest)?.1);
    }
    let rest = TYPES.split(' ').find_map(|name| text.strip_prefix(name))?;
    let rest = rest.strip_prefix('*').map_or(rest, |length| text::number(length).1);
    Some(text::group(rest).map_or(rest, |(_, after)| after))
}

impl Scope {
    pub fn new(kind: ScopeKind, name: &str, host: Option<ScopeId>, line: usize) -> Self {
        Self {
            kind,
            name: name.to_owned(),
            host,
            lines: line..=line,
            symbols: HashMap::new(),
            commons: Vec::new(),
            is_pure: false,
            extends: None,
            directives: Vec::new(),
            uses: Vec::new(),
            access: HashMap::new(),
        }
    }

    pub fn symbol(&mut self, name: &str) -> &mut Symbol {
        self.symbols.entry(name.to_owned()).or_default()
    }

    /// Notes a `use` statement, and returns its module's name.
    pub fn read_use<'t>(&mut self, statement: &'t str) -> Option<&'t str> {
        let rest = statement.strip_prefix("use")?;
        let (module, rest) = text::name(text::split_once(rest, "::").map_or(rest, |it| it.1))?;
        let only = rest.strip_prefix(",only:");
        let pair = |item: &str| {
            let (local, own) = item.split_once("=>").unwrap_or((item, item));
            (local.to_owned(), own.to_owned())
        };
        let names = text::split(only.unwrap_or(rest), ",").into_iter().map(pair).collect();
        self.uses.push(Use { module: module.to_owned(), only: only.is_some(), names });
        Some(module)
    }

    /// Returns whether the statement, which is no assignment, belongs to a specification part.
    pub fn read_declaration(&mut self, statement: &str) -> bool {
        let keyword = |list: &'static str| {
            list.split_whitespace().find_map(|it| Some((it, statement.strip_prefix(it)?)))
        };
        if let Some(rest) = after_type(statement) {
            let (attributes, entities) = text::split_once(rest, "::").unwrap_or(("", rest));
            let type_text = &statement[..statement.len() - rest.len()];
            self.declare(type_text, &text::split(attributes, ","), entities);
        } else if let Some((attribute, rest)) = keyword(ATTRIBUTES) {
            self.declare("", &[attribute], rest.trim_start_matches(':'));
        } else if let Some((access, rest)) = keyword("private public") {
            for name in text::split(rest.trim_start_matches(':'), ",") {
                self.access.insert(name.to_owned(), access == "private");
            }
        } else if let Some((list, _)) = statement.strip_prefix("parameter").and_then(text::group) {
            self.declare("", &["parameter"], list);
        } else if let Some(rest) = statement.strip_prefix("equivalence") {
            for (set, _) in text::split(rest, ",").into_iter().filter_map(text::group) {
                let names = text::split(set, ",").into_iter().filter_map(text::name);
                names.for_each(|(name, _)| self.symbol(name).add("equivalence"));
            }
        } else if let Some(rest) = statement.strip_prefix("common") {
            let parts = [vec![""], text::split(rest, "/")].concat();
            for pair in parts.chunks_exact(2) {
                self.declare("", &["common"], pair[1]);
                let members = text::split(pair[1], ",").into_iter().filter_map(text::name);
                self.commons.extend(members.map(|(name, _)| (pair[0].to_owned(), name.to_owned())));
            }
        } else if let Some((dummies, _)) =
            statement.strip_prefix("entry").and_then(text::name).and_then(|it| text::group(it.1))
        {
            self.declare("", &["dummy"], dummies);
        } else {
            return keyword(WITHOUT_MEANING).is_some() || statement.starts_with("procedure");
        }
        true
    }

    pub fn declare(&mut self, type_text: &str, attributes: &[&str], entities: &str) {
        let shared = attributes.iter().find_map(|it| text::group(it.strip_prefix("dimension")?));
        for (name, rest) in text::split(entities, ",").into_iter().filter_map(text::name) {
            if let Some(access) = attributes.iter().find(|it| matches!(**it, "private" | "public"))
            {
                self.access.insert(name.to_owned(), *access == "private");
            }
            let symbol = self.symbol(name);
            attributes.iter().for_each(|attribute| symbol.add(attribute));
            if let Some((bounds, _)) = text::group(rest).or(shared) {
                symbol.bounds = Some(bounds.to_owned());
            }
            if type_text.starts_with("procedure") {
                symbol.add("external");
            } else if !type_text.is_empty() {
                type_text.clone_into(&mut symbol.type_text);
            }
            if text::find(rest, "=").is_some() {
                symbol.add("save");
            }
        }
    }

    fn is_private(&self, name: &str) -> bool {
        self.access.get(name).or(self.access.get("")).is_some_and(|private| *private)
    }
}

/// A symbol, with the scope that declares it and its name there.
#[derive(Clone, Copy)]
pub struct Found<'s> {
    pub scope: ScopeId,
    pub name: &'s str,
    pub symbol: &'s Symbol,
}

#[derive(Default)]
pub struct Symbols {
    pub scopes: Vec<Scope>,
    pub modules: HashMap<String, ScopeId>,
}

impl Symbols {
    pub fn outward(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |inner| self.scopes[*inner].host)
    }

    /// The program unit or procedure that holds a scope.
    pub fn unit_of(&self, scope: ScopeId) -> ScopeId {
        self.outward(scope)
            .find(|it| self.scopes[*it].kind != ScopeKind::Construct)
            .unwrap_or(scope)
    }

    pub fn find(&self, scope: ScopeId, name: &str) -> Option<Found<'_>> {
        let mut seen = HashSet::new();
        self.outward(scope).find_map(|scope| self.find_within(scope, name, &mut seen))
    }

    /// Whether the program gives a name no meaning of its own.
    pub fn may_be_intrinsic(&self, scope: ScopeId, name: &str) -> bool {
        self.find(scope, name).is_none_or(|it| it.symbol.has("intrinsic"))
    }

    fn find_within<'s: 'n, 'n>(
        &'s self,
        scope: ScopeId,
        name: &'n str,
        seen: &mut HashSet<(ScopeId, &'n str)>,
    ) -> Option<Found<'s>> {
        if let Some((name, symbol)) = self.scopes[scope].symbols.get_key_value(name) {
            return Some(Found { scope, name, symbol });
        }
        self.scopes[scope].uses.iter().find_map(|used| {
            let module = *self.modules.get(&used.module)?;
            let own = match used.names.iter().find(|(local, _)| local == name) {
                Some((_, own)) => own.as_str(),
                None if used.only || used.names.iter().any(|(_, own)| own == name) => return None,
                None => name,
            };
            (!self.scopes[module].is_private(own) && seen.insert((module, own)))
                .then(|| self.find_within(module, own, seen))?
        })
    }

    /// The definition of a variable's derived type.
    pub fn type_of(&self, variable: Found) -> Option<ScopeId> {
        self.find(variable.scope, variable.symbol.type_name()?)?.symbol.definition
    }

    /// That type, and those that it extends.
    fn lineage(&self, variable: Found) -> impl Iterator<Item = ScopeId> + use<'_> {
        let parent = |scope: &ScopeId| {
            let own = &self.scopes[*scope];
            self.find(own.host?, own.extends.as_ref()?)?.symbol.definition.filter(|it| it < scope)
        };
        std::iter::successors(self.type_of(variable), parent)
    }

    fn component(&self, of: Found, name: &str) -> Option<Found<'_>> {
        self.lineage(of).find_map(|scope| self.find_within(scope, name, &mut HashSet::new()))
    }

    /// The data components of a variable that the scope `user` may name, sorted.
    pub fn components(&self, of: Found, user: ScopeId) -> Vec<(&str, &Symbol)> {
        let mut all = Vec::new();
        for ty in self.lineage(of).map(|it| &self.scopes[it]) {
            let is_inside = self.outward(user).any(|it| Some(it) == ty.host);
            let data = ty.symbols.iter().filter(|(_, symbol)| symbol.is_variable());
            all.extend(
                data.filter(|(name, _)| is_inside || !ty.is_private(name))
                    .map(|(name, it)| (&name[..], it)),
            );
        }
        all.sort_unstable_by_key(|(name, _)| *name);
        all
    }

    /// The `declare` directives of a scope, of those around it and of every module, each with its own.
    pub fn visible_directives(&self, scope: ScopeId) -> impl Iterator<Item = (ScopeId, &Line)> {
        let modules =
            (0..self.scopes.len()).filter(|it| self.scopes[*it].kind == ScopeKind::Module);
        let all = self.outward(scope).chain(modules);
        all.flat_map(|own| self.scopes[own].directives.iter().map(move |line| (own, line)))
    }

    /// The symbols of a designator's parts, as far as they are known.
    pub fn resolve(&self, scope: ScopeId, parts: &[Part]) -> Vec<Found<'_>> {
        let mut found: Vec<Found> = Vec::new();
        for part in parts {
            let next = match found.last() {
                Some(holder) => self.component(*holder, part.name),
                None => self.find(scope, part.name),
            };
            let Some(next) = next else { break };
            found.push(next);
        }
        found
    }

    /// Whether `declare` keeps the variable on the device for as long as it exists.
    pub fn is_resident(&self, found: Found) -> bool {
        self.scopes[found.scope].symbols.contains_key(&format!("{RESIDENT_PREFIX}{}", found.name))
    }
}

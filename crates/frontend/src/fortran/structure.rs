//! Finds how a file's statements nest: its scopes, its constructs, and where each loop ends.
//!
//! Module files are Fortran too, so the same code reads them.

use super::lines::{self, Kind, Line};
use super::symbols::{self, Scope, ScopeId, ScopeKind, Symbols};
use super::text;
use std::path::PathBuf;

/// How long a chain of modules that use each other may be.
const MAX_MODULE_DEPTH: usize = 256;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Class {
    /// Opens a program unit or a procedure.
    Heading,
    Specification,
    /// `contains`, or the `end` of a program unit or a procedure.
    Boundary,
    Do,
    EndDo,
    #[default]
    Other,
}

#[derive(Debug, Clone, Default)]
pub struct Place {
    pub class: Class,
    /// `None` outside every program unit.
    pub scope: Option<ScopeId>,
    /// The line that opens the construct or the branch around this one.
    pub within: Option<usize>,
    /// For a `do`, its last line.
    pub end: Option<usize>,
}

/// A `do` statement, squeezed.
pub struct Do<'t> {
    pub name: Option<&'t str>,
    pub label: Option<u32>,
    pub control: &'t str,
}

impl<'t> Do<'t> {
    pub fn read(statement: &'t str) -> Option<Self> {
        let (name, rest) = without_construct_name(statement);
        let (label, control) = text::number(rest.strip_prefix("do")?);
        let found = Self { name, label, control: control.trim_start_matches(',') };
        let is_other = ["while(", "concurrent("].iter().any(|it| found.control.starts_with(it));
        (found.control.is_empty()
            || found.index().is_some()
            || (is_other && text::assigned(rest).is_none()))
        .then_some(found)
    }

    /// The variable of a counted loop.
    pub fn index(&self) -> Option<&'t str> {
        let (name, rest) = text::name(self.control)?;
        text::find(rest.strip_prefix('=')?, ",").map(|_| name)
    }

    pub fn is_concurrent(&self) -> bool {
        self.control.starts_with("concurrent(")
    }
}

pub fn without_construct_name(statement: &str) -> (Option<&str>, &str) {
    match text::name(statement) {
        Some((name, rest)) if rest.starts_with(':') && !rest.starts_with("::") => {
            (Some(name), &rest[1..])
        }
        _ => (None, statement),
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Opened {
    Unit { contains: bool },
    Interface,
    Type,
    Do(Option<u32>),
    Construct,
}

struct Frame {
    opened: Opened,
    line: usize,
    scope: Option<ScopeId>,
}

struct Reader<'a> {
    symbols: &'a mut Symbols,
    module_folders: &'a [PathBuf],
    depth: usize,
    frames: Vec<Frame>,
    places: Vec<Place>,
}

/// One place for each line. `None` if the constructs do not nest, which is for Flang to report.
pub fn read(
    lines: &[Line],
    module_folders: &[PathBuf],
    symbols: &mut Symbols,
) -> Option<Vec<Place>> {
    Reader { symbols, module_folders, depth: 0, frames: Vec::new(), places: Vec::new() }.read(lines)
}

/// What follows the prefixes of a procedure's heading, and whether they make it pure.
fn after_prefixes(mut statement: &str) -> (&str, bool) {
    const PREFIXES: [&str; 6] =
        ["pure", "elemental", "impure", "recursive", "non_recursive", "module"];
    let (mut is_pure, mut is_impure) = (false, false);
    loop {
        let prefix = PREFIXES.into_iter().find(|prefix| statement.starts_with(prefix));
        is_pure |= matches!(prefix, Some("pure" | "elemental"));
        is_impure |= prefix == Some("impure");
        match prefix.map(|it| &statement[it.len()..]).or_else(|| symbols::after_type(statement)) {
            Some(rest) => statement = rest,
            None => return (statement, is_pure && !is_impure),
        }
    }
}

impl Reader<'_> {
    fn read(mut self, lines: &[Line]) -> Option<Vec<Place>> {
        for line in lines {
            let within = self.frames.last().map(|frame| frame.line);
            self.places.push(Place { scope: self.scope(), within, ..Place::default() });
            if line.kind == Kind::Statement {
                let class = self.statement(&line.squeezed)?;
                self.places.last_mut()?.class = class;
                while class != Class::EndDo
                    && line.label.is_some()
                    && self.top() == Some(Opened::Do(line.label))
                {
                    self.close()?;
                }
            } else if line.kind != Kind::Foreign
                && self.frames.is_empty()
                && !line.squeezed.starts_with("routine")
            {
                self.start_main_program();
            }
            let is_declaration = line.kind == Kind::OpenMp && line.text.starts_with("declare");
            if let Some(scope) = self.scope().filter(|_| is_declaration) {
                self.symbols.scopes[scope].directives.push(line.clone());
            }
        }
        self.frames.is_empty().then_some(self.places)
    }

    fn scope(&self) -> Option<ScopeId> {
        self.frames.last()?.scope
    }

    fn top(&self) -> Option<Opened> {
        self.frames.last().map(|frame| frame.opened)
    }

    fn line(&self) -> usize {
        self.places.len() - 1
    }

    fn open(&mut self, opened: Opened) {
        self.frames.push(Frame { opened, line: self.line(), scope: self.scope() });
    }

    fn open_scope(&mut self, opened: Opened, kind: ScopeKind, name: &str) -> &mut Scope {
        let (line, id, host) = (self.line(), self.symbols.scopes.len(), self.scope());
        if let Some(host) = host.filter(|_| kind != ScopeKind::Construct) {
            self.symbols.scopes[host].symbol(name).definition = Some(id);
        }
        self.symbols.scopes.push(Scope::new(kind, name, host, line));
        self.frames.push(Frame { opened, line, scope: Some(id) });
        &mut self.symbols.scopes[id]
    }

    fn open_unit(&mut self, kind: ScopeKind, name: &str) -> &mut Scope {
        let line = self.line();
        self.places[line].scope = Some(self.symbols.scopes.len());
        self.open_scope(Opened::Unit { contains: false }, kind, name)
    }

    /// One that has no `program` statement.
    fn start_main_program(&mut self) {
        let line = self.line();
        self.open_unit(ScopeKind::Program, "");
        self.places[line].within = Some(line);
    }

    fn close(&mut self) -> Option<()> {
        let (frame, line) = (self.frames.pop()?, self.line());
        self.places[frame.line].end = Some(line);
        if let Some(scope) = frame.scope.filter(|_| frame.scope != self.scope()) {
            let lines = &mut self.symbols.scopes[scope].lines;
            *lines = *lines.start()..=line;
        }
        Some(())
    }

    fn load_module(&mut self, name: &str) -> Option<ScopeId> {
        if !self.symbols.modules.contains_key(name) && self.depth < MAX_MODULE_DEPTH {
            let read = |folder: &PathBuf| std::fs::read(folder.join(format!("{name}.mod"))).ok();
            let file = self.module_folders.iter().find_map(read)?;
            let lines = lines::read(file.strip_prefix("\u{feff}".as_bytes())?);
            let (frames, places, depth) = (Vec::new(), Vec::new(), self.depth + 1);
            let first = self.symbols.scopes.len();
            Reader {
                symbols: self.symbols,
                module_folders: self.module_folders,
                depth,
                frames,
                places,
            }
            .read(&lines);
            self.symbols.scopes[first..]
                .iter_mut()
                .for_each(|it| it.lines = usize::MAX..=usize::MAX);
        }
        self.symbols.modules.get(name).copied()
    }

    fn heading(&mut self, statement: &str) -> Option<()> {
        let is_top = self.frames.is_empty();
        let named = |keyword| {
            statement.strip_prefix(keyword).filter(|it| it.chars().all(text::is_name_part))
        };
        if let Some(name) = named("module").filter(|_| is_top) {
            self.symbols.modules.insert(name.to_owned(), self.symbols.scopes.len());
            self.open_unit(ScopeKind::Module, name);
        } else if let Some(name) = named("program").or(named("blockdata")).filter(|_| is_top) {
            self.open_unit(ScopeKind::Program, name);
        } else if let Some((parent, name)) =
            statement.strip_prefix("submodule").and_then(text::group)
        {
            let host = self.load_module(&parent.replace(':', "-"));
            let ancestor = parent.split(':').next()?;
            self.symbols.modules.insert(format!("{ancestor}-{name}"), self.symbols.scopes.len());
            self.open_unit(ScopeKind::Module, name).host = host;
        } else if let Some(name) = named("moduleprocedure") {
            let scope = self.scope().filter(|_| self.top() != Some(Opened::Interface))?;
            let interface = self.symbols.find(scope, name).and_then(|it| it.symbol.definition);
            let dummies = interface.map(|it| self.symbols.scopes[it].symbols.clone());
            self.open_unit(ScopeKind::Procedure, name).symbols = dummies.unwrap_or_default();
        } else {
            let (rest, is_pure) = after_prefixes(statement);
            let function = rest.strip_prefix("function").filter(|it| it.contains('('));
            let (name, rest) = text::name(function.or(rest.strip_prefix("subroutine"))?)?;
            let (dummies, rest) = text::group(rest).unwrap_or(("", rest));
            let scope = self.open_unit(ScopeKind::Procedure, name);
            scope.is_pure = is_pure;
            scope.declare("", &["dummy"], dummies);
            if function.is_some() {
                let result = rest.split_once("result").and_then(|(_, rest)| text::group(rest));
                scope.symbol(result.map_or(name, |(result, _)| result));
            }
        }
        Some(())
    }

    fn ending(&mut self, what: &str) -> Option<Class> {
        let class = match self.top()? {
            Opened::Unit { .. } => Class::Boundary,
            Opened::Interface | Opened::Type => Class::Specification,
            Opened::Do(_) if what.starts_with("do") => Class::EndDo,
            Opened::Construct if !what.is_empty() && !what.starts_with("do") => Class::Other,
            Opened::Do(_) | Opened::Construct => return None,
        };
        self.close().map(|()| class)
    }

    fn statement(&mut self, whole: &str) -> Option<Class> {
        let target = text::assigned(whole);
        let may_be_heading =
            matches!(self.top(), None | Some(Opened::Interface | Opened::Unit { contains: true }));
        if may_be_heading && target.is_none() && self.heading(whole).is_some() {
            return Some(Class::Heading);
        } else if self.frames.is_empty() {
            self.start_main_program();
        }
        let scope = self.scope()?;
        if let Some(target) = target {
            if target[0].subscripts.is_none() {
                self.note_implicit(scope, target[0].name);
            }
            return Some(Class::Other);
        } else if let Some(found) = Do::read(whole) {
            found.index().inspect(|index| self.note_implicit(scope, index));
            self.open(Opened::Do(found.label));
            return Some(Class::Do);
        }
        let statement = without_construct_name(whole).1;
        if self.construct(statement) {
            return Some(Class::Other);
        }
        let ended = statement.strip_prefix("end");
        if let Some(what) = ended.filter(|it| !it.starts_with("file") && !it.starts_with("enum")) {
            return self.ending(what);
        } else if statement == "contains" && self.top() != Some(Opened::Type) {
            self.frames.last_mut()?.opened = Opened::Unit { contains: true };
            return Some(Class::Boundary);
        }
        let is_specification =
            self.specification(scope, statement) || self.top() == Some(Opened::Type);
        Some(if is_specification { Class::Specification } else { Class::Other })
    }

    /// An internal procedure may share a variable that has no declaration.
    fn note_implicit(&mut self, scope: ScopeId, name: &str) {
        if self.symbols.find(scope, name).is_none() {
            let unit = self.symbols.unit_of(scope);
            self.symbols.scopes[unit].symbol(name);
        }
    }

    /// Follows a statement that opens an executable construct, or a branch of one.
    fn construct(&mut self, statement: &str) -> bool {
        let (keyword, rest) = text::name(statement).unwrap_or_default();
        let (inside, after) = text::group(rest).unwrap_or(("", rest));
        match (keyword, after) {
            ("if", "then")
            | ("where" | "forall" | "selectcase" | "critical" | "changeteam", "") => {
                self.open(Opened::Construct)
            }
            ("block" | "associate" | "selecttype" | "selectrank", "") => {
                let scope = self.open_scope(Opened::Construct, ScopeKind::Construct, "");
                for (name, selector) in
                    text::split(inside, ",").into_iter().filter_map(|it| it.split_once("=>"))
                {
                    scope.symbol(name).add("associate");
                    scope.symbol(name).selector = selector.to_owned();
                }
            }
            _ if self.top() == Some(Opened::Construct)
                && ["else", "case", "typeis(", "classis(", "classdefault", "rank"]
                    .iter()
                    .any(|start| statement.starts_with(start)) =>
            {
                let line = self.line();
                self.frames.last_mut().into_iter().for_each(|frame| frame.line = line);
            }
            _ => return false,
        }
        true
    }

    fn specification(&mut self, scope: ScopeId, statement: &str) -> bool {
        if let Some(module) = self.symbols.scopes[scope].read_use(statement) {
            self.load_module(module);
        } else if statement.starts_with("interface") || statement == "abstractinterface" {
            self.open(Opened::Interface);
        } else if let Some(rest) =
            statement.strip_prefix("type").filter(|it| !it.starts_with(['(', '*']))
        {
            let (attributes, rest) = text::split_once(rest, "::").unwrap_or(("", rest));
            let Some((name, _)) = text::name(rest) else { return false };
            let extends = attributes.split_once("extends").and_then(|(_, it)| text::group(it));
            self.open_scope(Opened::Type, ScopeKind::Type, name).extends =
                extends.map(|it| it.0.to_owned());
        } else {
            return self.symbols.scopes[scope].read_declaration(statement);
        }
        true
    }
}

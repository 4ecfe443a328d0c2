//! `declare mapper`. Only Clang knows a variable's type, so a clause gets the items of every mapper
//! in scope, each under a constant condition that holds for its type alone.

use super::Walker;
use crate::c_family::Language;
use crate::c_family::lexer::{Kind, Lexer};
use crate::c_family::markers::Writer;
use gangway_directives::directive::{Count, Dimension, Expression, Variable};
use gangway_directives::openmp::{self, Directive, Leaf, Map, lower};
use gangway_directives::unit::Movement;
use std::ops::Range;

/// How many mappers may apply one inside another.
const MAX_DEPTH: usize = 4;
/// Bounds the text, which grows with the product of the mappers' sizes.
const MAX_ITEMS: usize = 4096;

pub struct Mapper {
    /// `None` for the default one.
    name: Option<String>,
    /// The tokens that can see it. The first is its directive, which also names its type.
    scope: Range<usize>,
    /// The last word of its type.
    type_word: String,
    variable: String,
    maps: Vec<Map>,
}

impl Mapper {
    fn type_name(&self) -> String {
        format!("__gangway_mapped_{}", self.scope.start)
    }

    /// One of its items for `outer`, whose one object is `object`.
    fn item(&self, own: &Map, outer: &Map, object: &str) -> Map {
        let cast = format!("(*({} *)__builtin_addressof({object}))", self.type_name());
        let location = &outer.variable.base.location;
        let rewrite = |expression: &mut Expression| {
            *expression = Expression {
                text: substitute(&expression.text, &self.variable, &cast),
                location: location.clone(),
            };
        };
        let mut variable = own.variable.clone();
        variable.text = substitute(&variable.text, &self.variable, &outer.variable.text);
        rewrite(&mut variable.base);
        for dimension in &mut variable.dimensions {
            dimension.lower.iter_mut().for_each(rewrite);
            if let Count::Given(count) = &mut dimension.count {
                rewrite(count);
            }
        }
        let mut ranges = own.ranges.clone();
        for range in &mut ranges {
            [&mut range.start, &mut range.end].into_iter().chain(&mut range.step).for_each(rewrite);
        }
        let (mapper, ranges) = (own.mapper.clone(), [outer.ranges.clone(), ranges].concat());
        Map { mapper, ranges, ..Map::new(variable, own.movement_within(outer)) }
    }

    /// An array, or a section of one dimension, as an item for each of its objects. Also gives the
    /// object that the item's last range selects.
    fn each_element(&self, map: &Map) -> Option<(Map, String)> {
        let (first, ty) = (first_object(&map.variable), self.type_name());
        let count = match &map.variable.dimensions[..] {
            _ if lower::is_single(&map.variable) => "1",
            [Dimension { count: Count::Given(count), .. }] => &count.text,
            _ => return None,
        };
        let expression = |text| Expression { text, ..map.variable.base.clone() };
        let (index, mut each) = (format!("__gangway_element{}", map.ranges.len()), map.clone());
        let object = format!("(({ty} *)__builtin_addressof({first}))[{index}]");
        let end = expression(format!("(long)(({count}) * sizeof({first}) / sizeof({ty}))"));
        let range = openmp::Range::new(index, expression("0".to_owned()), end);
        each.ranges.push(openmp::Range { type_text: Some("long".to_owned()), ..range });
        Some((each, object))
    }
}

/// `text` with `object` for each use of `name`.
fn substitute(text: &str, name: &str, object: &str) -> String {
    let (mut result, mut copied, mut is_member) = (String::new(), 0, false);
    for (kind, bytes) in Lexer::within_line(text.as_bytes()) {
        if !is_member && text.get(bytes.clone()) == Some(name) {
            result = result + &text[copied..bytes.start] + object;
            copied = bytes.end;
        }
        is_member = matches!(kind, Kind::Mark(b'.') | Kind::Arrow | Kind::Scope);
    }
    result + &text[copied..]
}

/// The variable's first element, or the variable itself.
fn first_object(variable: &Variable) -> String {
    let subscripts = variable.dimensions.iter().map(|dimension| {
        format!("[{}]", dimension.lower.as_ref().map_or("0", |lower| &lower.text))
    });
    format!("({}){}", variable.base.text, subscripts.collect::<String>())
}

fn both(first: &Option<String>, second: String) -> Option<String> {
    Some(first.as_ref().map_or(second.clone(), |first| format!("{first} && {second}")))
}

impl Walker<'_> {
    pub(super) fn declare_mapper(&mut self, at: usize) {
        let Some(Directive { argument, clauses, location, .. }) = self.parse_openmp(at) else {
            return;
        };
        let declared = argument.last().map_or("", |last| &last[0].text);
        let is_name = |c: char| c.is_alphanumeric() || c == '_';
        let ty = declared.trim_end_matches(is_name);
        if ty.trim().is_empty() || ty.len() == declared.len() {
            let hint = "as in 'declare mapper(struct list l) map(l, l.items[0:l.count])'";
            return self.error(&location, "'declare mapper' needs a type and a variable", hint);
        }
        let name =
            Some(argument[0][0].text.clone()).filter(|it| argument.len() > 1 && it != "default");
        let mapper = Mapper {
            name,
            scope: at..self.scope_end(at),
            type_word: ty.trim().rsplit(|c| !is_name(c)).next().unwrap_or("").to_owned(),
            variable: declared[ty.len()..].to_owned(),
            maps: clauses.maps,
        };
        self.replace(at, |writer| {
            _ = writer.write(&format!("typedef {ty} {};", mapper.type_name()))
        });
        self.openmp.mappers.push(mapper);
    }

    /// Replaces the directive's maps with what the mappers make of them, and gives each one's
    /// condition. `body` is the statement of a `target`.
    pub(super) fn apply_mappers(
        &mut self,
        at: usize,
        directive: &mut Directive,
        body: Range<usize>,
        writer: &mut Writer,
    ) -> Vec<Option<String>> {
        let implicit = self.implicitly_mapped(at, directive, body);
        let mut pending: Vec<_> = std::mem::take(&mut directive.clauses.maps)
            .into_iter()
            .map(|map| (map, None, Vec::new()))
            .collect();
        pending.extend(implicit.into_iter().map(|(map, guard)| (map, Some(guard), Vec::new())));
        pending.reverse();
        let mut guards = Vec::new();
        while let Some((map, mut guard, applied)) = pending.pop() {
            let (object, mut items) = (first_object(&map.variable), Vec::new());
            // The conditions on its type stand outside the loops of its ranges.
            let sample = map.ranges.iter().fold(object.clone(), |text, range| {
                substitute(
                    &text,
                    &range.name,
                    &format!("(({})0)", range.type_text.as_deref().unwrap_or("int")),
                )
            });
            let visible = self.openmp.mappers.iter().rev().filter(|it| it.scope.contains(&at));
            let mut is_known = map.mapper.is_none();
            for mapper in visible.filter(|it| it.name == map.mapper) {
                is_known = true;
                // A mapper's own variable stands for the object as it is.
                if applied.contains(&mapper.scope.start) || applied.len() == MAX_DEPTH {
                    continue;
                }
                let fits = self.has_type(&sample, mapper);
                let (is_single, is_outermost) =
                    (lower::is_single(&map.variable), applied.is_empty());
                let applied = [&applied[..], &[mapper.scope.start]].concat();
                let mut expand = |outer: &Map, object: &str, guard: Option<String>| {
                    let item =
                        |own| (mapper.item(own, outer, object), guard.clone(), applied.clone());
                    items.extend(mapper.maps.iter().map(item));
                };
                // An array stays an item itself, which keeps its elements together.
                match mapper.each_element(&map) {
                    Some((each, element)) if !is_single => {
                        expand(&each, &element, both(&guard, fits.clone()))
                    }
                    Some((each, element)) if is_outermost => {
                        expand(&each, &element, both(&guard, self.is_array_of(&sample, mapper)))
                    }
                    Some(_) => {}
                    None => {
                        let complaint =
                            "has elements with a mapper, so it needs one dimension and a length";
                        writer.require(&map.variable, &format!("!{fits}"), complaint);
                    }
                }
                if is_single {
                    expand(&map, &object, both(&guard, fits.clone()));
                    guard = both(&guard, format!("!{fits}"));
                }
            }
            if !is_known || guards.len() + pending.len() > MAX_ITEMS {
                let message = match &map.mapper {
                    Some(name) if !is_known => format!("no 'declare mapper' has the name '{name}'"),
                    _ => format!(
                        "the mappers in scope give this directive more than {MAX_ITEMS} items"
                    ),
                };
                self.error(
                    &map.variable.base.location,
                    message,
                    "declare each mapper in the scope that uses it",
                );
                break;
            }
            pending.extend(items.into_iter().rev());
            let moves = map.movement.to_device || map.movement.to_host;
            if moves || !directive.has(Leaf::Update) {
                directive.clauses.maps.push(map);
                guards.push(guard);
            }
        }
        guards
    }

    fn has_type(&self, object: &str, mapper: &Mapper) -> String {
        let name = mapper.type_name();
        match self.language {
            Language::C => format!("__builtin_types_compatible_p(__typeof__({object}), {name})"),
            Language::Cxx => format!("__is_same(__remove_cvref(decltype(({object}))), {name})"),
        }
    }

    fn is_array_of(&self, object: &str, mapper: &Mapper) -> String {
        let name = mapper.type_name();
        match self.language {
            Language::C => format!("__builtin_types_compatible_p(__typeof__({object}), {name}[])"),
            Language::Cxx => {
                let ty = format!("__remove_cvref(decltype(({object})))");
                format!("(__array_rank({ty}) && __is_same(__remove_all_extents({ty}), {name}))")
            }
        }
    }

    /// The variables that a region uses with no clause, and that were declared with the type of a
    /// default mapper; each with the condition that it really has that type.
    fn implicitly_mapped(
        &self,
        at: usize,
        directive: &Directive,
        body: Range<usize>,
    ) -> Vec<(Map, String)> {
        let (source, clauses) = (self.source, &directive.clauses);
        let named = clauses.maps.iter().map(|map| &map.variable);
        let named = named.chain(&clauses.private).chain(&clauses.first_private);
        let mut seen: Vec<_> =
            named.map(|it| it.text.split(['.', '[']).next().unwrap_or("")).collect();
        let mut found = Vec::new();
        let defaults =
            self.openmp.mappers.iter().filter(|it| it.name.is_none() && it.scope.contains(&at));
        for mapper in defaults.filter(|_| !body.is_empty()) {
            for start in (0..at).filter(|&start| source.spelling(start) == mapper.type_word) {
                for name in self.plain_declarators(start + 1, at) {
                    if seen.contains(&name) || !self.mentions(body.clone(), name) {
                        continue;
                    }
                    seen.push(name);
                    let map =
                        Map::new(Variable::whole(name, &directive.location), Movement::both_ways());
                    found.push((map, self.has_type(name, mapper)));
                }
            }
        }
        found
    }

    /// The names, not of pointers, arrays or functions, that the declarators at `start` bring into
    /// a scope that holds the token `user`.
    fn plain_declarators(&self, start: usize, user: usize) -> Vec<&str> {
        let source = self.source;
        let (mut at, mut names, mut starts_declarator) = (start, Vec::new(), true);
        while !matches!(
            source.kind(at),
            Kind::End | Kind::Directive | Kind::Mark(b';' | b'}' | b')')
        ) {
            let ends = matches!(source.kind(at + 1), Kind::Mark(b';' | b',' | b'=' | b')' | b'{'));
            if starts_declarator && source.kind(at) == Kind::Word && ends {
                names.push(source.spelling(at));
            }
            starts_declarator = source.is(at, b',') || (starts_declarator && source.is(at, b'&'));
            at = source.after(at);
        }
        let is_parameter = source.is(at, b')');
        let end = if is_parameter { source.partner(at + 1) } else { self.scope_end(at) };
        if end > user { names } else { Vec::new() }
    }
}

//! What a `map` of a derived type stands for: the items of its `declare mapper`, or else the object
//! with its allocatable components.

use super::peek;
use crate::fortran::construct::Rewriter;
use crate::fortran::lines::Kind as LineKind;
use crate::fortran::symbols::{Found, ScopeId};
use crate::fortran::text;
use gangway_directives::directive::Variable;
use gangway_directives::openmp::{self, Context, Directive, Leaf, Map};

/// How many objects may lie one inside another.
const MAX_DEPTH: usize = 8;
/// Bounds the text, which grows with the product of the types' sizes.
const MAX_ITEMS: usize = 4096;

struct Mapper {
    variable: String,
    maps: Vec<Map>,
}

/// `designator` with `object` for each use of `name`.
fn substitute(designator: &str, name: &str, object: &str) -> String {
    let (mut result, mut rest) = (String::new(), designator);
    while let Some(first) = rest.chars().next() {
        let (word, after) = text::name(rest).unwrap_or(rest.split_at(first.len_utf8()));
        let is_own = word == name && !result.ends_with(|it| it == '%' || text::is_name_part(it));
        result += if is_own { object } else { word };
        rest = after;
    }
    result
}

impl Rewriter<'_> {
    /// The symbol of a designator's last part.
    pub(super) fn resolve(&self, scope: ScopeId, designator: &str) -> Option<Found<'_>> {
        let (parts, _) = text::designator(designator)?;
        self.symbols.resolve(scope, &parts).get(parts.len() - 1).copied()
    }

    pub(super) fn is_record(&self, scope: ScopeId, designator: &str) -> bool {
        self.resolve(scope, designator).is_some_and(|found| found.symbol.type_name().is_some())
    }

    fn is_one_object(&self, scope: ScopeId, designator: &str) -> bool {
        let subscripts =
            text::designator(designator).and_then(|(parts, _)| parts.last()?.subscripts);
        self.resolve(scope, designator).is_some_and(|found| found.symbol.rank() == 0)
            || subscripts.is_some_and(|it| text::find(it, ":").is_none())
    }

    /// The mapper of a designator's type that has a name, or none.
    fn mapper(&self, scope: ScopeId, designator: &str, name: Option<&str>) -> Option<Mapper> {
        let wanted = self.symbols.type_of(self.resolve(scope, designator)?)?;
        self.symbols.visible_directives(scope).find_map(|(own, line)| {
            let is_mapper = |it: &Directive| it.leaves == [Leaf::DeclareMapper];
            let Directive { argument, clauses, .. } =
                peek(line, Context::default()).0.filter(is_mapper)?;
            let declaration = text::squeeze(&argument.last()?[0].text);
            let (ty, variable) = declaration.rsplit_once("::")?;
            let ty = ty.strip_prefix("type").and_then(text::group).map_or(ty, |(inside, _)| inside);
            let own_name =
                Some(&argument[0][0].text[..]).filter(|it| argument.len() > 1 && *it != "default");
            let fits =
                own_name == name && self.symbols.find(own, ty)?.symbol.definition == Some(wanted);
            fits.then(|| Mapper { variable: variable.to_owned(), maps: clauses.maps })
        })
    }

    pub(super) fn has_mapper(&self, scope: ScopeId, designator: &str) -> bool {
        self.mapper(scope, designator, None).is_some()
    }

    /// Whether a data directive of this file names a component. The program then looks after it,
    /// as it had to before OpenMP 5.0, and a second reference would keep it from being copied back.
    fn is_mapped_by_name(&self, component: &str) -> bool {
        let lines =
            self.lines.iter().filter(|it| it.kind == LineKind::OpenMp && it.squeezed.contains('%'));
        lines.into_iter().any(|line| {
            let leaves = openmp::leaves_of(&line.text);
            matches!(leaves[..], [Leaf::TargetData | Leaf::EnterData | Leaf::ExitData])
                && text::designators(&line.squeezed)
                    .iter()
                    .any(|parts| parts[1..].iter().any(|it| it.name == component))
        })
    }

    /// The items for what an object's components hold outside it.
    fn component_items(
        &self,
        scope: ScopeId,
        outer: &Map,
        object: &str,
        depth: usize,
        items: &mut Vec<Map>,
    ) {
        let Some(found) = self.resolve(scope, object).filter(|_| depth < MAX_DEPTH) else { return };
        for (name, symbol) in self.symbols.components(found, scope) {
            let text = format!("{object}%{name}");
            if items.len() > MAX_ITEMS || symbol.has("pointer") {
                continue;
            } else if symbol.has("allocatable") && !self.is_mapped_by_name(name) {
                items.push(outer.for_item(&text, outer.movement));
            } else if !symbol.has("allocatable") && symbol.type_name().is_some() {
                let each = self.each_object(scope, &outer.for_item(&text, outer.movement));
                self.component_items(scope, &each, &each.variable.text, depth + 1, items);
            }
        }
    }

    /// An item as one for each of its elements, or for its one object if that is allocated.
    fn each_object(&self, scope: ScopeId, map: &Map) -> Map {
        let mut each = map.clone();
        let location = &map.variable.base.location;
        let element = self.each_element(scope, &map.variable.text, location, &mut each.ranges);
        Map { variable: Variable::whole(&element, location), ..each }
    }

    /// Replaces the directive's maps with what the mappers make of them.
    pub(super) fn apply_mappers(&mut self, scope: ScopeId, directive: &mut Directive) {
        let mut pending: Vec<_> =
            directive.clauses.maps.drain(..).rev().map(|map| (map, 0, false)).collect();
        while let Some((map, depth, is_expanded)) = pending.pop() {
            let (object, location) = (&map.variable.text, &map.variable.base.location);
            let name = map.mapper.as_deref();
            let mapper =
                self.mapper(scope, object, name).filter(|_| !is_expanded && depth < MAX_DEPTH);
            let is_one = self.is_one_object(scope, object);
            match (mapper, name) {
                _ if directive.clauses.maps.len() + pending.len() > MAX_ITEMS => {
                    let message =
                        format!("the mappers give this directive more than {MAX_ITEMS} items");
                    return self.error(location, message, "map the components by name");
                }
                (None, Some(name)) if !is_expanded => {
                    let message = format!(
                        "no 'declare mapper' for the type of '{object}' has the name '{name}'"
                    );
                    self.error(location, message, "declare it in this procedure, or in a module");
                }
                (Some(Mapper { variable, maps }), _) => {
                    let each = if is_one { map.clone() } else { self.each_object(scope, &map) };
                    let object = &each.variable.text;
                    pending.extend(maps.iter().rev().map(|own| {
                        let text = substitute(&own.variable.text, &variable, object);
                        let mut item = each.for_item(&text, own.movement_within(&map));
                        item.ranges.extend(own.ranges.iter().cloned().map(|mut range| {
                            let bounds = [&mut range.start, &mut range.end];
                            for bound in bounds.into_iter().chain(&mut range.step) {
                                bound.text = substitute(&bound.text, &variable, object);
                            }
                            range
                        }));
                        (Map { mapper: own.mapper.clone(), ..item }, depth + 1, text == *object)
                    }));
                    // An array stays an item itself, which keeps its elements together.
                    pending.extend((!is_one).then_some((map, depth, true)));
                }
                (None, _) => {
                    let mut items = Vec::new();
                    if !is_expanded && depth < MAX_DEPTH && self.is_record(scope, object) {
                        // A component of an unallocated object has no descriptor to read.
                        let is_there = is_one && depth == 0;
                        let each =
                            if is_there { map.clone() } else { self.each_object(scope, &map) };
                        self.component_items(scope, &each, &each.variable.text, 0, &mut items);
                    }
                    pending.extend(items.into_iter().rev().map(|item| (item, depth + 1, false)));
                    let moves = map.movement.to_device || map.movement.to_host;
                    directive
                        .clauses
                        .maps
                        .extend((moves || !directive.has(Leaf::Update)).then_some(map));
                }
            }
        }
    }
}

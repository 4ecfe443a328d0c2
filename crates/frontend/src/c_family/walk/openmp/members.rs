//! A region reaches a structure's members from one address, so the arrays in it that a directive
//! maps must keep their distances. One more item covers them all, and copies nothing.

use crate::c_family::markers::{Writer, may_have_effects};
use gangway_directives::directive::{Count, Dimension, Expression, Variable};
use gangway_directives::openmp::Map;
use gangway_directives::unit::Movement;
use std::collections::BTreeMap;

/// Regions get smaller members by value if they can, so only those that touch an array are covered.
const LARGEST_SCALAR: usize = 8;

/// The outermost object that a member lies in.
fn parent(member: &str) -> Option<String> {
    let (parent, is_pointer) = match member.rsplit_once("->") {
        Some((pointer, _)) => (pointer, true),
        None => (member.split_once('.')?.0, false),
    };
    let is_whole = parent.matches(['(', '[']).count() == parent.matches([')', ']']).count();
    is_whole.then(|| format!("({}({parent}))", if is_pointer { "*" } else { "" }))
}

/// The addresses at which an item starts and ends.
fn bounds(writer: &Writer, variable: &Variable) -> (String, String) {
    let base = writer.quote(&variable.base);
    let address = |object: &str| format!("(char *)__builtin_addressof({object})");
    let whole_end = format!("{} + sizeof {base}", address(&base));
    let Some(Dimension { lower, count }) = variable.dimensions.first() else {
        return (address(&base), whole_end);
    };
    let lower = lower.as_ref().map_or("0".to_owned(), |lower| writer.integer(lower));
    let start = address(&format!("{base}[{lower}]"));
    let end = match count {
        Count::Given(count) => format!("{start} + {} * sizeof {base}[0]", writer.integer(count)),
        Count::One => format!("{start} + sizeof {base}[0]"),
        Count::ToEnd => whole_end,
    };
    (start, end)
}

/// Writes the statements that work out the covering items of `maps`, and returns those. `device`
/// names the directive's device code, which is zero if nothing is mapped.
pub fn covers<'a>(
    writer: &mut Writer,
    maps: impl Iterator<Item = &'a Map>,
    device: &str,
) -> Vec<Map> {
    let mut families: BTreeMap<String, Vec<&Map>> = BTreeMap::new();
    let maps: Vec<_> = maps
        .filter(|it| !it.movement.must_be_present && !may_have_effects(&it.variable.text))
        .collect();
    // A bare name may be a member too, which its address shows.
    let has_this = maps.iter().any(|map| map.variable.root() == "this");
    for map in maps {
        let own =
            || has_this.then(|| "(*(this))".to_owned()).filter(|_| map.variable.text != "this");
        if let Some(parent) = parent(&map.variable.base.text).or_else(own) {
            families.entry(parent).or_default().push(map);
        }
    }
    let mut covers = Vec::new();
    for (parent, members) in families.into_iter().filter(|(_, members)| members.len() > 1) {
        let name = format!("{device}_cover{}", covers.len());
        writer.write(&format!("char *{name} = 0, *{name}_end = 0; int {name}_count = 0; "));
        let is_array = format!("__gangway_end - __gangway_start > {LARGEST_SCALAR}");
        let touches = format!(
            "!({is_array}) && {name}_count && __gangway_start < {name}_end + {LARGEST_SCALAR} \
             && __gangway_end + {LARGEST_SCALAR} > {name}"
        );
        for (counts, member) in
            [is_array, touches].iter().flat_map(|it| members.iter().map(move |own| (it, own)))
        {
            let (start, end) = bounds(writer, &member.variable);
            writer.write(&format!(
                "if ({device}) {{ char *__gangway_start = {start}, *__gangway_end = {end}; \
                 if ((unsigned long)__gangway_start - (unsigned long)__builtin_addressof({parent}) < sizeof {parent} \
                 && {counts}) {{ \
                 if (!{name}_count++ || __gangway_start < {name}) {name} = __gangway_start; \
                 if (__gangway_end > {name}_end) {name}_end = __gangway_end; }} }} "
            ));
        }
        let first = members[0];
        let expression = |text| Expression { text, location: first.variable.base.location.clone() };
        let count = expression(format!("{name}_count > 1 ? {name}_end - {name} : 0"));
        let variable = Variable {
            text: format!("the members of {}", parent.replace(['(', ')'], "")),
            base: expression(name),
            dimensions: vec![Dimension { lower: None, count: Count::Given(count) }],
        };
        let movement = Movement { any_count: first.movement.any_count, ..Movement::default() };
        covers.push(Map::new(variable, movement));
    }
    covers
}

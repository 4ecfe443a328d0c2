//! The `map` clause, and the `to` and `from` of `target update`.

use super::clauses::{after_modifiers, unsupported};
use super::names::Leaf;
use super::repeated::Range;
use crate::diagnostic::Diagnostic;
use crate::directive::{Count, Dimension, Expression, Variable};
use crate::openacc::names::alternatives;
use crate::openacc::token::Tokens;
use crate::openacc::variable;
use crate::unit::Movement;

#[derive(Debug, Clone, PartialEq)]
pub struct Map {
    pub variable: Variable,
    /// Of its one dimension; only `target update` allows it.
    pub stride: Option<Expression>,
    pub movement: Movement,
    /// From the `mapper` modifier.
    pub mapper: Option<String>,
    /// It stands for an item for each value of these, the outermost first.
    pub ranges: Vec<Range>,
}

impl Map {
    /// What a mapper's item does for the object that `outer` maps.
    pub fn movement_within(&self, outer: &Self) -> Movement {
        Movement {
            to_device: self.movement.to_device && outer.movement.to_device,
            to_host: self.movement.to_host && outer.movement.to_host,
            always: self.movement.always || outer.movement.always,
            ..outer.movement
        }
    }

    /// An item that has this one's place and ranges.
    pub fn for_item(&self, text: &str, movement: Movement) -> Self {
        let variable = Variable::whole(text, &self.variable.base.location);
        Self { ranges: self.ranges.clone(), ..Self::new(variable, movement) }
    }

    pub fn new(variable: Variable, movement: Movement) -> Self {
        Self { variable, stride: None, movement, mapper: None, ranges: Vec::new() }
    }
}

/// `first` is the first leaf of the directive `name`.
pub fn parse(name: &str, first: Leaf, word: &str, inside: Tokens) -> Result<Vec<Map>, Diagnostic> {
    let mut kind = if word == "map" { None } else { Some(word) };
    let (mut movement, mut mapper, mut ranges) = (Movement::default(), None, Vec::new());
    let mut modifiers = inside.split_once(":").map(|(modifiers, _)| modifiers);
    while let Some(rest) = modifiers.as_mut().filter(|rest| !rest.is_empty()) {
        let at = *rest;
        rest.skip();
        match at.peek() {
            "," | "close" => {}
            "always" => movement.always = true,
            "present" => movement.must_be_present = true,
            "mapper" => mapper = rest.group("(").map(|name| name.text().to_owned()),
            "iterator" => {
                let list = rest.group("(").map_or(vec![at], |inside| inside.list());
                ranges = list.into_iter().map(Range::parse).collect::<Result<_, _>>()?;
            }
            found @ ("to" | "from" | "tofrom" | "alloc" | "release" | "delete")
                if kind.is_none() =>
            {
                kind = Some(found)
            }
            other => {
                let hint = "write 'to', 'from', 'tofrom', 'alloc', 'release' or 'delete'";
                return Err(at.error(format!("unexpected '{other}' in '{word}'"), hint));
            }
        }
    }
    let kinds: &[&str] = match first {
        Leaf::EnterData => &["to", "alloc", "tofrom"],
        Leaf::ExitData => &["from", "release", "delete", "tofrom"],
        _ => &["tofrom", "to", "from", "alloc"],
    };
    let kind = kind.unwrap_or("tofrom");
    if !kinds.contains(&kind) {
        let message = format!("'{name}' cannot have the map type '{kind}'");
        return Err(inside.error(message, format!("write {}", alternatives(kinds))));
    }
    movement.to_device = matches!(kind, "to" | "tofrom") && first != Leaf::ExitData;
    movement.to_host = matches!(kind, "from" | "tofrom") && first != Leaf::EnterData;
    movement.any_count = first == Leaf::ExitData;
    movement.finalize = kind == "delete";
    movement.if_present = first == Leaf::Update && !movement.must_be_present;
    let mapper = mapper.filter(|name| name != "default");
    let item = |tokens| {
        let (variable, stride) = item(tokens, first == Leaf::Update)?;
        Ok(Map { variable, stride, movement, mapper: mapper.clone(), ranges: ranges.clone() })
    };
    after_modifiers(inside).list().into_iter().map(item).collect()
}

fn item(
    tokens: Tokens,
    may_have_stride: bool,
) -> Result<(Variable, Option<Expression>), Diagnostic> {
    let (mut rest, mut last) = (tokens, tokens);
    while !rest.is_empty() {
        // C++ lets a condition choose the object.
        if rest.peek() == "?" {
            let (text, base) = (tokens.text().to_owned(), tokens.expression());
            return Ok((Variable { text, base, dimensions: Vec::new() }, None));
        }
        last = rest;
        rest.skip();
    }
    let array = tokens.until(&last);
    let bounds = last.group("[").and_then(|inside| inside.split_once(":"));
    let parts = bounds.and_then(|(lower, rest)| Some((lower, rest.split_once(":")?)));
    let Some((lower, (count, stride))) = parts.filter(|_| may_have_stride) else {
        return Ok((variable::parse(tokens)?, None));
    };
    let mut variable = variable::parse(array)?;
    variable::keep_subscript(&mut variable);
    if !variable.dimensions.is_empty() || count.is_empty() || stride.is_empty() {
        let hint = "write one dimension as '[first:count:stride]', and loop over the others";
        return Err(unsupported(stride, "this form of stride", hint));
    }
    let lower = (!lower.is_empty()).then(|| lower.expression());
    variable.dimensions.push(Dimension { lower, count: Count::Given(count.expression()) });
    variable.text = tokens.text().to_owned();
    Ok((variable, Some(stride.expression())))
}

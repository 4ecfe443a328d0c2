//! Items that stand for a number of others which only the running program knows: those of an
//! `iterator`, and what the elements of an array point to. Each becomes a directive in a loop.

use super::{Clauses, Directive, Leaf, Map};
use crate::diagnostic::Diagnostic;
use crate::directive::Expression;
use crate::openacc::token::Tokens;
use crate::unit::Movement;

/// The values of a loop's variable. C leaves `end` out, and Fortran does not.
#[derive(Debug, Clone, PartialEq)]
pub struct Range {
    pub type_text: Option<String>,
    pub name: String,
    pub start: Expression,
    pub end: Expression,
    pub step: Option<Expression>,
    /// The loop is left out unless this holds.
    pub guard: Option<String>,
}

impl Range {
    pub fn new(name: String, start: Expression, end: Expression) -> Self {
        Self { type_text: None, name, start, end, step: None, guard: None }
    }

    pub(super) fn parse(tokens: Tokens) -> Result<Self, Diagnostic> {
        let read = || {
            let (declaration, bounds) = tokens.split_once("=")?;
            let ty = declaration.text().trim_end_matches(|c: char| c.is_alphanumeric() || c == '_');
            let name = &declaration.text()[ty.len()..];
            let (start, rest) = bounds.split_once(":")?;
            let (end, step) = rest.split_once(":").map_or((rest, None), |it| (it.0, Some(it.1)));
            let is_whole = [Some(start), Some(end), step].iter().flatten().all(|it| !it.is_empty());
            (is_whole && !name.is_empty()).then(|| Self {
                type_text: (!ty.is_empty()).then(|| ty.to_owned()),
                step: step.map(|step| step.expression()),
                ..Self::new(name.to_owned(), start.expression(), end.expression())
            })
        };
        read().ok_or_else(|| tokens.error("'iterator' needs a range", "as in 'iterator(i = 0:n)'"))
    }
}

/// A directive of one item, for the inside of the loops of that item's ranges.
pub struct Repeated {
    pub directive: Directive,
    /// It is left out unless this holds.
    pub guard: Option<String>,
}

impl Repeated {
    pub fn ranges(&self) -> &[Range] {
        &self.directive.clauses.maps[0].ranges
    }
}

impl Directive {
    /// Takes out the maps that have ranges, with their `guards`, and gives what stands for them
    /// before the directive's construct and after it.
    pub fn take_repeated(&mut self, guards: &mut Vec<Option<String>>) -> [Vec<Repeated>; 2] {
        guards.resize(self.clauses.maps.len(), None);
        let all = std::mem::take(&mut self.clauses.maps).into_iter().zip(std::mem::take(guards));
        let (plain, mut items): (Vec<_>, Vec<_>) = all.partition(|(map, _)| map.ranges.is_empty());
        let is_structured = matches!(self.leaves[0], Leaf::Target | Leaf::TargetData);
        if is_structured {
            // A pointer is attached only if what holds it is there first.
            let holder = |(map, own): &(Map, Option<String>)| {
                let held = items.iter().filter(|it| it.0.variable.root() == map.variable.root());
                let any: Option<Vec<_>> = held.map(|it| it.1.as_deref()).collect();
                let any = any.map(|all| all.join(" || "));
                let both: Vec<_> = own.iter().chain(&any).map(|it| format!("({it})")).collect();
                let guard = Some(both.join(" && ")).filter(|it| !it.is_empty());
                (any.as_deref() != Some("")).then(|| (map.clone(), guard))
            };
            items = plain.iter().filter_map(holder).chain(items.iter().cloned()).collect();
        }
        (self.clauses.maps, *guards) = plain.into_iter().unzip();
        self.clauses.nowait &= items.is_empty();

        let each = |leaf: Leaf| {
            let repeated = |(map, guard): &(Map, Option<String>)| {
                let (to_device, to_host) = (map.movement.to_device, map.movement.to_host);
                let movement = Movement {
                    to_device: to_device && leaf != Leaf::ExitData,
                    to_host: to_host && leaf != Leaf::EnterData,
                    ..map.movement
                };
                let clauses =
                    Clauses { maps: vec![Map { movement, ..map.clone() }], ..Clauses::default() };
                let directive = Self { leaves: vec![leaf], clauses, ..self.clone() };
                Repeated { directive, guard: guard.clone() }
            };
            let mut all: Vec<_> = items.iter().map(repeated).collect();
            if leaf == Leaf::ExitData {
                // Only the last item to leave some data copies it back.
                all.reverse();
                all.sort_by_key(|it| it.directive.clauses.maps[0].movement.to_host);
            }
            all
        };
        match self.leaves[0] {
            _ if is_structured => [each(Leaf::EnterData), each(Leaf::ExitData)],
            Leaf::ExitData => [each(Leaf::ExitData), Vec::new()],
            leaf => [Vec::new(), each(leaf)],
        }
    }
}

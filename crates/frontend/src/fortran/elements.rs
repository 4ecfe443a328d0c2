//! The allocatable components of an array's elements, which take a loop of directives to map.

use super::construct::Rewriter;
use super::lines::Kind as LineKind;
use super::symbols::ScopeId;
use super::text;
use gangway_directives::diagnostic::Location;
use gangway_directives::directive::{Expression, Meaning, Plan};
use gangway_directives::openmp::Range;
use std::collections::BTreeSet;
use std::ops::RangeInclusive;

impl Rewriter<'_> {
    /// Adds the ranges that go through what a designator names, and gives the element that they
    /// select. What is not allocated has none.
    pub fn each_element(
        &self,
        scope: ScopeId,
        designator: &str,
        location: &Location,
        ranges: &mut Vec<Range>,
    ) -> String {
        let (parts, _) = text::designator(designator).unwrap_or_default();
        let found = self.symbols.resolve(scope, &parts);
        let Some((last, symbol)) = parts.last().zip(found.last().map(|it| it.symbol)) else {
            return designator.to_owned();
        };
        let whole = &designator[..designator.len() - last.subscripts.map_or(0, |it| it.len() + 2)];
        let given = last.subscripts.map_or(vec![":"; symbol.rank()], |it| text::split(it, ","));
        let mut guard = symbol.has("allocatable").then(|| format!("gangway_allocated({whole})"));
        let mut add = |bounds: [String; 2], step: Option<&str>| {
            let expression = |text| Expression { text, location: location.clone() };
            let ([start, end], name) =
                (bounds.map(expression), format!("gangway_{}", ranges.len()));
            let (step, guard) = (step.map(|it| expression(it.to_owned())), guard.take());
            ranges.push(Range { step, guard, ..Range::new(name.clone(), start, end) });
            name
        };
        if given.is_empty() {
            symbol.has("allocatable").then(|| add(["1", "1"].map(str::to_owned), None));
            return designator.to_owned();
        }
        let subscript = |(dimension, given): (usize, &str)| {
            let triplet = text::split(given, ":");
            let bound = |at: usize, end: &str| match triplet.get(at).copied().unwrap_or("") {
                "" => format!("gangway_{end}bound({whole}, {}, 8)", dimension + 1),
                given => given.to_owned(),
            };
            match text::find(given, ":") {
                Some(_) => add([bound(0, "l"), bound(1, "u")], triplet.get(2).copied()),
                None => given.to_owned(),
            }
        };
        let subscripts: Vec<_> = given.into_iter().enumerate().map(subscript).collect();
        format!("{whole}({})", subscripts.join(","))
    }

    /// The statements of a directive that stands inside the loops of `ranges`.
    pub fn in_loops(&mut self, scope: ScopeId, plan: Plan, ranges: &[Range]) -> Vec<String> {
        let (mut opening, mut closing) = (Vec::new(), Vec::new());
        for Range { name, start, end, step, guard, .. } in ranges {
            let step = step.as_ref().map_or("1", |step| &step.text);
            opening.extend([
                format!("if ({}) then", guard.as_deref().unwrap_or(".true.")),
                "block".to_owned(),
                format!("integer(8) :: {name}"),
                format!("do {name} = {}, {}, {step}", start.text, end.text),
            ]);
            closing.extend(["end do", "end block", "end if"].map(str::to_owned));
        }
        let (site, statements) = self.add_unchecked(scope, "data", plan, None);
        [opening, statements, vec![super::markers::begin_alone(site)], closing].concat()
    }

    /// The paths, such as `blocks%u`, on which `lines` reach an allocatable component through the
    /// elements of an array. A path comes before those that go on from it.
    fn paths_through_arrays(
        &self,
        scope: ScopeId,
        lines: RangeInclusive<usize>,
    ) -> BTreeSet<Vec<&str>> {
        let mut paths = BTreeSet::new();
        let statements = lines.filter(|at| self.lines[*at].kind == LineKind::Statement);
        for at in statements.filter(|at| self.lines[*at].squeezed.contains(")%")) {
            let action = text::action(&self.lines[at].squeezed);
            let pieces = [&self.lines[at].squeezed[..], action];
            for parts in pieces.into_iter().flat_map(text::designators) {
                let found = self.symbols.resolve(scope, &parts);
                let inner =
                    self.places[at].scope.and_then(|it| self.symbols.find(it, parts[0].name));
                let is_unclear = |it: &str| found.iter().any(|part| part.symbol.has(it));
                if ["pointer", "optional", "associate"].into_iter().any(is_unclear)
                    || found.first().map(|it| it.scope) != inner.map(|it| it.scope)
                {
                    continue;
                }
                let Some(array) = found.iter().position(|it| it.symbol.rank() > 0) else {
                    continue;
                };
                let is_unbounded =
                    found[array].symbol.bounds.as_ref().is_some_and(|it| it.ends_with('*'));
                let held =
                    (array + 1..found.len()).filter(|it| found[*it].symbol.has("allocatable"));
                for last in held.filter(|_| !is_unbounded) {
                    let names = |last: usize| parts[..=last].iter().map(|it| it.name).collect();
                    paths.extend([names(array), names(last)]);
                }
            }
        }
        paths
    }

    /// The statements before and after a region that copy such components, if no clause names their
    /// variable and the array proves not to be present.
    pub fn copy_elements_around(
        &mut self,
        scope: ScopeId,
        plan: &Plan,
        lines: RangeInclusive<usize>,
    ) -> [Vec<String>; 2] {
        let (at, location) = (*lines.start(), &plan.construct.location);
        let mut items = Vec::new();
        for path in self.paths_through_arrays(scope, lines.clone()) {
            if plan.construct.condition.is_some() || self.is_covered(path[0], plan, lines.clone()) {
                continue;
            }
            let (mut item, mut ranges) = (path[0].to_owned(), Vec::new());
            for name in &path[1..] {
                item = format!("{}%{name}", self.each_element(scope, &item, location, &mut ranges));
            }
            items.push((item, ranges));
        }
        let (mut before, mut after, mut tests) = (Vec::new(), Vec::new(), Vec::new());
        for (item, ranges) in items {
            if !item.contains('(') {
                tests.push(format!(
                    "gangway_absent_{at}_{} => gangway_is_absent({item})",
                    tests.len()
                ));
            }
            let test = format!("if (gangway_absent_{at}_{}) then", tests.len().saturating_sub(1));
            let [entry, exit] = ["enter data copyin", "exit data copyout"].map(|directive| {
                match self.parse(at, &format!("{directive}({item})")).map(|it| it.meaning) {
                    Some(Meaning::Executable(plan)) => {
                        let own = self.in_loops(scope, *plan, &ranges);
                        [vec![test.clone()], own, vec!["end if".to_owned()]].concat()
                    }
                    _ => Vec::new(),
                }
            });
            before.extend(entry);
            after.splice(0..0, exit);
        }
        if !tests.is_empty() {
            before.insert(0, format!("associate ({})", tests.join(", ")));
            after.push("end associate".to_owned());
        }
        [before, after]
    }
}

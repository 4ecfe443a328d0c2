//! `do concurrent` becomes a nest of `do` loops under a loop directive, its first index innermost.
//! Flang's own lowering keeps no trace of `local` or `reduce`.

use super::construct::Rewriter;
use super::structure::Do;
use super::symbols::{ScopeId, ScopeKind};
use super::text;

#[derive(Default)]
struct Header<'t> {
    index_type: Option<&'t str>,
    /// Each index with its bounds and step.
    ranges: Vec<(&'t str, Vec<&'t str>)>,
    mask: Option<&'t str>,
    /// The `local` and `reduce` lists as clauses.
    clauses: String,
    initialised: Vec<&'t str>,
}

fn read_header(control: &str) -> Option<Header<'_>> {
    let (inside, mut rest) = text::group(control.strip_prefix("concurrent")?)?;
    let typed = text::split_once(inside, "::");
    let mut header = Header { index_type: typed.map(|it| it.0), ..Header::default() };
    for item in text::split(typed.map_or(inside, |it| it.1), ",") {
        match text::name(item)
            .and_then(|(name, rest)| Some((name, text::split(rest.strip_prefix('=')?, ":"))))
        {
            Some((index, range)) if range.len() > 1 => header.ranges.push((index, range)),
            _ => header.mask = Some(item),
        }
    }
    while !rest.is_empty() {
        let (keyword, list) = text::name(rest)?;
        let (list, after) = text::group(list)?;
        match keyword {
            "local" | "local_init" => header.clauses += &format!(" private({list})"),
            "reduce" => header.clauses += &format!(" reduction({list})"),
            "shared" | "default" => {}
            _ => return None,
        }
        header
            .initialised
            .extend(text::split(list, ",").into_iter().filter(|_| keyword == "local_init"));
        rest = after;
    }
    Some(header).filter(|header| !header.ranges.is_empty())
}

impl Rewriter<'_> {
    pub fn concurrent_without_directive(&mut self, at: usize, scope: ScopeId) {
        let is_concurrent = Do::read(&self.lines[at].squeezed).is_some_and(|it| it.is_concurrent());
        let unit = self.symbols.unit_of(scope);
        // A device may be what calls it.
        let may_be_on_device = self.symbols.outward(unit).any(|it| {
            let scope = &self.symbols.scopes[it];
            scope.kind == ScopeKind::Procedure && (scope.is_pure || self.routines.contains_key(&it))
        });
        let offloads = self.options.offloads_concurrent && !may_be_on_device;
        match (is_concurrent, self.compute().is_some()) {
            (true, true) => self.concurrent(at, at, scope, "loop"),
            (true, false) if offloads => self.concurrent(at, at, scope, "parallel loop"),
            (false, false) if offloads => self.keep_arrays_on_device(at, scope),
            _ => {}
        }
    }

    /// Rewrites the loop that starts at `first`, under `directive`, whose place is `at`.
    pub fn concurrent(&mut self, at: usize, first: usize, scope: ScopeId, directive: &str) {
        let line = &self.lines[first];
        let written = text::compact(&line.text);
        let Some((header, found)) =
            Do::read(&written).and_then(|it| Some((read_header(it.control)?, it)))
        else {
            let hint = "write it as in 'do concurrent (i = 1:n, j = 1:m) local(t) reduce(+:s)'";
            return self.error(&line.location, "this 'do concurrent' cannot be read", hint);
        };
        let copy = |number: usize| format!("gangway_initial_{number}");
        if !header.initialised.is_empty() {
            let copies = header
                .initialised
                .iter()
                .enumerate()
                .map(|(number, name)| format!("{} => ({name})", copy(number)));
            let opening = format!("associate ({})", copies.collect::<Vec<_>>().join(", "));
            self.edits.insert(at, &line.location, vec![opening]);
            self.edits.follow_loop(first, vec!["end associate".to_owned()]);
        }

        // The indices belong to the construct, and leave the variables of those names alone.
        let mut opening = vec!["block".to_owned()];
        for (index, _) in &header.ranges {
            let own = self
                .symbols
                .find(scope, index)
                .filter(|it| self.symbols.outward(scope).any(|own| own == it.scope));
            let declared = own.map(|it| it.symbol.type_text.as_str()).filter(|it| !it.is_empty());
            opening.extend(header.index_type.or(declared).map(|ty| format!("{ty} :: {index}")));
        }
        let mut ending = vec!["end block".to_owned()];
        for (depth, (index, range)) in header.ranges.iter().enumerate().rev() {
            let name = found.name.filter(|_| depth == 0);
            let prefix = name.map(|name| format!("{name}: ")).unwrap_or_default();
            opening.push(format!("{prefix}do {index} = {}", range.join(", ")));
            ending.push(format!("end do {}", name.unwrap_or_default()));
        }
        if let Some(mask) = header.mask {
            opening.push(format!("if ({mask}) then"));
            ending.push("end if".to_owned());
        }
        opening.extend(
            header
                .initialised
                .iter()
                .enumerate()
                .map(|(number, name)| format!("{name} = {}", copy(number))),
        );
        ending.reverse();
        self.edits.replace_loop(first, opening, ending);

        let said = |words: &[&str]| {
            text::designators(directive).iter().any(|it| words.contains(&it[0].name))
        };
        let mut directive = format!("{directive}{}", header.clauses);
        if !said(&["collapse", "tile"]) {
            directive += &format!(" collapse({})", header.ranges.len());
        }
        if !said(&["seq", "auto", "independent"]) {
            directive += " independent";
        }
        self.loop_construct(at, first, scope, &directive);
    }
}

//! The constructs with which the host uses a device.
//!
//! A `depend` clause waits for earlier tasks, as an empty task with the same clause does. With
//! `nowait`, the middle end makes the construct's end a task that has those dependences too.

use super::construct::{Part, THREAD_LIMIT};
use super::{Walk, Walker, members};
use crate::c_family::markers::Writer;
use crate::c_family::walk::statement::Statement;
use gangway_directives::directive::{Count, Dimension, Expression, Value, Variable};
use gangway_directives::openmp::{
    self, ABOUT_TEAMS, ABOUT_THREAD, ASKED_OF_HOST, Context, Directive, GANG_IS_THREAD, Leaf,
    MOST_THREADS, Map, NOWAIT, Repeated, THREAD, THREAD_COUNT, USUAL_THREADS, device_code, lower,
};
use std::ops::Range;

/// The host's variables for a region that asks about its threads.
const GIVEN_LIMIT: &str = "__gangway_given_limit";
const ON_HOST: &str = "__gangway_on_host";
const TEAM_SIZE: &str = "__gangway_team_size";

/// Statements that wait for the directive's dependences, and declare its device's code as `name`.
fn prologue(writer: &mut Writer, directive: &Directive, name: &str, line_start: &str) {
    let clauses = &directive.clauses;
    if !clauses.dependences.is_empty() {
        writer.write(line_start).write("#pragma omp task if(0)");
        writer.write(&clauses.waiting_clauses());
        writer.write(line_start).write("{} ");
    }
    let mut code = match &clauses.device {
        Some(number) => format!("{}LL + (int){}", device_code::NUMBERED, writer.integer(number)),
        None => device_code::DEFAULT.to_string(),
    };
    if let Some(condition) = &clauses.condition {
        let otherwise = directive.code_without_device();
        code = format!("{} ? {code} : {otherwise}", writer.truth(condition));
    }
    writer.write(&format!("const long long {name} = {code}; "));
}

/// The statement that follows a directive's construct, if it needs one.
pub fn epilogue(directive: &Directive) -> String {
    match directive.clauses.nowait && directive.leaves[0].uses_device() {
        true => format!("{NOWAIT}({}); ", i32::from(!directive.clauses.dependences.is_empty())),
        false => String::new(),
    }
}

/// Makes a section with a stride the first column of a matrix whose rows are that long.
fn spell_out_stride(map: &mut Map) {
    let (Some(stride), Variable { base, dimensions, .. }) = (map.stride.take(), &mut map.variable)
    else {
        return;
    };
    let [Dimension { lower, count: Count::Given(count) }] = &mut dimensions[..] else { return };
    let first = lower.take().map_or("0".to_owned(), |lower| lower.text);
    let (array, rows, columns) = (&base.text, &count.text, stride.text);
    base.text = format!("(*(char (*)[{rows}][{columns}][sizeof ({array})[0]])&({array})[{first}])");
    dimensions.push(Dimension { lower: None, count: Count::One });
}

impl Walker<'_> {
    pub(super) fn device_construct(
        &mut self,
        at: usize,
        mut directive: Directive,
    ) -> Walk<Statement> {
        let name = format!("__gangway_device_{at}");
        let mut writer = self.writer(self.source.place(at));
        let place = self.source.place(at);
        prologue(writer.write("{ "), &directive, &name, &place.marker(place.line, true));
        let location = directive.location.clone();
        let device = Value::Integer(Expression { text: name.clone(), location });
        let is_target = directive.leaves[0] == Leaf::Target;
        let body = if is_target { at + 1..self.statement_end(at + 1) } else { at..at };
        let mut guards = self.apply_mappers(at, &mut directive, body.clone(), &mut writer);
        directive.clauses.maps.iter_mut().for_each(spell_out_stride);
        let [before, after] = directive.take_repeated(&mut guards);
        let [before, mut after] = [before, after].map(|all| self.repeat(at, all, &name, &device));
        writer.write(&before);
        if let Some(clauses) = directive.clauses.reducing_clauses() {
            let line_start = place.marker(place.line, true);
            writer.write(&format!("{line_start}#pragma omp task if(0) default(shared){clauses}"));
            writer.write(&line_start).write("{ ");
            after.insert_str(0, "} ");
        }
        if !directive.has(Leaf::Update) {
            let plain =
                directive.clauses.maps.iter().zip(&guards).filter(|(_, guard)| guard.is_none());
            let covers = members::covers(&mut writer, plain.map(|(map, _)| map), &name);
            directive.clauses.maps.extend(covers);
            guards.resize(directive.clauses.maps.len(), None);
        }
        if directive.clauses.condition.is_some() {
            for guard in &mut guards {
                *guard =
                    Some(guard.as_ref().map_or(name.clone(), |own| format!("{own} && {name}")));
            }
        }
        let mut parts = if is_target {
            self.ask_host_first(body.clone(), &name, &mut writer);
            if self.mentions(body.clone(), ABOUT_THREAD) {
                self.limit_threads(at, &directive, &name, &mut writer);
            }
            self.target_parts(at, &mut directive, body, device, &mut writer)
        } else {
            lower::data(&directive, device).into_iter().map(Part::new).collect()
        };
        (parts[0].guards, parts[0].closing) = (guards, after);
        if matches!(directive.leaves[0], Leaf::Target | Leaf::TargetData) {
            return self.enclose_openmp(at, directive, parts, writer);
        }
        let site = self.add_construct(directive.name, &parts[0].plan);
        parts[0].begin(&mut writer, site);
        writer.write(&epilogue(&directive)).write(&parts[0].closing).write("}");
        self.edits.replace(self.source.bytes(at), writer.finish());
        Ok(Statement::ending(at + 1))
    }

    /// The loops for repeated items. `code` names the directive's device, and `device` is that value.
    fn repeat(&mut self, at: usize, all: Vec<Repeated>, code: &str, device: &Value) -> String {
        let mut writer = self.writer(self.source.place(at));
        for item in &all {
            writer.write(&format!("if (({}) && {code}) {{ ", item.guard.as_deref().unwrap_or("1")));
            for openmp::Range { type_text, name, start, end, step, .. } in item.ranges() {
                let (ty, [start, end]) = (
                    type_text.as_deref().unwrap_or("int"),
                    [start, end].map(|it| writer.quote(it)),
                );
                let step = step.as_ref().map_or("1".to_owned(), |step| writer.integer(step));
                writer.write(&format!(
                    "{{ {ty} {name} = {start}; \
                     for (; {step} > 0 ? {name} < {end} : {name} > {end}; {name} += {step}) "
                ));
            }
            let part = Part::new(lower::data(&item.directive, device.clone()).remove(0));
            let site = self.add_construct(item.directive.name, &part.plan);
            part.begin(writer.write("{ "), site);
            writer.write(&"} ".repeat(item.ranges().len() + 2));
        }
        if all.is_empty() { String::new() } else { writer.into_generated() }
    }

    fn target_parts(
        &mut self,
        at: usize,
        directive: &mut Directive,
        body: Range<usize>,
        device: Value,
        writer: &mut Writer,
    ) -> Vec<Part> {
        self.resolve_reductions(at, directive);
        let asks = ABOUT_TEAMS.iter().any(|it| self.mentions(body.clone(), it));
        let teams = self.teams_of(at, directive);
        let mut by_thread = (teams.clone().or_else(|| Some((at, directive.clone()))))
            .filter(|(at, own)| own.has_blocks_for_threads(self.inner_leaves(*at)))
            .filter(|_| self.mentions(body.clone(), ABOUT_THREAD))
            .map(|(_, own)| own);
        let mut opening = String::new();
        if let Some(own) = &mut by_thread {
            let given = own.clauses.num_threads.as_ref().map(|it| writer.integer(it));
            let usual = format!("{ON_HOST} ? __gangway_host_threads() : {USUAL_THREADS}");
            writer.write(&format!(
                "const int {TEAM_SIZE} = {THREAD_COUNT}((int)({}), {GIVEN_LIMIT}); ",
                given.unwrap_or(usual)
            ));
            lower::count_threads(own, TEAM_SIZE, asks);
            directive.clauses.threads_are_gangs = true;
            opening = format!("{THREAD}({GANG_IS_THREAD}, {TEAM_SIZE}); ");
        }
        let counted = teams.filter(|(at, teams)| {
            let starts_with_loop =
                self.leaves_at(self.inside_braces(at + 1)).iter().any(|it| it.takes_loop());
            lower::counts_teams(teams, starts_with_loop, asks)
        });
        let counted = by_thread.or(counted.map(|(_, teams)| teams));
        let site = self.unit.constructs.len();
        self.unit.targets.push(lower::target_rules(directive, site, false));
        let mut parts = vec![Part::new(lower::target(directive, counted.as_ref(), device))];
        parts[0].opening = opening;
        parts.extend(self.inner_part(at, directive, counted.is_some()));
        parts
    }

    /// On the host a block is faster with one thread, which takes its data in order.
    fn limit_threads(&mut self, at: usize, target: &Directive, device: &str, writer: &mut Writer) {
        let teams = self.teams_of(at, target).and_then(|(_, teams)| teams.clauses.thread_limit);
        let given =
            teams.as_ref().or(target.clauses.thread_limit.as_ref()).map(|it| writer.integer(it));
        writer.write(&format!(
            "__attribute__((__unused__)) const int {GIVEN_LIMIT} = (int){}, \
             {ON_HOST} = __gangway_device_number({device}) == __gangway_device_number(0), \
             {THREAD_LIMIT} = {ON_HOST} ? 1 : {GIVEN_LIMIT}; ",
            given.unwrap_or(MOST_THREADS.to_string())
        ));
    }

    fn inside_braces(&self, mut at: usize) -> usize {
        while self.source.is(at, b'{') {
            at += 1;
        }
        at
    }

    /// The region's `teams` directive: its own, or the one that is its whole statement.
    fn teams_of(&mut self, at: usize, directive: &Directive) -> Option<(usize, Directive)> {
        if directive.leaves.len() > 1 {
            return directive.has(Leaf::Teams).then(|| (at, directive.clone()));
        }
        let inner = self.inside_braces(at + 1);
        if !matches!(self.leaves_at(inner).first(), Some(Leaf::Teams | Leaf::Metadirective)) {
            return None;
        }
        // Its errors are reported when the walk reaches it.
        let context = Context { in_target: true, ..Context::default() };
        let mut teams = self.peek_openmp(inner, context).0.filter(|it| it.has(Leaf::Teams))?;
        self.choose_reducers(inner, &mut teams);
        Some((inner, teams))
    }

    fn ask_host_first(&mut self, body: Range<usize>, device: &str, writer: &mut Writer) {
        let source = self.source;
        for routine in ASKED_OF_HOST {
            let is_call =
                |&at: &usize| source.spelling(at) == routine && source.after(at + 1) == at + 3;
            let calls: Vec<_> = body.clone().filter(is_call).collect();
            let answer = match routine {
                _ if calls.is_empty() => continue,
                "omp_get_device_num" => format!("__gangway_device_number({device})"),
                _ => format!("{routine}()"),
            };
            writer.write(&format!("const int __gangway_{routine} = {answer}; "));
            for at in calls {
                let first = at - usize::from(source.spelling(at - 1) == "::");
                (first..at).chain(at + 1..at + 3).for_each(|token| self.remove(token));
                self.edits.replace(source.bytes(at), format!("__gangway_{routine}"));
            }
        }
    }
}

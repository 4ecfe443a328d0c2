//! The constructs with which the host uses a device. `depend` and `nowait` are written as in C.

use super::construct::{Frame, THREAD_LIMIT};
use super::{Extent, peek};
use crate::fortran::construct::Rewriter;
use crate::fortran::lines::Kind as LineKind;
use crate::fortran::markers;
use crate::fortran::symbols::ScopeId;
use gangway_directives::directive::{Expression, Plan, Value, Variable};
use gangway_directives::openmp::{
    self, ABOUT_TEAMS, ABOUT_THREAD, Context, Directive, GANG_IS_THREAD, Leaf, MOST_THREADS,
    Repeated, USUAL_THREADS, device_code, lower,
};

const TEAM_SIZE: &str = "gangway_team_size";

/// Adds what waits for the directive's dependences and chooses its device, and returns that
/// device's code. `name` is free to hold it.
fn prologue(frame: &mut Frame, directive: &Directive, name: String) -> Value {
    let clauses = &directive.clauses;
    if !clauses.dependences.is_empty() {
        frame.opening.push(format!("!$omp task if(.false.){}", clauses.waiting_clauses()));
        frame.opening.push("!$omp end task".to_owned());
    }
    if let Some(clauses) = clauses.reducing_clauses() {
        frame.nest(format!("!$omp task if(.false.) default(shared){clauses}"), "!$omp end task");
    }
    let mut code = match &clauses.device {
        Some(number) => format!("{}_8 + gangway_int({}, 8)", device_code::NUMBERED, number.text),
        None if clauses.condition.is_none() => return Value::Constant(device_code::DEFAULT),
        None => format!("{}_8", device_code::DEFAULT),
    };
    if let Some(condition) = &clauses.condition {
        let otherwise = directive.code_without_device();
        code = format!("gangway_merge({code}, {otherwise}_8, ({}))", condition.text);
    }
    frame.nest(format!("associate ({name} => ({code}))"), "end associate");
    Value::Integer(Expression { text: name, location: directive.location.clone() })
}

/// The statement that names how many threads a team has, if each `has_blocks` of the loop of `own`,
/// or else how many it may have. On the host a `parallel` block is faster with one.
fn size_teams(target: &Directive, own: &Directive, has_blocks: bool, device: &Value) -> String {
    let number = |given: &Expression| format!("gangway_int({}, 4)", given.text);
    let limit = own.clauses.thread_limit.as_ref().or(target.clauses.thread_limit.as_ref());
    let limit = limit.map_or(format!("{MOST_THREADS}_4"), number);
    let on_host =
        format!("gangway_device_number({}) == gangway_device_number(0_8)", markers::number(device));
    if !has_blocks {
        return format!("associate ({THREAD_LIMIT} => (gangway_merge(1_4, {limit}, {on_host})))");
    }
    let usual = format!("gangway_merge(gangway_host_threads(), {USUAL_THREADS}_4, {on_host})");
    let wanted = own.clauses.num_threads.as_ref().map_or(usual, number);
    format!("associate ({TEAM_SIZE} => (gangway_mark_thread_count({wanted}, {limit})))")
}

impl Rewriter<'_> {
    pub(super) fn device_construct(&mut self, at: usize, scope: ScopeId, mut directive: Directive) {
        let mut frame = Frame::default();
        let device = prologue(&mut frame, &directive, format!("gangway_device_{at}"));
        let extent = self.extent(at, &directive);
        if let Some(extent) = extent.filter(|_| directive.leaves[0] == Leaf::Target) {
            let plans = self.target_plans(at, scope, extent, &mut directive, device, &mut frame);
            self.check_is_on_host(directive.name, &plans[0].construct);
            return self.enclose_openmp(at, scope, extent, directive, plans, frame);
        }
        self.settle_maps(scope, &mut directive, &device, &mut frame);
        let addresses = self.take_addresses(scope, &mut directive.clauses.use_device);
        let mut plans = lower::data(&directive, device.clone());
        self.check_is_on_host(directive.name, &plans[0].construct);
        if let Some(extent) = extent {
            self.enclose_openmp(at, scope, extent, directive, plans, frame);
            self.translate_addresses(at, extent, &addresses, &device);
        } else if !matches!(directive.leaves[0], Leaf::Target | Leaf::TargetData) {
            let own = self.executable(scope, directive.name, plans.remove(0));
            self.edits.insert(
                at,
                &directive.location,
                [frame.opening, own, frame.closing].concat(),
            );
        }
    }

    /// Expands the maps, and adds what has to stand around the construct for them and for `nowait`.
    fn settle_maps(
        &mut self,
        scope: ScopeId,
        directive: &mut Directive,
        device: &Value,
        frame: &mut Frame,
    ) {
        self.apply_mappers(scope, directive);
        let around = directive.take_repeated(&mut Vec::new());
        let plan = |item: &Repeated| lower::data(&item.directive, device.clone()).remove(0);
        let [before, after] = around.map(|all| {
            let statements = |item| self.in_loops(scope, plan(item), item.ranges());
            all.iter().flat_map(statements).collect::<Vec<_>>()
        });
        frame.opening.extend(before);
        frame.closing.splice(0..0, after);
        if directive.clauses.nowait {
            let depends = i32::from(!directive.clauses.dependences.is_empty());
            frame.closing.push(format!("call gangway_mark_nowait({depends}_4)"));
        }
    }

    /// Takes the variables of `type(c_ptr)` out of a list. A clause is about the addresses in them.
    fn take_addresses(&self, scope: ScopeId, list: &mut Vec<Variable>) -> Vec<Variable> {
        let is_address = |variable: &mut Variable| {
            let found = self.symbols.find(scope, &variable.text);
            found.is_some_and(|it| it.symbol.type_text == "type(c_ptr)" && it.symbol.rank() == 0)
        };
        list.extract_if(.., is_address).collect()
    }

    /// Gives the statement the device's addresses under those names, inside the constructs.
    fn translate_addresses(
        &mut self,
        at: usize,
        extent: Extent,
        addresses: &[Variable],
        device: &Value,
    ) {
        let number = format!("gangway_device_number({})", markers::number(device));
        let translated = |Variable { text, .. }: &Variable| {
            format!("{text} => gangway_device_address({text}, {number})")
        };
        if let Some(first) = addresses.first() {
            let list = addresses.iter().map(translated).collect::<Vec<_>>().join(", ");
            self.edits.insert(at, &first.base.location, vec![format!("associate ({list})")]);
            match extent.ending {
                super::Ending::Directive => self.edits.insert_first(
                    extent.last,
                    &self.lines[extent.last].location,
                    "end associate",
                ),
                _ => self.edits.follow_line(extent.last, vec!["end associate".to_owned()]),
            }
        }
    }

    fn target_plans(
        &mut self,
        at: usize,
        scope: ScopeId,
        extent: Extent,
        directive: &mut Directive,
        device: Value,
        frame: &mut Frame,
    ) -> Vec<Plan> {
        let errors = self.choose_reducers(scope, directive);
        self.diagnostics.extend(errors);
        let addresses = self.take_addresses(scope, &mut directive.clauses.device_pointers);
        directive.clauses.first_private.extend(addresses);
        self.apply_default_sharing(at, scope, extent.last, directive);
        self.apply_default_maps(at, scope, extent.last, directive);
        self.settle_maps(scope, directive, &device, frame);
        let asks = ABOUT_TEAMS.iter().any(|routine| self.mentions(at + 1, extent.last, routine));
        let teams = self.teams_of(at, scope, directive);
        let mut by_thread = None;
        if self.mentions(at + 1, extent.last, ABOUT_THREAD) {
            let (line, mut own) = teams.clone().unwrap_or_else(|| (at, directive.clone()));
            let has_blocks = own.has_blocks_for_threads(self.inner_leaves(line, extent.last));
            frame.nest(size_teams(directive, &own, has_blocks, &device), "end associate");
            if has_blocks {
                lower::count_threads(&mut own, TEAM_SIZE, asks);
                (directive.clauses.threads_are_gangs, by_thread) = (true, Some(own));
                frame.first_inside =
                    Some(format!("call gangway_mark_thread({GANG_IS_THREAD}_4, {TEAM_SIZE})"));
            }
        }
        let counted = teams.filter(|(at, teams)| {
            let next = self.lines.get(self.following(*at)).filter(|it| it.kind == LineKind::OpenMp);
            let leaves = next.map(|line| openmp::leaves_of(&line.text)).unwrap_or_default();
            lower::counts_teams(teams, leaves.iter().any(|it| it.takes_loop()), asks)
        });
        let counted = by_thread.or(counted.map(|(_, teams)| teams));
        let rules = lower::target_rules(directive, self.unit.constructs.len(), true);
        self.unit.targets.push(rules);
        let mut plans = vec![lower::target(directive, counted.as_ref(), device)];
        self.copy_outer_scalars(at, scope, extent.last, directive, &mut plans[0]);
        plans.extend(self.inner_plan(at, extent, directive, counted.is_some()));
        plans
    }

    /// The region's `teams` directive: its own, or the one that is its whole statement.
    fn teams_of(
        &self,
        at: usize,
        scope: ScopeId,
        directive: &Directive,
    ) -> Option<(usize, Directive)> {
        if directive.leaves.len() > 1 {
            return directive.has(Leaf::Teams).then(|| (at, directive.clone()));
        }
        let inner = (at + 1..self.lines.len()).find(|it| {
            self.lines[*it].kind != LineKind::Foreign && self.lines[*it].squeezed != "block"
        })?;
        let line = Some(&self.lines[inner]).filter(|line| line.kind == LineKind::OpenMp)?;
        // Its errors are reported when the walk reaches it.
        let context = Context { in_target: true, ..Context::default() };
        let mut teams = peek(line, context).0.filter(|it| it.has(Leaf::Teams))?;
        self.choose_reducers(scope, &mut teams);
        Some((inner, teams))
    }
}

//! A directive to the model that every directive set shares.
//!
//! `target` is a `parallel` compute construct, and each loop directive a loop construct. `teams` and
//! `parallel` only give their statement its private copies, since a region runs as if in order.

use super::{Category, Clauses, Directive, Implicit, Leaf, Map, Reducer};
use crate::diagnostic::Diagnostic;
use crate::directive::{Count, Expression, Nest, Plan, Value, Variable};
use crate::unit::{
    Compute, ComputeKind, Construct, DefaultData, Kind, Levels, Loop, Movement, Operand, Order,
    Queue, Role, Slot, Target,
};

/// How many teams a region has if it asks which team it is and gives no number: enough for each
/// multiprocessor of a large card to have one.
const DEFAULT_TEAMS: i64 = 128;

impl Plan {
    fn new(directive: &Directive, kind: Kind) -> Self {
        let construct = Construct {
            location: directive.location.clone(),
            kind,
            parent: None,
            operands: Vec::new(),
            condition: None,
            queue: Queue::Sync,
            waits: Vec::new(),
        };
        Self { construct, values: Vec::new(), variables: Vec::new(), hints: Vec::new() }
    }

    fn slot(&mut self, value: Value) -> Slot {
        self.values.push(value);
        (self.values.len() - 1) as Slot
    }

    fn add(&mut self, variable: &Variable, role: Role) {
        let (text, location) = (variable.text.clone(), variable.base.location.clone());
        self.construct.operands.push(Operand { text, location, role });
        self.variables.push(variable.clone());
    }

    fn add_all<'a>(&mut self, variables: impl IntoIterator<Item = &'a Variable>, role: Role) {
        variables.into_iter().for_each(|variable| self.add(variable, role));
    }

    fn add_reductions(&mut self, clauses: &Clauses) {
        for (reducer, variable) in &clauses.reductions {
            if let Reducer::BuiltIn(operator) = reducer {
                self.add(variable, Role::Reduction(*operator));
            }
        }
    }

    /// A plan whose condition is `device`: one of [`super::device_code`].
    fn on_device(directive: &Directive, kind: Kind, device: Value) -> Self {
        let mut plan = Self::new(directive, kind);
        plan.construct.condition = Some(plan.slot(device));
        plan
    }

    /// The first operands, in the order of `Clauses::maps`.
    fn with_maps(mut self, maps: &[Map]) -> Self {
        maps.iter().for_each(|map| self.add(&map.variable, Role::Data(map.movement)));
        self
    }
}

fn is_among(variable: &Variable, others: &[Variable]) -> bool {
    others.iter().any(|other| other.base.text == variable.base.text)
}

/// `target data`, `enter data`, `exit data` and `update`, the outermost construct first.
pub fn data(directive: &Directive, device: Value) -> Vec<Plan> {
    let Clauses { maps, use_device, .. } = &directive.clauses;
    let kind = match directive.leaves[0] {
        Leaf::EnterData => Kind::EnterData,
        Leaf::ExitData => Kind::ExitData,
        Leaf::Update => Kind::Update,
        _ => Kind::Data { default: None },
    };
    let mut plans = vec![Plan::on_device(directive, kind, device.clone()).with_maps(maps)];
    if !use_device.is_empty() {
        let mut plan = Plan::on_device(directive, Kind::HostData, device);
        plan.add_all(use_device, Role::UseDevice { if_present: true });
        plans.push(plan);
    }
    plans
}

/// `declare target` of variables.
pub fn declare(directive: &Directive, variables: &[Variable]) -> Plan {
    let mut plan = Plan::new(directive, Kind::Declare);
    plan.add_all(variables, Role::Data(Movement { to_device: true, ..Movement::default() }));
    plan
}

/// Whether the program can tell the teams of a region apart, so that each has to run it.
/// `asks` is whether its statement calls `omp_get_team_num` or `omp_get_num_teams`.
pub fn counts_teams(teams: &Directive, starts_with_loop: bool, asks: bool) -> bool {
    let is_redundant =
        teams.clauses.num_teams.is_some() && !teams.takes_loop() && !starts_with_loop;
    (asks || is_redundant) && !teams.clauses.has_team_chunks
}

/// Makes a directive for which `has_blocks_for_threads` holds count a gang for each thread of each
/// team. `team_size` names how many a team has, and `asks` is as above.
pub fn count_threads(directive: &mut Directive, team_size: &str, asks: bool) {
    let given = directive.clauses.num_teams.as_ref().map(|it| it.text.clone());
    // Without the team's number, what a thread keeps under its own would clash between teams.
    let teams = match asks && directive.has(Leaf::Teams) {
        true => given.unwrap_or(DEFAULT_TEAMS.to_string()),
        false => "1".to_owned(),
    };
    let (text, location) = (format!("{team_size} * ({teams})"), directive.location.clone());
    directive.clauses.num_teams = Some(Expression { text, location });
    directive.clauses.threads_are_gangs = true;
}

/// The compute construct of a directive that starts with `target`. `counted` is its `teams`
/// directive, which may be the same one, if [`counts_teams`] holds.
pub fn target(directive: &Directive, counted: Option<&Directive>, device: Value) -> Plan {
    let clauses = &directive.clauses;
    let mut plan = Plan::on_device(directive, Kind::Wait, device).with_maps(&clauses.maps);
    let results = clauses.reductions.iter().map(|(_, variable)| variable);
    for variable in results.chain(&clauses.ordered_variables) {
        if !is_among(variable, &plan.variables) {
            plan.add(variable, Role::Data(Movement::both_ways()));
        }
    }
    // An array in this clause is on the device already, and so is found there.
    plan.add_all(&clauses.device_pointers, Role::DevicePointer);
    let if_present = Movement { if_present: true, ..Movement::default() };
    plan.add_all(&clauses.device_addresses, Role::Data(if_present));
    let copied =
        clauses.first_private.iter().filter(|it| !is_among(it, &clauses.ordered_variables));
    plan.add_all(copied, Role::FirstPrivate);
    if directive.leaves.len() == 1 {
        plan.add_all(&clauses.private, Role::Private);
    }
    let mut num_gangs = Vec::new();
    if let Some(teams) = counted {
        let number = teams.clauses.num_teams.clone().map(Value::Integer);
        num_gangs.push(plan.slot(number.unwrap_or(Value::Constant(DEFAULT_TEAMS))));
        plan.add_reductions(&teams.clauses);
    } else {
        plan.hints.extend(clauses.num_teams.clone());
    }
    plan.hints.extend(clauses.hints.iter().cloned());
    let requires_presence =
        clauses.default_maps.of(Category::Aggregate) == Implicit::named("present");
    plan.construct.kind = Kind::Compute(Compute {
        kind: ComputeKind::Parallel,
        combined: directive.takes_loop() && counted.is_none(),
        default: requires_presence.then_some(DefaultData::Present),
        num_gangs,
        num_workers: None,
        vector_length: None,
    });
    plan
}

/// What the middle end has to know of the compute construct at `site`.
pub fn target_rules(directive: &Directive, site: usize, is_explicit: bool) -> Target {
    let maps_scalars = matches!(
        directive.clauses.default_maps.of(Category::Scalar),
        Implicit::Given(Role::Data(movement)) if movement.to_host || movement.must_be_present
    );
    Target { site, maps_scalars, is_explicit }
}

/// The private copies of a directive that takes no loop, if it has any.
pub fn block(directive: &Directive) -> Option<Plan> {
    let clauses = &directive.clauses;
    let kind = Kind::Loop(Loop { is_block: true, order: Order::Sequential, ..Loop::default() });
    let mut plan = Plan::new(directive, kind);
    add_copies(&mut plan, directive, true);
    if !directive.has(Leaf::Target) {
        plan.hints.extend(clauses.hints.iter().chain(&clauses.num_teams).cloned());
    }
    let is_needed =
        !plan.variables.is_empty() || !plan.hints.is_empty() || !clauses.default_sharing.is_usual();
    (is_needed && directive.leaves != [Leaf::Target]).then_some(plan)
}

fn add_copies(plan: &mut Plan, directive: &Directive, with_first_private: bool) {
    let clauses = &directive.clauses;
    plan.add_all(&clauses.private, Role::Private);
    if with_first_private {
        let copied = clauses.first_private.iter();
        plan.add_all(
            copied.filter(|it| !is_among(it, &clauses.ordered_variables)),
            Role::FirstPrivate,
        );
    }
    plan.add_reductions(clauses);
}

/// What is known of the code around a loop directive.
#[derive(Debug, Clone, Copy, Default)]
pub struct Surroundings<'a> {
    /// The last leaf of the nearest construct.
    pub nearest: Option<Leaf>,
    /// The reductions of that construct whose variables the loop uses.
    pub reductions: &'a [(Reducer, Variable)],
    /// The loop's index is one of `Clauses::ordered_variables`.
    pub keeps_index: bool,
    /// The directive starts a region for which [`counts_teams`] holds.
    pub counts_teams: bool,
}

/// A loop has the level `vector` unless what encloses it may have private memory that its
/// iterations reuse; the middle end checks those that lack it.
fn levels(directive: &Directive, around: Surroundings) -> Levels {
    let has = |leaf| directive.has(leaf);
    let bound = |to: &str| directive.clauses.bind.as_deref().is_none_or(|bind| bind == to);
    let is_loop = has(Leaf::Loop) && !has(Leaf::Parallel);
    let gang = has(Leaf::Distribute)
        || directive.clauses.threads_are_gangs
        || (is_loop && (has(Leaf::Teams) || around.nearest == Some(Leaf::Teams)) && bound("teams"));
    let worker = has(Leaf::For)
        || has(Leaf::Taskloop)
        || (has(Leaf::Loop) && has(Leaf::Parallel))
        || (is_loop && around.nearest == Some(Leaf::Parallel) && bound("parallel"));
    Levels { gang, worker, vector: has(Leaf::Parallel) || !(gang || worker) }
}

/// The loop construct of a directive that takes a loop.
pub fn looping(directive: &Directive, around: Surroundings) -> (Plan, Nest) {
    let clauses = &directive.clauses;
    let mut plan = Plan::new(directive, Kind::Wait);
    // The compute construct hands its `firstprivate` copies to its only loop, if it runs once.
    add_copies(&mut plan, directive, !directive.has(Leaf::Target) || around.counts_teams);
    let is_new = |(_, variable): &&(Reducer, Variable)| !is_among(variable, &plan.variables);
    let inherited = Clauses {
        reductions: around.reductions.iter().filter(is_new).cloned().collect(),
        ..Clauses::default()
    };
    plan.add_reductions(&inherited);
    if !directive.has(Leaf::Target) {
        plan.hints.extend(clauses.hints.iter().chain(&clauses.num_teams).cloned());
    }
    // These give a loop the results that it has in order, which is what an `auto` loop keeps.
    let mut reducers = clauses.reductions.iter().chain(around.reductions);
    let as_in_order = clauses.is_ordered
        || !clauses.ordered_variables.is_empty()
        || directive.has(Leaf::Taskloop)
        || clauses.bind.as_deref() == Some("thread")
        || reducers.any(|(reducer, _)| matches!(reducer, Reducer::Declared(_)));
    let order = match (around.keeps_index, as_in_order) {
        (true, _) => Order::Sequential,
        (false, true) => Order::Auto,
        (false, false) => Order::Independent,
    };
    let depth = clauses.collapse.clone().map(|depth| plan.slot(Value::Integer(depth)));
    plan.construct.kind =
        Kind::Loop(Loop { order, levels: levels(directive, around), depth, ..Loop::default() });
    let literal =
        |depth: &Expression| depth.literal().and_then(|depth| usize::try_from(depth).ok());
    let depth = clauses.collapse.as_ref().map_or(Some(1), literal);
    (plan, Nest { depth, clause: "collapse", force: true })
}

/// The loop construct around the loop over a block's threads.
pub fn over_threads(parallel: &Directive) -> Plan {
    let mut leaves = parallel.leaves.clone();
    leaves.push(Leaf::For);
    let around = Surroundings { counts_teams: true, ..Surroundings::default() };
    looping(&Directive { leaves, ..parallel.clone() }, around).0
}

/// What `-Minfo` says of a directive that is no loop over threads.
pub fn remark(directive: &Directive) -> Option<Diagnostic> {
    let text = "parallel: one thread of each team runs the block, and its loops are shared out";
    (directive.has(Leaf::Parallel) && !directive.takes_loop())
        .then(|| Diagnostic::remark(&directive.location, text))
}

pub fn shared_memory_warning(requires: &Directive) -> Diagnostic {
    let message = "with 'requires unified_shared_memory' the program runs on multicore";
    Diagnostic::warning(&requires.location, message)
        .with_hint("to use a GPU, remove it and map the data")
}

/// Whether a variable is one object: it has no section, or one of a single element.
pub fn is_single(variable: &Variable) -> bool {
    variable.dimensions.iter().all(|dimension| match &dimension.count {
        Count::One => true,
        Count::Given(count) => count.literal() == Some(1),
        Count::ToEnd => false,
    })
}

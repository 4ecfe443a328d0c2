//! Reads a directive's clauses. A bad clause is reported and left out.

use super::defaults::{Category, Implicit, Rules};
use super::map::{self, Map};
use super::names::Leaf;
use super::reduction::Reducer;
use super::selector::Context;
use crate::diagnostic::Diagnostic;
use crate::directive::{Expression, Variable};
use crate::openacc::names::{alternatives, closest};
use crate::openacc::token::Tokens;
use crate::openacc::{MAX_LOOP_DEPTH, fortran, variable};
use crate::unit::{Movement, Operator};

#[derive(Debug, Clone, Default)]
pub struct Clauses {
    /// Also the `to` and `from` of `target update`.
    pub maps: Vec<Map>,
    pub private: Vec<Variable>,
    pub first_private: Vec<Variable>,
    /// `lastprivate`, `linear` and `scan`'s variables, which end as in a loop that runs in order.
    pub ordered_variables: Vec<Variable>,
    pub reductions: Vec<(Reducer, Variable)>,
    pub device_pointers: Vec<Variable>,
    pub device_addresses: Vec<Variable>,
    pub use_device: Vec<Variable>,
    /// Of `declare target`.
    pub entered: Vec<Expression>,
    pub linked: Vec<Expression>,
    pub condition: Option<Expression>,
    /// The `if` clause has no modifier, so it covers every leaf.
    pub condition_covers_all: bool,
    /// An `if` clause applies to `parallel`.
    pub may_be_serial: bool,
    pub device: Option<Expression>,
    pub num_teams: Option<Expression>,
    pub num_threads: Option<Expression>,
    pub thread_limit: Option<Expression>,
    pub collapse: Option<Expression>,
    pub filter: Option<Expression>,
    pub bind: Option<String>,
    /// What is inside each `depend`.
    pub dependences: Vec<Expression>,
    pub nowait: bool,
    /// It has a `default` clause, even `default(shared)`.
    pub has_default: bool,
    pub default_sharing: Rules,
    pub default_maps: Rules,
    /// Its iterations may depend on earlier ones: `ordered`, `safelen`.
    pub is_ordered: bool,
    /// `dist_schedule` has a chunk size.
    pub has_team_chunks: bool,
    /// `schedule(static)` has one.
    pub has_thread_chunks: bool,
    /// Its loop is shared among gangs, which stand for the threads.
    pub threads_are_gangs: bool,
    /// The `in_reduction` clauses of `target`, as they are written.
    pub task_reductions: Vec<Expression>,
    pub needs_shared_memory: bool,
    /// For `declare variant`: whether its selector holds on the host, and in a `target` region.
    pub matches_host: bool,
    pub matches_device: bool,
    /// Integer expressions that change nothing, but must still be valid.
    pub hints: Vec<Expression>,
    /// Variables that need only exist.
    pub mentioned: Vec<Variable>,
}

impl Clauses {
    /// Whether a clause names a variable, or a part of it.
    pub fn names(&self, name: &str) -> bool {
        self.variables().any(|variable| variable.root() == name)
    }

    pub fn variables(&self) -> impl Iterator<Item = &Variable> {
        let lists = [
            &self.private,
            &self.first_private,
            &self.ordered_variables,
            &self.device_pointers,
            &self.device_addresses,
            &self.use_device,
            &self.mentioned,
        ];
        let mapped = self.maps.iter().map(|map| &map.variable);
        lists.into_iter().flatten().chain(mapped).chain(self.reductions.iter().map(|it| &it.1))
    }

    /// The clauses of the task through which a `target` takes part in task reductions, if it does.
    pub fn reducing_clauses(&self) -> Option<String> {
        let clause = |it: &Expression| format!(" in_reduction({})", it.text);
        Some(self.task_reductions.iter().map(clause).collect::<String>())
            .filter(|it| !it.is_empty())
    }

    /// The clauses of an empty task that waits for what a construct depends on.
    pub fn waiting_clauses(&self) -> String {
        // That task would exclude the others only while it ran itself.
        let clause =
            |it: &Expression| format!(" depend({})", it.text.replace("mutexinoutset", "inout"));
        self.dependences.iter().map(clause).collect()
    }
}

const WITHOUT_ARGUMENT: &str = "ordered untied mergeable nogroup threads simd seq_cst \
    acq_rel release acquire full partial indirect unified_shared_memory unified_address \
    dynamic_allocators reverse_offload no_openmp no_openmp_routines no_parallelism";
const AT_MOST_ONCE: &str = "device num_teams num_threads thread_limit collapse schedule \
    dist_schedule safelen simdlen default nowait bind filter";

fn is_listed(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

pub fn parse(
    name: &str,
    leaves: &[Leaf],
    mut tokens: Tokens,
    diagnostics: &mut Vec<Diagnostic>,
) -> Clauses {
    let mut allowed: Vec<_> = leaves.iter().flat_map(|leaf| leaf.clauses()).collect();
    allowed.sort_unstable();
    allowed.dedup();
    let (location, first_error) = (tokens.location(), diagnostics.len());
    let mut reader = Reader { name, first: leaves[0], clauses: Clauses::default() };
    let mut seen = Vec::new();
    while !tokens.is_empty() {
        let start = tokens;
        tokens.skip();
        if start.peek() == "," {
            continue;
        }
        let (word, inside) = (start.peek(), tokens.group("("));
        let read = if !allowed.contains(&word) {
            let hint = match closest(word, allowed.iter().copied()) {
                Some(best) => format!("did you mean '{best}'?"),
                None if allowed.is_empty() => "it takes no clauses".to_owned(),
                None => format!("it takes {}", alternatives(&allowed)),
            };
            Err(start.error(format!("'{word}' is not a clause of '{name}'"), hint))
        } else if seen.contains(&word) && is_listed(AT_MOST_ONCE, word) {
            Err(start.error(format!("'{name}' takes only one '{word}'"), "remove the other"))
        } else {
            match inside.filter(|inside| !inside.is_empty()) {
                Some(inside) => reader.clause(word, inside),
                None => reader.bare_clause(word, start),
            }
        };
        seen.extend(read.is_ok().then_some(word).filter(|word| !seen.contains(word)));
        diagnostics.extend(read.err());
    }
    // The task that it takes part in holds the whole construct.
    reader.clauses.nowait &= reader.clauses.task_reductions.is_empty();
    let Clauses { maps, use_device, .. } = &reader.clauses;
    let needed = match leaves[0] {
        Leaf::TargetData | Leaf::EnterData | Leaf::ExitData | Leaf::DeclareMapper => Some("'map'"),
        Leaf::Update => Some("'to' or 'from'"),
        _ => None,
    };
    if let Some(needed) = needed
        && maps.is_empty()
        && use_device.is_empty()
        && diagnostics.len() == first_error
    {
        let error = Diagnostic::error(&location, format!("'{name}' needs a {needed} clause"));
        diagnostics.push(error.with_hint("name the data that it moves"));
    }
    reader.clauses
}

struct Reader<'a> {
    name: &'a str,
    first: Leaf,
    clauses: Clauses,
}

fn variables(list: Tokens) -> Result<Vec<Variable>, Diagnostic> {
    list.list().into_iter().map(variable::parse).collect()
}

fn whole_variables(word: &str, list: Tokens) -> Result<Vec<Variable>, Diagnostic> {
    let all = variables(list)?;
    match all.iter().find(|variable| !variable.dimensions.is_empty()) {
        Some(part) => {
            let message = format!("'{word}' takes whole variables, and not '{}'", part.text);
            Err(Diagnostic::error(&part.base.location, message).with_hint("remove the brackets"))
        }
        None => Ok(all),
    }
}

/// What follows a clause's colon, or all of it if there is none.
pub fn after_modifiers(inside: Tokens) -> Tokens {
    inside.split_once(":").map_or(inside, |(_, after)| after)
}

fn before_colon(inside: Tokens) -> Tokens {
    inside.split_once(":").map_or(inside, |(before, _)| before)
}

pub fn unsupported(at: Tokens, what: &str, hint: &str) -> Diagnostic {
    at.error(format!("{what} is not supported"), hint)
}

impl Reader<'_> {
    fn bare_clause(&mut self, word: &str, at: Tokens) -> Result<(), Diagnostic> {
        match word {
            "ordered" => self.clauses.is_ordered = true,
            "nowait" => self.clauses.nowait = true,
            "unified_shared_memory" => self.clauses.needs_shared_memory = true,
            "reverse_offload" => {
                return Err(unsupported(
                    at,
                    "'reverse_offload'",
                    "end the region, and then do the host's part",
                ));
            }
            _ if is_listed(WITHOUT_ARGUMENT, word) => {}
            _ => {
                return Err(
                    at.error(format!("'{word}' needs an argument"), "give it in parentheses")
                );
            }
        }
        Ok(())
    }

    fn clause(&mut self, word: &str, mut inside: Tokens) -> Result<(), Diagnostic> {
        let all = &mut self.clauses;
        let names = || inside.list().into_iter().map(|name| name.expression());
        match word {
            "to" | "enter" if self.first == Leaf::DeclareTarget => all.entered.extend(names()),
            "link" => all.linked.extend(names()),
            "map" | "to" | "from" => {
                all.maps.extend(map::parse(self.name, self.first, word, inside)?)
            }
            "private" => all.private.extend(whole_variables(word, inside)?),
            "firstprivate" => all.first_private.extend(whole_variables(word, inside)?),
            "lastprivate" => all.ordered_variables.extend(variables(after_modifiers(inside))?),
            "linear" => {
                let mut list = before_colon(inside);
                let modified = list.word().and_then(|_| list.group("("));
                all.ordered_variables.extend(variables(modified.unwrap_or(before_colon(inside)))?);
            }
            "in_reduction" if self.first == Leaf::Target => {
                all.task_reductions.push(inside.expression());
                let movement = Movement { always: true, ..Movement::both_ways() };
                let items = variables(after_modifiers(inside))?;
                all.maps.extend(items.into_iter().map(|item| Map::new(item, movement)));
            }
            "reduction" => self.reduction(inside)?,
            "is_device_ptr" => all.device_pointers.extend(whole_variables(word, inside)?),
            "has_device_addr" => all.device_addresses.extend(variables(inside)?),
            "use_device_ptr" | "use_device_addr" => all.use_device.extend(variables(inside)?),
            "shared" | "copyprivate" | "nontemporal" => all.mentioned.extend(variables(inside)?),
            "aligned" => all.mentioned.extend(variables(before_colon(inside))?),
            "if" => {
                let (modifier, condition) = match inside.split_once(":") {
                    Some((modifier, condition)) => (modifier.peek(), condition),
                    None => ("", inside),
                };
                all.may_be_serial |= matches!(modifier, "" | "parallel");
                if self.first.uses_device() && matches!(modifier, "" | "target") {
                    if all.condition.replace(condition.expression()).is_some() {
                        return Err(inside.error(
                            format!("'{}' takes only one 'if'", self.name),
                            "join the conditions",
                        ));
                    }
                    all.condition_covers_all = modifier.is_empty();
                }
            }
            "device" if inside.eat_label("ancestor") => {
                return Err(unsupported(
                    inside,
                    "reverse offloading",
                    "end the region, and then do the host's part",
                ));
            }
            "device" => all.device = Some(after_modifiers(inside).expression()),
            "num_teams" => all.num_teams = Some(after_modifiers(inside).expression()),
            "filter" => all.filter = Some(inside.expression()),
            "collapse" => {
                let depth = inside.expression();
                if depth.literal().is_some_and(|it| !(1..=MAX_LOOP_DEPTH as i64).contains(&it)) {
                    let message = format!("'collapse' takes a number from 1 to {MAX_LOOP_DEPTH}");
                    return Err(inside.error(message, "it counts the nested loops"));
                }
                all.collapse = Some(depth);
            }
            "bind" => all.bind = Some(keyword(word, inside, &["teams", "parallel", "thread"])?),
            "default" => {
                let sharing =
                    keyword(word, inside, &["shared", "none", "private", "firstprivate"])?;
                all.has_default = true;
                all.default_sharing.by_category = [Implicit::named(&sharing); 4];
            }
            "depend" => all.dependences.push(inside.expression()),
            "defaultmap" => self.default_map(inside)?,
            "ordered" => all.is_ordered = true,
            "safelen" => {
                all.is_ordered = true;
                all.hints.push(inside.expression());
            }
            "schedule" | "dist_schedule" => {
                let parts = after_modifiers(inside).list();
                let kinds = ["static", "dynamic", "guided", "auto", "runtime"];
                let is_static = keyword(word, parts[0], &kinds)? == "static";
                all.has_thread_chunks |= word == "schedule" && is_static && parts.len() > 1;
                all.has_team_chunks |= word == "dist_schedule" && parts.len() > 1;
                all.hints.extend(parts[1..].iter().map(Tokens::expression));
            }
            "num_threads" | "thread_limit" | "simdlen" | "grainsize" | "num_tasks" | "priority" => {
                let number = after_modifiers(inside).expression();
                match word {
                    "num_threads" => all.num_threads = Some(number.clone()),
                    "thread_limit" => all.thread_limit = Some(number.clone()),
                    _ => {}
                }
                all.hints.push(number);
            }
            "match" => {
                let device = Context { in_target: true, ..Context::default() };
                // A selector that cannot be decided here is left to the host's compiler.
                let holds = |context: Context| matches!(context.matches(inside), Ok(Some(_)));
                (all.matches_host, all.matches_device) = (holds(Context::default()), holds(device));
            }
            _ => {}
        }
        Ok(())
    }

    fn reduction(&mut self, inside: Tokens) -> Result<(), Diagnostic> {
        use Operator::*;
        let Some((head, list)) = inside.split_once(":") else {
            return Err(inside.error("'reduction' needs an operator", "as in 'reduction(+: sum)'"));
        };
        let operator = head.split_once(",").map_or(head, |(_, operator)| operator);
        let in_c =
            [Add, Multiply, Max, Min, BitAnd, BitOr, BitXor, And, Or].map(|it| (it.symbol(), it));
        let known: &[_] = if inside.is_fortran() { &fortran::OPERATORS } else { &in_c };
        let reducer = match operator.text() {
            "-" => Reducer::BuiltIn(Add),
            text => (known.iter().find(|(symbol, _)| *symbol == text)).map_or_else(
                || Reducer::Declared(operator.expression()),
                |it| Reducer::BuiltIn(it.1),
            ),
        };
        for variable in variables(list)? {
            match head.peek() {
                "inscan" => self.clauses.ordered_variables.push(variable),
                _ => self.clauses.reductions.push((reducer.clone(), variable)),
            }
        }
        Ok(())
    }

    fn default_map(&mut self, inside: Tokens) -> Result<(), Diagnostic> {
        let behaviours =
            ["alloc", "to", "from", "tofrom", "firstprivate", "none", "default", "present"];
        let behaviour = keyword("defaultmap", before_colon(inside), &behaviours)?;
        let categories = [&Category::NAMES[..], &["all"]].concat();
        let category = match inside.split_once(":") {
            Some((_, category)) => keyword("defaultmap", category, &categories)?,
            None => "all".to_owned(),
        };
        let rules = &mut self.clauses.default_maps;
        rules.is_for_maps = true;
        for (name, rule) in Category::NAMES.into_iter().zip(&mut rules.by_category) {
            if category == name || category == "all" {
                *rule = Implicit::named(&behaviour);
            }
        }
        Ok(())
    }
}

fn keyword(clause: &str, inside: Tokens, known: &[&str]) -> Result<String, Diagnostic> {
    if known.contains(&inside.text()) {
        return Ok(inside.text().to_owned());
    }
    let message = format!("'{clause}' cannot take '{}' here", inside.text());
    Err(inside.error(message, format!("write {}", alternatives(known))))
}

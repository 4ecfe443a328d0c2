//! The restrictions that one directive's text can break. Those between directives, and between a
//! directive and its statement, are the front end's.

use super::clause::{Argument, Clause, Parsed};
use super::names::{self, ClauseName as C, DirectiveName as D};
use crate::diagnostic::Diagnostic;
use std::collections::{HashMap, HashSet};

/// Reports and removes clauses that are repeated, or that cannot follow `device_type`.
pub fn check_placement(parsed: &mut Parsed, diagnostics: &mut Vec<Diagnostic>) {
    let groups = !parsed.name.selects_device();
    let mut specific = false;
    let mut seen = HashSet::new();
    parsed.clauses.retain(|clause| {
        let Clause { name, spelling, location, argument } = clause;
        if *name == C::DeviceType && groups {
            specific = true;
            seen.clear();
        } else if specific && !name.may_be_device_specific() {
            let message = format!("'{spelling}' cannot follow 'device_type'");
            let hint = "move it before the first 'device_type'";
            diagnostics.push(Diagnostic::error(location, message).with_hint(hint));
            return false;
        } else if !seen.insert(*name) && !may_repeat(clause) {
            let message = format!("'{spelling}' appears twice");
            let harmless = matches!(argument, Argument::None) && *name != C::Async;
            let report = if harmless { Diagnostic::warning } else { Diagnostic::error };
            diagnostics.push(report(location, message).with_hint("remove one"));
            return false;
        }
        true
    });
}

fn may_repeat(clause: &Clause) -> bool {
    clause.name == C::Wait
        || matches!(clause.argument, Argument::Variables { .. } | Argument::Reduction(..))
}

/// Reports a directive that lacks the clause that gives it a purpose.
pub fn check_required(parsed: &Parsed, diagnostics: &mut Vec<Diagnostic>) {
    let needed: &[C] = match parsed.name {
        D::EnterData => &[C::CopyIn, C::Create, C::Attach],
        D::ExitData => &[C::CopyOut, C::Delete, C::Detach],
        D::HostData => &[C::UseDevice],
        D::Update => &[C::Local, C::Host, C::Device],
        D::Set => &[C::DefaultAsync, C::DeviceNum, C::DeviceType],
        D::Routine => &[C::Seq, C::Gang, C::Worker, C::Vector],
        D::Declare if parsed.clauses.is_empty() => &[C::Create, C::CopyIn, C::DeviceResident],
        D::Data if parsed.clauses.iter().all(|clause| clause.argument.variables().is_empty()) => {
            &[C::Copy, C::CopyIn, C::CopyOut, C::Create, C::Present, C::Default]
        }
        _ => return,
    };
    if needed.iter().any(|&name| parsed.has(name)) {
        return;
    }
    let at = &parsed.location;
    let diagnostic = match parsed.name {
        D::Data => Diagnostic::warning(at, "'data' has no data clause, so it moves nothing"),
        D::Routine => Diagnostic::warning(at, "'routine' names no level, so it is 'seq'"),
        name => Diagnostic::error(at, format!("'{}' needs a clause", name.text())),
    };
    let spellings: Vec<_> = needed.iter().map(|name| name.text()).collect();
    diagnostics.push(diagnostic.with_hint(format!("add {}", names::alternatives(&spellings))));
}

/// Checks the clauses that are left once `device_type` is resolved.
pub fn check_combinations(parsed: &Parsed, diagnostics: &mut Vec<Diagnostic>) {
    check_exclusions(parsed, diagnostics);
    check_private_copies(parsed, diagnostics);
    for clause in &parsed.clauses {
        diagnostics.extend(check_argument(parsed, clause));
    }
}

fn check_exclusions(parsed: &Parsed, diagnostics: &mut Vec<Diagnostic>) {
    let is_atomic_kind = |name| matches!(name, C::Read | C::Write | C::Update | C::Capture);
    let exclude = |a: C, b: C| {
        (a.is_order() && b.is_order())
            || (a == C::Seq && b.is_level())
            || (parsed.name == D::Routine && a.is_level() && b.is_level())
            || (is_atomic_kind(a) && is_atomic_kind(b))
    };
    let mut earlier: Vec<C> = Vec::new();
    for Clause { name, location, .. } in &parsed.clauses {
        if earlier.contains(name) {
            continue;
        }
        if let Some(other) = earlier.iter().find(|&&e| exclude(e, *name) || exclude(*name, e)) {
            let message = format!("'{}' cannot be combined with '{}'", name.text(), other.text());
            diagnostics.push(Diagnostic::error(location, message).with_hint("remove one of them"));
        }
        earlier.push(*name);
    }
}

/// A variable can have only one kind of private copy on a construct.
fn check_private_copies(parsed: &Parsed, diagnostics: &mut Vec<Diagnostic>) {
    let combined = parsed.name.combined_with().is_some();
    let mut seen = HashMap::new();
    for clause in &parsed.clauses {
        let kind = match (&clause.argument, clause.name) {
            (Argument::Reduction(operator, _), _) => format!("reduction({})", operator.symbol()),
            // On a combined directive it belongs to the other construct.
            (_, C::FirstPrivate) if combined => continue,
            (_, C::Private | C::FirstPrivate) => clause.spelling.clone(),
            _ => continue,
        };
        for variable in clause.argument.variables() {
            let first = seen.entry(&variable.text).or_insert_with(|| kind.clone());
            if *first != kind {
                let message = format!("'{}' is in both '{first}' and '{kind}'", variable.text);
                let error = Diagnostic::error(&variable.base.location, message);
                diagnostics.push(error.with_hint("remove it from one of them"));
            }
        }
    }
}

fn check_argument(parsed: &Parsed, clause: &Clause) -> Option<Diagnostic> {
    let Clause { name, spelling, location, argument } = clause;
    let error =
        |message: String, hint: &str| Some(Diagnostic::error(location, message).with_hint(hint));
    match (parsed.name, argument) {
        (D::Kernels | D::KernelsLoop, Argument::Expressions(sizes)) if sizes.len() > 1 => {
            error("'num_gangs' takes one argument on 'kernels'".into(), "use 'parallel'")
        }
        (D::Set, Argument::DeviceTypes(types)) if types.len() > 1 || types[0] == "*" => {
            error("'set' takes one device type".into(), "as in 'device_type(nvidia)'")
        }
        (D::Routine, Argument::Gang(gang)) if gang.number.is_none() && gang.chunk.is_none() => None,
        (D::Routine, Argument::Gang(_) | Argument::Expression(_)) => {
            error(format!("'{spelling}' takes no size on 'routine'"), "the caller sets the sizes")
        }
        (D::ExitData, Argument::Variables { zero: true, .. }) => {
            error("'zero' is not allowed on 'exit data'".into(), "it applies where data is created")
        }
        (_, Argument::Tile(_)) if parsed.has(C::Collapse) => {
            let warning = Diagnostic::warning(location, "'tile' is ignored beside 'collapse'");
            Some(warning.with_hint("remove one of them"))
        }
        (_, Argument::Variables { variables, .. }) if matches!(name, C::Attach | C::Detach) => {
            let section = variables.iter().find(|variable| !variable.dimensions.is_empty())?;
            let message = format!("'{spelling}' takes pointers, not sections");
            let error = Diagnostic::error(&section.base.location, message);
            Some(error.with_hint(format!("write '{}'", section.base.text)))
        }
        _ => None,
    }
}

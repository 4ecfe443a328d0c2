//! Keeps the clauses that hold for NVIDIA devices. One schedule serves every back end.

use super::clause::{Argument, Clause, Parsed};
use super::names::{self, ClauseName};
use crate::diagnostic::Diagnostic;
use std::collections::HashSet;

const OURS: &str = "nvidia";
const KNOWN: [&str; 8] =
    [OURS, "radeon", "xeonphi", "host", "multicore", "emulator", "not_host", "default"];

pub fn resolve(parsed: &mut Parsed, diagnostics: &mut Vec<Diagnostic>) {
    let (mut general, mut ours, mut others) = (Vec::new(), Vec::new(), Vec::new());
    let mut types: Option<Vec<String>> = None;
    let mut named = false;
    for clause in std::mem::take(&mut parsed.clauses) {
        if let Argument::DeviceTypes(listed) = &clause.argument {
            warn_of_unknown(&clause, listed, diagnostics);
            if !parsed.name.selects_device() {
                named |= listed.iter().any(|name| name == OURS);
                types = Some(listed.iter().filter(|t| *t == OURS || *t == "*").cloned().collect());
                continue;
            }
        }
        match types.as_deref() {
            None => general.push(clause),
            Some([]) => {}
            Some([only]) if only == "*" => others.push(clause),
            Some(_) => ours.push(clause),
        }
    }
    let specific = if named { ours } else { others };
    let overriding: HashSet<_> = specific.iter().map(|clause| clause.name).collect();
    general.retain(|clause| !overriding.iter().any(|&name| overrides(name, clause.name)));
    general.extend(specific);
    parsed.clauses = general;
}

fn overrides(specific: ClauseName, general: ClauseName) -> bool {
    specific == general
        || (specific.is_order() && general.is_order())
        || (specific == ClauseName::Seq && general.is_level())
        || (specific.is_level() && general == ClauseName::Seq)
}

fn warn_of_unknown(clause: &Clause, listed: &[String], diagnostics: &mut Vec<Diagnostic>) {
    for name in listed.iter().filter(|name| *name != "*" && !KNOWN.contains(&name.as_str())) {
        let warning =
            Diagnostic::warning(&clause.location, format!("unknown device type '{name}'"));
        diagnostics.push(warning.with_hint(names::suggest(name, &KNOWN)));
    }
}

//! An internal procedure uses its host's variables, so in a region it has to use the region's
//! private copies. Inlining it makes its statements the region's own.

use super::site::Site;
use super::trace;
use crate::analysis::location_of;
use gangway_directives::diagnostic::Diagnostic;
use gangway_directives::fortran_marker::BEGIN;
use gangway_directives::unit::Unit;
use gangway_llvm::{Builder, Function, Module, Value};
use std::collections::HashSet;

/// On a function whose markers cannot be copied, since each names one site.
const HAS_DIRECTIVES: &str = "gangway.directives";
/// Deeper calls are taken for recursion.
const MOST_DEPTH: usize = 8;

pub fn protect_directives(module: &Module, unit: &Unit) {
    // A region calls another procedure in the place of one of these.
    let is_bound = |function: &Function| {
        unit.routines.iter().any(|it| it.bind.is_some() && it.name == function.source_name())
    };
    module
        .functions()
        .into_iter()
        .filter(is_bound)
        .for_each(|it| it.set_property(HAS_DIRECTIVES, "yes"));
    for begin in super::calls_of(module, BEGIN) {
        begin.block().function().set_property(HAS_DIRECTIVES, "yes");
    }
}

fn internal_callee(call: Value) -> Option<Function> {
    call.callee().filter(|it| it.is_local() && it.name().starts_with("_Q"))
}

fn offset_of(module: &Module, field: Value) -> i64 {
    field.is_offset().then(|| field.offset_terms(module)).flatten().map_or(0, |(_, offset)| offset)
}

/// What the host put in a field of the record of its variables, or what it read there if it is an
/// internal procedure too: an address, or that of a descriptor.
fn known_field(
    module: &Module,
    record: Value,
    offset: i64,
    inside: &HashSet<Value>,
) -> Option<Value> {
    let is_same =
        |it: &Value| it.is_offset() && !inside.contains(it) && offset_of(module, *it) == offset;
    record.users().into_iter().filter(is_same).find_map(|own| {
        let user = *own.users().first()?;
        match user {
            _ if user.is_load() => Some(user),
            _ if user.is_store() || trace::is_copy(user) => {
                user.operands().into_iter().find(|it| *it != own)
            }
            _ => None,
        }
    })
}

/// The last argument of a call, if it is the record of the host's variables.
fn host_record(call: Value, callee: Function) -> Option<Value> {
    let index = callee.parameters().len().checked_sub(1)?;
    callee.has_parameter_attribute(index, "nest").then(|| call.operand(index))
}

/// For a procedure that stays a call: a record of its own, whose addresses the region can replace.
fn rebuild_record(module: &Module, call: Value, record: Value) {
    let b = Builder::before(module, call);
    let copy = b.local(record.allocated_type());
    for field in record.users().into_iter().filter(|user| user.is_offset()) {
        for writer in field.users().into_iter().filter(|user| trace::writes_through(*user, field)) {
            let own = b.copy(field);
            own.set_operand(0, copy);
            b.copy(writer).replace_operand(field, own);
        }
    }
    call.replace_operand(record, copy);
}

pub fn inline(module: &Module, site: &Site) -> Vec<Diagnostic> {
    let calls = || {
        site.instructions()
            .into_iter()
            .filter_map(|at| Some((at, internal_callee(at)?)))
            .collect::<Vec<_>>()
    };
    let mut records = Vec::new();
    for _ in 0..MOST_DEPTH {
        for (call, callee) in
            calls().into_iter().filter(|(_, it)| it.property(HAS_DIRECTIVES).is_none())
        {
            records.extend(host_record(call, callee).filter(|record| !records.contains(record)));
            super::callees::name_variables(module, callee);
            // Its dummy arguments' declarations would make the actual ones the region's own.
            let copy = callee.duplicate();
            copy.drop_debug_variables();
            call.replace_operand(*callee, *copy);
            if !call.inline() {
                call.replace_operand(*copy, *callee);
            }
            copy.delete();
        }
    }
    let inside: HashSet<_> = site.instructions().into_iter().collect();
    for record in records {
        // The first field's address is the record's own.
        let fields = record.users().into_iter().filter(|it| it.is_offset() && inside.contains(it));
        for field in fields.chain([record]).collect::<Vec<_>>() {
            let Some(known) = known_field(module, record, offset_of(module, field), &inside) else {
                continue;
            };
            for user in field.users().into_iter().filter(|user| inside.contains(user)) {
                if user.is_load() {
                    user.replace_uses_with(known);
                } else if trace::is_copy(user) {
                    user.replace_operand(field, known);
                }
            }
        }
    }
    let mut errors = Vec::new();
    for (call, callee) in calls() {
        match host_record(call, callee) {
            Some(record) if record.is_alloca() => rebuild_record(module, call, record),
            Some(_) => {
                let message = format!(
                    "a region in an internal procedure cannot call '{}', which has directives or is recursive",
                    callee.source_name()
                );
                errors.push(
                    Diagnostic::error(&location_of(call).unwrap_or_default(), message)
                        .with_hint("move it to a module"),
                );
            }
            None => {}
        }
    }
    errors
}

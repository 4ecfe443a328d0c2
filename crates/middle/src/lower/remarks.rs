//! What `-Minfo` says of the data that a directive's own clauses move.

use super::marked::Marked;
use gangway_directives::diagnostic::Diagnostic;
use gangway_directives::unit::{Kind, Movement, Role};

fn clause(kind: &Kind, movement: Movement) -> &'static str {
    match (kind, movement.to_device, movement.to_host) {
        (Kind::Update, true, _) => "update device",
        (Kind::Update, ..) => "update self",
        (_, true, true) => "copy",
        (_, true, false) => "copyin",
        (_, false, true) => "copyout",
        (Kind::ExitData, ..) => "delete",
        _ if movement.must_be_present => "present",
        _ if movement.if_present => "no_create",
        _ => "create",
    }
}

pub fn describe(marked: &Marked, diagnostics: &mut Vec<Diagnostic>) {
    let construct = marked.construct;
    for operand in &construct.operands {
        if let Role::Data(movement) = operand.role {
            let text = format!("{}({})", clause(&construct.kind, movement), operand.text);
            diagnostics.push(Diagnostic::remark(&construct.location, text));
        }
    }
}

//! What the rules for nesting share in all languages.

use gangway_directives::diagnostic::Diagnostic;
use gangway_directives::unit::{Construct, Kind, Levels};

/// Outermost first.
pub const LEVELS: [&str; 4] = ["gang", "worker", "vector", "seq"];

pub fn flags(levels: Levels) -> [bool; 3] {
    [levels.gang, levels.worker, levels.vector]
}

pub fn is_on_device(construct: &Construct) -> bool {
    matches!(construct.kind, Kind::Compute(_) | Kind::Loop(_))
}

/// For a directive of the host's, inside one that is on the device. Each comes with its name.
pub fn misplaced(
    (name, inner): (&str, &Construct),
    (around, outer): (&str, &Construct),
) -> Diagnostic {
    let line = outer.location.line;
    let message = format!("'{name}' cannot stand inside the '{around}' on line {line}");
    let hint = match &inner.kind {
        Kind::Compute(compute) if compute.combined => "write 'loop' alone",
        Kind::Compute(_) => "this code is already on the device: remove the directive",
        _ => "only the host can run it: move it outside",
    };
    Diagnostic::error(&inner.location, message).with_hint(hint)
}

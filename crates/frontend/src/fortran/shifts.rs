//! Keeps `cshift` and `eoshift` right. When it optimises, Flang 22 takes a variable's lower bounds for
//! 1 if it shifts along the first dimension. An expression's are 1, so the array gets parentheses.

use super::lines::{Kind, Line};
use super::structure::Place;
use super::symbols::Symbols;
use super::text;

pub const NAMES: [&str; 2] = ["cshift", "eoshift"];

fn with_array_as_value(arguments: &str) -> String {
    let enclose = |(position, argument): (usize, &str)| {
        let squeezed = text::squeeze(argument);
        let keyword =
            text::name(&squeezed).filter(|it| it.1.starts_with('=') && !it.1.starts_with("=="));
        match (keyword, argument.split_once('=')) {
            (None, _) if position == 0 => format!("({argument})"),
            (Some(("array", _)), Some((_, array))) => format!("array=({array})"),
            _ => argument.to_owned(),
        }
    };
    text::split(arguments, ",").into_iter().enumerate().map(enclose).collect::<Vec<_>>().join(",")
}

/// Returns whether the file has any shift.
pub fn protect(lines: &mut [Line], places: &[Place], symbols: &Symbols) -> bool {
    let mut has_shifts = false;
    for (line, place) in lines.iter_mut().zip(places).filter(|it| it.0.kind == Kind::Statement) {
        for name in NAMES {
            let is_intrinsic = |scope| symbols.may_be_intrinsic(scope, name);
            if line.squeezed.contains(name) && place.scope.is_some_and(is_intrinsic) {
                let call = |all: &str| Some(format!("{name}({})", with_array_as_value(all)));
                line.text = text::replace_calls(&line.text, name, call);
                line.squeezed = text::squeeze(&line.text);
                has_shifts = true;
            }
        }
    }
    has_shifts
}

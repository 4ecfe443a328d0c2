//! What stands in the parentheses of each clause.

use super::clause::{Argument, Gang, Queues};
use super::names::{self, ClauseName as C, DirectiveName};
use super::token::Tokens;
use super::{MAX_LOOP_DEPTH, fortran, variable};
use crate::diagnostic::Diagnostic;
use crate::directive::{Expression, Variable};
use crate::unit::{DefaultData, Operator};

type Parse<T> = Result<T, Diagnostic>;

/// An argument to show in a hint, if the clause cannot do without one.
pub fn required_example(clause: C, is_fortran: bool) -> Option<&'static str> {
    match clause {
        C::Async | C::Wait | C::Local | C::Gang | C::Worker | C::Vector => None,
        _ if is_bare(clause) => None,
        C::If => Some("n > 1000"),
        C::NumGangs | C::NumWorkers | C::VectorLength => Some("32"),
        C::DeviceNum | C::DefaultAsync => Some("1"),
        C::Collapse => Some("2"),
        C::Tile => Some("32, 8"),
        C::Default => Some("present"),
        C::DeviceType => Some("nvidia"),
        C::Bind => Some("name"),
        C::Reduction => Some("+:sum"),
        C::Private | C::FirstPrivate => Some("x"),
        C::Attach | C::Detach | C::DevicePtr | C::UseDevice => Some("p"),
        _ if is_fortran => Some("a(1:n)"),
        _ => Some("a[0:n]"),
    }
}

fn is_bare(clause: C) -> bool {
    clause.is_order()
        || matches!(clause, C::Finalize | C::IfPresent | C::NoHost)
        || matches!(clause, C::Read | C::Write | C::Update | C::Capture)
}

pub fn of_directive(directive: DirectiveName, tokens: &mut Tokens) -> Parse<Argument> {
    use DirectiveName::{Cache, Routine, Wait};
    if !matches!(directive, Cache | Routine | Wait) {
        return Ok(Argument::None);
    }
    match (directive, tokens.group("(")) {
        (Cache, None) => Err(tokens.error("'cache' needs an argument", "as in 'cache(a[i:4])'")),
        (_, None) => Ok(Argument::None),
        (Wait, Some(inside)) => queues(inside),
        (Routine, Some(inside)) => function_name(inside).map(Argument::Name),
        (_, Some(mut inside)) => {
            modifier(&mut inside, "cache", Some("readonly"))?;
            let variables = inside.list().into_iter().map(variable::parse).collect::<Parse<_>>()?;
            Ok(Argument::Variables { variables, zero: false })
        }
    }
}

pub fn of_clause(
    clause: C,
    spelling: &str,
    mut inside: Tokens,
    diagnostics: &mut Vec<Diagnostic>,
) -> Parse<Argument> {
    if is_bare(clause) {
        let message = format!("'{spelling}' takes no argument");
        return Err(inside.error(message, "remove the parentheses"));
    }
    match clause {
        C::If | C::Local | C::Async | C::DeviceNum | C::DefaultAsync => {
            expression(inside, spelling).map(Argument::Expression)
        }
        C::NumWorkers | C::VectorLength => positive(inside, spelling).map(Argument::Expression),
        C::Worker | C::Vector => {
            let label = if clause == C::Worker { "num" } else { "length" };
            modifier(&mut inside, spelling, Some(label))?;
            positive(inside, spelling).map(Argument::Expression)
        }
        C::NumGangs => num_gangs(inside),
        C::Gang => gang(inside),
        C::Collapse => collapse(inside),
        C::Tile => tile(inside),
        C::Wait => queues(inside),
        C::Default => default(inside),
        C::DeviceType => device_types(inside),
        C::Bind => bind(inside),
        C::Reduction => reduction(inside, diagnostics),
        _ => {
            let allowed = match clause {
                C::CopyIn => Some("readonly"),
                C::CopyOut | C::Create => Some("zero"),
                _ => None,
            };
            let zero = modifier(&mut inside, spelling, allowed)? && clause != C::CopyIn;
            let mut variables = variables(inside, diagnostics);
            if matches!(clause, C::Attach | C::Detach | C::DevicePtr | C::UseDevice) {
                variables.iter_mut().for_each(variable::keep_subscript);
            }
            Ok(Argument::Variables { variables, zero })
        }
    }
}

/// Reads the `allowed:` that may open an argument.
fn modifier(inside: &mut Tokens, owner: &str, allowed: Option<&str>) -> Parse<bool> {
    let start = *inside;
    match inside.label() {
        None => Ok(false),
        Some(word) if Some(word) == allowed => Ok(true),
        Some(word) => {
            let hint = allowed.map_or("remove it".to_owned(), |only| names::suggest(word, &[only]));
            Err(start.error(format!("'{owner}' has no modifier '{word}'"), hint))
        }
    }
}

fn variables(inside: Tokens, diagnostics: &mut Vec<Diagnostic>) -> Vec<Variable> {
    let parsed = inside.list().into_iter().map(variable::parse);
    parsed.filter_map(|result| result.map_err(|error| diagnostics.push(error)).ok()).collect()
}

fn expression(tokens: Tokens, owner: &str) -> Parse<Expression> {
    if tokens.is_empty() {
        let message = format!("expected an expression in '{owner}'");
        return Err(tokens.error(message, "write a number or a variable here"));
    }
    for separator in [",", ":", ";"] {
        if let Some((_, after)) = tokens.split_once(separator) {
            let message = format!("expected one expression in '{owner}'");
            return Err(after.error(message, format!("remove the '{separator}' and what follows")));
        }
    }
    Ok(tokens.expression())
}

fn positive(tokens: Tokens, owner: &str) -> Parse<Expression> {
    let expression = expression(tokens, owner)?;
    match expression.literal() {
        Some(value) if value < 1 => {
            Err(tokens
                .error(format!("the argument of '{owner}' is {value}"), "it must be at least 1"))
        }
        _ => Ok(expression),
    }
}

fn num_gangs(inside: Tokens) -> Parse<Argument> {
    let items = inside.list();
    if let Some(extra) = items.get(3) {
        return Err(extra.error("too many arguments to 'num_gangs'", "it takes at most three"));
    }
    let sizes = items.into_iter().map(|item| positive(item, "num_gangs"));
    sizes.collect::<Parse<_>>().map(Argument::Expressions)
}

fn gang(inside: Tokens) -> Parse<Argument> {
    const LABELS: [&str; 3] = ["num", "dim", "static"];
    let mut gang = Gang::default();
    let mut seen = Vec::new();
    for mut item in inside.list() {
        let start = item;
        let label = item.label().unwrap_or("num");
        if seen.contains(&label) {
            return Err(start.error(format!("'gang' has two '{label}' arguments"), "remove one"));
        }
        seen.push(label);
        match label {
            "num" => gang.number = Some(positive(item, "gang")?),
            "static" if item.text() == "*" => {}
            "static" => gang.chunk = Some(positive(item, "gang")?),
            "dim" => {
                let dimension = expression(item, "gang")?;
                if let Some(value) = dimension.literal().filter(|value| !(1..=3).contains(value)) {
                    let message = format!("there is no gang dimension {value}");
                    return Err(item.error(message, "write 1, 2 or 3"));
                }
                gang.dimension = Some(dimension);
            }
            _ => {
                let message = format!("'gang' has no argument '{label}'");
                return Err(start.error(message, names::suggest(label, &LABELS)));
            }
        }
    }
    Ok(Argument::Gang(gang))
}

fn too_deep(at: Tokens, owner: &str) -> Diagnostic {
    at.error(format!("'{owner}' covers more than {MAX_LOOP_DEPTH} loops"), "cover fewer")
}

fn collapse(mut inside: Tokens) -> Parse<Argument> {
    let force = modifier(&mut inside, "collapse", Some("force"))?;
    let depth = positive(inside, "collapse")?;
    if depth.literal().is_some_and(|depth| depth > MAX_LOOP_DEPTH as i64) {
        return Err(too_deep(inside, "collapse"));
    }
    Ok(Argument::Collapse { depth, force })
}

fn tile(inside: Tokens) -> Parse<Argument> {
    let items = inside.list();
    if items.len() > MAX_LOOP_DEPTH {
        return Err(too_deep(inside, "tile"));
    }
    let size = |item: Tokens| (item.text() != "*").then(|| positive(item, "tile")).transpose();
    items.into_iter().map(size).collect::<Parse<_>>().map(Argument::Tile)
}

/// `[devnum: device :] [queues:] queue, ...`
fn queues(mut inside: Tokens) -> Parse<Argument> {
    let mut device = None;
    if inside.eat_label("devnum") {
        let Some((number, rest)) = inside.split_once(":") else {
            let device = Some(expression(inside, "wait")?);
            return Ok(Argument::Wait(Queues { device, queues: Vec::new() }));
        };
        device = Some(expression(number, "wait")?);
        inside = rest;
    }
    let start = inside;
    if let Some(label) = inside.label().filter(|label| *label != "queues") {
        let hint = names::suggest(label, &["devnum", "queues"]);
        return Err(start.error(format!("'wait' has no modifier '{label}' here"), hint));
    }
    let queues = inside.list().into_iter().map(|item| expression(item, "wait"));
    Ok(Argument::Wait(Queues { device, queues: queues.collect::<Parse<_>>()? }))
}

fn default(inside: Tokens) -> Parse<Argument> {
    match inside.text() {
        "none" => Ok(Argument::Default(DefaultData::None)),
        "present" => Ok(Argument::Default(DefaultData::Present)),
        other => Err(inside.error(
            format!("unknown default '{other}'"),
            names::suggest(other, &["none", "present"]),
        )),
    }
}

fn device_types(inside: Tokens) -> Parse<Argument> {
    if inside.text() == "*" {
        return Ok(Argument::DeviceTypes(vec!["*".to_owned()]));
    }
    let name = |item: Tokens| match { item }.word() {
        Some(word) if word == item.text() => {
            Ok(word.to_ascii_lowercase().trim_start_matches("acc_device_").to_owned())
        }
        _ => Err(item.error("expected a device type", "write names such as 'nvidia', or one '*'")),
    };
    inside.list().into_iter().map(name).collect::<Parse<_>>().map(Argument::DeviceTypes)
}

fn bind(inside: Tokens) -> Parse<Argument> {
    let quotes = ['"', '\''];
    let symbol = inside.peek().strip_prefix(quotes).and_then(|text| text.strip_suffix(quotes));
    match symbol.filter(|symbol| !symbol.is_empty() && inside.peek() == inside.text()) {
        Some(symbol) => {
            Ok(Argument::Name(Expression { text: symbol.to_owned(), location: inside.location() }))
        }
        None => function_name(inside).map(Argument::Name),
    }
}

fn function_name(inside: Tokens) -> Parse<Expression> {
    match variable::unqualified_name(inside) {
        Some(text) => Ok(Expression { text, location: inside.location() }),
        None => {
            Err(inside.error("expected the name of one function", "write it with no arguments"))
        }
    }
}

fn reduction(inside: Tokens, diagnostics: &mut Vec<Diagnostic>) -> Parse<Argument> {
    use Operator::*;
    let in_c =
        [Add, Multiply, Max, Min, BitAnd, BitOr, BitXor, And, Or].map(|it| (it.symbol(), it));
    let operators = if inside.is_fortran() { &fortran::OPERATORS[..] } else { &in_c };
    let Some((symbol, list)) = inside.split_once(":") else {
        return Err(inside.error("'reduction' needs an operator", "as in 'reduction(+:sum)'"));
    };
    let operator = match names::look_up(operators, symbol.text()) {
        Some(operator) => operator,
        None if symbol.text() == "-" => {
            let message = "OpenACC has no '-' reduction; the partial results are added";
            diagnostics
                .push(Diagnostic::warning(&symbol.location(), message).with_hint("write '+'"));
            Add
        }
        None => {
            let symbols: Vec<_> = operators.iter().map(|(text, _)| *text).collect();
            let hint = match symbol.text() {
                word if word.len() > 2 => names::suggest(word, &symbols),
                _ => format!("write {}", names::alternatives(&symbols)),
            };
            return Err(
                symbol.error(format!("unknown reduction operator '{}'", symbol.text()), hint)
            );
        }
    };
    Ok(Argument::Reduction(operator, variables(list, diagnostics)))
}

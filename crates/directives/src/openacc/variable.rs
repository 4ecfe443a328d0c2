//! Variables and names as C and C++ write them: `a`, `s->rows[i][0:n]`, `ns::table[:n][:m]`.

use super::MAX_DIMENSIONS;
use super::token::Tokens;
use crate::diagnostic::Diagnostic;
use crate::directive::{Count, Dimension, Variable};

const FORMS: &str = "write a variable, a member, or a section such as 'a[0:n]'";

pub fn parse(tokens: Tokens) -> Result<Variable, Diagnostic> {
    if tokens.is_fortran() {
        return super::fortran::variable(tokens);
    }
    let mut rest = tokens;
    let dereferenced = rest.peek() == "*";
    while rest.eat("*") {}
    if rest.group("(").is_none() && !skip_name(&mut rest) {
        return Err(match rest.peek() {
            "" => rest.error("expected a variable", FORMS),
            number if number.starts_with(|c: char| c.is_ascii_digit()) => rest.error(
                format!("expected a variable, found '{number}'"),
                "a constant, or a macro for one, needs no clause",
            ),
            other => rest.error(format!("expected a variable, found '{other}'"), FORMS),
        });
    }
    let mut sections = skip_path(&mut rest)?;
    if dereferenced && !sections.is_empty() {
        return Err(tokens.error("brackets cannot follow '*'", "write '(*p)[0:n]'"));
    }
    let base = tokens.until(&sections).expression();
    let mut dimensions = Vec::new();
    while let Some(inside) = sections.group("[") {
        if dimensions.len() == MAX_DIMENSIONS {
            let message = format!("a section has more than {MAX_DIMENSIONS} dimensions");
            return Err(inside.error(message, "name the whole array"));
        }
        dimensions.push(dimension(inside)?);
    }
    match sections.peek() {
        "" => Ok(Variable { text: tokens.text().to_owned(), base, dimensions }),
        "." | "->" => Err(sections.error(
            "a member cannot follow a section",
            "name the member of one element, such as 'a[i].x[0:n]', in a loop",
        )),
        _ => Err(unexpected(sections)),
    }
}

/// For clauses that name pointers, where `rows[i]` is the pointer and not a part of `rows`.
pub fn keep_subscript(variable: &mut Variable) {
    if let [Dimension { count: Count::One, .. }] = variable.dimensions[..] {
        variable.base.text.clone_from(&variable.text);
        variable.dimensions.clear();
    }
}

fn unexpected(at: Tokens) -> Diagnostic {
    let hint = if { at }.word().is_some() { "put a comma between variables" } else { FORMS };
    at.error(format!("unexpected '{}' after a variable", at.peek()), hint)
}

/// Passes members, subscripts and calls, and returns the tokens from the first section on. With no
/// section, a last subscript counts as one, so that `a[i]` is known to be a part of `a`.
fn skip_path<'a>(rest: &mut Tokens<'a>) -> Result<Tokens<'a>, Diagnostic> {
    loop {
        let here = *rest;
        if let Some(inside) = rest.group("[") {
            if rest.is_empty() || inside.is_empty() || inside.split_once(":").is_some() {
                return Ok(here);
            }
            dimension(inside)?;
        } else if let Some(inside) = rest.group("(") {
            if inside.split_once(":").is_some() {
                let message = "a section is written in square brackets";
                return Err(here.error(message, "write 'a[first:count]'"));
            }
        } else if rest.eat(".") || rest.eat("->") {
            if !skip_name(rest) {
                return Err(rest.error("expected the name of a member", FORMS));
            }
        } else if rest.is_empty() {
            return Ok(here);
        } else {
            return Err(unexpected(here));
        }
    }
}

fn skip_name(rest: &mut Tokens) -> bool {
    rest.eat("::");
    while rest.word().is_some() {
        rest.skip_template_arguments();
        if !rest.eat("::") {
            return true;
        }
    }
    false
}

fn dimension(inside: Tokens) -> Result<Dimension, Diagnostic> {
    const SECTION: &str = "write '[first:count]', and one pair of brackets for each dimension";
    if let Some((_, after)) = inside.split_once(",") {
        return Err(after.error("a comma cannot separate dimensions", SECTION));
    }
    if inside.is_empty() {
        return Err(inside.error("these brackets are empty", SECTION));
    }
    let Some((lower, count)) = inside.split_once(":") else {
        return Ok(Dimension { lower: Some(inside.expression()), count: Count::One });
    };
    if let Some((_, stride)) = count.split_once(":") {
        return Err(stride.error("a section cannot have a stride", SECTION));
    }
    if count.expression().literal().is_some_and(|count| count < 0) {
        return Err(count.error("a section's length cannot be negative", SECTION));
    }
    Ok(Dimension {
        lower: (!lower.is_empty()).then(|| lower.expression()),
        count: if count.is_empty() { Count::ToEnd } else { Count::Given(count.expression()) },
    })
}

/// The last part of a function's name, without template arguments.
pub fn unqualified_name(mut tokens: Tokens) -> Option<String> {
    tokens.eat("::");
    loop {
        let word = tokens.word()?;
        if word == "operator" && !tokens.is_empty() {
            return Some(format!("operator{}", tokens.text().replace(' ', "")));
        }
        let own_arguments = !tokens.skip_template_arguments()
            && tokens.peek() == "<"
            && tokens.text().ends_with('>');
        if tokens.is_empty() || own_arguments {
            return Some(word.to_owned());
        }
        if !tokens.eat("::") {
            return None;
        }
    }
}

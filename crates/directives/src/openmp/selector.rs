//! Context selectors, for `metadirective` and `declare variant`.

use crate::diagnostic::Diagnostic;
use crate::openacc::token::Tokens;

/// Where a directive stands. One body serves every device, so device code answers as a GPU's.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Context {
    pub in_target: bool,
    pub in_teams: bool,
    pub in_parallel: bool,
}

impl Context {
    fn has_trait(self, set: &str, name: &str, values: Option<Tokens>) -> Result<bool, Diagnostic> {
        let mut values = values;
        if let Some((_, after)) =
            values.filter(|it| it.peek() == "score").and_then(|it| it.split_once(":"))
        {
            values = Some(after);
        }
        let listed = values.map(|values| values.list()).unwrap_or_default();
        let is_one_of = |known: &str| {
            let mut names = listed.iter().map(|value| value.text().trim_matches(['"', '\'']));
            names.any(|name| known.split(' ').any(|it| it == name))
        };
        Ok(match (set, name) {
            ("construct", "target") => self.in_target,
            ("construct", "teams") => self.in_teams,
            ("construct", "parallel") => self.in_parallel,
            ("device", "kind") if !self.in_target => is_one_of("any host cpu"),
            ("device", "arch") if !self.in_target => is_one_of("x86_64"),
            ("device" | "target_device", "kind") => is_one_of("any nohost gpu"),
            ("device" | "target_device", "arch") => is_one_of("nvptx nvptx64"),
            ("target_device", "device_num") => {
                let Some(number) = values else { return Ok(false) };
                let hint = "choose between the directives with an 'if' statement";
                return Err(number.error("the selector 'device_num' is not supported", hint));
            }
            ("implementation", "vendor") => is_one_of("llvm"),
            ("user", "condition") => {
                let Some(condition) = values else { return Ok(false) };
                match (condition.text(), condition.expression().literal()) {
                    (_, Some(number)) => number != 0,
                    ("true" | ".true.", _) => true,
                    ("false" | ".false.", _) => false,
                    _ => {
                        return Err(condition.error(
                            "a condition that is not a plain number is not supported here",
                            "choose between the directives with '#if', or with an 'if' statement",
                        ));
                    }
                }
            }
            _ => false,
        })
    }

    /// How many traits a selector such as `device={kind(gpu)}` has, if all of them hold.
    pub(super) fn matches(self, selector: Tokens) -> Result<Option<usize>, Diagnostic> {
        let mut traits = 0;
        for mut set in selector.list() {
            let start = set;
            let (Some(name), true, Some(inside)) = (set.word(), set.eat("="), set.group("{"))
            else {
                let hint = "as in 'device={kind(gpu)}'";
                return Err(start.error("expected a context selector", hint));
            };
            for mut item in inside.list() {
                if !self.has_trait(name, item.word().unwrap_or(""), item.group("("))? {
                    return Ok(None);
                }
                traits += 1;
            }
        }
        Ok(Some(traits))
    }
}

/// The variant that a `metadirective`'s clauses select: the first of those that say the most.
pub fn select(mut tokens: Tokens, context: Context) -> Result<Option<Tokens>, Diagnostic> {
    let mut best: Option<(usize, Tokens)> = None;
    while !tokens.is_empty() {
        let start = tokens;
        let malformed =
            || start.error("expected 'when' or 'otherwise'", "as in 'when(selector: directive)'");
        let candidate = match (tokens.word(), tokens.group("(")) {
            (Some("default" | "otherwise"), Some(variant)) => Some((0, variant)),
            (Some("when"), Some(inside)) => {
                let (selector, variant) = inside.split_once(":").ok_or_else(malformed)?;
                context.matches(selector)?.map(|traits| (traits, variant))
            }
            _ => return Err(malformed()),
        };
        best = candidate.filter(|new| best.is_none_or(|old| new.0 > old.0)).or(best);
        tokens.eat(",");
    }
    Ok(best.map(|(_, variant)| variant).filter(|variant| !variant.is_empty()))
}

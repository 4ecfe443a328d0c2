//! OpenMP's device constructs, and those that may stand inside them.
//!
//! Text becomes a [`Directive`]: its leaf constructs and its clauses. What it means depends on where
//! it stands, so a front end then asks [`lower`] for its plans. Expressions stay text, and the
//! tokens and variables are read as OpenACC's are, in any source language.

mod clauses;
mod defaults;
pub mod lower;
mod map;
mod names;
mod nesting;
mod reduction;
mod repeated;
mod selector;

pub use clauses::Clauses;
pub use defaults::{Category, Implicit, Rules};
pub use map::Map;
pub use names::{Leaf, separate_keywords};
pub use reduction::{Reducer, spelled_operator};
pub use repeated::{Range, Repeated};
pub use selector::Context;

use crate::diagnostic::{Diagnostic, Location};
use crate::directive::Expression;
use crate::openacc::names::{alternatives, closest};
use crate::openacc::token::{Source, Tokens};

/// `void (void)`: a front end calls it at the start of a `critical` region in device code.
pub const EXCLUSIVE: &str = "__gangway_mark_exclusive";

/// `void (int has_dependences)`: a front end calls it just after a device construct with `nowait`.
pub const NOWAIT: &str = "__gangway_mark_nowait";

/// `int (int wanted, int limit)`: how many iterations the loop over a block's threads has.
pub const THREAD_COUNT: &str = "__gangway_mark_thread_count";
/// `void (int number, int count)` starts an iteration of that loop. With two zeros it ends one.
pub const THREAD: &str = "__gangway_mark_thread";
/// As that marker's number, it says that each of the region's gangs is one thread of a team of
/// `count`. The host has then called [`THREAD_COUNT`].
pub const GANG_IS_THREAD: i32 = -1;
/// The most threads in a team on a device with its own memory, and how many a block gets unasked.
pub const MOST_THREADS: i32 = 1024;
pub const USUAL_THREADS: i32 = 128;

/// The routines whose answers in a region the host works out before it starts.
pub const ASKED_OF_HOST: [&str; 4] = [
    "omp_get_device_num",
    "omp_get_num_devices",
    "omp_get_initial_device",
    "omp_get_default_device",
];
pub const ABOUT_THREAD: &str = "omp_get_thread_num";
/// The routines with which a region tells its teams apart.
pub const ABOUT_TEAMS: [&str; 2] = ["omp_get_team_num", "omp_get_num_teams"];

/// The values of a construct's condition that choose its device. Zero is one thread of the host.
pub mod device_code {
    pub const DEFAULT: i64 = 2;
    pub const INITIAL: i64 = 3;
    /// A device's number is added to this.
    pub const NUMBERED: i64 = 1 << 32;
}

#[derive(Debug, Clone)]
pub struct Directive {
    /// For messages, such as `target teams`.
    pub name: &'static str,
    pub location: Location,
    /// Outermost first.
    pub leaves: Vec<Leaf>,
    /// What stands in parentheses after the name, split at its colons.
    pub argument: Vec<Vec<Expression>>,
    pub clauses: Clauses,
}

impl Directive {
    pub fn has(&self, leaf: Leaf) -> bool {
        self.leaves.contains(&leaf)
    }

    /// The [`device_code`] for when its `if` clause is false. `if(target: ...)` leaves the
    /// region's parallel constructs their threads.
    pub fn code_without_device(&self) -> i64 {
        let keeps_threads = self.has(Leaf::Target) && !self.clauses.condition_covers_all;
        if keeps_threads { device_code::INITIAL } else { 0 }
    }

    pub fn takes_loop(&self) -> bool {
        self.leaves.iter().any(|leaf| leaf.takes_loop())
    }
}

/// The text after a directive's `omp`.
#[derive(Clone, Copy)]
pub struct Text<'a> {
    pub text: &'a str,
    pub is_fortran: bool,
    /// Where a byte of `text`, or its end, stands in the user's source.
    pub locate: &'a dyn Fn(usize) -> Location,
}

/// The name of a directive, without reading its clauses.
pub fn name_of(text: &str) -> Option<&'static str> {
    names::longest(
        text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|it| !it.is_empty()),
    )
}

/// Empty if the directive's name is not known.
pub fn leaves_of(text: &str) -> Vec<Leaf> {
    name_of(text).map(names::leaves).unwrap_or_default()
}

/// Whether a directive makes its file one for Gangway, and not for the host's compiler alone.
pub fn asks_for_device(text: &str) -> bool {
    let has_word = |word| text.split(|c: char| !c.is_alphanumeric() && c != '_').any(|w| w == word);
    match leaves_of(text).first() {
        Some(Leaf::Metadirective) => has_word("target"),
        Some(Leaf::Requires) => has_word("unified_shared_memory"),
        Some(leaf) => leaf.is_for_device(),
        None => false,
    }
}

/// After an error in a clause the directive is still returned, without that clause. A
/// `metadirective` gives the variant that `context` selects.
pub fn parse(text: Text, context: Context, diagnostics: &mut Vec<Diagnostic>) -> Option<Directive> {
    let source = Source::new(text.text, text.is_fortran, text.locate);
    let source = source.map_err(|error| diagnostics.push(error)).ok()?;
    directive(source.all(), context, diagnostics).map_err(|error| diagnostics.push(error)).ok()
}

/// The text of the variant that a `metadirective` selects; empty if it selects none.
pub fn selected_variant(text: Text, context: Context) -> Result<String, Diagnostic> {
    let source = Source::new(text.text, text.is_fortran, text.locate)?;
    let mut tokens = source.all();
    tokens.eat("begin");
    tokens.skip();
    Ok(selector::select(tokens, context)?.map_or("", |variant| variant.text()).to_owned())
}

fn directive(
    mut tokens: Tokens,
    context: Context,
    diagnostics: &mut Vec<Diagnostic>,
) -> Result<Directive, Diagnostic> {
    let (location, mut ahead) = (tokens.location(), tokens);
    let Some(name) = names::longest(std::iter::from_fn(|| ahead.word())) else {
        let hint = match closest(tokens.peek(), names::first_words()) {
            Some(best) => format!("did you mean '{best}'?"),
            None => {
                let looping = if tokens.is_fortran() { "do" } else { "for" };
                format!("write {}", alternatives(&["teams", "parallel", looping, "atomic"]))
            }
        };
        let message = format!("'{}' is no directive that a device can run", tokens.peek());
        return Err(tokens.error(message, hint));
    };
    name.split(' ').for_each(|_| tokens.skip());
    let leaves = names::leaves(name);
    let mut argument = Vec::new();
    if leaves[0] == Leaf::Metadirective {
        if let Some(variant) = selector::select(tokens, context)? {
            return directive(variant, context, diagnostics);
        }
        let (leaves, clauses) = (vec![Leaf::Nothing], Clauses::default());
        return Ok(Directive { name, location, leaves, argument, clauses });
    }
    if leaves[0].takes_argument() {
        let mut rest = tokens.group("(");
        while let Some(inside) = rest {
            let (part, after) = inside.split_once(":").unzip();
            argument.push(items(part.unwrap_or(inside)));
            rest = after;
        }
    }
    let clauses = clauses::parse(name, &leaves, tokens, diagnostics);
    Ok(Directive { name, location, leaves, argument, clauses })
}

/// Commas between a template's arguments separate nothing.
fn items(mut tokens: Tokens) -> Vec<Expression> {
    let (mut items, mut start, mut angles) = (Vec::new(), tokens, 0);
    while !tokens.is_empty() {
        angles += i32::from(tokens.peek() == "<") - i32::from(tokens.peek() == ">");
        let item = start.until(&tokens);
        let ends_item = tokens.peek() == "," && angles <= 0;
        tokens.skip();
        if ends_item {
            items.push(item.expression());
            start = tokens;
        }
    }
    items.push(start.expression());
    items
}

//! One directive as a front end sees it: its share of the [`crate::unit::Unit`], and the text of
//! the expressions that its [`crate::marker`] calls must evaluate.

use crate::diagnostic::Location;
use crate::unit::{Construct, Levels};

#[derive(Debug, Clone, PartialEq)]
pub struct Directive {
    /// For messages, such as `parallel loop`.
    pub name: &'static str,
    pub location: Location,
    pub meaning: Meaning,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Meaning {
    /// Applies to the statement after it.
    Block(Box<Plan>),
    /// Applies to the loop after it. A combined directive has a `compute` around that.
    Loop {
        compute: Option<Box<Plan>>,
        plan: Box<Plan>,
        nest: Nest,
    },
    /// Is a statement itself.
    Executable(Box<Plan>),
    /// Planned as a data construct. The front end knows the scope, and so what it really is.
    Declare(Box<Plan>),
    Atomic {
        kind: AtomicKind,
        condition: Option<Expression>,
    },
    /// A hint; its variables need only exist.
    Cache(Vec<Variable>),
    Routine(RoutineClauses),
}

/// A construct with what its markers evaluate. The front end fills in the parent.
#[derive(Debug, Clone, PartialEq)]
pub struct Plan {
    pub construct: Construct,
    /// By slot. A condition comes first.
    pub values: Vec<Value>,
    /// One for each of the construct's operands.
    pub variables: Vec<Variable>,
    /// Integer expressions that change nothing, such as tile sizes, but must still be valid.
    pub hints: Vec<Expression>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Value {
    Integer(Expression),
    Constant(i64),
    /// True if `when` holds and `unless` does not.
    Condition {
        when: Option<Expression>,
        unless: Option<Expression>,
    },
}

/// The loops that a loop directive covers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Nest {
    /// `None` if only the language's compiler can work it out.
    pub depth: Option<usize>,
    /// The clause that asks for the depth.
    pub clause: &'static str,
    /// `collapse(force:)`: other statements may stand between the loops.
    pub force: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AtomicKind {
    Read,
    Write,
    Update,
    Capture,
}

impl AtomicKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Write => "write",
            Self::Update => "update",
            Self::Capture => "capture",
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct RoutineClauses {
    /// Unqualified. `None` means the declaration that follows.
    pub name: Option<Expression>,
    pub levels: Levels,
    pub bind: Option<String>,
    pub nohost: bool,
}

/// Source text that only the language's compiler understands. Its brackets are balanced.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Expression {
    pub text: String,
    pub location: Location,
}

impl Expression {
    /// Its value, if it is a decimal number, perhaps negated or in parentheses.
    pub fn literal(&self) -> Option<i64> {
        let bare = self.text.trim_start_matches(['(', ' ']).trim_end_matches([')', ' ']);
        let digits = bare.trim_end_matches(['u', 'U', 'l', 'L']);
        let octal = digits.len() > 1 && digits.starts_with('0');
        digits.parse().ok().filter(|_| !octal)
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Variable {
    /// As written.
    pub text: String,
    /// All that stands before the first section.
    pub base: Expression,
    /// Outermost first.
    pub dimensions: Vec<Dimension>,
}

impl Variable {
    /// One with no section, or in Fortran any.
    pub fn whole(text: &str, location: &Location) -> Self {
        let base = Expression { text: text.to_owned(), location: location.clone() };
        Self { text: text.to_owned(), base, dimensions: Vec::new() }
    }

    /// Its first name.
    pub fn root(&self) -> &str {
        let mut words = self.text.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '$');
        words.find(|word| !word.is_empty()).unwrap_or_default()
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Dimension {
    /// `None` is the first element.
    pub lower: Option<Expression>,
    pub count: Count,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Count {
    Given(Expression),
    /// A plain subscript.
    One,
    ToEnd,
}

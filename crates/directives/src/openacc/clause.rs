//! A directive as it was written: parsed, but not yet checked.

use super::names::{ClauseName, DirectiveName};
use crate::diagnostic::Location;
use crate::directive::{Expression, Variable};
use crate::unit::{DefaultData, Operator};

pub struct Parsed {
    pub name: DirectiveName,
    pub location: Location,
    /// What stands in parentheses after `wait`, `routine` and `cache`.
    pub argument: Argument,
    pub clauses: Vec<Clause>,
}

pub struct Clause {
    pub name: ClauseName,
    /// As the user spelt it.
    pub spelling: String,
    pub location: Location,
    pub argument: Argument,
}

pub enum Argument {
    None,
    Expression(Expression),
    /// `num_gangs`.
    Expressions(Vec<Expression>),
    Variables {
        variables: Vec<Variable>,
        zero: bool,
    },
    Reduction(Operator, Vec<Variable>),
    Default(DefaultData),
    Collapse {
        depth: Expression,
        force: bool,
    },
    /// `None` is `*`.
    Tile(Vec<Option<Expression>>),
    Gang(Gang),
    Wait(Queues),
    /// In lower case, without `acc_device_`.
    DeviceTypes(Vec<String>),
    /// A function: its unqualified name, or its symbol.
    Name(Expression),
}

#[derive(Default)]
pub struct Gang {
    pub number: Option<Expression>,
    pub dimension: Option<Expression>,
    pub chunk: Option<Expression>,
}

pub struct Queues {
    pub device: Option<Expression>,
    pub queues: Vec<Expression>,
}

impl Parsed {
    pub fn find(&self, name: ClauseName) -> Option<&Clause> {
        self.clauses.iter().find(|clause| clause.name == name)
    }

    pub fn has(&self, name: ClauseName) -> bool {
        self.find(name).is_some()
    }

    pub fn argument_of(&self, name: ClauseName) -> &Argument {
        self.find(name).map_or(&Argument::None, |clause| &clause.argument)
    }

    pub fn expression_of(&self, name: ClauseName) -> Option<&Expression> {
        match self.argument_of(name) {
            Argument::Expression(expression) | Argument::Name(expression) => Some(expression),
            _ => None,
        }
    }
}

impl Argument {
    pub fn variables(&self) -> &[Variable] {
        match self {
            Self::Variables { variables, .. } | Self::Reduction(_, variables) => variables,
            _ => &[],
        }
    }
}

//! `default` and `defaultmap`: what becomes of the variables that no clause names.

use crate::diagnostic::{Diagnostic, Location};
use crate::unit::{Movement, Role};

/// The kinds of variable that `defaultmap` tells apart, in the order of [`Category::NAMES`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Category {
    Scalar,
    Aggregate,
    Pointer,
    Allocatable,
}

impl Category {
    pub(super) const NAMES: [&str; 4] = ["scalar", "aggregate", "pointer", "allocatable"];
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Implicit {
    /// As if the directive had no such clause.
    #[default]
    Usual,
    Given(Role),
    /// `none`.
    Refused,
}

impl Implicit {
    pub(super) fn named(keyword: &str) -> Self {
        Self::Given(match keyword {
            "none" => return Self::Refused,
            "shared" | "default" => return Self::Usual,
            "private" => Role::Private,
            "firstprivate" => Role::FirstPrivate,
            _ => Role::Data(Movement {
                to_device: matches!(keyword, "to" | "tofrom"),
                to_host: matches!(keyword, "from" | "tofrom"),
                must_be_present: keyword == "present",
                ..Movement::default()
            }),
        })
    }
}

/// One of the two clauses.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Rules {
    pub(super) by_category: [Implicit; 4],
    pub(super) is_for_maps: bool,
}

impl Rules {
    pub fn of(self, category: Category) -> Implicit {
        self.by_category[category as usize]
    }

    pub fn is_usual(self) -> bool {
        self.by_category == [Implicit::Usual; 4]
    }

    pub fn clause(self) -> &'static str {
        if self.is_for_maps { "defaultmap" } else { "default" }
    }

    /// The error for a variable that is [`Implicit::Refused`].
    pub fn refusal(self, name: &str, location: &Location) -> Diagnostic {
        let message = format!("'{name}' is in no clause, which '{}(none)' requires", self.clause());
        let sharing = if self.is_for_maps { "map" } else { "shared" };
        Diagnostic::error(location, message).with_hint(format!(
            "add a clause such as '{sharing}({name})' or 'firstprivate({name})'"
        ))
    }
}

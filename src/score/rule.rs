//! The three rules by which a finding may count, and a value for each of them.

use std::ops::{Index, IndexMut};

use serde::{Deserialize, Serialize};

use crate::case::{Judgement, Match, Matches};

/// When a finding counts as flagging a case.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Rule {
    /// Any finding.
    Any,
    /// A finding of the case's weakness or a close relative.
    Typed,
    /// A finding with the case's own CWE.
    Exact,
}

impl Rule {
    /// The usual headline comes first.
    pub(crate) const ALL: [Self; 3] = [Self::Typed, Self::Any, Self::Exact];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Any => "any",
            Self::Typed => "typed",
            Self::Exact => "exact",
        }
    }
}

impl Judgement {
    pub(crate) fn flags(self, rule: Rule) -> bool {
        ByRule([self.any, self.typed, self.exact])[rule]
    }
}

impl Matches {
    pub(crate) fn under(&self, rule: Rule) -> Match {
        ByRule([self.any, self.typed, self.exact])[rule]
    }

    pub(crate) fn set(&mut self, rule: Rule, outcome: Match) {
        *ByRule([&mut self.any, &mut self.typed, &mut self.exact])[rule] = outcome;
    }
}

/// A value for `any`, for `typed` and for `exact`, in that order. Index it with a [`Rule`].
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct ByRule<T>(pub [T; 3]);

impl<T> ByRule<T> {
    pub fn from_fn(value: impl FnMut(Rule) -> T) -> Self {
        Self([Rule::Any, Rule::Typed, Rule::Exact].map(value))
    }
}

impl<T> Index<Rule> for ByRule<T> {
    type Output = T;

    fn index(&self, rule: Rule) -> &T {
        &self.0[rule as usize]
    }
}

impl<T> IndexMut<Rule> for ByRule<T> {
    fn index_mut(&mut self, rule: Rule) -> &mut T {
        &mut self.0[rule as usize]
    }
}

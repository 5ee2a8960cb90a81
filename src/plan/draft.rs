//! The staging area: operations in the order in which they were asked for.

use serde::{Deserialize, Serialize};

use super::{Operation, PolicyEdit, Premise};
use crate::account::{Holder, Object, Scope, UserId};
use crate::checks::{Check, Finding, FindingKey, Step};
use crate::facts::Facts;

/// What an operation was staged in answer to. There is at most one operation for each.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    Finding(FindingKey),
    /// The access review ruled against this grant.
    Ruling(Holder, Scope),
    /// It ruled against a key, or a service user as a whole.
    RulingOn(Object),
}

/// An operation that waits for its review.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Staged {
    pub operation: Operation,
    /// As it read when it was staged.
    pub title: String,
    /// For the journal.
    pub why: String,
    pub cause: Option<Cause>,
    /// What the decision rested on. If one no longer holds, the operation is left out.
    pub premises: Vec<Premise>,
}

impl Staged {
    pub fn new(operation: Operation, facts: Facts) -> Self {
        let title = operation.title(facts);
        let mut premises = Vec::new();
        // Whoever joins the team later was not meant to lose it.
        if let Operation::DeleteTeam { team }
        | Operation::LowerTeamToJobs { team }
        | Operation::TeamViewsProdOnly { team } = &operation
        {
            let members = facts.account.members(team).map(|(user, _)| user.id.clone());
            premises.push(Premise::TeamMembers {
                team: team.clone(),
                at_most: members.collect(),
            });
        }
        Self {
            operation,
            why: title.clone(),
            title,
            cause: None,
            premises,
        }
    }

    pub fn promotion(facts: Facts, user: &UserId) -> Self {
        Self::new(Operation::promote(facts.account, user), facts)
            .because("The account needs another administrator")
    }

    pub fn because(self, why: impl Into<String>) -> Self {
        Self {
            why: why.into(),
            ..self
        }
    }

    pub fn answering(self, finding: &Finding) -> Self {
        Self {
            why: format!("{}: {}", finding.subject, finding.message),
            cause: Some(Cause::Finding(finding.key())),
            ..self
        }
    }

    /// In answer to a check's findings about `object`, or to those that it is the cause of.
    pub fn for_check(self, check: Check, object: Object, facts: Facts) -> Self {
        let key = FindingKey {
            check,
            subject: facts.account.name_of(&object),
            object,
        };
        Self {
            cause: Some(Cause::Finding(key)),
            ..self
        }
    }

    pub fn finding(&self) -> Option<&FindingKey> {
        match &self.cause {
            Some(Cause::Finding(key)) => Some(key),
            Some(Cause::Ruling(..) | Cause::RulingOn(_)) | None => None,
        }
    }

    /// The step of the hardening pass that it belongs to.
    pub fn step(&self) -> Option<Step> {
        self.finding()?.check.about().step
    }

    /// The label that it gives a destination.
    pub fn label(&self) -> Option<&PolicyEdit> {
        match &self.operation {
            Operation::Record { edit } if matches!(**edit, PolicyEdit::Label { .. }) => Some(edit),
            _ => None,
        }
    }

    pub fn leaver(&self) -> Option<&UserId> {
        match &self.operation {
            Operation::Offboard { user, .. } => Some(user),
            _ => None,
        }
    }

    /// Someone is lowered before their roles are moved, so that no team is made for a role that
    /// they are about to lose. Labels say what is prod for all that follows.
    fn goes_before(&self, other: &Self) -> bool {
        if self.label().is_some() {
            return other.label().is_none();
        }
        match (&self.operation, &other.operation) {
            (
                Operation::ViewProdOnly {
                    user,
                    no_new_teams: false,
                    ..
                }
                | Operation::LowerToJob { user },
                Operation::MoveRolesIntoTeams { user: moved, .. },
            ) => user == moved,
            // Or they would leave a team that is about to fit them.
            (Operation::LowerTeamToJobs { .. }, Operation::LowerToJob { .. }) => true,
            _ => false,
        }
    }

    fn replaces(&self, other: &Self) -> bool {
        let same_cause = self.cause.is_some() && self.cause == other.cause;
        let same_leaver = self.leaver().is_some() && self.leaver() == other.leaver();
        same_cause || same_leaver
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Draft {
    pub operations: Vec<Staged>,
}

impl Draft {
    pub fn of(operations: impl IntoIterator<Item = Staged>) -> Self {
        Self {
            operations: operations.into_iter().collect(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.operations.is_empty()
    }

    /// Adds an operation, in place of any other with the same cause or for the same leaver. Gives
    /// back those.
    pub fn add(&mut self, staged: Staged) -> Vec<Staged> {
        let replaced = self
            .operations
            .extract_if(.., |earlier| staged.replaces(earlier))
            .collect();
        self.insert(staged);
        replaced
    }

    /// For an operation that is known to replace no other.
    pub fn insert(&mut self, staged: Staged) {
        let position = self
            .operations
            .iter()
            .position(|other| staged.goes_before(other));
        self.operations
            .insert(position.unwrap_or(self.operations.len()), staged);
    }

    /// A title for the run.
    pub fn title(&self) -> String {
        match self.operations.as_slice() {
            [only] => only.title.clone(),
            all if all.iter().any(|staged| staged.step().is_some()) => "Hardening pass".into(),
            _ => "Changes staged by hand".into(),
        }
    }
}

/// The operations that a request comes to.
#[derive(Debug, Default)]
pub struct Requested {
    pub draft: Draft,
    /// What the person should know before they confirm.
    pub cautions: Vec<String>,
}

impl Requested {
    pub fn of(operations: impl IntoIterator<Item = Staged>) -> Self {
        Self {
            draft: Draft::of(operations),
            cautions: Vec::new(),
        }
    }

    pub fn with_cautions(mut self, cautions: impl IntoIterator<Item = String>) -> Self {
        self.cautions.extend(cautions);
        self
    }
}

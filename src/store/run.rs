//! A run: one plan being applied, over as many attempts as it takes, as its journal entries add up.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{
    account::{Account, Connection, Key, Object, Role, Team, User, UserId},
    plan::{Change, ChangeId, Leaver, Plan, PlanProgress, Task},
};

/// The thing that a change is about, as it was read before or after the write.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Observed {
    Nothing,
    Role(Role),
    User(User),
    Team(Team),
    Key(Key),
    Connection(Connection),
    TableEnabled(bool),
}

impl Observed {
    pub fn of(change: &Change, account: &Account) -> Self {
        let seen = match (change, change.subject()) {
            (Change::Role { holder, scope, .. }, _) => {
                account.role_of(holder, scope).cloned().map(Self::Role)
            }
            (
                Change::SetTable {
                    connection,
                    schema,
                    table,
                    ..
                },
                _,
            ) => {
                let mut tables = account
                    .connections
                    .get(connection)
                    .and_then(|found| found.schema.as_ref())
                    .into_iter()
                    .flat_map(|read| &read.tables);
                tables
                    .find(|found| found.schema == *schema && found.name == *table)
                    .map(|found| Self::TableEnabled(found.enabled))
            }
            (_, Object::User(id)) => account.users.get(&id).cloned().map(Self::User),
            (_, Object::Team(id)) => account.teams.get(&id).cloned().map(Self::Team),
            (_, Object::Key(id)) => account.keys.get(&id).cloned().map(Self::Key),
            (_, Object::Connection(id)) => account.connections.get(&id).map(|found| {
                Self::Connection(Connection {
                    schema: None,
                    ..found.clone()
                })
            }),
            _ => None,
        };
        seen.unwrap_or(Self::Nothing)
    }
}

/// A write that is about to be sent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Intent {
    pub item: ChangeId,
    pub summary: String,
    pub why: String,
    /// With real ids.
    pub change: Change,
    pub request: String,
    pub before: Observed,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", tag = "result", content = "why")]
pub enum Outcome {
    /// Written by fivekeep, and read back.
    Made,
    /// Written, but the reply that carried the secret never arrived.
    SecretLost,
    /// Found to be so already. Undo leaves it alone.
    AlreadySo,
    Held(String),
    /// Fivetran did not take it.
    Failed(String),
    /// Sent, and it is not yet known whether it took effect.
    InDoubt(String),
    /// Fivetran said yes, but reading back does not show it yet.
    Unconfirmed,
}

impl Outcome {
    pub fn is_written(&self) -> bool {
        matches!(self, Self::Made | Self::SecretLost)
    }

    pub fn is_settled(&self) -> bool {
        self.is_written() || *self == Self::AlreadySo
    }

    pub fn word(&self) -> &'static str {
        match self {
            Self::Made => "done",
            Self::SecretLost => "secret lost",
            Self::AlreadySo => "already so",
            Self::Held(_) => "held back",
            Self::Failed(_) => "failed",
            Self::InDoubt(_) | Self::Unconfirmed => "in doubt",
        }
    }

    pub fn why(&self) -> Option<&str> {
        match self {
            Self::Made | Self::AlreadySo => None,
            Self::SecretLost => Some("the reply was lost, and the new secret with it"),
            Self::Unconfirmed => {
                Some("Fivetran accepted it, but reading back does not show it yet")
            }
            Self::Held(why) | Self::Failed(why) | Self::InDoubt(why) => Some(why),
        }
    }
}

/// What a person put their name to.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Confirmation {
    pub changes: BTreeSet<ChangeId>,
    pub approver: Option<String>,
    pub ticket: Option<String>,
    /// The reason for going below the minimum of administrators.
    pub waiver: Option<String>,
    pub policy: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct TaskState {
    pub task: Task,
    /// When, and on what grounds.
    pub closed: Option<(Timestamp, String)>,
}

#[derive(Clone, Debug)]
pub struct Run {
    pub number: u32,
    pub digest: String,
    pub plan: Plan,
    pub began_at: Timestamp,
    pub by: String,
    /// The latest attempt's, with the changes of all attempts.
    pub confirmation: Confirmation,
    /// The last write sent for each change, in the order of sending.
    pub intents: Vec<(Timestamp, Intent)>,
    pub outcomes: BTreeMap<ChangeId, (Timestamp, Outcome)>,
    pub progress: PlanProgress,
    /// The last attempt went through every change, rather than being killed or stopped.
    pub ended: bool,
    pub differences: Vec<String>,
    pub tasks: Vec<TaskState>,
    /// When a read-back first showed each leaver to have no access.
    pub verified: BTreeMap<UserId, Timestamp>,
    pub undone_by: Option<u32>,
}

impl Run {
    pub fn outcome(&self, item: ChangeId) -> Option<&Outcome> {
        self.outcomes.get(&item).map(|(_, outcome)| outcome)
    }

    /// What became of a change, in a word or two.
    pub fn result(&self, item: ChangeId) -> &'static str {
        match self.outcome(item) {
            Some(outcome) => outcome.word(),
            None if self.in_doubt().any(|intent| intent.item == item) => "in doubt",
            None if self.confirmation.changes.contains(&item) => "left",
            None => "skipped",
        }
    }

    /// Writes that were sent and may or may not have taken effect.
    pub fn in_doubt(&self) -> impl Iterator<Item = &Intent> {
        let doubtful = |intent: &&Intent| {
            matches!(
                self.outcome(intent.item),
                None | Some(Outcome::InDoubt(_) | Outcome::Unconfirmed)
            )
        };
        self.intents
            .iter()
            .map(|(_, intent)| intent)
            .filter(doubtful)
    }

    pub fn written(&self) -> impl Iterator<Item = &(Timestamp, Intent)> {
        self.intents
            .iter()
            .filter(|(_, intent)| self.outcome(intent.item).is_some_and(Outcome::is_written))
    }

    /// Confirmed changes that are not made.
    pub fn left(&self) -> BTreeSet<ChangeId> {
        &self.confirmation.changes - &self.progress.settled
    }

    /// Whether trying again could get further. Changes that were held back need a new plan instead.
    pub fn is_interrupted(&self) -> bool {
        let retry = |item: &ChangeId| {
            matches!(
                self.outcome(*item),
                Some(Outcome::Failed(_) | Outcome::InDoubt(_) | Outcome::Unconfirmed)
            )
        };
        self.undone_by.is_none() && (!self.ended || self.left().iter().any(retry))
    }

    pub fn status(&self) -> &'static str {
        match () {
            () if self.undone_by.is_some() => "undone",
            () if self.is_interrupted() => "unfinished",
            () if !self.left().is_empty() => "partly held",
            () if !self.differences.is_empty() => "differs",
            () => "done",
        }
    }

    /// The tasks that apply, with their positions: not those whose changes were never made.
    pub fn live_tasks(&self) -> impl Iterator<Item = (usize, &TaskState)> {
        let applies = |state: &TaskState| {
            let mut made = state
                .task
                .after
                .iter()
                .filter(|item| self.progress.settled.contains(item));
            match self.undone_by {
                None => state.task.after.is_empty() || made.next().is_some(),
                // What an undo could not take back still needs its tasks.
                Some(_) => made.any(|item| {
                    self.plan
                        .item(*item)
                        .is_some_and(|item| item.change.loss().is_some())
                }),
            }
        };
        self.tasks
            .iter()
            .enumerate()
            .filter(move |(_, state)| applies(state))
    }

    /// The people whose removal was confirmed.
    pub fn leavers(&self) -> impl Iterator<Item = &Leaver> {
        self.plan.leavers.iter().filter(|leaver| {
            let mut theirs = self
                .plan
                .changes
                .iter()
                .filter(|item| item.change.subject() == Object::User(leaver.user.id.clone()))
                .peekable();
            theirs.peek().is_none()
                || theirs.any(|item| self.confirmation.changes.contains(&item.id))
        })
    }
}

//! What a line of the journal can say.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::account::{Account, Connection, Key, Object, Role, Team, User, UserId};
use crate::plan::{Change, ChangeId, OperationId, Plan, Task};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum JournalEntry {
    Begun(Box<Plan>),
    /// Opens each attempt.
    Confirmed(Confirmation),
    Intent(Box<Intent>),
    Outcome {
        item: ChangeId,
        outcome: Outcome,
        /// The real id of what the change created.
        created: Option<String>,
        after: Box<Observed>,
    },
    /// The secret that came with this change reached its sink, or was shown.
    SecretDelivered(ChangeId),
    PolicyEdited(OperationId),
    Ended {
        differences: Vec<String>,
    },
    /// The attempt made and verified as much as the quota allowed.
    EndedInPart {
        differences: Vec<String>,
    },
    TaskAdded(Box<Task>),
    TaskClosed {
        /// Its position among the run's tasks.
        task: usize,
        grounds: String,
    },
    /// A read-back showed this leaver to have no access.
    Verified(UserId),
}

impl JournalEntry {
    /// Whether a machine other than the run's own may write it.
    pub fn is_follow_up(&self) -> bool {
        matches!(self, Self::TaskClosed { .. } | Self::Verified(_))
    }

    pub(super) fn is_same_follow_up(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::TaskClosed { task, .. }, Self::TaskClosed { task: other, .. }) => task == other,
            (Self::Verified(user), Self::Verified(other)) => user == other,
            _ => false,
        }
    }
}

/// What a person put their name to.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Confirmation {
    /// The operations that go ahead, with their tasks and policy edits.
    #[serde(default)]
    pub operations: BTreeSet<OperationId>,
    /// The operations that were not skipped and cannot go ahead, and why.
    #[serde(default)]
    pub held: BTreeMap<OperationId, String>,
    /// Every change that the attempt accounts for: also those held back, or already so.
    pub changes: BTreeSet<ChangeId>,
    /// The only changes that it may send: those that the review showed as still to be made.
    #[serde(default)]
    pub writes: BTreeSet<ChangeId>,
    pub approver: Option<String>,
    pub ticket: Option<String>,
    /// The reason for going below the minimum of administrators.
    pub waiver: Option<String>,
    /// The policy file in force, in words.
    pub policy: String,
}

/// A write that is about to be sent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Intent {
    /// A team is being created with this account role, which must go before anything builds on it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub placeholder_role: Option<Role>,
    pub item: ChangeId,
    pub summary: String,
    pub why: String,
    /// With real ids.
    pub change: Change,
    pub request: String,
    pub before: Observed,
}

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
        Self::find(change, account).unwrap_or(Self::Nothing)
    }

    fn find(change: &Change, account: &Account) -> Option<Self> {
        if let Change::Role { holder, scope, .. } = change {
            return account.role_of(holder, scope).cloned().map(Self::Role);
        }
        if let Change::SetTable {
            connection,
            schema,
            table,
            ..
        } = change
        {
            let mut tables = account
                .connections
                .get(connection)?
                .schema
                .as_ref()?
                .tables
                .iter();
            let listed = tables.find(|listed| listed.schema == *schema && listed.name == *table)?;
            return Some(Self::TableEnabled(listed.enabled));
        }
        match change.subject() {
            Object::User(id) => account.users.get(&id).cloned().map(Self::User),
            Object::Team(id) => account.teams.get(&id).cloned().map(Self::Team),
            Object::Key(id) => account.keys.get(&id).cloned().map(Self::Key),
            Object::Connection(id) => {
                let connection = account.connections.get(&id)?.clone();
                Some(Self::Connection(Connection {
                    schema: None,
                    ..connection
                }))
            }
            Object::Account | Object::Destination(_) | Object::Role(_) | Object::Webhook(_) => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", tag = "result", content = "why")]
pub enum Outcome {
    /// Written by fivekeep, and read back.
    Made,
    /// Written, but the secret reached nobody.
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

    pub fn is_in_doubt(&self) -> bool {
        matches!(self, Self::InDoubt(_) | Self::Unconfirmed)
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
            Self::SecretLost => {
                Some("the new secret was lost with the reply, or could not be shown")
            }
            Self::Unconfirmed => Some(
                "Fivetran accepted it, but reading back does not show it yet; after ten minutes \
                      it may be sent again",
            ),
            Self::Held(why) | Self::Failed(why) | Self::InDoubt(why) => Some(why),
        }
    }
}

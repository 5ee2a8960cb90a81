//! Identifiers, and the two ends of a grant: who holds it and where it applies.

use std::fmt;

use compact_str::CompactString;
use serde::{Deserialize, Serialize};

use super::Tier;

/// Declares a distinct string type for each name. A short one takes no allocation.
macro_rules! string_types {
    ($($(#[$doc:meta])* $name:ident),*) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(Serialize, Deserialize)]
        #[serde(transparent)]
        pub struct $name(CompactString);

        impl $name {
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl<T: AsRef<str>> From<T> for $name {
            fn from(text: T) -> Self {
                Self(text.as_ref().into())
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&self.0)
            }
        }
    )*};
}

string_types!(
    AccountId,
    UserId,
    TeamId,
    /// Also the id of the destination's group: the two are one.
    DestinationId,
    ConnectionId, KeyId, WebhookId,
    /// A role as it is spelled on the wire. Compare two with [`super::Roles::same`], since each
    /// has older names.
    Role
);

/// Who holds a role.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Holder {
    User(UserId),
    Team(TeamId),
}

impl Holder {
    pub fn id(&self) -> &str {
        match self {
            Self::User(id) => id.as_str(),
            Self::Team(id) => id.as_str(),
        }
    }
}

/// Where a role applies. Membership of a team is a user's role at that team's scope.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum Scope {
    Account,
    Team(TeamId),
    Destination(DestinationId),
    Connection(ConnectionId),
}

impl Scope {
    pub fn tier(&self) -> Tier {
        match self {
            Self::Account => Tier::Account,
            Self::Team(_) => Tier::Team,
            Self::Destination(_) => Tier::Destination,
            Self::Connection(_) => Tier::Connection,
        }
    }
}

impl From<Scope> for String {
    fn from(scope: Scope) -> Self {
        match scope {
            Scope::Account => "account".into(),
            Scope::Team(id) => format!("team:{id}"),
            Scope::Destination(id) => format!("destination:{id}"),
            Scope::Connection(id) => format!("connection:{id}"),
        }
    }
}

impl TryFrom<String> for Scope {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        match text.split_once(':') {
            None if text == "account" => Ok(Self::Account),
            Some(("team", id)) => Ok(Self::Team(id.into())),
            Some(("destination", id)) => Ok(Self::Destination(id.into())),
            Some(("connection", id)) => Ok(Self::Connection(id.into())),
            _ => Err(format!(
                "`{text}` is not a scope: write account, team:ID, destination:ID or connection:ID"
            )),
        }
    }
}

/// Anything in an account that has a name and can be pointed at.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Object {
    Account,
    User(UserId),
    Team(TeamId),
    Destination(DestinationId),
    Connection(ConnectionId),
    Key(KeyId),
    Role(Role),
    Webhook(WebhookId),
}

impl From<&Holder> for Object {
    fn from(holder: &Holder) -> Self {
        match holder {
            Holder::User(id) => Self::User(id.clone()),
            Holder::Team(id) => Self::Team(id.clone()),
        }
    }
}

impl From<&Scope> for Object {
    fn from(scope: &Scope) -> Self {
        match scope {
            Scope::Account => Self::Account,
            Scope::Team(id) => Self::Team(id.clone()),
            Scope::Destination(id) => Self::Destination(id.clone()),
            Scope::Connection(id) => Self::Connection(id.clone()),
        }
    }
}

/// The stand-in id of something that a plan creates under this name.
pub fn stand_in<Id: From<String>>(name: &str) -> Id {
    format!("new:{name}").into()
}
